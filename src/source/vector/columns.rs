//! Finds the columns of a table that say where its rows are.

use super::{Options, Parsed, Refusal, text};
use crate::error::suggestion;
use crate::sphere::Edges;

/// Names for longitudes and for latitudes. Those of a later pair count only if no earlier pair is found.
const NAMES: [[&[&str]; 2]; 2] = [
    [
        &[
            "longitude",
            "lon",
            "lng",
            "long",
            "longitud",
            "longitudine",
            "längengrad",
            "länge",
            "decimallongitude",
            "intptlong",
            "intptlon",
            "经度",
            "経度",
            "долгота",
        ],
        &[
            "latitude",
            "lat",
            "latitud",
            "latitudine",
            "breitengrad",
            "breite",
            "decimallatitude",
            "intptlat",
            "纬度",
            "緯度",
            "широта",
        ],
    ],
    [&["x", "easting", "eastings", "xcoord", "xcoordinate"], &["y", "northing", "northings", "ycoord", "ycoordinate"]],
];

/// What names say of a flow's origin, and of its destination.
const ENDS: [&[&str]; 2] = [
    &["origin", "orig", "o", "from", "start", "source", "src", "departure", "dep", "begin", "1"],
    &["destination", "dest", "dst", "d", "to", "end", "target", "arrival", "arr", "2"],
];

/// Letters of a name that are looked at. Any row may be tried as a header, and its cells may be whole polygons.
const LONGEST_NAME: usize = 80;

const GEOMETRY_NAMES: [&str; 6] = ["wkt", "geometry", "geom", "thegeom", "wktgeom", "wkbgeometry"];

/// Where a table keeps its geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// The columns of longitude and latitude, or of easting and northing.
    Pair(usize, usize),
    /// A column of whole geometries.
    Geometry(usize),
    /// Such a pair for the origin of a line, and one for its destination.
    Flow([[usize; 2]; 2]),
    /// The table is read only for its attributes.
    Nowhere,
}

impl Location {
    #[cfg(feature = "parquet")]
    pub fn uses(self, column: usize) -> bool {
        match self {
            Self::Pair(lon, lat) => [lon, lat].contains(&column),
            Self::Geometry(geometry) => geometry == column,
            Self::Flow(ends) => ends.as_flattened().contains(&column),
            Self::Nowhere => false,
        }
    }

    pub fn edges(self) -> Edges {
        if matches!(self, Self::Flow(_)) { Edges::Geodesic } else { Edges::Straight }
    }
}

/// The columns that the options name, or else those with the usual names. `holds_geometry` says whether a column's
/// values look like geometries, if it has any.
pub fn find(
    names: &[&str],
    holds_geometry: impl Fn(usize) -> Option<bool>,
    options: &Options,
) -> Result<Location, Refusal> {
    let chosen = |wanted: &Option<String>| wanted.as_ref().map(|wanted| named(names, wanted, "column")).transpose();
    let (lon, lat) = (chosen(&options.lon)?, chosen(&options.lat)?);
    let words: Vec<_> = names.iter().map(|name| words(name)).collect();
    let geometries = || (0..names.len()).filter(|_| lon.is_none() && lat.is_none());
    if let Some(column) =
        geometries().find(|&column| is_geometry_name(names[column]) && holds_geometry(column) != Some(false))
    {
        return Ok(Location::Geometry(column));
    }

    if let Some(flow) = flow(&words).filter(|_| lon.is_none() && lat.is_none()) {
        return Ok(flow);
    }

    // A whole name, such as `lon`, outranks a name that only has the word, such as `pickup_lon`.
    let candidates = |usual: &[&str]| {
        let matching =
            |test: &dyn Fn(&[String]) -> bool| (0..names.len()).filter(|&at| test(&words[at])).collect::<Vec<_>>();
        let whole = matching(&|words| usual.contains(&words.concat().as_str()));
        if whole.is_empty() {
            matching(&|words| words.iter().any(|word| usual.contains(&word.as_str())))
        } else {
            whole
        }
    };
    for [lon_names, lat_names] in NAMES {
        let lons = lon.map_or_else(|| candidates(lon_names), |column| vec![column]);
        let lats = lat.map_or_else(|| candidates(lat_names), |column| vec![column]);
        match (&lons[..], &lats[..]) {
            (&[lon], &[lat]) if lon != lat => return Ok(Location::Pair(lon, lat)),
            ([], _) | (_, []) | ([_], [_]) => {}
            _ => {
                let choices = list(lons.iter().chain(&lats).map(|&column| names[column]));
                return Err(
                    format!("several columns may hold coordinates ({choices}); choose with --lon and --lat").into()
                );
            }
        }
    }
    geometries().find(|&column| holds_geometry(column) == Some(true)).map(Location::Geometry).ok_or_else(|| {
        let names = list(names.iter().copied());
        let cause = format!(
            "no columns of longitude and latitude, or of WKT, are among {names}; \
             name them with --lon and --lat, or give the table to shapes with --join"
        );
        Refusal { cause, lacks_coordinates: true }
    })
}

/// The columns of a flow, such as `lon1` or `origin_airport_lat`, unless each row has a place of its own too.
fn flow(words: &[Vec<String>]) -> Option<Location> {
    let names: Vec<_> = words.iter().map(|words| words.concat()).collect();
    let only = |end: usize, usual: &[&str]| {
        let says_end = |rest: Option<&str>| rest.is_some_and(|rest| ENDS[end].contains(&rest));
        let mut found = (0..names.len()).filter(|&at| {
            usual.iter().any(|axis| {
                says_end(names[at].strip_prefix(axis))
                    || says_end(names[at].strip_suffix(axis))
                    || words[at].iter().any(|word| word == axis) && end_among(&words[at]) == Some(end)
            })
        });
        found.next().filter(|_| found.next().is_none())
    };
    NAMES.into_iter().take_while(|[lons, _]| !names.iter().any(|name| lons.contains(&name.as_str()))).find_map(
        |[lons, lats]| Some(Location::Flow([[only(0, lons)?, only(0, lats)?], [only(1, lons)?, only(1, lats)?]])),
    )
}

/// 0 if a name speaks of an origin, and 1 if of a destination.
pub fn flow_end(name: &str) -> Option<usize> {
    end_among(&words(name))
}

fn end_among(words: &[String]) -> Option<usize> {
    words.iter().find_map(|word| ENDS.iter().position(|end| end.contains(&word.as_str())))
}

/// Whether this is a usual name for a column of geometries.
pub fn is_geometry_name(name: &str) -> bool {
    GEOMETRY_NAMES.contains(&words(name).concat().as_str())
}

/// The index of a name, or else of one that differs only in letter case. `noun` is what the names are of.
pub fn named(names: &[&str], wanted: &str, noun: &str) -> Parsed<usize> {
    let in_any_case = || names.iter().position(|name| name.to_lowercase() == wanted.to_lowercase());
    names.iter().position(|name| *name == wanted).or_else(in_any_case).ok_or_else(|| {
        let hint = suggestion(wanted, names.iter().copied());
        let known =
            if names.is_empty() { "nor any other".into() } else { format!("only {}", list(names.iter().copied())) };
        format!("it has no {noun} `{wanted}`, {known}{hint}")
    })
}

/// The words of a name in lower case: `pickupLon (deg)` has three.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars().take(LONGEST_NAME) {
        if follows_lower_case && !letter.is_lowercase() {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.take(40).map(|name| format!("`{}`", text::excerpt(name))).collect::<Vec<_>>().join(", ")
}
