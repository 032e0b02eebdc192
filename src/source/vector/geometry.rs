//! The geometry types of Simple Features, which WKB, WKT and FlatGeobuf share. Circular arcs become short chords.

use std::f64::consts::TAU;

use glam::DVec2;

use super::Parsed;
use super::draft::Draft;
use crate::source::Shape;

/// The angle that one chord of an arc spans. It strays by 1/6,500 of the radius.
const CHORD_DEGREES: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Point,
    LineString,
    Polygon,
    MultiPoint,
    MultiLineString,
    MultiPolygon,
    Collection,
    CircularString,
    CompoundCurve,
    CurvePolygon,
}

/// The code and name of each type. Types that differ only in what they may hold share a kind.
const TYPES: [(u32, &str, Kind); 15] = [
    (1, "POINT", Kind::Point),
    (2, "LINESTRING", Kind::LineString),
    (3, "POLYGON", Kind::Polygon),
    (4, "MULTIPOINT", Kind::MultiPoint),
    (5, "MULTILINESTRING", Kind::MultiLineString),
    (6, "MULTIPOLYGON", Kind::MultiPolygon),
    (7, "GEOMETRYCOLLECTION", Kind::Collection),
    (8, "CIRCULARSTRING", Kind::CircularString),
    (9, "COMPOUNDCURVE", Kind::CompoundCurve),
    (10, "CURVEPOLYGON", Kind::CurvePolygon),
    (11, "MULTICURVE", Kind::MultiLineString),
    (12, "MULTISURFACE", Kind::MultiPolygon),
    (15, "POLYHEDRALSURFACE", Kind::MultiPolygon),
    (16, "TIN", Kind::MultiPolygon),
    (17, "TRIANGLE", Kind::Polygon),
];

impl Kind {
    pub fn from_code(code: u32) -> Parsed<Self> {
        let known = TYPES.iter().find(|(known, ..)| *known == code);
        known.map(|(.., kind)| *kind).ok_or_else(|| format!("{code} is not a type of geometry"))
    }

    /// The type of this name in any letter case, with or without `Z`, `M` or `ZM` joined on.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.trim_end_matches(['Z', 'M', 'z', 'm']);
        TYPES.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name)).map(|(.., kind)| *kind)
    }

    /// Whether the type holds positions and not other geometries.
    pub fn is_simple(self) -> bool {
        matches!(self, Self::Point | Self::LineString | Self::CircularString)
    }

    /// The type of a member that does not name its own.
    pub fn member(self) -> Self {
        match self {
            Self::MultiPoint => Self::Point,
            Self::MultiPolygon => Self::Polygon,
            _ => Self::LineString,
        }
    }

    /// Completes a geometry of this type, whose positions or members are the parts from `first` on.
    pub fn finish(self, draft: &mut Draft, first: usize) -> Parsed<()> {
        let Some(start) = draft.parts.get(first).map(|part| part.range.start) else { return Ok(()) };
        match self {
            // WKB and FlatGeobuf write an empty point as NaN.
            Self::Point if draft.coordinates[start..].as_flattened().iter().all(|ordinate| ordinate.is_nan()) => {
                draft.parts.truncate(first);
                draft.coordinates.truncate(start);
            }
            Self::Point | Self::MultiPoint | Self::CompoundCurve => {
                draft.parts.truncate(first);
                draft.end_part(if self == Self::CompoundCurve { Shape::Line } else { Shape::Points }, start);
            }
            Self::Polygon | Self::CurvePolygon => draft.end_polygon(first),
            Self::CircularString => {
                let controls = draft.coordinates.split_off(start);
                if controls.len().is_multiple_of(2) {
                    return Err("a circular string has an even number of positions".into());
                }
                draft.parts.truncate(first);
                draft.coordinates.push(controls[0]);
                for arc in controls.windows(3).step_by(2) {
                    add_arc(&mut draft.coordinates, [arc[0], arc[1], arc[2]].map(DVec2::from));
                }
                draft.end_part(Shape::Line, start);
            }
            Self::LineString | Self::MultiLineString | Self::MultiPolygon | Self::Collection => {}
        }
        Ok(())
    }
}

/// Adds the arc through three points, without its first. An arc that ends where it starts is a whole circle.
fn add_arc(line: &mut Vec<[f64; 2]>, [start, via, end]: [DVec2; 3]) {
    let (a, b) = (via - start, end - start);
    let turn = a.perp_dot(b);
    if start != end && turn.abs() <= 1e-9 * a.length() * b.length() {
        return line.extend([via.to_array(), end.to_array()]);
    }
    let to_centre =
        if start == end { a / 2.0 } else { (b * a.length_squared() - a * b.length_squared()).perp() / (-2.0 * turn) };
    let (from, to) = (-to_centre, b - to_centre);
    let anticlockwise = from.perp_dot(to).atan2(from.dot(to)).rem_euclid(TAU);
    let sweep = if turn > 0.0 { anticlockwise } else { anticlockwise - TAU };
    let chords = (sweep.abs() / CHORD_DEGREES.to_radians()).ceil() as u32;
    let at = |chord| start + to_centre + DVec2::from_angle(sweep * f64::from(chord) / f64::from(chords)).rotate(from);
    line.extend((1..chords).map(at).chain([end]).map(|position| position.to_array()));
}
