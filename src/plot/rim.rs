//! Closes what shows of a polygon along the map's rim, in f64.
//!
//! From where a line leaves the map, the rim leads anticlockwise to where the next comes in (Weiler and Atherton, 1977).
//! Any mistake in that order covers the whole map once too often or too seldom, so a few places are then asked whether
//! they are inside. That also finds a polygon that holds the rim and never meets it.

use glam::DVec2;

use super::follow::{Follower, Line};
use crate::sphere::fixed::{self, Position, RADIANS_PER_UNIT, TURN};
use crate::sphere::{direction, place_of, rings};
use crate::{Mapping, View};

const PROBES: usize = 5;
/// Steps that spread any number of places evenly over a square: the inverse powers of the plastic number.
const SPREAD: DVec2 = DVec2::new(0.754_877_666, 0.569_840_291);

pub(super) struct Rim<'a> {
    mapping: &'a Mapping,
    /// How many sides along the rim each pixel is.
    distances: Vec<f64>,
    pixels: Vec<DVec2>,
    /// Places on the map, each with its pixel and how the rim winds round that.
    probes: Vec<(Position, DVec2, i32)>,
}

impl<'a> Rim<'a> {
    pub fn new(view: &'a View, follower: Follower<'a>) -> Self {
        let (mapping, mut distances, mut pixels) = (view.mapping(), Vec::new(), Vec::new());
        let domain = &mapping.flattening.domain;
        let middle = |lobe| domain.corners(lobe).into_iter().sum::<DVec2>() / 2.0;
        for (nth, (side, lobe)) in domain.rim().enumerate() {
            // Rounded outwards, so that the lobe's own limits hold them.
            let ends = side.map(|end| end / RADIANS_PER_UNIT + (end - middle(lobe)).signum());
            follower.in_chart(lobe).walk(
                &ends.map(|end| end.to_array().map(|units| units as i64)),
                &mut |(position, pixel), _| {
                    distances.push(nth as f64 + share_along(side, fixed::to_radians(position)));
                    pixels.extend(pixel);
                },
            );
        }
        // Far from the view, lines are followed too loosely to be asked.
        let in_view = (1..64).map(|nth| (SPREAD * f64::from(nth)).fract() * view.size().as_dvec2());
        let anywhere = domain.lobes.iter().map(|lobe| mapping.chart_from_earth.transpose() * direction(middle(lobe)));
        let places = in_view.filter_map(|pixel| mapping.unproject(pixel)).chain(anywhere.map(place_of));
        let probe = |place| {
            let pixel = mapping.project(place)?;
            let turns = winding(pixels.iter().copied(), pixel);
            (turns != 0).then(|| (fixed::from_degrees(place), pixel, turns))
        };
        let probes = places.filter_map(probe).take(PROBES).collect();
        Self { mapping, distances, pixels, probes }
    }

    /// The rings that fill a polygon, from its `boundary` and all that shows of that.
    pub fn closed(&self, boundary: &[Vec<Position>], lines: Vec<Line>) -> Vec<Vec<DVec2>> {
        let (closed, open): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.ends[0] == line.ends[1]);
        let mut rings: Vec<_> = closed.into_iter().map(|line| line.pixels).chain(self.joined(open)).collect();
        let lacking = |&(place, pixel, turns): &(Position, DVec2, i32)| {
            let drawn: i32 = rings.iter().map(|ring| winding(ring.iter().copied(), pixel)).sum();
            boundary.iter().map(|ring| winding_on_earth(ring, place)).sum::<i32>() - drawn * turns
        };
        let mut votes: Vec<_> = self.probes.iter().map(lacking).collect();
        votes.sort_unstable();
        let lacking = votes.get(votes.len() / 2).copied().unwrap_or(0);
        let whole = || if lacking > 0 { self.pixels.clone() } else { self.pixels.iter().rev().copied().collect() };
        rings.extend((0..lacking.abs()).map(|_| whole()));
        rings
    }

    fn joined(&self, lines: Vec<Line>) -> Vec<Vec<DVec2>> {
        let distances: Vec<_> = lines.iter().map(|line| line.ends.map(|end| self.distance(end))).collect();
        let meetings =
            distances.iter().enumerate().flat_map(|(line, [entry, exit])| [(*exit, false, line), (*entry, true, line)]);
        let mut meetings: Vec<_> = meetings.collect();
        meetings.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let (mut next, mut exits, mut entries) = (vec![None; lines.len()], Vec::new(), Vec::new());
        for (_, is_entry, line) in meetings {
            match is_entry.then(|| exits.pop()) {
                None => exits.push(line),
                Some(None) => entries.push(line),
                Some(Some(exit)) => next[exit] = Some(line),
            }
        }
        // These are joined past the start of the rim.
        exits.into_iter().rev().zip(entries).for_each(|(exit, entry)| next[exit] = Some(entry));
        let ring = |mut line: usize| {
            let mut ring = Vec::new();
            while let Some(following) = next[line].take() {
                ring.extend(lines[line].pixels.iter().chain(self.between(distances[line][1], distances[following][0])));
                line = following;
            }
            ring
        };
        (0..lines.len()).map(ring).filter(|ring| !ring.is_empty()).collect()
    }

    fn between(&self, from: f64, to: f64) -> impl Iterator<Item = &DVec2> {
        let [start, end] = [from, to].map(|distance| self.distances.partition_point(|own| *own < distance));
        let stretches = if from <= to { [start..end, 0..0] } else { [start..self.pixels.len(), 0..end] };
        stretches.into_iter().flat_map(|stretch| &self.pixels[stretch])
    }

    /// How many sides along the rim a place beside it is.
    fn distance(&self, position: Position) -> f64 {
        let Some((chart, own)) = self.mapping.chart(direction(fixed::to_radians(position))) else { return 0.0 };
        let sides = self.mapping.flattening.domain.rim().enumerate().filter(|(_, (_, lobe))| *lobe == own);
        let nearest = sides.map(|(nth, (side @ [start, end], _))| {
            let share = share_along(side, chart);
            (start.lerp(end, share).distance(chart), nth as f64 + share)
        });
        nearest.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, distance)| distance)
    }
}

fn share_along([start, end]: [DVec2; 2], point: DVec2) -> f64 {
    ((point - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// How often a ring goes round a point, the way that x turns to y.
fn winding(ring: impl Iterator<Item = DVec2> + Clone, point: DVec2) -> i32 {
    let crossings = ring.clone().zip(ring.cycle().skip(1)).filter(|(a, b)| (a.x <= point.x) != (b.x <= point.x));
    let beyond = crossings.filter(|(a, b)| a.y + (b.y - a.y) * (point.x - a.x) / (b.x - a.x) > point.y);
    beyond.map(|(a, b)| if a.x > b.x { 1 } else { -1 }).sum()
}

/// The same for a ring whose longitudes may run on past ±180.
fn winding_on_earth(ring: &[Position], [lon, lat]: Position) -> i32 {
    let [west, east] = rings::lon_range(ring);
    let lons = (west + (lon - west).rem_euclid(TURN)..=east).step_by(TURN as usize);
    lons.map(|lon| winding(ring.iter().copied().map(fixed::to_radians), fixed::to_radians([lon, lat]))).sum()
}
