//! Fills in everything that a scene leaves open: each layer's style, the base map and the graticule.

use std::sync::{Arc, Mutex};

use glam::DVec2;

use super::data::VectorData;
use super::dress::{Dress, Lettering};
use super::fields::{Coloring, Sizing, Tables};
use super::shared::{Claim, share_out};
use super::theme::Colors;
use super::{Data, Loaded, Map};
use crate::mesh::Mesh;
use crate::render::{Brush, Color};
use crate::scene::{Base, Builtin, Fit, Input, Style};
use crate::{Result, query, scale};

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

impl Map {
    pub(super) fn colors(&self) -> &'static Colors {
        self.scene.setting.theme.unwrap_or_default().colors()
    }

    /// The style that a layer's features are drawn in, with its colours and sizes filled in.
    pub fn style(&self, index: usize) -> Option<Style> {
        let dress = self.dresses.get(index)?.as_ref()?;
        let mesh = &dress.data.mesh;
        let brush = dress.brushes[usize::from(mesh.cells.is_empty())];
        Some(Style {
            fill: Some(brush.fill),
            stroke: Some(brush.stroke),
            stroke_width: Some(brush.stroke_width.into()),
            radius: (!mesh.points.is_empty() || dress.radii.is_some()).then_some(dress.radius.into()),
            opacity: Some(dress.opacity.into()),
            ..self.scene.style_of(&self.scene.layers[index])
        })
    }

    /// One for each layer that has features.
    pub(super) fn dress(&self) -> Result<Vec<Option<Arc<Dress>>>> {
        let scene = &self.scene;
        let tables: Vec<_> =
            self.loaded.iter().map(|loaded| loaded.features.as_deref().map(VectorData::tables)).collect();
        let tables = |index: usize| -> &Tables { tables[index].as_ref().map_or(&[], |tables| &tables[..]) };
        let claims = |field: fn(&Style) -> &Option<String>| {
            let claim = |(layer, loaded): (&crate::scene::Layer, &Loaded)| Claim {
                own: field(&layer.style).clone(),
                rank: loaded.features.as_ref().map(|_| layer.input.path().is_none().into()),
            };
            (field(&scene.style).clone(), Vec::from_iter(scene.layers.iter().zip(&self.loaded).map(claim)))
        };
        let sizings = |name, field| {
            let (shared, claims) = claims(field);
            share_out(name, shared, &claims, |index, field| Sizing::new(tables(index), field))
        };
        let (shared, wanted) = claims(|style| &style.color_by);
        let mut colorings = share_out("color-by", shared, &wanted, |index, field| {
            let crate::scene::Reading { classify, classes, palette, range, .. } =
                self.loaded[index].read.reading.clone();
            Coloring::new(tables(index), field, &scale::Options { classify, classes, palette, range })
        })?;
        let (shared, wanted) = claims(|style| &style.label);
        let columns = share_out("label", shared, &wanted, |index, field| query::column(tables(index)[0].0, field))?;
        let mut radii = sizings("size-by", |style| &style.size_by)?;
        let mut widths = sizings("width-by", |style| &style.width_by)?;
        let mut priorities = sizings("label-priority", |style| &style.label_priority)?;

        let is_points =
            |index: usize| self.loaded[index].features.as_ref().is_some_and(|data| data.mesh.cells.is_empty());
        let names_points = (0..columns.len()).any(|index| columns[index].is_some() && is_points(index));
        let dress = |(index, loaded): (usize, &Loaded)| {
            let (data, style, inks) =
                (loaded.features.clone()?, scene.style_of(&scene.layers[index]), self.colors().inks);
            let (coloring, radii, widths) = (colorings[index].take(), radii[index].take(), widths[index].take());
            let count =
                if data.mesh.points.is_empty() { data.vector.features.table.len() } else { data.mesh.points.len() }
                    as f64;
            // The more points there are, the smaller they are.
            let suited = if radii.is_some() {
                (60.0 * count.powf(-0.17)).clamp(8.0, 28.0)
            } else {
                (16.0 * count.powf(-0.23)).clamp(0.8, 6.0)
            };
            let radius = style.radius.unwrap_or(suited) as f32;
            let [mut edges, mut points] = self.default_brushes(index, &data.mesh);
            if radius < 2.0 {
                points.stroke = Color::NONE;
            }
            if coloring.is_some() && data.mesh.has_areas && radii.is_none() {
                edges = self.colors().choropleth;
            } else if coloring.is_some() && points.stroke.shows() {
                points.stroke = self.colors().choropleth.stroke;
            }
            edges.stroke_width = if widths.is_some() { 7.0 } else { edges.stroke_width };
            let given = |brush: Brush| Brush {
                fill: style.fill.unwrap_or(brush.fill),
                stroke: style.stroke.unwrap_or(brush.stroke),
                stroke_width: style.stroke_width.map_or(brush.stroke_width, |width| width as f32),
            };
            let lettering = columns[index].map(|column| Lettering {
                column,
                priority: priorities[index].take(),
                size: style.label_size.map(|size| size as f32),
                inks: [
                    style.label_color.unwrap_or(if names_points && !is_points(index) { inks.muted } else { inks.text }),
                    style.halo.unwrap_or(inks.halo),
                ],
            });
            let is_raster = matches!(loaded.data, Data::Raster(_));
            Some(Arc::new(Dress {
                brushes: [
                    if radii.is_some() && data.mesh.points.is_empty() { edges } else { given(edges) },
                    given(points),
                ],
                opacity: style.opacity.filter(|_| !is_raster).unwrap_or(1.0) as f32,
                dash: style.dash.map(|dash| dash.map(|length| length as f32)),
                missing: style.missing.unwrap_or(self.colors().choropleth.fill),
                has_dots: loaded.read.input == Input::Builtin(Builtin::Countries),
                last: Mutex::default(),
                data,
                radius,
                coloring,
                radii,
                widths,
                lettering,
            }))
        };
        Ok(self.loaded.iter().enumerate().map(dress).collect())
    }

    /// Of a layer's areas and lines, and of its points.
    fn default_brushes(&self, index: usize, mesh: &Mesh) -> [Brush; 2] {
        let colors = self.colors();
        let beneath = || self.scene.layers.iter().zip(&self.loaded).take(index);
        let nth = |brushes: [Brush; 3], is_alike: fn(&Mesh) -> bool| {
            let own = beneath().filter(|(layer, _)| layer.input.path().is_some());
            let alike = own.filter(|(_, loaded)| matches!(&loaded.data, Data::Vector(data) if is_alike(&data.mesh)));
            brushes[alike.count() % brushes.len()]
        };
        let shown = beneath().filter(|(layer, _)| !layer.hidden).map(|(_, loaded)| loaded);
        let rasters = self.base.iter().chain(shown).chain([&self.loaded[index]]).map(|loaded| &loaded.data);
        let is_picture = rasters
            .filter_map(|data| if let Data::Raster(raster) = data { Some(raster.ramp().is_none()) } else { None })
            .next_back();
        let edges = match (&self.scene.layers[index].input, is_picture) {
            _ if matches!(self.loaded[index].data, Data::Raster(_)) => colors.over_measurements,
            _ if !mesh.has_areas => nth(colors.lines, |mesh| mesh.has_lines && !mesh.has_areas),
            (_, Some(true)) => colors.over_picture,
            (_, Some(false)) => colors.over_measurements,
            (Input::Builtin(_), None) => colors.land,
            (Input::File { .. }, None) => nth(colors.areas, |mesh| mesh.has_areas),
        };
        [edges, nth(colors.points, |mesh| !mesh.points.is_empty())]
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

    pub(super) fn is_close_up(&self) -> bool {
        self.framed_span().is_some_and(|span| span < SMALLEST_WITH_BASE)
    }

    pub(super) fn default_graticule(&self) -> Option<f64> {
        let span = self.framed_span().unwrap_or(360.0);
        let steps = [(150.0, 15.0), (50.0, 10.0), (15.0, 5.0), (6.0, 2.0), (2.5, 1.0), (1.0, 0.5), (0.0, 0.1)];
        // A close-up needs none, unless it is to be labelled.
        let steps = &steps[..if self.scene.setting.graticule_labels == Some(true) { steps.len() } else { 3 }];
        steps.iter().find(|(least, _)| span >= *least).map(|(_, step)| *step)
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
pub(super) fn is_world_image(loaded: &Loaded) -> bool {
    let is_picture = matches!(&loaded.data, Data::Raster(raster) if raster.ramp().is_none());
    is_picture && loaded.data.region().is_some_and(|region| region.size().cmpge(DVec2::new(359.0, 179.0)).all())
}
