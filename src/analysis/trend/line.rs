//! The least-squares line and the largest drop of each pixel.

use bytemuck::Zeroable;

use super::device::{Fit, Fitter, MOST_STEPS, RUN};
use super::job::Kernel;
use crate::analysis::stack::Stack;
use crate::source::raster::Rectangle;
use crate::{Gpu, Result};

/// The bands that [`Trend::save`](super::Trend::save) writes.
pub const BANDS: [&str; 6] = ["slope", "intercept", "t", "count", "drop", "drop_date"];

/// A piece's steps are read in groups of about this many values.
const MOST_VALUES: usize = 1 << 24;

pub(super) struct Line<'a> {
    stack: &'a Stack,
    fitter: Fitter,
    /// The shortest time between steps. Even steps are whole numbers of it, which f32 holds exactly.
    unit: f64,
    times: Vec<f32>,
}

impl<'a> Line<'a> {
    pub fn new(stack: &'a Stack, gpu: &Gpu) -> Self {
        let (steps, span) = (&stack.steps, stack.steps.last().map_or(0.0, |step| step.time));
        let gaps = steps.windows(2).map(|pair| pair[1].time - pair[0].time).filter(|gap| *gap > span * 1e-12);
        let unit = gaps.reduce(f64::min).unwrap_or(1.0);
        Self {
            stack,
            fitter: Fitter::new(gpu),
            unit,
            times: steps.iter().map(|step| (step.time / unit) as f32).collect(),
        }
    }

    /// In the order of [`BANDS`].
    fn results(&self, fit: &Fit, lane: usize, baseline: f64) -> [f64; 6] {
        let of = |member: [f32; 4]| f64::from(member[lane]);
        let (count, spread, drop) = (of(fit.count), of(fit.spread), of(fit.drop));
        let slope = if spread > 0.0 { of(fit.slope) } else { f64::NAN };
        let deviation = of(fit.error_unit) * (of(fit.error) / ((count - 2.0) * spread)).sqrt();
        let dropped = self.stack.steps.get(fit.drop_step[lane] as usize).filter(|_| drop > 0.0);
        [
            slope / self.unit,
            baseline + of(fit.mean_value) - slope * (of(fit.origin) + of(fit.mean_time)),
            if count > 2.0 { slope / deviation } else { f64::NAN },
            count,
            if count > 1.0 { drop } else { f64::NAN },
            dropped.map_or(f64::NAN, |step| step.stamp),
        ]
    }
}

impl Kernel for Line<'_> {
    fn bands(&self) -> Vec<(String, Option<String>)> {
        let (own, is_dated) = (self.stack.grid().units(), self.stack.steps[0].date.is_some());
        let time = if is_dated { "year" } else { "step" };
        let rate = format!("{} per {time}", own.as_deref().unwrap_or_default()).trim_start().to_owned();
        let units = [Some(rate), own.clone(), None, None, own, Some(time.into())];
        BANDS.into_iter().map(String::from).zip(units).collect()
    }

    fn compute(&self, piece: Rectangle, _: &[bool], results: &mut [f32]) -> Result<()> {
        let plane = piece.area().next_multiple_of(RUN);
        let (mut fits, mut values) = (vec![Fit::zeroed(); plane / 4], Vec::new());
        // One of each pixel's values is taken from the rest in f64, so that f32 need hold only how they differ.
        let mut baselines = vec![f64::NAN; piece.area()];
        for steps in self.stack.groups((MOST_VALUES / plane).clamp(1, MOST_STEPS)) {
            values.resize(steps.len() * plane, 0.0);
            self.stack.read(steps.clone(), piece, &mut |step, pixel, run| {
                let slots = &mut values[(step - steps.start) * plane + pixel..][..run.len()];
                for ((slot, baseline), value) in slots.iter_mut().zip(&mut baselines[pixel..]).zip(run) {
                    *baseline = if baseline.is_nan() { *value } else { *baseline };
                    *slot = (*value - *baseline) as f32;
                }
            })?;
            self.fitter.advance(&mut fits, steps.start, &self.times[steps], &values)?;
        }
        for (pixel, baseline) in baselines.into_iter().enumerate() {
            for (band, result) in self.results(&fits[pixel / 4], pixel % 4, baseline).into_iter().enumerate() {
                results[band * piece.area() + pixel] = result as f32;
            }
        }
        Ok(())
    }
}
