//! The least-squares line and the largest drop of each pixel.

use std::sync::Mutex;

use super::device::{Fitter, Fitting, MOST_STEPS, RUN};
use super::job::Kernel;
use crate::analysis::stack::Stack;
use crate::locked::Locked;
use crate::source::raster::{Coding, Rectangle};
use crate::{Gpu, Result};

/// The bands that [`Trend::save`](super::Trend::save) writes.
pub const BANDS: [&str; 6] = ["slope", "intercept", "t", "count", "drop", "drop_date"];

/// A piece's steps are read in groups of about this many values.
const MOST_VALUES: usize = 1 << 24;

pub(super) struct Line<'a> {
    stack: &'a Stack,
    fitter: Fitter,
    coding: Option<Coding>,
    /// The shortest time between steps. Even steps are whole numbers of it, which f32 holds exactly.
    unit: f64,
    /// Room for values that tasks have done with. Fresh memory would have to be zeroed.
    spare: Mutex<Vec<Vec<f32>>>,
}

impl<'a> Line<'a> {
    pub fn new(stack: &'a Stack, gpu: &Gpu) -> Self {
        let (steps, span) = (&stack.steps, stack.steps.last().map_or(0.0, |step| step.time));
        let gaps = steps.windows(2).map(|pair| pair[1].time - pair[0].time).filter(|gap| *gap > span * 1e-12);
        let (unit, coding) = (gaps.reduce(f64::min).unwrap_or(1.0), stack.coding());
        let fitter = Fitter::new(gpu, steps.iter().map(|step| (step.time / unit) as f32).collect(), coding);
        Self { stack, fitter, coding, unit, spare: Mutex::default() }
    }

    /// Adds every step. One of each pixel's measurements is taken from the rest in f64, so that f32 need hold only how
    /// they differ, and these are returned. Codes need none.
    fn fit(&self, piece: Rectangle, mut fitting: Fitting, room: &mut Vec<f32>) -> Result<Vec<f64>> {
        let plane = piece.area().next_multiple_of(RUN);
        let mut baselines = vec![f64::NAN; if self.coding.is_some() { 0 } else { piece.area() }];
        for steps in self.stack.groups((MOST_VALUES / plane).clamp(1, MOST_STEPS)) {
            let length = steps.len() * plane / if self.coding.is_some() { 2 } else { 1 };
            room.resize(length.max(room.len()), 0.0);
            let (values, at) = (&mut room[..length], |step: usize, pixel| (step - steps.start) * plane + pixel);
            if let Some(coding) = self.coding {
                let codes = bytemuck::cast_slice_mut(values);
                self.stack.read(steps.clone(), piece, &mut |step, pixel, run| {
                    run.codes(coding, &mut codes[at(step, pixel)..])
                })?;
                fitting.add(steps, codes)?;
                continue;
            }
            self.stack.read(steps.clone(), piece, &mut |step, pixel, run| {
                let slots = values[at(step, pixel)..].iter_mut().zip(&mut baselines[pixel..]);
                for ((slot, baseline), value) in slots.zip(run.values()) {
                    *baseline = if baseline.is_nan() { *value } else { *baseline };
                    *slot = (*value - *baseline) as f32;
                }
            })?;
            fitting.add(steps, values)?;
        }
        Ok(baselines)
    }

    /// Turns the shader's results into [`BANDS`], in the stack's units.
    fn finish(&self, results: &mut [f32], baselines: &[f64]) {
        let (scale, offset) = self.coding.map_or((1.0, 0.0), |coding| (coding.scale, coding.offset));
        let (area, rate) = (results.len() / BANDS.len(), scale / self.unit);
        let mut planes = results.chunks_mut(area);
        let [slopes, intercepts, ts, counts, drops, dates] = BANDS.map(|_| planes.next().unwrap_or_default());
        let only_if = |is_known: bool, result: f64| if is_known { result as f32 } else { f32::NAN };
        for pixel in 0..area {
            let (slope, deviation, count, drop) = (slopes[pixel], ts[pixel], counts[pixel], drops[pixel]);
            let (has_line, baseline) = (deviation >= 0.0, baselines.get(pixel).unwrap_or(&offset));
            let dropped = self.stack.steps.get(dates[pixel] as usize);
            slopes[pixel] = only_if(has_line, f64::from(slope) * rate);
            intercepts[pixel] = only_if(has_line, f64::from(intercepts[pixel]) * scale + baseline);
            ts[pixel] = only_if(has_line && count > 2.0, (slope / deviation).into());
            drops[pixel] = only_if(count > 1.0, f64::from(drop) * scale);
            dates[pixel] = only_if(drop > 0.0, dropped.map_or(f64::NAN, |step| step.stamp));
        }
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
        let spare = || self.spare.locked();
        let mut room = spare().pop().unwrap_or_default();
        let baselines = self.fit(piece, self.fitter.start(results), &mut room)?;
        spare().push(room);
        self.finish(results, &baselines);
        Ok(())
    }
}
