//! Cuts a long XML document between its records into short documents, each within copies of the elements round it.

use std::io::Read;
use std::ops::Range;

use quick_xml::Reader;
use quick_xml::events::Event;

use super::input::{Bytes, Input};
use super::reader::Scan;
use super::{Parsed, text};

/// A whole document that holds some of a file's records.
pub struct Piece {
    pub bytes: Vec<u8>,
    /// What to call its first line, so that its records have the lines that they have in the file.
    pub line: u32,
    pub is_last: bool,
}

pub struct Pieces<'a> {
    input: Bytes,
    /// The names of the elements that are records.
    records: &'a [&'a str],
    /// An element that is not cut before its `name` has come, since that decides whether its records are read.
    named: Option<&'a str>,
    scan: Scan<'a>,
    pending: Vec<u8>,
    line: u32,
    has_ended: bool,
}

/// An element that is open where a document is cut.
struct Ancestor {
    tag: Range<usize>,
    /// Its child called `name`.
    name: Range<usize>,
    awaits_name: bool,
}

impl<'a> Pieces<'a> {
    pub fn new(input: &Input, records: &'a [&'a str], named: Option<&'a str>, scan: Scan<'a>) -> Self {
        let input = Box::new(text::without_mark(input.reader()));
        Self { input, records, named, scan, pending: Vec::new(), line: 1, has_ended: false }
    }

    /// The next piece, which is a full batch unless it is the last.
    pub fn take(&mut self) -> Parsed<Piece> {
        // Doubling keeps the search through a huge record linear.
        let mut length = self.scan.bytes.saturating_add(self.scan.bytes / 8);
        loop {
            let wanted = length.saturating_sub(self.pending.len() as u64);
            let read = self.input.by_ref().take(wanted).read_to_end(&mut self.pending);
            self.has_ended |= (read.map_err(|error| format!("after line {}: {error}", self.line))? as u64) < wanted;
            if let Some(piece) = (length < u64::MAX).then(|| self.cut()).flatten() {
                return Ok(piece);
            }
            if self.has_ended {
                return Ok(Piece { bytes: std::mem::take(&mut self.pending), line: self.line, is_last: true });
            }
            length = length.saturating_mul(2);
        }
    }

    fn cut(&mut self) -> Option<Piece> {
        let (end, declaration, ancestors) = self.find_cut()?;
        let copied = ancestors.iter().flat_map(|ancestor| [ancestor.tag.clone(), ancestor.name.clone()]);
        let mut next: Vec<u8> =
            [declaration].into_iter().chain(copied).flat_map(|span| &self.pending[span]).copied().collect();
        let lines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count() as u32;
        let next_line = self.line.saturating_add(lines(&self.pending[..end]) - lines(&next));
        next.extend(self.pending.drain(end..));
        let mut bytes = std::mem::replace(&mut self.pending, next);
        for Ancestor { tag, .. } in ancestors.into_iter().rev() {
            let name = bytes[tag.start + 1..tag.end - 1].split(u8::is_ascii_whitespace).next().unwrap_or_default();
            bytes.extend([b"</", name, b">"].concat());
        }
        Some(Piece { bytes, line: std::mem::replace(&mut self.line, next_line), is_last: false })
    }

    /// The end of the record that fills a batch, the XML declaration, and the elements that are open there.
    fn find_cut(&self) -> Option<(usize, Range<usize>, Vec<Ancestor>)> {
        // Markup is ASCII in any encoding, and the library reads only UTF-8.
        let masked: Vec<u8> = self.pending.iter().map(|&byte| if byte.is_ascii() { byte } else { b'_' }).collect();
        let mut reader = Reader::from_str(str::from_utf8(&masked).ok()?);
        reader.config_mut().allow_dangling_amp = true;
        let (mut declaration, mut open, mut records) = (0..0, Vec::<Ancestor>::new(), 0);
        loop {
            let start = reader.buffer_position() as usize;
            let (tag, has_content) = match reader.read_event().ok()? {
                Event::Start(tag) => (tag, true),
                Event::Empty(tag) => (tag, false),
                Event::Eof => return None,
                other => {
                    match other {
                        Event::Decl(_) => declaration = start..reader.buffer_position() as usize,
                        Event::End(_) => _ = open.pop(),
                        _ => {}
                    }
                    continue;
                }
            };
            let name = tag.local_name();
            let (is_record, is_name) = (self.records.contains(&name.as_ref()), name.as_ref() == "name");
            if has_content && (is_record || is_name) {
                reader.read_to_end(tag.name()).ok()?;
            }
            let span = start..reader.buffer_position() as usize;
            if is_record {
                records += 1;
                if self.scan.is_full(records, span.end as u64) && !open.iter().any(|ancestor| ancestor.awaits_name) {
                    return Some((span.end, declaration, open)).filter(|(.., open)| !open.is_empty());
                }
            } else if is_name {
                if let Some(parent) = open.last_mut().filter(|parent| parent.name.is_empty()) {
                    (parent.name, parent.awaits_name) = (span, false);
                }
            } else if has_content {
                open.push(Ancestor { tag: span, name: 0..0, awaits_name: self.named == Some(name.as_ref()) });
            }
        }
    }
}
