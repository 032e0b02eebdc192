//! Counts, lengths and areas with no code.

use geo::{Coord, LineString, MapCoords, Polygon};
use serde_json::json;
use terrella::analysis::reduce::{Analysis, Measuring, Outputs};
use terrella::glam::{DVec2, DVec3, dvec2};

use super::*;

const RADIUS_KM: f64 = 6371.0088;

fn measured(job: &Reduce, filter: Option<&str>, group_by: Option<&str>) -> Value {
    let measuring =
        Measuring { measures: Vec::new(), filter: filter.map(Into::into), group_by: group_by.map(Into::into) };
    json!(job.save(&Analysis::Measure(measuring), &Outputs::default()).unwrap())
}

/// Short steps along a path, in radians of longitude and latitude.
fn steps(origin: Tile, path: &LineString<i32>) -> impl Iterator<Item = [DVec2; 2]> {
    path.lines().flat_map(move |line| {
        let [start, end] = [line.start, line.end].map(|Coord { x, y }| dvec2(x.into(), y.into()) / 4096.0);
        let at =
            move |step: u32| DVec2::from(origin.place(start.lerp(end, f64::from(step) / 2000.0))).map(f64::to_radians);
        (0..2000).map(move |step| [at(step), at(step + 1)])
    })
}

/// Every tile holds all of every shape, so nearly all that it holds is buffer.
#[test]
fn nothing_is_measured_twice_at_any_zoom() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(3));
    for zoom in [2, 5, 9, 10, 15, 20] {
        let corner = [(); 2].map(|()| random.u32(0..=(1 << zoom) - 4));
        // Half of the coordinates lie on the borders of tiles.
        let mut units = || if random.bool() { 4096 * random.i32(1..4) } else { random.i32(1..16384) };
        let line: LineString<i32> =
            (0..40).map(|_| (units(), units())).chain([(4096, 9), (4096, 8192), (9, 8192)]).collect();
        let ring = |radius: f64| -> LineString<i32> {
            let at = |angle: f64| (8000 + (radius * angle.cos()) as i32, 8192 + (radius * angle.sin()) as i32);
            (0..7).map(|step| at(f64::from(step) * 0.9)).collect()
        };
        let area = Polygon::new(ring(7900.0), vec![ring(1500.0)]);
        let points = geo::MultiPoint(line.points().take(20).collect());
        let tile = |tile: Tile| {
            let shift = Coord { x: tile.x - corner[0], y: tile.y - corner[1] };
            let shift = Coord { x: 4096 * shift.x as i32, y: 4096 * shift.y as i32 };
            let shapes: [MvtGeometry; 3] = [line.clone().into(), area.clone().into(), points.clone().into()];
            (tile, encoded(&shapes.map(|shape| ("all", shape.map_coords(|point| point - shift), Vec::new()))))
        };
        write_mbtiles(&folder, "shapes.mbtiles", block(zoom, corner, 4).map(tile));

        let origin = Tile { zoom, x: corner[0], y: corner[1] };
        let direction =
            |place: DVec2| DVec3::new(place.y.cos() * place.x.cos(), place.y.cos() * place.x.sin(), place.y.sin());
        let length = steps(origin, &line).map(|[a, b]| direction(a).distance(direction(b))).sum::<f64>() * RADIUS_KM;
        let level = origin.bounds()[3].to_radians().sin();
        let enclosed =
            |ring| steps(origin, ring).map(|[a, b]| (b.x - a.x) * (a.y.midpoint(b.y).sin() - level)).sum::<f64>().abs();
        let area = (enclosed(area.exterior()) - enclosed(&area.interiors()[0])) * RADIUS_KM * RADIUS_KM;
        let report = measured(&job_of(&folder, "shapes"), None, None);
        assert_eq!([&report["tiles"], &report["features"], &report["points"]], [16, 48, 20]);
        for (name, expected) in [("length_km", length), ("area_km2", area)] {
            assert!(
                (report[name].as_f64().unwrap() / expected - 1.0).abs() < 1e-6,
                "zoom {zoom}: {report}, not {expected}"
            );
        }
    }
}

#[test]
fn mbtiles_and_pmtiles_agree() {
    let [first, second] = ["mbtiles", "pmtiles"].map(|extension| {
        let path = format!("{}/tests/fixtures/raster/shapes.{extension}", env!("CARGO_MANIFEST_DIR"));
        measured(&Reduce { quiet: true, ..Reduce::new([Source::new("shapes", path).unwrap()]) }, None, None)
    });
    assert_eq!((&first, &first["tiles"], &first["points"]), (&second, &json!(4), &json!(1)));
}

#[test]
fn a_feature_passes_a_filter_whatever_else_is_in_its_tile() {
    use MvtValueRef::{Int, String as Text};
    let tags = [
        vec![("ref", Int(9)), ("limit", Int(20))],
        vec![("ref", Text("CA 1"))],
        vec![("ref", Text("17")), ("limit", Int(10))],
        vec![("REF", Text("A"))],
        vec![],
    ];
    let features = tags.map(|tags| ("roads", point!(x: 1, y: 1).into(), tags));
    let folder = Folder::new();
    write_mbtiles(&folder, "together.mbtiles", town().zip([encoded(&features)]));
    write_mbtiles(&folder, "apart.mbtiles", town().zip(features.chunks(1).map(encoded)));
    for (filter, expected) in [
        ("ref = 'ca 1'", 1),
        ("ref != 'CA 1'", 3),
        ("ref > 10", 1),
        ("ref is null", 1),
        ("ref in (9, 17, A)", 3),
        ("ref like '%1%'", 2),
        ("ref < limit and limit is not null", 1),
        ("not limit = 20", 1),
        ("layer = roads", 5),
    ] {
        for name in ["together", "apart"] {
            assert_eq!(measured(&job_of(&folder, name), Some(filter), None)["features"], expected, "{filter}, {name}");
        }
    }
}

#[test]
fn the_command_filters_groups_and_draws() {
    let folder = town_folder();
    let counts = reduced(&folder, "--source town.mbtiles --measure count");
    assert_eq!(counts, json!({ "tiles": 16, "skipped": 0, "set_aside": 0, "features": 72, "points": 16 }));
    let layers = reduced(
        &folder,
        "--source a=town.mbtiles#trees --source b=west.mbtiles --layers b=roads,trees --group-by layer",
    );
    assert_eq!([&layers["groups"]["roads"]["features"], &layers["groups"]["trees"]["features"]], [20, 16]);

    let roads =
        reduced(&folder, "--source town.mbtiles --measure length --where lanes>-2 --group-by type -o tiles.geojson");
    assert_eq!([&roads["groups"]["primary"]["features"], &roads["groups"]["côte"]["features"]], [16, 12]);
    let tiles: Value = serde_json::from_slice(&folder.read("tiles.geojson")).unwrap();
    let lengths =
        tiles["features"].as_array().unwrap().iter().map(|tile| tile["properties"]["length_km"].as_f64().unwrap());
    assert!((lengths.sum::<f64>() - roads["length_km"].as_f64().unwrap()).abs() < 1e-9);
    assert_eq!(folder.names(), ["tiles.geojson", "town.mbtiles", "west.mbtiles"]);
    folder.ok("render tiles.geojson --color-by groups.primary.length_km --bare --size 32 -o tiles.png");
    assert!(crate::support::ink(&folder.image("tiles.png")) > 400.0);

    let (none, notes) =
        report(folder.run("reduce --source town.mbtiles --where tpye=primary --bbox 1,1,2,2 -o none.json"));
    assert_eq!((&none["length_km"], notes.lines().count()), (&json!(0.0), 1));
    assert_eq!(serde_json::from_slice::<Value>(&folder.read("none.json")).unwrap()["features"], json!([]));
    assert!(report(folder.run("reduce --source town.mbtiles --where tpye=primary")).1.contains("field `tpye`"));
    folder.fails("reduce --source town.mbtiles --where a=", 2, &["not a condition"]);
}

#[test]
fn a_damaged_tile_is_named_and_the_run_resumes_without_it() {
    let folder = Folder::new();
    let bytes = |tile: Tile| if (tile.x, tile.y) == (2050, 1024) { b"<html>".into() } else { town_tile(tile) };
    write_mbtiles(&folder, "town.mbtiles", town().map(|tile| (tile, bytes(tile))));
    let command = "reduce --source town.mbtiles --tries 1";
    folder.fails(command, 1, &["town.mbtiles: tile 12/2050/1024", "not a vector tile"]);
    assert_eq!(folder.run(&format!("{command} -o resumed.geojson")).status.code(), Some(1));
    assert!(!folder.path("resumed.geojson").exists());

    let (resumed, notes) = report(folder.run(&format!("{command} --skip-bad -o resumed.geojson")));
    assert!(notes.contains("was resumed") && notes.contains("set aside town.mbtiles: tile 12/2050/1024"), "{notes}");
    let (whole, _) = report(folder.run(&format!("{command} --skip-bad -o whole.geojson")));
    assert_eq!((&resumed, folder.read("resumed.geojson")), (&whole, folder.read("whole.geojson")));
    assert_eq!([&whole["tiles"], &whole["set_aside"]], [15, 1]);
    assert_eq!(folder.names(), ["resumed.geojson", "town.mbtiles", "whole.geojson"]);
}

#[test]
fn a_float_equals_its_decimal_and_results_are_not_saved_under_another_formats_name() {
    let folder = town_folder();
    let tree = |height| ("trees", point!(x: 5, y: 5).into(), vec![("height", MvtValueRef::Float(height))]);
    write_mbtiles(&folder, "trees.mbtiles", town().take(1).map(|tile| (tile, encoded(&[tree(0.3), tree(0.4)]))));
    for filter in ["height=0.3", "height>0.3"] {
        assert_eq!(reduced(&folder, &format!("--source trees.mbtiles --where {filter}"))["features"], 1);
    }
    for name in ["tiles.csv", "west.mbtiles"] {
        folder.fails(&format!("reduce --source town.mbtiles -o {name}"), 2, &[name, ".ndjson"]);
    }
}
