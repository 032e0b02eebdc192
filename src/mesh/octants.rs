//! Cuts edges into eighths of the globe and closes the fill in each.
//!
//! No octant reaches both of two opposite points, so however the globe is turned, one of the map's poles is known to
//! be outside it. The edges added along the borders come in equal and opposite pairs, and leave no trace.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::runs::{Run, Sides};
use crate::sphere::fixed::{Position, QUARTER_TURN};

const LON: usize = 0;
const LAT: usize = 1;

/// Four southern octants eastwards from Greenwich, then four northern ones. Longitudes are from 0 to a turn.
pub(super) fn split(runs: Vec<Run>) -> Vec<Vec<Run>> {
    let mut quarters: [Vec<Run>; 4] = Default::default();
    for (band, mut run) in cut_all(runs, LON) {
        let quarter = band.rem_euclid(4);
        run.positions.iter_mut().for_each(|position| position[LON] += (quarter - band) * QUARTER_TURN);
        quarters[quarter as usize].push(run);
    }
    let meridians = (0..4).map(|east: usize| {
        let west = (east + 3) % 4;
        let lines = [(west as i64 + 1) * QUARTER_TURN, east as i64 * QUARTER_TURN];
        ([west, east], closing([&quarters[west], &quarters[east]], LON, lines))
    });
    for (sides, borders) in meridians.collect::<Vec<_>>() {
        sides.into_iter().zip(borders).for_each(|(quarter, border)| quarters[quarter].extend(border));
    }

    let mut octants = vec![Vec::new(); 8];
    for (quarter, runs) in quarters.into_iter().enumerate() {
        for (band, run) in cut_all(runs, LAT) {
            octants[if band < 0 { quarter } else { quarter + 4 }].push(run);
        }
        let [south, north] = closing([&octants[quarter], &octants[quarter + 4]], LAT, [0, 0]);
        octants[quarter].extend(south);
        octants[quarter + 4].extend(north);
    }
    octants
}

/// Where the edge from `a` to `b` meets a line across `axis`. It is the same whichever way the edge runs.
pub(super) fn crossing(a: Position, b: Position, axis: usize, line: i64) -> Position {
    let (a, b) = if a[axis] < b[axis] { (a, b) } else { (b, a) };
    let other = 1 - axis;
    let offset = i128::from(b[other] - a[other]) * i128::from(line - a[axis]) / i128::from(b[axis] - a[axis]);
    position(axis, line, a[other] + offset as i64)
}

fn position(axis: usize, across: i64, along: i64) -> Position {
    if axis == LON { [across, along] } else { [along, across] }
}

fn cut_all(runs: Vec<Run>, axis: usize) -> Vec<(i64, Run)> {
    runs.into_par_iter().flat_map_iter(|run| cut(run, axis)).collect()
}

/// Cuts at every quarter turn along `axis`, and says which band each piece is in. An edge along a cut loses its
/// weight, as `closing` gives it back; so does one along a pole, which by then has served its purpose.
fn cut(run: Run, axis: usize) -> Vec<(i64, Run)> {
    let band_of = |units: i64| units.div_euclid(QUARTER_TURN);
    let first = band_of(run.positions[0][axis]);
    if run.positions.iter().all(|position| (1..QUARTER_TURN).contains(&(position[axis] - first * QUARTER_TURN))) {
        return vec![(first, run)];
    }
    let mut pieces: Vec<(i64, Run)> = Vec::new();
    let mut add = |start: Position, end: Position| {
        let is_along_cut = start[axis] == end[axis] && start[axis] % QUARTER_TURN == 0;
        let (band, weight) = (band_of(start[axis].min(end[axis])), if is_along_cut { 0 } else { run.sides.weight });
        // A run that only touches a cut ends there too, so that `closing` need look at nothing but ends.
        match pieces.last_mut().filter(|_| start[axis] % QUARTER_TURN != 0 || is_along_cut) {
            Some((last_band, last)) if (*last_band, last.sides.weight) == (band, weight) => last.positions.push(end),
            _ => pieces.push((band, Run { sides: Sides { weight, ..run.sides }, ..run.through(vec![start, end]) })),
        }
    };
    for edge in run.positions.windows(2) {
        let (a, b) = (edge[0], edge[1]);
        let mut lines: Vec<_> = (band_of(a[axis].min(b[axis])) + 1..=band_of(a[axis].max(b[axis]) - 1)).collect();
        if a[axis] > b[axis] {
            lines.reverse();
        }
        let stops = lines.into_iter().map(|line| crossing(a, b, axis, line * QUARTER_TURN));
        stops.chain([b]).fold(a, |start, end| {
            add(start, end);
            end
        });
    }
    pieces.retain(|(_, piece)| piece.sides.weight != 0 || piece.is_stroked);
    pieces
}

/// The edges along one line that close the fill on each side of it. Both sides get the same vertices.
fn closing(sides: [&[Run]; 2], axis: usize, lines: [i64; 2]) -> [Vec<Run>; 2] {
    let mut arrivals = Vec::new();
    for (side, runs) in sides.into_iter().enumerate() {
        for Run { positions, sides: Sides { owners: [left, right], weight }, .. } in runs {
            let ends = [(positions[0], -weight), (positions[positions.len() - 1], *weight)];
            for (end, weight) in ends.into_iter().filter(|&(end, weight)| weight != 0 && end[axis] == lines[side]) {
                let owned = [(*left, weight), (*right, -weight)].into_iter().filter(|(owner, _)| *owner != 0);
                arrivals.extend(owned.map(|(owner, weight)| (end[1 - axis], side, owner, weight)));
            }
        }
    }
    arrivals.sort_unstable();
    let (mut borders, mut weights) = ([Vec::new(), Vec::new()], BTreeMap::<_, i32>::new());
    for pair in arrivals.windows(2) {
        let ((start, side, owner, arriving), (end, ..)) = (pair[0], pair[1]);
        *weights.entry((side, owner)).or_default() += arriving;
        weights.retain(|_, weight| *weight != 0);
        for (&(side, owner), &weight) in weights.iter().filter(|_| start < end) {
            let positions = [start, end].map(|along| position(axis, lines[side], along)).to_vec();
            borders[side].push(Run { positions, sides: Sides { owners: [owner, 0], weight }, is_stroked: false });
        }
    }
    borders
}
