//! Truncated, mutated and explosive files.

use super::xml::{GPX, KML};
use super::*;

/// Mutations of each sample. `TERRELLA_FUZZ_ROUNDS` asks for a longer run.
fn rounds() -> u64 {
    std::env::var("TERRELLA_FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap())
}

fn mutate(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let tokens: [&[u8]; 12] =
        [b"\"", b"[", b"]", b",", b"\n", b"(", b"<a>", b"1e308", b"-", b"null", "é°".as_bytes(), b"\xFF\xFF\xFF\x7F"];
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        let (span, token) = (at..bytes.len().min(at + random.usize(1..9)), tokens[random.usize(..tokens.len())]);
        match random.u8(..6) {
            0 => bytes[at] ^= 1 << random.u8(..8),
            1 => bytes[at] = random.u8(..),
            2 => bytes[span].fill(if random.bool() { 0 } else { 0xFF }),
            3 => bytes[at..].iter_mut().zip(token).for_each(|(byte, new)| *byte = *new),
            4 => drop(bytes.splice(at..at, token.iter().copied())),
            _ => drop(bytes.splice(span, token.iter().copied())),
        }
    }
}

/// Checks what [`crate::source::Features`] promises, and decodes every value.
fn assert_sound(vector: &Vector) {
    let features = &vector.features;
    assert!(features.coordinates.iter().all(|[lon, lat]| lon.is_finite() && lat.abs() <= 90.0));
    assert!(features.parts.is_sorted_by_key(|part| part.feature));
    assert_eq!(features.parts.iter().map(|part| part.range.len()).sum::<usize>(), features.coordinates.len());
    for (index, part) in features.parts.iter().enumerate() {
        assert!(!part.range.is_empty() && (part.feature as usize) < features.table.len());
        if part.shape == Shape::Hole {
            let before = &features.parts[index - 1];
            assert!(matches!(before.shape, Shape::Outer | Shape::Hole) && before.feature == part.feature);
        }
    }
    assert_eq!(features.table, features.table.clone());
}

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let topology = r#"{"type":"Topology","transform":{"scale":[1,2],"translate":[3,4]},"arcs":[[[0,0],[0,4]],[[0,4],[4,0],[-4,-4]]],
        "objects":{"a":{"type":"GeometryCollection","geometries":[{"type":"MultiPolygon","arcs":[[[0,1],[-2,-1]]],"id":1}]}}}"#;
    let curves = "id;wkt\n1;CURVEPOLYGON(COMPOUNDCURVE(CIRCULARSTRING(0 0,1 1,2 0),(2 0,0 0)))\n\
        2;01040000000200000001010000000000000000000040000000000000F03F0101000000000000000000F87F000000000000F87F\n";
    let typed = "Towns\nname;lat;lon;n\n\"a;b\";12°30' S;-1,5;1.234,5\nc;;;NA\nTotal;;;3\n";
    let files = ["parcels.geojson", "parcels.geojsonl", "parcels.csv", "parcels.fgb", "indexed.fgb", "utm.geojson"];
    let texts = [("a.json", topology), ("a.csv", curves), ("b.csv", typed), ("a.gpx", GPX), ("a.kml", KML)];
    files.map(|name| (name, fixture(name))).into_iter().chain(texts.map(|(name, text)| (name, text.into()))).collect()
}

#[test]
fn mutated_files_give_an_error_or_sound_features() {
    let mut samples = samples();
    samples.push(("a.gpkg", Input::open(&fixture_path("parcels.gpkg.gz")).unwrap().bytes().unwrap()));
    #[cfg(feature = "parquet")]
    samples.extend(["parcels.parquet", "geoarrow.parquet", "towns.parquet"].map(|name| (name, fixture(name))));
    for (name, sample) in samples {
        let mut readable = 0;
        for seed in 0..rounds() {
            let mut bytes = sample.clone();
            mutate(&mut bytes, &mut fastrand::Rng::with_seed(seed));
            let outcome =
                std::panic::catch_unwind(|| try_read(name, &bytes, &skipping()).inspect(assert_sound).is_ok());
            readable += usize::from(outcome.unwrap_or_else(|_| panic!("{name}, seed {seed}")));
        }
        assert!(readable > 0, "no mutation of {name} got past its header");
    }
}

#[test]
fn mutated_members_of_archives_give_an_error_or_sound_features() {
    for name in ["parcels.shp.zip", "utm.shp.zip", "towns.xlsx"] {
        let sound = unzipped(&fixture(name));
        for seed in 0..rounds() {
            let (mut members, mut random) = (sound.clone(), fastrand::Rng::with_seed(seed));
            mutate(&mut members[random.usize(..sound.len())].1, &mut random);
            let bytes =
                zipped(&members.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect::<Vec<_>>());
            let outcome =
                std::panic::catch_unwind(|| try_read(name, &bytes, &skipping()).inspect(assert_sound).is_ok());
            assert!(outcome.is_ok(), "{name}, seed {seed}");
        }
    }
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_pages_with_false_sizes_are_refused() {
    // The first page is a dictionary; its unpacked size is at byte 7 and its number of entries at byte 12.
    for (at, words) in [(7, "expands beyond the limit"), (12, "claims 2147483647 entries")] {
        let mut bytes = fixture("towns.parquet");
        bytes.splice(at..=at, *b"\xFE\xFF\xFF\xFF\x0F");
        assert_refused("a.parquet", bytes, &["column `name`", words]);
    }
}

#[test]
fn a_truncated_file_never_passes() {
    let mut samples = samples();
    // Lines of text have no end mark, so a cut between two of them leaves a sound file.
    samples.retain(|(name, _)| !name.ends_with(".csv") && !name.ends_with(".geojsonl"));
    samples.extend(
        ["parcels.shp.zip", "parcels.gpkg.gz", "parcels.kmz", "towns.parquet"].map(|name| (name, fixture(name))),
    );
    for (name, sample) in samples {
        for length in (0..sample.trim_ascii_end().len()).step_by(7) {
            assert!(try_read(name, &sample[..length], &skipping()).is_err(), "{name} cut to {length} bytes");
        }
    }
}

#[test]
fn deep_nesting_is_refused_or_harmless() {
    let deep = |open: &str, core: &str, close: &str| format!("{}{core}{}", open.repeat(20_000), close.repeat(20_000));
    let collections = deep(r#"{"type":"GeometryCollection","geometries":["#, "", "]}");
    assert_refused("a.json", &collections, &["nested beyond the limit"]);
    assert_refused("a.json", format!(r#"{{"type":"Topology","objects":{{"a":{collections}}}}}"#), &["nested beyond"]);
    assert_refused("a.json", format!(r#"{{"type":"Polygon","coordinates":{}}}"#, deep("[", "", "]")), &["limit"]);
    assert_refused(
        "a.tsv",
        format!("id\twkt\n1\t{}", deep("GEOMETRYCOLLECTION(", "POINT(1 2)", ")")),
        &["nested beyond"],
    );
    assert_refused("a.tsv", format!("id\twkt\n1\t{}", deep("010700000001000000", "", "")), &["nested beyond"]);
    let placemark = "<Placemark><Point><coordinates>1,2</coordinates></Point></Placemark>";
    assert_eq!(read("a.kml", deep("<Folder>", placemark, "</Folder>")).features.coordinates, [[1.0, 2.0]]);
}

#[test]
fn bombs_are_refused() {
    let blanks = vec![b' '; 1 << 20];
    assert_refused("a.json.gz", gzipped(&blanks).repeat(1000), &["expands beyond the limit"]);

    let honest = zipped(&[("a.geojson", &blanks)]);
    let claiming = |size: u32| {
        let mut zip = honest.clone();
        let directory = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        [22, directory + 24].into_iter().for_each(|at| zip[at..at + 4].copy_from_slice(&size.to_le_bytes()));
        zip
    };
    assert_refused("a.zip", claiming(1 << 30), &["expands beyond the limit"]);
    assert_refused("a.zip", claiming(100), &["archive is corrupt"]);

    let (arc, uses) = (vec!["[1,1]"; 5000].join(","), vec!["0"; 50_000].join(","));
    let topology =
        format!(r#"{{"type":"Topology","arcs":[[{arc}]],"objects":{{"a":{{"type":"LineString","arcs":[{uses}]}}}}}}"#);
    assert_refused("a.json", topology, &["expands beyond the limit"]);
}
