//! QR codes, for phones to read off a screen or off paper.

use anyhow::Result;
use qrcode::QrCode;
use qrcode::render::svg;

use super::paper::data_url;

/// Gives a picture's address that holds the picture.
pub fn qr_code(text: &str) -> Result<String> {
    let drawing = QrCode::new(text)?.render::<svg::Color>().build();
    Ok(data_url("image/svg+xml", drawing.as_bytes()))
}
