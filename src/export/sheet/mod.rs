//! Formats that keep shapes as shapes and text as text.

mod pdf;
mod pdf_fonts;
mod svg;

use std::path::Path;

use crate::Result;
use crate::error::InFile;
use crate::graphic::Sheet;
use crate::storage::{extension, write_whole};

/// Pixels to the inch in CSS, and so for a map that gives none.
pub const SCREEN_DPI: f64 = 96.0;
pub(super) const EXTENSIONS: [&str; 2] = ["svg", "pdf"];

impl Sheet {
    /// Whether a file's name is that of an SVG or a PDF.
    pub fn suits(path: &Path) -> bool {
        EXTENSIONS.contains(&extension(path).as_str())
    }

    /// Writes a PDF if the name ends in `.pdf`, and else an SVG, whole or not at all. `dpi` sets its size on paper.
    pub fn save(&self, path: &Path, dpi: Option<f64>) -> Result<()> {
        let bytes = match extension(path).as_str() {
            "pdf" => pdf::encode(self, dpi.unwrap_or(SCREEN_DPI)),
            _ => svg::encode(self, dpi).map(String::into_bytes),
        };
        write_whole(path, bytes.in_file(path)?)
    }
}

type Encoded<T> = Result<T, Box<dyn std::error::Error>>;

/// To a hundredth of a pixel, which keeps files short.
fn rounded(length: f32) -> f32 {
    (100.0 * length).round() / 100.0 + 0.0
}
