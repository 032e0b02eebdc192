//! Reads files into features or rasters. Knows nothing of styles or the GPU.

pub(crate) mod bytes;
pub mod crs;
mod features;
mod guard;
#[cfg(feature = "http")]
pub mod http;
mod names;
mod object;
pub mod raster;
mod sidecars;
mod sqlite;
mod table;
pub mod tiles;
mod url;
mod value;
pub mod vector;

pub(crate) use self::names::{extension, file_and_layer};
pub(crate) use self::sidecars::sidecars;
pub(crate) use self::url::SECRET_URLS;
pub use features::{Features, Part, Shape};
pub use table::Table;
pub(crate) use table::{Borrowed, Cells, TableBuilder};
pub use url::Url;
pub use value::{Field, FieldType, Value};
