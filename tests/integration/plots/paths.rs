//! Plots of lines and areas, held to the renderer's picture of the same features.

use image::RgbaImage;
use serde_json::json;
use terrella::scene::Partition;
use terrella::{Map, Scene};

use super::{plotted, scene, with_workers};
use crate::support::*;

/// The pixels that one image covers and of which the other has no trace within a pixel.
fn strays(one: &RgbaImage, other: &RgbaImage, is_covered: fn(u8) -> bool) -> usize {
    let has_trace = |x: u32, y: u32| {
        let around = (0..9).map(|step| ((x + step % 3).wrapping_sub(1), (y + step / 3).wrapping_sub(1)));
        around.filter_map(|(x, y)| other.get_pixel_checked(x, y)).any(|near| !is_covered(255 - near[3]))
    };
    one.enumerate_pixels().filter(|(x, y, pixel)| is_covered(pixel[3]) && !has_trace(*x, *y)).count()
}

/// Each has ink within a pixel of wherever the other has much, and likewise is clear.
pub(super) fn assert_alike(plot: &RgbaImage, drawn: &RgbaImage, what: &str) {
    let tests: [fn(u8) -> bool; 2] = [|alpha| alpha > 225, |alpha| alpha < 30];
    let strays = tests.map(|is_covered| strays(plot, drawn, is_covered) + strays(drawn, plot, is_covered));
    assert!(ink(drawn) > 500.0 && strays == [0, 0], "{what}: {strays:?}");
    assert!((ink(plot) / ink(drawn) - 1.0).abs() < 0.05, "{what}: {} for {}", ink(plot), ink(drawn));
}

fn picture(scene: &Scene) -> RgbaImage {
    let map = Map::load(scene).unwrap();
    pixels(&map.drawing(), &map.view().unwrap())
}

/// Areas and lines that cross the dateline, hold a pole, and have holes, with small ones between.
fn write_shapes(folder: &Folder) {
    let mut random = fastrand::Rng::with_seed(1);
    let cap = Vec::from_iter((0..12).map(|step| [f64::from(step) * 30.0 - 180.0, -70.0]));
    let mut shapes = vec![
        polygon(&[&corners([150.0, 10.0, 200.0, 50.0]), &corners([170.0, 20.0, 185.0, 30.0])]),
        polygon(&[&corners([160.0, -40.0, 180.0, -10.0])]),
        polygon(&[&corners([-180.0, -40.0, -150.0, -10.0])]),
        polygon(&[&cap]),
        json!({ "type": "LineString", "coordinates": [[100, 60], [-170, 70], [-60, 60]] }),
    ];
    for _ in 0..60 {
        let [lon, lat] = [random.f64() * 280.0 - 140.0, random.f64() * 110.0 - 60.0];
        shapes.push(polygon(&[&corners([lon, lat, lon + 6.0, lat + 5.0])]));
    }
    let feature = |geometry| format!("{}\n", json!({ "type": "Feature", "properties": {}, "geometry": geometry }));
    folder.write("shapes.geojsonl", String::from_iter(shapes.into_iter().map(feature)));
}

#[test]
fn areas_and_lines_are_where_the_renderer_draws_them_at_any_rotation() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(2));
    write_shapes(&folder);
    for (index, projection) in ["eqc", "eqearth", "globe", "aeqd", "igh", "merc"].into_iter().enumerate() {
        let center = if index == 0 { Default::default() } else { random_center(&mut random) };
        for (plot, style) in [("shapes", "fill = 'red'; stroke = 'none'"), ("lines", "fill = 'none'; stroke-width = 2")]
        {
            let size = if index == 0 { "1100x550" } else { "400x260" };
            let options = format!("projection = '{projection}'; size = '{size}'; {style}");
            let mut scene = scene(&folder, &["shapes.geojsonl"], &options);
            scene.framing.center = Some(center);
            let drawn = picture(&scene);
            scene.reading.plot = Some(plot.into());
            assert_alike(&picture(&scene), &drawn, &format!("{plot} in {projection}"));
        }
    }
}

#[test]
fn an_ocean_is_not_turned_inside_out() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(3));
    let world = corners([-180.0, -90.0, 180.0, 90.0]);
    let islands = [corners([-30.0, -40.0, 40.0, 30.0]), corners([120.0, 50.0, 170.0, 80.0])];
    folder.write("ocean.geojson", polygon(&[&world, &islands[0], &islands[1]]).to_string());
    let names = ["eqc", "globe", "aeqd", "igh", "merc", "laea"];
    for (index, projection) in names.into_iter().chain(names).enumerate() {
        let options = format!("projection = '{projection}'; size = '160x120'; fill = 'red'; stroke = 'none'");
        let mut scene = scene(&folder, &["ocean.geojson"], &options);
        scene.framing.center = Some(if index < names.len() { Default::default() } else { random_center(&mut random) });
        let drawn = picture(&scene);
        scene.reading.plot = Some("shapes".into());
        assert_alike(&picture(&scene), &drawn, &format!("{projection}, {index}"));
    }
}

#[test]
fn pictures_do_not_depend_on_the_strategy_the_chunks_or_the_threads() {
    let folder = Folder::new();
    write_shapes(&folder);
    for (plot, strategy) in [("shapes", Partition::Input), ("lines", Partition::Space), ("scatter", Partition::Input)] {
        let mut scene =
            scene(&folder, &["shapes.geojsonl"], &format!("plot = '{plot}'; size = '1100x200'; center = 120"));
        let usual = picture(&scene);
        scene.reading.partition = Some(strategy);
        let (map, view) = plotted(&scene, &with_workers(4, 500));
        assert!(ink(&usual) > 50.0 && usual == pixels(&map.drawing(), &view), "{plot}");
    }
}

#[test]
fn a_vector_map_is_written_with_no_more_detail_than_shows() {
    let folder = Folder::new();
    // A disc of sectors that share their sides, with 20,000 positions round its rim.
    let rim = |step: u32| {
        <[f64; 2]>::from(40.0 * glam::DVec2::from_angle(f64::from(step % 20_000) / 20_000.0 * std::f64::consts::TAU))
    };
    let sector =
        |nth: u32| polygon(&[&Vec::from_iter([[0.0; 2]].into_iter().chain((nth * 2500..=nth * 2500 + 2500).map(rim)))]);
    folder.write("disc.geojson", collection((0..8).map(sector)).to_string());
    let scene = "disc.geojson --bare --projection eqc --size 1100x300 --center -127 --fill #0000ff80";
    folder.ok(&format!("render {scene} --plot shapes -o plot.svg"));
    folder.ok(&format!("render {scene} -o drawn.png"));
    let svg = folder.read("plot.svg");
    assert!(svg.len() < 4000 && !String::from_utf8_lossy(&svg).contains("<image"), "{} bytes", svg.len());
    assert_alike(&crate::sheets::drawn_svg(&svg, (1100, 300)), &folder.image("drawn.png"), "the SVG");
}
