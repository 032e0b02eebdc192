//! Runs `layers/locate.wgsl`: finds the pixel of each of many points. The answers are those of f64 on every device, as the
//! few points that f32 leaves in doubt are placed again.

mod count;
mod points;

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::sync::{Arc, Mutex};

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, IVec2, UVec2};
use wgpu::{BindingResource, Buffer, BufferUsages};

pub(crate) use self::points::Points;
use super::Renderer;
use super::shaders::{self, Finding};
use super::stage::{Stage, pair};
use crate::gpu::{Gpu, Scratch};
use crate::locked::Locked;
use crate::projection::flattening::Shape;
use crate::projection::{Mapping, View};
use crate::sphere::angles;
use crate::sphere::fixed::RADIANS_PER_UNIT;
use crate::{Result, mesh};

const IN_DOUBT: i32 = i32::MAX - 1;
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
    pub meridian: i32,
    pub padding: [u32; 3],
}

/// What is kept from one view to the next.
#[derive(Default)]
pub(super) struct Locating {
    pipelines: HashMap<(Arc<str>, bool, Finding), wgpu::ComputePipeline>,
    spare: Arc<Mutex<Vec<Buffers>>>,
}

/// One thread's.
struct Buffers {
    points: Option<Points>,
    list: Scratch,
    counts: Scratch,
    staging: Scratch,
}

/// Finds pixels in one view, on any number of threads.
pub(crate) struct Locator {
    view: View,
    shader: Option<Shader>,
}

struct Shader {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    view_uniform: Buffer,
    uniform: LocateUniform,
    spare: Arc<Mutex<Vec<Buffers>>>,
}

impl Renderer {
    /// For points up to `margin` pixels outside a view.
    pub(crate) fn locator(&mut self, view: &View, margin: u32) -> Locator {
        Locator { view: view.clone(), shader: self.locating(view, margin, Finding::Pixels) }
    }

    /// Nothing if f32 is too coarse for the view.
    fn locating(&mut self, view: &View, margin: u32, finding: Finding) -> Option<Shader> {
        let (size, margin) = (view.size(), f64::from(margin));
        let stage = (size.max_element() <= super::LONGEST_SIDE).then(|| Stage::reaching(view, margin + 2.0))?;
        let doubt = Some(view.mapping().doubt(&stage.mapping, size) + slack(view)).filter(|own| *own < MOST_DOUBT)?;
        // The north pole of an azimuthal map's chart is its centre.
        let north = if view.frame().projection.is_azimuthal() && !view.is_morphing() { 2.0 } else { SURE_LATITUDE };
        let meridian = upright_meridian(&stage.mapping);
        let pipeline = self.locating.pipelines.entry((stage.projecting.clone(), meridian.is_some(), finding));
        let compile = || self.gpu.compute_pipeline(&shaders::locate(&stage.projecting, meridian.is_some(), finding));
        Some(Shader {
            gpu: self.gpu.clone(),
            pipeline: pipeline.or_insert_with(compile).clone(),
            view_uniform: stage.block(&self.gpu, UVec2::ZERO, size).view_uniform,
            uniform: LocateUniform {
                bounds: [DVec2::splat(-margin), size.as_dvec2() + margin].map(pair),
                sure_latitudes: pair(DVec2::new(-SURE_LATITUDE, north)),
                doubt: doubt as f32,
                meridian: meridian.unwrap_or(0),
                ..Zeroable::zeroed()
            },
            spare: self.locating.spare.clone(),
        })
    }
}

/// The stored longitude of the chart's middle, if its poles are the Earth's. A lens needs more digits than that has.
fn upright_meridian(mapping: &Mapping) -> Option<i32> {
    let [middle, _, pole] = DVec3::AXES.map(|axis| mapping.chart_from_earth.transpose() * axis);
    let is_upright = pole.abs_diff_eq(DVec3::Z, 1e-12) && !matches!(mapping.flattening.shape, Shape::Lens(_));
    is_upright.then(|| mesh::point(&[angles(middle).x.to_degrees(), 0.0])[0])
}

impl Locator {
    /// The column of a point that is hidden. Those that are beyond the margin may have it too.
    pub const NOWHERE: i32 = i32::MAX;

    /// Replaces `pixels` with the column and row of each position.
    pub fn locate(&self, positions: &[[i32; 2]], pixels: &mut Vec<IVec2>) -> Result<()> {
        pixels.clear();
        let Some(shader) = self.shader.as_ref().filter(|_| positions.len() >= FEWEST_FOR_THE_DEVICE) else {
            pixels.extend(positions.iter().map(|&position| exactly(&self.view, position)));
            return Ok(());
        };
        let gpu = &shader.gpu;
        shader.with_buffers(|buffers| {
            positions.chunks(Points::most(gpu)).try_for_each(|positions| {
                let points = Points::new(gpu, positions, buffers.points.take());
                let list = buffers.list.reserve(gpu, points.bytes());
                shader.run(buffers.points.insert(points), &[list]);
                let keep = |found: &[u8]| pixels.extend_from_slice(bytemuck::cast_slice(found));
                gpu.read(list, size_of_val(positions) as u64, &mut buffers.staging, keep)
            })
        })?;
        for (pixel, &position) in pixels.iter_mut().zip(positions).filter(|(pixel, _)| pixel.x == IN_DOUBT) {
            *pixel = exactly(&self.view, position);
        }
        Ok(())
    }
}

/// A point on the line between two pixels is in the right or lower one, if the image has that.
fn exactly(view: &View, position: [i32; 2]) -> IVec2 {
    let (size, slack) = (view.size().as_dvec2(), slack(view));
    view.mapping().project(mesh::degrees(position)).map_or(IVec2::splat(Locator::NOWHERE), |pixel| {
        let is_on_far_edge = (pixel - size).abs().cmple(DVec2::splat(slack));
        DVec2::select(is_on_far_edge, size - 1.0, (pixel + slack).floor()).as_ivec2()
    })
}

/// How near to the line between two pixels is on it. Gridded data is, until storing it moves it by up to half a unit.
fn slack(view: &View) -> f64 {
    (0.75 * RADIANS_PER_UNIT * view.mapping().flattening.pixels_per_radian).min(0.01)
}

impl Shader {
    fn with_buffers<T>(&self, work: impl FnOnce(&mut Buffers) -> Result<T>) -> Result<T> {
        let spare = || self.spare.locked();
        let mut buffers = spare().pop().unwrap_or_else(|| {
            let output = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
            let [list, counts, staging] = [output, output, BufferUsages::MAP_READ]
                .map(|usage| Scratch::new(&self.gpu, usage | BufferUsages::COPY_DST));
            Buffers { points: None, list, counts, staging }
        });
        work(&mut buffers).inspect(|_| spare().push(buffers))
    }

    fn run(&self, points: &Points, outputs: &[&Buffer]) {
        let uniform = self.gpu.uniform(&LocateUniform { count: points.count as u32, ..self.uniform });
        let uniforms = [&self.view_uniform, &uniform].map(Buffer::as_entire_binding).into_iter();
        let outputs = outputs.iter().map(|output| output.as_entire_binding());
        let resources: Vec<_> =
            uniforms.chain([BindingResource::TextureView(&points.texture)]).chain(outputs).collect();
        self.gpu.submit(|encoder| self.gpu.dispatch(encoder, &self.pipeline, &resources, points.groups()));
    }
}
