//! The colours and sizes that a field's values stand for, and the legends that say so.

use crate::figure::{Entry, Legend};
use crate::graphic::{Brush, Color};
use crate::scale::{self, Classify, ColorScale, Key};
use crate::source::Table;
use crate::{Error, Result, query};

/// A column's values in each of a layer's tables: one, or one for each step of an animation.
enum Values {
    Numbers(Vec<Vec<f64>>),
    Texts(usize),
}

pub(super) struct Coloring {
    pub name: String,
    values: Values,
    scale: ColorScale,
    lacks_some: bool,
}

/// A size for each value, in proportion to the greatest.
pub(super) struct Sizing {
    pub name: String,
    numbers: Vec<Vec<f64>>,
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

impl Coloring {
    pub fn new(tables: &Tables, field: &str, options: &scale::Options) -> Result<Self> {
        let column = query::column(tables[0].0, field)?;
        let name = tables[0].0.field(column).name.to_owned();
        let (values, scale) = match numbers(tables, column) {
            Some(numbers) => {
                let scale = ColorScale::of_numbers(&Vec::from_iter(drawn(tables, &numbers)), options)?;
                (Values::Numbers(numbers), scale)
            }
            None if options.classify.as_ref().is_some_and(|classify| *classify != Classify::Categories) => {
                return Err(Error::Usage(format!("`{name}` holds text, which can be classified only as categories")));
            }
            None => {
                let texts = tables
                    .iter()
                    .flat_map(|(table, rows)| rows.iter().map(|&row| table.value(row as usize, column).to_string()));
                (
                    Values::Texts(column),
                    ColorScale::of_texts(Vec::from_iter(texts).iter().map(String::as_str), options)?,
                )
            }
        };
        let coloring = Self { name, values, scale, lacks_some: false };
        let is_lacking = |(step, (table, rows)): (usize, &(&Table, Vec<u32>))| {
            rows.iter().any(|&row| coloring.of((step, table), row).is_none())
        };
        Ok(Self { lacks_some: tables.iter().enumerate().any(is_lacking), ..coloring })
    }

    /// The colour of a row of the nth table, unless it has no data.
    pub fn of(&self, (step, table): (usize, &Table), row: u32) -> Option<Color> {
        match &self.values {
            Values::Numbers(numbers) => self.scale.of_number(numbers[step][row as usize]),
            Values::Texts(column) => self.scale.of_text(&table.value(row as usize, *column).to_string()),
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
        Ok(Self { name, numbers, least, greatest, zero: range.map(|[low, _]| low) })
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
        let round_below = |value: f64| {
            let decade = 10_f64.powf(value.log10().floor());
            [5.0, 3.0, 2.0].map(|first| first * decade).into_iter().find(|round| *round <= value).unwrap_or(decade)
        };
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

/// A swatch for a colour of a raster.
pub(super) fn swatch(fill: Color) -> Entry {
    Entry::Area(Brush { fill, ..Brush::default() })
}
