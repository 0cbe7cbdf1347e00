//! The several ways in which a GeoTIFF says what its samples mean.

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;

use crate::input::geo_keys::{FOOT_M, US_FOOT_M, metres_in};

const REMEDY: &str = "state it with `gdal_edit.py -units ft FILE`, or `-units m`";

pub struct StatedUnits {
    /// These two are EPSG codes, or 0.
    pub unit_code: u16,
    pub crs_code: u16,
    /// This is the file beside it, which GDAL lets win, and then its own tag.
    pub gdal_xml: String,
    /// These are from the grid's third axis, and count only with a vertical CRS.
    pub scale_and_offset: Option<[f64; 2]>,
    pub is_map_in_feet: bool,
}

impl StatedUnits {
    /// A sample times the first number, plus the second, is metres.
    pub fn step_and_zero_m(&self) -> Result<[f64; 2]> {
        let number = |name: &str| {
            let parse = |text: String| {
                text.parse::<f64>().with_context(|| format!("its {name} is {text:?}"))
            };
            self.gdal_item(name).map(parse).transpose()
        };
        let [scale, offset] =
            self.scale_and_offset.filter(|_| self.crs_code != 0).unwrap_or([1.0, 0.0]);
        let unit_m = self.unit_m()?;
        Ok([number("scale")?.unwrap_or(scale), number("offset")?.unwrap_or(offset)]
            .map(|scale| scale * unit_m))
    }

    fn unit_m(&self) -> Result<f64> {
        // These are all of EPSG's height systems that are not in metres.
        let of_crs = match self.crs_code {
            0 | 32767 => None,
            5702 | 6360 | 8052 => Some(US_FOOT_M),
            5754 | 6130..=6132 | 8050 | 8228 => Some(FOOT_M),
            _ => Some(1.0),
        };
        let of_band = self.gdal_item("unittype").map(|name| named_unit_m(&name)).transpose()?;
        // A system in metres is often named for its datum alone, so any stated unit comes first.
        let stated = of_band.or(metres_in(self.unit_code)).or(of_crs);
        ensure!(
            stated.is_some() || !self.is_map_in_feet,
            "its map is in feet, and it does not give the unit of its heights; {REMEDY}"
        );
        Ok(stated.unwrap_or(1.0))
    }

    fn gdal_item(&self, name: &str) -> Option<String> {
        let pattern =
            Regex::new(&format!(r#"(?-u)(?:<{name}|role=["']{name}["'][ -=?-~]*)>([ -;=-~]*)<"#))
                .ok()?;
        let text = pattern.captures(&self.gdal_xml.to_lowercase())?[1].trim().to_owned();
        (!text.is_empty()).then_some(text)
    }
}

fn named_unit_m(name: &str) -> Result<f64> {
    let is_feet = ["ft", "foot", "feet"].iter().any(|word| name.contains(word));
    Ok(match name.replace("meter", "metre").trim_end_matches('s') {
        _ if is_feet && name.contains("us") => US_FOOT_M,
        _ if is_feet => FOOT_M,
        "m" | "metre" => 1.0,
        "dm" | "decimetre" => 0.1,
        "cm" | "centimetre" => 0.01,
        "mm" | "millimetre" => 0.001,
        _ => bail!("its heights are in {name:?}, which is no unit that sarspot knows; {REMEDY}"),
    })
}
