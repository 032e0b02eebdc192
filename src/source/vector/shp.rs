//! ESRI shapefiles: the shapes of the .shp, paired by index with the rows of the .dbf.

use std::io::{BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use shapefile::header::Header;

use super::dbf::Dbf;
use super::draft::{Draft, Layer};
use super::input::{self, Input};
use super::reader::{Chunk, Cutter, Reader, Scan, Schema, Take};
use super::shp_record::add_record;
use super::{Parsed, limits};
use crate::source::TableBuilder;
use crate::sphere::Winding;
use crate::storage::bytes::{ByteSource, Span};

const HEADER_BYTES: u64 = 100;
const RECORD_HEADER_BYTES: u64 = 8;
const INDEX_ENTRY_BYTES: u64 = 8;

pub struct Shapefile {
    shp: ByteSource,
    /// The length that the header states.
    length: u64,
    /// Editors move changed records to the end and leave the stale ones behind, so only the .shx says which count.
    index: Option<Index>,
    dbf: Option<Arc<Dbf>>,
    prj: Vec<String>,
    crs_remedy: String,
}

impl Shapefile {
    pub fn open(input: &Input) -> Parsed<Self> {
        let index = input.sidecar("shx")?.map(Index::open).transpose()?;
        let code_page = input.sidecar_text("cpg")?;
        let dbf = input.sidecar("dbf")?.map(|dbf| Dbf::new(dbf, code_page.as_deref()).map(Arc::new)).transpose();
        let dbf = dbf.map_err(|cause| format!("its .dbf file {cause}"))?;
        let shp = input.unpacked()?;
        let header = Header::read_from(&mut shp.reader(0..HEADER_BYTES));
        let header =
            header.map_err(|_| "it does not begin with a shapefile's header; it is corrupt or in another format")?;
        let crs_remedy = format!("supply the missing {} or name their system with --crs", input.sidecar_name("prj"));
        let length = (header.file_length as u64).wrapping_mul(2);
        let file = Self { shp, length, index, dbf, prj: input.prj()?, crs_remedy };
        file.index.iter().try_for_each(|index| file.check_count(index.count))?;
        Ok(file)
    }

    fn check_count(&self, shapes: u64) -> Parsed<()> {
        match self.dbf.as_ref().map(|dbf| dbf.len()) {
            Some(rows) if rows != shapes => Err(format!(
                "it has {shapes} shapes but its .dbf file has {rows} rows; export the files again together"
            )),
            _ => Ok(()),
        }
    }

    /// The bytes that a shape's row of attributes adds to it.
    fn row_bytes(&self) -> u64 {
        self.dbf.as_ref().map_or(0, |dbf| dbf.row_bytes())
    }

    /// The shapes read since the last batch, which begin at these offsets, with their attributes.
    fn layer(&self, shapes: &mut Shapes, offsets: Vec<u64>) -> Parsed<Layer> {
        let (mut draft, before) = (std::mem::take(&mut shapes.draft), shapes.before);
        shapes.before += offsets.len() as u64;
        let (table, deleted) = match &self.dbf {
            Some(dbf) => dbf.table(before..shapes.before).map_err(|error| format!("its .dbf file: {error}"))?,
            None => (TableBuilder::default().finish(offsets.len()), Vec::new()),
        };
        draft.parts.retain(|part| deleted.binary_search(&part.feature).is_err());
        let place = move |row| format!("record {} at byte {}", before + u64::from(row) + 1, offsets[row as usize]);
        Ok(Layer {
            crs: self.prj.clone(),
            crs_remedy: self.crs_remedy.clone(),
            winding: Some(Winding::Clockwise),
            deleted,
            place: Arc::new(place),
            ..Layer::new("Shapefile", draft, table)
        })
    }

    fn scan_in_order(&self, mut shapes: Shapes, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let mut offsets = Vec::new();
        shapes.go_to(HEADER_BYTES)?;
        while shapes.position < self.length.min(chunk.end) {
            let bytes = offsets.first().map_or(0, |first| shapes.position - first);
            let is_counted = self.dbf.as_ref().is_none_or(|dbf| shapes.read() <= dbf.len());
            if is_counted && scan.is_full(shapes.draft.records, bytes + offsets.len() as u64 * self.row_bytes()) {
                take(self.layer(&mut shapes, std::mem::take(&mut offsets))?)?;
            }
            offsets.push(shapes.position);
            if !shapes.read_record(shapes.position)? {
                let record = shapes.read() + 1;
                return Err(format!("record {record} overruns the file, and there is no .shx to find the next"));
            }
        }
        if chunk.end == u64::MAX {
            self.check_count(shapes.read())?;
        }
        take(self.layer(&mut shapes, offsets)?)
    }
}

impl Reader for Shapefile {
    fn schema(&self) -> Schema {
        Schema::Declared
    }

    fn records(&self) -> Option<u64> {
        self.index.as_ref().map(|index| index.count).or(self.dbf.as_ref().map(|dbf| dbf.len()))
    }

    fn chunks(&self, bytes: u64) -> Parsed<Vec<Chunk>> {
        let (mut cuts, mut cutter) = (Vec::new(), Cutter::new(bytes));
        for (row, entry) in (0..).zip(self.index.iter().flat_map(|index| index.entries(0..index.count))) {
            cuts.extend(cutter.cuts_before(entry?.1 + self.row_bytes()).then_some((row, 0)));
        }
        Ok(Chunk::between(cuts))
    }

    fn scan(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let mut shapes = Shapes {
            reader: self.shp.reader(0..u64::MAX),
            position: 0,
            length: self.length,
            budget: limits::expanded_bytes(self.shp.len()),
            buffer: Vec::new(),
            draft: Draft::default(),
            before: 0,
        };
        let Some(index) = &self.index else { return self.scan_in_order(shapes, chunk, scan, take) };
        let rows = chunk.within(index.count);
        shapes.before = rows.start;
        let mut entries = index.entries(rows.clone());
        loop {
            let (mut offsets, mut bytes) = (Vec::new(), 0);
            while !scan.is_full(offsets.len() as u32, bytes)
                && let Some((offset, length)) = entries.next().transpose()?
            {
                offsets.push(offset);
                bytes += length + self.row_bytes();
            }
            shapes.read_at(&offsets)?;
            take(self.layer(&mut shapes, offsets)?)?;
            if shapes.before == rows.end {
                return Ok(());
            }
        }
    }
}

/// A count of 16-bit words, as a number of bytes.
fn words_at(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from(u32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?)) * 2)
}

/// The .shx file.
struct Index {
    source: ByteSource,
    count: u64,
}

impl Index {
    fn open(source: ByteSource) -> Parsed<Self> {
        let header = source.get(0..HEADER_BYTES).map_err(|error| format!("its .shx file: {error}"))?;
        let length = words_at(&header, 24).filter(|length| (HEADER_BYTES..=source.len()).contains(length));
        let length = length.ok_or("its .shx file is cut short; copy it again or delete it")?;
        Ok(Self { source, count: (length - HEADER_BYTES) / INDEX_ENTRY_BYTES })
    }

    /// The offset and length of each of these rows' records.
    fn entries(&self, rows: Range<u64>) -> impl Iterator<Item = Parsed<(u64, u64)>> {
        let offset = |row| HEADER_BYTES + row * INDEX_ENTRY_BYTES;
        let (mut reader, mut entry) = (self.source.reader(offset(rows.start)..offset(rows.end)), [0; 8]);
        rows.map(move |_| {
            reader.read_exact(&mut entry).map_err(|error| format!("its .shx file: {error}"))?;
            Ok((words_at(&entry, 0).unwrap_or(0), RECORD_HEADER_BYTES + words_at(&entry, 4).unwrap_or(0)))
        })
    }
}

/// A reader of the .shp file, and the batch that it is filling.
struct Shapes {
    reader: BufReader<Span>,
    position: u64,
    /// The length that the header states.
    length: u64,
    /// The bytes that it may yet read: each batch of an index can point at the same large shape.
    budget: u64,
    buffer: Vec<u8>,
    draft: Draft,
    /// The number of records before the batch.
    before: u64,
}

impl Shapes {
    fn read(&self) -> u64 {
        self.before + u64::from(self.draft.records)
    }

    /// Reads the records at `offsets`, in one pass through the file.
    fn read_at(&mut self, offsets: &[u64]) -> Parsed<()> {
        let mut rows: Vec<_> = (0..offsets.len() as u32).collect();
        rows.sort_by_key(|row| offsets[*row as usize]);
        if let Some(first) = rows.first() {
            self.go_to(offsets[*first as usize].max(HEADER_BYTES))?;
        }
        for row in rows {
            self.draft.records = row;
            if !self.read_record(offsets[row as usize])? {
                self.draft.record(|_| Err("the shape overlaps another or overruns the file".into()))?;
            }
        }
        self.draft.records = offsets.len() as u32;
        if !offsets.is_sorted() {
            self.draft.parts.sort_by_key(|part| part.feature);
        }
        Ok(())
    }

    /// Adds the record at `offset`, if it lies in what is left of the file.
    fn read_record(&mut self, offset: u64) -> Parsed<bool> {
        if offset < self.position || offset + RECORD_HEADER_BYTES > self.length {
            return Ok(false);
        }
        self.go_to(offset)?;
        self.fill(RECORD_HEADER_BYTES)?;
        let size = words_at(&self.buffer, 4).filter(|size| self.position + size <= self.length);
        let Some(size) = size else { return Ok(false) };
        self.budget = self.budget.checked_sub(size).ok_or_else(limits::expands_too_far)?;
        self.fill(size)?;
        self.draft.record(|draft| add_record(draft, &self.buffer)).map(|()| true)
    }

    fn go_to(&mut self, offset: u64) -> Parsed<()> {
        let step = offset as i64 - std::mem::replace(&mut self.position, offset) as i64;
        self.reader.seek_relative(step).map_err(|error| error.to_string())
    }

    fn fill(&mut self, length: u64) -> Parsed<()> {
        self.buffer.clear();
        let is_whole = input::append(&mut self.reader, length, &mut self.buffer)?;
        self.position += self.buffer.len() as u64;
        let (Self { position, length, .. }, record) = (&*self, self.read() + 1);
        let cut = || format!("it is cut short in record {record}, at {position} of {length} bytes; copy it again");
        is_whole.then_some(()).ok_or_else(cut)
    }
}
