//! Runs `layers/cover.wgsl`: from segments to the coverage of each pixel.

use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use wgpu::{Buffer, BufferUsages};

use super::{Strokes, shaders};
use crate::gpu::{Gpu, Scratch};

const COLUMN: u32 = 8;
/// Rows of pixels that are copied from a texture must be a multiple of this long.
const ROW_ALIGNMENT: u32 = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / 4;
pub(super) const STRIP: u32 = 128;
const BAND: f32 = 16.0;
/// With room for rounding.
const LONGEST_SEGMENT: f32 = 8.0;

/// The planes that one shape is drawn into.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Target {
    pub fill_plane: Option<u32>,
    pub stroke_plane: Option<u32>,
    /// Of its widest stroke.
    pub stroke_width: f32,
    pub styled: Option<Strokes>,
}

impl Target {
    /// A dash's share of its period, and that period in pixels.
    pub fn dash(&self) -> [f32; 2] {
        let dash =
            self.styled.and_then(|Strokes { scale, dash }| dash.map(|[on, off]| [on / (on + off), (on + off) * scale]));
        dash.unwrap_or([1.0; 2])
    }

    /// How far from a segment its stroke can show, in pixels.
    pub fn reach(&self) -> f32 {
        0.5 * self.stroke_width + 1.0
    }
}

/// The layout of the planes of a block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Layout {
    pub size: UVec2,
    pub padded: UVec2,
}

impl Layout {
    pub fn new(size: UVec2) -> Self {
        Self { size, padded: UVec2::new(size.x.next_multiple_of(ROW_ALIGNMENT), size.y.next_multiple_of(STRIP)) }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CoverUniform {
    pub block: Layout,
    pub fill_plane: u32,
    pub stroke_plane: u32,
    pub stroke_width: f32,
    pub segments: u32,
    pub dash: [f32; 2],
}

/// Coverage planes. They are all zero between passes, as composing clears what it reads.
pub(super) struct Planes {
    gpu: Gpu,
    /// Plain and styled.
    pipelines: [OnceLock<wgpu::ComputePipeline>; 2],
    pub layout: Layout,
    pub coverage: Scratch,
    pub summary: Scratch,
}

impl Planes {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            pipelines: Default::default(),
            layout: Layout::zeroed(),
            coverage: Scratch::new(gpu, BufferUsages::STORAGE),
            summary: Scratch::new(gpu, BufferUsages::STORAGE | BufferUsages::COPY_DST),
        }
    }

    /// Makes ready `count` planes for a block.
    pub fn begin(&mut self, size: UVec2, count: u32) {
        self.layout = Layout::new(size);
        let plane_bytes = 4 * u64::from(self.layout.padded.element_product());
        self.coverage.reserve(&self.gpu, plane_bytes * u64::from(count));
        let marks = plane_bytes / u64::from(COLUMN * 32);
        let summary = self.summary.reserve(&self.gpu, marks + plane_bytes / u64::from(STRIP) * u64::from(count));
        self.gpu.submit(|encoder| encoder.clear_buffer(summary, 0, None));
    }

    pub fn cover(&self, target: Target, segments: &Buffer, count: u32) {
        let gpu = &self.gpu;
        let uniform = gpu.uniform(&CoverUniform {
            block: self.layout,
            fill_plane: target.fill_plane.unwrap_or(0),
            stroke_plane: target.stroke_plane.unwrap_or(0),
            stroke_width: target.styled.map_or(target.stroke_width, |strokes| strokes.scale),
            segments: count,
            dash: target.dash(),
        });
        let bands = ((LONGEST_SEGMENT + 2.0 * target.reach()) / BAND).ceil() as u32;
        let is_styled = target.styled.is_some();
        let pipeline =
            self.pipelines[usize::from(is_styled)].get_or_init(|| gpu.compute_pipeline(&shaders::cover(is_styled)));
        let buffers = [&uniform, segments, &self.coverage.buffer, &self.summary.buffer].map(Buffer::as_entire_binding);
        gpu.submit(|encoder| gpu.dispatch(encoder, pipeline, &buffers, UVec2::new(count.div_ceil(64).max(1), bands)));
    }
}
