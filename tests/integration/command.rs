//! The commands, as a user runs them.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

fn json_of(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

#[test]
fn the_world_needs_no_input_and_is_the_same_each_time() {
    let folder = Folder::new();
    for name in ["png", "jpg", "webp", "tif"] {
        folder.ok(&format!("render builtin:earth builtin:countries builtin:cities --size 300 -o a.{name}"));
        folder.ok(&format!("render builtin:earth builtin:countries builtin:cities --size 300 -o b.{name}"));
        assert!(folder.read(&format!("a.{name}")) == folder.read(&format!("b.{name}")));
    }
    folder.ok("render --size 300 --scale 2 -o world.png");
    let world = folder.image("world.png");
    assert_eq!((world.dimensions(), world.get_pixel(0, 0).0), ((600, 300), [255; 4]));
}

#[test]
fn both_back_ends_of_the_software_driver_agree() {
    let folder = Folder::new();
    for adapter in ["vulkan", "gl"] {
        folder.ok(&format!(
            "render builtin:countries builtin:cities --center 150,20 --size 400 --adapter {adapter} -o {adapter}.png"
        ));
    }
    folder.ok("diff vulkan.png gl.png");
}

#[test]
fn the_frame_follows_the_data_across_the_dateline() {
    let folder = Folder::new();
    // With a fifth corner it is not a box, which could be read either way round.
    let ring = [&corners([176.0, -20.0, -178.0, -15.0])[..], &[[176.0, -17.0]]].concat();
    folder.write("fiji.geojson", polygon(&[&ring]).to_string());
    let share = |options: &str| {
        folder.ok(&format!("render {options} --bare --fill black --size 200 -o map.png"));
        let image = folder.image("map.png");
        ink(&image) / f64::from(image.width() * image.height())
    };
    assert!(share("fiji.geojson") > 0.9 && share("--fit fiji.geojson -p mercator") > 0.95);
    assert!(share("fiji.geojson --fit world") < 0.01 && share("fiji.geojson --center -170") < 0.01);
    assert!((share("fiji.geojson -p eqc --bbox 176,-20,-172,-15") - 0.5).abs() < 0.02);
}

#[test]
fn land_is_beneath_the_inputs_unless_they_cover_it() {
    let folder = Folder::new();
    folder.write("city.geojson", json!({ "type": "Point", "coordinates": [0, 51] }).to_string());
    let sahara = |options: &str| {
        folder.ok(&format!("render {options} -p eqc --fit world --size 360x180 --sphere red -o map.png"));
        folder.image("map.png").get_pixel(187, 68).0
    };
    assert_ne!(sahara("city.geojson"), [255, 0, 0, 255]);
    assert_eq!(sahara("city.geojson --base none"), [255, 0, 0, 255]);
    assert_eq!(sahara("builtin:land --fill none"), [255, 0, 0, 255]);
}

#[test]
fn an_image_wider_than_any_texture_is_read_and_written() {
    let folder = Folder::new();
    let stripes = image::GrayImage::from_fn(17_000, 8500, |x, _| [if x / 1000 % 2 == 0 { 0 } else { 255 }].into());
    stripes.save(folder.path("wide.png")).unwrap();
    folder.ok("render wide.png --bare -p eqc --extent -20015114,0,20015114,20000 --size 17000x8 -o map.png");
    let map = folder.image("map.png");
    assert!((0..17_000).all(|x| map.get_pixel(x, 4)[0].abs_diff(stripes.get_pixel(x, 0)[0]) < 32));
}

#[test]
fn a_wrong_call_exits_with_2_and_says_what_to_do() {
    let folder = Folder::new();
    for (options, words) in [
        ("--fill bleu", &["bleu", "colour"][..]),
        ("-p robinsen", &["did you mean `robinson`"]),
        ("--center 20,150", &["longitude comes first"]),
        ("--size 0", &["--size"]),
        ("--size 100000 --scale 3", &["131072"]),
        ("--bbox 0,50,10,40", &["south below north"]),
        ("--bbox 0,0,9,9 --fit", &["only one"]),
        ("--stroke-width -1", &["stroke-width"]),
        ("--radius nan", &["radius"]),
        ("--graticule 0", &["0.1"]),
        ("--extent 0,0,1e-9,1e-9", &["widen"]),
        ("builtin:citys", &["did you mean `cities`"]),
    ] {
        folder.fails(&format!("render {options} -o map.png"), 2, words);
    }
    folder.fails("render -o map.bmp", 2, &[".png"]);
}

#[test]
fn a_bad_file_exits_with_1_and_is_named() {
    let folder = Folder::new();
    folder.write("cut.geojson", r#"{"type": "Point", "coordinates": [1,"#);
    image::RgbImage::new(30, 20).save(folder.path("photo.png")).unwrap();
    folder.fails("render missing.shp -o map.png", 1, &["missing.shp"]);
    folder.fails("render cut.geojson -o map.png", 1, &["cut.geojson", "line 1"]);
    folder.fails("render photo.png -o map.png", 1, &["photo.png", "2:1"]);
    folder.fails("render -o nowhere/map.png", 1, &["nowhere"]);
    folder.fails("render --adapter voodoo -o map.png", 1, &["voodoo"]);
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::new();
    image::RgbImage::new(40, 20).save(folder.path("world.png")).unwrap();
    folder.write("scene.toml", "[[layer]]\ninput = 'world.png'");
    let before = folder.read("world.png");
    folder.fails("render world.png -o ./world.png", 2, &["is an input"]);
    folder.fails("render scene.toml -o world.png", 2, &["is an input"]);
    folder.fails("render scene.toml --save-scene scene.toml -o map.png", 2, &["is an input"]);
    assert_eq!(folder.read("world.png"), before);
}

#[test]
fn with_no_driver_the_error_says_what_to_install() {
    let mut command = Folder::new().command("doctor");
    let nothing =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"].map(|name| (name, "/nonexistent"));
    let output = command.current_dir("/").envs(nothing).output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("mesa-vulkan-drivers"));
}

fn project(options: &str, input: &str) -> (Option<i32>, String) {
    let folder = Folder::new();
    let mut command = folder.command(&format!("project {options}"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn project_converts_lines_both_ways() {
    let forward = project("-p globe --center -30", "\u{feff}0 0\r\n\r\n170, 10\r\n");
    assert_eq!(forward, (Some(0), "3185504.4000 0.0000\nnan nan\n".into()));
    let back = project("-p globe --center -30 --inverse", "3185504.4 0\n9e6 0\n");
    assert_eq!(back, (Some(0), "0.000000000 0.000000000\nnan nan\n".into()));
    let (code, message) = project("", "0 0\nten 20\n");
    assert!(code == Some(1) && message.contains("line 2"), "{message}");
}

#[test]
fn info_projections_and_doctor_speak_json() {
    let folder = Folder::new();
    let countries = json_of(&folder.ok("info builtin:countries --json"));
    assert_eq!((&countries["features"], &countries["crs"]), (&json!(241), &json!("EPSG:4326")));
    assert_eq!(json_of(&folder.ok("info builtin:earth --json"))["width"], 5400);
    assert_eq!(json_of(&folder.ok("projections --json"))[0]["name"], "eqearth");
    assert!(json_of(&folder.ok("doctor --json"))["adapter"]["name"].is_string());
}

#[test]
fn diff_exits_with_1_and_a_picture() {
    let folder = Folder::new();
    folder.ok("render --size 120 -o a.png");
    folder.ok("render --size 120 --center 3 -o b.png");
    folder.ok("diff a.png a.png");
    folder.ok("diff a.png b.png --max-pixels 7200");
    assert_eq!(folder.names(), ["a.png", "b.png"]);
    assert_eq!(folder.run("diff a.png b.png").status.code(), Some(1));
    assert_eq!(folder.image("b.diff.png").width(), 120);
}
