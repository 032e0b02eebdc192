//! What MBTiles and PMTiles share. Tiles gather in a spool and are then copied out in order, so that the file appears
//! whole, and its bytes do not depend on which thread was quicker.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::spool::Spool;
use super::{Contents, Store, Tally, check_parent, mbtiles, pmtiles, remove_file};
use crate::error::{InFile, OnDisk};
use crate::job::Stop;
use crate::locked::Locked;
use crate::tile::preview::{self, Source};
use crate::tile::{Description, Tile};
use crate::{Error, Result};

// Added to the archive's name.
const SPOOL: &str = "spool";
const SPOOL_LOGS: [&str; 2] = ["spool-wal", "spool-journal"];
const DRAFT: &str = "partial";
const PREVIEW: &str = "html";
const PREVIEW_DRAFT: &str = "html.partial";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    MbTiles,
    PmTiles,
}

pub(super) struct Archive<'a> {
    path: PathBuf,
    kind: Kind,
    description: &'a Description,
    spool: Mutex<Option<Spool>>,
}

impl<'a> Archive<'a> {
    pub fn new(path: PathBuf, kind: Kind, description: &'a Description) -> Result<Self> {
        check_parent(&path)?;
        if path.is_dir() {
            return Err(Error::file(path, "this is a folder; give the name of a file"));
        }
        Ok(Self { path, kind, description, spool: Mutex::new(None) })
    }

    fn beside(&self, extension: &str) -> PathBuf {
        self.path.with_added_extension(extension)
    }

    fn spool(&self) -> MutexGuard<'_, Option<Spool>> {
        self.spool.locked()
    }

    fn with_spool<T>(&self, work: impl FnOnce(&mut Spool) -> Result<T>) -> Result<T> {
        let mut open = self.spool();
        let spool = open.take().map_or_else(|| Spool::open(&self.beside(SPOOL)), Ok)?;
        work(open.insert(spool))
    }

    fn write_drafts(&self, stop: &Stop) -> Result<()> {
        let (draft, name) = (self.beside(DRAFT), self.path.file_name().unwrap_or_default().to_string_lossy());
        let source = self.with_spool(|spool| match self.kind {
            Kind::MbTiles => {
                mbtiles::write(&draft, spool, self.description, stop).map(|roots| Source::MbTiles(&name, roots))
            }
            Kind::PmTiles => pmtiles::write(&draft, spool, self.description, stop).map(|()| Source::PmTiles(&name)),
        })?;
        // The spool is about to go, and the ledger to say that this is whole.
        fs::OpenOptions::new().write(true).open(&draft).and_then(|file| file.sync_all()).on_disk(&draft)?;
        let page = preview::page(self.description, source);
        page.map_or(Ok(()), |page| fs::write(self.beside(PREVIEW_DRAFT), page)).on_disk(&self.beside(PREVIEW))
    }

    fn remove_drafts(&self) -> Result<()> {
        [DRAFT, PREVIEW_DRAFT].iter().try_for_each(|extension| remove_file(&self.beside(extension)))
    }
}

fn whole(path: &Path) -> Result<Contents> {
    crate::storage::stamp(path).map(Contents::Whole)
}

impl Store for Archive<'_> {
    fn path(&self) -> &Path {
        &self.path
    }

    fn contents(&self) -> Result<Contents> {
        let page = self.beside(PREVIEW);
        if self.path.exists() {
            whole(&self.path)
        } else if page.exists() && !fs::read(&page).is_ok_and(|page| preview::is_page(&page)) {
            whole(&page)
        } else {
            Ok(if self.beside(SPOOL).exists() { Contents::Draft } else { Contents::Nothing })
        }
    }

    /// An older archive stays until the new one is whole.
    fn clear(&self) -> Result<()> {
        self.spool().take();
        // The spool goes last, or a new one could take an old log for its own.
        SPOOL_LOGS.iter().chain(&[SPOOL]).try_for_each(|extension| remove_file(&self.beside(extension)))?;
        self.remove_drafts()
    }

    fn open(&self) -> Result<()> {
        self.remove_drafts()?;
        self.with_spool(|_| Ok(()))
    }

    fn put(&self, tiles: &[(Tile, &[u8])]) -> Result<()> {
        self.with_spool(|spool| spool.put(tiles))
    }

    fn tally(&self, tiles: &[Tile]) -> Result<Tally> {
        self.with_spool(|spool| spool.tally(tiles))
    }

    fn finish(&self, _: Tally, stop: &Stop) -> Result<Contents> {
        self.write_drafts(stop).inspect_err(|_| _ = self.remove_drafts())?;
        whole(&self.beside(DRAFT))
    }

    fn publish(&self, contents: &Contents) -> Result<()> {
        let draft = self.beside(DRAFT);
        if whole(&draft).is_ok_and(|found| found == *contents) {
            // A log that an older database left would be played into the new one.
            let logs = ["-wal", "-shm", "-journal"].map(|end| [self.path.as_os_str(), end.as_ref()].join("".as_ref()));
            logs.iter().filter(|_| self.kind == Kind::MbTiles).try_for_each(|log| remove_file(log.as_ref()))?;
            fs::rename(&draft, &self.path).in_file(&self.path)?;
        }
        if whole(&self.path).is_ok_and(|found| found == *contents) {
            let page = self.beside(PREVIEW);
            super::unless_absent(fs::rename(self.beside(PREVIEW_DRAFT), &page)).in_file(&page)?;
            self.clear()?;
        }
        Ok(())
    }
}
