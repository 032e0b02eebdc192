//! Projections that proj4rs lacks but that maps are drawn in, such as Winkel tripel, Goode's or any on a turned globe.

use glam::{DMat3, DVec2};
use proj4wkt::builder::Node;

use super::{term, without};
use crate::projection::{Mapping, Projection};
use crate::sphere::{Center, direction_of, place_of};

/// Carries such a system's ellipsoid, origin and unit through the libraries: its name in PROJ strings and in WKT.
const STAND_IN: (&str, &str) = ("sinu", "Sinusoidal");
const SHARED_TERMS: [&str; 11] = ["R", "a", "b", "rf", "ellps", "pm", "lon_0", "x_0", "y_0", "units", "to_meter"];
const TURN_TERMS: [&str; 5] = ["proj", "o_proj", "o_lat_p", "o_lon_p", "lon_0"];

/// The names that GDAL and Esri give them in WKT, and PROJ's.
const METHODS: [(&str, &str); 25] = [
    ("Aitoff", "aitoff"),
    ("Bonne", "bonne"),
    ("Compact_Miller", "comill"),
    ("Craster_Parabolic", "crast"),
    ("Eckert_I", "eck1"),
    ("Eckert_II", "eck2"),
    ("Eckert_III", "eck3"),
    ("Eckert_IV", "eck4"),
    ("Eckert_V", "eck5"),
    ("Eckert_VI", "eck6"),
    ("Flat_Polar_Quartic", "mbtfpq"),
    ("Gall_Stereographic", "gall"),
    ("Goode_Homolosine", "goode"),
    ("Hammer_Aitoff", "hammer"),
    ("Interrupted_Goode_Homolosine", "igh"),
    ("Natural_Earth", "natearth"),
    ("Natural_Earth_II", "natearth2"),
    ("Patterson", "patterson"),
    ("Quartic_Authalic", "qua_aut"),
    ("Times", "times"),
    ("VanDerGrinten", "vandg +R_A"),
    ("Van_der_Grinten_I", "vandg +R_A"),
    ("Wagner_VII", "wag7"),
    ("Winkel_II", "wink2"),
    ("Winkel_Tripel", "wintri"),
];

/// Between a datum's own longitudes and latitudes, in radians, and projected units.
#[derive(Clone)]
pub(super) struct Drawn {
    mapping: Mapping,
    turned_from_earth: DMat3,
}

impl Drawn {
    /// Also gives the PROJ string of its stand-in.
    pub fn of(definition: &str) -> Option<(Self, String)> {
        let angle = |key| term(definition, key).map_or(Some(0.0), |text| text.parse().ok()).map(f64::to_radians);
        let (plain, turned_from_earth) = match term(definition, "proj")? {
            "ob_tran" if term(definition, "o_lat_p").is_some() && term(definition, "pm").is_none() => (
                format!("+proj={} {}", term(definition, "o_proj")?, without(definition, &TURN_TERMS)),
                DMat3::from_rotation_z(angle("o_lon_p")?)
                    * DMat3::from_rotation_y(90_f64.to_radians() - angle("o_lat_p")?)
                    * DMat3::from_rotation_z(-angle("lon_0")?),
            ),
            _ => (definition.to_owned(), DMat3::IDENTITY),
        };
        let projection: Projection = plain.parse().ok()?;
        let shared = SHARED_TERMS.into_iter().filter_map(|key| Some(format!(" +{key}={}", term(definition, key)?)));
        let stand_in = format!("+proj={}{}", STAND_IN.0, shared.collect::<String>());
        Some((Self { mapping: Mapping::in_metres(&projection, Center::default()), turned_from_earth }, stand_in))
    }

    pub fn place_of(&self, point: DVec2) -> Option<DVec2> {
        let place = self.mapping.unproject(Some(point).filter(|point| point.is_finite())?)?;
        Some(place_of(self.turned_from_earth.transpose() * direction_of(place)).map(f64::to_radians))
    }

    pub fn point_of(&self, place: DVec2) -> Option<DVec2> {
        let direction = self.turned_from_earth * direction_of(place.map(f64::to_degrees));
        self.mapping.project_direction(direction).filter(|point| point.is_finite())
    }
}

/// Turns such a projection in WKT into its stand-in, and returns the terms of a PROJ string that this drops.
pub(super) fn take_from_wkt(root: &mut Node) -> Option<String> {
    let Node::PROJCRS(system) = root else { return None };
    let projection = &mut system.projection;
    let (_, name) = METHODS.iter().find(|(method, _)| method.eq_ignore_ascii_case(projection.method.name))?;
    let (mut name, mut parallel) = (*name, String::new());
    for parameter in &projection.parameters {
        match (parameter.name.to_ascii_lowercase().as_str(), parameter.value.parse::<f64>().ok()?) {
            ("central_meridian" | "false_easting" | "false_northing", _) | ("option", 0.0) => {}
            ("option", 1.0) if name == "goode" => name = "igh",
            ("standard_parallel_1", latitude) => parallel = format!(" +lat_1={latitude}"),
            _ => return None,
        }
    }
    projection.method.name = STAND_IN.1;
    Some(format!("+proj={name}{parallel}"))
}
