//! Follows lines into the pixels of a view in f64, which holds at any depth of a pyramid.

use glam::DVec2;

use crate::projection::domain::Lobe;
use crate::sphere::direction;
use crate::sphere::fixed::{self, Position};
use crate::{Mapping, View};

/// How far a piece may stray from its edge, in pixels.
const TOLERANCE: f64 = 0.1;
/// An edge whose ends are closer than this many pixels is taken to be straight.
const SHORT: f64 = 3.0;
/// The ends and the middle of a longer arc, in radians, say too little about the rest.
const LONGEST_ARC: f64 = 0.05;

#[derive(Clone, Copy)]
pub(super) struct Follower<'a> {
    mapping: &'a Mapping,
    /// Of the pixels that matter.
    corners: [DVec2; 2],
    /// If positions are in the chart, rather than on the Earth.
    lobe: Option<&'a Lobe>,
}

/// What shows of a line.
#[derive(Default)]
pub(super) struct Followed {
    pub lines: Vec<Line>,
    /// It leaves the map somewhere.
    pub is_broken: bool,
}

pub(super) struct Line {
    pub pixels: Vec<DVec2>,
    /// Those of its first and its last pixel.
    pub ends: [Position; 2],
}

/// A position, and its pixel unless it is hidden.
type End = (Position, Option<DVec2>);

/// Takes the next end, and whether a straight piece leads to it.
type Take<'a> = &'a mut dyn FnMut(End, bool);

impl<'a> Follower<'a> {
    pub fn new(view: &'a View, margin: u32) -> Self {
        let margin = DVec2::splat(margin.into());
        Self { mapping: view.mapping(), corners: [-margin, view.size().as_dvec2() + margin], lobe: None }
    }

    /// The same for positions in the chart. They are kept within a lobe.
    pub fn in_chart(self, lobe: &'a Lobe) -> Self {
        Self { lobe: Some(lobe), ..self }
    }

    pub fn follow(&self, positions: &[Position]) -> Followed {
        let (mut lines, mut starts, mut is_broken) = (Vec::<Line>::new(), 0, false);
        self.walk(positions, &mut |(position, pixel), is_joined| {
            starts += usize::from(!is_joined);
            is_broken |= starts > 1 || pixel.is_none();
            match (pixel, lines.last_mut().filter(|_| is_joined)) {
                (Some(pixel), Some(line)) => {
                    line.pixels.push(pixel);
                    line.ends[1] = position;
                }
                (Some(pixel), None) => {
                    let mut pixels = Vec::with_capacity(if is_broken { 1 } else { positions.len() });
                    pixels.push(pixel);
                    lines.push(Line { pixels, ends: [position; 2] });
                }
                (None, _) => {}
            }
        });
        // What only touches the map, as from the other bank of a cut, would be left as a dot.
        let is_speck = |pixels: &[DVec2]| pixels.iter().all(|pixel| pixel.distance(pixels[0]) < 0.01 * TOLERANCE);
        lines.retain(|line| !(is_broken && is_speck(&line.pixels)));
        Followed { lines, is_broken }
    }

    /// Passes on the first position, and then the end of each piece.
    pub fn walk(&self, positions: &[Position], take: Take) {
        let mut ends = positions.iter().map(|&position| self.end(position));
        let Some(mut from) = ends.next() else { return };
        take(from, false);
        for to in ends {
            self.add_edge(from, to, take);
            from = to;
        }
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
        let radians = fixed::to_radians(position);
        let Some(lobe) = self.lobe else { return (position, self.mapping.project_direction(direction(radians))) };
        let [low, high] = self.mapping.flattening.domain.corners(lobe);
        (position, Some(self.mapping.flatten(radians.clamp(low, high), lobe)))
    }

    /// Passes on what comes after the start of an edge, halving it until its pieces are straight or have no length.
    fn add_edge(&self, from: End, to: End, take: Take) {
        let arc = arc(from.0, to.0);
        match (from.1, to.1) {
            (Some(start), Some(end)) if arc < LONGEST_ARC && start.distance(end) < SHORT => return take(to, true),
            (None, None) if self.depth_hidden(from.0) + self.depth_hidden(to.0) > arc => return,
            (None, None) if arc * self.mapping.flattening.pixels_per_radian < SHORT => return,
            _ if (0..2).all(|axis| from.0[axis].abs_diff(to.0[axis]) <= 1) => return take(to, false),
            _ => {}
        }
        let middle = self.end([0, 1].map(|axis| (from.0[axis] + to.0[axis]) >> 1));
        if let (Some(start), Some(between), Some(end), true) = (from.1, middle.1, to.1, arc < LONGEST_ARC) {
            let (stray, length, [low, high]) =
                (between.distance(start.midpoint(end)), start.distance(end), self.corners);
            let outside = (low - start.max(end)).max(start.min(end) - high).max_element();
            // At a cut, the middle is beside one end.
            if stray < TOLERANCE || (outside > length && stray < 0.1 * length) {
                return take(to, true);
            }
        }
        self.add_edge(from, middle, take);
        self.add_edge(middle, to, take);
    }
}

/// No less than the length of an edge, in radians.
fn arc(from: Position, to: Position) -> f64 {
    fixed::to_radians([to[0] - from[0], to[1] - from[1]]).length()
}
