//! An elevation model in GeoTIFF, in degrees or in any map projection with an EPSG code.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine2, DVec2, dvec2};
use proj4rs::Proj;
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::limits::{MAX_SAMPLES, check_room};
use super::units::{StatedUnits, metres_in};
use crate::domain::read_settings;
use crate::geo::{Grid, METRES_A_DEGREE};

const REMEDY: &str = "convert it with `gdalwarp -t_srs EPSG:4326 -ot Float32 IN OUT.tif`";
const MODEL_TYPE_KEY: u16 = 1024;
const RASTER_TYPE_KEY: u16 = 1025;
const PROJECTED_CRS_KEY: u16 = 3072;
const MAP_UNIT_KEY: u16 = 3076;
const VERTICAL_CRS_KEY: u16 = 4096;
const VERTICAL_UNIT_KEY: u16 = 4099;
const GEOGRAPHIC_MODEL: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const GDAL_METADATA: Tag = Tag::Unknown(42112);

pub fn read_geotiff(path: &Path, room: u64) -> Result<Grid> {
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) =
        (8 * MAX_SAMPLES as usize, 8 * MAX_SAMPLES as usize);
    let mut tiff = Decoder::new(BufReader::new(File::open(path)?))
        .context("it is neither a GeoTIFF nor an SRTM .hgt file")?
        .with_limits(limits);
    let (columns, rows) = tiff.dimensions()?;
    check_room(u64::from(columns) * u64::from(rows), room)?;
    ensure!(
        matches!(tiff.colortype()?, ColorType::Gray(16..)),
        "it is a picture, and not one band of elevations"
    );

    // After a header, each key is its number, where its value is kept, a count, and the value.
    let directory = tiff
        .get_tag_u16_vec(Tag::GeoKeyDirectoryTag)
        .context("it does not say where it lies; give a GeoTIFF")?;
    let keys: HashMap<u16, u16> =
        directory.as_chunks().0.iter().skip(1).map(|&[key, _, _, value]| (key, value)).collect();
    let key = |key: u16| keys.get(&key).copied().unwrap_or(0);
    let projection = if key(MODEL_TYPE_KEY) == GEOGRAPHIC_MODEL {
        None
    } else {
        let map = Proj::from_epsg_code(key(PROJECTED_CRS_KEY))
            .with_context(|| format!("its map projection is unknown; {REMEDY}"))?;
        Some([Proj::from_epsg_code(4326)?, map])
    };
    let first_sample = DVec2::splat(if key(RASTER_TYPE_KEY) == PIXEL_IS_POINT { 0.0 } else { 0.5 });
    // A file may use an EPSG projection in another unit than its own.
    let unit_m = projection.as_ref().map_or(METRES_A_DEGREE, |[_, map]| map.to_meter());
    let own_unit_m =
        metres_in(key(MAP_UNIT_KEY)).filter(|_| projection.is_some()).unwrap_or(unit_m);
    let to_map = DAffine2::from_scale(DVec2::splat(own_unit_m / unit_m))
        * pixel_to_map(&mut tiff).with_context(|| format!("its grid is not regular; {REMEDY}"))?
        * DAffine2::from_translation(first_sample);
    let [scale, tie] = [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag]
        .map(|tag| tiff.get_tag_f64_vec(tag).unwrap_or_default());
    let stated = StatedUnits {
        unit_code: key(VERTICAL_UNIT_KEY),
        crs_code: key(VERTICAL_CRS_KEY),
        gdal_xml: read_settings(&path.with_added_extension("aux.xml")).unwrap_or_default()
            + &tiff.get_tag_ascii_string(GDAL_METADATA).unwrap_or_default(),
        scale_and_offset: match (&scale[..], &tie[..]) {
            (&[_, _, up], &[_, _, sample, _, _, height]) if up != 0.0 => {
                Some([up, height - sample * up])
            }
            _ => None,
        },
        is_map_in_feet: (0.3..0.31).contains(&own_unit_m),
    };
    let [step_m, zero_m] = stated.step_and_zero_m()?.map(|metres| metres as f32);

    let mut elevations_m: Vec<f32> =
        match tiff.read_image().with_context(|| format!("it cannot be decoded; {REMEDY}"))? {
            DecodingResult::F32(values) => values,
            DecodingResult::F64(values) => values.into_iter().map(|value| value as f32).collect(),
            DecodingResult::I32(values) => values.into_iter().map(|value| value as f32).collect(),
            DecodingResult::U32(values) => values.into_iter().map(|value| value as f32).collect(),
            DecodingResult::I16(values) => values.into_iter().map(f32::from).collect(),
            DecodingResult::U16(values) => values.into_iter().map(f32::from).collect(),
            _ => bail!("its samples are of an unusual type; {REMEDY}"),
        };
    let void: Option<f32> =
        tiff.get_tag_ascii_string(Tag::GdalNodata).ok().and_then(|text| text.trim().parse().ok());
    for value in &mut elevations_m {
        let elevation_m = zero_m + step_m * *value;
        let is_land = Some(*value) != void && (-500.0..9000.0).contains(&elevation_m);
        *value = if is_land { elevation_m } else { f32::NAN };
    }
    ensure!(
        !elevations_m.is_empty() && elevations_m.len() == columns as usize * rows as usize,
        "it is malformed; {REMEDY}"
    );
    let spacing_m = unit_m * to_map.matrix2.y_axis.length();
    Ok(Grid {
        columns: columns as usize,
        elevations_m,
        to_sample: to_map.inverse(),
        projection,
        spacing_m,
    })
}

fn pixel_to_map(tiff: &mut Decoder<BufReader<File>>) -> Option<DAffine2> {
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
