//! Turns values into colours, and says what a legend should show. Knows nothing of files or the GPU.

mod breaks;
mod categories;
mod choose;
mod options;
mod palette;
mod ranks;
mod round;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

pub(crate) use self::options::number_list;
pub use self::options::{Classify, Options};
pub(crate) use self::round::{labels, multiples, number, round_below, round_step, round_values};
use crate::Result;

/// The colours of a continuous scale.
const STEPS: usize = 255;
/// The colour of categories that have none of their own. It is darker than a theme's colour for no data.
const OTHER: [u8; 4] = [0x8C, 0x8C, 0x8C, 255];

/// The colour of every value. Colours have straight alpha.
#[derive(Clone, Debug, PartialEq)]
pub struct ColorScale {
    colours: Vec<[u8; 4]>,
    rule: Rule,
    is_open: [bool; 2],
}

#[derive(Clone, Debug, PartialEq)]
enum Rule {
    Linear([f64; 2]),
    Log([f64; 2]),
    Ranked(ranks::Ranks),
    /// One more edge than there are colours. A class holds its lower edge. An end may be infinite.
    Classes(Vec<f64>),
    /// Rising values, each with a colour. One more colour stands for all others.
    Numbers {
        values: Vec<f64>,
        has_others: bool,
    },
    /// Likewise for text.
    Texts {
        indices: FxHashMap<String, usize>,
        has_others: bool,
    },
}

/// What a legend shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    /// A colour bar.
    Bar {
        /// Steps of equal width, from low to high.
        colours: Vec<[u8; 4]>,
        /// Labels, each at a share of the bar's length.
        ticks: Vec<(f64, String)>,
        /// Whether values lie beyond the low and the high end.
        is_open: [bool; 2],
    },
    /// A colour and a name for each category.
    Swatches(Vec<([u8; 4], String)>),
}

impl ColorScale {
    /// A scale that suits these values. Those that are not finite do not count.
    pub fn of_numbers(values: &[f64], options: &Options) -> Result<Self> {
        options.check()?;
        choose::scale(values, options)
    }

    /// A scale with a colour for each of the commonest texts. Empty text does not count.
    pub fn of_texts<'a>(texts: impl Iterator<Item = &'a str>, options: &Options) -> Result<Self> {
        options.check()?;
        categories::of_texts(texts, options)
    }

    /// The colour of a number, unless it is no data.
    pub fn of_number(&self, value: f64) -> Option<[u8; 4]> {
        self.index(value).map(|index| self.colours[index])
    }

    /// The colour of a text, unless it is no data.
    pub fn of_text(&self, text: &str) -> Option<[u8; 4]> {
        let Rule::Texts { indices, .. } = &self.rule else { return self.of_number(text.trim().parse().ok()?) };
        let text = Some(text.trim()).filter(|text| !text.is_empty())?;
        Some(self.colours[indices.get(text).copied().unwrap_or(indices.len())])
    }

    /// Every colour that the scale can give, from low to high.
    pub fn colours(&self) -> &[[u8; 4]] {
        &self.colours
    }

    /// The values of the first and the last colour, if the colours are many and evenly spread between them.
    pub fn linear_range(&self) -> Option<[f64; 2]> {
        if let Rule::Linear(range) = self.rule { Some(range) } else { None }
    }

    /// What a legend shows.
    pub fn key(&self) -> Key {
        let bar = |values: Vec<f64>, share: &dyn Fn(usize, f64) -> f64| {
            let ticks = values.iter().zip(labels(&values)).enumerate();
            let ticks = ticks.filter(|(at, (value, _))| value.is_finite() && values[..*at].last() != Some(value));
            let ticks = ticks.map(|(at, (value, label))| (share(at, *value).clamp(0.0, 1.0), label)).collect();
            Key::Bar { colours: self.colours.clone(), ticks, is_open: self.is_open }
        };
        let swatches = |names: Vec<String>, has_others: bool| {
            let names = names.into_iter().chain(has_others.then(|| "Other".into()));
            Key::Swatches(self.colours.iter().copied().zip(names).collect())
        };
        match &self.rule {
            &Rule::Linear([low, high]) => bar(round_values(low, high, 5), &|_, value| (value - low) / (high - low)),
            &Rule::Log([low, high]) => bar(round::round_ratios(low, high, 7), &|_, value| log_share(value, low, high)),
            Rule::Ranked(ranks) => bar(ranks.ticks(), &|_, value| ranks.share(value)),
            Rule::Classes(edges) => bar(edges.clone(), &|at, _| at as f64 / self.colours.len() as f64),
            Rule::Numbers { values, has_others } => swatches(labels(values), *has_others),
            Rule::Texts { indices, has_others } => {
                let mut names = vec![String::new(); indices.len()];
                indices.iter().for_each(|(name, index)| names[*index].clone_from(name));
                swatches(names, *has_others)
            }
        }
    }

    /// Values at which contour lines agree with the colours. Categories have none.
    pub(crate) fn levels(&self) -> Option<Vec<f64>> {
        match &self.rule {
            &Rule::Linear([low, high]) => Some(round_values(low, high, 10)),
            &Rule::Log([low, high]) => Some(round::round_ratios(low, high, 12)),
            Rule::Ranked(ranks) => Some(ranks.ticks()),
            Rule::Classes(edges) => Some(edges.iter().copied().filter(|edge| edge.is_finite()).collect()),
            Rule::Numbers { .. } | Rule::Texts { .. } => None,
        }
    }

    /// Which of [`ColorScale::colours`] a number takes.
    pub(crate) fn index(&self, value: f64) -> Option<usize> {
        let last = (STEPS - 1) as f64;
        let step = |position: f64| position.clamp(0.0, last).round_ties_even() as usize;
        Some(match &self.rule {
            _ if !value.is_finite() => return None,
            Rule::Linear([low, high]) => step((value - low) * (last / (high - low))),
            &Rule::Log([low, high]) => step(log_share(value.max(low), low, high) * last),
            Rule::Ranked(ranks) => step(ranks.share(value) * last),
            Rule::Classes(edges) => edges[1..edges.len() - 1].partition_point(|edge| *edge <= value),
            Rule::Numbers { values, .. } => values.iter().position(|known| *known == value).unwrap_or(values.len()),
            Rule::Texts { indices, .. } => indices.get(&value.to_string()).copied().unwrap_or(indices.len()),
        })
    }
}

fn log_share(value: f64, low: f64, high: f64) -> f64 {
    (value.ln() - low.ln()) / (high.ln() - low.ln())
}
