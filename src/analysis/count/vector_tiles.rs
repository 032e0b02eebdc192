//! Counts as vector tiles, each of which holds the squares of a deeper zoom.

use std::path::Path;

use glam::{DVec2, UVec2};
use libdeflater::{CompressionLvl, Compressor};
use serde_json::{Map, json};

use super::Counts;
use super::counts::Batch;
use super::groups::tile_of;
use super::squares::{EXTENT, LAYER, Squares};
use crate::error::InFile;
use crate::source::{FieldType, tiles};
use crate::sphere::Region;
use crate::tile::store::{self, Contents, Tally};
use crate::tile::{Description, Tile, Zooms};
use crate::{Error, Result};

/// Tiles go to the store this much at a time, as an archive rewrites much of its index for each lot.
const LOT_BYTES: usize = 8 << 20;
/// Less is stored as it is, since compressing it takes long and saves next to nothing.
const LEAST_COMPRESSED_BYTES: usize = 256;
/// The columns `z`, `x` and `y` are left to the geometry.
const ADDRESS: usize = 3;

/// An error if there is something at the path that is not to be replaced.
pub(super) fn check(path: &Path, zooms: Zooms, inputs: &[&Path], force: bool) -> Result<()> {
    let description = Description::of_vectors(path, zooms, None, json!([]))?;
    match store::at(path, &description, inputs)?.contents()? {
        Contents::Whole(_) if !force => Err(Error::file(path, "it exists; add --force to replace its tiles")),
        _ => Ok(()),
    }
}

pub(super) fn write(counts: &Counts, path: &Path, zooms: Zooms, detail: u8) -> Result<()> {
    let columns = Vec::from_iter(counts.columns().skip(ADDRESS));
    let kind = |kind| if kind == FieldType::Date { "String" } else { "Number" };
    let fields = Map::from_iter(columns.iter().map(|column| (column.name.into(), kind(column.kind).into())));
    let layers = json!([{ "id": LAYER, "fields": fields, "minzoom": zooms.shallowest, "maxzoom": zooms.deepest }]);
    let bounds = bounds(counts, zooms.deepest + detail)?;
    let bounds =
        bounds.ok_or_else(|| Error::file(path, "nothing was counted, so there are no tiles; check --where"))?;
    let description = Description::of_vectors(path, zooms, Some(bounds), layers)?;
    let store = store::at(path, &description, &[])?;
    store.clear().and_then(|()| store.open())?;

    // Archives hold their tiles gzipped, and a folder does not.
    let (is_gzipped, mut stored) = (!path.is_dir(), Tally::default());
    let encode = |batch: &Batch| {
        let mut tiles = tiles_of(counts, batch, detail)?;
        if is_gzipped { gzip(&mut tiles).in_file(path) } else { Ok(()) }.map(|()| tiles)
    };
    let mut put = |tiles: Vec<(Tile, Vec<u8>)>| {
        stored = tiles.iter().map(|(_, bytes)| Tally::of_file(bytes.len() as u64)).chain([stored]).sum();
        store.put(&Vec::from_iter(tiles.iter().map(|(tile, bytes)| (*tile, &bytes[..]))))
    };
    let (mut lot, mut lot_bytes) = (Vec::new(), 0);
    counts.encode(2 * detail, encode, |tiles| {
        lot_bytes += tiles.iter().map(|(_, bytes)| bytes.len()).sum::<usize>();
        lot.extend(tiles);
        if lot_bytes >= LOT_BYTES {
            lot_bytes = 0;
            put(std::mem::take(&mut lot))?;
        }
        Ok(())
    })?;
    put(lot)?;
    store.publish(&store.finish(stored, &counts.stop)?)
}

fn bounds(counts: &Counts, level: u8) -> Result<Option<Region>> {
    let (mut low, mut high) = (UVec2::MAX, UVec2::MIN);
    counts.each_group(level, |group| {
        let tile = tile_of(group);
        (low, high) = (low.min(tile), high.max(tile));
    })?;
    let place = |corner: DVec2| tiles::place_of(corner / (1_u64 << level) as f64);
    let ([west, north], [east, south]) = (place(low.as_dvec2()), place(high.as_dvec2() + 1.0));
    Ok((low.x <= high.x).then_some(Region { west, south, east, north }))
}

fn tiles_of(counts: &Counts, batch: &Batch, detail: u8) -> Result<Vec<(Tile, Vec<u8>)>> {
    let (names, side) = (Vec::from_iter(counts.columns().skip(ADDRESS).map(|column| column.name)), EXTENT >> detail);
    let (mut squares, mut open, mut tiles) = (Squares::new(&names, side), None, Vec::new());
    counts.rows_of(batch, |(level, group), row| {
        let cell = tile_of(group);
        let tile = Tile { zoom: level - detail, x: cell.x >> detail, y: cell.y >> detail };
        tiles.extend(open.replace(tile).filter(|last| *last != tile).map(|last| (last, squares.finish())));
        squares.add((cell & ((1 << detail) - 1)) * side, &row[ADDRESS..]);
        Ok(())
    })?;
    tiles.extend(open.map(|last| (last, squares.finish())));
    Ok(tiles)
}

fn gzip(tiles: &mut [(Tile, Vec<u8>)]) -> Result<(), libdeflater::CompressionError> {
    let mut compressors = [0, 1].map(|level| Compressor::new(CompressionLvl::new(level).unwrap_or_default()));
    for (_, bytes) in tiles {
        let compressor = &mut compressors[usize::from(bytes.len() >= LEAST_COMPRESSED_BYTES)];
        let mut packed = vec![0; compressor.gzip_compress_bound(bytes.len())];
        let length = compressor.gzip_compress(bytes, &mut packed)?;
        *bytes = packed[..length].into();
    }
    Ok(())
}
