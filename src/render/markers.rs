//! Runs `layers/markers.wgsl`.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::compose::PICTURE_FORMAT;
use super::stage::{Block, Stage};
use super::uploads::Uploads;
use super::{Brush, WIDEST_STROKE, shaders};
use crate::gpu::Gpu;
use crate::mesh::Mesh;

/// Points in one buffer: 64 MiB.
const SHEET_POINTS: usize = 1 << 23;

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
    pipelines: HashMap<Arc<str>, wgpu::RenderPipeline>,
    sheets: Uploads<Mesh, Vec<wgpu::Buffer>>,
}

impl Markers {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), pipelines: HashMap::new(), sheets: Uploads::default() }
    }

    pub fn draw(
        &mut self,
        stage: &Stage,
        block: &Block,
        (mesh, brush, radius): (&Arc<Mesh>, &Brush, f32),
        picture: &wgpu::TextureView,
    ) {
        let gpu = &self.gpu;
        let pipeline = self.pipelines.entry(stage.projecting.clone()).or_insert_with(|| {
            let attributes = &wgpu::vertex_attr_array![0 => Sint32x2];
            let instances =
                wgpu::VertexBufferLayout { array_stride: 8, step_mode: wgpu::VertexStepMode::Instance, attributes };
            let target = wgpu::ColorTargetState {
                blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                ..PICTURE_FORMAT.into()
            };
            gpu.render_pipeline(
                &shaders::markers(&stage.projecting),
                wgpu::PrimitiveTopology::TriangleStrip,
                Some(instances),
                target,
            )
        });
        let upload = |points| gpu.upload(points, wgpu::BufferUsages::VERTEX);
        let sheets = self.sheets.get(mesh, || mesh.points.chunks(SHEET_POINTS).map(upload).collect());
        let uniform = gpu.uniform(&MarkerUniform {
            fill: brush.fill.premultiplied(),
            stroke: brush.stroke.premultiplied(),
            radius: radius.min(WIDEST_STROKE),
            stroke_width: brush.visible_width(),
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
            for sheet in sheets {
                pass.set_vertex_buffer(0, sheet.slice(..));
                pass.draw(0..4, 0..(sheet.size() / 8) as u32);
            }
        });
    }
}
