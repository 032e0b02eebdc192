//! The last step of every reader: coordinates become checked degrees, and damaged records are refused or set aside.

use super::draft::{Draft, Layer, Threads};
use super::{Batch, Options, Parsed, Records, Rejected, Vector, limits, reproject};
use crate::projection::crs::Crs;
use crate::source::{Features, Shape};

/// Latitudes up to this are a rounding error beyond the pole.
const LATITUDE_OVERSHOOT: f64 = 90.01;

/// Completes a layer that was read whole.
pub fn finish(layer: Layer, options: &Options) -> Parsed<Vector> {
    let (locator, format, layers) = (Locator::new(&layer, options)?, layer.format, layer.layers.clone());
    let (features, rejected) = locator.locate(layer, Threads::All, true)?;
    let empty = features.table.len() - features.parts.chunk_by(|a, b| a.feature == b.feature).count();
    let rejected = rejected.iter().map(Rejected::to_string).collect();
    Ok(Vector { features, format, crs: locator.crs_name().to_owned(), layers, empty, rejected })
}

/// What is decided once for a file.
pub struct Locator {
    crs: Option<Crs>,
    /// How the file's start named its system, unless the options overrule it.
    declared: Option<Vec<String>>,
    skip_bad: bool,
}

impl Locator {
    pub fn new(first: &Layer, options: &Options) -> Parsed<Self> {
        if let (Some(wanted), []) = (&options.layer, first.layers.as_slice()) {
            return Err(format!("{} has no layers to choose from; remove `#{wanted}`", first.format));
        }
        let (crs, declared) = match &options.crs {
            Some(name) => (Some(Crs::parse(name).map_err(|cause| format!("--crs: {cause}"))?), None),
            None => (declared_crs(&first.crs)?, Some(first.crs.clone())),
        };
        Ok(Self { crs, declared, skip_bad: options.skip_bad })
    }

    pub fn crs_name(&self) -> &str {
        self.crs.as_ref().map_or("EPSG:4326", Crs::name)
    }

    /// Completes a batch of a stream.
    pub fn batch(&self, layer: Layer) -> Parsed<Batch> {
        self.check_system(&layer.crs)?;
        let is_degrees = |[lon, lat]: &[f64; 2]| (lon.abs() <= limits::LONGITUDE) & (lat.abs() <= 90.0);
        // With no way out of it, this loop is vectorised.
        let are_degrees = || layer.draft.coordinates.iter().fold(true, |all, position| all & is_degrees(position));
        if layer.draft.is_bare && self.foreign_crs().is_none() && are_degrees() {
            let records = Records::Points { positions: layer.draft.coordinates, table: layer.table };
            return Ok(Batch { records, rejected: Vec::new() });
        }
        let (features, rejected) = self.locate(layer, Threads::One, false)?;
        let is_points = [features.parts.len(), features.coordinates.len()] == [features.table.len(); 2]
            && features.parts.iter().enumerate().all(|(row, part)| {
                part.shape == Shape::Points && part.feature as usize == row && part.range.start == row
            });
        let records = if is_points {
            Records::Points { positions: features.coordinates, table: features.table }
        } else {
            Records::Features(features)
        };
        Ok(Batch { records, rejected })
    }

    /// Refuses a batch that names another system than the one that earlier batches were taken to be in.
    fn check_system(&self, names: &[String]) -> Parsed<()> {
        if self.declared.as_ref().is_none_or(|declared| declared == names) {
            return Ok(());
        }
        match declared_crs(names)? {
            Some(late) if !(late.is_wgs84() && self.foreign_crs().is_none()) => Err(format!(
                "it names {} only after records that were read as {}; if all are in one system, name it with --crs",
                late.name(),
                self.crs_name()
            )),
            _ => Ok(()),
        }
    }

    pub fn foreign_crs(&self) -> Option<&Crs> {
        self.crs.as_ref().filter(|crs| !crs.is_wgs84())
    }

    fn locate(&self, layer: Layer, threads: Threads, is_whole: bool) -> Parsed<(Features, Vec<Rejected>)> {
        let Layer { mut draft, mut table, crs_remedy, edges, winding, deleted, place, .. } = layer;
        draft.add_parts();
        if let Some(crs) = self.foreign_crs() {
            reproject::to_degrees(&mut draft, crs, edges, threads)?;
        }
        let named_remedy = |crs: &Crs| format!("they are not in {}; name their system with --crs", crs.name());
        check_degrees(&mut draft, &self.crs.as_ref().map_or(crs_remedy, named_remedy));

        draft.damaged.retain(|(row, _)| deleted.binary_search(row).is_err());
        draft.damaged.sort_by_key(|(row, _)| *row);
        draft.damaged.dedup_by_key(|(row, _)| *row);
        if let (Some((row, cause)), false) = (draft.damaged.first(), self.skip_bad) {
            let share =
                if is_whole { format!(" ({} of {})", draft.damaged.len(), draft.records) } else { String::new() };
            return Err(format!("{}: {cause}; --skip-bad leaves out damaged records{share}", place(*row)));
        }
        let rejected = draft.damaged.iter().map(|(row, cause)| Rejected { place: place(*row), cause: cause.clone() });
        let rejected = rejected.collect();
        if !(draft.damaged.is_empty() && deleted.is_empty()) {
            let mut kept = vec![true; draft.records as usize];
            draft.damaged.iter().map(|(row, _)| row).chain(&deleted).for_each(|row| kept[*row as usize] = false);
            table.retain(|row| kept[row]);
            draft = retain(&draft, &kept);
        }
        let Draft { coordinates, parts, .. } = draft;
        Ok((Features { coordinates, parts, table, edges, winding, borders: None }, rejected))
    }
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
