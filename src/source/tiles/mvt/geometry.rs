//! The commands that draw a feature, and the geometry that they mean.

use geo::{
    Area, Coord, Geometry, LineString, MapCoordsInPlace, MultiLineString, MultiPoint, MultiPolygon, Point, Polygon,
};
use glam::DVec2;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Kind;

const MOVE_TO: u32 = 1;
const LINE_TO: u32 = 2;
const CLOSE_PATH: u32 = 7;

/// One move of the pen.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// Begins a path.
    Move(DVec2),
    /// Draws from one position to another, which may be to close a ring.
    Line(DVec2, DVec2),
}

/// Nothing if the commands are malformed.
#[inline]
pub(super) fn walk(mut commands: impl Iterator<Item = u32>, mut take: impl FnMut(Step)) -> Option<()> {
    let unzigzag = |value: u32| f64::from((value >> 1) as i32 ^ -((value & 1) as i32));
    let (mut pen, mut start) = (DVec2::ZERO, None);
    while let Some(header) = commands.next() {
        let mut step = || Some(DVec2::new(unzigzag(commands.next()?), unzigzag(commands.next()?)));
        match (header & 7, start) {
            (MOVE_TO, _) => {
                for _ in 0..header >> 3 {
                    pen += step()?;
                    take(Step::Move(*start.insert(pen)));
                }
            }
            (LINE_TO, Some(_)) => {
                for _ in 0..header >> 3 {
                    let from = pen;
                    pen += step()?;
                    take(Step::Line(from, pen));
                }
            }
            (CLOSE_PATH, Some(start)) => take(Step::Line(pen, start)),
            _ => return None,
        }
    }
    Some(())
}

/// The runs of positions that commands draw, unless they are malformed.
pub(in super::super) fn paths(commands: impl IntoIterator<Item = u32>) -> Option<Vec<Vec<DVec2>>> {
    let mut paths = Vec::<Vec<_>>::new();
    walk(commands.into_iter(), |step| match (step, paths.last_mut()) {
        (Step::Line(_, to), Some(path)) => path.push(to),
        (Step::Move(to) | Step::Line(_, to), _) => paths.push(vec![to]),
    })?;
    Some(paths)
}

/// A ring that winds as the first does begins a polygon. Version 1 of the format leaves that way open.
pub(in super::super) fn polygons(rings: &[Vec<DVec2>]) -> Vec<Polygon> {
    let (mut polygons, mut outer_sign) = (Vec::<Polygon>::new(), None);
    for ring in rings {
        let ring = Polygon::new(line(ring), Vec::new());
        let area = ring.signed_area();
        match polygons.last_mut() {
            _ if area == 0.0 => {}
            Some(polygon) if outer_sign != Some(area > 0.0) => polygon.interiors_push(ring.into_inner().0),
            _ => {
                outer_sign = Some(area > 0.0);
                polygons.push(ring);
            }
        }
    }
    polygons
}

fn line(path: &[DVec2]) -> LineString {
    path.iter().map(DVec2::to_array).collect()
}

pub(super) fn located(kind: Kind, paths: &[Vec<DVec2>], place_of: impl Fn(DVec2) -> [f64; 2]) -> Option<Geometry> {
    fn joined<T: Into<Geometry>>(mut parts: Vec<T>, several: fn(Vec<T>) -> Geometry) -> Option<Geometry> {
        if parts.len() > 1 { Some(several(parts)) } else { parts.pop().map(T::into) }
    }
    let points = || paths.iter().flatten().map(|point| Point::from(point.to_array())).collect();
    let lines = || paths.iter().filter(|path| path.len() > 1).map(|path| line(path)).collect();
    let mut geometry = match kind {
        Kind::Points => joined(points(), |points| MultiPoint(points).into()),
        Kind::Lines => joined(lines(), |lines| MultiLineString(lines).into()),
        Kind::Polygons => joined(polygons(paths), |polygons| MultiPolygon(polygons).into()),
        Kind::Unknown => None,
    }?;
    geometry.map_coords_in_place(|Coord { x, y }| place_of(DVec2::new(x, y)).into());
    Some(geometry)
}

/// One of the geometries that [`located`] makes.
pub(super) struct GeoJson(pub Geometry);

impl Serialize for GeoJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn object<S: Serializer>(serializer: S, kind: &str, coordinates: impl Serialize) -> Result<S::Ok, S::Error> {
            let mut object = serializer.serialize_map(Some(2))?;
            object.serialize_entry("type", kind)?;
            object.serialize_entry("coordinates", &coordinates)?;
            object.end()
        }
        let point = |point: &Point| point.x_y();
        let line = |line: &LineString| Vec::from_iter(line.coords().map(Coord::x_y));
        let rings =
            |polygon: &Polygon| Vec::from_iter([polygon.exterior()].into_iter().chain(polygon.interiors()).map(line));
        match &self.0 {
            Geometry::Point(one) => object(serializer, "Point", point(one)),
            Geometry::LineString(one) => object(serializer, "LineString", line(one)),
            Geometry::Polygon(one) => object(serializer, "Polygon", rings(one)),
            Geometry::MultiPoint(all) => object(serializer, "MultiPoint", Vec::from_iter(all.iter().map(point))),
            Geometry::MultiLineString(all) => {
                object(serializer, "MultiLineString", Vec::from_iter(all.iter().map(line)))
            }
            Geometry::MultiPolygon(all) => object(serializer, "MultiPolygon", Vec::from_iter(all.iter().map(rings))),
            _ => serializer.serialize_none(),
        }
    }
}
