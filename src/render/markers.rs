//! Runs `layers/markers.wgsl`.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec4};
use wgpu::{Buffer, BufferUsages};

use super::cover::{Planes, Target};
use super::drawing::{Symbol, visible_width};
use super::stage::{Block, Stage};
use super::trace::SEGMENT_BYTES;
use super::uploads::Uploads;
use super::{Coat, Symbols, WIDEST_STROKE, shaders};
use crate::gpu::{Gpu, Scratch};
use crate::mesh::Mesh;

/// Points in one buffer: 64 MiB of symbols.
const SHEET_POINTS: usize = 1 << 22;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MarkerUniform {
    pub fill: Vec4,
    pub stroke: Vec4,
    pub radius: f32,
    pub stroke_width: f32,
    pub words: u32,
    pub padding: u32,
}

pub(super) struct Markers {
    gpu: Gpu,
    pipelines: HashMap<(Arc<str>, bool, wgpu::TextureFormat), wgpu::RenderPipeline>,
    masking: HashMap<Arc<str>, wgpu::ComputePipeline>,
    segments: Scratch,
    points: Uploads<Mesh, Vec<Buffer>>,
    symbols: Uploads<Symbols, Vec<Buffer>>,
}

impl Markers {
    pub fn new(gpu: &Gpu) -> Self {
        let (pipelines, masking, points, symbols) = Default::default();
        Self {
            gpu: gpu.clone(),
            pipelines,
            masking,
            segments: Scratch::new(gpu, BufferUsages::STORAGE),
            points,
            symbols,
        }
    }

    /// Draws a coat of markers or symbols, and fills any `mask` plane wherever they may show.
    pub fn draw(
        &mut self,
        stage: &Stage,
        block: &Block,
        coat: &Coat,
        picture: &wgpu::TextureView,
        mask: Option<(&Planes, u32)>,
    ) {
        let gpu = &self.gpu;
        let (sheets, brush, radius) = match coat {
            Coat::Markers(mesh, brush, radius) => (self.points.get(mesh, || sheets(gpu, &mesh.points)), brush, radius),
            Coat::Symbols(all, brush, scale) => (self.symbols.get(all, || sheets(gpu, &all.0)), brush, scale),
            _ => return,
        };
        let (are_symbols, format) = (matches!(coat, Coat::Symbols(..)), picture.texture().format());
        let array_stride = if are_symbols { size_of::<Symbol>() } else { size_of::<[i32; 2]>() } as u64;
        let pipeline = self.pipelines.entry((stage.projecting.clone(), are_symbols, format)).or_insert_with(|| {
            let attributes = wgpu::vertex_attr_array![0 => Sint32x2, 1 => Unorm8x4, 2 => Float32];
            let attributes = if are_symbols { &attributes[..] } else { &attributes[..1] };
            let instances =
                wgpu::VertexBufferLayout { array_stride, step_mode: wgpu::VertexStepMode::Instance, attributes };
            let target =
                wgpu::ColorTargetState { blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING), ..format.into() };
            gpu.render_pipeline(
                &shaders::markers(&stage.projecting, are_symbols),
                wgpu::PrimitiveTopology::TriangleStrip,
                Some(instances),
                target,
            )
        });
        let uniform = gpu.uniform(&MarkerUniform {
            fill: brush.fill.premultiplied(),
            stroke: brush.stroke.premultiplied(),
            radius: radius.min(WIDEST_STROKE),
            stroke_width: visible_width(brush),
            words: array_stride as u32 / 4,
            padding: 0,
        });
        let bindings = gpu.bind(
            &pipeline.get_bind_group_layout(0),
            &[block.view_uniform.as_entire_binding(), uniform.as_entire_binding()],
        );
        gpu.render(picture, true, |pass| {
            block.set_viewport(pass);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bindings, &[]);
            for sheet in &*sheets {
                pass.set_vertex_buffer(0, sheet.slice(..));
                pass.draw(0..4, 0..(sheet.size() / array_stride) as u32);
            }
        });
        for (sheet, (planes, plane)) in sheets.iter().zip(mask) {
            let compile = |projecting: &Arc<str>| gpu.compute_pipeline(&shaders::marker_mask(projecting));
            let pipeline = self.masking.entry(stage.projecting.clone()).or_insert_with_key(compile);
            let count = (sheet.size() / array_stride) as u32;
            let segments = self.segments.reserve(gpu, 2 * u64::from(count) * SEGMENT_BYTES[0]);
            let resources = [&block.view_uniform, &uniform, sheet, segments].map(Buffer::as_entire_binding);
            gpu.submit(|encoder| gpu.dispatch(encoder, pipeline, &resources, UVec2::new(count.div_ceil(64), 1)));
            planes.cover(Target { fill_plane: Some(plane), ..Target::default() }, segments, 2 * count);
        }
    }
}

fn sheets<T: Pod>(gpu: &Gpu, points: &[T]) -> Vec<Buffer> {
    points.chunks(SHEET_POINTS).map(|sheet| gpu.upload(sheet, BufferUsages::VERTEX | BufferUsages::STORAGE)).collect()
}
