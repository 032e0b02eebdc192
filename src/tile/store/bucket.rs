//! Tiles as objects named `z/x/y.png` beneath an `s3://` prefix, which any worker can write.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::folder::{self, DRAFTS, PREVIEW, TILE_JSON};
use super::{Contents, Store, Tally, tile_named};
use crate::job::Stop;
use crate::locked::Locked;
use crate::storage::{self, Storage};
use crate::tile::{Description, Tile};
use crate::{Error, Result};

pub(super) struct Bucket<'a> {
    prefix: PathBuf,
    storage: &'static dyn Storage,
    description: &'a Description,
    /// The tiles and their sizes, in order, from when a run first asks until it adds one. A listing costs a thousandth
    /// of asking for each.
    listed: Mutex<Option<Vec<(Tile, u32)>>>,
}

impl<'a> Bucket<'a> {
    pub fn new(prefix: &Path, description: &'a Description, inputs: &[&Path]) -> Result<Self> {
        let prefix = PathBuf::from(prefix.to_string_lossy().trim_end_matches('/'));
        let is_at_risk = |input: &&&Path| input.strip_prefix(&prefix).ok().and_then(Path::to_str).is_some_and(is_ours);
        if let Some(input) = inputs.iter().find(is_at_risk) {
            return Err(Error::Usage(format!("{} is an input; write the tiles to another prefix", input.display())));
        }
        Ok(Self { storage: storage::of(&prefix)?, prefix, description, listed: Mutex::new(None) })
    }

    fn list(&self) -> Result<Vec<(Tile, u32)>> {
        let (mut tiles, Description { scheme, format, .. }) = (Vec::new(), self.description);
        self.storage.list(&self.prefix, &mut |name, bytes| {
            let tile = tile_named(name).filter(|_| name.ends_with(format.extension()));
            tiles.extend(tile.map(|tile| (Tile { y: tile.row(*scheme), ..tile }, bytes as u32)));
            Ok(true)
        })?;
        tiles.sort_unstable();
        Ok(tiles)
    }
}

fn is_ours(name: &str) -> bool {
    [TILE_JSON, PREVIEW].contains(&name) || tile_named(name).is_some()
}

impl Store for Bucket<'_> {
    fn path(&self) -> &Path {
        &self.prefix
    }

    fn contents(&self) -> Result<Contents> {
        if self.storage.find(&self.prefix.join(DRAFTS))?.is_some() {
            return Ok(Contents::Draft);
        }
        let mut all = None;
        self.storage.list(&self.prefix, &mut |name, bytes| {
            // A console makes a "folder" as an empty object, and the shuffle may have been put here.
            if !name.is_empty() && !name.starts_with('.') {
                all = Some(all.into_iter().chain(tile_named(name).map(|_| Tally::of_file(bytes))).sum());
            }
            Ok(true)
        })?;
        Ok(all.map_or(Contents::Nothing, folder::whole))
    }

    /// Only what a pyramid consists of is removed, as the prefix may be anyone's.
    fn clear(&self) -> Result<()> {
        self.storage.remove_if(&self.prefix, &is_ours)?;
        self.publish(&Contents::Nothing)
    }

    fn open(&self) -> Result<()> {
        self.storage.write(&[(self.prefix.join(DRAFTS), b"These tiles are not finished.\n")])
    }

    fn put(&self, tiles: &[(Tile, &[u8])]) -> Result<()> {
        self.listed.locked().take();
        let named = |&(tile, file): &(Tile, _)| (self.prefix.join(folder::name_of(tile, self.description)), file);
        self.storage.write(&Vec::from_iter(tiles.iter().map(named)))
    }

    fn tally(&self, tiles: &[Tile]) -> Result<Tally> {
        let mut listed = self.listed.locked();
        let all = listed.take().map_or_else(|| self.list(), Ok)?;
        let all = listed.insert(all);
        let found = tiles.iter().filter_map(|tile| all.binary_search_by_key(tile, |(tile, _)| *tile).ok());
        Ok(found.map(|index| Tally::of_file(all[index].1.into())).sum())
    }

    fn finish(&self, stored: Tally, _: &Stop) -> Result<Contents> {
        let pages = folder::pages(self.description);
        self.storage
            .write(&Vec::from_iter(pages.iter().map(|(name, text)| (self.prefix.join(name), text.as_bytes()))))?;
        Ok(folder::whole(stored))
    }

    fn publish(&self, _: &Contents) -> Result<()> {
        self.storage.remove(&[self.prefix.join(DRAFTS)])
    }

    fn is_in_bucket(&self) -> bool {
        true
    }
}
