//! Runs the shader that fits lines.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use wgpu::{BindingResource, Buffer, BufferUsages};

use super::BANDS;
use crate::gpu::{Scratch, extent};
use crate::locked::Locked;
use crate::source::raster::Coding;
use crate::{Error, Gpu, Result};

/// The pixels in a row of the texture. Each run's steps lie together, so that an invocation reads nearby memory.
pub(super) const RUN: usize = 1024;
/// In one dispatch.
pub(super) const MOST_STEPS: usize = 64;
const MOST_PIXELS: usize = 32 * RUN;
/// Of the shader's `Fit`, which is for four pixels.
pub(crate) const FIT_BYTES: usize = 192;
const TEXELS: u32 = RUN as u32 / 4;
const WORKGROUP: u32 = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct StepsUniform {
    pub count: u32,
    pub first: u32,
    pub total: u32,
    pub gap: u32,
    pub bias: f32,
    padding: [u32; 3],
    pub times: [[f32; 4]; MOST_STEPS],
}

/// One thread uses it at a time, while the others decode and compress.
pub(super) struct Fitter {
    gpu: Gpu,
    times: Vec<f32>,
    coding: Option<Coding>,
    /// For a series that takes one dispatch, and for one that takes more.
    pipelines: [OnceLock<wgpu::ComputePipeline>; 2],
    values: wgpu::Texture,
    results: Buffer,
    /// Stands in for the fits of a short series, which are never touched.
    unused: Buffer,
    /// What goes up and what comes back. They are kept, as fresh memory costs more than the copy.
    staging: Mutex<(Buffer, Scratch)>,
}

/// The lines of some pixels, on their way through the steps.
pub(super) struct Fitting<'a> {
    fitter: &'a Fitter,
    /// There is none if one dispatch takes every step.
    fits: Option<Buffer>,
    /// A plane for each of the shader's results.
    results: &'a mut [f32],
}

pub(crate) fn shader(are_codes: bool, is_long: bool) -> String {
    let source = include_str!("../../../shaders/analysis/trend.wgsl");
    format!("const ARE_CODES = {are_codes};\nconst IS_LONG = {is_long};\n{source}")
}

impl Fitter {
    /// For values that are codes, or else f32 with NaN for gaps.
    pub fn new(gpu: &Gpu, times: Vec<f32>, coding: Option<Coding>) -> Self {
        use wgpu::TextureFormat::{Rgba16Uint, Rgba32Uint};
        let (steps, (format, bytes)) =
            (times.len().min(MOST_STEPS), coding.map_or((Rgba32Uint, 4), |_| (Rgba16Uint, 2)));
        let size = UVec2::new(TEXELS, (MOST_PIXELS / RUN * steps) as u32);
        let up = gpu.buffer((MOST_PIXELS * steps * bytes) as u64, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        Self {
            gpu: gpu.clone(),
            times,
            coding,
            pipelines: Default::default(),
            values: gpu.texture(size, 1, format, wgpu::TextureUsages::COPY_DST),
            results: gpu.buffer((4 * BANDS.len() * MOST_PIXELS) as u64, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            unused: gpu.buffer(FIT_BYTES as u64, BufferUsages::STORAGE),
            staging: Mutex::new((up, Scratch::new(gpu, BufferUsages::MAP_READ | BufferUsages::COPY_DST))),
        }
    }

    /// `results` is filled once the last step has been added.
    pub fn start<'a>(&'a self, results: &'a mut [f32]) -> Fitting<'a> {
        Fitting { fitter: self, fits: None, results }
    }
}

impl Fitting<'_> {
    /// Adds the next steps. `values` has a plane of whole runs for each.
    pub fn add<T: Pod>(&mut self, steps: Range<usize>, values: &[T]) -> Result<()> {
        let (Fitter { gpu, times, .. }, plane) = (self.fitter, values.len() / steps.len());
        if self.fits.is_none() && steps.len().min(MOST_STEPS) < times.len() {
            self.fits = Some(gpu.buffer((plane / 4 * FIT_BYTES) as u64, BufferUsages::STORAGE));
        }
        for first in steps.clone().step_by(MOST_STEPS) {
            let some = first..steps.end.min(first + MOST_STEPS);
            for pixels in (0..plane).step_by(MOST_PIXELS).map(|pixel| pixel..plane.min(pixel + MOST_PIXELS)) {
                let starts = |run| some.clone().map(move |step| (step - steps.start) * plane + run);
                let rows = pixels.clone().step_by(RUN).flat_map(starts).map(|start| &values[start..start + RUN]);
                self.dispatch(some.clone(), pixels, rows)?;
            }
        }
        Ok(())
    }

    fn dispatch<'v, T: Pod>(
        &mut self,
        steps: Range<usize>,
        pixels: Range<usize>,
        rows: impl Iterator<Item = &'v [T]>,
    ) -> Result<()> {
        let Fitter { gpu, times, coding, pipelines, values, results, unused, staging } = self.fitter;
        let (row_bytes, runs, is_long) = (RUN * size_of::<T>(), (pixels.len() / RUN) as u32, self.fits.is_some());
        let pipeline =
            pipelines[usize::from(is_long)].get_or_init(|| gpu.compute_pipeline(&shader(coding.is_some(), is_long)));
        let (gap, bias) = coding.map_or((0, 0.0), |coding| (coding.gap.into(), coding.bias.into()));
        let [count, first, total] = [steps.len(), steps.start, times.len()].map(|number| number as u32);
        let mut uniform = StepsUniform { count, first, total, gap, bias, ..Zeroable::zeroed() };
        uniform.times.iter_mut().zip(&times[steps.clone()]).for_each(|(slot, time)| slot[0] = *time);

        let (up, down) = &mut *staging.locked();
        up.map_async(wgpu::MapMode::Write, .., drop);
        gpu.wait()?;
        let mut mapped = up.get_mapped_range_mut(..).map_err(|cause| Error::Gpu(cause.to_string()))?;
        for (start, row) in (0..).step_by(row_bytes).zip(rows) {
            mapped.slice(start..start + row_bytes).copy_from_slice(bytemuck::cast_slice(row));
        }
        drop(mapped);
        up.unmap();

        let (buffer, start) = self.fits.as_ref().map_or((unused, 0), |fits| (fits, pixels.start / 4 * FIT_BYTES));
        let fits = BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: start as u64, size: None });
        let (uniform, view) = (gpu.uniform(&uniform), values.create_view(&Default::default()));
        let resources =
            [BindingResource::TextureView(&view), uniform.as_entire_binding(), fits, results.as_entire_binding()];
        gpu.submit(|encoder| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes as u32), ..Default::default() };
            let source = wgpu::TexelCopyBufferInfo { buffer: up, layout };
            encoder.copy_buffer_to_texture(source, values.as_image_copy(), extent(UVec2::new(TEXELS, runs * count)));
            gpu.dispatch(encoder, pipeline, &resources, UVec2::new(TEXELS / WORKGROUP, runs));
        });
        if steps.end < times.len() {
            return Ok(());
        }
        let area = self.results.len() / BANDS.len();
        gpu.read(results, (4 * BANDS.len() * pixels.len()) as u64, down, |bytes| {
            for (plane, read) in self.results.chunks_mut(area).zip(bytes.chunks(4 * pixels.len())) {
                let wanted: &mut [u8] = bytemuck::cast_slice_mut(&mut plane[pixels.start..pixels.end.min(area)]);
                wanted.copy_from_slice(&read[..wanted.len()]);
            }
        })
    }
}
