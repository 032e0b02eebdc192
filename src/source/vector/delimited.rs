//! CSV and its kin, separated by commas, semicolons, tabs or bars.

use std::cmp::Reverse;
use std::io::Read;
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8};

use super::dialect::{Dialect, Pieces};
use super::draft::Layer;
use super::input::Input;
use super::lines::{Lines, Numbering};
use super::reader::{Chunk, Reader, Scan, Schema, Take};
use super::sheet::{FindHeader, HEAD_ROWS, Header};
use super::sheet_records::{Gathered, Totals};
use super::sheet_rows::BATCH_BYTES;
use super::sheet_table::Sample;
use super::stream::SAMPLE_BYTES;
use super::{Options, Parsed, Refusal, limits, text};

const SEPARATORS: [u8; 4] = *b",;\t|";

pub struct Delimited {
    input: Input,
    header: Header,
    dialect: Dialect,
    prj: Vec<String>,
    /// A byte past the header and any row of units, unless the file is UTF-16 and cannot be cut.
    body: Option<u64>,
    lines: Lines,
    encoding: OnceLock<Parsed<&'static Encoding>>,
    sample: OnceLock<Parsed<Arc<Sample>>>,
}

impl Delimited {
    pub fn open(input: Input, options: &Options, find: FindHeader) -> Result<Self, Refusal> {
        let prj = input.prj()?;
        let options = Options { crs: options.crs.clone().or_else(|| prj.first().cloned()), ..options.clone() };
        let mut head = Vec::new();
        let read = text::without_mark(input.reader()).take(BATCH_BYTES as u64).read_to_end(&mut head);
        let is_whole = read.map_err(|error| format!("after line 1: {error}"))? < BATCH_BYTES;
        let (header, dialect) = find_header(&head, is_whole, &options, find)?;
        let body = memchr::memchr_iter(dialect.line_end, &head).nth(header.line as usize).unwrap_or(head.len());
        let body = input.mark_bytes().map(|mark| mark + body as u64);
        let lines = Lines::new(input.packed().clone(), dialect.line_end);
        Ok(Self { input, header, dialect, prj, body, lines, encoding: OnceLock::new(), sample: OnceLock::new() })
    }

    fn pieces(&self, chunk: &Chunk) -> Pieces {
        let is_last = chunk.end == u64::MAX;
        if chunk.start == 0 {
            let input = text::without_mark(self.input.reader_to(chunk.end));
            return Pieces::new(Box::new(input), self.dialect, 1, Numbering::default(), is_last);
        }
        // Any line below the header's row of units will do.
        let line = self.header.line + 2;
        let input = self.input.packed().reader(chunk.start..chunk.end);
        Pieces::new(Box::new(input), self.dialect, line, self.lines.from(chunk.start, line), is_last)
    }

    /// The first piece of the file that is not ASCII settles its encoding.
    fn decode(&self, bytes: Vec<u8>, follows_all_before: bool) -> Parsed<String> {
        if bytes.is_ascii() {
            return String::from_utf8(bytes).map_err(|error| error.to_string());
        }
        let encoding = self.encoding.get_or_init(|| {
            if follows_all_before {
                return Ok(text::encoding_of(&bytes));
            }
            let first = self.pieces(&Chunk::ALL).find(|piece| !piece.as_ref().is_ok_and(|(bytes, _)| bytes.is_ascii()));
            Ok(first.transpose()?.map_or(UTF_8, |(bytes, _)| text::encoding_of(&bytes)))
        });
        let encoding = encoding.clone()?;
        if encoding != UTF_8 {
            return Ok(encoding.decode_without_bom_handling(&bytes).0.into_owned());
        }
        // Rows from an older export may have been added to it.
        let by_line = |bytes: &[u8]| {
            bytes.split_inclusive(|byte| *byte == self.dialect.line_end).map(text::decode).collect::<String>()
        };
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| by_line(error.as_bytes())))
    }

    /// The text of some whole rows at a time, and the line of the first.
    fn texts(&self, pieces: Pieces, is_from_start: bool) -> impl Iterator<Item = Parsed<(String, u32)>> {
        pieces.map(move |piece| piece.and_then(|(bytes, line)| Ok((self.decode(bytes, is_from_start)?, line))))
    }

    fn parse(&self, pieces: Pieces, is_from_start: bool) -> impl Iterator<Item = Parsed<Gathered>> {
        self.texts(pieces, is_from_start).map(|text| {
            let (text, line) = text?;
            Gathered::parse(&self.header, self.dialect.split(text, line, usize::MAX)?)
        })
    }

    fn sample(&self) -> Parsed<Arc<Sample>> {
        let read = || {
            let (mut first, mut parsed) = (Gathered::default(), self.parse(self.pieces(&Chunk::ALL), true));
            while first.bytes < SAMPLE_BYTES {
                let Some(more) = parsed.next() else { return Ok(first.into_sample(&self.header, true)) };
                first.append(more?)?;
            }
            Ok(first.into_sample(&self.header, false))
        };
        self.sample.get_or_init(|| read().map(Arc::new)).clone()
    }

    fn layer(&self, gathered: Gathered, sample: Option<Arc<Sample>>, numbering: Numbering) -> Layer {
        let layer = gathered.into_layer("CSV", &self.header, sample, move |line| numbering.place(line));
        if self.prj.is_empty() { layer } else { Layer { crs: self.prj.clone(), ..layer } }
    }

    fn has_records(&self, chunk: &Chunk) -> bool {
        self.parse(self.pieces(chunk), false).any(|gathered| !gathered.is_ok_and(|gathered| gathered.len() == 0))
    }
}

impl Reader for Delimited {
    fn schema(&self) -> Schema {
        Schema::Named
    }

    fn chunks(&self, bytes: u64) -> Parsed<Vec<Chunk>> {
        let (Some(body), source) = (self.body, self.input.packed()) else { return Ok(vec![Chunk::ALL]) };
        let mut cuts: Vec<u64> = Vec::new();
        for near in (bytes..source.len()).step_by(bytes as usize).filter(|near| *near > body) {
            // A byte order mark is no part of the first row.
            let last = cuts.last().copied().unwrap_or(self.input.mark_bytes().unwrap_or(0));
            let start = last.max(near.saturating_sub(limits::QUOTED_LINES_BYTES));
            let window = source.get(start..near).map_err(|error| format!("at byte {start}: {error}"))?;
            let cut = self.dialect.last_row_start(&window, start == last).map(|at| start + at as u64);
            cuts.extend(cut.filter(|cut| *cut > body));
        }
        // The last record may be a row of totals or cut short, and only the last chunk can know it for the last.
        let mut end = u64::MAX;
        while let Some(start) = cuts.pop_if(|start| !self.has_records(&Chunk { start: *start, end, before: 0 })) {
            end = start;
        }
        Ok(Chunk::between(cuts.into_iter().map(|cut| (cut, 0))))
    }

    fn scan(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let (sample, pieces, mut batch) = (self.sample()?, self.pieces(chunk), Gathered::default());
        let numbering = pieces.numbering.clone();
        let mut hand_over = |batch| take(self.layer(batch, Some(sample.clone()), numbering.clone()));
        for more in self.parse(pieces, *chunk == Chunk::ALL) {
            let more = more?;
            if more.len() > 0 && scan.is_full(batch.len(), batch.bytes) {
                hand_over(std::mem::take(&mut batch))?;
            }
            batch.append(more)?;
        }
        if chunk.end == u64::MAX {
            let all = || self.parse(self.pieces(&Chunk::ALL), true);
            batch.judge_last_row(&self.header, |_| {
                all().try_fold(Totals::default(), |sum, more| Ok(sum.with(&more?)))
            })?;
        }
        hand_over(batch)
    }

    fn whole(self: Box<Self>) -> Parsed<Layer> {
        let split = |(text, line)| self.dialect.split(text, line, usize::MAX);
        let all = Gathered::all(&self.header, self.texts(self.pieces(&Chunk::ALL), true), split)?;
        Ok(self.layer(all, None, Numbering::default()))
    }
}

/// The separator is the one that gives a header with a sound row below it, or else the widest header.
fn find_header(head: &[u8], is_whole: bool, options: &Options, find: FindHeader) -> Result<(Header, Dialect), Refusal> {
    let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
    let whole_lines = memchr::memrchr(line_end, head).filter(|_| !is_whole).unwrap_or(head.len());
    let head = text::decode(&head[..whole_lines]);
    let (mut headers, mut failures) = (Vec::new(), Vec::new());
    for dialect in SEPARATORS.map(|separator| Dialect { separator, line_end }) {
        match find(&dialect.split(head.to_string(), 1, HEAD_ROWS)?, options) {
            Ok(header) if header.is_confirmed => return Ok((header, dialect)),
            Ok(header) => headers.push((header, dialect)),
            Err(failure) => failures.push(failure),
        }
    }
    let failure = || failures.into_iter().min_by_key(|(width, _)| Reverse(*width)).unwrap_or_default().1;
    headers.into_iter().min_by_key(|(header, _)| Reverse(header.rank())).ok_or_else(failure)
}
