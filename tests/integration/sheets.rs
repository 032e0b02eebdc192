//! SVG and PDF, drawn by resvg and pdftoppm and held to the PNG of the same scene; and the gallery.

use std::path::Path;
use std::process::Command;

use image::RgbaImage;
use resvg::{tiny_skia, usvg};

use crate::support::*;

const GALLERY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/gallery");

fn poppler(folder: &Folder, program: &str, arguments: &str) -> String {
    let output = Command::new(program).args(arguments.split(' ')).current_dir(folder.path("")).output();
    let output = output.expect("these tests need Poppler: apt install poppler-utils");
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn drawn_svg(svg: &[u8], (width, height): (u32, u32)) -> RgbaImage {
    let tree = usvg::Tree::from_data(svg, &Default::default(), &Default::default()).unwrap();
    let mut canvas = tiny_skia::Pixmap::new(width, height).unwrap();
    resvg::render(&tree, tiny_skia::Transform::identity(), &mut canvas.as_mut());
    RgbaImage::from_raw(width, height, canvas.take()).unwrap()
}

/// Rasterisers shade edges each in their own way, so squares of four pixels a side are compared by their means.
/// Gives the mean difference, and the worst.
fn difference(a: &RgbaImage, b: &RgbaImage) -> [f64; 2] {
    let squares = (0..a.height() / 4).flat_map(|y| (0..a.width() / 4).map(move |x| (4 * x, 4 * y)));
    let differences = Vec::from_iter(squares.map(|(x, y)| {
        let sum = |image: &RgbaImage, channel: usize| {
            (0..16).map(|at| f64::from(image[(x + at % 4, y + at / 4)][channel])).sum::<f64>()
        };
        (0..3).map(|channel| (sum(a, channel) - sum(b, channel)).abs() / 16.0).fold(0.0, f64::max)
    }));
    [differences.iter().sum::<f64>() / differences.len() as f64, differences.iter().copied().fold(0.0, f64::max)]
}

fn assert_formats_agree(arguments: &[&str]) {
    let folder = Folder::new();
    for format in ["png", "svg", "pdf"] {
        let output = folder.command(&format!("render -o map.{format}")).args(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {output:?}");
    }
    let png = folder.image("map.png");
    // Poppler moves edges and letters to whole pixels, so it draws at four times the size.
    poppler(&folder, "pdftoppm", "-r 384 -thinlinemode shape -singlefile map.pdf large");
    let large = folder.read("large.ppm");
    let width: usize = String::from_utf8_lossy(&large[3..16]).split(' ').next().unwrap().parse().unwrap();
    let samples = &large[large.iter().enumerate().filter(|(_, byte)| **byte == b'\n').nth(2).unwrap().0 + 1..];
    let pdf = RgbaImage::from_fn(png.width(), png.height(), |x, y| {
        let sample = |at: usize, channel| {
            u32::from(samples[3 * ((4 * y as usize + at / 4) * width + 4 * x as usize + at % 4) + channel])
        };
        let [red, green, blue] =
            [0, 1, 2].map(|channel| (((0..16).map(|at| sample(at, channel)).sum::<u32>() + 8) / 16) as u8);
        [red, green, blue, 255].into()
    });
    for (format, image) in [("svg", drawn_svg(&folder.read("map.svg"), png.dimensions())), ("pdf", pdf)] {
        let [mean, worst] = difference(&png, &image);
        println!("{format} of {arguments:?}: mean {mean:.2}, worst {worst:.0}");
        assert!(mean < 1.5 && worst < 64.0, "{format} of {arguments:?}: mean {mean}, worst {worst}");
    }
}

#[test]
fn shapes_match_pixels_at_awkward_rotations() {
    let mut random = fastrand::Rng::with_seed(6);
    let cases = [
        ("eqearth", "0,90"),
        ("aeqd", "100,40,30"),
        ("ortho", "180,-90"),
        ("igh", ""),
        ("lcc", ""),
        ("merc", ""),
        ("laea", ""),
    ];
    for (index, (projection, center)) in cases.into_iter().enumerate() {
        let turned = random_center(&mut random);
        let center =
            if center.is_empty() { format!("{},{},{}", turned.lon, turned.lat, turned.roll) } else { center.into() };
        let style = if index % 2 == 0 { "--color-by=continent" } else { "--fill=#802000" };
        assert_formats_agree(&["-p", projection, "--center", &center, "--size=480", "--stroke-width=1", style]);
    }
    let flights = format!("{GALLERY}/data/flights.csv");
    let places = format!("--places={GALLERY}/data/airports.csv");
    assert_formats_agree(&[&flights, &places, "--width-by=flights", "--opacity=0.3", "--size=480"]);
    assert_formats_agree(&["--bbox=179.99,-16.81,-179.99,-16.79", "--size=300", "--fill=#802000"]);
}

#[test]
fn every_scene_of_the_gallery_is_drawn_alike_in_each_format() {
    let files = std::fs::read_dir(GALLERY).unwrap().map(|entry| entry.unwrap().path());
    let scenes = Vec::from_iter(files.filter(|path| terrella::Scene::is_file(path)));
    assert!(scenes.len() >= 8);
    scenes.iter().for_each(|scene| assert_formats_agree(&[scene.to_str().unwrap(), "--size=720"]));
    let series = Path::new(GALLERY).join("life-expectancy.toml");
    let frames = Folder::new()
        .command("animate --size 400x240 --frames 12 -o -")
        .arg(series)
        .current_dir(GALLERY)
        .output()
        .unwrap()
        .stdout;
    let frames = Vec::from_iter(frames.chunks(4 * 400 * 240));
    assert!(frames.len() == 12 && frames.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn text_stays_text_whatever_it_holds() {
    let folder = Folder::new();
    let title = r#"</text><script>alert("é")</script> & ]]> (a\) Tj %PDF &amp; 'Côte' office"#;
    let names = ["<b>&x;", "مصر", "a\u{1}\u{ffff}b", "\u{10fffd}z"];
    folder.write(
        "towns.csv",
        format!("lon,lat,name\n0,0,{}\n30,30,{}\n60,0,{}\n30,-30,{}\n", names[0], names[1], names[2], names[3]),
    );
    for format in ["svg", "pdf"] {
        let mut command = folder.command(&format!("render towns.csv --label name --fit world -o map.{format} --title"));
        assert!(command.arg(title).status().unwrap().success());
    }
    let svg = String::from_utf8(folder.read("map.svg")).unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    assert_eq!(Vec::from_iter(texts.filter_map(|node| node.text())), [names[0], names[1], "a  b", names[3], title]);
    assert!(
        !document
            .descendants()
            .any(|node| node.has_tag_name("script") || node.has_tag_name("b") || node.has_tag_name("image"))
    );
    let found = poppler(&folder, "pdftotext", "-enc UTF-8 map.pdf -");
    assert!([title, names[0], names[1], names[3]].iter().all(|text| found.contains(text)), "{found}");
}

#[test]
fn a_sheet_is_the_same_each_time_and_simplified_to_its_size() {
    let folder = Folder::new();
    let bytes = |options: &str, name: &str| {
        folder.ok(&format!("render --color-by population --center 150,20 {options} -o {name}"));
        folder.read(name)
    };
    assert!(bytes("--size 300", "a.pdf") == bytes("--size 300", "b.pdf"));
    assert!(3 * bytes("--size 300", "a.svg").len() < bytes("--size 3000", "b.svg").len());
}
