//! Groups nearby runs into cells, each with its levels of detail.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::runs::{Run, Sides};
use super::simplify;
use super::skeleton::{LooseEnds, Skeleton};
use crate::sphere::fixed::{self, Position, TURN};
use crate::sphere::{Cap, direction};

/// Each level is a whole number of groups of this many vertices, one group to a workgroup.
pub(crate) const GROUP: usize = 32;
/// No run is wider or taller, which bounds the work of tracing one edge: 5.6°.
const LONGEST_RUN: i64 = TURN / 64;
const MOST_RUN_VERTICES: usize = 256;
const MOST_CELL_VERTICES: usize = 768;
/// A level is stored only if it has at most this share of the vertices of the one before.
const LEVEL_SAVING: f64 = 0.6;

/// A position, and the edge from it to the next vertex.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Vertex {
    pub position: [i32; 2],
    /// The edge's weight, or in a styled mesh the number of its run, times two; plus one if it is stroked.
    pub link: i32,
}

#[derive(Debug)]
pub(crate) struct Cell {
    pub cap: Cap,
    /// The middle of its octant.
    pub octant: DVec3,
    /// From the finest: how far each level strays, in radians, and where its vertices are.
    levels: Vec<(f64, Range<usize>)>,
    /// For ever fewer cells from this one on. The last is for this alone.
    pub skeletons: Vec<Skeleton>,
    /// The corners of each run's box, in degrees.
    pub run_boxes: Vec<[DVec2; 2]>,
}

impl Cell {
    /// The vertices of the coarsest level that strays no more than `tolerance` radians.
    pub fn within(&self, tolerance: f64) -> Range<usize> {
        self.levels.iter().rfind(|(error, _)| *error <= tolerance).unwrap_or(&self.levels[0]).1.clone()
    }
}

/// A short run, ready to be stored at any level.
struct Piece {
    run: Run,
    link: i32,
    /// In a styled mesh, one for each position.
    distances: Vec<u32>,
    importance: Vec<f32>,
    low: Position,
    high: Position,
}

/// Vertices, and in a styled mesh how far along its line each is, in the units of positions, and what each run parts.
#[derive(Default)]
pub(super) struct Stored {
    pub vertices: Vec<Vertex>,
    pub distances: Vec<u32>,
    pub sides: Vec<Sides>,
}

impl Stored {
    /// Fills the last group, and gives all that follows `start`.
    pub fn padded_from(&mut self, start: usize) -> Range<usize> {
        let last = self.vertices.last().copied().unwrap_or_default();
        self.vertices.resize(self.vertices.len().next_multiple_of(GROUP), last);
        start..self.vertices.len()
    }
}

/// The runs of a styled mesh are numbered in order, from 1. After them, each owner has a number for its skeletons.
pub(super) fn build(octants: Vec<Vec<Run>>, is_styled: bool) -> (Vec<Cell>, Stored) {
    let counts: Vec<_> = octants.iter().map(Vec::len).collect();
    let mut sides = Vec::new();
    if is_styled {
        sides.extend([Sides::default()].into_iter().chain(octants.iter().flatten().map(|run| run.sides)));
    }
    let mut owners = Vec::from_iter(sides.iter().filter(|sides| sides.weight != 0).flat_map(|sides| sides.owners));
    owners.par_sort_unstable();
    owners.dedup();
    let link_of =
        |owner| 2 * if is_styled { sides.len() + owners.partition_point(|own| *own < owner) } else { 1 } as i32;

    let cells = octants.into_par_iter().enumerate().flat_map_iter(|(octant, runs)| {
        let middle = DVec2::new((octant % 4) as f64 + 0.5, if octant < 4 { -0.4 } else { 0.4 }) * FRAC_PI_2;
        let first = 1 + counts[..octant].iter().sum::<usize>();
        let runs = runs.into_par_iter().enumerate();
        let mut pieces: Vec<_> =
            runs.flat_map_iter(|(index, run)| pieces(run, is_styled.then_some(first + index))).collect();
        cells(&mut pieces, direction(middle), &link_of).0
    });
    let mut cells: Vec<_> = cells.collect();
    sides.extend(owners.into_iter().map(|owner| Sides { owners: [owner, 0], weight: 1 }));
    let vertices = Vec::with_capacity(cells.iter().map(|(_, own)| own.vertices.len()).sum());
    let mut all = Stored { vertices, distances: Vec::new(), sides };
    for (cell, own) in &mut cells {
        let skeletons = cell.skeletons.iter_mut().map(|skeleton| &mut skeleton.vertices);
        for range in cell.levels.iter_mut().map(|(_, range)| range).chain(skeletons) {
            *range = range.start + all.vertices.len()..range.end + all.vertices.len();
        }
        let Stored { vertices, distances, .. } = std::mem::take(own);
        all.vertices.extend(vertices);
        all.distances.extend(distances);
        all.distances.resize(if is_styled { all.vertices.len() } else { 0 }, 0);
    }
    (cells.into_iter().map(|(cell, _)| cell).collect(), all)
}

fn pieces(run: Run, number: Option<usize>) -> Vec<Piece> {
    let link = number.map_or(run.sides.weight, |number| number as i32) * 2 + i32::from(run.is_stroked);
    let start = |at: Position| Piece {
        run: run.through(vec![at]),
        link,
        distances: Vec::new(),
        importance: Vec::new(),
        low: at,
        high: at,
    };
    let (mut pieces, mut piece) = (Vec::with_capacity(1), start(run.positions[0]));
    piece.run.positions.reserve_exact(run.positions.len().min(MOST_RUN_VERTICES) - 1);
    for edge in run.positions.windows(2) {
        let span = [0, 1].map(|axis| edge[1][axis] - edge[0][axis]);
        let steps = (span[0].abs().max(span[1].abs()) - 1) / LONGEST_RUN + 1;
        for step in 1..=steps {
            let next =
                if step == steps { edge[1] } else { [0, 1].map(|axis| edge[0][axis] + span[axis] * step / steps) };
            let is_too_far =
                |axis: usize| piece.high[axis].max(next[axis]) - piece.low[axis].min(next[axis]) > LONGEST_RUN;
            if piece.run.positions.len() == MOST_RUN_VERTICES || is_too_far(0) || is_too_far(1) {
                let joint = piece.run.positions[piece.run.positions.len() - 1];
                pieces.push(std::mem::replace(&mut piece, start(joint)));
            }
            piece.run.positions.push(next);
            piece.low = [0, 1].map(|axis| piece.low[axis].min(next[axis]));
            piece.high = [0, 1].map(|axis| piece.high[axis].max(next[axis]));
        }
    }
    pieces.push(piece);
    let (mut last, mut travelled) = (run.positions[0], 0.0);
    for piece in &mut pieces {
        piece.importance = simplify::importance(&piece.run.positions);
        if number.is_some() {
            let narrowing = fixed::to_radians(piece.low).midpoint(fixed::to_radians(piece.high)).y.cos();
            piece.distances.extend(piece.run.positions.iter().map(|&next| {
                travelled += DVec2::new((next[0] - last[0]) as f64 * narrowing, (next[1] - last[1]) as f64).length();
                last = next;
                travelled as u64 as u32
            }));
        }
    }
    pieces
}

/// Halves a set of pieces across its longer side until each half is small.
fn cells(
    pieces: &mut [Piece],
    octant: DVec3,
    link_of: &(impl Fn(u32) -> i32 + Sync),
) -> (Vec<(Cell, Stored)>, LooseEnds) {
    let corners = pieces.iter().map(|piece| [piece.low, piece.high].map(fixed::to_radians));
    let Some([low, high]) = corners.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) else { return Default::default() };
    let cap = Cap::around_box(low, high);
    let (mut all, ends) = if pieces.iter().map(|piece| piece.importance.len()).sum::<usize>() <= MOST_CELL_VERTICES {
        (vec![cell(pieces, cap, octant)], LooseEnds::of(pieces.iter().map(|piece| &piece.run)))
    } else {
        let axis = usize::from((high.x - low.x) * low.midpoint(high).y.cos() < high.y - low.y);
        let half = pieces.len() / 2;
        pieces.select_nth_unstable_by_key(half, |piece| piece.low[axis] + piece.high[axis]);
        let (first, second) = pieces.split_at_mut(half);
        let ((mut all, ends), more) = rayon::join(|| cells(first, octant, link_of), || cells(second, octant, link_of));
        all.extend(more.0);
        (all, ends.joined(more.1))
    };
    let skeleton = Skeleton { cap, cells: all.len(), vertices: ends.store(&mut all[0].1, link_of) };
    all[0].0.skeletons.insert(0, skeleton);
    (all, ends)
}

fn cell(pieces: &[Piece], cap: Cap, octant: DVec3) -> (Cell, Stored) {
    let mut ranked: Vec<f32> = pieces.iter().flat_map(|piece| &piece.importance).copied().collect();
    let mut stored = Stored { vertices: Vec::with_capacity(3 * ranked.len()), ..Stored::default() };
    let mut levels = vec![(0.0, store(pieces, &mut stored, |piece, index| piece.importance[index] > 0.0))];
    let pinned = ranked.iter().filter(|importance| importance.is_infinite()).count();
    while ranked.len() > pinned + GROUP {
        let kept = ((ranked.len() as f64 * LEVEL_SAVING) as usize).max(pinned);
        let error = *ranked.select_nth_unstable_by(kept, |a, b| b.total_cmp(a)).1;
        ranked.truncate(kept);
        levels.push((error.into(), store(pieces, &mut stored, |piece, index| piece.importance[index] > error)));
    }
    let in_degrees = |position| fixed::to_radians(position).map(f64::to_degrees);
    let run_boxes = pieces.iter().map(|piece| [piece.low, piece.high].map(in_degrees)).collect();
    (Cell { cap, octant, levels, skeletons: Vec::new(), run_boxes }, stored)
}

/// Appends the vertices that `keeps` picks, padded to whole groups.
fn store(pieces: &[Piece], stored: &mut Stored, keeps: impl Fn(&Piece, usize) -> bool) -> Range<usize> {
    let Stored { vertices, distances, .. } = stored;
    let start = vertices.len();
    for piece in pieces {
        for (index, &position) in piece.run.positions.iter().enumerate().filter(|&(index, _)| keeps(piece, index)) {
            vertices.push(Vertex { position: fixed::wrapped(position), link: piece.link });
            distances.extend(piece.distances.get(index));
        }
        if let Some(last) = vertices.last_mut() {
            last.link = 0;
        }
    }
    distances.resize(distances.len().next_multiple_of(GROUP), 0);
    stored.padded_from(start)
}
