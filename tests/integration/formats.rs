//! Files of every format, through the command.

use std::path::Path;

use crate::support::Folder;
use glam::{DAffine2, DVec2, DVec3, dvec2};
use image::{ImageBuffer, Rgba, RgbaImage};
use serde_json::{Value, json};
use terrella::projection::crs::Crs;

const PARCELS: [&str; 8] = [
    "parcels.geojson",
    "parcels.geojsonl",
    "parcels.csv",
    "parcels.fgb",
    "parcels.gpkg.gz",
    "parcels.shp.zip",
    "utm.geojson",
    "utm.shp.zip",
];

fn with_fixtures(kind: &str, names: &[&str]) -> Folder {
    let (folder, fixtures) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(kind));
    names.iter().for_each(|name| folder.write(name, std::fs::read(fixtures.join(name)).unwrap()));
    folder
}

fn info(folder: &Folder, name: &str) -> Value {
    serde_json::from_slice(&folder.ok(&format!("info {name} --json"))).unwrap()
}

fn assert_bounds(facts: &Value, expected: [f64; 4], tolerance: f64) {
    let found: [f64; 4] = serde_json::from_value(facts["bounds"].clone()).unwrap();
    assert!(found.iter().zip(expected).all(|(found, side)| (found - side).abs() < tolerance), "{facts}");
}

/// Writes `in.png` with its world file and `.prj`.
fn write_placed(folder: &Folder, image: &RgbaImage, transform: DAffine2, crs: &str) {
    image.save(folder.path("in.png")).unwrap();
    let terms = (transform * DAffine2::from_translation(DVec2::splat(0.5))).to_cols_array();
    folder.write("in.pgw", terms.map(|term| term.to_string()).join("\n"));
    folder.write("in.prj", crs);
}

#[test]
fn the_same_data_gives_the_same_facts_and_map_in_every_format_and_system() {
    let folder = with_fixtures("vector", &PARCELS);
    for name in PARCELS {
        let facts = info(&folder, name);
        let fields: Vec<_> = facts["fields"].as_array().unwrap().iter().map(|field| &field["name"]).collect();
        assert_eq!(json!(fields), json!(["name", "people", "area", "founded"]), "{name}");
        let crs = if name.starts_with("utm") { "EPSG:32632" } else { "EPSG:4326" };
        assert_eq!((&facts["features"], &facts["crs"]), (&json!(3), &json!(crs)), "{name}");
        // An edge that is straight in UTM bows by 120 m.
        assert_bounds(&facts, [6.0, 46.0, 9.0, 48.0], 0.002);
        folder.ok(&format!("render {name} --base none --bbox 5,45,10,49 --size 100 -o {name}.png"));
        folder
            .ok(&format!("diff parcels.geojson.png {name}.png --tolerance {}", if crs == "EPSG:4326" { 0 } else { 8 }));
    }
}

#[test]
fn a_table_as_spreadsheets_save_it_is_the_clean_one() {
    let folder = Folder::new();
    let clean = "name,lon,lat\nLima,-77.25,-12.5\nTromsø,18.75,69.5\n";
    folder.write("clean.csv", clean);
    let expected = info(&folder, "clean.csv");
    assert_bounds(&expected, [-77.25, -12.5, 18.75, 69.5], 1e-12);
    let wide = format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        b"Towns\r\n\r\nname;lon;lat\r\nLima;-77,25;-12,5\r\n;;\r\nTroms\xf8;18,75;69,5\r\n".to_vec(),
        "\u{feff}name,lon,lat\nLima,77.25 W,12.5 S\nTromsø,18.75 E,69.5 N".into(),
        wide,
    ] {
        folder.write("saved.csv", &bytes);
        let facts = info(&folder, "saved.csv");
        assert_eq!((&facts["features"], &facts["bounds"]), (&expected["features"], &expected["bounds"]));
    }
}

#[test]
fn a_damaged_record_stops_the_map_unless_it_may_be_skipped() {
    let folder = Folder::new();
    folder.write("towns.csv", "lon,lat\n1,2\nabc,3\n,\n4,5\n");
    folder.fails("render towns.csv -o map.png", 1, &["towns.csv", "line 3", "abc", "--skip-bad"]);
    assert_eq!(info(&folder, "towns.csv --skip-bad")["points"], 2);
}

#[test]
fn a_file_that_is_cut_short_is_an_error_that_names_it() {
    let vectors = ["parcels.geojson", "parcels.fgb", "parcels.gpkg.gz", "parcels.shp.zip", "parcels.kmz", "towns.xlsx"];
    let rasters = ["rgb-lzw.tif", "rgb-16.tif", "data.nc", "colours.pmtiles", "shapes.mbtiles"];
    for (kind, names) in [("vector", &vectors[..]), ("raster", &rasters)] {
        let folder = with_fixtures(kind, names);
        for name in names {
            let bytes = folder.read(name);
            folder.write(name, &bytes[..bytes.len() * 3 / 4]);
            folder.fails(&format!("render {name} --bare --size 64 -o map.png"), 1, &[&format!("error: {name}: ")]);
        }
    }
}

#[test]
fn a_view_that_never_yields_a_row_is_refused() {
    let folder = Folder::new();
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i < 0";
    let features = "CREATE TABLE gpkg_geometry_columns AS SELECT 'v' table_name, 'geom' column_name, 0 srs_id;";
    for (name, schema) in [
        ("a.gpkg", format!("{features} CREATE VIEW v(geom) AS {endless}")),
        ("a.mbtiles", format!("CREATE VIEW tiles(tile_data) AS {endless}")),
    ] {
        rusqlite::Connection::open(folder.path(name)).unwrap().execute_batch(&schema).unwrap();
        folder.fails(&format!("info {name}"), 1, &[name, "a view"]);
    }
}

/// Each pixel of the source is coloured by where it is, so each pixel of the map can be checked by itself.
#[test]
fn projected_rasters_are_drawn_in_their_place() {
    const SIDE: u32 = 400;
    let world = [-180.0, -90.0, 180.0, 90.0];
    for (system, middle, half_side, turn, waves, [west, south, east, north]) in [
        ("ESRI:54030", [3e4, 0.0], 17.1e6, 0.0, 2.0, world),
        ("EPSG:3857", [0.0, 0.0], 20_037_508.34, 0.0, 2.0, world),
        ("EPSG:4230", [180.0, 0.0], 180.0, 0.0, 2.0, world),
        ("EPSG:3031", [5e5, -3e5], 3e6, 0.3, 8.0, [-180.0, -90.0, 180.0, -45.0]),
        ("EPSG:3413", [-2e6, 2e6], 1e6, 0.0, 16.0, [130.0, 50.0, 230.0, 80.0]),
        ("EPSG:32660", [7e5, 5.7e6], 1e5, 0.5, 200.0, [177.0, 50.0, 183.0, 53.0]),
        ("+proj=geos +h=35786023 +lon_0=140 +datum=WGS84", [0.0, 0.0], 5.5e6, 0.0, 1.0, world),
    ] {
        let (folder, crs) = (Folder::new(), Crs::parse(system).unwrap());
        let colour = |place: DVec2| {
            let ((sin_lon, cos_lon), (sin_lat, cos_lat)) =
                (place.x.to_radians().sin_cos(), place.y.to_radians().sin_cos());
            (DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat) * waves).map(f64::sin) * 120.0 + 128.0
        };
        let step = 2.0 * half_side / f64::from(SIDE);
        let transform = DAffine2::from_scale_angle_translation(dvec2(step, -step), turn, middle.into())
            * DAffine2::from_translation(DVec2::splat(-0.5 * f64::from(SIDE)));
        let source = RgbaImage::from_fn(SIDE, SIDE, |x, y| {
            let place = crs.to_degrees(transform.transform_point2(dvec2(x.into(), y.into()) + 0.5));
            Rgba(place.map_or([0; 4], |place| colour(place).extend(255.0).round().to_array().map(|value| value as u8)))
        });
        write_placed(&folder, &source, transform, system);
        let [centre, half_width] = [0.5 * (west + east), 0.5 * (east - west)];
        let extent =
            [-half_width, south, half_width, north].map(|side: f64| (side.to_radians() * 6_371_008.8).to_string());
        let view = format!("--projection eqc --center {centre} --extent={} --size 480", extent.join(","));
        folder.ok(&format!("render in.png --bare {view} -o map.png"));

        let (map, mut checked) = (folder.image("map.png"), 0);
        for (x, y, pixel) in map.enumerate_pixels() {
            let place =
                dvec2(west, north) + (dvec2(x.into(), y.into()) + 0.5) * dvec2(1.0, -1.0) * (east - west) / 480.0;
            let point =
                crs.from_degrees(if crs.is_geographic() { place.with_x(place.x.rem_euclid(360.0)) } else { place });
            let Some(at) = point.map(|point| transform.inverse().transform_point2(point)) else { continue };
            let depth = at.min(f64::from(SIDE) - at).min_element();
            // Beside the outline of the source's own map, its transparent pixels blend in.
            let is_sound = |[dx, dy]: [f64; 2]| {
                source.get_pixel_checked((at.x + dx) as u32, (at.y + dy) as u32).is_none_or(|texel| texel[3] == 255)
            };
            if depth < -1.0 {
                assert_eq!(pixel[3], 0, "{system} at {place}");
            } else if depth > 0.3 && (0..49).map(|step| [step % 7, step / 7].map(|by| f64::from(by - 3))).all(is_sound)
            {
                let miss = (DVec3::new(pixel[0].into(), pixel[1].into(), pixel[2].into()) - colour(place)).abs();
                assert!(pixel[3] == 255 && miss.max_element() < 4.0, "{system} at {place}: {pixel:?} is off by {miss}");
                checked += 1;
            }
        }
        assert!(checked > map.len() / 4 / 8, "{system}: {checked} pixels");
    }
}

#[test]
fn sixteen_bit_alpha_that_counts_to_255_is_opaque() {
    let folder = Folder::new();
    let image = ImageBuffer::from_fn(8, 4, |x, _| Rgba([65535_u16, 0, 0, if x < 4 { 0 } else { 255 }]));
    image.save(folder.path("in.png")).unwrap();
    folder.ok("render in.png --bare --projection eqc --size 8 -o map.png");
    assert_eq!([1, 6].map(|x| folder.image("map.png")[(x, 2)].0), [[0; 4], [255, 0, 0, 255]]);
}

#[test]
fn polygons_from_tiles_show_neither_outline_nor_seam_where_they_were_cut() {
    let folder = with_fixtures("raster", &["shapes.pmtiles"]);
    let ring = |x: f64, y: f64| [[-x, -y], [x, -y], [x, y], [-x, y], [-x, -y]];
    folder.write(
        "whole.geojson",
        json!({"type": "Polygon", "coordinates": [ring(40.0, 20.0), ring(10.0, 5.0)]}).to_string(),
    );
    let style = "--bare --fill #2060c080 --stroke black --radius 0 --projection globe --center 20,-30,10 --size 300";
    folder.ok(&format!("render shapes.pmtiles {style} -o cut.png"));
    folder.ok(&format!("render whole.geojson {style} -o whole.png"));
    let (cut, whole) = (folder.image("cut.png"), folder.image("whole.png"));
    let is_inside = |x: u32, y: u32| (0..9).all(|step| whole[(x + step % 3 - 1, y + step / 3 - 1)][3] == 0x80);
    let inside: Vec<_> =
        (1..299).flat_map(|y| (1..299).map(move |x| (x, y))).filter(|&(x, y)| is_inside(x, y)).collect();
    assert!(inside.len() > 5000, "{}", inside.len());
    assert_eq!(inside.into_iter().find(|&at| cut[at] != whole[at]), None);
}

#[test]
fn a_geotiff_that_was_written_is_read_back_in_its_place() {
    let folder = Folder::new();
    // Where a cut in the map runs through the control grid, the cells along it are not interpolated.
    for (view, most_changed) in [
        ("--projection equal-earth --center 150", 0),
        ("--projection EPSG:3035 --bbox 0,40,20,55", 0),
        ("--projection winkel-tripel --center 150", 0),
        ("--projection globe --center 20,40,30", 0),
        ("--projection robinson --center 20,-40,25", 200),
        ("--projection tmerc --center 150", 600),
    ] {
        folder.ok(&format!("render builtin:earth --bare {view} --size 240 -o first.tif"));
        folder.ok(&format!("render builtin:earth --bare {view} --size 240 -o first.png"));
        folder.ok(&format!("render first.tif --bare {view} --size 240 --resample nearest -o second.png"));
        let (first, second) = (folder.image("first.png"), folder.image("second.png"));
        let opaque: Vec<_> = first.pixels().zip(second.pixels()).filter(|(first, _)| first[3] == 255).collect();
        let changed = opaque.iter().filter(|(first, second)| first != second).count();
        assert!(opaque.len() > 10_000 && changed <= most_changed, "{view}: {changed} of {} pixels", opaque.len());
    }
}

#[test]
fn vector_tiles_that_are_drawn_from_a_shallower_zoom_say_so() {
    let folder = Folder::new();
    folder.write("shapes.mbtiles", include_bytes!("../fixtures/raster/shapes.mbtiles"));
    let command = "render shapes.mbtiles --bare --size 64 -o map.png";
    folder.ok(command);
    let archive = rusqlite::Connection::open(folder.path("shapes.mbtiles")).unwrap();
    let insert =
        "INSERT INTO tiles (zoom_level, tile_column, tile_row, tile_data) VALUES (16, 0, 0, zeroblob(33 << 20))";
    archive.execute(insert, []).unwrap();
    let output = folder.run(command);
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("drawn from zoom"),
        "{output:?}"
    );
}
