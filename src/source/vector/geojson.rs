//! GeoJSON (RFC 7946): a collection, a lone feature or geometry, or a sequence of them. One thread cuts the stream
//! into batches of features while the others parse them.

use std::sync::Arc;

use super::draft::{Draft, Layer, parse_in_order};
use super::input::{Bytes, Input};
use super::lines::{Lines, Numbering};
use super::reader::{Chunk, Reader, Scan, Schema, Take};
use super::{Options, Parsed, geojson_feature, json, text, topojson};
use crate::source::TableBuilder;
use crate::sphere::Winding;

const BATCH_BYTES: usize = 1 << 17;
/// The bytes in which the start of a feature is sought, to cut a sequence there: a few first, and then more.
const SEARCH_BYTES: [u64; 2] = [1 << 14, 1 << 20];

type Stream = json::Stream<Bytes>;

pub fn open(input: Input, options: &Options) -> Parsed<Box<dyn Reader>> {
    let mut stream = from_start(&input);
    if stream.peek()?.is_some() && topojson::begins(stream.ahead()) {
        return Ok(Box::new(topojson::read(&input.bytes()?, options)?));
    }
    Ok(Box::new(GeoJson { lines: Lines::new(input.packed().clone(), b'\n'), input, options: options.clone() }))
}

fn from_start(input: &Input) -> Stream {
    Stream::new(Box::new(text::without_mark(input.reader())), Numbering::default())
}

struct GeoJson {
    input: Input,
    options: Options,
    lines: Lines,
}

impl GeoJson {
    /// The first line from `offset` on that begins a feature of a sequence, if one is near. Within a value, `{` never
    /// follows `}`, and no string holds a line end.
    fn next_feature(&self, offset: u64) -> Parsed<Option<u64>> {
        for length in SEARCH_BYTES {
            let bytes = self.input.packed().get(offset..offset + length);
            let bytes = bytes.map_err(|error| format!("at byte {offset}: {error}"))?;
            let is_between = |at: &usize| {
                matches!(bytes[at + 1..], [b'{', ..] | [json::RECORD_SEPARATOR, b'{', ..])
                    && bytes[..*at].trim_ascii_end().ends_with(b"}")
            };
            if let Some(at) = memchr::memchr_iter(b'\n', &bytes).find(is_between) {
                return Ok(Some(offset + at as u64 + 1));
            }
        }
        Ok(None)
    }
}

impl Reader for GeoJson {
    fn schema(&self) -> Schema {
        Schema::Open
    }

    fn chunks(&self, bytes: u64) -> Parsed<Vec<Chunk>> {
        let may_be_collection = matches!(self.input.format(), "json" | "geojson" | "topojson");
        if self.input.mark_bytes().is_none() || may_be_collection && self.next_feature(0)?.is_none() {
            return Ok(vec![Chunk::ALL]);
        }
        let (mut cuts, mut near) = (Vec::new(), bytes);
        while near < self.input.packed().len() {
            let cut = self.next_feature(near)?;
            cuts.extend(cut.map(|cut| (cut, 0)));
            near = cut.unwrap_or(near + SEARCH_BYTES[1] / 2).saturating_add(bytes);
        }
        Ok(Chunk::between(cuts))
    }

    fn scan(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        // A broken line is known by what follows it, so the stream goes on beyond the chunk.
        let (stream, skipped) = match chunk.start {
            0 => (from_start(&self.input), self.input.mark_bytes().unwrap_or(0)),
            start => {
                (Stream::new(Box::new(self.input.packed().reader(start..u64::MAX)), self.lines.from(start, 1)), start)
            }
        };
        let mut walk = Walk { stream, scan, take, records: Records::default(), before: 0, in_arrays: 0, crs: None };
        if chunk.start == 0
            && let Some(topology) = walk.read_first()?
        {
            return (walk.take)(topojson::read(&topology, &self.options)?);
        }
        walk.read_sequence(chunk.end - skipped)?;
        walk.hand_over()
    }
}

/// One pass through a chunk.
struct Walk<'a, 'b> {
    stream: Stream,
    scan: Scan<'a>,
    take: &'a mut Take<'b>,
    records: Records,
    /// The number of records handed over.
    before: u64,
    /// The number of records, from the first, that were in an array. Those are numbered, as all may be on one line.
    in_arrays: u64,
    crs: Option<String>,
}

/// The first object of a file, without its features.
struct Root {
    kind: Option<String>,
    has_features: bool,
    /// The other members, as a JSON object.
    others: Vec<u8>,
}

impl Walk<'_, '_> {
    /// Reads the file's first value, or gives it back if it is a topology.
    fn read_first(&mut self) -> Parsed<Option<Vec<u8>>> {
        match self.stream.peek()? {
            Some(b'{') => {
                let line = self.stream.line;
                let Root { kind, has_features, others } = self.read_root()?;
                match kind.as_deref() {
                    _ if has_features => {}
                    Some("Topology") => return Ok(Some(others)),
                    Some("FeatureCollection") => return Err("the FeatureCollection has no array of `features`".into()),
                    Some(_) => self.records = Batch { ends: vec![(Ok(others.len()), line)], text: others }.parse()?,
                    None => return Err("it is JSON, but has no `type` of GeoJSON or TopoJSON".into()),
                }
            }
            Some(b'[') => self.read_array()?,
            Some(_) => return Err(format!("{}: it is not GeoJSON, which begins with `{{`", self.stream.place())),
            None => return Err("it is empty".into()),
        }
        Ok(None)
    }

    fn read_root(&mut self) -> Parsed<Root> {
        let mut root = Root { kind: None, has_features: false, others: b"{".to_vec() };
        self.stream.expect(b'{')?;
        let mut more = self.stream.peek()? != Some(b'}');
        while more {
            let name = self.stream.value()?.to_vec();
            self.stream.expect(b':')?;
            if name == b"\"features\"" && self.stream.peek()? == Some(b'[') {
                root.has_features = true;
                self.read_array()?;
            } else {
                let value = self.stream.value()?;
                match name.as_slice() {
                    b"\"type\"" => root.kind = serde_json::from_slice(value).ok(),
                    b"\"crs\"" => self.crs = json::crs_name(value)?,
                    _ => {}
                }
                let comma: &[u8] = if root.others.len() > 1 { b"," } else { b"" };
                [comma, &name, b":", value].iter().for_each(|piece| root.others.extend_from_slice(piece));
            }
            more = self.stream.take(b',')?;
        }
        self.stream.expect(b'}')?;
        root.others.push(b'}');
        Ok(root)
    }

    fn read_array(&mut self) -> Parsed<()> {
        self.stream.expect(b'[')?;
        let mut more = self.stream.peek()? != Some(b']');
        self.in_arrays = u64::MAX;
        self.read_all(|stream, batch| {
            if !more {
                return Ok(false);
            }
            stream.peek()?;
            let line = stream.line;
            batch.push(Ok(stream.value()?), line);
            more = stream.take(b',')?;
            Ok(true)
        })?;
        self.in_arrays = self.before + u64::from(self.records.draft.records);
        self.stream.expect(b']')
    }

    /// Reads features that follow one another and begin before `end`. A line of invalid JSON is one damaged record.
    fn read_sequence(&mut self, end: u64) -> Parsed<()> {
        if self.stream.peek()?.is_none() {
            return Ok(());
        }
        self.read_all(|stream, batch| {
            if stream.peek()?.is_none() || stream.position >= end {
                return Ok(false);
            }
            let line = stream.line;
            let value = stream.value();
            let invalid = value.is_err();
            batch.push(value, line);
            if invalid {
                stream.skip_line()?;
            }
            Ok(true)
        })
    }

    /// Adds features for as long as `next` puts another in the batch.
    fn read_all(&mut self, mut next: impl FnMut(&mut Stream, &mut Batch) -> Parsed<bool> + Send) -> Parsed<()> {
        let (mut more, scan) = (true, self.scan);
        while more {
            let (mut records, mut bytes) = (self.records.draft.records, self.records.bytes);
            if scan.is_full(records, bytes) {
                self.hand_over()?;
                continue;
            }
            let batches = std::iter::from_fn(|| {
                let mut batch = Batch::default();
                while more && batch.bytes() < BATCH_BYTES && !scan.is_full(records, bytes) {
                    match next(&mut self.stream, &mut batch) {
                        Ok(found) => (more, records) = (found, records + 1),
                        Err(cause) => {
                            more = false;
                            return Some(Err(cause));
                        }
                    }
                }
                bytes += batch.bytes() as u64;
                (!batch.ends.is_empty()).then_some(Ok(batch))
            });
            parse_in_order(scan.threads, batches, Batch::parse, |records| self.records.append(records))?;
        }
        Ok(())
    }

    fn hand_over(&mut self) -> Parsed<()> {
        let Records { draft, table, lines, .. } = std::mem::take(&mut self.records);
        let (before, in_arrays, numbering) = (self.before, self.in_arrays, self.stream.numbering.clone());
        self.before += u64::from(draft.records);
        let place = move |row| match (before + u64::from(row), numbering.place(lines[row as usize])) {
            (index, line) if index < in_arrays => format!("feature {} on {line}", index + 1),
            (_, line) => format!("the feature on {line}"),
        };
        let table = table.finish(draft.records as usize);
        (self.take)(Layer {
            crs: Vec::from_iter(self.crs.clone()),
            winding: Some(Winding::Anticlockwise),
            place: Arc::new(place),
            ..Layer::new("GeoJSON", draft, table)
        })
    }
}

/// The text of some features.
#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    /// Where each ends in the text, or why it has none, and its line in the file.
    ends: Vec<(Parsed<usize>, u32)>,
}

impl Batch {
    fn push(&mut self, feature: Parsed<&[u8]>, line: u32) {
        let end = feature.map(|feature| {
            self.text.extend_from_slice(feature);
            self.text.len()
        });
        self.ends.push((end, line));
    }

    fn bytes(&self) -> usize {
        self.text.len() + self.ends.len()
    }

    fn parse(self) -> Parsed<Records> {
        let (mut records, mut start) = (Records { bytes: self.bytes() as u64, ..Records::default() }, 0);
        for (end, line) in self.ends {
            records.lines.push(line);
            records.draft.record(|draft| {
                let end = end?;
                geojson_feature::add(draft, &mut records.table, &self.text[std::mem::replace(&mut start, end)..end])
            })?;
        }
        Ok(records)
    }
}

#[derive(Default)]
struct Records {
    draft: Draft,
    table: TableBuilder,
    lines: Vec<u32>,
    /// The size of their text.
    bytes: u64,
}

impl Records {
    fn append(&mut self, other: Self) -> Parsed<()> {
        self.table.append(other.table, self.draft.records);
        self.lines.extend(other.lines);
        self.bytes += other.bytes;
        self.draft.append(other.draft)
    }
}
