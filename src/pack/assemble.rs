//! Puts the pieces of some cells back together as features.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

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
    /// By the indices of their coordinates, the points that stand for others, and for how many.
    pub hidden: FxHashMap<usize, u32>,
    /// What symbols for the features are placed by, among the same coordinates.
    pub main_parts: Vec<Part>,
}

pub(super) fn assemble(cells: &[&Content], fields: &[Field]) -> Assembly {
    let (pieces, stitches) = (in_order(cells.iter().copied()), Stitches::new(cells));
    let table = rows::table(fields, by_record(&pieces).map(|own| own[0].row));
    let mut features = Features { table, edges: Edges::Planar, ..Features::default() };
    let Features { coordinates, parts, .. } = &mut features;
    coordinates.reserve(cells.iter().map(|cell| cell.position_count()).sum());
    parts.reserve(pieces.len());
    let (mut records, mut hidden, mut main_parts) =
        (Vec::new(), FxHashMap::default(), Vec::with_capacity(pieces.len()));
    for (feature, own) in (0..).zip(by_record(&pieces)) {
        for part in own.chunk_by(|a, b| a.tag.shares_part_with(b.tag)) {
            for (nth, member) in part.chunk_by(|a, b| a.tag.member == b.tag.member).enumerate() {
                let (Piece { tag, positions, .. }, start) = (member[0], coordinates.len());
                let of_ring = if nth == 0 { Shape::Outer } else { Shape::Hole };
                let (shape, positions) = match tag.kind {
                    Kind::Point | Kind::Anchor => (Shape::Points, positions.into()),
                    Kind::Line => (Shape::Line, positions.into()),
                    Kind::Speck => (of_ring, specks::ring(&member[0]).into()),
                    Kind::Ring => (of_ring, stitches.moved(positions.into())),
                    Kind::Skeleton | Kind::Arc => (of_ring, stitches.moved(closed(joined(member)).into())),
                };
                coordinates.extend(positions.iter().map(|at| at.map(|units| units as f64 / UNITS_PER_DEGREE)));
                let part = Part { shape, range: start..coordinates.len(), feature };
                main_parts.extend((!tag.is_minor).then(|| part.clone()));
                parts.extend((tag.kind != Kind::Anchor).then_some(part));
                hidden.extend((tag.kind == Kind::Point && tag.amount > 0).then_some((start, tag.amount)));
            }
        }
        records.push(own[0].tag.record);
    }
    Assembly { features, records, hidden, main_parts }
}

/// With no position twice running.
fn closed(mut ring: Vec<Position>) -> Vec<Position> {
    ring.dedup();
    if ring.len() > 1 && ring.first() == ring.last() {
        ring.pop();
    }
    ring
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

    fn moved<'a>(&self, ring: Cow<'a, [Position]>) -> Cow<'a, [Position]> {
        let moved = |&position| {
            let mut coarser = self.0.iter().rev().filter_map(|(&level, own)| own.get(&snapped(position, level)));
            coarser.next().copied().unwrap_or(position)
        };
        if self.0.is_empty() { ring } else { closed(ring.iter().map(moved).collect()).into() }
    }
}
