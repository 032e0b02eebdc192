//! Makes a coarser level of some pieces: what can be seen is moved to its grid, and what cannot is merged into specks.

use super::bounds::Bounds;
use super::content::{Content, Kind, Piece, Tag, snapped};
use super::specks::{Rank, Specks, chance};
use super::tiling::Tiling;
use crate::sphere::fixed::Position;
use crate::sphere::rings;

/// Where long lines or large areas pile up beyond this many positions, an even sample of them is kept.
const MOST_POSITIONS: usize = 1 << 21;

pub(super) struct Coarse {
    pub content: Content,
    /// Whether some features now stand for others.
    pub is_thinned: bool,
}

/// `pieces` are in order.
pub(super) fn coarsen(pieces: &[Piece], level: u8, rank: impl Fn(&Piece) -> Rank) -> Coarse {
    let mut specks = Specks::new(level);
    let (mut is_merged, mut tiles) = (vec![false; pieces.len()], vec![false; pieces.len()]);
    let (mut tiling, mut positions, mut first) = (None, Vec::new(), 0);
    for part in pieces.chunk_by(|a, b| a.tag.shares_part_with(b.tag) && b.tag.kind.dimension() == 2) {
        let indices = first..first + part.len();
        first = indices.end;
        let is_whole = part.iter().all(|piece| !matches!(piece.tag.kind, Kind::Skeleton | Kind::Arc));
        let all = || part.iter().flat_map(|piece| piece.positions);
        if is_whole && specks.swallows(Bounds::around(all())) {
            let area: f64 = part.iter().map(area).sum();
            // Specks would leave gaps in a tiling, which stays tight if it is only moved to the grid.
            let is_tile = part.iter().any(|piece| piece.tag.kind == Kind::Ring)
                && tiling.get_or_insert_with(|| Tiling::of(pieces, level)).holds(part);
            if area >= 0.0 && !is_tile {
                specks.add(indices.start, &part[0], all(), area, rank(&part[0]));
                is_merged[indices].fill(true);
                continue;
            }
            tiles[indices.clone()].fill(is_tile);
        }
        for (index, piece) in indices.zip(part).filter(|(_, piece)| piece.tag.kind == Kind::Ring) {
            if specks.swallows(piece.bounds()) && rings::area(snap(piece, level, &mut positions)) == 0 {
                specks.add(index, piece, piece.positions, 0.0, rank(piece));
                is_merged[index] = true;
            }
        }
    }

    let is_thinned = specks.have_merged();
    let (mut specks, mut content) = (specks.finish(pieces).peekable(), Content::new(level));
    for (index, piece) in pieces.iter().enumerate() {
        if let Some((_, tag, ends)) = specks.next_if(|(own, ..)| *own == index) {
            content.add(Piece { tag, positions: &ends[..if ends[0] == ends[1] { 1 } else { 2 }], ..*piece });
        } else if !is_merged[index] {
            let positions = snap(piece, level, &mut positions);
            // The skeleton stands in for an arc that has become straight.
            if piece.tag.kind != Kind::Arc || positions.len() > 2 {
                let amount = piece.tag.amount | u32::from(tiles[index] && piece.tag.kind == Kind::Ring);
                content.add(Piece { tag: Tag { amount, ..piece.tag }, positions, ..*piece });
            }
        }
    }
    match content.position_count() > MOST_POSITIONS {
        true => Coarse { content: sampled(&content), is_thinned: true },
        false => Coarse { content, is_thinned },
    }
}

/// In square units of longitude and latitude.
fn area(piece: &Piece) -> f64 {
    match piece.tag.kind {
        Kind::Ring => 0.5 * rings::area(piece.positions) as f64,
        Kind::Speck => f64::from(piece.tag.amount).powi(2),
        _ => 0.0,
    }
}

fn snap<'a>(piece: &Piece, level: u8, kept: &'a mut Vec<Position>) -> &'a [Position] {
    kept.clear();
    for position in piece.positions.iter().map(|&position| snapped(position, level)) {
        match kept[..] {
            _ if piece.tag.kind == Kind::Skeleton => kept.push(position),
            [.., last] if last == position => {}
            // A line that wavers between two nodes need go between them only once.
            [.., a, b, c] if a == c && b == position => _ = kept.pop(),
            _ => kept.push(position),
        }
    }
    if piece.tag.kind == Kind::Ring && kept.len() > 1 && kept.first() == kept.last() {
        kept.pop();
    }
    kept
}

fn sampled(content: &Content) -> Content {
    let share = 0.75 * MOST_POSITIONS as f64 / content.position_count() as f64;
    let is_kept = |piece: &Piece| {
        let is_small = piece.positions.len() <= 2 && piece.bounds().is_within(4 << content.level);
        let is_cut = matches!(piece.tag.kind, Kind::Skeleton | Kind::Arc);
        is_small || is_cut || chance(piece.tag.record, content.level) < share
    };
    Content::of(content.level, content.pieces().filter(is_kept))
}
