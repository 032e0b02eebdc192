//! Where a figure can draw in a window on a larger view, at any scale.

use glam::DVec2;
use rayon::prelude::*;

use super::dots::DOT_RADIUS;
use super::{Figure, WINDOW_LABEL_SIZE};
use crate::sphere::place_of;

impl Figure {
    /// Places in degrees, each with how many pixels its label or dot can reach from it.
    pub(super) fn places(&self) -> Vec<(DVec2, f32)> {
        let labels = self.labels.par_iter().flat_map(|labels| {
            let size = self.scale * labels.size.or(self.font_size).unwrap_or(WINDOW_LABEL_SIZE);
            labels.items.par_iter().filter(|label| label.is_shown).flat_map_iter(move |label| {
                let (extent, radius) =
                    (f64::from(size) * labels.extent_bounds(label)[1], f64::from(self.scale * label.radius));
                let reach = move |choice| {
                    let [low, high] = label.corners(choice, DVec2::ZERO, extent, radius);
                    // Halos and accents stand out of the box.
                    high.max(-low).max_element() as f32 + size
                };
                // All the places round a marker have one anchor.
                let sharing = if label.has_marker() { label.choices() } else { 1 };
                (0..label.choices()).step_by(sharing).map(move |first| {
                    (place_of(label.anchor(first)), (first..first + sharing).map(reach).fold(0.0, f32::max))
                })
            })
        });
        let dots = self.dots.par_iter().filter_map(|dot| {
            Some((place_of(*dot.site.anchors().first()?), self.scale * (DOT_RADIUS + dot.brush.stroke_width)))
        });
        labels.chain(dots).collect()
    }
}
