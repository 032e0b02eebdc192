//! A record's attributes: the number of each field that has a value, and that value.

use super::bytes::{Put, Reader};
use crate::pack::Field;
use crate::source::{Cells, Table, Value};

const TYPES: u64 = 8;

pub fn put(row: &mut Vec<u8>, field: usize, value: Value) {
    let key = TYPES * field as u64;
    match value {
        Value::Null => {}
        Value::Boolean(value) => row.put(key + u64::from(value)),
        Value::Integer(value) => {
            row.put(key + 2);
            row.put_signed(value);
        }
        Value::Number(value) if f64::from(value as f32) == value => {
            row.put(key + 3);
            row.extend((value as f32).to_le_bytes());
        }
        Value::Number(value) => {
            row.put(key + 4);
            row.extend(value.to_le_bytes());
        }
        Value::Text(text) => {
            row.put(key + 5);
            row.put_bytes(text.as_bytes());
        }
    }
}

/// Each field's number and value, as far as they make sense.
pub fn values(row: &[u8]) -> impl Iterator<Item = (usize, Value<'_>)> {
    entries(row).map(|(field, value, _)| (field, value))
}

/// The same, with the bytes of both.
pub fn entries(row: &[u8]) -> impl Iterator<Item = (usize, Value<'_>, &[u8])> {
    let mut reader = Reader(row);
    std::iter::from_fn(move || {
        let (start, key): (_, u64) = (reader.0, reader.number()?);
        let value = match key % TYPES {
            truth @ (0 | 1) => Value::Boolean(truth == 1),
            2 => Value::Integer(reader.signed()?),
            3 => f32::from_le_bytes(reader.array()?).into(),
            4 => Value::Number(f64::from_le_bytes(reader.array()?)),
            5 => Value::Text(str::from_utf8(reader.bytes()?).ok()?),
            _ => return None,
        };
        Some(((key / TYPES) as usize, value, &start[..start.len() - reader.0.len()]))
    })
}

/// A table of rows, whose columns are decoded when they are first used.
pub fn table<'a>(fields: &[Field], rows: impl Iterator<Item = &'a [u8]>) -> Table {
    let mut bytes = Vec::new();
    let count = rows.map(|row| bytes.put_bytes(row)).count();
    Table::deferred(count, fields.iter().map(|field| (field.name.clone(), Some(field.kind))), move |column| {
        let (mut cells, mut reader) = (Cells::default(), Reader(&bytes));
        for (number, row) in (0..).zip(std::iter::from_fn(|| reader.bytes())) {
            values(row).find(|(field, _)| *field == column).into_iter().for_each(|(_, value)| cells.set(number, value));
        }
        cells
    })
}
