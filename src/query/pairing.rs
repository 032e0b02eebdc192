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
pub(super) struct Sample<'a> {
    keys: Vec<Cow<'a, str>>,
    /// Whether most are whole numbers. Notes below a table are text in its first column.
    are_numbers: bool,
    counts_rows: bool,
}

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
        let (keys, is_own_count) = (Keys::of(shapes, own), counts_rows(shapes, own));
        if keys.are_countries && std::mem::replace(&mut has_countries, true) {
            continue;
        }
        for (other, sample) in &samples {
            let (found, count) = (sample.found_in(&keys), sample.keys.len());
            let is_namesake = shapes.field(own).name.eq_ignore_ascii_case(table.field(*other).name);
            // Numbers often match by chance, and numbers that only count rows always do.
            let is_count = is_own_count || sample.counts_rows;
            let is_named = left.is_some() || right.is_some() || is_namesake;
            let is_enough = match (is_count || sample.are_numbers) && !is_named {
                true => found * 10 >= count * 8 && !is_count,
                false => found * 2 >= count.min(shapes.len()) || right.is_some(),
            };
            let weight = if is_count { 1 } else { 4 - usize::from(sample.are_numbers) };
            let score = found * (weight + usize::from(is_namesake));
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

/// Whether most values are the number of their row.
fn counts_rows(table: &Table, column: usize) -> bool {
    let numbers = || values(table, column).take(SAMPLE_KEYS).map(|value| text(value)?.parse::<u32>().ok());
    let counted = |first: u32| numbers().zip(first..).filter(|(number, row)| *number == Some(*row)).count();
    counted(0).max(counted(1)) * 2 > table.len().min(SAMPLE_KEYS)
}

impl<'a> Sample<'a> {
    pub fn of(table: &'a Table, column: usize) -> Self {
        let mut seen = FxHashSet::default();
        let keys: Vec<_> =
            values(table, column).filter_map(text).filter(|key| seen.insert(key.clone())).take(SAMPLE_KEYS).collect();
        let are_numbers = keys.iter().filter(|key| key.parse::<i64>().is_ok()).count() * 2 > keys.len();
        Self { keys, are_numbers, counts_rows: counts_rows(table, column) }
    }

    /// How many different features its values find.
    pub fn found_in(&self, keys: &Keys) -> usize {
        self.keys.iter().filter_map(|key| keys.find(key)).collect::<FxHashSet<_>>().len()
    }
}
