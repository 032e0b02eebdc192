//! Holds an archive's tiles, in whatever order they come, until it can be written in its own.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};
use xxhash_rust::xxh3::xxh3_128;

use super::Tally;
use crate::Result;
use crate::error::OnDisk;
use crate::job::{Stop, database};
use crate::source::tiles;
use crate::tile::Tile;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS tiles (id INTEGER PRIMARY KEY, zoom INTEGER, x INTEGER, y INTEGER, file INTEGER);
    CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, hash BLOB UNIQUE, bytes BLOB);";

pub(super) struct Spool {
    database: Connection,
    path: PathBuf,
}

/// A tile as an archive is given it.
pub(super) struct Spooled<'a> {
    pub tile: Tile,
    /// Its number along the Hilbert curves of PMTiles.
    pub id: i64,
    /// Which of the distinct files it has. They count from 0 in the order that they first occur.
    pub file: usize,
    /// That file, where it first occurs.
    pub bytes: Option<&'a [u8]>,
}

impl Spool {
    pub fn open(path: &Path) -> Result<Self> {
        let database = database::open(path).on_disk(path)?;
        // The index of hashes is written all over.
        database.execute_batch("PRAGMA cache_size = -16384").on_disk(path)?;
        database::write_ahead(&database).and_then(|()| database.execute_batch(SCHEMA)).on_disk(path)?;
        Ok(Self { database, path: path.to_owned() })
    }

    pub fn put(&mut self, tiles: &[(Tile, &[u8])]) -> Result<()> {
        let database = self.database.transaction().on_disk(&self.path)?;
        let put = |&(tile, bytes): &(Tile, &[u8])| {
            let hash = xxh3_128(bytes).to_le_bytes();
            database.prepare_cached("INSERT OR IGNORE INTO files VALUES (NULL, ?, ?)")?.execute((hash, bytes))?;
            let statement = "INSERT OR REPLACE INTO tiles SELECT ?, ?, ?, ?, id FROM files WHERE hash = ?";
            database.prepare_cached(statement)?.execute((id_of(tile), tile.zoom, tile.x, tile.y, hash)).map(drop)
        };
        tiles.iter().try_for_each(put).and_then(|()| database.commit()).on_disk(&self.path)
    }

    pub fn tally(&self, tiles: &[Tile]) -> Result<Tally> {
        let tally = |tile: &Tile| {
            let query = "SELECT length(bytes) FROM tiles JOIN files ON files.id = file WHERE tiles.id = ?";
            let length = self.database.prepare_cached(query)?.query_row([id_of(*tile)], |row| row.get::<_, u32>(0));
            Ok(length.optional()?.map_or(Tally::default(), |length| Tally::of_file(length.into())))
        };
        tiles.iter().map(tally).sum::<rusqlite::Result<_>>().on_disk(&self.path)
    }

    /// Passes on every tile in the order of their ids.
    pub fn each(&self, stop: &Stop, mut take: impl FnMut(Spooled) -> Result<()>) -> Result<()> {
        let path = &self.path;
        let mut tiles = self.database.prepare("SELECT id, zoom, x, y, file FROM tiles ORDER BY id").on_disk(path)?;
        let mut files = self.database.prepare("SELECT bytes FROM files WHERE id = ?").on_disk(path)?;
        // For each of the spool's files, one more than its number in the archive.
        let (mut numbers, mut count) = (Vec::<u32>::new(), 0);
        for row in tiles.query_map([], |row| row.try_into()).on_disk(path)? {
            stop.check()?;
            let (id, zoom, x, y, file): (_, _, _, _, u32) = row.on_disk(path)?;
            numbers.resize(numbers.len().max(file as usize + 1), 0);
            let (number, mut bytes) = (&mut numbers[file as usize], None);
            if *number == 0 {
                count += 1;
                (*number, bytes) =
                    (count, Some(files.query_row([file], |row| row.get::<_, Vec<u8>>(0)).on_disk(path)?));
            }
            take(Spooled { tile: Tile { zoom, x, y }, id, file: *number as usize - 1, bytes: bytes.as_deref() })?;
        }
        Ok(())
    }
}

/// A tile's number in PMTiles, as SQLite holds it.
fn id_of(tile: Tile) -> i64 {
    tiles::id_of(tile) as i64
}
