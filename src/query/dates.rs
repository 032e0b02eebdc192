//! Reads dates as the spans of time that they name, in seconds since 1970. A time without a zone is in UTC.

use std::borrow::Cow;
use std::ops::Range;

use chrono::{DateTime, Months, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::Whole;
use super::columns::{text, values};
use crate::source::vector::is_placeholder;
use crate::source::{Table, Value};
use crate::{Error, Result};

pub(crate) const DAY: i64 = 86_400;

/// Ways of writing a day that mean one thing everywhere.
const PLAIN: &[&str] = &["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d-%b-%Y", "%B %d, %Y", "%d.%m.%Y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"];
/// Ways of writing a time, and the seconds that each spans.
const TIMES: [(&str, i64); 4] = [("%H:%M:%S%.f", 1), ("%H:%M", 60), ("%I:%M:%S %p", 1), ("%I:%M %p", 60)];

/// The span of a year, quarter, month, day or time.
pub(crate) fn span(text: &str) -> Option<Range<i64>> {
    iso(text).or_else(|| day_or_time(text, PLAIN)).or_else(|| months(text))
}

/// Which comes first in a date such as `1/2/2024`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DayOrder {
    MonthFirst,
    DayFirst,
}

/// For each row that has a date, when that begins.
type Instants = Vec<Option<i64>>;

/// When each row's date begins, if the column holds dates as text, as `20240131`, or as Unix time.
pub(crate) fn instants(table: &Table, column: usize) -> Result<Option<Instants>> {
    instants_in(table, column, None)
}

/// The same for a batch of a file, which decides whether the day or the month comes first.
pub(crate) fn instants_in(table: &Table, column: usize, whole: Option<Whole>) -> Result<Option<Instants>> {
    instants_by(table, column, || whole?.day_order(table.field(column).name))
}

/// The same for a part of a file, which must hold dates, years or nothing. `order` is asked if they read both ways.
pub(crate) fn required_instants(
    table: &Table,
    column: usize,
    order: impl FnOnce() -> Option<DayOrder>,
) -> Result<Instants> {
    let year = |value: Value| Some(span(&text(value)?)?.start);
    let found = instants_by(table, column, order)?.or_else(|| read_all(table, column, &year));
    let present = || values(table, column).filter_map(text).filter(|text| !is_placeholder(text));
    let is_odd = |text: &&Cow<str>| {
        span(text).is_none() && [MONTH_FIRST, DAY_FIRST].iter().all(|formats| day_or_time(text, formats).is_none())
    };
    found.or_else(|| present().next().is_none().then(|| vec![None; table.len()])).ok_or_else(|| {
        let (name, texts) = (table.field(column).name, Vec::from_iter(present()));
        let example = texts.iter().find(is_odd).unwrap_or(&texts[0]);
        Error::Usage(format!("`{example:.40}` in `{name}` is not a date like the rest; write them as YYYY-MM-DD"))
    })
}

/// The one order in which a column's dates can be read, if only one can.
pub(crate) fn day_order(table: &Table, column: usize) -> Option<DayOrder> {
    match slashed(table, column) {
        [Some(_), None] => Some(DayOrder::MonthFirst),
        [None, Some(_)] => Some(DayOrder::DayFirst),
        _ => None,
    }
}

pub(super) fn instants_by(
    table: &Table,
    column: usize,
    order: impl FnOnce() -> Option<DayOrder>,
) -> Result<Option<Instants>> {
    let all = |read: &dyn Fn(Value) -> Option<i64>| read_all(table, column, read);
    let within =
        |value: Value, range: Range<f64>| value.as_number().filter(|at| range.contains(at)).map(|at| at as i64);
    let packed = |number: i64| {
        NaiveDate::from_ymd_opt((number / 10_000) as i32, (number / 100 % 100) as u32, (number % 100) as u32)
    };
    let found = read_written(table, column, &span)
        .or_else(|| all(&|value| within(value, 1e7..3e7).and_then(packed).map(midnight)))
        .or_else(|| all(&|value| within(value, 1e8..5e9)))
        .or_else(|| all(&|value| Some(within(value, 1e11..5e12)? / 1000)));
    if found.is_some() {
        return Ok(found);
    }
    match slashed(table, column) {
        [Some(first), Some(second)] if first != second => {
            let row = first.iter().zip(&second).position(|(a, b)| a != b).unwrap_or_default();
            let (name, example) = (table.field(column).name, table.value(row, column));
            order().map(|order| Some(if order == DayOrder::MonthFirst { first } else { second })).ok_or_else(|| {
                Error::Usage(format!(
                    "the dates in `{name}`, such as {example}, may have the day or the month first; write them as YYYY-MM-DD"
                ))
            })
        }
        [first, second] => Ok(first.or(second)),
    }
}

/// With the month first, and with the day first.
fn slashed(table: &Table, column: usize) -> [Option<Instants>; 2] {
    [MONTH_FIRST, DAY_FIRST].map(|formats| read_written(table, column, &|text| day_or_time(text, formats)))
}

fn read_written(table: &Table, column: usize, read: &dyn Fn(&str) -> Option<Range<i64>>) -> Option<Instants> {
    read_all(table, column, &|value| if let Value::Text(text) = value { Some(read(text.trim())?.start) } else { None })
}

/// There is nothing unless some rows have a value and each of those can be read.
fn read_all(table: &Table, column: usize, read: &dyn Fn(Value) -> Option<i64>) -> Option<Instants> {
    let mut last = (Value::Null, None);
    let instant = |value| {
        if value != last.0 {
            let is_missing = || text(value).is_none_or(|text| is_placeholder(&text));
            last = (value, read(value).map(Some).or_else(|| is_missing().then_some(None))?);
        }
        Some(last.1)
    };
    let instants: Option<Vec<_>> = values(table, column).map(instant).collect();
    instants.filter(|instants| instants.iter().any(Option::is_some))
}

/// Reads `2024-01-31`, perhaps with `T12:30:00` and a `Z`, without the general parser's cost.
fn iso(text: &str) -> Option<Range<i64>> {
    let number = |range: Range<usize>, before: &[u8]| {
        let mut digits = text.as_bytes().get(range.clone())?.iter().map(|byte| char::from(*byte).to_digit(10));
        let follows = range.start == 0 || before.contains(&text.as_bytes()[range.start - 1]);
        digits.try_fold(0, |number, digit| Some(number * 10 + digit?)).filter(|_| follows)
    };
    let day = midnight(NaiveDate::from_ymd_opt(number(0..4, b"")? as i32, number(5..7, b"-")?, number(8..10, b"-")?)?);
    if text.len() == 10 {
        return Some(day..day + DAY);
    }
    let time = NaiveTime::from_hms_opt(number(11..13, b"T ")?, number(14..16, b":")?, number(17..19, b":")?)?;
    let (start, rest) = (day + i64::from(time.num_seconds_from_midnight()), text[19..].trim_end_matches('Z'));
    let is_fraction = rest.strip_prefix('.').is_some_and(|digits| digits.parse::<u32>().is_ok());
    (rest.is_empty() || is_fraction).then_some(start..start + 1)
}

pub(crate) fn midnight(day: NaiveDate) -> i64 {
    day.and_time(NaiveTime::MIN).and_utc().timestamp()
}

pub(crate) fn calendar(instant: i64) -> NaiveDateTime {
    DateTime::from_timestamp(instant, 0).unwrap_or_default().naive_utc()
}

fn day_or_time(text: &str, formats: &[&str]) -> Option<Range<i64>> {
    // `%Y` would read 24 as a year of antiquity.
    let numbers = text.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let has_century = numbers.take(3).any(|digits| digits.len() == 4);
    let mut formats = formats.iter().filter(|format| format.contains("%Y") == has_century);
    let (day, rest) = formats.find_map(|format| NaiveDate::parse_and_remainder(text, format).ok())?;
    if rest.is_empty() {
        return Some(midnight(day)..midnight(day) + DAY);
    }
    let rest = rest.strip_prefix(['T', ' '])?;
    TIMES.into_iter().find_map(|(format, length)| {
        let (time, zone) = NaiveTime::parse_and_remainder(rest, format).ok()?;
        let start = day.and_time(time).and_utc().timestamp() - offset(zone.trim())?;
        Some(start..start + length)
    })
}

/// The seconds by which a zone such as `+05:30` is ahead of UTC.
fn offset(zone: &str) -> Option<i64> {
    if ["", "Z", "UTC", "GMT"].contains(&zone) {
        return Some(0);
    }
    let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let number = i64::from(digits.parse::<u16>().ok()?) * if digits.len() <= 2 { 100 } else { 1 };
    Some((number / 100 * 3600 + number % 100 * 60) * if zone.starts_with('-') { -1 } else { 1 })
}

/// Reads `2024`, `2024-03`, `2024M03`, `March 2024` and `2024-Q1`.
fn months(text: &str) -> Option<Range<i64>> {
    let (first, count) = match text.split_at_checked(4).and_then(|(year, rest)| Some((year.parse::<u16>().ok()?, rest)))
    {
        Some((year, rest)) => {
            let part = rest.strip_prefix(['-', '/', ' ']).unwrap_or(rest);
            let (month, count) = match (part.strip_prefix('Q'), part.strip_prefix('M')) {
                _ if rest.is_empty() => (1, 12),
                (Some(quarter), _) => (u32::from(quarter.parse::<u8>().ok()?.checked_sub(1)?) * 3 + 1, 3),
                (_, Some(month)) => (month.parse().ok()?, 1),
                _ => (part.parse().ok().filter(|_| part != rest)?, 1),
            };
            (NaiveDate::from_ymd_opt(year.into(), month, 1)?, count)
        }
        None => (calendar(day_or_time(&format!("1 {text}"), &["%d %B %Y"])?.start).date(), 1),
    };
    Some(midnight(first)..midnight(first.checked_add_months(Months::new(count))?))
}
