//! Great circles as edges that are straight in longitude and latitude.

use glam::{DVec2, DVec3};

use super::{direction_of, place_of, wrapped};

/// How far the result may stray from the great circle, in radians: about two metres.
const TOLERANCE: f64 = 3e-7;

/// Adds coordinates along the great circle between each one and the next.
pub(super) fn densified(places: &[DVec2]) -> Vec<DVec2> {
    let mut dense = Vec::from_iter(places.first().copied());
    for pair in places.windows(2) {
        follow((pair[0], direction_of(pair[0])), (pair[1], direction_of(pair[1])), &mut dense);
    }
    dense
}

fn follow(start: (DVec2, DVec3), end: (DVec2, DVec3), dense: &mut Vec<DVec2>) {
    let chord = start.1.distance(end.1);
    let straight = start.0 + 0.5 * DVec2::new(wrapped(end.0.x - start.0.x), end.0.y - start.0.y);
    // Antipodes are joined by every great circle; take the one through the middle of the straight edge.
    let middle = if chord > 2.0 - 1e-12 { direction_of(straight) } else { (start.1 + end.1).normalize() };
    // An arc across the equator is S-shaped and can meet the straight edge half way, so long ones are always split.
    if chord > TOLERANCE && (chord > 0.02 || middle.distance(direction_of(straight)) > TOLERANCE) {
        let middle = (place_of(middle), middle);
        follow(start, middle, dense);
        follow(middle, end, dense);
    } else {
        dense.push(end.0);
    }
}
