//! Reading the images that [`Still`](super::Still) writes.

use std::path::Path;

use glam::UVec2;
use image::{ImageFormat, ImageReader, Limits};
use tiff_reader::TiffFile;

use crate::error::{Error, InFile, Result};

const MOST_BYTES: u64 = 1 << 32;

/// Reads a PNG, JPEG, WebP or 8-bit RGB TIFF file, giving its size and its pixels as RGBA8 with straight alpha.
pub fn read_image(path: impl AsRef<Path>) -> Result<(UVec2, Vec<u8>)> {
    let path = path.as_ref();
    let mut reader = ImageReader::open(path).and_then(ImageReader::with_guessed_format).in_file(path)?;
    if reader.format() == Some(ImageFormat::Tiff) {
        return read_tiff(path);
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MOST_BYTES);
    reader.limits(limits);
    let image = reader.decode().map_err(|cause| unreadable(path, cause))?.into_rgba8();
    Ok((image.dimensions().into(), image.into_raw()))
}

fn read_tiff(path: &Path) -> Result<(UVec2, Vec<u8>)> {
    const RGB: u16 = 2;
    let file = TiffFile::open(path).map_err(|cause| unreadable(path, cause))?;
    let directory = file.ifd(0).in_file(path)?;
    let depths = directory.bits_per_sample().in_file(path)?;
    let channels = directory.samples_per_pixel();
    let is_rgb = directory.photometric_interpretation() == Some(RGB) && matches!(channels, 3 | 4);
    if !is_rgb || depths.iter().any(|&bits| bits != 8) {
        return Err(Error::file(path, "this TIFF is not 8-bit RGB or RGBA; render it to an image first"));
    }
    let mut bytes = file.read_image_bytes(0).map_err(|cause| unreadable(path, cause))?;
    if channels == 3 {
        bytes = bytes.as_chunks().0.iter().flat_map(|&[red, green, blue]| [red, green, blue, 255]).collect();
    }
    Ok((UVec2::new(directory.width(), directory.height()), bytes))
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::file(path, format!("cannot read the image ({cause}); give a whole PNG, JPEG, WebP or TIFF file"))
}
