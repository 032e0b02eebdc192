//! Turns a canvas's lines and rings into pixels.

use glam::{UVec2, Vec2};
use serde::{Deserialize, Serialize};
use tiny_skia::{FillRule, Mask, Transform};

use super::{Paths, Records};
use crate::graphic::{Brush, Color, PathBuilder, add_points, share_of};

/// How much of each pixel is covered, from 0 to 255.
#[derive(Serialize, Deserialize)]
pub(super) struct Ink {
    size: [u32; 2],
    coverage: Vec<u8>,
}

impl Ink {
    pub fn new(size: UVec2) -> Self {
        Self { size: size.into(), coverage: vec![0; size.element_product() as usize] }
    }

    /// How far from a line its ink may lie, with room for it to be simplified.
    pub fn reach(brush: &Brush) -> f32 {
        0.5 * brush.stroke_width + 2.0
    }

    /// Lines do not darken where they cross, so their order does not show.
    pub fn stroke(&mut self, lines: &Paths, width: f32) {
        let (reach, strength) = (0.5 * width.max(1.0) + 0.5, 255.0 * width.min(1.0));
        for [from, to] in lines.segments() {
            let (chord, size) = (to - from, UVec2::from(self.size));
            let along = chord / chord.length_squared().max(f32::MIN_POSITIVE);
            // The box round a long, slanting line is mostly empty, so it is taken in pieces.
            let pieces = (chord.abs().min_element() / (4.0 * reach)).ceil().max(1.0);
            for piece in 0..pieces as u32 {
                let [start, end] = [piece, piece + 1].map(|step| from + chord * (step as f32 / pieces));
                let low = (start.min(end) - reach + 0.5).as_uvec2();
                let high = (start.max(end) + reach + 0.5).as_uvec2().min(size);
                for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
                    let offset = Vec2::new(x as f32, y as f32) + 0.5 - from;
                    let distance = (offset - chord * offset.dot(along).clamp(0.0, 1.0)).length();
                    let covered = &mut self.coverage[(y * size.x + x) as usize];
                    *covered = (*covered).max(((reach - distance).min(1.0) * strength + 0.5) as u8);
                }
            }
        }
    }

    fn fill(&mut self, rings: &Paths) {
        let mut path = PathBuilder::new();
        rings.iter().for_each(|ring| add_points(&mut path, ring.iter().copied(), true));
        if let Some((path, mut mask)) = path.finish().zip(Mask::new(self.size[0], self.size[1])) {
            mask.fill_path(&path, FillRule::Winding, true, Transform::identity());
            self.coverage = mask.take();
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.coverage.iter_mut().zip(&other.coverage).for_each(|(own, other)| *own = (*own).max(*other));
    }

    pub fn colored(self, color: Color) -> impl Iterator<Item = Color> {
        self.coverage.into_iter().map(move |covered| color.with_alpha(share_of(covered, color.0[3])))
    }
}

/// The pixels of shapes, with straight alpha.
pub(super) fn pixels(shapes: &Records, brush: &Brush, size: UVec2) -> Vec<[u8; 4]> {
    let (mut filled, mut stroked) = (Ink::new(size), Ink::new(size));
    filled.fill(&shapes.rings);
    stroked.stroke(&shapes.lines, brush.stroke_width);
    let over = |(fill, stroke): (Color, Color)| match (fill.0[3], stroke.0[3]) {
        (_, 0) => fill.0,
        (0, _) | (_, 255) => stroke.0,
        _ => {
            let above = stroke.premultiplied();
            let both = above + fill.premultiplied() * (1.0 - above.w);
            ((both.truncate() / both.w).extend(both.w) * 255.0 + 0.5).to_array().map(|channel| channel as u8)
        }
    };
    filled.colored(brush.fill).zip(stroked.colored(brush.stroke)).map(over).collect()
}
