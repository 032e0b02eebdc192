//! The folder through which tasks hand on what is too large for a parcel.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{InFile, OnDisk};
use crate::pack::format::block::Block;
use crate::storage::bytes::ByteSource;
use crate::storage::{self, WholeFile};
use crate::{Error, Result};

const LEDGER: &str = "ledger";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work(pub PathBuf);

/// A file in the folder. The numbers are those of the tasks that write them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Name {
    Runs(usize),
    Rejects(usize),
    Repeats(usize),
    Layout,
    Dropped,
    Cells(usize),
    Tops(usize),
    Pack,
    AllRejects,
}

/// The files that a task wrote, with their sizes.
pub type Written = Vec<(Name, u64)>;

/// A file that appears whole or not at all, however often its task runs.
pub struct Draft {
    file: WholeFile,
    name: Name,
    pub length: u64,
}

impl Work {
    pub fn path(&self, name: Name) -> PathBuf {
        self.0.join(format!("{name:?}").to_lowercase().replace('(', "-").replace(')', ""))
    }

    pub fn ledger(&self) -> PathBuf {
        self.0.join(LEDGER)
    }

    /// Makes the folder, unless it is there from an earlier run. Anyone else's is refused, as it will be removed.
    pub fn claim(&self) -> Result<()> {
        match fs::create_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let is_empty = fs::read_dir(&self.0).is_ok_and(|mut entries| entries.next().is_none());
                match is_empty || self.ledger().exists() {
                    true => Ok(()),
                    false => Err(Error::file(&self.0, "packing needs this name for a folder of its own; move it away")),
                }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(no_folder(self.0.parent().unwrap_or(&self.0))),
            outcome => outcome.on_disk(&self.0),
        }
    }

    /// Removes what another job left, but for the ledger.
    pub fn clear(&self) -> Result<()> {
        storage::of(&self.0)?.remove_if(&self.0, &|name| !name.starts_with(LEDGER))
    }

    pub fn remove(&self) -> Result<()> {
        storage::of(&self.0)?.remove_folder(&self.0)
    }

    pub fn draft(&self, name: Name) -> Result<Draft> {
        Ok(Draft { file: WholeFile::create(&self.path(name))?, name, length: 0 })
    }

    pub fn write(&self, name: Name, bytes: &[u8]) -> Result<(Name, u64)> {
        let mut draft = self.draft(name)?;
        draft.append(bytes)?;
        draft.commit()
    }

    pub fn read(&self, name: Name, range: Range<u64>) -> Result<Vec<u8>> {
        let path = self.path(name);
        ByteSource::open(&path).and_then(|file| file.get(range)).in_file(path)
    }

    pub fn read_block<T>(&self, name: Name, block: Block, decode: impl Fn(&[u8]) -> Option<T>) -> Result<T> {
        let bytes = block.open(&self.read(name, block.offset..block.end())?).ok();
        bytes.and_then(|bytes| decode(&bytes)).ok_or_else(|| self.damaged())
    }

    pub fn copy(&self, name: Name, to: &mut Draft) -> Result<()> {
        let path = self.path(name);
        to.length += io::copy(&mut storage::open(&path)?, to.file.file()).on_disk(&self.0)?;
        Ok(())
    }

    pub fn has(&self, (name, length): (Name, u64)) -> bool {
        storage::entry(&self.path(name)).is_ok_and(|file| file.bytes == length)
    }

    pub fn encode(&self, value: &impl Serialize) -> Result<Vec<u8>> {
        serde_json::to_vec(value).in_file(&self.0)
    }

    pub fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        serde_json::from_slice(bytes).map_err(|_| self.damaged())
    }

    pub fn damaged(&self) -> Error {
        Error::file(&self.0, "work that was left in it is damaged; remove it and start again")
    }
}

pub fn no_folder(path: &Path) -> Error {
    Error::file(path, "the folder does not exist; create it first")
}

impl Draft {
    pub fn destination(&self) -> &Path {
        self.file.destination()
    }

    /// Says where they went.
    pub fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        self.write_all(bytes).on_disk(self.file.destination())?;
        Ok(self.length - bytes.len() as u64..self.length)
    }

    /// Writes over its first bytes. Nothing can be appended afterwards.
    pub fn overwrite_start(&mut self, bytes: &[u8]) -> Result<()> {
        let file = self.file.file();
        io::Seek::rewind(file).and_then(|()| file.write_all(bytes)).on_disk(self.file.destination())
    }

    pub fn commit(mut self) -> Result<(Name, u64)> {
        self.flush().on_disk(self.file.destination())?;
        self.file.commit().map(|()| (self.name, self.length))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.file().write(bytes).inspect(|count| self.length += *count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.file().flush()
    }
}
