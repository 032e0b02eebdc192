//! What each pixel should show, found backwards from the pixel in f64. It never cuts a shape, so it cannot cut one
//! wrongly, and it turns the globe by its own formulas.

use glam::{DVec2, DVec3, UVec2};
use image::RgbaImage;
use terrella::{Center, View};

use crate::support::whole;

/// Boxes of longitude and latitude, as west, south, east and north. East may be beyond 180.
pub type Boxes = [[f64; 4]];

pub struct Oracle {
    projection: String,
    size: [u32; 2],
    /// For each pixel that is well inside the map: its direction before the globe is turned, and the least and the
    /// greatest angle to its neighbours.
    inside: Vec<(UVec2, DVec3, [f64; 2])>,
    /// Pixels that are well outside.
    outside: Vec<UVec2>,
}

/// What is known of a pixel.
pub struct Ground {
    pub is_in_a_box: bool,
    /// To the nearest side of a box that is not on a pole or the dateline, in the pixel's longest and shortest widths.
    pub pixels_to_edge: [f64; 2],
}

fn direction(place: DVec2) -> DVec3 {
    let [lon, lat] = place.to_array().map(f64::to_radians);
    DVec3::new(lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin())
}

/// Undoes `d3.geoRotation([-lon, -lat, roll])`.
fn place_on_earth(turned: DVec3, center: Center) -> DVec2 {
    let [(sin_roll, cos_roll), (sin_lat, cos_lat)] =
        [center.roll, center.lat].map(|angle| angle.to_radians().sin_cos());
    let (y, unrolled_z) = (turned.y * cos_roll + turned.z * sin_roll, turned.z * cos_roll - turned.y * sin_roll);
    let (x, z) = (turned.x * cos_lat - unrolled_z * sin_lat, turned.x * sin_lat + unrolled_z * cos_lat);
    DVec2::new(y.atan2(x).to_degrees() + center.lon, z.clamp(-1.0, 1.0).asin().to_degrees())
}

impl Oracle {
    pub fn new(projection: &str, size: [u32; 2]) -> Self {
        let view = whole(projection, Center::default(), size);
        let [width, height] = size;
        let pixels = || (0..height).flat_map(|y| (0..width).map(move |x| UVec2::new(x, y)));
        let places: Vec<_> = pixels().map(|pixel| view.mapping().unproject(pixel.as_dvec2() + 0.5)).collect();
        let at = |pixel: UVec2| places[(pixel.y * width + pixel.x) as usize].map(direction);
        // A cut can be too narrow for any pixel's centre to fall in it.
        let meridians =
            (-18..=18).flat_map(|lon| (-180..=180).map(move |lat| DVec2::new(lon as f64 * 10.0, lat as f64 / 2.0)));
        let banks = |place: DVec2| [-1e-6, 1e-6].map(|nudge| view.mapping().project(place + DVec2::X * nudge));
        let torn = meridians.filter_map(|place| Some([banks(place)[0]?, banks(place)[1]?]));
        let mut is_by_cut = vec![false; places.len()];
        for bank in torn.filter(|[west, east]| west.distance(*east) > 0.01).flatten() {
            is_by_cut[bank.y as usize * width as usize + bank.x as usize] = true;
        }

        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for pixel in pixels().filter(|pixel| pixel.min_element() > 0 && pixel.x + 1 < width && pixel.y + 1 < height) {
            let around: Vec<_> = (0..9).map(|index| pixel + UVec2::new(index % 3, index / 3) - 1).collect();
            if around.iter().any(|near| is_by_cut[(near.y * width + near.x) as usize]) {
                continue;
            }
            match around.iter().map(|&near| at(near)).collect::<Option<Vec<_>>>() {
                Some(near) => {
                    let longest = near.iter().map(|other| other.angle_between(near[4])).fold(0.0, f64::max);
                    let area = 0.25 * (near[5] - near[3]).cross(near[7] - near[1]).length();
                    inside.push((pixel, near[4], [longest, area / longest]));
                }
                None if around.iter().all(|&near| at(near).is_none()) => outside.push(pixel),
                None => {}
            }
        }
        assert!(inside.len() > places.len() / 20, "{projection} has no inverse");
        Self { projection: projection.into(), size, inside, outside }
    }

    pub fn view(&self, center: Center) -> View {
        whole(&self.projection, center, self.size)
    }

    /// Fails if any pixel outside the map has ink, or if `is_right` does not hold of any pixel inside.
    pub fn check(&self, image: &RgbaImage, center: Center, boxes: &Boxes, is_right: impl Fn([u8; 4], &Ground) -> bool) {
        let colour = |pixel: UVec2| image.get_pixel(pixel.x, pixel.y).0;
        let stray = self.outside.iter().filter(|&&pixel| colour(pixel)[3] > 40);
        let wrong = self.inside.iter().filter(|&&(pixel, turned, widths)| {
            let place = place_on_earth(turned, center);
            let distance = boxes.iter().map(|&sides| distance_to_edge(place, sides)).fold(f64::INFINITY, f64::min);
            let is_in_a_box = boxes.iter().any(|&sides| is_in(place, sides));
            !is_right(colour(pixel), &Ground { is_in_a_box, pixels_to_edge: widths.map(|width| distance / width) })
        });
        let faults: Vec<_> = stray.chain(wrong.map(|(pixel, ..)| pixel)).map(|&pixel| (pixel, colour(pixel))).collect();
        assert!(
            faults.is_empty(),
            "{} at {center:?}: {} wrong pixels, such as {:?}",
            self.projection,
            faults.len(),
            faults[0]
        );
    }
}

/// For a fill of `support::HALF_BLUE`: covered exactly once inside, and not at all outside.
pub fn is_filled_once([red, green, blue, alpha]: [u8; 4], ground: &Ground) -> bool {
    let is_blue = [red.abs_diff(0x20), green.abs_diff(0x60), blue.abs_diff(0xc0)].iter().all(|error| *error <= 1);
    ground.pixels_to_edge[0] < 1.0 || if ground.is_in_a_box { is_blue && alpha.abs_diff(128) <= 4 } else { alpha <= 4 }
}

/// For a stroke a pixel wide: no streak away from the edges, and no gap along them.
pub fn is_stroked([.., alpha]: [u8; 4], ground: &Ground) -> bool {
    let [at_least, at_most] = ground.pixels_to_edge;
    (at_least < 1.5 || alpha == 0) && (at_most > 0.3 || alpha > 100)
}

pub fn is_in(place: DVec2, [west, south, east, north]: [f64; 4]) -> bool {
    (place.x - west).rem_euclid(360.0) <= east - west && (south..=north).contains(&place.y)
}

/// In radians.
fn distance_to_edge(place: DVec2, [west, south, east, north]: [f64; 4]) -> f64 {
    let middle = 0.5 * (west + east);
    let lon = (middle + (place.x - middle + 180.0).rem_euclid(360.0) - 180.0).clamp(west, east);
    let on_parallels = [south, north].into_iter().filter(|lat| lat.abs() < 90.0).map(|lat| DVec2::new(lon, lat));
    let on_meridians = [west, east].into_iter().filter(|lon| lon.abs() != 180.0).map(|lon| {
        let (turn, lat) = ((place.x - lon).to_radians(), place.y.to_radians());
        DVec2::new(lon, lat.sin().atan2(lat.cos() * turn.cos()).to_degrees().clamp(south, north))
    });
    let here = direction(place);
    on_parallels.chain(on_meridians).map(|near| direction(near).distance(here)).fold(f64::INFINITY, f64::min)
}
