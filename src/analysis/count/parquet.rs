//! Counts as Parquet.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use rustc_hash::FxHashMap;

use super::Counts;
use crate::Result;
use crate::error::InFile;
use crate::query::dates::{self, DAY};
use crate::source::{Field, FieldType, Value};

const GROUP_ROWS: usize = 1 << 20;

/// The rows of a group so far. Only the values of its own type are used.
#[derive(Default)]
struct Column {
    /// 1 for a value and 0 for a null.
    levels: Vec<i16>,
    integers: Vec<i64>,
    numbers: Vec<f64>,
    texts: Vec<ByteArray>,
    days: Vec<i32>,
}

pub(super) fn write(counts: &Counts, output: impl Write + Send, path: &Path) -> Result<()> {
    let kinds = Vec::from_iter(counts.columns().map(|column| column.kind));
    let schema = counts.columns().map(leaf).collect::<Result<_, _>>();
    let schema =
        schema.and_then(|leaves| Type::group_type_builder("counts").with_fields(leaves).build()).in_file(path)?;
    let properties = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default())).build();
    let mut writer = SerializedFileWriter::new(output, schema.into(), properties.into()).in_file(path)?;
    let mut columns = Vec::from_iter(kinds.iter().map(|_| Column::default()));
    let mut days = FxHashMap::<String, i32>::default();
    counts.rows(|row| {
        for ((column, kind), value) in columns.iter_mut().zip(&kinds).zip(row) {
            column.levels.push((*value != Value::Null).into());
            match *value {
                Value::Integer(integer) => column.integers.push(integer),
                Value::Number(number) => column.numbers.push(number),
                Value::Text(date) if *kind == FieldType::Date => {
                    let read = || dates::span(date).map_or(0, |span| span.start.div_euclid(DAY) as i32);
                    let known = days.get(date).copied();
                    column.days.push(known.unwrap_or_else(|| *days.entry(date.into()).or_insert_with(read)));
                }
                Value::Text(text) => column.texts.push(text.into()),
                Value::Null | Value::Boolean(_) => {}
            }
        }
        if columns[0].levels.len() == GROUP_ROWS {
            flush(&mut writer, &mut columns, &kinds).in_file(path)
        } else {
            Ok(())
        }
    })?;
    if !columns[0].levels.is_empty() {
        flush(&mut writer, &mut columns, &kinds).in_file(path)?;
    }
    writer.close().map(drop).in_file(path)
}

fn leaf(Field { name, kind }: Field) -> Result<Arc<Type>, ParquetError> {
    let (physical, logical) = match kind {
        FieldType::Integer => (Physical::INT64, None),
        FieldType::Number => (Physical::DOUBLE, None),
        FieldType::Date => (Physical::INT32, Some(LogicalType::Date)),
        _ => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let leaf = Type::primitive_type_builder(name, physical).with_logical_type(logical);
    leaf.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

fn flush(
    writer: &mut SerializedFileWriter<impl Write + Send>,
    columns: &mut [Column],
    kinds: &[FieldType],
) -> Result<(), ParquetError> {
    let mut group = writer.next_row_group()?;
    for (column, kind) in columns.iter_mut().map(std::mem::take).zip(kinds) {
        let (Some(mut leaf), levels) = (group.next_column()?, Some(&column.levels[..])) else { break };
        match kind {
            FieldType::Integer => leaf.typed::<Int64Type>().write_batch(&column.integers, levels, None),
            FieldType::Number => leaf.typed::<DoubleType>().write_batch(&column.numbers, levels, None),
            FieldType::Date => leaf.typed::<Int32Type>().write_batch(&column.days, levels, None),
            _ => leaf.typed::<ByteArrayType>().write_batch(&column.texts, levels, None),
        }?;
        leaf.close()?;
    }
    group.close().map(drop)
}
