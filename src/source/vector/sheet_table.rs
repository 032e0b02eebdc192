//! Gives types to the columns of a sheet of text.

use super::angle::Decimal;
use super::columns::Location;
use super::sheet_rows::{Row, Rows};
use super::text;
use crate::source::table::{Cells, Table, Value};

/// The cells that show how a file writes fractions.
const SAMPLE_CELLS: usize = 5000;

pub struct Batch {
    pub rows: Rows,
    /// The rows that are records.
    pub records: Vec<u32>,
}

/// The rows of a sheet that are records.
pub struct Records(pub Vec<Batch>);

impl Records {
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        self.0.iter().flat_map(|batch| batch.records.iter().map(|index| batch.rows.row(*index as usize)))
    }

    /// A table of all columns but a column of geometries and those with neither a name nor a value.
    pub fn into_table(self, names: &[String], location: Location) -> Table {
        let is_attribute = |column: &usize| {
            let is_blank = names[*column].is_empty() && self.cells(*column).next().is_none();
            location != Location::Geometry(*column) && !is_blank
        };
        let columns: Vec<_> = (0..names.len()).filter(is_attribute).collect();
        let field = |column: &usize| match names[*column].as_str() {
            "" => (format!("field_{}", column + 1), None),
            name => (name.to_owned(), None),
        };
        let fields: Vec<_> = columns.iter().map(field).collect();
        let (len, decimal) = (self.0.iter().map(|batch| batch.records.len()).sum(), self.decimal(location));
        Table::deferred(len, fields, move |index| self.decode(columns[index], decimal))
    }

    /// The row and text of each cell of a column that is not empty.
    fn cells(&self, column: usize) -> impl Iterator<Item = (u32, &str)> {
        (0..)
            .zip(self.iter())
            .filter_map(move |(index, row)| Some((index, row.get(column).filter(|cell| !cell.is_empty())?)))
    }

    /// The mark that most of the numbers that read only one way have. It settles a column of values like `1,250`.
    fn decimal(&self, location: Location) -> Decimal {
        let vote = |(column, cell): (usize, &str)| {
            let reads = |decimal: Decimal| i32::from(decimal.parse(cell).is_some());
            match location {
                Location::Pair(_, lat) if column == lat && cell.contains(',') => reads(Decimal::Comma),
                _ => reads(Decimal::Comma) - reads(Decimal::Point),
            }
        };
        let votes: i32 = self.iter().flat_map(|row| row.cells().enumerate()).take(SAMPLE_CELLS).map(vote).sum();
        if votes > 0 { Decimal::Comma } else { Decimal::Point }
    }

    /// A column is of numbers or booleans only if every value is, so that `NA` stays Namibia among country codes.
    fn decode(&self, column: usize, decimal: Decimal) -> Cells {
        let all = |parse: &dyn Fn(&str) -> Option<Value<'static>>| {
            let (mut cells, mut has_any) = (Cells::default(), false);
            for (row, cell) in self.cells(column).filter(|(_, cell)| !is_placeholder(cell)) {
                cells.set(row, parse(cell)?);
                has_any = true;
            }
            has_any.then_some(cells)
        };
        let numbers = |decimal: Decimal| all(&|cell| text::number(&decimal.respell(cell)?));
        let booleans = || all(&|cell| cell.to_ascii_lowercase().parse().ok().map(Value::Boolean));
        numbers(decimal).or_else(|| numbers(decimal.other())).or_else(booleans).unwrap_or_else(|| {
            let mut cells = Cells::default();
            for (row, cell) in self.cells(column) {
                cells.set(row, Value::Text(text::iso_date(cell).as_ref()));
            }
            cells
        })
    }
}

/// Whether a cell stands for a number that is missing, withheld, or the result of a formula that failed.
pub fn is_placeholder(cell: &str) -> bool {
    const SIGNS: [&str; 9] = [".", "..", "...", "…", ":", "--", "–", "—", "?"];
    const WORDS: [&str; 8] = ["n/a", "n.a.", "na", "no data", "inf", "-inf", "infinity", "-infinity"];
    const FAILURES: [&str; 5] = ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
    let is_listed = || SIGNS.iter().chain(&WORDS).chain(&FAILURES).any(|known| known.eq_ignore_ascii_case(cell));
    !cell.starts_with(|letter: char| letter.is_ascii_digit()) && (text::is_missing(cell) || is_listed())
}
