//! Where a GeoTIFF lies, in degrees or in any map projection with an EPSG code.

use std::collections::HashMap;
use std::io::{Read, Seek};

use anyhow::{Context, Result};
use glam::{DAffine2, DVec2, dvec2};
use proj4rs::Proj;
use tiff::decoder::Decoder;
use tiff::tags::Tag;

use crate::geo::{Georeference, METRES_A_DEGREE};

pub const FOOT_M: f64 = 0.3048;
pub const US_FOOT_M: f64 = 1200.0 / 3937.0;
const REMEDY: &str = "convert it with `gdalwarp -t_srs EPSG:4326 IN OUT.tif`";
const MODEL_TYPE_KEY: u16 = 1024;
const RASTER_TYPE_KEY: u16 = 1025;
const PROJECTED_CRS_KEY: u16 = 3072;
const MAP_UNIT_KEY: u16 = 3076;
const GEOGRAPHIC_MODEL: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;

pub struct GeoKeys {
    keys: HashMap<u16, u16>,
    pub georeference: Georeference,
    /// The map's coordinates count in this length.
    pub unit_m: f64,
}

/// Takes an EPSG code of a unit.
pub fn metres_in(unit_code: u16) -> Option<f64> {
    match unit_code {
        9001 => Some(1.0),
        9002 | 9095 => Some(FOOT_M),
        9003 => Some(US_FOOT_M),
        1033 => Some(0.01),
        1025 => Some(0.001),
        _ => None,
    }
}

impl GeoKeys {
    pub fn read(tiff: &mut Decoder<impl Read + Seek>) -> Result<Self> {
        // After a header, each key is its number, where its value is kept, a count, and the value.
        let directory = tiff
            .get_tag_u16_vec(Tag::GeoKeyDirectoryTag)
            .context("it does not say where it lies; give a GeoTIFF")?;
        let keys: HashMap<u16, u16> = directory
            .as_chunks()
            .0
            .iter()
            .skip(1)
            .map(|&[key, _, _, value]| (key, value))
            .collect();
        let key = |key: u16| keys.get(&key).copied().unwrap_or(0);
        let projection = if key(MODEL_TYPE_KEY) == GEOGRAPHIC_MODEL {
            None
        } else {
            let map = Proj::from_epsg_code(key(PROJECTED_CRS_KEY))
                .with_context(|| format!("its map projection is unknown; {REMEDY}"))?;
            Some([Proj::from_epsg_code(4326)?, map])
        };
        let first_sample =
            DVec2::splat(if key(RASTER_TYPE_KEY) == PIXEL_IS_POINT { 0.0 } else { 0.5 });
        // A file may use an EPSG projection in another unit than the projection's.
        let projections_unit_m =
            projection.as_ref().map_or(METRES_A_DEGREE, |[_, map]| map.to_meter());
        let unit_m = metres_in(key(MAP_UNIT_KEY))
            .filter(|_| projection.is_some())
            .unwrap_or(projections_unit_m);
        let to_map = DAffine2::from_scale(DVec2::splat(unit_m / projections_unit_m))
            * pixel_to_map(tiff).with_context(|| format!("its grid is not regular; {REMEDY}"))?
            * DAffine2::from_translation(first_sample);
        let spacing_m = projections_unit_m * to_map.matrix2.y_axis.length();
        let georeference = Georeference { to_sample: to_map.inverse(), projection, spacing_m };
        Ok(GeoKeys { keys, georeference, unit_m })
    }

    /// Gives 0 for a key that is not there.
    pub fn value(&self, key: u16) -> u16 {
        self.keys.get(&key).copied().unwrap_or(0)
    }
}

fn pixel_to_map(tiff: &mut Decoder<impl Read + Seek>) -> Option<DAffine2> {
    let tags = [Tag::ModelTransformationTag, Tag::ModelPixelScaleTag, Tag::ModelTiepointTag];
    let [matrix, scale, tie] = tags.map(|tag| tiff.get_tag_f64_vec(tag).unwrap_or_default());
    let to_map = match (&matrix[..], &scale[..], &tie[..]) {
        (&[a, b, _, x, c, d, _, y, ..], ..) => DAffine2::from_cols_array(&[a, c, b, d, x, y]),
        (_, &[across, down, ..], &[column, row, _, x, y, _]) => {
            DAffine2::from_scale_angle_translation(
                dvec2(across, -down),
                0.0,
                dvec2(x - column * across, y + row * down),
            )
        }
        _ => return None,
    };
    to_map.inverse().is_finite().then_some(to_map)
}
