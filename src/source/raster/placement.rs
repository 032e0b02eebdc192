//! Where a raster's pixels lie on the Earth.

use std::sync::OnceLock;

use glam::{DAffine2, DVec2, UVec2};

use crate::projection::crs::{Crs, nearest_turn};

/// Points along each side, and across the inside, from which bounds are found.
const OUTLINE_STEPS: u32 = 256;
const INSIDE_STEPS: u32 = 32;
/// Where the outline is off the Earth, the limb is sought from one of its points in this many. Each search is slow.
const LIMB_STEP: usize = 8;

/// What a file says of its position. Any part may be missing.
#[derive(Default)]
pub(super) struct Georeference {
    /// From pixels, counted from the outer corner, to the system's units.
    pub transform: Option<DAffine2>,
    /// An unusable system is no error until it is needed, as `--crs` may replace it.
    pub crs: Option<Result<Crs, String>>,
    /// The coordinate of every column edge and row edge, where they are unevenly spaced. It replaces `transform`.
    pub edges: Option<[Vec<f64>; 2]>,
}

pub(super) struct Placement {
    pub crs: Crs,
    size: DVec2,
    transform: DAffine2,
    inverse: DAffine2,
    edges: Option<[Vec<f64>; 2]>,
    period: Option<f64>,
    may_fold: bool,
    bounds: OnceLock<[f64; 4]>,
}

impl Georeference {
    /// This, with its gaps filled from another.
    pub fn or(self, other: Self) -> Self {
        let edges = if self.transform.is_some() { self.edges } else { other.edges };
        Self { transform: self.transform.or(other.transform), crs: self.crs.or(other.crs), edges }
    }

    /// Whether the coordinates could be longitudes and latitudes.
    pub fn fits_degrees(&self, size: UVec2) -> bool {
        let last = size.as_dvec2() - 0.5;
        let centres = [DVec2::splat(0.5), last.with_x(0.5), last.with_y(0.5), last];
        self.transform.is_some_and(|transform| are_degrees(centres.map(|pixel| transform.transform_point2(pixel))))
    }
}

fn are_degrees(points: [DVec2; 4]) -> bool {
    points.iter().all(|point| point.x.abs() <= 360.01 && point.y.abs() <= 90.01)
}

impl Placement {
    /// An image of the whole world, with north up and Greenwich in the middle.
    pub fn world(size: UVec2) -> Result<Self, String> {
        let scale = DVec2::new(360.0, -180.0) / size.as_dvec2();
        let transform = DAffine2::from_translation(DVec2::new(-180.0, 90.0)) * DAffine2::from_scale(scale);
        Self::new(size, transform, None, Crs::wgs84())
    }

    pub fn new(size: UVec2, transform: DAffine2, edges: Option<[Vec<f64>; 2]>, crs: Crs) -> Result<Self, String> {
        let inverse = transform.inverse();
        if !transform.is_finite() || !inverse.is_finite() {
            return Err("its georeferencing gives pixels no size; mend the file's transform or its world file".into());
        }
        let (period, may_fold, bounds) = (crs.period(), crs.may_fold(), OnceLock::new());
        let mut placement = Self { crs, size: size.as_dvec2(), transform, inverse, edges, period, may_fold, bounds };
        let centre = placement.point_of(placement.size / 2.0);
        if placement.crs.is_geographic() && (centre.y.abs() > 100.0 || centre.x.abs() > 720.0) {
            let (name, DVec2 { x, y }) = (placement.crs.name(), centre);
            return Err(format!(
                "its centre ({x}, {y}) is not a longitude and latitude in {name}; name its system with --crs"
            ));
        }
        if let Some(place) = placement.crs.to_degrees(centre) {
            placement.crs = placement.crs.settled_at(place);
        }
        if placement.inside().all(|pixel| placement.place_of(pixel).is_none()) {
            return Err(format!("it lies off the Earth in {}; name its system with --crs", placement.crs.name()));
        }
        Ok(placement)
    }

    /// From pixels to the system's units. Where rows or columns are unevenly spaced, it takes their mean size.
    pub fn transform(&self) -> DAffine2 {
        self.transform
    }

    /// Whether [`Placement::transform`] is right to within half a pixel, as it is for a Gaussian grid.
    pub fn is_even(&self) -> bool {
        let diagonal = (0..=self.size.max_element() as u32).map(|edge| self.size.min(DVec2::splat(edge.into())));
        let is_near = |pixel: DVec2| self.inverse.transform_point2(self.point_of(pixel)).abs_diff_eq(pixel, 0.5);
        self.edges.is_none() || diagonal.into_iter().all(is_near)
    }

    pub fn degrees_from_pixels(&self) -> Option<DAffine2> {
        (self.crs.is_wgs84() && self.edges.is_none()).then_some(self.transform)
    }

    pub fn place_of(&self, pixel: DVec2) -> Option<DVec2> {
        let point = self.point_of(pixel);
        if let (true, Some(period)) = (self.crs.is_geographic(), self.period) {
            // A grid with its centres on the poles reaches half a pixel beyond them.
            return self.crs.to_degrees(point.with_y(point.y.clamp(-period / 4.0, period / 4.0)));
        }
        // Beyond a projection's outline, inverse formulas often give a place that belongs elsewhere.
        let place = self.crs.to_degrees(point)?;
        let returns =
            |place| self.crs.from_degrees(place).is_some_and(|back| self.near(back, point).distance(point) < 5e3);
        // On the map's cut, the way back may lead to the opposite edge.
        [0.0, -1e-6, 1e-6].into_iter().any(|nudge| returns(place + DVec2::X * nudge)).then_some(place)
    }

    pub fn pixel_of(&self, place: DVec2) -> Option<DVec2> {
        let point = self.crs.from_degrees(place)?;
        // Likewise a place behind the horizon, or far from a zone, may land on a place in front.
        if self.may_fold {
            let back = self.crs.to_degrees(point)?;
            let across = (nearest_turn(back.x, place.x, 360.0) - place.x) * place.y.to_radians().cos();
            if across.hypot(back.y - place.y) > 0.05 {
                return None;
            }
        }
        let point = self.near(point, self.point_of(self.size / 2.0));
        Some(match &self.edges {
            Some([columns, rows]) => DVec2::new(index_in(columns, point.x), index_in(rows, point.y)),
            None => self.inverse.transform_point2(point),
        })
    }

    pub fn tear(&self) -> Option<f64> {
        if self.period.is_some() {
            return self.place_of(self.size / 2.0).map(|middle| middle.x + 180.0);
        }
        // An azimuthal map is whole behind its centre. On others, a step across that meridian is a leap.
        let behind = self.crs.central_meridian() + 180.0;
        let [a, b, c] = [-0.3, -0.1, 0.1].map(|step| self.crs.from_degrees(DVec2::new(behind + step, 30.0)));
        (b?.distance(c?) > 10.0 * a?.distance(b?)).then_some(behind)
    }

    /// West, south, east and north in degrees. West exceeds east across the dateline.
    pub fn bounds(&self) -> [f64; 4] {
        *self.bounds.get_or_init(|| self.find_bounds())
    }

    fn find_bounds(&self) -> [f64; 4] {
        let outline = (0..=OUTLINE_STEPS).flat_map(|step| {
            let along = f64::from(step) / f64::from(OUTLINE_STEPS);
            [[along, 0.0], [along, 1.0], [0.0, along], [1.0, along]].map(|fraction| DVec2::from(fraction) * self.size)
        });
        let inside: Vec<_> = self.inside().filter_map(|pixel| Some((pixel, self.place_of(pixel)?))).collect();
        let seed = inside.iter().map(|(pixel, _)| *pixel);
        let seed = seed.min_by(|a, b| a.distance(self.size / 2.0).total_cmp(&b.distance(self.size / 2.0)));
        let outline = outline.enumerate().filter_map(|(index, pixel)| {
            self.place_of(pixel).or_else(|| self.limb(seed.filter(|_| (index / 4).is_multiple_of(LIMB_STEP))?, pixel))
        });
        let places: Vec<_> = outline.chain(inside.iter().map(|(_, place)| *place)).collect();
        let (low, high) =
            places.iter().fold((DVec2::MAX, DVec2::MIN), |(low, high), place| (low.min(*place), high.max(*place)));

        let (mut south, mut north, mut holds_pole) = (low.y, high.y, false);
        for (latitude, limit) in [(-90.0, &mut south), (90.0, &mut north)] {
            let is_held = |longitude| self.holds(DVec2::new(longitude, latitude));
            if self.period.is_none() && [-179.0, 0.0, 179.0].into_iter().all(is_held) {
                (*limit, holds_pole) = (latitude, true);
            }
        }
        let [west, east] = match self.crs.is_geographic() {
            _ if holds_pole => [-180.0, 180.0],
            true if high.x - low.x >= 360.0 - 1e-6 => [-180.0, 180.0],
            true => [low.x, high.x],
            false => self.longitude_range(&places, [south, north]),
        };
        // Rounding must not move an edge on the dateline to its other side.
        [nearest_turn(west, -1e-6, 360.0), south, nearest_turn(east, 1e-6, 360.0), north]
    }

    /// The arc that the widest gap between some places leaves, unless the raster fills that gap too.
    fn longitude_range(&self, places: &[DVec2], [south, north]: [f64; 2]) -> [f64; 2] {
        let mut longitudes: Vec<_> = places.iter().map(|place| place.x).collect();
        longitudes.sort_by(f64::total_cmp);
        let (first, last) = (longitudes[0], longitudes[longitudes.len() - 1]);
        let gaps = longitudes.windows(2).map(|pair| (pair[1] - pair[0], [pair[1], pair[0]]));
        let round_the_back = (first + 360.0 - last, [first, last]);
        let (gap, [west, east]) = gaps.fold(round_the_back, |widest, gap| if gap.0 > widest.0 { gap } else { widest });
        let latitudes =
            (1..OUTLINE_STEPS).map(|step| south + (north - south) * f64::from(step) / f64::from(OUTLINE_STEPS));
        let mut meridian = latitudes.map(|latitude| DVec2::new(east + gap / 2.0, latitude));
        if meridian.any(|place| self.holds(place)) { [-180.0, 180.0] } else { [west, east] }
    }

    fn holds(&self, place: DVec2) -> bool {
        self.pixel_of(place).is_some_and(|pixel| pixel.cmpge(DVec2::ZERO).all() && pixel.cmple(self.size).all())
    }

    fn inside(&self) -> impl Iterator<Item = DVec2> {
        let cells = (0..INSIDE_STEPS * INSIDE_STEPS).map(|cell| UVec2::new(cell % INSIDE_STEPS, cell / INSIDE_STEPS));
        cells.map(|cell| (cell.as_dvec2() + 0.5) / f64::from(INSIDE_STEPS) * self.size)
    }

    /// The last place on the way from a pixel on the Earth to one off it.
    fn limb(&self, mut on: DVec2, mut off: DVec2) -> Option<DVec2> {
        for _ in 0..24 {
            let middle = on.midpoint(off);
            *if self.place_of(middle).is_some() { &mut on } else { &mut off } = middle;
        }
        self.place_of(on)
    }

    fn point_of(&self, pixel: DVec2) -> DVec2 {
        match &self.edges {
            Some([columns, rows]) => DVec2::new(value_at(columns, pixel.x), value_at(rows, pixel.y)),
            None => self.transform.transform_point2(pixel),
        }
    }

    /// The repeat of a point that lies nearest to another, where the system repeats.
    fn near(&self, point: DVec2, other: DVec2) -> DVec2 {
        self.period.map_or(point, |period| point.with_x(nearest_turn(point.x, other.x, period)))
    }
}

fn value_at(edges: &[f64], index: f64) -> f64 {
    let cell = (index as usize).min(edges.len() - 2);
    edges[cell] + (index - cell as f64) * (edges[cell + 1] - edges[cell])
}

fn index_in(edges: &[f64], value: f64) -> f64 {
    let rises = edges[1] > edges[0];
    let cell = edges.partition_point(|edge| (*edge < value) == rises).clamp(1, edges.len() - 1) - 1;
    cell as f64 + (value - edges[cell]) / (edges[cell + 1] - edges[cell])
}
