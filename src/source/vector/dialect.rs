//! Finds the rows and cells of delimited text.

use std::io::Read;

use super::input::Bytes;
use super::lines::Numbering;
use super::sheet_rows::{BATCH_BYTES, Rows};
use super::{Parsed, limits};

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    /// A line feed, or a carriage return in old Macintosh files.
    pub line_end: u8,
}

impl Dialect {
    /// At most `most` rows of `text`, which begins on `line`.
    pub fn split(self, text: String, line: u32, most: usize) -> Parsed<Rows> {
        let ends_abruptly = !text.ends_with(['\r', '\n']);
        let is_plain = most >= text.len() && text.len() < u32::MAX as usize && !text.contains('"');
        let mut rows = if is_plain {
            Rows::of_plain(text, self.separator, self.line_end, line)
        } else {
            self.split_quoted(&text, line, most)?
        };
        rows.ends_abruptly = ends_abruptly;
        Ok(rows)
    }

    fn split_quoted(self, text: &str, mut line: u32, most: usize) -> Parsed<Rows> {
        let text = text.as_bytes();
        let mut reader =
            csv::ReaderBuilder::new().delimiter(self.separator).has_headers(false).flexible(true).from_reader(text);
        let (mut rows, mut record) = (Rows::default(), csv::StringRecord::new());
        let mut line_ends = memchr::memchr_iter(self.line_end, text).peekable();
        while rows.len() < most && reader.read_record(&mut record).map_err(|error| error.to_string())? {
            // The library places a row at the end of the one before, ahead of any blank lines.
            let from = record.position().map_or(0, |position| position.byte() as usize);
            let start = from + text[from..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            while line_ends.next_if(|end| *end < start).is_some() {
                line = line.saturating_add(1);
            }
            rows.push(record.iter().map(unquote), line)?;
        }
        Ok(rows)
    }

    /// Where the last row begins in some bytes from the middle of a file, if that can be told.
    ///
    /// An even run of quotes changes nothing. An odd run after an ordinary byte closes a cell or is only text, so no
    /// cell is open after it, whatever came before. Bytes with no odd run are outside quotes, unless a cell passes
    /// [`limits::QUOTED_LINES_BYTES`], and then the reader of the chunk before the cut ends inside it and says so.
    pub fn last_row_start(self, bytes: &[u8], begins_row: bool) -> Option<usize> {
        let outside = || {
            let first_line_end = memchr::memchr(self.line_end, bytes)?;
            let starts = memchr::memchr_iter(b'"', bytes).filter(|at| *at == 0 || bytes[at - 1] != b'"');
            let runs = starts.map(|at| at..at + bytes[at..].iter().take_while(|byte| **byte == b'"').count());
            // A run that an end of the bytes cuts may be of any length.
            let mut odd = runs.filter(|run| run.start > 0 && run.end < bytes.len() && run.len() % 2 == 1).peekable();
            if odd.peek().is_none() {
                return (bytes[0] != b'"' && !bytes.ends_with(b"\"")).then_some(first_line_end);
            }
            odd.find(|run| !self.is_boundary(bytes[run.start - 1])).map(|run| run.end)
        };
        let start = if begins_row { 0 } else { outside()? };
        self.whole_rows(&bytes[start..], false).ok().filter(|length| *length > 0).map(|length| start + length)
    }

    fn is_boundary(self, byte: u8) -> bool {
        [self.separator, b'\r', b'\n'].contains(&byte)
    }

    /// The length of the whole rows at the start of `bytes`, or else where a quote opens that swallows later lines.
    fn whole_rows(self, bytes: &[u8], is_last: bool) -> Result<usize, usize> {
        let is_boundary = |byte: &u8| self.is_boundary(*byte);
        let after_last_line =
            |from: usize, to: usize| memchr::memrchr(self.line_end, &bytes[from..to]).map(|at| from + at + 1);
        let (mut whole, mut closed_at, mut opened_at) = (0, 0, None);
        let mut quotes = memchr::memchr_iter(b'"', bytes);
        while let Some(at) = quotes.next() {
            match (opened_at, bytes.get(at + 1)) {
                (None, _) if bytes[..at].last().is_none_or(is_boundary) => {
                    whole = after_last_line(closed_at, at).unwrap_or(whole);
                    opened_at = Some(at);
                }
                (None, _) => {}
                (Some(_), Some(b'"')) => _ = quotes.next(),
                (Some(open), Some(next))
                    if !is_boundary(next) && *next != b' ' && after_last_line(open, at).is_some() =>
                {
                    return Err(open);
                }
                (Some(_), _) => (closed_at, opened_at) = (at, None),
            }
        }
        match (opened_at, is_last) {
            (Some(open), true) => Err(open),
            (None, true) => Ok(bytes.len()),
            (Some(_), false) => Ok(whole),
            (None, false) => Ok(after_last_line(closed_at, bytes.len()).unwrap_or(whole)),
        }
    }
}

/// Cuts a stream between rows, so that other threads can split the pieces.
pub struct Pieces {
    input: Bytes,
    dialect: Dialect,
    pending: Vec<u8>,
    /// The line on which the pending bytes begin.
    line: u32,
    pub numbering: Numbering,
    /// Whether the file ends where the input does.
    is_last: bool,
    has_ended: bool,
}

impl Iterator for Pieces {
    /// Some whole rows and the line of the first.
    type Item = Parsed<(Vec<u8>, u32)>;

    fn next(&mut self) -> Option<Self::Item> {
        self.cut().transpose()
    }
}

impl Pieces {
    pub fn new(input: Bytes, dialect: Dialect, line: u32, numbering: Numbering, is_last: bool) -> Self {
        Self { input, dialect, pending: Vec::new(), line, numbering, is_last, has_ended: false }
    }

    fn cut(&mut self) -> Parsed<Option<(Vec<u8>, u32)>> {
        loop {
            let line_at = |at| {
                self.line.saturating_add(memchr::memchr_iter(self.dialect.line_end, &self.pending[..at]).count() as u32)
            };
            let unclosed = |at| {
                let place = self.numbering.place(line_at(at));
                if self.is_last || !self.has_ended {
                    return format!("{place}: a quote is not closed, or the file is cut short; close it");
                }
                let limit = limits::QUOTED_LINES_BYTES >> 20;
                format!("{place}: a quote is not closed within the limit of {limit} MiB for a cell of several lines")
            };
            let length = self.dialect.whole_rows(&self.pending, self.has_ended).map_err(unclosed)?;
            if length > 0 {
                let (next_line, rest) = (line_at(length), self.pending.split_off(length));
                return Ok(Some((
                    std::mem::replace(&mut self.pending, rest),
                    std::mem::replace(&mut self.line, next_line),
                )));
            }
            if self.has_ended {
                return Ok(None);
            }
            self.read_more()?;
        }
    }

    /// At least doubles what is pending, so that a huge row is scanned in linear time.
    fn read_more(&mut self) -> Parsed<()> {
        let wanted = BATCH_BYTES.max(self.pending.len());
        self.pending
            .try_reserve_exact(wanted)
            .map_err(|_| format!("{}: the row is too large for memory", self.numbering.place(self.line)))?;
        let read = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
        self.has_ended = read.map_err(|error| format!("after {}: {error}", self.numbering.place(self.line)))? < wanted;
        Ok(())
    }
}

/// Removes the quotes that the library leaves: those after a space, and Excel's `="007"`.
fn unquote(cell: &str) -> &str {
    let quoted =
        || cell.strip_suffix('"').and_then(|cell| cell.strip_prefix(" \"").or_else(|| cell.strip_prefix("=\"")));
    quoted().unwrap_or(cell)
}
