//! What GeoJSON and TopoJSON share: a stream of JSON values, positions, properties and the `crs` member.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Parsed;
use super::lines::Numbering;
use crate::source::{TableBuilder, Value};

const WINDOW_BYTES: usize = 1 << 18;
/// Begins each record of a GeoJSON text sequence (RFC 8142).
pub const RECORD_SEPARATOR: u8 = 0x1E;

/// Hands out JSON values one at a time, holding little more of the input than the current one.
pub struct Stream<R> {
    input: R,
    window: Vec<u8>,
    at: usize,
    /// The line of the next byte, from 1.
    pub line: u32,
    /// The bytes before it on that line.
    column: usize,
    /// The bytes taken.
    pub position: u64,
    pub numbering: Numbering,
}

impl<R: Read> Stream<R> {
    pub fn new(input: R, numbering: Numbering) -> Self {
        Self { input, window: Vec::new(), at: 0, line: 1, column: 0, position: 0, numbering }
    }

    /// The next byte that is not blank, which stays in the stream.
    pub fn peek(&mut self) -> Parsed<Option<u8>> {
        loop {
            self.advance(
                self.ahead().iter().take_while(|b| b.is_ascii_whitespace() || **b == RECORD_SEPARATOR).count(),
            );
            if !self.ahead().is_empty() || !self.refill()? {
                return Ok(self.ahead().first().copied());
            }
        }
    }

    /// Takes `byte` if it is next.
    pub fn take(&mut self, byte: u8) -> Parsed<bool> {
        let found = self.peek()? == Some(byte);
        self.advance(usize::from(found));
        Ok(found)
    }

    /// Takes `byte`, which must be next.
    pub fn expect(&mut self, byte: u8) -> Parsed<()> {
        match (self.take(byte)?, self.ahead().is_empty()) {
            (true, _) => Ok(()),
            (false, true) => Err(format!("{}: {CUT_SHORT}", self.place())),
            (false, false) => Err(format!(
                "{}, column {}: invalid JSON: expected `{}`",
                self.place(),
                self.column + 1,
                char::from(byte)
            )),
        }
    }

    /// The text of the next value. After an error the stream is still at the value's start.
    pub fn value(&mut self) -> Parsed<&[u8]> {
        self.peek()?;
        loop {
            let mut values = serde_json::Deserializer::from_slice(self.ahead()).into_iter::<IgnoredAny>();
            let (error, length) = (values.next().and_then(Result::err), values.byte_offset());
            // A number cut by the window's end looks complete or invalid, so any stop there is tried again.
            let stop = error.as_ref().map_or(length, |error| offset_of(error, self.ahead()));
            if stop >= self.ahead().len() && self.refill()? {
                continue;
            }
            return match error {
                Some(error) => Err(describe(&error, self.ahead(), &self.numbering, self.line, self.column)),
                None if length == 0 => Err(format!("{}: {CUT_SHORT}", self.place())),
                None => {
                    self.advance(length);
                    Ok(&self.window[self.at - length..self.at])
                }
            };
        }
    }

    /// Passes over the rest of this line.
    pub fn skip_line(&mut self) -> Parsed<()> {
        loop {
            self.advance(self.ahead().iter().take_while(|byte| **byte != b'\n').count());
            if !self.ahead().is_empty() || !self.refill()? {
                return Ok(());
            }
        }
    }

    /// The bytes that are read but not yet taken.
    pub fn ahead(&self) -> &[u8] {
        &self.window[self.at..]
    }

    /// Words the line of the next byte.
    pub fn place(&self) -> String {
        self.numbering.place(self.line)
    }

    fn advance(&mut self, length: usize) {
        let passed = &self.window[self.at..self.at + length];
        self.line = self.line.saturating_add(memchr::memchr_iter(b'\n', passed).count() as u32);
        self.column = memchr::memrchr(b'\n', passed).map_or(self.column + length, |at| length - at - 1);
        self.at += length;
        self.position += length as u64;
    }

    /// Reads more, and says whether there was any. The window grows fourfold, so a huge value is scanned in linear time.
    fn refill(&mut self) -> Parsed<bool> {
        self.window.drain(..self.at);
        self.at = 0;
        let wanted = WINDOW_BYTES.max(3 * self.window.len());
        self.window
            .try_reserve(wanted)
            .map_err(|_| format!("{}: one value is too large for memory", self.numbering.place(self.line)))?;
        let read = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.window);
        Ok(read.map_err(|error| format!("after {}: {error}", self.place()))? > 0)
    }
}

const CUT_SHORT: &str = "the JSON ends early, so the file is cut short; copy it again";

/// The number of bytes of `text` that were read when `error` arose.
fn offset_of(error: &serde_json::Error, text: &[u8]) -> usize {
    let line_end = error.line().checked_sub(2).and_then(|lines| memchr::memchr_iter(b'\n', text).nth(lines));
    line_end.map_or(0, |at| at + 1) + error.column()
}

/// Words an error in `text`, which begins at this line and after this many bytes of it.
pub fn describe(error: &serde_json::Error, text: &[u8], numbering: &Numbering, line: u32, column: usize) -> String {
    let column = error.column() + if error.line() == 1 { column } else { 0 };
    let place = format!("{}, column {column}", numbering.place(line.saturating_add(error.line() as u32) - 1));
    let found = text.get(offset_of(error, text).saturating_sub(1)..).unwrap_or_default();
    if error.is_eof() {
        format!("{place}: {CUT_SHORT}")
    } else if error.is_data() {
        format!("{place}: {}", cause(error))
    } else if found.starts_with(b"NaN") || found.starts_with(b"Infinity") {
        format!("{place}: JSON has no NaN or Infinity; write null")
    } else {
        format!("{place}: invalid JSON: {}", cause(error))
    }
}

/// An error's words without its position.
pub fn cause(error: &serde_json::Error) -> String {
    let words = error.to_string();
    words.rsplit_once(" at line ").map_or(words.as_str(), |(cause, _)| cause).to_owned()
}

/// A string, borrowed unless it has escapes.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// The first two numbers of an array.
#[derive(Clone, Copy)]
pub struct Position(pub [f64; 2]);

impl<'de> Deserialize<'de> for Position {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Ordinates;
        impl<'de> Visitor<'de> for Ordinates {
            type Value = Position;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a position")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Position, A::Error> {
                let x = array.next_element()?.ok_or_else(|| A::Error::custom("a position is empty"))?;
                rest_of_position(x, array).map(Position)
            }
        }
        deserializer.deserialize_seq(Ordinates)
    }
}

/// Reads the numbers after a position's first.
pub fn rest_of_position<'de, A: SeqAccess<'de>>(x: f64, mut array: A) -> Result<[f64; 2], A::Error> {
    let y = array.next_element()?.ok_or_else(|| A::Error::custom("a position has only one number"))?;
    while array.next_element::<IgnoredAny>()?.is_some() {}
    Ok([x, y])
}

/// Calls `take` with a JSON value as an attribute. Arrays and objects stay JSON text.
pub fn with_attribute(json: &RawValue, take: impl FnOnce(Value)) {
    match json.get() {
        "null" => take(Value::Null),
        "true" => take(Value::Boolean(true)),
        "false" => take(Value::Boolean(false)),
        text if text.starts_with('"') => {
            // JavaScript writes half of a surrogate pair where it cuts a string; such text keeps its escapes.
            let unescaped = text.contains('\\').then(|| serde_json::from_str::<String>(text).ok()).flatten();
            take(Value::Text(unescaped.as_deref().unwrap_or(&text[1..text.len() - 1])));
        }
        text => take(Value::parse_number(text).unwrap_or(Value::Text(text))),
    }
}

/// Reads a `properties` member into one row of a table.
pub struct Properties<'a> {
    pub table: &'a mut TableBuilder,
    pub row: u32,
}

impl<'de> DeserializeSeed<'de> for Properties<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Properties<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object of properties")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    /// PHP writes an empty object as `[]`.
    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        array.next_element::<IgnoredAny>()?.map_or(Ok(()), |_| Err(A::Error::custom("`properties` is an array")))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some((Text(name), value)) = members.next_entry()? {
            with_attribute(value, |value| self.table.column(&name).set(self.row, value));
        }
        Ok(())
    }
}

/// The system that a `crs` member of the 2008 GeoJSON specification names.
pub fn crs_name(member: &[u8]) -> Parsed<Option<String>> {
    let member: serde_json::Value = serde_json::from_slice(member).map_err(|error| cause(&error))?;
    let properties = &member["properties"];
    let code = || properties["code"].as_u64().or_else(|| properties["code"].as_str()?.parse().ok());
    let name = [&member, &properties["name"], &properties["urn"], &properties["href"]]
        .into_iter()
        .find_map(|name| name.as_str());
    let name = name.map(str::to_owned).or_else(|| code().map(|code| format!("EPSG:{code}")));
    Ok(name.or_else(|| (!member.is_null()).then(|| member.to_string())))
}
