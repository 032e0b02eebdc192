//! Mends a feature's geometry and cuts it into pieces, or says why it has none that can be drawn.

use std::sync::Arc;

use glam::DVec2;

use super::summary::Repairs;
use crate::figure::Site;
use crate::mesh::{boundary, edges};
use crate::pack::content::{FINEST, Kind, Tag};
use crate::source::vector::Vector;
use crate::source::{Part, Shape};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{Edges, place_of, rings};

/// A longer line or ring is cut, so that a close view loads only the part of it that is near.
const PIECE_EDGES: usize = 1024;
const STEP: i64 = 1 << FINEST;
/// How many times as long as it is wide a spike is: if it has no width but for rounding, and if it has.
const SLENDERNESS: [f64; 2] = [20.0, 1000.0];
/// A spike that has a width is also this many times as long as the ring's other edges.
const STRAYING: f64 = 10.0;

/// Receives a piece. Its tag's record is left at 0.
type Take<'a> = &'a mut dyn FnMut(Tag, &[Position]);

/// What is to be said of a feature that is kept.
#[derive(Default)]
pub struct Cleaned {
    pub repairs: Repairs,
    /// Whether it has a box that reads both ways round the globe.
    pub is_ambiguous: bool,
}

/// The error says why a feature cannot be kept.
pub fn clean(vector: &Arc<Vector>, parts: &[Part], edges: Edges, take: Take) -> Result<Cleaned, &'static str> {
    let coordinates = |part: &Part| &vector.features.coordinates[part.range.clone()];
    let shapes = || parts.chunk_by(|_, next| next.shape == Shape::Hole);
    let site = || Site::of(vector, parts, edges);
    let main = shapes().nth(1).and_then(|_| site());
    let (mut cleaned, mut outcome, mut is_anchored) = (Cleaned::default(), Err("it has no geometry"), false);
    let repairs = &mut cleaned.repairs;
    for (part, own) in (0..).zip(shapes()) {
        let is_main = main.as_ref().is_none_or(|site| site.own_parts() == own);
        // A view may load only some of a large part, which would move a symbol that was placed by it.
        let mut tag = |kind, positions: usize| {
            is_anchored |= is_main && positions > PIECE_EDGES;
            Tag { part, is_minor: !is_main || positions > PIECE_EDGES, ..Tag::new(0, kind) }
        };
        let has_repeats = |part| coordinates(part).windows(2).any(|pair| pair[0] == pair[1]);
        repairs.duplicate_points |= u64::from(own[0].shape != Shape::Points && own.iter().any(has_repeats));
        let kept = match own[0].shape {
            Shape::Points => {
                for (member, &place) in (0..).zip(coordinates(&own[0])) {
                    take(Tag { member, ..tag(Kind::Point, 1) }, &[rounded(fixed::from_degrees(place.into()))]);
                }
                Ok(())
            }
            Shape::Line => line(rings::line(coordinates(&own[0]), edges)).map(|positions| {
                let tag = tag(Kind::Line, positions.len());
                stretches(&positions).for_each(|(member, stretch)| take(Tag { member, ..tag }, stretch))
            }),
            Shape::Outer | Shape::Hole => {
                let is_open = |ring| coordinates(ring).first() != coordinates(ring).last();
                repairs.open_rings |= u64::from(own.iter().any(is_open));
                let polygon = rings::polygon(own.iter().map(coordinates), edges, vector.features.winding);
                repairs.empty_parts |= u64::from(polygon.rings.len() < own.len());
                cleaned.is_ambiguous |= polygon.is_ambiguous;
                mended(polygon, repairs).map(|rings| {
                    let tag = tag(Kind::Ring, rings.iter().map(Vec::len).sum());
                    (0..).zip(rings).for_each(|(member, own)| ring(own, Tag { member, ..tag }, take))
                })
            }
        };
        repairs.empty_parts |= u64::from(kept.is_err());
        outcome = outcome.or(kept);
    }
    if is_anchored && let Some(site) = main.or_else(site) {
        let tag = Tag { part: shapes().count() as u32, ..Tag::new(0, Kind::Anchor) };
        take(tag, &[rounded(fixed::from_degrees(place_of(site.anchors()[0])))]);
    }
    outcome.map(|()| cleaned)
}

/// About how many pieces a feature makes.
pub fn piece_count(parts: &[Part]) -> usize {
    parts.iter().map(|part| part.range.len().div_ceil(if part.shape == Shape::Points { 1 } else { PIECE_EDGES })).sum()
}

fn rounded(position: Position) -> Position {
    position.map(|units| (units + STEP / 2) & -STEP)
}

fn round_all(positions: &mut Vec<Position>) {
    positions.iter_mut().for_each(|position| *position = rounded(*position));
    positions.dedup();
}

fn line(mut positions: Vec<Position>) -> Result<Vec<Position>, &'static str> {
    round_all(&mut positions);
    if positions.len() < 2 { Err("its line has no length, to within 5 cm") } else { Ok(positions) }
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
