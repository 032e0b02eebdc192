//! Merges the borders that polygons share, so that each is traced, stroked and simplified once.

use std::collections::hash_map::Entry;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::borders::border_axis;
use crate::source::tiles::Borders;
use crate::sphere::fixed::{self, Position, QUARTER_TURN, TURN, UNITS_PER_DEGREE};
use crate::sphere::rings;

/// Consecutive edges that are drawn alike.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub positions: Vec<Position>,
    /// How many more polygons cover its left than its right.
    pub weight: i32,
    pub is_stroked: bool,
}

impl Run {
    pub fn line(positions: Vec<Position>) -> Option<Self> {
        // A line of no length is a dot.
        let positions = if let [only] = positions[..] { vec![only; 2] } else { positions };
        (!positions.is_empty()).then_some(Self { positions, weight: 0, is_stroked: true })
    }

    /// The same kind of run through other positions.
    pub fn through(&self, positions: Vec<Position>) -> Self {
        Self { positions, weight: self.weight, is_stroked: self.is_stroked }
    }
}

/// What becomes of an edge. It is drawn only where it first occurs, for all the rings that have it.
#[derive(Clone, Copy, PartialEq)]
struct Share {
    is_first: bool,
    weight: i32,
    /// The last ring that has it. A run ends where this changes, which pins the junctions of borders.
    neighbour: u32,
}

/// Both ends, wrapped, in ascending order.
type Key = [[i32; 2]; 2];

pub(super) fn dissolve(rings: &[Vec<Position>], borders: Option<Borders>) -> Vec<Run> {
    let shares = shares(rings);
    let mut rest = shares.as_slice();
    let rings: Vec<_> = rings.iter().filter_map(|ring| Some((ring, rest.split_off(..ring.len())?))).collect();
    rings.into_par_iter().flat_map_iter(|(ring, shares)| runs_of(ring, shares, borders)).collect()
}

pub(super) fn edges(ring: &[Position]) -> impl Iterator<Item = (Position, Position)> {
    ring.iter().copied().zip(ring.iter().skip(1).chain(ring.first()).copied())
}

fn shares(rings: &[Vec<Position>]) -> Vec<Share> {
    let count = rings.iter().map(Vec::len).sum();
    let mut shares: Vec<Share> = Vec::with_capacity(count);
    let mut first_seen = FxHashMap::<Key, (u32, bool)>::with_capacity_and_hasher(count, Default::default());
    for (neighbour, ring) in (0..).zip(rings) {
        for (start, end) in edges(ring) {
            let mut share = Share { is_first: true, weight: 1, neighbour };
            // Wrapped ends do not say which way round a long edge goes.
            if (end[0] - start[0]).abs() < TURN / 2 {
                let (start, end) = (fixed::wrapped(start), fixed::wrapped(end));
                match first_seen.entry([start.min(end), start.max(end)]) {
                    Entry::Vacant(entry) => _ = entry.insert((shares.len() as u32, start < end)),
                    Entry::Occupied(entry) => {
                        let (index, ascends) = *entry.get();
                        let first = &mut shares[index as usize];
                        first.weight += if ascends == (start < end) { 1 } else { -1 };
                        first.neighbour = neighbour;
                        share.is_first = false;
                    }
                }
            }
            shares.push(share);
        }
    }
    shares
}

fn runs_of(ring: &[Position], shares: &[Share], borders: Option<Borders>) -> Vec<Run> {
    // A building beside the dateline is not closed by it, so small rings get a tighter tolerance.
    let [west, east] = rings::lon_range(ring);
    let near = ((rings::NEAR * UNITS_PER_DEGREE) as i64).min((east - west) / 50);
    let mut runs: Vec<Run> = Vec::new();
    let mut previous = None;
    for ((start, end), &share) in edges(ring).zip(shares) {
        let is_cut = borders.is_some_and(|borders| border_axis(borders, start, end).is_some());
        let is_stroked = !is_cut && !only_closes(start, end, near);
        if share.is_first {
            match runs.last_mut().filter(|_| previous == Some((share, is_stroked))) {
                Some(run) => run.positions.push(end),
                None => runs.push(Run { positions: vec![start, end], weight: share.weight, is_stroked }),
            }
        }
        previous = Some((share, is_stroked));
    }
    runs
}

/// Whether an edge lies along the dateline or a pole.
fn only_closes(start: Position, end: Position, near: i64) -> bool {
    let dateline = start[0].div_euclid(TURN) * TURN + TURN / 2;
    let is_along = |axis: usize, line: i64| (start[axis] - line).abs().max((end[axis] - line).abs()) <= near;
    is_along(0, dateline) || is_along(1, QUARTER_TURN) || is_along(1, -QUARTER_TURN)
}
