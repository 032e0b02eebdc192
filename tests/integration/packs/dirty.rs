//! Vendors' data is mended or set aside, and every record is accounted for.

use serde_json::json;

use super::*;
use crate::support::corners;

/// Source, record and reason.
fn rejects(folder: &Folder, name: &str) -> Vec<[String; 3]> {
    let mut file = csv::Reader::from_path(folder.path(name)).unwrap();
    assert_eq!(file.headers().unwrap(), ["source", "record", "reason"].as_slice());
    file.deserialize().map(Result::unwrap).collect()
}

#[test]
fn each_fault_is_mended_or_listed() {
    let folder = Folder::new();
    let dirty = [
        "POLYGON((0 0,1 0,1 1,0 1,0 0))",
        "POLYGON((2 0,3 1,3 0,2 1,2 0))",
        "POLYGON((4 0,5 0,5 0.5,5.9 0.5,5 0.5,5 1,4 1,4 0))",
        "POLYGON((6 0,6 0,7 0,7 1,7 1,6 1,6 0))",
        "POLYGON((8 0,9 0,9 1,8 1))",
        "POLYGON((10 0,NaN 0,11 1,10 0))",
        "POLYGON((12 0,12.3 0.3,13 1,12 0))",
        "POLYGON((500000 5000000,500010 5000000,500010 5000010,500000 5000000))",
        "POLYGON((1 2,3",
        "",
        "LINESTRING(1 3,1 3)",
        "MULTIPOLYGON(((0 2,1 2,1 3,0 3,0 2)),((5 5,6 6,5 5)))",
        "POLYGON((2 2,3 2,3 2.5,80 60,3 2.51,3 3,2 3,2 2))",
    ];
    let clean = [
        "MULTIPOLYGON(((0 0,1 0,1 1,0 1,0 0)),((2 0,2.5 0.5,2 1,2 0)),((3 0,3 1,2.5 0.5,3 0)),((4 0,5 0,5 1,4 1,4 0)))",
        "MULTIPOLYGON(((6 0,7 0,7 1,6 1,6 0)),((8 0,9 0,9 1,8 1,8 0)),((0 2,1 2,1 3,0 3,0 2)),((2 2,3 2,3 3,2 3,2 2)))",
    ];
    for (name, shapes) in [("dirty.csv", &dirty[..]), ("clean.csv", &clean)] {
        folder.write(
            name,
            format!("id,WKT\n{}", String::from_iter(shapes.iter().map(|shape| format!("7,\"{shape}\"\n")))),
        );
    }
    let summary = summary(&folder, "dirty.csv -o dirty.terrella");
    assert_eq!(["read", "packed", "rejected", "repaired"].map(|count| summary[count].as_u64().unwrap()), [13, 7, 6, 6]);
    let repairs =
        json!({ "self_intersections": 1, "spikes": 2, "duplicate_points": 1, "open_rings": 1, "empty_parts": 1 });
    assert_eq!(summary["repairs"], repairs);

    let listed = rejects(&folder, "dirty.terrella.rejects.csv");
    let causes = [(7, ""), (8, "no area"), (9, "--crs"), (10, ""), (11, "no geometry"), (12, "no length")];
    assert_eq!(listed.len(), causes.len());
    for (line, cause) in causes {
        let is_it = |[source, record, reason]: &[String; 3]| {
            source == "dirty.csv" && *record == format!("line {line}") && reason.contains(cause)
        };
        assert!(listed.iter().any(is_it), "line {line} in {listed:?}");
    }
    let images = ["clean.csv", "dirty.terrella"].map(|input| {
        folder.ok(&format!("render {input} --bare --size 500 -o map.png"));
        folder.image("map.png")
    });
    assert_alike(&images, [0.1, 0.01], "mended");

    let words = String::from_utf8(folder.ok("pack dirty.csv -o dirty.terrella")).unwrap();
    assert!(words.starts_with("13 read = 7 packed + 6 rejected\n"), "{words}");
    // A list from an earlier run would mislead.
    folder.ok("pack clean.csv -o dirty.terrella");
    assert_eq!(folder.names(), ["clean.csv", "dirty.csv", "dirty.terrella", "map.png"]);
}

#[test]
fn files_of_any_format_and_system_make_one_pack() {
    let folder = Folder::new();
    let crs = json!({ "type": "name", "properties": { "name": "EPSG:32633" } });
    let features = [
        point([500_000.0, 5_538_630.7], json!({ "NAME": "b", "size": 2.5 })),
        point([15.1, 50.0], json!({ "NAME": "stray" })),
    ];
    folder.write("utm.geojson", json!({ "type": "FeatureCollection", "crs": crs, "features": features }).to_string());
    folder.write("degrees.csv", "size,name,lon,lat\n1,a,14.9,50\n");
    folder.write("unnamed.csv", "x,y,name\n1680924.3,6446275.8,c\n");
    folder.write("all.toml", "[[layer]]\ninput = 'unnamed.csv'\ncrs = 'EPSG:3857'\n");
    let summary = summary(&folder, "degrees.csv utm.geojson all.toml -o all.terrella");
    assert_eq!(
        Vec::from_iter(summary["sources"].as_array().unwrap().iter().map(|own| own["packed"].as_u64().unwrap())),
        [1, 1, 1]
    );
    let [[source, _, reason]] = &rejects(&folder, "all.terrella.rejects.csv")[..] else { panic!() };
    assert!(source == "utm.geojson" && reason.contains("look like degrees"));

    let map = Map::load(&bare(folder.path("all.terrella"), &Style::default())).unwrap();
    for (lon, name, size) in [(14.9, "a", "1"), (15.0, "b", "2.5"), (15.1, "c", "")] {
        let picked = map.pick(&near(&map, [lon, 50.0], 1e5), 0, [150.0; 2].into(), 2.0).unwrap();
        assert_eq!(picked.attributes[..2], [("size", size), ("name", name)].map(|(a, b)| (a.into(), b.into())));
    }
    // A file that is all in the wrong system is named, and the rest are packed.
    folder.write("metres.geojsonl", lines([point([500_000.0, 5_538_630.7], json!({}))]));
    let output = folder.run("pack degrees.csv metres.geojsonl -o all.terrella");
    assert!(
        output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("metres.geojsonl: none of it is packed")
    );
    let output = folder.run("pack metres.geojsonl -o none.terrella");
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("--crs"));
    assert!(!folder.path("none.terrella").exists() && !folder.path("none.terrella.work").exists());
}

#[test]
fn a_file_that_is_named_twice_is_packed_once() {
    let folder = Folder::new();
    folder.write("a.geojsonl", lines([point([1.0, 2.0], json!({}))]));
    let output = folder.run("pack a.geojsonl ./a.geojsonl -o a.terrella");
    assert!(output.stdout.starts_with(b"1 read = 1 packed"), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("repeats an earlier input"), "{output:?}");
}

#[test]
fn repeats_are_merged_by_key_wherever_they_lie() {
    let folder = Folder::new();
    let square = |id: Value, west: f64| {
        feature(polygon(&[&corners([west, 0.0, west + 1.0, 1.0])]), json!({ "id": id, "secret": "s" }))
    };
    folder.write("a.geojsonl", lines([square(1.into(), 0.0), square(2.into(), 2.0), square(Value::Null, 4.0)]));
    // The second's repeat lies on another face of the cube.
    folder.write(
        "b.geojsonl",
        lines([square(Value::Null, 6.0), square("2".into(), 100.0), square(3.into(), 8.0), square(1.into(), 0.01)]),
    );
    folder.write("once.geojsonl", lines([0.0, 2.0, 4.0, 6.0, 8.0].map(|west| square(0.into(), west))));
    let summary =
        summary(&folder, "a.geojsonl b.geojsonl --merge-by ID --fields none --rejects out.csv -o all.terrella");
    assert_eq!(
        ["read", "packed", "rejected", "repeats", "keyless"].map(|count| summary[count].as_u64().unwrap()),
        [7, 5, 2, 2, 2]
    );
    let listed = rejects(&folder, "out.csv");
    assert!(
        listed.iter().all(|[source, _, reason]| source == "b.geojsonl" && reason.contains("a.geojsonl")),
        "{listed:?}"
    );

    let images = ["once.geojsonl", "all.terrella"].map(|input| {
        folder.ok(&format!("render {input} --bare --size 500 -o map.png"));
        folder.image("map.png")
    });
    assert_alike(&images, [0.1, 0.01], "merged");
    let facts: Value = serde_json::from_slice(&folder.ok("info all.terrella --json")).unwrap();
    assert_eq!((&facts["features"], &facts["fields"]), (&json!(5), &json!([])));
}

#[test]
fn a_box_that_reads_both_ways_is_noted() {
    let folder = Folder::new();
    folder.write("box.geojsonl", lines([feature(polygon(&[&corners([-100.0, 0.0, 100.0, 9.0])]), json!({}))]));
    let output = folder.run("pack box.geojsonl -o box.terrella");
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("either way round"));
}

#[test]
fn a_row_that_would_be_repeated_without_end_is_set_aside_and_its_source_is_no_formula() {
    let (folder, crowd) = (Folder::new(), json!({ "type": "MultiPoint", "coordinates": vec![[1, 2]; 3000] }));
    let features = [feature(crowd, json!({ "essay": "a".repeat(100_000) })), point([1.0, 2.0], json!({}))];
    folder.write("=sum.geojsonl", lines(features));
    folder.ok("pack =sum.geojsonl -o a.terrella");
    let [[source, _, reason]] = &rejects(&folder, "a.terrella.rejects.csv")[..] else { panic!() };
    assert!(source == "./=sum.geojsonl" && reason.contains("--fields"), "{source}: {reason}");
}

#[test]
fn wrong_calls_leave_nothing_behind() {
    let folder = Folder::new();
    folder.write("a.csv", "id,lon,lat\n1,2,3\n");
    folder.write("empty.geojson", r#"{"type": "FeatureCollection", "features": []}"#);
    folder.write("mine.terrella.work/notes.txt", "not the job's");
    folder.fails("pack a.csv -o a.pmtiles", 2, &[".terrella"]);
    folder.fails("pack a.csv --merge-by ide -o a.terrella", 2, &["did you mean `id`"]);
    folder.fails("pack a.csv --fields id,hight -o a.terrella", 2, &["`hight`"]);
    folder.fails("pack a.csv --rejects a.csv -o a.terrella", 2, &["is an input"]);
    folder.fails("pack a.csv --rejects a.terrella.work/a.csv -o a.terrella", 2, &["removed at the end"]);
    folder.fails("pack a.csv --rejects nowhere/a.csv -o a.terrella", 1, &["nowhere", "does not exist"]);
    folder.fails("pack builtin:earth -o a.terrella", 2, &["raster"]);
    folder.fails("pack a.csv missing.shp -o a.terrella", 1, &["missing.shp"]);
    folder.fails("pack a.csv -o nowhere/a.terrella", 1, &["nowhere", "does not exist"]);
    folder.fails("pack empty.geojson -o a.terrella", 1, &["no records"]);
    folder.fails("pack a.csv -o mine.terrella", 1, &["mine.terrella.work", "move it away"]);
    assert_eq!(folder.read("mine.terrella.work/notes.txt"), b"not the job's");
}
