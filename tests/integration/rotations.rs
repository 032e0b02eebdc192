//! Fills, lines, rasters and markers at awkward and at random rotations, against the oracle.

use std::f64::consts::FRAC_PI_4;
use std::sync::Arc;

use glam::DVec2;
use serde_json::json;
use terrella::map::Data;
use terrella::mesh::Mesh;
use terrella::projection::CATALOGUE;
use terrella::render::{Brush, Coat, Strokes};
use terrella::source::raster::world_image;
use terrella::source::vector::read_geojson;
use terrella::{Center, Color, Map, Scene};

use crate::oracle::{Boxes, Oracle, is_filled_once, is_in, is_stroked};
use crate::support::*;

const SIZE: [u32; 2] = [200, 150];
const CORE: &str = "eqearth robin natearth moll sinu eqc merc wintri hammer ortho laea aeqd stere gnom nsper aea lcc";
/// They cross the dateline, hold a pole, and have sides on the equator and on Greenwich.
const BOXES: &Boxes = &[
    [150.0, -20.0, 230.0, 45.0],
    [-180.0, -90.0, 180.0, -55.0],
    [0.0, 0.0, 90.0, 60.0],
    [-100.0, 20.0, -20.0, 90.0],
    [-75.0, -40.0, 60.0, -15.0],
];
/// These put a cut, a pole, a horizon or an antipode exactly on the data's own edges.
const AWKWARD: [(f64, f64); 6] = [(0.0, 0.0), (180.0, 0.0), (150.0, 0.0), (0.0, 90.0), (0.0, -90.0), (-90.0, -45.0)];

fn centers(seed: u64, turns: usize) -> Vec<Center> {
    let mut random = fastrand::Rng::with_seed(seed);
    AWKWARD
        .map(|(lon, lat)| Center::new(lon, lat))
        .into_iter()
        .chain((0..turns).map(|_| random_center(&mut random)))
        .collect()
}

/// The boxes in white on black, four texels to a degree.
fn picture() -> Coat {
    let image = image::RgbImage::from_fn(1440, 720, |x, y| {
        let place = DVec2::new(f64::from(x) + 0.5 - 720.0, 360.0 - f64::from(y) - 0.5) / 4.0;
        [255 * u8::from(BOXES.iter().any(|&sides| is_in(place, sides))); 3].into()
    });
    let mut png = std::io::Cursor::new(Vec::new());
    image.write_to(&mut png, image::ImageFormat::Png).unwrap();
    Coat::Rasters(vec![world_image("boxes.png".as_ref(), png.get_ref()).unwrap()], 1.0)
}

fn sweep<'a>(projections: impl Iterator<Item = &'a str>, centers: impl Fn(u64) -> Vec<Center>) {
    let (boxes, picture) = (mesh(&collection(BOXES.iter().map(|&sides| polygon(&[&corners(sides)])))), picture());
    for (seed, projection) in (0..).zip(projections) {
        let oracle = Oracle::new(projection, SIZE);
        for center in centers(seed) {
            let view = oracle.view(center);
            oracle.check(&draw(Coat::Edges(boxes.clone(), HALF_BLUE), &view), center, BOXES, is_filled_once);
            oracle.check(&draw(Coat::Edges(boxes.clone(), THIN_BLACK), &view), center, BOXES, is_stroked);
            oracle.check(&draw(picture.clone(), &view), center, BOXES, |[grey, .., alpha], ground| {
                alpha >= 251
                    && (ground.pixels_to_edge[0] < 2.0 || grey.abs_diff(255 * u8::from(ground.is_in_a_box)) < 32)
            });
        }
    }
}

#[test]
fn core_projections_are_exact_at_every_rotation() {
    sweep(CORE.split(' '), |seed| centers(seed, 6));
}

#[test]
fn the_rest_of_the_catalogue_is_exact() {
    let rest = CATALOGUE.iter().map(|entry| entry.name).filter(|name| !CORE.split(' ').any(|core| core == *name));
    sweep(rest, |seed| centers(seed, 1).split_off(AWKWARD.len() - 1));
}

fn builtin(name: &str) -> Arc<Mesh> {
    let map = Map::load(&Scene::of([name]).unwrap()).unwrap();
    let Some((_, Data::Vector(data))) = map.layers().next() else { panic!("{name} is not vector data") };
    data.mesh.clone()
}

#[test]
fn land_never_swaps_with_sea() {
    let land = builtin("builtin:land");
    let solid = Brush { fill: Color::hex(0xff), ..Brush::default() };
    for (projection, size) in [("moll", [256, 128]), ("laea", [160, 160])] {
        for center in centers(1, 60).into_iter().chain((0..90).map(|step| Center::new(f64::from(step) * 4.0, 0.0))) {
            let view = terrella::View::zoomed(&projection.parse().unwrap(), center, 1.0, size.into(), 0.0);
            let share =
                ink(&draw(Coat::Edges(land.clone(), solid), &view)) / (FRAC_PI_4 * f64::from(size[0] * size[1]));
            assert!((share - 0.287).abs() < 0.004, "{projection} at {center:?}: land is {share} of the map");
        }
    }
}

#[test]
fn neighbours_leave_no_seam_at_any_level_of_detail() {
    // Jagged neighbours that tile a box, each with its own copy of their borders; and two that meet at a T.
    let mut random = fastrand::Rng::with_seed(3);
    let mut border = |lon: f64, jag: f64| {
        Vec::from_iter((0..=600).map(|step| [lon + jag * random.f64(), -30.0 + f64::from(step) / 10.0]))
    };
    let borders = [border(140.0, 0.0), border(165.0, 3.0), border(179.0, 2.0), border(200.0, 0.3), border(220.0, 0.0)];
    let strips =
        borders.windows(2).map(|pair| polygon(&[&Vec::from_iter(pair[1].iter().chain(pair[0].iter().rev()).copied())]));
    let tiles = mesh(&collection(strips.chain([polygon(&[&corners([140.0, 30.0, 220.0, 50.0])])])));
    for size in [[60, 60], [300, 300]] {
        let oracle = Oracle::new("laea", size);
        for center in centers(2, 4) {
            let image = draw(Coat::Edges(tiles.clone(), HALF_BLUE), &oracle.view(center));
            oracle.check(&image, center, &[[140.0, -30.0, 220.0, 50.0]], is_filled_once);
        }
    }
}

#[test]
fn a_close_up_of_many_coloured_areas_is_right_though_most_are_out_of_sight() {
    let fill_at = |place: DVec2| [[255, 0, 0, 255], [0, 160, 0, 255], [0, 0, 255, 255]][cell_of(place) % 7 % 3];
    fn cell_of(place: DVec2) -> usize {
        ((place.y + 90.0) / 3.0) as usize * 120 + ((place.x + 180.0) / 3.0) as usize
    }
    let places = Vec::from_iter(
        (0..7200).map(|cell| DVec2::new((cell % 120).into(), (cell / 120).into()) * 3.0 - DVec2::new(180.0, 90.0)),
    );
    let cells = places.iter().map(|at| polygon(&[&corners([at.x, at.y, at.x + 3.0, at.y + 3.0])]));
    let cells = Vec::from_iter(cells.map(|cell| json!({ "type": "Feature", "geometry": cell })));
    let cells = json!({ "type": "FeatureCollection", "features": cells });
    let features = read_geojson("test".as_ref(), cells.to_string().as_bytes(), &Default::default()).unwrap().features;
    let brushes = Vec::from_iter(places.iter().map(|&at| Brush { fill: Color(fill_at(at + 1.0)), ..Brush::default() }));
    let [mesh] = Mesh::styled(&features, features.edges).try_into().unwrap();
    let coat = Coat::Styled(mesh.into(), Arc::new(brushes.into()), Strokes { scale: 1.0, dash: None });

    let mut random = fastrand::Rng::with_seed(8);
    let mut checked = 0;
    for (projection, center) in ["eqearth", "ortho", "aeqd"].into_iter().cycle().zip(centers(8, 12)) {
        let whole = Arc::new(whole(projection, center, [3000, 3000]));
        let view = whole.window([random.u32(0..2850), random.u32(900..1950)].into(), [150, 150].into());
        for (x, y, pixel) in draw(coat.clone(), &view).enumerate_pixels().step_by(37) {
            let corner = |step: [f64; 2]| view.mapping().unproject(DVec2::new(x.into(), y.into()) + DVec2::from(step));
            let cells = [[-1.0, -1.0], [2.0, -1.0], [-1.0, 2.0], [2.0, 2.0]].map(|step| corner(step).map(cell_of));
            if cells.iter().all(|cell| *cell == cells[0]) {
                assert_eq!(pixel.0, corner([0.5; 2]).map_or([0; 4], fill_at), "{projection} {center:?} at {x}, {y}");
                checked += usize::from(cells[0].is_some());
            }
        }
    }
    assert!(checked > 4000, "{checked}");
}

#[test]
fn levels_of_detail_stay_within_half_a_pixel() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut place = DVec2::new(-60.0, 10.0);
    let walk = Vec::from_iter((0..6000).map(|_| {
        place += DVec2::new(random.f64() - 0.45, random.f64() - 0.49) * 0.4;
        place
    }));
    let line = mesh(&json!({ "type": "LineString", "coordinates": Vec::from_iter(walk.iter().map(DVec2::to_array)) }));
    for (projection, width) in [("eqearth", 120), ("merc", 300), ("aeqd", 500), ("eqearth", 1000)] {
        let view = whole(projection, Center::new(10.0, -35.0), [width, width]);
        let image = draw(Coat::Edges(line.clone(), Brush { stroke_width: 4.0, ..THIN_BLACK }), &view);
        let truth: Vec<_> = walk.iter().filter_map(|&place| view.mapping().project(place)).collect();
        // At the soft edge of a wide stroke, alpha gives the distance to the line that was drawn.
        for (x, y, pixel) in image.enumerate_pixels().filter(|(.., pixel)| (1..255).contains(&pixel[3])) {
            let centre = DVec2::new(x.into(), y.into()) + 0.5;
            let to_edge = |edge: &[DVec2]| {
                let (along, offset) = (edge[1] - edge[0], centre - edge[0]);
                offset.distance(along * (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0))
            };
            let distance = truth.windows(2).map(to_edge).fold(f64::INFINITY, f64::min);
            let error = (distance - (2.5 - f64::from(pixel[3]) / 255.0)).abs();
            assert!(error < 0.5, "{projection} at {width}: the line is {error} px out at {x}, {y}");
        }
    }
}

#[test]
fn markers_land_on_their_places_and_hide_behind_the_horizon() {
    let mut random = fastrand::Rng::with_seed(5);
    let (mut shown, mut hidden) = (0, 0);
    for _ in 0..30 {
        let place = random_center(&mut random).place();
        let point = mesh(&json!({ "type": "Point", "coordinates": place.to_array() }));
        let view = whole("ortho", random_center(&mut random), [200, 200]);
        let image = draw(Coat::Markers(point, Brush { fill: Color::hex(0xff), ..Brush::default() }, 4.0), &view);
        if let Some(pixel) = view.mapping().project(place) {
            assert!(centroid(&image).distance(pixel) < 0.05 && (ink(&image) - 50.3).abs() < 1.0);
            shown += 1;
        } else {
            assert_eq!(ink(&image), 0.0);
            hidden += 1;
        }
    }
    assert!(shown > 5 && hidden > 5);
}
