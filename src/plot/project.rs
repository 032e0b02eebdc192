//! Takes places to the pixels of a view.

use std::sync::{Arc, Mutex};

use glam::{DVec2, IVec2, UVec2};
use tiny_skia::PathSegment;

use super::Takes;
use super::feed::lock;
use super::follow::Follower;
use super::places::Places;
use super::records::wound_area;
use crate::graphic::{Brush, Color, Mark, Path};
use crate::mesh::{self, Mesh};
use crate::render::{Coat, LONGEST_SIDE, Locator};
use crate::source::{Features, Part, Shape};
use crate::sphere::fixed::{self, Position, QUARTER_TURN, TURN};
use crate::sphere::rings;
use crate::{Drawing, Renderer, Result, View};

/// Takes a path, and whether it is a ring.
pub(super) type PathSink<'a> = &'a mut dyn FnMut(Vec<DVec2>, bool) -> Result<()>;

pub(super) struct Projector<'a> {
    view: &'a View,
    renderer: &'a Mutex<Renderer>,
    takes: Takes,
    locator: Option<Locator>,
    follower: Follower<'a>,
}

impl<'a> Projector<'a> {
    /// What is more than `margin` pixels outside the view may be left out.
    pub fn new(view: &'a View, margin: u32, takes: Takes, renderer: &'a Mutex<Renderer>) -> Self {
        let locator = takes.are_points().then(|| lock(renderer).locator(view, margin));
        Self { view, renderer, takes, locator, follower: Follower::new(view, margin) }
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
                Shape::Line => {
                    let lines = self.follower.follow(&rings::line(coordinates(&parts[0]), shapes.edges)).lines;
                    lines.into_iter().try_for_each(|line| sink(line, false))?;
                }
                _ => self.polygon(shapes, parts, sink)?,
            }
        }
        Ok(())
    }

    fn polygon(&self, shapes: &Features, parts: &[Part], sink: PathSink) -> Result<()> {
        let coordinates = parts.iter().map(|part| &shapes.coordinates[part.range.clone()]);
        let boundary = mesh::boundary(rings::polygon(coordinates, shapes.edges, shapes.winding));
        let (mut filled, mut is_cut) = (Vec::new(), false);
        for mut ring in boundary.into_iter().filter(|ring| !self.follower.hides_all_within(ring)) {
            ring.push(ring[0]);
            let (is_anticlockwise, outlines) = (rings::area(&ring) > 0, outlines(&ring));
            let touches_pole = ring.iter().any(|position| position[1].abs() == QUARTER_TURN);
            let is_all_outlined = matches!(&outlines[..], [only] if only.len() == ring.len());
            let outlines: Vec<_> =
                if is_all_outlined { Vec::new() } else { outlines.iter().map(|line| line.to_vec()).collect() };
            keep_off_the_dateline(&mut ring);
            let followed = self.follower.follow(&ring);
            // A ring that comes out inside out holds a place that the map stretches all round its edge.
            let area = followed.lines.first().map_or(0.0, |line| wound_area(line));
            is_cut |= followed.is_broken || touches_pole || (area.abs() > 1.0 && (area < 0.0) != is_anticlockwise);
            if is_all_outlined {
                followed.lines.iter().try_for_each(|line| sink(line.clone(), false))?;
            }
            let mut lines = outlines.into_iter().flat_map(|mut line| {
                keep_off_the_dateline(&mut line);
                self.follower.follow(&line).lines
            });
            lines.try_for_each(|line| sink(line, false))?;
            filled.extend(followed.lines);
        }
        match (self.takes, is_cut) {
            (Takes::Areas, true) => self.traced(shapes, parts)?.into_iter().try_for_each(|ring| sink(ring, true)),
            (Takes::Areas, false) => filled.into_iter().try_for_each(|ring| sink(ring, true)),
            _ => Ok(()),
        }
    }

    /// The rings of a polygon that the edge of the map cuts, closed along that by the renderer.
    fn traced(&self, shapes: &Features, parts: &[Part]) -> Result<Vec<Vec<DVec2>>> {
        let start = parts[0].range.start;
        let alone = |part: &Part| Part { range: part.range.start - start..part.range.end - start, feature: 0, ..*part };
        let polygon = Features {
            coordinates: shapes.coordinates[start..parts[parts.len() - 1].range.end].to_vec(),
            parts: parts.iter().map(alone).collect(),
            winding: shapes.winding,
            ..Features::default()
        };
        let brush = Brush { fill: Color::hex(u32::MAX), ..Brush::default() };
        let coats = vec![Coat::Edges(Arc::new(Mesh::new(&polygon, shapes.edges)), brush)];
        let (size, growth) = (self.view.size(), self.view.size().max_element().div_ceil(LONGEST_SIDE));
        let reduced = (growth > 1).then(|| View::new(self.view.frame().clone(), (size / growth).max(UVec2::ONE)));
        let view = reduced.as_ref().unwrap_or(self.view);
        let marks = lock(self.renderer).sheet(&Drawing { background: Color::NONE, coats }, view)?.layers.concat();
        let paths = marks.iter().filter_map(|mark| if let Mark::Shape(path, ..) = mark { Some(path) } else { None });
        let mut rings: Vec<_> =
            paths.flat_map(|path| rings_of(path, size.as_dvec2() / view.size().as_dvec2())).collect();
        if rings.iter().map(|ring| wound_area(ring)).sum::<f64>() > 0.0 {
            rings.iter_mut().for_each(|ring| ring.reverse());
        }
        Ok(rings)
    }
}

fn rings_of(path: &Path, growth: DVec2) -> Vec<Vec<DVec2>> {
    let mut rings = Vec::<Vec<_>>::new();
    for segment in path.segments() {
        if let PathSegment::MoveTo(_) = segment {
            rings.push(Vec::new());
        }
        if let (PathSegment::MoveTo(point) | PathSegment::LineTo(point), Some(ring)) = (segment, rings.last_mut()) {
            ring.push(DVec2::new(point.x.into(), point.y.into()) * growth);
        }
    }
    rings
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
