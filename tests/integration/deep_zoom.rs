//! Views 200 m wide, a quarter of a metre to a pixel, where f32 alone would be several pixels out.

use glam::DVec2;
use terrella::projection::{Extent, Frame};
use terrella::render::{Brush, Coat};
use terrella::{Center, Color, Mapping, Projection, View};

use crate::support::*;

const SOLID: Brush = Brush { fill: Color::hex(0xff), stroke: Color::NONE, stroke_width: 0.0 };

fn street(projection: &str, center: Center, place: DVec2, pan: DVec2) -> View {
    let projection: Projection = projection.parse().unwrap();
    let middle = Mapping::in_metres(&projection, center).project(place).unwrap() + pan;
    let extent = Extent::centred(middle, DVec2::splat(200.0));
    View::new(Frame { extent, is_customary: false, ..Frame::whole(projection, center) }, [800, 800].into())
}

/// How far a box of about ten metres is drawn from where f64 puts it.
fn error(view: &View, place: DVec2) -> f64 {
    let half_width = 5e-5 / place.y.to_radians().cos();
    let sides = [place.x - half_width, place.y - 5e-5, place.x + half_width, place.y + 5e-5];
    let image = draw(Coat::Edges(mesh(&polygon(&[&corners(sides)])), SOLID), view);
    centroid(&image).distance(view.mapping().project(place).unwrap())
}

#[test]
fn a_street_is_right_anywhere_and_holds_still_as_it_pans() {
    let mut random = fastrand::Rng::with_seed(1);
    for projection in ["eqearth", "merc", "ortho", "aeqd", "lcc", "moll", "igh", "tmerc"] {
        let place = DVec2::new(360.0 * random.f64() - 180.0, 140.0 * random.f64() - 70.0);
        let center = Center { lon: place.x - 25.0, lat: place.y * 0.6, roll: 40.0 * random.f64() };
        for step in 0..4 {
            let error = error(&street(projection, center, place, DVec2::new(7.3, -3.1) * f64::from(step)), place);
            assert!(error < 0.1, "{projection} at {place}: {error} px");
        }
    }
}

#[test]
fn a_street_is_right_beside_a_cut_a_crease_and_a_pole() {
    let cases = [
        ("merc", [179.9997, -16.8], [0.0, 0.0]),
        ("eqearth", [-179.9998, 65.0], [-40.0, 10.0]),
        ("igh", [-40.0003, 30.0], [0.0, 0.0]),
        ("igh", [10.0, 40.7369], [0.0, 0.0]),
        ("eck1", [120.0, 0.0002], [0.0, 0.0]),
        ("eck1", [179.9996, -0.0002], [0.0, 0.0]),
        ("+proj=stere +lat_0=-90 +R=6371008.8", [70.0, -89.9994], [0.0, 0.0]),
    ];
    for (projection, place, pan) in cases {
        let view = street(projection, Center::default(), place.into(), pan.into());
        let error = error(&view, place.into());
        assert!(error < 0.6, "{projection} at {place:?}: {error} px");

        // The map ends where f64 says that it does.
        let sphere = draw(Coat::Sphere(SOLID), &view);
        for (x, y, pixel) in sphere.enumerate_pixels().step_by(1999) {
            let on_map =
                |dx: f64| view.mapping().unproject(DVec2::new(f64::from(x) + dx, f64::from(y) + 0.5)).is_some();
            assert!(on_map(-2.0) != on_map(3.0) || pixel[3] == 255 * u8::from(on_map(0.5)), "{projection}: {x}, {y}");
        }
    }
}

#[test]
fn the_middle_of_a_long_edge_stays_on_its_parallel() {
    let province = mesh(&polygon(&[&corners([-123.0, 49.0, -95.0, 60.0])]));
    let view = street("merc", Center::default(), DVec2::new(-109.37, 49.0), DVec2::ZERO);
    assert!((ink(&draw(Coat::Edges(province, SOLID), &view)) / 800.0 - 400.0).abs() < 0.1);
}
