//! A team's own map as a GeoTIFF picture, cut into the tiles that the page draws.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{DVec2, dvec2};
use image::buffer::ConvertBuffer;
use image::{Rgba, RgbaImage, imageops};
use tiff::ColorType;
use tiff::decoder::DecodingResult;
use tiff::tags::Tag;

use super::geo_keys::GeoKeys;
use super::tiff_samples::{open_tiff, read_all_samples, rgb_of};
use crate::domain::check_size;
use crate::geo::{Georeference, WebTile};
use crate::imaging::{encode_jpeg, encode_png};

/// Such a picture takes 1 GB while it is cut up.
const MOST_PIXELS: u64 = 150_000_000;
const MOST_MIB: u64 = 1000;
const MOST_TILES_A_ZOOM: u64 = 40_000;
const REMEDY: &str = "convert it with `gdal_translate -of MBTILES IN OUT.mbtiles`";

/// Hands each tile to `take` as a JPEG or PNG, at every zoom down to one that shows the whole map.
pub fn cut_into_tiles(
    path: &Path,
    mut take: impl FnMut(WebTile, Vec<u8>) -> Result<()>,
) -> Result<()> {
    let (mut picture, georeference) = read(path)?;
    let size_px = dvec2(picture.width().into(), picture.height().into());
    let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(DVec2::from);
    let corners = corners.iter().map(|&corner| georeference.place_of(corner * size_px - 0.5));
    let corners = corners.collect::<Option<Vec<_>>>().context("it lies nowhere on earth")?;
    let is_as_fine =
        |&zoom: &u8| WebTile::holding(corners[0], zoom).m_per_px() <= georeference.spacing_m;
    for zoom in (0..=(0..WebTile::MOST_ZOOM).find(is_as_fine).unwrap_or(WebTile::MOST_ZOOM)).rev() {
        let tiles: Vec<_> = corners.iter().map(|&corner| WebTile::holding(corner, zoom)).collect();
        let span = |of: fn(&WebTile) -> u32| {
            tiles.iter().map(of).min().unwrap_or(0)..=tiles.iter().map(of).max().unwrap_or(0)
        };
        let (columns, rows) = (span(|tile| tile.column), span(|tile| tile.row));
        let count = columns.clone().count() as u64 * rows.clone().count() as u64;
        ensure!(count <= MOST_TILES_A_ZOOM, "it crosses the date line, or is too large; {REMEDY}");
        for (column, row) in columns.flat_map(|column| rows.clone().map(move |row| (column, row))) {
            let tile = WebTile { zoom, column, row };
            let factor = dvec2(picture.width().into(), picture.height().into()) / size_px;
            let Some(pixels) = draw(tile, &picture, &georeference, factor) else { continue };
            let is_opaque = pixels.pixels().all(|pixel| pixel[3] == u8::MAX);
            take(
                tile,
                if is_opaque { encode_jpeg(&pixels.convert())? } else { encode_png(&pixels)? },
            )?;
        }
        if picture.width().max(picture.height()) < WebTile::SIDE_PX / 4 {
            break;
        }
        picture = imageops::thumbnail(
            &picture,
            picture.width().div_ceil(2),
            picture.height().div_ceil(2),
        );
    }
    Ok(())
}

/// `picture` is the map, shrunk by `factor`. This gives `None` for a tile that shows none of it.
fn draw(
    tile: WebTile,
    picture: &RgbaImage,
    georeference: &Georeference,
    factor: DVec2,
) -> Option<RgbaImage> {
    let side_px = f64::from(WebTile::SIDE_PX);
    let corner = |x: f64, y: f64| {
        Some((georeference.sample_at(tile.place(side_px * dvec2(x, y)))? + 0.5) * factor)
    };
    let [a, b, c, d] = [corner(0.0, 0.0)?, corner(1.0, 0.0)?, corner(0.0, 1.0)?, corner(1.0, 1.0)?];
    let size_px = dvec2(picture.width().into(), picture.height().into());
    let pixels = RgbaImage::from_fn(WebTile::SIDE_PX, WebTile::SIDE_PX, |x, y| {
        let share = (dvec2(x.into(), y.into()) + 0.5) / side_px;
        let at = a.lerp(b, share.x).lerp(c.lerp(d, share.x), share.y);
        let [x, y] = (at - 0.5).clamp(DVec2::ZERO, size_px - 1.0).to_array().map(|at| at as f32);
        let pixel = imageops::interpolate_bilinear(picture, x, y);
        pixel.filter(|_| at.clamp(DVec2::ZERO, size_px) == at).unwrap_or(Rgba([0; 4]))
    });
    pixels.pixels().any(|pixel| pixel[3] > 0).then_some(pixels)
}

fn read(path: &Path) -> Result<(RgbaImage, Georeference)> {
    check_size(path, MOST_MIB)?;
    let mut bytes = std::fs::read(path)?;
    call_palette_grey(&mut bytes);
    let mut tiff = open_tiff(Cursor::new(bytes), 4 * MOST_PIXELS)
        .context("it is neither MBTiles nor a GeoTIFF; export the map as one of those")?;
    let (width, height) = tiff.dimensions()?;
    let count = u64::from(width) * u64::from(height);
    ensure!(count <= MOST_PIXELS, "it is over the limit of {MOST_PIXELS} pixels; {REMEDY}");
    let georeference = GeoKeys::read(&mut tiff)?.georeference;
    let palette = tiff.get_tag_u16_vec(Tag::ColorMap).ok().filter(|levels| levels.len() == 3 * 256);
    let kind = tiff.colortype().with_context(|| format!("its colours are unusual; {REMEDY}"))?;
    let undecodable = || format!("it cannot be decoded; {REMEDY}");
    let not_a_picture =
        "it is not a picture with 8 bits a colour; give an elevation model as terrain";
    ensure!(kind.bit_depth() == 8 && kind.num_samples() <= 4, not_a_picture);
    let DecodingResult::U8(samples) = read_all_samples(&mut tiff).with_context(undecodable)? else {
        bail!(not_a_picture);
    };
    let grey = |level: u8| match &palette {
        Some(levels) => [0, 256, 512].map(|start| (levels[start + usize::from(level)] >> 8) as u8),
        None => [level; 3],
    };
    let opaque = |[red, green, blue]: [u8; 3]| [red, green, blue, u8::MAX];
    let pixels = match kind {
        ColorType::RGBA(8) => samples,
        ColorType::RGB(8) => samples.as_chunks().0.iter().flat_map(|&rgb| opaque(rgb)).collect(),
        ColorType::YCbCr(8) => {
            samples.as_chunks().0.iter().flat_map(|&ycc| opaque(rgb_of(ycc))).collect()
        }
        ColorType::Gray(8) => samples.iter().flat_map(|&level| opaque(grey(level))).collect(),
        _ => bail!("its colours are unusual; {REMEDY}"),
    };
    let is_whole = count > 0 && pixels.len() as u64 == 4 * count;
    let picture = RgbaImage::from_raw(width, height, pixels).filter(|_| is_whole);
    Ok((picture.with_context(undecodable)?, georeference))
}

/// Scanned maps mostly have a palette, which the tiff crate refuses. Called grey, they give its indices.
fn call_palette_grey(tiff: &mut [u8]) {
    // Each is the entry that says so, in one byte order, and the place of its value.
    let entries: [(&[u8], usize); 2] =
        [(b"\x06\x01\x03\0\x01\0\0\0\x03\0", 8), (b"\x01\x06\0\x03\0\0\0\x01\0\x03", 9)];
    for (entry, value_at) in entries {
        if let Some(start) = memchr::memmem::find(tiff, entry) {
            tiff[start + value_at] = 1;
        }
    }
}
