//! Decodes a feature's geometry and cuts it to its tile, since each tile also holds a margin of what its neighbours hold.

use geo::{Area, BooleanOps, BoundingRect, Coord, Polygon, Rect};
use glam::DVec2;

use crate::source::Shape;

const POINTS: i32 = 1;
const LINES: i32 = 2;
const MOVE_TO: u32 = 1;
const LINE_TO: u32 = 2;
const CLOSE_PATH: u32 = 7;

/// The runs of positions that a feature's commands draw, unless they are malformed.
///
/// fast-mvt's own geometry refuses rings that real archives hold and that can be drawn.
pub(super) fn paths(mut commands: &[u32]) -> Option<Vec<Vec<DVec2>>> {
    let unzigzag = |value: u32| f64::from((value >> 1) as i32 ^ -((value & 1) as i32));
    let (mut paths, mut pen) = (Vec::<Vec<_>>::new(), DVec2::ZERO);
    while let Some(header) = commands.split_off_first() {
        match (header & 7, header >> 3) {
            (command @ (MOVE_TO | LINE_TO), count) => {
                for step in commands.split_off(..2 * count as usize)?.as_chunks().0 {
                    pen += DVec2::from_array(step.map(unzigzag));
                    if command == MOVE_TO {
                        paths.push(Vec::new());
                    }
                    paths.last_mut()?.push(pen);
                }
            }
            (CLOSE_PATH, _) => {
                let path = paths.last_mut()?;
                path.push(path[0]);
            }
            _ => return None,
        }
    }
    Some(paths)
}

/// Passes on the parts of a feature of some geometry type that lie within a square from 0 to `side`.
///
/// A point on the right or bottom border belongs to the next tile, unless `is_last` says that there is none that way.
pub(super) fn clip(
    kind: i32,
    paths: &[Vec<DVec2>],
    side: f64,
    is_last: [bool; 2],
    emit: &mut dyn FnMut(Shape, &[DVec2]),
) {
    match kind {
        POINTS => {
            let is_own = |point: &DVec2| {
                (0..2).all(|axis| (0.0..side).contains(&point[axis]) || point[axis] == side && is_last[axis])
            };
            let own: Vec<_> = paths.iter().flatten().copied().filter(is_own).collect();
            if !own.is_empty() {
                emit(Shape::Points, &own);
            }
        }
        LINES => paths.iter().for_each(|line| clip_line(line, side, emit)),
        _ => polygons(paths).into_iter().for_each(|polygon| clip_polygon(polygon, side, emit)),
    }
}

/// A ring that winds as the first does begins a polygon. Version 1 of the format leaves that way open.
fn polygons(rings: &[Vec<DVec2>]) -> Vec<Polygon> {
    let (mut polygons, mut outer_sign) = (Vec::<Polygon>::new(), None);
    for ring in rings {
        let ring = Polygon::new(ring.iter().map(DVec2::to_array).collect(), Vec::new());
        let area = ring.signed_area();
        match polygons.last_mut() {
            _ if area == 0.0 => {}
            Some(polygon) if outer_sign != Some(area > 0.0) => polygon.interiors_push(ring.into_inner().0),
            _ => {
                outer_sign = Some(area > 0.0);
                polygons.push(ring);
            }
        }
    }
    polygons
}

fn vector(Coord { x, y }: Coord) -> DVec2 {
    DVec2::new(x, y)
}

/// Liang and Barsky's clipping of each segment, joined into runs.
fn clip_line(line: &[DVec2], side: f64, emit: &mut dyn FnMut(Shape, &[DVec2])) {
    let mut run = Vec::new();
    for (start, end) in line.windows(2).map(|ends| (ends[0], ends[1])) {
        let (step, mut enters, mut leaves) = (end - start, 0f64, 1f64);
        for axis in 0..2 {
            if step[axis] != 0.0 {
                let (low, high) = (-start[axis] / step[axis], (side - start[axis]) / step[axis]);
                (enters, leaves) = (enters.max(low.min(high)), leaves.min(low.max(high)));
            } else if !(0.0..=side).contains(&start[axis]) {
                leaves = -1.0;
            }
        }
        if enters < leaves {
            let at = |along: f64| (start + step * along).clamp(DVec2::ZERO, DVec2::splat(side));
            if run.is_empty() {
                run.push(at(enters));
            }
            run.push(at(leaves));
        }
        if leaves < 1.0 && !run.is_empty() {
            emit(Shape::Line, &std::mem::take(&mut run));
        }
    }
    if !run.is_empty() {
        emit(Shape::Line, &run);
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
