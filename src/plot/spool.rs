//! Bytes that are in memory until they are many, and then in a nameless file.

use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use tempfile::SpooledTempFile;

use crate::Result;
use crate::error::InFile;
use crate::locked::Locked;

const MOST_IN_MEMORY: usize = 32 << 20;

pub(super) struct Spool(Mutex<SpooledTempFile>);

impl Default for Spool {
    fn default() -> Self {
        Self(Mutex::new(tempfile::spooled_tempfile(MOST_IN_MEMORY)))
    }
}

impl Spool {
    /// Returns where the first part starts. The others follow it.
    pub fn append(&self, parts: &[&[u8]]) -> Result<u64> {
        let mut file = self.0.locked();
        let start = file.seek(SeekFrom::End(0));
        let start = start.and_then(|start| parts.iter().try_for_each(|part| file.write_all(part)).map(|()| start));
        start.map_err(|cause| format!("{cause}; set TMPDIR to a folder with more room")).in_file(std::env::temp_dir())
    }

    pub fn read(&self, start: u64, parts: &mut [&mut [u8]]) -> Result<()> {
        let mut file = self.0.locked();
        let read = file.seek(SeekFrom::Start(start));
        read.and_then(|_| parts.iter_mut().try_for_each(|part| file.read_exact(part))).in_file(std::env::temp_dir())
    }
}
