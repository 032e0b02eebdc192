//! Reads files into features or rasters. Knows nothing of styles or the GPU.

pub(crate) mod bytes;
pub mod crs;
mod features;
mod guard;
#[cfg(feature = "http")]
pub mod http;
pub mod raster;
mod sqlite;
mod table;
pub mod tiles;
mod url;
pub mod vector;

pub use features::{Features, Part, Shape};
pub(crate) use table::{Borrowed, TableBuilder};
pub use table::{Field, FieldType, Table, Value};
pub use url::Url;
