//! Archives hold what a folder does.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::*;

const SCENE: &str = "tiles builtin:land --fill green --zoom 0-5 --bbox=-30,-40,60,40";

#[test]
fn mbtiles_holds_a_folders_tiles_and_equal_ones_once() {
    let folder = Folder::new();
    folder.ok(&format!("{SCENE} -o out"));
    folder.ok(&format!("{SCENE} -o out.mbtiles"));
    let (expected, database) = (tiles_in(&folder.path("out")), Connection::open(folder.path("out.mbtiles")).unwrap());
    let query = "SELECT zoom_level, tile_column, (1 << zoom_level) - 1 - tile_row, tile_data FROM tiles";
    let tile = |row: &rusqlite::Row| Ok(([row.get(0)?, row.get(1)?, row.get(2)?], row.get(3)?));
    let found: BTreeMap<[u32; 3], Vec<u8>> =
        database.prepare(query).unwrap().query_map([], tile).unwrap().map(Result::unwrap).collect();
    assert!(found == expected);

    let text = |query: &str| database.query_row(query, [], |row| row.get::<_, String>(0)).unwrap();
    let distinct = std::collections::BTreeSet::from_iter(expected.values()).len();
    assert!(distinct < expected.len());
    assert_eq!(text("SELECT count(*) || '' FROM images"), distinct.to_string());
    assert_eq!(text("PRAGMA integrity_check"), "ok");
    let metadata = "SELECT group_concat(value, ' ') FROM metadata WHERE name IN ('format', 'bounds', 'maxzoom')";
    assert_eq!(text(metadata), "-30,-40,60,40 png 5");
}

#[test]
fn archives_read_back_alike_and_do_not_depend_on_the_threads() {
    let folder = Folder::new();
    for format in ["mbtiles", "pmtiles"] {
        folder.ok(&format!("{SCENE} --workers 1 -o one.{format}"));
        folder.ok(&format!("{SCENE} --workers 5 -o many.{format}"));
        assert!(folder.read(&format!("one.{format}")) == folder.read(&format!("many.{format}")));
        folder.ok(&format!("render one.{format} --bare --size 2000 -o {format}.png"));
    }
    assert!(folder.read("mbtiles.png") == folder.read("pmtiles.png") && ink(&folder.image("pmtiles.png")) > 1e6);
    let beside: Vec<_> = folder.names().into_iter().filter(|name| name.starts_with("one.pmtiles")).collect();
    assert_eq!(beside, ["one.pmtiles", "one.pmtiles.html", "one.pmtiles.ledger"]);
}

/// Tiles in every other column and row of zoom 8, each in one of two colours by chance.
pub fn write_scattered(folder: &Folder, name: &str) -> impl Fn(u32, u32) -> Option<[u8; 4]> + use<> {
    use terrella::tile::{Options, Pyramid, Tile, store};
    let colour = |x: u32, y: u32| {
        (x.is_multiple_of(2) && y.is_multiple_of(2))
            .then(|| [if fastrand::Rng::with_seed((x << 8 | y).into()).bool() { 255 } else { 0 }, 0, 99, 255])
    };
    let files = [0, 255].map(|red| {
        let mut file = std::io::Cursor::new(Vec::new());
        RgbaImage::from_fn(256, 256, |x, y| [red, if y == 0 { x as u8 } else { 0 }, 99, 255].into())
            .write_to(&mut file, image::ImageFormat::Png)
            .unwrap();
        file.into_inner()
    });
    let map = terrella::Map::load(&terrella::Scene::of(["builtin:earth"]).unwrap()).unwrap();
    let pyramid = Pyramid::new(&map, &Options { zoom: Some("8".parse().unwrap()), ..Options::default() }).unwrap();
    let store = store::at(&folder.path(name), pyramid.description(), &[]).unwrap();
    let tile = |index: u32| {
        let (x, y) = (index % 256, index / 256);
        Some((Tile { zoom: 8, x, y }, &files[usize::from(colour(x, y)?[0] > 0)][..]))
    };
    let tiles: Vec<_> = (0..256 * 256).filter_map(tile).collect();
    store.open().and_then(|()| store.put(&tiles)).unwrap();
    let stored = store.tally(&Vec::from_iter(tiles.iter().map(|(tile, _)| *tile))).unwrap();
    assert_eq!(stored.tiles, 128 * 128);
    store.finish(stored, &Default::default()).and_then(|contents| store.publish(&contents)).unwrap();
    colour
}

#[test]
fn pmtiles_with_leaf_directories_reads_back() {
    let folder = Folder::new();
    let colour = write_scattered(&folder, "many.pmtiles");
    assert_ne!(folder.read("many.pmtiles")[48..56], [0; 8]);
    let raster =
        terrella::source::raster::open(&[&folder.path("many.pmtiles")], &Default::default()).unwrap().remove(0);
    for (x, y) in (0..256).step_by(11).flat_map(|x| (0..256).step_by(13).map(move |y| (x, y))) {
        let origin = glam::UVec2::new(x, y) * 256 + 128;
        let found = raster.read(terrella::source::raster::Window { level: 0, origin, size: glam::UVec2::ONE }).unwrap();
        assert_eq!(found, [colour(x, y).unwrap_or_default()], "{x}, {y}");
    }
}
