//! The files come from `tests/fixtures/raster/make.py`: a holed box, a line and a point about the middle of zoom 1.

use std::path::{Path, PathBuf};

use glam::{DVec2, dvec2};

use super::clip::clip;
use super::mvt::{Kind, paths};
use super::{holds_vectors, read_features};
use crate::source::{Shape, Value};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/raster").join(name)
}

#[test]
fn margins_are_cut_so_that_nothing_is_there_twice() {
    for name in ["shapes.mbtiles", "shapes.pmtiles"] {
        let features = read_features(&fixture(name), Some("shapes")).unwrap().features;
        let borders = features.borders.unwrap();
        let (mut area, mut outline, mut length, mut points) = (0.0, 0.0, 0.0, 0);
        for part in &features.parts {
            let places = &features.coordinates[part.range.clone()];
            let edges = || places.windows(2).map(|ends| (DVec2::from(ends[0]), DVec2::from(ends[1])));
            let kind = match part.shape {
                Shape::Points => {
                    points += places.len();
                    "Point"
                }
                Shape::Line => {
                    length += edges().map(|(a, b)| a.distance(b)).sum::<f64>();
                    "LineString"
                }
                Shape::Outer | Shape::Hole => {
                    let corner = |place: &DVec2| DVec2::from(borders.nearest_corner(place.to_array()));
                    let real = edges().filter(|(a, b)| !(a.cmpeq(corner(a)) & a.cmpeq(*b)).any());
                    outline += real.map(|(a, b)| a.distance(b)).sum::<f64>();
                    area += edges().map(|(a, b)| a.perp_dot(b) / 2.0).sum::<f64>().abs();
                    "Polygon"
                }
            };
            assert_eq!(features.table.value(part.feature as usize, 0), Value::Text(kind), "{name}");
        }
        // A unit of these tiles is 0.044 degrees.
        assert_eq!((borders.zoom, points, features.table.len()), (1, 1, 7), "{name}");
        assert!((area - 3000.0).abs() < 8.0 && (outline - 300.0).abs() < 0.4, "{name}: {area}, {outline}");
        assert!((length - 100.0).abs() < 0.1, "{name}: {length}");
    }
}

#[test]
fn layers_are_named_in_a_column_and_in_errors() {
    let path = fixture("shapes.pmtiles");
    let table = read_features(&path, None).unwrap().features.table;
    assert_eq!(table.value(0, table.column("layer").unwrap()), Value::Text("shapes"));
    assert!(read_features(&path, Some("shaps")).unwrap_err().to_string().contains("did you mean `shapes`"));
    let kinds = ["shapes.mbtiles", "shapes.pmtiles", "colours.mbtiles", "colours.pmtiles"];
    assert_eq!(kinds.map(|name| holds_vectors(&fixture(name)).unwrap()), [true, true, false, false]);
}

#[test]
fn decodes_the_polygon_of_the_specification() {
    let ring = vec![dvec2(3.0, 6.0), dvec2(8.0, 12.0), dvec2(20.0, 34.0), dvec2(3.0, 6.0)];
    assert_eq!(paths([9, 6, 12, 18, 10, 12, 24, 44, 15]), Some(vec![ring]));
    assert_eq!((paths([9, 6]), paths([10, 1, 1]), paths([15])), (None, None, None));
}

#[test]
fn any_commands_are_refused_or_stay_inside_the_tile() {
    let (mut random, mut parts) = (fastrand::Rng::with_seed(6), 0);
    for _ in 0..3000 {
        let count = random.u32(0..8);
        let mut commands = vec![9, random.u32(..80), random.u32(..80), count << 3 | 2];
        commands.extend((0..2 * count).map(|_| random.u32(..160)).chain([15]));
        let (at, most) = (random.usize(..commands.len()), if random.bool() { 16 } else { u32::MAX });
        commands[at] = random.u32(..most);
        let kind = [Kind::Points, Kind::Lines, Kind::Polygons][random.usize(..3)];
        clip(kind, &paths(commands.clone()).unwrap_or_default(), 32.0, [false; 2], &mut |_, points| {
            assert!(
                points.iter().all(|point| point.min_element() >= 0.0 && point.max_element() <= 32.0),
                "{commands:?}"
            );
            parts += 1;
        });
    }
    assert!(parts > 500);
}
