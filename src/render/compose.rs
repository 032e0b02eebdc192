//! Runs `layers/compose.wgsl`: from planes and pictures to the pixels of a block.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec4};
use wgpu::{BindingResource, Buffer, BufferUsages, TextureFormat};

use super::Color;
use super::cover::{Layout, Planes, STRIP};
use super::plan::MOST_PAINTS;
use super::shaders::{self, Paint};
use crate::gpu::{Gpu, Scratch, extent};

/// How the canvas holds a pixel. The numbers are those of `layers/colour.wgsl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Premultiplied = 0,
    Straight = 1,
    /// Premultiplied, as most windows take it.
    BlueFirst = 2,
}

impl Encoding {
    /// That of pictures that can be copied to the canvas.
    pub fn format(self) -> TextureFormat {
        if self == Self::BlueFirst { TextureFormat::Bgra8Unorm } else { TextureFormat::Rgba8Unorm }
    }

    /// What passes before the last leave.
    pub fn unfinished(self) -> Self {
        if self == Self::Straight { Self::Premultiplied } else { self }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ComposeUniform {
    pub block: Layout,
    pub encoding: u32,
    pub starts_from_picture: u32,
    pub padding: [u32; 2],
    pub background: Vec4,
    pub colours: [Vec4; MOST_PAINTS],
}

pub(super) struct Composer {
    gpu: Gpu,
    pipelines: HashMap<Vec<Paint>, wgpu::ComputePipeline>,
    pictures: Vec<wgpu::TextureView>,
    /// The block's pixels, as RGBA bytes in rows as long as the planes' padded ones.
    pub canvas: Scratch,
}

impl Composer {
    pub fn new(gpu: &Gpu) -> Self {
        let canvas = Scratch::new(gpu, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        Self { gpu: gpu.clone(), pipelines: HashMap::new(), pictures: Vec::new(), canvas }
    }

    /// The texture for a slot, at least as large as the block. Slots are asked for in order.
    pub fn picture(&mut self, slot: usize, size: UVec2, format: TextureFormat) -> &wgpu::TextureView {
        let fits = |view: &wgpu::TextureView| {
            view.texture().format() == format && view.texture().width() >= size.x && view.texture().height() >= size.y
        };
        if !self.pictures.get(slot).is_some_and(fits) {
            let texture = self.gpu.texture(
                size,
                1,
                format,
                wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC | wgpu::TextureUsages::COPY_DST,
            );
            self.pictures.truncate(slot);
            self.pictures.push(texture.create_view(&Default::default()));
        }
        &self.pictures[slot]
    }

    /// `is_opaque` says that the first picture is, all over the map, and that any others are mostly empty.
    pub fn compose(
        &mut self,
        planes: &Planes,
        background: Color,
        paints: &[(Paint, Color)],
        is_opaque: bool,
        encoding: Encoding,
    ) {
        let (gpu, size) = (&self.gpu, planes.layout.size);
        let pictures = paints.iter().filter(|(paint, _)| matches!(paint, Paint::Picture(..))).count();
        // Most of such a map is the picture as it stands, and a copy is far quicker than a shader.
        let starts_from_picture = is_opaque && pictures > 0 && paints[0].0 != Paint::Canvas;
        // What an earlier pass left needs no second visit where nothing is painted over it.
        let starts_from_canvas = matches!(paints, [(Paint::Canvas, _), ..]) && encoding != Encoding::Straight;
        let uniform = gpu.uniform(&ComposeUniform {
            block: planes.layout,
            encoding: encoding as u32,
            starts_from_picture: (starts_from_picture || starts_from_canvas).into(),
            padding: [0; 2],
            background: background.premultiplied(),
            colours: std::array::from_fn(|index| paints.get(index).map_or(Vec4::ZERO, |paint| paint.1.premultiplied())),
        });
        let canvas = self.canvas.reserve(gpu, 4 * u64::from(planes.layout.padded.x * size.y));
        let mut resources =
            [&uniform, canvas, &planes.coverage.buffer, &planes.summary.buffer].map(Buffer::as_entire_binding).to_vec();
        resources.extend(self.pictures[..pictures].iter().map(BindingResource::TextureView));
        let pipeline = self.pipelines.entry(paints.iter().map(|(paint, _)| *paint).collect());
        let pipeline = pipeline.or_insert_with_key(|paints| gpu.compute_pipeline(&shaders::compose(paints)));
        gpu.submit(|encoder| {
            if starts_from_picture {
                let layout = wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(4 * planes.layout.padded.x),
                    ..Default::default()
                };
                let target = wgpu::TexelCopyBufferInfo { buffer: canvas, layout };
                encoder.copy_texture_to_buffer(self.pictures[0].texture().as_image_copy(), target, extent(size));
            }
            gpu.dispatch(encoder, pipeline, &resources, UVec2::new(size.x.div_ceil(64), size.y.div_ceil(STRIP)))
        });
    }
}
