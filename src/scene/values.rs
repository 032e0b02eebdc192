//! The values of options, as they are typed and as scene files hold them.

use std::fmt::{self, Display};
use std::str::FromStr;

use glam::DVec2;
use serde::de::{self, Deserialize, Deserializer};
use serde::{Serialize, Serializer};

use crate::graphic::{Color, LONGEST_SIDE};
use crate::projection::{Extent, Projection};
use crate::query::Filter;
use crate::scale::Classify;
use crate::source::raster::Levels;
use crate::sphere::{Center, Region};
use crate::{Error, Result};

/// An image's width in pixels, and its height unless that is to suit the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Size {
    pub width: u32,
    pub height: Option<u32>,
}

/// A width on paper in millimetres, and a height unless that is to suit the frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct PrintSize {
    pub width: f64,
    pub height: Option<f64>,
}

/// The spacing of meridians and parallels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Graticule {
    /// There are none.
    None,
    /// Degrees, from 0.1 to 180.
    Every(f64),
}

fn invalid<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Usage(cause.into()))
}

fn numbers<T: FromStr>(text: &str) -> Option<Vec<T>> {
    // Text copied from a document often has a typographic minus.
    let is_finite = |part: &String| part.parse().is_ok_and(f64::is_finite);
    text.split(',').map(|part| Some(part.trim().replace('−', "-")).filter(is_finite)?.parse().ok()).collect()
}

/// Exactly `N` numbers with commas between.
pub(super) fn list<T: FromStr, const N: usize>(text: &str) -> Result<[T; N]> {
    numbers(text)
        .and_then(|numbers| numbers.try_into().ok())
        .map_or_else(|| invalid(format!("give {N} numbers with commas between")), Ok)
}

pub(super) fn projections(text: &str) -> Result<Vec<Projection>> {
    text.split(',').map(str::parse).collect()
}

impl FromStr for Center {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let angles: Vec<f64> = numbers(text).filter(|angles| angles.len() <= 3).unwrap_or_default();
        let [lon, lat, roll] = [0, 1, 2].map(|index| angles.get(index).map_or(0.0, |angle| angle % 360.0));
        match angles.get(1) {
            _ if angles.is_empty() => invalid("give LON, LON,LAT or LON,LAT,ROLL in degrees, such as 150,20"),
            Some(lat) if lat.abs() > 90.0 => invalid(format!("a latitude cannot be {lat}; longitude comes first")),
            _ => Ok(Self { lon, lat, roll }),
        }
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let [west, south, east, north] = list(text)?;
        let region = Self { west, south, east, north };
        if !(-90.0 <= south && south < north && north <= 90.0) {
            return invalid("give W,S,E,N in degrees, with south below north and both within ±90");
        }
        if region.size().x == 0.0 || west.abs().max(east.abs()) > 720.0 {
            return invalid("west and east must be different longitudes");
        }
        Ok(region)
    }
}

impl FromStr for Extent {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let [west, south, east, north] = list(text)?;
        let extent = Self { min: DVec2::new(west, south), max: DVec2::new(east, north) };
        if extent.size().min_element() > 0.0 {
            Ok(extent)
        } else {
            invalid("XMIN must be below XMAX, and YMIN below YMAX")
        }
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides = numbers(&text.replace(['x', 'X', '×'], ","))
            .filter(|sides| sides.iter().all(|side| (1..=LONGEST_SIDE).contains(side)));
        match sides.as_deref() {
            Some(&[width]) => Ok(Self { width, height: None }),
            Some(&[width, height]) => Ok(Self { width, height: Some(height) }),
            _ => invalid(format!("give a width, or WIDTHxHEIGHT, in pixels from 1 to {LONGEST_SIDE}")),
        }
    }
}

impl Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.width)?;
        self.height.map_or(Ok(()), |height| write!(formatter, "x{height}"))
    }
}

impl FromStr for PrintSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase();
        let sides = [("mm", 1.0), ("cm", 10.0), ("in", 25.4)].into_iter().find_map(|(unit, millimetres)| {
            let sides: Vec<f64> =
                numbers(&text.strip_suffix(unit)?.replace(unit, "").replace(',', ".").replace(['x', '×'], ","))?;
            Some(Vec::from_iter(sides.iter().map(|side| side * millimetres)))
        });
        match sides.filter(|sides| sides.iter().all(|side| (5.0..=1e4).contains(side))).as_deref() {
            Some(&[width]) => Ok(Self { width, height: None }),
            Some(&[width, height]) => Ok(Self { width, height: Some(height) }),
            _ => invalid("give a width, or WIDTHxHEIGHT, and a unit, such as 180mm, 18x12cm or 7in, from 5 mm to 10 m"),
        }
    }
}

impl FromStr for Graticule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match list(text) {
            Ok([step]) if (0.1..=180.0).contains(&step) => Ok(Self::Every(step)),
            _ if text.trim().eq_ignore_ascii_case("none") => Ok(Self::None),
            _ => invalid("give degrees from 0.1 to 180, or none"),
        }
    }
}

/// Lets a file give what the command line takes, or the same numbers bare or in an array. Each type comes with
/// the kinds of JSON that its schema allows.
macro_rules! stored {
    ($($ty:ty, $kinds:tt: |$value:ident| $form:expr;)+) => {$(
        impl schemars::JsonSchema for $ty {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($ty).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": $kinds })
            }
        }

        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $form.serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = toml::Value::deserialize(deserializer)?;
                // A list of one level is not an interval.
                let is_one_level = stringify!($ty) == "Levels" && value.as_array().is_some_and(|levels| levels.len() == 1);
                (typed(&value) + if is_one_level { "," } else { "" }).parse().map_err(de::Error::custom)
            }
        }
    )+};
}

stored! {
    Projection, ["string"]: |projection| projection.to_string();
    Color, ["string"]: |color| color.to_string();
    Filter, ["string"]: |filter| filter.to_string();
    Classify, ["string", "number", "array"]: |classify| classify.to_string();
    Levels, ["string", "number", "array"]: |levels| levels.to_string();
    Size, ["string", "integer", "array"]: |size| size.to_string();
    PrintSize, ["string"]: |size| format!("{}{}mm", size.width, size.height.map(|height| format!("x{height}")).unwrap_or_default());
    Center, ["string", "number", "array"]: |center| [center.lon, center.lat, center.roll][..if center.roll == 0.0 { 2 } else { 3 }];
    Region, ["string", "array"]: |region| [region.west, region.south, region.east, region.north];
    Extent, ["string", "array"]: |extent| [extent.min.x, extent.min.y, extent.max.x, extent.max.y];
    Graticule, ["string", "number"]: |graticule| if let Graticule::Every(step) = *graticule { toml::Value::from(step) } else { "none".into() };
}

/// A value as it would be typed on the command line.
pub(super) fn typed(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(items) => items.iter().map(typed).collect::<Vec<_>>().join(","),
        toml::Value::Float(number) => number.to_string(),
        other => other.to_string(),
    }
}
