//! Polygons as numbered zones. They mean what they mean on a map, as the same code reads their rings.

mod index;

use glam::{DVec2, UVec2};
use rayon::prelude::*;

use self::index::{Index, Outline};
use crate::scene::{Input, Reading};
use crate::source::raster::{Measurements, Rectangle};
use crate::source::{Features, Part, Shape};
use crate::sphere::fixed::{self, Position, TURN};
use crate::sphere::rings::{self, Polygon};
use crate::sphere::{Edges, Region};
use crate::{Error, Result, mesh};

/// A piece of a raster is taken to be smooth, and to lie near its corners, when it spans fewer degrees than this.
const SMOOTH_DEGREES: f64 = 10.0;
/// It is quicker to look so few pixels up one by one.
const FEW_PIXELS: usize = 24;

/// Features that have areas, as they were read.
pub(super) struct Areas {
    pub features: Features,
    /// What a user should know of how they were read.
    pub notes: Vec<String>,
    /// Each with the row of its feature, in the file's order.
    pub polygons: Vec<(u32, Polygon)>,
}

pub(super) struct Regions(Index);

impl Areas {
    pub fn read(input: &Input, reading: &Reading) -> Result<Self> {
        let vector = input.read_vector(reading)?;
        let mut areas = Self::of(vector.features, reading.edges);
        if areas.polygons.is_empty() {
            return Err(Error::file(input.to_string(), "it holds no polygons, so it cannot give regions"));
        }
        if let [first, ..] = &vector.rejected[..] {
            areas
                .notes
                .push(format!("{input}: set aside {first}, and {} damaged records in all", vector.rejected.len()));
        }
        if areas.polygons.iter().any(|(_, polygon)| polygon.is_ambiguous) {
            areas.notes.push(format!("{input}: {}", rings::ambiguous_box(areas.features.winding)));
        }
        Ok(areas)
    }

    pub fn of_box(region: Region) -> Self {
        let [low, high] = region.corners();
        let coordinates = vec![[low.x, low.y], [high.x, low.y], [high.x, high.y], [low.x, high.y]];
        let parts = vec![Part { shape: Shape::Outer, range: 0..4, feature: 0 }];
        Self::of(Features { coordinates, parts, ..Features::default() }, Some(Edges::Planar))
    }

    fn of(mut features: Features, edges: Option<Edges>) -> Self {
        let polygons = mesh::read_polygons(&features, edges.unwrap_or(features.edges)).collect();
        (features.coordinates, features.parts) = Default::default();
        Self { features, notes: Vec::new(), polygons }
    }
}

impl Regions {
    /// `zone_of` gives a feature's zone, unless it is left out.
    pub fn new(areas: &Areas, zone_of: impl Fn(usize) -> Option<u32> + Sync) -> Self {
        let outline = |(row, polygon): &(u32, Polygon)| Some(Outline::new(zone_of(*row as usize)?, &polygon.rings));
        Self(Index::new(areas.polygons.par_iter().filter_map(outline).collect()))
    }

    /// Replaces `zones` with those that hold a longitude and latitude.
    pub fn find(&self, place: [f64; 2], zones: &mut Vec<u32>) {
        self.0.find(mesh::point(&place).map(i64::from), zones);
    }

    /// Divides some pixels of a raster into rectangles whose centres are all in the same zones.
    pub fn divide(&self, raster: &Measurements, pixels: Rectangle, take: &mut dyn FnMut(Rectangle, &[u32])) {
        let mut zones = Vec::new();
        let mut take_as_first = |pixels: Rectangle| {
            match raster.centre_of(pixels.origin) {
                Some(place) => self.find(place.into(), &mut zones),
                None => zones.clear(),
            }
            take(pixels, &zones);
        };
        let mut pending = vec![pixels];
        while let Some(pixels) = pending.pop() {
            if pixels.area() <= FEW_PIXELS {
                pixels.divided(UVec2::ONE).for_each(&mut take_as_first);
            } else if box_round(raster, pixels).is_some_and(|corners| !self.0.has_edge_in(corners)) {
                take_as_first(pixels);
            } else {
                pending.extend(pixels.halves());
            }
        }
    }
}

/// A box within ±180° that holds the centres of some pixels, unless they lie far apart or partly off the Earth.
fn box_round(raster: &Measurements, Rectangle { origin, size }: Rectangle) -> Option<[Position; 2]> {
    let last = size - 1;
    let (mut low, mut high) = (DVec2::MAX, DVec2::MIN);
    for offset in [UVec2::ZERO, last.with_x(0), last.with_y(0), last, last / 2] {
        let place = raster.centre_of(origin + offset)?;
        (low, high) = (low.min(place), high.max(place));
    }
    // The sides may bulge between the corners.
    let span = Some((high - low).max_element()).filter(|span| *span < SMOOTH_DEGREES)?;
    let [low, high] = [low - span / 8.0, high + span / 8.0].map(fixed::from_degrees);
    let shift = (low[0] + TURN / 2).div_euclid(TURN) * TURN;
    (high[0] - shift < TURN / 2).then(|| [low, high].map(|[lon, lat]| [lon - shift, lat]))
}
