//! The dBASE table of a shapefile. Rows have a fixed width, so one column is decoded without touching the rest.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8};
use oem_cp::code_table::DECODING_TABLE_CP_MAP;
use oem_cp::code_table_type::TableType;

use super::Parsed;
use super::text::encoding_of;
use crate::source::{Cells, FieldType, Table, Value};
use crate::storage::bytes::ByteSource;

const DESCRIPTOR_BYTES: usize = 32;
const DESCRIPTORS_END: u8 = 0x0D;
/// The values that are not ASCII from which an encoding is told.
const SAMPLE_WORDS: usize = 2000;

pub struct Dbf {
    source: ByteSource,
    /// Where the rows begin.
    start: u64,
    count: u64,
    language: u8,
    row_bytes: usize,
    columns: Vec<Column>,
    /// The encoding that the .cpg file names.
    declared: Option<CodePage>,
    undeclared: OnceLock<CodePage>,
}

struct Column {
    name: Vec<u8>,
    kind: FieldType,
    /// Whether numbers are stored in binary, as FoxPro does, and not as digits.
    binary: bool,
    span: Range<usize>,
}

impl Dbf {
    /// Reads the header. An error continues the words "its .dbf file".
    pub fn new(source: ByteSource, cpg: Option<&str>) -> Parsed<Self> {
        let bytes = source.get(0..u16::MAX.into()).map_err(|error| format!("cannot be read: {error}"))?;
        let header: &[u8; DESCRIPTOR_BYTES] = bytes.first_chunk().ok_or("is cut short in its header; copy it again")?;
        let count = u64::from(u32::from_le_bytes([header[4], header[5], header[6], header[7]]));
        let start = usize::from(u16::from_le_bytes([header[8], header[9]]));
        let row_bytes = usize::from(u16::from_le_bytes([header[10], header[11]])).max(1);
        let descriptors = bytes.get(DESCRIPTOR_BYTES..start).ok_or("has a corrupt or incomplete header")?;
        let present = (source.len() - start as u64) / row_bytes as u64;
        if present < count {
            return Err(format!("is cut short in row {} of {count}; copy it again", present + 1));
        }

        let mut columns = Vec::new();
        let mut offset = 1;
        for descriptor in descriptors.chunks_exact(DESCRIPTOR_BYTES).take_while(|bytes| bytes[0] != DESCRIPTORS_END) {
            let (code, width, decimals) = (descriptor[11], usize::from(descriptor[16]), descriptor[17]);
            let binary = matches!((code, width), (b'I', 4) | (b'B', 8));
            let kind = match code {
                b'N' | b'F' if decimals == 0 && width < 19 => FieldType::Integer,
                b'I' if binary => FieldType::Integer,
                b'B' if binary => FieldType::Number,
                b'N' | b'F' => FieldType::Number,
                b'L' => FieldType::Boolean,
                b'D' => FieldType::Date,
                _ => FieldType::Text,
            };
            let name = unpadded(&descriptor[..11]).to_vec();
            columns.push(Column { name, kind, binary, span: offset..offset + width });
            offset += width;
        }
        if offset > row_bytes {
            return Err(format!("has rows of {row_bytes} bytes but columns that need {offset}; it is corrupt"));
        }
        Ok(Self {
            declared: cpg.and_then(named_encoding),
            undeclared: OnceLock::new(),
            source,
            start: start as u64,
            count,
            language: header[29],
            row_bytes,
            columns,
        })
    }

    pub fn len(&self) -> u64 {
        self.count
    }

    pub fn row_bytes(&self) -> u64 {
        self.row_bytes as u64
    }

    /// The table of some rows, and those of its rows that are marked as deleted.
    pub fn table(self: &Arc<Self>, rows: Range<u64>) -> io::Result<(Table, Vec<u32>)> {
        let (dbf, bytes) = (self.clone(), self.source.get(self.offset(rows.start)..self.offset(rows.end))?);
        let deleted = (0..).zip(bytes.iter().step_by(self.row_bytes)).filter(|(_, mark)| **mark == b'*');
        let deleted = deleted.map(|(row, _)| row).collect();
        let fields = self.columns.iter().map(|column| (self.text(&column.name).into(), Some(column.kind)));
        let decode = move |column: usize| dbf.decode(&bytes, &dbf.columns[column]);
        Ok((Table::deferred((rows.end - rows.start) as usize, fields, decode), deleted))
    }

    fn offset(&self, row: u64) -> u64 {
        self.start + row * self.row_bytes()
    }

    fn decode(&self, rows: &[u8], column: &Column) -> Cells {
        let mut cells = Cells::default();
        for (row, bytes) in (0..).zip(rows.chunks_exact(self.row_bytes)) {
            let bytes = &bytes[column.span.clone()];
            if column.binary {
                let integer = bytes.try_into().map(|bytes| Value::Integer(i32::from_le_bytes(bytes).into()));
                let number = bytes.try_into().map(|bytes| Value::Number(f64::from_le_bytes(bytes)));
                cells.set(row, integer.or(number).unwrap_or(Value::Null));
                continue;
            }
            let text = self.text(unpadded(bytes));
            let date;
            let value = match (column.kind, text.as_ref()) {
                (_, "") | (FieldType::Date, "00000000" | "0") => None,
                (FieldType::Integer, digits) => Value::parse_number(digits),
                (FieldType::Number, digits) => {
                    digits.parse().or_else(|_| digits.replace(',', ".").parse()).ok().map(Value::Number)
                }
                (FieldType::Boolean, "T" | "t" | "Y" | "y") => Some(Value::Boolean(true)),
                (FieldType::Boolean, "F" | "f" | "N" | "n") => Some(Value::Boolean(false)),
                (FieldType::Boolean, _) => None,
                (FieldType::Date, digits) if digits.len() == 8 && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                    date = format!("{}-{}-{}", &digits[..4], &digits[4..6], &digits[6..]);
                    Some(Value::Text(&date))
                }
                (_, text) => Some(Value::Text(text)),
            };
            cells.set(row, value.unwrap_or(Value::Null));
        }
        cells
    }

    fn text<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        let undeclared = || *self.undeclared.get_or_init(|| self.encoding_without_cpg());
        if let Some(ascii) = str::from_utf8(bytes).ok().filter(|text| text.is_ascii()) {
            return ascii.into();
        }
        match self.declared.unwrap_or_else(undeclared) {
            CodePage::Web(encoding) => encoding.decode_without_bom_handling(bytes).0,
            CodePage::Dos(table) => table.decode_string_lossy(bytes).into(),
        }
    }

    /// The language byte's code page. Writers leave that byte at its default whatever they write, so UTF-8 overrules it.
    fn encoding_without_cpg(&self) -> CodePage {
        let texts = || self.columns.iter().filter(|column| column.kind == FieldType::Text);
        let mut sample: Vec<_> = self.columns.iter().map(|column| column.name.clone()).collect();
        sample.retain(|word| !word.is_ascii());
        let (mut rows, mut row) = (self.source.reader(self.start..self.offset(self.count)), vec![0; self.row_bytes]);
        while sample.len() < SAMPLE_WORDS && rows.read_exact(&mut row).is_ok() {
            let words = texts().map(|column| &row[column.span.clone()]).filter(|word| !word.is_ascii());
            sample.extend(words.map(|word| word.trim_ascii().to_vec()));
        }
        let detected = encoding_of(&sample.join(&b' '));
        let by_language = language_code_page(self.language).and_then(CodePage::numbered);
        by_language.filter(|_| detected != UTF_8).unwrap_or(CodePage::Web(detected))
    }
}

/// A value without the blanks round it, or whatever follows a NUL.
fn unpadded(bytes: &[u8]) -> &[u8] {
    let mut bytes = &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())];
    while let Some(shorter) = bytes.strip_suffix(&[b' '; 8]) {
        bytes = shorter;
    }
    bytes.trim_ascii()
}

/// An encoding from whichever library has it.
#[derive(Clone, Copy)]
enum CodePage {
    Web(&'static Encoding),
    Dos(&'static TableType),
}

impl CodePage {
    fn numbered(number: u16) -> Option<Self> {
        codepage::to_encoding(number).map(Self::Web).or_else(|| DECODING_TABLE_CP_MAP.get(&number).map(Self::Dos))
    }
}

/// The encoding in a .cpg file: a label such as `UTF-8`, or a number such as `1251`, `ANSI 1251` or `88591`.
fn named_encoding(label: &str) -> Option<CodePage> {
    let digits: String = label.chars().filter(char::is_ascii_digit).collect();
    let numbered = || match digits.strip_prefix("8859") {
        Some(part) => Encoding::for_label(format!("iso-8859-{part}").as_bytes()).map(CodePage::Web),
        None => CodePage::numbered(digits.parse().ok()?),
    };
    Encoding::for_label(label.as_bytes()).map(CodePage::Web).or_else(numbered)
}

/// The code page of a dBASE language driver.
fn language_code_page(driver: u8) -> Option<u16> {
    Some(match driver {
        0x01 | 0x09 | 0x0B | 0x0D | 0x0F | 0x11 | 0x15 | 0x18 | 0x19 | 0x1B => 437,
        0x02 | 0x0A | 0x0E | 0x10 | 0x12 | 0x14 | 0x16 | 0x1A | 0x1D | 0x25 | 0x37 => 850,
        0x08 | 0x17 | 0x66 => 865,
        0x1C | 0x6C => 863,
        0x1F | 0x22 | 0x23 | 0x40 | 0x64 | 0x87 => 852,
        0x24 => 860,
        0x67 => 861,
        0x6A | 0x86 => 737,
        0x6B | 0x88 => 857,
        0x03 | 0x57..=0x59 => 1252,
        0x04 => 10000,
        0x13 | 0x7B => 932,
        0x26 | 0x65 => 866,
        0x4D | 0x7A => 936,
        0x4E | 0x79 => 949,
        0x4F | 0x78 => 950,
        0x50 | 0x7C => 874,
        0x7D => 1255,
        0x7E => 1256,
        0x96 => 10007,
        0xC8 => 1250,
        0xC9 => 1251,
        0xCA => 1254,
        0xCB => 1253,
        0xCC => 1257,
        _ => return None,
    })
}
