//! GeoTIFF's fields for an image's place and coordinate system.
//!
//! GeoKeys have no code for Equal Earth, a turned globe and much else. Such a system travels as WKT in a citation, the
//! way ArcGIS writes its own, and the WKT carries the PROJ string in an extension that GDAL obeys.

use glam::{DAffine2, UVec2};

use super::directory::Field;
use crate::export::Georeference;
use crate::projection::crs::Crs;
use crate::source::raster::GeoKeys;

const MODEL_PIXEL_SCALE: u16 = 33550;
const MODEL_TIEPOINT: u16 = 33922;
const MODEL_TRANSFORMATION: u16 = 34264;
const KEY_DIRECTORY: u16 = 34735;
const DOUBLE_PARAMS: u16 = 34736;
const ASCII_PARAMS: u16 = 34737;

const MODEL_TYPE_KEY: u16 = 1024;
const RASTER_TYPE_KEY: u16 = 1025;
const GEODETIC_CRS_KEY: u16 = 2048;
const PROJECTED_CRS_KEY: u16 = 3072;
const PROJECTED_CITATION_KEY: u16 = 3073;

const PROJECTED: u16 = 1;
const GEOGRAPHIC: u16 = 2;
const PIXEL_IS_AREA: u16 = 1;
const USER_DEFINED: u16 = 32767;

/// In the order of their tags.
pub(super) fn fields(place: &Georeference, size: UVec2) -> Vec<Field> {
    let [left, bottom, right, top] = place.extent;
    let pixel = glam::dvec2(right - left, top - bottom) / size.as_dvec2();
    let transform = DAffine2::from_cols_array(&[pixel.x, 0.0, 0.0, -pixel.y, left, top]);
    encoded(transform, &keys(&place.proj, place.epsg))
}

/// The same for a grid that was read. Its file's own keys, if any, say more than a PROJ string can.
pub(super) fn of_grid(transform: DAffine2, (crs, own): (&Crs, Option<&GeoKeys>)) -> Vec<Field> {
    let epsg = crs.name().strip_prefix("EPSG:").and_then(|code| code.parse().ok()).or(crs.is_wgs84().then_some(4326));
    encoded(transform, own.unwrap_or(&keys(crs.proj_string(), epsg)))
}

/// A key is its name, the field that holds its value (0 for the key itself), a count, and the value or its index.
fn keys(proj: &str, epsg: Option<u16>) -> GeoKeys {
    let is_geographic = matches!(parameter(proj, "proj"), Some("longlat" | "latlong"));
    let (model, system, texts) = match epsg.filter(|code| (1024..USER_DEFINED).contains(code)) {
        Some(code) if is_geographic => (GEOGRAPHIC, [GEODETIC_CRS_KEY, 0, 1, code], String::new()),
        Some(code) => (PROJECTED, [PROJECTED_CRS_KEY, 0, 1, code], String::new()),
        None => {
            let citation = format!("ESRI PE String = {}|", wkt(proj));
            (USER_DEFINED, [PROJECTED_CITATION_KEY, ASCII_PARAMS, citation.len() as u16, 0], citation)
        }
    };
    GeoKeys { entries: vec![[MODEL_TYPE_KEY, 0, 1, model], system], numbers: Vec::new(), texts }
}

/// `transform` counts from the outer corner of the first pixel, whatever the keys say.
fn encoded(transform: DAffine2, keys: &GeoKeys) -> Vec<Field> {
    let [xx, yx, xy, yy, x, y] = transform.to_cols_array();
    let mut fields = if xy == 0.0 && yx == 0.0 && xx > 0.0 && yy < 0.0 {
        vec![
            Field::doubles(MODEL_PIXEL_SCALE, &[xx, -yy, 0.0]),
            Field::doubles(MODEL_TIEPOINT, &[0.0, 0.0, 0.0, x, y, 0.0]),
        ]
    } else {
        let matrix = [[xx, xy, 0.0, x], [yx, yy, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
        vec![Field::doubles(MODEL_TRANSFORMATION, matrix.as_flattened())]
    };
    let others = keys.entries.iter().copied().filter(|[key, ..]| *key != RASTER_TYPE_KEY);
    let mut entries = Vec::from_iter(others.chain([[RASTER_TYPE_KEY, 0, 1, PIXEL_IS_AREA]]));
    entries.sort_unstable();
    let version_and_count = [1, 1, 0, entries.len() as u16];
    fields.push(Field::shorts(KEY_DIRECTORY, &[&version_and_count, entries.as_flattened()].concat()));
    fields.extend((!keys.numbers.is_empty()).then(|| Field::doubles(DOUBLE_PARAMS, &keys.numbers)));
    fields.extend((!keys.texts.is_empty()).then(|| Field::ascii(ASCII_PARAMS, &keys.texts)));
    fields
}

fn wkt(proj: &str) -> String {
    // GDAL takes the Earth's figure from the extension; other readers see this one.
    let figure = parameter(proj, "R").map_or("6378137,298.257223563".into(), |radius| format!("{radius},0"));
    let datum = format!(r#"DATUM["unknown",SPHEROID["unknown",{figure}]]"#);
    let geographic = format!(r#"GEOGCS["unknown",{datum},PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]"#);
    format!(r#"PROJCS["unknown",{geographic},PROJECTION["custom_proj4"],UNIT["metre",1],EXTENSION["PROJ4","{proj}"]]"#)
}

fn parameter<'a>(proj: &'a str, name: &str) -> Option<&'a str> {
    proj.split_whitespace().find_map(|word| word.trim_start_matches('+').strip_prefix(name)?.strip_prefix('='))
}
