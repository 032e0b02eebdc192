//! Follows lines into the pixels of a view in f64, which holds at any depth of a pyramid.

use glam::DVec2;

use crate::sphere::direction;
use crate::sphere::fixed::{self, Position};
use crate::{Mapping, View};

/// How far a piece may stray from its edge, in pixels.
const TOLERANCE: f64 = 0.1;
/// An edge whose ends are closer than this many pixels is taken to be straight.
const SHORT: f64 = 3.0;
/// The ends and the middle of a longer arc, in radians, say too little about the rest.
const LONGEST_ARC: f64 = 0.05;

pub(super) struct Follower<'a> {
    mapping: &'a Mapping,
    /// Of the pixels that matter.
    corners: [DVec2; 2],
}

/// What shows of a line.
#[derive(Default)]
pub(super) struct Followed {
    pub lines: Vec<Vec<DVec2>>,
    /// It leaves the map somewhere.
    pub is_broken: bool,
}

/// A position, and its pixel unless it is hidden.
type End = (Position, Option<DVec2>);

impl<'a> Follower<'a> {
    pub fn new(view: &'a View, margin: u32) -> Self {
        let margin = DVec2::splat(margin.into());
        Self { mapping: view.mapping(), corners: [-margin, view.size().as_dvec2() + margin] }
    }

    pub fn follow(&self, positions: &[Position]) -> Followed {
        let mut ends = positions.iter().map(|&position| self.end(position));
        let Some(mut from) = ends.next() else { return Followed::default() };
        let mut followed =
            Followed { lines: Vec::from_iter(from.1.map(|pixel| vec![pixel])), is_broken: from.1.is_none() };
        for to in ends {
            self.add_edge(from, to, &mut followed);
            from = to;
        }
        // What only touches the map, as from the other bank of a cut, would be left as a dot.
        let is_speck = |line: &Vec<DVec2>| line.iter().all(|pixel| pixel.distance(line[0]) < 0.01 * TOLERANCE);
        followed.lines.retain(|line| !(followed.is_broken && is_speck(line)));
        followed
    }

    /// Whether all is hidden that is as near to a ring's first position as its others are.
    pub fn hides_all_within(&self, ring: &[Position]) -> bool {
        let depth = self.depth_hidden(ring[0]);
        ring.iter().all(|&position| arc(ring[0], position) < depth)
    }

    fn depth_hidden(&self, position: Position) -> f64 {
        self.mapping.depth_hidden(direction(fixed::to_radians(position)))
    }

    fn end(&self, position: Position) -> End {
        (position, self.mapping.project_direction(direction(fixed::to_radians(position))))
    }

    /// Adds what comes after the start of an edge, halving it until its pieces are straight or have no length.
    fn add_edge(&self, from: End, to: End, followed: &mut Followed) {
        let arc = arc(from.0, to.0);
        let mut extend = |pixel| followed.lines.last_mut().into_iter().for_each(|line| line.push(pixel));
        match (from.1, to.1) {
            (Some(start), Some(end)) if arc < LONGEST_ARC && start.distance(end) < SHORT => return extend(end),
            (None, None) if self.depth_hidden(from.0) + self.depth_hidden(to.0) > arc => return,
            (None, None) if arc * self.mapping.flattening.pixels_per_radian < SHORT => return,
            _ if (0..2).all(|axis| from.0[axis].abs_diff(to.0[axis]) <= 1) => {
                followed.is_broken = true;
                return followed.lines.extend(to.1.map(|pixel| vec![pixel]));
            }
            _ => {}
        }
        let middle = self.end([0, 1].map(|axis| (from.0[axis] + to.0[axis]) >> 1));
        if let (Some(start), Some(between), Some(end), true) = (from.1, middle.1, to.1, arc < LONGEST_ARC) {
            let (stray, length, [low, high]) =
                (between.distance(start.midpoint(end)), start.distance(end), self.corners);
            let outside = (low - start.max(end)).max(start.min(end) - high).max_element();
            // At a cut, the middle is beside one end.
            if stray < TOLERANCE || (outside > length && stray < 0.1 * length) {
                return extend(end);
            }
        }
        self.add_edge(from, middle, followed);
        self.add_edge(middle, to, followed);
    }
}

/// No less than the length of an edge, in radians.
fn arc(from: Position, to: Position) -> f64 {
    fixed::to_radians([to[0] - from[0], to[1] - from[1]]).length()
}
