//! What the renderer is given to draw.

use std::sync::Arc;

use super::Color;
use crate::mesh::Mesh;
use crate::source::raster::Raster;

/// The widest stroke, and the largest marker's radius, in pixels.
pub const WIDEST_STROKE: f32 = 1000.0;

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
    /// Points, as discs of a radius in pixels.
    Markers(Arc<Mesh>, Brush, f32),
    /// A raster, or a mosaic in which later ones lie on top.
    Rasters(Vec<Arc<dyn Raster>>),
}

/// How a shape is filled and outlined.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Brush {
    /// Inside.
    pub fill: Color,
    /// Along lines and outlines.
    pub stroke: Color,
    /// In pixels.
    pub stroke_width: f32,
}

impl Brush {
    /// The stroke's width, or 0 if it does not show.
    pub(super) fn visible_width(&self) -> f32 {
        if self.stroke.shows() && self.stroke_width > 0.0 { self.stroke_width.min(WIDEST_STROKE) } else { 0.0 }
    }
}

impl Drawing {
    /// How far outside an image a line can lie and still show in it, in pixels.
    pub(super) fn reach(&self) -> f64 {
        let widths = self
            .coats
            .iter()
            .filter_map(|coat| if let Coat::Edges(_, brush) = coat { Some(brush.visible_width()) } else { None });
        2.0 + 0.5 * f64::from(widths.fold(0.0, f32::max))
    }
}
