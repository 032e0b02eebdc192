//! CSV and its kin, separated by commas, semicolons, tabs or bars.

use std::cmp::Reverse;

use super::draft::Layer;
use super::input::Input;
use super::sheet::{self, HEAD_ROWS, Header, Origin};
use super::sheet_rows::{BATCH_BYTES, Rows};
use super::{Options, Parsed, text};

const SEPARATORS: [u8; 4] = *b",;\t|";

pub fn read(mut input: Input, options: &Options) -> Parsed<Layer> {
    let bytes = input.bytes()?;
    let text = text::decode(&bytes);
    let prj = input.prj()?;
    let options = Options { crs: options.crs.clone().or_else(|| prj.first().cloned()), ..options.clone() };

    // The separator is the one that gives the widest header.
    let (mut headers, mut failures) = (Vec::new(), Vec::new());
    let head = &text[..text.floor_char_boundary(16 * BATCH_BYTES)];
    for separator in SEPARATORS {
        let mut rows = Rows::default();
        // A broken quote matters only under the right separator, and is met again when the whole file is read.
        _ = Splitter::new(head, separator).fill(&mut rows, |rows| rows.len() > HEAD_ROWS);
        match Header::find(&rows, &options) {
            Ok(header) => headers.push((header, separator)),
            Err(failure) => failures.push(failure),
        }
    }
    let best = headers.into_iter().min_by_key(|(header, _)| Reverse((header.is_confirmed, header.width())));
    let failure = || failures.into_iter().min_by_key(|(width, _)| Reverse(*width)).unwrap_or_default().1;
    let (header, separator) = best.ok_or_else(failure)?;

    let mut splitter = Splitter::new(&text, separator);
    let batches = std::iter::from_fn(|| {
        let mut rows = Rows::default();
        let outcome = splitter.fill(&mut rows, |rows| rows.bytes() > BATCH_BYTES);
        outcome.map(|()| Some(rows).filter(|rows| rows.len() > 0)).transpose()
    });
    let origin = Origin { format: "CSV", line: "line", ends_abruptly: !text.ends_with(['\n', '\r']) };
    let layer = sheet::read(origin, header, batches)?;
    Ok(if prj.is_empty() { layer } else { Layer { crs: prj, ..layer } })
}

/// Splits text into rows, and knows the line on which each begins.
struct Splitter<'a> {
    text: &'a [u8],
    separator: u8,
    reader: csv::Reader<&'a [u8]>,
    record: csv::StringRecord,
    /// What ends a line: a carriage return in old Macintosh files.
    line_end: u8,
    /// A byte of the text and its line.
    counted: (usize, u32),
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        let text = text.as_bytes();
        let reader = csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text);
        let line_end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
        Self { text, separator, reader, record: csv::StringRecord::new(), line_end, counted: (0, 1) }
    }

    /// Adds rows until `is_full` or the text ends.
    fn fill(&mut self, rows: &mut Rows, is_full: impl Fn(&Rows) -> bool) -> Parsed<()> {
        while !is_full(rows) {
            let from = self.reader.position().byte() as usize;
            if !self.reader.read_record(&mut self.record).map_err(|error| error.to_string())? {
                break;
            }
            let start = from + self.text[from..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            let passed = memchr::memchr_iter(self.line_end, &self.text[self.counted.0..start]).count();
            let line = self.counted.1.saturating_add(passed as u32);
            self.counted = (start, line);
            let raw = &self.text[start..self.reader.position().byte() as usize];
            if memchr::memchr(self.line_end, self.record.as_slice().as_bytes()).is_some() && !self.quotes_close(raw) {
                return Err(format!("line {line}: a quote is not closed and swallows the lines after it; close it"));
            }
            rows.push(self.record.iter().map(unquote), line)?;
        }
        Ok(())
    }

    /// Whether each cell that begins with a quote ends with one. The library lets either go.
    fn quotes_close(&self, row: &[u8]) -> bool {
        let is_boundary = |byte: &u8| [self.separator, b'\r', b'\n'].contains(byte);
        let (mut quotes, mut is_open) = (memchr::memchr_iter(b'"', row), false);
        while let Some(at) = quotes.next() {
            match (is_open, row.get(at + 1)) {
                (false, _) => is_open = row[..at].last().is_none_or(is_boundary),
                (true, Some(b'"')) => _ = quotes.next(),
                (true, next) if next.is_none_or(|next| is_boundary(next) || *next == b' ') => is_open = false,
                (true, _) => return false,
            }
        }
        !is_open
    }
}

/// Removes the quotes that the library leaves: those after a space, and Excel's `="007"`.
fn unquote(cell: &str) -> &str {
    let quoted =
        || cell.strip_suffix('"').and_then(|cell| cell.strip_prefix(" \"").or_else(|| cell.strip_prefix("=\"")));
    quoted().unwrap_or(cell)
}
