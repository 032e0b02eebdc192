//! Records that are set aside.

use std::path::Path;

use glam::DVec2;

use super::work::{Draft, Name};
use crate::Result;
use crate::error::OnDisk;
use crate::projection::crs::Crs;
use crate::source::Features;
use crate::storage::bytes::ByteSource;

pub const HEADING: [&str; 3] = ["source", "record", "reason"];
/// Data this near to a projection's origin, in degrees, shows that the origin is among real features.
const NEIGHBOURHOOD: f64 = 0.5;

/// Lines of the rejects file.
pub struct Rejects(csv::Writer<Draft>);

impl Rejects {
    pub fn new(file: Draft) -> Self {
        Self(csv::Writer::from_writer(file))
    }

    pub fn add(&mut self, [source, record, reason]: [&str; 3]) -> Result<()> {
        // A spreadsheet would take such a name for a formula.
        let folder = if source.starts_with(['=', '+', '-', '@']) { "./" } else { "" };
        let written = self.0.write_record([&format!("{folder}{source}"), record, reason]).map_err(|error| match error
            .into_kind()
        {
            csv::ErrorKind::Io(error) => error,
            _ => std::io::ErrorKind::InvalidData.into(),
        });
        written.on_disk(self.0.get_ref().destination())
    }

    pub fn into_draft(self) -> Result<Draft> {
        let path = self.0.get_ref().destination().to_owned();
        self.0.into_inner().map_err(csv::IntoInnerError::into_error).on_disk(&path)
    }

    pub fn commit(self) -> Result<(Name, u64)> {
        self.into_draft()?.commit()
    }
}

/// Whether a file is the rejects of an earlier run, and not something else of that name.
pub fn is_list(path: &Path) -> bool {
    let file = ByteSource::open(path).map(|file| csv::Reader::from_reader(file.span(0..u64::MAX)));
    file.is_ok_and(|mut file| file.headers().is_ok_and(|first| first == HEADING.as_slice()))
}

/// The rows of a projected file that were written in degrees, and so have all landed by the projection's origin.
pub fn in_degrees(features: &Features, crs: &Crs) -> Vec<usize> {
    let Some(origin) = crs.to_degrees(DVec2::ZERO) else { return Vec::new() };
    let (mut rows, is_near) = (Vec::new(), |place: &[f64; 2]| origin.distance((*place).into()) < NEIGHBOURHOOD);
    for parts in features.parts.chunk_by(|a, b| a.feature == b.feature) {
        let places = || parts.iter().flat_map(|part| &features.coordinates[part.range.clone()]);
        if places().next().is_some_and(is_near) {
            let could_be_degrees = |at: DVec2| at.abs().cmple(DVec2::new(180.0, 90.0)).all();
            if !places().all(|&place| crs.from_degrees(place.into()).is_some_and(could_be_degrees)) {
                return Vec::new();
            }
            // The origin itself is the same in any unit.
            if places().any(|&place| origin.distance(place.into()) > 1e-9) {
                rows.push(parts[0].feature as usize);
            }
        }
    }
    rows
}
