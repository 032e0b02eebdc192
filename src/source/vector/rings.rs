//! Groups a shapefile's rings, which come in any order, into polygons.

use rstar::primitives::GeomWithData;
use rstar::{AABB, Envelope, RTree};

use super::draft::Draft;
use crate::source::{Part, Shape};

/// A point on an anticlockwise ring, and that ring's index.
type Probe = GeomWithData<[f64; 2], usize>;

/// Orders the parts from `first` on as outer rings, each followed by its holes.
///
/// Clockwise rings are outer. An anticlockwise ring is a hole in the smallest clockwise ring round it, or an outer
/// ring if there is none.
pub fn group(draft: &mut Draft, first: usize) {
    let parts = &draft.parts[first..];
    if parts.len() < 2 {
        return;
    }
    let rings: Vec<_> = parts.iter().map(|part| &draft.coordinates[part.range.clone()]).collect();
    let owners = owners(&rings);
    let mut order: Vec<_> = (0..rings.len()).collect();
    order.sort_by_key(|&ring| (owners[ring], owners[ring] != ring));
    let shape = |ring| if owners[ring] == ring { Shape::Outer } else { Shape::Hole };
    let grouped: Vec<_> = order.into_iter().map(|ring| Part { shape: shape(ring), ..parts[ring].clone() }).collect();
    draft.parts.splice(first.., grouped);
}

/// For each ring, the outer ring of its polygon.
fn owners(rings: &[&[[f64; 2]]]) -> Vec<usize> {
    let mut owners: Vec<_> = (0..rings.len()).collect();
    let areas: Vec<_> = rings.iter().map(|ring| clockwise_area(ring)).collect();
    let (mut outers, holes): (Vec<_>, Vec<_>) = (0..rings.len()).partition(|&ring| areas[ring] >= 0.0);
    // The tree cannot order huge or undefined coordinates; the record is refused later.
    if holes.is_empty() || !rings.iter().flat_map(|ring| ring.as_flattened()).all(|ordinate| ordinate.abs() < 1e100) {
        return owners;
    }
    if let [only] = outers[..] {
        return vec![only; rings.len()];
    }

    // A hole may touch its outer ring at a vertex, so the middle of an edge stands for it.
    let probe = |&hole: &usize| {
        let (a, b) = edges(rings[hole]).find(|(a, b)| a != b)?;
        Some(Probe::new([a[0].midpoint(b[0]), a[1].midpoint(b[1])], hole))
    };
    let probes = RTree::bulk_load(holes.iter().filter_map(probe).collect());
    let boxes: Vec<_> = rings.iter().map(|ring| AABB::from_points(*ring)).collect();
    outers.sort_by(|a, b| areas[*b].total_cmp(&areas[*a]));
    for outer in outers {
        let near = probes.locate_in_envelope(boxes[outer]);
        let candidates = near.filter(|probe| boxes[outer].contains_envelope(&boxes[probe.data])).collect();
        enclosed(rings[outer], candidates).for_each(|hole| owners[hole] = outer);
    }
    owners
}

/// The rings whose probes lie inside `ring`. One pass over its edges casts a ray from all of them at once.
fn enclosed(ring: &[[f64; 2]], mut probes: Vec<&Probe>) -> impl Iterator<Item = usize> {
    probes.sort_by(|a, b| a.geom()[1].total_cmp(&b.geom()[1]));
    let mut inside = vec![false; probes.len()];
    for (a, b) in edges(ring) {
        let below = |y: f64| probes.partition_point(|probe| probe.geom()[1] < y);
        for index in below(a[1].min(b[1]))..below(a[1].max(b[1])) {
            let [x, y] = *probes[index].geom();
            inside[index] ^= x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0]);
        }
    }
    probes.into_iter().zip(inside).filter_map(|(probe, inside)| inside.then_some(probe.data))
}

fn edges(ring: &[[f64; 2]]) -> impl Iterator<Item = ([f64; 2], [f64; 2])> {
    ring.iter().copied().zip(ring[1..].iter().chain(&ring[..1]).copied())
}

fn clockwise_area(ring: &[[f64; 2]]) -> f64 {
    edges(ring).map(|(a, b)| (b[0] - a[0]) * (a[1] + b[1] - 2.0 * ring[0][1])).sum::<f64>() / 2.0
}
