//! A geometry in a cell of text: well-known text, or well-known binary in hexadecimal as PostGIS exports it.

use super::draft::Draft;
use super::geometry::Kind;
use super::{Parsed, limits, text, wkb};
use crate::source::Shape;

/// Whether `cell` begins as a geometry does.
pub fn begins(cell: &str) -> bool {
    let mut parser = Parser { rest: cell };
    let is_text = parser.srid().is_ok() && parser.kind().is_some() && (parser.take_word("EMPTY") || parser.take('('));
    is_text || (cell.len() >= 42 && is_hexadecimal(cell))
}

/// Adds one geometry, and returns the EPSG code that PostGIS wrote in it, if any.
pub fn add(draft: &mut Draft, cell: &str) -> Parsed<Option<u32>> {
    if is_hexadecimal(cell) {
        let bytes = (0..cell.len() / 2).filter_map(|at| u8::from_str_radix(&cell[2 * at..2 * at + 2], 16).ok());
        return wkb::add(draft, &bytes.collect::<Vec<_>>());
    }
    let mut parser = Parser { rest: cell };
    let srid = parser.srid()?;
    let kind = parser.kind().ok_or_else(|| parser.expected("a type such as POINT"))?;
    parser.add_geometry(draft, kind, 0)?;
    if parser.rest.trim().is_empty() { Ok(srid) } else { Err(parser.expected("nothing more")) }
}

fn is_hexadecimal(cell: &str) -> bool {
    (cell.starts_with("01") || cell.starts_with("00000") || cell.starts_with("00200"))
        && cell.bytes().all(|byte| byte.is_ascii_hexdigit())
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn add_geometry(&mut self, draft: &mut Draft, kind: Kind, depth: usize) -> Parsed<()> {
        if depth > limits::GEOMETRY_NESTING {
            return Err(limits::nested_too_deep());
        }
        if self.take_word("EMPTY") {
            return Ok(());
        }
        if !self.take('(') {
            return Err(self.expected("`(`"));
        }
        let (first, start) = (draft.parts.len(), draft.coordinates.len());
        loop {
            // The points of a MULTIPOINT may go without brackets.
            if kind.is_simple() || (kind == Kind::MultiPoint && self.word().is_empty() && !self.rest.starts_with('(')) {
                draft.coordinates.push(self.position()?);
                if !kind.is_simple() {
                    draft.end_part(Shape::Points, draft.coordinates.len() - 1);
                }
            } else {
                let member = self.kind().unwrap_or(kind.member());
                self.add_geometry(draft, member, depth + 1)?;
            }
            if !self.take(',') {
                break;
            }
        }
        if !self.take(')') {
            return Err(self.expected("`,` or `)`"));
        }
        if kind.is_simple() {
            draft.end_part(Shape::Line, start);
        }
        kind.finish(draft, first)
    }

    fn srid(&mut self) -> Parsed<Option<u32>> {
        if !(self.take_word("SRID") && self.take('=')) {
            return Ok(None);
        }
        let parsed = self.rest.split_once(';').and_then(|(code, rest)| Some((code.parse().ok()?, rest)));
        let (code, rest) = parsed.ok_or_else(|| self.expected("a code and `;`"))?;
        self.rest = rest;
        Ok(Some(code))
    }

    /// Takes the name of a type, with its dimensions, if one is next.
    fn kind(&mut self) -> Option<Kind> {
        let word = self.word();
        let kind = Kind::from_name(word)?;
        self.rest = &self.rest[word.len()..];
        _ = self.take_word("ZM") || self.take_word("Z") || self.take_word("M");
        Some(kind)
    }

    fn position(&mut self) -> Parsed<[f64; 2]> {
        let position =
            self.number().and_then(|x| Some([x, self.number()?])).ok_or_else(|| self.expected("a number"))?;
        if !self.rest.starts_with(',') {
            _ = self.number().and_then(|_| self.number());
        }
        Ok(position)
    }

    fn number(&mut self) -> Option<f64> {
        self.rest = self.rest.trim_ascii_start();
        let (number, length) = fast_float2::parse_partial(self.rest).ok()?;
        let rest = &self.rest[length..];
        rest.bytes().next().is_none_or(|byte| byte <= b' ' || byte == b',' || byte == b')').then(|| {
            self.rest = rest;
            number
        })
    }

    /// The letters that come next, which are not taken.
    fn word(&mut self) -> &'a str {
        self.rest = self.rest.trim_ascii_start();
        &self.rest[..self.rest.bytes().take_while(u8::is_ascii_alphabetic).count()]
    }

    fn take_word(&mut self, word: &str) -> bool {
        let found = self.word().eq_ignore_ascii_case(word);
        self.rest = &self.rest[if found { word.len() } else { 0 }..];
        found
    }

    fn take(&mut self, mark: char) -> bool {
        self.rest.trim_ascii_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("the WKT ends where {what} belongs"),
            found => format!("the WKT has `{}` where {what} belongs", text::excerpt(found)),
        }
    }
}
