//! Numbers the lines of a chunk that begins in the middle of a file. Those before it are counted only if a message
//! needs them.

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::sync::{Arc, Mutex, OnceLock};

use crate::locked::Locked;
use crate::storage::bytes::ByteSource;

/// The lines of one file.
#[derive(Clone)]
pub struct Lines {
    source: ByteSource,
    line_end: u8,
    /// The line ends before each offset that has been asked about, so that no byte is counted twice.
    counted: Arc<Mutex<BTreeMap<u64, u64>>>,
}

impl Lines {
    pub fn new(source: ByteSource, line_end: u8) -> Self {
        Self { source, line_end, counted: Arc::default() }
    }

    /// For a reader that begins at `offset` and calls that line `first`.
    pub fn from(&self, offset: u64, first: u32) -> Numbering {
        Numbering(Some(Arc::new(Start { lines: self.clone(), offset, first, before: OnceLock::new() })))
    }

    fn before(&self, offset: u64) -> io::Result<u64> {
        let mut counted = self.counted.locked();
        let (start, mut count) = counted.range(..=offset).next_back().map_or((0, 0), |(at, count)| (*at, *count));
        let mut reader = self.source.reader(start..offset);
        while let bytes @ [_, ..] = reader.fill_buf()? {
            count += memchr::memchr_iter(self.line_end, bytes).count() as u64;
            let length = bytes.len();
            reader.consume(length);
        }
        counted.insert(offset, count);
        Ok(count)
    }
}

/// Turns a reader's own count of lines into the file's. By default they are the same.
#[derive(Clone, Default)]
pub struct Numbering(Option<Arc<Start>>);

struct Start {
    lines: Lines,
    offset: u64,
    first: u32,
    before: OnceLock<Option<u64>>,
}

impl Numbering {
    /// Words the place of a line, as `line 12`.
    pub fn place(&self, line: u32) -> String {
        let Some(start) = &self.0 else { return format!("line {line}") };
        let within = u64::from(line.saturating_sub(start.first)) + 1;
        match start.before.get_or_init(|| start.lines.before(start.offset).ok()) {
            Some(before) => format!("line {}", before + within),
            None => format!("line {within} from byte {}", start.offset),
        }
    }
}
