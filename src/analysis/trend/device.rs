//! Runs the shader that fits lines.

use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use wgpu::{BindingResource, BufferUsages};

use crate::gpu::{Scratch, extent};
use crate::{Error, Gpu, Result};

pub(crate) const SHADER: &str = include_str!("../../../shaders/analysis/trend.wgsl");

/// The pixels in a row of the texture. Each run's steps lie together, so that an invocation reads nearby memory.
pub(super) const RUN: usize = 1024;
/// In one dispatch.
pub(super) const MOST_STEPS: usize = 64;
const MOST_RUNS: usize = 32;
const ROW_BYTES: usize = RUN * size_of::<f32>();
const TEXELS: u32 = RUN as u32 / 4;
const WORKGROUP: u32 = 64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct StepsUniform {
    pub count: u32,
    pub first: u32,
    padding: [u32; 2],
    pub times: [[f32; 4]; MOST_STEPS],
}

/// The lines of four pixels so far. The shader says what each member is.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Fit {
    pub count: [f32; 4],
    pub origin: [f32; 4],
    pub mean_time: [f32; 4],
    pub mean_value: [f32; 4],
    pub spread: [f32; 4],
    pub slope: [f32; 4],
    pub error: [f32; 4],
    pub error_unit: [f32; 4],
    pub last: [f32; 4],
    pub drop: [f32; 4],
    pub drop_step: [f32; 4],
}

/// One thread uses it at a time, while the others decode and compress.
pub(super) struct Fitter {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    values: wgpu::Texture,
    fits: wgpu::Buffer,
    /// What goes up and what comes back. They are kept, as fresh memory costs more than the copy.
    staging: Mutex<(wgpu::Buffer, Scratch)>,
}

impl Fitter {
    pub fn new(gpu: &Gpu) -> Self {
        let (rows, fit_bytes) = (MOST_RUNS * MOST_STEPS, MOST_RUNS * RUN / 4 * size_of::<Fit>());
        let (format, size) = (wgpu::TextureFormat::Rgba32Uint, UVec2::new(TEXELS, rows as u32));
        let up = gpu.buffer((rows * ROW_BYTES) as u64, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        Self {
            gpu: gpu.clone(),
            pipeline: gpu.compute_pipeline(SHADER),
            values: gpu.texture(size, 1, format, wgpu::TextureUsages::COPY_DST),
            fits: gpu.buffer(fit_bytes as u64, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST),
            staging: Mutex::new((up, Scratch::new(gpu, BufferUsages::MAP_READ | BufferUsages::COPY_DST))),
        }
    }

    /// Adds the steps from `first` on. `values` has a plane of whole runs for each of `times`, with NaN for gaps.
    pub fn advance(&self, fits: &mut [Fit], first: usize, times: &[f32], values: &[f32]) -> Result<()> {
        let plane = 4 * fits.len();
        for (start, times) in (0..).step_by(MOST_STEPS).zip(times.chunks(MOST_STEPS)) {
            let mut steps =
                StepsUniform { count: times.len() as u32, first: (first + start) as u32, ..Zeroable::zeroed() };
            steps.times.iter_mut().zip(times).for_each(|(slot, time)| slot[0] = *time);
            for (pixel, fits) in (0..).step_by(MOST_RUNS * RUN).zip(fits.chunks_mut(MOST_RUNS * RUN / 4)) {
                let runs = (pixel..pixel + 4 * fits.len()).step_by(RUN);
                let rows = runs.flat_map(|run| (start..start + times.len()).map(move |step| step * plane + run));
                self.dispatch(fits, &steps, rows.map(|row| &values[row..row + RUN]))?;
            }
        }
        Ok(())
    }

    fn dispatch<'a>(
        &self,
        fits: &mut [Fit],
        steps: &StepsUniform,
        rows: impl Iterator<Item = &'a [f32]>,
    ) -> Result<()> {
        let (gpu, runs) = (&self.gpu, (4 * fits.len() / RUN) as u32);
        let (up, down) = &mut *self.staging.lock().unwrap_or_else(PoisonError::into_inner);
        up.map_async(wgpu::MapMode::Write, .., drop);
        gpu.wait()?;
        let mut mapped = up.get_mapped_range_mut(..).map_err(|cause| Error::Gpu(cause.to_string()))?;
        for (start, row) in (0..).step_by(ROW_BYTES).zip(rows) {
            mapped.slice(start..start + ROW_BYTES).copy_from_slice(bytemuck::cast_slice(row));
        }
        drop(mapped);
        up.unmap();
        if steps.first > 0 {
            gpu.queue.write_buffer(&self.fits, 0, bytemuck::cast_slice(fits));
        }
        let (uniform, view) = (gpu.uniform(steps), self.values.create_view(&Default::default()));
        gpu.submit(|encoder| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(ROW_BYTES as u32), ..Default::default() };
            let (source, size) =
                (wgpu::TexelCopyBufferInfo { buffer: up, layout }, UVec2::new(TEXELS, runs * steps.count));
            encoder.copy_buffer_to_texture(source, self.values.as_image_copy(), extent(size));
            let resources =
                [BindingResource::TextureView(&view), uniform.as_entire_binding(), self.fits.as_entire_binding()];
            gpu.dispatch(encoder, &self.pipeline, &resources, UVec2::new(TEXELS / WORKGROUP, runs));
        });
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(fits);
        gpu.read(&self.fits, bytes.len() as u64, down, |read| bytes.copy_from_slice(read))
    }
}
