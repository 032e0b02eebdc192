//! How a page finds the texel for a direction: by an affine map, or through a control grid.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine2, DMat3, DVec2, UVec2};

use super::grid::{Axes, Grid, NOWHERE};
use super::pages::{Page, pixel_corners};
use super::texels::{MARGIN, covers_the_world};
use crate::gpu::Gpu;
use crate::render::shaders::Lookup;
use crate::render::stage::{matrix, pair};
use crate::source::raster::level_size;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::render) struct PageUniform {
    pub local_from_chart: [[f32; 4]; 3],
    pub origin_sin_cos: [f32; 2],
    pub offset: [f32; 2],
    pub per_lon: [f32; 2],
    pub per_lat: [f32; 2],
    pub low: [f32; 2],
    pub high: [f32; 2],
    pub texels_per_radian: f32,
    pub padding: [f32; 3],
}

pub(super) struct Placement {
    pub lookup: Lookup,
    pub control: Option<wgpu::TextureView>,
    axes: Axes,
    /// From offsets in degrees to the texture, or to the control grid.
    position_from_offset: DAffine2,
    /// Of the texture.
    drawn: [DVec2; 2],
    texels_per_radian: f64,
}

impl Placement {
    pub fn new(gpu: &Gpu, page: &Page, texture: &wgpu::Texture) -> Self {
        let (raster, window) = (&*page.raster, page.window);
        let size = UVec2::new(texture.width(), texture.height()).as_dvec2();
        let texels_from_pixels = DAffine2::from_translation(f64::from(MARGIN) - window.origin.as_dvec2())
            * DAffine2::from_scale(DVec2::splat(0.5_f64.powi(window.level as i32)));
        let corners = pixel_corners(raster, window);
        // Neighbouring pages, and neighbours in a mosaic, overlap by a hair, so that rounding leaves no pixel to neither.
        let [low, high] = corners.map(|corner| texels_from_pixels.transform_point2(corner));
        let drawn = [(low - 0.01) / size, (high + 0.01) / size];
        let texels_per_radian = page.texels_per_radian;

        let Some(degrees_from_pixels) = raster.degrees_from_pixels() else {
            let grid = Grid::fitted(page, &texels_from_pixels);
            let bits = |(&texel, &is_torn): (&DVec2, &bool)| {
                let [x, y] = pair(if texel == NOWHERE { NOWHERE } else { texel / size }).map(f32::to_bits);
                [x & !1 | u32::from(is_torn), y]
            };
            let nodes: Vec<_> = grid.nodes.iter().zip(&grid.is_torn).map(bits).collect();
            let side = UVec2::splat(grid.cells + 1);
            let control = gpu.texture(side, 1, wgpu::TextureFormat::Rg32Uint, wgpu::TextureUsages::COPY_DST);
            gpu.write_level(&control, 0, side, &nodes);
            let position_from_offset = DAffine2::from_scale(f64::from(grid.cells) / grid.offsets.size())
                * DAffine2::from_translation(-grid.offsets.min);
            let control = Some(control.create_view(&Default::default()));
            return Self {
                lookup: Lookup::Grid,
                control,
                axes: grid.axes,
                position_from_offset,
                drawn,
                texels_per_radian,
            };
        };
        let origin = degrees_from_pixels.transform_point2(corners[0].midpoint(corners[1]));
        let is_whole_world =
            covers_the_world(raster) && window.size == level_size(raster.size(), window.level) && origin.y.abs() < 1e-9;
        let texture_from_degrees =
            DAffine2::from_scale(size.recip()) * texels_from_pixels * degrees_from_pixels.inverse();
        Self {
            lookup: if is_whole_world { Lookup::WholeWorld } else { Lookup::Affine },
            control: None,
            axes: Axes { origin, is_oblique: false },
            position_from_offset: texture_from_degrees * DAffine2::from_translation(origin),
            drawn,
            texels_per_radian,
        }
    }

    pub fn uniform(&self, chart_from_earth: &DMat3) -> PageUniform {
        let origin_lat = if self.axes.is_oblique { 0.0 } else { self.axes.origin.y };
        let per_radian = self.position_from_offset.matrix2 * 1_f64.to_degrees();
        PageUniform {
            local_from_chart: matrix(self.axes.local_from_earth() * chart_from_earth.transpose()),
            origin_sin_cos: pair(origin_lat.to_radians().sin_cos().into()),
            offset: pair(self.position_from_offset.translation),
            per_lon: pair(per_radian.x_axis),
            per_lat: pair(per_radian.y_axis),
            low: pair(self.drawn[0]),
            high: pair(self.drawn[1]),
            texels_per_radian: self.texels_per_radian as f32,
            padding: [0.0; 3],
        }
    }
}
