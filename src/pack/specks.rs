//! Merges what is too small to see into one piece for each bin, which keeps its place, its spread and its area.

use glam::DVec2;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::bounds::Bounds;
use super::content::{Kind, Piece, Tag, snapped};
use crate::sphere::fixed::{self, Position, QUARTER_TURN};

pub(super) struct Specks {
    level: u8,
    /// By dimension, column and row.
    bins: FxHashMap<(usize, i64, i64), Bin>,
    added: usize,
}

/// How much a piece matters to a map's style.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    /// Of pieces that merge, the highest gives its attributes to the rest.
    pub priority: f64,
    /// Of a point's symbol, in any unit of area. It is above 0.
    pub size: f64,
}

impl Rank {
    pub const EQUAL: Self = Self { priority: 0.0, size: 1.0 };
}

struct Bin {
    ends: [Position; 2],
    /// Of areas, or of points' symbols.
    area: f64,
    /// Of points' symbols.
    centroid: DVec2,
    chosen: Chosen,
}

/// The piece that gives its attributes.
#[derive(Clone, Copy)]
struct Chosen {
    index: usize,
    claim: [f64; 2],
    size: f64,
}

impl Specks {
    pub fn new(level: u8) -> Self {
        Self { level, bins: FxHashMap::default(), added: 0 }
    }

    /// A bin is two steps of the grid across, on the ground.
    pub fn swallows(&self, bounds: Bounds) -> bool {
        bounds.is_within(2 << self.level)
    }

    /// Adds the nth piece, or the polygon that it begins. Pieces come in order.
    pub fn add<'a>(
        &mut self,
        index: usize,
        piece: &Piece,
        positions: impl IntoIterator<Item = &'a Position>,
        area: f64,
        Rank { priority, size }: Rank,
    ) {
        let ends = positions.into_iter().fold([piece.positions[0]; 2], |ends, &next| furthest(ends, next));
        let [lon, lat] = Bounds::around(&ends).middle();
        let row = lat >> (self.level + 1);
        let narrowing = fixed::to_radians([0, (2 * row + 1) << self.level]).y.cos();
        let column = (lon as f64 * narrowing).floor() as i64 >> (self.level + 1);
        // Of points, the one on top shows. Otherwise each has a chance in proportion to its size.
        let lot = |size: f64| (1.0 - chance(piece.tag.record, self.level)).ln() / (size + 1.0);
        let (claim, area) = match piece.tag.kind {
            Kind::Point | Kind::Anchor => (index as f64, size * (f64::from(piece.tag.amount) + 1.0)),
            Kind::Line => (lot(span(ends).length()), 0.0),
            _ => (lot(area), area),
        };
        let (chosen, middle) = (Chosen { index, claim: [priority, claim], size }, DVec2::new(lon as f64, lat as f64));
        let bin = self.bins.entry((piece.tag.kind.dimension(), column, row));
        let bin = bin.or_insert(Bin { ends, area: 0.0, centroid: middle, chosen });
        bin.ends = ends.into_iter().fold(bin.ends, furthest);
        bin.area += area;
        bin.centroid += (middle - bin.centroid) * (area / bin.area.max(f64::MIN_POSITIVE));
        if chosen.claim > bin.chosen.claim {
            bin.chosen = chosen;
        }
        self.added += 1;
    }

    pub fn have_merged(&self) -> bool {
        self.added > self.bins.len()
    }

    /// In order: the index of the piece whose place each takes, its tag and its ends.
    pub fn finish(self, pieces: &[Piece]) -> impl Iterator<Item = (usize, Tag, [Position; 2])> {
        let level = self.level;
        let mut bins: Vec<_> = self.bins.into_values().collect();
        bins.sort_unstable_by_key(|bin| bin.chosen.index);
        bins.into_iter().map(move |Bin { ends, area, centroid, chosen: Chosen { index, size, .. } }| {
            let (tag, moved) = (pieces[index].tag, ends.map(|end| snapped(end, level)));
            match tag.kind {
                Kind::Point | Kind::Anchor => {
                    let centroid = snapped(centroid.round().to_array().map(|units| units as i64), level);
                    (index, Tag { amount: (area / size - 1.0).round() as u32, ..tag }, [centroid; 2])
                }
                Kind::Line => (index, tag, moved),
                _ => {
                    // Areas that lie on one another cover no more than the ground that they span.
                    let side = area.sqrt().min(span(ends).length() + f64::from(1 << level));
                    (index, Tag { kind: Kind::Speck, amount: side.round() as u32, ..tag }, moved)
                }
            }
        })
    }
}

/// The ring that a speck is drawn as: a rhombus of its area between its ends, which move apart if they must.
pub(super) fn ring(speck: &Piece) -> Vec<Position> {
    let ends = [speck.positions[0], speck.positions[speck.positions.len() - 1]];
    if speck.tag.amount == 0 {
        return speck.positions.to_vec();
    }
    let (area, middle) = (f64::from(speck.tag.amount).powi(2), Bounds::around(&ends).middle());
    let length = span(ends).length().max((2.0 * area).sqrt());
    let way = span(ends).normalize_or(DVec2::ONE.normalize());
    let [along, across] = [way * 0.5 * length, way.perp() * area / length];
    let corner = |offset: DVec2| {
        let [lon, lat] = offset.round().to_array().map(|units| units as i64);
        [middle[0] + lon, (middle[1] + lat).clamp(-QUARTER_TURN, QUARTER_TURN)]
    };
    [along, across, -along, -across].map(corner).to_vec()
}

/// A number from 0 to below 1 that is as good as random, but the same in every run.
pub(super) fn chance(record: u64, salt: u8) -> f64 {
    (xxh3_64_with_seed(&record.to_le_bytes(), salt.into()) >> 11) as f64 / (1_u64 << 53) as f64
}

fn span([start, end]: [Position; 2]) -> DVec2 {
    DVec2::new((end[0] - start[0]) as f64, (end[1] - start[1]) as f64)
}

/// The two of three positions that are furthest apart.
fn furthest(ends @ [a, b]: [Position; 2], c: Position) -> [Position; 2] {
    let longer = |best, next| if span(next).length_squared() > span(best).length_squared() { next } else { best };
    [[a, c], [c, b]].into_iter().fold(ends, longer)
}
