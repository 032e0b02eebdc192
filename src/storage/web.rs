//! Files on a web server that honours `Range`. They can only be read.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::http::{Client, Piece};
use super::{Entry, Storage};
use crate::{Error, Result};

static CLIENT: LazyLock<Client> = LazyLock::new(Client::default);

pub(super) struct Web;

fn piece(path: &Path, range: Range<u64>) -> Result<Option<Piece>> {
    CLIENT.get_range(&path.to_string_lossy().parse()?, range)
}

/// Where a server names no version, the length is all that can tell.
fn version_of(piece: &Piece) -> String {
    piece.version.clone().unwrap_or_else(|| format!("{} bytes", piece.total.unwrap_or(0)))
}

fn unwritable(path: &Path) -> Error {
    Error::file(path, "a web server can only be read; name a place on a disk or at s3://")
}

impl Storage for Web {
    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        let entry = |piece: Piece| {
            let bytes =
                piece.total.ok_or_else(|| Error::file(path, "its server does not say how long it is; download it"))?;
            Ok(Entry { bytes, version: version_of(&piece) })
        };
        piece(path, 0..1)?.map(entry).transpose()
    }

    /// Nothing is looked for beside an address, as that would take its token to another path.
    fn has(&self, _: &Path) -> Result<bool> {
        Ok(false)
    }

    fn among(&self, _: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    fn read(&self, path: &Path, range: Range<u64>) -> Result<Vec<u8>> {
        self.read_version(path, range, "")
    }

    fn read_version(&self, path: &Path, range: Range<u64>, version: &str) -> Result<Vec<u8>> {
        let is_same = |piece: &Piece| {
            piece.bytes.len() as u64 == range.end - range.start && (version.is_empty() || version_of(piece) == version)
        };
        let bytes = piece(path, range.clone())?.filter(is_same).map(|piece| piece.bytes);
        bytes.ok_or_else(|| Error::file(path, "it changed while it was being read; run the command again"))
    }

    fn write(&self, files: &[(PathBuf, &[u8])]) -> Result<()> {
        files.first().map_or(Ok(()), |(path, _)| Err(unwritable(path)))
    }

    fn list(&self, folder: &Path, _: &mut dyn FnMut(&str, u64) -> Result<bool>) -> Result<()> {
        Err(unwritable(folder))
    }

    fn remove(&self, paths: &[PathBuf]) -> Result<()> {
        paths.first().map_or(Ok(()), |path| Err(unwritable(path)))
    }
}
