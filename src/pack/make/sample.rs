//! What a pack keeps of all its features together: rows to choose colours by, and positions to frame a map by.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::mesh::edges;
use crate::pack::bounds::Bounds;
use crate::pack::content::{Content, FINEST, Kind, Piece, Tag};
use crate::pack::format::rows;
use crate::pack::specks::chance;
use crate::source::Value;
use crate::sphere::Region;
use crate::sphere::fixed::{self, Position, TURN};

/// A field with no more values than this may be categories, so each of them must be in the sample.
const MOST_CATEGORIES: usize = 64;
/// Only so many fields, and rows only so long, are looked at for more than their even share.
const MOST_FIELDS: usize = 256;
const LONGEST_EXAMPLE: usize = 8 << 10;
/// The strips of longitude, and of latitude, whose ends are kept.
const STRIPS: usize = 256;

/// A dot that stands for a record, and its row.
type Example = (Tag, Position, Vec<u8>);

/// An even share of the records, and those that show each kind of shape, each category, and each least and greatest value.
pub struct Sample {
    share: f64,
    even: BTreeMap<Tag, Example>,
    kinds: [Option<Example>; 3],
    fields: Vec<Seen>,
}

#[derive(Clone, Default)]
struct Seen {
    /// The least, and the greatest with its sign changed.
    extremes: [Option<(f64, Example)>; 2],
    /// Once there are too many, no more are added and none is used.
    categories: Vec<Example>,
}

impl Sample {
    pub fn new(share: f64, fields: usize) -> Self {
        let fields = vec![Seen::default(); if share < 1.0 { fields.min(MOST_FIELDS) } else { 0 }];
        Self { share, even: BTreeMap::new(), kinds: Default::default(), fields }
    }

    pub fn add(&mut self, piece: &Piece) {
        let dimension = piece.tag.kind.dimension();
        let kind = [Kind::Point, Kind::Line, Kind::Speck][dimension];
        let tag = Tag { record: piece.tag.record, part: dimension as u32, member: 0, kind, amount: 0 };
        let example = || (tag, piece.positions[0], piece.row.to_vec());
        if chance(tag.record, 0) < self.share {
            self.even.entry(tag).or_insert_with(example);
        }
        self.kinds[dimension].get_or_insert_with(example);
        for (field, value) in rows::values(piece.row).filter(|_| piece.row.len() <= LONGEST_EXAMPLE) {
            let Some(Seen { extremes, categories }) = self.fields.get_mut(field) else { continue };
            let signed = value.as_number().into_iter().flat_map(|number| [number, -number]);
            for (known, number) in extremes.iter_mut().zip(signed) {
                if known.as_ref().is_none_or(|(least, _)| number < *least) {
                    *known = Some((number, example()));
                }
            }
            let is_alike = |(.., row): &Example| rows::values(row).any(|known| known == (field, value));
            if categories.len() <= MOST_CATEGORIES && !matches!(value, Value::Number(_)) {
                // A match moves forward, so that common values are soon found at once.
                match categories.iter().position(is_alike) {
                    Some(nth) => categories.swap(nth, nth / 2),
                    None => categories.push(example()),
                }
            }
        }
    }

    pub fn finish(mut self) -> Content {
        let of_field = |Seen { extremes, categories }| {
            let categories = Some(categories).filter(|all| all.len() <= MOST_CATEGORIES).into_iter().flatten();
            extremes.into_iter().flatten().map(|(_, example)| example).chain(categories)
        };
        let chosen = self.kinds.into_iter().flatten().chain(self.fields.into_iter().flat_map(of_field));
        self.even.extend(chosen.map(|example| (example.0, example)));
        let dots =
            self.even.values().map(|(tag, at, row)| Piece { tag: *tag, positions: std::slice::from_ref(at), row });
        Content::of(FINEST, dots)
    }
}

/// By their western edges in whole degrees, boxes that hold some pieces.
#[derive(Default, Serialize, Deserialize)]
pub struct Span(BTreeMap<i64, [Position; 2]>);

impl Span {
    pub fn add(&mut self, Bounds { low, high }: Bounds) {
        let west = i64::from(fixed::wrapped(low)[0]);
        let own = [[west, low[1]], [west + (high[0] - low[0]).min(TURN), high[1]]];
        let known = self.0.entry(west * 360 / TURN).or_insert(own);
        let Bounds { low, high } = Bounds::around(known.iter().chain(&own));
        *known = [low, high];
    }

    /// West, south, east and north.
    pub fn of_all<'a>(spans: impl Iterator<Item = &'a Self>) -> [f64; 4] {
        let boxes = spans.flat_map(|span| span.0.values()).map(|&[low, high]| Bounds { low, high }.degrees());
        Region::around(boxes).map_or([0.0; 4], |Region { west, south, east, north }| [west, south, east, north])
    }
}

/// The southernmost and northernmost position in each strip of longitude, and likewise west and east.
pub struct Extremities {
    corner: Position,
    strips_per_unit: [f64; 2],
    /// By axis and strip, counted from the corner.
    ends: [Vec<Option<[Position; 2]>>; 2],
}

impl Extremities {
    /// Within a west, south, east and north.
    pub fn new([west, south, east, north]: [f64; 4]) -> Self {
        let [low, high] = Region { west, south, east, north }.corners().map(fixed::from_degrees);
        let strips_per_unit = [0, 1].map(|axis| STRIPS as f64 / (high[axis] - low[axis] + 2) as f64);
        Self { corner: [low[0] - 1, low[1]], strips_per_unit, ends: [(); 2].map(|()| vec![None; STRIPS]) }
    }

    pub fn add_piece(&mut self, piece: &Piece) {
        piece.positions.iter().for_each(|&position| self.add(position));
        // A projection may bend a long edge out beyond its ends.
        let count = piece.positions.len() - usize::from(piece.tag.kind != Kind::Ring);
        for (start, end) in edges(piece.positions).take(count).filter(|_| piece.tag.kind != Kind::Skeleton) {
            let steps = (end[0] - start[0]).abs().max((end[1] - start[1]).abs()) / (TURN / 64) + 1;
            (1..steps)
                .for_each(|step| self.add([0, 1].map(|axis| start[axis] + (end[axis] - start[axis]) * step / steps)));
        }
    }

    pub fn add(&mut self, [lon, lat]: Position) {
        let offset = [(lon - self.corner[0]).rem_euclid(TURN), lat - self.corner[1]];
        for (axis, other) in [(0, 1), (1, 0)] {
            let strip = ((offset[axis] as f64 * self.strips_per_unit[axis]) as usize).min(STRIPS - 1);
            let [least, greatest] = self.ends[axis][strip].get_or_insert([offset; 2]);
            if offset[other] < least[other] {
                *least = offset;
            } else if offset[other] > greatest[other] {
                *greatest = offset;
            }
        }
    }

    pub fn finish(self) -> Vec<Position> {
        let offsets = self.ends.into_iter().flatten().flatten().flatten();
        let mut all = Vec::from_iter(offsets.map(|[lon, lat]| [self.corner[0] + lon, self.corner[1] + lat]));
        all.sort_unstable();
        all.dedup();
        all
    }
}
