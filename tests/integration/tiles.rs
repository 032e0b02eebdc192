//! `terrella tiles`: what the tiles show.

mod preview;
mod stores;

use std::collections::BTreeMap;
use std::path::Path;

use image::{GenericImage, RgbaImage};
use serde_json::{Value, json};

use crate::support::*;

const HALF_WORLD: f64 = 20_037_508.342_789_244;

/// Every file beneath a folder, by its path from there.
pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path()).into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
        } else {
            files.insert(name, std::fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// The files of a folder's tiles, by zoom, column and row.
pub fn tiles_in(folder: &Path) -> BTreeMap<[u32; 3], Vec<u8>> {
    let address =
        |name: &str| Vec::from_iter(name.split(['/', '.']).map_while(|part| part.parse().ok())).try_into().ok();
    files_in(folder).into_iter().filter_map(|(name, bytes)| Some((address(&name)?, bytes))).collect()
}

/// Writes a PNG with a world file. `[a, b, c, d]` take a step right and a step down to degrees east and north.
pub fn write_raster(folder: &Folder, name: &str, image: &RgbaImage, [a, b, c, d]: [f64; 4], [lon, lat]: [f64; 2]) {
    image.save(folder.path(&format!("{name}.png"))).unwrap();
    folder.write(&format!("{name}.pgw"), format!("{a} {b} {c} {d} {lon} {lat}"));
}

/// Smooth colours, so that drawing at a zoom and shrinking to it come to nearly the same.
pub fn waves(side: u32) -> RgbaImage {
    let wave = |along: u32| (128.0 + 120.0 * (f64::from(along) * 9.0 / f64::from(side)).sin()) as u8;
    RgbaImage::from_fn(side, side, |x, y| [wave(x), wave(y), wave(x + y), 255].into())
}

fn tile_json(folder: &Folder) -> Value {
    serde_json::from_slice(&folder.read("out/tiles.json")).unwrap()
}

/// A square of tiles from the folder `out`, given by its zoom, its first column and row, and its side.
pub fn stitched(folder: &Folder, [zoom, left, top, count]: [u32; 4]) -> RgbaImage {
    let size = tile_json(folder)["tileSize"].as_u64().unwrap() as u32;
    let mut whole = RgbaImage::new(size * count, size * count);
    for ([_, x, y], file) in tiles_in(&folder.path("out")).into_iter().filter(|([own, ..], _)| *own == zoom) {
        let tile = image::load_from_memory(&file).unwrap().into_rgba8();
        assert!(ink(&tile) > 0.0, "{zoom}/{x}/{y} is empty");
        if (left..left + count).contains(&x) && (top..top + count).contains(&y) {
            whole.copy_from(&tile, (x - left) * size, (y - top) * size).unwrap();
        }
    }
    whole
}

/// The same square, drawn at once by `render`.
pub fn rendered(folder: &Folder, scene: &str, [zoom, left, top, count]: [u32; 4]) -> RgbaImage {
    let description = tile_json(folder);
    let web = [-HALF_WORLD, -HALF_WORLD, HALF_WORLD, HALF_WORLD];
    let [west, _, east, north] = serde_json::from_value(description["extent"].clone()).unwrap_or(web);
    let step = (east - west) / f64::from(1 << zoom);
    let ([x0, x1], [y0, y1]) = (
        [left, left + count].map(|x| west + step * f64::from(x)),
        [top + count, top].map(|y| north - step * f64::from(y)),
    );
    let side = description["tileSize"].as_u64().unwrap() as u32 * count;
    folder.ok(&format!(
        "render -p EPSG:3857 {scene} --bare --extent={x0},{y0},{x1},{y1} --size {side}x{side} -o whole.png"
    ));
    folder.image("whole.png")
}

/// A step in a channel, and how many pixels in a million may differ by more.
type Tolerance = &'static [(u32, usize)];

/// Each window rounds positions to 1/256 of a pixel in its own way.
const SHAPES: Tolerance = &[(6, 0)];
/// Each window may also simplify a coast in its own way, by up to 0.4 of a pixel.
const COASTS: Tolerance = &[(6, 500), (102, 0)];
/// A pixel whose centre is right on the edge of an image may round to either side.
const IMAGERY: Tolerance = &[(2, 1)];

/// Colours are weighted by alpha.
fn assert_alike(found: &RgbaImage, expected: &RgbaImage, tolerance: Tolerance, what: &str) {
    let weighted = |pixel: &image::Rgba<u8>| {
        [pixel[0], pixel[1], pixel[2], 255].map(|value| u32::from(value) * u32::from(pixel[3]) / 255)
    };
    let step = |(a, b)| weighted(a).into_iter().zip(weighted(b)).map(|(a, b)| a.abs_diff(b)).max().unwrap();
    let steps: Vec<_> = found.pixels().zip(expected.pixels()).map(step).collect();
    assert!(ink(expected) > 100.0, "{what} shows nothing");
    for &(most, in_a_million) in tolerance {
        let count = steps.iter().filter(|&&step| step > most).count();
        assert!(count * 1_000_000 <= in_a_million * steps.len(), "{what}: {count} pixels differ by over {most}");
    }
}

fn assert_stitches(folder: &Folder, scene: &str, squares: &[[u32; 4]], tolerance: Tolerance) {
    for &square in squares {
        let what = format!("{scene} at {square:?}");
        assert_alike(&stitched(folder, square), &rendered(folder, scene, square), tolerance, &what);
    }
}

#[test]
fn stitched_vector_tiles_equal_one_large_render_at_every_zoom() {
    let folder = Folder::new();
    let scene = "builtin:countries builtin:cities --fill #e8dcb5c0 --stroke black --stroke-width 3 --radius 9";
    folder.ok(&format!("tiles {scene} --zoom 0-5 -o out"));
    assert_stitches(&folder, scene, &[[0, 0, 0, 1], [2, 0, 0, 4], [4, 4, 2, 10], [5, 22, 22, 10]], COASTS);
}

#[test]
fn labels_dashes_and_styles_by_field_run_on_across_tiles() {
    let folder = Folder::new();
    let feature = |name: &str, size: u32, geometry| json!({ "type": "Feature", "properties": { "name": name, "size": size }, "geometry": geometry });
    let write = |name, features: &[Value]| {
        folder.write(name, json!({ "type": "FeatureCollection", "features": features }).to_string())
    };
    let area = |name, size, edges| feature(name, size, polygon(&[&corners(edges)]));
    write(
        "areas.geojson",
        &[
            area("West of the meridian", 1, [-80.0, -50.0, 0.0, 50.0]),
            area("East", 5, [0.0, -50.0, 95.0, 50.0]),
            area("Over both", 9, [-30.0, 30.0, 30.0, 70.0]),
        ],
    );
    let town = |name, size, at: [f64; 2]| feature(name, size, json!({ "type": "Point", "coordinates": at }));
    write(
        "towns.geojson",
        &[town("Llanfairpwllgwyngyllgogerychwyrndrobwll", 1, [133.0, 10.0]), town("Large", 9, [-110.0, -2.0])],
    );
    let options = "--label name --label-size 40 --color-by size --size-by size --radius 50 --dash 9,5 --stroke black";
    for (input, options) in [("areas", options.replace("--size-by size", "")), ("towns", options.into())] {
        folder.ok(&format!("tiles {input}.geojson {options} --zoom 3-4 --force --save-scene scene.toml -o out"));
        let map = terrella::Map::load(&terrella::Scene::open(folder.path("scene.toml")).unwrap()).unwrap();
        for zoom in [3, 4] {
            let level = terrella::tile::Grid::new(&Default::default(), 256).unwrap().level(zoom);
            let whole = pixels(&map.drawing(), &level.window([0, 0].into(), level.size()));
            let found = stitched(&folder, [zoom.into(), 0, 0, 1 << zoom]);
            assert_alike(&found, &whole, SHAPES, &format!("{input} at zoom {zoom}"));
        }
    }
    assert!(folder.path("out/4/10/7.png").exists(), "the long name reaches three tiles beyond its town");
}

#[test]
fn stitched_tiles_equal_one_large_render_in_other_grids() {
    for grid in
        ["-p equal-earth --center 150", "-p laea --center 0,90", "-p igh", "-p globe --center 20,40 --tile-size 512"]
    {
        let (folder, scene) =
            (Folder::new(), format!("builtin:land --fill red {}", grid.replace("--tile-size 512", "")));
        let zoom = if grid.contains("512") { 2 } else { 3 };
        folder.ok(&format!("tiles {scene} {grid} --zoom {zoom} -o out"));
        assert_stitches(&folder, &scene, &[[zoom, 0, 0, 1 << zoom]], COASTS);
    }
}

#[test]
fn wide_strokes_and_markers_reach_into_tiles_that_their_places_are_not_in() {
    let folder = Folder::new();
    let shapes = [
        json!({ "type": "Point", "coordinates": [0.5, 0.5] }),
        json!({ "type": "LineString", "coordinates": [[23.5, 5], [23.5, 18]] }),
    ];
    folder.write("shapes.geojson", collection(shapes).to_string());
    let scene = "shapes.geojson --radius 300 --stroke-width 60 --stroke blue";
    folder.ok(&format!("tiles {scene} --zoom 4 -o out"));
    assert_stitches(&folder, scene, &[[4, 5, 5, 6]], SHAPES);
}

#[test]
fn a_small_thing_is_tiled_down_to_the_deepest_zoom_without_visiting_the_rest() {
    let folder = Folder::new();
    folder.write("house.geojson", polygon(&[&corners([0.0001, -0.0005, 0.0006, -0.0001])]).to_string());
    folder.ok("tiles house.geojson --zoom 0-23 -o out");
    let tiles = tiles_in(&folder.path("out"));
    assert_eq!(tiles.keys().filter(|[zoom, ..]| *zoom == 23).count(), 12 * 10);
    assert_stitches(&folder, "house.geojson", &[[22, 1 << 21, 1 << 21, 8]], SHAPES);
}

#[test]
fn stitched_imagery_equals_one_large_render_and_each_parent_its_children() {
    let folder = Folder::new();
    write_raster(&folder, "west", &waves(300), [0.2, 0.0, 0.0, -0.2], [-70.0, 40.0]);
    write_raster(&folder, "east", &waves(200), [0.2, 0.1, 0.1, -0.2], [-20.0, 10.0]);
    folder.ok("tiles west.png east.png --zoom 0-5 -o out");
    assert_stitches(&folder, "west.png east.png", &[[5, 9, 11, 11]], IMAGERY);
    for zoom in 0..4 {
        let (children, side) = (stitched(&folder, [zoom + 1, 0, 0, 2 << zoom]), 256 << zoom);
        let expected = RgbaImage::from_fn(side, side, |x, y| {
            let four = [0, 1, 2, 3].map(|at| children.get_pixel(2 * x + at % 2, 2 * y + at / 2).0.map(f64::from));
            let alpha: f64 = four.iter().map(|pixel| pixel[3]).sum();
            let mean = |channel: usize| four.iter().map(|pixel| pixel[channel] * pixel[3]).sum::<f64>() / alpha;
            [mean(0), mean(1), mean(2), alpha / 4.0].map(|value| value.round() as u8).into()
        });
        assert_alike(&stitched(&folder, [zoom, 0, 0, 1 << zoom]), &expected, &[(1, 0)], &format!("zoom {zoom}"));
    }
}

#[test]
fn a_turned_image_with_nodata_has_no_halo_at_any_zoom() {
    let folder = Folder::new();
    let is_data = |x: u32, y: u32| x.abs_diff(100).pow(2) + y.abs_diff(100).pow(2) < 110 * 110;
    let image =
        RgbaImage::from_fn(200, 200, |x, y| if is_data(x, y) { [200, 120, 60, 255] } else { [0, 0, 0, 255] }.into());
    write_raster(&folder, "disc", &image, [0.04, 0.02, 0.02, -0.04], [175.0, 3.0]);
    folder.ok("tiles disc.png --nodata 0 --zoom 0-6 -o out");
    let tiles = tiles_in(&folder.path("out"));
    assert!(tiles.contains_key(&[6, 0, 32]) && tiles.contains_key(&[6, 63, 31]) && tiles.contains_key(&[0, 0, 0]));
    for (tile, file) in tiles {
        let shown = image::load_from_memory(&file).unwrap().into_rgba8();
        let expected = RgbaImage::from_fn(256, 256, |x, y| [200, 120, 60, shown.get_pixel(x, y)[3]].into());
        assert!(
            shown
                .pixels()
                .zip(expected.pixels())
                .all(|(a, b)| (0..3).all(|at| u32::from(a[at].abs_diff(b[at])) * u32::from(a[3]) < 3 * 255)),
            "{tile:?}"
        );
    }
}

#[test]
fn classes_are_never_blended() {
    let folder = Folder::new();
    let classes = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    let image = RgbaImage::from_fn(90, 90, |x, y| classes[((x / 3 + y / 5) % 3) as usize].into());
    write_raster(&folder, "classes", &image, [0.3, 0.0, 0.0, -0.3], [10.0, 30.0]);
    folder.ok("tiles classes.png --resample nearest --zoom 0-4 -o out");
    let top = stitched(&folder, [0, 0, 0, 1]);
    assert!(ink(&top) > 300.0 && top.pixels().all(|pixel| pixel[3] == 0 || classes.contains(&pixel.0)));
}

#[test]
fn lines_over_imagery_keep_their_width() {
    let folder = Folder::new();
    let grey = RgbaImage::from_pixel(50, 50, [90, 90, 90, 255].into());
    write_raster(&folder, "grey", &grey, [2.0, 0.0, 0.0, -2.0], [-49.0, 49.0]);
    folder.write("road.geojson", json!({ "type": "LineString", "coordinates": [[10, -70], [10, 70]] }).to_string());
    folder.ok("tiles grey.png road.geojson --stroke white --stroke-width 4 --zoom 0-4 -o out");
    for zoom in 0..=4 {
        let level = stitched(&folder, [zoom, 0, 0, 1 << zoom]);
        let row = |y: u32| (0..level.width()).map(move |x| (x, y)).map(|(x, y)| level.get_pixel(x, y).0.map(f64::from));
        let over_imagery: f64 = row(128 << zoom).map(|[red, .., alpha]| (red - 90.0) / 165.0 * alpha / 255.0).sum();
        let beyond: f64 = row(70 << zoom).map(|[.., alpha]| alpha / 255.0).sum();
        assert!((over_imagery - 4.0).abs() < 0.05 && (beyond - 4.0).abs() < 0.05, "{zoom}: {over_imagery}, {beyond}");
    }
}

#[test]
fn zooms_suit_the_data_unless_they_are_given() {
    let folder = Folder::new();
    // Pixels of 360° / 2^15 are those of zoom 7, and 300 of them fit a tile of zoom 6.
    let step = 360.0 / 32768.0;
    write_raster(&folder, "image", &waves(300), [step, 0.0, 0.0, -step], [10.0 + step / 2.0, 2.0 - step / 2.0]);
    for (options, zooms) in
        [("", [6, 7]), ("--tile-size 512", [6, 6]), ("--zoom 3", [3, 3]), ("builtin:land --bbox 10,0,12,2", [7, 7])]
    {
        folder.ok(&format!("tiles image.png {options} --force -o out"));
        let found = tile_json(&folder);
        assert_eq!([&found["minzoom"], &found["maxzoom"]], zooms, "{options}");
    }
    folder.ok("tiles image.png --force -o out");
    let bounds: [f64; 4] = serde_json::from_value(tile_json(&folder)["bounds"].clone()).unwrap();
    let expected = [10.0, 2.0 - 300.0 * step, 10.0 + 300.0 * step, 2.0];
    assert!(bounds.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6), "{bounds:?}");
}

#[test]
fn a_bbox_keeps_the_tiles_that_it_touches() {
    let folder = Folder::new();
    for (bbox, expected) in [("0,0,90,66", vec![[2, 2, 1]]), ("170,-10,-170,-5", vec![[2, 0, 2], [2, 3, 2]])] {
        folder.ok(&format!("tiles builtin:earth --zoom 2 --bbox {bbox} --force -o out"));
        assert_eq!(Vec::from_iter(tiles_in(&folder.path("out")).into_keys()), expected);
    }
}

#[test]
fn formats_and_schemes_hold_the_same_picture() {
    let folder = Folder::new();
    folder.write("box.geojson", polygon(&[&corners([20.0, 20.0, 100.0, 60.0])]).to_string());
    let tile = |options: &str, name: &str| {
        folder.ok(&format!("tiles box.geojson --fill #2060c0 --zoom 1 {options} --force -o out"));
        assert_eq!(tiles_in(&folder.path("out")).len(), 1);
        folder.image(&format!("out/1/1/{name}"))
    };
    let png = tile("--title Box --credit <b>Me&you", "0.png");
    assert_eq!([&tile_json(&folder)["name"], &tile_json(&folder)["attribution"]], ["Box", "&lt;b&gt;Me&amp;you"]);
    assert!(tile("--scheme tms", "1.png") == png && tile("--format webp", "0.webp") == png);
    assert_eq!(tile("--scale 2", "0.png").dimensions(), (512, 512));
    for (options, name, outside) in [
        ("--format jpeg", "0.jpg", [255; 4]),
        ("--format jpg --quality 70 --background black", "0.jpg", [0, 0, 0, 255]),
        ("--format webp --quality 80 --background red", "0.webp", [255, 0, 0, 255]),
    ] {
        let found = tile(options, name);
        for ((x, y), expected) in [((240, 20), outside), ((80, 190), [0x20, 0x60, 0xc0, 255])] {
            assert!(found.get_pixel(x, y).0.iter().zip(expected).all(|(a, b)| a.abs_diff(b) < 6), "{options}");
        }
    }
}

#[test]
fn wrong_calls_say_what_to_do_and_leave_nothing() {
    let folder = Folder::new();
    folder.write("notes", "mine");
    for (arguments, code, words) in [
        ("-o out --zoom 5-2", 2, "0-12"),
        ("-o out --zoom 0-24", 2, "zooms 0-23"),
        ("-o out --zoom 20", 2, "lower --zoom"),
        ("-o out --tile-size 300", 2, "256 or 512"),
        ("-o out --quality 80", 2, "--format"),
        ("-o out --size 100", 2, "--tile-size"),
        ("-o out -p auto", 2, "name a projection"),
        ("-o out --bbox 0,86,10,89", 2, "bbox"),
        ("-o out.png", 2, "--format"),
        ("-o gs://bucket/tiles", 2, "this machine"),
        ("-o out.mbtiles -p equal-earth", 2, "only Web Mercator"),
        ("-o out.pmtiles --scheme tms", 2, "from the top"),
        ("-o missing/out", 1, "create it first"),
        ("-o notes --force", 1, "it is a file"),
    ] {
        folder.fails(&format!("tiles builtin:land {arguments}"), code, &[words]);
    }
}
