//! Chooses what of a mesh to trace for a block.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cover::Target;
use super::stage::{Block, Stage};
use crate::mesh::Mesh;
use crate::projection::survey::Patch;
use crate::sphere::Cap;

/// How far a level of detail may stray, in pixels.
const DETAIL_TOLERANCE: f64 = 0.4;
/// Each frame of a spin brings new caps.
const MOST_KNOWN: usize = 1 << 18;

/// Remembers how much a whole image stretches each cell. Both its patches and its blocks grow with its pixels, so
/// looking through the one for each of the other would take time that grows with the square.
#[derive(Default)]
pub(super) struct Sight {
    patches: Arc<[Patch]>,
    stretches: FxHashMap<[u64; 4], f64>,
}

impl Sight {
    /// Ranges of vertices, and for each whether the chart's north pole is the one outside its octant. A cell's level of
    /// detail does not depend on the block.
    pub fn vertices(&mut self, stage: &Stage, block: &Block, mesh: &Mesh, target: Target) -> Vec<(Range<usize>, bool)> {
        let near: Vec<_> = stage.patches.iter().filter(|patch| block.is_near(patch, target.reach().into())).collect();
        let rotation = &stage.mapping.chart_from_earth;
        let is_unseen = |cap: Cap| !near.iter().any(|patch| patch.cap.overlaps(&cap));
        let (mut chosen, mut rest) = (Vec::new(), &mesh.cells[..]);
        while let Some(cell) = rest.first() {
            let (vertices, cells) = match cell.skeletons.iter().find(|own| is_unseen(own.cap.turned(rotation))) {
                Some(skeleton) => (target.fill_plane.map_or(0..0, |_| skeleton.vertices.clone()), skeleton.cells),
                None => (cell.within(DETAIL_TOLERANCE / self.stretch(&stage.patches, cell.cap.turned(rotation))), 1),
            };
            chosen.push((vertices, (*rotation * cell.octant).z < 0.0));
            rest = &rest[cells..];
        }
        chosen
    }

    /// The greatest stretch of the patches that overlap a cap.
    fn stretch(&mut self, patches: &Arc<[Patch]>, cap: Cap) -> f64 {
        if !Arc::ptr_eq(&self.patches, patches) || self.stretches.len() > MOST_KNOWN {
            *self = Self { patches: patches.clone(), ..Self::default() };
        }
        let over = patches.iter().filter(|patch| patch.cap.overlaps(&cap));
        *self.stretches.entry(cap.bits()).or_insert_with(|| over.map(|patch| patch.stretch).fold(0.0, f64::max))
    }
}
