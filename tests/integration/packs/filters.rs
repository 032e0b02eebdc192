//! A filter leaves of a pack what it leaves of its source, and reads no more than it must.

use serde_json::json;
use terrella::map::Data;

use super::*;

/// Only the first crowd shows that days come first, and that commas are decimal.
static CROWDS: LazyLock<Folder> = LazyLock::new(|| {
    let (days, sums) = (["25/01/2020", "02/04/2020", "04/02/2020"], ["1,25", "1,250", "2,500"]);
    fields::crowds(|nth, crowd| {
        json!({
            "id": 100_000 * crowd + nth,
            "crowd": crowd,
            "kind": if nth == 4 { "rare" } else { ["farm", "mill"][nth / 3 % 2 * (crowd % 2)] },
            "share": (crowd < 2 || nth % 2 == 0).then_some(crowd as f64 + 0.3 + nth as f64 / 1e5),
            "day": days[crowd],
            "seen": if crowd == 1 { "n/a" } else { "2021-05-01" },
            "sum": sums[crowd],
            "floors": if nth == 3 { "unknown" } else { "2" },
        })
    })
});

fn filtered(map: &Map, condition: &str) -> Map {
    let mut scene = map.scene().clone();
    (scene.reading.r#where, scene.framing.zoom) = (Some(condition.parse().unwrap()), Some(1.0));
    map.updated(&scene).unwrap()
}

fn from_afar(map: &Map) -> RgbaImage {
    pixels(&map.drawing(), &near(map, [20.0, 20.0], 2.0))
}

#[test]
fn each_crowd_shows_or_not_as_in_the_source() {
    let tests = [
        "crowd = 1",
        "id = 100004",
        "id >= 200002",
        "id != 0",
        "seen > 2020-01-01",
        "id between 3 and 100001",
        "kind = rare",
        "kind like 'm%'",
        "share is null",
        "share <= 0.3",
        "share > 1.4",
        "share > crowd",
        "day < 2020-03-01",
        "sum < 1.5",
        "floors = unknown",
    ];
    let mut random = fastrand::Rng::with_seed(6);
    let mixture = |nth: usize| {
        let [a, b] = [(); 2].map(|()| random.choice(tests).unwrap());
        format!("{} ({a} {} not {b})", ["", "not"][nth % 2], ["and", "or"][nth / 2 % 2])
    };
    let maps = both(&CROWDS, "data", &Style { radius: Some(2.0), ..filled(0xff, 0) }, None);
    for condition in tests.map(String::from).into_iter().chain((0..8).map(mixture)) {
        let [source, pack] = maps.each_ref().map(|map| {
            let image = from_afar(&filtered(map, &condition));
            let inked = image.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0);
            std::collections::BTreeSet::from_iter(inked.map(|(x, ..)| (x + 25) / 50))
        });
        assert_eq!(pack, source, "{condition}");
    }
}

#[test]
fn what_all_passes_or_all_fails_is_not_read() {
    let read = |condition| {
        let map = Map::load(&bare(CROWDS.path("data.terrella"), &Style::default())).unwrap();
        let Some((_, Data::Vector(data))) = map.layers().next() else { panic!() };
        let before = data.pack().unwrap().bytes_read();
        from_afar(&filtered(&map, condition));
        data.pack().unwrap().bytes_read() - before
    };
    let all = read("share > crowd");
    for condition in ["crowd = 1", "id < 150000", "not crowd in (0, 2) or id > 900000"] {
        assert!(read(condition) < all / 5, "{condition}: {} of {all}", read(condition));
    }
    // One crowd of the three may hold it.
    assert!(read("kind = rare") < all / 2);
}

#[test]
fn the_map_is_framed_and_coloured_by_what_passes() {
    for options in ["--where id<40 --color-by id --size 300", "--where kind=rare --size 100"] {
        assert_alike(&render_both(&CROWDS, options), [0.3, 0.001], options);
    }
    let [source, pack] = both(&CROWDS, "data", &Style::default(), Some("crowd = 2")).map(|map| map.region().unwrap());
    assert!(source.middle().distance(pack.middle()) + source.size().distance(pack.size()) < 0.003);
    let output = CROWDS.run("render data.terrella --where id<0 --size 64 -o none.png");
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("no feature passes"));
}

#[test]
fn a_street_is_coloured_by_numbers_as_the_whole_pack_writes_them() {
    let maps = both(&CROWDS, "data", &Style { color_by: Some("sum".into()), ..Style::default() }, None);
    assert_alike(&draw_both(&maps, &near(&maps[0], [20.0, 20.0], 2000.0)), [0.1, 0.005], "1,250");
}
