//! Reads points, lines and polygons. Each format fills a draft in the file's own coordinates, and one last step
//! checks them and turns them into degrees.

mod bytes;
mod dbf;
mod draft;
mod geojson;
mod json;
mod limits;
mod locate;
mod rings;
mod shp;
mod topojson;

use std::path::Path;

use self::bytes::Folder;
use super::Features;
use crate::error::{InFile, Result, suggestion};

/// The extensions of vector files, in lower case.
pub const EXTENSIONS: &[&str] = &["shp", "geojson", "json", "topojson", "geojsonl", "geojsons", "ndjson", "jsonl"];

/// What the user can say about a file that the file does not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The layer to read from a file that has several, as in `FILE#LAYER`.
    pub layer: Option<String>,
    /// The coordinate system, in place of any that the file names.
    pub crs: Option<String>,
    /// The column of a table that holds longitudes or eastings.
    pub lon: Option<String>,
    /// The column of a table that holds latitudes or northings.
    pub lat: Option<String>,
    /// Whether to set damaged records aside and go on.
    pub skip_bad: bool,
}

/// One layer of a vector file.
#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    /// The features, in degrees on WGS 84. Damaged records are not among them.
    pub features: Features,
    /// The name of the format, such as `GeoJSON`.
    pub format: &'static str,
    /// The coordinate system that the file is in, such as `EPSG:4326`.
    pub crs: String,
    /// The names of all the file's layers; none if the format has no layers.
    pub layers: Vec<String>,
    /// The number of features with no geometry.
    pub empty: usize,
    /// The place and cause of each damaged record that [`Options::skip_bad`] set aside.
    pub rejected: Vec<String>,
}

/// A result whose error is a place, a cause and a remedy, to which the file's name is yet to be added.
type Parsed<T> = std::result::Result<T, String>;

/// Whether `path` has the extension of a vector file, in any letter case, or is `-` for standard input.
pub fn reads(path: &Path) -> bool {
    path == Path::new("-") || EXTENSIONS.contains(&bytes::extension(path).as_str())
}

/// Reads one layer of a vector file, or of standard input if `path` is `-`.
pub fn read(path: &Path, options: &Options) -> Result<Vector> {
    let layer = match bytes::extension(path).as_str() {
        "shp" => shp::read(&mut Folder::Disk, path),
        _ => bytes::open(path).and_then(|input| geojson::read(input, options)),
    };
    layer.and_then(|layer| locate::finish(layer, options)).in_file(path)
}

/// Reads TopoJSON from memory. Errors call it `name`.
pub fn read_topojson(name: &Path, bytes: &[u8], options: &Options) -> Result<Vector> {
    topojson::read(bytes, options).and_then(|layer| locate::finish(layer, options)).in_file(name)
}

/// Reads GeoJSON from memory. Errors call it `name`.
pub fn read_geojson(name: &Path, bytes: &[u8], options: &Options) -> Result<Vector> {
    geojson::read(bytes, options).and_then(|layer| locate::finish(layer, options)).in_file(name)
}

/// The index of the layer that the options name, or of the only one.
fn choose_layer(names: &[String], options: &Options) -> Parsed<usize> {
    let choices = names.join(", ");
    match (&options.layer, names) {
        (_, []) => Err("it holds no vector layer".into()),
        (None, [_]) => Ok(0),
        (None, [first, ..]) => {
            Err(format!("it has several layers ({choices}); choose one by adding it to the path, as in FILE#{first}"))
        }
        (Some(wanted), _) => {
            let in_any_case = || names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
            names.iter().position(|name| name == wanted).or_else(in_any_case).ok_or_else(|| {
                let hint = suggestion(wanted, names.iter().map(String::as_str));
                format!("it has no layer `{wanted}`, only {choices}{hint}")
            })
        }
    }
}
