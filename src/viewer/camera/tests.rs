use fastrand::Rng;

use super::*;
use crate::map::MARGIN;
use crate::projection::CATALOGUE;
use crate::scene::{Base, Framing, Size};
use crate::{Map, Projection, Scene};

const SIZE: UVec2 = UVec2::new(800, 600);
const MIDDLE: DVec2 = DVec2::new(400.0, 300.0);
const FRAME: f64 = 1.0 / 30.0;

fn projections() -> impl Iterator<Item = Projection> {
    CATALOGUE.iter().map(Projection::from).chain(["auto".parse().unwrap()])
}

fn pose(projection: &str, center: Center, zoom: f64) -> Pose {
    Pose::zoomed(projection.parse().unwrap(), center, zoom, SIZE, MARGIN)
}

fn map_with(framing: Framing) -> Map {
    let mut scene = Scene { framing, ..Scene::of(["builtin:cities"]).unwrap() };
    scene.setting.base = Some(Base::None);
    Map::load(&scene).unwrap()
}

fn regional(projection: Option<&str>, bbox: &str) -> Pose {
    let projection = projection.map(|name| name.parse().unwrap());
    Pose::of(&map_with(Framing { projection, bbox: bbox.parse().ok(), ..Framing::default() }), SIZE).unwrap()
}

/// Every projection from far and near, then views that start from a region or are tied to a place.
fn poses(random: &mut Rng) -> Vec<Pose> {
    let mut poses = Vec::new();
    for projection in projections() {
        for zoom in [2.0, 7.5, 40.0, 20_000.0] {
            let center = Center::new(360.0 * random.f64() - 180.0, 80.0 * random.f64() - 40.0);
            poses.push(Pose::zoomed(projection.clone(), center, zoom, SIZE, MARGIN));
        }
    }
    for projection in [None, Some("mercator"), Some("globe"), Some("lcc"), Some("auto")] {
        poses
            .extend(["-125,24,-66,50", "170,-48,-175,-33", "2.2,48.8,2.4,48.9"].map(|bbox| regional(projection, bbox)));
    }
    poses.push(pose("+proj=laea +lat_0=52 +lon_0=90 +R=6371000", Center::default(), 1.0));
    poses.push(regional(Some("EPSG:27700"), "-6,50,2,56"));
    poses
}

fn near_the_middle(random: &mut Rng) -> DVec2 {
    MIDDLE + 140.0 * DVec2::new(random.f64() - 0.5, random.f64() - 0.5)
}

fn come_to_rest(navigator: &mut Navigator) -> usize {
    let moves = |_: &usize| {
        navigator.advance(FRAME);
        navigator.is_moving()
    };
    let frames = (0..1000).take_while(moves).count();
    assert!(frames < 1000, "it never stops");
    frames
}

#[track_caller]
fn assert_at(camera: &Camera, place: DVec2, pixel: DVec2) {
    let found = camera.view().mapping().project(place);
    let context = toml::to_string(&camera.pose.framing()).unwrap();
    assert!(found.is_some_and(|found| found.distance(pixel) < 0.1), "{found:?} is not {pixel} in\n{context}");
}

#[test]
fn a_drag_holds_its_place_with_north_up() {
    let mut random = Rng::with_seed(1);
    for pose in poses(&mut random) {
        let mut navigator = Navigator::new(pose);
        let start = near_the_middle(&mut random);
        let place = navigator.camera().place_at(start).unwrap();
        navigator.grab(start, 0.0);
        for step in 1..4 {
            let pixel = near_the_middle(&mut random);
            navigator.drag_to(pixel, step.into(), false);
            assert_at(navigator.camera(), place, pixel);
            assert_eq!(navigator.camera().pose.center().roll, 0.0);
        }
    }
}

#[test]
fn a_free_drag_holds_its_place_and_rolls() {
    for projection in ["globe", "aeqd", "equal-earth", "mercator", "albers", "cassini"] {
        let mut navigator = Navigator::new(pose(projection, Center::new(30.0, 70.0), 1.5));
        let [start, end] = [MIDDLE, MIDDLE + DVec2::new(60.0, 10.0)];
        let place = navigator.camera().place_at(start).unwrap();
        navigator.grab(start, 0.0);
        navigator.drag_to(end, 1.0, true);
        assert_at(navigator.camera(), place, end);
        assert!(navigator.camera().pose.center().roll.abs() > 5.0, "{projection}");
    }
}

#[test]
fn a_drag_holds_its_place_part_way_through_a_morph() {
    let mut navigator = Navigator::new(pose("robinson", Center::new(10.0, 0.0), 1.0));
    navigator.set_morph_share(0.4);
    assert!(navigator.camera().view().is_morphing());
    let (place, end) = (navigator.camera().place_at(MIDDLE).unwrap(), MIDDLE + DVec2::new(90.0, -50.0));
    navigator.grab(MIDDLE, 0.0);
    navigator.drag_to(end, 1.0, false);
    assert_at(navigator.camera(), place, end);
}

#[test]
fn the_wheel_zooms_at_the_pointer() {
    let mut random = Rng::with_seed(2);
    for pose in poses(&mut random) {
        let (before, mut navigator) = (pose.zoom(), Navigator::new(pose));
        let pixel = near_the_middle(&mut random);
        let place = navigator.camera().place_at(pixel).unwrap();
        navigator.zoom_by(2.0, pixel);
        come_to_rest(&mut navigator);
        assert_at(navigator.camera(), place, pixel);
        assert!((navigator.camera().pose.zoom() / before - 2.0).abs() < 1e-6);
    }
}

#[test]
fn the_wheel_dives_from_the_whole_world_to_the_place_under_the_pointer() {
    let place = DVec2::new(35.0, 25.0);
    for projection in projections() {
        let mut navigator = Navigator::new(Pose::zoomed(projection, Center::default(), 1.0, SIZE, MARGIN));
        let pixel = navigator.camera().view().mapping().project(place).unwrap();
        for _ in 0..20 {
            navigator.zoom_by(1.26, pixel);
            navigator.advance(FRAME);
        }
        come_to_rest(&mut navigator);
        assert_at(navigator.camera(), place, pixel);
    }
}

#[test]
fn a_throw_glides_on_and_a_rested_pointer_does_not() {
    for (release, glides) in [(0.11, true), (0.5, false)] {
        let mut navigator = Navigator::new(pose("globe", Center::default(), 1.0));
        navigator.grab(MIDDLE, 0.0);
        navigator.drag_to(MIDDLE + DVec2::new(60.0, 0.0), 0.1, false);
        navigator.release(release);
        let before = navigator.camera().pose.center().lon;
        come_to_rest(&mut navigator);
        assert_eq!(navigator.camera().pose.center().lon < before - 10.0, glides);
    }
}

#[test]
fn a_push_moves_the_map_the_same_way_at_any_roll() {
    for roll in [0.0, 70.0, -150.0] {
        let camera = Camera::from(pose("globe", Center { lon: 20.0, lat: 50.0, roll }, 200.0));
        let (place, by) = (camera.place_at(MIDDLE).unwrap(), DVec2::new(8.0, -5.0));
        assert_at(&camera.shifted(by), place, MIDDLE + by);
    }
}

#[test]
fn a_slow_frame_does_not_swallow_a_morph() {
    let mut navigator = Navigator::new(pose("globe", Center::new(40.0, 30.0), 1.0));
    navigator.choose("robinson".parse().unwrap());
    navigator.advance(5.0);
    assert!(navigator.morph_share() < 0.05);
    assert!(come_to_rest(&mut navigator) > 20);
    assert_eq!(navigator.camera().view(), *pose("robinson", Center::new(40.0, 0.0), 1.0).view());
}

#[test]
fn an_interrupted_map_arrives_with_its_cuts_in_the_oceans() {
    let interrupted = pose("globe", Center::new(40.0, 30.0), 1.0).in_projection("igh".parse().unwrap());
    assert_eq!(interrupted.center(), Center::default());
}

#[test]
fn a_close_view_keeps_its_place_and_scale_in_another_projection() {
    for start in [pose("globe", Center::new(139.0, 35.0), 300.0), regional(None, "5,45,11,48")] {
        let place = start.view().mapping().unproject(MIDDLE).unwrap();
        for projection in projections() {
            let other = start.in_projection(projection);
            assert!((other.resolution() / start.resolution() - 1.0).abs() < 0.02, "{}", other.projection());
            // A zoomed view leans a little towards the middle of the whole map, which on a cone is not its centre.
            let pixel = other.view().mapping().project(place).unwrap();
            assert!(pixel.distance(MIDDLE) < 10.0, "{pixel} in {}", other.projection());
        }
    }
}

#[test]
fn a_framing_gives_its_view_back() {
    let (mut random, map) = (Rng::with_seed(3), map_with(Framing::default()));
    for pose in poses(&mut random) {
        let camera = Camera::from(pose).shifted(DVec2::new(31.0, -17.0)).magnified(1.3, MIDDLE, None);
        let framing = Framing { size: Some(Size { width: SIZE.x, height: Some(SIZE.y) }), ..camera.pose.framing() };
        let (view, pixel) = (map.view_with(&framing, 1).unwrap(), near_the_middle(&mut random));
        assert_at(&camera, view.mapping().unproject(pixel).unwrap(), pixel);
    }
}

#[test]
fn any_sequence_of_gestures_leaves_a_view_that_a_scene_can_hold() {
    let (mut random, map) = (Rng::with_seed(4), map_with(Framing::default()));
    let projections: Vec<_> = projections().collect();
    for start in [pose("globe", Center::new(0.0, 90.0), 1.0), regional(None, "-125,24,-66,50")] {
        let mut navigator = Navigator::new(start);
        for step in 0..600 {
            let (pixel, time) = (DVec2::new(random.f64(), random.f64()) * 1200.0 - 200.0, f64::from(step) * FRAME);
            match random.u8(..12) {
                0 => navigator.grab(pixel, time),
                1 => navigator.release(time),
                2 => navigator.zoom_by((40.0 * random.f64() - 20.0).exp2(), pixel),
                3 => navigator.choose(random.choice(&projections).unwrap().clone()),
                4 => navigator.set_morph_share(random.f64()),
                5 => navigator.resize(UVec2::new(random.u32(1..2000), random.u32(1..2000))),
                6 => navigator.push(pixel - MIDDLE),
                7 => navigator.go_to(navigator.camera().nearer().world()),
                _ => navigator.drag_to(pixel, time, random.bool()),
            }
            navigator.advance(FRAME);
            let framing = navigator.camera().nearer().framing();
            let text = toml::to_string(&framing).unwrap();
            let read = toml::from_str(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
            assert!(map.view_with(&read, 100).is_ok_and(|view| view.frame().extent.size().is_finite()), "{text}");
        }
    }
}
