//! Encoders: pixels in, files out.
//!
//! Pixels are RGBA8 with straight alpha, in rows from top to bottom. Every file is written whole or not at all, and
//! its bytes depend neither on the number of threads nor on how the rows were batched.

mod compare;
mod deflate;
mod movie;
mod pixels;
mod png;
mod read_back;
mod sheet;
mod still;
#[cfg(test)]
mod testing;

use std::path::Path;

use glam::UVec2;

use crate::error::{Error, Result};
pub use compare::{Comparison, Tolerance, compare, compare_files};
pub use movie::{Movie, MovieFormat, MovieOptions};
pub use read_back::read_image;
pub(crate) use sheet::SCREEN_DPI;
pub(crate) use still::in_memory;
pub(crate) use still::tiff::floats::{FloatLayout, FloatTiff};
pub use still::{Georeference, Still, StillOptions};

/// Refuses an empty image, and one with a side longer than its format can hold.
fn check_size(path: &Path, size: UVec2, longest_side: u32) -> Result<()> {
    if size.min_element() > 0 && size.max_element() <= longest_side {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{}: this format holds 1 to {longest_side} pixels a side, not {}x{}; choose another size or format",
        path.display(),
        size.x,
        size.y
    )))
}
