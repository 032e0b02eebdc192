//! Runs `layers/locate.wgsl`: finds the pixel of each of many points.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, IVec2, UVec2};
use wgpu::BufferUsages;

use super::stage::{Stage, pair};
use super::{Renderer, shaders};
use crate::gpu::{Gpu, Scratch};
use crate::projection::View;
use crate::sphere::fixed::RADIANS_PER_UNIT;
use crate::{Result, mesh};

const IN_DOUBT: i32 = i32::MAX - 1;
const GROUP: usize = 256;
const MOST_AT_ONCE: usize = 1 << 20;
/// So few points are placed sooner than the device can be asked.
const FEWEST_FOR_THE_DEVICE: usize = 1024;
/// With more doubt than this, in pixels, most points would have to be placed again.
const MOST_DOUBT: f64 = 0.2;
/// Of the chart, in radians.
const SURE_LATITUDE: f64 = FRAC_PI_2 - 0.06;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LocateUniform {
    pub bounds: [[f32; 2]; 2],
    pub sure_latitudes: [f32; 2],
    pub doubt: f32,
    pub count: u32,
}

#[derive(Default)]
pub(super) struct Pipelines(HashMap<Arc<str>, wgpu::ComputePipeline>);

/// Finds pixels in one view, on any number of threads. The answers are those of f64 on every device, as the few points
/// that f32 leaves in doubt are placed again.
pub(crate) struct Locator {
    view: View,
    shader: Option<Shader>,
}

struct Shader {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    view_uniform: wgpu::Buffer,
    uniform: LocateUniform,
    /// Pairs of a buffer and its staging.
    spare: Mutex<Vec<[Scratch; 2]>>,
}

impl Renderer {
    /// For points up to `margin` pixels outside a view.
    pub(crate) fn locator(&mut self, view: &View, margin: u32) -> Locator {
        let (size, margin) = (view.size(), f64::from(margin));
        let shader = (size.max_element() <= super::LONGEST_SIDE).then(|| Stage::reaching(view, margin + 2.0));
        let shader = shader.and_then(|stage| {
            let doubt =
                Some(view.mapping().doubt(&stage.mapping, size) + slack(view)).filter(|doubt| *doubt < MOST_DOUBT)?;
            // The north pole of an azimuthal map's chart is its centre.
            let north = if view.frame().projection.is_azimuthal() && !view.is_morphing() { 2.0 } else { SURE_LATITUDE };
            let compile = |source: &Arc<str>| self.gpu.compute_pipeline(&shaders::locate(source));
            Some(Shader {
                gpu: self.gpu.clone(),
                pipeline: self.locating.0.entry(stage.projecting.clone()).or_insert_with_key(compile).clone(),
                view_uniform: stage.block(&self.gpu, UVec2::ZERO, size).view_uniform,
                uniform: LocateUniform {
                    bounds: [DVec2::splat(-margin), size.as_dvec2() + margin].map(pair),
                    sure_latitudes: pair(DVec2::new(-SURE_LATITUDE, north)),
                    doubt: doubt as f32,
                    count: 0,
                },
                spare: Mutex::default(),
            })
        });
        Locator { view: view.clone(), shader }
    }
}

impl Locator {
    /// The column of a point that is hidden. Those that are beyond the margin may have it too.
    pub const NOWHERE: i32 = i32::MAX;

    /// Replaces `pixels` with the column and row of each position.
    pub fn locate(&self, positions: &[[i32; 2]], pixels: &mut Vec<IVec2>) -> Result<()> {
        pixels.clear();
        let Some(shader) = self.shader.as_ref().filter(|_| positions.len() >= FEWEST_FOR_THE_DEVICE) else {
            pixels.extend(positions.iter().map(|&position| self.exactly(position)));
            return Ok(());
        };
        positions.chunks(MOST_AT_ONCE).try_for_each(|positions| shader.run(positions, pixels))?;
        for (pixel, &position) in pixels.iter_mut().zip(positions).filter(|(pixel, _)| pixel.x == IN_DOUBT) {
            *pixel = self.exactly(position);
        }
        Ok(())
    }

    /// A point on the line between two pixels is in the right or lower one, if the image has that.
    fn exactly(&self, position: [i32; 2]) -> IVec2 {
        let (mapping, size) = (self.view.mapping(), self.view.size().as_dvec2());
        let slack = slack(&self.view);
        mapping.project(mesh::degrees(position)).map_or(IVec2::splat(Self::NOWHERE), |pixel| {
            let is_on_far_edge = (pixel - size).abs().cmple(DVec2::splat(slack));
            DVec2::select(is_on_far_edge, size - 1.0, (pixel + slack).floor()).as_ivec2()
        })
    }
}

/// How near to the line between two pixels is on it. Gridded data is, until storing it moves it by up to half a unit.
fn slack(view: &View) -> f64 {
    (0.75 * RADIANS_PER_UNIT * view.mapping().flattening.pixels_per_radian).min(0.01)
}

impl Shader {
    fn run(&self, positions: &[[i32; 2]], pixels: &mut Vec<IVec2>) -> Result<()> {
        let (gpu, bytes) = (&self.gpu, size_of_val(positions) as u64);
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let [mut points, mut staging] = spare().pop().unwrap_or_else(|| {
            [BufferUsages::STORAGE | BufferUsages::COPY_SRC, BufferUsages::MAP_READ]
                .map(|usage| Scratch::new(gpu, usage | BufferUsages::COPY_DST))
        });
        let buffer = points.reserve(gpu, bytes);
        gpu.queue.write_buffer(buffer, 0, bytemuck::cast_slice(positions));
        let uniform = gpu.uniform(&LocateUniform { count: positions.len() as u32, ..self.uniform });
        let resources = [&self.view_uniform, &uniform, buffer].map(wgpu::Buffer::as_entire_binding);
        let groups = UVec2::new(positions.len().div_ceil(GROUP) as u32, 1);
        gpu.submit(|encoder| gpu.dispatch(encoder, &self.pipeline, &resources, groups));
        gpu.read(buffer, bytes, &mut staging, |found| pixels.extend_from_slice(bytemuck::cast_slice(found)))?;
        spare().push([points, staging]);
        Ok(())
    }
}
