//! What the renderer is given to draw.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, UVec2};

use crate::graphic::{Brush, Color, Mark, Overlay, WIDEST_STROKE};
use crate::mesh::Mesh;
use crate::projection::View;
use crate::source::raster::Raster;
use crate::{Gpu, Result};

/// Loaded data and its colours, bottom first. The renderer knows data by its `Arc`, and uploads each once.
#[derive(Clone, Default)]
pub struct Drawing {
    /// Beneath everything.
    pub background: Color,
    /// What is drawn over it.
    pub coats: Vec<Coat>,
}

/// One thing drawn over those before it.
#[derive(Clone)]
pub enum Coat {
    /// The whole map, and its outline.
    Sphere(Brush),
    /// Areas and lines.
    Edges(Arc<Mesh>, Brush),
    /// Areas and lines that each have a brush. The mesh is one of [`Mesh::styled`].
    Styled(Arc<Mesh>, Arc<Brushes>, Strokes),
    /// Points, as discs of a radius in pixels.
    Markers(Arc<Mesh>, Brush, f32),
    /// Points that each have a colour and a size, the stroke of them all, and what their radii are multiplied by.
    Symbols(Arc<Symbols>, Brush, f32),
    /// A raster, or a mosaic in which later ones lie on top, and its opacity.
    Rasters(Vec<Arc<dyn Raster>>, f32),
    /// Features that are loaded as they come into sight, such as a pack's.
    Streamed(Arc<dyn super::Streamed>),
    /// Pixels that are made for each view, such as a plot's, and their opacity.
    Painting(Arc<dyn Painting>, f32),
    /// Labels, legends and the like. They lie over all other coats.
    Annotation(Arc<dyn Annotation>),
}

/// Artwork that depends on the view.
pub trait Annotation: Send + Sync {
    /// In the view's pixels.
    fn overlay(&self, view: &View) -> Overlay;

    /// Places in degrees, each with a number of pixels, near which is all that it draws in any [`View::window`].
    /// Without them, no tile can be skipped.
    fn reach(&self) -> Option<Vec<(DVec2, f32)>> {
        None
    }
}

/// Pixels that depend on the view.
pub trait Painting: Send + Sync {
    /// Is called for each view before any coat or annotation is drawn.
    fn prepare(&self, gpu: &Gpu, view: &View) -> Result<()>;

    /// The rows from one pixel until before another, with straight alpha.
    fn pixels(&self, gpu: &Gpu, view: &View, corners: [UVec2; 2]) -> Result<Vec<[u8; 4]>>;

    /// The same as shapes, if it has those.
    fn marks(&self, gpu: &Gpu, view: &View) -> Result<Option<Vec<Mark>>>;

    /// Whether it is cut off at the map's outline.
    fn keeps_to_the_map(&self) -> bool;

    /// Where it can show in a pyramid of tiles, and how many pixels beyond that.
    fn reach(&self) -> (Reach, f32);
}

/// Where a [`Painting`] can show.
pub enum Reach {
    /// On the whole map.
    Anywhere,
    /// Among some places, in degrees. This frames it, but does not say which tiles are empty.
    Within(Vec<DVec2>),
    /// In rectangles that each lie within a tile, whose corners are shares of the pyramid's side.
    Rectangles(Vec<[DVec2; 2]>),
}

/// A brush for each feature.
#[derive(Debug)]
pub struct Brushes {
    pub(super) of_feature: Vec<Brush>,
    pub(super) widest: f32,
    pub(crate) fills: bool,
}

impl From<Vec<Brush>> for Brushes {
    fn from(of_feature: Vec<Brush>) -> Self {
        let widest = of_feature.iter().map(visible_width).fold(0.0, f32::max);
        Self { fills: of_feature.iter().any(|brush| brush.fill.shows()), widest, of_feature }
    }
}

/// What all the strokes of a styled coat share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strokes {
    /// What their widths and dashes are multiplied by.
    pub scale: f32,
    /// A dash and a gap, in pixels at the middle of the map. They are laid out on the ground, and turn with it.
    pub dash: Option<[f32; 2]>,
}

/// Points in the order in which they are drawn.
#[derive(Debug)]
pub struct Symbols(pub(crate) Vec<Symbol>);

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Symbol {
    pub position: [i32; 2],
    pub fill: [u8; 4],
    pub radius: f32,
}

impl Symbols {
    /// From places in degrees, with their colours and radii. Small ones will lie over large ones.
    pub fn new(symbols: impl Iterator<Item = ([f64; 2], Color, f32)>) -> Self {
        let symbol = |(place, fill, radius): (_, Color, f32)| Symbol {
            position: crate::mesh::point(&place),
            fill: fill.0,
            radius: radius.min(WIDEST_STROKE),
        };
        let mut symbols: Vec<_> = symbols.map(symbol).collect();
        symbols.sort_by(|a, b| b.radius.total_cmp(&a.radius));
        Self(symbols)
    }
}

/// A stroke's width, or 0 if it does not show.
pub(super) fn visible_width(brush: &Brush) -> f32 {
    if brush.strokes() { brush.stroke_width.min(WIDEST_STROKE) } else { 0.0 }
}

impl Coat {
    /// The width of its widest line.
    pub(crate) fn widest(&self) -> f32 {
        match self {
            Self::Edges(_, brush) => visible_width(brush),
            Self::Styled(_, brushes, strokes) => (brushes.widest * strokes.scale).min(WIDEST_STROKE),
            _ => 0.0,
        }
    }
}

impl Drawing {
    /// How far outside an image a line can lie and still show in it, in pixels.
    pub(super) fn reach(&self) -> f64 {
        2.0 + 0.5 * f64::from(self.coats.iter().map(Coat::widest).fold(0.0, f32::max))
    }

    /// The painting that is all that shows, if it shows just as it is.
    pub(super) fn lone_painting(&self) -> Option<&dyn Painting> {
        let shows = |coat: &&Coat| !matches!(coat, Coat::Sphere(brush) if !brush.fill.shows() && !brush.strokes());
        match Vec::from_iter(self.coats.iter().filter(shows))[..] {
            [Coat::Painting(painting, 1.0)] if !self.background.shows() && !painting.keeps_to_the_map() => {
                Some(&**painting)
            }
            _ => None,
        }
    }

    pub(super) fn overlay(&self, view: &View) -> Overlay {
        let mut all = Overlay::default();
        for coat in &self.coats {
            if let Coat::Annotation(annotation) = coat {
                let Overlay { window, marks } = annotation.overlay(view);
                all.window = window.or(all.window);
                all.marks.extend(marks);
            }
        }
        all
    }
}
