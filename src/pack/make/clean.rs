//! Mends a feature's geometry and cuts it into pieces, or says why it has none that can be drawn.

use glam::DVec2;

use super::summary::Repairs;
use crate::mesh::{boundary, edges};
use crate::pack::content::{FINEST, Kind, Tag};
use crate::source::{Features, Part, Shape};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{Edges, rings};

/// A longer line or ring is cut, so that a close view loads only the part of it that is near.
const PIECE_EDGES: usize = 1024;
const STEP: i64 = 1 << FINEST;
/// How many times as long as it is wide a spike is: if it has no width but for rounding, and if it has.
const SLENDERNESS: [f64; 2] = [20.0, 1000.0];
/// A spike that has a width is also this many times as long as the ring's other edges.
const STRAYING: f64 = 10.0;

/// Receives a piece. Its tag's record is left at 0.
type Take<'a> = &'a mut dyn FnMut(Tag, &[Position]);

/// What was wrong with a feature that is kept, or why it cannot be.
pub fn clean(features: &Features, parts: &[Part], edges: Edges, take: Take) -> Result<Repairs, &'static str> {
    let coordinates = |part: &Part| &features.coordinates[part.range.clone()];
    let (mut repairs, mut outcome) = (Repairs::default(), Err("it has no geometry"));
    for (part, own) in (0..).zip(parts.chunk_by(|_, next| next.shape == Shape::Hole)) {
        let tag = |kind| Tag { record: 0, part, member: 0, kind, amount: 0 };
        let has_repeats = |part| coordinates(part).windows(2).any(|pair| pair[0] == pair[1]);
        repairs.duplicate_points |= u64::from(own[0].shape != Shape::Points && own.iter().any(has_repeats));
        let kept = match own[0].shape {
            Shape::Points => {
                for (member, &[lon, lat]) in (0..).zip(coordinates(&own[0])) {
                    take(Tag { member, ..tag(Kind::Point) }, &[rounded(fixed::from_degrees(DVec2::new(lon, lat)))]);
                }
                Ok(())
            }
            Shape::Line => line(rings::line(coordinates(&own[0]), edges), tag(Kind::Line), take),
            Shape::Outer | Shape::Hole => {
                let is_open = |ring| coordinates(ring).first() != coordinates(ring).last();
                repairs.open_rings |= u64::from(own.iter().any(is_open));
                let polygon = rings::polygon(own.iter().map(coordinates), edges, features.winding);
                repairs.empty_parts |= u64::from(polygon.rings.len() < own.len());
                mended(polygon, &mut repairs).map(|rings| {
                    (0..).zip(rings).for_each(|(member, own)| ring(own, Tag { member, ..tag(Kind::Ring) }, take))
                })
            }
        };
        repairs.empty_parts |= u64::from(kept.is_err());
        outcome = outcome.or(kept);
    }
    outcome.map(|()| repairs)
}

fn rounded(position: Position) -> Position {
    position.map(|units| (units + STEP / 2) & -STEP)
}

fn round_all(positions: &mut Vec<Position>) {
    positions.iter_mut().for_each(|position| *position = rounded(*position));
    positions.dedup();
}

fn line(mut positions: Vec<Position>, tag: Tag, take: Take) -> Result<(), &'static str> {
    round_all(&mut positions);
    if positions.len() < 2 {
        return Err("its line has no length, to within 5 cm");
    }
    stretches(&positions).for_each(|(member, stretch)| take(Tag { member, ..tag }, stretch));
    Ok(())
}

/// A long ring becomes arcs, and a skeleton of their ends that keeps it closed wherever they are not loaded.
fn ring(mut positions: Vec<Position>, tag: Tag, take: Take) {
    if positions.len() <= PIECE_EDGES {
        return take(tag, &positions);
    }
    take(Tag { kind: Kind::Skeleton, ..tag }, &Vec::from_iter(positions.iter().copied().step_by(PIECE_EDGES)));
    positions.push(positions[0]);
    stretches(&positions).for_each(|(amount, arc)| take(Tag { kind: Kind::Arc, amount, ..tag }, arc));
}

/// Each begins where the last ends.
fn stretches(positions: &[Position]) -> impl Iterator<Item = (u32, &[Position])> {
    let starts = (0..positions.len() - 1).step_by(PIECE_EDGES);
    (0..).zip(starts.map(|start| &positions[start..positions.len().min(start + PIECE_EDGES + 1)]))
}

fn mended(mut polygon: rings::Polygon, repairs: &mut Repairs) -> Result<Vec<Vec<Position>>, &'static str> {
    let (laps_the_globe, ring_count) = (polygon.laps_the_globe, polygon.rings.len());
    for ring in &mut polygon.rings {
        round_all(ring);
        // The edges that close a ring over a pole may double back.
        let had_spikes = !laps_the_globe && remove_spikes(ring);
        repairs.spikes |= u64::from(had_spikes && ring.len() > 2);
    }
    polygon.rings.retain(|ring| ring.len() > 2);
    repairs.empty_parts |= u64::from(polygon.rings.len() < ring_count);

    let areas = polygon.rings.iter().map(|ring| rings::area(ring).abs());
    let meant = areas.reduce(|outer, hole| outer - hole).unwrap_or(0);
    let mut rings = boundary(polygon);
    let area: i128 = rings.iter().map(|ring| rings::area(ring)).sum();
    repairs.self_intersections |= u64::from(area != meant && !laps_the_globe);
    rings.iter_mut().for_each(round_all);
    if area == 0 { Err("its polygon has no area, to within 5 cm") } else { Ok(rings) }
}

/// Says whether there were any.
fn remove_spikes(ring: &mut Vec<Position>) -> bool {
    let vector = |from: Position, to: Position| DVec2::new((to[0] - from[0]) as f64, (to[1] - from[1]) as f64);
    let (perimeter, count): (f64, _) = (edges(ring).map(|(a, b)| vector(a, b).length()).sum(), ring.len());
    let is_spike = |before: Position, tip: Position, after: Position| {
        let sides = [vector(tip, before), vector(tip, after)];
        sides[0].dot(sides[1]) > 0.0 && {
            let [a, b] = sides.map(DVec2::length);
            let (length, width) = (a.min(b), sides[0].perp_dot(sides[1]).abs() / a.max(b));
            let strays = count > 3 && length > STRAYING * (perimeter - a - b) / (count - 2) as f64;
            (width <= 1.5 * STEP as f64 && length > SLENDERNESS[0] * width)
                || (strays && length > SLENDERNESS[1] * width)
        }
    };
    let (mut first, mut end, mut found) = (0, 0, false);
    for index in 0..count {
        while end >= 2 && is_spike(ring[end - 2], ring[end - 1], ring[index]) {
            (end, found) = (end - 1, true);
        }
        if end == 0 || ring[end - 1] != ring[index] {
            ring[end] = ring[index];
            end += 1;
        }
    }
    // Where the ring closes.
    while let [start, second, .., before, last] | [start, second @ before, last] = ring[first..end] {
        match () {
            () if start == last => end -= 1,
            () if is_spike(before, last, start) => (end, found) = (end - 1, true),
            () if is_spike(last, start, second) => (first, found) = (first + 1, true),
            () => break,
        }
    }
    ring.truncate(end);
    ring.drain(..first);
    found
}
