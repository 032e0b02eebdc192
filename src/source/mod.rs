//! Reads files into features or rasters. Knows nothing of styles or the GPU.

mod features;
mod guard;
pub mod raster;
mod sqlite;
mod table;
pub mod tiles;
mod value;
pub(crate) mod varint;
pub mod vector;

pub use features::{Features, Part, Shape};
pub use table::Table;
pub(crate) use table::{Borrowed, Cells, TableBuilder};
pub use value::{Field, FieldType, Value};
