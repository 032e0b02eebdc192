//! The library's own map and reduce functions.

use std::sync::Mutex;

use serde_json::json;
use terrella::analysis::reduce::{Event, Hooks, Kind};
use terrella::source::Value as Attribute;
use terrella::source::tiles::mvt;

use super::*;

#[test]
fn results_and_output_come_once_and_in_order_between_the_events() {
    let folder = Folder::new();
    write_mbtiles(&folder, "wide.mbtiles", block(12, [7, 9], 20).map(|tile| (tile, town_tile(tile))));
    let mut job = job_of(&folder, "wide");
    (job.options, job.runner.workers) = (json!({ "layer": "roads" }), 5.try_into().unwrap());
    let (events, mut output, mut results) = (Mutex::new(Vec::new()), Vec::new(), Vec::new());
    let on_event = |event: Event| {
        events.lock().unwrap().push(match event {
            Event::Start { zoom: 12, tiles: 400 } => 's',
            Event::Map { worker: 0..5, .. } => 'm',
            Event::Reduce { .. } => 'r',
            Event::End(summary) if summary.tiles == 400 => 'e',
            _ => '?',
        })
    };
    job.run_with(
        Hooks { output: Some(&mut output), on_event: Some(&on_event) },
        |data, output| {
            writeln!(output, "{}", data.tile)?;
            Ok(data.layer("wide", data.options["layer"].as_str().unwrap()).unwrap().len() as u32)
        },
        |roads, tile| results.push((tile, roads)),
    )
    .unwrap();
    assert_eq!(results, Vec::from_iter(block(12, [7, 9], 20).map(|tile| (tile, 1 + tile.y % 4))));
    assert_eq!(output, String::from_iter(block(12, [7, 9], 20).map(|tile| format!("{tile}\n"))).as_bytes());
    let events = String::from_iter(events.into_inner().unwrap());
    assert!(events.starts_with("sm") && events.ends_with("re"), "{events}");
    assert_eq!(['m', 'r'].map(|event| events.matches(event).count()), [400, 400]);
}

#[test]
fn a_tile_that_any_source_lacks_is_skipped_and_layers_are_filtered() {
    let folder = town_folder();
    let mut job = job_of(&folder, "town");
    job.sources.push(job_of(&folder, "west").sources.remove(0).with_layers(["trees", "raods"]));
    let names = |layers: &[mvt::Layer]| Vec::from_iter(layers.iter().map(|layer| layer.name())).join(" ");
    let summary = job.run(
        |data, _| Ok([names(data.layers("town")), names(data.layers("west"))]),
        |layers, _| assert_eq!(layers, ["roads buildings trees", "trees"]),
    );
    let summary = summary.unwrap();
    assert_eq!((summary.tiles, summary.skipped), (8, 8));
    assert!(summary.notes.concat().contains("did you mean `roads`"), "{summary:?}");
}

#[test]
fn a_failing_map_function_names_its_tile_or_is_set_aside() {
    let folder = town_folder();
    let (mut job, mut output) = (job_of(&folder, "town"), Vec::new());
    let mut run = |job: &Reduce| {
        output.clear();
        let map = |data: &terrella::analysis::reduce::TileData, output: &mut Vec<u8>| {
            output.push(b'.');
            if (data.tile.x, data.tile.y) == (2049, 1026) { Err("no good".into()) } else { Ok(()) }
        };
        job.run_with(Hooks { output: Some(&mut output), on_event: None }, map, |(), _| {})
    };
    assert!(run(&job).unwrap_err().to_string().contains("tile 12/2049/1026: no good"));
    job.skip_bad = true;
    let summary = run(&job).unwrap();
    assert_eq!((summary.tiles, summary.set_aside, output.len()), (15, 1, 15));
    assert!(summary.notes[0].contains("12/2049/1026"));
}

#[test]
fn features_are_given_raw_or_in_degrees() {
    let (tile, bytes) = (Tile { zoom: 1, x: 1, y: 1 }, town_tile(Tile { zoom: 1, x: 1, y: 0 }));
    let layers = mvt::layers(tile, &bytes).unwrap();
    let building = layers[1].features().next().unwrap().unwrap();
    assert_eq!((building.kind(), building.id(), building.paths().unwrap()[0].len()), (Kind::Polygons, Some(1), 5));
    assert_eq!([building.get("depth"), building.get("absent")], [Ok(Attribute::Integer(-3)), Ok(Attribute::Null)]);
    let feature = json!(building.to_geojson().unwrap());
    assert_eq!(
        feature["properties"],
        json!({ "height": 2.25, "width": 0.5, "depth": -3, "serial": 1u64 << 40, "listed": true })
    );
    let rings = &feature["geometry"]["coordinates"];
    assert_eq!((&feature["geometry"]["type"], rings.as_array().unwrap().len()), (&json!("Polygon"), 2));
    assert!(rings[0][2][0] == 90.0 && (rings[0][2][1].as_f64().unwrap() + 66.513_260_443).abs() < 1e-8, "{rings}");
}

#[test]
fn damaged_tiles_are_refused_or_read_but_never_panic() {
    let (tile, mut random, mut refusals) = (Tile { zoom: 3, x: 1, y: 3 }, fastrand::Rng::with_seed(4), 0);
    let sound = town_tile(tile);
    for _ in 0..3000 {
        let mut bytes = sound.clone();
        (0..random.u32(1..4)).for_each(|_| bytes[random.usize(..sound.len())] = random.u8(..));
        let read = mvt::layers(tile, &bytes).and_then(|layers| {
            layers.iter().flat_map(|layer| layer.features()).try_for_each(|feature| feature?.to_geojson().map(drop))
        });
        refusals += u32::from(read.is_err());
    }
    assert!((1000..2900).contains(&refusals), "{refusals}");
}
