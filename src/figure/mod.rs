//! What makes a map a figure: labels, legends, a title, a credit and a scale bar. All of it is laid out in pixels for
//! one view, and handed to the renderer as an overlay.

mod anchors;
mod crowd;
mod dots;
mod graticule;
mod labels;
mod legend;
mod page;
mod placing;
mod reach;
mod scale_bar;

use std::sync::{Arc, Mutex};

use glam::{DVec2, Vec2};

pub(crate) use anchors::{Site, sites};
pub(crate) use dots::{CoveredDots, Dot};
pub(crate) use labels::{Label, Labels};
pub(crate) use legend::{Entry, Legend};
pub use placing::{Fade, LabelMemory};

use self::crowd::Crowd;
use self::placing::Placed;
use crate::graphic::{Brush, Color, Corners, Line, Mark, Overlay, Text};
use crate::locked::Locked;
use crate::projection::View;
use crate::render::Annotation;
use crate::scene::ScaleBar;

/// Whole views whose labels are kept for their windows: enough for every level of a pyramid.
const KEPT_VIEWS: usize = 32;
/// In pixels, before scaling.
const WINDOW_LABEL_SIZE: f32 = 12.0;

/// The colours of lettering.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Inks {
    pub text: Color,
    pub muted: Color,
    pub halo: Color,
    pub frame: Color,
}

/// All that is written on and round a map.
#[derive(Default)]
pub(crate) struct Words {
    pub title: Option<String>,
    pub subtitle: Option<String>,
    pub credit: Option<String>,
    /// The date or band that is showing.
    pub caption: Option<String>,
    pub legends: Vec<Legend>,
    pub labels_graticule: bool,
    /// The spacing of the meridians and parallels that are drawn.
    pub graticule: Option<f64>,
    /// `None` draws one where it is true across the map.
    pub scale_bar: Option<ScaleBar>,
}

impl Words {
    pub fn all(&self) -> impl Iterator<Item = &str> {
        let lines = [&self.title, &self.subtitle, &self.credit, &self.caption].into_iter().filter_map(Option::as_deref);
        lines.chain(self.legends.iter().flat_map(Legend::words))
    }
}

pub(crate) struct Figure {
    pub words: Words,
    /// In the order in which they choose their places.
    pub labels: Vec<Arc<Labels>>,
    pub dots: Vec<Dot>,
    pub inks: Inks,
    pub scale: f32,
    /// Before scaling. By default it suits the image.
    pub font_size: Option<f32>,
    pub fade: Option<Fade>,
    pub placed: Mutex<Vec<(View, Arc<Vec<Placed>>)>>,
}

impl Figure {
    /// The size of ordinary lettering on an image. A larger image is seen from further away, up to a point.
    fn em(&self, size: Vec2) -> f32 {
        let side = size.x.max(0.8 * size.y) / self.scale;
        self.scale * self.font_size.unwrap_or((0.0105 * side).clamp(12.0, 20.0).round())
    }

    fn text(&self, line: Arc<Line>, origin: Vec2, size: f32, color: Color) -> Text {
        Text { line, origin: origin.round(), size, color, halo: Color::NONE }
    }

    /// The labels of a window are those of its whole view.
    fn labels_of_whole(&self, whole: &View) -> Arc<Vec<Placed>> {
        let mut kept = self.placed.locked();
        if let Some((_, placed)) = kept.iter().find(|(known, _)| known == whole) {
            return placed.clone();
        }
        if kept.len() == KEPT_VIEWS {
            kept.remove(0);
        }
        let size = self.scale * self.font_size.unwrap_or(WINDOW_LABEL_SIZE);
        kept.push_mut((whole.clone(), Arc::new(self.place(whole, size, Crowd::new(size))))).1.clone()
    }
}

impl Annotation for Figure {
    fn reach(&self) -> Option<Vec<(DVec2, f32)>> {
        Some(self.places())
    }

    fn overlay(&self, view: &View) -> Overlay {
        let mut marks: Vec<Mark> = self.dots.iter().filter_map(|dot| dot.mark(view, self.scale)).collect();
        if let (whole, corner) = view.whole()
            && !std::ptr::eq(whole, view)
        {
            let (corner, size) = (corner.as_dvec2(), view.size().as_dvec2());
            let placed = self.labels_of_whole(whole);
            let near = placed.iter().filter(|label| label.is_near([corner, corner + size]));
            marks.extend(near.flat_map(|label| label.marks(corner)));
            return Overlay { window: None, marks };
        }

        let em = self.em(view.size().as_vec2());
        let label_size = self.font_size.map_or((0.72 * em).max(11.0 * self.scale).round(), |_| em);
        let mut crowd = Crowd::new(label_size);
        let Overlay { window, marks: mut furniture } = self.page(view, em, &mut crowd);
        furniture.extend(self.scale_bar(view, em, &mut crowd));
        furniture.extend(self.graticule_labels(view, em, &mut crowd));
        marks.extend(self.place(view, label_size, crowd).iter().flat_map(|label| label.marks(DVec2::ZERO)));
        marks.extend(furniture);
        Overlay { window, marks }
    }
}

/// Marks with their top left corner at the origin.
#[derive(Default)]
struct Block {
    size: Vec2,
    marks: Vec<Mark>,
}

impl Block {
    /// Adds a mark that reaches as far as a point.
    fn add(&mut self, mark: impl Into<Option<Mark>>, far_corner: Vec2) {
        self.marks.extend(mark.into());
        self.size = self.size.max(far_corner);
    }

    fn add_text(&mut self, text: Text) {
        let far_corner = text.origin + text.size * Vec2::new(text.line.width(), 0.25);
        self.add(Mark::Text(text), far_corner);
    }

    fn add_block(&mut self, other: Self, corner: Vec2) {
        self.size = self.size.max(corner + other.size);
        self.marks.extend(other.marks.into_iter().filter_map(|mark| mark.moved(corner.round())));
    }

    /// Adds a block at the left, `gap` beneath all that is there.
    fn add_beneath(&mut self, other: Self, gap: f32) {
        if !other.marks.is_empty() {
            self.add_block(other, Vec2::Y * (self.size.y + if self.marks.is_empty() { 0.0 } else { gap }));
        }
    }

    /// Blocks side by side, in as many rows as `width` needs.
    fn flowed(blocks: impl IntoIterator<Item = Self>, width: f32, gap: Vec2) -> Self {
        let (mut all, mut corner) = (Self::default(), Vec2::ZERO);
        for block in blocks {
            if corner.x > 0.0 && corner.x + block.size.x > width {
                corner = Vec2::Y * (all.size.y + gap.y);
            }
            let advance = block.size.x + gap.x;
            all.add_block(block, corner);
            corner.x += advance;
        }
        all
    }
}

fn filled(fill: Color) -> Brush {
    Brush { fill, ..Brush::default() }
}

fn stroked(stroke: Color, stroke_width: f32) -> Brush {
    Brush { fill: Color::NONE, stroke, stroke_width }
}

fn real(corners: Corners) -> [DVec2; 2] {
    corners.map(|corner| corner.as_dvec2())
}
