//! Packs, held to the maps that their sources draw.

mod dirty;
mod drawing;
mod fields;
mod file;
mod filters;
mod jobs;
#[cfg(feature = "http")]
mod web;
mod window;

use std::f64::consts::{PI, TAU};
use std::path::Path;
use std::sync::LazyLock;

use image::RgbaImage;
use serde_json::{Value, json};
use terrella::scene::{Framing, Style};
use terrella::{Center, Color, Map, Scene, View};

use crate::support::{Folder, ink, pixels, polygon};

/// At a corner of the cube, on the dateline, and far north; the last is a hamlet.
const TOWNS: [([f64; 2], usize); 4] =
    [([45.0, 35.2644], 7000), ([180.0, -16.8], 4000), ([15.6, 78.2], 3000), ([-70.0, -30.0], 12)];

/// Of a pack, in degrees. Footprints lie on it, so that rounding hides no other difference from their source.
const GRID: f64 = 360.0 / (1 << 30) as f64;

/// `towns.geojsonl`, and `towns.terrella` made of it.
static PACKED: LazyLock<Folder> = LazyLock::new(|| {
    let folder = Folder::new();
    folder.write("towns.geojsonl", lines(buildings()));
    folder.ok("pack towns.geojsonl -o towns.terrella");
    folder
});

fn feature(geometry: Value, properties: Value) -> Value {
    json!({ "type": "Feature", "geometry": geometry, "properties": properties })
}

fn lines(features: impl IntoIterator<Item = Value>) -> String {
    features.into_iter().map(|feature| format!("{feature}\n")).collect()
}

/// `data.geojsonl`, and `data.terrella` made of it.
fn packed(features: impl IntoIterator<Item = Value>) -> Folder {
    let folder = Folder::new();
    folder.write("data.geojsonl", lines(features));
    folder.ok("pack data.geojsonl -o data.terrella");
    folder
}

fn point(place: [f64; 2], properties: Value) -> Value {
    feature(json!({ "type": "Point", "coordinates": place }), properties)
}

/// Of `render` with some options, from `data.geojsonl` and from `data.terrella`.
fn render_both(folder: &Folder, options: &str) -> [RgbaImage; 2] {
    ["geojsonl", "terrella"].map(|kind| {
        folder.ok(&format!("render data.{kind} {options} -o {kind}.png"));
        folder.image(&format!("{kind}.png"))
    })
}

/// Footprints of 10 to 40 m within a few kilometres of each town. The nth has the `id` n.
fn buildings() -> Vec<Value> {
    let mut random = fastrand::Rng::with_seed(9);
    let middles = TOWNS.into_iter().flat_map(|(middle, count)| std::iter::repeat_n(middle, count));
    let building = |(id, [lon, lat]): (usize, [f64; 2])| {
        let [east, north] = [(); 2].map(|()| 0.03 * (random.f64() - random.f64()));
        let (angle, radius) = (PI * random.f64(), 5e-5 + 1.5e-4 * random.f64());
        let corner = |turn: f64| {
            let place = [lon + east + radius * (angle + turn).cos(), lat + north + radius * (angle + turn).sin()];
            place.map(|degrees| (degrees / GRID).round() * GRID)
        };
        let kind = if id == 3333 { "hospital" } else { ["house", "shop", "school"][id % 3] };
        feature(
            polygon(&[&[0.0, 1.0, PI, PI + 1.0].map(corner)]),
            json!({ "id": id, "height": random.u8(3..80), "kind": kind }),
        )
    };
    middles.enumerate().map(building).collect()
}

/// A ring with a ragged edge.
fn coast([lon, lat]: [f64; 2], radius: f64, vertices: usize) -> Vec<[f64; 2]> {
    let vertex = |nth: usize| {
        let angle = TAU * nth as f64 / vertices as f64;
        let reach = radius * (1.0 + 0.1 * (7.0 * angle).sin() + 0.004 * (301.0 * angle).sin());
        [lon + reach * angle.cos(), lat + reach * angle.sin()]
    };
    (0..vertices).map(vertex).collect()
}

fn summary(folder: &Folder, arguments: &str) -> Value {
    let printed = String::from_utf8(folder.ok(&format!("pack {arguments} --json"))).unwrap();
    serde_json::from_str(printed.lines().next_back().unwrap()).unwrap()
}

fn filled(fill: u32, stroke: u32) -> Style {
    Style { fill: Some(Color::hex(fill)), stroke: Some(Color::hex(stroke)), ..Style::default() }
}

fn bare(input: impl AsRef<Path>, style: &Style) -> Scene {
    let mut scene = Scene { style: style.clone(), ..Scene::of([input]).unwrap() };
    scene.setting.bare = Some(true);
    scene
}

/// The maps of `NAME.geojsonl` and of `NAME.terrella`.
fn both(folder: &Folder, name: &str, style: &Style, condition: Option<&str>) -> [Map; 2] {
    ["geojsonl", "terrella"].map(|extension| {
        let mut scene = bare(folder.path(&format!("{name}.{extension}")), style);
        scene.reading.r#where = condition.map(|text| text.parse().unwrap());
        Map::load(&scene).unwrap()
    })
}

/// A globe of 300 pixels, enlarged round a place.
fn near(map: &Map, [lon, lat]: [f64; 2], zoom: f64) -> View {
    let (projection, center) = ("globe".parse().ok(), Some(Center::new(lon, lat)));
    let framing = Framing { projection, center, zoom: Some(zoom), size: "300x300".parse().ok(), ..Framing::default() };
    map.view_with(&framing, 300).unwrap()
}

fn draw_both(maps: &[Map; 2], view: &View) -> [RgbaImage; 2] {
    maps.each_ref().map(|map| pixels(&map.drawing(), view))
}

/// For each pixel, the greatest difference in a premultiplied channel, from 0 to 1.
fn differences([a, b]: &[RgbaImage; 2]) -> Vec<f64> {
    assert_eq!(a.dimensions(), b.dimensions());
    let channel = |pixel: &image::Rgba<u8>, nth: usize| {
        f64::from(if nth == 3 { 255 } else { pixel[nth] }) * f64::from(pixel[3]) / 65025.0
    };
    let difference = |(a, b)| (0..4).map(|nth| (channel(a, nth) - channel(b, nth)).abs()).fold(0.0, f64::max);
    a.pixels().zip(b.pixels()).map(difference).collect()
}

/// The source's image has some ink, no pixel of the pack's differs by over `most`, and all differences come to no more
/// than a `share` of that ink.
#[track_caller]
fn assert_alike(images: &[RgbaImage; 2], [most, share]: [f64; 2], case: impl std::fmt::Debug) {
    let (all, ink) = (differences(images), ink(&images[0]));
    let (worst, sum) = (all.iter().copied().fold(0.0, f64::max), all.iter().sum::<f64>());
    assert!(ink > 0.0 && worst <= most && sum <= share * ink, "{case:?}: worst {worst:.3}, sum {sum:.2} of {ink:.2}");
}
