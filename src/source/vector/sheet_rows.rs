//! Rows of text cells, packed so that a row costs no allocation.

use super::Parsed;

/// The bytes after which a batch of rows is full.
pub const BATCH_BYTES: usize = 1 << 17;

/// A batch of rows, none of them blank.
#[derive(Default)]
pub struct Rows {
    /// Within a row, one byte parts each cell from the next.
    text: String,
    cell_ends: Vec<u32>,
    rows: Vec<RowEntry>,
    /// Whether the file stops in the last row without ending its line.
    pub ends_abruptly: bool,
}

#[derive(Clone, Copy)]
struct RowEntry {
    /// Where it begins in the text.
    start: u32,
    /// Where it ends in `cell_ends`.
    cells_end: u32,
    line: u32,
}

impl Rows {
    /// The rows of text that has no quotes, is under 4 GB long, and begins on `line`. No cell is copied.
    pub fn of_plain(text: String, separator: u8, line_end: u8, mut line: u32) -> Self {
        let (mut rows, mut start) = (Self { cell_ends: Vec::with_capacity(text.len() / 8), ..Self::default() }, 0);
        let bytes = text.as_bytes();
        for end in memchr::memchr3_iter(separator, b'\n', b'\r', bytes).chain([bytes.len()]) {
            rows.cell_ends.push(end as u32);
            if bytes.get(end) != Some(&separator) {
                let is_blank =
                    text[start..end].chars().all(|letter| letter == char::from(separator) || letter.is_whitespace());
                rows.end_row(start, line, is_blank);
                (start, line) = (end + 1, line.saturating_add((bytes.get(end) == Some(&line_end)).into()));
            }
        }
        Self { text, ..rows }
    }

    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>, line: u32) -> Parsed<()> {
        let (start, first_cell) = (self.text.len(), self.cell_ends.len());
        cells.into_iter().for_each(|cell| self.push_cell(trim(cell)));
        u32::try_from(self.text.len()).map_err(|_| format!("line {line} is over 4 GB long"))?;
        let is_blank = self.text.len() - start == self.cell_ends.len() - first_cell;
        if is_blank {
            self.text.truncate(start);
        }
        self.end_row(start, line, is_blank);
        Ok(())
    }

    fn push_cell(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.cell_ends.push(self.text.len() as u32);
        self.text.push(',');
    }

    /// Makes a row of the cells since the last, or takes them back.
    fn end_row(&mut self, start: usize, line: u32, is_blank: bool) {
        if is_blank {
            self.cell_ends.truncate(self.rows.last().map_or(0, |last| last.cells_end as usize));
        } else {
            self.rows.push(RowEntry { start: start as u32, cells_end: self.cell_ends.len() as u32, line });
        }
    }

    /// The same rows with some cells, known by their column and text, emptied.
    pub fn without(&self, is_dropped: impl Fn(usize, &str) -> bool) -> Self {
        let mut rows = Self { ends_abruptly: self.ends_abruptly, ..Self::default() };
        for row in self.iter() {
            let start = rows.text.len();
            for (index, cell) in row.cells().enumerate() {
                rows.push_cell(if is_dropped(index, cell) { "" } else { cell });
            }
            rows.end_row(start, row.line, false);
        }
        rows
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        let first = index.checked_sub(1).map_or(0, |before| self.rows[before].cells_end as usize);
        let RowEntry { start, cells_end, line } = self.rows[index];
        Row { text: &self.text, start, ends: &self.cell_ends[first..cells_end as usize], line }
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
    #[inline]
    pub fn get(self, column: usize) -> Option<&'a str> {
        let end = *self.ends.get(column)?;
        let start = column.checked_sub(1).map_or(self.start, |before| self.ends[before] + 1);
        Some(trim(&self.text[start as usize..end as usize]))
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

/// Looks at two bytes before it decodes any letter, since few cells are padded.
#[inline]
fn trim(cell: &str) -> &str {
    match cell.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => cell,
        _ => cell.trim(),
    }
}
