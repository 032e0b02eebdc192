//! The last step of every reader: coordinates become checked degrees, and damaged records are refused or set aside.

use super::draft::{Draft, Layer};
use super::{Options, Parsed, Vector, limits, reproject};
use crate::source::Features;
use crate::source::crs::Crs;

/// Latitudes up to this are a rounding error beyond the pole.
const LATITUDE_OVERSHOOT: f64 = 90.01;

pub fn finish(layer: Layer, options: &Options) -> Parsed<Vector> {
    let Layer { format, mut draft, mut table, crs, crs_remedy, layers, edges, winding, deleted, place } = layer;
    if let (Some(wanted), []) = (&options.layer, layers.as_slice()) {
        return Err(format!("{format} has no layers to choose from; remove `#{wanted}`"));
    }
    let crs = match &options.crs {
        Some(name) => Some(Crs::parse(name).map_err(|cause| format!("--crs: {cause}"))?),
        None => declared_crs(&crs)?,
    };
    if let Some(crs) = crs.as_ref().filter(|crs| !crs.is_wgs84()) {
        reproject::to_degrees(&mut draft, crs, edges)?;
    }
    let named_remedy = |crs: &Crs| format!("they are not in {}; name their system with --crs", crs.name());
    check_degrees(&mut draft, &crs.as_ref().map_or(crs_remedy, named_remedy));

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
    let features =
        Features { coordinates: draft.coordinates, parts: draft.parts, table, edges, winding, borders: None };
    let crs = crs.as_ref().map_or("EPSG:4326", Crs::name).to_owned();
    Ok(Vector { features, format, crs, layers, empty, rejected })
}

/// The system that the first usable one of `names` stands for.
fn declared_crs(names: &[String]) -> Parsed<Option<Crs>> {
    let parsed =
        names.iter().map(|name| Crs::parse(name)).reduce(|first, next| first.or_else(|cause| next.or(Err(cause))));
    parsed.transpose().map_err(|cause| format!("its coordinate system: {cause}; name the system with --crs"))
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
