//! Which region holds a point.

use serde_json::{Value, json};

use super::{named, points, printed};
use crate::support::*;

fn square(bounds: [f64; 4]) -> Value {
    polygon(&[&corners(bounds)])
}

/// The rows for some regions and points, without the header.
fn counted(regions: &[(&str, Value)], places: &[[f64; 2]], options: &str) -> Vec<String> {
    let folder = Folder::new();
    folder.write("regions.geojson", named(regions.iter().cloned()));
    folder.write("points.csv", points(places.iter().copied()));
    printed(&folder, &format!("count points.csv --by regions.geojson --key name {options}"))[1..].into()
}

#[test]
fn tangled_overlapping_polygons_agree_with_a_plain_ray() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut near = |[lon, lat]: [f64; 2], reach: f64| [lon, lat].map(|at| at + reach * (2.0 * random.f64() - 1.0));
    // Some lie across the dateline, and are written with longitudes that jump.
    let rings = Vec::from_iter((0..40).map(|index| {
        let middle = near([170.0, 0.0], 30.0);
        Vec::from_iter((0..3 + index).map(|_| near(middle, 1.0 + f64::from(index))))
    }));
    let places = Vec::from_iter((0..4000).map(|_| near([170.0, 0.0], 50.0)));
    let holds = |ring: &[[f64; 2]], [x, y]: [f64; 2]| {
        let crosses = |(a, b): &(&[f64; 2], &[f64; 2])| {
            (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) * (b[0] - a[0]) / (b[1] - a[1])
        };
        ring.iter().zip(ring.iter().cycle().skip(1)).filter(crosses).count() % 2 == 1
    };
    let inside = |ring: &Vec<_>| places.iter().filter(|place| holds(ring, **place)).count();
    let mut expected = Vec::from_iter(rings.iter().enumerate().map(|(name, ring)| format!("r{name},{}", inside(ring))));
    expected.push(format!(",{}", places.iter().filter(|place| !rings.iter().any(|ring| holds(ring, **place))).count()));

    let wrapped =
        |ring: &[[f64; 2]]| Vec::from_iter(ring.iter().map(|[lon, lat]| [(lon + 180.0) % 360.0 - 180.0, *lat]));
    let names = Vec::from_iter((0..rings.len()).map(|name| format!("r{name}")));
    let regions =
        Vec::from_iter(names.iter().zip(&rings).map(|(name, ring)| (name.as_str(), polygon(&[&wrapped(ring)]))));
    assert_eq!(counted(&regions, &wrapped(&places), ""), expected);
    assert_eq!(counted(&regions, &places, ""), expected);
}

#[test]
fn a_point_on_a_border_is_counted_once_and_one_on_a_coast_is_not_lost() {
    // Triangles that fill a square, and a point on every vertex and along every edge.
    let cells = (0..16).map(|cell| [f64::from(cell % 4), f64::from(cell / 4)].map(|at| at * 22.5 - 45.0));
    let halves =
        cells.flat_map(|[x, y]| [[x + 22.5, y], [x, y + 22.5]].map(|third| [[x, y], third, [x + 22.5, y + 22.5]]));
    let names = Vec::from_iter((0..32).map(|name| format!("t{name}")));
    let regions = Vec::from_iter(names.iter().zip(halves).map(|(name, ring)| (name.as_str(), polygon(&[&ring]))));
    let places =
        Vec::from_iter((0..17 * 17).map(|at| [f64::from(at % 17), f64::from(at / 17)].map(|at| at * 5.625 - 45.0)));
    let counts = Vec::from_iter(
        counted(&regions, &places, "").iter().map(|row| row.split_once(',').unwrap().1.parse::<u32>().unwrap()),
    );
    assert_eq!((counts.iter().sum::<u32>(), counts[32]), (17 * 17, 0));
}

#[test]
fn regions_mean_what_they_mean_on_a_map() {
    let arctic = polygon(&[&[[0.0, 70.0], [-120.0, 70.0], [120.0, 70.0]]]);
    let holed = polygon(&[&corners([10.0, 10.0, 40.0, 40.0]), &corners([20.0, 20.0, 30.0, 30.0])]);
    let fiji = polygon(&[&[[170.0, -20.0], [175.0, -21.0], [-170.0, -20.0], [-170.0, -10.0], [170.0, -10.0]]]);
    let regions = [("arctic", arctic), ("holed", holed), ("fiji", fiji), ("band", square([-180.0, -5.0, 180.0, 5.0]))];
    let in_arctic = [[0.0, 90.0], [179.0, 80.0], [-60.0, 70.1]];
    let in_fiji = [[180.0, -15.0], [-180.0, -15.0], [185.0, -15.0], [-535.0, -15.0]];
    let in_none = [[25.0, 25.0], [0.0, -15.0], [-60.0, 69.9], [0.0, -90.0]];
    let places = [&in_arctic[..], &in_fiji, &in_none, &[[15.0, 15.0], [180.0, 0.0], [0.0, 0.0]]].concat();
    assert_eq!(counted(&regions, &places, ""), ["arctic,3", "holed,1", "fiji,4", "band,2", ",4"]);

    let wide = [("wide", polygon(&[&[[-60.0, 40.0], [0.0, 10.0], [60.0, 40.0]]]))];
    assert_eq!(counted(&wide, &[[0.0, 50.0]], ""), ["wide,0", ",1"]);
    assert_eq!(counted(&wide, &[[0.0, 50.0]], "--edges geodesic"), ["wide,1", ",0"]);
}

#[test]
fn features_with_one_key_are_one_region_and_overlaps_count_in_each() {
    let regions = [
        ("a", square([0.0, 0.0, 2.0, 2.0])),
        ("b", square([0.0, 0.0, 9.0, 9.0])),
        ("a", square([1.0, 1.0, 3.0, 3.0])),
        ("", square([20.0, 0.0, 21.0, 1.0])),
        ("line", json!({ "type": "LineString", "coordinates": [[0, 0], [5, 5]] })),
    ];
    let places = [[0.5, 0.5], [1.5, 1.5], [2.5, 2.5], [8.0, 8.0], [20.5, 0.5]];
    assert_eq!(counted(&regions, &places, ""), ["a,3", "b,4", "(no name),1", ",0"]);
}

#[test]
fn a_thousand_copies_of_a_polygon_are_no_trouble() {
    let names = Vec::from_iter((0..1000).map(|name| format!("c{name}")));
    let triangle = polygon(&[&[[0.0, 0.0], [50.0, 3.0], [7.0, 40.0]]]);
    let regions = Vec::from_iter(names.iter().map(|name| (name.as_str(), triangle.clone())));
    let rows = counted(&regions, &[[10.0, 10.0], [40.0, 40.0]], "");
    assert!(rows.len() == 1001 && rows.iter().all(|row| row.ends_with(",1")));
}

#[test]
fn text_stays_text_in_a_spreadsheet() {
    let names = ["=1+1", "@SUM(A1)", " +cmd", "-99", "-2+3", "a;=b", "say \"hi\", twice"];
    let regions = names.map(|name| (name, square([0.0, 0.0, 1.0, 1.0])));
    let expected =
        ["'=1+1,0", "'@SUM(A1),0", "' +cmd,0", "-99,0", "'-2+3,0", "\"a;=b\",0", "\"say \"\"hi\"\", twice\",0", ",1"];
    assert_eq!(counted(&regions, &[[5.0, 5.0]], ""), expected);
}

#[test]
fn geojson_holds_the_same_regions_with_their_counts_and_attributes() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(5));
    folder.write("points.csv", points((0..3000).map(|_| [360.0 * random.f64() - 180.0, 180.0 * random.f64() - 90.0])));
    let rows = printed(&folder, "count points.csv --by builtin:countries --key name");
    folder.ok("count points.csv --by builtin:countries --key name -o counts.geojson");
    assert_eq!(printed(&folder, "count points.csv --by counts.geojson --key name"), rows);
    let written: Value = serde_json::from_slice(&folder.read("counts.geojson")).unwrap();
    let features = written["features"].as_array().unwrap();
    let of = |name: Value| features.iter().find(|feature| feature["properties"]["name"] == name).unwrap();
    let antarctica = &of("Antarctica".into())["properties"];
    assert!(antarctica["count"].as_u64() > Some(200) && rows.contains(&format!("Antarctica,{}", antarctica["count"])));
    assert!(of("Peru".into())["properties"]["population"].is_number() && of(Value::Null)["geometry"].is_null());
    assert_eq!((features.len() + 1, folder.names()), (rows.len(), vec!["counts.geojson".into(), "points.csv".into()]));
}
