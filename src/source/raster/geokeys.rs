//! A GeoTIFF's position: its transform tags, and the keys of OGC GeoTIFF 1.1 that name its coordinate system.

use glam::{DAffine2, DVec2};
use tiff_reader::Ifd;

use super::placement::Georeference;
use crate::projection::crs::Crs;

const PIXEL_SCALE_TAG: u16 = 33550;
const TIEPOINTS_TAG: u16 = 33922;
const TRANSFORMATION_TAG: u16 = 34264;
const KEYS_TAG: u16 = 34735;
const NUMBERS_TAG: u16 = 34736;
const TEXTS_TAG: u16 = 34737;

const MODEL: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const CITATION: u16 = 1026;
const GEOGRAPHIC_SYSTEM: u16 = 2048;
const GEOGRAPHIC_CITATION: u16 = 2049;
const DATUM: u16 = 2050;
const ANGULAR_UNIT: u16 = 2054;
const ELLIPSOID: u16 = 2056;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN: u16 = 2061;
const TO_WGS84: u16 = 2062;
const PROJECTED_SYSTEM: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const FIRST_PARALLEL: u16 = 3078;
const SECOND_PARALLEL: u16 = 3079;
const AZIMUTH: u16 = 3094;
const GRID_ANGLE: u16 = 3096;
// Writers differ in which of these they use: the natural origin, the false origin or the centre.
const LONGITUDES: [u16; 4] = [3095, 3080, 3084, 3088];
const LATITUDES: [u16; 3] = [3081, 3085, 3089];
const EASTINGS: [u16; 3] = [3082, 3086, 3090];
const NORTHINGS: [u16; 3] = [3083, 3087, 3091];
const SCALES: [u16; 2] = [3092, 3093];

const GEOGRAPHIC_MODEL: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const USER_DEFINED: u16 = 32767;

/// The three tags that name a coordinate system, as a file holds them.
#[derive(Clone, Default)]
pub(crate) struct GeoKeys {
    /// The key, the tag that holds its value, a count, and an offset or the value itself.
    pub entries: Vec<[u16; 4]>,
    pub numbers: Vec<f64>,
    pub texts: String,
}

pub(super) fn georeference(image: &Ifd) -> Result<(Georeference, GeoKeys), String> {
    let numbers = |tag| image.tag(tag).and_then(|tag| tag.value.as_f64_vec()).unwrap_or_default();
    let entries = image.tag(KEYS_TAG).and_then(|tag| tag.value.as_u16_slice()?.as_chunks().0.get(1..));
    let keys = GeoKeys {
        entries: entries.unwrap_or_default().into(),
        numbers: numbers(NUMBERS_TAG),
        texts: image.tag(TEXTS_TAG).and_then(|tag| tag.value.as_str()).unwrap_or_default().into(),
    };
    let transform = match (&numbers(PIXEL_SCALE_TAG)[..], &numbers(TIEPOINTS_TAG)[..], &numbers(TRANSFORMATION_TAG)[..])
    {
        // GDAL reads a negative y scale as north up too, since that is what such writers mean.
        (&[width, height, ..], &[column, row, _, x, y, ..], _) if width != 0.0 && height != 0.0 => Some(
            DAffine2::from_translation(DVec2::new(x, y))
                * DAffine2::from_scale(DVec2::new(width, -height.abs()))
                * DAffine2::from_translation(-DVec2::new(column, row)),
        ),
        (_, _, &[xx, xy, _, x, yx, yy, _, y, ..]) => Some(DAffine2::from_cols_array(&[xx, yx, xy, yy, x, y])),
        (_, [_, ..], _) => return Err("it is placed only by control points; rectify it first, as gdalwarp does".into()),
        _ => None,
    };
    let to_corner = if keys.code(RASTER_TYPE) == Some(PIXEL_IS_POINT) { -0.5 } else { 0.0 };
    let transform = transform.map(|transform| transform * DAffine2::from_translation(DVec2::splat(to_corner)));
    Ok((Georeference { transform, crs: keys.crs(), edges: None }, keys))
}

impl GeoKeys {
    fn crs(&self) -> Option<Result<Crs, String>> {
        let is_geographic = match self.code(MODEL) {
            Some(model) => model == GEOGRAPHIC_MODEL,
            None => self.entries.iter().all(|[key, ..]| *key < PROJECTED_SYSTEM),
        };
        if let Some(code) = self.code(if is_geographic { GEOGRAPHIC_SYSTEM } else { PROJECTED_SYSTEM }) {
            return Some(Crs::from_epsg(code.into()));
        }
        // What the keys cannot express, GDAL and ArcGIS write as WKT in a citation.
        let citations = [PROJECTED_CITATION, CITATION, GEOGRAPHIC_CITATION].map(|key| self.text(key));
        if let Some((_, wkt)) = citations.iter().find_map(|text| text.split_once("ESRI PE String = ")) {
            return Some(Crs::parse(wkt.trim_end_matches('|')));
        }
        let has_any = |keys: &[u16]| self.entries.iter().any(|[key, ..]| keys.contains(key));
        if is_geographic {
            let unit = self.code(ANGULAR_UNIT).filter(|unit| ![9102, 9122].contains(unit));
            let refusal = unit.map(|unit| Err(format!("its angles are in unit {unit}, not degrees; give --crs")));
            refusal.or_else(|| has_any(&[DATUM, ELLIPSOID, SEMI_MAJOR_AXIS]).then(|| self.on_datum("+proj=longlat")))
        } else {
            Some(self.projection().and_then(|projection| self.on_datum(&projection)))
        }
    }

    fn on_datum(&self, projection: &str) -> Result<Crs, String> {
        let meridian = self.number(&[PRIME_MERIDIAN]).filter(|longitude| *longitude != 0.0);
        let meridian = meridian.map_or_else(String::new, |longitude| format!(" +pm={longitude}"));
        let shift: Vec<_> = self.numbers(TO_WGS84).iter().map(f64::to_string).collect();
        let ellipsoid = match (self.number(&[SEMI_MAJOR_AXIS]), self.number(&[INVERSE_FLATTENING])) {
            (Some(a), Some(flattening)) if flattening != 0.0 => Some(format!("+a={a} +rf={flattening}")),
            (Some(a), _) => Some(format!("+a={a} +b={}", self.number(&[SEMI_MINOR_AXIS]).unwrap_or(a))),
            _ if self.code(ELLIPSOID) == Some(7030) => Some("+a=6378137 +rf=298.257223563".into()),
            _ if self.code(ELLIPSOID) == Some(7019) => Some("+a=6378137 +rf=298.257222101".into()),
            _ => None,
        };
        match (self.code(GEOGRAPHIC_SYSTEM), self.code(DATUM), ellipsoid) {
            (_, _, Some(ellipsoid)) if !shift.is_empty() => {
                Crs::parse(&format!("{projection} {ellipsoid}{meridian} +towgs84={}", shift.join(",")))
            }
            (Some(system), ..) => Crs::on_registered_datum(projection, system.into()),
            (_, Some(datum), _) => Crs::on_registered_datum(&format!("{projection}{meridian}"), datum.into()),
            (_, _, Some(ellipsoid)) => {
                let name = self.text(GEOGRAPHIC_CITATION).split('|').find_map(|part| part.strip_prefix("Datum = "));
                Crs::on_named_datum(&format!("{projection} {ellipsoid}{meridian}"), name.unwrap_or("unnamed"))
            }
            _ => Err("its GeoTIFF keys name no datum; give --crs".into()),
        }
    }

    /// A PROJ string without the Earth's shape.
    fn projection(&self) -> Result<String, String> {
        let metres = match (self.code(LINEAR_UNIT), self.number(&[LINEAR_UNIT_SIZE])) {
            (Some(9001), _) | (None, None) => 1.0,
            (Some(9002), _) => 0.3048,
            (Some(9003), _) => 1200.0 / 3937.0,
            (Some(9036), _) => 1000.0,
            (_, Some(size)) => size,
            (Some(unit), None) => return Err(format!("its unit of length, EPSG:{unit}, is unknown; give --crs")),
        };
        let value = |keys: &[u16]| self.number(keys).unwrap_or(0.0);
        let (longitude, latitude, scale) = (value(&LONGITUDES), value(&LATITUDES), self.number(&SCALES).unwrap_or(1.0));
        let parallel = value(&[FIRST_PARALLEL]);
        let centred = |name: &str| format!("{name} +lat_0={latitude} +lon_0={longitude}");
        let scaled = |name: &str| format!("{} +k={scale}", centred(name));
        let conic = |name: &str| format!("{} +lat_1={parallel} +lat_2={}", centred(name), value(&[SECOND_PARALLEL]));
        let oblique = |name: &str| {
            let (azimuth, angle) = (value(&[AZIMUTH]), value(&[GRID_ANGLE, AZIMUTH]));
            format!("{name} +lat_0={latitude} +lonc={longitude} +alpha={azimuth} +gamma={angle} +k={scale}")
        };
        let method = match (self.code(METHOD), self.code(PROJECTION)) {
            (None, Some(zone @ 16001..=16060)) => {
                return Ok(format!("+proj=utm +zone={} +to_meter={metres}", zone - 16000));
            }
            (None, Some(zone @ 16101..=16160)) => {
                return Ok(format!("+proj=utm +zone={} +south +to_meter={metres}", zone - 16100));
            }
            (Some(1), _) => scaled("tmerc"),
            (Some(3), _) => oblique("omerc +no_uoff"),
            (Some(9815), _) if value(&[AZIMUTH]) == 90.0 => scaled("somerc"),
            (Some(9815), _) => oblique("omerc"),
            (Some(7), _) if parallel != 0.0 || latitude != 0.0 && scale == 1.0 => {
                format!("merc +lon_0={longitude} +lat_ts={}", if parallel == 0.0 { latitude } else { parallel })
            }
            (Some(7), _) => format!("merc +lon_0={longitude} +k={scale}"),
            (Some(8), _) => conic("lcc"),
            (Some(9), _) => format!("{} +lat_1={latitude}", scaled("lcc")),
            (Some(10), _) => centred("laea"),
            (Some(11), _) => conic("aea"),
            (Some(12), _) => centred("aeqd"),
            (Some(13), _) => conic("eqdc"),
            (Some(14), _) => scaled("stere"),
            (Some(15), _) if latitude.abs() == 90.0 => scaled("stere"),
            (Some(15), _) => format!("stere +lat_0={} +lat_ts={latitude} +lon_0={longitude}", 90f64.copysign(latitude)),
            (Some(16), _) => scaled("sterea"),
            (Some(17), _) => format!("{} +lat_ts={parallel}", centred("eqc")),
            (Some(18), _) => centred("cass"),
            (Some(19), _) => centred("gnom"),
            (Some(20), _) => centred("mill +R_A"),
            (Some(21), _) => centred("ortho"),
            (Some(22), _) => centred("poly"),
            (Some(23), _) => centred("robin"),
            (Some(24), _) => centred("sinu"),
            (Some(25), _) => centred("vandg +R_A"),
            (Some(26), _) => centred("nzmg"),
            (Some(27), _) => scaled("tmerc +axis=wsu"),
            (Some(28), _) => format!("cea +lon_0={longitude} +lat_ts={parallel}"),
            (Some(method), _) => return Err(format!("its GeoTIFF projection method {method} is not supported")),
            (None, _) => return Err("its GeoTIFF keys name no known projection; give --crs".into()),
        };
        let (easting, northing) = (value(&EASTINGS) * metres, value(&NORTHINGS) * metres);
        Ok(format!("+proj={method} +x_0={easting} +y_0={northing} +to_meter={metres}"))
    }

    /// The range of a key's value in a tag.
    fn find(&self, key: u16, tag: u16) -> Option<std::ops::Range<usize>> {
        let [.., count, offset] = self.entries.iter().find(|entry| entry[..2] == [key, tag])?.map(usize::from);
        Some(offset..offset + count)
    }

    /// A key's code, unless it is undefined or user-defined.
    fn code(&self, key: u16) -> Option<u16> {
        Some(self.find(key, 0)?.start as u16).filter(|code| ![0, USER_DEFINED].contains(code))
    }

    fn numbers(&self, key: u16) -> &[f64] {
        self.find(key, NUMBERS_TAG).and_then(|range| self.numbers.get(range)).unwrap_or_default()
    }

    /// The number in the first of some keys that is present.
    fn number(&self, keys: &[u16]) -> Option<f64> {
        keys.iter().find_map(|key| self.numbers(*key).first().copied())
    }

    fn text(&self, key: u16) -> &str {
        let within = |range: std::ops::Range<usize>| self.texts.get(range.start..range.end.min(self.texts.len()));
        self.find(key, TEXTS_TAG).and_then(within).unwrap_or_default()
    }
}
