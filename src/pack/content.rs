//! What a cell holds: pieces of features, each with its record's attributes.

use std::ops::Range;

use super::bounds::Bounds;
use crate::sphere::fixed::Position;

/// At a level, positions are multiples of two to that power. At this one they are 3.7 cm apart.
pub(super) const FINEST: u8 = 2;

/// The level of a whole face of the cube, whose side is then 512 steps. Each depth beneath it is one level finer.
pub(super) const FACE_LEVEL: u8 = 21;

/// What a piece's positions are. The numbers are those of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Its amount is how many more it stands for.
    Point = 0,
    Line = 1,
    /// A closed boundary with the inside on its left. Its amount is 1 if it is known to be part of a tiling.
    Ring = 2,
    /// The first position of each arc of a long ring.
    Skeleton = 3,
    /// A stretch of a long ring. Its amount is its place in the skeleton.
    Arc = 4,
    /// Areas too small to see, as the two places furthest apart in them. Its amount is the square root of their area.
    Speck = 5,
    /// Where a symbol for the feature stands, if its main part is too large to be loaded whole.
    Anchor = 6,
}

impl Kind {
    pub const ALL: [Self; 7] =
        [Self::Point, Self::Line, Self::Ring, Self::Skeleton, Self::Arc, Self::Speck, Self::Anchor];

    /// 0 for points, 1 for lines and 2 for areas. Anchors, which are not drawn, have 3.
    pub fn dimension(self) -> usize {
        if self == Self::Anchor { 3 } else { (self as usize).min(2) }
    }
}

/// Which piece of which feature. Pieces are drawn in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tag {
    pub record: u64,
    /// Which of the feature's polygons, lines or sets of points.
    pub part: u32,
    /// Which of that part's rings, stretches or points.
    pub member: u32,
    pub kind: Kind,
    pub amount: u32,
    /// Whether a symbol for the feature is placed without it: on another part, or at an anchor.
    pub is_minor: bool,
}

impl Tag {
    pub fn new(record: u64, kind: Kind) -> Self {
        Self { record, part: 0, member: 0, kind, amount: 0, is_minor: false }
    }

    pub fn shares_part_with(self, other: Self) -> bool {
        (self.record, self.part) == (other.record, other.part)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Piece<'a> {
    pub tag: Tag,
    /// There is at least one.
    pub positions: &'a [Position],
    /// Its record's attributes, as they are stored.
    pub row: &'a [u8],
}

impl Piece<'_> {
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.positions)
    }

    /// About what it costs to load and draw, counted in positions.
    pub fn weight(&self) -> u64 {
        (self.positions.len() + 4 + self.row.len() / 16) as u64
    }
}

/// Pieces whose positions are all of one level.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Content {
    pub level: u8,
    pieces: Vec<(Tag, Range<usize>, Range<usize>)>,
    positions: Vec<Position>,
    rows: Vec<u8>,
}

impl Content {
    pub fn new(level: u8) -> Self {
        Self { level, pieces: Vec::new(), positions: Vec::new(), rows: Vec::new() }
    }

    pub fn reserve(&mut self, pieces: usize, positions: usize, row_bytes: usize) {
        self.pieces.reserve_exact(pieces);
        self.positions.reserve_exact(positions);
        self.rows.reserve_exact(row_bytes);
    }

    pub fn of<'a>(level: u8, pieces: impl IntoIterator<Item = Piece<'a>>) -> Self {
        let mut content = Self::new(level);
        pieces.into_iter().for_each(|piece| content.add(piece));
        content
    }

    /// Neighbours of one record share a row.
    pub fn add(&mut self, Piece { tag, positions, row }: Piece) {
        let row = match self.pieces.last() {
            Some((last, _, row)) if last.record == tag.record => row.clone(),
            _ => append(&mut self.rows, row),
        };
        self.pieces.push((tag, append(&mut self.positions, positions), row));
    }

    pub fn pieces(&self) -> impl ExactSizeIterator<Item = Piece<'_>> + Clone {
        self.pieces.iter().map(|(tag, positions, row)| Piece {
            tag: *tag,
            positions: &self.positions[positions.clone()],
            row: &self.rows[row.clone()],
        })
    }

    pub fn position_count(&self) -> usize {
        self.positions.len()
    }

    pub fn memory(&self) -> usize {
        let pieces = self.pieces.capacity() * size_of::<(Tag, Range<usize>, Range<usize>)>();
        size_of::<Self>() + pieces + self.positions.capacity() * size_of::<Position>() + self.rows.capacity()
    }
}

/// The pieces of several cells, in the order in which they are drawn.
pub(super) fn in_order<'a>(contents: impl IntoIterator<Item = &'a Content>) -> Vec<Piece<'a>> {
    let mut pieces: Vec<_> = contents.into_iter().flat_map(Content::pieces).collect();
    // Each cell is in order already, which this sort makes use of.
    pieces.sort_by_key(|piece| piece.tag);
    pieces
}

pub(super) fn by_record<'a, 'b>(pieces: &'b [Piece<'a>]) -> impl Iterator<Item = &'b [Piece<'a>]> {
    pieces.chunk_by(|a, b| a.tag.record == b.tag.record)
}

/// Moves a position to a level's grid. A place between two nodes goes to the even one unless it is in the third nearest
/// to the odd one. That makes the result the same whether or not it comes by way of finer levels, so a border that two
/// features share stays shared, though no one cell holds both.
pub(super) fn snapped(position: Position, level: u8) -> Position {
    position.map(|units| {
        let (node, rest) = (units >> level, units & ((1 << level) - 1));
        (node + i64::from(3 * rest > (2 - (node & 1)) << level)) << level
    })
}

fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Range<usize> {
    all.extend_from_slice(more);
    all.len() - more.len()..all.len()
}
