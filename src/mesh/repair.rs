//! Gives any polygon a boundary that has the inside, once, on its left.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{IntOverlayOptions, Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;

use super::crossings::EdgeTree;
use super::octants;
use crate::sphere::fixed::{Position, QUARTER_TURN, TURN};
use crate::sphere::rings::{self, Polygon};

/// Rings that do not repeat their first position.
pub(crate) fn boundary(polygon: Polygon) -> Vec<Vec<Position>> {
    if !polygon.laps_the_globe {
        let tree = EdgeTree::new(&polygon.rings);
        if !tree.may_touch_itself() {
            return oriented(polygon.rings, &tree);
        }
    }
    let repaired = overlaid(&polygon);
    if repaired.is_empty() { polygon.rings.into_iter().map(there_and_back).collect() } else { repaired }
}

fn oriented(mut rings: Vec<Vec<Position>>, tree: &EdgeTree) -> Vec<Vec<Position>> {
    let has_holes = rings.len() > 1;
    for (index, ring) in rings.iter_mut().enumerate() {
        let is_hole = has_holes && tree.is_inside_other_rings(ring[0], index);
        if (rings::area(ring) < 0) != is_hole {
            ring.reverse();
        }
    }
    rings
}

/// An island that has collapsed to a line fills nothing, but is still outlined.
fn there_and_back(ring: Vec<Position>) -> Vec<Position> {
    ring.iter().chain(ring[1..ring.len() - 1].iter().rev()).copied().collect()
}

/// Resolves crossings even-odd. A polygon that laps the globe is folded into one turn first.
fn overlaid(polygon: &Polygon) -> Vec<Vec<Position>> {
    let capacity = polygon.rings.iter().map(Vec::len).sum();
    // Keeping every vertex lets a border still be matched with the neighbour's.
    let mut overlay = Overlay::<i64>::new_custom(capacity, IntOverlayOptions::keep_all_points(), Default::default());
    let point = |[lon, lat]: Position| IntPoint::new(lon, lat);
    for ring in &polygon.rings {
        if polygon.laps_the_globe {
            overlay.add_path_iter(folded(ring).into_iter().map(point), ShapeType::Subject);
        } else {
            overlay.add_path_iter(ring.iter().copied().map(point), ShapeType::Subject);
        }
    }
    let contours = overlay.overlay(OverlayRule::Subject, FillRule::EvenOdd).into_iter().flatten();
    contours.map(|contour| contour.iter().map(|point| [point.x, point.y]).collect()).collect()
}

/// Brings a ring within ±180. Wherever it crosses the dateline it goes round by the south pole instead: what that
/// adds to one turn it takes from the next, so each place ends up covered as often as in all turns together.
fn folded(ring: &[Position]) -> Vec<Position> {
    let turn_of = |lon: i64| (lon + TURN / 2).div_euclid(TURN);
    let mut folded = Vec::with_capacity(ring.len());
    for (&a, &b) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let mut turn = turn_of(a[0]);
        folded.push([a[0] - turn * TURN, a[1]]);
        while turn != turn_of(b[0]) {
            let heading = (b[0] - a[0]).signum();
            let leaving = heading * TURN / 2;
            let [_, lat] = octants::crossing(a, b, 0, turn * TURN + leaving);
            folded.extend([[leaving, lat], [leaving, -QUARTER_TURN], [-leaving, -QUARTER_TURN], [-leaving, lat]]);
            turn += heading;
        }
    }
    folded
}
