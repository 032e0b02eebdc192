//! CSV and its kin, separated by commas, semicolons, tabs or bars.

use std::cmp::Reverse;
use std::io::Read;
use std::string::FromUtf8Error;

use super::draft::Layer;
use super::input::Input;
use super::sheet::{self, FindHeader, HEAD_ROWS, Header, Origin};
use super::sheet_rows::{BATCH_BYTES, Rows};
use super::{Options, Parsed, text};

const SEPARATORS: [u8; 4] = *b",;\t|";

pub fn read(input: Input, options: &Options) -> Parsed<Layer> {
    read_with(input, options, Header::find)
}

pub fn read_with(input: Input, options: &Options, find: FindHeader) -> Parsed<Layer> {
    let prj = input.prj()?;
    let options = Options { crs: options.crs.clone().or_else(|| prj.first().cloned()), ..options.clone() };
    let mut pieces = Pieces { input: text::without_mark(input), pending: Vec::new(), line: 1, has_ended: false };
    pieces.read_more()?;
    let (header, dialect) = find_header(&pieces.pending, pieces.has_ended, &options, find)?;

    // The first piece that is not UTF-8 settles the encoding of all such pieces.
    let mut legacy = None;
    let batches = std::iter::from_fn(|| pieces.next(dialect).transpose()).map(|piece| {
        let (bytes, line) = piece?;
        let recode = |error: FromUtf8Error| {
            let encoding = legacy.get_or_insert_with(|| text::encoding_of(error.as_bytes()));
            encoding.decode(error.as_bytes()).0.into_owned()
        };
        Ok((String::from_utf8(bytes).unwrap_or_else(recode), line))
    });
    let split = |(text, line): (String, u32)| dialect.split(&text, line, usize::MAX);
    let layer = sheet::read(Origin { format: "CSV", line: "line" }, header, batches, split)?;
    Ok(if prj.is_empty() { layer } else { Layer { crs: prj, ..layer } })
}

/// The separator is the one that gives a header with a sound row below it, or else the widest header.
fn find_header(head: &[u8], is_whole: bool, options: &Options, find: FindHeader) -> Parsed<(Header, Dialect)> {
    let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
    let whole_lines = memchr::memrchr(line_end, head).filter(|_| !is_whole).unwrap_or(head.len());
    let head = text::decode(&head[..whole_lines]);
    let (mut headers, mut failures) = (Vec::new(), Vec::new());
    for dialect in SEPARATORS.map(|separator| Dialect { separator, line_end }) {
        match find(&dialect.split(&head, 1, HEAD_ROWS)?, options) {
            Ok(header) if header.is_confirmed => return Ok((header, dialect)),
            Ok(header) => headers.push((header, dialect)),
            Err(failure) => failures.push(failure),
        }
    }
    let failure = || failures.into_iter().min_by_key(|(width, _)| Reverse(*width)).unwrap_or_default().1;
    headers.into_iter().min_by_key(|(header, _)| Reverse(header.rank())).ok_or_else(failure)
}

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    /// A line feed, or a carriage return in old Macintosh files.
    line_end: u8,
}

impl Dialect {
    /// At most `most` rows of `text`, which begins on `line`.
    fn split(self, text: &str, mut line: u32, most: usize) -> Parsed<Rows> {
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
        rows.ends_abruptly = !matches!(text.last(), Some(b'\r' | b'\n'));
        Ok(rows)
    }

    /// The length of the whole rows at the start of `bytes`, or else where a quote opens that swallows later lines.
    fn whole_rows(self, bytes: &[u8], is_last: bool) -> Result<usize, usize> {
        let is_boundary = |byte: &u8| [self.separator, b'\r', b'\n'].contains(byte);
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
struct Pieces<R> {
    input: R,
    pending: Vec<u8>,
    /// The line on which the pending bytes begin.
    line: u32,
    has_ended: bool,
}

impl<R: Read> Pieces<R> {
    /// Some whole rows and the line of the first.
    fn next(&mut self, dialect: Dialect) -> Parsed<Option<(Vec<u8>, u32)>> {
        loop {
            let line_at = |at| {
                self.line.saturating_add(memchr::memchr_iter(dialect.line_end, &self.pending[..at]).count() as u32)
            };
            let unclosed =
                |at| format!("line {}: a quote is not closed, or the file is cut short; close it", line_at(at));
            let length = dialect.whole_rows(&self.pending, self.has_ended).map_err(unclosed)?;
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
            .map_err(|_| format!("line {}: the row is too large for memory", self.line))?;
        let read = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
        self.has_ended = read.map_err(|error| format!("after line {}: {error}", self.line))? < wanted;
        Ok(())
    }
}

/// Removes the quotes that the library leaves: those after a space, and Excel's `="007"`.
fn unquote(cell: &str) -> &str {
    let quoted =
        || cell.strip_suffix('"').and_then(|cell| cell.strip_prefix(" \"").or_else(|| cell.strip_prefix("=\"")));
    quoted().unwrap_or(cell)
}
