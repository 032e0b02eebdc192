//! Reads one column of a Parquet file, some rows at a time.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::Type as Physical;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{DataType, DoubleType, FloatType};
use parquet::file::serialized_reader::SerializedPageReader;

use super::parquet_column::Column;
use super::parquet_pages::CheckedPages;
use super::{Parsed, limits};

/// The rows that are decoded at once.
const BLOCK_ROWS: u64 = 8192;

/// A place in a column.
pub struct Cursor<'a> {
    pub column: Column<'a>,
    /// The row groups not yet begun.
    groups: Range<usize>,
    /// The rows left in the group that is begun.
    left: u64,
    /// That group's [`Decoder`], whose type only the caller knows.
    decoder: Option<Box<dyn Any + Send>>,
    /// The values that it may yet give.
    budget: u64,
}

struct Decoder<T: DataType> {
    reader: ColumnReaderImpl<T>,
    block: Block<T::T>,
}

/// The values of some rows.
#[derive(Default)]
struct Block<V> {
    /// Those that are not null.
    values: Vec<V>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// The number of values and nulls.
    len: usize,
    /// The definition level of a value that is not null.
    present: i16,
}

impl<V> Block<V> {
    /// Each value, or null, and its repetition level.
    fn iter(&self) -> impl Iterator<Item = (Option<&V>, i16)> {
        let mut values = self.values.iter();
        (0..self.len).map(move |at| {
            let is_present = self.definitions.get(at).is_none_or(|definition| *definition == self.present);
            (if is_present { values.next() } else { None }, self.repetitions.get(at).copied().unwrap_or(0))
        })
    }
}

impl<'a> Cursor<'a> {
    pub fn new(column: Column<'a>, groups: Range<usize>) -> Self {
        Self { column, groups, left: 0, decoder: None, budget: column.file.budget }
    }

    /// Calls `take` with each value of the next rows, or null, and its repetition level, which is 0 where a row begins.
    pub fn for_each<T: DataType>(
        &mut self,
        rows: u32,
        mut take: impl FnMut(Option<&T::T>, i16) -> Parsed<()>,
    ) -> Parsed<()> {
        self.blocks::<T>(rows, |block| block.iter().try_for_each(|(value, level)| take(value, level)))
    }

    /// Sets one ordinate of each position from the next rows of a column of floats or doubles. A null is NaN.
    pub fn ordinates(&mut self, positions: &mut [[f64; 2]], axis: usize) -> Parsed<()> {
        match self.column.descriptor().physical_type() {
            Physical::FLOAT => self.copy::<FloatType>(positions, axis),
            _ => self.copy::<DoubleType>(positions, axis),
        }
    }

    fn copy<T: DataType<T: Copy + Into<f64>>>(&mut self, mut positions: &mut [[f64; 2]], axis: usize) -> Parsed<()> {
        self.blocks::<T>(positions.len() as u32, |block| {
            let next = positions.split_off_mut(..block.len).ok_or("a column of coordinates holds lists")?.iter_mut();
            if block.values.len() == block.len {
                next.zip(&block.values).for_each(|(position, value)| position[axis] = (*value).into());
            } else {
                let values = block.iter().map(|(value, _)| value.map_or(f64::NAN, |value| (*value).into()));
                next.zip(values).for_each(|(position, value)| position[axis] = value);
            }
            Ok(())
        })
    }

    fn blocks<T: DataType>(&mut self, rows: u32, mut take: impl FnMut(&Block<T::T>) -> Parsed<()>) -> Parsed<()> {
        let (column, mut wanted) = (self.column, u64::from(rows));
        if column.descriptor().physical_type() != T::get_physical_type() {
            return Err(format!("column `{}` is not of type {}", column.name(), T::get_physical_type()));
        }
        while wanted > 0 {
            while self.left == 0 {
                let group = self.groups.next().ok_or("it has fewer rows than it claims; export the file again")?;
                self.left = column.file.rows(group..group + 1);
                self.decoder = Some(Box::new(self.begin::<T>(group).map_err(|error| self.corrupt(error))?));
            }
            let Some(mut decoder) = self.decoder.take().and_then(|any| any.downcast::<Decoder<T>>().ok()) else {
                return Err(self.corrupt("it cannot be read further"));
            };
            let count = wanted.min(self.left).min(BLOCK_ROWS);
            // Asking for one row more than the group claims shows up a column that has too many.
            let found = decoder.read(count + u64::from(count == self.left)).map_err(|error| self.corrupt(error))?;
            if found != count {
                return Err(self.corrupt("it has more or fewer rows than the group claims"));
            }
            self.budget = self.budget.checked_sub(decoder.block.len as u64).ok_or_else(limits::expands_too_far)?;
            take(&decoder.block)?;
            (wanted, self.left) = (wanted - count, self.left - count);
            self.decoder = Some(decoder);
        }
        Ok(())
    }

    fn begin<T: DataType>(&self, group: usize) -> parquet::errors::Result<Decoder<T>> {
        let Column { file, index } = self.column;
        let about = file.metadata.row_group(group).column(index);
        let start = about.dictionary_page_offset().unwrap_or(about.data_page_offset());
        let pages = CheckedPages::new(file.source.clone(), start.saturating_add(about.compressed_size()) as u64);
        let pages = SerializedPageReader::new(Arc::new(pages), about, self.left as usize, None)?;
        let block = Block { present: self.column.descriptor().max_def_level(), ..Block::default() };
        Ok(Decoder { reader: ColumnReaderImpl::new(about.column_descr_ptr(), Box::new(pages)), block })
    }

    fn corrupt(&self, error: impl std::fmt::Display) -> String {
        format!("row group {}, column `{}`: {error}; export the file again", self.groups.start, self.column.name())
    }
}

impl<T: DataType> Decoder<T> {
    /// Fills the block with at most so many rows, and says how many.
    fn read(&mut self, rows: u64) -> parquet::errors::Result<u64> {
        let Block { values, definitions, repetitions, len, .. } = &mut self.block;
        values.clear();
        definitions.clear();
        repetitions.clear();
        let (rows, _, levels) =
            self.reader.read_records(rows as usize, Some(definitions), Some(repetitions), values)?;
        *len = levels;
        Ok(rows as u64)
    }
}
