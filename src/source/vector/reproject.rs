//! Turns a file's own coordinates into degrees on WGS 84. An edge is straight in the file's coordinates, so a
//! projected one is bisected until its pieces are straight in longitude and latitude too.

use glam::DVec2;

use super::draft::{Draft, Threads, parse_in_order};
use super::{Parsed, limits};
use crate::projection::crs::Crs;
use crate::source::{Part, Shape};
use crate::sphere::Edges;

const BATCH_COORDINATES: usize = 1 << 13;
/// How far a piece may stray from its edge, as a share of the edge's length.
const RELATIVE_TOLERANCE: f64 = 2e-4;
/// The least and greatest tolerance in degrees of arc: about 0.1 m and 11 m.
const TOLERANCE: (f64, f64) = (1e-6, 1e-4);
/// Longer pieces are always split: the middle of an S-shaped edge lies on its chord.
const LONGEST_PIECE_DEGREES: f64 = 2.0;
/// An edge over a pole never straightens; this many halvings bring 10,000 km down to under a metre.
const DEEPEST_BISECTION: u32 = 24;
/// An edge across the whole world takes a few thousand pieces. One that takes more has an end far off the map.
const MOST_PIECES: usize = 8192;
/// How far rounding may have moved a position, as shares of its size: from a last digit to two metres in 20,000 km.
const ROUNDINGS: [f64; 3] = [1e-13, 1e-10, 1e-7];
/// Edges shorter than this, in the file's units, cannot have gone round the globe between their ends.
const SHORT_EDGE: f64 = 5000.0;

pub fn to_degrees(draft: &mut Draft, crs: &Crs, edges: Edges, threads: Threads) -> Parsed<()> {
    let (source, parts) = (std::mem::take(&mut draft.coordinates), std::mem::take(&mut draft.parts));
    let bends = !crs.is_geographic() && edges != Edges::Geodesic;
    let limit = limits::expanded_bytes(size_of_val(source.as_slice()) as u64) as usize / size_of::<[f64; 2]>();
    let transform = |parts: &[Part]| {
        let mut tracer = Tracer { crs, draft: Draft::default(), full: 0 };
        for part in parts {
            tracer.draft.records = part.feature;
            if let Err(cause) = tracer.add_part(part.shape, &source[part.range.clone()], bends, limit) {
                tracer.draft.damaged.push((part.feature, cause));
            }
        }
        Ok(tracer.draft)
    };
    let batches = parts.chunk_by(|a, b| a.range.start / BATCH_COORDINATES == b.range.start / BATCH_COORDINATES);
    parse_in_order(threads, batches.map(Ok), transform, |batch| {
        for part in batch.parts {
            let start = draft.coordinates.len();
            draft.coordinates.extend_from_slice(&batch.coordinates[part.range.clone()]);
            draft.parts.push(Part { range: start..draft.coordinates.len(), ..part });
        }
        draft.damaged.extend(batch.damaged);
        if draft.coordinates.len() > limit { Err(too_curved(crs)) } else { Ok(()) }
    })
}

fn too_curved(crs: &Crs) -> String {
    format!("its edges are too many and too long to follow in {}; check the system, or name it with --crs", crs.name())
}

/// A position in the file's coordinates and in degrees.
#[derive(Clone, Copy)]
struct Vertex {
    source: DVec2,
    degrees: DVec2,
}

struct Tracer<'a> {
    crs: &'a Crs,
    draft: Draft,
    /// The number of coordinates at which the current edge has too many pieces.
    full: usize,
}

impl Tracer<'_> {
    fn add_part(&mut self, shape: Shape, positions: &[[f64; 2]], bends: bool, limit: usize) -> Parsed<()> {
        let start = self.draft.coordinates.len();
        let mut ends: Option<(Vertex, Vertex)> = None;
        for &[x, y] in positions {
            let outside = || format!("({x:?}, {y:?}) is not a position in {}", self.crs.name());
            let vertex = self.vertex(DVec2::new(x, y)).ok_or_else(outside)?;
            if let Some((_, last)) = ends.filter(|_| bends && shape != Shape::Points) {
                self.add_edge(last, vertex)?;
            }
            self.draft.coordinates.push(vertex.degrees.to_array());
            ends = Some((ends.map_or(vertex, |(first, _)| first), vertex));
            if self.draft.coordinates.len() > limit {
                return Err(too_curved(self.crs));
            }
        }
        if let Some((first, last)) = ends.filter(|_| bends && matches!(shape, Shape::Outer | Shape::Hole)) {
            self.add_edge(last, first)?;
        }
        self.draft.end_part(shape, start);
        Ok(())
    }

    fn vertex(&self, source: DVec2) -> Option<Vertex> {
        let source = Some(source).filter(|source| source.is_finite())?;
        // A position on the outline of a world map may have been rounded to just outside it.
        let nearby = || {
            let diagonals = [DVec2::ONE, DVec2::NEG_ONE, DVec2::ONE.perp(), DVec2::NEG_ONE.perp()];
            let mut steps = ROUNDINGS.iter().flat_map(|share| diagonals.map(|way| way * share * source.length()));
            steps.find_map(|step| self.crs.to_degrees(source + step))
        };
        Some(Vertex { source, degrees: self.crs.to_degrees(source).or_else(nearby)? })
    }

    /// Adds the positions strictly between two vertices. They are the same from either end, so neighbours agree.
    fn add_edge(&mut self, from: Vertex, to: Vertex) -> Parsed<()> {
        let parallel = from.degrees.y.midpoint(to.degrees.y).to_radians().cos();
        let span = step(from.degrees, to.degrees);
        let length = (span * DVec2::new(parallel, 1.0)).length();
        let tolerance = (length * RELATIVE_TOLERANCE).clamp(TOLERANCE.0, TOLERANCE.1);
        // A short chord sags by length² × curvature / 8, and this allows it eight times a parallel's curvature.
        let is_flat = (length * length).to_radians() <= tolerance * parallel && span.x.abs() < LONGEST_PIECE_DEGREES;
        self.full = self.draft.coordinates.len() + MOST_PIECES;
        if !(is_flat && from.source.distance(to.source) < SHORT_EDGE) {
            self.bisect(from, to, tolerance, 0);
        }
        if self.draft.coordinates.len() >= self.full {
            return Err(format!(
                "the edge from {:?} to {:?} leaves the map of {}",
                from.source.to_array(),
                to.source.to_array(),
                self.crs.name()
            ));
        }
        Ok(())
    }

    fn bisect(&mut self, from: Vertex, to: Vertex, tolerance: f64, depth: u32) {
        if depth == DEEPEST_BISECTION || self.draft.coordinates.len() >= self.full {
            return;
        }
        let Some(middle) = self.vertex(from.source.midpoint(to.source)) else { return };
        let (first, second) = (step(from.degrees, middle.degrees), step(middle.degrees, to.degrees));
        let is_long = (first.abs() + second.abs()).max_element() > LONGEST_PIECE_DEGREES;
        let ground = DVec2::new(middle.degrees.y.to_radians().cos(), 1.0);
        let (first, second) = (first * ground, second * ground);
        let strays = first.perp_dot(second).abs() > tolerance * (first + second).length();
        if is_long || strays {
            self.bisect(from, middle, tolerance, depth + 1);
            self.draft.coordinates.push(middle.degrees.to_array());
            self.bisect(middle, to, tolerance, depth + 1);
        }
    }
}

/// The change in longitude, the short way round, and in latitude.
fn step(from: DVec2, to: DVec2) -> DVec2 {
    let change = to - from;
    DVec2::new(change.x - (change.x / 360.0).round() * 360.0, change.y)
}
