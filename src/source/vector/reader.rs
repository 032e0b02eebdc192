//! What every format offers, to [`super::read`] and to [`super::Stream`] alike.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Parsed;
use super::draft::{Layer, Threads};

/// A part of a file: a small value that a task can hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    /// In the format's own unit: bytes, rows or row groups.
    pub(super) start: u64,
    pub(super) end: u64,
    /// The number of records before it, where that is known and `start` does not say.
    pub(super) before: u64,
}

impl Chunk {
    pub(super) const ALL: Self = Self { start: 0, end: u64::MAX, before: 0 };
    pub(super) const NONE: Self = Self { start: 0, end: 0, before: 0 };

    /// The chunks of a file that is cut at these rising places, each with the number of records before it.
    pub(super) fn between(cuts: impl IntoIterator<Item = (u64, u64)>) -> Vec<Self> {
        let mut chunks = vec![Self::ALL];
        for (start, before) in cuts {
            chunks.last_mut().into_iter().for_each(|last| last.end = start);
            chunks.push(Self { start, before, ..Self::ALL });
        }
        chunks
    }

    /// The part of it that a file of `len` units has.
    pub(super) fn within(&self, len: u64) -> Range<u64> {
        self.start.min(len)..self.end.min(len)
    }
}

/// Says where to cut a run of things, each of some bytes, so that the pieces come to about one size.
pub struct Cutter {
    most: u64,
    gathered: u64,
}

impl Cutter {
    pub fn new(most: u64) -> Self {
        Self { most, gathered: 0 }
    }

    /// Adds the next thing, and says whether it begins a new piece.
    pub fn cuts_before(&mut self, bytes: u64) -> bool {
        let cuts = self.gathered > 0 && self.gathered.saturating_add(bytes / 2) >= self.most;
        self.gathered = if cuts { bytes } else { self.gathered.saturating_add(bytes) };
        cuts
    }
}

/// What to read of a chunk, and in what portions.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    /// The only fields needed, as the file spells them.
    pub fields: Option<&'a [String]>,
    /// The records at which a batch is full.
    pub records: u32,
    /// The bytes of the file, once unpacked, at which a batch is full.
    pub bytes: u64,
    pub threads: Threads,
}

impl Scan<'_> {
    /// Everything in one batch.
    pub const WHOLE: Self = Self { fields: None, records: u32::MAX, bytes: u64::MAX, threads: Threads::All };

    pub fn is_full(&self, records: u32, bytes: u64) -> bool {
        records >= self.records || bytes >= self.bytes
    }

    pub fn wants(&self, field: &str) -> bool {
        self.fields.is_none_or(|fields| fields.iter().any(|wanted| wanted == field))
    }
}

/// Receives batches. Its error ends the scan.
pub type Take<'a> = dyn FnMut(Layer) -> Parsed<()> + 'a;

/// Where a format says what fields it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Schema {
    /// A header has their names and types, so a scan of no records gives them.
    Declared,
    /// A header has their names, and the first records show their types.
    Named,
    /// Any record may bring a new one.
    Open,
}

/// One layer of an open file.
pub trait Reader: Send + Sync {
    fn schema(&self) -> Schema;

    /// The number of records, if the header says.
    fn records(&self) -> Option<u64> {
        None
    }

    /// Divides the file into chunks of about so many bytes.
    fn chunks(&self, _bytes: u64) -> Parsed<Vec<Chunk>> {
        Ok(vec![Chunk::ALL])
    }

    /// Hands over the records of a chunk in at least one batch.
    fn scan(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()>;

    /// Reads every record, on all cores.
    fn whole(self: Box<Self>) -> Parsed<Layer> {
        let mut whole = None;
        self.scan(&Chunk::ALL, Scan::WHOLE, &mut |layer| Ok(_ = whole.insert(layer)))?;
        whole.ok_or_else(|| "it is empty".into())
    }
}

/// A format that can only be read whole is its own reader.
impl Reader for Layer {
    fn schema(&self) -> Schema {
        Schema::Named
    }

    fn scan(&self, _: &Chunk, _: Scan, take: &mut Take) -> Parsed<()> {
        take(self.clone())
    }

    fn whole(self: Box<Self>) -> Parsed<Layer> {
        Ok(*self)
    }
}

/// The reader of a member of an archive, which is named in errors and may be one of several layers.
pub struct Member {
    pub name: String,
    pub layers: Option<Vec<String>>,
    pub reader: Box<dyn Reader>,
}

impl Reader for Member {
    fn schema(&self) -> Schema {
        self.reader.schema()
    }

    fn records(&self) -> Option<u64> {
        self.reader.records()
    }

    fn scan(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let mut take = |layer: Layer| take(Layer { layers: self.layers.clone().unwrap_or(layer.layers), ..layer });
        self.reader.scan(chunk, scan, &mut take).map_err(|cause| format!("{}: {cause}", self.name))
    }

    fn whole(self: Box<Self>) -> Parsed<Layer> {
        let layer = self.reader.whole().map_err(|cause| format!("{}: {cause}", self.name))?;
        Ok(Layer { layers: self.layers.unwrap_or(layer.layers), ..layer })
    }
}
