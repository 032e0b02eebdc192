//! Morphs, spins and tours.

use glam::DVec2;
use image::RgbaImage;
use terrella::projection::CATALOGUE;
use terrella::render::Coat;
use terrella::{Center, Drawing, Map, Scene, View};

use crate::support::*;

const SIZE: [u32; 2] = [160, 100];
const FRAME_BYTES: usize = 4 * 160 * 100;

/// Between 0 and 255.
fn mean_change(a: &RgbaImage, b: &RgbaImage) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

fn everything() -> Drawing {
    let mut scene = Scene::of(["builtin:earth", "builtin:countries", "builtin:cities"]).unwrap();
    (scene.style.fill, scene.style.radius) = (Some("#ff800080".parse().unwrap()), Some(0.6));
    Map::load(&scene).unwrap().drawing()
}

#[test]
fn a_morph_has_no_jump_at_its_ends_or_between() {
    const STEPS: u32 = 40;
    let (drawing, mut random) = (everything(), fastrand::Rng::with_seed(1));
    let tour = ["ortho", "eqearth", "merc", "aeqd", "nsper", "igh", "lcc", "stere", "tmerc", "healpix"];
    for pair in tour.windows(2) {
        let center = random_center(&mut random);
        let [from, to] = [pair[0], pair[1]].map(|projection| whole(projection, center, SIZE));
        let at = |share: f64| pixels(&drawing, &from.morphed(&to, share));
        for (end, beside) in [(0.0, 1e-5), (1.0, 1.0 - 1e-5)] {
            let change = mean_change(&at(end), &at(beside));
            assert!(change < 0.6, "{pair:?} pops by {change} at {end}");
        }
        // A flash or a pop changes one step far more than those beside it.
        let frames = Vec::from_iter(
            (0..=STEPS).map(|step| at(terrella::scene::Ease::InOut.at(f64::from(step) / f64::from(STEPS)))),
        );
        let changes = Vec::from_iter(frames.windows(2).map(|frames| mean_change(&frames[0], &frames[1])));
        for (step, near) in changes.windows(3).enumerate() {
            assert!(near[1] < 12.0 && near[1] < 0.7 * (near[0] + near[2]) + 0.3, "{pair:?} at {step}: {changes:?}");
        }
    }
}

#[test]
fn in_a_morph_the_layers_stay_together_and_fill_the_map() {
    let world = mesh(&polygon(&[&corners([-180.0, -90.0, 180.0, 90.0])]));
    let place = DVec2::new(35.0, 20.0);
    let spot = mesh(&polygon(&[&corners([33.0, 18.0, 37.0, 22.0])]));
    let point = mesh(&serde_json::json!({ "type": "Point", "coordinates": place.to_array() }));
    for (from, to) in [("ortho", "eqearth"), ("aeqd", "merc"), ("igh", "lcc")] {
        let [from, to] = [from, to].map(|projection| whole(projection, Center::new(10.0, 30.0), [400, 300]));
        for share in [0.01, 0.3, 0.5, 0.9] {
            let view = from.morphed(&to, share);
            let filled = draw(Coat::Edges(world.clone(), HALF_BLUE), &view);
            assert!(mean_change(&filled, &draw(Coat::Sphere(HALF_BLUE), &view)) < 0.05);
            let pixel = view.mapping().project(place).unwrap();
            for coat in [Coat::Edges(spot.clone(), HALF_BLUE), Coat::Markers(point.clone(), HALF_BLUE, 3.0)] {
                assert!(centroid(&draw(coat, &view)).distance(pixel) < 0.2);
            }
        }
    }
}

#[test]
fn every_pair_of_projections_starts_and_ends_where_its_stills_do() {
    let center = Center::new(20.0, 10.0);
    let views = Vec::from_iter(CATALOGUE.iter().map(|entry| whole(entry.name, center, SIZE)));
    let places = [[25.0, 15.0], [-10.0, 35.0], [50.0, -20.0]].map(DVec2::from);
    for (from, to) in views.iter().flat_map(|from| views.iter().map(move |to| (from, to))) {
        let begun = from.morphed(to, 1e-6);
        for place in places {
            let moved = begun.mapping().project(place).unwrap().distance(from.mapping().project(place).unwrap());
            assert!(moved < 0.05, "{} to {} jumps {moved} px", from.frame().projection, to.frame().projection);
        }
    }
}

#[test]
fn auto_changes_continuously_with_zoom_and_place() {
    let auto = "auto".parse().unwrap();
    let view = |lat: f64, zoom: f64| View::zoomed(&auto, Center::new(10.0, lat), zoom, [800, 500].into(), 0.02);
    let assert_near = |a: &View, b: &View, what: String| {
        for pixel in [[250.0, 150.0], [560.0, 340.0], [400.0, 250.0]].map(DVec2::from) {
            let moved = b.mapping().project(a.mapping().unproject(pixel).unwrap()).unwrap().distance(pixel);
            assert!(moved < 3.5, "{what}: {moved} px");
        }
    };
    let mut names = std::collections::BTreeSet::new();
    for lat in [0.0, 20.0, -45.0, 60.0, 88.0] {
        for zoom in (0..420).map(|step| 1.01_f64.powi(step)) {
            assert_near(&view(lat, zoom), &view(lat, zoom * 1.005), format!("zoom {zoom} at {lat}"));
            names.insert(view(lat, zoom).frame().projection.entry().name);
        }
    }
    for lat in (-890..890).map(|step| f64::from(step) / 10.0) {
        assert_near(&view(lat, 12.0), &view(lat + 0.05, 12.0), format!("latitude {lat}"));
    }
    assert_eq!(Vec::from_iter(names), ["aea", "hammer", "laea", "stere"]);
}

fn frames(folder: &Folder, options: &str) -> Vec<Vec<u8>> {
    folder.ok(&format!("animate --size 160x100 {options} -o -")).chunks(FRAME_BYTES).map(<[u8]>::to_vec).collect()
}

fn still(folder: &Folder, options: &str) -> Vec<u8> {
    folder.ok(&format!("render --size 160x100 {options} -o still.png"));
    folder.image("still.png").into_raw()
}

#[test]
fn the_first_and_last_frames_are_the_stills() {
    let folder = Folder::new();
    let frames = frames(&folder, "--morph globe,mercator --center 20,10 --frames 5 --no-loop");
    assert_eq!(frames.len(), 5);
    assert!(
        frames[0] == still(&folder, "-p globe --center 20,10")
            && frames[4] == still(&folder, "-p mercator --center 20,10")
    );
}

#[test]
fn a_loop_comes_back_and_doubles_no_frame() {
    let folder = Folder::new();
    let frames = frames(&folder, "--morph globe,mercator --frames 6 --loop");
    assert!(frames[3] == still(&folder, "-p mercator"));
    assert!((0..6).all(|frame| frames[frame] != frames[(frame + 1) % 6]));
}

#[test]
fn the_globe_spins_the_way_the_earth_turns() {
    let folder = Folder::new();
    let frames = frames(&folder, "-p globe --center 100,20 --spin 360 --frames 4 --loop");
    assert!(frames[1] == still(&folder, "-p globe --center 10,20"));
}

#[test]
fn holds_rest_at_each_stop() {
    let folder = Folder::new();
    let frames = frames(&folder, "--morph globe,mercator --duration 2 --fps 5 --hold 0.5");
    let moves = Vec::from_iter(frames.windows(2).map(|pair| u8::from(pair[0] != pair[1])));
    assert_eq!(moves, [0, 0, 1, 1, 1, 1, 1, 0, 0]);
    folder.fails("animate --morph globe,mercator --duration 1 --hold 1 -o a.gif", 2, &["holds"]);
}

#[test]
fn a_tour_flies_the_short_way_and_draws_back_to_do_so() {
    let folder = Folder::new();
    let tour =
        "projection = 'globe'\n[[keyframe]]\ncenter = [170, 0]\nzoom = 50\n[[keyframe]]\ntime = 1\ncenter = [-150, 0]";
    folder.write("tour.toml", tour);
    let timeline = Map::load(&Scene::open(folder.path("tour.toml")).unwrap()).unwrap().timeline((false, 11.0)).unwrap();
    let [start, middle, end] = [0, 5, 10].map(|frame| timeline.view(frame).frame().clone());
    assert_eq!((timeline.frames, start.center.lon, end.center.lon), (11, 170.0, -150.0));
    assert!((middle.center.lon + 170.0).abs() < 1e-6 && middle.extent.size().x > 3.0 * start.extent.size().x);
}

#[test]
fn each_format_is_written_with_all_its_frames() {
    let folder = Folder::new();
    for name in ["a.gif", "a.apng", "a.mp4", "a.webm"] {
        folder.ok(&format!("animate -p globe --frames 5 --size 75x51 --background none -o {name}"));
        let mut probe = std::process::Command::new("ffprobe");
        probe.args("-v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0".split(' '));
        assert_eq!(
            String::from_utf8_lossy(&probe.arg(folder.path(name)).output().unwrap().stdout).trim(),
            "5",
            "{name}"
        );
    }
    folder.ok("animate --frames 2 --size 64 -o frames/%03d.png");
    assert_eq!(folder.image("frames/001.png").width(), 64);
}

#[test]
fn a_missing_ffmpeg_is_reported_before_any_work() {
    let output = Folder::new().command("animate missing.shp -o a.mp4").env("PATH", "").output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("ffmpeg"));
}

#[cfg(unix)]
#[test]
fn an_interrupted_animation_leaves_no_file() {
    let folder = Folder::new();
    let mut process = folder.command("animate --frames 100000 --size 64 -o spin.apng").spawn().unwrap();
    while folder.names().is_empty() && process.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", process.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!((process.wait().unwrap().code(), folder.names()), (None, Vec::new()));
}

#[test]
fn numbered_frames_replace_no_input_and_never_run_on_into_older_ones() {
    let folder = Folder::new();
    folder.ok("animate --bare --frames 3 --size 64x32 -o %d.png");
    let before = folder.read("1.png");
    folder.fails("animate 1.png --frames 3 --size 64x32 -o %d.png", 2, &["1.png", "is an input"]);
    folder.fails("animate --frames 2 --size 64x32 -o %d.png", 1, &["2.png", "older frames"]);
    assert_eq!(folder.read("1.png"), before);
}
