//! Where a pack's bytes are: in a file, or on a web server.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::InFile;
use crate::storage::Url;
use crate::storage::bytes::ByteSource;
#[cfg(feature = "http")]
use crate::storage::http::Client;
use crate::{Error, Result};

/// Requests that are sent at once.
const CONNECTIONS: usize = 8;

pub(super) struct Store {
    /// With no secrets in it.
    pub name: PathBuf,
    place: Place,
    bytes_read: AtomicU64,
}

enum Place {
    File(ByteSource),
    #[cfg(feature = "http")]
    Web(Box<Client>, Url),
}

/// The address that a path stands for, if it does.
pub(super) fn url(path: &Path) -> Option<Result<Url>> {
    path.to_str().filter(|text| Url::is_meant(text)).map(str::parse)
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let (name, place) = match url(path).transpose()? {
            None => (path.to_owned(), Place::File(ByteSource::open(path).in_file(path)?)),
            #[cfg(feature = "http")]
            Some(url) => (url.to_string().into(), Place::Web(Box::default(), url)),
            #[cfg(not(feature = "http"))]
            Some(url) => {
                return Err(Error::file(url.to_string(), "this build cannot fetch; build with the feature `http`"));
            }
        };
        Ok(Self { name, place, bytes_read: AtomicU64::new(0) })
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// As much of a range as there is.
    pub fn get(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let bytes = match &self.place {
            Place::File(source) => source.get(range).in_file(&self.name)?,
            #[cfg(feature = "http")]
            Place::Web(client, url) => {
                let missing = || Error::file(&self.name, "the server has no such file; check the address");
                client.get_range(url, range)?.ok_or_else(missing)?.bytes
            }
        };
        self.bytes_read.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        Ok(bytes)
    }

    /// The same for each of several. Threads of their own wait for them, and leave the pool's free.
    pub fn get_all(&self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        let get_each = |ranges: &[Range<u64>]| ranges.iter().map(|range| self.get(range.clone())).collect::<Vec<_>>();
        if ranges.len() < 2 {
            return get_each(ranges).into_iter().collect();
        }
        std::thread::scope(|scope| {
            let shares = ranges.chunks(ranges.len().div_ceil(CONNECTIONS));
            let threads: Vec<_> = shares.map(|share| scope.spawn(|| get_each(share))).collect();
            let joined = threads.into_iter().map(|thread| thread.join());
            joined.flat_map(|share| share.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        })
    }
}
