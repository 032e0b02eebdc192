//! Decodes the leaf columns of a Parquet file.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{self as types, DataType};
use parquet::file::reader::FileReader;
use parquet::schema::types::ColumnDescriptor;

use super::{Parsed, limits, text};
use crate::source::table::{Cells, FieldType, Value};

const BATCH_ROWS: usize = 8192;
const MILLISECONDS_A_DAY: i64 = 86_400_000;

/// One leaf column of one file.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub file: &'a dyn FileReader,
    pub index: usize,
    /// The bytes that the column may decode to: run-length coding makes billions of values of a few.
    pub budget: u64,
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
        &self.file.metadata().file_metadata().schema_descr().columns()[self.index]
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

    /// Calls `take` with each value, or null, and its repetition level, which is 0 where a row begins.
    pub fn for_each<T: DataType>(self, mut take: impl FnMut(Option<&T::T>, i16) -> Parsed<()>) -> Parsed<()> {
        let corrupt = |group: usize, error| {
            format!("row group {}, column `{}`: {error}; export the file again", group + 1, self.name())
        };
        if self.descriptor().physical_type() != T::get_physical_type() {
            return Err(format!("column `{}` is not of type {}", self.name(), T::get_physical_type()));
        }
        let (present, mut budget) = (self.descriptor().max_def_level(), self.budget);
        let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for group in 0..self.file.num_row_groups() {
            let reader = self.file.get_row_group(group).and_then(|rows| rows.get_column_reader(self.index));
            let mut reader = get_typed_column_reader::<T>(reader.map_err(|error| corrupt(group, error))?);
            loop {
                definitions.clear();
                repetitions.clear();
                values.clear();
                let read = reader.read_records(BATCH_ROWS, Some(&mut definitions), Some(&mut repetitions), &mut values);
                let (.., levels) = read.map_err(|error| corrupt(group, error))?;
                if levels == 0 {
                    break;
                }
                budget = budget.checked_sub(levels as u64).ok_or_else(limits::expands_too_far)?;
                let mut values = values.iter();
                for level in 0..levels {
                    let is_present = definitions.get(level).is_none_or(|definition| *definition == present);
                    take(if is_present { values.next() } else { None }, repetitions.get(level).copied().unwrap_or(0))?;
                }
            }
        }
        Ok(())
    }

    /// The values of a column that has a [`Self::field_type`].
    pub fn cells(self) -> Parsed<Cells> {
        let meaning = self.meaning();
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
        match self.descriptor().physical_type() {
            Physical::BOOLEAN => {
                self.fill::<types::BoolType>(|value, cells, row| cells.set(row, Value::Boolean(*value)))
            }
            Physical::INT32 => self.fill::<types::Int32Type>(|&value, cells, row| {
                integer(if meaning == Meaning::Unsigned { (value as u32).into() } else { value.into() }, cells, row);
            }),
            Physical::INT64 => self.fill::<types::Int64Type>(|value, cells, row| integer(*value, cells, row)),
            Physical::INT96 => self.fill::<types::Int96Type>(|value, cells, row| {
                cells.set(row, Value::Text(&timestamp(value.to_millis())))
            }),
            Physical::FLOAT => self.fill::<types::FloatType>(|value, cells, row| cells.set(row, Value::from(*value))),
            Physical::DOUBLE => {
                self.fill::<types::DoubleType>(|value, cells, row| cells.set(row, Value::Number(*value)))
            }
            Physical::BYTE_ARRAY => {
                self.fill::<types::ByteArrayType>(|value, cells, row| bytes(value.data(), cells, row))
            }
            Physical::FIXED_LEN_BYTE_ARRAY => {
                self.fill::<types::FixedLenByteArrayType>(|value, cells, row| bytes(value.data(), cells, row))
            }
        }
    }

    fn fill<T: DataType>(self, set: impl Fn(&T::T, &mut Cells, u32)) -> Parsed<Cells> {
        let (mut cells, mut row) = (Cells::default(), 0);
        self.for_each::<T>(|value, _| {
            value.into_iter().for_each(|value| set(value, &mut cells, row));
            row += 1;
            if cells.text_bytes() as u64 > self.budget { Err(limits::expands_too_far()) } else { Ok(()) }
        })?;
        self.check_rows(row)?;
        Ok(cells)
    }

    /// Checks that the column gave as many rows as the file claims.
    pub fn check_rows(self, found: u32) -> Parsed<()> {
        match self.file.metadata().file_metadata().num_rows() {
            claimed if claimed == i64::from(found) => Ok(()),
            claimed => Err(format!("column `{}` has {found} of {claimed} rows; export the file again", self.name())),
        }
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
    format!("{:04}-{:02}-{day:02}", era * 400 + year_of_era + month / 10, (month + 2) % 12 + 1)
}

fn timestamp(milliseconds: i64) -> String {
    let (date, time) = (date(milliseconds.div_euclid(MILLISECONDS_A_DAY)), milliseconds.rem_euclid(MILLISECONDS_A_DAY));
    let (hour, minute, second) = (time / 3_600_000, time / 60_000 % 60, time / 1000 % 60);
    match time % 1000 {
        0 => format!("{date}T{hour:02}:{minute:02}:{second:02}"),
        fraction => format!("{date}T{hour:02}:{minute:02}:{second:02}.{fraction:03}"),
    }
}
