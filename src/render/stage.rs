//! A view made ready for the shaders, and one block of it.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec2, UVec2};

use super::{Coat, Drawing, shaders};
use crate::gpu::Gpu;
use crate::projection::flattening::{End, Shape};
use crate::projection::formula::Lens;
use crate::projection::survey::{self, Patch};
use crate::projection::{Mapping, View};
use crate::sphere::Center;
use crate::sphere::fixed::{self, Position};

/// A place exactly on the horizon, as the equator is on a polar globe, must not flicker in and out with rounding.
const LIMIT_INSET: f64 = 1e-6;
const FINEST_ARC: f32 = 2e-6;
const MOST_LOBES: usize = 16;

pub(super) struct Stage {
    pub view: View,
    pub size: UVec2,
    pub mapping: Mapping,
    origin: Position,
    reach: f64,
    pub patches: Arc<[Patch]>,
    /// The WGSL that projects.
    pub projecting: Arc<str>,
    /// The pixels to a radian at which dashes have their stated length.
    pub dash_scale: f64,
    /// Whether fills are traced outside the image too, so that their rings close.
    pub keeps_rings: bool,
}

/// A rectangle of the image that is drawn at once.
pub(super) struct Block {
    pub origin: UVec2,
    pub size: UVec2,
    pub view_uniform: wgpu::Buffer,
}

impl Block {
    pub fn is_near(&self, patch: &Patch, margin: f64) -> bool {
        patch.is_near(self.origin.as_dvec2(), (self.origin + self.size).as_dvec2(), margin)
    }

    /// A picture may be larger than the block, which then takes its top left corner.
    pub fn set_viewport(&self, pass: &mut wgpu::RenderPass) {
        pass.set_viewport(0.0, 0.0, self.size.x as f32, self.size.y as f32, 0.0, 1.0);
    }
}

impl Stage {
    /// What rotation does not change is kept from `last`.
    pub fn new(view: &View, drawing: &Drawing, last: Option<&Self>) -> Self {
        let (size, reach) = (view.size(), drawing.reach());
        let has_dashes =
            drawing.coats.iter().any(|coat| matches!(coat, Coat::Styled(_, _, strokes) if strokes.dash.is_some()));
        let middle_scale = has_dashes
            .then(|| view.whole().0.middle_stretch())
            .flatten()
            .map(|stretch| stretch.determinant().abs().sqrt());
        let dash_scale = middle_scale.unwrap_or(view.mapping().flattening.pixels_per_radian);
        let (mapping, origin) = view.mapping().for_shaders(size, reach);
        let (patches, projecting) = match last {
            Some(last) if (last.size, last.reach, &last.mapping.flattening) == (size, reach, &mapping.flattening) => {
                (last.patches.clone(), last.projecting.clone())
            }
            _ => (
                survey::patches(&mapping.flattening, size, reach).into(),
                shaders::projecting(&mapping.flattening).into(),
            ),
        };
        Self { view: view.clone(), size, mapping, origin, reach, patches, projecting, dash_scale, keeps_rings: false }
    }

    /// For points alone, up to `reach` pixels outside the image.
    pub fn reaching(view: &View, reach: f64) -> Self {
        let (size, (mapping, origin)) = (view.size(), view.mapping().for_shaders(view.size(), reach));
        let (patches, projecting) = (Arc::default(), shaders::projecting(&mapping.flattening).into());
        Self {
            view: view.clone(),
            size,
            mapping,
            origin,
            reach,
            patches,
            projecting,
            dash_scale: 0.0,
            keeps_rings: false,
        }
    }

    pub fn block(&self, gpu: &Gpu, origin: UVec2, size: UVec2) -> Block {
        Block { origin, size, view_uniform: gpu.uniform(&self.uniform(origin.as_dvec2(), size)) }
    }

    fn uniform(&self, corner: DVec2, size: UVec2) -> ViewUniform {
        let (flattening, domain) = (&self.mapping.flattening, &self.mapping.flattening.domain);
        let origin = fixed::to_radians(self.origin);
        let local_from_earth = Center::new(origin.x.to_degrees(), origin.y.to_degrees()).rotation();
        let is_pole = domain.limits.abs().cmpge(DVec2::splat(std::f64::consts::FRAC_PI_2));
        let mut uniform = ViewUniform {
            chart_from_local: matrix(self.mapping.chart_from_earth * local_from_earth.transpose()),
            origin: fixed::wrapped(self.origin),
            origin_sin_cos: pair(origin.y.sin_cos().into()),
            size: pair(size.as_dvec2()),
            limits: pair(domain.limits + DVec2::select(is_pole, DVec2::ZERO, DVec2::new(LIMIT_INSET, -LIMIT_INSET))),
            pixels_per_radian: flattening.pixels_per_radian as f32,
            finest_arc: FINEST_ARC,
            slit_latitude: domain.slit_latitude as f32,
            ..Zeroable::zeroed()
        };
        for (target, lobe) in uniform.lobes.iter_mut().zip(&domain.lobes) {
            *target = [lobe.sides, lobe.side_inks, lobe.meridians, lobe.shifts].map(pair);
        }
        match &flattening.shape {
            Shape::Still(end) => uniform.first = EndUniform::new(end, corner),
            Shape::Morph([first, second], blend) => {
                (uniform.first, uniform.second) =
                    (EndUniform::new(first, corner), EndUniform::new(second, DVec2::ZERO));
                uniform.blend = *blend as f32;
            }
            Shape::Lens(lenses) => {
                uniform.lenses =
                    lenses.map(|Lens { centre, east, north, east_east, east_north, north_north, reach, padding }| {
                        [centre - corner, east, north, east_east, east_north, north_north, reach, padding].map(pair)
                    });
                uniform.finest_arc = 0.0;
            }
        }
        uniform
    }
}

pub(super) fn pair(vector: DVec2) -> [f32; 2] {
    vector.as_vec2().into()
}

pub(super) fn matrix(matrix: DMat3) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|column| matrix.col(column).as_vec3().extend(0.0).into())
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct EndUniform {
    pub k: [f32; 4],
    pub pixels_per_radius: [f32; 2],
    pub origin_pixel: [f32; 2],
    pub limits: [f32; 2],
    pub tilt: f32,
    pub squeeze: f32,
}

impl EndUniform {
    fn new(end: &End, corner: DVec2) -> Self {
        let [tilt, squeeze] = pair(end.tilt_and_squeeze.unwrap_or_default().into());
        Self {
            k: end.k.as_vec4().into(),
            pixels_per_radius: pair(end.pixels_per_radius),
            origin_pixel: pair(end.origin_pixel - corner),
            limits: pair(end.limits),
            tilt,
            squeeze,
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ViewUniform {
    pub chart_from_local: [[f32; 4]; 3],
    pub origin: [i32; 2],
    pub origin_sin_cos: [f32; 2],
    pub size: [f32; 2],
    pub limits: [f32; 2],
    pub blend: f32,
    pub pixels_per_radian: f32,
    pub finest_arc: f32,
    pub slit_latitude: f32,
    pub first: EndUniform,
    pub second: EndUniform,
    pub lenses: [[[f32; 2]; 8]; 4],
    pub lobes: [[[f32; 2]; 4]; MOST_LOBES],
}
