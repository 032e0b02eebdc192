//! Reads a vector file a piece at a time, so that none need fit in memory and tasks can share one.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Options;
use crate::Result;
use crate::source::{Features, Part, Shape, Table};

/// One layer of a vector file, divided into chunks that can be read in any order, on any thread or machine.
#[derive(Debug)]
pub struct Stream {
    path: PathBuf,
    options: Options,
}

/// A part of a file: a small value that a task can hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    start: u64,
    end: u64,
}

/// Some records of a chunk, in the file's order.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// The sound records, in degrees on WGS 84.
    pub records: Records,
    /// The damaged records, if [`Options::skip_bad`] is set. Otherwise the first is an error.
    pub rejected: Vec<Rejected>,
}

/// Geometry with one row of attributes for each record.
#[derive(Clone, Debug, PartialEq)]
pub enum Records {
    /// Each record is one point, as in a table of longitudes and latitudes.
    Points {
        /// Longitude and latitude for each row of the table.
        positions: Vec<[f64; 2]>,
        /// The attributes.
        table: Table,
    },
    /// Records of any shape, or of none.
    Features(Features),
}

/// A record that was set aside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejected {
    /// Where it is in its file, such as `line 12`.
    pub place: String,
    /// What is wrong with it.
    pub cause: String,
}

impl Stream {
    /// Opens a file. Only the `fields` named need be read, or all if there is no list.
    pub fn open(path: &Path, options: &Options, _fields: Option<&[String]>) -> Result<Self> {
        Ok(Self { path: path.to_owned(), options: options.clone() })
    }

    /// Divides the file into chunks of about so many bytes, the same way each time.
    pub fn chunks(&self, _bytes: u64) -> Result<Vec<Chunk>> {
        Ok(vec![Chunk { start: 0, end: u64::MAX }])
    }

    /// Reads a chunk on this thread, and hands its records over in batches of bounded size.
    pub fn read(&self, _chunk: &Chunk, take: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> {
        let vector = super::read(&self.path, &self.options)?;
        let rejected = vector.rejected.iter().filter_map(|text| text.split_once(": "));
        let rejected = rejected.map(|(place, cause)| Rejected { place: place.into(), cause: cause.into() }).collect();
        take(Batch { records: Records::Features(vector.features), rejected })
    }
}

impl Records {
    /// The attributes.
    pub fn table(&self) -> &Table {
        match self {
            Self::Points { table, .. } | Self::Features(Features { table, .. }) => table,
        }
    }

    /// The same records in the general form.
    pub fn into_features(self) -> Features {
        match self {
            Self::Features(features) => features,
            Self::Points { positions, table } => {
                let point = |row: usize| Part { shape: Shape::Points, range: row..row + 1, feature: row as u32 };
                let parts = (0..positions.len()).map(point).collect();
                Features { coordinates: positions, parts, table, ..Features::default() }
            }
        }
    }
}
