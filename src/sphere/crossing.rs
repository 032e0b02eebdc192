//! The one exact test from which every "is this place inside?" is summed.
//!
//! A position stands for a place a hair to its east, and a far finer hair to its north. So it is never on an edge, and
//! of two areas that share a border exactly one holds it.

use std::cmp::Ordering;

use super::fixed::Position;

/// `Greater` if a position is to the left of an edge, and `Equal` if it is in line with it.
#[inline]
pub fn side([start, end]: [Position; 2], position: Position) -> Ordering {
    let from_start = |to: Position, axis: usize| i128::from(to[axis] - start[axis]);
    (from_start(end, 0) * from_start(position, 1)).cmp(&(from_start(end, 1) * from_start(position, 0)))
}

/// 1 if a walk along a meridian or a parallel crosses an edge to its left, -1 if to its right, and otherwise 0.
#[inline]
pub fn crossing(edge: [Position; 2], from: Position, to: Position) -> i32 {
    let ([start, end], fixed) = (edge, usize::from(from[0] != to[0]));
    if (start[fixed] > from[fixed]) == (end[fixed] > from[fixed]) {
        return 0;
    }
    let hair = start[1].cmp(&end[1]).then(end[0].cmp(&start[0]));
    let is_left = |position| i32::from(side(edge, position).then(hair).is_gt());
    is_left(to) - is_left(from)
}
