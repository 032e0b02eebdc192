//! What every format fills: geometry in the file's own coordinates, not yet checked.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Parsed, limits};
use crate::source::{Part, Shape, Table};
use crate::sphere::{Edges, Winding};

/// Geometry, record by record.
#[derive(Clone, Default)]
pub struct Draft {
    pub coordinates: Vec<[f64; 2]>,
    pub parts: Vec<Part>,
    /// The number of records finished, which is also the row of the one being read.
    pub records: u32,
    /// The row and cause of each damaged record, in order.
    pub damaged: Vec<(u32, String)>,
    /// Whether it has one coordinate for each record and no parts yet.
    pub is_bare: bool,
}

impl Draft {
    /// A point for each record, or none where it is not finite.
    #[cfg(feature = "parquet")]
    pub fn of_points(coordinates: Vec<[f64; 2]>) -> Self {
        Self { records: coordinates.len() as u32, coordinates, is_bare: true, ..Self::default() }
    }

    /// Gives parts to a draft that [`Self::is_bare`].
    pub fn add_parts(&mut self) {
        if self.is_bare {
            let points = std::mem::take(self).coordinates;
            self.reserve(points.len());
            for point in points {
                self.part(Shape::Points, Some(point).filter(|[x, y]| x.is_finite() && y.is_finite()));
                self.records += 1;
            }
        }
    }

    /// Makes room for so many records of one point.
    pub fn reserve(&mut self, records: usize) {
        self.coordinates.reserve(records);
        self.parts.reserve(records);
    }

    /// Adds one record. If `read` fails, what it added is taken back and the record is noted as damaged.
    pub fn record(&mut self, read: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let (coordinates, parts) = (self.coordinates.len(), self.parts.len());
        if let Err(cause) = read(self) {
            self.coordinates.truncate(coordinates);
            self.parts.truncate(parts);
            self.damaged.push((self.records, cause));
        }
        self.records += 1;
        self.check_limits()
    }

    /// Adds a part, unless it has no coordinates.
    pub fn part(&mut self, shape: Shape, coordinates: impl IntoIterator<Item = [f64; 2]>) {
        let start = self.coordinates.len();
        self.coordinates.extend(coordinates);
        self.end_part(shape, start);
    }

    /// Makes a part of the coordinates from `start` on, unless there are none.
    pub fn end_part(&mut self, shape: Shape, start: usize) {
        if start < self.coordinates.len() {
            self.parts.push(Part { shape, range: start..self.coordinates.len(), feature: self.records });
        }
    }

    /// Makes one polygon of the parts from `first` on.
    pub fn end_polygon(&mut self, first: usize) {
        for (index, part) in self.parts[first..].iter_mut().enumerate() {
            part.shape = if index == 0 { Shape::Outer } else { Shape::Hole };
        }
    }

    /// Adds the records of `other` after these.
    pub fn append(&mut self, other: Self) -> Parsed<()> {
        if self.records == 0 {
            *self = other;
            return Ok(());
        }
        let (offset, rows) = (self.coordinates.len(), self.records);
        self.coordinates.extend(other.coordinates);
        self.parts.extend(other.parts.into_iter().map(|Part { shape, range, feature }| Part {
            shape,
            range: range.start + offset..range.end + offset,
            feature: feature + rows,
        }));
        self.damaged.extend(other.damaged.into_iter().map(|(row, cause)| (row + rows, cause)));
        self.records += other.records;
        self.check_limits()
    }

    #[inline]
    fn check_limits(&self) -> Parsed<()> {
        limits::check_records(self.records.into())?;
        if self.damaged.len() > limits::DAMAGED_RECORDS {
            let (limit, (row, cause)) = (limits::DAMAGED_RECORDS, &self.damaged[0]);
            return Err(format!("more than {limit} records are damaged, beginning with record {}: {cause}", row + 1));
        }
        Ok(())
    }
}

/// Words the position of a row in its file.
pub type Place = Arc<dyn Fn(u32) -> String + Send + Sync>;

/// A layer, or a batch of its records, as its format gives it.
#[derive(Clone)]
pub struct Layer {
    pub format: &'static str,
    pub draft: Draft,
    /// One row for each record of the draft.
    pub table: Table,
    /// The file's ways of naming its coordinate system, best first. With none, it is in degrees on WGS 84.
    pub crs: Vec<String>,
    /// What to do about coordinates that are not degrees, when the file names no system.
    pub crs_remedy: String,
    pub layers: Vec<String>,
    pub edges: Edges,
    pub winding: Option<Winding>,
    /// Rows that the file marks as deleted, in order.
    pub deleted: Vec<u32>,
    pub place: Place,
}

impl Layer {
    pub fn new(format: &'static str, draft: Draft, table: Table) -> Self {
        Self {
            format,
            draft,
            table,
            crs: Vec::new(),
            crs_remedy: "name their system with --crs".into(),
            layers: Vec::new(),
            edges: Edges::Straight,
            winding: None,
            deleted: Vec::new(),
            place: Arc::new(|row| format!("feature {}", row + 1)),
        }
    }
}

/// Where work may be done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    /// On the calling thread.
    One,
    /// On all cores.
    All,
}

impl Threads {
    pub fn join<A: Send, B: Send>(self, a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
        if self == Self::One { (a(), b()) } else { rayon::join(a, b) }
    }

    pub fn map<T: Send, U: Send>(self, items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
        if self == Self::One {
            items.into_iter().map(work).collect()
        } else {
            items.into_par_iter().map(work).collect()
        }
    }
}

/// Parses batches and takes the results in order. Only a few batches are held at once, and the next
/// ones are read while those are parsed.
pub fn parse_in_order<B: Send, T: Send>(
    threads: Threads,
    batches: impl Iterator<Item = Parsed<B>> + Send,
    parse: impl Fn(B) -> Parsed<T> + Sync,
    mut take: impl FnMut(T) -> Parsed<()> + Send,
) -> Parsed<()> {
    let mut batches = batches.fuse();
    let at_once = if threads == Threads::One { 1 } else { 4 * rayon::current_num_threads() };
    let mut read = || batches.by_ref().take(at_once).collect::<Parsed<Vec<_>>>();
    let (mut waiting, mut parsed) = (read()?, Vec::new());
    while !(waiting.is_empty() && parsed.is_empty()) {
        let (next, results) = threads.join(
            || parsed.into_iter().try_for_each(|result: Parsed<T>| take(result?)).and_then(|()| read()),
            || threads.map(waiting, &parse),
        );
        (waiting, parsed) = (next?, results);
    }
    Ok(())
}
