//! What a view can see of the globe, and how closely.

use std::ops::Range;

use glam::DVec2;

use super::bounds::Bounds;
use crate::projection::{View, survey};
use crate::sphere::Cap;

/// Where a map smears the ground out, as along a pole, detail beyond this many times its scale is not worth loading.
const MOST_SMEAR: f64 = 4.0;

/// Caps on the Earth, each with the pixels that a radian can take there.
pub(super) struct Sight(pub Vec<(Cap, f64)>);

impl Sight {
    /// All that is within `margin` pixels of some rows of a view.
    pub fn new(view: &View, rows: Range<u32>, margin: f64) -> Self {
        let (mapping, _) = view.mapping().for_shaders(view.size(), margin);
        let earth_from_chart = mapping.chart_from_earth.transpose();
        let [low, high] = [DVec2::new(0.0, rows.start.into()), DVec2::new(view.size().x.into(), rows.end.into())];
        let patches = survey::patches(&mapping.flattening, view.size(), margin);
        let near = patches.iter().filter(|patch| patch.is_near(low, high, margin));
        Self(
            near.map(|patch| (patch.cap.turned(&earth_from_chart), patch.stretch.min(MOST_SMEAR * patch.scale)))
                .collect(),
        )
    }

    /// The most pixels to a radian in a box, unless it is out of sight.
    pub fn stretch(&self, bounds: Bounds) -> Option<f64> {
        let own = bounds.cap();
        self.0.iter().filter(|(cap, _)| cap.overlaps(&own)).map(|(_, stretch)| *stretch).reduce(f64::max)
    }
}
