//! Decodes the leaf columns of a Parquet file.

use std::ops::Range;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::data_type::{self as types, DataType};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::ColumnDescriptor;

use super::parquet_cursor::Cursor;
use super::parquet_pages::CheckedPages;
use super::{Parsed, limits, text};
use crate::source::{Cells, FieldType, Value};
use crate::storage::bytes::ByteSource;

const MILLISECONDS_A_DAY: i64 = 86_400_000;

/// A file and its footer.
pub struct File {
    pub source: ByteSource,
    pub metadata: ParquetMetaData,
    /// The bytes that a column may decode to: run-length coding makes billions of values of a few.
    pub budget: u64,
    /// The number of rows before each row group, and last in the whole file.
    rows_before: Vec<u64>,
}

impl File {
    pub fn open(source: ByteSource) -> Parsed<Self> {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&CheckedPages::new(source.clone(), 0));
        let metadata = metadata.map_err(|error| format!("it is corrupt or cut short ({error}); copy it again"))?;
        let (budget, mut rows, mut rows_before) = (limits::expanded_bytes(source.len()), 0u64, vec![0]);
        for group in metadata.row_groups() {
            rows = rows.saturating_add(group.num_rows() as u64);
            rows_before.push(rows);
        }
        let about = metadata.file_metadata();
        if rows.saturating_mul(about.schema_descr().num_columns().max(1) as u64) > budget {
            return Err(limits::expands_too_far());
        }
        if rows != about.num_rows() as u64 {
            return Err(format!("its row groups have {rows} of {} rows; export the file again", about.num_rows()));
        }
        Ok(Self { source, metadata, budget, rows_before })
    }

    pub fn groups(&self) -> Range<usize> {
        0..self.metadata.num_row_groups()
    }

    pub fn rows(&self, groups: Range<usize>) -> u64 {
        self.rows_before[groups.end] - self.rows_before[groups.start]
    }

    pub fn column(&self, index: usize) -> Column<'_> {
        Column { file: self, index }
    }

    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        (0..self.metadata.file_metadata().schema_descr().num_columns()).map(|index| self.column(index))
    }

    /// The value of a key in the footer.
    pub fn entry(&self, key: &str) -> Option<&str> {
        self.metadata.file_metadata().key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
    }
}

/// One leaf column of one file.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub file: &'a File,
    pub index: usize,
}

/// What a column's values mean.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Plain,
    Unsigned,
    /// The value is divided by this.
    Decimal(f64),
    Date,
    /// A time since 1970, with this many units in a millisecond.
    Timestamp(i64),
}

impl<'a> Column<'a> {
    pub fn descriptor(self) -> &'a ColumnDescriptor {
        &self.file.metadata.file_metadata().schema_descr().columns()[self.index]
    }

    /// The column's path, with dots between the names.
    pub fn name(self) -> String {
        self.descriptor().path().string()
    }

    /// The type of attribute that the column holds; none for lists and raw bytes.
    pub fn field_type(self) -> Option<FieldType> {
        let descriptor = self.descriptor();
        let is_text =
            matches!(descriptor.converted_type(), ConvertedType::UTF8 | ConvertedType::JSON | ConvertedType::ENUM);
        match (self.meaning(), descriptor.physical_type()) {
            _ if descriptor.max_rep_level() > 0 => None,
            (Meaning::Date, _) => Some(FieldType::Date),
            (Meaning::Timestamp(_), _) | (_, Physical::INT96) => Some(FieldType::DateTime),
            (Meaning::Decimal(_), _) | (_, Physical::FLOAT | Physical::DOUBLE) => Some(FieldType::Number),
            (_, Physical::BOOLEAN) => Some(FieldType::Boolean),
            (_, Physical::INT32 | Physical::INT64) => Some(FieldType::Integer),
            _ => is_text.then_some(FieldType::Text),
        }
    }

    fn meaning(self) -> Meaning {
        let descriptor = self.descriptor();
        match (descriptor.converted_type(), descriptor.logical_type_ref()) {
            (ConvertedType::DECIMAL, _) => Meaning::Decimal(10f64.powi(descriptor.type_scale())),
            (ConvertedType::DATE, _) => Meaning::Date,
            (ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => Meaning::Unsigned,
            (_, Some(LogicalType::Timestamp(timestamp))) => Meaning::Timestamp(match timestamp.unit {
                TimeUnit::MILLIS => 1,
                TimeUnit::MICROS => 1_000,
                TimeUnit::NANOS => 1_000_000,
            }),
            (ConvertedType::TIMESTAMP_MILLIS, _) => Meaning::Timestamp(1),
            (ConvertedType::TIMESTAMP_MICROS, _) => Meaning::Timestamp(1_000),
            _ => Meaning::Plain,
        }
    }
}

impl Cursor<'_> {
    /// The next rows of a column that has a [`Column::field_type`].
    pub fn cells(&mut self, rows: u32) -> Parsed<Cells> {
        let meaning = self.column.meaning();
        let integer = |value: i64, cells: &mut Cells, row| match meaning {
            Meaning::Plain => cells.set(row, Value::Integer(value)),
            Meaning::Unsigned => cells.set(row, Value::from(value as u64)),
            Meaning::Decimal(divisor) => cells.set(row, Value::Number(value as f64 / divisor)),
            Meaning::Date => cells.set(row, Value::Text(&date(value))),
            Meaning::Timestamp(units) => cells.set(row, Value::Text(&timestamp(value.div_euclid(units)))),
        };
        let bytes = |bytes: &[u8], cells: &mut Cells, row| match (meaning, bytes) {
            // A big-endian integer in two's complement.
            (Meaning::Decimal(divisor), [first, rest @ ..]) => {
                let whole = rest.iter().fold(i128::from(*first as i8), |sum, byte| sum << 8 | i128::from(*byte));
                cells.set(row, Value::Number(whole as f64 / divisor));
            }
            _ => cells.set(row, Value::Text(&text::decode(bytes))),
        };
        match self.column.descriptor().physical_type() {
            Physical::BOOLEAN => {
                self.fill::<types::BoolType>(rows, |value, cells, row| cells.set(row, Value::Boolean(*value)))
            }
            Physical::INT32 => self.fill::<types::Int32Type>(rows, |&value, cells, row| {
                integer(if meaning == Meaning::Unsigned { (value as u32).into() } else { value.into() }, cells, row);
            }),
            Physical::INT64 => self.fill::<types::Int64Type>(rows, |value, cells, row| integer(*value, cells, row)),
            Physical::INT96 => self.fill::<types::Int96Type>(rows, |value, cells, row| {
                cells.set(row, Value::Text(&timestamp(value.to_millis())))
            }),
            Physical::FLOAT => {
                self.fill::<types::FloatType>(rows, |value, cells, row| cells.set(row, Value::from(*value)))
            }
            Physical::DOUBLE => {
                self.fill::<types::DoubleType>(rows, |value, cells, row| cells.set(row, Value::Number(*value)))
            }
            Physical::BYTE_ARRAY => {
                self.fill::<types::ByteArrayType>(rows, |value, cells, row| bytes(value.data(), cells, row))
            }
            Physical::FIXED_LEN_BYTE_ARRAY => {
                self.fill::<types::FixedLenByteArrayType>(rows, |value, cells, row| bytes(value.data(), cells, row))
            }
        }
    }

    fn fill<T: DataType>(&mut self, rows: u32, set: impl Fn(&T::T, &mut Cells, u32)) -> Parsed<Cells> {
        let (mut cells, mut row) = (Cells::with_capacity(rows.min(1 << 16) as usize), 0);
        let budget = self.column.file.budget;
        self.for_each::<T>(rows, |value, _| {
            value.into_iter().for_each(|value| set(value, &mut cells, row));
            row += 1;
            if cells.text_bytes() as u64 > budget { Err(limits::expands_too_far()) } else { Ok(()) }
        })?;
        Ok(cells)
    }
}

/// The Gregorian date this many days after 1970-01-01. Years are counted from March, so that leap days come last.
fn date(days: i64) -> String {
    const DAYS_IN_400_YEARS: i64 = 146_097;
    let since_march_0000 = days + 719_468;
    let (era, day_of_era) =
        (since_march_0000.div_euclid(DAYS_IN_400_YEARS), since_march_0000.rem_euclid(DAYS_IN_400_YEARS));
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let month = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * month + 2) / 5 + 1;
    let (year, mut text) = (era * 400 + year_of_era + month / 10, String::with_capacity(24));
    if (0..10_000).contains(&year) {
        push_digits(&mut text, "", year / 100);
        push_digits(&mut text, "", year % 100);
    } else {
        text += &format!("{year:04}");
    }
    push_digits(&mut text, "-", (month + 2) % 12 + 1);
    push_digits(&mut text, "-", day);
    text
}

fn timestamp(milliseconds: i64) -> String {
    let (mut text, time) =
        (date(milliseconds.div_euclid(MILLISECONDS_A_DAY)), milliseconds.rem_euclid(MILLISECONDS_A_DAY));
    push_digits(&mut text, "T", time / 3_600_000);
    push_digits(&mut text, ":", time / 60_000 % 60);
    push_digits(&mut text, ":", time / 1000 % 60);
    if time % 1000 != 0 {
        push_digits(&mut text, ".", time % 1000 / 10);
        text.push(digit(time));
    }
    text
}

/// Adds a mark and two digits, several times as fast as `format!` does.
#[inline]
fn push_digits(text: &mut String, mark: &str, number: i64) {
    text.push_str(mark);
    text.push(digit(number / 10));
    text.push(digit(number));
}

fn digit(number: i64) -> char {
    char::from(b'0' + (number % 10) as u8)
}
