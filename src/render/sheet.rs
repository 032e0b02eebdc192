//! A drawing as shapes. Edges are traced by the very shaders that draw them, then read back and joined.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2};
use rayon::prelude::*;

use super::batches::{self, Batch};
use super::cover::Target;
use super::drawing::visible_width;
use super::plan::Shape;
use super::stage::{Block, Stage};
use super::trace::{SEGMENT_BYTES, Sink, Tracer};
use super::{Brush, Coat, Color, Drawing, Renderer, looks};
use crate::graphic::chains::{self, Edge, Point};
use crate::graphic::{Ends, Mark, PathBuilder, Sheet, add_points};
use crate::projection::View;
use crate::{Error, Result, mesh};

const SUBPIXELS: f32 = 256.0;
/// How far joining segments may move a line, in pixels.
const TOLERANCE: f32 = 0.05;
/// A raster is embedded as one image, which is held in memory.
const MOST_EMBEDDED_PIXELS: f64 = (1 << 28) as f64;

/// As `cut/styled.wgsl` stores it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Segment {
    pub ends: Edge,
    pub weight: [i32; 4],
    pub paint: u32,
    pub width: f32,
    pub dashes: [f32; 2],
}

/// The edges of one coat, by how they are drawn.
#[derive(Default)]
struct Traced {
    /// With their weights.
    fills: BTreeMap<[u8; 4], Vec<(Edge, i32)>>,
    /// By paint and the bits of the width, so in the order in which they lie on the screen.
    strokes: BTreeMap<(u32, u32), (Brush, Vec<Edge>)>,
}

impl Renderer {
    /// The image as shapes and text, simplified to its pixels. Rasters stay pixels.
    pub fn sheet(&mut self, drawing: &Drawing, view: &View) -> Result<Sheet> {
        super::check(view)?;
        let drawing = &*drawing.loaded(view, &(0..view.size().y))?;
        let mut stage = Stage::new(view, drawing, None);
        stage.keeps_rings = true;
        let block = stage.block(&self.gpu, UVec2::ZERO, view.size());
        let mut layers = Vec::new();
        for coat in &drawing.coats {
            layers.push(match coat {
                Coat::Sphere(brush) => self.plain(&stage, &block, Shape::Sphere, brush)?.marks(view, Ends::Round),
                Coat::Edges(mesh, brush) => {
                    self.plain(&stage, &block, Shape::Plain(mesh), brush)?.marks(view, Ends::Round)
                }
                Coat::Styled(_, _, strokes) => {
                    self.styled(&stage, &block, coat)?.marks(view, strokes.dash.map_or(Ends::Round, |_| Ends::Flat))
                }
                Coat::Markers(mesh, brush, radius) => discs(view, mesh.points.iter().map(|&at| (at, *brush, *radius))),
                Coat::Symbols(symbols, brush, scale) => {
                    let symbols = symbols.0.iter();
                    discs(
                        view,
                        symbols
                            .map(|own| (own.position, Brush { fill: Color(own.fill), ..*brush }, own.radius * scale)),
                    )
                }
                Coat::Painting(painting, opacity) if let Some(marks) = painting.marks(&self.gpu, view)? => {
                    if *opacity < 1.0 { vec![Mark::Group(marks, *opacity)] } else { marks }
                }
                Coat::Rasters(..) | Coat::Painting(..)
                    if view.size().as_dvec2().element_product() > MOST_EMBEDDED_PIXELS =>
                {
                    return Err(Error::Usage(
                        "an SVG or PDF holds a raster of up to 268 megapixels; lower the size or dpi".into(),
                    ));
                }
                Coat::Rasters(..) | Coat::Painting(..) => {
                    let alone = Drawing { background: Color::NONE, coats: vec![coat.clone()] };
                    vec![Mark::Image(self.pixels(&alone, view)?, Vec2::ZERO)]
                }
                Coat::Streamed(_) | Coat::Annotation(_) => continue,
            });
        }
        Ok(Sheet {
            size: view.size().as_vec2(),
            background: drawing.background,
            layers,
            overlay: drawing.overlay(view),
        })
    }

    fn read_back<T: Pod>(&mut self, trace: impl FnOnce(&mut Tracer, Sink) -> Result<()>) -> Result<Vec<T>> {
        let mut segments = Vec::new();
        trace(&mut self.tracer, &mut |buffer, count| {
            let bytes = size_of::<T>() as u64 * u64::from(count);
            let keep = |bytes: &[u8]| segments.extend(bytemuck::pod_collect_to_vec::<u8, T>(bytes));
            if count == 0 { Ok(()) } else { self.gpu.read(buffer, bytes, &mut self.staging, keep) }
        })?;
        Ok(segments)
    }

    fn plain(&mut self, stage: &Stage, block: &Block, shape: Shape, brush: &Brush) -> Result<Traced> {
        let (fill_plane, stroke_plane) = (brush.fill.shows().then_some(0), brush.strokes().then_some(0));
        let target = Target { fill_plane, stroke_plane, stroke_width: visible_width(brush), styled: None };
        let segments: Vec<[i32; SEGMENT_BYTES[0] as usize / 4]> =
            self.read_back(|tracer, sink| tracer.trace(stage, block, shape, target, sink))?;
        let segments = segments.iter().map(|&[x0, y0, x1, y1, paint]| ([[x0, y0], [x1, y1]], paint));
        let mut traced = Traced::default();
        traced.fills.insert(brush.fill.0, segments.clone().map(|(edge, paint)| (edge, paint >> 8)).collect());
        for (edge, paint) in segments {
            traced.stroke(
                paint as u32 & 255,
                brush.stroke.faded(f32::from(paint as u8) / 255.0),
                brush.stroke_width,
                edge,
            );
        }
        Ok(traced)
    }

    fn styled(&mut self, stage: &Stage, block: &Block, coat: &Coat) -> Result<Traced> {
        let mut traced = Traced::default();
        let Coat::Styled(mesh, brushes, strokes) = coat else { return Ok(traced) };
        let alone = Target { stroke_width: coat.widest(), styled: Some(*strokes), ..Target::default() };
        let filling = Target { fill_plane: Some(0), ..alone };
        let in_sight = self.tracer.sight.vertices(stage, block, mesh, filling);
        for Batch { fills, vertices, looks } in batches::by_fill(mesh, brushes, &in_sight) {
            let segments: Vec<Segment> =
                self.read_back(|tracer, sink| tracer.trace_loose(stage, block, (&vertices, &looks), filling, sink))?;
            for (channel, &fill) in fills.iter().enumerate() {
                traced
                    .fills
                    .entry(fill)
                    .or_default()
                    .extend(segments.iter().map(|own| (own.ends, own.weight[channel])).filter(|own| own.1 != 0));
            }
        }
        let (shape, target) = (Shape::Styled(mesh, brushes), Target { stroke_plane: Some(0), ..alone });
        for segment in self.read_back::<Segment>(|tracer, sink| tracer.trace(stage, block, shape, target, sink))? {
            for dash in dashes(&segment, target.dash()[0]) {
                traced.stroke(segment.paint, looks::stroke_of(segment.paint), segment.width * strokes.scale, dash);
            }
        }
        Ok(traced)
    }
}

/// The parts of a segment that are inked, where a dash takes `share` of its period.
fn dashes(segment: &Segment, share: f32) -> Vec<Edge> {
    let [start, length] = segment.dashes;
    if share >= 1.0 || length > 8.0 {
        return vec![segment.ends];
    }
    let [a, b] = segment.ends.map(IVec2::from);
    let at =
        |phase: f32| (a + ((b - a).as_vec2() * ((phase - start) / length).clamp(0.0, 1.0)).round().as_ivec2()).into();
    let periods = (0..=(start + length) as u32).map(|period| [period as f32, period as f32 + share].map(at));
    periods.filter(|[a, b]| a != b).collect()
}

impl Traced {
    fn stroke(&mut self, paint: u32, stroke: Color, stroke_width: f32, edge: Edge) {
        let brush = Brush { fill: Color::NONE, stroke, stroke_width };
        if brush.strokes() {
            self.strokes.entry((paint, stroke_width.to_bits())).or_insert((brush, Vec::new())).1.push(edge);
        }
    }

    fn marks(self, view: &View, ends: Ends) -> Vec<Mark> {
        let fills: Vec<_> =
            self.fills.into_par_iter().map(|(fill, edges)| (fill, chains::net(edges.into_iter()))).collect();
        let all = fills.iter().map(|(_, edges)| edges).chain(self.strokes.values().map(|(_, edges)| edges)).flatten();
        let corners = chains::corners(all.copied(), (TOLERANCE * SUBPIXELS).into());
        let simplified = |ring| chains::ring_through(ring, &corners);
        let page = [-Vec2::ONE, view.size().as_vec2() + 1.0].map(|corner| (corner * SUBPIXELS).as_ivec2().into());
        let fills = fills.into_par_iter().filter_map(|(fill, edges)| {
            let outline = chains::outline(chains::rings(edges).into_iter().map(simplified), page);
            shape(outline, true, Brush { fill: Color(fill), ..Brush::default() }, ends)
        });
        let mut by_alpha = BTreeMap::<u8, Vec<_>>::new();
        for (brush, edges) in self.strokes.into_values() {
            let lines = chains::lines(edges).into_iter().map(|line| chains::line_through(line, &corners));
            let opaque = Brush { stroke: brush.stroke.with_alpha(u8::MAX), ..brush };
            by_alpha.entry(brush.stroke.0[3]).or_default().extend(shape(lines.collect(), false, opaque, ends));
        }
        // As on the screen, translucent lines do not darken where they cross.
        let strokes = by_alpha.into_iter().flat_map(|(alpha, marks)| match alpha {
            u8::MAX => marks,
            _ => vec![Mark::Group(marks, f32::from(alpha) / 255.0)],
        });
        fills.collect::<Vec<_>>().into_iter().chain(strokes).collect()
    }
}

fn shape(chains: Vec<Vec<Point>>, are_rings: bool, brush: Brush, ends: Ends) -> Option<Mark> {
    let mut path = PathBuilder::new();
    for chain in chains {
        add_points(&mut path, chain.into_iter().map(|point| IVec2::from(point).as_vec2() / SUBPIXELS), are_rings);
    }
    Some(Mark::Shape(path.finish()?, brush, ends))
}

fn discs(view: &View, points: impl Iterator<Item = ([i32; 2], Brush, f32)>) -> Vec<Mark> {
    let shown = points.filter_map(|(position, brush, radius)| {
        let centre = view.mapping().project(mesh::degrees(position))?.as_vec2();
        let gap = centre.distance(centre.clamp(Vec2::ZERO, view.size().as_vec2()));
        (gap <= radius + brush.stroke_width).then_some(Mark::Disc(centre, radius, brush))
    });
    shown.collect()
}
