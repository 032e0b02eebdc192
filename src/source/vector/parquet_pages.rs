//! Fetches a Parquet file's pages, and checks the sizes that they claim, since the library allocates by those before
//! it reads a page.

use std::io::{Chain, Cursor, Read};
use std::sync::Mutex;

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use super::limits;
use crate::locked::Locked;
use crate::storage::bytes::{ByteSource, Span};

/// Enough of a page's header to hold its sizes.
const CLAIM_BYTES: usize = 64;

/// One reader's view of a file. The library asks for a reader wherever a page header begins.
pub(super) struct CheckedPages {
    source: ByteSource,
    /// Nothing is fetched ahead beyond this, the end of a column.
    end: u64,
    /// The bytes last fetched, and where they begin.
    window: Mutex<(u64, Bytes)>,
}

impl CheckedPages {
    pub fn new(source: ByteSource, end: u64) -> Self {
        Self { source, end, window: Mutex::default() }
    }

    /// The bytes from `start` that are at hand: `length` or more, if the file has them.
    fn fetch(&self, start: u64, length: usize) -> Result<Bytes> {
        let mut window = self.window.locked();
        let end = start.saturating_add(length as u64);
        if start < window.0 || end > window.0 + window.1.len() as u64 {
            let ahead = start.saturating_add(self.source.read_ahead() as u64).min(self.end);
            *window = (start, self.source.get(start..end.max(ahead))?.into());
        }
        Ok(window.1.slice((start - window.0) as usize..))
    }
}

impl Length for CheckedPages {
    fn len(&self) -> u64 {
        self.source.len()
    }
}

impl ChunkReader for CheckedPages {
    type T = Chain<Cursor<Bytes>, Span>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let header = self.fetch(start, CLAIM_BYTES)?;
        match claims(&header) {
            Some((bytes, _)) if bytes > limits::expanded_bytes(self.len()) => {
                Err(ParquetError::General(limits::expands_too_far()))
            }
            Some((bytes, Some(entries))) if entries > bytes => {
                Err(ParquetError::General(format!("a dictionary of {bytes} bytes claims {entries} entries")))
            }
            _ => {
                let rest = self.source.span(start + header.len() as u64..u64::MAX);
                Ok(Cursor::new(header).chain(rest))
            }
        }
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::EOF(format!("{length} bytes from byte {start} are beyond the file's end")));
        }
        Ok(self.fetch(start, length)?.slice(..length))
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
    *bytes = bytes.strip_prefix(&[0x15])?;
    Some(crate::source::varint::take(bytes)? >> 1)
}
