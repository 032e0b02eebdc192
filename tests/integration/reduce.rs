//! `terrella reduce` and its library, on tiles that another encoder writes.

mod areas;
mod closures;
mod measures;
#[cfg(unix)]
mod programs;
#[cfg(feature = "http")]
pub mod urls;
#[cfg(feature = "http")]
mod web_archives;

use std::io::Write;
use std::process::Output;

use fast_mvt::{MvtGeometry, MvtTileBuilder, MvtValueRef};
use geo::{line_string, point, polygon};
use serde_json::Value;
use terrella::analysis::reduce::{Reduce, Source, Tile};

use crate::support::Folder;

/// A layer's name, a geometry in the tile's units, and attributes.
type Stored<'a> = (&'a str, MvtGeometry, Vec<(&'a str, MvtValueRef<'a>)>);

fn encoded(features: &[Stored]) -> Vec<u8> {
    let mut tile = MvtTileBuilder::new();
    for features in features.chunk_by(|a, b| a.0 == b.0) {
        let mut layer = tile.layer(features[0].0).unwrap();
        for ((_, geometry, tags), id) in features.iter().zip(1..) {
            let mut feature = layer.feature(geometry).unwrap();
            feature.id(Some(id));
            tags.iter().for_each(|(key, value)| _ = feature.tag_ref(key, *value).unwrap());
            layer = feature.end();
        }
        tile = layer.end();
    }
    tile.encode()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn write_mbtiles(folder: &Folder, name: &str, tiles: impl IntoIterator<Item = (Tile, Vec<u8>)>) {
    _ = std::fs::remove_file(folder.path(name));
    let database = rusqlite::Connection::open(folder.path(name)).unwrap();
    let schema = "PRAGMA synchronous = OFF; BEGIN; CREATE TABLE metadata (name, value);
        CREATE TABLE tiles (zoom_level integer, tile_column integer, tile_row integer, tile_data blob);
        CREATE UNIQUE INDEX tile_index ON tiles (zoom_level, tile_column, tile_row)";
    database.execute_batch(schema).unwrap();
    for (Tile { zoom, x, y }, bytes) in tiles {
        database
            .execute("INSERT INTO tiles VALUES (?, ?, ?, ?)", (zoom, x, (1 << zoom) - 1 - y, gzipped(&bytes)))
            .unwrap();
    }
    database.execute_batch("COMMIT").unwrap();
}

/// `side` by `side` tiles, by column and then row.
fn block(zoom: u8, [left, top]: [u32; 2], side: u32) -> impl Iterator<Item = Tile> {
    (left..left + side).flat_map(move |x| (top..top + side).map(move |y| Tile { zoom, x, y }))
}

/// The town's 16 tiles.
fn town() -> impl Iterator<Item = Tile> {
    block(12, [2048, 1024], 4)
}

/// A tile of the town: `1 + y % 4` roads, of which the first is primary, a holed building and two trees.
fn town_tile(tile: Tile) -> Vec<u8> {
    let road = |index: i32| {
        let kind = MvtValueRef::String(if index == 0 { "primary" } else { "côte" });
        let line = line_string![(x: -64, y: 100 * index + 50), (x: 4160, y: 100 * index + 50)];
        ("roads", line.into(), vec![("type", kind), ("lanes", MvtValueRef::SInt(-i64::from(index)))])
    };
    let building = polygon!(
        exterior: [(x: 0, y: 0), (x: 2048, y: 0), (x: 2048, y: 2048), (x: 0, y: 2048)],
        interiors: [[(x: 10, y: 10), (x: 10, y: 20), (x: 20, y: 20)]],
    );
    let tags = vec![
        ("height", MvtValueRef::Double(2.25)),
        ("width", MvtValueRef::Float(0.5)),
        ("depth", MvtValueRef::Int(-3)),
        ("serial", MvtValueRef::UInt(1 << 40)),
        ("listed", MvtValueRef::Bool(true)),
    ];
    let trees = geo::MultiPoint(vec![point!(x: 5, y: 5), point!(x: 4101, y: 5)]);
    let rest = [("buildings", building.into(), tags), ("trees", trees.into(), Vec::new())];
    encoded(&Vec::from_iter((0..=tile.y as i32 % 4).map(road).chain(rest)))
}

/// `town.mbtiles`, with 40 roads, 16 buildings and 16 features of trees; and `west.mbtiles`, its first two columns.
pub fn town_folder() -> Folder {
    let folder = Folder::new();
    write_mbtiles(&folder, "town.mbtiles", town().map(|tile| (tile, town_tile(tile))));
    write_mbtiles(&folder, "west.mbtiles", town().take(8).map(|tile| (tile, town_tile(tile))));
    folder
}

fn job_of(folder: &Folder, name: &str) -> Reduce {
    let mut job = Reduce::new([Source::new(name, folder.path(&format!("{name}.mbtiles"))).unwrap()]);
    (job.quiet, job.runner.pause) = (true, Default::default());
    job
}

fn json_lines(bytes: &[u8]) -> Vec<Value> {
    str::from_utf8(bytes).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// What a run printed last, and its notes.
fn report(output: Output) -> (Value, String) {
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{notes}");
    (json_lines(&output.stdout).pop().unwrap(), notes)
}

fn reduced(folder: &Folder, arguments: &str) -> Value {
    json_lines(&folder.ok(&format!("reduce {arguments}"))).pop().unwrap()
}
