//! Finds the columns by which a table belongs to some features.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::columns::{column, text, values};
use super::keys::Keys;
use crate::source::{Table, Value};
use crate::{Error, Result};

/// The different values of a column that are looked up, to see whether it holds keys.
const SAMPLE_KEYS: usize = 4000;

/// A column of the features and one of the table.
pub(super) struct Pair {
    pub shapes: usize,
    pub table: usize,
    /// Whether it was found by content, so that the user should be told.
    pub is_guessed: bool,
}

/// Some of the different values in a column.
pub(super) struct Sample<'a>(Vec<Cow<'a, str>>);

/// The columns that `KEY` or `SHAPEKEY=TABLEKEY` names. What it leaves open is found by content.
pub(super) fn pair(shapes: &Table, table: &Table, on: Option<&str>) -> Result<Pair> {
    let both = |first: &str, second: &str| Some((shapes.column(first.trim())?, table.column(second.trim())?));
    let blame = |side: &'static str| move |cause| Error::Usage(format!("--on: in {side} {cause}"));
    let (left, right) = match on.map(|on| (on.trim(), on.split_once('='))) {
        None => (None, None),
        Some((key, halves)) if halves.is_none() || table.column(key).is_some() => match shapes.column(key) {
            None => (None, Some(column(table, key).map_err(blame("the table"))?)),
            found => (found, table.column(key)),
        },
        Some((_, halves)) => {
            let (first, second) = halves.unwrap_or_default();
            match both(first, second).or_else(|| both(second, first)) {
                Some((left, right)) => (Some(left), Some(right)),
                None => (
                    Some(column(shapes, first.trim()).map_err(blame("the shapes"))?),
                    Some(column(table, second.trim()).map_err(blame("the table"))?),
                ),
            }
        }
    };
    if let (Some(shapes), Some(table)) = (left, right) {
        return Ok(Pair { shapes, table, is_guessed: false });
    }
    by_content(shapes, left, table, right).ok_or_else(|| {
        let held =
            right.map_or("no column holds".into(), |right| format!("`{}` does not hold", table.field(right).name));
        Error::Usage(format!("{held} the names or codes of the shapes; name the keys with --on SHAPEKEY=TABLEKEY"))
    })
}

/// The pair by which most features find a row.
fn by_content(shapes: &Table, left: Option<usize>, table: &Table, right: Option<usize>) -> Option<Pair> {
    let choices = |table: &Table, chosen: Option<usize>| match chosen {
        Some(column) => vec![column],
        None => (0..table.names().len()).filter(|column| may_be_key(table, *column)).collect(),
    };
    let samples: Vec<_> = choices(table, right).into_iter().map(|column| (column, Sample::of(table, column))).collect();
    let (mut best, mut has_countries) = (None, false);
    for own in choices(shapes, left) {
        let keys = Keys::of(shapes, own);
        if keys.are_countries && std::mem::replace(&mut has_countries, true) {
            continue;
        }
        for (other, sample) in &samples {
            let (found, count) = (sample.found_in(&keys), sample.0.len());
            let is_namesake = shapes.field(own).name.eq_ignore_ascii_case(table.field(*other).name);
            // Numbers often match by chance, and rows that are only counted always do.
            let are_numbers = sample.0.iter().all(|key| key.parse::<i64>().is_ok());
            let is_chosen = right.is_some() || is_namesake;
            let is_enough = match are_numbers && !is_chosen {
                true => found * 10 >= count * 8 && !counts_rows(table, *other),
                false => found * 2 >= count.min(shapes.len()) || right.is_some(),
            };
            let score = (found * if are_numbers { 2 } else { 3 }, is_namesake);
            if found > 0 && is_enough && best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, Pair { shapes: own, table: *other, is_guessed: true }));
            }
        }
    }
    best.map(|(_, pair)| pair)
}

/// Whether a column has values, and none is a fraction or a boolean.
pub(super) fn may_be_key(table: &Table, column: usize) -> bool {
    let mut values = values(table, column).filter(|value| *value != Value::Null).take(SAMPLE_KEYS).peekable();
    let may_be =
        |value: Value| !matches!(value, Value::Boolean(_)) && value.as_number().is_none_or(|at| at.fract() == 0.0);
    values.peek().is_some() && values.all(may_be)
}

fn counts_rows(table: &Table, column: usize) -> bool {
    let counts_from =
        |first: u32| values(table, column).zip(first..).all(|(at, row)| at.as_number() == Some(row.into()));
    counts_from(0) || counts_from(1)
}

impl<'a> Sample<'a> {
    pub fn of(table: &'a Table, column: usize) -> Self {
        let mut seen = FxHashSet::default();
        Self(values(table, column).filter_map(text).filter(|key| seen.insert(key.clone())).take(SAMPLE_KEYS).collect())
    }

    /// How many different features its values find.
    pub fn found_in(&self, keys: &Keys) -> usize {
        self.0.iter().filter_map(|key| keys.find(key)).collect::<FxHashSet<_>>().len()
    }
}
