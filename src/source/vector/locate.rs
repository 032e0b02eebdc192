//! The last step of every reader: coordinates become checked degrees, and damaged records are refused or set aside.

use super::draft::{Draft, Layer};
use super::{Options, Parsed, Vector, limits};
use crate::source::Features;

/// Latitudes up to this are a rounding error beyond the pole.
const LATITUDE_OVERSHOOT: f64 = 90.01;

pub fn finish(layer: Layer, options: &Options) -> Parsed<Vector> {
    let Layer { format, mut draft, mut table, crs, crs_remedy, layers, edges, winding, deleted, place } = layer;
    if let (Some(wanted), []) = (&options.layer, layers.as_slice()) {
        return Err(format!("{format} has no layers to choose from; remove `#{wanted}`"));
    }
    if let Some(crs) = options.crs.as_ref().or(crs.as_ref()) {
        let is_wgs84 =
            !crs.starts_with("PROJ") && ["WGS_1984", "WGS 84", "CRS84", ":4326"].iter().any(|n| crs.contains(n));
        if !is_wgs84 {
            return Err(format!("its coordinate system is not longitude and latitude on WGS 84: {crs}"));
        }
    }
    check_degrees(&mut draft, &crs_remedy);

    draft.damaged.sort_by_key(|(row, _)| *row);
    draft.damaged.dedup_by_key(|(row, _)| *row);
    if let (Some((row, cause)), false) = (draft.damaged.first(), options.skip_bad) {
        let (damaged, records) = (draft.damaged.len(), draft.records);
        return Err(format!(
            "{}: {cause}; --skip-bad leaves out damaged records ({damaged} of {records})",
            place(*row)
        ));
    }
    let rejected = draft.damaged.iter().map(|(row, cause)| format!("{}: {cause}", place(*row))).collect();
    if !(draft.damaged.is_empty() && deleted.is_empty()) {
        let mut kept = vec![true; draft.records as usize];
        draft.damaged.iter().map(|(row, _)| row).chain(&deleted).for_each(|row| kept[*row as usize] = false);
        table.retain(|row| kept[row]);
        draft = retain(&draft, &kept);
    }

    let empty = table.len() - draft.parts.chunk_by(|a, b| a.feature == b.feature).count();
    let features = Features { coordinates: draft.coordinates, parts: draft.parts, table, edges, winding };
    Ok(Vector { features, format, crs: "EPSG:4326".into(), layers, empty, rejected })
}

/// Clips latitudes to the poles, and notes the records whose coordinates cannot be degrees.
fn check_degrees(draft: &mut Draft, crs_remedy: &str) {
    for part in &draft.parts {
        for [lon, lat] in &mut draft.coordinates[part.range.clone()] {
            if lon.abs() <= limits::LONGITUDE && lat.abs() <= LATITUDE_OVERSHOOT {
                *lat = lat.clamp(-90.0, 90.0);
                continue;
            }
            let cause = if !(lon.is_finite() && lat.is_finite()) {
                format!("the position ({lon}, {lat}) is not finite")
            } else if lon.abs() <= LATITUDE_OVERSHOOT && lat.abs() <= 360.0 {
                format!("latitude {lat} is beyond the pole, so longitude and latitude may be swapped")
            } else if lon.abs() <= 360.0 && lat.abs() <= 360.0 {
                format!("latitude {lat} is beyond the pole")
            } else {
                format!(
                    "({lon:?}, {lat:?}) is not a longitude and latitude; if the coordinates are projected, {crs_remedy}"
                )
            };
            draft.damaged.push((part.feature, cause));
            break;
        }
    }
}

/// The draft with only the kept records, numbered afresh.
fn retain(draft: &Draft, kept: &[bool]) -> Draft {
    let mut remaining = Draft::default();
    let mut parts = draft.parts.iter().peekable();
    for (row, keep) in kept.iter().enumerate() {
        while let Some(part) = parts.next_if(|part| part.feature as usize == row) {
            if *keep {
                remaining.part(part.shape, draft.coordinates[part.range.clone()].iter().copied());
            }
        }
        remaining.records += u32::from(*keep);
    }
    remaining
}
