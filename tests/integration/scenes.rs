//! Scene files.

use terrella::Scene;

use crate::support::*;

#[test]
fn a_saved_scene_draws_the_same_map_from_anywhere() {
    let folder = Folder::new();
    folder.write("data/a \"box\".geojson", polygon(&[&corners([0.0, 0.0, 40.0, 30.0])]).to_string());
    folder.write("scenes/.keep", "");
    let options = "-p robin --center -20.5,10,5 --size 200 --fill #ff000080 --graticule 20 --tissot --edges geodesic";
    let mut command = folder.command(&format!("render {options} --save-scene scenes/map.toml -o a.png builtin:land"));
    assert!(command.arg("data/a \"box\".geojson").status().unwrap().success());
    assert!(String::from_utf8(folder.read("scenes/map.toml")).unwrap().contains("../data/a"));
    folder.ok("render scenes/map.toml -o b.png");
    assert!(folder.read("a.png") == folder.read("b.png"));

    let arguments = Scene::open(folder.path("scenes/map.toml")).unwrap().arguments().unwrap();
    assert!(folder.command("render -o c.png").args(arguments).status().unwrap().success());
    assert!(folder.read("a.png") == folder.read("c.png"));
}

#[test]
fn options_override_a_scene_and_layers_override_both() {
    let folder = Folder::new();
    let scene = "bare = true\nfill = 'red'\nbbox = [0, 0, 9, 9]\n\
        [[layer]]\ninput = 'builtin:land'\n[[layer]]\ninput = 'box.geojson'\nfill = 'blue'";
    folder.write("scene.toml", scene);
    folder.write("box.geojson", polygon(&[&corners([-40.0, -10.0, -20.0, 10.0])]).to_string());
    folder.ok("render scene.toml --fill lime -p eqc --fit world --size 360 -o map.png");
    let map = folder.image("map.png");
    assert_eq!([map.get_pixel(187, 68).0, map.get_pixel(150, 90).0], [[0, 255, 0, 255], [0, 0, 255, 255]]);
}

#[test]
fn errors_point_at_the_line_and_suggest_the_key() {
    let folder = Folder::new();
    for (text, words) in [
        ("version = 1\nprojecton = 'globe'", &["scene.toml", "line 2", "did you mean `projection`"][..]),
        ("[[layer]]\ninput = 'builtin:land'\nstroke_width = 2", &["line 3", "`stroke-width`"]),
        ("\n\nfill = 'bleu'", &["line 3", "not a colour"]),
        ("size = 100\ncenter = [0, 95]", &["line 2", "latitude"]),
        ("[[layer]]\nfill = 'red'", &["line 1", "`input`"]),
        ("[layer]\ninput = 'builtin:land'", &["line 1", "[[layer]]"]),
        ("version = 2\nnovelty = true", &["line 1", "upgrade"]),
        ("fill = #ff0000", &["line 1"]),
    ] {
        folder.write("scene.toml", text);
        folder.fails("render scene.toml -o map.png", 1, words);
    }
}

#[test]
fn a_scene_reads_the_same_however_it_is_saved() {
    let folder = Folder::new();
    let text = "# Côte\ncenter = [150, 20]\nsize = 800\n[[layer]]\ninput = 'builtin:land'\n";
    let read = |bytes: &[u8]| {
        folder.write("scene.toml", bytes);
        Scene::open(folder.path("scene.toml")).unwrap()
    };
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for variant in [windows.as_bytes(), &utf16, text.replace("[150, 20]", "'150, 20.0'").as_bytes()] {
        assert_eq!(read(variant), read(text.as_bytes()));
    }
}

/// Every later version must read this file to the same values.
#[test]
fn version_1_opens_whole() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenes/version-1.toml");
    let mut stored: toml::Table = std::fs::read_to_string(path).unwrap().parse().unwrap();
    stored["join"] = path.replace("version-1.toml", "table.csv").into();
    let mut read = toml::Table::try_from(Scene::open(path).unwrap()).unwrap();
    read.insert("version".into(), 1.into());
    assert_eq!(read, stored);
}

#[test]
fn mangled_scenes_are_errors_and_never_panics() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let original = include_bytes!("../scenes/version-1.toml");
    let outcomes = (0..500).map(|_| {
        let mut bytes = original.to_vec();
        bytes[random.usize(..original.len())] = *random.choice(b"[]=\"'-9e.,\n x\xff").unwrap();
        folder.write("scene.toml", bytes);
        Scene::open(folder.path("scene.toml")).is_err()
    });
    assert!(outcomes.filter(|&is_error| is_error).count() > 300);
}

#[test]
fn the_published_schema_is_current_and_names_every_key() {
    let schema: serde_json::Value = serde_json::from_slice(&Folder::new().ok("schema")).unwrap();
    let published: serde_json::Value = serde_json::from_str(include_str!("../../docs/scene.schema.json")).unwrap();
    assert!(schema == published, "run `terrella schema > docs/scene.schema.json`");
    let scene: toml::Table = include_str!("../scenes/version-1.toml").parse().unwrap();
    assert!(scene.keys().all(|key| schema["properties"][key].is_object()));
    let layers = scene["layer"].as_array().unwrap().iter().flat_map(|layer| layer.as_table().unwrap().keys());
    assert!(layers.into_iter().all(|key| schema["definitions"]["Layer"]["properties"][key].is_object()));
}
