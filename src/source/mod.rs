//! Reads files into features or rasters. Knows nothing of styles or the GPU.

pub mod crs;
mod features;
pub mod raster;
mod table;
pub mod tiles;
pub mod vector;

pub use features::{Features, Part, Shape};
pub use table::{Field, FieldType, Table, Value};
