//! The properties and geometry of a FlatGeobuf feature, whose buffer the library has verified.

use flatgeobuf::{ColumnType, Geometry, GeometryType};

use super::draft::Draft;
use super::geometry::Kind;
use super::{Parsed, limits, text};
use crate::source::Shape;
use crate::source::{Cells, FieldType, Value};

pub fn field_type(kind: ColumnType) -> FieldType {
    match kind {
        ColumnType::Bool => FieldType::Boolean,
        ColumnType::Float | ColumnType::Double => FieldType::Number,
        ColumnType::String | ColumnType::Json | ColumnType::Binary => FieldType::Text,
        ColumnType::DateTime => FieldType::DateTime,
        _ => FieldType::Integer,
    }
}

/// The properties of some features, as the file has them.
#[derive(Default)]
pub struct Properties {
    pub bytes: Vec<u8>,
    pub ends: Vec<usize>,
}

impl Properties {
    pub fn decode(&self, types: &[ColumnType], column: usize) -> Cells {
        let (mut cells, mut start, kind) = (Cells::default(), 0, types[column]);
        for (row, &end) in (0..).zip(&self.ends) {
            walk(&self.bytes[start..end], types, |found, bytes| match kind {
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
pub fn walk(mut bytes: &[u8], types: &[ColumnType], mut take: impl FnMut(usize, &[u8])) -> Option<()> {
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
pub fn add_geometry(draft: &mut Draft, geometry: Geometry, implied: GeometryType, budget: &mut usize) -> Parsed<()> {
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
