//! FlatGeobuf. The library verifies each buffer; the framing and the walk are here, where lengths are checked.

use std::io::{self, BufRead, BufReader, Read};

use flatgeobuf::{
    ColumnType, Geometry, GeometryType, Header, size_prefixed_root_as_feature, size_prefixed_root_as_header,
};

use super::draft::{Draft, Layer};
use super::geometry::Kind;
use super::{Parsed, input, limits, text};
use crate::source::Shape;
use crate::source::table::{Cells, FieldType, Table, Value};

const INDEX_NODE_BYTES: u64 = 40;

pub fn read(input: impl Read) -> Parsed<Layer> {
    let mut input = BufReader::with_capacity(1 << 16, input);
    let (mut signature, mut header) = ([0; 8], Vec::new());
    if input.read_exact(&mut signature).is_err() || !signature.starts_with(b"fgb\x03fgb") {
        return Err("it does not begin as FlatGeobuf 3 does; it is corrupt or in another format".into());
    }
    read_buffer(&mut input, &mut header).map_err(|cause| format!("the header: {cause}"))?;
    let header = size_prefixed_root_as_header(&header).map_err(|_| "the header is corrupt; export the file again")?;
    let count = header.features_count();
    let index = index_bytes(count, header.index_node_size()).ok_or("the header's index is corrupt; export it again")?;
    io::copy(&mut input.by_ref().take(index), &mut io::sink()).map_err(|error| format!("the index: {error}"))?;

    let columns = || header.columns().into_iter().flatten();
    let fields: Vec<_> = columns().map(|column| (column.name().to_owned(), Some(field_type(column.type_())))).collect();
    let mut properties =
        Properties { types: columns().map(|column| column.type_()).collect(), bytes: Vec::new(), ends: Vec::new() };
    let (mut draft, mut buffer, implied) = (Draft::default(), Vec::new(), header.geometry_type());
    while read_buffer(&mut input, &mut buffer).map_err(|cause| format!("feature {}: {cause}", draft.records + 1))? {
        draft.record(|draft| {
            let feature = size_prefixed_root_as_feature(&buffer).map_err(|_| "it is corrupt")?;
            let bytes = feature.properties().map_or(&[][..], |properties| properties.bytes());
            walk(bytes, &properties.types, |_, _| ()).ok_or("its properties are corrupt")?;
            properties.bytes.extend_from_slice(bytes);
            feature.geometry().map_or(Ok(()), |geometry| add_geometry(draft, geometry, implied, &mut buffer.len()))
        })?;
        properties.ends.push(properties.bytes.len());
    }
    // A count of 0 means that the writer did not know it.
    if u64::from(draft.records) < count {
        return Err(format!("it is cut short after {} of {count} features; copy it again", draft.records));
    }
    let table = Table::deferred(draft.records as usize, fields, move |column| properties.decode(column));
    Ok(Layer { crs: crs_names(header), ..Layer::new("FlatGeobuf", draft, table) })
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

fn field_type(kind: ColumnType) -> FieldType {
    match kind {
        ColumnType::Bool => FieldType::Boolean,
        ColumnType::Float | ColumnType::Double => FieldType::Number,
        ColumnType::String | ColumnType::Json | ColumnType::Binary => FieldType::Text,
        ColumnType::DateTime => FieldType::DateTime,
        _ => FieldType::Integer,
    }
}

/// The properties of all features, as the file has them.
struct Properties {
    types: Vec<ColumnType>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Properties {
    fn decode(&self, column: usize) -> Cells {
        let (mut cells, mut start, kind) = (Cells::default(), 0, self.types[column]);
        for (row, &end) in (0..).zip(&self.ends) {
            walk(&self.bytes[start..end], &self.types, |found, bytes| match kind {
                _ if found != column => {}
                ColumnType::String | ColumnType::Json | ColumnType::DateTime => {
                    cells.set(row, Value::Text(&text::decode(bytes)))
                }
                _ => cells.set(row, number(kind, bytes).unwrap_or(Value::Null)),
            });
            start = end;
        }
        cells
    }
}

/// Calls `take` with the column and the bytes of each of a feature's properties.
fn walk(mut bytes: &[u8], types: &[ColumnType], mut take: impl FnMut(usize, &[u8])) -> Option<()> {
    // Some writers pad the properties with one byte.
    while let Some(index) = bytes.split_off(..2) {
        let column = usize::from(u16::from_le_bytes(index.try_into().ok()?));
        let length = match *types.get(column)? {
            ColumnType::Bool | ColumnType::Byte | ColumnType::UByte => 1,
            ColumnType::Short | ColumnType::UShort => 2,
            ColumnType::Int | ColumnType::UInt | ColumnType::Float => 4,
            ColumnType::Long | ColumnType::ULong | ColumnType::Double => 8,
            _ => u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?) as usize,
        };
        take(column, bytes.split_off(..length)?);
    }
    Some(())
}

fn number(kind: ColumnType, bytes: &[u8]) -> Option<Value<'static>> {
    let mut word = [0; 8];
    word.get_mut(..bytes.len())?.copy_from_slice(bytes);
    let bits = u64::from_le_bytes(word);
    Some(match kind {
        ColumnType::Bool => Value::Boolean(bits != 0),
        ColumnType::Byte => Value::Integer((bits as i8).into()),
        ColumnType::Short => Value::Integer((bits as i16).into()),
        ColumnType::Int => Value::Integer((bits as i32).into()),
        ColumnType::Long => Value::Integer(bits as i64),
        ColumnType::UByte | ColumnType::UShort | ColumnType::UInt | ColumnType::ULong => Value::from(bits),
        ColumnType::Float => Value::from(f32::from_bits(bits as u32)),
        ColumnType::Double => Value::Number(f64::from_bits(bits)),
        _ => return None,
    })
}

/// `budget` is the feature's size, less the coordinates read: parts may all point at the same ones.
fn add_geometry(draft: &mut Draft, geometry: Geometry, implied: GeometryType, budget: &mut usize) -> Parsed<()> {
    let code = if geometry.type_() == GeometryType::Unknown { implied } else { geometry.type_() };
    let (kind, first) = (Kind::from_code(code.0.into())?, draft.parts.len());
    let member = if kind.member() == Kind::Polygon { GeometryType::Polygon } else { GeometryType::LineString };
    // The verifier has bounded the depth of parts.
    for part in geometry.parts().into_iter().flatten() {
        add_geometry(draft, part, member, budget)?;
    }

    let bytes = geometry.xy().map_or(&[][..], |xy| xy.bytes());
    *budget = budget.checked_sub(bytes.len()).ok_or_else(limits::expands_too_far)?;
    let positions = bytes.as_chunks::<8>().0.as_chunks::<2>().0;
    let ends = geometry.ends().into_iter().flatten().map(|end| end as usize);
    let mut start = 0;
    for end in ends.chain([positions.len()]) {
        let run = positions.get(start..end).ok_or("a ring ends beyond the geometry's coordinates")?;
        // A TIN keeps its triangles as the runs of one geometry.
        let shape = if kind == Kind::MultiPolygon { Shape::Outer } else { Shape::Line };
        draft.part(shape, run.iter().map(|position| position.map(f64::from_le_bytes)));
        start = end;
    }
    kind.finish(draft, first)
}
