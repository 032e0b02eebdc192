//! FlatGeobuf. The library verifies each buffer; the framing is here, where lengths are checked.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use flatgeobuf::{ColumnType, GeometryType, Header, size_prefixed_root_as_feature, size_prefixed_root_as_header};

use super::Parsed;
use super::draft::{Draft, Layer};
use super::flatgeobuf_feature::{Properties, add_geometry, field_type, walk};
use super::input::{self, Input};
use super::reader::{Chunk, Cutter, Reader, Scan, Schema, Take};
use crate::source::{FieldType, Table};

const INDEX_NODE_BYTES: u64 = 40;
/// The entries of the index that are looked at for each chunk, since features differ in size.
const PROBES_PER_CHUNK: u64 = 8;

pub struct FlatGeobuf {
    input: Input,
    fields: Vec<(String, Option<FieldType>)>,
    types: Vec<ColumnType>,
    implied: GeometryType,
    crs: Vec<String>,
    /// The number of features, or 0 if the writer did not know it.
    count: u64,
    has_index: bool,
    /// Where the features begin. The leaves of the index, one for each, end there.
    body: u64,
}

impl FlatGeobuf {
    pub fn open(input: Input) -> Parsed<Self> {
        let (mut reader, mut signature, mut bytes) = (BufReader::new(input.reader()), [0; 8], Vec::new());
        if reader.read_exact(&mut signature).is_err() || !signature.starts_with(b"fgb\x03fgb") {
            return Err("it does not begin as FlatGeobuf 3 does; it is corrupt or in another format".into());
        }
        read_buffer(&mut reader, &mut bytes).map_err(|cause| format!("the header: {cause}"))?;
        let header =
            size_prefixed_root_as_header(&bytes).map_err(|_| "the header is corrupt; export the file again")?;
        let count = header.features_count();
        let index = index_bytes(count, header.index_node_size());
        let body = index.and_then(|index| index.checked_add((signature.len() + bytes.len()) as u64));
        let columns = || header.columns().into_iter().flatten();
        Ok(Self {
            input,
            fields: columns().map(|column| (column.name().to_owned(), Some(field_type(column.type_())))).collect(),
            types: columns().map(|column| column.type_()).collect(),
            implied: header.geometry_type(),
            crs: crs_names(header),
            count,
            has_index: index != Some(0),
            body: body.ok_or("the header's index is corrupt; export it again")?,
        })
    }

    fn features(&self, chunk: &Chunk) -> io::Result<impl BufRead> {
        let start = chunk.start.max(self.body);
        let bytes: input::Bytes = if self.input.is_plain_file() || start >= chunk.end {
            Box::new(self.input.packed().reader(start..chunk.end))
        } else {
            let mut bytes = self.input.reader();
            io::copy(&mut bytes.by_ref().take(start), &mut io::sink())?;
            bytes
        };
        Ok(BufReader::with_capacity(1 << 16, bytes))
    }

    /// Where to cut by the index, unless its offsets do not rise within the file.
    fn cuts_by_index(&self, bytes: u64) -> io::Result<Option<Vec<(u64, u64)>>> {
        let source = self.input.packed();
        let probes = (source.len().saturating_sub(self.body) / bytes + 1).saturating_mul(PROBES_PER_CHUNK);
        let (mut cuts, mut cutter, mut last) = (Vec::new(), Cutter::new(bytes), (self.body, 0));
        for row in (0..self.count).step_by(self.count.div_ceil(probes) as usize).skip(1) {
            // A leaf ends with the offset of its feature.
            let leaf_end = self.body - (self.count - row - 1) * INDEX_NODE_BYTES;
            let offset = source.get(leaf_end - 8..leaf_end)?.try_into().map_or(0, u64::from_le_bytes);
            let offset = self.body.saturating_add(offset);
            if !(last.0 + 1..source.len()).contains(&offset) {
                return Ok(None);
            }
            cuts.extend(cutter.cuts_before(offset - last.0).then_some(last));
            last = (offset, row);
        }
        cuts.extend(cutter.cuts_before(source.len().saturating_sub(last.0)).then_some(last));
        Ok(Some(cuts))
    }

    /// Where to cut by stepping from each feature's length to the next.
    fn cuts_by_walking(&self, bytes: u64) -> io::Result<Vec<(u64, u64)>> {
        let source = self.input.packed();
        let (mut reader, mut cuts, mut cutter) = (source.reader(self.body..u64::MAX), Vec::new(), Cutter::new(bytes));
        let (mut offset, mut row, mut length) = (self.body, 0, [0; 4]);
        while offset.saturating_add(4) < source.len() {
            reader.read_exact(&mut length)?;
            let length = u64::from(u32::from_le_bytes(length));
            reader.seek_relative(length as i64)?;
            cuts.extend(cutter.cuts_before(4 + length).then_some((offset, row)));
            (offset, row) = (offset + 4 + length, row + 1);
        }
        Ok(cuts)
    }

    fn layer(&self, draft: Draft, properties: Properties, before: u64) -> Layer {
        let types = self.types.clone();
        let table = Table::deferred(draft.records as usize, self.fields.clone(), move |column| {
            properties.decode(&types, column)
        });
        let place = Arc::new(move |row| format!("feature {}", before + u64::from(row) + 1));
        Layer { crs: self.crs.clone(), place, ..Layer::new("FlatGeobuf", draft, table) }
    }
}

impl Reader for FlatGeobuf {
    fn schema(&self) -> Schema {
        Schema::Declared
    }

    fn records(&self) -> Option<u64> {
        Some(self.count).filter(|count| *count > 0)
    }

    fn chunks(&self, bytes: u64) -> Parsed<Vec<Chunk>> {
        let indexed = if self.has_index { self.cuts_by_index(bytes) } else { Ok(None) };
        let cuts = indexed.transpose().unwrap_or_else(|| self.cuts_by_walking(bytes));
        cuts.map(Chunk::between).map_err(|error| error.to_string())
    }

    fn scan(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let mut input = self.features(chunk).map_err(|error| format!("the index: {error}"))?;
        let keeps_properties = self.fields.iter().any(|(name, _)| scan.wants(name));
        let (mut draft, mut properties, mut buffer) = (Draft::default(), Properties::default(), Vec::new());
        let (mut before, mut bytes) = (chunk.before, 0);
        loop {
            let read = before + u64::from(draft.records);
            if !read_buffer(&mut input, &mut buffer).map_err(|cause| format!("feature {}: {cause}", read + 1))? {
                if chunk.end == u64::MAX && read < self.count {
                    return Err(format!("it is cut short after {read} of {} features; copy it again", self.count));
                }
                return take(self.layer(draft, properties, before));
            }
            if scan.is_full(draft.records, bytes) {
                take(self.layer(std::mem::take(&mut draft), std::mem::take(&mut properties), before))?;
                (before, bytes) = (read, 0);
            }
            draft.record(|draft| {
                let feature = size_prefixed_root_as_feature(&buffer).map_err(|_| "it is corrupt")?;
                let bytes = feature.properties().map_or(&[][..], |properties| properties.bytes());
                walk(bytes, &self.types, |_, _| ()).ok_or("its properties are corrupt")?;
                properties.bytes.extend_from_slice(if keeps_properties { bytes } else { &[] });
                let add = |geometry| add_geometry(draft, geometry, self.implied, &mut buffer.len());
                feature.geometry().map_or(Ok(()), add)
            })?;
            properties.ends.push(properties.bytes.len());
            bytes += buffer.len() as u64;
        }
    }
}

/// Reads a buffer with its length in front, and says whether there was one.
fn read_buffer(input: &mut impl BufRead, bytes: &mut Vec<u8>) -> Parsed<bool> {
    bytes.clear();
    input::append(input, 4, bytes)?;
    match bytes[..].try_into().map(u32::from_le_bytes) {
        Ok(length) if input::append(input, length.into(), bytes)? => Ok(true),
        _ if bytes.is_empty() => Ok(false),
        _ => Err("the file is cut short or corrupt there; copy it again".into()),
    }
}

/// The size of the packed R-tree between the header and the features.
fn index_bytes(features: u64, node_size: u16) -> Option<u64> {
    match (features, node_size) {
        (0, _) | (_, 0) => Some(0),
        (_, 1) => None,
        _ => {
            let parents = |level: &u64| level.div_ceil(node_size.into());
            let levels = std::iter::successors(Some(parents(&features)), |level| (*level > 1).then(|| parents(level)));
            features.checked_add(levels.fold(0, u64::saturating_add))?.checked_mul(INDEX_NODE_BYTES)
        }
    }
}

fn crs_names(header: Header) -> Vec<String> {
    let Some(crs) = header.crs() else { return Vec::new() };
    let code = Some(crs.code())
        .filter(|code| *code != 0)
        .map(|code| code.to_string())
        .or(crs.code_string().map(str::to_owned));
    let by_code = code.map(|code| format!("{}:{code}", crs.org().unwrap_or("EPSG")));
    by_code.into_iter().chain(crs.wkt().map(str::to_owned)).collect()
}
