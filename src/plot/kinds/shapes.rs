//! A vector map with no more detail than its pixels can show. Edges are snapped to a lattice, where those that neighbours
//! share cancel and those that coincide are kept once.

use glam::UVec2;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::lines::{snapped, unsnapped};
use crate::Result;
use crate::graphic::Brush;
use crate::graphic::chains::{self, Edge};
use crate::plot::ink::Ink;
use crate::plot::{Image, Kind, Look, Paths, Plot, Records, Takes};

/// Of the lattice, to a pixel.
const STEPS: f32 = 2.0;
/// In pixels.
const TOLERANCE: f32 = 0.4;

struct Simplifier(Brush);

pub(super) fn kind(look: &Look) -> Kind {
    Kind { takes: Takes::Areas, reach: Ink::reach(&look.brush), ..Kind::new(Simplifier(look.brush)) }
}

/// Each edge runs from its lesser end.
#[derive(Default, Serialize, Deserialize)]
struct Edges {
    /// How many more rings run that way than back.
    filled: FxHashMap<Edge, i32>,
    stroked: FxHashSet<Edge>,
}

impl Edges {
    fn fill(&mut self, [from, to]: Edge, weight: i32) {
        let edge = [from.min(to), from.max(to)];
        let sum = self.filled.entry(edge).or_default();
        *sum += weight * to.cmp(&from) as i32;
        if *sum == 0 {
            self.filled.remove(&edge);
        }
    }
}

impl Plot for Simplifier {
    type Canvas = Edges;

    fn create_canvas(&self, _: UVec2) -> Result<Edges> {
        Ok(Edges::default())
    }

    fn plot(&self, edges: &mut Edges, records: &Records) -> Result<()> {
        if self.0.fill.shows() {
            let mut closings = Paths::default();
            records.rings.iter().for_each(|ring| closings.push([ring[ring.len() - 1], ring[0]]));
            let all = snapped(&records.rings, STEPS).chain(snapped(&closings, STEPS));
            all.filter(|[from, to]| from != to).for_each(|edge| edges.fill(edge, 1));
        }
        if self.0.strokes() {
            edges.stroked.extend(snapped(&records.lines, STEPS).map(|[from, to]| [from.min(to), from.max(to)]));
        }
        Ok(())
    }

    fn merge(&self, edges: &mut Edges, other: Edges) -> Result<()> {
        other.filled.into_iter().for_each(|(edge, weight)| edges.fill(edge, weight));
        edges.stroked.extend(other.stroked);
        Ok(())
    }

    fn write(&self, Edges { filled, stroked }: Edges) -> Result<Image> {
        let corners = chains::corners(filled.keys().chain(&stroked).copied(), (TOLERANCE * STEPS).into());
        let mut shapes = Records::default();
        for ring in chains::rings(chains::net(filled.into_iter())) {
            shapes.rings.push(unsnapped(chains::ring_through(ring, &corners), STEPS));
        }
        for line in chains::lines(stroked) {
            shapes.lines.push(unsnapped(chains::line_through(line, &corners), STEPS));
        }
        Ok(Image::Shapes(shapes, self.0))
    }
}
