//! Turns bytes into text, and text into attributes.

use std::borrow::Cow;
use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::source::Value;

/// The encoding of text that does not declare one.
pub fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    // The detector is slow, so it sees only what is not UTF-8, and a sample of that.
    let valid = Encoding::utf8_valid_up_to(bytes);
    if valid == bytes.len() {
        return UTF_8;
    }
    let sample = &bytes[valid.saturating_sub(256)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample[..sample.len().min(1 << 16)], false);
    detector.guess(None, Utf8Detection::Deny)
}

/// Decodes by the byte order mark, or else by [`encoding_of`].
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.strip_prefix('\u{FEFF}').unwrap_or(text).into(),
        Err(_) => encoding_of(bytes).decode(bytes).0,
    }
}

/// Turns a stream that a byte order mark says is UTF-16 into UTF-8, and drops the mark.
pub fn without_mark(input: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// Whether `text` is one of the ways in which spreadsheets, R, pandas and databases write a missing value.
pub fn is_missing(text: &str) -> bool {
    matches!(text, "" | "-" | "NA" | "N/A" | "n/a" | "#N/A" | "NaN" | "nan" | "NULL" | "null" | "None" | "\\N")
}

/// The number that `text` spells, unless it is a code that would lose a leading zero or some of its digits.
pub fn number(text: &str) -> Option<Value<'static>> {
    let has_leading_zero = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let is_code = (has_leading_zero || text.len() > 18) && text.bytes().all(|byte| byte.is_ascii_digit());
    if is_code { None } else { Value::parse_number(text) }
}

/// The start of `text`, short enough to quote in a message.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    match text.char_indices().find(|(at, letter)| *at >= 48 || letter.is_control()) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// Respells a date that begins `YYYY/MM/DD`, as GDAL writes them, in ISO 8601. Other text stays as it is.
pub fn iso_date(text: &str) -> Cow<'_, str> {
    let is_date = matches!(text.as_bytes(), [b'0'..=b'2', _, _, _, b'/', b'0' | b'1', _, b'/', b'0'..=b'3', _, ..]);
    if is_date && text.as_bytes().get(10).is_none_or(|next| *next == b' ') {
        text.replacen('/', "-", 2).into()
    } else {
        text.into()
    }
}
