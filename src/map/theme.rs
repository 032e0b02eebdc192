//! Turns a map into a drawing, with a default for everything that the scene leaves open.

use std::sync::{Arc, PoisonError};

use glam::DVec2;

use super::{Data, Loaded, Map};
use crate::mesh::Mesh;
use crate::render::{Brush, Coat, Color, Drawing, WIDEST_STROKE};
use crate::scene::{Base, Fit, Graticule, Input, Layer, Scene, Style};
use crate::{Error, Result};

const PAPER: Color = Color::hex(0xffffffff);
const SEA: Color = Color::hex(0xcfe2eeff);
const NO_CONTEXT: Color = Color::hex(0xf6f5f1ff);
const OUTLINE: Color = Color::hex(0x4f6472ff);
const LAND: Brush = brush(0xf5f1e6ff, 0x8e9a9cff, 0.7);
const QUIET_LAND: Brush = brush(0xf4f3efff, 0xb3c2caff, 0.6);
const OVER_RASTER: Brush = brush(0, 0xffffffb0, 0.7);
const GRATICULE_BENEATH: Brush = brush(0, 0xffffff99, 0.8);
const GRATICULE_ABOVE: Brush = brush(0, 0x7d8b9680, 0.7);
/// The user's layers of each kind take these in turn.
const AREAS: [Brush; 3] =
    [brush(0xe6d5a8ff, 0x6f6650ff, 0.7), brush(0x7fb3a3d0, 0x2f6657ff, 0.7), brush(0xc9a0c4d0, 0x74476fff, 0.7)];
const LINES: [Brush; 3] = [brush(0, 0x1f63a8ff, 1.3), brush(0, 0xc2452dff, 1.3), brush(0, 0x2f7d4fff, 1.3)];
const POINTS: [Brush; 3] =
    [brush(0xd1432be0, 0xffffffe0, 0.6), brush(0x1f63a8e0, 0xffffffe0, 0.6), brush(0x2f7d4fe0, 0xffffffe0, 0.6)];

/// Below this many degrees, the built-in coast is too coarse to tell land from sea.
const SMALLEST_WITH_BASE: f64 = 1.0;
/// Places far from any coast. Areas that hold most of them stand in for the land.
const INLAND: [[f64; 2]; 10] = [
    [-110.0, 57.0],
    [-101.0, 41.0],
    [-55.0, -10.0],
    [-65.0, -33.0],
    [4.0, 26.0],
    [23.0, -3.0],
    [44.0, 55.0],
    [106.0, 33.0],
    [78.0, 22.0],
    [134.0, -25.0],
];

const fn brush(fill: u32, stroke: u32, stroke_width: f32) -> Brush {
    Brush { fill: Color::hex(fill), stroke: Color::hex(stroke), stroke_width }
}

pub(super) fn check(scene: &Scene) -> Result<()> {
    let scale = scene.framing.scale.unwrap_or(1.0);
    if !(0.01..=100.0).contains(&scale) {
        return Err(Error::Usage(format!("scale must be from 0.01 to 100, not {scale}")));
    }
    for style in scene.layers.iter().map(|layer| &layer.style).chain([&scene.style]) {
        for (name, pixels) in [("stroke-width", style.stroke_width), ("radius", style.radius)] {
            if let Some(pixels) = pixels.filter(|pixels| !(0.0..=f64::from(WIDEST_STROKE)).contains(&(pixels * scale)))
            {
                return Err(Error::Usage(format!(
                    "{name} must be from 0 to {WIDEST_STROKE} pixels once scaled, not {pixels}"
                )));
            }
        }
    }
    scene.framing.check()
}

impl Map {
    /// What to hand to the renderer.
    pub fn drawing(&self) -> Drawing {
        self.drawing_at_scale(self.scene.framing.scale.unwrap_or(1.0))
    }

    /// The same with strokes and markers multiplied by `scale`, in place of the scene's own.
    pub fn drawing_at_scale(&self, scale: f64) -> Drawing {
        let setting = &self.scene.setting;
        let scaled = |brush: Brush| Brush { stroke_width: brush.stroke_width * scale as f32, ..brush };
        let unless_bare = |color| if self.is_bare() { Color::NONE } else { color };
        let sea = if self.is_close_up() && self.base.is_none() { NO_CONTEXT } else { SEA };

        let mut coats =
            vec![Coat::Sphere(Brush { fill: setting.sphere.unwrap_or(unless_bare(sea)), ..Brush::default() })];
        let mut shown =
            self.layers_loaded().filter(|(layer, _)| !layer.hidden).map(|(_, loaded)| loaded).chain(&self.base);
        if setting.graticule.is_none() && !self.is_bare() && !shown.any(is_world_image) {
            coats.extend(
                self.default_graticule().map(|step| Coat::Edges(self.graticule(step), scaled(GRATICULE_BENEATH))),
            );
        }
        match self.base.as_ref().map(|base| &base.data) {
            Some(Data::Raster(earth)) => coats.push(Coat::Rasters(vec![earth.clone()])),
            Some(Data::Vector(land)) => coats.push(Coat::Edges(land.mesh.clone(), scaled(QUIET_LAND))),
            None => {}
        }
        for (index, (_, loaded)) in self.layers_loaded().enumerate().filter(|(_, (layer, _))| !layer.hidden) {
            match (&loaded.data, coats.last_mut()) {
                (Data::Raster(raster), Some(Coat::Rasters(mosaic))) if loaded.joins_mosaic => {
                    mosaic.push(raster.clone())
                }
                (Data::Raster(raster), _) => coats.push(Coat::Rasters(vec![raster.clone()])),
                (Data::Vector(data), _) => {
                    let mesh = &data.mesh;
                    if !mesh.cells.is_empty() {
                        coats.push(Coat::Edges(mesh.clone(), scaled(self.brush(index, mesh, false))));
                    }
                    if !mesh.points.is_empty() {
                        let radius = self.radius(index, mesh) * scale;
                        coats.push(Coat::Markers(mesh.clone(), scaled(self.brush(index, mesh, true)), radius as f32));
                    }
                }
            }
        }
        if let Some(Graticule::Every(step)) = setting.graticule {
            coats.push(Coat::Edges(self.graticule(step), scaled(GRATICULE_ABOVE)));
        }
        let outline = setting.outline.unwrap_or(unless_bare(OUTLINE));
        coats.push(Coat::Sphere(scaled(Brush { fill: Color::NONE, stroke: outline, stroke_width: 1.0 })));
        Drawing { background: setting.background.unwrap_or(unless_bare(PAPER)), coats }
    }

    /// The style that a vector layer is drawn in, with every default filled in.
    pub fn style(&self, index: usize) -> Option<Style> {
        let Data::Vector(data) = &self.loaded.get(index)?.data else { return None };
        let brush = self.brush(index, &data.mesh, data.mesh.cells.is_empty());
        let radius = (!data.mesh.points.is_empty()).then(|| self.radius(index, &data.mesh));
        Some(Style {
            fill: Some(brush.fill),
            stroke: Some(brush.stroke),
            stroke_width: Some(brush.stroke_width.into()),
            radius,
        })
    }

    fn layers_loaded(&self) -> impl Iterator<Item = (&Layer, &Loaded)> {
        self.scene.layers.iter().zip(&self.loaded)
    }

    fn brush(&self, index: usize, mesh: &Mesh, is_for_points: bool) -> Brush {
        let beneath = || self.layers_loaded().take(index);
        let nth = |brushes: [Brush; 3], is_alike: fn(&Mesh) -> bool| {
            let own = beneath().filter(|(layer, _)| layer.input.path().is_some());
            brushes[own
                .filter(|(_, loaded)| matches!(&loaded.data, Data::Vector(data) if is_alike(&data.mesh)))
                .count()
                % brushes.len()]
        };
        let mut shown_beneath =
            beneath().filter(|(layer, _)| !layer.hidden).map(|(_, loaded)| loaded).chain(&self.base);
        let default = match self.scene.layers[index].input {
            _ if is_for_points && self.radius(index, mesh) < 2.0 => {
                Brush { stroke: Color::NONE, ..nth(POINTS, |mesh| !mesh.points.is_empty()) }
            }
            _ if is_for_points => nth(POINTS, |mesh| !mesh.points.is_empty()),
            _ if !mesh.has_areas => nth(LINES, |mesh| mesh.has_lines && !mesh.has_areas),
            _ if shown_beneath.any(|loaded| matches!(loaded.data, Data::Raster(_))) => OVER_RASTER,
            Input::Builtin(_) => LAND,
            Input::File { .. } => nth(AREAS, |mesh| mesh.has_areas),
        };
        let style = self.scene.style_of(&self.scene.layers[index]);
        Brush {
            fill: style.fill.unwrap_or(default.fill),
            stroke: style.stroke.unwrap_or(default.stroke),
            stroke_width: style.stroke_width.map_or(default.stroke_width, |width| width as f32),
        }
    }

    /// The more points there are, the smaller they are by default.
    fn radius(&self, index: usize, mesh: &Mesh) -> f64 {
        let default = || (16.0 * (mesh.points.len() as f64).powf(-0.23)).clamp(0.8, 6.0);
        self.scene.style_of(&self.scene.layers[index]).radius.unwrap_or_else(default)
    }

    pub(super) fn is_bare(&self) -> bool {
        self.scene.setting.bare == Some(true)
    }

    /// The degrees across the region that is framed, unless that is the world or is not known yet.
    fn framed_span(&self) -> Option<f64> {
        let framing = &self.scene.framing;
        let frames_data = framing.fit == Some(Fit::Data) || (framing.frames_given() == 0 && framing.center.is_none());
        let region = framing.bbox.or(self.region.filter(|_| frames_data).map(super::framing::roomy));
        region.map(|region| region.size().max_element())
    }

    fn is_close_up(&self) -> bool {
        self.framed_span().is_some_and(|span| span < SMALLEST_WITH_BASE)
    }

    fn default_graticule(&self) -> Option<f64> {
        let span = self.framed_span().unwrap_or(360.0);
        [(150.0, 15.0), (50.0, 10.0), (15.0, 5.0)].into_iter().find(|(least, _)| span >= *least).map(|(_, step)| step)
    }

    fn graticule(&self, step: f64) -> Arc<Mesh> {
        let mut last = self.graticule.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(spacing, _)| *spacing != step);
        last.get_or_insert_with(|| (step, Arc::new(Mesh::graticule(step)))).1.clone()
    }

    pub(super) fn chosen_base(&self) -> Base {
        let covers_land = |loaded: &Loaded| match &loaded.data {
            Data::Raster(_) => is_world_image(loaded),
            Data::Vector(data) => INLAND.iter().filter(|&&place| data.mesh.covers(DVec2::from(place))).count() >= 8,
        };
        let is_needed = || !self.is_bare() && !self.is_close_up() && !self.loaded.iter().any(covers_land);
        self.scene.setting.base.unwrap_or_else(|| if is_needed() { Base::Land } else { Base::None })
    }
}

/// A picture of the world covers the land; a grid of measurements may have gaps, as one of the sea does.
fn is_world_image(loaded: &Loaded) -> bool {
    let is_picture = matches!(&loaded.data, Data::Raster(raster) if raster.ramp().is_none());
    is_picture && loaded.data.region().is_some_and(|region| region.size().cmpge(DVec2::new(359.0, 179.0)).all())
}
