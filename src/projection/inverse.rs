//! From pixels back to the chart, for any flattening, by Levenberg and Marquardt's method on the forward formula.

use glam::{DMat2, DVec2};

use super::domain::Lobe;
use super::flattening::Flattening;

/// Radians between starting guesses.
const GUESS_STEP: f64 = std::f64::consts::PI / 12.0;
const GUESSES_TRIED: usize = 6;
const MOST_STEPS: usize = 80;
/// Misses, in radians at the nominal scale: the aim, and the most that is still on the map (6 cm).
const AIM: f64 = 1e-13;
const ACCEPTED: f64 = 1e-8;

/// Known answers to start from.
#[derive(Clone, Debug)]
pub(super) struct Guesses(Vec<(DVec2, DVec2, Lobe)>);

impl Guesses {
    pub fn new(flattening: &Flattening) -> Self {
        let guesses = flattening.lattice(DVec2::splat(GUESS_STEP)).map(|(chart, lobe)| {
            // A pole may be one point for all longitudes, which leaves no slope to follow.
            let [low, high] = flattening.domain.corners(lobe);
            let chart = chart.clamp(low.lerp(high, 0.01), low.lerp(high, 0.99));
            (flattening.pixel(chart, lobe), chart, *lobe)
        });
        Self(guesses.collect())
    }

    /// The chart position of a pixel, unless it is off the map.
    pub fn invert(&self, flattening: &Flattening, pixel: DVec2) -> Option<DVec2> {
        let mut nearest: Vec<_> = self.0.iter().map(|guess| (guess.0.distance_squared(pixel), guess)).collect();
        let by_distance = |a: &(f64, _), b: &(f64, _)| a.0.total_cmp(&b.0);
        let (nearest, ..) = nearest.select_nth_unstable_by(GUESSES_TRIED, by_distance);
        nearest.sort_by(by_distance);
        nearest.iter().find_map(|(_, (_, chart, lobe))| refine(flattening, pixel, *chart, lobe))
    }
}

fn refine(flattening: &Flattening, pixel: DVec2, mut chart: DVec2, lobe: &Lobe) -> Option<DVec2> {
    let [low, high] = flattening.domain.corners(lobe);
    let miss_at = |chart| (flattening.pixel(chart, lobe) - pixel) / flattening.pixels_per_radian;
    let (mut miss, mut damping) = (miss_at(chart), 1e-6);
    for _ in 0..MOST_STEPS {
        if miss.length() < AIM || damping > 1e6 {
            break;
        }
        let nudge = (low.midpoint(high) - chart).signum() * 1e-7;
        let slope = |axis: DVec2| (miss_at(chart + nudge * axis) - miss) / nudge.dot(axis);
        let slopes = DMat2::from_cols(slope(DVec2::X), slope(DVec2::Y));
        let normal = slopes.transpose() * slopes;
        let damped = normal + DMat2::from_diagonal(DVec2::new(normal.x_axis.x, normal.y_axis.y) * damping + 1e-30);
        // Never quite reach a side, where the slope may vanish.
        let step = damped.inverse() * (slopes.transpose() * miss);
        let next = (chart - step).max(low.lerp(chart, 0.05)).min(high.lerp(chart, 0.05));
        let next_miss = miss_at(next);
        if next_miss.length_squared() < miss.length_squared() {
            (chart, miss, damping) = (next, next_miss, damping * 0.1);
        } else {
            damping = damping.max(1e-3) * 10.0;
        }
    }
    (miss.length() < ACCEPTED).then_some(chart)
}
