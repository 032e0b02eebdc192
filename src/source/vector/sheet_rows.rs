//! Rows of text cells, packed so that a row costs no allocation.

use super::Parsed;

/// The bytes after which a batch of rows is full.
pub const BATCH_BYTES: usize = 1 << 17;

/// A batch of rows, none of them blank.
#[derive(Default)]
pub struct Rows {
    text: String,
    cell_ends: Vec<u32>,
    /// For each row, its end in `cell_ends` and its line in the file.
    rows: Vec<(u32, u32)>,
    /// Whether the file stops in the last row without ending its line.
    pub ends_abruptly: bool,
}

impl Rows {
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>, line: u32) -> Parsed<()> {
        let (text_start, first_cell) = (self.text.len(), self.cell_ends.len());
        for cell in cells.into_iter().map(str::trim) {
            self.text.push_str(cell);
            self.cell_ends.push(u32::try_from(self.text.len()).map_err(|_| format!("line {line} is over 4 GB long"))?);
        }
        if self.text.len() > text_start {
            self.rows.push((self.cell_ends.len() as u32, line));
        } else {
            self.cell_ends.truncate(first_cell);
        }
        Ok(())
    }

    /// The same rows with some cells, known by their column and text, emptied.
    pub fn without(&self, is_dropped: impl Fn(usize, &str) -> bool) -> Self {
        let mut rows = Self { rows: self.rows.clone(), ends_abruptly: self.ends_abruptly, ..Self::default() };
        for (index, cell) in self.iter().flat_map(|row| row.cells().enumerate()) {
            rows.text.push_str(if is_dropped(index, cell) { "" } else { cell });
            rows.cell_ends.push(rows.text.len() as u32);
        }
        rows
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + self.cell_ends.len()
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        let first = index.checked_sub(1).map_or(0, |before| self.rows[before].0 as usize);
        let start = first.checked_sub(1).map_or(0, |before| self.cell_ends[before]);
        let (end, line) = self.rows[index];
        Row { text: &self.text, start, ends: &self.cell_ends[first..end as usize], line }
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.len()).map(|index| self.row(index))
    }
}

/// One row, its cells trimmed.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    text: &'a str,
    start: u32,
    ends: &'a [u32],
    pub line: u32,
}

impl<'a> Row<'a> {
    pub fn get(self, column: usize) -> Option<&'a str> {
        let end = *self.ends.get(column)?;
        let start = column.checked_sub(1).map_or(self.start, |before| self.ends[before]);
        Some(&self.text[start as usize..end as usize])
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        (0..self.ends.len()).filter_map(move |column| self.get(column))
    }

    pub fn width(self) -> usize {
        self.ends.len()
    }

    pub fn filled(self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }
}
