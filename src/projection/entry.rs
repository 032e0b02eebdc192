//! What a row of the catalogue says.

use serde::{Serialize, Serializer};

use super::formula::{Formula, Parameters};
use crate::sphere::Center;

/// Parameters whose values are words. They are held as the word's place in the list.
pub(super) const WORDS: [(&str, [&str; 2]); 2] = [("sweep", ["y", "x"]), ("shape", ["diamond", "square"])];

/// The word that a parameter's value stands for, if it is not a number.
pub(super) fn word(name: &str, value: f64) -> Option<&'static str> {
    WORDS.iter().find(|(known, _)| *known == name).map(|(_, words)| words[value as usize])
}

/// The kind of surface that a projection draws on, which decides how it is cut and fitted to a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Family {
    /// Straight meridians and parallels.
    Cylindrical,
    /// A cylinder round a meridian.
    Transverse,
    /// Straight parallels.
    Pseudocylindrical,
    /// Curved meridians and parallels.
    Lenticular,
    /// Parallels are arcs round one point.
    Conic,
    /// Parallels are arcs round one point, and meridians are curved.
    Pseudoconic,
    /// True directions from the centre. It has a horizon, or an antipode, and no cut.
    Azimuthal,
    /// The whole globe in a square.
    Square,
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

impl Limits {
    pub(super) const fn north_of(customary: f64, furthest: f64) -> Self {
        Self { customary: [customary, 90.0], furthest: [furthest, 90.0] }
    }

    pub(super) const fn band(customary: f64, furthest: f64) -> Self {
        Self { customary: [-customary, customary], furthest: [-furthest, furthest] }
    }
}

/// Where an interrupted map is cut: for each lobe from the west, its central meridian and its eastern side, in degrees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lobes {
    pub south: &'static [[f64; 2]],
    pub north: &'static [[f64; 2]],
    /// The cuts are closed nearer to the equator than this.
    pub slit_latitude: f64,
    /// The formula puts each lobe in place itself, and the northern ones join with no gap.
    pub is_folded: bool,
}

impl Lobes {
    pub(super) const fn new(south: &'static [[f64; 2]], north: &'static [[f64; 2]]) -> Self {
        Self { south, north, slit_latitude: 0.0, is_folded: false }
    }
}

/// What a projection does when it is given an ellipsoid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum OnEllipsoid {
    /// As in PROJ, it draws the sphere whose radius is the semi-major axis.
    Ignores,
    Uses(&'static Formula),
    /// PROJ has a formula for it that is not here.
    Refuses,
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
    #[serde(serialize_with = "with_words")]
    pub parameters: &'static [(&'static str, f64)],
    #[serde(skip)]
    pub(crate) formula: &'static Formula,
    #[serde(skip)]
    pub(crate) limits: fn(Parameters) -> Limits,
    #[serde(skip)]
    pub(crate) lobes: Lobes,
    /// How the chart is turned, after `lon_0`.
    #[serde(skip)]
    pub(crate) turn: fn(Parameters) -> Center,
    #[serde(rename = "ellipsoidal", serialize_with = "as_whether_used")]
    pub(crate) on_ellipsoid: OnEllipsoid,
}

fn with_words<S: Serializer>(parameters: &[(&str, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    let json = |name, value| word(name, value).map_or(value.into(), serde_json::Value::from);
    serializer.collect_seq(parameters.iter().map(|&(name, value)| (name, json(name, value))))
}

fn as_whether_used<S: Serializer>(on_ellipsoid: &OnEllipsoid, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(matches!(on_ellipsoid, OnEllipsoid::Uses(_)))
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Entry {
    pub(super) const fn new(
        formula: &'static Formula,
        title: &'static str,
        family: Family,
        property: Property,
    ) -> Self {
        Self {
            name: formula.name,
            title,
            aliases: &[],
            family,
            property,
            parameters: &[],
            formula,
            limits: |_| Limits::band(90.0, 90.0),
            lobes: Lobes::new(&[[0.0, 180.0]], &[[0.0, 180.0]]),
            turn: |_| Center::default(),
            on_ellipsoid: OnEllipsoid::Ignores,
        }
    }

    pub(super) const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub(super) const fn taking(self, parameters: &'static [(&'static str, f64)]) -> Self {
        Self { parameters, ..self }
    }

    pub(super) const fn within(self, limits: fn(Parameters) -> Limits) -> Self {
        Self { limits, ..self }
    }

    pub(super) const fn interrupted(self, name: &'static str, lobes: Lobes) -> Self {
        Self { name, lobes, ..self }
    }

    pub(super) const fn turned(self, turn: fn(Parameters) -> Center) -> Self {
        Self { turn, ..self }
    }

    pub(super) const fn ellipsoidal(self, formula: &'static Formula) -> Self {
        Self { on_ellipsoid: OnEllipsoid::Uses(formula), ..self }
    }

    pub(super) const fn spheres_only(self) -> Self {
        Self { on_ellipsoid: OnEllipsoid::Refuses, ..self }
    }

    /// Whether it has a formula for ellipsoids.
    pub fn is_ellipsoidal(&self) -> bool {
        matches!(self.on_ellipsoid, OnEllipsoid::Uses(_))
    }

    /// Its parameters and their defaults as a PROJ string has them, to seven digits.
    pub fn defaults(&self) -> String {
        let term = |&(name, value): &(&str, f64)| match word(name, value) {
            Some(word) => format!("+{name}={word}"),
            None if value.fract() == 0.0 => format!("+{name}={value}"),
            None => format!("+{name}={}", value as f32),
        };
        self.parameters.iter().map(term).collect::<Vec<_>>().join(" ")
    }

    /// Its name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }
}
