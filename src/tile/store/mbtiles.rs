//! MBTiles 1.3, with equal tiles stored once behind the `tiles` view.

use std::path::Path;

use super::spool::{Spool, Spooled};
use crate::Result;
use crate::error::OnDisk;
use crate::job::{Stop, database};
use crate::tile::{Description, Scheme};

/// The rows of `map` have their tiles' ids as in PMTiles, so the preview page finds them with no index.
const SCHEMA: &str = "
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA application_id = 0x4d504258; BEGIN;
    CREATE TABLE metadata (name TEXT, value TEXT);
    CREATE TABLE map (id INTEGER PRIMARY KEY, zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER, tile_id INTEGER);
    CREATE TABLE images (tile_id INTEGER PRIMARY KEY, tile_data BLOB);
    CREATE VIEW tiles AS SELECT zoom_level, tile_column, tile_row, tile_data FROM map JOIN images USING (tile_id);
    CREATE UNIQUE INDEX name ON metadata (name);
    CREATE UNIQUE INDEX map_index ON map (zoom_level, tile_column, tile_row);";

/// Returns the root pages of `map` and of `images`.
pub(super) fn write(path: &Path, spool: &Spool, description: &Description, stop: &Stop) -> Result<[u32; 2]> {
    let database = database::open(path).on_disk(path)?;
    database.execute_batch(SCHEMA).on_disk(path)?;
    let attribution = description.attribution.clone().map(|html| ("attribution", html));
    let layers = description.layers.as_ref().map(|layers| ("json", format!(r#"{{"vector_layers":{layers}}}"#)));
    for row in metadata(description).into_iter().chain(attribution).chain(layers) {
        database.execute("INSERT INTO metadata VALUES (?, ?)", row).on_disk(path)?;
    }
    let insert = |Spooled { tile, id, file, bytes }: Spooled| {
        if let Some(bytes) = bytes {
            database.prepare_cached("INSERT INTO images VALUES (?, ?)")?.execute((file as i64, bytes))?;
        }
        let row = (id, tile.zoom, tile.x, tile.row(Scheme::Tms), file as i64);
        database.prepare_cached("INSERT INTO map VALUES (?, ?, ?, ?, ?)")?.execute(row).map(drop)
    };
    spool.each(stop, |tile| insert(tile).on_disk(path))?;
    database.execute_batch("COMMIT").on_disk(path)?;
    let root =
        |table| database.query_row("SELECT rootpage FROM sqlite_schema WHERE name = ?", [table], |row| row.get(0));
    Ok([root("map").on_disk(path)?, root("images").on_disk(path)?])
}

fn metadata(description: &Description) -> [(&'static str, String); 7] {
    let (Description { name, zooms, format, center, .. }, [west, south, east, north]) =
        (description, description.rounded_bounds());
    [
        ("name", name.clone()),
        ("format", format.extension().into()),
        ("type", "overlay".into()),
        ("bounds", format!("{west},{south},{east},{north}")),
        ("center", format!("{},{},{}", center.x, center.y, zooms.shallowest)),
        ("minzoom", zooms.shallowest.to_string()),
        ("maxzoom", zooms.deepest.to_string()),
    ]
}
