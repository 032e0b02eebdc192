//! From the brushes of features to how each run of a styled mesh is drawn.

use bytemuck::{Pod, Zeroable};
use glam::IVec4;

use super::drawing::visible_width;
use super::{Brush, Brushes, Color};
use crate::mesh::{Mesh, Sides};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Look {
    pub weight: [i32; 4],
    pub ink: f32,
    pub colour: u32,
    pub width: f32,
    padding: u32,
}

impl Look {
    /// Of an edge that is not stroked.
    pub fn filling(weight: IVec4) -> Self {
        Self { weight: weight.into(), ..Self::zeroed() }
    }
}

/// Looks whose channels are the fills' colours.
pub(super) fn painting(mesh: &Mesh, brushes: &Brushes) -> Vec<Look> {
    let channels = |fill: Color| (255.0 * fill.premultiplied()).round().as_ivec4();
    let brush_of = |owner: u32| brushes.of_feature.get((owner as usize).wrapping_sub(1)).copied().unwrap_or_default();
    let look = |&Sides { owners, weight }: &Sides| {
        let [left, right]: [Brush; 2] = owners.map(brush_of);
        let outlined = if visible_width(&right) > visible_width(&left) { right } else { left };
        let [red, green, blue, _] = outlined.stroke.0;
        Look {
            weight: (weight * (channels(left.fill) - channels(right.fill))).into(),
            ink: if outlined.strokes() { outlined.stroke.opacity() } else { 0.0 },
            colour: u32::from_be_bytes([0, !green, !red, !blue]),
            width: visible_width(&outlined),
            padding: 0,
        }
    };
    mesh.sides.iter().map(look).collect()
}

/// The colour of a styled segment's stroke, from its paint.
pub(super) fn stroke_of(paint: u32) -> Color {
    let [green, red, blue, ink] = paint.to_be_bytes();
    Color([!red, !green, !blue, ink])
}
