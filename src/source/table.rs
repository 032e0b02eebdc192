//! The attributes of features, by column. A column is decoded when it is first used, so a wide table costs little.

use std::fmt;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::value::{Field, FieldType, Value};

/// A stored value and its row, in 16 bytes.
#[derive(Clone, Copy)]
enum Cell {
    Boolean(u32, bool),
    Integer(u32, i64),
    Number(u32, f64),
    /// An index into [`Cells::text_ends`].
    Text(u32, usize),
}

impl Cell {
    fn row(self) -> u32 {
        let (Self::Boolean(row, _) | Self::Integer(row, _) | Self::Number(row, _) | Self::Text(row, _)) = self;
        row
    }
}

/// The values of one column. Nulls take no room, since in OpenStreetMap data most of thousands of columns are null.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    cells: Vec<Cell>,
    text: String,
    text_ends: Vec<usize>,
}

impl Cells {
    /// Sets the value of `row`, which is not before any row already set.
    #[inline]
    pub(crate) fn set(&mut self, row: u32, value: Value) {
        self.cells.pop_if(|last| last.row() == row);
        self.cells.push(match value {
            Value::Boolean(value) => Cell::Boolean(row, value),
            Value::Integer(value) => Cell::Integer(row, value),
            Value::Number(value) if value.is_finite() => Cell::Number(row, value),
            Value::Number(_) | Value::Null => return,
            Value::Text(text) => {
                // A run of equal values shares one copy.
                if self.text_ends.len().checked_sub(1).is_none_or(|last| self.text_at(last) != text) {
                    self.text.push_str(text);
                    self.text_ends.push(self.text.len());
                }
                Cell::Text(row, self.text_ends.len() - 1)
            }
        });
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn with_capacity(rows: usize) -> Self {
        Self { cells: Vec::with_capacity(rows), ..Self::default() }
    }

    /// The first value that is not null.
    #[cfg(feature = "parquet")]
    pub(crate) fn first(&self) -> Option<Value<'_>> {
        self.cells.first().map(|cell| self.value(*cell))
    }

    /// The bytes of text held.
    #[cfg(feature = "parquet")]
    pub(crate) fn text_bytes(&self) -> usize {
        self.text.len()
    }

    fn get(&self, row: u32) -> Value<'_> {
        let dense = self.cells.get(row as usize).filter(|cell| cell.row() == row);
        let sparse = || self.cells.binary_search_by_key(&row, |cell| cell.row()).ok().map(|at| &self.cells[at]);
        dense.or_else(sparse).map_or(Value::Null, |cell| self.value(*cell))
    }

    fn value(&self, cell: Cell) -> Value<'_> {
        match cell {
            Cell::Boolean(_, value) => Value::Boolean(value),
            Cell::Integer(_, value) => Value::Integer(value),
            Cell::Number(_, value) => Value::Number(value),
            Cell::Text(_, index) => Value::Text(self.text_at(index)),
        }
    }

    fn text_at(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.text_ends[before]);
        &self.text[start..self.text_ends[index]]
    }

    fn kinds(&self) -> impl Iterator<Item = FieldType> {
        self.cells.iter().filter_map(|cell| self.value(*cell).kind())
    }
}

#[derive(Clone)]
struct Column {
    name: String,
    kind: OnceLock<Option<FieldType>>,
    /// A type that the column has elsewhere in its file, if none is declared.
    least_kind: Option<FieldType>,
    cells: OnceLock<Cells>,
    /// What the table's `decode` knows it by.
    stored: usize,
}

impl Column {
    fn new(stored: usize, name: String, declared: Option<FieldType>, cells: OnceLock<Cells>) -> Self {
        let kind = declared.map_or_else(OnceLock::new, |kind| Some(kind).into());
        Self { name, kind, least_kind: None, cells, stored }
    }
}

type DecodeColumn = Arc<dyn Fn(usize) -> Cells + Send + Sync>;

/// Rows of attributes.
#[derive(Clone, Default)]
pub struct Table {
    len: usize,
    columns: Vec<Column>,
    decode: Option<DecodeColumn>,
    /// The stored row behind each row, once some have been removed.
    stored_rows: Option<Vec<u32>>,
}

/// A column of one table that appears in another.
pub(crate) struct Borrowed {
    pub name: String,
    pub table: Arc<Table>,
    pub column: usize,
    /// Rising rows of the new table, each with the row that it takes. Without them, rows keep their places.
    pub rows: Option<Arc<[[u32; 2]]>>,
}

impl Table {
    /// A table whose columns are copied from others on first use.
    pub(crate) fn borrowing(len: usize, columns: Vec<Borrowed>) -> Self {
        let names: Vec<_> = columns.iter().map(|column| (column.name.clone(), None)).collect();
        Self::deferred(len, names, move |index| {
            let (Borrowed { table, column, rows, .. }, mut cells) = (&columns[index], Cells::default());
            let mut copy = |[row, from]: [u32; 2]| cells.set(row, table.value(from as usize, *column));
            match rows {
                Some(rows) => rows.iter().for_each(|rows| copy(*rows)),
                None => (0..len as u32).for_each(|row| copy([row; 2])),
            }
            cells
        })
    }

    /// A table whose columns, each a name and perhaps a declared type, are filled by `decode` on first use.
    pub(crate) fn deferred(
        len: usize,
        columns: impl IntoIterator<Item = (String, Option<FieldType>)>,
        decode: impl Fn(usize) -> Cells + Send + Sync + 'static,
    ) -> Self {
        let column = |(stored, (name, kind))| Column::new(stored, name, kind, OnceLock::new());
        Self {
            len,
            columns: columns.into_iter().enumerate().map(column).collect(),
            decode: Some(Arc::new(decode)),
            stored_rows: None,
        }
    }

    pub(crate) fn of_one_row<'a>(row: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Self {
        let mut table = TableBuilder::default();
        row.into_iter().for_each(|(name, value)| table.column(name).set(0, value));
        table.finish(1)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The name and type of every column. Where the file declares no types this reads every value.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Field<'_>> {
        (0..self.columns.len()).map(|column| self.field(column))
    }

    /// The name and type of one column.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn field(&self, column: usize) -> Field<'_> {
        Field { name: &self.columns[column].name, kind: self.known_type(column).unwrap_or(FieldType::Text) }
    }

    /// A column's type, unless none is declared and it has no values.
    pub(crate) fn known_type(&self, column: usize) -> Option<FieldType> {
        let Column { kind, least_kind, .. } = &self.columns[column];
        *kind.get_or_init(|| self.cells(column).kinds().chain(*least_kind).reduce(FieldType::widen))
    }

    /// Puts these fields first, each of at least the type given and empty if the table lacks it.
    pub(crate) fn arrange(&mut self, fields: &[(String, Option<FieldType>)], keeps_others: bool) {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        (0..self.columns.len()).rev().for_each(|at| by_name.entry(self.columns[at].name.clone()).or_default().push(at));
        let mut others: Vec<_> = std::mem::take(&mut self.columns).into_iter().map(Some).collect();
        for (name, least_kind) in fields {
            let found = by_name.get_mut(name).and_then(Vec::pop).and_then(|at| others[at].take());
            let found = found.or_else(|| self.columns.iter().find(|column| column.name == *name).cloned());
            let column = found.unwrap_or_else(|| Column::new(0, name.clone(), None, Cells::default().into()));
            self.columns.push(Column { least_kind: *least_kind, ..column });
        }
        self.columns.extend(others.into_iter().flatten().filter(|_| keeps_others));
    }

    /// The index of the column of this name, or else of the first that differs only in letter case.
    pub fn column(&self, name: &str) -> Option<usize> {
        let in_any_case = || self.names().position(|known| known.to_lowercase() == name.to_lowercase());
        self.names().position(|known| known == name).or_else(in_any_case)
    }

    /// One value.
    ///
    /// # Panics
    /// If there is no such row or column.
    pub fn value(&self, row: usize, column: usize) -> Value<'_> {
        assert!(row < self.len, "row {row} of a table of {}", self.len);
        self.cells(column).get(self.stored_row(row))
    }

    /// Keeps only the rows for which `keep` holds.
    pub(crate) fn retain(&mut self, mut keep: impl FnMut(usize) -> bool) {
        let rows: Vec<u32> = (0..self.len).filter(|row| keep(*row)).map(|row| self.stored_row(row)).collect();
        self.len = rows.len();
        self.stored_rows = Some(rows);
    }

    /// The number that each row had, if some have been removed.
    pub(crate) fn stored_rows(&self) -> Option<Vec<u32>> {
        self.stored_rows.clone()
    }

    fn stored_row(&self, row: usize) -> u32 {
        self.stored_rows.as_ref().map_or(row as u32, |rows| rows[row])
    }

    fn cells(&self, column: usize) -> &Cells {
        let Column { cells, stored, .. } = &self.columns[column];
        cells.get_or_init(|| self.decode.as_ref().map_or_else(Cells::default, |decode| decode(*stored)))
    }

    fn row(&self, row: usize) -> impl Iterator<Item = Value<'_>> {
        (0..self.columns.len()).map(move |column| self.value(row, column))
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.len == other.len
            && self.fields().eq(other.fields())
            && (0..self.len).all(|row| self.row(row).eq(other.row(row)))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<_> = self.names().collect();
        formatter.debug_struct("Table").field("len", &self.len).field("columns", &names).finish()
    }
}

/// Fills a [`Table`] row by row, adding columns as their names appear.
#[derive(Default)]
pub(crate) struct TableBuilder {
    columns: Vec<(String, Option<FieldType>, Cells)>,
    by_name: FxHashMap<String, usize>,
}

impl TableBuilder {
    /// The cells of the column of this name, which is added if it is new.
    pub(crate) fn column(&mut self, name: &str) -> &mut Cells {
        let index = self.by_name.get(name).copied().unwrap_or_else(|| self.declare(name, None));
        self.cells(index)
    }

    /// Adds a column and returns its index.
    pub(crate) fn declare(&mut self, name: &str, kind: Option<FieldType>) -> usize {
        self.by_name.insert(name.to_owned(), self.columns.len());
        self.columns.push((name.to_owned(), kind, Cells::default()));
        self.columns.len() - 1
    }

    pub(crate) fn cells(&mut self, column: usize) -> &mut Cells {
        &mut self.columns[column].2
    }

    /// Sets a value unless that row of the column has one.
    pub(crate) fn set_default(&mut self, name: &str, row: u32, value: Value) {
        let cells = self.column(name);
        if cells.cells.last().is_none_or(|last| last.row() != row) {
            cells.set(row, value);
        }
    }

    /// Adds the rows of `other`, whose first becomes `first_row`.
    pub(crate) fn append(&mut self, other: Self, first_row: u32) {
        for (name, _, from) in other.columns {
            let cells = self.column(&name);
            from.cells.iter().for_each(|cell| cells.set(first_row + cell.row(), from.value(*cell)));
        }
    }

    pub(crate) fn finish(self, len: usize) -> Table {
        let column = |(name, kind, cells)| Column::new(0, name, kind, OnceLock::from(cells));
        Table { len, columns: self.columns.into_iter().map(column).collect(), decode: None, stored_rows: None }
    }
}
