//! Finds a column, and reads its numbers as people write them.

use std::borrow::Cow;

use super::{Whole, some_of};
use crate::error::suggestion;
use crate::source::vector::{Decimal, is_placeholder};
use crate::source::{Table, Value};
use crate::{Error, Result};

const UNIT_SIGNS: [char; 14] = ['%', '‰', '°', '$', '€', '£', '¥', '₹', '₩', '₽', '₺', '¢', ' ', '\u{A0}'];

/// The index of the column of this name, in any letter case.
pub fn column(table: &Table, name: &str) -> Result<usize> {
    table.column(name).ok_or_else(|| {
        let known = match table.names().len() {
            0 => "nor any other".into(),
            _ => format!("only {}", some_of(table.names(), 30)),
        };
        Error::Usage(format!("there is no field `{name}`, {known}{}", suggestion(name, table.names())))
    })
}

/// The number in each row, or NaN where there is none. `1,234`, `12 %` and `$5` are numbers, and `..` is missing.
/// There is nothing for a column of booleans, of codes with leading zeros, or of which over a tenth is other text.
pub fn numbers(table: &Table, column: usize) -> Option<Vec<f64>> {
    numbers_in(table, column, None)
}

/// The same for a batch of a file, which decides whether `1,250` has a decimal comma.
pub(crate) fn numbers_in(table: &Table, column: usize, whole: Option<Whole>) -> Option<Vec<f64>> {
    let read = |decimal| read_numbers(table, column, decimal);
    match (read(Decimal::Point), whole) {
        (Some((0, true, numbers)), Some(whole)) => {
            let differ = |others: &[f64]| numbers.iter().zip(others).any(|(a, b)| a.total_cmp(b).is_ne());
            let with_commas = read(Decimal::Comma).filter(|(strays, _, others)| *strays == 0 && differ(others));
            Some(
                with_commas
                    .filter(|_| whole.has_decimal_commas(table.field(column).name))
                    .map_or(numbers, |read| read.2),
            )
        }
        (Some((0, _, numbers) | (_, false, numbers)), _) => Some(numbers),
        (point, _) => point.into_iter().chain(read(Decimal::Comma)).min_by_key(|read| read.0).map(|read| read.2),
    }
}

/// Nothing if its numbers read as well either way.
pub(super) fn has_decimal_commas(table: &Table, column: usize) -> Option<bool> {
    let [point, comma] =
        [Decimal::Point, Decimal::Comma].map(|own| read_numbers(table, column, own).map_or(usize::MAX, |read| read.0));
    (point != comma).then_some(comma < point)
}

/// With how many values are not numbers, and whether any is text.
fn read_numbers(table: &Table, column: usize, decimal: Decimal) -> Option<(usize, bool, Vec<f64>)> {
    let (mut numbers, mut strays, mut has_text) = (Vec::with_capacity(table.len()), 0, false);
    for value in values(table, column) {
        numbers.push(match value {
            Value::Boolean(_) => return None,
            Value::Text(text) if is_code(text) => return None,
            Value::Text(text) if !is_placeholder(text.trim()) => {
                let number = number(text, decimal);
                (strays, has_text) = (strays + usize::from(number.is_none()), true);
                if strays * 10 > table.len() {
                    return None;
                }
                number.unwrap_or(f64::NAN)
            }
            _ => value.as_number().unwrap_or(f64::NAN),
        });
    }
    let found = numbers.iter().filter(|number| !number.is_nan()).count();
    (strays * 9 <= found).then_some((strays, has_text, numbers))
}

pub(super) fn values(table: &Table, column: usize) -> impl Iterator<Item = Value<'_>> {
    (0..table.len()).map(move |row| table.value(row, column))
}

/// A value as text, unless it is null or blank.
pub(super) fn text(value: Value<'_>) -> Option<Cow<'_, str>> {
    match value {
        Value::Null => None,
        Value::Text(text) => Some(text.trim()).filter(|text| !text.is_empty()).map(Cow::Borrowed),
        other => Some(other.to_string().into()),
    }
}

fn is_code(text: &str) -> bool {
    text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(crate) fn number(text: &str, decimal: Decimal) -> Option<f64> {
    let text = text.trim().trim_matches(UNIT_SIGNS);
    // A currency sign may follow a minus sign or an accountant's bracket.
    let text = match text.split_at_checked(text.chars().next()?.len_utf8()) {
        Some((sign @ ("-" | "−" | "("), rest)) => format!("{sign}{}", rest.trim_start_matches(UNIT_SIGNS)).into(),
        _ => Cow::Borrowed(text),
    };
    decimal.parse(&text).filter(|number| number.is_finite())
}
