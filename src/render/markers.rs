//! Runs `layers/markers.wgsl`.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::drawing::{Symbol, visible_width};
use super::stage::{Block, Stage};
use super::uploads::Uploads;
use super::{Coat, Symbols, WIDEST_STROKE, shaders};
use crate::gpu::Gpu;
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
    pub padding: [f32; 2],
}

pub(super) struct Markers {
    gpu: Gpu,
    pipelines: HashMap<(Arc<str>, bool, wgpu::TextureFormat), wgpu::RenderPipeline>,
    points: Uploads<Mesh, Vec<wgpu::Buffer>>,
    symbols: Uploads<Symbols, Vec<wgpu::Buffer>>,
}

impl Markers {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), pipelines: HashMap::new(), points: Uploads::default(), symbols: Uploads::default() }
    }

    /// Draws a coat of markers or symbols.
    pub fn draw(&mut self, stage: &Stage, block: &Block, coat: &Coat, picture: &wgpu::TextureView) {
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
            padding: [0.0; 2],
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
    }
}

fn sheets<T: Pod>(gpu: &Gpu, points: &[T]) -> Vec<wgpu::Buffer> {
    points.chunks(SHEET_POINTS).map(|sheet| gpu.upload(sheet, wgpu::BufferUsages::VERTEX)).collect()
}
