use std::sync::Arc;

use glam::DVec2;
use serde_json::json;

use super::*;
use crate::mesh::Mesh;
use crate::projection::CATALOGUE;
use crate::render::{Brush, Color};
use crate::scene::Framing;
use crate::source::vector::read_geojson;
use crate::sphere::Center;

const ZOOM: u8 = 9;

fn filled(ring: &[DVec2]) -> Coat {
    let ring = Vec::from_iter(ring.iter().chain(&ring[..1]).map(DVec2::to_array));
    let text = json!({ "type": "Polygon", "coordinates": [ring] }).to_string();
    let features = read_geojson("test".as_ref(), text.as_bytes(), &Default::default()).unwrap().features;
    Coat::Edges(Arc::new(Mesh::new(&features, features.edges)), Brush { fill: Color::hex(0xff), ..Brush::default() })
}

fn cover_at(footprint: &Footprint, share: DVec2) -> Cover<'_> {
    (0..=footprint.deepest).fold(footprint.whole(), |cover, zoom| {
        let [x, y] = (share * f64::from(1 << zoom)).as_uvec2().to_array().map(|index| index.min((1 << zoom) - 1));
        footprint.narrowed(&cover, Tile { zoom, x, y })
    })
}

#[test]
fn tiles_on_an_edge_are_marked_and_the_rest_know_their_side_in_every_projection() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut between = |low: f64, high: f64| low + (high - low) * random.f64();
    let mut unmarked = [0, 0];
    for (index, entry) in CATALOGUE.iter().enumerate() {
        let middle = DVec2::new(between(-180.0, 180.0), between(-30.0, 30.0));
        let corners = [0.0, 2.1, 4.2].map(|angle| middle + between(25.0, 55.0) * DVec2::from_angle(angle));
        let center = Center::new(between(-180.0, 180.0), if index % 2 == 0 { 0.0 } else { between(-90.0, 90.0) });
        let framing = Framing { projection: Some(entry.into()), center: Some(center), ..Framing::default() };
        let grid = Grid::new(&framing, 256).unwrap();
        let footprint = Footprint::new(&[filled(&corners)], &grid, ZOOM);
        let sides = [0, 1, 2].map(|side| [corners[side], corners[(side + 1) % 3]]);
        for [start, end] in sides.into_iter().cycle().take(60) {
            if let Some(share) = grid.mapping().project(start.lerp(end, between(0.0, 1.0))) {
                assert!(matches!(cover_at(&footprint, share), Cover::Marked(_)), "{} at {share}", entry.name);
            }
            let place = middle + DVec2::new(between(-50.0, 50.0), between(-50.0, 50.0));
            let is_inside = sides.iter().all(|[start, end]| (end - start).perp_dot(place - start) > 0.0);
            match grid.mapping().project(place).map(|share| cover_at(&footprint, share)) {
                None | Some(Cover::Marked(_)) => {}
                Some(cover) => {
                    assert_eq!(matches!(cover, Cover::Filled), is_inside, "{} at {place}", entry.name);
                    unmarked[usize::from(is_inside)] += 1;
                }
            }
        }
    }
    assert!(unmarked[0] > 1500 && unmarked[1] > 300, "{unmarked:?}");
}

#[test]
fn the_seams_inside_a_mesh_leave_no_marks() {
    let grid = Grid::new(&Framing::default(), 256).unwrap();
    let corners = [[-20.0, -20.0], [20.0, -20.0], [20.0, 20.0], [-20.0, 20.0]].map(DVec2::from);
    let footprint = Footprint::new(&[filled(&corners)], &grid, ZOOM);
    assert!(matches!(cover_at(&footprint, DVec2::splat(0.5)), Cover::Filled));
    assert!(matches!(cover_at(&footprint, DVec2::new(0.0, 0.5)), Cover::Empty));
}
