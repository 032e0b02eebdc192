//! Takes places to the pixels of a view.

use std::sync::{Mutex, OnceLock};

use glam::{DVec2, IVec2};

use super::Takes;
use super::follow::{Followed, Follower, Line};
use super::places::Places;
use super::rim::Rim;
use crate::graphic::wound_area;
use crate::locked::Locked;
use crate::render::Locator;
use crate::source::{Features, Part, Shape};
use crate::sphere::fixed::{self, Position, QUARTER_TURN, TURN};
use crate::sphere::rings;
use crate::{Renderer, Result, View, mesh};

/// Takes a path, and whether it is a ring.
pub(super) type PathSink<'a> = &'a mut dyn FnMut(Vec<DVec2>, bool) -> Result<()>;

pub(super) struct Projector<'a> {
    view: &'a View,
    takes: Takes,
    locator: Option<Locator>,
    follower: Follower<'a>,
    rim: OnceLock<Rim<'a>>,
}

impl<'a> Projector<'a> {
    /// What is more than `margin` pixels outside the view may be left out.
    pub fn new(view: &'a View, margin: u32, takes: Takes, renderer: &Mutex<Renderer>) -> Self {
        let locator = takes.are_points().then(|| renderer.locked().locator(view, margin));
        Self { view, takes, locator, follower: Follower::new(view, margin), rim: OnceLock::new() }
    }

    /// Replaces `pixels` with those of the points, as [`Locator::locate`] does.
    pub fn points(&self, places: &Places, pixels: &mut Vec<IVec2>) -> Result<()> {
        self.locator.as_ref().map_or(Ok(()), |locator| locator.locate(&places.points, pixels))
    }

    pub fn paths(&self, Places { shapes, .. }: &Places, sink: PathSink) -> Result<()> {
        let coordinates = |part: &Part| &shapes.coordinates[part.range.clone()];
        for parts in shapes.parts.chunk_by(|_, next| next.shape == Shape::Hole) {
            match parts[0].shape {
                Shape::Points => {
                    let dots = coordinates(&parts[0]).iter().filter_map(|&at| self.view.mapping().project(at.into()));
                    dots.into_iter().try_for_each(|dot| sink(vec![dot], false))?;
                }
                Shape::Line => self.line(&rings::line(coordinates(&parts[0]), shapes.edges), sink)?,
                _ => self.polygon(shapes, parts, sink)?,
            }
        }
        Ok(())
    }

    fn line(&self, positions: &[Position], sink: PathSink) -> Result<()> {
        self.follower.follow(positions).lines.into_iter().try_for_each(|line| sink(line.pixels, false))
    }

    fn polygon(&self, shapes: &Features, parts: &[Part], sink: PathSink) -> Result<()> {
        let coordinates = parts.iter().map(|part| &shapes.coordinates[part.range.clone()]);
        let mut boundary = mesh::boundary(rings::polygon(coordinates, shapes.edges, shapes.winding));
        boundary.retain(|ring| !self.follower.hides_all_within(ring));
        let (mut filled, mut is_cut) = (Vec::new(), false);
        for ring in &mut boundary {
            ring.push(ring[0]);
            let (is_anticlockwise, outlines) = (rings::area(ring) > 0, outlines(ring));
            let touches_pole = ring.iter().any(|position| position[1].abs() == QUARTER_TURN);
            let is_all_outlined = matches!(&outlines[..], [only] if only.len() == ring.len());
            for mut line in outlines.into_iter().filter(|_| !is_all_outlined).map(<[_]>::to_vec) {
                keep_off_the_dateline(&mut line);
                self.line(&line, sink)?;
            }
            keep_off_the_dateline(ring);
            let Followed { mut lines, is_broken } = self.follower.follow(ring);
            // A ring that comes out inside out holds a place that the map stretches all round its edge.
            let area = lines.first().map_or(0.0, |line| wound_area(&line.pixels));
            is_cut |= is_broken || touches_pole || (area.abs() > 1.0 && (area < 0.0) != is_anticlockwise);
            lines.iter().filter(|_| is_all_outlined).try_for_each(|line| sink(line.pixels.clone(), false))?;
            join_last_to_first(&mut lines);
            filled.append(&mut lines);
        }
        match (self.takes, is_cut) {
            (Takes::Areas, true) => {
                let rim = self.rim.get_or_init(|| Rim::new(self.view, self.follower));
                rim.closed(&boundary, filled).into_iter().try_for_each(|ring| sink(ring, true))
            }
            (Takes::Areas, false) => filled.into_iter().try_for_each(|ring| sink(ring.pixels, true)),
            _ => Ok(()),
        }
    }
}

/// Where a broken ring begins on the map, its first and last lines are one.
fn join_last_to_first(lines: &mut Vec<Line>) {
    if let [first, .., last] = &mut lines[..]
        && last.ends[1] == first.ends[0]
    {
        last.pixels.append(&mut first.pixels);
        last.ends[1] = first.ends[1];
        lines.swap_remove(0);
    }
}

/// The stretches of a ring that do not merely close it along the dateline or a pole.
fn outlines(ring: &[Position]) -> Vec<&[Position]> {
    let only_closes = mesh::only_closes(ring);
    ring.chunk_by(|&from, &to| !only_closes(from, to)).filter(|line| line.len() > 1).collect()
}

/// A position on the dateline could be drawn at either edge of the map, so it goes a step towards its own side.
fn keep_off_the_dateline(positions: &mut [Position]) {
    let [west, east] = rings::lon_range(positions);
    let is_on_dateline = |lon: i64| i64::from(fixed::wrapped([lon, 0])[0]) == -TURN / 2;
    let [west, east] = [west + i64::from(is_on_dateline(west)), east - i64::from(is_on_dateline(east))];
    positions.iter_mut().for_each(|position| position[0] = position[0].max(west).min(east));
}
