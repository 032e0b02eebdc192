//! Joins loose segments into lines and rings, and simplifies them so that shared borders stay shared.

use geo::{LineString, Simplify};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;
use rustc_hash::FxHashSet;

/// In whole fractions of a pixel, so that ends that meet are equal.
pub(crate) type Point = [i32; 2];
pub(crate) type Edge = [Point; 2];

/// Edges by their first point, each to be walked once.
struct Unwalked {
    edges: Vec<Edge>,
    is_walked: Vec<bool>,
}

impl Unwalked {
    fn new(mut edges: Vec<Edge>) -> Self {
        edges.sort_unstable();
        Self { is_walked: vec![false; edges.len()], edges }
    }

    fn leaving(&self, point: Point) -> std::ops::Range<usize> {
        self.edges.partition_point(|edge| edge[0] < point)..self.edges.partition_point(|edge| edge[0] <= point)
    }

    fn walk_from(&mut self, point: Point) -> Option<Point> {
        let index = self.leaving(point).find(|&index| !self.is_walked[index])?;
        self.is_walked[index] = true;
        Some(self.edges[index][1])
    }
}

/// Lines that end where edges do not meet two by two. An edge of no length that touches no other is a dot.
pub(crate) fn lines(edges: impl IntoIterator<Item = Edge>) -> Vec<Vec<Point>> {
    let (dots, proper): (Vec<Edge>, Vec<Edge>) = edges.into_iter().partition(|[a, b]| a == b);
    let mut both_ways: Vec<Edge> = proper.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]).collect();
    both_ways.sort_unstable();
    both_ways.dedup();
    let mut graph = Unwalked::new(both_ways);
    let mut lines: Vec<_> =
        dots.iter().filter(|dot| graph.leaving(dot[0]).is_empty()).map(|dot| dot.to_vec()).collect();
    lines.sort_unstable();
    // What is left after starting from every junction is rings.
    for starts_anywhere in [false, true] {
        for index in 0..graph.edges.len() {
            let mut line = vec![graph.edges[index][0]];
            if graph.is_walked[index] || !(starts_anywhere || graph.leaving(line[0]).len() != 2) {
                continue;
            }
            while let Some(next) = graph.walk_from(line[line.len() - 1]) {
                if let Ok(back) = graph.edges.binary_search(&[next, line[line.len() - 1]]) {
                    graph.is_walked[back] = true;
                }
                line.push(next);
                if graph.leaving(next).len() != 2 {
                    break;
                }
            }
            lines.push(line);
        }
    }
    lines
}

/// Each edge as often as its weights add up to, turned to run the way that they do.
pub(crate) fn net(weighted: impl Iterator<Item = (Edge, i32)>) -> Vec<Edge> {
    let ascending = |([a, b], weight): (Edge, i32)| if a < b { ([a, b], weight) } else { ([b, a], -weight) };
    let mut weighted: Vec<_> = weighted.filter(|([a, b], weight)| a != b && *weight != 0).map(ascending).collect();
    weighted.sort_unstable();
    let copies = weighted.chunk_by(|a, b| a.0 == b.0).flat_map(|same| {
        let ([a, b], weight) = (same[0].0, same.iter().map(|edge| edge.1).sum::<i32>());
        std::iter::repeat_n(if weight > 0 { [a, b] } else { [b, a] }, weight.unsigned_abs() as usize)
    });
    copies.collect()
}

/// Rings through directed edges. Rounding leaves a gap where a closed cut is crossed, so a loose end goes on from the
/// nearest loose start.
pub(crate) fn rings(edges: Vec<Edge>) -> Vec<Vec<Point>> {
    let mut ends: Vec<Point> = edges.iter().map(|edge| edge[1]).collect();
    ends.sort_unstable();
    let mut graph = Unwalked::new(edges);
    let mut loose: Vec<Point> = Vec::new();
    for same in graph.edges.chunk_by(|a, b| a[0] == b[0]) {
        let point = same[0][0];
        let arriving = ends.partition_point(|end| *end <= point) - ends.partition_point(|end| *end < point);
        loose.extend(std::iter::repeat_n(point, same.len().saturating_sub(arriving)));
    }
    let walk =
        |graph: &mut Unwalked, start| Vec::from_iter(std::iter::successors(Some(start), |&at| graph.walk_from(at)));
    let mut open: Vec<_> = loose.into_iter().map(|start| walk(&mut graph, start)).collect();
    let mut rings = Vec::new();
    while let Some(mut ring) = open.pop() {
        loop {
            let end = ring[ring.len() - 1];
            let gap = |start: Point| (0..2).map(|axis| u64::from(start[axis].abs_diff(end[axis]))).sum::<u64>();
            match (0..open.len()).min_by_key(|&index| gap(open[index][0])) {
                Some(nearest) if gap(open[nearest][0]) < gap(ring[0]) => ring.extend(open.swap_remove(nearest)),
                _ => break,
            }
        }
        rings.push(ring);
    }
    for index in 0..graph.edges.len() {
        if !graph.is_walked[index] {
            let start = graph.edges[index][0];
            rings.push(walk(&mut graph, start));
        }
    }
    rings
}

/// The points to keep so that no edge moves more than `tolerance`. Whatever shares an edge keeps the same ones.
pub(crate) fn corners(edges: impl IntoIterator<Item = Edge>, tolerance: f64) -> FxHashSet<Point> {
    lines(edges).iter().flat_map(|line| simplified(line, tolerance)).collect()
}

/// The points of a line to keep so that it moves no more than `tolerance`.
pub(crate) fn simplified(line: &[Point], tolerance: f64) -> Vec<Point> {
    if line.len() <= 2 {
        return line.to_vec();
    }
    let real: LineString = line.iter().map(|point| point.map(f64::from)).collect();
    real.simplify_idx(tolerance).into_iter().map(|index| line[index]).collect()
}

/// A line with only its ends and the [`corners`].
pub(crate) fn line_through(mut line: Vec<Point>, corners: &FxHashSet<Point>) -> Vec<Point> {
    let ends = [line[0], line[line.len() - 1]];
    line.retain(|point| corners.contains(point) || ends.contains(point));
    line
}

/// The same for a ring, which has no ends if it is closed.
pub(crate) fn ring_through(mut ring: Vec<Point>, corners: &FxHashSet<Point>) -> Vec<Point> {
    if ring.first() != ring.last() {
        return line_through(ring, corners);
    }
    ring.retain(|point| corners.contains(point));
    ring
}

/// The outline of what rings wind round, within a rectangle.
pub(crate) fn outline(rings: impl Iterator<Item = Vec<Point>>, [low, high]: [Point; 2]) -> Vec<Vec<Point>> {
    let mut overlay = Overlay::<i32>::new(0);
    let point = |[x, y]: Point| IntPoint::new(x, y);
    rings.for_each(|ring| overlay.add_path_iter(ring.into_iter().map(point), ShapeType::Subject));
    overlay.add_path_iter([low, [high[0], low[1]], high, [low[0], high[1]]].into_iter().map(point), ShapeType::Clip);
    let contours = overlay.overlay(OverlayRule::Intersect, FillRule::NonZero).into_iter().flatten();
    contours.map(|contour| contour.iter().map(|point| [point.x, point.y]).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(points: &[Point]) -> impl Iterator<Item = Edge> {
        points.windows(2).map(|pair| [pair[0], pair[1]])
    }

    #[test]
    fn lines_and_rings_use_each_edge_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let mut walk: Vec<Point> = (0..30).map(|_| [random.i32(0..6), random.i32(0..6)]).collect();
            walk.push(walk[0]);
            let directed = net(edges(&walk).map(|edge| (edge, 1)));
            let rings = rings(directed.clone());
            assert_eq!(net(rings.iter().flat_map(|ring| edges(ring)).map(|edge| (edge, 1))), directed);

            let sorted = |edges: &mut dyn Iterator<Item = Edge>| {
                let mut edges: Vec<_> = edges.map(|[a, b]| [a.min(b), a.max(b)]).collect();
                edges.sort_unstable();
                edges
            };
            let mut distinct = sorted(&mut directed.iter().copied());
            distinct.dedup();
            assert_eq!(sorted(&mut lines(directed).iter().flat_map(|line| edges(line))), distinct);
        }
    }

    #[test]
    fn a_junction_is_kept_though_it_lies_on_a_straight_line() {
        let kept = corners(edges(&[[0, 0], [5, 0], [10, 0], [15, 0]]).chain([[[10, 0], [10, 9]]]), 1.0);
        assert!(kept.contains(&[10, 0]) && !kept.contains(&[5, 0]));
    }
}
