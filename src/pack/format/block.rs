//! Compressed blocks. A block's checksum is in what refers to it, so all that is read is known to be of one pack.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::bytes::{Put, Reader};

/// Of a block, whether compressed or not.
pub const MOST_BYTES: u64 = 256 << 20;
const COMPRESSION: i32 = 3;

/// Where a block is, and what it must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    pub offset: u64,
    pub length: u64,
    pub checksum: u64,
}

impl Block {
    pub fn end(self) -> u64 {
        self.offset.saturating_add(self.length)
    }

    pub fn put(self, bytes: &mut Vec<u8>) {
        bytes.put(self.offset);
        bytes.put(self.length);
        bytes.extend(self.checksum.to_le_bytes());
    }

    pub fn read(reader: &mut Reader) -> Option<Self> {
        let (offset, length) = (reader.number()?, reader.number().filter(|length| *length <= MOST_BYTES)?);
        Some(Self { offset, length, checksum: u64::from_le_bytes(reader.array()?) })
    }

    /// What its stored bytes expand to, or what is wrong with them.
    pub fn open(self, stored: &[u8]) -> Result<Vec<u8>, &'static str> {
        if xxh3_64(stored) != self.checksum {
            return Err("its checksum is wrong");
        }
        let size = zstd::zstd_safe::get_frame_content_size(stored).ok().flatten().filter(|size| *size <= MOST_BYTES);
        zstd::bulk::decompress(stored, size.ok_or("it does not say a size of up to 256 MiB")? as usize)
            .map_err(|_| "it is not valid Zstandard")
    }
}

/// Appends blocks to a file.
pub struct BlockWriter<W> {
    pub file: W,
    /// Where the next goes.
    pub offset: u64,
    compressor: zstd::bulk::Compressor<'static>,
}

impl<W: Write> BlockWriter<W> {
    pub fn new(file: W, offset: u64) -> io::Result<Self> {
        Ok(Self { file, offset, compressor: zstd::bulk::Compressor::new(COMPRESSION)? })
    }

    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Block> {
        let stored = self.compressor.compress(bytes)?;
        if bytes.len().max(stored.len()) as u64 > MOST_BYTES {
            return Err(io::Error::other("a cell would be over 256 MiB; keep fewer attributes with --fields"));
        }
        self.file.write_all(&stored)?;
        let block = Block { offset: self.offset, length: stored.len() as u64, checksum: xxh3_64(&stored) };
        self.offset = block.end();
        Ok(block)
    }
}
