//! Colours, symbols and labels from a pack's fields, of which a view has only some.

use serde_json::json;

use super::*;
use crate::support::corners;

/// Three crowds of points, too many for the sample to hold. `properties` is given each one's number and crowd.
pub fn crowds(properties: impl Fn(usize, usize) -> Value) -> Folder {
    let mut random = fastrand::Rng::with_seed(5);
    packed((0..15_000).map(|nth| {
        let place = [10.0 + 10.0 * (nth % 3) as f64, 20.0].map(|middle| middle + 0.5 * (random.f64() - random.f64()));
        point(place, properties(nth, nth % 3))
    }))
}

fn svg(folder: &Folder, options: &str) -> String {
    folder.ok(&format!("render data.terrella {options} --base none --size 400 -o map.svg"));
    String::from_utf8(folder.read("map.svg")).unwrap()
}

#[test]
fn the_rarest_values_are_in_the_legend_and_the_first_labels_show() {
    let folder = crowds(|nth, _| {
        let class = if (100..105).contains(&nth) { nth as f64 + 0.5 } else { 1.5 };
        let (name, population) = if nth == 5 { ("Capital", 1_000_000) } else { ("Village", 10) };
        json!({ "class": class, "gap": (nth != 12).then_some(nth), "name": name, "population": population })
    });
    let classes = svg(&folder, "--color-by class --classify categories --fit world");
    assert!((100..105).all(|nth| classes.contains(&format!("{nth}.5<"))));
    let labelled = svg(&folder, "--color-by gap --label name --fit world");
    assert!(labelled.contains("No data") && labelled.contains("Capital"));
}

#[test]
fn the_few_that_have_names_are_labelled_from_afar() {
    let folder = crowds(|nth, _| json!({ "name": (nth == 7).then_some("Landmark") }));
    assert!(svg(&folder, "--label name --fit world").contains("Landmark"));
}

#[test]
fn a_symbol_stands_in_one_place_whichever_parts_are_in_sight() {
    // Its mainland is cut into arcs, and its island is on another face of the cube.
    let close = |ring: Vec<[f64; 2]>| [&ring[..], &ring[..1]].concat();
    let parts = [coast([10.0, 20.0], 15.0, 30_000), coast([-60.0, 0.0], 2.0, 50)].map(|ring| [close(ring)]);
    let isles = [[120.0, 0.0, 124.0, 4.0], [-120.0, 0.0, -119.0, 1.0]].map(|own| [close(corners(own).to_vec())]);
    let country = |parts| feature(json!({ "type": "MultiPolygon", "coordinates": parts }), json!({ "people": 5 }));
    let folder = packed([parts, isles].map(country));
    let maps = both(&folder, "data", &Style { size_by: Some("people".into()), ..Style::default() }, None);
    let places = [([-60.0, 0.0], 20.0), ([10.0, 20.0], 20.0), ([-119.5, 0.5], 60.0), ([122.0, 2.0], 20.0)];
    for (place, zoom) in places {
        assert_alike(&draw_both(&maps, &near(&maps[0], place, zoom)), [0.75, 0.01], place);
    }
}

#[test]
fn only_the_point_that_hides_others_is_darker() {
    let pair = feature(json!({ "type": "MultiPoint", "coordinates": [[10, 20], [20, 20]] }), json!({}));
    let folder = packed(std::iter::repeat_n(point([10.0, 20.0], json!({})), 4000).chain([pair]));
    let maps = both(&folder, "data", &Style { opacity: Some(0.3), radius: Some(4.0), ..filled(0xff, 0) }, None);
    let view = near(&maps[0], [20.0, 20.0], 1.0);
    assert_eq!(draw_both(&maps, &view).map(|image| image[(150, 150)][3]), [77; 2]);
}
