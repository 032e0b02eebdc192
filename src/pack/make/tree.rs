//! Splits cells where pieces are dense, and gives the cells above them coarser levels.

use std::io::{self, Write};

use super::variety::Variety;
use crate::pack::bounds::Bounds;
use crate::pack::coarsen::{Coarse, coarsen};
use crate::pack::content::{Content, FACE_LEVEL, FINEST, Piece, by_record, in_order};
use crate::pack::format::block::BlockWriter;
use crate::pack::format::cell;
use crate::pack::format::digest::Digest;
use crate::pack::format::index::{Cell, Node};
use crate::pack::specks::Rank;
use crate::sphere::cube::CubeCell;
use crate::sphere::fixed::QUARTER_TURN;

/// Its cells are a few metres across.
pub const DEEPEST: u8 = 22;
/// Of a leaf: about two thousand buildings.
const LEAF_WEIGHT: u64 = 1 << 14;
/// Of one stored cell, unless it is one piece.
const MOST_WEIGHT: u64 = 1 << 20;
/// What one more cell costs to fetch.
const REQUEST_WEIGHT: u64 = 512;

/// A node, with what its parent is made from.
pub struct Grown {
    pub node: Node,
    /// All its pieces at its own level, whether or not they were stored.
    pub contents: Vec<Content>,
    pub digest: Digest,
    pub is_thinned: bool,
    /// Of the coarsest stored cells that show all of it.
    pub weight: u64,
}

/// `pieces` are the cell's own, sorted by their keys.
pub fn grow(
    cell: CubeCell,
    pieces: &[(u64, Piece)],
    blocks: &mut BlockWriter<impl Write>,
) -> io::Result<Option<Grown>> {
    let mut weights = pieces.iter().scan(0, |sum, (_, piece)| Some(*sum + piece.weight()).inspect(|next| *sum = *next));
    if cell.depth < DEEPEST && weights.any(|sum| sum > LEAF_WEIGHT) {
        let quarter = |own: CubeCell| grow(own, &pieces[own.among(pieces, |(key, _)| *key)], blocks).transpose();
        let children = cell.quarters().into_iter().filter_map(quarter).collect::<io::Result<_>>()?;
        return join(cell, children, blocks);
    }
    if pieces.is_empty() {
        return Ok(None);
    }
    let mut pieces = Vec::from_iter(pieces.iter().map(|(_, piece)| *piece));
    pieces.sort_unstable_by_key(|piece| piece.tag);
    let mut variety = Variety::new();
    by_record(&pieces).for_each(|own| variety.add(own[0].row, || ()));
    let content = Content::of(FINEST, pieces);
    let cells = store(cell, &content, blocks)?;
    let (weight, bounds) = (weight_of(&cells), Bounds::union(cells.iter().map(|cell| cell.bounds)));
    let node = Node { bounds, level: FINEST, cells, ..Node::default() };
    Ok(Some(Grown { node, contents: vec![content], digest: variety.digest(), is_thinned: false, weight }))
}

/// A cell's node, given those of its quarters. Its own level is stored only if that halves the cost of drawing it.
pub fn join(cell: CubeCell, children: Vec<Grown>, blocks: &mut BlockWriter<impl Write>) -> io::Result<Option<Grown>> {
    let level = FACE_LEVEL.saturating_sub(cell.depth).max(FINEST);
    let Coarse { content, is_thinned } =
        coarsen(&in_order(children.iter().flat_map(|child| &child.contents)), level, |_| Rank::EQUAL);
    let is_thinned = is_thinned || children.iter().any(|child| child.is_thinned);
    let beneath: u64 = children.iter().map(|child| child.weight).sum();
    let saves = 2 * (REQUEST_WEIGHT + content.pieces().map(|piece| piece.weight()).sum::<u64>()) <= beneath;
    let cells = if saves { store(cell, &content, blocks)? } else { Vec::new() };
    let weight = if cells.is_empty() { beneath } else { weight_of(&cells) };

    let mut variety = Variety::new();
    children.iter().for_each(|child| variety.add_digest(&child.digest));
    let digest = variety.digest();
    // Only where features have merged does a filter need what lies beneath.
    let stored = (is_thinned && children.len() > 1).then(|| blocks.add(&digest.encode())).transpose()?;

    let mut children = Vec::from_iter(children.into_iter().map(|child| child.node));
    let bounds = Bounds::union(children.iter().map(|child| child.bounds).chain(cells.iter().map(|cell| cell.bounds)));
    let node = match cells.is_empty() && children.len() < 2 {
        true => children.pop(),
        false => Some(Node { bounds, level, is_thinned, cells, digest: stored, children: children.into(), page: None }),
    };
    Ok(node.map(|node| Grown { node, contents: vec![content], digest, is_thinned, weight }))
}

/// Pieces that sprawl far beyond the cell are stored apart, so that a view of one of them need not load all the rest.
pub fn store(cell: CubeCell, content: &Content, blocks: &mut BlockWriter<impl Write>) -> io::Result<Vec<Cell>> {
    let is_compact = |piece: &Piece| piece.bounds().is_within(QUARTER_TURN >> cell.depth);
    let (compact, sprawling): (Vec<_>, Vec<_>) = content.pieces().partition(is_compact);
    let mut cells = Vec::new();
    for pieces in [compact, sprawling] {
        let mut rest = pieces.as_slice();
        while !rest.is_empty() {
            let mut weight = 0;
            let has_room = |piece: &&Piece| (weight < MOST_WEIGHT).then(|| weight += piece.weight()).is_some();
            let (own, more) = rest.split_at(rest.iter().take_while(has_room).count());
            let bounds = Bounds::union(own.iter().map(Piece::bounds));
            cells.push(Cell { bounds, weight, block: blocks.add(&cell::encode(content.level, own))? });
            rest = more;
        }
    }
    Ok(cells)
}

fn weight_of(cells: &[Cell]) -> u64 {
    cells.iter().map(|cell| cell.weight + REQUEST_WEIGHT).sum()
}
