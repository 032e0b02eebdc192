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
    pub sides: Sides,
    pub is_stroked: bool,
}

/// What a run parts: it has `weight` times the owner on its left, less as many times the owner on its right.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sides {
    /// Features counted from 1, or 1 for them all where they are drawn alike; 0 is none. A line's is on its left.
    pub owners: [u32; 2],
    pub weight: i32,
}

impl Run {
    pub fn line(positions: Vec<Position>, owner: u32) -> Option<Self> {
        // A line of no length is a dot.
        let positions = if let [only] = positions[..] { vec![only; 2] } else { positions };
        (!positions.is_empty()).then_some(Self {
            positions,
            sides: Sides { owners: [owner, 0], weight: 0 },
            is_stroked: true,
        })
    }

    /// The same kind of run through other positions.
    pub fn through(&self, positions: Vec<Position>) -> Self {
        Self { positions, ..*self }
    }
}

/// What becomes of an edge. One that two rings share is drawn where it first occurs, for both.
#[derive(Clone, Copy, PartialEq)]
struct Share {
    is_first: bool,
    /// The ring on its other side, counted from 1. A run ends where this changes, which pins the junctions of borders.
    neighbour: u32,
}

/// Both ends, wrapped, in ascending order.
type Key = [[i32; 2]; 2];

/// `owners` has one for each ring.
pub(super) fn dissolve(rings: &[Vec<Position>], owners: &[u32], borders: Option<Borders>) -> Vec<Run> {
    let shares = shares(rings);
    let mut rest = shares.as_slice();
    let rings: Vec<_> = rings.iter().filter_map(|ring| Some((ring, rest.split_off(..ring.len())?))).collect();
    let runs = rings.into_par_iter().zip(owners).flat_map_iter(|((ring, shares), &own)| {
        let sides = |share: Share| {
            let other = share.neighbour.checked_sub(1).map_or(0, |ring| owners[ring as usize]);
            Sides { owners: [own, other], weight: (own != other).into() }
        };
        runs_of(ring, shares, sides, borders)
    });
    runs.collect()
}

pub(crate) fn edges(ring: &[Position]) -> impl Iterator<Item = (Position, Position)> {
    ring.iter().copied().zip(ring.iter().skip(1).chain(ring.first()).copied())
}

fn shares(rings: &[Vec<Position>]) -> Vec<Share> {
    let count = rings.iter().map(Vec::len).sum();
    let mut shares: Vec<Share> = Vec::with_capacity(count);
    let mut first_seen = FxHashMap::<Key, (u32, bool)>::with_capacity_and_hasher(count, Default::default());
    for (neighbour, ring) in (1..).zip(rings) {
        for (start, end) in edges(ring) {
            let mut share = Share { is_first: true, neighbour: 0 };
            // Wrapped ends do not say which way round a long edge goes.
            if (end[0] - start[0]).abs() < TURN / 2 {
                let (start, end) = (fixed::wrapped(start), fixed::wrapped(end));
                match first_seen.entry([start.min(end), start.max(end)]) {
                    Entry::Vacant(entry) => _ = entry.insert((shares.len() as u32, start < end)),
                    Entry::Occupied(entry) => {
                        let (index, ascends) = *entry.get();
                        let first = &mut shares[index as usize];
                        if first.neighbour == 0 && ascends != (start < end) {
                            (first.neighbour, share.is_first) = (neighbour, false);
                        }
                    }
                }
            }
            shares.push(share);
        }
    }
    shares
}

fn runs_of(ring: &[Position], shares: &[Share], sides: impl Fn(Share) -> Sides, borders: Option<Borders>) -> Vec<Run> {
    let only_closes = only_closes(ring);
    let mut runs: Vec<Run> = Vec::new();
    let mut previous = None;
    for ((start, end), &share) in edges(ring).zip(shares) {
        let is_cut = borders.is_some_and(|borders| border_axis(borders, start, end).is_some());
        let is_stroked = !is_cut && !only_closes(start, end);
        if share.is_first {
            match runs.last_mut().filter(|_| previous == Some((share, is_stroked))) {
                Some(run) => run.positions.push(end),
                None => runs.push(Run { positions: vec![start, end], sides: sides(share), is_stroked }),
            }
        }
        previous = Some((share, is_stroked));
    }
    runs
}

/// Whether an edge lies along the dateline or a pole.
pub(crate) fn only_closes(ring: &[Position]) -> impl Fn(Position, Position) -> bool + use<> {
    // A building beside the dateline is not closed by it, so small rings get a tighter tolerance.
    let [west, east] = rings::lon_range(ring);
    let near = ((rings::NEAR * UNITS_PER_DEGREE) as i64).min((east - west) / 50);
    move |start, end| {
        let dateline = start[0].div_euclid(TURN) * TURN + TURN / 2;
        let is_along = |axis: usize, line: i64| (start[axis] - line).abs().max((end[axis] - line).abs()) <= near;
        is_along(0, dateline) || is_along(1, QUARTER_TURN) || is_along(1, -QUARTER_TURN)
    }
}
