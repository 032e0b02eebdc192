//! Plots through `render`, `tiles` and `animate`.

use std::collections::BTreeSet;

use super::{points, write_points};
use crate::support::*;
use crate::tiles::{rendered, stitched, tiles_in};

#[test]
fn each_zoom_of_a_pyramid_is_the_image_of_that_size() {
    let folder = Folder::new();
    write_points(&folder, "points.csv", &points(1500, 1));
    for plot in ["density", "heat --radius 6", "mean --value value", "scatter"] {
        let scene = format!("points.csv --plot {plot}");
        folder.ok(&format!("tiles {scene} --zoom 0-3 --force -o out"));
        for zoom in [0, 2] {
            let square = [zoom, 0, 0, 1 << zoom];
            let (tiles, whole) = (stitched(&folder, square), rendered(&folder, &scene, square));
            let different = tiles.pixels().zip(whole.pixels()).filter(|(a, b)| a != b).count();
            assert!(ink(&whole) > 100.0 && different == 0, "{plot} at zoom {zoom}: {different} pixels differ");
        }
    }
    assert!(!folder.names().iter().any(|name| name.contains("spill")));
}

#[test]
fn a_deep_pyramid_has_the_tiles_of_its_points_and_no_others() {
    let folder = Folder::new();
    let points = [[-73.985_7, 40.748_4, 0.0], [151.215_3, -33.856_8, 0.0], [151.215_4, -33.856_8, 0.0]];
    write_points(&folder, "points.csv", &points);
    folder.ok("tiles points.csv --plot density --zoom 10-20 -o out");
    let tile = |zoom: u32, [lon, lat, _]: [f64; 3]| {
        let shares = [lon / 360.0 + 0.5, 0.5 - lat.to_radians().tan().asinh() / std::f64::consts::TAU];
        let [x, y] = shares.map(|share| (share * f64::from(1 << zoom)) as u32);
        [zoom, x, y]
    };
    let expected = BTreeSet::from_iter((10..=20).flat_map(|zoom| points.map(|point| tile(zoom, point))));
    assert_eq!(BTreeSet::from_iter(tiles_in(&folder.path("out")).into_keys()), expected);
}

#[test]
fn a_plot_lies_among_other_layers_and_has_a_legend() {
    let folder = Folder::new();
    write_points(&folder, "points.csv", &points(2000, 2));
    folder.write("box.geojson", polygon(&[&corners([60.0, -40.0, 120.0, 40.0])]).to_string());
    folder.ok("render box.geojson points.csv --plot mean --value value --where value>1000000 --fill #00ff00 --size 500 -o map.svg");
    let svg = String::from_utf8(folder.read("map.svg")).unwrap();
    assert!(["Mean value", "<image", "#00ff00", "M<"].iter().all(|text| svg.contains(text)), "{svg:.2000}");
}

#[test]
fn an_animation_steps_through_time_on_one_scale() {
    let folder = Folder::new();
    let rows = [("2024-01-01", 10, 1), ("2024-01-01", 50, 3), ("2024-01-02", 10, 1), ("2024-01-04", 90, 9)];
    let rows = rows.map(|(day, lon, count)| format!("{day},{lon},0.5\n").repeat(count));
    folder.write("fires.csv", format!("day,lon,lat\n{}", rows.concat()));
    let scene = "fires.csv --plot density --classify linear --palette black,white --animate-by day --bare --fit world";
    folder.ok(&format!("animate {scene} --projection eqc --size 360x180 --frames 4 -o %d.png"));
    let frames = folder.names().into_iter().filter(|name| name.ends_with(".png")).map(|name| folder.image(&name));
    let shown = |frame: image::RgbaImage| {
        Vec::from_iter(frame.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0).map(|(x, _, pixel)| (x, pixel[0])))
    };
    let frames: Vec<_> = frames.map(shown).collect();
    assert_eq!(frames, [vec![(190, 0), (230, 64)], vec![(190, 0)], vec![], vec![(270, 255)]]);
}

#[test]
fn a_wrong_call_or_a_damaged_record_is_named() {
    let folder = Folder::new();
    folder.write("points.csv", "lon,lat,name\n1,2,a\n3,95,b\n5,6,c\n");
    let fails = |options: &str, code, words: &[&str]| {
        folder.fails(&format!("render points.csv {options} -o a.png"), code, words)
    };
    fails("--plot densty", 2, &["did you mean `density`"]);
    fails("--plot mean", 2, &["--value FIELD"]);
    fails("--plot density --value name", 2, &["takes no --value"]);
    fails("--plot density", 1, &["points.csv", "line 3", "--skip-bad"]);
    fails("--skip-bad --plot mean --value name", 2, &["`name` holds text"]);
    fails("--skip-bad --plot lines --partition input", 2, &["cannot be partitioned by input"]);
    fails("--skip-bad --plot heat --radius 900", 2, &["256 pixels"]);
    let output = folder.run("render points.csv --plot density --skip-bad --size 100 -o a.png");
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && notes.lines().count() == 1 && notes.contains("set aside line 3"), "{notes}");
}

#[test]
fn a_box_is_all_that_is_plotted_of_a_pyramid_and_heat_goes_round_the_world() {
    let folder = Folder::new();
    folder.write("land.geojson", polygon(&[&corners([-60.0, -50.0, 60.0, 50.0])]).to_string());
    // All of it would be a hundred million tiles.
    folder.ok("tiles land.geojson --plot shapes --fill red --zoom 14-15 --bbox 2.301,48.801,2.302,48.802 -o land");
    let tiles = tiles_in(&folder.path("land"));
    let is_red = |file: &Vec<u8>| {
        image::load_from_memory(file).unwrap().into_rgba8().pixels().all(|pixel| pixel.0 == [255, 0, 0, 255])
    };
    assert!(tiles.len() == 2 && tiles.values().all(is_red));

    write_points(&folder, "fiji.csv", &[[179.9, -17.0, 0.0]]);
    folder.ok("tiles fiji.csv --plot heat --zoom 0-4 --bbox 170,-20,-170,-10 -o out");
    let inks = [0, 4].map(|zoom| ink(&stitched(&folder, [zoom, 0, 0, 1 << zoom])));
    assert!(
        tiles_in(&folder.path("out")).contains_key(&[4, 0, 8]) && (inks[0] / inks[1] - 1.0).abs() < 0.02,
        "{inks:?}"
    );
}

#[test]
fn a_column_means_what_its_whole_file_says() {
    let folder = Folder::new();
    // Each of the first rows reads two ways, and there are more of them than a batch holds.
    let rows = ["10,0,\"1,250\",10/03/2020,123\n".repeat(140_000), "50,0,\"1,25\",13/03/2020,K1A\n".repeat(20_000)];
    folder.write("rows.csv", format!("lon,lat,depth,day,code\n{}", rows.concat()));
    let columns = |options: &str| {
        folder
            .ok(&format!("render rows.csv --bare --fit world -p eqc --size 360x180 --plot density {options} -o a.png"));
        Vec::from_iter(folder.image("a.png").enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0).map(|(x, ..)| x))
    };
    assert_eq!(columns("--where depth<2"), [190, 230]);
    assert_eq!(columns("--where day>='2020-03-12'"), [230]);
    assert_eq!(columns("--where code='K1A'"), [230]);
}

#[test]
fn standard_input_can_be_filtered_and_an_empty_plot_says_so() {
    let folder = Folder::new();
    folder.write("points.csv", "lon,lat,size\n1,2,3\n");
    let mut command = folder.command("render - --plot density --where size>5 --size 100 -o a.png");
    let output = command.stdin(std::fs::File::open(folder.path("points.csv")).unwrap()).output().unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && notes.contains("no record passes --where"), "{notes}");
}

#[test]
fn a_file_that_is_named_twice_is_read_once() {
    let folder = Folder::new();
    folder.write("a.csv", "lon,lat\n1,2\n3,4\n");
    folder.write("copy.csv", folder.read("a.csv"));
    let counted = folder.run("count a.csv copy.csv ./a.csv");
    assert_eq!(counted.stdout, b"count\n4\n");
    let plot = "--plot scatter --bare --size 50";
    let plotted = folder.run(&format!("render a.csv ./a.csv {plot} -o twice.png"));
    folder.ok(&format!("render a.csv {plot} -o once.png"));
    assert!(folder.image("twice.png") == folder.image("once.png"));
    for notes in [counted.stderr, plotted.stderr].map(|notes| String::from_utf8(notes).unwrap()) {
        assert!(notes.contains("./a.csv repeats an earlier input and is left out"), "{notes}");
    }
}

#[test]
fn an_area_that_the_dateline_cuts_keeps_its_place_in_deep_tiles() {
    let folder = Folder::new();
    folder.write("reef.geojson", polygon(&[&[[170.0, -20.0], [190.0, -12.0], [175.12345, -16.54321]]]).to_string());
    let tiles = "tiles reef.geojson --fill red --stroke none --zoom 17 --bbox 175.123,-16.544,175.124,-16.543";
    folder.ok(&format!("{tiles} --plot shapes -o plotted"));
    folder.ok(&format!("{tiles} -o drawn"));
    let [plotted, drawn] = ["plotted", "drawn"].map(|name| tiles_in(&folder.path(name)));
    assert!(!drawn.is_empty() && plotted.keys().eq(drawn.keys()));
    for files in plotted.values().zip(drawn.values()) {
        let [plotted, drawn] = [files.0, files.1].map(|file| image::load_from_memory(file).unwrap().into_rgba8());
        super::paths::assert_alike(&plotted, &drawn, "a tile at the corner");
    }
}
