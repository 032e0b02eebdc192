//! Rasters, read by window and level.

mod bands;
mod cache;
mod chunked;
mod classes;
mod codecs;
mod coding;
mod contour;
#[cfg(test)]
mod data_tests;
mod dataset;
mod geokeys;
mod geotiff;
mod image;
mod labels;
mod measurements;
#[cfg(feature = "netcdf")]
mod netcdf;
mod opened;
mod paint;
mod placement;
mod pyramid;
mod rectangle;
mod reduce;
mod run;
mod sidecar;
mod stack;
mod stretch;
mod surface;
#[cfg(test)]
mod tests;
mod tiff_blocks;
mod tiff_page;

use std::path::Path;
use std::sync::Arc;

use glam::{DVec2, UVec2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::classes::Classes;
pub(crate) use self::coding::Coding;
pub use self::contour::Levels;
use self::dataset::{Dataset, Purpose, Store, check_size};
pub(crate) use self::geokeys::GeoKeys;
pub(crate) use self::measurements::{Measurements, Take};
pub(crate) use self::rectangle::Rectangle;
pub use self::stretch::Ramp;
use super::Features;
use super::guard::guarded;
use crate::scale::Classify;
pub use crate::scale::{ColorScale, Key};
use crate::storage::extension;
use crate::{Error, Result};

/// The file extensions of rasters, in lower case. MBTiles and PMTiles may hold vectors instead.
pub(crate) const EXTENSIONS: &[&str] =
    &["png", "jpg", "jpeg", "webp", "tif", "tiff", "gtiff", "nc", "nc4", "cdf", "mbtiles", "pmtiles"];

/// A decoder's error, to which the file and the place are yet to be added.
type Failure = Box<dyn std::error::Error>;

/// How to read and colour a raster. What is not given suits the file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The variable of a NetCDF file.
    pub layer: Option<String>,
    /// Replaces the file's coordinate system.
    pub crs: Option<String>,
    /// The band to show, counted from 1.
    pub band: Option<usize>,
    /// The bands for red, green and blue, counted from 1.
    pub bands: Option<[usize; 3]>,
    /// The time step of a NetCDF variable: a date, or as much of one as tells it from the others.
    pub time: Option<String>,
    /// A value to leave transparent, as well as the file's own.
    pub nodata: Option<f64>,
    /// The values at the two ends of the ramp, or of black and white.
    pub range: Option<[f64; 2]>,
    /// The name of the ramp, or its colours.
    pub palette: Option<String>,
    /// How measurements are spread over the ramp.
    pub classify: Option<Classify>,
    /// The number of classes.
    pub classes: Option<usize>,
    /// Whether to blend pixels.
    pub resample: Option<Resample>,
}

/// How a raster is resampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Resample {
    /// Pixels keep their colours, as classes must.
    Nearest,
    /// Neighbouring pixels blend.
    Bilinear,
}

/// What a raster file holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Description {
    /// Such as `GeoTIFF`.
    pub format: &'static str,
    /// Columns of pixels.
    pub width: u32,
    /// Rows of pixels.
    pub height: u32,
    /// The number of bands, alpha included.
    pub bands: usize,
    /// Such as `uint8` or `float32`.
    pub data_type: &'static str,
    /// The coordinate system, unless the file lacks one.
    pub crs: Option<String>,
    /// West, south, east and north in degrees, unless the file is not placed. West exceeds east across the dateline.
    pub bounds: Option<[f64; 4]>,
    /// The value that marks missing pixels.
    pub nodata: Option<f64>,
    /// The number of stored overviews.
    pub overviews: usize,
    /// The grids of a NetCDF file. The other fields describe the chosen one, or else the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<String>,
    /// The time steps of that grid.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub times: Vec<String>,
}

/// A rectangle of texels in one level of a raster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    /// Each texel of level `n` stands for a block of 2^n by 2^n pixels, counted from the top left corner.
    /// A level's size is the raster's divided by 2^n, rounded up.
    pub level: u32,
    /// The top left texel.
    pub origin: UVec2,
    /// Columns and rows. The window lies wholly inside its level.
    pub size: UVec2,
}

/// An image that lies somewhere on the Earth.
pub trait Raster: Send + Sync {
    /// Columns and rows at full resolution.
    fn size(&self) -> UVec2;

    /// Longitude and latitude, in degrees, of a position in pixels from the outer top left corner.
    fn place_of(&self, pixel: DVec2) -> Option<DVec2>;

    /// The inverse of [`Raster::place_of`]. It also answers for places beside the raster.
    fn pixel_of(&self, place: DVec2) -> Option<DVec2>;

    /// The longitude at which [`Raster::pixel_of`] jumps from one side of the world to the other, if it does.
    fn tear(&self) -> Option<f64> {
        None
    }

    /// Where pixels are an affine function of longitude and latitude: the map from pixels to degrees.
    fn degrees_from_pixels(&self) -> Option<glam::DAffine2>;

    /// Whether texels are classes, which must not be blended.
    fn is_categorical(&self) -> bool;

    /// The colours of a window, row by row, as RGBA with premultiplied alpha.
    fn read(&self, window: Window) -> Result<Vec<[u8; 4]>>;

    /// West, south, east and north in degrees. West exceeds east across the dateline.
    fn bounds(&self) -> [f64; 4];

    /// The colours and range of a raster that shows measurements.
    fn ramp(&self) -> Option<&Ramp> {
        None
    }

    /// What the colours stand for, if they are a palette of a few classes.
    fn classes(&self) -> Option<&Classes> {
        None
    }

    /// The contour lines of a raster that shows measurements, each a feature with its level as `value`.
    fn contours(&self, _levels: &Levels) -> Result<Features> {
        Err(Error::Usage("contours need a raster of measurements, and this is a picture".into()))
    }
}

/// Whether a file's name is that of a raster.
pub(crate) fn reads(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

/// Opens rasters without decoding more than a range of values needs. Several form a mosaic with one such range.
pub fn open(paths: &[&Path], options: &Options) -> Result<Vec<Arc<dyn Raster>>> {
    let datasets: Vec<_> = paths.par_iter().map(|path| Dataset::open(path, options, Purpose::Draw)).collect();
    opened::mosaic(datasets.into_iter().collect::<Result<_>>()?, options)
}

/// Every band or time step of a file, with its caption and one scale for all. A step is decoded only when it is read.
pub fn open_stack(path: &Path, options: &Options) -> Result<Vec<(String, Arc<dyn Raster>)>> {
    stack::open(path, options)
}

/// An image of the whole world from the bytes of a PNG, JPEG or WebP file. Errors call it `name`.
pub fn world_image(name: &Path, bytes: &[u8]) -> Result<Arc<dyn Raster>> {
    let dataset = guarded(name, || image::open(name, Some(bytes)))?;
    Ok(opened::mosaic(vec![dataset], &Options::default())?.remove(0))
}

/// Says what a raster file holds.
pub fn describe(path: &Path, options: &Options) -> Result<Description> {
    Dataset::open(path, options, Purpose::Describe)?.describe(options)
}

/// Columns and rows of a level of a raster.
pub(crate) fn level_size(size: UVec2, level: u32) -> UVec2 {
    size.map(|side| u64::from(side).div_ceil(1 << level.min(32)) as u32)
}

#[cfg(not(feature = "netcdf"))]
mod netcdf {
    use super::{Dataset, Options, Path, Purpose, Result};

    pub(super) fn open(path: &Path, _: &Options, _: Purpose) -> Result<Dataset> {
        Err(crate::Error::file(path, "this build cannot read NetCDF; build it with `--features netcdf`"))
    }
}
