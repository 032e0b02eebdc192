//! The Earth's shape and datum, as the words of a PROJ string give them.

use std::collections::BTreeMap;

use super::crs::Crs;
use super::entry::{Entry, OnEllipsoid};
use super::parse::number;

const SHAPE_WORDS: [&str; 7] = ["R", "a", "b", "rf", "f", "ellps", "R_A"];
const DATUM_WORDS: [&str; 3] = ["datum", "towgs84", "nadgrids"];
/// The formulas' series are sized for the Earth. This much admits Mars.
const MOST_FLATTENING: f64 = 1.0 / 150.0;

/// Whatever a radius alone does not say.
#[derive(Clone, Debug)]
pub(super) struct Figure {
    /// As a PROJ string has them.
    pub words: String,
    /// The squared eccentricity, or 0 if the projection takes no notice of it.
    pub es: f64,
    /// The datum's own longitudes and latitudes, if they are not those of WGS 84.
    pub datum: Option<Crs>,
}

impl PartialEq for Figure {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
    }
}

/// Takes out the words that give the figure. Returns the semi-major axis, and the rest unless it is a plain sphere.
pub(super) fn take(words: &mut BTreeMap<&str, &str>, entry: &Entry) -> Result<(f64, Option<Figure>), String> {
    let names = SHAPE_WORDS.into_iter().chain(DATUM_WORDS);
    let mut own: BTreeMap<_, _> = names.filter_map(|name| Some((name, words.remove(name)?))).collect();
    if !["R", "a", "ellps", "datum"].iter().any(|name| own.contains_key(name)) {
        own.insert("ellps", "GRS80");
    }
    let term = |(name, value): (&&str, &&str)| format!("+{name}={value}").trim_end_matches('=').to_owned();
    let words = own.iter().map(term).collect::<Vec<_>>().join(" ");
    let has_datum = DATUM_WORDS.iter().any(|name| own.contains_key(name));
    let (major, flattening) = shape(&own)?;
    let datum = has_datum.then(|| geographic(&words)).transpose()?.filter(|datum| !datum.is_wgs84());
    let es = match entry.on_ellipsoid {
        _ if flattening == 0.0 => 0.0,
        OnEllipsoid::Ignores => 0.0,
        OnEllipsoid::Uses(_) if (0.0..=MOST_FLATTENING).contains(&flattening) => flattening * (2.0 - flattening),
        OnEllipsoid::Uses(_) => return Err(format!("the flattening must be from 0 to 1/150, not {flattening:.4}")),
        OnEllipsoid::Refuses => {
            return Err(format!("{} is drawn only on a sphere, not on an ellipsoid; give +R=6371008.8", entry.name));
        }
    };
    Ok((major, (es > 0.0 || datum.is_some()).then_some(Figure { words, es, datum })))
}

/// Degrees east of Greenwich, for the value of `+pm`.
pub(super) fn prime_meridian(value: &str) -> Result<f64, String> {
    let named = |_| geographic(&format!("+ellps=GRS80 +pm={value}")).map(|system| system.prime_meridian());
    number("pm", value).or_else(named).map_err(|_| format!("+pm={value} is not known; give it in degrees"))
}

fn geographic(words: &str) -> Result<Crs, String> {
    Crs::parse(&format!("+proj=longlat {words}"))
}

/// The semi-major axis and the flattening.
fn shape(words: &BTreeMap<&str, &str>) -> Result<(f64, f64), String> {
    let given = |name| words.get(name).map(|text| number(name, text)).transpose();
    if let Some(radius) = given("R")? {
        return Ok((radius, 0.0));
    }
    let named = ["ellps", "datum"].into_iter().find_map(|key| Some((key, words.get(key)?))).map(|(key, name)| {
        let system = geographic(&format!("+{key}={name}"));
        system.map(|system| system.semi_axes()).map_err(|_| format!("+{key}={name} is not known; give +a and +rf"))
    });
    let [named_major, named_minor] = named.transpose()?.unwrap_or([1.0; 2]);
    let major = given("a")?.unwrap_or(named_major);
    let from_minor = given("b")?.map(|minor| 1.0 - minor / major);
    let flattening = given("rf")?.map(f64::recip).or(given("f")?).or(from_minor);
    let flattening = flattening.unwrap_or(1.0 - named_minor / named_major);
    if words.contains_key("R_A") {
        // The sphere of equal area, by the series that PROJ uses.
        let es = flattening * (2.0 - flattening);
        return Ok((major * (1.0 - es * (1.0 / 6.0 + es * (17.0 / 360.0 + es * 67.0 / 3024.0))), 0.0));
    }
    Ok((major, flattening))
}
