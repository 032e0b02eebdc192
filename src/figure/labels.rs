//! A layer's labels, in order of priority, and the places that each could take.

use std::sync::{Arc, OnceLock};

use glam::{DVec2, DVec3};

use super::Site;
use crate::graphic::{Color, Line, Weight};
use crate::projection::{Mapping, View};
use crate::source::Shape;

const MOST_CHARACTERS: usize = 120;
/// The name of an area is broken in two if it is wider than this many ems.
const WIDEST_LINE: f32 = 6.0;
/// Round a point, in the order that readers prefer: Imhof, Positioning names on maps (1975).
const COMPASS: [[f64; 2]; 8] =
    [[1.0, -1.0], [1.0, 0.0], [-1.0, -1.0], [-1.0, 0.0], [1.0, 1.0], [-1.0, 1.0], [0.0, -1.0], [0.0, 1.0]];

/// From a feature to its label.
type TextOf = Box<dyn Fn(u32) -> String + Send + Sync>;
type InView = Box<dyn Fn(&View) -> Option<Arc<Labels>> + Send + Sync>;

pub(crate) struct Labels {
    pub items: Vec<Label>,
    pub text_of: TextOf,
    /// Before scaling. By default it suits the image.
    pub size: Option<f32>,
    pub weight: Weight,
    /// For a layer whose features depend on the view: what takes the place of these.
    pub in_view: Option<InView>,
}

pub(crate) struct Label {
    pub site: Arc<Site>,
    /// Of its marker, before scaling.
    pub radius: f32,
    /// Of its letters and of its halo.
    pub inks: [Color; 2],
    /// In an animation, whether this is its time.
    pub is_shown: bool,
    /// Shaped only once there may be room for it.
    lines: OnceLock<Vec<Arc<Line>>>,
}

impl Labels {
    pub fn for_each_view(labels: impl Fn(&View) -> Option<Arc<Self>> + Send + Sync + 'static) -> Arc<Self> {
        let (text_of, in_view): (TextOf, InView) = (Box::new(|_| String::new()), Box::new(labels));
        Arc::new(Self { items: Vec::new(), text_of, size: None, weight: Weight::Regular, in_view: Some(in_view) })
    }

    pub(super) fn of_view(self: &Arc<Self>, view: &View) -> Arc<Self> {
        self.in_view.as_ref().and_then(|labels| labels(view)).unwrap_or_else(|| self.clone())
    }

    pub(super) fn lines<'a>(&self, label: &'a Label) -> &'a [Arc<Line>] {
        label.lines.get_or_init(|| {
            let mut text = (self.text_of)(label.site.feature).trim().to_owned();
            if let Some((end, _)) = text.char_indices().nth(MOST_CHARACTERS) {
                text.replace_range(end.., "…");
            }
            let whole = Line::new(&text, self.weight);
            let space = text.match_indices(' ').map(|(at, _)| at).min_by_key(|at| at.abs_diff(text.len() / 2));
            match space.filter(|_| whole.width() > label.widest_line()) {
                Some(at) => [&text[..at], &text[at + 1..]].map(|half| Line::new(half, self.weight)).into(),
                None => vec![whole],
            }
        })
    }

    /// The least that [`Labels::extent`] can be, by all that is known of it so far.
    pub(super) fn least_extent(&self, label: &Label) -> DVec2 {
        if label.is_shaped() { self.extent(label) } else { self.extent_bounds(label)[0] }
    }

    /// The least and the most that [`Labels::extent`] can be. Most labels of a crowd are never shaped.
    pub(super) fn extent_bounds(&self, label: &Label) -> [DVec2; 2] {
        let widths = Line::width_bounds((self.text_of)(label.site.feature).trim(), self.weight);
        match widths.filter(|&[least, most]| least >= 1.0 && most <= label.widest_line()) {
            Some(widths) => widths.map(|width| DVec2::new(width.into(), 1.0)),
            None => [self.extent(label); 2],
        }
    }

    /// The width and height of a label, in ems.
    pub(super) fn extent(&self, label: &Label) -> DVec2 {
        let lines = self.lines(label);
        let width = lines.iter().map(|line| line.width()).fold(0.0, f32::max);
        DVec2::new(width.into(), 1.0 + 1.1 * (lines.len() - 1) as f64)
    }
}

impl Label {
    pub fn new(site: Arc<Site>, radius: f32, inks: [Color; 2], is_shown: bool) -> Self {
        Self { site, radius, inks, is_shown, lines: OnceLock::new() }
    }

    pub(super) fn is_area(&self) -> bool {
        self.site.shape == Shape::Outer
    }

    pub(super) fn is_shaped(&self) -> bool {
        self.lines.get().is_some()
    }

    fn widest_line(&self) -> f32 {
        WIDEST_LINE * if self.is_area() { 1.0 } else { 2.0 }
    }

    /// Whether it stands beside a marker, rather than on its feature.
    pub(super) fn has_marker(&self) -> bool {
        self.site.shape == Shape::Points || self.radius > 0.0
    }

    /// How many places it could take. An area's name may also move a line up or down from its best.
    pub(super) fn choices(&self) -> usize {
        if self.has_marker() { COMPASS.len() } else { self.site.anchors().len() + if self.is_area() { 2 } else { 0 } }
    }

    pub(super) fn anchor(&self, choice: usize) -> DVec3 {
        let index = if self.is_area() { choice.saturating_sub(2) } else { choice };
        self.site.anchors()[if self.has_marker() { 0 } else { index }]
    }

    /// Its rectangle for one choice, given the pixel of that choice's anchor, its extent, and its marker's radius.
    pub(super) fn corners(&self, choice: usize, pixel: DVec2, extent: DVec2, radius: f64) -> [DVec2; 2] {
        let offset = match choice {
            _ if self.has_marker() => {
                let (way, gap) = (DVec2::from(COMPASS[choice]), radius + 0.2 * extent.y.min(extent.x));
                let is_diagonal = way.x != 0.0 && way.y != 0.0;
                way * (0.5 * extent + if is_diagonal { DVec2::new(0.75 * gap, 0.45 * gap) } else { DVec2::splat(gap) })
            }
            1 | 2 if self.is_area() => DVec2::Y * extent.y.min(extent.x) * (choice as f64 - 1.5),
            _ => DVec2::ZERO,
        };
        [pixel + offset - 0.5 * extent, pixel + offset + 0.5 * extent]
    }

    /// How far across its feature is on the screen, as far as a name is concerned.
    pub(super) fn span(&self, mapping: &Mapping, anchor: DVec3) -> f64 {
        let area = mapping.stretch_at(anchor).map_or(0.0, |stretch| stretch.determinant().abs());
        self.span_at(area.sqrt())
    }

    pub(super) fn span_at(&self, pixels_per_radian: f64) -> f64 {
        pixels_per_radian * if self.is_area() { 2.2 * self.site.size.sqrt() } else { 0.4 * self.site.size }
    }
}
