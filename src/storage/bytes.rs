//! The bytes of a file, read at any offset by any number of threads, wherever the file is kept.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// A stream longer than this is kept in a temporary file.
const MOST_HELD_BYTES: u64 = 64 << 20;
pub(crate) const NOT_FROM_THE_WEB: &str = "only a pack (.terrella) or PMTiles can be read from the web; download it";

/// A place that keeps bytes.
pub(crate) trait ReadAt: Send + Sync {
    /// Fills `buffer` from `offset`. The range is not empty, and is within the length given to [`ByteSource::new`].
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// The bytes that are worth fetching when fewer are wanted and those after them will be next.
    fn read_ahead(&self) -> usize {
        1 << 13
    }
}

impl ReadAt for File {
    #[cfg(unix)]
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut filled = 0;
        while filled < buffer.len() {
            match std::os::windows::fs::FileExt::seek_read(self, &mut buffer[filled..], offset + filled as u64)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                length => filled += length,
            }
        }
        Ok(())
    }
}

impl ReadAt for Vec<u8> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.copy_from_slice(&self[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

/// A shared handle on the bytes of one file.
#[derive(Clone)]
pub(crate) struct ByteSource {
    store: Arc<dyn ReadAt>,
    len: u64,
}

impl ByteSource {
    pub fn new(store: impl ReadAt + 'static, len: u64) -> Self {
        Self { store: Arc::new(store), len }
    }

    /// Opens a file or an object in S3. One that is not there gives [`io::ErrorKind::NotFound`].
    pub fn open(path: &Path) -> io::Result<Self> {
        match super::is_remote(path) && !super::is_object(path) {
            true => Err(io::Error::other(NOT_FROM_THE_WEB)),
            false => Self::open_anywhere(path),
        }
    }

    /// The same, or a web address, for a reader that keeps an address's secrets out of what it says.
    pub fn open_anywhere(path: &Path) -> io::Result<Self> {
        if super::is_remote(path) {
            return super::object::open(path);
        }
        let file = File::open(path)?;
        let about = file.metadata()?;
        if about.is_file() { Ok(Self::new(file, about.len())) } else { Self::spool(file) }
    }

    /// All of a file.
    pub fn read(path: &Path) -> io::Result<Vec<u8>> {
        Self::open(path)?.get(0..u64::MAX)
    }

    /// Keeps all that `stream` gives, in memory if it is short.
    pub fn spool(mut stream: impl Read) -> io::Result<Self> {
        let mut start = Vec::new();
        if (stream.by_ref().take(MOST_HELD_BYTES).read_to_end(&mut start)? as u64) < MOST_HELD_BYTES {
            return Ok(start.into());
        }
        let mut file = tempfile::tempfile()?;
        file.write_all(&std::mem::take(&mut start))?;
        let rest = io::copy(&mut BufReader::with_capacity(1 << 18, stream), &mut file)?;
        Ok(Self::new(file, MOST_HELD_BYTES + rest))
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// See [`ReadAt::read_ahead`].
    pub fn read_ahead(&self) -> usize {
        self.store.read_ahead()
    }

    /// The bytes of `range` that the file has.
    pub fn get(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.len).saturating_sub(range.start) as usize];
        self.span(range).read_exact(&mut bytes).map(|()| bytes)
    }

    /// Reads the bytes of `range` that the file has, in order. It seeks by offsets in the file.
    pub fn reader(&self, range: Range<u64>) -> BufReader<Span> {
        BufReader::with_capacity(self.read_ahead().max(1 << 16), self.span(range))
    }

    /// As [`Self::reader`], but fetches no more than each call asks for.
    pub fn span(&self, range: Range<u64>) -> Span {
        Span { source: self.clone(), left: range.start..range.end.min(self.len) }
    }
}

impl From<Vec<u8>> for ByteSource {
    fn from(bytes: Vec<u8>) -> Self {
        let len = bytes.len() as u64;
        Self::new(bytes, len)
    }
}

/// A place in a file, and where reading stops.
pub(crate) struct Span {
    source: ByteSource,
    left: Range<u64>,
}

impl Read for Span {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.left.end.saturating_sub(self.left.start).min(buffer.len() as u64) as usize;
        if length > 0 {
            self.source.store.read_at(self.left.start, &mut buffer[..length])?;
        }
        self.left.start += length as u64;
        Ok(length)
    }
}

impl Seek for Span {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(step) => self.left.end.checked_add_signed(step),
            SeekFrom::Current(step) => self.left.start.checked_add_signed(step),
        };
        self.left.start = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.left.start)
    }
}
