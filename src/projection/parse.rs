//! Reads and writes projections as names, PROJ strings and codes.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::crs::Registered;
use super::entry::{WORDS, word};
use super::{CATALOGUE, Entry, Family, Projection, figure};
use crate::error::suggestion;
use crate::sphere::wrapped;
use crate::{Error, Result};

type Words<'a> = BTreeMap<&'a str, &'a str>;

const AUTO: &str = "auto";
const TAKEN_BY_ALL: [&str; 5] = ["R", "lon_0", "x_0", "y_0", "to_meter"];
/// PROJ takes these for any projection and ignores them where they mean nothing, so stored strings are full of them.
const HARMLESS_WHEN: [(&str, f64); 3] = [("lat_0", 0.0), ("lat_ts", 0.0), ("k_0", 1.0)];
const IGNORED: [&str; 5] = ["no_defs", "type", "wktext", "vunits", "geoidgrids"];
const POSITIVE: [&str; 9] = ["R", "a", "b", "rf", "h", "k_0", "to_meter", "W", "M"];
const GEOGRAPHIC: [&str; 4] = ["longlat", "latlong", "lonlat", "latlon"];
pub(super) const UTM_SCALE: f64 = 0.9996;
pub(super) const UTM_EASTING: f64 = 5e5;

impl FromStr for Projection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.contains('=') {
            parse(text).map_err(|cause| Error::Usage(format!("in the projection `{text}`: {cause}")))
        } else if text.eq_ignore_ascii_case(AUTO) {
            Ok(Self { is_adaptive: true, ..Self::named("hammer") })
        } else if text.contains(':') {
            from_code(&text.to_uppercase().replace(' ', ""))
                .map_err(|cause| Error::Usage(format!("maps cannot be drawn in {text}: {cause}")))
        } else {
            find(text).map(Self::from).map_err(Error::Usage)
        }
    }
}

impl fmt::Display for Projection {
    /// The shortest text that parses to the same projection.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(registered) = &self.registered {
            return formatter.write_str(registered.code);
        }
        match self.entry.aliases.first() {
            _ if self.is_adaptive => formatter.write_str(AUTO),
            alias if self.is_bare() => formatter.write_str(alias.unwrap_or(&self.entry.name)),
            _ => {
                write!(formatter, "+proj={}", self.entry.name)?;
                self.given.iter().try_for_each(|(&name, &value)| match (word(name, value), &self.figure) {
                    (Some(word), _) => write!(formatter, " +{name}={word}"),
                    (_, Some(figure)) if name == "R" => write!(formatter, " {}", figure.words),
                    _ => write!(formatter, " +{name}={value}"),
                })
            }
        }
    }
}

fn from_code(code: &str) -> Result<Projection, String> {
    let registered = Registered::find(code).ok_or("it is not a known code, as EPSG:3857 and ESRI:54030 are")?;
    if registered.degrees_per_unit != 1.0 {
        return Err("its angles are not in degrees".into());
    }
    let name = registered.definition.split(' ').find_map(|word| word.strip_prefix("+proj=")).unwrap_or_default();
    find(row_name(name)).map_err(|_| format!("its projection, `{name}`, is not supported"))?;
    let projection = parse(&registered.definition)?;
    Ok(Projection { registered: Some(Arc::new(registered)), ..projection })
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
    let mut words: Words = words.map(|word| word.split_once('=').unwrap_or((word, ""))).collect();
    words.retain(|name, value| !IGNORED.contains(name) && (*name, *value) != ("axis", "enu"));
    let mut projection = start(&mut words)?;
    let prime_meridian = words.remove("pm").map(figure::prime_meridian).transpose()?;
    if let Some(name) = words.remove("units").filter(|name| *name != "m") {
        let unit = proj4rs::units::find_units(name).ok_or(format!("+units={name} is not known; use +to_meter"))?;
        projection.given.insert("to_meter", unit.to_meter);
    }
    let entry = projection.entry;
    let mut taken: Vec<_> = entry.parameters.iter().map(|(known, _)| *known).collect();
    taken.retain(|name| !TAKEN_BY_ALL.contains(name));
    taken.extend(TAKEN_BY_ALL);
    for (name, value) in words {
        let name = if name == "k" { "k_0" } else { name };
        match taken.iter().find(|known| **known == name) {
            Some(known) => _ = projection.given.insert(known, number(name, value)?),
            None if value.parse().is_ok_and(|value| HARMLESS_WHEN.contains(&(name, value))) => {}
            None => return Err(format!("{} takes +{}, but not +{name}", entry.name, taken.join(", +"))),
        }
    }
    if let Some(prime_meridian) = prime_meridian {
        projection.given.insert("lon_0", wrapped(prime_meridian + projection.value("lon_0").unwrap_or(0.0)));
    }
    complete(&mut projection);
    check(&projection).map(|()| projection)
}

/// Some of PROJ's names stand for a row of the catalogue with parameters.
fn row_name(name: &str) -> &str {
    match name {
        "utm" => "tmerc",
        "webmerc" => "merc",
        _ if GEOGRAPHIC.contains(&name) => "eqc",
        _ => name,
    }
}

/// Takes out the projection's name and the Earth's figure.
fn start(words: &mut Words) -> Result<Projection, String> {
    let name = words.remove("proj").ok_or("+proj is missing")?;
    let entry = find(row_name(name))?;
    let (radius, figure) = figure::take(words, entry)?;
    let figure = figure.filter(|_| name != "webmerc").map(Arc::new);
    let projection = Projection { figure, ..Projection::from(entry) }.with(&[("R", radius)]);
    if name == "utm" {
        let zone = words.remove("zone").and_then(|zone| zone.parse().ok()).filter(|zone: &u8| (1..=60).contains(zone));
        let lon_0 = 6.0 * f64::from(zone.ok_or("utm needs a +zone from 1 to 60")?) - 183.0;
        let y_0 = words.remove("south").map_or(0.0, |_| 1e7);
        return Ok(projection.with(&[("lon_0", lon_0), ("k_0", UTM_SCALE), ("x_0", UTM_EASTING), ("y_0", y_0)]));
    }
    if GEOGRAPHIC.contains(&name) {
        words.remove("units");
        return Ok(projection.with(&[("to_meter", radius.to_radians())]));
    }
    Ok(projection)
}

pub(super) fn number(name: &str, text: &str) -> Result<f64, String> {
    if let Some((_, words)) = WORDS.iter().find(|(known, _)| *known == name) {
        let place = words.iter().position(|word| *word == text);
        return Ok(place.ok_or(format!("+{name} must be {}, not `{text}`", words.join(" or ")))? as f64);
    }
    let value = text.parse().ok().filter(|value: &f64| value.abs() < 1e15);
    match value.ok_or(format!("+{name} needs a decimal number, not `{text}`"))? {
        angle if (name.starts_with("lat_") || name == "azi") && angle.abs() > 90.0 => {
            Err(format!("+{name} must be within ±90"))
        }
        size if size < 1e-9 && POSITIVE.contains(&name) => Err(format!("+{name} must be above 0")),
        value => Ok(value),
    }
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
    // So cs2cs, GDAL and pyproj read such a string, though the program `proj` takes Winkel's parallel.
    if projection.entry.name == "wintri" {
        given.entry("lat_1").or_insert(0.0);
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
        "merc" | "eqc" | "cea" if is_at_pole("lat_ts") => Err("+lat_ts cannot be at a pole".into()),
        "loxim" | "lagrng" if is_at_pole("lat_1") => Err("+lat_1 cannot be at a pole".into()),
        "lagrng" if parameters.W <= 1.0 => Err("+W must be above 1; at 1 the projection is +proj=stere".into()),
        "hammer" if parameters.W >= 1.0 => Err("+W must be below 1; at 1 the projection is +proj=laea".into()),
        _ => Ok(()),
    }
}
