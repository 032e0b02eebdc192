//! Reads points, lines and polygons. Each format fills a draft in the file's own coordinates, and one last step
//! checks them and turns them into degrees.

mod angle;
mod columns;
mod dbf;
mod delimited;
mod dialect;
mod draft;
mod flatgeobuf;
mod flatgeobuf_feature;
mod geojson;
mod geojson_feature;
mod geometry;
mod geopackage;
mod gpx;
mod input;
mod json;
mod kml;
mod limits;
mod lines;
mod locate;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "parquet")]
mod parquet_column;
#[cfg(feature = "parquet")]
mod parquet_cursor;
#[cfg(feature = "parquet")]
mod parquet_geometry;
#[cfg(feature = "parquet")]
mod parquet_pages;
mod reader;
mod reproject;
mod rings;
mod sheet;
mod sheet_records;
mod sheet_rows;
mod sheet_table;
mod shp;
mod shp_record;
mod stream;
#[cfg(test)]
mod tests;
mod text;
mod topojson;
mod unplaced;
mod wkb;
mod wkt;
mod xlsx;
mod xml;
mod xml_pieces;

use std::collections::HashSet;
use std::path::Path;

pub(crate) use self::angle::Decimal;
pub(crate) use self::columns::flow_end;
use self::input::{Archive, Input};
pub use self::reader::Chunk;
use self::reader::{Member, Reader};
use self::sheet::Header;
pub(crate) use self::sheet_table::is_placeholder;
pub use self::stream::{Batch, Records, Rejected, Stream};
pub(crate) use self::unplaced::{Sheet, read_sheet};
use super::Features;
use super::guard::guarded;
use crate::error::{Error, InFile, Result, suggestion};
use crate::storage::bytes::ByteSource;

/// The extensions of vector files, in lower case.
pub(crate) const EXTENSIONS: &[&str] = &[
    "shp",
    "shz",
    "geojson",
    "json",
    "topojson",
    "geojsonl",
    "geojsons",
    "geojsonseq",
    "ndjson",
    "jsonl",
    "gpkg",
    "fgb",
    "parquet",
    "geoparquet",
    "csv",
    "tsv",
    "txt",
    "xlsx",
    "xlsm",
    "gpx",
    "kml",
    "kmz",
    "zip",
    "gz",
];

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

impl Vector {
    /// Features that no file holds.
    pub(crate) fn made(features: Features, format: &'static str) -> Self {
        Self { features, format, crs: "EPSG:4326".into(), layers: Vec::new(), empty: 0, rejected: Vec::new() }
    }
}

/// A result whose error is a place, a cause and a remedy, to which the file's name is yet to be added.
type Parsed<T> = std::result::Result<T, String>;

/// Why a file cannot be opened.
#[derive(Debug, Default)]
struct Refusal {
    cause: String,
    /// Whether it is a table that has only no places.
    lacks_coordinates: bool,
}

impl Refusal {
    /// Puts a place in the file before the cause.
    fn at(self, place: impl std::fmt::Display) -> Self {
        Self { cause: format!("{place}: {}", self.cause), ..self }
    }

    fn in_file(self, path: &Path) -> Error {
        let (path, cause) = (path.to_owned(), self.cause);
        if self.lacks_coordinates { Error::NoCoordinates { path, cause } } else { Error::file(path, cause) }
    }
}

impl<T: Into<String>> From<T> for Refusal {
    fn from(cause: T) -> Self {
        Self { cause: cause.into(), lacks_coordinates: false }
    }
}

/// Whether `path` has the extension of a vector file, in any letter case, or is `-` for standard input.
pub(crate) fn reads(path: &Path) -> bool {
    path == Path::new("-") || EXTENSIONS.contains(&input::extension(path).as_str())
}

/// Reads one layer of a vector file, or of standard input if `path` is `-`.
pub fn read(path: &Path, options: &Options) -> Result<Vector> {
    let read = || read_input(Input::open(path)?, options);
    guarded(input::name(path), || read().map_err(|refusal| refusal.in_file(input::name(path))))
}

/// Reads TopoJSON from memory. Errors call it `name`.
pub(crate) fn read_topojson(name: &Path, bytes: &[u8], options: &Options) -> Result<Vector> {
    topojson::read(bytes, options).and_then(|layer| locate::finish(layer, options)).in_file(name)
}

/// Reads GeoJSON from memory. Errors call it `name`.
pub fn read_geojson(name: &Path, bytes: &[u8], options: &Options) -> Result<Vector> {
    let read = || read_input(Input::new(Path::new("memory.geojson"), bytes.to_vec().into(), false)?, options);
    read().map_err(|refusal| refusal.in_file(name))
}

fn read_input(input: Input, options: &Options) -> Result<Vector, Refusal> {
    Ok(locate::finish(open_reader(input, options)?.whole()?, options)?)
}

fn open_reader(input: Input, options: &Options) -> Result<Box<dyn Reader>, Refusal> {
    Ok(match input.format() {
        "shp" => Box::new(shp::Shapefile::open(&input)?),
        "geojson" | "json" | "topojson" | "geojsonl" | "geojsons" | "geojsonseq" | "ndjson" | "jsonl" => {
            geojson::open(input, options)?
        }
        "gpkg" => Box::new(geopackage::GeoPackage::open(&input, options)?),
        "fgb" => Box::new(flatgeobuf::FlatGeobuf::open(input)?),
        #[cfg(feature = "parquet")]
        "parquet" | "geoparquet" => Box::new(parquet::Parquet::open(input.unpacked()?, options)?),
        #[cfg(not(feature = "parquet"))]
        "parquet" | "geoparquet" => Err("this build cannot read Parquet; build with the feature `parquet`")?,
        "csv" | "tsv" | "txt" => Box::new(delimited::Delimited::open(input, options, Header::find)?),
        "xlsx" | "xlsm" => Box::new(xlsx::read(&input.unpacked()?, options, Header::find)?),
        "gpx" => Box::new(gpx::Gpx::open(input, options)?),
        "kml" => Box::new(kml::Kml { input, options: options.clone() }),
        "zip" | "shz" | "kmz" => open_archive(&input.unpacked()?, options)?,
        other => Err(format!("`.{other}` is not a known vector format; those are {}", EXTENSIONS.join(", ")))?,
    })
}

/// Each vector file in a zip archive is a layer, named by its stem.
fn open_archive(source: &ByteSource, options: &Options) -> Result<Box<dyn Reader>, Refusal> {
    let archive = Archive::open(source)?;
    if archive.names().iter().any(|name| name == "xl/workbook.xml") {
        return Ok(Box::new(xlsx::read(source, options, Header::find)?));
    }
    // Tables and plain JSON beside a map file are most often its notes.
    let rank = |name: &str| match input::extension(Path::new(name)).as_str() {
        _ if name.eq_ignore_ascii_case("doc.kml") => Some(0),
        "zip" | "shz" | "kmz" | "gz" => None,
        "txt" => Some(3),
        "json" | "csv" | "tsv" | "xlsx" | "xlsm" => Some(2),
        other => EXTENSIONS.contains(&other).then_some(1),
    };
    let best = archive.names().iter().filter_map(|name| rank(name)).min().ok_or("the archive holds no vector file")?;
    let members: Vec<_> = archive.names().iter().filter(|name| rank(name) == Some(best)).cloned().collect();
    let stem = |member: &String| Path::new(member).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let stems: Vec<_> = members.iter().map(stem).collect();
    let layers = if stems.iter().collect::<HashSet<_>>().len() == stems.len() { stems } else { members.clone() };

    // The layer of a lone file, such as a GeoPackage, is that file's to choose.
    let is_lone = layers.len() == 1 && input::extension(Path::new(&members[0])) != "shp";
    let member = &members[if is_lone { 0 } else { choose_layer(&layers, options)? }];
    let options = Options { layer: options.layer.clone().filter(|_| is_lone), ..options.clone() };
    let reader = archive.member(member).map_err(Refusal::from).and_then(|input| open_reader(input, &options));
    let reader = reader.map_err(|refusal| refusal.at(member))?;
    Ok(Box::new(Member { name: member.clone(), layers: (!is_lone).then_some(layers), reader }))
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
