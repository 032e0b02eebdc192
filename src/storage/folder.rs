//! Files on this machine, or on a disk that it shares.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Entry, Storage, stamp, unless_absent, write_whole};
use crate::Result;
use crate::error::InFile;

pub(super) struct Folders;

impl Storage for Folders {
    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        let entry = |file: fs::Metadata| Ok(Entry { bytes: file.len(), version: stamp(path)? });
        unless_absent(path.metadata()).in_file(path)?.map(entry).transpose()
    }

    fn has(&self, path: &Path) -> Result<bool> {
        Ok(path.is_file())
    }

    fn among(&self, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        Ok(paths.into_iter().filter(|path| path.metadata().is_ok_and(|file| file.len() > 0)).collect())
    }

    fn read(&self, path: &Path, range: Range<u64>) -> Result<Vec<u8>> {
        let read = || {
            let (mut file, length) = (File::open(path)?, range.end.saturating_sub(range.start));
            if range.end > file.metadata()?.len() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            let mut bytes = vec![0; length as usize];
            file.seek(SeekFrom::Start(range.start))?;
            file.read_exact(&mut bytes).map(|()| bytes)
        };
        read().in_file(path)
    }

    fn write(&self, files: &[(PathBuf, &[u8])]) -> Result<()> {
        files.iter().try_for_each(|(path, bytes)| write_whole(path, bytes))
    }

    /// Hidden files are left out, as they are still being written.
    fn list(&self, folder: &Path, take: &mut dyn FnMut(&str, u64) -> Result<bool>) -> Result<()> {
        let mut pending = vec![String::new()];
        while let Some(inner) = pending.pop() {
            for entry in unless_absent(fs::read_dir(folder.join(&inner))).in_file(folder)?.into_iter().flatten() {
                let entry = entry.in_file(folder)?;
                let name = entry.file_name().to_string_lossy().into_owned();
                match unless_absent(entry.metadata()).in_file(entry.path())?.filter(|_| !name.starts_with('.')) {
                    Some(found) if found.is_dir() => pending.push(format!("{inner}{name}/")),
                    Some(file) if !take(&format!("{inner}{name}"), file.len())? => return Ok(()),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn remove(&self, paths: &[PathBuf]) -> Result<()> {
        paths.iter().try_for_each(|path| unless_absent(fs::remove_file(path)).map(drop).in_file(path))
    }

    fn make_folder(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder).in_file(folder)
    }

    fn remove_folder(&self, folder: &Path) -> Result<()> {
        unless_absent(fs::remove_dir_all(folder)).map(drop).in_file(folder)
    }
}
