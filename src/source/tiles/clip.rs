//! Cuts a feature's geometry to its tile, since each tile also holds a margin of what its neighbours hold.

use geo::{BooleanOps, BoundingRect, Coord, Polygon, Rect};
use glam::DVec2;

use super::mvt::{Kind, polygons};
use crate::graphic::clipped;
use crate::source::Shape;

/// Passes on the parts of a feature of some geometry type that lie within a square from 0 to `side`.
pub(super) fn clip(
    kind: Kind,
    paths: &[Vec<DVec2>],
    side: f64,
    is_last: [bool; 2],
    emit: &mut dyn FnMut(Shape, &[DVec2]),
) {
    match kind {
        Kind::Points => {
            let own: Vec<_> = paths.iter().flatten().copied().filter(|point| is_own(*point, side, is_last)).collect();
            if !own.is_empty() {
                emit(Shape::Points, &own);
            }
        }
        Kind::Lines => paths.iter().for_each(|line| clip_line(line, side, emit)),
        Kind::Polygons => polygons(paths).into_iter().for_each(|polygon| clip_polygon(polygon, side, emit)),
        Kind::Unknown => {}
    }
}

/// A point on the right or bottom border belongs to the next tile, unless `is_last` says that there is none that way.
pub(crate) fn is_own(point: DVec2, side: f64, is_last: [bool; 2]) -> bool {
    (0..2).all(|axis| (0.0..side).contains(&point[axis]) || point[axis] == side && is_last[axis])
}

fn vector(Coord { x, y }: Coord) -> DVec2 {
    DVec2::new(x, y)
}

/// How far along a segment enters the square and leaves it, after Liang and Barsky. It misses unless those are in order.
pub(crate) fn share_inside(start: DVec2, end: DVec2, side: f64) -> (f64, f64) {
    let (step, mut enters, mut leaves) = (end - start, 0f64, 1f64);
    for axis in 0..2 {
        if step[axis] != 0.0 {
            let (low, high) = (-start[axis] / step[axis], (side - start[axis]) / step[axis]);
            (enters, leaves) = (enters.max(low.min(high)), leaves.min(low.max(high)));
        } else if !(0.0..=side).contains(&start[axis]) {
            leaves = -1.0;
        }
    }
    (enters, leaves)
}

fn clip_line(line: &[DVec2], side: f64, emit: &mut dyn FnMut(Shape, &[DVec2])) {
    for mut part in clipped(line.to_vec(), false, [DVec2::ZERO, DVec2::splat(side)]) {
        // A line that only touches the tile leaves one position.
        part.dedup();
        if part.len() > 1 {
            emit(Shape::Line, &part);
        }
    }
}

fn clip_polygon(polygon: Polygon, side: f64, emit: &mut dyn FnMut(Shape, &[DVec2])) {
    let Some(bounds) = polygon.bounding_rect() else { return };
    let (low, high) = (vector(bounds.min()), vector(bounds.max()));
    if low.max_element() >= side || high.min_element() <= 0.0 {
        return;
    }

    let pieces = if low.min_element() >= 0.0 && high.max_element() <= side {
        vec![polygon]
    } else {
        polygon.intersection(&Rect::new((0.0, 0.0), (side, side)).to_polygon()).0
    };
    // The overlay works on a grid of its own, so its cuts may miss the border by a hair.
    let snapped = |value: f64| {
        if value < 1e-3 {
            0.0
        } else if value > side - 1e-3 {
            side
        } else {
            value
        }
    };
    for piece in &pieces {
        let holes = piece.interiors().iter().map(|ring| (Shape::Hole, ring));
        for (shape, ring) in [(Shape::Outer, piece.exterior())].into_iter().chain(holes) {
            emit(shape, &ring.coords().map(|corner| vector(*corner).map(snapped)).collect::<Vec<_>>());
        }
    }
}
