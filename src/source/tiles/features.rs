//! The features of an archive of Mapbox Vector Tiles, at one zoom.

use std::f64::consts::TAU;
use std::path::Path;

use glam::DVec2;
use rayon::prelude::*;

use super::clip::clip;
use super::mvt::{self, Damaged, Kind, Layer};
use super::{Archive, Parsed, Tile, fraction_of, place_of};
use crate::error::{InFile, suggestion};
use crate::source::TableBuilder;
use crate::source::guard::guarded;
use crate::source::vector::Vector;
use crate::source::{Features, Part, Shape, Value};
use crate::sphere::Edges;
use crate::{Error, Result};

/// The zoom that is read is the deepest within both of these.
const MOST_TILES: usize = 1 << 17;
const MOST_STORED_BYTES: u64 = 32 << 20;
/// How many times that an archive's lowest zoom may hold, as there is none coarser to turn to.
const LOWEST_ZOOM_ALLOWANCE: usize = 8;
/// The column that names each feature's layer, when all are read.
const LAYER_COLUMN: &str = "layer";

/// The lines along which an archive's polygons were cut into tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Borders {
    /// The zoom of the tiles.
    pub zoom: u8,
    /// Whether deeper zooms were passed over for their size.
    pub is_coarse: bool,
}

impl Borders {
    /// The place nearest to another where four tiles meet.
    pub fn nearest_corner(self, place: [f64; 2]) -> [f64; 2] {
        let tiles = f64::from(1u32 << self.zoom);
        place_of((fraction_of(place) * tiles).round() / tiles)
    }
}

/// Reads one layer, or else all, from the deepest zoom that has at most 131,072 tiles in 32 MiB.
///
/// A feature that spans several tiles is a separate feature in each.
pub fn read_features(path: &Path, layer: Option<&str>) -> Result<Vector> {
    let archive = super::open(path)?;
    if !archive.holds_vectors() {
        return Err(Error::file(path, "it holds images, not vector tiles"));
    }
    let mut layers = Vec::new();
    let (zooms, deepest) =
        (affordable_zooms(&*archive).in_file(path)?, archive.zooms().in_file(path)?.into_iter().last());
    let is_coarse = zooms.last().map(|(zoom, _)| *zoom) != deepest;
    // A layer may end before the deepest zoom.
    for &(zoom, ref tiles) in zooms.iter().rev() {
        let batch = guarded(path, || read_tiles(&*archive, tiles, layer).in_file(path))?;
        layers.extend(batch.layers);
        layers.sort();
        layers.dedup();
        if layer.is_none_or(|wanted| layers.iter().any(|name| name == wanted)) {
            let Batch { coordinates, parts, table, rows, empty, .. } = batch;
            let table = table.finish(rows as usize);
            let borders = Some(Borders { zoom, is_coarse });
            let features = Features { coordinates, parts, table, edges: Edges::Planar, winding: None, borders };
            let (format, crs) = (archive.format(), "EPSG:3857".to_owned());
            return Ok(Vector { features, format, crs, layers, empty, rejected: Vec::new() });
        }
    }
    let Some(wanted) = layer else { return Err(Error::file(path, "it holds no tiles")) };
    let hint = suggestion(wanted, layers.iter().map(String::as_str));
    Err(Error::file(
        path,
        format!("the zooms that fit in memory have no layer `{wanted}`, only {}{hint}", layers.join(", ")),
    ))
}

fn affordable_zooms(archive: &dyn Archive) -> Parsed<Vec<(u8, Vec<Tile>)>> {
    let mut zooms = Vec::new();
    for zoom in archive.zooms()? {
        let allowance = if zooms.is_empty() { LOWEST_ZOOM_ALLOWANCE } else { 1 };
        let mut tiles = archive.tiles(zoom, MOST_TILES * allowance + 1)?;
        let bytes = tiles.iter().fold(0u64, |sum, (_, bytes)| sum.saturating_add(*bytes));
        if tiles.len() > MOST_TILES * allowance || bytes > MOST_STORED_BYTES * allowance as u64 {
            if zooms.is_empty() {
                return Err(format!("its lowest zoom, {zoom}, has over 256 MiB or a million tiles; add lower zooms"));
            }
            break;
        }
        tiles.sort_unstable();
        zooms.push((zoom, tiles.into_iter().map(|(tile, _)| tile).collect()));
    }
    Ok(zooms)
}

fn read_tiles(archive: &dyn Archive, tiles: &[Tile], layer: Option<&str>) -> Parsed<Batch> {
    let read = |tiles: &[Tile]| {
        let mut batch = Batch::default();
        for &tile in tiles {
            let bytes = archive.read(tile)?.unwrap_or_default();
            batch.add_tile(tile, &bytes, layer).map_err(|cause| format!("{tile}: {cause}"))?;
        }
        Ok(batch)
    };
    let batches: Vec<Parsed<Batch>> = tiles.par_chunks(tiles.len().div_ceil(64).max(1)).map(read).collect();
    batches.into_iter().try_fold(Batch::default(), |all, batch| Ok(all.joined(batch?)))
}

/// The features of some tiles.
#[derive(Default)]
struct Batch {
    coordinates: Vec<[f64; 2]>,
    parts: Vec<Part>,
    table: TableBuilder,
    rows: u32,
    empty: usize,
    layers: Vec<String>,
}

impl Batch {
    fn add_tile(&mut self, tile: Tile, bytes: &[u8], wanted: Option<&str>) -> Result<(), Damaged> {
        for layer in mvt::layers(tile, bytes)? {
            if !self.layers.iter().any(|name| name == layer.name()) {
                self.layers.push(layer.name().to_owned());
            }
            if wanted.is_none_or(|wanted| wanted == layer.name()) {
                self.add_layer(tile, &layer, wanted.is_none())?;
            }
        }
        Ok(())
    }

    fn add_layer(&mut self, tile: Tile, layer: &Layer, names_layer: bool) -> Result<(), Damaged> {
        let is_last = tile.is_last();
        for feature in layer.features() {
            let feature = feature?;
            let (paths, kind, before) = (feature.paths()?, feature.kind(), self.parts.len());
            if paths.is_empty() || kind == Kind::Unknown {
                self.empty += 1;
            } else {
                let side = f64::from(layer.extent());
                clip(kind, &paths, side, is_last, &mut |shape, points| self.add_part(tile, side, shape, points));
                if self.parts.len() == before {
                    continue;
                }
            }
            for property in feature.properties() {
                let (name, value) = property?;
                self.table.column(name).set(self.rows, value);
            }
            if names_layer {
                self.table.set_default(LAYER_COLUMN, self.rows, Value::Text(layer.name()));
            }
            self.rows += 1;
        }
        Ok(())
    }

    fn add_part(&mut self, tile: Tile, side: f64, shape: Shape, points: &[DVec2]) {
        let tiles = f64::from(1u32 << tile.zoom);
        let start = self.coordinates.len();
        for (index, &point) in points.iter().enumerate() {
            let previous = if shape == Shape::Points { point } else { points[index.saturating_sub(1)] };
            // An edge is straight in Mercator. Drawn straight in degrees it strays by up to dx dy / 8, in radians,
            // so it is divided until that is under half a unit of the tile.
            let stray = ((point - previous).element_product() * TAU / (side * tiles) / 8.0).abs();
            let steps = (2.0 * stray).sqrt().ceil().clamp(1.0, 64.0);
            let between = (1..steps as u32).map(|step| previous.lerp(point, f64::from(step) / steps));
            self.coordinates.extend(between.chain([point]).map(|point| tile.place(point / side)));
        }
        self.parts.push(Part { shape, range: start..self.coordinates.len(), feature: self.rows });
    }

    fn joined(mut self, other: Self) -> Self {
        let offset = self.coordinates.len();
        self.parts.extend(other.parts.into_iter().map(|Part { shape, range, feature }| Part {
            shape,
            range: range.start + offset..range.end + offset,
            feature: feature + self.rows,
        }));
        self.coordinates.extend(other.coordinates);
        self.table.append(other.table, self.rows);
        self.layers.extend(other.layers);
        Self { rows: self.rows + other.rows, empty: self.empty + other.empty, ..self }
    }
}
