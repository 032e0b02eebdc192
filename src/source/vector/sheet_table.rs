//! Gives types to the columns of a sheet of text.

use std::sync::{Arc, OnceLock};

use super::angle::Decimal;
use super::columns::Location;
use super::sheet::Header;
use super::sheet_rows::{Row, Rows};
use super::text;
use crate::source::{Cells, FieldType, Table, Value};

/// The cells that show how a file writes fractions.
const SAMPLE_CELLS: usize = 5000;

pub struct Batch {
    pub rows: Rows,
    /// The rows that are records.
    pub records: Vec<u32>,
}

/// The rows of a sheet that are records.
#[derive(Default)]
pub struct Records(pub Vec<Batch>);

impl Records {
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        self.0.iter().flat_map(|batch| batch.records.iter().map(|index| batch.rows.row(*index as usize)))
    }

    pub fn last(&self) -> Option<Row<'_>> {
        self.0.iter().rev().find_map(|batch| Some(batch.rows.row(*batch.records.last()? as usize)))
    }

    fn len(&self) -> usize {
        self.0.iter().map(|batch| batch.records.len()).sum()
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

    /// A column's values, if all fit the typing and there are any.
    fn decode_strictly(&self, column: usize, typing: Typing) -> Option<(Typing, Cells)> {
        let (mut cells, mut has_any) = (Cells::default(), false);
        for (row, cell) in self.cells(column).filter(|(_, cell)| !is_placeholder(cell)) {
            cells.set(row, typing.parse(cell)?);
            has_any = true;
        }
        has_any.then_some((typing, cells))
    }

    /// A column's values, of which any that do not fit the typing stay text.
    fn decode(&self, column: usize, typing: Typing) -> Cells {
        let mut cells = Cells::default();
        for (row, cell) in self.cells(column).filter(|(_, cell)| typing == Typing::Text || !is_placeholder(cell)) {
            match typing.parse(cell) {
                Some(value) => cells.set(row, value),
                None => cells.set(row, Value::Text(text::iso_date(cell).as_ref())),
            }
        }
        cells
    }
}

/// How the cells of a column are read.
#[derive(Clone, Copy, PartialEq)]
enum Typing {
    Numbers(Decimal),
    Booleans,
    Text,
    /// The sample has no value, so each is whatever it looks like.
    Unknown(Decimal),
}

impl Typing {
    fn parse(self, cell: &str) -> Option<Value<'static>> {
        match self {
            Self::Numbers(decimal) => text::number(&decimal.respell(cell)?),
            Self::Booleans => cell.to_ascii_lowercase().parse().ok().map(Value::Boolean),
            Self::Text => None,
            Self::Unknown(decimal) => Self::Numbers(decimal).parse(cell).or_else(|| Self::Booleans.parse(cell)),
        }
    }
}

/// The records that settle what a sheet's columns hold: all of them, or the first of a stream.
pub struct Sample {
    records: Records,
    is_whole: bool,
    decimal: Decimal,
    /// The place and name of all columns but a column of geometries and those with neither a name nor a value.
    fields: Vec<(usize, String, OnceLock<Typing>)>,
}

impl Sample {
    pub fn new(records: Records, header: &Header, is_whole: bool) -> Self {
        let is_attribute = |(column, name): &(usize, &String)| {
            let is_blank = name.is_empty() && records.cells(*column).next().is_none();
            header.location != Location::Geometry(*column) && !is_blank
        };
        let field = |(column, name): (usize, &String)| {
            (column, if name.is_empty() { format!("field_{}", column + 1) } else { name.clone() }, OnceLock::new())
        };
        let fields = header.names.iter().enumerate().filter(is_attribute).map(field).collect();
        Self { decimal: records.decimal(header.location), records, is_whole, fields }
    }

    /// The table of the sample itself.
    pub fn into_table(self) -> Table {
        Table::deferred(self.records.len(), self.names(), move |field| {
            let column = self.fields[field].0;
            self.decode_typed(column).map_or_else(|| self.records.decode(column, Typing::Text), |(_, cells)| cells)
        })
    }

    /// The table of any records of the same sheet.
    pub fn table_of(self: Arc<Self>, records: Records) -> Table {
        Table::deferred(records.len(), self.names(), move |field| {
            let (column, _, typing) = &self.fields[field];
            records.decode(*column, *typing.get_or_init(|| self.typing(*column)))
        })
    }

    fn names(&self) -> Vec<(String, Option<FieldType>)> {
        self.fields.iter().map(|(_, name, _)| (name.clone(), None)).collect()
    }

    fn typing(&self, column: usize) -> Typing {
        if !self.is_whole && self.records.cells(column).all(|(_, cell)| is_placeholder(cell)) {
            return Typing::Unknown(self.decimal);
        }
        // Later rows may show that `1,250` has a decimal comma, so it is left for whoever needs the number to find out.
        let is_unsettled = || {
            self.records.cells(column).any(|(_, cell)| cell.contains(','))
                && self.records.decode_strictly(column, Typing::Numbers(Decimal::Comma)).is_some()
        };
        match self.decode_typed(column) {
            Some((Typing::Numbers(Decimal::Point), _)) if !self.is_whole && is_unsettled() => Typing::Text,
            typed => typed.map_or(Typing::Text, |(typing, _)| typing),
        }
    }

    /// A column is of numbers or booleans only if every value is, so that `NA` stays Namibia among country codes.
    fn decode_typed(&self, column: usize) -> Option<(Typing, Cells)> {
        let typings = [Typing::Numbers(self.decimal), Typing::Numbers(self.decimal.other()), Typing::Booleans];
        typings.into_iter().find_map(|typing| self.records.decode_strictly(column, typing))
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
