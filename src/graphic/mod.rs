//! Flat artwork in pixels: shapes, shaped text and images. Knows nothing of maps, files or the GPU.

pub(crate) mod chains;
mod clip;
mod color;
mod font;
mod text;

use std::sync::Arc;

use glam::Vec2;
use image::RgbaImage;
pub use tiny_skia::{Path, PathBuilder};

pub(crate) use clip::{clipped, wound_area};
pub(crate) use color::share_of;
pub use color::{Brush, Color};
pub(crate) use font::{Font, lacks};
pub(crate) use text::Glyph;
pub use text::{Line, Weight};

/// The longest side of an image, in pixels.
pub(crate) const LONGEST_SIDE: u32 = 131_072;
/// The widest stroke, and the largest marker's radius, in pixels.
pub(crate) const WIDEST_STROKE: f32 = 1000.0;

/// The top left and bottom right corners of a rectangle.
pub type Corners = [Vec2; 2];

/// One thing drawn over those before it.
#[derive(Clone, Debug)]
pub enum Mark {
    /// Filled where it winds round a point, and stroked with round joins.
    Shape(Path, Brush, Ends),
    /// A centre and a radius.
    Disc(Vec2, f32, Brush),
    /// A line of text.
    Text(Text),
    /// Pixels with straight alpha, and where their top left corner is.
    Image(RgbaImage, Vec2),
    /// Marks that hide each other, and are then as a whole made this opaque.
    Group(Vec<Self>, f32),
}

/// How open strokes end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ends {
    /// In a half disc.
    Round,
    /// Square, at the last point.
    Flat,
}

/// A line of text in its place.
#[derive(Clone, Debug)]
pub struct Text {
    /// What it says.
    pub line: Arc<Line>,
    /// The left end of its baseline.
    pub origin: Vec2,
    /// Pixels to the em.
    pub size: f32,
    /// Of the letters.
    pub color: Color,
    /// Of the band round the letters that parts them from the map.
    pub halo: Color,
}

impl Text {
    /// How far its halo reaches, in pixels.
    pub fn halo_reach(&self) -> f32 {
        if self.halo.shows() { 0.13 * self.size } else { 0.0 }
    }
}

impl Mark {
    /// Straight lines through some points, back to the first if it is filled. Fewer than two points make nothing.
    pub fn through(points: &[Vec2], brush: Brush) -> Option<Self> {
        let mut path = PathBuilder::new();
        add_points(&mut path, points.iter().copied(), brush.fill.shows());
        Some(Self::Shape(path.finish()?, brush, Ends::Flat))
    }

    /// A rectangle, unless a corner is not finite.
    pub fn rectangle([low, high]: Corners, brush: Brush) -> Option<Self> {
        let mut path = PathBuilder::new();
        add_points(&mut path, [low, low.with_x(high.x), high, low.with_y(high.y)], true);
        Some(Self::Shape(path.finish()?, brush, Ends::Flat))
    }

    /// The same mark somewhere else.
    pub fn moved(self, by: Vec2) -> Option<Self> {
        Some(match self {
            Self::Shape(path, brush, ends) => {
                Self::Shape(path.transform(tiny_skia::Transform::from_translate(by.x, by.y))?, brush, ends)
            }
            Self::Disc(centre, radius, brush) => Self::Disc(centre + by, radius, brush),
            Self::Text(text) => Self::Text(Text { origin: text.origin + by, ..text }),
            Self::Image(image, corner) => Self::Image(image, corner + by),
            Self::Group(marks, opacity) => {
                Self::Group(marks.into_iter().filter_map(|mark| mark.moved(by)).collect(), opacity)
            }
        })
    }
}

pub(crate) fn add_points(path: &mut PathBuilder, points: impl IntoIterator<Item = Vec2>, is_closed: bool) {
    for (index, point) in points.into_iter().enumerate() {
        if index == 0 { path.move_to(point.x, point.y) } else { path.line_to(point.x, point.y) }
    }
    if is_closed {
        path.close();
    }
}

/// What is drawn over a map.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// The map is cut off outside this rectangle of whole pixels.
    pub window: Option<Corners>,
    /// Bottom first: shapes, discs and text. They are not cut off.
    pub marks: Vec<Mark>,
}

/// A whole map as artwork, for formats that keep shapes as shapes.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    /// Width and height.
    pub size: Vec2,
    /// Beneath everything.
    pub background: Color,
    /// The marks of each layer, bottom first.
    pub layers: Vec<Vec<Mark>>,
    /// Over them.
    pub overlay: Overlay,
}
