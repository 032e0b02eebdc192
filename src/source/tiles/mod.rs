//! MBTiles and PMTiles archives of Web Mercator tiles, and the features of those that hold vectors.

pub(crate) mod clip;
mod features;
mod mbtiles;
pub mod mvt;
mod pmtiles;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::f64::consts::{PI, TAU};
use std::fmt;
use std::io::Read;
use std::path::Path;

use flate2::read::{GzDecoder, ZlibDecoder};
use glam::DVec2;
use serde::{Deserialize, Serialize};

pub use self::features::{Borders, read_features};
pub(crate) use self::pmtiles::id_of;
use crate::Result;
use crate::error::InFile;
use crate::storage::bytes::ByteSource;
use crate::storage::{extension, url_of};

pub(crate) const DEEPEST_ZOOM: u8 = 30;
/// The most that a tile or a directory may hold once it is unpacked.
pub(crate) const MOST_UNPACKED_BYTES: u64 = 128 << 20;

/// These words in a cause say that the disk or the server has failed, and that the tile may be sound.
pub(crate) const UNFETCHED: &str = "its bytes cannot be fetched";

/// A result whose error is a place and a cause, to which the file's name is yet to be added.
type Parsed<T> = std::result::Result<T, String>;

/// A tile, with rows counted from the north.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "(u8, u32, u32)", into = "(u8, u32, u32)")]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Tile {
    pub zoom: u8,
    pub x: u32,
    pub y: u32,
}

impl Tile {
    /// West, south, east and north, in degrees, if its grid is Web Mercator.
    pub fn bounds(self) -> [f64; 4] {
        let ([west, north], [east, south]) = (self.place(DVec2::ZERO), self.place(DVec2::ONE));
        [west, south, east, north]
    }

    /// The longitude and latitude of a point, given from 0 to 1 eastward and southward across the tile.
    pub fn place(self, point: DVec2) -> [f64; 2] {
        place_of((DVec2::new(self.x.into(), self.y.into()) + point) / 2f64.powi(self.zoom.into()))
    }

    /// Whether it is in the last column, and in the last row.
    pub(crate) fn is_last(self) -> [bool; 2] {
        [self.x, self.y].map(|index| index + 1 == 1 << self.zoom)
    }
}

/// A file of tiles, which any thread may read.
pub(crate) trait Archive: Send + Sync {
    fn format(&self) -> &'static str;

    fn holds_vectors(&self) -> bool;

    /// The zoom levels that have tiles, from the lowest.
    fn zooms(&self) -> Parsed<Vec<u8>>;

    /// The north-west and south-east corners of the data at a zoom, as fractions of the Web Mercator square.
    fn extent(&self, zoom: u8) -> Parsed<[DVec2; 2]>;

    /// Up to `most` tiles of a zoom, with their stored sizes in bytes.
    fn tiles(&self, zoom: u8, most: usize) -> Parsed<Vec<(Tile, u64)>>;

    /// Passes on each tile of a zoom without reading it, for as long as `take` wants more.
    fn each_tile(&self, zoom: u8, take: &mut dyn FnMut(Tile) -> bool) -> Parsed<()>;

    /// Keeps writers out until it is dropped, which spares each read the taking of a lock.
    fn hold(&self) -> Parsed<()> {
        Ok(())
    }

    /// A tile's bytes without the archive's compression, unless it is absent.
    fn read(&self, tile: Tile) -> Parsed<Option<Vec<u8>>>;
}

/// Whether a file's name is that of an archive of tiles.
pub(crate) fn reads(path: &Path) -> bool {
    match extension(path).as_str() {
        "pmtiles" => true,
        // SQLite cannot read by range.
        "mbtiles" => url_of(path).is_none(),
        _ => false,
    }
}

/// Whether a file is an archive of vector tiles. Files of other extensions are not.
pub(crate) fn holds_vectors(path: &Path) -> Result<bool> {
    Ok(reads(path) && open(path)?.holds_vectors())
}

pub(crate) fn open(path: &Path) -> Result<Box<dyn Archive>> {
    let file = ByteSource::open_anywhere(path).in_file(path)?;
    Ok(if extension(path) == "pmtiles" {
        Box::new(pmtiles::PmTiles::open(file).in_file(path)?)
    } else {
        Box::new(mbtiles::MbTiles::open(&crate::storage::object::local_file(path)?).in_file(path)?)
    })
}

impl From<(u8, u32, u32)> for Tile {
    fn from((zoom, x, y): (u8, u32, u32)) -> Self {
        Self { zoom, x, y }
    }
}

impl From<Tile> for (u8, u32, u32) {
    fn from(Tile { zoom, x, y }: Tile) -> Self {
        (zoom, x, y)
    }
}

impl fmt::Display for Tile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "tile {}/{}/{}", self.zoom, self.x, self.y)
    }
}

/// Where a place lies in the Web Mercator square, from 0 to 1 eastward and southward.
#[inline]
pub(crate) fn fraction_of([longitude, latitude]: [f64; 2]) -> DVec2 {
    // The poles are kept finite.
    let sine = latitude.clamp(-89.9999, 89.9999).to_radians().sin();
    DVec2::new(longitude / 360.0 + 0.5, 0.5 - ((1.0 + sine) / (1.0 - sine)).ln() / (2.0 * TAU))
}

pub(crate) fn place_of(fraction: DVec2) -> [f64; 2] {
    [fraction.x * 360.0 - 180.0, (PI - fraction.y * TAU).sinh().atan().to_degrees()]
}

/// The extent of stated bounds, unless they are empty. Bounds across the dateline span the square.
fn extent_of([west, south, east, north]: [f64; 4]) -> Option<[DVec2; 2]> {
    let [west, east] = if west > east { [-180.0, 180.0] } else { [west, east] };
    let corners = [[west, north], [east, south]].map(|place| fraction_of(place).clamp(DVec2::ZERO, DVec2::ONE));
    (west < east && south < north).then_some(corners)
}

/// Undoes gzip or zlib, which MBTiles uses without saying so. No image or vector tile begins as they do.
pub(crate) fn unpacked(bytes: Vec<u8>) -> Parsed<Vec<u8>> {
    match bytes[..] {
        [0x1f, 0x8b, ..] => gunzipped(&bytes),
        [0x78, ..] => read_bounded(ZlibDecoder::new(&bytes[..])),
        _ => Ok(bytes),
    }
}

fn gunzipped(bytes: &[u8]) -> Parsed<Vec<u8>> {
    thread_local! {
        static DECOMPRESSOR: RefCell<libdeflater::Decompressor> = RefCell::default();
    }
    // Gzip ends with its unpacked length, which lets libdeflate do it at once. What that refuses is read as a stream.
    let length = bytes.last_chunk().map_or(0, |end| u32::from_le_bytes(*end));
    let mut plain = vec![0; u64::from(length).min(MOST_UNPACKED_BYTES).min(1032 * bytes.len() as u64) as usize];
    match DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.gzip_decompress(bytes, &mut plain)) {
        Ok(length) if length == plain.len() => Ok(plain),
        _ => read_bounded(GzDecoder::new(bytes)),
    }
}

fn read_bounded(reader: impl Read) -> Parsed<Vec<u8>> {
    let mut plain = Vec::new();
    match reader.take(MOST_UNPACKED_BYTES + 1).read_to_end(&mut plain) {
        Ok(length) if length as u64 > MOST_UNPACKED_BYTES => Err("it unpacks to over 128 MiB".into()),
        Ok(_) => Ok(plain),
        Err(cause) => Err(format!("it cannot be unpacked: {cause}; fetch or make the file again")),
    }
}
