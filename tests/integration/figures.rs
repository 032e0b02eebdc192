//! Styles by field, labels, legends and series, through the command.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec2};
use image::RgbaImage;
use serde_json::{Value, json};
use terrella::graphic::{Mark, Text};
use terrella::map::{Fade, LabelMemory, Moment};
use terrella::render::Coat;
use terrella::{Center, Drawing, Map, Scene, View};

use crate::support::*;

/// A pixel is a degree.
const PLAIN: &str = "--bare -p eqc --fit world --size 360x180 -o map.png";

fn features(features: impl IntoIterator<Item = (Value, Value)>) -> String {
    let feature = |(geometry, properties)| json!({ "type": "Feature", "geometry": geometry, "properties": properties });
    json!({ "type": "FeatureCollection", "features": Vec::from_iter(features.into_iter().map(feature)) }).to_string()
}

fn square(sides: [f64; 4]) -> Value {
    polygon(&[&corners(sides)])
}

fn at(image: &RgbaImage, lon: i32, lat: i32) -> [u8; 4] {
    image.get_pixel((180 + lon) as u32, (90 - lat) as u32).0
}

fn texts(drawing: &Drawing, view: &View) -> Vec<Text> {
    let Some(Coat::Annotation(annotation)) = drawing.coats.last() else { panic!("nothing is written") };
    let marks = annotation.overlay(view).marks.into_iter();
    marks.filter_map(|mark| if let Mark::Text(text) = mark { Some(text) } else { None }).collect()
}

fn words(folder: &Folder, scene: &str) -> Vec<String> {
    folder.write("scene.toml", scene);
    let map = Map::load(&Scene::open(folder.path("scene.toml")).unwrap()).unwrap();
    texts(&map.drawing(), &map.view().unwrap()).iter().map(|text| text.line.text().into()).collect()
}

fn labelled_cities() -> Map {
    let mut scene = Scene::of(["builtin:cities"]).unwrap();
    (scene.style.label, scene.setting.bare) = (Some("name".into()), Some(true));
    Map::load(&scene).unwrap()
}

#[test]
fn a_choropleth_is_its_classes_drawn_apart_with_no_seam_at_any_rotation() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let cells = (0..72).map(|cell| {
        let (west, south) = (f64::from(cell % 12) * 30.0 - 175.0, f64::from(cell / 12) * 30.0 - 90.0);
        (square([west, south, west + 30.0, south + 30.0]), json!({ "class": random.u8(0..3) }))
    });
    folder.write("cells.geojson", features(cells));
    let load = |options: &str| {
        folder.write(
            "scene.toml",
            format!("bare = true\nstroke = 'none'\n[[layer]]\ninput = 'cells.geojson'\n{options}"),
        );
        Map::load(&Scene::open(folder.path("scene.toml")).unwrap()).unwrap().drawing()
    };
    let painted = load("color-by = 'class'\nclassify = 'categories'\npalette = 'red,lime,blue'");
    let classes = [0, 1, 2].map(|class| load(&format!("where = 'class = {class}'\nfill = 'black'")));
    for projection in ["eqearth", "ortho", "aeqd", "igh", "lcc"] {
        let view = whole(projection, random_center(&mut random), [240, 160]);
        let (image, alone) = (pixels(&painted, &view), classes.each_ref().map(|class| pixels(class, &view)));
        for (x, y, pixel) in image.enumerate_pixels() {
            let shares = [0, 1, 2].map(|class| f64::from(pixel[class]) * f64::from(pixel[3]) / 255.0);
            let worst =
                (0..3).map(|class| (shares[class] - f64::from(alone[class][(x, y)][3])).abs()).fold(0.0, f64::max);
            // Borders of different lengths are divided differently, and each strays a thirtieth of a pixel.
            assert!(worst <= 20.0, "{projection} at {x}, {y}: {pixel:?}");
        }
        let sphere = draw(Coat::Sphere(HALF_BLUE), &view);
        assert!(
            sphere.pixels().zip(image.pixels()).all(|(sphere, own)| sphere[3] < 128 || own[3] >= 245),
            "{projection}"
        );
    }
}

#[test]
fn a_later_area_covers_an_earlier_one_and_no_data_has_its_own_colour() {
    let folder = Folder::new();
    let areas = [
        ([-60.0, -40.0, 40.0, 40.0], json!("a")),
        ([0.0, -20.0, 80.0, 20.0], json!("b")),
        ([100.0, 0.0, 120.0, 20.0], json!(null)),
    ];
    folder.write("areas.geojson", features(areas.map(|(sides, kind)| (square(sides), json!({ "kind": kind })))));
    folder.ok(&format!("render areas.geojson --color-by kind --palette red,blue --missing lime {PLAIN}"));
    let image = folder.image("map.png");
    assert_eq!(
        [-30, 20, 60, 110].map(|lon| at(&image, lon, 10)),
        [[255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 255, 255], [0, 255, 0, 255]]
    );
    folder.ok(&format!("render areas.geojson --color-by kind --palette red,blue --opacity 0.5 {PLAIN}"));
    assert_eq!(at(&folder.image("map.png"), -30, 10), [255, 0, 0, 128]);
    folder.fails(&format!("render areas.geojson --color-by knd {PLAIN}"), 2, &["knd", "kind"]);
    folder.fails(&format!("render areas.geojson --size-by kind {PLAIN}"), 2, &["kind", "numbers"]);
}

#[test]
fn sizes_widths_and_dashes_take_ink_in_proportion() {
    let folder = Folder::new();
    let halves = |options: &str| {
        folder.ok(&format!("render {options} {PLAIN}"));
        [0, 90].map(|top| ink(&image::imageops::crop_imm(&folder.image("map.png"), 0, top, 360, 90).to_image()))
    };
    folder.write("points.csv", "lon,lat,n\n0,45,100\n0,-45,25\n");
    let [large, small] = halves("points.csv --size-by n --radius 20 --fill black --stroke none");
    assert!((large / 1256.6 - 1.0).abs() < 0.01 && (large / small - 4.0).abs() < 0.05, "{large} {small}");

    let line = |lat: i32, n: u32| {
        (json!({ "type": "LineString", "coordinates": [[-170, lat], [0, lat], [170, lat]] }), json!({ "n": n }))
    };
    folder.write("lines.geojson", features([line(8, 2), line(-8, 1)]));
    let [wide, thin] = halves("lines.geojson --width-by n --stroke-width 6");
    assert!((wide / (6.0 * 340.0) - 1.0).abs() < 0.03 && (wide / thin - 2.0).abs() < 0.05, "{wide} {thin}");
    let [dashed, _] = halves("lines.geojson --stroke-width 6 --dash 4,12");
    assert!((dashed / wide - 0.25).abs() < 0.02, "{dashed}");
}

#[test]
fn an_option_goes_to_the_layers_that_have_its_field() {
    let folder = Folder::new();
    folder.write("towns.csv", "lon,lat,name,population\n-30,0,Sea Town,5\n-30,-40,Deep Town,1\n");
    let scene = "label = 'name'\nwhere = 'population > 2'\nfit = 'world'\n[[layer]]\ninput = 'builtin:countries'\n[[layer]]\ninput = 'towns.csv'";
    assert_eq!(words(&folder, scene), ["Sea Town"]);
    folder.fails("render towns.csv --contours auto -o map.png", 2, &["contours"]);
    folder.fails("render towns.csv --where height>1 -o map.png", 2, &["height"]);
}

#[test]
fn a_joined_table_colours_countries_and_shows_small_ones_as_dots() {
    let folder = Folder::new();
    folder.write("table.csv", "code,n\nNA,\"1,234\"\nMT,9\nFR,..\nXQ,1\n");
    let output = folder.run(&format!("render builtin:countries --join table.csv --on iso_a2=code --color-by n --classify 100, --palette red,blue --missing lime --stroke none {PLAIN}"));
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("XQ"), "{output:?}");
    let image = folder.image("map.png");
    assert_eq!(
        [(17, -22), (14, 36), (2, 47)].map(|(lon, lat)| at(&image, lon, lat)),
        [[0, 0, 255, 255], [255, 0, 0, 255], [0, 255, 0, 255]]
    );
    let beneath = |sides| {
        folder.write("cover.geojson", features([(square(sides), json!({}))]));
        let countries = "input = 'builtin:countries'\ncolor-by = 'population'\npalette = 'red,red'\nstroke = 'none'";
        folder.write("two.toml", format!("[[layer]]\n{countries}\n[[layer]]\ninput = 'cover.geojson'\nfill = 'blue'"));
        folder.ok(&format!("render two.toml {PLAIN}"));
        at(&folder.image("map.png"), 14, 36)
    };
    assert_eq!(beneath([0.0, 20.0, 30.0, 50.0]), [0, 0, 255, 255]);
    assert!(matches!(beneath([-30.0, 20.0, 0.0, 50.0]), [255, 0, 0, 200..=255]));
    folder.fails("render builtin:countries --join table.csv --save-scene table.csv -o map.png", 2, &["table.csv"]);
}

#[test]
fn a_series_shows_each_period_on_one_scale_with_its_date() {
    let folder = Folder::new();
    folder.write("table.csv", "code,year,n\nBRA,2000,1\nBRA,2001,2\nAUS,2000,2\nAUS,2001,3\n");
    let options = "--join table.csv --on iso_a3=code --animate-by year --color-by n --palette red,lime,blue --classify categories";
    folder.ok(&format!("animate builtin:countries {options} --frames 2 {}", PLAIN.replace("map.png", "%d.png")));
    let colours = |name| [(-50, -10), (134, -25)].map(|(lon, lat)| at(&folder.image(name), lon, lat));
    assert_eq!(
        [colours("0.png"), colours("1.png")],
        [[[255, 0, 0, 255], [0, 255, 0, 255]], [[0, 255, 0, 255], [0, 0, 255, 255]]]
    );

    folder.write("events.csv", "lon,lat,day\n-90,0,2024-01-01\n90,0,2024-01-03\n0,0,2024-01-04\n");
    folder.ok(&format!("animate events.csv --animate-by day --frames 4 {}", PLAIN.replace("map.png", "%d.png")));
    let shown = ["0.png", "1.png", "2.png"].map(|name| [-90, 90].map(|lon| at(&folder.image(name), lon, 0)[3] > 0));
    assert_eq!(shown, [[true, false], [false, false], [false, true]]);
    assert!(words(&folder, "animate-by = 'day'\n[[layer]]\ninput = 'events.csv'").contains(&"2024-01-01".into()));
}

#[test]
fn labels_never_overlap_and_none_is_behind_the_horizon() {
    let (drawing, mut random) = (labelled_cities().drawing(), fastrand::Rng::with_seed(2));
    for projection in ["ortho", "eqearth", "igh", "merc"] {
        let view = whole(projection, random_center(&mut random), [900, 600]);
        let letters = |text: &Text| {
            [text.origin - Vec2::Y * 0.75 * text.size, text.origin + text.size * Vec2::new(text.line.width(), 0.2)]
        };
        let boxes = Vec::from_iter(texts(&drawing, &view).iter().map(letters));
        assert!(boxes.len() > 30, "{projection}");
        for (index, a) in boxes.iter().enumerate() {
            assert!(a[0].min_element() >= 0.0 && a[1].cmple(view.size().as_vec2()).all());
            assert!(boxes[..index].iter().all(|b| (a[1].cmple(b[0]) | a[0].cmpge(b[1])).any()), "{projection}");
        }
    }
    let has = |lon, name| {
        texts(&drawing, &whole("ortho", Center::new(lon, 30.0), [600, 600])).iter().any(|text| text.line.text() == name)
    };
    assert!(has(140.0, "Tokyo") && !has(140.0, "New York") && has(-70.0, "New York") && !has(-70.0, "Tokyo"));
}

#[test]
fn labels_run_on_from_one_window_to_the_next() {
    let (drawing, view) = (labelled_cities().drawing(), Arc::new(whole("merc", Center::default(), [512, 512])));
    let window = |corner: [u32; 2], size: [u32; 2]| pixels(&drawing, &view.window(corner.into(), size.into()));
    let (all, mut stitched) = (window([0, 0], [512, 511]), RgbaImage::new(512, 511));
    for (x, width) in [(0, 270), (270, 242)] {
        image::imageops::replace(&mut stitched, &window([x, 0], [width, 511]), x.into(), 0);
    }
    assert!(all.pixels().zip(stitched.pixels()).all(|(a, b)| a[3].abs_diff(b[3]) <= 6));
    assert!(texts(&drawing, &view.window(UVec2::new(260, 100), UVec2::splat(200))).len() > 10);
}

#[test]
fn labels_fade_and_hold_their_places_as_the_globe_turns() {
    let (map, memory) = (labelled_cities(), LabelMemory::default());
    let view = whole("ortho", Center::new(30.0, 25.0), [700, 700]);
    let frame = |frame: u32| {
        let fade = Fade { memory: memory.clone(), step: 0.2, goal: None };
        texts(&map.drawing_at(&Moment { fade: Some(fade), ..Moment::default() }), &view.spun(0.5 * f64::from(frame)))
    };
    let frames = Vec::from_iter((0..60).map(frame));
    assert_eq!(frames[0].len(), texts(&map.drawing(), &view).len());
    for (one, other) in frames.windows(2).flat_map(|pair| [(&pair[0], &pair[1]), (&pair[1], &pair[0])]) {
        for text in one {
            let is_same = |own: &&Text| own.line.text() == text.line.text() && own.origin.distance(text.origin) < 4.0;
            let changes = other.iter().filter(is_same).map(|own| own.color.0[3].abs_diff(text.color.0[3]));
            assert!(changes.fold(text.color.0[3], u8::min) <= 52, "{} jumps", text.line.text());
        }
    }
}

#[test]
fn a_title_and_a_legend_get_margins_and_the_map_keeps_its_place() {
    let folder = Folder::new();
    let scene = "title = 'People'\ncredit = 'By us'\ncolor-by = 'continent'\nbbox = [0, 40, 20, 55]\nsize = 600\ngraticule-labels = true";
    let written = words(&folder, scene);
    for word in ["People", "By us", "continent", "Europe", "10°E", "50°N", "200 km"] {
        assert!(written.contains(&word.into()), "{word}: {written:?}");
    }
    let map = Map::load(&Scene::open(folder.path("scene.toml")).unwrap()).unwrap();
    let view = map.view().unwrap();
    let ([low, high], image) = (view.inner(), pixels(&map.drawing(), &view));
    assert!(view.size().x == 600 && low.y > 30 && high.y < view.size().y - 30);
    for corner in [[0.0, 40.0], [20.0, 55.0]] {
        let pixel = view.mapping().project(DVec2::from(corner)).unwrap();
        assert!(pixel.distance(pixel.clamp(low.as_dvec2(), high.as_dvec2())) < 1.0);
    }
    assert!((0..image.height()).all(|y| image[(597, y)].0 == [255; 4]), "the map is cut off at its frame");
    assert!(!words(&folder, &format!("{scene}\nlegend = 'none'")).contains(&"Europe".into()));
    assert_eq!(words(&folder, "projection = 'merc'\nbbox = [0, 0, 60, 75]"), [""; 0], "no scale holds there");
}

#[test]
fn a_scale_bar_is_as_long_as_it_says() {
    let mut scene = Scene::of(["builtin:land"]).unwrap();
    (scene.framing.projection, scene.framing.bbox) =
        (Some("merc".parse().unwrap()), Some("10,59.5,12,60.5".parse().unwrap()));
    let map = Map::load(&scene).unwrap();
    let (drawing, view) = (map.drawing(), map.view().unwrap());
    let Some(Coat::Annotation(annotation)) = drawing.coats.last() else { panic!() };
    let [Mark::Shape(bar, ..), _, Mark::Text(text)] = &annotation.overlay(&view).marks[..] else { panic!() };
    let kilometres: f64 = text.line.text().strip_suffix(" km").unwrap().parse().unwrap();
    let across = 2.0 * 111.195 * 60_f64.to_radians().cos();
    assert!((f64::from(bar.bounds().width()) / f64::from(view.size().x) * across / kilometres - 1.0).abs() < 0.005);
}

#[test]
fn a_print_size_sets_pixels_and_is_recorded() {
    let folder = Folder::new();
    folder.ok("render --print-size 2x1in --dpi 200 -o map.png");
    let reader = png::Decoder::new(std::io::Cursor::new(folder.read("map.png"))).read_info().unwrap();
    assert_eq!((reader.info().size(), reader.info().pixel_dims.unwrap().xppu), ((400, 200), 7874));
    folder.ok("render --print-size 100x50mm -o map.svg");
    assert!(String::from_utf8(folder.read("map.svg")).unwrap().contains(r#"width="99.99mm""#));
    folder.fails("render --print-size 180 -o map.png", 2, &["180mm"]);
}

#[test]
fn one_year_of_a_long_table_can_be_chosen() {
    let folder = Folder::new();
    folder.write("table.csv", "code,year,n\nBRA,2000,1\nBRA,2001,2\nAUS,2000,2\nAUS,2001,3\n");
    let join =
        "builtin:countries --join table.csv --on iso_a3=code --color-by n --classify 1.5,2.5 --palette red,lime,blue";
    for choice in ["--where year=2001", "--where year=2001 --animate-by year", "--animate-by year --time 2001"] {
        folder.ok(&format!("render {join} {choice} {PLAIN}"));
        assert_eq!(at(&folder.image("map.png"), -50, -10), [0, 255, 0, 255], "{choice}");
    }
    folder.fails(&format!("render {join} --animate-by year --time 1999 {PLAIN}"), 2, &["1999", "2000", "2001"]);
}

#[test]
fn files_that_share_a_field_share_its_scale_and_its_errors() {
    let folder = Folder::new();
    folder.write("weak.csv", "lon,lat,n,blank\n-90,0,1,\n-45,0,2,\n");
    folder.write("strong.csv", "lon,lat,n\n45,0,2\n90,0,9\n");
    folder.write("text.csv", "lon,lat,n\n0,0,big\n");
    folder.ok(&format!("render weak.csv strong.csv --color-by n --size-by n --radius 12 {PLAIN}"));
    let image = folder.image("map.png");
    let round = |lon: u32| image::imageops::crop_imm(&image, lon - 20, 70, 40, 40).to_image();
    assert!(
        round(135).iter().zip(round(225).iter()).all(|(a, b)| a.abs_diff(*b) <= 2)
            && at(&image, 45, 0) != at(&image, 90, 0)
    );
    folder.fails(&format!("render weak.csv text.csv --size-by n {PLAIN}"), 2, &["`n`", "numbers"]);
    folder.fails(&format!("render weak.csv --color-by blank {PLAIN}"), 2, &["`blank`", "empty"]);
}

#[test]
fn labels_keep_their_digits_and_legends_their_breaks() {
    let folder = Folder::new();
    folder.write("places.csv", "lon,lat,n\n-90,0,1234567.5\n90,0,1338612970.0\n");
    assert_eq!(
        words(&folder, "label = 'n'\nfit = 'world'\n[[layer]]\ninput = 'places.csv'"),
        ["1234567.5", "1338612970"]
    );
    let written =
        words(&folder, "color-by = 'population'\nclassify = [1e4, 2.5e4, 5e4, 1e5, 2.5e5, 5e5, 1e6, 1e7, 1e8]");
    assert_eq!(written.iter().filter(|word| word.starts_with(char::is_numeric)).count(), 9, "{written:?}");
    assert!(words(&folder, "label = 'name'\nprojection = 'EPSG:3031'").contains(&"Antarctica".into()));
    let close = words(&folder, "projection = 'laea'\ncenter = [13.4, 52.5]\nzoom = 3000\ngraticule-labels = true");
    assert!(["°N", "°E"].iter().all(|side| close.iter().filter(|word| word.ends_with(side)).count() >= 3), "{close:?}");
    folder.ok("render --color-by population --label name --size 300 --scale 0.01 -o map.png");
}

#[test]
fn a_palette_has_a_legend_of_the_classes_that_occur_with_their_names() {
    let folder = Folder::new();
    folder.write("cover.tif", include_bytes!("../fixtures/raster/classes.tif"));
    let legend = || words(&folder, "scale-bar = 'none'\n[[layer]]\ninput = 'cover.tif'");
    assert_eq!(legend(), ["0", "1", "2"]);

    let beside = |band: &str| {
        folder.write(
            "cover.tif.aux.xml",
            format!("<PAMDataset><PAMRasterBand band='1'>{band}</PAMRasterBand></PAMDataset>"),
        );
    };
    beside(
        "<CategoryNames><Category>Sea</Category><Category/><Category>Oak &amp; ash</Category><Category>Ice</Category></CategoryNames>",
    );
    assert_eq!(legend(), ["Sea", "1", "Oak & ash"]);
    beside(
        "<NoDataValue>0</NoDataValue><GDALRasterAttributeTable>\
         <FieldDefn index='0'><Name>Value</Name><Type>0</Type><Usage>5</Usage></FieldDefn>\
         <FieldDefn index='1'><Name>Class</Name><Type>2</Type><Usage>2</Usage></FieldDefn>\
         <Row index='0'><F>2</F><F>Town</F></Row></GDALRasterAttributeTable>",
    );
    assert_eq!(legend(), ["1", "Town"]);
}

#[test]
fn areas_and_points_on_one_scale_have_one_colour_bar() {
    let scene = "color-by = 'population'\n[[layer]]\ninput = 'builtin:countries'\n[[layer]]\ninput = 'builtin:cities'";
    assert_eq!(words(&Folder::new(), scene).iter().filter(|word| *word == "population").count(), 1);
}

#[test]
fn a_label_keeps_off_the_marker_of_a_lesser_place() {
    let folder = Folder::new();
    let left_of_name = |places: &str| {
        folder.write("towns.csv", format!("lon,lat,name\n0,0,Greater\n{places}"));
        folder.write("scene.toml", "bare = true\nlabel = 'name'\n[[layer]]\ninput = 'towns.csv'");
        let map = Map::load(&Scene::open(folder.path("scene.toml")).unwrap()).unwrap();
        let texts = texts(&map.drawing(), &whole("eqc", Center::default(), [360, 180]));
        (texts[0].origin.x, texts.len())
    };
    assert!(left_of_name("").0 > 180.0);
    let (left, labels) = left_of_name("30,6,Lesser\n");
    assert!(left < 180.0 && labels == 2, "{left} {labels}");
}

#[test]
fn markers_lie_over_the_graticule() {
    let folder = Folder::new();
    folder.write("place.csv", "lon,lat\n30,30\n");
    folder.ok(&format!("render place.csv --graticule 30 --radius 9 --fill red {PLAIN}"));
    assert_eq!(at(&folder.image("map.png"), 30, 30), [255, 0, 0, 255]);
}

#[test]
fn symbols_by_size_suit_a_page() {
    let radius = |print_size: Option<&str>| {
        let mut scene = Scene::of(["builtin:cities"]).unwrap();
        scene.style.size_by = Some("population".into());
        scene.framing.print_size = print_size.map(|size| size.parse().unwrap());
        Map::load(&scene).unwrap().style(0).unwrap().radius.unwrap()
    };
    assert!(radius(Some("89mm")) < radius(Some("180mm")) && radius(Some("180mm")) < 0.5 * radius(None));
    assert_eq!(radius(Some("900mm")), radius(None));
}
