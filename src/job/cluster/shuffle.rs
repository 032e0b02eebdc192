//! Where parcels wait that are too large for a message.
//!
//! All of a task's go in one file, from which each consumer reads its range. The file is named by its contents, so a
//! task that is done twice cannot change what another is reading.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::message;
use crate::job::parcel::{Parcel, Place};
use crate::storage::{self, Storage};
use crate::{Error, Result};

/// A task's parcels travel in its report if they come to no more.
const MOST_CARRIED_BYTES: usize = 64 << 10;
/// NATS takes messages of 1 MiB by default, and Base64 adds a third.
const MOST_MESSAGE_BYTES: usize = 512 << 10;
/// A worker that sees this file sees the same folder as the submitter.
const MARKER: &str = "marker";
const PREFIX: &str = "terrella-";
const READS_AT_ONCE: usize = 8;

/// One job's own folder or prefix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::job) struct Shuffle(pub PathBuf);

impl Shuffle {
    pub(super) fn fresh(parent: &Path) -> Self {
        Self(parent.join(format!("{PREFIX}{}", super::fresh_name())))
    }

    pub(super) fn storage(&self) -> Result<&'static dyn Storage> {
        storage::of(&self.0)
    }

    fn path(&self, file: u64) -> PathBuf {
        self.0.join(format!("{file:016x}"))
    }

    pub(super) fn create(&self) -> Result<()> {
        self.storage()?.make_folder(&self.0)?;
        self.storage()?.write(&[(self.0.join(MARKER), b"Terrella keeps a running job's data here.\n")])
    }

    pub(super) fn check(&self) -> Result<()> {
        let cause = "the worker cannot see this shuffle; name a shared folder or an s3:// prefix with --shuffle";
        self.storage()?.find(&self.0.join(MARKER))?.map(drop).ok_or_else(|| Error::file(&self.0, cause))
    }

    pub(super) fn files(&self) -> Result<HashSet<u64>> {
        let mut files = HashSet::new();
        self.storage()?.list(&self.0, &mut |name, _| {
            files.extend(u64::from_str_radix(name, 16));
            Ok(true)
        })?;
        Ok(files)
    }

    pub(super) fn remove(&self, files: &[u64]) -> Result<()> {
        self.storage()?.remove(&Vec::from_iter(files.iter().map(|file| self.path(*file))))
    }

    /// Its name may come from a ledger or a message, so anything that is not named as a shuffle is left alone.
    pub(super) fn destroy(&self) -> Result<()> {
        let name = self.0.file_name().and_then(|name| name.to_str()?.strip_prefix(PREFIX));
        let is_shuffle = name.is_some_and(|name| name.len() == 16 && u64::from_str_radix(name, 16).is_ok());
        if is_shuffle { self.storage()?.remove_folder(&self.0) } else { Ok(()) }
    }

    /// Removes what a late worker has stored since it was destroyed.
    #[cfg(feature = "cluster")]
    pub(super) fn destroy_remains(&self) -> Result<()> {
        if self.storage()?.find(&self.0.join(MARKER))?.is_none() { self.destroy() } else { Ok(()) }
    }

    /// Stores the parcels of a task, unless they are small.
    pub(super) fn pack(&self, task: i64, parcels: Vec<Parcel>) -> Result<Vec<Parcel>> {
        if parcels.iter().map(Parcel::len).sum::<usize>() <= MOST_CARRIED_BYTES {
            return Ok(parcels);
        }
        let loose = Vec::from_iter(parcels.iter().filter_map(Parcel::bytes).map(|bytes| &bytes[..]));
        let (file, mut end) = (self.store(task, &loose.concat())?, 0);
        let placed = |parcel| match parcel {
            Parcel::Bytes(bytes) if !bytes.is_empty() => {
                end += bytes.len() as u64;
                Parcel::At(Place { file, start: end - bytes.len() as u64, end, hash: xxh3_64(&bytes) })
            }
            other => other,
        };
        Ok(parcels.into_iter().map(placed).collect())
    }

    fn store(&self, task: i64, bytes: &[u8]) -> Result<u64> {
        let file = xxh3_64_with_seed(bytes, task as u64);
        let stored = self.storage()?.write(&[(self.path(file), bytes)]);
        stored.or_else(|error| self.check().and(Err(error))).map(|()| file)
    }

    /// The bytes of each parcel.
    pub fn unpack(&self, parcels: &[Parcel]) -> Result<Vec<Arc<Vec<u8>>>> {
        let fetch_all =
            |parcels: &[Parcel]| parcels.iter().map(|parcel| self.fetch(parcel)).collect::<Result<Vec<_>>>();
        if !storage::is_object(&self.0) || parcels.iter().filter_map(Parcel::file).count() < 2 {
            return fetch_all(parcels);
        }
        std::thread::scope(|scope| {
            let shares = parcels.chunks(parcels.len().div_ceil(READS_AT_ONCE));
            let readers = Vec::from_iter(shares.map(|share| scope.spawn(move || fetch_all(share))));
            let read = readers
                .into_iter()
                .map(|reader| reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            Ok(read.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    fn fetch(&self, parcel: &Parcel) -> Result<Arc<Vec<u8>>> {
        let &Place { file, start, end, hash } = match parcel {
            Parcel::Bytes(bytes) => return Ok(bytes.clone()),
            Parcel::At(place) => place,
        };
        let (storage, path) = (self.storage()?, self.path(file));
        match storage.read(&path, start..end) {
            Ok(bytes) if xxh3_64(&bytes) == hash => return Ok(Arc::new(bytes)),
            read => match storage.find(&path)? {
                None => self.check()?,
                Some(found) if found.bytes >= end && read.is_err() => return read.map(Arc::new),
                // The next run then finds it missing, and has it made again.
                Some(_) => self.remove(&[file])?,
            },
        }
        Err(Error::file(path, "this file of the shuffle is lost or damaged"))
    }

    /// Part of a message, which is stored if it is too large to send.
    pub(super) fn wrap(&self, part: &impl Serialize) -> Result<Parcel> {
        let bytes = message::text(part)?.into_bytes();
        if bytes.len() <= MOST_MESSAGE_BYTES {
            return Ok(bytes.into());
        }
        Ok(Parcel::At(Place { file: self.store(0, &bytes)?, start: 0, end: bytes.len() as u64, hash: xxh3_64(&bytes) }))
    }

    pub(super) fn unwrap<T: DeserializeOwned>(&self, part: &Parcel) -> Result<T> {
        message::read(&self.fetch(part)?)
    }
}
