//! The group that a place is in: a region, a zone of a raster or a tile, each as a number that sorts them.

use std::ops::Range;

use glam::UVec2;
use rustc_hash::FxHashMap;

use super::Options;
use super::runs::OUTSIDE;
use crate::analysis::regions::{Areas, Regions};
use crate::analysis::stack::open_layer;
use crate::scene::Input;
use crate::source::raster::{Measurements, Rectangle};
use crate::source::{Value, tiles};
use crate::sphere::wrapped;
use crate::{Error, Result, query};

pub(super) enum Groups {
    All,
    Regions(Box<Named>),
    Zones(Box<Measurements>),
    /// Of one zoom, along the Z curve, so that a tile's children lie together.
    Tiles(u8),
}

/// Polygons, and the keys that make regions of them.
pub(super) struct Named {
    pub areas: Areas,
    /// The field that holds the keys.
    pub column: Option<usize>,
    /// The key of each region, and the rows of its features.
    pub keys: Vec<(String, Vec<u32>)>,
    regions: Regions,
}

/// Pixels that follow one another, and a group that they are in.
pub(super) type Span = (Range<usize>, u64);

impl Groups {
    /// Tiles are counted `detail` zooms deeper than the options ask.
    pub fn new(options: &Options, detail: u8) -> Result<Self> {
        let Some(path) = &options.by else {
            return Ok(options.zoom.map_or(Self::All, |zooms| Self::Tiles(zooms.deepest + detail)));
        };
        let (input, reading) = (Input::from_argument(path)?, options.reading_of_regions());
        Ok(match input.is_raster()? {
            true => Self::Zones(open_layer(path, &reading, "--by-band")?.into()),
            false => Self::Regions(Named::new(Areas::read(&input, &reading)?, options.key.as_deref())?.into()),
        })
    }

    /// How many places are worth gathering for one call of [`Groups::assign`].
    pub fn batch(&self) -> usize {
        if matches!(self, Self::Zones(_)) { 1 << 21 } else { 1 }
    }

    /// Passes on the index of each place with each group that it is in, or with [`OUTSIDE`].
    pub fn assign(&self, places: &[[f64; 2]], mut take: impl FnMut(usize, u64) -> Result<()>) -> Result<()> {
        let mut places = places.iter().copied().enumerate();
        match self {
            Self::All => places.try_for_each(|(index, _)| take(index, 0)),
            Self::Tiles(zoom) => {
                // A raster's pixels share their latitude along a row.
                let mut last = (f64::NAN, None);
                places.try_for_each(|(index, [lon, lat])| {
                    if lat != last.0 {
                        last = (lat, row_at(lat, *zoom));
                    }
                    let column = spread(tiles::fraction_of([wrapped(lon), 0.0]).x, *zoom);
                    take(index, last.1.map_or(OUTSIDE, |row| column | row << 1))
                })
            }
            Self::Regions(named) => {
                let mut zones = Vec::new();
                places.try_for_each(|(index, place)| {
                    named.regions.find(place, &mut zones);
                    or_outside(&zones).try_for_each(|group| take(index, group))
                })
            }
            Self::Zones(raster) => {
                let (mut by_chunk, size) = (Vec::new(), raster.chunk());
                for (index, place) in places {
                    match raster.pixel_of(place.into()) {
                        Some(pixel) => by_chunk.push(((pixel / size).to_array(), pixel, index as u32)),
                        None => take(index, OUTSIDE)?,
                    }
                }
                by_chunk.sort_by_key(|(chunk, ..)| *chunk);
                by_chunk.chunk_by(|a, b| a.0 == b.0).try_for_each(|near| {
                    let corners = near.iter().map(|(_, pixel, _)| (*pixel, *pixel));
                    let (low, high) = corners.fold((UVec2::MAX, UVec2::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)));
                    let pixels = Rectangle { origin: low, size: high - low + 1 };
                    let zones = zones_in(raster, pixels)?;
                    near.iter().try_for_each(|(_, pixel, index)| take(*index as usize, zones[pixels.index_of(*pixel)]))
                })
            }
        }
    }

    /// The groups that hold the centres of some pixels of a raster.
    pub fn spans(&self, raster: &Measurements, pixels: Rectangle) -> Result<Vec<Span>> {
        let mut spans = Vec::new();
        let groups = match self {
            Self::All => return Ok(vec![(0..pixels.area(), 0)]),
            Self::Regions(named) => {
                named.regions.divide(raster, pixels, &mut |part, zones| {
                    spans.extend(or_outside(zones).flat_map(|group| pixels.rows_of(part).map(move |row| (row, group))));
                });
                return Ok(spans);
            }
            Self::Zones(zones) if zones.shares_grid_with(raster) => zones_in(zones, pixels)?,
            Self::Zones(_) | Self::Tiles(_) => {
                let centre = |index| Some((index, raster.centre_of(pixels.pixel_at(index))?.to_array()));
                let (indices, places): (Vec<_>, Vec<_>) = (0..pixels.area()).filter_map(centre).unzip();
                let mut groups = vec![OUTSIDE; pixels.area()];
                self.assign(&places, |place, group| {
                    groups[indices[place]] = group;
                    Ok(())
                })?;
                groups
            }
        };
        for alike in groups.chunk_by(|a, b| a == b) {
            let start = spans.last().map_or(0, |(last, _): &Span| last.end);
            spans.push((start..start + alike.len(), alike[0]));
        }
        Ok(spans)
    }
}

impl Named {
    fn new(areas: Areas, key: Option<&str>) -> Result<Self> {
        let table = &areas.features.table;
        let column = key.map(|key| query::column(table, key)).transpose();
        let column = column.map_err(|cause| Error::Usage(format!("--key: {cause}")))?;
        let (mut keys, mut known, mut zones) = (Vec::new(), FxHashMap::default(), vec![None; table.len()]);
        for row in areas.polygons.chunk_by(|a, b| a.0 == b.0).map(|polygons| polygons[0].0) {
            let key = match column.map(|column| (table.value(row as usize, column), table.field(column).name)) {
                None => (row + 1).to_string(),
                // A blank key is that of what is in no region.
                Some((Value::Null, field)) => format!("(no {field})"),
                Some((Value::Text(text), field)) if text.trim().is_empty() => format!("(no {field})"),
                Some((value, _)) => value.to_string(),
            };
            let zone = *known.entry(key).or_insert_with_key(|key| {
                keys.push((key.clone(), Vec::new()));
                keys.len() - 1
            });
            keys[zone].1.push(row);
            zones[row as usize] = Some(zone as u32);
        }
        Ok(Self { regions: Regions::new(&areas, |row| zones[row]), areas, column, keys })
    }
}

fn or_outside(zones: &[u32]) -> impl Iterator<Item = u64> {
    zones.iter().map(|&zone| zone.into()).chain(zones.is_empty().then_some(OUTSIDE))
}

fn zones_in(raster: &Measurements, pixels: Rectangle) -> Result<Vec<u64>> {
    // Turning these bits over makes numbers sort as their bits do. Adding zero turns -0 into 0.
    let group = |value: f64| (value + 0.0).to_bits() ^ if value < 0.0 { u64::MAX } else { 1 << 63 };
    let mut zones = vec![OUTSIDE; pixels.area()];
    raster.read(0..1, pixels, &mut |_, first, run| {
        let present = zones[first..].iter_mut().zip(run.values()).filter(|(_, value)| !value.is_nan());
        present.for_each(|(zone, value)| *zone = group(*value));
    })?;
    Ok(zones)
}

/// The raster's value in a zone.
pub(super) fn value_of_zone(group: u64) -> f64 {
    f64::from_bits(group ^ if group >> 63 == 0 { u64::MAX } else { 1 << 63 })
}

fn row_at(lat: f64, zoom: u8) -> Option<u64> {
    // The square's edge is usually written rounded, as 85.051129.
    const SLACK: f64 = 1e-7;
    let share = tiles::fraction_of([0.0, lat]).y;
    (-SLACK..=1.0 + SLACK).contains(&share).then(|| spread(share, zoom))
}

/// The column or row at a share of the way across the world, in every other bit.
fn spread(share: f64, zoom: u8) -> u64 {
    let index = ((share * (1_u64 << zoom) as f64) as u32).min(((1_u64 << zoom) - 1) as u32);
    SPREADING.iter().fold(index.into(), |bits, (shift, mask)| (bits | bits << shift) & mask)
}

/// Steps that part the bits of a number with zeros.
const SPREADING: [(u32, u64); 5] = [
    (16, 0x0000_ffff_0000_ffff),
    (8, 0x00ff_00ff_00ff_00ff),
    (4, 0x0f0f_0f0f_0f0f_0f0f),
    (2, 0x3333_3333_3333_3333),
    (1, 0x5555_5555_5555_5555),
];

/// The column and row of a tile.
pub(super) fn tile_of(group: u64) -> UVec2 {
    let gathered =
        |bits: u64| SPREADING.iter().rev().fold(bits, |bits, (shift, mask)| bits & mask | (bits & mask) >> shift);
    UVec2::new(gathered(group) as u32, gathered(group >> 1) as u32)
}
