//! A pack draws what its source does, at every scale.

use glam::DVec2;
use serde_json::json;
use terrella::scene::Style;
use terrella::{Color, Map};

use super::*;
use crate::support::{centroid, corners, random_center, whole};

/// Where nothing is rounded or simplified.
const IN_FULL: [f64; 2] = [0.02, 0.001];
/// Each side may simplify a line by 0.4 pixels in its own way.
const SIMPLIFIED: f64 = 0.75;

#[test]
fn a_street_is_drawn_as_its_source_is() {
    let by_kind = Style { color_by: Some("kind".into()), ..Style::default() };
    for style in [Style::default(), filled(0x2060c080, 0), by_kind] {
        let maps = both(&PACKED, "towns", &style, None);
        for (town, _) in &TOWNS[..3] {
            assert_alike(&draw_both(&maps, &near(&maps[0], *town, 60_000.0)), IN_FULL, (town, &style.color_by));
            assert_alike(&draw_both(&maps, &near(&maps[0], *town, 12_000.0)), IN_FULL, (town, &style.color_by));
        }
    }
}

#[test]
fn coarse_levels_keep_the_ink_of_every_town() {
    let [filled, outlined] = [filled(0xff, 0), filled(0, 0xff)].map(|style| both(&PACKED, "towns", &style, None));
    for ((town, count), zoom) in
        TOWNS.into_iter().flat_map(|town| [1.0, 8.0, 40.0, 200.0, 1000.0].map(|zoom| (town, zoom)))
    {
        let view = near(&filled[0], town, zoom);
        // The mean of twice the radius squared, times the sine between the diagonals.
        let square_degrees = count as f64 * 3.5e-8 * 1_f64.sin() * town[1].to_radians().cos();
        let (truth, pack) =
            (square_degrees * (150.0 * zoom).to_radians().powi(2), ink(&pixels(&filled[1].drawing(), &view)));
        // Alpha has 255 steps, and at a distance a town fills only a few of them. A hamlet's mean is less sure.
        let share = if count > 100 { 0.1 } else { 0.4 };
        assert!((pack - truth).abs() <= share * truth + 0.02, "{town:?} at {zoom}: {pack} for {truth}");
        let images = draw_both(&outlined, &view);
        let [source, pack] = images.each_ref().map(ink);
        assert!((0.7..1.3).contains(&(pack / source)), "{count} at {zoom}: {pack} for {source}");
        assert!(zoom < 8.0 || centroid(&images[0]).distance(centroid(&images[1])) < 0.6, "{town:?} at {zoom}");
    }
}

#[test]
fn countries_match_under_any_rotation() {
    let (folder, source) = (Folder::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/assets/countries.topojson#countries"));
    folder.ok("pack builtin:countries -o countries.terrella");
    let mut random = fastrand::Rng::with_seed(1);
    for style in
        [filled(0x2060c080, 0), Style { color_by: Some("name".into()), stroke: Some(Color::NONE), ..Style::default() }]
    {
        let maps =
            [source.into(), folder.path("countries.terrella")].map(|path| Map::load(&bare(path, &style)).unwrap());
        for projection in ["eqearth", "globe", "mercator", "aeqd", "igh"] {
            let view = whole(projection, random_center(&mut random), [400, 260]);
            assert_alike(&draw_both(&maps, &view), [0.25, 0.001], projection);
        }
    }
}

#[test]
fn a_large_feature_has_no_seam_and_no_false_outline() {
    // It lies on three faces of the cube.
    let (outer, lake) = (coast([45.0, 35.0], 20.0, 60_000), coast([50.0, 38.0], 3.0, 5000));
    let river = json!({ "type": "LineString", "coordinates": coast([45.0, 35.0], 26.0, 9000) });
    let folder = packed([feature(polygon(&[&outer, &lake]), json!({})), feature(river, json!({}))]);
    let maps = both(&folder, "data", &Style { stroke_width: Some(2.0), ..filled(0x2060c080, 0xff) }, None);
    // The ends of arcs, and places between them.
    for (place, zoom) in
        [outer[0], outer[1024], outer[30_500], lake[2048], lake[300]].into_iter().zip([1.0, 3000.0, 60.0, 8.0, 400.0])
    {
        assert_alike(&draw_both(&maps, &near(&maps[0], place, zoom)), [SIMPLIFIED, 0.03], (place, zoom));
    }
    // Far inside, on a corner of the cube and on the chords of the skeleton, it is one flat colour.
    let on_chord = DVec2::from(outer[2048]).midpoint(outer[3072].into()).lerp([45.0, 35.0].into(), 0.02).into();
    for (place, zoom) in [([45.0, 35.2644], 40.0), ([45.0, 35.2644], 50_000.0), (on_chord, 1000.0)] {
        let [source, pack] = draw_both(&maps, &near(&maps[0], place, zoom));
        assert!(source == pack && pack.pixels().all(|pixel| pixel[3] == 0x80), "{place:?} at {zoom}");
    }
}

#[test]
fn parcels_stay_tight_at_every_level() {
    const SIDE: usize = 110;
    let mut random = fastrand::Rng::with_seed(2);
    let mut node = |nth: usize| {
        [(nth % (SIDE + 1), 44.0), (nth / (SIDE + 1), 34.3)]
            .map(|(step, start)| start + 0.018 * (step as f64 + 0.6 * random.f64()))
    };
    let nodes: Vec<_> = (0..(SIDE + 1).pow(2)).map(&mut node).collect();
    let parcel = |nth: usize| {
        let first = nth / SIDE * (SIDE + 1) + nth % SIDE;
        feature(polygon(&[&[0, 1, SIDE + 2, SIDE + 1].map(|step| nodes[first + step])]), json!({ "value": nth % 7 }))
    };
    let folder = packed((0..SIDE * SIDE).map(parcel));
    for color_by in [None, Some("value".into())] {
        let [_, map] = both(&folder, "data", &Style { color_by, ..filled(0xff, 0) }, None);
        for zoom in [2.0, 3.0, 5.0, 8.0, 13.0, 21.0, 34.0, 300.0] {
            let view = near(&map, [45.0, 35.3], zoom);
            let image = pixels(&map.drawing(), &view);
            // Places under a pixel apart, as far as two pixels from the outermost parcels.
            let (step, reach) = (0.3 / zoom, (0.95 - 0.8 / zoom).min(55.0 / zoom));
            let offsets = || (-(reach / step) as i32..=(reach / step) as i32).map(|nth| step * f64::from(nth));
            let places = offsets().flat_map(|east| offsets().map(move |north| DVec2::new(45.0 + east, 35.3 + north)));
            let pixels = places.map(|place| view.mapping().project(place).unwrap().as_uvec2());
            let least = pixels.map(|pixel| image[pixel.into()][3]).min();
            assert!(least.is_some_and(|alpha| alpha >= 250), "at {zoom}: {least:?}");
        }
    }
}

#[test]
fn positions_are_kept_to_five_centimetres() {
    let mut random = fastrand::Rng::with_seed(3);
    let places: Vec<_> = (0..12).map(|_| random_center(&mut random).place().to_array()).collect();
    let folder = packed(places.iter().map(|place| point(*place, json!({}))));
    let [_, map] = both(&folder, "data", &Style::default(), None);
    for place in places {
        // A pixel is 2.1 cm.
        let image = pixels(&map.drawing(), &near(&map, place, 2e6));
        assert!(centroid(&image).distance(DVec2::splat(150.0)) * 0.0213 < 0.035, "{place:?}");
    }
}

#[test]
fn a_filter_finds_one_building_from_afar() {
    for (condition, zoom) in
        [("kind = hospital", 1.0), ("kind = hospital", 30.0), ("height > 77", 200.0), ("id < 9 or id = 13000", 1.0)]
    {
        let maps = both(&PACKED, "towns", &filled(0, 0xff), Some(condition));
        let images = draw_both(&maps, &near(&maps[0], TOWNS[0].0, zoom));
        let [source, pack] = images.each_ref().map(ink);
        assert!((0.7..1.3).contains(&(pack / source)), "{condition} at {zoom}: {pack} for {source}");
    }
    let maps = both(&PACKED, "towns", &Style::default(), Some("height >= 40 and kind != shop"));
    assert_alike(&draw_both(&maps, &near(&maps[0], TOWNS[1].0, 9000.0)), IN_FULL, "a street");
}

#[test]
fn points_keep_their_density_and_their_greatest() {
    let mut random = fastrand::Rng::with_seed(4);
    let person = |nth: usize| {
        let place = [10.0, 50.0].map(|middle| middle + 3.0 * (random.f64() - random.f64()));
        point(place, json!({ "people": if nth == 77 { 1_000_000 } else { 1 } }))
    };
    let folder = packed((0..20_000).map(person));
    let faint = Style { opacity: Some(0.02), radius: Some(2.0), ..filled(0xff, 0) };
    let sized = Style { size_by: Some("people".into()), radius: Some(40.0), ..filled(0xff, 0) };
    let light = Style { opacity: Some(0.1), ..faint.clone() };
    let veiled = Style { opacity: Some(0.3), ..sized.clone() };
    let usual = Style::default();
    // A bin's points are drawn at their centroid, which blurs a crowd by up to a pixel: at zoom 1 it is only 15 across.
    // The faintest differ most, as their source rounds each one's share to 8 bits.
    let dense = [(&faint, 1.0, 0.12), (&faint, 3.0, 0.08), (&light, 1.0, 0.08), (&light, 3.0, 0.03)];
    for (style, zoom, share) in
        dense.into_iter().chain([(&sized, 1.0, 0.01), (&veiled, 1.0, 0.03), (&usual, 300.0, 0.001)])
    {
        let maps = both(&folder, "data", style, None);
        let images = draw_both(&maps, &near(&maps[0], [10.0, 50.0], zoom));
        assert_alike(&images, [SIMPLIFIED, share], zoom);
        let [source, pack] = images.each_ref().map(ink);
        assert!((0.88..1.12).contains(&(pack / source)), "at {zoom}: {pack} for {source}");
    }
}

#[test]
fn picking_gives_the_same_feature_and_attributes() {
    let maps = both(&PACKED, "towns", &Style::default(), Some("height > 10"));
    for (id, building) in buildings().iter().enumerate().step_by(2777) {
        let corner = |nth: usize| {
            DVec2::from(
                serde_json::from_value::<[f64; 2]>(building["geometry"]["coordinates"][0][nth].clone()).unwrap(),
            )
        };
        let view = near(&maps[0], corner(0).midpoint(corner(2)).into(), 30_000.0);
        let [source, pack] = maps.each_ref().map(|map| map.pick(&view, 0, DVec2::splat(150.0), 2.0));
        assert_eq!(pack, source);
        assert!(
            building["properties"]["height"].as_u64() <= Some(10) || pack.is_some_and(|picked| picked.feature >= id)
        );
    }
}

#[test]
fn every_command_draws_a_pack_as_it_does_its_source() {
    let square = |nth: u8| {
        let [west, south] = [10.0 + 0.3 * f64::from(nth % 4), 50.0 + 0.2 * f64::from(nth / 4)];
        feature(
            polygon(&[&corners([west, south, west + 0.3, south + 0.2])]),
            json!({ "name": format!("N{nth}"), "rank": nth }),
        )
    };
    let folder = packed((0..12).map(square));
    let commands = [
        ("render INPUT --color-by rank --label name --size 400 -o OUT.png", "OUT.png"),
        (
            "animate INPUT --projection globe --center 10,50 --zoom 30 --spin 1 --frames 2 --size 120x90 -o OUT/%d.png",
            "OUT/1.png",
        ),
        ("tiles INPUT --where rank>2 --zoom 6-9 -o OUT-tiles", "OUT-tiles/9/271/173.png"),
    ];
    for (command, file) in commands {
        let images = ["geojsonl", "terrella"].map(|kind| {
            folder.ok(&command.replace("INPUT", &format!("data.{kind}")).replace("OUT", kind));
            folder.image(&file.replace("OUT", kind))
        });
        assert_alike(&images, IN_FULL, command);
    }
    folder.ok("render data.terrella --color-by rank -o map.svg");
    assert!(String::from_utf8(folder.read("map.svg")).unwrap().matches("<path").count() >= 12);
    folder.fails("render data.terrella --color-by rnak -o x.png", 2, &["did you mean `rank`"]);
    folder.fails("animate data.terrella --animate-by rank -o x.gif", 2, &["cannot be used on a pack"]);
    folder.fails("render data.terrella --plot density -o x.png", 2, &["cannot be used on a pack"]);
    folder.ok("render data.terrella data.geojsonl --plot density --size 64 -o beneath.png");
    folder.fails("tiles data.terrella --label name -o x", 2, &["cannot have labels"]);
}

#[test]
fn tiles_leave_out_none_that_the_source_has() {
    let folder = Folder::new();
    let names = |input: &str, options: &str| {
        let input = PACKED.path(input);
        folder.ok(&format!("tiles {} {options} --zoom 9-13 --bbox 44,34,46,36 --force -o t.mbtiles", input.display()));
        let database = rusqlite::Connection::open(folder.path("t.mbtiles")).unwrap();
        let mut query =
            database.prepare("SELECT zoom_level, tile_column, tile_row FROM tiles ORDER BY 1, 2, 3").unwrap();
        query.query_map([], |row| <(u8, u32, u32)>::try_from(row)).unwrap().collect::<Result<Vec<_>, _>>().unwrap()
    };
    // With so little memory, where tiles are needed is judged from a coarse level.
    assert_eq!(names("towns.terrella", "--pack-memory 1"), names("towns.geojsonl", ""));
}

#[test]
fn a_tall_image_is_loaded_in_bands_that_meet() {
    let maps = both(&PACKED, "towns", &filled(0xff, 0), None);
    let mut framing = maps[0].scene().framing.clone();
    (framing.bbox, framing.size) = ("44.99,35.24,45.01,35.29".parse().ok(), "1700x5800".parse().ok());
    assert_alike(&draw_both(&maps, &maps[0].view_with(&framing, 0).unwrap()), IN_FULL, "bands");
}
