//! Records as a plot is given them: in the pixels of a canvas.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};

/// Points, lines and areas, counted in pixels from a canvas's top left corner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Records {
    /// The column and row of each point. All are on the canvas.
    pub points: Vec<[u16; 2]>,
    /// The value of each point, if the plot [takes](super::Takes) values. All are finite.
    pub values: Vec<f64>,
    /// Lines, and the outlines of areas. They may run on beyond the canvas. One of a single position is a dot.
    pub lines: Paths,
    /// Areas, which are wherever these wind round. Their last positions join their first.
    pub rings: Paths,
}

/// Runs of positions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paths {
    positions: Vec<[f32; 2]>,
    ends: Vec<u32>,
}

impl Paths {
    /// Adds a path, less the positions that repeat the one before.
    pub fn push(&mut self, path: impl IntoIterator<Item = Vec2>) {
        let start = self.positions.len();
        for position in path {
            if self.positions[start..].last() != Some(position.as_ref()) {
                self.positions.push(position.into());
            }
        }
        if start < self.positions.len() {
            self.ends.push(self.positions.len() as u32);
        }
    }

    /// Each path. None is empty.
    pub fn iter(&self) -> impl Iterator<Item = &[Vec2]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| bytemuck::cast_slice(&self.positions[start as usize..end as usize]))
    }

    /// Whether there is no path.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The ends of each straight piece of each line. Those of a dot are the same.
    pub fn segments(&self) -> impl Iterator<Item = [Vec2; 2]> {
        self.iter().flat_map(|line| line.iter().zip(&line[1.min(line.len() - 1)..]).map(|(&from, &to)| [from, to]))
    }

    pub(super) fn moved(&self, to: impl Fn(Vec2) -> Vec2) -> Self {
        Self { positions: self.positions.iter().map(|&at| to(at.into()).into()).collect(), ends: self.ends.clone() }
    }

    fn append(&mut self, other: Self) {
        self.ends.extend(other.ends.iter().map(|end| end + self.positions.len() as u32));
        self.positions.extend(other.positions);
    }

    /// Takes the first paths, if they have so many positions.
    fn take_first(&mut self, positions: usize) -> Option<Self> {
        let last = self.ends.partition_point(|&end| (end as usize) < positions);
        let end = *self.ends.get(last)?;
        let first = Self {
            positions: self.positions.drain(..end as usize).collect(),
            ends: self.ends.drain(..=last).collect(),
        };
        self.ends.iter_mut().for_each(|later| *later -= end);
        Some(first)
    }
}

impl Records {
    pub(super) fn bytes(&self) -> usize {
        let paths = |paths: &Paths| size_of_val(&paths.positions[..]) + size_of_val(&paths.ends[..]);
        size_of_val(&self.points[..]) + size_of_val(&self.values[..]) + paths(&self.lines) + paths(&self.rings)
    }

    pub(super) fn append(&mut self, other: Self) {
        self.points.extend(other.points);
        self.values.extend(other.values);
        self.lines.append(other.lines);
        self.rings.append(other.rings);
    }

    /// Takes the first points, lines or rings, if there are so many positions of one of those.
    pub(super) fn take_first(&mut self, positions: usize) -> Option<Self> {
        if self.points.len() >= positions {
            let values = self.values.drain(..positions.min(self.values.len())).collect();
            return Some(Self { points: self.points.drain(..positions).collect(), values, ..Self::default() });
        }
        let lines = self.lines.take_first(positions).map(|lines| Self { lines, ..Self::default() });
        lines.or_else(|| self.rings.take_first(positions).map(|rings| Self { rings, ..Self::default() }))
    }

    pub(super) fn paths(&mut self, are_rings: bool) -> &mut Paths {
        if are_rings { &mut self.rings } else { &mut self.lines }
    }
}

/// The parts of a line, or what is left of a ring, within a rectangle: Sutherland and Hodgman's method.
pub(super) fn clipped(path: Vec<DVec2>, is_ring: bool, [low, high]: [DVec2; 2]) -> Vec<Vec<DVec2>> {
    let sides = [(0, low.x, 1.0), (0, high.x, -1.0), (1, low.y, 1.0), (1, high.y, -1.0)];
    sides.into_iter().fold(vec![path], |paths, (axis, bound, inwards)| {
        let is_inside = |position: &DVec2| (position[axis] - bound) * inwards >= 0.0;
        let mut parts = Vec::new();
        for path in paths {
            if path.iter().all(is_inside) {
                parts.push(path);
                continue;
            }
            let (mut part, mut last) = (Vec::new(), path[if is_ring { path.len() - 1 } else { 0 }]);
            for position in path {
                // It is measured from the inner end, so that neighbours who share an edge agree.
                let crossing = |inner: DVec2, outer: DVec2| {
                    inner + (outer - inner) * ((bound - inner[axis]) / (outer[axis] - inner[axis]))
                };
                match (is_inside(&last), is_inside(&position)) {
                    (true, true) => part.push(position),
                    (false, true) => part.extend([crossing(position, last), position]),
                    (true, false) => {
                        part.push(crossing(last, position));
                        parts.extend((!is_ring).then(|| std::mem::take(&mut part)));
                    }
                    (false, false) => {}
                }
                last = position;
            }
            parts.extend((!part.is_empty()).then_some(part));
        }
        parts
    })
}

/// Twice the area that a ring winds round: positive if that is clockwise on the screen.
pub(super) fn wound_area(ring: &[DVec2]) -> f64 {
    ring.windows(2).map(|edge| (edge[0] - ring[0]).perp_dot(edge[1] - ring[0])).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_halves_of_a_clipped_path_add_up_to_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let length = |line: &[DVec2]| line.windows(2).map(|edge| edge[0].distance(edge[1])).sum::<f64>();
        for _ in 0..200 {
            let path: Vec<_> = (0..random.usize(2..12)).map(|_| DVec2::new(random.f64(), random.f64())).collect();
            let cut = random.f64();
            let halves = [[DVec2::ZERO, DVec2::new(cut, 1.0)], [DVec2::new(cut, 0.0), DVec2::ONE]];
            let parts = |is_ring| {
                halves.into_iter().flat_map({
                    let path = path.clone();
                    move |half| clipped(path.clone(), is_ring, half)
                })
            };
            assert!((parts(false).map(|part| length(&part)).sum::<f64>() - length(&path)).abs() < 1e-12);
            assert!((parts(true).map(|part| wound_area(&part)).sum::<f64>() - wound_area(&path)).abs() < 1e-12);
        }
    }
}
