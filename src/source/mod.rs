//! Reads files into features or rasters. Knows nothing of styles or the GPU.

mod features;
pub mod raster;
mod table;

pub use features::{Features, Part, Shape};
pub use table::Table;
