//! The range of each option that has one.

use std::ops::RangeInclusive;

use super::Scene;
use crate::graphic::WIDEST_STROKE;
use crate::{Error, Result};

const MOST_CHARACTERS: usize = 2000;
/// Once scaled, in pixels.
const LARGEST_TEXT: f64 = 2000.0;

/// An error for the first value that is outside its range.
pub(crate) fn within(limits: impl IntoIterator<Item = (&'static str, Option<f64>, RangeInclusive<f64>)>) -> Result<()> {
    limits.into_iter().try_for_each(|(name, value, range)| match value {
        Some(value) if !range.contains(&value) => {
            Err(Error::Usage(format!("{name} must be from {} to {}, not {value}", range.start(), range.end())))
        }
        _ => Ok(()),
    })
}

impl Scene {
    pub(crate) fn check(&self) -> Result<()> {
        let (framing, setting) = (&self.framing, &self.setting);
        within([("scale", framing.scale, 0.01..=100.0), ("dpi", framing.dpi, 10.0..=2400.0)])?;
        let scale = framing.ink_scale();
        let (widest, largest) = (f64::from(WIDEST_STROKE) / scale, LARGEST_TEXT / scale);
        within([("font-size", setting.font_size, 1.0..=largest)])?;
        let readings = self.layers.iter().map(|layer| &layer.reading).chain([&self.reading]);
        within(readings.map(|reading| ("pack-memory", reading.pack_memory, 1.0..=1e6)))?;
        let styles = || self.layers.iter().map(|layer| &layer.style).chain([&self.style]);
        for style in styles() {
            if style.size_range.is_some_and(|[low, high]| !(low < high && (high - low).is_finite())) {
                return Err(Error::Usage("size-range needs a low number and then a higher one".into()));
            }
            within([
                ("stroke-width", style.stroke_width, 0.0..=widest),
                ("radius", style.radius, 0.0..=widest),
                ("opacity", style.opacity, 0.0..=1.0),
                ("label-size", style.label_size, 1.0..=largest),
                ("a dash", style.dash.map(|[dash, _]| dash), 0.5..=1e4),
                ("a dash's gap", style.dash.map(|[_, gap]| gap), 0.5..=1e4),
            ])?;
        }
        match [&setting.title, &setting.subtitle, &setting.credit]
            .into_iter()
            .filter_map(Option::as_deref)
            .chain(styles().flat_map(|style| [&style.legend, &style.size_legend]).filter_map(Option::as_deref))
            .map(|text| text.chars().count())
            .max()
        {
            Some(count) if count > MOST_CHARACTERS => Err(Error::Usage(format!(
                "a title, credit or legend may have up to {MOST_CHARACTERS} characters, not {count}"
            ))),
            _ => Ok(()),
        }
    }
}
