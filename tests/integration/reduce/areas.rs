//! Which tiles each way of giving an area means.

use geo::{Intersects, Polygon, Rect};
use serde_json::json;
use terrella::analysis::reduce::Area;
use terrella::source::vector::read_geojson;

use super::*;
use crate::support::{corners, polygon};

/// Every tile of zoom 4.
fn world() -> Folder {
    let folder = Folder::new();
    write_mbtiles(
        &folder,
        "world.mbtiles",
        block(4, [0, 0], 16).map(|tile| (tile, encoded(&[("a", point!(x: 0, y: 0).into(), vec![])]))),
    );
    folder
}

fn visited(folder: &Folder, area: Area) -> Vec<[u32; 2]> {
    let mut tiles = Vec::new();
    let job = Reduce { area: Some(area), ..job_of(folder, "world") };
    job.run(|_, _| Ok(()), |(), tile| tiles.push([tile.x, tile.y])).unwrap();
    tiles
}

fn shapes(geometry: Value) -> Area {
    Area::Shapes(
        read_geojson("area".as_ref(), geometry.to_string().as_bytes(), &Default::default()).unwrap().features.into(),
    )
}

#[test]
fn shapes_cover_the_tiles_that_they_intersect() {
    let (folder, mut random) = (world(), fastrand::Rng::with_seed(7));
    for round in 0..30 {
        let middle = [160.0 * random.f64() - 80.0, 20.0 * random.f64() - 10.0];
        let mut ring = |radii: [f64; 2]| {
            Vec::from_iter((0..9).map(|step| {
                let (angle, radius) = (f64::from(step) * 0.698, radii[0] + (radii[1] - radii[0]) * random.f64());
                [middle[0] + radius * angle.cos(), middle[1] + radius * angle.sin()]
            }))
        };
        let (outer, hole) = (ring([45.0, 74.0]), ring([10.0, 40.0]));
        let (geometry, oracle): (_, geo::Geometry) = match round % 3 {
            0 => (polygon(&[&outer, &hole]), Polygon::new(outer.into(), vec![hole.into()]).into()),
            1 => (json!({ "type": "LineString", "coordinates": outer }), geo::LineString::from(outer).into()),
            _ => (json!({ "type": "MultiPoint", "coordinates": outer }), geo::MultiPoint::from(outer).into()),
        };
        let meets = |[west, south, east, north]: [f64; 4]| oracle.intersects(&Rect::new((west, south), (east, north)));
        let expected = block(4, [0, 0], 16).filter(|tile| meets(tile.bounds())).map(|tile| [tile.x, tile.y]);
        assert_eq!(visited(&folder, shapes(geometry)), Vec::from_iter(expected), "round {round}");
    }
}

#[test]
fn borders_the_dateline_and_the_poles_are_kept() {
    let folder = world();
    let both = |[west, south, east, north]: [f64; 4]| {
        let of_box = visited(&folder, Area::Bbox(format!("{west},{south},{east},{north}").parse().unwrap()));
        assert_eq!(of_box, visited(&folder, shapes(polygon(&[&corners([west, south, east, north])]))));
        of_box
    };
    for (x, y) in [(0, 0), (5, 1), (15, 15), (8, 7)] {
        assert_eq!(both(Tile { zoom: 4, x, y }.bounds()), [[x, y]]);
    }
    assert_eq!(both([170.0, 1.0, -170.0, 2.0]), [[0, 7], [15, 7]]);
    assert_eq!(both([-180.0, -90.0, 180.0, 90.0]).len(), 256);
    let cap = polygon(&[&[[0.0, 82.0], [120.0, 82.0], [-120.0, 82.0]]]);
    assert_eq!(visited(&folder, shapes(cap)), Vec::from_iter((0..16).flat_map(|x| [[x, 0], [x, 1]])));
    assert_eq!(visited(&folder, shapes(json!({ "type": "Point", "coordinates": [0, 0] }))), [[8, 8]]);
}

#[test]
fn lists_are_brought_to_the_zoom_and_hold_each_tile_once() {
    let read = |text: &[u8]| Area::read_tiles("list".as_ref(), text);
    let list = read("\u{FEFF}x,y,z\r\n1.0 0 3\r\n\n[2, 1, 4] # again\n6/63/62\n".as_bytes()).unwrap();
    assert_eq!(visited(&world(), list), [[2, 0], [2, 1], [3, 0], [3, 1], [15, 15]]);
    for (text, words) in [
        ("0 0 0\n15 5276 12757", "line 2"),
        ("1 2", "three whole"),
        ("#REF!,0,0", "three whole"),
        ("# none", "no tiles"),
        ("0 -1 2", "three whole"),
        ("2 0 1", "no column 2"),
    ] {
        assert!(read(text.as_bytes()).unwrap_err().to_string().contains(words), "{text}");
    }
    assert!(Area::read_tiles("list".as_ref(), std::io::repeat(b'1')).unwrap_err().to_string().contains("too long"));
}

#[test]
fn the_command_takes_each_kind_of_area() {
    let folder = town_folder();
    let counts = |arguments: &str| {
        let report = reduced(&folder, &format!("--source town.mbtiles {arguments}"));
        ["tiles", "skipped"].map(|name| report[name].as_u64().unwrap())
    };
    folder.write("list", "1024 512 11\n0 0 12\n");
    folder
        .write("line.geojson", json!({ "type": "LineString", "coordinates": [[0.01, 66.5], [0.2, 66.5]] }).to_string());
    assert_eq!(counts("--tiles list"), [4, 1]);
    assert_eq!(counts("--area line.geojson"), [3, 0]);
    assert_eq!(counts("--source west.mbtiles --cover west"), [8, 0]);
    assert_eq!(counts("--bbox -180,-90,180,90"), [16, (1 << 24) - 16]);
    let piped = folder
        .command("reduce --source town.mbtiles --tiles -")
        .stdin(std::fs::File::open(folder.path("list")).unwrap())
        .output();
    assert_eq!(report(piped.unwrap()).0["tiles"], 4);
    assert!(report(folder.run("reduce --source town.mbtiles --bbox 1,1,2,2")).1.contains("none of the area's"));

    folder.fails("reduce --source town.mbtiles --zoom 3", 1, &["town.mbtiles", "[12]"]);
    folder.fails("reduce --source town.mbtiles --cover twon", 2, &["did you mean `town`"]);
    folder.fails("reduce --source town.mbtiles --source town=west.mbtiles", 2, &["another has that name"]);
    folder.fails("reduce --source town.mbtiles --tiles list -o list", 2, &["is an input"]);
    folder.fails("reduce --source town.mbtiles -o town.mbtiles", 2, &["is an input"]);
    folder.fails("reduce --source town.mbtiles -o .", 2, &["not a plain file"]);
    write_mbtiles(&folder, "deep.mbtiles", [(Tile { zoom: 30, x: 0, y: 0 }, town_tile(town().next().unwrap()))]);
    folder.fails("reduce --source deep.mbtiles --bbox -180,-90,180,90", 2, &["too many tiles"]);
}
