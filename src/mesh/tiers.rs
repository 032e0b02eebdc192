//! Parts polygons that overlap into tiers, to be painted one over another. Within a tier colours are summed, which
//! leaves no seam between neighbours but would blend an overlap.
//!
//! Overlaps are looked for along parallels, at least two through each polygon. One too thin to be met is a sliver.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::runs::edges;
use crate::sphere::fixed::{Position, TURN};

/// Of a polygon as tall as all together.
const BANDS_IN_ALL: i64 = 256;
const MOST_PARALLELS: usize = 4096;
/// Each tier costs a pass over the image.
pub(super) const MOST_TIERS: usize = 256;

/// For each polygon, the lowest tier that is above all earlier polygons that it overlaps.
pub(super) fn of(polygons: &[Vec<Vec<Position>>]) -> Vec<usize> {
    let parallels = parallels(polygons);
    let spans: Vec<_> = polygons.par_iter().map(|rings| spans(rings, &parallels)).collect();
    // Along each parallel: from a longitude on, the first tier that is free.
    let mut skylines = vec![BTreeMap::<i64, usize>::new(); parallels.len()];
    let height_at = |skyline: &BTreeMap<_, _>, lon| skyline.range(..=lon).next_back().map_or(0, |(_, tier)| *tier);
    let tier_of = |spans: &Vec<(usize, [i64; 2])>| {
        let beneath = spans.iter().map(|&(parallel, [west, east])| {
            let (skyline, leeway) = (&skylines[parallel], (east - west) / 50);
            let within = skyline.range(west + leeway..east - leeway).map(|(_, tier)| *tier);
            within.fold(height_at(skyline, west + leeway), usize::max)
        });
        let tier = beneath.max().unwrap_or(0).min(MOST_TIERS - 1);
        for &(parallel, [west, east]) in spans {
            let skyline = &mut skylines[parallel];
            let beyond = height_at(skyline, east);
            skyline.extract_if(west..east, |_, _| true).count();
            skyline.extend([(west, tier + 1), (east, beyond)]);
        }
        tier
    };
    spans.iter().map(tier_of).collect()
}

/// As few latitudes as pass through every band of every polygon, in order. Taller polygons have more bands.
fn parallels(polygons: &[Vec<Vec<Position>>]) -> Vec<i64> {
    let range = |rings: &Vec<Vec<Position>>| {
        let lats = || rings.iter().flatten().map(|position| position[1]);
        Some([lats().min()?, lats().max()?])
    };
    let ranges: Vec<_> = polygons.par_iter().filter_map(range).collect();
    let [lowest, highest] = ranges.iter().copied().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
    let bands = ranges.par_iter().flat_map_iter(|&[south, north]| {
        let count = (BANDS_IN_ALL * (north - south) / (highest - lowest + 1)).max(2);
        (0..count).map(move |band| {
            [17, 3].map(|twentieths| south + (north - south) * (20 * band + twentieths) / (20 * count))
        })
    });
    let mut bands: Vec<[i64; 2]> = bands.collect();
    bands.par_sort_unstable();
    let mut parallels: Vec<i64> = Vec::new();
    for [north, south] in bands {
        if parallels.last().is_none_or(|&last| last < south) {
            parallels.push(north);
        }
    }
    parallels.iter().copied().step_by(parallels.len().div_ceil(MOST_PARALLELS).max(1)).collect()
}

/// The stretches of parallels that a polygon covers, with longitudes from 0 to a turn.
fn spans(rings: &[Vec<Position>], parallels: &[i64]) -> Vec<(usize, [i64; 2])> {
    let mut crossings = Vec::new();
    for ring in rings {
        let below = |lat: i64| parallels.partition_point(|&parallel| parallel < lat);
        let mut from = ring.first().map_or(0, |first| below(first[1]));
        for (start, end) in edges(ring) {
            let stays =
                parallels.get(from).is_none_or(|&next| end[1] <= next) && (from == 0 || parallels[from - 1] < end[1]);
            if !stays {
                let to = below(end[1]);
                let crossing = |index: usize| (index, super::octants::crossing(start, end, 1, parallels[index])[0]);
                crossings.extend((from.min(to)..from.max(to)).map(crossing));
                from = to;
            }
        }
    }
    crossings.sort_unstable();
    let spans = crossings.as_chunks().0.iter().flat_map(|&[(parallel, west), (_, east)]| {
        let start = west.rem_euclid(TURN);
        let end = start + east - west;
        [(parallel, [start, end.min(TURN)]), (parallel, [0, end - TURN])]
    });
    spans.filter(|(_, [west, east])| west < east).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square([west, south]: [i64; 2], side: i64) -> Vec<Vec<Position>> {
        vec![vec![[west, south], [west + side, south], [west + side, south + side], [west, south + side]]]
    }

    #[test]
    fn neighbours_share_a_tier() {
        let grid: Vec<_> = (0..100).map(|cell| square([cell % 10 * 1000 - 5000, cell / 10 * 1000], 1000)).collect();
        assert_eq!(of(&grid), [0; 100]);
    }

    #[test]
    fn a_polygon_is_above_those_that_it_overlaps() {
        let mut random = fastrand::Rng::with_seed(3);
        let squares: Vec<_> =
            (0..60).map(|_| ([random.i64(-9000..9000), random.i64(0..9000)], random.i64(200..6000))).collect();
        let tiers = of(&Vec::from_iter(squares.iter().map(|&(corner, side)| square(corner, side))));
        for (later, &(a, a_side)) in squares.iter().enumerate() {
            for (earlier, &(b, b_side)) in squares[..later].iter().enumerate() {
                let shared = |axis: usize| (a[axis] + a_side).min(b[axis] + b_side) - a[axis].max(b[axis]);
                let overlaps = shared(0) > a_side / 20 && shared(1) > 150;
                assert!(!overlaps || tiers[later] > tiers[earlier], "{later} over {earlier}");
            }
        }
    }
}
