//! Discs for areas that are too small to see.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec2;

use super::Site;
use crate::Result;
use crate::graphic::{Brush, Mark};
use crate::projection::View;
use crate::render::{Coat, Streamed, Symbols};
use crate::sphere::place_of;

/// In pixels, before scaling.
pub(super) const DOT_RADIUS: f32 = 3.6;

/// An area that is shown as a disc wherever it is too small to see.
#[derive(Clone)]
pub(crate) struct Dot {
    pub site: Arc<Site>,
    pub brush: Brush,
}

impl Dot {
    /// Its centre and radius, if it shows.
    fn disc(&self, view: &View, scale: f32) -> Option<(Vec2, f32)> {
        let radius = (view.whole().0.size().x as f32 / 560.0).clamp(1.1 * scale, DOT_RADIUS * scale);
        let area = view.mapping().stretch_at(self.site.corner())?.determinant().abs() * self.site.size;
        // It shrinks away as its area comes into sight.
        let radius = radius * (2.0 - area as f32 / (2.0 * radius * radius)).min(1.0);
        let place = (radius > 0.3).then(|| self.site.anchors()[0])?;
        let centre = view.mapping().project_direction(place)?.as_vec2();
        let [low, high] = view.inner().map(|corner| corner.as_vec2());
        let is_inside = !std::ptr::eq(view.whole().0, view) || centre == centre.clamp(low, high);
        (is_inside && !view.mapping().is_near_horizon(place)).then_some((centre, radius))
    }

    pub(super) fn mark(&self, view: &View, scale: f32) -> Option<Mark> {
        self.disc(view, scale).map(|(centre, radius)| Mark::Disc(centre, radius, self.brush.scaled(scale)))
    }
}

/// The dots of a layer that lies beneath another. Those of the top layer are stamped with the labels, which is quicker.
pub(crate) struct CoveredDots {
    pub dots: Vec<Dot>,
    pub scale: f32,
}

impl CoveredDots {
    fn symbols(&self, radius: impl Fn(&Dot) -> Option<f32>) -> Vec<Coat> {
        let symbol = |dot: &Dot| {
            let radius = radius(dot)?;
            Some((place_of(*dot.site.anchors().first()?).to_array(), dot.brush.fill, radius))
        };
        let symbols = Arc::new(Symbols::new(self.dots.iter().filter_map(symbol)));
        Vec::from_iter(self.dots.first().map(|dot| Coat::Symbols(symbols, dot.brush.scaled(self.scale), 1.0)))
    }
}

impl Streamed for CoveredDots {
    fn coats(&self, view: &View, _rows: Range<u32>) -> Result<Vec<Coat>> {
        Ok(self.symbols(|dot| dot.disc(view, self.scale).map(|(_, radius)| radius)))
    }

    fn outline(&self, _view: &View, _enlargement: f64) -> Result<(Vec<Coat>, f64)> {
        Ok((self.symbols(|_| Some(DOT_RADIUS * self.scale)), 0.0))
    }
}
