//! The periods of an animation, for records that stream past and cannot be held.

use std::collections::HashSet;

use super::dates::{self, DAY};
use super::periods::{self, Periods};
use super::{Whole, numbers_in};
use crate::source::Table;
use crate::{Error, Result};

const MOST_TIMES: usize = 100_000;
/// Dates that are too many to keep are rounded down to the next of these seconds. Their periods are then far longer.
const ROUNDINGS: [i64; 4] = [1, 60, 3600, DAY];

/// What a column's times are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    /// Seconds from 1970.
    Dates,
    Numbers,
}

impl Clock {
    /// The time of each row, or NaN. There is no clock if no row has one.
    pub fn read(table: &Table, column: usize, whole: Option<Whole>) -> Result<(Option<Self>, Vec<f64>)> {
        match dates::instants_in(table, column, whole)? {
            Some(instants) => {
                Ok((Some(Self::Dates), instants.iter().map(|at| at.map_or(f64::NAN, |at| at as f64)).collect()))
            }
            None => {
                let name = table.field(column).name;
                let refusal =
                    || Error::Usage(format!("a plot is animated by dates or numbers, and `{name}` holds other text"));
                let numbers = numbers_in(table, column, whole).ok_or_else(refusal)?;
                Ok((numbers.iter().any(|number| number.is_finite()).then_some(Self::Numbers), numbers))
            }
        }
    }
}

/// The times that have been seen.
#[derive(Default)]
pub(crate) struct Calendar {
    clock: Option<Clock>,
    /// By their bits.
    times: HashSet<u64>,
    /// An index into [`ROUNDINGS`].
    rounding: usize,
}

/// Periods in order.
pub(crate) struct Spans {
    pub captions: Vec<String>,
    /// The earliest time in each period or a later one, and then an end for them all.
    starts: Vec<f64>,
}

impl Calendar {
    pub fn add(&mut self, clock: Option<Clock>, times: impl Iterator<Item = f64>) -> Result<()> {
        if self.clock.zip(clock).is_some_and(|(known, new)| known != new) {
            return Err(Error::Usage("--animate-by: some records have dates and others numbers".into()));
        }
        self.clock = self.clock.or(clock);
        self.insert(times);
        while self.times.len() > MOST_TIMES {
            if self.clock != Some(Clock::Dates) || self.rounding + 1 == ROUNDINGS.len() {
                return Err(Error::Usage(format!("--animate-by: the field has over {MOST_TIMES} different values")));
            }
            self.round_to(self.rounding + 1);
        }
        Ok(())
    }

    pub fn merge(&mut self, other: Self) -> Result<()> {
        if other.rounding > self.rounding {
            self.round_to(other.rounding);
        }
        self.add(other.clock, other.times.into_iter().map(f64::from_bits))
    }

    fn insert(&mut self, times: impl Iterator<Item = f64>) {
        let (is_rounded, step) = (self.rounding > 0, ROUNDINGS[self.rounding] as f64);
        // Adding zero makes one of the two zeros.
        self.times.extend(
            times.map(|time| if is_rounded { (time / step).floor() * step } else { time + 0.0 }).map(f64::to_bits),
        );
    }

    fn round_to(&mut self, rounding: usize) {
        self.rounding = rounding;
        let times = std::mem::take(&mut self.times);
        self.insert(times.into_iter().map(f64::from_bits));
    }

    /// The periods that [`periods`](super::periods) would find in all the records.
    pub fn spans(&self, field: &str) -> Result<Spans> {
        let times: Vec<_> = self.times.iter().copied().map(f64::from_bits).collect();
        let Periods { captions, of_row } = match self.clock {
            Some(Clock::Dates) => periods::of_instants(&Vec::from_iter(times.iter().map(|&time| Some(time as i64)))),
            Some(Clock::Numbers) => periods::of_numbers(&times),
            None => return Err(Error::Usage(format!("`{field}` has no values to animate by"))),
        };
        let mut starts = vec![f64::MAX; captions.len() + 1];
        for (time, period) in times.into_iter().zip(of_row).filter_map(|(time, period)| Some((time, period? as usize)))
        {
            starts[period] = starts[period].min(time);
        }
        (1..starts.len()).rev().for_each(|period| starts[period - 1] = starts[period - 1].min(starts[period]));
        Ok(Spans { captions, starts })
    }
}

impl Spans {
    /// A period holds the times from the first of these until before the second.
    pub fn span(&self, period: usize) -> [f64; 2] {
        [self.starts[period], self.starts[period + 1]]
    }
}
