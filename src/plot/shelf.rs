//! Where spills and finished pixels wait. It is cleared when it is dropped.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::spool::Spool;
use crate::error::InFile;
use crate::job::Stop;
use crate::{Error, Result, storage};

const FILE_BYTES: usize = 32 << 20;
const EXTENSION: &str = "spill";
/// The folder for them, within the owner's.
pub(super) const LEDGERS: &str = "ledgers";
const COMPRESSION: i32 = -1;

pub(super) enum Shelf {
    Private(Spool),
    /// Files that other processes and later runs can read. They may be in a bucket.
    Folder(PathBuf, Option<Owner>),
}

/// The process that submits a plot. It clears the shelf and its ledgers, unless it has been told to stop.
pub(super) struct Owner {
    pub stop: Stop,
    /// Its own folder within [`Plotting::folder`](super::Plotting::folder).
    pub home: PathBuf,
}

/// Where a value is: a file that is named by its hash, and the first byte and the one after the last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stored(u64, u64, u64);

impl Stored {
    pub(super) fn bytes(&self) -> u64 {
        self.2 - self.1
    }
}

/// Bytes that are stored at once. serde would take a list of them one by one.
pub(super) struct Encoded(pub Vec<u8>);

impl Serialize for Encoded {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Encoded {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(bytes.to_vec()))
    }
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_allocvec(value).map_err(|cause| Error::System(format!("a plot's canvas cannot be stored: {cause}")))
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|cause| Error::System(format!("a plot's spill cannot be read back: {cause}")))
}

fn file_in(folder: &Path, hash: u64) -> PathBuf {
    folder.join(format!("{hash:016x}.{EXTENSION}"))
}

impl Shelf {
    pub fn folder(&self) -> Option<&Path> {
        if let Self::Folder(folder, _) = self { Some(folder) } else { None }
    }

    pub fn put(&self, value: &impl Serialize) -> Result<Stored> {
        let mut bundle = Bundle::new(self);
        bundle.add(value)?;
        Ok(bundle.finish()?.remove(0))
    }

    pub fn get<T: DeserializeOwned>(&self, stored @ &Stored(hash, start, end): &Stored) -> Result<T> {
        let packed = match self {
            Self::Private(spool) => {
                let mut bytes = vec![0; stored.bytes() as usize];
                spool.read(start, &mut [&mut bytes]).map(|()| bytes)?
            }
            Self::Folder(folder, _) => storage::of(folder)?.read(&file_in(folder, hash), start..end)?,
        };
        decode(&zstd::decode_all(&packed[..]).in_file(self.place())?)
    }

    /// For messages.
    fn place(&self) -> PathBuf {
        self.folder().map_or_else(std::env::temp_dir, Path::to_owned)
    }

    /// Returns the file and the offset.
    fn write(&self, bytes: &[u8]) -> Result<(u64, u64)> {
        match self {
            Self::Private(spool) => Ok((0, spool.append(&[bytes])?)),
            Self::Folder(folder, _) => {
                let hash = xxh3_64(bytes);
                storage::of(folder)?.write(&[(file_in(folder, hash), bytes)]).map(|()| (hash, 0))
            }
        }
    }

    pub fn clear(&self) -> Result<()> {
        self.folder().map_or(Ok(()), |folder| storage::of(folder)?.remove_if(folder, &|name| name.ends_with(EXTENSION)))
    }
}

impl Drop for Shelf {
    fn drop(&mut self) {
        if let Self::Folder(folder, Some(Owner { stop, home })) = &*self
            && stop.check().is_ok()
        {
            // The ledgers go first, as they would vouch for spills that are gone.
            _ = std::fs::remove_dir_all(home.join(LEDGERS));
            for own in [folder, home] {
                _ = storage::of(own).and_then(|storage| storage.remove_folder(own));
            }
            _ = home.parent().map(std::fs::remove_dir);
        }
    }
}

/// Values that are stored together, in few files.
pub(super) struct Bundle<'a> {
    pub shelf: &'a Shelf,
    bytes: Vec<u8>,
    stored: Vec<Stored>,
    /// How many of those have been written.
    written: usize,
    compressor: Option<zstd::bulk::Compressor<'static>>,
}

impl<'a> Bundle<'a> {
    pub fn new(shelf: &'a Shelf) -> Self {
        Self { shelf, bytes: Vec::new(), stored: Vec::new(), written: 0, compressor: None }
    }

    pub fn add(&mut self, value: &impl Serialize) -> Result<()> {
        let (start, bytes) = (self.bytes.len() as u64, encode(value)?);
        let compressor = self.compressor.take().map_or_else(|| zstd::bulk::Compressor::new(COMPRESSION), Ok);
        let packed = compressor.and_then(|compressor| self.compressor.insert(compressor).compress(&bytes));
        self.bytes.extend(packed.in_file(self.shelf.place())?);
        self.stored.push(Stored(0, start, self.bytes.len() as u64));
        if self.bytes.len() >= FILE_BYTES { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        if self.written < self.stored.len() {
            let (hash, offset) = self.shelf.write(&std::mem::take(&mut self.bytes))?;
            self.stored[self.written..].iter_mut().for_each(|own| *own = Stored(hash, own.1 + offset, own.2 + offset));
            self.written = self.stored.len();
        }
        Ok(())
    }

    /// Where each value is.
    pub fn finish(mut self) -> Result<Vec<Stored>> {
        self.write().map(|()| self.stored)
    }
}
