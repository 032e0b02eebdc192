//! The ways to name a coordinate system: a code, a PROJ string or a datum.

use super::{Crs, registry, term, without, wkt};

/// The names that `+datum` takes besides WGS84, with their EPSG codes.
const PROJ_DATUMS: [(&str, u32); 9] = [
    ("NAD83", 6269),
    ("NAD27", 6267),
    ("GGRS87", 6121),
    ("potsdam", 6314),
    ("carthage", 6223),
    ("hermannskogel", 6312),
    ("ire65", 6299),
    ("nzgd49", 6272),
    ("OSGB36", 6277),
];

impl Crs {
    /// Reads `EPSG:n`, `ESRI:n`, an OGC URN or URL, `CRS84`, a PROJ string, or WKT as a `.prj` file holds it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim_matches(|character: char| character.is_whitespace() || "\u{feff}\0".contains(character));
        if text.contains('[') {
            return wkt::parse(text);
        }
        if text.contains("proj=") {
            return Self::from_proj_string(text);
        }
        let upper = text.to_ascii_uppercase();
        let words: Vec<&str> = upper.split([':', '/', '=', '#', '.', ' ']).filter(|word| !word.is_empty()).collect();
        let authority = words.iter().find(|word| ["EPSG", "ESRI"].contains(word));
        match (authority, words.as_slice()) {
            (_, [.., "CRS84" | "CRS84H"] | ["WGS84"] | ["WGS" | "CRS", "84"]) => Ok(Self::wgs84()),
            (_, [.., "CRS83"]) => Self::from_epsg(4269),
            (_, [.., "CRS27"]) => Self::from_epsg(4267),
            // `EPSG:27700+5701` adds heights, which maps ignore.
            (Some(authority), [.., code]) => {
                Self::from_code(&format!("{authority}:{}", code.split('+').next().unwrap_or(code)))
            }
            (None, [code]) if code.parse::<u32>().is_ok() => Self::from_code(&format!("EPSG:{code}")),
            _ => Err(format!("`{text}` is not a coordinate system; write EPSG:n, ESRI:n, a PROJ string or WKT")),
        }
    }

    /// The system with an EPSG code.
    pub fn from_epsg(code: u32) -> Result<Self, String> {
        Self::from_code(&format!("EPSG:{code}"))
    }

    /// A system from a PROJ string that lacks the Earth's shape, and the EPSG code of a geographic system or a datum.
    pub(crate) fn on_registered_datum(projection: &str, code: u32) -> Result<Self, String> {
        let base = registry::system(&format!("EPSG:{code}"))
            .filter(|entry| term(entry.definition, "proj") == Some("longlat"))
            .or_else(|| registry::datum(code))
            .ok_or_else(|| wkt::unknown_datum(&format!("EPSG:{code}")))?;
        let definition = format!("{projection} {}", without(base.definition, &["proj"]));
        Self::new(&definition, &definition, base.shift, 1.0).map(|crs| crs.on_datum_of(base))
    }

    /// A system from a PROJ string that gives the ellipsoid, and the name of its datum.
    pub(crate) fn on_named_datum(definition: &str, datum: &str) -> Result<Self, String> {
        match registry::datum_named(datum) {
            Some(datum) => Self::new(definition, definition, datum.shift, 1.0).map(|crs| crs.on_datum_of(datum)),
            None if wkt::is_earth_centred(definition) => Self::new(definition, definition, "", 1.0),
            None => Err(wkt::unknown_datum(datum)),
        }
    }

    pub(super) fn from_code(code: &str) -> Result<Self, String> {
        let entry = match code {
            "EPSG:4326" => return Ok(Self::wgs84()),
            "EPSG:900913" | "EPSG:102100" | "ESRI:102100" => registry::system("EPSG:3857"),
            // Many programs write Esri's codes as EPSG's. The two ranges do not overlap.
            _ => registry::system(code).or_else(|| registry::system(&code.replace("EPSG", "ESRI"))),
        };
        let entry = entry.ok_or_else(|| {
            format!("{code} is not a known geographic or projected system; give its PROJ string or WKT with --crs")
        })?;
        Self::new(entry.code, entry.definition, entry.shift, entry.degrees_per_unit).map(|crs| crs.on_datum_of(entry))
    }

    pub(super) fn from_proj_string(text: &str) -> Result<Self, String> {
        let mut definition = without(text, &["towgs84", "nadgrids", "datum", "over"]);
        let mut shift = term(text, "towgs84").unwrap_or_default();
        match term(text, "nadgrids") {
            Some("@null") => shift = "",
            Some(grid) if shift.is_empty() => {
                return Err(format!("grid shifts such as `{grid}` are not supported; use +towgs84 or an EPSG code"));
            }
            _ => {}
        }
        if let Some(name) = term(text, "datum") {
            let datum = match PROJ_DATUMS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
                Some((_, code)) => registry::datum(*code).map(|datum| (datum.definition, datum.shift)),
                None => name.eq_ignore_ascii_case("WGS84").then_some(("+ellps=WGS84", "")),
            };
            let (ellipsoid, datum_shift) = datum.ok_or_else(|| wkt::unknown_datum(name))?;
            if ["ellps", "a", "R"].into_iter().all(|key| term(text, key).is_none()) {
                definition = format!("{definition} {ellipsoid}");
            }
            shift = if shift.is_empty() { datum_shift } else { shift };
        }
        Self::new(text, &definition, shift, 1.0)
    }
}
