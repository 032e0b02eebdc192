//! A projection, a rotation and the rectangle that is shown.

use glam::{DMat3, DVec2, UVec2};

use super::parse::{UTM_EASTING, UTM_SCALE};
use super::{Family, Mapping, Projection};
use crate::sphere::{Center, Region, wrapped};

/// A rectangle in projected coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extent {
    /// The least x and y.
    pub min: DVec2,
    /// The greatest x and y.
    pub max: DVec2,
}

impl Extent {
    /// The smallest that holds some positions.
    pub fn around(positions: impl IntoIterator<Item = DVec2>) -> Option<Self> {
        let points = positions.into_iter().map(|position| Self { min: position, max: position });
        points.reduce(|a, b| Self { min: a.min.min(b.min), max: a.max.max(b.max) })
    }

    /// A rectangle of some width and height about its middle.
    pub fn centred(middle: DVec2, size: DVec2) -> Self {
        Self { min: middle - 0.5 * size, max: middle + 0.5 * size }
    }

    /// Width and height.
    pub fn size(&self) -> DVec2 {
        self.max - self.min
    }

    /// Its middle.
    pub fn middle(&self) -> DVec2 {
        self.min.midpoint(self.max)
    }

    /// Grown to the shape of an image, leaving at least `margin` of the image's shorter side free all round.
    pub fn fitted(&self, image: UVec2, margin: f64) -> Self {
        let free = image.as_dvec2() - 2.0 * margin * f64::from(image.min_element());
        Self::centred(self.middle(), image.as_dvec2() * (self.size() / free).max_element())
    }
}

/// What a map shows, apart from its size in pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The projection.
    pub projection: Projection,
    /// How the globe is turned before it is projected.
    pub center: Center,
    /// The image's outer edges.
    pub extent: Extent,
    /// Whether a map that has no end stops at its customary limit, rather than filling the extent.
    pub is_customary: bool,
}

/// A region at least this wide, in degrees, is shown as the whole world, unless it lies round a pole.
const WORLD_WIDTH: f64 = 240.0;
/// So is one at least this tall.
const WORLD_HEIGHT: f64 = 130.0;

impl Frame {
    pub(super) fn unbounded(projection: Projection, center: Center) -> Self {
        Self { projection, center, extent: Extent::default(), is_customary: false }
    }

    /// The whole map, with no margin.
    pub fn whole(projection: Projection, center: Center) -> Self {
        let mut frame = Self { is_customary: true, ..Self::unbounded(projection, center) };
        let flattening = Mapping::unframed(&frame).flattening;
        let [fine, coarse] = [0.25_f64, 30.0].map(f64::to_radians);
        let rim = flattening.lattice(DVec2::new(fine, 10.0)).chain(flattening.lattice(DVec2::new(coarse, fine)));
        frame.extent = Extent::around(rim.map(|(chart, lobe)| flattening.pixel(chart, lobe))).unwrap_or_default();
        frame
    }

    /// The part of a map that holds some places, with no margin; `None` if all are hidden.
    pub fn around(projection: Projection, center: Center, places: impl IntoIterator<Item = DVec2>) -> Option<Self> {
        let mapping = Mapping::in_metres(&projection, center);
        let extent = Extent::around(places.into_iter().filter_map(|place| mapping.project(place)))?;
        Some(Self { extent, ..Self::unbounded(projection, center) })
    }

    /// The longitude that runs down the middle of the map, unless the globe is rolled.
    pub(crate) fn central_meridian(&self) -> f64 {
        self.center.lon + self.projection.value("lon_0").unwrap_or(0.0)
    }

    /// The projection's EPSG code, unless it has none or the globe is turned.
    pub fn epsg(&self) -> Option<u16> {
        let registered = self.projection.registered.as_ref().filter(|_| self.center == Center::default())?;
        registered.code.strip_prefix("EPSG:")?.parse().ok()
    }

    /// Takes directions on the Earth to the longitudes and latitudes that PROJ's formula would be given.
    pub(super) fn meridian_from_earth(&self) -> DMat3 {
        Center::new(self.projection.value("lon_0").unwrap_or(0.0), 0.0).rotation() * self.center.rotation()
    }

    /// Takes directions on the Earth to the chart: the projection's usual one, or an azimuthal projection's polar one.
    pub(super) fn chart_from_earth(&self, is_polar: bool) -> DMat3 {
        let parameters = self.projection.parameters();
        let polar = Center::new(0.0, parameters.lat_0.to_degrees() - 90.0);
        let turn = if is_polar { polar } else { (self.projection.entry.turn)(parameters) };
        turn.rotation() * self.meridian_from_earth()
    }
}

impl Region {
    /// The pole that a wide region lies round, as its latitude.
    fn pole(&self) -> Option<f64> {
        let is_wide = self.size().x >= WORLD_WIDTH;
        [(self.south > 30.0, 90.0), (self.north < -30.0, -90.0)]
            .iter()
            .find(|near| is_wide && near.0)
            .map(|near| near.1)
    }

    /// Whether it is best shown on a map of the whole world.
    pub fn spans_the_world(&self) -> bool {
        (self.size().x >= WORLD_WIDTH && self.pole().is_none()) || self.size().y >= WORLD_HEIGHT
    }
}

impl Projection {
    /// The part of the world that a national grid or a UTM zone is meant for. A world map has none.
    pub fn area_of_use(&self) -> Option<Region> {
        if let Some(registered) = &self.registered {
            return registered.area.filter(|area| !area.spans_the_world());
        }
        let lon = self.value("lon_0")?;
        let [south, north] = if self.value("y_0")? > 0.0 { [-80.0, 0.0] } else { [0.0, 84.0] };
        let is_utm = self.entry.name == "tmerc" && [self.value("k_0")?, self.value("x_0")?] == [UTM_SCALE, UTM_EASTING];
        is_utm.then(|| Region { west: wrapped(lon - 3.0), south, east: wrapped(lon + 3.0), north })
    }

    /// The projection and centre that show a region best, changing nothing that `given` spells out.
    pub fn suiting(given: Option<&Self>, region: &Region) -> (Self, Center) {
        let (middle, size) = (region.middle(), region.size());
        let is_east_west_band = size.x * middle.y.to_radians().cos() > size.y.max(15.0) && size.y < 70.0;
        let projection = match given.filter(|given| !given.is_adaptive) {
            Some(given) if !given.is_bare() => return (given.clone(), Center::default()),
            Some(given) => given.clone(),
            None if region.spans_the_world() => Self::default(),
            None if region.pole().is_none() && is_east_west_band && (20.0..70.0).contains(&middle.y.abs()) => {
                Self::named("aea")
            }
            None => Self::named("laea"),
        };
        let lon = if size.x > 340.0 { 0.0 } else { middle.x };
        match projection.entry.family {
            // These are cut to suit the continents where they are.
            Family::Square => (projection, Center::default()),
            _ if projection.entry.lobes.south.len() > 1 => (projection, Center::default()),
            Family::Pseudoconic => (projection.with(&[("lat_1", middle.y)]), Center::new(lon, 0.0)),
            Family::Azimuthal if projection.value("lat_0").is_some() => {
                (projection, Center::new(lon, region.pole().unwrap_or(middle.y)))
            }
            Family::Conic => {
                // Parallels a sixth of the way in from each edge; a cone needs them to lean one way.
                let lean = middle.y.abs().clamp(1.0, 89.0).copysign(middle.y);
                let [first, second] = [-1.0, 1.0].map(|side| (lean + side * size.y / 3.0).clamp(-89.0, 89.0));
                (projection.with(&[("lat_0", lean), ("lat_1", first), ("lat_2", second)]), Center::new(lon, 0.0))
            }
            _ => (projection, Center::new(lon, 0.0)),
        }
    }
}
