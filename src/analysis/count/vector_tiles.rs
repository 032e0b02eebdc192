//! Counts as vector tiles, each of which holds the squares of a deeper zoom.

use std::io::Write;
use std::path::Path;

use fast_mvt::{MvtCoord, MvtGeomType, MvtLayerBuilder, MvtResult, MvtValueRef};
use flate2::Compression;
use flate2::write::GzEncoder;
use glam::{DVec2, UVec2};
use serde_json::{Map, json};

use super::Counts;
use super::groups::tile_of;
use crate::error::InFile;
use crate::source::{FieldType, Value, tiles};
use crate::sphere::Region;
use crate::tile::store::{self, Contents, Store, Tally};
use crate::tile::{Description, Tile, Zooms};
use crate::{Error, Result};

const LAYER: &str = "counts";
const EXTENT: u32 = 4096;
/// Tiles are handed to the store in batches of about this size.
const BATCH_BYTES: usize = 4 << 20;
/// The columns `z`, `x` and `y` are left to the geometry.
const ADDRESS: usize = 3;

/// Gathers the rows of one tile after another.
struct Tiler<'a> {
    store: &'a dyn Store,
    /// Archives hold their tiles gzipped, and a folder does not.
    is_gzipped: bool,
    open: Option<(Tile, MvtLayerBuilder)>,
    batch: Vec<(Tile, Vec<u8>)>,
    batch_bytes: usize,
    stored: Tally,
}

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

    let (is_gzipped, batch, stored) = (!path.is_dir(), Vec::new(), Tally::default());
    let mut tiler = Tiler { store: &*store, is_gzipped, open: None, batch, batch_bytes: 0, stored };
    counts.placed_rows(|(level, group), row| {
        let (cell, side) = (tile_of(group), EXTENT >> detail);
        let tile = Tile { zoom: level - detail, x: cell.x >> detail, y: cell.y >> detail };
        let layer = tiler.layer(tile)?;
        let properties = columns.iter().map(|column| column.name).zip(&row[ADDRESS..]);
        tiler.open = Some((tile, add_square(layer, cell % (1 << detail) * side, side, properties).in_file(path)?));
        Ok(())
    })?;
    tiler.close(0)?;
    store.publish(&store.finish(tiler.stored, &counts.stop)?)
}

fn bounds(counts: &Counts, level: u8) -> Result<Option<Region>> {
    let (mut low, mut high) = (UVec2::MAX, UVec2::MIN);
    for record in counts.records(level)? {
        let tile = tile_of(record?.0.0);
        (low, high) = (low.min(tile), high.max(tile));
    }
    let place = |corner: DVec2| tiles::place_of(corner / (1_u64 << level) as f64);
    let ([west, north], [east, south]) = (place(low.as_dvec2()), place(high.as_dvec2() + 1.0));
    Ok((low.x <= high.x).then_some(Region { west, south, east, north }))
}

fn add_square<'a>(
    layer: MvtLayerBuilder,
    corner: UVec2,
    side: u32,
    properties: impl Iterator<Item = (&'a str, &'a Value<'a>)>,
) -> MvtResult<MvtLayerBuilder> {
    let mut feature = layer.feature_of(MvtGeomType::Polygon);
    let corners = [UVec2::ZERO, UVec2::X, UVec2::ONE, UVec2::Y].map(|offset| (corner + offset * side).as_ivec2());
    feature.ring(corners.map(|corner| MvtCoord { x: corner.x, y: corner.y }), true)?;
    for (name, value) in properties {
        match *value {
            Value::Integer(count) => feature.tag_uint(name, count as u64)?,
            Value::Number(number) => feature.tag_double(name, number)?,
            Value::Text(text) => feature.tag_ref(name, MvtValueRef::String(text))?,
            Value::Null | Value::Boolean(_) => continue,
        };
    }
    Ok(feature.end())
}

impl Tiler<'_> {
    /// The tile's layer so far, which must be put back.
    fn layer(&mut self, tile: Tile) -> Result<MvtLayerBuilder> {
        match self.open.take_if(|(open, _)| *open == tile) {
            Some((_, layer)) => Ok(layer),
            None => self.close(BATCH_BYTES).and_then(|()| MvtLayerBuilder::new(LAYER).in_file(self.store.path())),
        }
    }

    /// Ends the open tile, and stores the batch if it has `least` bytes.
    fn close(&mut self, least: usize) -> Result<()> {
        if let Some((tile, layer)) = self.open.take() {
            let mut bytes = layer.encode();
            if self.is_gzipped {
                let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
                bytes = encoder.write_all(&bytes).and_then(|()| encoder.finish()).in_file(self.store.path())?;
            }
            self.stored = [self.stored, Tally::of_file(bytes.len() as u64)].into_iter().sum();
            self.batch_bytes += bytes.len();
            self.batch.push((tile, bytes));
        }
        if self.batch_bytes >= least {
            self.store.put(&Vec::from_iter(self.batch.iter().map(|(tile, bytes)| (*tile, &bytes[..]))))?;
            (self.batch, self.batch_bytes) = (Vec::new(), 0);
        }
        Ok(())
    }
}
