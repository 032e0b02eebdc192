//! The weight, joins and overlaps of lines, and the order of layers.

use std::f64::consts::PI;

use serde_json::json;
use terrella::render::{Brush, Coat};
use terrella::{Center, Color, Drawing, View};

use crate::support::*;

/// Two pixels to a degree.
fn flat() -> View {
    View::zoomed(&"eqc".parse().unwrap(), Center::default(), 1.0, [720, 360].into(), 0.0)
}

#[test]
fn a_stroke_of_any_width_has_its_true_area() {
    let line = mesh(&json!({ "type": "LineString", "coordinates": [[-40, -15], [40, 3]] }));
    for width in [0.3, 1.0, 2.5, 9.0, 60.0, 300.0] {
        let area = ink(&draw(Coat::Edges(line.clone(), Brush { stroke_width: width as f32, ..THIN_BLACK }), &flat()));
        let expected = 164.0 * width + PI * width * width / 4.0;
        assert!((area / expected - 1.0).abs() < 0.015, "{width} px wide: {area}, not {expected}");
    }
}

#[test]
fn joins_are_round_and_overlaps_do_not_darken() {
    let zigzag =
        mesh(&json!({ "type": "LineString", "coordinates": [[-50, 0], [50, 0], [-30, 5], [0, -40], [0, 40]] }));
    let image =
        draw(Coat::Edges(zigzag, Brush { stroke: Color::hex(0x80), stroke_width: 20.0, ..THIN_BLACK }), &flat());
    assert_eq!(image.pixels().map(|pixel| pixel[3]).max(), Some(128));
    // The sharp turn is at (460, 180): a mitre would reach far beyond it, and a bevel not at all.
    assert_eq!([(468, 180), (471, 180), (468, 188)].map(|(x, y)| image.get_pixel(x, y)[3]), [128, 0, 0]);
}

#[test]
fn many_layers_stack_in_order() {
    let layer = |index: u8| {
        let shape = mesh(&polygon(&[&corners([f64::from(index) * 5.0, -10.0, 170.0, 10.0])]));
        Coat::Edges(shape, Brush { fill: Color([index * 8, 0, 0, 255]), ..THIN_BLACK })
    };
    let image = pixels(&Drawing { background: Color::NONE, coats: (0..30).map(layer).collect() }, &flat());
    for index in 0..30 {
        assert_eq!(image.get_pixel(365 + 10 * u32::from(index), 180).0, [index * 8, 0, 0, 255]);
    }
    assert_eq!(image.get_pixel(100, 180).0, [0; 4]);
}

#[test]
fn the_outline_is_the_maps_edge_and_not_its_closed_cut() {
    for projection in ["ortho", "laea", "aeqd"] {
        let view = View::zoomed(&projection.parse().unwrap(), Center::new(30.0, 40.0), 1.0, [200, 200].into(), 0.05);
        let length = ink(&draw(Coat::Sphere(THIN_BLACK), &view));
        assert!((length / (180.0 * PI) - 1.0).abs() < 0.01, "{projection}: {length}");
    }
}

#[test]
fn tissots_circles_are_equal_in_an_equal_area_map() {
    let view = View::zoomed(&"moll".parse().unwrap(), Center::new(77.0, 31.0), 1.0, [800, 400].into(), 0.0);
    let image = draw(Coat::Edges(terrella::mesh::Mesh::indicatrices(30.0).into(), HALF_BLUE), &view);
    // 60 circles of 4.5° and one at each pole.
    let share = 62.0 * (1.0 - 4.5_f64.to_radians().cos()) / 2.0;
    assert!((ink(&image) * 255.0 / 128.0 / (share * PI * 400.0 * 200.0) - 1.0).abs() < 0.02);
}

#[test]
fn an_azimuthal_map_is_outlined_at_its_rim_alone() {
    for projection in ["ortho", "laea", "aeqd", "stere", "gnom", "nsper"] {
        let outline = draw(Coat::Sphere(THIN_BLACK), &whole(projection, Center::new(10.0, 50.0), [100, 100]));
        assert_eq!(ink(&image::imageops::crop_imm(&outline, 25, 25, 50, 50).to_image()), 0.0, "{projection}");
        assert!(ink(&outline) > 280.0, "{projection}");
    }
}
