//! The scale bar.

use glam::{DVec2, Vec2};

use super::{Crowd, Figure, real, stroked};
use crate::graphic::{Line, Mark, Text, Weight};
use crate::projection::View;
use crate::scale;
use crate::scene::ScaleBar;
use crate::sphere::{RADIUS, direction_of};

/// By default there is a bar only if it is this near to the truth all over the map, in every direction.
const MOST_ERROR: f64 = 0.1;

impl Figure {
    pub(super) fn scale_bar(&self, view: &View, em: f32, crowd: &mut Crowd) -> Vec<Mark> {
        let units = match self.words.scale_bar {
            Some(ScaleBar::None) => return Vec::new(),
            Some(ScaleBar::Mi) => [("mi", 1609.344), ("ft", 0.3048)],
            _ => [("km", 1000.0), ("m", 1.0)],
        };
        let Some(metres) = metres_to_a_pixel(view, self.words.scale_bar.is_none()) else { return Vec::new() };
        let [low, high] = view.inner().map(|corner| corner.as_vec2());
        let longest = metres * f64::from((0.25 * (high.x - low.x)).min(12.0 * em));
        let (unit, length) = units[usize::from(longest < units[0].1)];
        let count = scale::round_below(longest / length, &[5.0, 2.0]);

        let (size, line) = ((0.75 * em).max(11.0 * self.scale).round(), (1.2 * self.scale).round().max(1.0));
        let end = (high - em).round() + 0.5 * (line % 2.0);
        let start = end.with_x(end.x - (count * length / metres) as f32);
        let bar = [start - Vec2::Y * 0.4 * size, start, end, end - Vec2::Y * 0.4 * size];
        let words = Line::new(&format!("{} {unit}", scale::number(count)), Weight::Regular);
        let origin = start.midpoint(end) - size * Vec2::new(0.5 * words.width(), 0.5);
        if !crowd.claim(real([start.with_y(end.y - 1.4 * size), end]), 0.0) || words.width() * size > end.x - start.x {
            return Vec::new();
        }
        let strokes = [stroked(self.inks.halo, line + 0.25 * size), stroked(self.inks.text, line)];
        let text = Mark::Text(Text { halo: self.inks.halo, ..self.text(words, origin, size, self.inks.text) });
        strokes.into_iter().filter_map(|brush| Mark::through(&bar, brush)).chain([text]).collect()
    }
}

/// Across the middle of the map.
fn metres_to_a_pixel(view: &View, must_hold_all_over: bool) -> Option<f64> {
    let [low, high] = view.inner().map(|corner| corner.as_dvec2());
    // No projection is true over more of the world than this, and asking takes time.
    if must_hold_all_over && (high - low).min_element() > 2.0 * view.mapping().flattening.pixels_per_radian {
        return None;
    }
    let at = |share: DVec2| {
        let place = view.mapping().unproject(low + (high - low) * share)?;
        let ground = view.mapping().stretch_at(direction_of(place))?.try_inverse()?;
        Some(RADIUS * DVec2::new(ground.x_axis.length(), ground.y_axis.length()))
    };
    let middle = at(DVec2::splat(0.5))?.x;
    let mut others = (0..9).map(|node| 0.1 + 0.4 * DVec2::new(f64::from(node % 3), f64::from(node / 3)));
    let is_true = |share| at(share).is_some_and(|own| (own / middle - 1.0).abs().max_element() <= MOST_ERROR);
    (!must_hold_all_over || others.all(is_true)).then_some(middle)
}
