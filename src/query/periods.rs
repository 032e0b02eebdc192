//! Sorts rows into the frames of an animation.

use chrono::{Datelike, NaiveDate};
use rustc_hash::FxHashMap;

use super::columns::{numbers, text, values};
use super::dates::{self, DAY, calendar, midnight};
use crate::scale::{labels, round_step};
use crate::source::Table;
use crate::{Error, Result};

const MOST_PERIODS: i64 = 400;

/// Periods in order, and the rows that fall in each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Periods {
    /// What each period is called: its date, year or step.
    pub captions: Vec<String>,
    /// The period of each row that has one.
    pub of_row: Vec<Option<u32>>,
}

/// A period of the calendar, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Period {
    Day,
    Week,
    Month,
    Year,
}

impl Period {
    /// The first day of the one that holds an instant, counted from 1970.
    pub(crate) fn first_day(self, instant: i64) -> i32 {
        let unit = [ONE_DAY, WEEK, MONTH, YEAR][self as usize];
        unit.start(unit.index(instant)).div_euclid(DAY) as i32
    }
}

/// A length of time, and how its periods are captioned.
#[derive(Clone, Copy)]
struct Unit {
    length: Length,
    format: &'static str,
}

#[derive(Clone, Copy)]
enum Length {
    Seconds(i64),
    Months(i64),
}

const YEAR: Unit = Unit { length: Length::Months(12), format: "%Y" };
const MONTH: Unit = Unit { length: Length::Months(1), format: "%Y-%m" };
const WEEK: Unit = Unit { length: Length::Seconds(7 * DAY), format: "Week of %Y-%m-%d" };
const ONE_DAY: Unit = Unit { length: Length::Seconds(DAY), format: "%Y-%m-%d" };
/// From the shortest, each with whether it is only a last resort before the next.
const UNITS: [(Unit, bool); 9] = [
    (Unit { length: Length::Seconds(1), format: "%Y-%m-%d %H:%M:%S" }, false),
    (Unit { length: Length::Seconds(60), format: "%Y-%m-%d %H:%M" }, false),
    (Unit { length: Length::Seconds(600), format: "%Y-%m-%d %H:%M" }, true),
    (Unit { length: Length::Seconds(3600), format: "%Y-%m-%d %H:%M" }, false),
    (Unit { length: Length::Seconds(6 * 3600), format: "%Y-%m-%d %H:%M" }, true),
    (ONE_DAY, false),
    (WEEK, true),
    (MONTH, false),
    (YEAR, false),
];

/// Evenly spaced periods that hold the dates, years or steps of a column, the empty ones too. Other text gives a
/// period for each value, in the order of the rows.
pub fn periods(table: &Table, column: usize) -> Result<Periods> {
    let periods = match (dates::instants(table, column)?, numbers(table, column)) {
        (Some(instants), _) => of_instants(&instants),
        (_, Some(numbers)) => of_numbers(&numbers),
        _ => of_texts(table, column),
    };
    checked(periods, table, column, MOST_PERIODS as usize + 1)
}

/// A period for each different value of a column, in order.
pub(super) fn occurring(table: &Table, column: usize, most: usize) -> Result<Periods> {
    let periods = match (dates::instants(table, column)?, numbers(table, column)) {
        (Some(instants), _) => {
            let sorted = distinct(instants.iter().flatten().copied(), Ord::cmp);
            let unit = UNITS[resolution(&sorted)].0;
            let of_row = instants.iter().map(|at| Some(sorted.binary_search(at.as_ref()?).ok()? as u32)).collect();
            Periods {
                captions: sorted.iter().map(|at| calendar(*at).format(unit.format).to_string()).collect(),
                of_row,
            }
        }
        (_, Some(numbers)) => each_number(&numbers),
        _ => of_texts(table, column),
    };
    checked(periods, table, column, most)
}

fn checked(periods: Periods, table: &Table, column: usize, most: usize) -> Result<Periods> {
    let name = table.field(column).name;
    match periods.captions.len() {
        0 => Err(Error::Usage(format!("`{name}` has no values to animate by"))),
        count if count > most => {
            let is_odd = |caption: &&String| dates::span(caption).is_none();
            let example = periods.captions.iter().find(is_odd).unwrap_or(&periods.captions[0]);
            Err(Error::Usage(format!(
                "`{name}` has {count} different values, such as `{example:.40}`, and an animation takes {most} at most; \
                 dates must be written as YYYY-MM-DD"
            )))
        }
        _ => Ok(periods),
    }
}

fn distinct<T: PartialEq>(values: impl Iterator<Item = T>, order: impl Fn(&T, &T) -> std::cmp::Ordering) -> Vec<T> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable_by(order);
    values.dedup();
    values
}

/// The index of the longest unit that keeps the instants apart.
fn resolution(sorted: &[i64]) -> usize {
    let parts = |unit: &Unit| match sorted {
        [only] => unit.start(unit.index(*only)) == *only && matches!(unit.length, Length::Seconds(_)),
        _ => sorted.windows(2).all(|pair| unit.index(pair[0]) < unit.index(pair[1])),
    };
    UNITS.iter().rposition(|(unit, is_last_resort)| !is_last_resort && parts(unit)).unwrap_or(0)
}

pub(super) fn of_instants(instants: &[Option<i64>]) -> Periods {
    let sorted = distinct(instants.iter().flatten().copied(), Ord::cmp);
    let in_unit = |unit: Unit| {
        let steps = Steps::holding(sorted.iter().map(|instant| unit.index(*instant)))?;
        let caption = |index| calendar(unit.start(index)).format(unit.format).to_string();
        Some(steps.periods(instants.iter().map(|instant| instant.map(|at| unit.index(at))), caption))
    };
    UNITS[resolution(&sorted)..].iter().find_map(|(unit, _)| in_unit(*unit)).unwrap_or_else(|| {
        of_numbers(&instants.iter().map(|at| at.map_or(f64::NAN, |at| YEAR.index(at) as f64)).collect::<Vec<_>>())
    })
}

pub(super) fn of_numbers(numbers: &[f64]) -> Periods {
    let sorted = distinct(numbers.iter().copied().filter(|number| !number.is_nan()), f64::total_cmp);
    let whole = |number: &f64| (!number.is_nan()).then_some(*number as i64);
    let are_whole = sorted.iter().all(|number| number.fract() == 0.0 && number.abs() < 1e15);
    if let Some(steps) = Steps::holding(sorted.iter().filter_map(whole)).filter(|_| are_whole) {
        return steps.periods(numbers.iter().map(whole), |step| step.to_string());
    }
    if sorted.len() <= MOST_PERIODS as usize {
        return each_number(numbers);
    }
    let (low, high) = (sorted[0], sorted[sorted.len() - 1]);
    let width = round_step(high / 200.0 - low / 200.0);
    let bin = |number: &f64| whole(&(number / width).floor());
    let Some(steps) = Steps::holding(sorted.iter().filter_map(bin)) else { return each_number(numbers) };
    steps.periods(numbers.iter().map(bin), |bin| match [bin as f64 * width, (bin as f64 + 1.0) * width] {
        [start, end] if are_whole => format!("{start} to {}", end - 1.0),
        ends => labels(&ends).join(" to "),
    })
}

fn each_number(numbers: &[f64]) -> Periods {
    let sorted = distinct(numbers.iter().copied().filter(|number| !number.is_nan()), f64::total_cmp);
    let period = |number: &f64| (!number.is_nan()).then(|| sorted.partition_point(|other| other < number) as u32);
    Periods { captions: sorted.iter().map(f64::to_string).collect(), of_row: numbers.iter().map(period).collect() }
}

fn of_texts(table: &Table, column: usize) -> Periods {
    let (mut captions, mut known) = (Vec::new(), FxHashMap::default());
    let period = |value| {
        Some(*known.entry(text(value)?).or_insert_with_key(|text| {
            captions.push(text.to_string());
            captions.len() as u32 - 1
        }))
    };
    let of_row = values(table, column).map(period).collect();
    Periods { captions, of_row }
}

impl Unit {
    /// Weeks are counted from this Monday, and shorter units do not mind.
    const ORIGIN: i64 = 4 * DAY;

    fn index(self, instant: i64) -> i64 {
        match self.length {
            Length::Seconds(length) => (instant - Self::ORIGIN).div_euclid(length),
            Length::Months(length) => {
                let date = calendar(instant);
                (i64::from(date.year()) * 12 + i64::from(date.month0())).div_euclid(length)
            }
        }
    }

    fn start(self, index: i64) -> i64 {
        match self.length {
            Length::Seconds(length) => index * length + Self::ORIGIN,
            Length::Months(length) => {
                let (year, month) = ((index * length).div_euclid(12), (index * length).rem_euclid(12));
                NaiveDate::from_ymd_opt(year as i32, month as u32 + 1, 1).map_or(0, midnight)
            }
        }
    }
}

/// Evenly spaced whole numbers.
struct Steps {
    first: i64,
    stride: i64,
    count: i64,
}

impl Steps {
    /// The fewest that include some rising numbers, such as every tenth year for a census, unless those are too many.
    fn holding(mut sorted: impl Iterator<Item = i64>) -> Option<Self> {
        let first = sorted.next()?;
        let (mut stride, mut span) = (0, 0);
        for number in sorted {
            span = number.checked_sub(first)?;
            let mut rest = span;
            while rest != 0 {
                (stride, rest) = (rest, stride % rest);
            }
        }
        let stride = stride.max(1);
        (span / stride < MOST_PERIODS).then(|| Self { first, stride, count: span / stride + 1 })
    }

    fn periods(&self, rows: impl Iterator<Item = Option<i64>>, caption: impl Fn(i64) -> String) -> Periods {
        Periods {
            captions: (0..self.count).map(|step| caption(self.first + step * self.stride)).collect(),
            of_row: rows.map(|number| Some(((number? - self.first) / self.stride) as u32)).collect(),
        }
    }
}
