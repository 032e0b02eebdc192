//! MBTiles 1.3: tiles in an SQLite table, with rows counted from the south.

use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use glam::DVec2;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row};

use super::{Archive, DEEPEST_ZOOM, Parsed, Tile, extent_of, unpacked};
use crate::locked::Locked;
use crate::source::sqlite;

pub(super) struct MbTiles {
    database: Mutex<Connection>,
    file_bytes: u64,
    holds_vectors: bool,
}

impl MbTiles {
    pub fn open(path: &Path) -> Parsed<Self> {
        let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(damaged)?;
        let file_bytes = path.metadata().map_err(|cause| cause.to_string())?.len();
        let archive = Self { database: Mutex::new(database), file_bytes, holds_vectors: false };
        // Many files lack the `format` row, so a tile decides.
        let first: Option<Vec<u8>> =
            archive.row("SELECT tile_data FROM tiles WHERE length(tile_data) > 0 LIMIT 1", [], |row| row.get(0))?;
        let first = first.ok_or("it holds no tiles")?;
        let holds_vectors = match archive.metadata("format")?.as_deref() {
            Some("pbf" | "mvt") => true,
            Some("png" | "jpg" | "jpeg" | "webp") => false,
            _ => image::guess_format(&first).is_err(),
        };
        Ok(Self { holds_vectors, ..archive })
    }

    /// The connection, for one query.
    fn database(&self) -> Parsed<MutexGuard<'_, Connection>> {
        let mut database = self.database.locked();
        sqlite::limit_work(&mut database, self.file_bytes).map_err(damaged)?;
        Ok(database)
    }

    fn row<T>(
        &self,
        query: &str,
        values: impl Params,
        get: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Parsed<Option<T>> {
        let database = self.database()?;
        database
            .prepare_cached(query)
            .and_then(|mut statement| statement.query_row(values, get).optional())
            .map_err(damaged)
    }

    fn metadata(&self, name: &str) -> Parsed<Option<String>> {
        Ok(self.row("SELECT CAST(value AS TEXT) FROM metadata WHERE name = ?", [name], |row| row.get(0))?.flatten())
    }
}

fn damaged(cause: rusqlite::Error) -> String {
    format!("its MBTiles database cannot be read: {}; fetch or make it again", sqlite::cause(&cause))
}

fn flipped(zoom: u8, row: u32) -> Option<u32> {
    ((1u32 << zoom) - 1).checked_sub(row)
}

impl Archive for MbTiles {
    fn format(&self) -> &'static str {
        "MBTiles"
    }

    fn holds_vectors(&self) -> bool {
        self.holds_vectors
    }

    fn zooms(&self) -> Parsed<Vec<u8>> {
        let found =
            |zoom| self.row("SELECT 1 FROM tiles WHERE zoom_level = ? LIMIT 1", [zoom], |_| Ok(zoom)).transpose();
        (0..=DEEPEST_ZOOM).filter_map(found).collect()
    }

    fn extent(&self, zoom: u8) -> Parsed<[DVec2; 2]> {
        let stated = self.metadata("bounds")?.unwrap_or_default();
        let stated: Vec<f64> = stated.split(',').filter_map(|number| number.trim().parse().ok()).collect();
        if let Some(extent) = stated.try_into().ok().and_then(extent_of) {
            return Ok(extent);
        }
        let query = "SELECT min(tile_column), max(tile_row) + 1, max(tile_column) + 1, min(tile_row) FROM tiles WHERE zoom_level = ?";
        let corners = self.row(query, [zoom], |row| Ok([[row.get(0)?, row.get(1)?], [row.get(2)?, row.get(3)?]]))?;
        let fraction = |corner| (DVec2::from_array(corner) / f64::from(1u32 << zoom)).clamp(DVec2::ZERO, DVec2::ONE);
        Ok(corners.ok_or("it holds no tiles")?.map(fraction).map(|corner| corner.with_y(1.0 - corner.y)))
    }

    fn tiles(&self, zoom: u8, most: usize) -> Parsed<Vec<(Tile, u64)>> {
        // Some writers add tiles beyond the edge of the world, which repeat what others hold.
        let query = "SELECT tile_column, ?3 - tile_row, length(tile_data) FROM tiles WHERE zoom_level = ?1 \
                     AND tile_column BETWEEN 0 AND ?3 AND tile_row BETWEEN 0 AND ?3 AND tile_data NOT NULL LIMIT ?2";
        let database = self.database()?;
        let mut statement = database.prepare(query).map_err(damaged)?;
        let tile = |row: &Row| Ok((Tile { zoom, x: row.get(0)?, y: row.get(1)? }, row.get::<_, u32>(2)?.into()));
        statement.query_map((zoom, most as i64, flipped(zoom, 0)), tile).and_then(Iterator::collect).map_err(damaged)
    }

    fn each_tile(&self, zoom: u8, take: &mut dyn FnMut(Tile) -> bool) -> Parsed<()> {
        // It needs only the index.
        let query = "SELECT tile_column, ?2 - tile_row FROM tiles WHERE zoom_level = ?1 \
                     AND tile_column BETWEEN 0 AND ?2 AND tile_row BETWEEN 0 AND ?2";
        let database = self.database()?;
        let mut statement = database.prepare(query).map_err(damaged)?;
        let tile = |row: &Row| Ok(Tile { zoom, x: row.get(0)?, y: row.get(1)? });
        for tile in statement.query_map((zoom, flipped(zoom, 0)), tile).map_err(damaged)? {
            if !take(tile.map_err(damaged)?) {
                break;
            }
        }
        Ok(())
    }

    fn hold(&self) -> Parsed<()> {
        self.database()?.execute_batch("BEGIN").map_err(damaged)
    }

    fn read(&self, tile: Tile) -> Parsed<Option<Vec<u8>>> {
        let query = "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?";
        let stored =
            self.row(query, (tile.zoom, tile.x, flipped(tile.zoom, tile.y)), |row| row.get::<_, Option<Vec<u8>>>(0));
        let bytes =
            stored.and_then(|stored| stored.flatten().filter(|bytes| !bytes.is_empty()).map(unpacked).transpose());
        bytes.map_err(|cause| format!("{tile}: {cause}"))
    }
}
