//! Inputs in a bucket or on the web, read by range.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use lru::LruCache;
use xxhash_rust::xxh3::xxh3_64;

use super::bytes::{ByteSource, ReadAt};
use crate::error::InFile;
use crate::locked::Locked;
use crate::storage::{self, Entry, MOST_REQUESTED_BYTES};
use crate::{Error, Result};

/// A request costs the same for this much as for one byte, so smaller reads share whole pages.
const PAGE_BYTES: u64 = 64 << 10;
const KEPT_PAGES: NonZeroUsize = NonZeroUsize::new(512).unwrap();
const READ_AHEAD: usize = 4 << 20;

/// By the object's fingerprint and the page's number.
type Pages = LruCache<(u64, u64), Arc<Vec<u8>>>;
static PAGES: LazyLock<Mutex<Pages>> = LazyLock::new(|| Mutex::new(LruCache::new(KEPT_PAGES)));

/// One version of an object. Reading fails if it is replaced.
struct Object {
    path: PathBuf,
    entry: Entry,
    fingerprint: u64,
}

impl Object {
    fn open(path: &Path) -> io::Result<Self> {
        let found = storage::of(path).and_then(|storage| storage.find(path)).map_err(unnamed)?;
        let absence = if storage::is_object(path) {
            "there is no such object; check its name"
        } else {
            "the server has no such file; check the address"
        };
        let entry = found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, absence))?;
        Ok(Self { path: path.into(), fingerprint: xxh3_64(format!("{} {entry:?}", path.display()).as_bytes()), entry })
    }

    fn fetch(&self, start: u64, length: u64) -> io::Result<Vec<u8>> {
        let range = start..self.entry.bytes.min(start + length);
        storage::of(&self.path)
            .and_then(|storage| storage.read_version(&self.path, range, &self.entry.version))
            .map_err(unnamed)
    }

    fn page(&self, number: u64) -> io::Result<Arc<Vec<u8>>> {
        let pages = || PAGES.locked();
        if let Some(page) = pages().get(&(self.fingerprint, number)) {
            return Ok(page.clone());
        }
        let page = Arc::new(self.fetch(number * PAGE_BYTES, PAGE_BYTES)?);
        pages().put((self.fingerprint, number), page.clone());
        Ok(page)
    }
}

impl ReadAt for Object {
    fn read_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        while !buffer.is_empty() {
            let (bytes, skipped) = match buffer.len().min(MOST_REQUESTED_BYTES) as u64 {
                ..PAGE_BYTES => (self.page(offset / PAGE_BYTES)?, (offset % PAGE_BYTES) as usize),
                length => (Arc::new(self.fetch(offset, length)?), 0),
            };
            let length = buffer.len().min(bytes.len() - skipped);
            let (filled, rest) = buffer.split_at_mut(length);
            filled.copy_from_slice(&bytes[skipped..][..length]);
            (offset, buffer) = (offset + length as u64, rest);
        }
        Ok(())
    }

    fn read_ahead(&self) -> usize {
        READ_AHEAD
    }
}

pub(super) fn open(path: &Path) -> io::Result<ByteSource> {
    Object::open(path).map(|object| {
        let bytes = object.entry.bytes;
        ByteSource::new(object, bytes)
    })
}

/// A file for SQLite, which opens only paths. An object is fetched once into the user's cache folder.
pub(crate) fn local_file(path: &Path) -> Result<PathBuf> {
    if !storage::is_object(path) {
        return Ok(path.into());
    }
    let object = Object::open(path).in_file(path)?;
    let folder = storage::cache_folder()?.join(format!("input-{:016x}", xxh3_64(path.as_os_str().as_encoded_bytes())));
    let copy = folder.join(format!("{:016x}", object.fingerprint));
    std::fs::create_dir_all(&folder).in_file(&folder)?;
    // Other threads and workers wait for the one that is fetching it.
    let lock = std::fs::File::create(folder.join(".lock")).in_file(&folder)?;
    lock.lock().in_file(&folder)?;
    if !copy.exists() {
        storage::of(&folder)?.remove_if(&folder, &|_| true)?;
        let (draft, bytes) = (folder.join("draft"), object.entry.bytes);
        let mut file = std::fs::File::create(&draft).in_file(&draft)?;
        io::copy(&mut ByteSource::new(object, bytes).reader(0..bytes), &mut file).in_file(path)?;
        file.sync_all().and_then(|()| std::fs::rename(&draft, &copy)).in_file(&copy)?;
    }
    Ok(copy)
}

/// The reader will name the file.
fn unnamed(error: Error) -> io::Error {
    io::Error::other(if let Error::File { cause, .. } = error { cause } else { error.to_string() })
}
