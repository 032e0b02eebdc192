//! Takes a finished block to a caller's texture: by a copy if it can, and else by `layers/present.wgsl`.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use super::compose::Encoding;
use super::cover::Layout;
use super::shaders;
use super::stage::Block;
use crate::gpu::{Gpu, extent};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PresentUniform {
    pub origin: UVec2,
    pub canvas_stride: u32,
    pub padding: u32,
}

#[derive(Default)]
pub(super) struct Presenter {
    pipelines: HashMap<wgpu::TextureFormat, wgpu::RenderPipeline>,
}

impl Presenter {
    pub fn present(&mut self, gpu: &Gpu, canvas: &wgpu::Buffer, block: &Block, texture: &wgpu::Texture) {
        let pipeline = self.pipelines.entry(texture.format()).or_insert_with_key(|&format| {
            gpu.render_pipeline(
                &shaders::present(format.is_srgb()),
                wgpu::PrimitiveTopology::TriangleList,
                None,
                format.into(),
            )
        });
        let uniform = gpu.uniform(&PresentUniform {
            origin: block.origin,
            canvas_stride: Layout::new(block.size).padded.x,
            padding: 0,
        });
        let bindings =
            gpu.bind(&pipeline.get_bind_group_layout(0), &[uniform.as_entire_binding(), canvas.as_entire_binding()]);
        let view = texture.create_view(&wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() });
        gpu.render(&view, false, |pass| {
            pass.set_scissor_rect(block.origin.x, block.origin.y, block.size.x, block.size.y);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bindings, &[]);
            pass.draw(0..3, 0..1);
        });
    }
}

/// A copy costs a software driver far less than a shader does.
pub(super) fn encoding_for_a_copy(texture: &wgpu::Texture) -> Option<Encoding> {
    let takes_copies = texture.usage().contains(wgpu::TextureUsages::COPY_DST) && texture.sample_count() == 1;
    let format = texture.format().remove_srgb_suffix();
    [Encoding::Premultiplied, Encoding::BlueFirst]
        .into_iter()
        .find(|encoding| takes_copies && encoding.format() == format)
}

pub(super) fn copy(gpu: &Gpu, canvas: &wgpu::Buffer, block: &Block, texture: &wgpu::Texture) {
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * Layout::new(block.size).padded.x), ..Default::default() };
    let origin = wgpu::Origin3d { x: block.origin.x, y: block.origin.y, z: 0 };
    let target = wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() };
    let source = wgpu::TexelCopyBufferInfo { buffer: canvas, layout };
    gpu.submit(|encoder| encoder.copy_buffer_to_texture(source, target, extent(block.size)));
}
