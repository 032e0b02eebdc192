//! GeoJSON and TopoJSON.

use super::*;

fn point(x: &str, y: &str, name: &str) -> String {
    format!(
        r#"{{"type":"Feature","properties":{{"name":"{name}"}},"geometry":{{"type":"Point","coordinates":[{x},{y}]}}}}"#
    )
}

fn collection(features: &[String]) -> String {
    format!("{{\"type\":\"FeatureCollection\",\"features\":[\n{}\n]}}", features.join(",\n"))
}

#[test]
fn ways_of_saving_give_one_result() {
    let features = [point("1", "2", "Zürich café"), point("-3.5", "4e0", "b")];
    let clean = collection(&features);
    let reordered = r#"{"bbox":[-3.5,2,1,4],"features":[
        {"geometry":{"coordinates":[1,2,null],"bbox":[1,2,1,2],"type":"Point"},"properties":{"name":"Z\u00fcrich café"},"id":7,"type":"Feature"},
        {"type":"Feature","geometry":{"type":"GeometryCollection","geometries":[{"type":"MultiPoint","coordinates":[[-3.5,4]]}]},"properties":{"name":"b"}}
        ],"crs":{"type":"name","properties":{"name":"urn:ogc:def:crs:EPSG::4326"}},"type":"FeatureCollection"}"#;
    let variants: [Vec<u8>; 7] = [
        reordered.into(),
        format!("\u{FEFF}{}", clean.replace('\n', "\r\n")).into(),
        format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        encoding_rs::WINDOWS_1252.encode(&clean).0.into(),
        features.join("\n").into(),
        format!("\x1E{}\n\x1E{}\n", features[0], features[1]).into(),
        format!("[{}]", features.join(",")).into(),
    ];
    let expected = read("a.json", &clean).features;
    assert_eq!(expected.coordinates, [[1.0, 2.0], [-3.5, 4.0]]);
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(read("a.json", variant).features, expected, "variant {index}");
    }
}

#[test]
fn a_long_stream_keeps_its_order_and_every_digit() {
    let mut random = fastrand::Rng::with_seed(1);
    let positions: Vec<_> = (0..20_000).map(|_| [random.f64() * 360.0 - 180.0, random.f64() * 180.0 - 90.0]).collect();
    let feature = |(row, [x, y]): (usize, &[f64; 2])| point(&format!("{x:e}"), &y.to_string(), &row.to_string());
    let features: Vec<_> = positions.iter().enumerate().map(feature).collect();
    let names = serde_json::to_string(&(0..20_000).map(|row| row.to_string()).collect::<Vec<_>>()).unwrap();
    for text in [collection(&features), features.join("\n")] {
        let vector = read("a.json", text);
        assert_eq!(vector.features.coordinates, positions);
        assert_eq!(column(&vector, "name"), names);
    }
    let line = serde_json::json!({ "type": "LineString", "coordinates": positions });
    assert_eq!(read("a.json", line.to_string()).features.coordinates, positions);
}

#[test]
fn damaged_features_are_refused_or_set_aside() {
    let text = collection(&[
        point("1", "2", "a"),
        point("\"x\"", "2", "b"),
        point("40", "120", "c"),
        point("5", "90.005", "d"),
    ]);
    assert_refused("a.json", &text, &["feature 2 on line 3", "--skip-bad", "2 of 4"]);
    let vector = try_read("a.json", &text, &skipping()).unwrap();
    assert_eq!(runs(&vector), [(0, Shape::Points, vec![[1.0, 2.0]]), (1, Shape::Points, vec![[5.0, 90.0]])]);
    assert_eq!(column(&vector, "name"), r#"["a","d"]"#);
    assert!(vector.rejected[1].contains("feature 3") && vector.rejected[1].contains("swapped"));
}

#[test]
fn a_broken_line_of_a_sequence_is_one_record() {
    let text = [point("1", "2", "a"), point("3", "4", "b")[..40].into(), point("5", "6", "c")].join("\n");
    assert_refused("a.ndjson", &text, &["the feature on line 2", "--skip-bad"]);
    assert_eq!(column(&try_read("a.ndjson", &text, &skipping()).unwrap(), "name"), r#"["a","c"]"#);
}

#[test]
fn faults_are_named() {
    assert_refused("a.json", collection(&[point("NaN", "2", "a")]), &["line 2, column 87", "NaN"]);
    assert_refused("a.json", r#"{"type":"Polygon","coordinates":[[0,0],[1,1]]}"#, &["nested 3 deep"]);
    assert_refused("a.json", r#"{"width":2}"#, &["no `type`"]);
    assert_refused("a.json", point("500000", "4000000", "a"), &["projected", "--crs"]);
}

const TOPOLOGY: &str = r#"{"arcs":[[[0,0],[0,4]],[[0,4],[4,0],[-4,-4]]],"transform":{"scale":[0.5,2],"translate":[10,20]},
    "objects":{"town":{"type":"Point","coordinates":[2,3]},"land":{"type":"GeometryCollection","geometries":[
        {"type":"Polygon","arcs":[[0,1]],"id":4},{"type":null},{"type":"LineString","arcs":[-1,-2]}]}},"type":"Topology"}"#;

#[test]
fn arcs_are_decoded_joined_and_reversed() {
    assert_refused("a.json", TOPOLOGY, &["several layers (land, town)"]);
    let land = try_read("a.json", TOPOLOGY, &layer("land")).unwrap();
    let (a, b, c) = ([10.0, 20.0], [10.0, 28.0], [12.0, 28.0]);
    assert_eq!(runs(&land), [(0, Shape::Outer, vec![a, b, c, a]), (2, Shape::Line, vec![b, a, c, b])]);
    assert_eq!(column(&land, "id"), "[4,null,null]");
    assert_eq!(try_read("a.json", TOPOLOGY, &layer("town")).unwrap().features.coordinates, [[11.0, 26.0]]);
    assert!(try_read("a.json", TOPOLOGY.replace("-2]", "9]"), &layer("land")).unwrap_err().contains("geometry 3"));
}
