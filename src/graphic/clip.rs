//! Cuts paths to rectangles.

use glam::DVec2;

/// The parts of a line, or what is left of a ring, within a rectangle: Sutherland and Hodgman's method.
pub(crate) fn clipped(path: Vec<DVec2>, is_ring: bool, [low, high]: [DVec2; 2]) -> Vec<Vec<DVec2>> {
    let sides = [(0, low.x, 1.0), (0, high.x, -1.0), (1, low.y, 1.0), (1, high.y, -1.0)];
    sides.into_iter().fold(vec![path], |paths, (axis, bound, inwards)| {
        let is_inside = |position: &DVec2| (position[axis] - bound) * inwards >= 0.0;
        let mut parts = Vec::new();
        for path in paths {
            if path.iter().all(is_inside) {
                parts.push(path);
                continue;
            }
            let (mut part, mut last) = (Vec::new(), path[if is_ring { path.len() - 1 } else { 0 }]);
            for position in path {
                // It is measured from the inner end, so that neighbours who share an edge agree.
                let crossing = |inner: DVec2, outer: DVec2| {
                    let mut crossing = inner + (outer - inner) * ((bound - inner[axis]) / (outer[axis] - inner[axis]));
                    crossing[axis] = bound;
                    crossing
                };
                match (is_inside(&last), is_inside(&position)) {
                    (true, true) => part.push(position),
                    (false, true) => part.extend([crossing(position, last), position]),
                    (true, false) => {
                        part.push(crossing(last, position));
                        parts.extend((!is_ring).then(|| std::mem::take(&mut part)));
                    }
                    (false, false) => {}
                }
                last = position;
            }
            parts.extend((!part.is_empty()).then_some(part));
        }
        parts
    })
}

/// Twice the area that a ring winds round: positive if that is clockwise on the screen.
pub(crate) fn wound_area(ring: &[DVec2]) -> f64 {
    ring.windows(2).map(|edge| (edge[0] - ring[0]).perp_dot(edge[1] - ring[0])).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_halves_of_a_clipped_path_add_up_to_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let length = |line: &[DVec2]| line.windows(2).map(|edge| edge[0].distance(edge[1])).sum::<f64>();
        for _ in 0..200 {
            let path: Vec<_> = (0..random.usize(2..12)).map(|_| DVec2::new(random.f64(), random.f64())).collect();
            let cut = random.f64();
            let halves = [[DVec2::ZERO, DVec2::new(cut, 1.0)], [DVec2::new(cut, 0.0), DVec2::ONE]];
            let parts = |is_ring| {
                halves.into_iter().flat_map({
                    let path = path.clone();
                    move |half| clipped(path.clone(), is_ring, half)
                })
            };
            assert!((parts(false).map(|part| length(&part)).sum::<f64>() - length(&path)).abs() < 1e-12);
            assert!((parts(true).map(|part| wound_area(&part)).sum::<f64>() - wound_area(&path)).abs() < 1e-12);
        }
    }
}
