//! Records as a plot is given them: in the pixels of a canvas.

use glam::Vec2;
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
