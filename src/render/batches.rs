//! Parts a styled mesh's edges by fill. Colours that are summed cannot be told apart again, so for SVG and PDF each is
//! traced with a channel to itself.

use std::ops::Range;

use glam::IVec4;
use rustc_hash::FxHashMap;

use super::Brushes;
use super::looks::Look;
use super::plan::CHANNELS;
use crate::mesh::{Mesh, Sides, Vertex};

/// So that a batch's looks fit in one binding.
const MOST_EDGES: usize = 1 << 21;

/// The edges of up to four fills.
#[derive(Default)]
pub(super) struct Batch {
    /// By channel.
    pub fills: Vec<[u8; 4]>,
    /// Those whose octants leave out the south pole, and the north.
    pub vertices: [Vec<Vertex>; 2],
    pub looks: Vec<Look>,
}

/// `in_sight` is as [`Sight::vertices`](super::sight::Sight::vertices) gives it. A fill may be in several batches.
pub(super) fn by_fill(mesh: &Mesh, brushes: &Brushes, in_sight: &[(Range<usize>, bool)]) -> Vec<Batch> {
    let (mut open, mut full, mut numbers) = (Vec::<Batch>::new(), Vec::new(), FxHashMap::default());
    let fill_of =
        |owner: u32| Some(brushes.of_feature.get(owner.checked_sub(1)? as usize)?.fill).filter(|own| own.shows());
    for (range, is_north_outside) in in_sight {
        for edge in mesh.vertices[range.clone()].windows(2) {
            let Sides { owners, weight } = mesh.sides[edge[0].link as usize >> 1];
            let [left, right] = owners.map(fill_of);
            for (fill, weight) in [(left, weight), (right, -weight)] {
                let Some(fill) = fill.filter(|_| left != right && weight != 0) else { continue };
                let (number, channel) = *numbers.entry(fill.0).or_insert_with(|| {
                    if open.last().is_none_or(|last| last.fills.len() == CHANNELS as usize) {
                        open.push(Batch::default());
                    }
                    let number = open.len() - 1;
                    open[number].fills.push(fill.0);
                    (number, open[number].fills.len() - 1)
                });
                let batch = &mut open[number];
                batch.add(edge, weight * IVec4::AXES[channel], *is_north_outside);
                if batch.looks.len() == MOST_EDGES {
                    let next = Batch { fills: batch.fills.clone(), ..Batch::default() };
                    full.push(std::mem::replace(batch, next));
                }
            }
        }
    }
    full.into_iter().chain(open).filter(|batch| !batch.looks.is_empty()).collect()
}

impl Batch {
    fn add(&mut self, edge: &[Vertex], weight: IVec4, is_north_outside: bool) {
        // The first look is that of no edge.
        self.looks.extend(self.looks.is_empty().then(|| Look::filling(IVec4::ZERO)));
        let vertices = &mut self.vertices[usize::from(is_north_outside)];
        vertices.pop_if(|last| last.position == edge[0].position);
        vertices.extend([Vertex { link: 2 * self.looks.len() as i32, ..edge[0] }, Vertex { link: 0, ..edge[1] }]);
        self.looks.push(Look::filling(weight));
    }
}
