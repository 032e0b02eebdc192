//! Every projection: one row here, and one file in `shaders/projections/`.

use serde::Serialize;

use super::formula::{self, Formula, Parameters};

/// The kind of surface that a projection draws on, which decides how it is cut and fitted to a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Family {
    /// Straight meridians and parallels.
    Cylindrical,
    /// Straight parallels.
    Pseudocylindrical,
    /// Curved meridians and parallels.
    Lenticular,
    /// Parallels are arcs round one point.
    Conic,
    /// True directions from the centre. It has a horizon, or an antipode, and no cut.
    Azimuthal,
}

/// What a projection keeps true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Property {
    /// Areas.
    EqualArea,
    /// Local shapes.
    Conformal,
    /// Distances along meridians, or from the centre.
    Equidistant,
    /// Nothing exactly, so as to spoil nothing badly.
    Compromise,
    /// The view from one point.
    Perspective,
}

/// The latitudes of the chart, in degrees, between which there is a map.
/// An azimuthal projection's chart has its north pole at the centre.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Where a map of the whole world customarily ends.
    pub customary: [f64; 2],
    /// Where it ends if the frame asks for more.
    pub furthest: [f64; 2],
}

const fn limits(customary_south: f64, furthest_south: f64) -> Limits {
    Limits { customary: [customary_south, 90.0], furthest: [furthest_south, 90.0] }
}

/// Where an interrupted map is cut: for each lobe from the west, its central meridian and its eastern side, in degrees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lobes {
    pub south: &'static [[f64; 2]],
    pub north: &'static [[f64; 2]],
    /// The cuts are closed nearer to the equator than this.
    pub slit_latitude: f64,
}

/// A projection in the catalogue.
#[derive(Debug, Serialize)]
pub struct Entry {
    /// PROJ's name.
    pub name: &'static str,
    /// The name to show to people.
    pub title: &'static str,
    /// Other names that are accepted.
    pub aliases: &'static [&'static str],
    /// Its kind of surface.
    pub family: Family,
    /// What it keeps true.
    pub property: Property,
    /// PROJ's parameters that it takes besides those that all take, with their defaults.
    pub parameters: &'static [(&'static str, f64)],
    #[serde(skip)]
    pub(crate) formula: &'static Formula,
    #[serde(skip)]
    pub(crate) limits: fn(Parameters) -> Limits,
    #[serde(skip)]
    pub(crate) lobes: Lobes,
    /// PROJ has another formula for it on an ellipsoid.
    #[serde(skip)]
    pub(crate) differs_on_ellipsoid: bool,
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Entry {
    const fn new(formula: &'static Formula, title: &'static str, family: Family, property: Property) -> Self {
        let lobes = Lobes { south: &[[0.0, 180.0]], north: &[[0.0, 180.0]], slit_latitude: 0.0 };
        let (name, limits) = (formula.name, |_| limits(-90.0, -90.0));
        Self {
            name,
            title,
            aliases: &[],
            family,
            property,
            parameters: &[],
            formula,
            limits,
            lobes,
            differs_on_ellipsoid: false,
        }
    }

    const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn taking(self, parameters: &'static [(&'static str, f64)]) -> Self {
        Self { parameters, ..self }
    }

    const fn within(self, limits: fn(Parameters) -> Limits) -> Self {
        Self { limits, ..self }
    }

    const fn ellipsoidal(self) -> Self {
        Self { differs_on_ellipsoid: true, ..self }
    }

    /// Its name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }
}

/// Where Mercator is as tall as it is wide.
const MERCATOR_LIMIT: f64 = 85.051_128_779_806_6;
/// The antipode is the whole rim of the map, so a cap of a kilometre is left out round it.
const SHORT_OF_ANTIPODE: Limits = limits(-89.99, -89.99);
const CENTRED: &[(&str, f64)] = &[("lat_0", 0.0)];
const SECANT: &[(&str, f64)] = &[("lat_0", 0.0), ("lat_1", 20.0), ("lat_2", 50.0)];

fn mercator_limits(_: Parameters) -> Limits {
    Limits { customary: [-MERCATOR_LIMIT, MERCATOR_LIMIT], furthest: [-MERCATOR_LIMIT, MERCATOR_LIMIT] }
}

fn perspective_limits(parameters: Parameters) -> Limits {
    let horizon = (1.0 + parameters.h).recip().asin().to_degrees();
    limits(horizon, horizon)
}

fn conformal_cone_limits(parameters: Parameters) -> Limits {
    if parameters.lat_1 + parameters.lat_2 > 0.0 {
        limits(-30.0, -85.0)
    } else {
        Limits { customary: [-90.0, 30.0], furthest: [-90.0, 85.0] }
    }
}

/// All projections.
#[rustfmt::skip]
pub static CATALOGUE: &[Entry] = {
    use Family::*;
    use Property::*;
    use formula::*;
    &[
        Entry::new(&EQEARTH, "Equal Earth", Pseudocylindrical, EqualArea).also(&["equal-earth"]).ellipsoidal(),
        Entry::new(&ROBIN, "Robinson", Pseudocylindrical, Compromise).also(&["robinson"]),
        Entry::new(&NATEARTH, "Natural Earth", Pseudocylindrical, Compromise).also(&["natural-earth"]),
        Entry::new(&MOLL, "Mollweide", Pseudocylindrical, EqualArea).also(&["mollweide"]),
        Entry::new(&SINU, "Sinusoidal", Pseudocylindrical, EqualArea).also(&["sinusoidal"]).ellipsoidal(),
        Entry::new(&EQC, "Equirectangular", Cylindrical, Equidistant).also(&["equirectangular", "plate-carree"])
            .taking(&[("lat_0", 0.0), ("lat_ts", 0.0)]),
        Entry::new(&MERC, "Mercator", Cylindrical, Conformal).also(&["mercator"])
            .taking(&[("lat_ts", 0.0), ("k_0", 1.0)]).within(mercator_limits).ellipsoidal(),
        Entry::new(&WINTRI, "Winkel tripel", Lenticular, Compromise).also(&["winkel-tripel"])
            .taking(&[("lat_1", 50.459_776_252_189_81)]),
        Entry::new(&AITOFF, "Aitoff", Lenticular, Compromise),
        Entry::new(&HAMMER, "Hammer", Lenticular, EqualArea).taking(&[("W", 0.5), ("M", 1.0)]),
        Entry::new(&ORTHO, "Globe (orthographic)", Azimuthal, Perspective).also(&["globe", "orthographic"])
            .taking(CENTRED).within(|_| limits(0.0, 0.0)).ellipsoidal(),
        Entry::new(&LAEA, "Lambert azimuthal equal-area", Azimuthal, EqualArea).also(&["azimuthal-equal-area"])
            .taking(CENTRED).within(|_| SHORT_OF_ANTIPODE).ellipsoidal(),
        Entry::new(&AEQD, "Azimuthal equidistant", Azimuthal, Equidistant).also(&["azimuthal-equidistant"])
            .taking(CENTRED).within(|_| SHORT_OF_ANTIPODE).ellipsoidal(),
        Entry::new(&STERE, "Stereographic", Azimuthal, Conformal).also(&["stereographic"])
            .taking(&[("lat_0", 0.0), ("lat_ts", 90.0), ("k_0", 1.0)]).within(|_| limits(-20.0, -80.0)).ellipsoidal(),
        Entry::new(&GNOM, "Gnomonic", Azimuthal, Perspective).also(&["gnomonic"])
            .taking(CENTRED).within(|_| limits(30.0, 5.0)).ellipsoidal(),
        Entry::new(&NSPER, "Satellite (vertical perspective)", Azimuthal, Perspective).also(&["satellite", "perspective"])
            .taking(&[("lat_0", 0.0), ("h", 35_786_000.0)]).within(perspective_limits),
        Entry::new(&AEA, "Albers equal-area conic", Conic, EqualArea).also(&["albers"]).taking(SECANT).ellipsoidal(),
        Entry::new(&LCC, "Lambert conformal conic", Conic, Conformal).also(&["lambert-conformal-conic"])
            .taking(SECANT).within(conformal_cone_limits).ellipsoidal(),
    ]
};
