//! Raster MBTiles and PMTiles as one Web Mercator image, with the lower zooms as its overviews.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine2, DVec2, UVec2};

use super::bands::{Bands, Colour, Sample, Samples};
use super::cache::Cache;
use super::chunked::{Chunks, Grid};
use super::paint::{Painter, Style};
use super::placement::Georeference;
use super::{Dataset, Store, codecs};
use crate::error::InFile;
use crate::projection::crs::Crs;
use crate::source::tiles::{self, Archive, Tile};
use crate::{Error, Result};

/// The side of the Web Mercator square, in metres.
const WORLD_METRES: f64 = std::f64::consts::TAU * 6_378_137.0;
const LONGEST_TILE_SIDE: u32 = 4096;

struct Pyramid {
    path: PathBuf,
    cache: Cache,
    grids: Vec<Grid>,
    /// The zoom of each grid.
    zooms: Vec<u8>,
}

pub(super) fn open(path: &Path) -> Result<Dataset> {
    let archive = tiles::open(path)?;
    if archive.holds_vectors() {
        return Err(Error::file(path, "it holds vector tiles, not images"));
    }
    let mut zooms = archive.zooms().in_file(path)?;
    zooms.reverse();
    let first = zooms.first().map(|zoom| archive.tiles(*zoom, 1)).transpose().in_file(path)?;
    let Some(&(tile, _)) = first.as_ref().and_then(|tiles| tiles.first()) else {
        return Err(Error::file(path, "it holds no tiles"));
    };
    let bytes = archive.read(tile).in_file(path)?.unwrap_or_default();
    let header =
        codecs::decode(&bytes, 0, &mut |_| {}).map_err(|cause| Error::file(path, format!("{tile}: {cause}")))?;
    let side = header.size.x;
    if header.size.y != side || side > LONGEST_TILE_SIDE {
        return Err(Error::file(path, format!("{tile} is not a square of at most {LONGEST_TILE_SIDE} pixels")));
    }
    zooms.retain(|zoom| u64::from(side) << zoom <= 1 << 31);
    let deepest = *zooms.first().ok_or_else(|| Error::file(path, "its zoom levels are all finer than 2 cm a pixel"))?;

    let world = f64::from(side << deepest);
    let [corner, end] = archive.extent(deepest).in_file(path)?.map(|fraction| (fraction * world).round());
    let corner = corner.min(DVec2::splat(world - 1.0));
    let size = (end - corner).max(DVec2::ONE).as_uvec2();
    let grid = |zoom: &u8| {
        let scale = DVec2::splat(f64::from(side << zoom) / world);
        Grid { size: UVec2::splat(side << zoom), chunk: UVec2::splat(side), scale, corner: corner * scale }
    };
    let pyramid =
        Pyramid { path: path.to_owned(), cache: Cache::new(), grids: zooms.iter().map(grid).collect(), zooms };
    let transform = DAffine2::from_scale(DVec2::new(1.0, -1.0) * WORLD_METRES / world)
        * DAffine2::from_translation(corner - world / 2.0);
    let bands = Bands { alpha: Some(3), is_premultiplied: true, ..Bands::new(Sample::U8, 4, Colour::FullRgb) };
    Ok(Dataset {
        georeference: Georeference { transform: Some(transform), crs: Some(Crs::from_epsg(3857)), edges: None },
        ..Dataset::new(path, archive.format(), size, bands, Store::Chunked(Box::new(pyramid)))
    })
}

/// A tile's premultiplied colours. Tiles of one archive may differ in format and bands.
fn colours(bytes: &[u8], size: UVec2) -> Result<Vec<u8>, String> {
    let header = codecs::decode(bytes, 0, &mut |_| {})?;
    if header.size != size {
        return Err(format!("it has {} x {} pixels, where others have {}", header.size.x, header.size.y, size.x));
    }
    let range = [0.0, header.bands.full_scale];
    let style = match &header.bands.colour {
        Colour::Palette(colours) => Style::Classes { band: 0, colours: colours.clone() },
        Colour::FullRgb => Style::Channels { bands: [0, 1, 2], range },
        _ => Style::Channels { bands: [0; 3], range },
    };
    let painter = Painter::new(&header.bands, style, None);
    let mut pixels = vec![[0; 4]; size.element_product() as usize];
    let mut rows = pixels.chunks_mut(size.x as usize);
    codecs::decode(bytes, size.y, &mut |row| painter.paint(row, rows.next().unwrap_or_default()))?;
    Ok(pixels.into_flattened())
}

impl Chunks for Pyramid {
    fn grids(&self) -> &[Grid] {
        &self.grids
    }

    fn chunk(&self, grid: usize, origin: UVec2, size: UVec2) -> Result<Option<Samples>> {
        let archive: Arc<Box<dyn Archive>> = self.cache.file(|| tiles::open(&self.path))?;
        let tile = Tile { zoom: self.zooms[grid], x: origin.x / size.x, y: origin.y / size.y };
        let Some(bytes) = archive.read(tile).in_file(&self.path)? else { return Ok(None) };
        let bytes = colours(&bytes, size).map_err(|cause| Error::file(&self.path, format!("{tile}: {cause}")))?;
        Ok(Some(Samples { bytes, mask: Vec::new() }))
    }
}
