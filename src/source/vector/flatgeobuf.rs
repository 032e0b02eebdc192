//! FlatGeobuf. The library verifies each buffer; the framing and the walk are here, where lengths are checked.

use std::io::{self, BufReader, Read};

use flatgeobuf::{
    ColumnType, Geometry, GeometryType, Header, size_prefixed_root_as_feature, size_prefixed_root_as_header,
};

use super::draft::{Draft, Layer, parse_in_order};
use super::geometry::Kind;
use super::{Parsed, limits, text};
use crate::source::Shape;
use crate::source::table::{FieldType, TableBuilder, Value};

const INDEX_NODE_BYTES: u64 = 40;
const BATCH_BYTES: usize = 1 << 18;

pub fn read(input: impl Read + Send) -> Parsed<Layer> {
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

    let mut found = 0;
    let batches = std::iter::from_fn(|| {
        let (mut bytes, mut ends) = (Vec::new(), Vec::new());
        while bytes.len() < BATCH_BYTES {
            match read_buffer(&mut input, &mut bytes) {
                Ok(true) => ends.push(bytes.len()),
                Ok(false) => break,
                Err(cause) => return Some(Err(format!("feature {}: {cause}", found + 1))),
            }
            found += 1;
        }
        (!ends.is_empty()).then_some(Ok((bytes, ends)))
    });
    let columns: Vec<_> =
        header.columns().into_iter().flatten().map(|column| (column.name(), column.type_())).collect();
    let parse = |(bytes, ends): (Vec<u8>, Vec<usize>)| {
        let (mut draft, mut table, mut start) = (Draft::default(), declare(&columns), 0);
        for end in ends {
            draft.record(|draft| {
                let feature = size_prefixed_root_as_feature(&bytes[start..end]).map_err(|_| "it is corrupt")?;
                let properties = feature.properties().map_or(&[][..], |properties| properties.bytes());
                add_properties(&mut table, draft.records, properties, &columns).ok_or("its properties are corrupt")?;
                let mut budget = end - start;
                feature
                    .geometry()
                    .map_or(Ok(()), |geometry| add_geometry(draft, geometry, header.geometry_type(), &mut budget))
            })?;
            start = end;
        }
        Ok((draft, table))
    };
    let (mut draft, mut table) = (Draft::default(), declare(&columns));
    parse_in_order(batches, parse, |(more, rows)| {
        table.append(rows, draft.records);
        draft.append(more)
    })?;
    // A count of 0 means that the writer did not know it.
    if found < count {
        return Err(format!("it is cut short after {found} of {count} features; copy it again"));
    }
    let table = table.finish(draft.records as usize);
    Ok(Layer { crs: crs_names(header), ..Layer::new("FlatGeobuf", draft, table) })
}

/// Appends a buffer with its length in front, and says whether there was one. Memory grows only as bytes arrive.
fn read_buffer(input: &mut impl Read, bytes: &mut Vec<u8>) -> Parsed<bool> {
    let mut append = |length: u32, bytes: &mut Vec<u8>| {
        input.take(length.into()).read_to_end(bytes).map_err(|error| error.to_string())
    };
    let start = bytes.len();
    if append(4, bytes)? == 0 {
        return Ok(false);
    }
    match bytes[start..].try_into().map(u32::from_le_bytes) {
        Ok(length) if append(length, bytes)? == length as usize => Ok(true),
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

fn declare(columns: &[(&str, ColumnType)]) -> TableBuilder {
    let mut table = TableBuilder::default();
    for &(name, kind) in columns {
        let kind = match kind {
            ColumnType::Bool => Some(FieldType::Boolean),
            ColumnType::Float | ColumnType::Double => Some(FieldType::Number),
            ColumnType::String | ColumnType::Json | ColumnType::Binary => Some(FieldType::Text),
            // The format has no type for a date alone.
            ColumnType::DateTime => None,
            _ => Some(FieldType::Integer),
        };
        table.declare(name, kind);
    }
    table
}

/// Each property is the index of a column, then a value of that column's type.
fn add_properties(table: &mut TableBuilder, row: u32, mut bytes: &[u8], columns: &[(&str, ColumnType)]) -> Option<()> {
    fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
        bytes.split_off(..N)?.try_into().ok()
    }
    let bytes = &mut bytes;
    // Some writers pad the properties with one byte.
    while let Some(column) = take(bytes).map(|index| usize::from(u16::from_le_bytes(index))) {
        let decoded;
        let value = match columns.get(column)?.1 {
            ColumnType::Bool => Value::Boolean(take(bytes)? != [0]),
            ColumnType::Byte => Value::Integer(i8::from_le_bytes(take(bytes)?).into()),
            ColumnType::UByte => Value::Integer(u8::from_le_bytes(take(bytes)?).into()),
            ColumnType::Short => Value::Integer(i16::from_le_bytes(take(bytes)?).into()),
            ColumnType::UShort => Value::Integer(u16::from_le_bytes(take(bytes)?).into()),
            ColumnType::Int => Value::Integer(i32::from_le_bytes(take(bytes)?).into()),
            ColumnType::UInt => Value::Integer(u32::from_le_bytes(take(bytes)?).into()),
            ColumnType::Long => Value::Integer(i64::from_le_bytes(take(bytes)?)),
            ColumnType::ULong => Value::from(u64::from_le_bytes(take(bytes)?)),
            ColumnType::Float => Value::from(f32::from_le_bytes(take(bytes)?)),
            ColumnType::Double => Value::Number(f64::from_le_bytes(take(bytes)?)),
            kind => {
                let length = u32::from_le_bytes(take(bytes)?) as usize;
                let content = bytes.split_off(..length)?;
                if kind == ColumnType::Binary {
                    continue;
                }
                decoded = text::decode(content);
                Value::Text(&decoded)
            }
        };
        table.cells(column).set(row, value);
    }
    Some(())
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
