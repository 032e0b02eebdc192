//! What the coordinates of a line or polygon mean: where they cross the dateline, and which pole they hold.
//! The result is plain planar geometry whose longitudes run on past ±180.

use glam::DVec2;

use super::fixed::{self, Position, QUARTER_TURN, TURN};
use super::{Edges, Winding, geodesic, wrapped};

/// How near, in degrees, counts as on a pole or on the dateline.
pub const NEAR: f64 = 0.005;

/// A polygon in the plane. Its rings combine even-odd, and do not repeat their first position.
#[derive(Debug, Default)]
pub struct Polygon {
    pub rings: Vec<Vec<Position>>,
    /// It goes round the axis, so parts of it that are a turn apart are the same place.
    pub laps_the_globe: bool,
    /// Its outer ring is a box that could also be read the other way round the globe.
    pub is_ambiguous: bool,
}

pub fn line(coordinates: &[[f64; 2]], edges: Edges) -> Vec<Position> {
    unwrapped(&distinct(coordinates, false, edges), false, edges)
}

/// The same, but great circles are followed less closely far from their ends.
pub fn loose_line(coordinates: &[[f64; 2]], edges: Edges) -> Vec<Position> {
    let places = distinct(coordinates, false, Edges::Straight);
    unwrapped(
        &if edges == Edges::Geodesic { geodesic::densified(&places, geodesic::LOOSELY) } else { places },
        false,
        edges,
    )
}

/// Reads an outer ring and its holes. `winding` is what the format prescribes for outer rings.
pub fn polygon<'a>(rings: impl Iterator<Item = &'a [[f64; 2]]>, edges: Edges, winding: Option<Winding>) -> Polygon {
    let mut polygon = Polygon::default();
    let mut outer: Option<[i64; 2]> = None;
    for coordinates in rings {
        let places = distinct(coordinates, true, edges);
        let mut ring = unwrapped(&places, true, edges);
        if edges == Edges::Straight && is_wide_box(&places) {
            polygon.is_ambiguous |= outer.is_none();
            let written = unwrapped(&places, true, Edges::Planar);
            let is_wound_as_outer = winding.map(|winding| (area(&written) > 0) == (winding == Winding::Anticlockwise));
            let is_as_written = match outer {
                Some(outer) if fits(&written, outer) != fits(&ring, outer) => fits(&written, outer),
                Some(_) => is_wound_as_outer == Some(false),
                None => is_wound_as_outer == Some(true),
            };
            if is_as_written {
                ring = written;
            }
        }
        let Some(end) = ring.pop().filter(|_| ring.len() > 1) else { continue };
        if end[0] != ring[0][0] {
            close_over_pole(&mut ring, end);
            polygon.laps_the_globe = true;
        }
        let outer = *outer.get_or_insert_with(|| lon_range(&ring));
        let shift = shift_into(&ring, outer);
        ring.iter_mut().for_each(|position| position[0] += shift);
        let [west, east] = lon_range(&ring);
        polygon.laps_the_globe |= east.max(outer[1]) - west.min(outer[0]) > TURN;
        polygon.rings.push(ring);
    }
    polygon
}

/// What to tell the user of a polygon that [`is_ambiguous`](Polygon::is_ambiguous).
pub fn ambiguous_box(winding: Option<Winding>) -> String {
    let reading = if winding.is_some() { "by its winding" } else { "the short way round" };
    format!(
        "a box over 180° wide could run either way round the globe, and was read {reading}; --edges planar takes it as written"
    )
}

/// Twice the signed area: positive if anticlockwise.
pub fn area(ring: &[Position]) -> i128 {
    let following = ring.iter().cycle().skip(1);
    ring.iter().zip(following).map(|(a, b)| i128::from(a[0] - b[0]) * i128::from(a[1] + b[1])).sum()
}

pub fn lon_range(positions: &[Position]) -> [i64; 2] {
    positions.iter().fold([i64::MAX, i64::MIN], |[west, east], position| [west.min(position[0]), east.max(position[0])])
}

/// Without repeats; a ring ends on its first place.
fn distinct(coordinates: &[[f64; 2]], is_ring: bool, edges: Edges) -> Vec<DVec2> {
    let closing = coordinates.first().filter(|_| is_ring);
    // Longitudes many turns out are brought in first, so that no edge can be longer than a few turns.
    let reduced = |&[lon, lat]: &[f64; 2]| DVec2::new(if lon.abs() > 720.0 { wrapped(lon % 360.0) } else { lon }, lat);
    let mut places: Vec<_> = coordinates.iter().chain(closing).map(reduced).collect();
    places.dedup();
    if edges == Edges::Geodesic { geodesic::densified(&places, 0.0) } else { places }
}

fn unwrapped(places: &[DVec2], is_ring: bool, edges: Edges) -> Vec<Position> {
    let mut turns = 0;
    let positions = places.iter().enumerate().map(|(index, &place)| {
        let step = place.x - places[index.saturating_sub(1)].x;
        let is_long = step.abs() > 180.0 && edges != Edges::Planar;
        if is_long && !(edges == Edges::Straight && spans_the_world(places, index - 1, is_ring)) {
            turns -= (step / 360.0).round() as i64;
        }
        let [lon, lat] = fixed::from_degrees(place);
        [lon + turns * TURN, lat]
    });
    let mut positions: Vec<_> = positions.collect();
    positions.dedup();
    positions
}

/// Whether the edge from `start`, if its ends are a whole turn apart, goes all the way round.
fn spans_the_world(places: &[DVec2], start: usize, is_ring: bool) -> bool {
    let (a, b) = (places[start], places[start + 1]);
    let before = start.checked_sub(1).or(is_ring.then(|| places.len() - 2)).map(|index| places[index]);
    let after = places.get(start + 2).or(places.get(1).filter(|_| is_ring)).copied();
    let is_on_meridian =
        |neighbour: Option<DVec2>, end: DVec2| neighbour.is_none_or(|next| (next.x - end.x).abs() < 1e-4);
    let is_along_pole = a.y.abs().min(b.y.abs()) >= 90.0 - NEAR && a.y * b.y > 0.0;
    ((b.x - a.x).abs() - 360.0).abs() <= 2.0 * NEAR
        && (is_along_pole || (is_on_meridian(before, a) && is_on_meridian(after, b)))
}

fn is_wide_box(places: &[DVec2]) -> bool {
    let [a, _, c, _, _] = *places else { return false };
    let width = (a.x - c.x).abs();
    let is_corner = |place: &DVec2| (place.x == a.x || place.x == c.x) && (place.y == a.y || place.y == c.y);
    a.y != c.y && width > 180.0 && width < 360.0 - 2.0 * NEAR && places.iter().all(is_corner)
}

/// Closes a ring that has gone round the axis, over the pole that leaves the smaller area.
fn close_over_pole(ring: &mut Vec<Position>, end: Position) {
    ring.push(end);
    let height = |edge: &[Position]| {
        (edge[1][0] - edge[0][0]) as f64 * fixed::to_radians(edge[0]).midpoint(fixed::to_radians(edge[1])).y.sin()
    };
    let mean_height = ring.windows(2).map(height).sum::<f64>() / (end[0] - ring[0][0]) as f64;
    let pole = if mean_height >= 0.0 { QUARTER_TURN } else { -QUARTER_TURN };
    ring.extend([[end[0], pole], [ring[0][0], pole]]);
}

/// The whole turns that bring a ring nearest to the middle of a range of longitudes.
fn shift_into(ring: &[Position], [west, east]: [i64; 2]) -> i64 {
    let [own_west, own_east] = lon_range(ring);
    (west + east - own_west - own_east + TURN).div_euclid(2 * TURN) * TURN
}

fn fits(ring: &[Position], outer: [i64; 2]) -> bool {
    let [west, east] = lon_range(ring).map(|lon| lon + shift_into(ring, outer));
    outer[0] <= west && east <= outer[1]
}
