//! Scales with a colour for each of the commonest values.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::palette::Palette;
use super::{Classify, ColorScale, OTHER, Options, Rule, STEPS};
use crate::{Error, Result};

/// More steps of a gradient than this cannot be told apart.
const MOST_FROM_GRADIENT: usize = 12;

pub(super) fn of_texts<'a>(texts: impl Iterator<Item = &'a str>, options: &Options) -> Result<ColorScale> {
    let mut counts = FxHashMap::default();
    texts.map(str::trim).filter(|text| !text.is_empty()).for_each(|text| *counts.entry(text).or_insert(0) += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_cached_key(|(text, _)| (reading_order(text), *text));
    let method = options.classify.as_ref().filter(|classify| **classify != Classify::Categories);
    if let Some(option) =
        method.map(|method| format!("--classify {method}")).or(options.range.map(|_| "--range".into()))
    {
        let example = counts.last().map_or_else(String::new, |(text, _)| format!(" such as `{text:.40}`"));
        return Err(Error::Usage(format!("{option} needs numbers, and the field holds text{example}")));
    }
    // Values that the data itself calls other must not give the legend a second row of that name.
    let has_own_others = counts.extract_if(.., |(text, _)| text.eq_ignore_ascii_case("other")).count() > 0;
    let (kept, colours, has_others) = commonest(counts, options)?;
    let indices = kept.into_iter().map(str::to_owned).zip(0..).collect();
    let rule = Rule::Texts { indices, has_others: has_others || has_own_others };
    Ok(ColorScale { colours, rule, is_open: [false; 2] })
}

pub(super) fn of_numbers(sorted: &[f64], options: &Options) -> Result<ColorScale> {
    let counts = sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    let (values, colours, has_others) = commonest(counts, options)?;
    Ok(ColorScale { colours, rule: Rule::Numbers { values, has_others }, is_open: [false; 2] })
}

/// The values that get a colour, still in order; their colours and that of the others; and whether there are others.
fn commonest<T: Copy>(counts: Vec<(T, usize)>, options: &Options) -> Result<(Vec<T>, Vec<[u8; 4]>, bool)> {
    let wanted = counts.len().min(options.classes.unwrap_or(STEPS - 1));
    let usual = match wanted {
        ..=7 => "okabe-ito",
        10.. if options.classes.is_some() => "turbo",
        _ => "tol-muted",
    };
    let palette = Palette::parse(options.palette.as_deref().unwrap_or(usual))?;
    let mut kept: Vec<_> = (0..counts.len()).collect();
    kept.sort_by_key(|index| Reverse(counts[*index].1));
    kept.truncate(wanted.min(palette.size().or(options.classes).unwrap_or(MOST_FROM_GRADIENT)));
    kept.sort_unstable();
    let colours = palette.first(kept.len()).into_iter().chain([OTHER]).collect();
    Ok((kept.iter().map(|index| counts[*index].0).collect(), colours, kept.len() < counts.len()))
}

/// Sorts without regard to case, and `Zone 2` before `Zone 10`.
fn reading_order(text: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in text.to_lowercase().as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.extend([b'0', run.len().min(255) as u8]);
        }
        key.extend(run);
    }
    key
}
