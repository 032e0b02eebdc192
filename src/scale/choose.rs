//! Chooses the method, range and colours for numbers.

use rayon::prelude::*;

use super::palette::Palette;
use super::ranks::Ranks;
use super::round::{round_ratios, roundest};
use super::{Classify, ColorScale, Options, Rule, STEPS, breaks, categories};
use crate::{Error, Result};

const USUAL_CLASSES: usize = 5;
/// Values are held within this, and beyond its inverse, so that their differences and ratios are sound.
const LIMIT: f64 = 1e300;

/// Finite values in rising order. There is at least one.
struct Sorted(Vec<f64>);

pub(super) fn scale(values: &[f64], options: &Options) -> Result<ColorScale> {
    let finite = values.iter().filter(|value| value.is_finite());
    let mut values: Vec<_> =
        finite.map(|value| if value.abs() < LIMIT.recip() { 0.0 } else { value.clamp(-LIMIT, LIMIT) }).collect();
    values.par_sort_unstable_by(f64::total_cmp);
    if options.classify == Some(Classify::Categories) {
        return categories::of_numbers(&values, options);
    }
    let values = Sorted(if values.is_empty() { vec![0.0, 1.0] } else { values });
    let given = options.range.map(|[from, to]| [from.min(to), from.max(to)]);
    let range = given.unwrap_or_else(|| values.usual_range());

    let straddles = match (&options.classify, given) {
        (Some(Classify::Log), _) => false,
        (Some(Classify::Breaks(breaks)), _) => straddles_zero([breaks[0], breaks[breaks.len() - 1]]),
        _ => straddles_zero(given.or(values.bulk()).unwrap_or(range)),
    };
    let diverges = match options.classify {
        Some(Classify::Diverging) => true,
        Some(Classify::Continuous) => false,
        _ => straddles,
    };
    let mut palette =
        Palette::parse(options.palette.as_deref().unwrap_or(if diverges { "rdbu-r" } else { "viridis" }))?;
    palette.is_reversed ^= options.range.is_some_and(|[from, to]| from > to);
    // With both a palette and a range, the user has said where each colour goes.
    let is_centred = options.classify == Some(Classify::Diverging)
        || diverges && palette.is_diverging && !(options.palette.is_some() && given.is_some());

    let even = |range| match (options.classes, given) {
        (None, _) => Rule::Linear(range),
        (Some(count), Some(_)) => Rule::Classes(breaks::even(range, count)),
        (count, None) => Rule::Classes(breaks::equal(range, count)),
    };
    let count = options.classes.unwrap_or(USUAL_CLASSES);
    let rule = match (&options.classify, given) {
        (Some(Classify::Breaks(breaks)), _) => return Ok(with_breaks(breaks, &values, &palette, is_centred)),
        (Some(Classify::Log), _) => log(&values, given, options.classes)?,
        (Some(Classify::Equalized), _) if options.classes.is_none() => {
            let alike = || given.map_or(Rule::Classes(vec![values.at(0.0); 2]), Rule::Linear);
            Ranks::of(values.within(given)).map_or_else(alike, Rule::Ranked)
        }
        (Some(Classify::Quantile | Classify::Equalized), _) => {
            Rule::Classes(breaks::quantiles(values.within(given), count))
        }
        (Some(Classify::Natural), _) => Rule::Classes(breaks::natural(values.within(given), count)),
        (Some(Classify::Equal), Some(range)) => Rule::Classes(breaks::even(range, count)),
        (Some(Classify::Equal), None) => Rule::Classes(breaks::equal(values.extremes(), options.classes)),
        (_, None) if is_centred => mirrored(range, options.classes),
        (None, None) if values.is_skewed(range) => Rule::Classes(values.skewed_edges(options.classes)),
        _ => even(range),
    };
    let (colours, [low, high]) = match &rule {
        Rule::Classes(edges) => (class_colours(edges, &palette, is_centred), [edges[0], edges[edges.len() - 1]]),
        &Rule::Linear([low, high]) if is_centred && low < 0.0 && high > 0.0 => {
            let value = |step| low + (high - low) * (step as f64 / (STEPS - 1) as f64);
            ((0..STEPS).map(|step| palette.at(0.5 + value(step) / high.max(-low) / 2.0)).collect(), [low, high])
        }
        Rule::Linear(range) | Rule::Log(range) => (palette.spread(STEPS), *range),
        Rule::Ranked(ranks) => (palette.spread(STEPS), ranks.range()),
        Rule::Numbers { .. } | Rule::Texts { .. } => unreachable!("categories are settled above"),
    };
    Ok(ColorScale { colours, rule, is_open: [values.at(0.0) < low, values.at(1.0) > high] })
}

/// Whether both signs matter, as for a change, and not for heights of which a few are below the sea.
fn straddles_zero([low, high]: [f64; 2]) -> bool {
    (-low).min(high) > 0.2 * (-low).max(high)
}

/// A scale that reaches as far below zero as above it.
fn mirrored([low, high]: [f64; 2], classes: Option<usize>) -> Rule {
    let reach = low.abs().max(high.abs());
    let Some(count) = classes else {
        let reach = roundest(reach, 1.1 * reach, reach);
        return Rule::Linear([-reach, reach]);
    };
    let least = 2.0 * reach / count as f64;
    let reach = roundest(least, 1.3 * least, least) * count as f64 / 2.0;
    Rule::Classes(breaks::even([-reach, reach], count))
}

fn log(values: &Sorted, given: Option<[f64; 2]>, classes: Option<usize>) -> Result<Rule> {
    let [low, high] = match (given, values.positive()) {
        (Some(range), _) => range,
        (None, [first, .., last]) if first.ln() < last.ln() => [*first, *last],
        (None, [.., only]) => [only / 10.0, *only],
        (None, []) => return Err(Error::Usage("a log scale needs values above zero, and there are none".into())),
    };
    let Some(count) = classes else { return Ok(Rule::Log([low, high])) };
    let step = (high.ln() - low.ln()) / count as f64;
    let edge = |index: usize| {
        let [least, most, aim] = [-0.2, 0.2, 0.0].map(|slack| (low.ln() + (index as f64 + slack) * step).exp());
        roundest(least, most, aim)
    };
    let inner = (1..count).map(edge);
    let [first, last] = given.unwrap_or([roundest(low * 0.8, low, low), roundest(high, high * 1.2, high)]);
    Ok(Rule::Classes([first].into_iter().chain(inner).chain([last]).collect()))
}

/// The classes beyond the first and the last break are left out if empty, but keep their share of the palette, so that
/// maps with the same breaks have the same colours.
fn with_breaks(breaks: &[f64], values: &Sorted, palette: &Palette, is_centred: bool) -> ColorScale {
    let edges: Vec<_> = [f64::NEG_INFINITY].iter().chain(breaks).chain(&[f64::INFINITY]).copied().collect();
    let is_open = [values.at(0.0) < breaks[0], values.at(1.0) > breaks[breaks.len() - 1]];
    let is_open = if breaks.len() == 1 { [true; 2] } else { is_open };
    let (first, last) = (usize::from(!is_open[0]), breaks.len() + usize::from(is_open[1]));
    let colours = match palette.size() {
        Some(size) if size == last - first => palette.spread(size),
        _ => class_colours(&edges, palette, is_centred)[first..last].to_vec(),
    };
    ColorScale { colours, rule: Rule::Classes(edges[first..=last].to_vec()), is_open }
}

fn class_colours(edges: &[f64], palette: &Palette, is_centred: bool) -> Vec<[u8; 4]> {
    let count = edges.len() - 1;
    if !is_centred || count == 1 || edges[0] >= 0.0 || edges[count] <= 0.0 {
        return palette.spread(count);
    }
    // Where zero lies, counted in classes from the middle of the first.
    let zero = edges.partition_point(|edge| *edge < 0.0) as f64 - if edges.contains(&0.0) { 0.5 } else { 1.0 };
    let reach = zero.max((count - 1) as f64 - zero) + 0.25;
    (0..count).map(|index| palette.at(0.5 + (index as f64 - zero) / reach / 2.0)).collect()
}

impl Sorted {
    fn at(&self, share: f64) -> f64 {
        self.0[((self.0.len() - 1) as f64 * share).round() as usize]
    }

    fn positive(&self) -> &[f64] {
        &self.0[self.0.partition_point(|value| *value <= 0.0)..]
    }

    /// The values in a range, or all if it holds none.
    fn within(&self, range: Option<[f64; 2]>) -> &[f64] {
        let Some([low, high]) = range else { return &self.0 };
        let inside = &self.0[self.0.partition_point(|at| *at < low)..self.0.partition_point(|at| *at <= high)];
        if inside.is_empty() { &self.0 } else { inside }
    }

    /// From the 2nd to the 98th percentile, if those differ.
    fn bulk(&self) -> Option<[f64; 2]> {
        Some([self.at(0.02), self.at(0.98)]).filter(|[low, high]| low < high)
    }

    fn extremes(&self) -> [f64; 2] {
        match [self.at(0.0), self.at(1.0)] {
            [least, most] if least < most => [least, most],
            [0.0, _] => [0.0, 1.0],
            [only, _] => [only.min(0.0), only.max(0.0)],
        }
    }

    /// All values, unless outliers would squeeze the bulk into under half of the colours.
    fn usual_range(&self) -> [f64; 2] {
        let [least, most] = self.extremes();
        let bulk = self.bulk().filter(|[low, high]| high - low < (most - least) / 2.0);
        bulk.map_or([least, most], |[low, high]| {
            let slack = (high - low) / 10.0;
            let low = if low - least <= slack { least } else { roundest(low - slack, low, low) };
            [low, if most - high <= slack { most } else { roundest(high, high + slack, high) }]
        })
    }

    /// Whether three values in four would look alike on an even scale. A mask of a few values is left as it is.
    fn is_skewed(&self, [low, high]: [f64; 2]) -> bool {
        self.at(0.75) - low < 0.15 * (high - low) && self.0.chunk_by(|a, b| a == b).nth(USUAL_CLASSES).is_some()
    }

    /// Classes that widen in round ratios, or else quantiles.
    fn skewed_edges(&self, classes: Option<usize>) -> Vec<f64> {
        let positive = self.positive();
        let ratios = (classes.is_none() && self.at(0.02) >= 0.0 && !positive.is_empty()).then(|| {
            let mut inner = round_ratios(positive[positive.len() / 10], positive[positive.len() * 49 / 50], 7);
            inner.retain(|edge| *edge > self.at(0.0) && *edge < self.at(1.0));
            inner
        });
        match ratios.filter(|inner| inner.len() >= 3 && inner[0] <= positive[positive.len() / 2]) {
            Some(inner) => breaks::enclosed(inner, self.extremes()),
            None => breaks::quantiles(&self.0, classes.unwrap_or(USUAL_CLASSES)),
        }
    }
}
