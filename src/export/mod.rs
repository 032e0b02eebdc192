//! Encoders: pixels in, files out.
//!
//! Pixels are RGBA8 with straight alpha, in rows from top to bottom. Every file is written whole or not at all, and
//! its bytes depend neither on the number of threads nor on how the rows were batched.

mod deflate;
mod pixels;
mod png;
mod still;
#[cfg(test)]
mod testing;
mod whole_file;

pub use still::{Georeference, Still, StillOptions};
pub use whole_file::write_whole;

/// A path's extension in lower case, or nothing.
fn extension(path: &std::path::Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
