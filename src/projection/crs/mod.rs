//! The coordinate systems that files are written in, and their way to and from WGS 84.

mod drawn;
mod equidistant;
mod naming;
mod registry;
mod shifts;
mod target;
mod wkt;

use std::fmt;
use std::sync::{Arc, LazyLock};

use glam::DVec2;
use proj4rs::Proj;

use drawn::Drawn;
use equidistant::Meridian;
use shifts::Shifts;
pub(crate) use target::Registered;

static WGS84: LazyLock<Proj> =
    LazyLock::new(|| Proj::from_proj_string("+proj=longlat +datum=WGS84").expect("WGS 84 is valid"));

/// How far past ±180° a projected map's edge may round and still be that edge.
const EDGE_SLACK_DEGREES: f64 = 1e-4;

/// A geographic or projected coordinate system. X is always easting or longitude, whatever order EPSG prescribes.
#[derive(Clone)]
pub struct Crs(Arc<System>);

#[derive(Clone)]
struct System {
    name: String,
    /// A PROJ string.
    definition: String,
    forward: Proj,
    /// The same with `+over`, so that longitudes are wrapped here and not there.
    inverse: Proj,
    meridian: Option<Meridian>,
    /// Projects in place of `forward` and `inverse`, which then give only the ellipsoid, origin and unit.
    drawn: Option<Drawn>,
    shifts: Shifts,
    degrees_per_unit: f64,
}

impl Crs {
    /// Longitude and latitude in degrees on WGS 84.
    pub fn wgs84() -> Self {
        Self::new("EPSG:4326", "+proj=longlat +ellps=WGS84", "", 1.0).expect("WGS 84 is valid")
    }

    /// Whether coordinates need no change. That includes datums within two metres of WGS 84, such as ETRS89.
    pub fn is_wgs84(&self) -> bool {
        let system = &self.0;
        self.is_geographic()
            && system.shifts.usual.is_none()
            && system.degrees_per_unit == 1.0
            && system.forward.from_greenwich() == 0.0
    }

    /// Whether coordinates are angles.
    pub fn is_geographic(&self) -> bool {
        self.0.forward.is_latlong()
    }

    /// `EPSG:n` or `ESRI:n` where that is known, or else the WKT's name or the PROJ string.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The system as a PROJ string, with its usual datum shift.
    pub(crate) fn proj_string(&self) -> &str {
        &self.0.definition
    }

    /// Longitude and latitude on WGS 84 of a position in the system's units, if it lies on the Earth.
    ///
    /// A projected system gives longitudes within ±180. A geographic one keeps their turn, so 200 stays near 200.
    pub fn to_degrees(&self, point: DVec2) -> Option<DVec2> {
        if self.is_wgs84() {
            return point.is_finite().then_some(point);
        }
        let system = &self.0;
        if self.is_geographic() {
            let angles = point * system.degrees_per_unit;
            let place = system.place_of(angles.map(f64::to_radians))?;
            return Some(place.with_x(nearest_turn(place.x, angles.x, 360.0)));
        }
        // Rounding leaves points on a world map's outline just outside it, where some inverses refuse them.
        let (origin, _) = self.origin_and_step();
        let nudges: &[f64] = if system.drawn.is_some() { &[] } else { &[1e-10, 1e-7] };
        let nearer = || nudges.iter().find_map(|&share| system.place_of(point.lerp(origin, share)));
        let place = system.place_of(point).or_else(nearer)?;
        let longitude = match place.x.abs() {
            within if within <= 180.0 + EDGE_SLACK_DEGREES => place.x.clamp(-180.0, 180.0),
            _ => nearest_turn(place.x, 0.0, 360.0),
        };
        (place.y.abs() <= 90.0 + EDGE_SLACK_DEGREES).then(|| DVec2::new(longitude, place.y.clamp(-90.0, 90.0)))
    }

    /// The inverse of [`Crs::to_degrees`].
    pub fn from_degrees(&self, place: DVec2) -> Option<DVec2> {
        if self.is_wgs84() {
            return place.is_finite().then_some(place);
        }
        let wrapped = if place.x.abs() > 180.0 { place.with_x(nearest_turn(place.x, 0.0, 360.0)) } else { place };
        let point = self.0.point_of(wrapped)?;
        if !self.is_geographic() {
            return Some(point);
        }
        let angles = point.map(f64::to_degrees);
        Some(angles.with_x(nearest_turn(angles.x, place.x, 360.0)) / self.0.degrees_per_unit)
    }

    /// The span of x after which the Earth repeats, in geographic and cylindrical systems.
    pub fn period(&self) -> Option<f64> {
        if self.is_geographic() {
            return Some(360.0 / self.0.degrees_per_unit);
        }
        let projection = &self.0.forward;
        if !["merc", "webmerc", "eqc", "cea", "mill"].contains(&projection.projname()) {
            return None;
        }
        let meridian = self.central_meridian();
        let x_at = |offset: f64| self.from_degrees(DVec2::new(meridian + offset, 0.0)).map(|point| point.x);
        Some(2.0 * (x_at(90.0)? - x_at(-90.0)?).abs())
    }

    /// Whether a place that is not on the map may still be given a position, which belongs to another.
    pub(crate) fn may_fold(&self) -> bool {
        self.0.drawn.is_none() && self.period().is_none()
    }

    /// In degrees east of Greenwich.
    pub(crate) fn central_meridian(&self) -> f64 {
        (self.0.forward.longitude_of_origin() + self.0.forward.from_greenwich()).to_degrees()
    }

    /// The same with the one datum shift that holds at a place, so that it has no steps where the next takes over.
    pub fn settled_at(&self, place: DVec2) -> Self {
        self.with_shifts(self.0.shifts.settled_at(place.map(f64::to_radians)))
    }

    /// The same with the regional shifts of a registered system's datum, such as that of `EPSG:4230`.
    pub fn with_shifts_of(self, code: &str) -> Self {
        registry::system(code).map_or(self.clone(), |entry| self.on_datum_of(entry))
    }

    fn on_datum_of(self, entry: registry::Entry) -> Self {
        if self.0.shifts.usual.is_none() {
            return self;
        }
        self.with_shifts(self.0.shifts.with_regional(entry.regional_shifts()))
    }

    fn with_shifts(&self, shifts: Shifts) -> Self {
        Self(Arc::new(System { shifts, ..System::clone(&self.0) }))
    }

    fn new(name: &str, definition: &str, shift: &str, degrees_per_unit: f64) -> Result<Self, String> {
        let is_null = shift.split(',').all(|value| value.parse() == Ok(0.0));
        let is_shifted = !(shift.is_empty() || is_null && is_on_wgs84_ellipsoid_or_sphere(definition));

        let unusable = |cause| {
            let cause = match cause {
                proj4rs::errors::Error::ProjectionNotFound => {
                    format!("the projection `{}` is not supported", term(definition, "proj").unwrap_or_default())
                }
                other => other.to_string(),
            };
            format!("the coordinate system `{name}` cannot be used: {cause}")
        };
        let (meridian, spherical) = Meridian::of(definition).unzip();
        let is_lacking = matches!(Proj::from_proj_string(definition), Err(proj4rs::errors::Error::ProjectionNotFound));
        // The library's spherical transverse Mercator does not come back from the far hemisphere.
        let is_partial = term(definition, "proj") == Some("tmerc") && term(definition, "R").is_some();
        let (drawn, stand_in) = (is_lacking || is_partial).then(|| Drawn::of(definition)).flatten().unzip();
        let known = spherical.or(stand_in).unwrap_or_else(|| definition.to_owned());
        let build = |more| Proj::from_proj_string(&format!("{known} {more}"));
        let (forward, inverse) = (build("").map_err(unusable)?, build("+over").map_err(unusable)?);
        if forward.is_geocent() || !forward.has_inverse() || !(6.3e6..6.4e6).contains(&forward.ellipse_parameters().0) {
            return Err(format!("`{name}` is not a map of the Earth; name the coordinate system with --crs"));
        }
        let ellipsoid = ["ellps", "a", "b", "rf", "R"]
            .into_iter()
            .filter_map(|key| Some(format!("+{key}={}", term(definition, key)?)));
        let shifts = match is_shifted {
            true => Shifts::new(&ellipsoid.collect::<Vec<_>>().join(" "), shift).map_err(unusable)?,
            false => Shifts::default(),
        };
        // WKT writes the degree in radians, rounded.
        let degrees_per_unit = if (degrees_per_unit - 1.0).abs() < 1e-6 { 1.0 } else { degrees_per_unit };

        let (name, shift) = (name.to_owned(), if is_shifted { format!(" +towgs84={shift}") } else { String::new() });
        let definition = format!("{definition}{shift}");
        Ok(Self(Arc::new(System { name, definition, forward, inverse, meridian, drawn, shifts, degrees_per_unit })))
    }

    /// A position inside the system's domain, and a modest step from it.
    fn origin_and_step(&self) -> (DVec2, f64) {
        let projection = &self.0.forward;
        let origin = DVec2::new(projection.false_easting(), projection.false_northing()) / projection.to_meter();
        if self.is_geographic() { (DVec2::ZERO, 10.0) } else { (origin, 100_000.0) }
    }
}

impl System {
    fn place_of(&self, point: DVec2) -> Option<DVec2> {
        let local = match &self.drawn {
            Some(drawn) => drawn.place_of(point),
            None => convert(&self.inverse, &WGS84, point),
        }?;
        let place = self.shifts.to_wgs84(self.meridian.map_or(local, |meridian| meridian.to_ellipsoid(local)))?;
        Some(place.map(f64::to_degrees))
    }

    fn point_of(&self, place: DVec2) -> Option<DVec2> {
        let local = self.shifts.to_local(place.map(f64::to_radians))?;
        match &self.drawn {
            Some(drawn) => drawn.point_of(local),
            None => convert(&WGS84, &self.forward, self.meridian.map_or(local, |meridian| meridian.to_sphere(local))),
        }
    }
}

impl fmt::Debug for Crs {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Crs").field(&self.name()).finish()
    }
}

/// `value` moved by whole periods to lie nearest to `near`.
pub(crate) fn nearest_turn(value: f64, near: f64, period: f64) -> f64 {
    value + period * ((near - value) / period).round_ties_even()
}

fn convert(from: &Proj, to: &Proj, point: DVec2) -> Option<DVec2> {
    if !point.is_finite() {
        return None;
    }
    let mut position = (point.x, point.y, 0.0);
    proj4rs::transform::transform(from, to, &mut position).ok()?;
    Some(DVec2::new(position.0, position.1)).filter(|point| point.is_finite())
}

fn is_on_wgs84_ellipsoid_or_sphere(definition: &str) -> bool {
    wkt::is_earth_centred(definition) || matches!(term(definition, "ellps"), Some("WGS84" | "GRS80"))
}

/// The value of `+key=value` in a PROJ string.
fn term<'a>(definition: &'a str, key: &str) -> Option<&'a str> {
    definition.split_whitespace().find_map(|word| word.trim_start_matches('+').strip_prefix(key)?.strip_prefix('='))
}

/// A PROJ string without some of its keys.
fn without(definition: &str, keys: &[&str]) -> String {
    let words = definition.split_whitespace().map(|word| word.trim_start_matches('+'));
    let kept = words.filter(|word| !keys.contains(&word.split('=').next().unwrap_or(word)));
    kept.map(|word| format!("+{word}")).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests;
