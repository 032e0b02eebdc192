//! Tiles as files named `z/x/y.png`, with TileJSON and a preview page.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Contents, Store, Tally, check_parent, remove_file, unless_absent};
use crate::error::{InFile, OnDisk};
use crate::job::Stop;
use crate::tile::{Description, Tile, preview};
use crate::{Error, Result};

pub(super) const TILE_JSON: &str = "tiles.json";
pub(super) const PREVIEW: &str = "index.html";
/// Files grow in this folder, and are moved out when they are whole. It marks the pyramid as unfinished.
pub(super) const DRAFTS: &str = ".partial";
const EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "webp", "pbf"];

pub(super) struct Folder<'a> {
    path: PathBuf,
    description: &'a Description,
    drafts_begun: AtomicU64,
}

impl<'a> Folder<'a> {
    pub fn new(path: PathBuf, description: &'a Description, inputs: &[&Path]) -> Result<Self> {
        check_parent(&path)?;
        if path.exists() && !path.is_dir() {
            return Err(Error::file(path, "it is a file; name a folder, or a .mbtiles or .pmtiles file"));
        }
        let is_at_risk = |input: &Path| {
            let inside = input.canonicalize().ok()?.strip_prefix(path.canonicalize().ok()?).ok()?.to_owned();
            let first = inside.iter().next()?.to_str()?;
            Some([TILE_JSON, PREVIEW, DRAFTS].contains(&first) || number(first, 32).is_some())
        };
        if let Some(input) = inputs.iter().find(|input| is_at_risk(input) == Some(true)) {
            return Err(Error::Usage(format!("{} is an input; write the tiles to another folder", input.display())));
        }
        Ok(Self { path, description, drafts_begun: AtomicU64::new(0) })
    }

    fn path_of(&self, tile: Tile) -> PathBuf {
        self.path.join(name_of(tile, self.description))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let draft = self.path.join(DRAFTS).join(self.drafts_begun.fetch_add(1, Ordering::Relaxed).to_string());
        let written = fs::write(&draft, bytes).and_then(|()| match unless_absent(fs::rename(&draft, path))? {
            Some(()) => Ok(()),
            None => fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::rename(&draft, path)),
        });
        written.inspect_err(|_| _ = fs::remove_file(&draft)).on_disk(path)
    }

    /// Visits whatever is named as a tile is, of any format, and then each folder of such.
    fn walk(&self, mut tile: impl FnMut(&Path) -> Result<()>, mut folder: impl FnMut(&Path)) -> Result<()> {
        for (zoom, level) in numbered(&self.path, 32, |name| Some(name))? {
            for (_, column) in numbered(&level, 1 << zoom, |name| Some(name))? {
                numbered(&column, 1 << zoom, row_of)?.iter().try_for_each(|(_, path)| tile(path))?;
                folder(&column);
            }
            folder(&level);
        }
        Ok(())
    }
}

/// From the pyramid's folder.
pub(super) fn name_of(tile: Tile, Description { scheme, format, .. }: &Description) -> String {
    format!("{}/{}/{}.{}", tile.zoom, tile.x, tile.row(*scheme), format.extension())
}

/// The zoom, column and row in a name such as `3/2/1.png`, of any format.
pub(crate) fn tile_named(name: &str) -> Option<Tile> {
    let (zoom, rest) = name.split_once('/')?;
    let ((column, file), zoom) = (rest.split_once('/')?, number(zoom, 32)?);
    Some(Tile { zoom: zoom as u8, x: number(column, 1 << zoom)?, y: number(row_of(file)?, 1 << zoom)? })
}

fn row_of(file: &str) -> Option<&str> {
    file.split_once('.').filter(|(_, end)| EXTENSIONS.contains(end)).map(|(row, _)| row)
}

/// The files that go with the tiles, and their names.
pub(super) fn pages(description: &Description) -> Vec<(&'static str, String)> {
    let page = preview::page(description, preview::Source::Folder).map(|page| (PREVIEW, page));
    [(TILE_JSON, format!("{:#}\n", description.tile_json()))].into_iter().chain(page).collect()
}

/// Gives the part of a name that should be a number.
type Stem = fn(&str) -> Option<&str>;

/// What a folder holds whose name is a number below a limit.
fn numbered(folder: &Path, limit: u32, stem: Stem) -> Result<Vec<(u32, PathBuf)>> {
    let entries = unless_absent(fs::read_dir(folder)).in_file(folder)?.into_iter().flatten();
    let numbered = |entry: fs::DirEntry| Some((number(stem(entry.file_name().to_str()?)?, limit)?, entry.path()));
    entries.filter_map(|entry| entry.map(numbered).transpose()).collect::<Result<_, _>>().in_file(folder)
}

fn number(name: &str, limit: u32) -> Option<u32> {
    name.parse().ok().filter(|number: &u32| *number < limit && number.to_string() == name)
}

fn tally_of(path: &Path) -> Result<Tally> {
    let file = unless_absent(path.metadata()).in_file(path)?.filter(fs::Metadata::is_file);
    Ok(file.map_or(Tally::default(), |file| Tally::of_file(file.len())))
}

pub(super) fn whole(Tally { tiles, bytes }: Tally) -> Contents {
    Contents::Whole(format!("{tiles} tiles of {bytes} bytes"))
}

impl Store for Folder<'_> {
    fn path(&self) -> &Path {
        &self.path
    }

    fn contents(&self) -> Result<Contents> {
        if self.path.join(DRAFTS).exists() {
            return Ok(Contents::Draft);
        }
        // A desktop leaves hidden files in any folder, and the ledger may have been put here.
        let counts = |name: &str| !name.starts_with('.') && !name.contains("ledger");
        let mut entries = unless_absent(fs::read_dir(&self.path)).in_file(&self.path)?.into_iter().flatten().flatten();
        if !entries.any(|entry| counts(&entry.file_name().to_string_lossy())) {
            return Ok(Contents::Nothing);
        }
        let mut all = Tally::default();
        self.walk(|path| tally_of(path).map(|own| all = [all, own].into_iter().sum()), |_| {})?;
        Ok(whole(all))
    }

    /// Only what a pyramid consists of is removed, as the folder may be anyone's.
    fn clear(&self) -> Result<()> {
        self.walk(remove_file, |folder| _ = fs::remove_dir(folder))?;
        [TILE_JSON, PREVIEW].iter().try_for_each(|name| remove_file(&self.path.join(name)))?;
        self.publish(&Contents::Nothing)
    }

    fn open(&self) -> Result<()> {
        fs::create_dir_all(self.path.join(DRAFTS)).on_disk(&self.path)
    }

    fn put(&self, tiles: &[(Tile, &[u8])]) -> Result<()> {
        tiles.iter().try_for_each(|(tile, file)| self.write(&self.path_of(*tile), file))
    }

    fn tally(&self, tiles: &[Tile]) -> Result<Tally> {
        tiles.iter().map(|tile| tally_of(&self.path_of(*tile))).sum()
    }

    fn finish(&self, stored: Tally, _: &Stop) -> Result<Contents> {
        pages(self.description)
            .iter()
            .try_for_each(|(name, text)| self.write(&self.path.join(name), text.as_bytes()))?;
        Ok(whole(stored))
    }

    fn publish(&self, _: &Contents) -> Result<()> {
        let drafts = self.path.join(DRAFTS);
        numbered(&drafts, u32::MAX, |name| Some(name))?.iter().try_for_each(|(_, draft)| remove_file(draft))?;
        unless_absent(fs::remove_dir(&drafts)).map(drop).in_file(&drafts)
    }
}
