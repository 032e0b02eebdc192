//! Puts the pieces of some cells back together as features.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::content::{Content, Kind, Piece, by_record, in_order, snapped};
use super::format::rows;
use super::{Field, specks};
use crate::source::{Features, Part, Shape};
use crate::sphere::Edges;
use crate::sphere::fixed::{Position, UNITS_PER_DEGREE};

pub(crate) struct Assembly {
    /// Its rings are mended, and have the inside on their left.
    pub features: Features,
    /// For each feature, its number among all that were read.
    pub records: Vec<u64>,
    /// For each feature, how many other points lie beneath its own.
    pub hidden: Vec<u32>,
}

pub(super) fn assemble(cells: &[&Content], fields: &[Field]) -> Assembly {
    let (pieces, stitches) = (in_order(cells.iter().copied()), Stitches::new(cells));
    let table = rows::table(fields, by_record(&pieces).map(|own| own[0].row));
    let mut features = Features { table, edges: Edges::Planar, ..Features::default() };
    let (mut records, mut hidden) = (Vec::new(), Vec::new());
    for (feature, own) in (0..).zip(by_record(&pieces)) {
        let mut add = |shape, positions: &[Position]| {
            let Features { coordinates, parts, .. } = &mut features;
            parts.push(Part { shape, range: coordinates.len()..coordinates.len() + positions.len(), feature });
            coordinates.extend(positions.iter().map(|position| position.map(|units| units as f64 / UNITS_PER_DEGREE)));
        };
        for part in own.chunk_by(|a, b| a.tag.shares_part_with(b.tag)) {
            for (nth, member) in part.chunk_by(|a, b| a.tag.member == b.tag.member).enumerate() {
                let of_ring = if nth == 0 { Shape::Outer } else { Shape::Hole };
                match member[0].tag.kind {
                    Kind::Point => add(Shape::Points, member[0].positions),
                    Kind::Line => add(Shape::Line, member[0].positions),
                    Kind::Speck => add(of_ring, &specks::ring(&member[0])),
                    Kind::Ring => add(of_ring, &stitches.moved(member[0].positions.to_vec())),
                    Kind::Skeleton | Kind::Arc => add(of_ring, &stitches.moved(joined(member))),
                }
            }
        }
        let points = own.iter().filter(|piece| piece.tag.kind == Kind::Point);
        hidden.push(points.map(|point| point.tag.amount).max().unwrap_or(0));
        records.push(own[0].tag.record);
    }
    Assembly { features, records, hidden }
}

/// A long ring from the arcs that are at hand. Its skeleton bridges the rest, out of sight.
fn joined(pieces: &[Piece]) -> Vec<Position> {
    let (skeleton, arcs) = match pieces {
        [first, arcs @ ..] if first.tag.kind == Kind::Skeleton => (first.positions, arcs),
        arcs => (&[][..], arcs),
    };
    let between = |from: usize, to: usize| skeleton.get(from..to.min(skeleton.len())).unwrap_or_default();
    // An arc has both its own ends, which may be finer than the skeleton's.
    let (mut ring, mut next) = (Vec::new(), 0);
    for arc in arcs {
        ring.extend(between(next, arc.tag.amount as usize).iter().chain(arc.positions));
        next = arc.tag.amount as usize + 2;
    }
    ring.extend(between(next, usize::MAX));
    ring
}

/// The vertices of the areas at each level but the finest. Where neighbours are at different levels, the finer takes
/// the coarser's version of their border, so that no sliver opens between them.
struct Stitches(BTreeMap<u8, FxHashSet<Position>>);

impl Stitches {
    fn new(cells: &[&Content]) -> Self {
        let (finest, mut levels) = (cells.iter().map(|cell| cell.level).min(), BTreeMap::<_, FxHashSet<_>>::new());
        for cell in cells.iter().filter(|cell| Some(cell.level) != finest) {
            let rings = cell.pieces().filter(|piece| matches!(piece.tag.kind, Kind::Ring | Kind::Skeleton | Kind::Arc));
            levels.entry(cell.level).or_default().extend(rings.flat_map(|ring| ring.positions));
        }
        Self(levels)
    }

    fn moved(&self, mut ring: Vec<Position>) -> Vec<Position> {
        for position in &mut ring {
            let mut coarser = self.0.iter().rev().filter_map(|(&level, own)| own.get(&snapped(*position, level)));
            *position = coarser.next().copied().unwrap_or(*position);
        }
        ring.dedup();
        if ring.len() > 1 && ring.first() == ring.last() {
            ring.pop();
        }
        ring
    }
}
