//! Shares out planes and pictures among the coats of a drawing, in as few composing passes as will hold them.

use std::sync::Arc;

use super::cover::Target;
use super::drawing::visible_width;
use super::shaders::Paint;
use super::{Brush, Brushes, Coat, Color, Drawing, Strokes};
use crate::mesh::Mesh;

pub(super) const MOST_PAINTS: usize = 16;
const MOST_PLANES: u32 = 12;
/// Of a styled fill.
pub(super) const CHANNELS: u32 = 4;
const MOST_PICTURES: usize = 4;
/// More markers than this leave too few pixels empty to be worth finding those.
const MOST_MASKED_MARKERS: usize = 8192;

/// What is traced.
#[derive(Clone, Copy)]
pub(super) enum Shape<'a> {
    Sphere,
    Plain(&'a Arc<Mesh>),
    Styled(&'a Arc<Mesh>, &'a Arc<Brushes>),
}

#[derive(Default)]
pub(super) struct Pass<'a> {
    pub planes: u32,
    /// The sphere's fill is traced once, however many coats use it.
    sphere_plane: Option<u32>,
    pub shapes: Vec<(Shape<'a>, Target)>,
    /// The coats that are drawn to textures, by slot.
    pub pictures: Vec<&'a Coat>,
    pub paints: Vec<(Paint, Color)>,
}

pub(super) fn passes(drawing: &Drawing) -> Vec<Pass<'_>> {
    let (mut passes, mut pass) = (Vec::new(), Pass::default());
    for coat in &drawing.coats {
        let planes = if matches!(coat, Coat::Styled(..)) { CHANNELS + 1 } else { 2 };
        if pass.planes + planes > MOST_PLANES
            || pass.pictures.len() == MOST_PICTURES
            || pass.paints.len() + 2 > MOST_PAINTS
        {
            let next = Pass { paints: vec![(Paint::Canvas, Color::hex(u32::MAX))], ..Pass::default() };
            passes.push(std::mem::replace(&mut pass, next));
        }
        match coat {
            Coat::Sphere(brush) => pass.add_sphere(brush),
            Coat::Edges(mesh, brush) => pass.add_mesh(mesh, brush),
            Coat::Styled(mesh, brushes, strokes) => pass.add_styled(mesh, brushes, *strokes, coat.widest()),
            Coat::Markers(mesh, ..) => pass.add_markers(coat, mesh.points.len()),
            Coat::Symbols(symbols, ..) => pass.add_markers(coat, symbols.0.len()),
            Coat::Rasters(_, opacity) => {
                let mask = pass.sphere_plane();
                pass.add_picture(coat, Some(mask), *opacity);
            }
            Coat::Painting(painting, opacity) => {
                let mask = painting.keeps_to_the_map().then(|| pass.sphere_plane());
                pass.add_picture(coat, mask, *opacity);
            }
            Coat::Streamed(_) | Coat::Annotation(_) => {}
        }
    }
    passes.push(pass);
    passes
}

impl<'a> Pass<'a> {
    fn new_plane(&mut self) -> u32 {
        self.planes += 1;
        self.planes - 1
    }

    fn sphere_plane(&mut self) -> u32 {
        if let Some(plane) = self.sphere_plane {
            return plane;
        }
        let plane = self.new_plane();
        self.shapes.push((Shape::Sphere, Target { fill_plane: Some(plane), ..Target::default() }));
        *self.sphere_plane.insert(plane)
    }

    fn add_stroke(&mut self, brush: &Brush, fill_plane: Option<u32>) -> Target {
        let stroke_width = visible_width(brush);
        let stroke_plane = (stroke_width > 0.0).then(|| self.new_plane());
        self.paints.extend(stroke_plane.map(|plane| (Paint::Stroke(plane), brush.stroke)));
        Target { fill_plane, stroke_plane, stroke_width, styled: None }
    }

    fn add_sphere(&mut self, brush: &Brush) {
        if brush.fill.shows() {
            let plane = self.sphere_plane();
            self.paints.push((Paint::Fill(plane), brush.fill));
        }
        let outline = self.add_stroke(brush, None);
        match self
            .shapes
            .iter_mut()
            .find(|(shape, target)| matches!(shape, Shape::Sphere) && target.stroke_plane.is_none())
        {
            _ if outline.stroke_plane.is_none() => {}
            Some((_, filled)) => *filled = Target { fill_plane: filled.fill_plane, ..outline },
            None => self.shapes.push((Shape::Sphere, outline)),
        }
    }

    fn add_mesh(&mut self, mesh: &'a Arc<Mesh>, brush: &Brush) {
        let fill_plane = (mesh.has_areas && brush.fill.shows()).then(|| self.new_plane());
        self.paints.extend(fill_plane.map(|plane| (Paint::Fill(plane), brush.fill)));
        let target = self.add_stroke(brush, fill_plane);
        if target.fill_plane.or(target.stroke_plane).is_some() {
            self.shapes.push((Shape::Plain(mesh), target));
        }
    }

    fn add_styled(&mut self, mesh: &'a Arc<Mesh>, brushes: &'a Arc<Brushes>, strokes: Strokes, stroke_width: f32) {
        let fill_plane = (mesh.has_areas && brushes.fills).then_some(self.planes);
        self.planes += fill_plane.map_or(0, |_| CHANNELS);
        let stroke_plane = (stroke_width > 0.0).then(|| self.new_plane());
        let paints = fill_plane.map(Paint::StyledFill).into_iter().chain(stroke_plane.map(Paint::StyledStroke));
        self.paints.extend(paints.map(|paint| (paint, Color::NONE)));
        if fill_plane.or(stroke_plane).is_some() {
            let target = Target { fill_plane, stroke_plane, stroke_width, styled: Some(strokes) };
            self.shapes.push((Shape::Styled(mesh, brushes), target));
        }
    }

    fn add_markers(&mut self, coat: &'a Coat, count: usize) {
        // A mask lets a raster be copied as it stands wherever no marker is. Over shapes it saves no more than it costs.
        let is_over_raster = matches!(self.pictures.first(), Some(Coat::Rasters(..)));
        let mask = (is_over_raster && count <= MOST_MASKED_MARKERS).then(|| self.new_plane());
        self.add_picture(coat, mask, 1.0);
    }

    /// The fill plane outside which a picture does not show.
    pub fn mask(&self, slot: usize) -> Option<u32> {
        self.paints.iter().find_map(|(paint, _)| match *paint {
            Paint::Picture(own, mask) if own as usize == slot => mask,
            _ => None,
        })
    }

    fn add_picture(&mut self, coat: &'a Coat, mask: Option<u32>, opacity: f32) {
        self.paints.push((Paint::Picture(self.pictures.len() as u32, mask), Color::hex(u32::MAX).faded(opacity)));
        self.pictures.push(coat);
    }
}
