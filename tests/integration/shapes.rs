//! Shapes that break map software: each as people write it, beside the boxes that it means.

use serde_json::{Value, json};
use terrella::render::{Brush, Coat, Symbols};
use terrella::{Center, Color, Drawing, Map, Scene, View};

use crate::oracle::{Boxes, Oracle, is_filled_once, is_stroked};
use crate::support::*;

const SQUARE: [f64; 4] = [10.0, 10.0, 50.0, 40.0];
const WORLD: [f64; 4] = [-180.0, -90.0, 180.0, 90.0];

fn reversed<const N: usize>(mut ring: [[f64; 2]; N]) -> [[f64; 2]; N] {
    ring.reverse();
    ring
}

fn parallel(lat: f64, start: f64) -> [[f64; 2]; 12] {
    std::array::from_fn(|step| [(start + 30.0 * step as f64 + 180.0) % 360.0 - 180.0, lat])
}

fn check(written: &Value, meant: &Boxes, outline: &Boxes) {
    let (mesh, mut random) = (mesh(written), fastrand::Rng::with_seed(7));
    static ORACLES: std::sync::LazyLock<[Oracle; 2]> =
        std::sync::LazyLock::new(|| ["eqc", "aeqd"].map(|projection| Oracle::new(projection, [160, 120])));
    for oracle in ORACLES.iter() {
        for center in [Center::default(), random_center(&mut random), random_center(&mut random)] {
            let view = oracle.view(center);
            oracle.check(&draw(Coat::Edges(mesh.clone(), HALF_BLUE), &view), center, meant, is_filled_once);
            oracle.check(&draw(Coat::Edges(mesh.clone(), THIN_BLACK), &view), center, outline, is_stroked);
        }
    }
}

macro_rules! shapes {
    ($($name:ident: [$($ring:expr),+] means $meant:expr $(, outlined as $outline:expr)?;)+) => {$(
        #[test]
        fn $name() {
            let meant: &Boxes = &$meant;
            check(&polygon(&[$(&$ring[..]),+]), meant, [meant $(, &$outline)?].last().unwrap());
        }
    )+};
}

shapes! {
    anticlockwise: [corners(SQUARE)] means [SQUARE];
    clockwise: [reversed(corners(SQUARE))] means [SQUARE];
    repeated_vertices: [corners(SQUARE).map(|corner| [corner; 3]).concat()] means [SQUARE];
    jumps_the_dateline: [corners([160.0, 20.0, -150.0, 50.0])] means [[160.0, 20.0, 210.0, 50.0]];
    runs_past_180: [corners([160.0, 20.0, 210.0, 50.0])] means [[160.0, 20.0, 210.0, 50.0]];
    wide_box: [corners([-120.0, -30.0, 130.0, 45.0])] means [[-120.0, -30.0, 130.0, 45.0]];
    band: [corners([-180.0, -20.0, 180.0, 30.0])] means [[-180.0, -20.0, 180.0, 30.0]];
    whole_world: [corners(WORLD)] means [WORLD];
    north_cap_eastward: [parallel(65.0, 15.0)] means [[-180.0, 65.0, 180.0, 90.0]];
    north_cap_westward: [reversed(parallel(65.0, 15.0))] means [[-180.0, 65.0, 180.0, 90.0]];
    south_cap: [parallel(-40.0, 0.0)] means [[-180.0, -90.0, 180.0, -40.0]];
    polar_ring: [parallel(50.0, 15.0), parallel(75.0, 200.0)] means [[-180.0, 50.0, 180.0, 75.0]];
    hole_outside_its_ring: [corners(SQUARE), corners([80.0, -30.0, 120.0, 0.0])] means [SQUARE, [80.0, -30.0, 120.0, 0.0]];
    world_with_a_hole_wound_the_same_way: [corners(WORLD), corners(SQUARE)]
        means [[-180.0, -90.0, 180.0, 10.0], [-180.0, 40.0, 180.0, 90.0], [50.0, 10.0, 370.0, 40.0]], outlined as [SQUARE];
    figure_of_eight: [[[-60.0, -40.0], [10.0, -40.0], [10.0, 40.0], [70.0, 40.0], [70.0, 5.0], [-60.0, 5.0]]]
        means [[-60.0, -40.0, 10.0, 5.0], [10.0, 5.0, 70.0, 40.0]];
}

#[test]
fn overlapping_features_are_blended_once() {
    let boxes = [SQUARE, [30.0, 20.0, 100.0, 70.0], SQUARE];
    check(&collection(boxes.map(|sides| polygon(&[&corners(sides)]))), &boxes, &boxes);
}

#[test]
fn lines_go_the_short_way_unless_they_span_the_world() {
    let lines = json!({ "type": "MultiLineString", "coordinates": [
        [[160, 30], [-160, 30]], [[-180, -20], [180, -20]], [[40, -90], [40, 90]],
    ] });
    let meant = [[160.0, 30.0, 200.0, 30.0], [-180.0, -20.0, 180.0, -20.0], [40.0, -90.0, 40.0, 90.0]];
    check(&lines, &[], &meant);
}

#[test]
fn edges_can_be_great_circles_or_planar() {
    let folder = Folder::new();
    folder.write("line.geojson", json!({ "type": "LineString", "coordinates": [[-120, 50], [120, 50]] }).to_string());
    let inked = |edges: &str, lon: u32, lat: f64| {
        folder.ok(&format!("render line.geojson --bare -p eqc --fit world --size 360x180 --edges {edges} -o map.png"));
        folder.image("map.png").get_pixel(lon + 180, (90.0 - lat) as u32)[3] > 50
    };
    // The arc's highest latitude is atan(tan 50° / cos 60°).
    assert!(inked("straight", 179, 50.0) && !inked("straight", 0, 50.0));
    assert!(inked("planar", 0, 50.0) && !inked("planar", 179, 50.0));
    assert!(inked("geodesic", 179, 67.24) && !inked("geodesic", 179, 50.0));
}

#[test]
fn a_box_that_reads_both_ways_is_reported() {
    let folder = Folder::new();
    folder.write("box.geojson", polygon(&[&corners([-120.0, -30.0, 130.0, 45.0])]).to_string());
    let output = folder.run("render box.geojson --size 64 -o map.png");
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && message.lines().count() == 1 && message.contains("winding"), "{message}");
}

/// Random rings cross themselves and each other all over, and must still fill even-odd.
#[test]
fn tangled_polygons_fill_even_odd() {
    let mut random = fastrand::Rng::with_seed(11);
    let view = View::zoomed(&"eqc".parse().unwrap(), Center::new(180.0, 0.0), 1.0, [360, 180].into(), 0.0);
    for _ in 0..20 {
        // Whole multiples of 15° make vertices coincide, edges overlap, and both lie on the octants' borders.
        let mut vertex = |_| [f64::from(random.i32(7..18)) * 15.0, f64::from(random.i32(-6..=6)) * 15.0];
        let rings = [(); 2].map(|()| Vec::from_iter((0..7).map(&mut vertex)));
        let image = draw(Coat::Edges(mesh(&polygon(&[&rings[0], &rings[1]])), HALF_BLUE), &view);
        let edges = Vec::from_iter(rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1))));
        let is_inside = |lon: f64, lat: f64| {
            let is_crossed = |(a, b): &&(&[f64; 2], &[f64; 2])| {
                (a[1] > lat) != (b[1] > lat) && lon < a[0] + (b[0] - a[0]) * (lat - a[1]) / (b[1] - a[1])
            };
            edges.iter().filter(is_crossed).count() % 2 == 1
        };
        for (x, y, pixel) in image.enumerate_pixels().step_by(7) {
            let samples = (0..100).map(|index| (f64::from(index % 10) + 0.5, f64::from(index / 10) + 0.5));
            let inside =
                samples.filter(|(dx, dy)| is_inside(f64::from(x) + dx / 10.0, 90.0 - f64::from(y) - dy / 10.0));
            let expected = 1.28 * inside.count() as f64;
            assert!((f64::from(pixel[3]) - expected).abs() < 16.0, "{rings:?} at {x}, {y}: {pixel:?}, not {expected}");
        }
    }
}

#[test]
fn a_few_markers_look_as_they_do_among_many_hidden_ones() {
    let mut random = fastrand::Rng::with_seed(1);
    let shown: Vec<_> = (0..60).map(|_| [random.f64() * 160.0 - 80.0, random.f64() * 160.0 - 80.0]).collect();
    // Markers cross every edge of the image, and the strips that it is composed in.
    let view = View::zoomed(&"globe".parse().unwrap(), Default::default(), 1.4, [250, 300].into(), 0.0);
    let earth = Map::load(&Scene::of(["builtin:earth"]).unwrap()).unwrap().drawing();
    let brush = Brush { fill: Color::hex(0xff000080), stroke: Color::hex(0x0000ffff), stroke_width: 1.5 };
    let coats = |hidden: usize| {
        let places = [shown.clone(), vec![[180.0, 0.0]; hidden]].concat();
        let symbols = places.iter().zip(0..).map(|(place, nth)| (*place, brush.fill, (nth % 20) as f32));
        let symbols = Coat::Symbols(Symbols::new(symbols).into(), brush, 1.5);
        [Coat::Markers(mesh(&json!({ "type": "MultiPoint", "coordinates": places })), brush, 6.3), symbols]
    };
    for below in [Default::default(), earth] {
        let [few, many] = [0, 9000].map(|hidden| {
            let coats = below.coats.iter().cloned().chain(coats(hidden)).collect();
            pixels(&Drawing { coats, ..below.clone() }, &view)
        });
        assert!(ink(&few) > 5000.0 && few == many);
    }
}
