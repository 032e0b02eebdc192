//! Checks the sizes that a Parquet page claims, since the library allocates by them before it reads the page.

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use super::limits;

/// A file in memory. The library asks for a reader wherever a page header begins.
pub struct CheckedPages(pub Bytes);

impl Length for CheckedPages {
    fn len(&self) -> u64 {
        self.0.len() as u64
    }
}

impl ChunkReader for CheckedPages {
    type T = <Bytes as ChunkReader>::T;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        match self.0.get(start as usize..).and_then(claims) {
            Some((bytes, _)) if bytes > limits::expanded_bytes(self.len()) => {
                Err(ParquetError::General(limits::expands_too_far()))
            }
            Some((bytes, Some(entries))) if entries > bytes => {
                Err(ParquetError::General(format!("a dictionary of {bytes} bytes claims {entries} entries")))
            }
            _ => self.0.get_read(start),
        }
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.0.get_bytes(start, length)
    }
}

/// The unpacked size of a page, and the entries in it if it is a dictionary.
///
/// The header is in Thrift's compact form: each field begins with a byte that holds the step from the last field's
/// number and a type. Fields 1 to 4 are the page's kind, unpacked size, packed size and optional checksum.
fn claims(mut header: &[u8]) -> Option<(u64, Option<u64>)> {
    let header = &mut header;
    let (_, bytes, _) = (next_integer(header)?, next_integer(header)?, next_integer(header)?);
    // Field 7 is a structure that begins with the number of entries.
    let dictionary = if next_integer(header).is_some() { 0x3C } else { 0x4C };
    Some((bytes, header.strip_prefix(&[dictionary]).and_then(|mut fields| next_integer(&mut fields))))
}

/// Takes the next field if it is a 32-bit integer, and gives its magnitude.
fn next_integer(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.strip_prefix(&[0x15])?;
    let (digits, rest) = digits.split_at(digits.iter().take(9).position(|digit| digit & 0x80 == 0)? + 1);
    *bytes = rest;
    Some(digits.iter().rev().fold(0, |sum, digit| sum << 7 | u64::from(digit & 0x7F)) >> 1)
}
