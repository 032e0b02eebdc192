//! Ranks the vertices of a run by how far the line would move without them: Douglas and Peucker (1973).

use glam::Vec2;

use crate::sphere::fixed::{self, Position, RADIANS_PER_UNIT};

/// For each position, the error in radians on the ground from which it may be left out. The ends never may.
pub(super) fn importance(positions: &[Position]) -> Vec<f32> {
    let mut importance = vec![f32::INFINITY; positions.len()];
    let last = positions.len() - 1;
    let origin = positions[0];
    // An island keeps four corners at every level, so that it is never lost.
    let is_island = origin == positions[last];
    if is_island && last <= 4 {
        return importance;
    }
    let lowest_latitude = positions.iter().map(|position| position[1].abs()).min().unwrap_or(0);
    let scale = Vec2::new(fixed::to_radians([0, lowest_latitude]).y.cos() as f32, 1.0);
    let flat =
        |position: &Position| Vec2::new((position[0] - origin[0]) as f32, (position[1] - origin[1]) as f32) * scale;
    let points: Vec<_> = positions.iter().map(flat).collect();

    let mut pending = vec![(0, last, f32::INFINITY, if is_island { 2 } else { 0 })];
    while let Some((start, end, ceiling, kept_depth)) = pending.pop() {
        if let Some((farthest, distance)) = farthest(&points[start..=end]) {
            let error = if kept_depth > 0 { f32::INFINITY } else { ceiling.min(distance * RADIANS_PER_UNIT as f32) };
            importance[start + farthest] = error;
            pending.extend(
                [(start, start + farthest), (start + farthest, end)].map(|(a, b)| (a, b, error, kept_depth - 1)),
            );
        }
    }
    importance
}

/// The inner point that lies farthest from the segment between the first and the last.
fn farthest(points: &[Vec2]) -> Option<(usize, f32)> {
    let [start, inner @ .., end] = points else { return None };
    let chord = *end - *start;
    let along = chord / chord.length_squared().max(f32::MIN_POSITIVE);
    let distances = inner.iter().map(|&point| {
        let offset = point - *start;
        (offset - chord * offset.dot(along).clamp(0.0, 1.0)).length_squared()
    });
    // The bits of a float that is not negative are in the same order as its values.
    let best =
        (1..).zip(distances).map(|(index, squared): (u64, f32)| u64::from(squared.to_bits()) << 32 | index).max()?;
    Some((best as u32 as usize, f32::from_bits((best >> 32) as u32).sqrt()))
}
