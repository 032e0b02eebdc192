//! Projections, and views through them. Knows nothing of layers.
//!
//! A place on the Earth is turned into a *chart*, a frame of longitude and latitude in which every cut is a meridian
//! and every horizon a parallel, and the chart is *flattened* to pixels.

mod adaptive;
mod catalogue;
pub mod crs;
mod datum;
pub(crate) mod domain;
mod entry;
mod figure;
pub(crate) mod flattening;
pub(crate) mod formula;
mod frame;
mod inverse;
mod lens;
pub(crate) mod mapping;
mod parse;
mod proj_string;
pub(crate) mod survey;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec2;

pub use catalogue::CATALOGUE;
use crs::{Crs, Registered};
use entry::OnEllipsoid;
pub use entry::{Entry, Family, Property};
use figure::Figure;
use formula::{Formula, Parameters};
pub use frame::{Extent, Frame};
pub use mapping::Mapping;
pub use view::{Margins, View};

use crate::sphere::RADIUS;

/// A map projection with its parameters, parsed from a name, a PROJ string or an EPSG code.
///
/// ```
/// let robinson: terrella::Projection = "robinson".parse()?;
/// let lambert: terrella::Projection = "+proj=lcc +lat_1=33 +lat_2=45 +lon_0=-96 +R=6371000".parse()?;
/// let britain: terrella::Projection = "EPSG:27700".parse()?;
/// assert_eq!(britain.entry().name, "tmerc");
/// assert_eq!(robinson.entry().name, "robin");
/// # Ok::<(), terrella::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    entry: &'static Entry,
    /// By PROJ's names and in its units. A bare name has none, not even `R`, which is the semi-major axis.
    given: BTreeMap<&'static str, f64>,
    /// The ellipsoid and datum, unless `R` says it all.
    figure: Option<Arc<Figure>>,
    /// The code that it was given by.
    registered: Option<Arc<Registered>>,
    /// `auto`, which [`Frame`]s and [`View`]s replace with what suits their zoom and place.
    is_adaptive: bool,
}

impl Default for Projection {
    /// Equal Earth.
    fn default() -> Self {
        Self::from(&CATALOGUE[0])
    }
}

impl From<&'static Entry> for Projection {
    fn from(entry: &'static Entry) -> Self {
        Self { entry, given: BTreeMap::new(), figure: None, registered: None, is_adaptive: false }
    }
}

impl Projection {
    /// Its row in the catalogue.
    pub fn entry(&self) -> &'static Entry {
        self.entry
    }

    /// Whether it is `auto`, which changes with zoom and place.
    pub fn is_adaptive(&self) -> bool {
        self.is_adaptive
    }

    /// Whether it was given by name alone, so that its meridian and parallels may be chosen to suit the data.
    pub fn is_bare(&self) -> bool {
        self.given.is_empty()
    }

    /// The length of one projected unit. For a geographic system it is a degree of the equator.
    pub fn metres_per_unit(&self) -> f64 {
        self.value("to_meter").unwrap_or(1.0)
    }

    fn named(name: &str) -> Self {
        Self::from(CATALOGUE.iter().find(|entry| entry.name == name).expect("the catalogue has the core projections"))
    }

    fn with(mut self, parameters: &[(&'static str, f64)]) -> Self {
        self.registered = None;
        self.given.entry("R").or_insert(RADIUS);
        self.given.extend(parameters.iter().copied());
        self
    }

    fn value(&self, name: &str) -> Option<f64> {
        let default = self.entry.parameters.iter().find(|(known, _)| *known == name);
        self.given.get(name).copied().or(default.map(|(_, value)| *value))
    }

    fn radius(&self) -> f64 {
        self.value("R").unwrap_or(RADIUS)
    }

    /// Projected units for each radius, and the projected position of the formula's origin.
    fn scale_and_origin(&self) -> (f64, DVec2) {
        let unit = self.metres_per_unit();
        let origin = DVec2::from(["x_0", "y_0"].map(|name| self.value(name).unwrap_or(0.0)));
        (self.radius() * self.value("k_0").unwrap_or(1.0) / unit, origin / unit)
    }

    fn parameters(&self) -> Parameters {
        let plain = |name| self.value(name).unwrap_or(0.0);
        let angle = |name| plain(name).to_radians();
        Parameters {
            lat_0: angle("lat_0"),
            lat_1: angle("lat_1"),
            lat_2: angle("lat_2"),
            lat_ts: angle("lat_ts"),
            h: plain("h") / self.radius(),
            W: plain("W"),
            M: plain("M"),
            azi: angle("azi"),
            rot: angle("rot"),
            sweep: plain("sweep"),
            shape: plain("shape"),
            es: self.figure.as_ref().map_or(0.0, |figure| figure.es),
        }
    }

    fn formula(&self) -> &'static Formula {
        match self.entry.on_ellipsoid {
            OnEllipsoid::Uses(formula) if self.parameters().es > 0.0 => formula,
            _ => self.entry.formula,
        }
    }

    fn datum(&self) -> Option<&Crs> {
        self.figure.as_ref()?.datum.as_ref()
    }

    pub(crate) fn is_azimuthal(&self) -> bool {
        self.entry.family == Family::Azimuthal
    }
}
