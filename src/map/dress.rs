//! How one layer's features are drawn: all alike, or each by its fields; and their labels and legends.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use super::data::VectorData;
use super::fields::{Coloring, Sizing};
use crate::figure::{Dot, Entry, Label, Labels, Legend, Site};
use crate::graphic::{self, Brush, Color, Weight};
use crate::locked::Locked;
use crate::mesh::Mesh;
use crate::render::{Brushes, Coat, Strokes, Symbols};
use crate::source::{Shape, Table, Value};
use crate::sphere::place_of;
use crate::{query, scale};

/// Nothing that has a place is drawn smaller, in pixels.
const LEAST_RADIUS: f32 = 1.8;
const LEAST_WIDTH: f32 = 0.7;
const BORDER_OPACITY: f32 = 0.55;
const POPULATION_FIELDS: [&str; 4] = ["population", "pop_max", "pop_est", "pop"];

/// A layer's style, with nothing left open.
pub(super) struct Dress {
    pub data: Arc<VectorData>,
    /// Of areas and lines, and of points. With a sizing, the width and the radius are those of the greatest value.
    pub brushes: [Brush; 2],
    pub radius: f32,
    pub opacity: f32,
    pub dash: Option<[f32; 2]>,
    pub missing: Color,
    pub coloring: Option<Coloring>,
    pub radii: Option<Sizing>,
    pub widths: Option<Sizing>,
    pub lettering: Option<Lettering>,
    /// Whether a coloured area's border is light or dark to suit it.
    pub borders_suit_fill: bool,
    /// A sizing puts a symbol on each area and line if there are no points, and the colours go to those.
    pub has_symbols_on_shapes: bool,
    /// Whether areas too small to see are shown as discs.
    pub has_dots: bool,
    pub last: Mutex<Option<(Option<usize>, Arc<Shown>)>>,
    pub last_cells: super::packed::LastCells,
}

pub(super) struct Lettering {
    pub column: usize,
    pub priority: Option<Sizing>,
    pub size: Option<f32>,
    /// Of letters and of halos.
    pub inks: [Color; 2],
    pub weight: Weight,
    /// Whether the inks give way to those that suit an area's own colour.
    pub suits_fill: bool,
}

/// What is drawn at one step of an animation. It is kept, so that it is uploaded once.
pub(super) struct Shown {
    brushes: Option<Arc<Brushes>>,
    symbols: Option<Arc<Symbols>>,
    pub labels: Option<Arc<Labels>>,
    pub dots: Vec<Dot>,
}

impl Shown {
    pub fn of_labels(labels: Option<Arc<Labels>>) -> Self {
        Self { brushes: None, symbols: None, labels, dots: Vec::new() }
    }
}

impl Dress {
    /// The same colours and sizes on other features that have the same fields.
    pub fn on(&self, data: Arc<VectorData>, sample: &query::Sampled) -> Self {
        let table = &data.vector.features.table;
        let sizing = |own: &Option<Sizing>| own.as_ref().map(|own| own.on(table, sample));
        Self {
            coloring: self.coloring.as_ref().map(|own| own.on(table, sample)),
            radii: sizing(&self.radii),
            widths: sizing(&self.widths),
            lettering: self.lettering.as_ref().map(|own| Lettering { priority: sizing(&own.priority), ..*own }),
            last: Mutex::default(),
            last_cells: Mutex::default(),
            data,
            ..*self
        }
    }

    /// `step` is `None` at a time that the layer does not have.
    pub fn shown(&self, step: Option<usize>) -> Arc<Shown> {
        let mut last = self.last.locked();
        last.take_if(|(known, _)| *known != step);
        last.get_or_insert_with(|| (step, Arc::new(self.show(step)))).1.clone()
    }

    pub fn coats(&self, shown: &Shown, scale: f32) -> Vec<Coat> {
        let (mesh, [edges, points]) =
            (&self.data.mesh, self.brushes.map(|brush| brush.faded(self.opacity).scaled(scale)));
        let mut coats = match &shown.brushes {
            Some(brushes) => {
                let coat =
                    |mesh: &Arc<Mesh>| Coat::Styled(mesh.clone(), brushes.clone(), Strokes { scale, dash: self.dash });
                self.data.styled_meshes().iter().map(coat).collect()
            }
            None => Vec::from_iter((!mesh.cells.is_empty()).then(|| Coat::Edges(mesh.clone(), edges))),
        };
        coats.extend(match &shown.symbols {
            Some(symbols) => Some(Coat::Symbols(symbols.clone(), points, scale)),
            None => (!mesh.points.is_empty()).then(|| Coat::Markers(mesh.clone(), points, self.radius * scale)),
        });
        coats
    }

    pub fn colors_areas(&self) -> bool {
        self.coloring.is_some() && self.data.mesh.has_areas && !self.has_symbols_on_shapes
    }

    fn radius_of(&self, share: f32) -> f32 {
        (self.radius * share.sqrt()).max(LEAST_RADIUS.min(self.radius / 6.0))
    }

    fn width_of(&self, share: f32) -> f32 {
        (self.brushes[0].stroke_width * share).max(LEAST_WIDTH.min(self.brushes[0].stroke_width / 6.0))
    }

    fn show(&self, step: Option<usize>) -> Shown {
        let (data, features) = (&self.data, &self.data.vector.features);
        let table @ (index, _) = data.table_at(step);
        let shows = |row: u32| data.time.shows(step, row);
        let color = |row: u32| self.coloring.as_ref().map(|coloring| coloring.of(table, row).unwrap_or(self.missing));
        let radius =
            |row: u32| self.radii.as_ref().map_or(self.radius, |radii| self.radius_of(radii.share(index, row)));
        let is_timed = !data.time.captions().is_empty();

        let colors_edges = self.coloring.is_some() && !self.has_symbols_on_shapes;
        let styles_edges =
            colors_edges || self.widths.is_some() || self.dash.is_some() || is_timed || data.mesh.is_styled();
        let brushes = (styles_edges && !data.mesh.cells.is_empty()).then(|| {
            let mut brushes = vec![Brush::default(); features.table.len()];
            for part in features.parts.iter().filter(|part| part.shape != Shape::Points && shows(part.feature)) {
                let (mut brush, own) = (self.brushes[0], color(part.feature).filter(|_| colors_edges));
                let colored = if part.shape == Shape::Line { &mut brush.stroke } else { &mut brush.fill };
                *colored = own.unwrap_or(*colored);
                if let Some(fill) =
                    own.filter(|fill| self.borders_suit_fill && part.shape != Shape::Line && fill.shows())
                {
                    brush.stroke = fill.contrasting().faded(BORDER_OPACITY);
                }
                brush.stroke_width = self
                    .widths
                    .as_ref()
                    .map_or(brush.stroke_width, |widths| self.width_of(widths.share(index, part.feature)));
                brushes[part.feature as usize] = brush.faded(self.opacity);
            }
            Arc::new(Brushes::from(brushes))
        });

        let symbol = |place: [f64; 2], row: u32| {
            let has_no_size = self.radii.as_ref().is_some_and(|radii| radii.value(index, row).is_nan());
            let fill =
                if has_no_size { self.missing } else { color(row).unwrap_or(self.brushes[1].fill) }.faded(self.opacity);
            (shows(row) && (fill.shows() || self.coloring.is_none())).then(|| (place, fill, radius(row)))
        };
        let symbols = if self.has_symbols_on_shapes {
            let has_size = |site: &&Arc<Site>| self.radii.iter().any(|radii| radii.share(index, site.feature) > 0.0);
            let sites = data.symbol_sites().iter().filter(has_size);
            Some(Symbols::new(sites.filter_map(|site| symbol(place_of(site.anchors()[0]).into(), site.feature))))
        } else {
            let points = features.parts.iter().filter(|part| part.shape == Shape::Points);
            let points = points.flat_map(|part| {
                part.range.clone().filter_map(|nth| {
                    let (place, fill, radius) = symbol(features.coordinates[nth], part.feature)?;
                    Some((place, data.stacked(fill, nth), radius))
                })
            });
            let varies = self.coloring.is_some() || self.radii.is_some() || is_timed || data.has_hidden_points();
            (varies && !data.mesh.points.is_empty()).then(|| Symbols::new(points))
        };

        let dot = |site: &Arc<Site>| {
            let fill = self.coloring.as_ref()?.of(table, site.feature).filter(|_| shows(site.feature))?;
            Some(Dot { site: site.clone(), brush: Brush { fill, ..self.brushes[0] }.faded(self.opacity) })
        };
        let dots = if self.has_dots && self.colors_areas() {
            data.sites().iter().filter_map(dot).collect()
        } else {
            Vec::new()
        };
        let labels = self.lettering.as_ref().map(|lettering| {
            let has_marker = |site: &Site| site.shape == Shape::Points || self.has_symbols_on_shapes;
            let sites = self.by_priority(lettering, step).into_iter();
            let items = sites.map(|site| {
                let fill = color(site.feature).filter(|fill| {
                    lettering.suits_fill && self.colors_areas() && self.opacity > 0.8 && fill.is_opaque()
                });
                let inks = fill.map_or(lettering.inks, |fill| [fill.contrasting(), fill]);
                Label::new(
                    site.clone(),
                    if has_marker(site) { radius(site.feature) } else { 0.0 },
                    inks,
                    shows(site.feature),
                )
            });
            let (data, column) = (data.clone(), lettering.column);
            let (name, sized) = (table.1.field(column).name, [&self.radii, &self.widths].map(Option::as_ref));
            let mut scaled = self
                .coloring
                .iter()
                .map(Coloring::name)
                .chain(sized.into_iter().flatten().map(|own| own.name.as_str()));
            let is_quantity = scaled.any(|scaled| scaled == name);
            let text = move |row: u32| match data.table_at(step).1.value(row as usize, column) {
                value if is_quantity && let Some(number) = value.as_number() => scale::number(number),
                // A number that was stored in 32 bits is written without the digits that widening added.
                Value::Number(number) if number.fract() != 0.0 && f64::from(number as f32) == number => {
                    (number as f32).to_string()
                }
                value => value.to_string(),
            };
            Arc::new(Labels {
                items: items.collect(),
                text_of: Box::new(text),
                size: lettering.size,
                weight: lettering.weight,
                in_view: None,
            })
        });
        Shown { brushes, symbols: symbols.map(Arc::new), labels, dots }
    }

    /// The features that have a label, the most important first.
    fn by_priority(&self, lettering: &Lettering, step: Option<usize>) -> Vec<&Arc<Site>> {
        let (index, table) = self.data.table_at(step);
        let mut sites =
            Vec::from_iter(if self.has_symbols_on_shapes { self.data.symbol_sites() } else { self.data.sites() });
        sites.retain(|site| match table.value(site.feature as usize, lettering.column) {
            Value::Text(text) => !text.trim().is_empty(),
            value => value != Value::Null,
        });
        let sizing = lettering.priority.as_ref().or(self.radii.as_ref()).or(self.widths.as_ref());
        let people = self.people(table);
        let weight = |site: &Site| match (sizing, &people) {
            (Some(sizing), _) => sizing.value(index, site.feature).max(f64::MIN),
            (None, Some((_, people))) => people[site.feature as usize].max(0.0),
            (None, None) => site.size,
        };
        sites.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        sites
    }

    /// The column of populations in a layer of points, and its numbers.
    pub fn people(&self, table: &Table) -> Option<(usize, Vec<f64>)> {
        let columns = POPULATION_FIELDS.iter().filter_map(|name| table.column(name));
        columns.filter(|_| self.data.mesh.cells.is_empty()).find_map(|own| Some((own, query::numbers(table, own)?)))
    }

    /// Titles for colours and for sizes replace the names of their fields. The first serves sizes if there are no colours.
    pub fn legends(&self, [mut title, mut size_title]: [Option<String>; 2]) -> Vec<Legend> {
        let (mesh, [edges, points]) = (&self.data.mesh, self.brushes.map(|brush| brush.faded(self.opacity)));
        let mut title = |name: &str| title.take().unwrap_or_else(|| name.into());
        let sample = |color| match () {
            () if self.colors_areas() => Entry::Area(Brush { fill: color, ..edges }),
            () if mesh.has_lines && !self.has_symbols_on_shapes => {
                Entry::Line(Brush { stroke: color, stroke_width: 3.0, ..edges })
            }
            () => Entry::Disc(Brush { fill: color, ..points }, 5.5),
        };
        let unless_colored = |color| if self.coloring.is_some() { Color::hex(0x909499ff) } else { color };
        let disc = |share| Entry::Disc(Brush { fill: unless_colored(points.fill), ..points }, self.radius_of(share));
        let line = |share| {
            Entry::Line(Brush { stroke: unless_colored(edges.stroke), stroke_width: self.width_of(share), ..edges })
        };
        let colors =
            self.coloring.as_ref().map(|own| own.legend(title(own.name()), self.opacity, self.missing, sample));
        // A field that sets both colour and size is named once.
        let is_named = |name: &str| self.coloring.as_ref().is_some_and(|coloring| coloring.name() == name);
        let mut title =
            |name: &str| size_title.take().unwrap_or_else(|| if is_named(name) { " ".into() } else { title(name) });
        let radii = self.radii.as_ref().map(|own| own.legend(title(&own.name), disc));
        let widths = self.widths.as_ref().map(|own| own.legend(title(&own.name), line));
        [colors, radii, widths].into_iter().flatten().collect()
    }

    /// The letters in its labels that no font has.
    pub fn unwritable(&self) -> BTreeSet<char> {
        let table = &self.data.vector.features.table;
        let values = self.lettering.iter().flat_map(|own| (0..table.len()).map(|row| table.value(row, own.column)));
        let texts = values.filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None });
        let letters = BTreeSet::from_iter(texts.filter(|text| !text.is_ascii()).flat_map(str::chars));
        letters.into_iter().filter(|&letter| graphic::lacks(letter)).collect()
    }
}
