//! Reads meaning from screenshots.

use std::ops::Range;

use terrella::glam::DVec2;
use terrella::image::RgbaImage;

pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
/// The viewer's colours for an error, for a card's title and for a note.
pub const ERROR: [u8; 3] = [0xff, 0x7b, 0x72];
pub const ACCENT: [u8; 3] = [0x6c, 0xb4, 0xff];
pub const WARNING: [u8; 3] = [0xf0, 0xc0, 0x5a];
/// What floats over the map is on this.
pub const CARD: [u8; 3] = [0x1e, 0x23, 0x2d];

/// The middles of the pixels that are close to a colour.
fn matching(image: &RgbaImage, color: [u8; 3], slack: u8) -> impl Iterator<Item = DVec2> {
    image
        .enumerate_pixels()
        .filter(move |(.., pixel)| pixel.0.iter().zip(color).all(|(a, b)| a.abs_diff(b) <= slack))
        .map(|(x, y, _)| DVec2::new(x.into(), y.into()) + 0.5)
}

/// How many pixels are of exactly a colour.
pub fn area(image: &RgbaImage, color: [u8; 3]) -> usize {
    matching(image, color, 0).count()
}

/// Whether there is text in a colour. Few of its pixels are wholly covered.
pub fn has_text(image: &RgbaImage, color: [u8; 3]) -> bool {
    matching(image, color, 24).count() > 10
}

/// Whether a white line spans some columns. In the panel or a dialog, that is the frame of a field with the keyboard.
pub fn has_focused_field(image: &RgbaImage, columns: Range<u32>) -> bool {
    (0..image.height()).any(|y| columns.clone().all(|x| image.get_pixel(x, y).0.iter().all(|value| *value > 200)))
}

/// Whether the pixels of a colour are centred on a position. A shape's middle shifts a little as it is distorted.
pub fn is_at(image: &RgbaImage, color: [u8; 3], position: [u32; 2]) -> bool {
    let middle = matching(image, color, 0).sum::<DVec2>() / area(image, color) as f64;
    middle.distance(position.map(f64::from).into()) < 2.0
}

/// Whether a window's top left is an image. Saved views are rounded, which moves edges by a few levels.
pub fn shows(window: &RgbaImage, image: &RgbaImage) -> bool {
    image.enumerate_pixels().all(|(x, y, pixel)| {
        window.get_pixel_checked(x, y).is_some_and(|seen| seen.0.iter().zip(pixel.0).all(|(a, b)| a.abs_diff(b) <= 12))
    })
}
