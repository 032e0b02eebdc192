//! The header and image file directories of a little-endian TIFF or BigTIFF.

use std::io::{self, Seek, Write};

/// Bytes kept at the start of a file: enough for either header.
pub(super) const HEADER_ROOM: usize = 16;

/// A tag and its values.
pub(super) struct Field {
    tag: u16,
    kind: u16,
    count: usize,
    bytes: Vec<u8>,
}

impl Field {
    fn new<T: Copy, const N: usize>(tag: u16, kind: u16, values: &[T], encode: fn(T) -> [u8; N]) -> Self {
        Self { tag, kind, count: values.len(), bytes: values.iter().copied().flat_map(encode).collect() }
    }

    pub fn ascii(tag: u16, text: &str) -> Self {
        Self::new(tag, 2, format!("{text}\0").as_bytes(), u8::to_le_bytes)
    }

    pub fn shorts(tag: u16, values: &[u16]) -> Self {
        Self::new(tag, 3, values, u16::to_le_bytes)
    }

    pub fn longs(tag: u16, values: &[u32]) -> Self {
        Self::new(tag, 4, values, u32::to_le_bytes)
    }

    pub fn rational(tag: u16, fraction: [u32; 2]) -> Self {
        Self { count: 1, ..Self::new(tag, 5, &fraction, u32::to_le_bytes) }
    }

    pub fn doubles(tag: u16, values: &[f64]) -> Self {
        Self::new(tag, 12, values, f64::to_le_bytes)
    }

    pub fn offsets(tag: u16, values: &[u64], variant: Variant) -> Self {
        match variant {
            Variant::Classic => Self::new(tag, 4, values, |offset| (offset as u32).to_le_bytes()),
            Variant::Big => Self::new(tag, 16, values, u64::to_le_bytes),
        }
    }
}

/// Whether offsets have 32 bits or 64.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Variant {
    Classic,
    Big,
}

impl Variant {
    /// The more widely read variant, if it can address `directories` placed after `data_length` bytes.
    pub fn for_file(data_length: u64, directories: &[Vec<Field>]) -> Self {
        let end = data_length.next_multiple_of(8) + Self::Big.chain(directories, 0).len() as u64;
        if end <= u32::MAX.into() { Self::Classic } else { Self::Big }
    }

    /// Writes the directories after the `length` bytes that have been written, and then the header.
    pub fn end_file(self, directories: &[Vec<Field>], length: u64, output: &mut (impl Write + Seek)) -> io::Result<()> {
        let start = length.next_multiple_of(8);
        output.write_all(&[0; 8][..(start - length) as usize])?;
        output.write_all(&self.chain(directories, start))?;
        output.rewind()?;
        output.write_all(&self.header(start))
    }

    pub fn header(self, directory_start: u64) -> Vec<u8> {
        match self {
            Self::Classic => [&b"II\x2a\0"[..], &(directory_start as u32).to_le_bytes()].concat(),
            Self::Big => [&b"II\x2b\0\x08\0\0\0"[..], &directory_start.to_le_bytes()].concat(),
        }
    }

    /// All of a file's directories, each pointing at the next, to be placed at `start`.
    fn chain(self, directories: &[Vec<Field>], start: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (index, fields) in directories.iter().enumerate() {
            bytes.extend(self.directory(fields, start + bytes.len() as u64, index + 1 < directories.len()));
        }
        bytes
    }

    /// A directory, followed by the values too long for their entries.
    fn directory(self, fields: &[Field], start: u64, has_next: bool) -> Vec<u8> {
        let (count_width, word) = if self == Self::Classic { (2, 4) } else { (8, 8) };
        let number = |value: u64, width: usize| value.to_le_bytes().into_iter().take(width);
        let values_start = start + (count_width + fields.len() * (4 + 2 * word) + word) as u64;
        let (mut entries, mut values) = (Vec::from_iter(number(fields.len() as u64, count_width)), Vec::new());
        for field in fields {
            entries.extend([field.tag.to_le_bytes(), field.kind.to_le_bytes()].concat());
            entries.extend(number(field.count as u64, word));
            if field.bytes.len() <= word {
                entries.extend(field.bytes.iter().chain(&[0; 8]).take(word));
            } else {
                entries.extend(number(values_start + values.len() as u64, word));
                values.extend_from_slice(&field.bytes);
                values.resize(values.len().next_multiple_of(2), 0);
            }
        }
        entries.extend(number(if has_next { values_start + values.len() as u64 } else { 0 }, word));
        [entries, values].concat()
    }
}
