//! The rows that a map's colours and sizes are chosen by.

use std::collections::BTreeMap;

use super::variety::Variety;
use crate::pack::content::{Content, FINEST, Kind, Piece, Tag};
use crate::pack::specks::chance;
use crate::sphere::fixed::Position;

/// A longer row has only its even chance.
const LONGEST_EXAMPLE: usize = 8 << 10;

/// A dot that stands for a record, and its row.
type Example = (Tag, Position, Vec<u8>);

/// An even share of the records, and those that show each kind of shape and the variety of each field.
pub struct Sample {
    share: f64,
    even: BTreeMap<Tag, Example>,
    kinds: [Option<Example>; 3],
    variety: Variety<Example>,
}

impl Sample {
    pub fn new(share: f64) -> Self {
        Self { share, even: BTreeMap::new(), kinds: Default::default(), variety: Variety::new() }
    }

    pub fn add(&mut self, piece: &Piece) {
        let dimension = piece.tag.kind.dimension();
        let Some(&kind) = [Kind::Point, Kind::Line, Kind::Speck].get(dimension) else { return };
        let tag = Tag { part: dimension as u32, ..Tag::new(piece.tag.record, kind) };
        let example = || (tag, piece.positions[0], piece.row.to_vec());
        if chance(tag.record, 0) < self.share {
            self.even.entry(tag).or_insert_with(example);
        }
        self.kinds[dimension].get_or_insert_with(example);
        if self.share < 1.0 && piece.row.len() <= LONGEST_EXAMPLE {
            self.variety.add(piece.row, example);
        }
    }

    pub fn finish(mut self) -> Content {
        for example in self.kinds.into_iter().flatten().chain(self.variety.into_examples()) {
            self.even.entry(example.0).or_insert(example);
        }
        let dots =
            self.even.values().map(|(tag, at, row)| Piece { tag: *tag, positions: std::slice::from_ref(at), row });
        Content::of(FINEST, dots)
    }
}
