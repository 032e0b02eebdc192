//! Reads and writes projections as names and PROJ strings.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::{CATALOGUE, Entry, Family, Projection};
use crate::error::suggestion;
use crate::{Error, Result};

const AUTO: &str = "auto";
const TAKEN_BY_ALL: [&str; 5] = ["R", "lon_0", "x_0", "y_0", "to_meter"];
/// PROJ takes these for any projection and ignores them where they mean nothing, so stored strings are full of them.
const HARMLESS_WHEN: [(&str, f64); 3] = [("lat_0", 0.0), ("lat_ts", 0.0), ("k_0", 1.0)];
const IGNORED: [&str; 5] = ["no_defs", "type", "wktext", "towgs84", "nadgrids"];
const UNITS: [(&str, f64); 5] = [("m", 1.0), ("km", 1e3), ("ft", 0.3048), ("us-ft", 1200.0 / 3937.0), ("mi", 1609.344)];
/// Semi-major and semi-minor axes, by the names of `+ellps` and `+datum`. The first is PROJ's default.
const FIGURES: [(&str, [f64; 2]); 4] = [
    ("GRS80", [6_378_137.0, 6_356_752.314_140]),
    ("NAD83", [6_378_137.0, 6_356_752.314_140]),
    ("WGS84", [6_378_137.0, 6_356_752.314_245]),
    ("sphere", [6_370_997.0; 2]),
];

impl FromStr for Projection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.contains('=') {
            parse(text).map_err(|cause| Error::Usage(format!("in the projection `{text}`: {cause}")))
        } else if text.eq_ignore_ascii_case(AUTO) {
            Ok(Self { is_adaptive: true, ..Self::named("hammer") })
        } else if text.to_lowercase().starts_with("epsg:") {
            Err(Error::Usage(format!("maps cannot be drawn in {text}; give a name or a spherical PROJ string")))
        } else {
            find(text).map(Self::from).map_err(Error::Usage)
        }
    }
}

impl fmt::Display for Projection {
    /// The shortest text that parses to the same projection.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.entry.aliases.first() {
            _ if self.is_adaptive => formatter.write_str(AUTO),
            alias if self.is_bare() => formatter.write_str(alias.unwrap_or(&self.entry.name)),
            _ => {
                write!(formatter, "+proj={}", self.entry.name)?;
                self.given.iter().try_for_each(|(name, value)| write!(formatter, " +{name}={value}"))
            }
        }
    }
}

fn find(name: &str) -> Result<&'static Entry, String> {
    let plain = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
    let wanted = plain(name);
    CATALOGUE.iter().find(|entry| entry.names().any(|known| plain(known) == wanted)).ok_or_else(|| {
        let hint = suggestion(name, CATALOGUE.iter().flat_map(Entry::names).chain([AUTO]));
        format!("there is no projection `{name}`{hint} (`terrella projections` lists them)")
    })
}

fn parse(text: &str) -> Result<Projection, String> {
    let words = text.split_whitespace().map(|word| word.trim_start_matches('+'));
    let mut words: BTreeMap<_, _> = words.map(|word| word.split_once('=').unwrap_or((word, ""))).collect();
    let entry = find(words.remove("proj").ok_or("+proj is missing")?)?;
    let mut projection = Projection::from(entry).with(&[("R", radius(&mut words, entry)?)]);
    if let Some(name) = words.remove("units").filter(|name| *name != "m") {
        let unit = UNITS.iter().find(|(known, _)| *known == name);
        projection.given.insert("to_meter", unit.ok_or(format!("+units={name} is not known; use +to_meter"))?.1);
    }
    for (name, value) in words.into_iter().filter(|(name, _)| !IGNORED.contains(name)) {
        let name = if name == "k" { "k_0" } else { name };
        let taken = || entry.parameters.iter().map(|(known, _)| *known).chain(TAKEN_BY_ALL);
        match taken().find(|known| *known == name) {
            Some(known) => _ = projection.given.insert(known, number(name, value)?),
            None if value.parse().is_ok_and(|value| HARMLESS_WHEN.contains(&(name, value))) => {}
            None => {
                return Err(format!(
                    "{} takes +{}, but not +{name}",
                    entry.name,
                    taken().collect::<Vec<_>>().join(", +")
                ));
            }
        }
    }
    complete(&mut projection);
    check(&projection).map(|()| projection)
}

fn number(name: &str, text: &str) -> Result<f64, String> {
    let value = text.parse().ok().filter(|value: &f64| value.abs() < 1e15);
    match value.ok_or(format!("+{name} needs a decimal number, not `{text}`"))? {
        latitude if name.starts_with("lat_") && latitude.abs() > 90.0 => Err(format!("+{name} must be within ±90")),
        size if size < 1e-9 && ["R", "a", "b", "h", "k_0", "to_meter", "W", "M"].contains(&name) => {
            Err(format!("+{name} must be above 0"))
        }
        value => Ok(value),
    }
}

/// Takes out the words that give the Earth's figure. As in PROJ, a formula for spheres uses the semi-major axis.
fn radius(words: &mut BTreeMap<&str, &str>, entry: &Entry) -> Result<f64, String> {
    let [radius, major, minor] =
        ["R", "a", "b"].map(|name| words.remove(name).map(|text| number(name, text)).transpose());
    let [ellipsoid, datum] = ["ellps", "datum"].map(|name| words.remove(name));
    let axes = match (radius?, major?, ellipsoid.or(datum)) {
        (Some(radius), ..) => [radius; 2],
        (None, Some(major), None) => [major, minor?.unwrap_or(major)],
        (None, major, name) => {
            let name = name.unwrap_or(FIGURES[0].0);
            let figure = FIGURES.iter().find(|(known, _)| *known == name);
            let [a, b] = figure.ok_or(format!("the figure {name} is not supported; give a sphere with +R"))?.1;
            major.map_or([a, b], |major| [major, major * b / a])
        }
    };
    if axes[0] != axes[1] && entry.differs_on_ellipsoid {
        return Err(format!(
            "this means {} on an ellipsoid, and maps are drawn on a sphere; add +R=6371008.8",
            entry.name
        ));
    }
    Ok(axes[0])
}

/// Fills in what PROJ infers from the parameters that are given.
fn complete(projection: &mut Projection) {
    let given = &mut projection.given;
    let first = given.get("lat_1").copied();
    if projection.entry.name == "lcc"
        && !given.contains_key("lat_2")
        && let Some(first) = first
    {
        given.insert("lat_2", first);
        given.entry("lat_0").or_insert(first);
    } else if projection.entry.family == Family::Conic && (first.is_some() || given.contains_key("lat_2")) {
        given.entry("lat_1").or_insert(0.0);
        given.entry("lat_2").or_insert(0.0);
    }
    // A latitude of true scale overrides the scale factor.
    let is_off_pole = projection.entry.name == "stere" && given.get("lat_0").is_none_or(|lat| lat.abs() < 90.0);
    if !is_off_pole && given.get("lat_ts").is_some_and(|lat| lat.abs() < 90.0) {
        given.remove("k_0");
    }
}

fn check(projection: &Projection) -> Result<(), String> {
    let parameters = projection.parameters();
    let is_at_pole = |name| projection.value(name).is_some_and(|lat: f64| lat.abs() > 89.999);
    match projection.entry.name {
        "lcc" if (parameters.lat_1 + parameters.lat_2).abs() < 0.01 => {
            Err("parallels on both sides of the equator make a cylinder; use +proj=merc".into())
        }
        "lcc" if is_at_pole("lat_1") || is_at_pole("lat_2") => {
            Err("a parallel at a pole makes a plane; use +proj=stere".into())
        }
        "merc" | "eqc" if is_at_pole("lat_ts") => Err("+lat_ts cannot be at a pole".into()),
        "hammer" if parameters.W >= 1.0 => Err("+W must be below 1; at 1 the projection is +proj=laea".into()),
        _ => Ok(()),
    }
}
