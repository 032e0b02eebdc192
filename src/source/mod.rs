//! Reads files into features or rasters. Knows nothing of styles or the GPU.

pub(crate) mod bytes;
pub mod crs;
mod features;
mod guard;
pub mod raster;
mod sqlite;
mod table;
pub mod tiles;
pub mod vector;

pub use features::{Features, Part, Shape};
pub(crate) use table::Borrowed;
pub use table::{Field, FieldType, Table, Value};
