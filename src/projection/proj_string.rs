//! Describes a turned projection to other software.

use glam::DVec3;

use super::Frame;
use crate::sphere::{Center, place_of, wrapped};

impl Frame {
    /// A PROJ string that gives this frame's coordinates, its centre included.
    pub fn proj_string(&self) -> String {
        let (projection, center) = (&self.projection, self.center);
        if let Some(registered) = projection.registered.as_ref().filter(|_| center == Center::default()) {
            return registered.definition.clone();
        }
        let lon_0 = projection.value("lon_0").unwrap_or(0.0);
        // PROJ's defaults are not always ours.
        let all: Vec<_> =
            projection.entry.parameters.iter().filter_map(|&(name, _)| Some((name, projection.value(name)?))).collect();
        let is_plain_azimuthal = projection.is_azimuthal()
            && projection.figure.is_none()
            && (lon_0, projection.value("lat_0")) == (0.0, Some(0.0));
        let mut projection = projection.clone().with(&all);
        // Where it says nothing, a latitude of true scale can still override the scale factor, or choose the pole.
        let lat_0 = projection.value("lat_0").unwrap_or(0.0);
        match (projection.entry.name, projection.value("lat_ts")) {
            ("stere", Some(lat)) if lat_0.abs() == 90.0 => _ = projection.given.insert("lat_ts", lat.copysign(lat_0)),
            ("stere", _) | ("merc", Some(0.0)) => _ = projection.given.remove("lat_ts"),
            _ => {}
        }
        if center.roll == 0.0 && (center.lat == 0.0 || is_plain_azimuthal) {
            let lat_0 = [("lat_0", center.lat)];
            projection = projection
                .with(&[("lon_0", wrapped(center.lon + lon_0))])
                .with(&lat_0[..usize::from(is_plain_azimuthal)]);
            return projection.to_string();
        }
        // `ob_tran` turns by `lon_0`, tilts the north pole to latitude `o_lat_p`, and turns by `o_lon_p`.
        let rotation = self.meridian_from_earth();
        let north_pole = place_of(rotation * DVec3::Z);
        let lon_0 = wrapped(place_of(rotation.transpose() * DVec3::Z).x + 180.0);
        let turned = projection.with(&[("lon_0", lon_0), ("o_lat_p", north_pole.y), ("o_lon_p", north_pole.x)]);
        turned.to_string().replacen("+proj=", "+proj=ob_tran +o_proj=", 1)
    }
}
