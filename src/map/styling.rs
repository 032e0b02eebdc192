//! Fills in all that a scene leaves open about each layer's style.

use std::sync::{Arc, Mutex};

use super::data::VectorData;
use super::dress::{Dress, Lettering};
use super::fields::{Coloring, Column, Sizing, Tables};
use super::shared::{Claim, share_out};
use super::{Data, Loaded, Map, STILL_SIDE};
use crate::graphic::{Brush, Color, Weight};
use crate::mesh::Mesh;
use crate::scene::{Builtin, Input, Layer, Reading, Style, Theme};
use crate::{Result, query, scale};

/// The width of the line with the greatest value, in pixels.
const WIDEST_BY_FIELD: f32 = 7.0;

/// The fields that one layer is styled by.
struct Fields {
    coloring: Option<Coloring>,
    radii: Option<Sizing>,
    widths: Option<Sizing>,
    label: Option<usize>,
    priority: Option<Sizing>,
}

impl Map {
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
        let fields = self.fields()?;
        let names_points = |(fields, loaded): (&Fields, &Loaded)| {
            fields.label.is_some() && loaded.features.as_ref().is_some_and(|data| data.mesh.cells.is_empty())
        };
        let names_points = fields.iter().zip(&self.loaded).any(names_points);
        let dresses =
            fields.into_iter().enumerate().map(|(index, fields)| self.dress_layer(index, fields, names_points));
        Ok(dresses.map(|dress| dress.map(Arc::new)).collect())
    }

    fn fields(&self) -> Result<Vec<Fields>> {
        let scene = &self.scene;
        let tables =
            Vec::from_iter(self.loaded.iter().map(|loaded| loaded.features.as_deref().map(VectorData::tables)));
        let tables = |index: usize| -> &Tables { tables[index].as_ref().map_or(&[], |tables| &tables[..]) };
        let claims = |field: fn(&Style) -> &Option<String>| {
            let shared = field(&scene.style).clone();
            let claim = |(layer, loaded): (&Layer, &Loaded)| Claim {
                own: field(&layer.style).clone(),
                rank: loaded.features.as_ref().map(|_| layer.input.path().is_none().into()),
                is_meant: loaded
                    .features
                    .iter()
                    .zip(&shared)
                    .any(|(data, name)| data.vector.features.table.column(name).is_some()),
            };
            let claims = Vec::from_iter(scene.layers.iter().zip(&self.loaded).map(claim));
            (shared, claims)
        };
        // Layers that take a field from the scene are on one scale, so that they can be compared.
        let sizings = |name, field| {
            let (shared, claims) = claims(field);
            let range = |index: usize| scene.style_of(&scene.layers[index]).size_range;
            let mut sizings =
                share_out(name, shared, &claims, |index, field| Sizing::new(tables(index), field, range(index)))?;
            let pooled = sizings.iter_mut().zip(&claims).filter(|(_, claim)| claim.own.is_none());
            Sizing::pool(pooled.filter_map(|(sizing, _)| sizing.as_mut()).collect());
            Ok::<_, crate::Error>(sizings)
        };
        let (shared, wanted) = claims(|style| &style.color_by);
        let columns = share_out("color-by", shared, &wanted, |index, field| Column::new(tables(index), field))?;
        let mut pools: Vec<(_, Vec<_>)> = Vec::new();
        for (index, column) in columns.into_iter().enumerate().filter_map(|(index, column)| Some((index, column?))) {
            let Reading { classify, classes, palette, range, .. } = self.loaded[index].read.reading.clone();
            let pool =
                (scale::Options { classify, classes, palette, range }, wanted[index].own.is_some().then_some(index));
            match pools.iter_mut().find(|(known, _)| *known == pool) {
                Some((_, members)) => members.push((index, column)),
                None => pools.push((pool, vec![(index, column)])),
            }
        }
        let mut colorings = Vec::from_iter(self.loaded.iter().map(|_| None));
        for ((options, _), members) in pools {
            let (indices, columns): (Vec<_>, Vec<_>) =
                members.into_iter().map(|(index, column)| (index, (column, tables(index)))).unzip();
            let is_on_dark = scene.setting.theme == Some(Theme::Dark);
            indices
                .into_iter()
                .zip(Coloring::on_one_scale(columns, &options, is_on_dark)?)
                .for_each(|(index, own)| colorings[index] = Some(own));
        }
        let (shared, wanted) = claims(|style| &style.label);
        let labels = share_out("label", shared, &wanted, |index, field| query::column(tables(index)[0].0, field))?;
        let mut radii = sizings("size-by", |style| &style.size_by)?;
        let mut widths = sizings("width-by", |style| &style.width_by)?;
        let mut priorities = sizings("label-priority", |style| &style.label_priority)?;
        let fields = labels.into_iter().enumerate().map(|(index, label)| Fields {
            coloring: colorings[index].take(),
            radii: radii[index].take(),
            widths: widths[index].take(),
            label,
            priority: priorities[index].take(),
        });
        Ok(fields.collect())
    }

    /// Where a map `names_points`, the names of areas are set apart from those.
    fn dress_layer(&self, index: usize, fields: Fields, names_points: bool) -> Option<Dress> {
        let Fields { coloring, radii, widths, label, priority } = fields;
        let (loaded, colors) = (&self.loaded[index], self.colors());
        let (data, style) = (loaded.features.clone()?, self.scene.style_of(&self.scene.layers[index]));
        let mesh = &data.mesh;
        let count = radii.as_ref().map_or(mesh.points.len(), |radii| radii.count);
        let suited = suited_radius(data.packed().map_or(count, |packed| packed.count), radii.is_some());
        let room = if radii.is_some() { self.room_for_symbols() } else { 1.0 };
        let radius = style.radius.unwrap_or(suited * room) as f32;
        let has_symbols_on_shapes = radii.is_some() && mesh.points.is_empty();

        let [mut edges, mut points] = self.default_brushes(index, mesh);
        if coloring.is_some() {
            edges = if mesh.has_areas && !has_symbols_on_shapes { colors.choropleth } else { edges };
            points.stroke = colors.round_colors;
        }
        if widths.is_some() {
            edges.stroke_width = WIDEST_BY_FIELD;
        }
        if radius < 2.0 {
            points.stroke = Color::NONE;
        }
        let given = |brush| style.brush_over(brush);

        let is_set_apart = names_points && mesh.has_areas;
        let ink = if is_set_apart { colors.inks.muted } else { colors.inks.text };
        let lettering = label.map(|column| Lettering {
            column,
            priority,
            size: style.label_size.map(|size| size as f32),
            weight: if is_set_apart { Weight::Bold } else { Weight::Regular },
            inks: [style.label_color.unwrap_or(ink), style.halo.unwrap_or(colors.inks.halo)],
            suits_fill: style.label_color.or(style.halo).is_none(),
        });
        Some(Dress {
            brushes: [if has_symbols_on_shapes { edges } else { given(edges) }, given(points)],
            // Over a raster, the features are its contours, and the opacity is the raster's.
            opacity: style.opacity.filter(|_| matches!(loaded.data, Data::Vector(_))).unwrap_or(1.0) as f32,
            dash: style.dash.map(|dash| dash.map(|length| length as f32)),
            missing: style.missing.unwrap_or(colors.choropleth.fill),
            borders_suit_fill: style.stroke.is_none(),
            has_symbols_on_shapes,
            has_dots: loaded.read.input == Input::Builtin(Builtin::Countries),
            last: Mutex::default(),
            last_cells: Mutex::default(),
            data,
            radius,
            coloring,
            radii,
            widths,
            lettering,
        })
    }

    /// A page is narrower than the default image. Symbols shrink a little less than it, to stay legible.
    fn room_for_symbols(&self) -> f64 {
        self.scene.framing.printed_width().map_or(1.0, |width| (width / f64::from(STILL_SIDE)).powf(0.8).min(1.0))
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
}

/// The more points there are, the smaller they are.
fn suited_radius(count: usize, is_of_the_greatest: bool) -> f64 {
    let count = count as f64;
    if is_of_the_greatest {
        (60.0 * count.powf(-0.17)).clamp(8.0, 28.0)
    } else {
        (16.0 * count.powf(-0.23)).clamp(0.8, 6.0)
    }
}
