//! Great circles as edges that are straight in longitude and latitude.

use glam::{DVec2, DVec3};

use super::{direction_of, place_of, wrapped};

/// How far the result may stray from the great circle, in radians: about two metres.
const TOLERANCE: f64 = 3e-7;
const LONGEST_CHORD: f64 = 0.04;
/// A loose arc may also stray by this share of the distance to its nearer end. A long one then takes a tenth of the places.
pub(super) const LOOSELY: f64 = 2e-4;

/// Adds coordinates along the great circle between each one and the next. `leeway` is 0 or [`LOOSELY`].
pub(super) fn densified(places: &[DVec2], leeway: f64) -> Vec<DVec2> {
    let mut dense = Vec::from_iter(places.first().copied());
    for pair in places.windows(2) {
        let [start, end] = [pair[0], pair[1]].map(direction_of);
        let tolerance = |at: DVec3| TOLERANCE.max(leeway * at.distance(start).min(at.distance(end)));
        follow((pair[0], start), (pair[1], end), &tolerance, &mut dense);
    }
    dense
}

fn follow(start: (DVec2, DVec3), end: (DVec2, DVec3), tolerance: &impl Fn(DVec3) -> f64, dense: &mut Vec<DVec2>) {
    let chord = start.1.distance(end.1);
    let straight = start.0 + 0.5 * DVec2::new(wrapped(end.0.x - start.0.x), end.0.y - start.0.y);
    // Antipodes are joined by every great circle; take the one through the middle of the straight edge.
    let middle = if chord > 2.0 - 1e-12 { direction_of(straight) } else { (start.1 + end.1).normalize() };
    // An arc across the equator is S-shaped and can meet the straight edge half way, so long ones are always split.
    if chord > TOLERANCE && (chord > LONGEST_CHORD || middle.distance(direction_of(straight)) > tolerance(middle)) {
        let middle = (place_of(middle), middle);
        follow(start, middle, tolerance, dense);
        follow(middle, end, tolerance, dense);
    } else {
        dense.push(end.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arcs_stay_within_their_tolerance() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut counts = [0; 2];
        for _ in 0..40 {
            let places = [(); 2].map(|()| DVec2::new(360.0 * random.f64() - 180.0, 160.0 * random.f64() - 80.0));
            let [start, end] = places.map(direction_of);
            for (count, leeway) in counts.iter_mut().zip([0.0, LOOSELY]) {
                let dense = densified(&places, leeway);
                *count += dense.len();
                for (edge, share) in dense.windows(2).zip([0.25, 0.5, 0.75].into_iter().cycle()) {
                    let step = DVec2::new(wrapped(edge[1].x - edge[0].x), edge[1].y - edge[0].y);
                    let drawn = direction_of(edge[0] + share * step);
                    let allowed = TOLERANCE.max(leeway * drawn.distance(start).min(drawn.distance(end)));
                    // The tolerance is judged half way along an edge.
                    assert!(drawn.dot(start.cross(end).normalize()).abs() < 2.0 * allowed, "{places:?} at {edge:?}");
                }
            }
        }
        assert!(counts[0] > 7 * counts[1], "{counts:?}");
    }
}
