//! The file: what was released goes on opening, and what is damaged says so.

use serde_json::json;
use terrella::pack::Pack;

use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/packs");

/// It is never made again. Its images were drawn from its source, by `make.py` beside it.
#[test]
fn the_pack_of_version_1_opens() {
    let (folder, path) = (Folder::new(), format!("{FIXTURES}/version-1.terrella"));
    let facts: Value =
        serde_json::from_slice(&folder.command("info --json").arg(&path).output().unwrap().stdout).unwrap();
    let fields = [("name", "text"), ("floors", "integer"), ("share", "number"), ("open", "boolean"), ("built", "date")];
    assert_eq!(facts["fields"], json!(fields.map(|(name, kind)| json!({ "name": name, "type": kind }))));
    assert_eq!(facts["features"], 6003);

    let views = std::fs::read_to_string(format!("{FIXTURES}/views.txt")).unwrap();
    assert_eq!(views.lines().count(), 4);
    for (name, options) in views.lines().filter_map(|line| line.split_once(' ')) {
        assert!(folder.command(&format!("render {options} -o map.png")).arg(&path).status().unwrap().success());
        let kept = image::open(format!("{FIXTURES}/{name}.png")).unwrap().into_rgba8();
        assert_alike(&[kept, folder.image("map.png")], [0.75, 0.05], name);
    }
    let map = Map::load(&bare(&path, &Style::default())).unwrap();
    let picked = map.pick(&near(&map, [-179.5, -17.0], 100.0), 0, [150.0; 2].into(), 2.0).unwrap();
    let values = Vec::from_iter(picked.attributes.iter().map(|(_, value)| value.as_str()));
    assert_eq!((picked.feature, values), (6002, vec!["Ōra 灯台", "-3", "0.1", "true", "1999-12-31"]));
}

#[test]
fn a_newer_version_and_damage_are_clear_errors() {
    let (folder, sound) = (Folder::new(), PACKED.read("towns.terrella"));
    let changed = |at: usize, bits: u8| [&sound[..at], &[sound[at] ^ bits], &sound[at + 1..]].concat();
    let cases: [(Vec<u8>, &[&str]); 7] = [
        (changed(8, 3), &["version 1, not 2", "upgrade"]),
        (changed(20, 1), &["header is damaged"]),
        (changed(60, 1), &["the cell at byte 48 is damaged", "checksum"]),
        (changed(sound.len() - 9, 1), &["the index at byte", "checksum"]),
        (sound[..sound.len() / 2].to_vec(), &["cut short"]),
        (b"<html>".to_vec(), &["does not begin as a pack does"]),
        (Vec::new(), &["does not begin as a pack does"]),
    ];
    for (bytes, words) in cases {
        folder.write("bad.terrella", bytes);
        // The filter has every leaf read.
        folder.fails(
            "render bad.terrella --where height>40 --size 64 -o map.png",
            1,
            &[&["bad.terrella"], words].concat(),
        );
    }
}

#[test]
fn one_point_is_framed_as_in_its_source() {
    let folder = packed([point([1.0, 2.0], json!({}))]);
    assert_alike(&render_both(&folder, "--size 100"), [0.02, 0.001], "one point");
}

#[test]
fn it_says_what_it_holds_after_reading_little() {
    let pack = Pack::open(PACKED.path("towns.terrella")).unwrap();
    assert_eq!((pack.facts().features, pack.facts().points), (14_012, 0));
    let source = Map::load(&Scene::of([PACKED.path("towns.geojsonl")]).unwrap()).unwrap().region().unwrap();
    let bounds = [source.west, source.south, source.east, source.north];
    assert!(bounds.iter().zip(pack.facts().bounds).all(|(own, packed)| (own - packed).abs() < 1e-6));
    assert!(pack.bytes_read() < 4000, "{}", pack.bytes_read());
}
