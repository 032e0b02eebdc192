//! Finds the feature under a pixel.

use geo::{Line, LineLocatePoint, Point};
use glam::DVec2;

use super::{Map, VectorData};
use crate::projection::View;
use crate::source::{Part, Shape};
use crate::sphere::crossing::crossing;
use crate::sphere::fixed::{self, Position, TURN};
use crate::sphere::rings;

/// The feature under a pixel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picked {
    /// Its layer's index in the scene.
    pub layer: usize,
    /// Its index in the layer.
    pub feature: usize,
    /// The names and values of its attributes.
    pub attributes: Vec<(String, String)>,
}

impl Map {
    /// The topmost area that holds a pixel, or point or line within `reach` pixels of it, at one of [`Map::steps`].
    pub fn pick(&self, view: &View, step: usize, pixel: DVec2, reach: f64) -> Option<Picked> {
        let place = view.mapping().unproject(pixel)?;
        let layers = self.scene.layers.iter().zip(&self.loaded).enumerate().rev();
        layers.filter(|(_, (layer, _))| !layer.hidden).find_map(|(layer, (_, loaded))| {
            let own = loaded.features.clone()?;
            let data = &if own.packed().is_some() { self.cells_to_pick(layer, view)? } else { own };
            let step = self.step_of(loaded, step);
            let is_near = |near: DVec2| view.mapping().project(near).is_some_and(|near| near.distance(pixel) <= reach);
            let (table, feature) = (data.table_at(step).1, feature_at(data, step, place, is_near)? as usize);
            let attributes =
                table.names().enumerate().map(|(column, name)| (name.into(), table.value(feature, column).to_string()));
            Some(Picked { layer, feature: data.record(feature), attributes: attributes.collect() })
        })
    }
}

fn feature_at(data: &VectorData, step: Option<usize>, place: DVec2, is_near: impl Fn(DVec2) -> bool) -> Option<u32> {
    let features = &data.vector.features;
    let coordinates = |part: &Part| &features.coordinates[part.range.clone()];
    let position = fixed::from_degrees(place);
    let is_hit = |parts: &&[Part]| match parts[0].shape {
        Shape::Points => coordinates(&parts[0]).iter().any(|&point| is_near(point.into())),
        Shape::Line => rings::loose_line(coordinates(&parts[0]), data.edges)
            .windows(2)
            .any(|edge| is_near(nearest(edge[0], edge[1], position))),
        _ => holds(&rings::polygon(parts.iter().map(coordinates), data.edges, features.winding).rings, position),
    };
    // Markers lie over their layer's areas and lines.
    let shapes = || {
        features
            .parts
            .chunk_by(|_, next| next.shape == Shape::Hole)
            .rev()
            .filter(|parts| data.time.shows(step, parts[0].feature))
    };
    let (points, others) = (
        shapes().filter(|parts| parts[0].shape == Shape::Points),
        shapes().filter(|parts| parts[0].shape != Shape::Points),
    );
    points.chain(others).find(is_hit).map(|parts| parts[0].feature)
}

/// The place on an edge, in degrees, that is nearest to a position.
fn nearest(start: Position, end: Position, position: Position) -> DVec2 {
    let turns = (start[0] + end[0] - 2 * position[0] + TURN).div_euclid(2 * TURN);
    let [start, end, position] = [start, end, [position[0] + turns * TURN, position[1]]].map(fixed::to_radians);
    let ground = DVec2::new(position.y.cos(), 1.0);
    let flat = |place: DVec2| Point::from((place * ground).to_array());
    let along = Line::new(flat(start), flat(end)).line_locate_point(&flat(position)).unwrap_or(0.0);
    start.lerp(end, along).map(f64::to_degrees)
}

/// Even-odd, in whichever turn of the globe the rings lie.
fn holds(rings: &[Vec<Position>], [lon, lat]: Position) -> bool {
    let crossings = |a: &Position, b: &Position| {
        let (west, east) = (a[0].min(b[0]), a[0].max(b[0]));
        let meridians = (west + (lon - west).rem_euclid(TURN)..east).step_by(TURN as usize);
        meridians.filter(|&lon| crossing([*a, *b], [lon, -TURN], [lon, lat]) != 0).count()
    };
    let edges = rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
    edges.map(|(a, b)| crossings(a, b)).sum::<usize>() % 2 == 1
}
