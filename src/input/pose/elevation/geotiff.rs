//! An elevation model in GeoTIFF, in degrees or in any map projection with an EPSG code.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use tiff::ColorType;
use tiff::decoder::DecodingResult;
use tiff::tags::Tag;

use super::limits::{MAX_SAMPLES, check_room};
use super::units::StatedUnits;
use crate::domain::read_settings;
use crate::geo::Grid;
use crate::input::geo_keys::GeoKeys;
use crate::input::tiff_samples::{open_tiff, read_all_samples};

const REMEDY: &str = "convert it with `gdalwarp -t_srs EPSG:4326 -ot Float32 IN OUT.tif`";
const VERTICAL_CRS_KEY: u16 = 4096;
const VERTICAL_UNIT_KEY: u16 = 4099;
const GDAL_METADATA: Tag = Tag::Unknown(42112);

pub fn read_geotiff(path: &Path, room: u64) -> Result<Grid> {
    let mut tiff = open_tiff(BufReader::new(File::open(path)?), 8 * MAX_SAMPLES)
        .context("it is neither a GeoTIFF nor an SRTM .hgt file")?;
    let (columns, rows) = tiff.dimensions()?;
    check_room(u64::from(columns) * u64::from(rows), room)?;
    ensure!(
        matches!(tiff.colortype()?, ColorType::Gray(16..)),
        "it is a picture, and not one band of elevations"
    );

    let keys = GeoKeys::read(&mut tiff)?;
    let [scale, tie] = [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag]
        .map(|tag| tiff.get_tag_f64_vec(tag).unwrap_or_default());
    let stated = StatedUnits {
        unit_code: keys.value(VERTICAL_UNIT_KEY),
        crs_code: keys.value(VERTICAL_CRS_KEY),
        gdal_xml: read_settings(&path.with_added_extension("aux.xml")).unwrap_or_default()
            + &tiff.get_tag_ascii_string(GDAL_METADATA).unwrap_or_default(),
        scale_and_offset: match (&scale[..], &tie[..]) {
            (&[_, _, up], &[_, _, sample, _, _, height]) if up != 0.0 => {
                Some([up, height - sample * up])
            }
            _ => None,
        },
        is_map_in_feet: (0.3..0.31).contains(&keys.unit_m),
    };
    let [step_m, zero_m] = stated.step_and_zero_m()?.map(|metres| metres as f32);

    let mut elevations_m: Vec<f32> = match read_all_samples(&mut tiff)
        .with_context(|| format!("it cannot be decoded; {REMEDY}"))?
    {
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
    Ok(Grid { columns: columns as usize, elevations_m, georeference: keys.georeference })
}
