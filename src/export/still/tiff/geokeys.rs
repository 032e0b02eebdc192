//! GeoTIFF's fields for an image's place and coordinate system.
//!
//! GeoKeys have no code for Equal Earth, a turned globe and much else. Such a system travels as WKT in a citation, the
//! way ArcGIS writes its own, and the WKT carries the PROJ string in an extension that GDAL obeys.

use glam::UVec2;

use super::directory::Field;
use crate::export::Georeference;

const MODEL_PIXEL_SCALE: u16 = 33550;
const MODEL_TIEPOINT: u16 = 33922;
const KEY_DIRECTORY: u16 = 34735;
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
    let mut fields = vec![
        Field::doubles(MODEL_PIXEL_SCALE, &[pixel.x, pixel.y, 0.0]),
        Field::doubles(MODEL_TIEPOINT, &[0.0, 0.0, 0.0, left, top, 0.0]),
    ];
    let is_geographic = matches!(parameter(&place.proj, "proj"), Some("longlat" | "latlong"));
    match place.epsg.filter(|code| (1024..USER_DEFINED).contains(code)) {
        Some(code) if is_geographic => fields.push(key_directory(GEOGRAPHIC, [GEODETIC_CRS_KEY, 0, 1, code])),
        Some(code) => fields.push(key_directory(PROJECTED, [PROJECTED_CRS_KEY, 0, 1, code])),
        None => {
            let citation = format!("ESRI PE String = {}|", wkt(&place.proj));
            fields.push(key_directory(USER_DEFINED, [PROJECTED_CITATION_KEY, ASCII_PARAMS, citation.len() as u16, 0]));
            fields.push(Field::ascii(ASCII_PARAMS, &citation));
        }
    }
    fields
}

/// A key is its name, the field that holds its value (0 for the key itself), a count, and the value or its index.
fn key_directory(model: u16, system_key: [u16; 4]) -> Field {
    let version_and_count = [1, 1, 0, 3];
    let keys = [version_and_count, [MODEL_TYPE_KEY, 0, 1, model], [RASTER_TYPE_KEY, 0, 1, PIXEL_IS_AREA], system_key];
    Field::shorts(KEY_DIRECTORY, keys.as_flattened())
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
