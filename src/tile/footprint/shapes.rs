//! What each kind of coat can touch.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec2;
use rayon::prelude::*;

use super::marks::{Mark, Tracer};
use crate::mesh::{EdgeIndex, Mesh, degrees};
use crate::render::{Coat, Reach};
use crate::source::raster::Raster;
use crate::sphere::Region;

/// Pixels beyond a shape's own reach: for antialiasing, a coarser level of detail, and one that is left untouched.
pub(super) const SOFT_EDGE: f64 = 2.5;
/// The pieces in which each side of a raster is followed.
const SIDE_PIECES: u32 = 32;

pub(super) enum Shape {
    /// The whole map, and whether it is filled.
    Sphere(bool),
    /// Lines and outlines, and whether areas are filled.
    Edges(Arc<Mesh>, EdgeIndex, bool),
    /// How many, and the place of each.
    Points(usize, Box<dyn Fn(usize) -> DVec2 + Send + Sync>),
    /// With a box of degrees round it. One that reaches off the Earth has no outline, and stands for all of the box.
    Raster(Option<Arc<dyn Raster>>, [DVec2; 2]),
    /// In shares. Each lies within one tile.
    Rectangles(Vec<[DVec2; 2]>),
    /// Anything may show anywhere.
    Unknown,
}

impl Shape {
    /// A coat's shapes, each with how many pixels it reaches beyond them. A new kind of coat is drawn on every tile
    /// until it is named here.
    pub fn of(coat: &Coat) -> Vec<(Self, f64)> {
        let edges = |mesh: &Arc<Mesh>, fills| {
            (Self::Edges(mesh.clone(), EdgeIndex::new(mesh), mesh.has_areas && fills), 0.5 * coat.widest())
        };
        let shapes = match coat.clone() {
            Coat::Sphere(brush) => Some(vec![(Self::Sphere(brush.fill.shows()), 0.5 * brush.stroke_width)]),
            Coat::Edges(mesh, brush) => Some(vec![edges(&mesh, brush.fill.shows())]),
            Coat::Styled(mesh, brushes, _) => Some(vec![edges(&mesh, brushes.fills)]),
            Coat::Markers(mesh, brush, radius) => {
                let points = Self::Points(mesh.points.len(), Box::new(move |index| degrees(mesh.points[index])));
                Some(vec![(points, radius + 0.5 * brush.stroke_width)])
            }
            Coat::Symbols(symbols, brush, scale) => {
                let reach = |radius: f32| scale * radius + 0.5 * brush.stroke_width;
                Some(Self::by_reach(symbols.0.iter().map(|symbol| (degrees(symbol.position), reach(symbol.radius)))))
            }
            Coat::Rasters(mosaic, _) => Some(mosaic.par_iter().map(|raster| (Self::of_raster(raster), 0.0)).collect()),
            Coat::Painting(painting, _) => Some(match painting.reach() {
                (Reach::Anywhere, reach) => vec![(Self::Sphere(false), reach)],
                (Reach::Within(places), reach) => Self::by_reach(places.into_iter().map(|place| (place, reach))),
                (Reach::Rectangles(all), reach) => vec![(Self::Rectangles(all), reach)],
            }),
            Coat::Annotation(annotation) => annotation.reach().map(Self::by_reach),
            #[allow(unreachable_patterns, reason = "it is the safe answer for coats to come")]
            _ => None,
        };
        let shapes = shapes.unwrap_or_else(|| vec![(Self::Unknown, f32::INFINITY)]);
        shapes.into_iter().map(|(shape, reach)| (shape, f64::from(reach) + SOFT_EDGE)).collect()
    }

    /// Groups places that reach about as far.
    fn by_reach(places: impl IntoIterator<Item = (DVec2, f32)>) -> Vec<(Self, f32)> {
        const STEP: f32 = 8.0;
        let mut groups = BTreeMap::<u32, Vec<DVec2>>::new();
        for (place, reach) in places {
            groups.entry((reach / STEP).ceil() as u32).or_default().push(place);
        }
        let points = |places: Vec<DVec2>| Self::Points(places.len(), Box::new(move |index| places[index]));
        groups.into_iter().map(|(steps, places)| (points(places), steps as f32 * STEP)).collect()
    }

    fn of_raster(raster: &Arc<dyn Raster>) -> Self {
        let [west, south, east, north] = raster.bounds();
        let [low, high] = Region { west, south, east, north }.corners();
        // Bounds are found from samples.
        let slack = (high - low) * 0.01;
        let corners = [low - slack, high + slack].map(|corner| corner.with_y(corner.y.clamp(-90.0, 90.0)));
        let mut border = sides([DVec2::ZERO, raster.size().as_dvec2()]).map(|[start, _]| start);
        Self::Raster(border.all(|pixel| raster.place_of(pixel).is_some()).then(|| raster.clone()), corners)
    }

    pub fn marks(&self, tracer: &Tracer) -> Vec<Mark> {
        let mut marks = match self {
            Self::Sphere(_) => Vec::new(),
            Self::Edges(mesh, ..) => tracer.edges(mesh.visible_edges()),
            Self::Points(count, place) => return tracer.points((0..*count).into_par_iter().map(place)),
            Self::Raster(None, corners) => tracer.edges(Vec::from_iter(sides(*corners)).into_par_iter()),
            Self::Raster(Some(raster), [low, high]) => {
                let (mut marks, degrees) = (Vec::new(), low.distance(*high) / f64::from(SIDE_PIECES));
                for [start, end] in sides([DVec2::ZERO, raster.size().as_dvec2()]) {
                    tracer.curve(&|share| raster.place_of(start.lerp(end, share)), degrees, &mut marks);
                }
                marks
            }
            Self::Rectangles(all) => return all.iter().flat_map(|&corners| tracer.diagonals(corners)).collect(),
            Self::Unknown => return vec![Mark { ends: [DVec2::ZERO, DVec2::ONE], reach: f64::INFINITY }],
        };
        let is_all_over = |place| matches!(self, Self::Sphere(_)) || (self.fills() && self.covers(place));
        tracer.rim(&|corners| self.may_have_edge(corners), &is_all_over, &mut marks);
        marks
    }

    /// Whether it can show away from its marks.
    pub fn fills(&self) -> bool {
        matches!(self, Self::Sphere(true) | Self::Edges(.., true) | Self::Raster(..))
    }

    pub fn covers(&self, place: DVec2) -> bool {
        match self {
            Self::Edges(_, index, _) => index.covers(place),
            Self::Raster(raster, corners) => {
                let holds = |raster: &Arc<dyn Raster>| {
                    let is_inside =
                        |pixel: DVec2| pixel.cmpge(DVec2::ZERO).all() && pixel.cmple(raster.size().as_dvec2()).all();
                    raster.pixel_of(place).is_some_and(is_inside)
                };
                meet(*corners, [place; 2]) && raster.as_ref().is_none_or(holds)
            }
            _ => true,
        }
    }

    fn may_have_edge(&self, corners: [DVec2; 2]) -> bool {
        match self {
            Self::Edges(_, index, _) => repeats(corners).any(|corners| index.may_enter(corners)),
            Self::Raster(_, own) => meet(*own, corners),
            _ => false,
        }
    }
}

/// The pieces of a rectangle's outline.
fn sides([low, high]: [DVec2; 2]) -> impl Iterator<Item = [DVec2; 2]> {
    let corners = [low, low.with_x(high.x), high, high.with_x(low.x), low];
    let at =
        move |side: usize, step: u32| corners[side].lerp(corners[side + 1], f64::from(step) / f64::from(SIDE_PIECES));
    (0..4).flat_map(move |side| (0..SIDE_PIECES).map(move |step| [at(side, step), at(side, step + 1)]))
}

/// A box of degrees, and the same a turn to either side.
fn repeats(corners: [DVec2; 2]) -> impl Iterator<Item = [DVec2; 2]> {
    [0.0, -360.0, 360.0].into_iter().map(move |turn| corners.map(|corner| corner + DVec2::X * turn))
}

fn meet([low, high]: [DVec2; 2], other: [DVec2; 2]) -> bool {
    repeats(other).any(|[from, to]| from.cmple(high).all() && to.cmpge(low).all())
}
