//! Where tiles are kept: a folder, an `s3://` prefix, an MBTiles or PMTiles file, or a [`Store`] of the caller's.

mod archive;
mod bucket;
mod folder;
mod mbtiles;
mod pmtiles;
mod spool;

use std::path::Path;

use serde::{Deserialize, Serialize};

use self::archive::{Archive, Kind};
use self::bucket::Bucket;
use self::folder::Folder;
pub(crate) use self::folder::tile_named;
use super::{Description, Scheme, Tile};
use crate::error::InFile;
use crate::export::Still;
use crate::job::Stop;
use crate::storage::{is_object, refuse_to_overwrite, unless_absent};
use crate::{Error, Result};

/// A destination for tiles. Every step may be cut short by a kill, and must then be safe to repeat.
///
/// A new job calls `clear`. Every run then calls `open` and `put`, and the last one `finish` and `publish`.
pub trait Store: Sync {
    /// What messages call it. The ledger is kept beside it by default.
    fn path(&self) -> &Path;

    /// What is there now.
    fn contents(&self) -> Result<Contents>;

    /// Removes all that could be mixed with new tiles.
    fn clear(&self) -> Result<()>;

    /// Makes ready for tiles, keeping those of earlier runs.
    fn open(&self) -> Result<()>;

    /// Adds or replaces tiles, each given with its encoded file. Many threads call it at once.
    fn put(&self, tiles: &[(Tile, &[u8])]) -> Result<()>;

    /// What it has of some tiles.
    fn tally(&self, tiles: &[Tile]) -> Result<Tally>;

    /// Writes all but the last step of the output, and says what the contents will be after that.
    fn finish(&self, stored: Tally, stop: &Stop) -> Result<Contents>;

    /// Takes the last step, if that is still to do and would give these contents.
    fn publish(&self, contents: &Contents) -> Result<()>;

    /// Whether it is the `s3://` prefix that [`at`] makes of its path, so that workers can store tiles themselves.
    fn is_in_bucket(&self) -> bool {
        false
    }
}

/// What is at a destination.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contents {
    /// Nothing that could be lost.
    Nothing,
    /// The work of a job that has not finished.
    Draft,
    /// Anything else, with text that changes when it does.
    Whole(String),
}

/// A number of tiles, and their size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Empty ones are not stored, and do not count.
    pub tiles: u64,
    /// Of their files, each counted even where an archive holds equal ones once.
    pub bytes: u64,
}

impl Tally {
    /// One tile.
    pub fn of_file(bytes: u64) -> Self {
        Self { tiles: 1, bytes }
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self { tiles: a.tiles + b.tiles, bytes: a.bytes + b.bytes })
    }
}

/// An error if a path names nothing that tiles can be written to.
pub fn check(path: &Path) -> Result<()> {
    let name = path.display();
    if path.to_string_lossy().contains("://") && !is_object(path) || path == Path::new("-") {
        return Err(Error::Usage(format!(
            "{name}: tiles go to a folder, or a .mbtiles or .pmtiles file, on this machine or at s3://"
        )));
    }
    if !path.is_dir() && (Still::check(path).is_ok() || path.to_string_lossy().contains("{z}")) {
        return Err(Error::Usage(format!(
            "{name}: name only the folder for the tiles, and their format with --format"
        )));
    }
    Ok(())
}

/// The store that a path's extension names. It is refused if writing it could harm one of `inputs`.
pub fn at<'a>(path: &Path, description: &'a Description, inputs: &[&Path]) -> Result<Box<dyn Store + 'a>> {
    check(path)?;
    refuse_to_overwrite(path, inputs.iter().copied())?;
    match (is_object(path), kind_of(path)) {
        (true, None) => return Ok(Box::new(Bucket::new(path, description, inputs)?)),
        (true, Some(_)) => return Err(Error::Usage("an archive is made on this machine, and then uploaded".into())),
        (false, _) => {}
    }
    // The ledger's name is made from the last part of the path, which `.` and `tiles/` lack.
    let path = match path.file_name() {
        Some(name) => path.with_file_name(name),
        None => path.canonicalize().in_file(path)?,
    };
    let Some(kind) = kind_of(&path) else { return Ok(Box::new(Folder::new(path, description, inputs)?)) };
    let cause = match description.scheme {
        _ if !description.grid.is_web_mercator() => "holds only Web Mercator tiles",
        Scheme::Tms if kind == Kind::PmTiles => "always counts rows from the top",
        _ => return Ok(Box::new(Archive::new(path, kind, description)?)),
    };
    Err(Error::Usage(format!("{}: this format {cause}; write a folder instead", path.display())))
}

/// Whether a path names one file that holds all the tiles.
pub(super) fn is_archive(path: &Path) -> bool {
    kind_of(path).is_some()
}

fn kind_of(path: &Path) -> Option<Kind> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "mbtiles" => Some(Kind::MbTiles),
        "pmtiles" => Some(Kind::PmTiles),
        _ => None,
    }
}

fn remove_file(path: &Path) -> Result<()> {
    unless_absent(std::fs::remove_file(path)).map(drop).in_file(path)
}

/// The ledger goes beside the output, so the folder that holds both must exist first.
fn check_parent(path: &Path) -> Result<()> {
    match path.parent().filter(|parent| !parent.as_os_str().is_empty() && !parent.is_dir()) {
        Some(parent) => {
            Err(Error::file(path, format!("the folder {} does not exist; create it first", parent.display())))
        }
        None => Ok(()),
    }
}
