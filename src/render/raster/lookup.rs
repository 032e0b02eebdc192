//! How a page finds the texel for a direction: by an affine map, or through a control grid.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine2, DMat3, DVec2, UVec2};
use rayon::prelude::*;

use super::pages::{Page, lattice, pixel_corners};
use super::texels::{MARGIN, covers_the_world};
use crate::gpu::Gpu;
use crate::projection::Extent;
use crate::render::shaders::Lookup;
use crate::render::stage::{matrix, pair};
use crate::source::raster::level_size;
use crate::sphere::{Center, direction_of, place_of, wrapped};

/// How far interpolation in a control grid may stray, in texels.
const GRID_TOLERANCE: f64 = 0.1;
const GRID_CELLS: [u32; 4] = [8, 32, 128, 384];
const NOWHERE: DVec2 = DVec2::splat(1e10);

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

/// Longitude and latitude measured from a place in the page, so that they are small where the page is.
#[derive(Clone, Copy)]
struct Axes {
    origin: DVec2,
    /// They are those of a globe turned to put the origin at (0, 0), which takes a pole out of the way.
    is_oblique: bool,
}

impl Axes {
    fn local_from_earth(self) -> DMat3 {
        Center::new(self.origin.x, self.origin.y).rotation()
    }

    fn offset_of(self, place: DVec2) -> DVec2 {
        match self.is_oblique {
            true => place_of(self.local_from_earth() * direction_of(place)),
            false => DVec2::new(wrapped(place.x - self.origin.x), place.y - self.origin.y),
        }
    }

    fn place_at(self, offset: DVec2) -> DVec2 {
        match self.is_oblique {
            true => place_of(self.local_from_earth().transpose() * direction_of(offset)),
            false => DVec2::new(wrapped(self.origin.x + offset.x), (self.origin.y + offset.y).clamp(-90.0, 90.0)),
        }
    }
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
            let nodes: Vec<_> =
                grid.nodes.iter().map(|&texel| pair(if texel == NOWHERE { NOWHERE } else { texel / size })).collect();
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

/// The texel at each node of a square grid over a box of offsets.
struct Grid {
    axes: Axes,
    offsets: Extent,
    cells: u32,
    nodes: Vec<DVec2>,
    /// In texels.
    error: f64,
}

impl Grid {
    /// The coarsest that is within tolerance, or else the best.
    fn fitted(page: &Page, texels_from_pixels: &DAffine2) -> Self {
        let raster = &*page.raster;
        let samples = lattice(raster, page.window, 64);
        let places: Vec<_> = samples.iter().flatten().copied().collect();
        let origin = samples[samples.len() / 2].or(places.get(places.len() / 2).copied()).unwrap_or_default();
        let [low, high] = pixel_corners(raster, page.window);
        let holds =
            |place| raster.pixel_of(place).is_some_and(|pixel| pixel.cmpge(low).all() && pixel.cmple(high).all());
        let poles = [-90.0, 90.0].into_iter().flat_map(|lat| [-180.0, 180.0].map(|lon| DVec2::new(lon, lat)));
        // A raster of the world is torn opposite its middle, and the grid must not reach across the tear.
        let middle = wrapped(raster.place_of(0.5 * raster.size().as_dvec2()).unwrap_or(origin).x - origin.x);

        let candidates = [false, true].map(|is_oblique| {
            let axes = Axes { origin, is_oblique };
            let at_poles = poles
                .clone()
                .filter(|&pole| !is_oblique && holds(pole.with_x(origin.x)))
                .map(|pole| pole - DVec2::Y * origin.y);
            let offsets =
                Extent::around(places.iter().map(|&place| axes.offset_of(place)).chain(at_poles)).unwrap_or_default();
            let slack = offsets.size() * if places.len() < samples.len() { 0.1 } else { 0.002 } + 1e-9;
            let limits =
                if is_oblique || offsets.size().x > 350.0 { [-180.0, 180.0] } else { [middle - 180.0, middle + 180.0] };
            let [min, max] = [offsets.min - slack, offsets.max + slack]
                .map(|corner| corner.with_x(corner.x.clamp(limits[0] + 1e-9, limits[1] - 1e-9)));
            (axes, Extent { min, max })
        });
        let texel_at = |axes: Axes, offset| {
            raster.pixel_of(axes.place_at(offset)).map(|pixel| texels_from_pixels.transform_point2(pixel))
        };
        let drawn =
            Extent::around([low, high].map(|corner| texels_from_pixels.transform_point2(corner))).unwrap_or_default();
        let mut best = Self::new(candidates[0], GRID_CELLS[0], &texel_at, &drawn);
        for (cells, candidate) in
            GRID_CELLS.into_iter().flat_map(|cells| candidates.map(|candidate| (cells, candidate))).skip(1)
        {
            if best.error > GRID_TOLERANCE {
                let grid = Self::new(candidate, cells, &texel_at, &drawn);
                best = if grid.error < best.error { grid } else { best };
            }
        }
        best
    }

    fn new(
        (axes, offsets): (Axes, Extent),
        cells: u32,
        texel_at: &(impl Fn(Axes, DVec2) -> Option<DVec2> + Sync),
        drawn: &Extent,
    ) -> Self {
        let row = cells + 1;
        let at = |index: u32, within: DVec2| {
            let node = UVec2::new(index % row, index / row).as_dvec2() + within;
            texel_at(axes, offsets.min + offsets.size() * node / f64::from(cells))
        };
        let nodes: Vec<_> =
            (0..row * row).into_par_iter().map(|index| at(index, DVec2::ZERO).unwrap_or(NOWHERE)).collect();
        let error = |index: u32| {
            let corners = [0, 1, row, row + 1].map(|step| nodes[(index + step) as usize]);
            // In a conformal projection the errors along the two axes cancel in the middle of a cell.
            let tests = [DVec2::new(0.5, 0.1), DVec2::new(0.1, 0.5)].map(|within| {
                let guess = corners[0].lerp(corners[1], within.x).lerp(corners[2].lerp(corners[3], within.x), within.y);
                let is_drawn = |texel: DVec2| texel.cmpge(drawn.min).all() && texel.cmple(drawn.max).all();
                match at(index, within) {
                    // A cell with a corner off the raster's world is not drawn, which loses about this much.
                    Some(truth) if corners.contains(&NOWHERE) => {
                        f64::from(is_drawn(truth)) * drawn.size().max_element() / f64::from(cells)
                    }
                    Some(truth) if is_drawn(truth) || is_drawn(guess) => truth.distance(guess),
                    _ => 0.0,
                }
            });
            tests[0].max(tests[1])
        };
        let error =
            (0..row * cells).into_par_iter().filter(|index| index % row < cells).map(error).reduce(|| 0.0, f64::max);
        Self { axes, offsets, cells, nodes, error }
    }
}
