//! The colours and sizes that a field's values stand for, and the legends that say so.

use crate::figure::{Entry, Legend};
use crate::graphic::{Brush, Color};
use crate::scale::{self, Classify, ColorScale, Key};
use crate::source::Table;
use crate::source::raster::Raster;
use crate::{Error, Result, query};

/// The default ramp starts nearly black, which a dark map would swallow.
const RAMP_ON_DARK: &str = "#5560c8,#2f9fbf,#55cf8a,#fdf26b";

/// A column's values in each of a layer's tables: one, or one for each step of an animation.
enum Values {
    Numbers(Vec<Vec<f64>>),
    Texts,
}

pub(super) struct Column {
    name: String,
    index: usize,
    values: Values,
}

pub(super) struct Coloring {
    column: Column,
    scale: ColorScale,
    lacks_some: bool,
}

/// A size for each value, in proportion to the greatest.
pub(super) struct Sizing {
    pub name: String,
    numbers: Vec<Vec<f64>>,
    /// How many features share its scale.
    pub count: usize,
    least: f64,
    greatest: f64,
    /// The value that has no size, if the user chose one.
    zero: Option<f64>,
}

/// The tables of a layer, each with the rows that are drawn.
pub(super) type Tables<'a> = [(&'a Table, Vec<u32>)];

fn numbers(tables: &Tables, column: usize) -> Option<Vec<Vec<f64>>> {
    tables.iter().map(|(table, _)| query::numbers(table, column)).collect()
}

fn drawn<'a>(tables: &'a Tables, numbers: &'a [Vec<f64>]) -> impl Iterator<Item = f64> + 'a {
    tables.iter().zip(numbers).flat_map(|((_, rows), numbers)| rows.iter().map(|&row| numbers[row as usize]))
}

impl Column {
    pub fn new(tables: &Tables, field: &str) -> Result<Self> {
        let index = query::column(tables[0].0, field)?;
        let values = numbers(tables, index).map_or(Values::Texts, Values::Numbers);
        Ok(Self { name: tables[0].0.field(index).name.to_owned(), index, values })
    }
}

impl Coloring {
    /// One for each layer's column. If any of them holds text, all are taken as text.
    pub fn on_one_scale(
        mut columns: Vec<(Column, &Tables)>,
        options: &scale::Options,
        is_on_dark: bool,
    ) -> Result<Vec<Self>> {
        let name = columns.first().map(|(column, _)| column.name.clone()).unwrap_or_default();
        let all = columns.iter().map(|(column, tables)| match &column.values {
            Values::Numbers(numbers) => Some(Vec::from_iter(drawn(tables, numbers))),
            Values::Texts => None,
        });
        let scale = match all.collect::<Option<Vec<_>>>().map(|all| all.concat()) {
            Some(numbers) => {
                let scale = ColorScale::of_numbers(&numbers, options)?;
                let is_swallowed = is_on_dark
                    && options.palette.is_none()
                    && scale.colours().first().is_some_and(|first| first[1] < 16);
                let on_dark = scale::Options { palette: Some(RAMP_ON_DARK.into()), ..options.clone() };
                if is_swallowed { ColorScale::of_numbers(&numbers, &on_dark)? } else { scale }
            }
            None if options.classify.as_ref().is_some_and(|classify| *classify != Classify::Categories) => {
                return Err(Error::Usage(format!("`{name}` holds text, which can be classified only as categories")));
            }
            None => {
                let mut texts = Vec::new();
                for (column, tables) in &mut columns {
                    column.values = Values::Texts;
                    let cells = tables
                        .iter()
                        .flat_map(|(table, rows)| rows.iter().map(|&row| table.value(row as usize, column.index)));
                    texts.extend(cells.map(|cell| cell.to_string()));
                }
                ColorScale::of_texts(texts.iter().map(String::as_str), options)?
            }
        };
        let (mut colorings, mut found) = (Vec::new(), [false; 2]);
        for (column, tables) in columns {
            let coloring = colorings.push_mut(Self { column, scale: scale.clone(), lacks_some: false });
            for (step, (table, rows)) in tables.iter().enumerate() {
                rows.iter().for_each(|&row| found[usize::from(coloring.of((step, table), row).is_some())] = true);
            }
        }
        match found {
            [true, false] => {
                Err(Error::Usage(format!("`{name}` is empty for every feature that is drawn; colour by another field")))
            }
            [lacks_some, _] => Ok(colorings.into_iter().map(|coloring| Self { lacks_some, ..coloring }).collect()),
        }
    }

    /// The same scale for another table that has the same fields.
    pub fn on(&self, table: &Table, sample: &query::Sampled) -> Self {
        let Column { name, index, values } = &self.column;
        let values = match values {
            Values::Numbers(_) => Values::Numbers(vec![sample.numbers(table, *index)]),
            Values::Texts => Values::Texts,
        };
        Self { column: Column { name: name.clone(), index: *index, values }, scale: self.scale.clone(), ..*self }
    }

    pub fn name(&self) -> &str {
        &self.column.name
    }

    /// The colour of a row of the nth table, unless it has no data.
    pub fn of(&self, (step, table): (usize, &Table), row: u32) -> Option<Color> {
        match &self.column.values {
            Values::Numbers(numbers) => self.scale.of_number(numbers[step][row as usize]),
            Values::Texts => self.scale.of_text(&table.value(row as usize, self.column.index).to_string()),
        }
        .map(Color)
    }

    /// `sample` shows a colour as the layer would.
    pub fn legend(&self, title: String, opacity: f32, missing: Color, sample: impl Fn(Color) -> Entry) -> Legend {
        let mut legend = color_legend(&self.scale, title, opacity, &sample);
        if self.lacks_some && missing.shows() {
            legend.entries.push((sample(missing.faded(opacity)), "No data".into()));
        }
        legend
    }
}

pub(super) fn color_legend(scale: &ColorScale, title: String, opacity: f32, sample: impl Fn(Color) -> Entry) -> Legend {
    let faded = |colour| Color(colour).faded(opacity);
    match scale.key() {
        Key::Bar { colours, ticks, is_open } => {
            let colours = colours.into_iter().map(|colour| faded(colour).0).collect();
            Legend { title, bar: Some((colours, ticks, is_open)), entries: Vec::new() }
        }
        Key::Swatches(swatches) => Legend {
            title,
            bar: None,
            entries: swatches.into_iter().map(|(colour, name)| (sample(faded(colour)), name)).collect(),
        },
    }
}

impl Sizing {
    pub fn new(tables: &Tables, field: &str, range: Option<[f64; 2]>) -> Result<Self> {
        let column = query::column(tables[0].0, field)?;
        let name = tables[0].0.field(column).name.to_owned();
        let numbers = numbers(tables, column)
            .ok_or_else(|| Error::Usage(format!("`{name}` holds text, and a size needs numbers")))?;
        let sizes = || drawn(tables, &numbers).map(f64::abs).filter(|size| *size > 0.0);
        let found = || [sizes().fold(f64::INFINITY, f64::min), sizes().fold(f64::MIN_POSITIVE, f64::max)];
        let [least, greatest] = range.unwrap_or_else(found);
        Ok(Self { name, numbers, count: tables[0].1.len(), least, greatest, zero: range.map(|[low, _]| low) })
    }

    /// The same scale for another table that has the same fields.
    pub fn on(&self, table: &Table, sample: &query::Sampled) -> Self {
        let numbers = table.column(&self.name).map(|column| vec![sample.numbers(table, column)]);
        Self { name: self.name.clone(), numbers: numbers.unwrap_or_else(|| vec![vec![f64::NAN; table.len()]]), ..*self }
    }

    /// Puts those that have no range of the user's on one scale.
    pub fn pool(mut sizings: Vec<&mut Self>) {
        sizings.retain(|sizing| sizing.zero.is_none());
        let all = sizings.iter().fold((0, f64::INFINITY, 0.0), |all, own| {
            (all.0 + own.count, own.least.min(all.1), own.greatest.max(all.2))
        });
        sizings.into_iter().for_each(|own| (own.count, own.least, own.greatest) = all);
    }

    /// The value in a row of the nth table, or NaN.
    pub fn value(&self, step: usize, row: u32) -> f64 {
        self.numbers[step][row as usize]
    }

    /// The size of a row of the nth table, from 0 to 1. No data is 0.
    pub fn share(&self, step: usize, row: u32) -> f32 {
        self.share_of(self.value(step, row))
    }

    /// Unless a range says otherwise, a loss is as large as a gain.
    fn share_of(&self, value: f64) -> f32 {
        let share = self.zero.map_or(value.abs() / self.greatest, |zero| (value - zero) / (self.greatest - zero));
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) as f32 }
    }

    /// A few round values. `sample` shows a share as the layer would.
    pub fn legend(&self, title: String, sample: impl Fn(f32) -> Entry) -> Legend {
        let round_below = |value| scale::round_below(value, &[5.0, 3.0, 2.0]);
        let mut values = match () {
            () if self.least >= self.greatest => Vec::from_iter(self.least.is_finite().then_some(self.greatest)),
            () if self.zero.is_some() || self.greatest < 8.0 * self.least => {
                scale::round_values(self.least, self.greatest, 3)
            }
            () => {
                let lowest = 1.4 * self.least.max(self.greatest / 25.0);
                [lowest, (1.4 * lowest * self.greatest).sqrt(), self.greatest].map(round_below).to_vec()
            }
        };
        values.dedup();
        let entries =
            values.iter().zip(scale::labels(&values)).map(|(value, label)| (sample(self.share_of(*value)), label));
        Legend { title, bar: None, entries: entries.collect() }
    }
}

/// Of a raster's measurements or classes, if it has either. It then takes the title.
pub(super) fn raster_legend(raster: &dyn Raster, title: &mut Option<String>, opacity: f32) -> Option<Legend> {
    if let Some(classes) = raster.classes() {
        let entries =
            classes.swatches.iter().map(|(colour, name)| (swatch(Color(*colour).faded(opacity)), name.clone()));
        let title = title.take().or(classes.title.clone()).unwrap_or_default();
        return Some(Legend { title, bar: None, entries: entries.collect() });
    }
    let ramp = raster.ramp()?;
    let title = title.take().unwrap_or_else(|| match (&ramp.title, &ramp.units) {
        (Some(title), Some(units)) => format!("{title} ({units})"),
        (title, units) => title.clone().or(units.clone()).unwrap_or_default(),
    });
    Some(color_legend(&ramp.scale, title, opacity, swatch))
}

/// A swatch for a colour of a raster.
pub(super) fn swatch(fill: Color) -> Entry {
    Entry::Area(Brush { fill, ..Brush::default() })
}
