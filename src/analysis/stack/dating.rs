//! When each layer of a stack was measured.

use std::path::Path;

use chrono::{Datelike, Months, NaiveDate};
use serde::{Deserialize, Serialize};

use super::names;
use crate::error::InFile;
use crate::query::dates::{self, DAY, calendar, midnight};
use crate::source::raster::Measurements;
use crate::source::{TableBuilder, Value};
use crate::storage::shown;
use crate::{Error, Result};

const MOST_LIST_BYTES: u64 = 16 << 20;

/// The dates of a stack's steps, in place of those that its files give.
#[derive(clap::Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(about = None, long_about = None, next_help_heading = "Dates of rasters")]
pub struct Dating {
    /// A date or a number for each step, in the order given: with commas between, or as a file with one on each line
    #[arg(long, value_name = "LIST|FILE", allow_hyphen_values = true, conflicts_with = "start")]
    pub dates: Option<String>,
    /// The date of the first step, when they are evenly spaced
    #[arg(long, value_name = "DATE", requires = "every")]
    pub start: Option<String>,
    /// The time from one step to the next, such as 6h, 16d, 1w, 1m or 1y
    #[arg(long, value_name = "SPAN", requires = "start")]
    pub every: Option<String>,
}

/// One for each layer of each file, in order.
pub(super) enum Times {
    /// In seconds since 1970.
    Instants(Vec<i64>),
    Numbers(Vec<f64>),
}

impl Dating {
    /// Replaces the name of a file of dates with its text, which then travels with the job.
    pub(crate) fn settle(&mut self) -> Result<()> {
        if let Some(path) = self.dates.as_deref().map(Path::new).filter(|path| path.is_file()) {
            if path.metadata().in_file(path)?.len() > MOST_LIST_BYTES {
                return Err(Error::file(path, "it is too long for a list of dates, of which each line holds one"));
            }
            self.dates = Some(encoding_rs::UTF_8.decode(&std::fs::read(path).in_file(path)?).0.into_owned());
        }
        Ok(())
    }

    pub(super) fn times(&self, files: &[Measurements]) -> Result<Times> {
        let count = files.iter().map(|file| file.captions().len()).sum();
        match (&self.dates, &self.start, &self.every) {
            (Some(list), None, None) => listed(list, count).map_err(|cause| Error::Usage(format!("--dates: {cause}"))),
            (None, Some(start), Some(every)) => spaced(start, every, count).map(Times::Instants),
            (None, None, None) => own(files),
            _ => Err(Error::Usage("give either --dates, or both --start and --every".into())),
        }
    }
}

fn listed(list: &str, count: usize) -> Result<Times, String> {
    let tidy = |entry| str::trim_matches(entry, |letter: char| letter.is_whitespace() || "\"',;".contains(letter));
    let breaks: &[char] = if list.trim().contains(['\n', '\r']) { &['\n', '\r'] } else { &[',', ';'] };
    let entries = Vec::from_iter(list.split(breaks).map(tidy).filter(|entry| !entry.is_empty()));
    let is_heading = |entry: &&&str| !entry.contains(|letter: char| letter.is_ascii_digit());
    let entries = &entries[entries.iter().take_while(is_heading).count()..];
    if entries.len() != count {
        let hint = if entries.len() < 2 { "; if it names a file, there is no such file" } else { "" };
        return Err(format!("it lists {} dates, and the stack has {count} steps{hint}", entries.len()));
    }
    let numbers: Option<Vec<_>> = entries.iter().map(|entry| Value::parse_number(entry)).collect();
    let texts = Vec::from_iter(entries.iter().map(|entry| Value::Text(entry)));
    for values in [Some(&texts), numbers.as_ref()].into_iter().flatten() {
        let mut table = TableBuilder::default();
        (0..).zip(values).for_each(|(row, value)| table.column("the list").set(row, *value));
        let instants = dates::instants(&table.finish(count), 0).map_err(|cause| cause.to_string())?;
        if let Some(instants) = instants.and_then(|instants| instants.into_iter().collect()) {
            return Ok(Times::Instants(instants));
        }
    }
    let is_serial = |number: &Value| number.as_number().is_some_and(|days| (20e3..70e3).contains(&days));
    if numbers.as_ref().is_some_and(|numbers| numbers.iter().all(is_serial)) {
        return Err(format!("`{}` may be a spreadsheet's count of days; write the dates as YYYY-MM-DD", entries[0]));
    }
    let are_days_of_years = entries.iter().all(|entry| entry.len() == 7 && !entry.contains('.'));
    let named = names::instants(entries).filter(|_| numbers.is_none() || are_days_of_years).map(Times::Instants);
    let numbers = numbers.map(|numbers| Times::Numbers(numbers.into_iter().filter_map(Value::as_number).collect()));
    named.or(numbers).ok_or_else(|| {
        let odd = entries.iter().find(|entry| dates::span(entry).is_none()).unwrap_or(&entries[0]);
        format!("`{odd:.40}` is not a date; write them all as YYYY-MM-DD")
    })
}

fn spaced(start: &str, every: &str, count: usize) -> Result<Vec<i64>> {
    let first = dates::span(start.trim()).map(|span| span.start);
    let first =
        first.ok_or_else(|| Error::Usage(format!("--start: `{start}` is not a date; write it as YYYY-MM-DD")))?;
    let (number, unit) = every.split_at(every.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(every.len()));
    let number = if number.is_empty() { Some(1) } else { number.parse::<u16>().ok().filter(|number| *number > 0) };
    let later = |step: u32| {
        let units = u32::from(number?).checked_mul(step)?;
        let months = |months| Some(calendar(first).checked_add_months(Months::new(months))?.and_utc().timestamp());
        match unit.trim().trim_end_matches('s') {
            "h" | "hour" => Some(first + i64::from(units) * 3600),
            "d" | "day" => Some(first + i64::from(units) * DAY),
            "w" | "week" => Some(first + i64::from(units) * 7 * DAY),
            "m" | "month" => months(units),
            "y" | "year" => months(units.checked_mul(12)?),
            _ => None,
        }
    };
    let instants = (0..count as u32).map(later).collect::<Option<_>>();
    instants.ok_or_else(|| Error::Usage(format!("--every: `{every}` is not a span such as 6h, 16d, 1w, 1m or 1y")))
}

/// From NetCDF's times or the bands' descriptions, or else the files' names. One file may go without.
fn own(files: &[Measurements]) -> Result<Times> {
    let captions: Option<Vec<_>> = files.iter().flat_map(Measurements::captions).collect();
    let by_caption = captions.and_then(|captions| {
        let written: Option<Vec<_>> = captions.iter().map(|caption| Some(dates::span(caption)?.start)).collect();
        // Bands that are called 1000, 2000 and so on are not known to be years.
        let are_numbers = captions.iter().all(|caption| caption.parse::<f64>().is_ok());
        let written = written.filter(|all| !are_numbers && (all.len() == 1 || all.iter().any(|at| *at != all[0])));
        written.or_else(|| of_model_calendar(&captions)).or_else(|| names::instants(&captions))
    });
    let several = files.iter().find(|file| file.captions().len() > 1);
    let paths = Vec::from_iter(files.iter().map(|file| shown(file.path())));
    let stems = Vec::from_iter(paths.iter().map(|path| path.file_stem().unwrap_or_default().to_string_lossy()));
    let paths = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy()));
    let by_name = || {
        // Products such as Sentinel's have a dated folder for each day's files.
        [&stems, &paths].into_iter().find_map(|names| names::instants(&Vec::from_iter(names.iter().map(AsRef::as_ref))))
    };
    let instants = match (by_caption, several) {
        (Some(instants), _) => instants,
        (None, Some(file)) if files.len() == 1 => {
            return Ok(Times::Numbers((1..=file.captions().len()).map(|step| step as f64).collect()));
        }
        (None, Some(file)) => {
            let (path, bands) = (shown(file.path()).display().to_string(), file.captions().len());
            return Err(Error::Usage(format!(
                "{path} has {bands} bands and no dates; give --band, or --dates for all"
            )));
        }
        (None, None) => by_name().ok_or_else(|| {
            Error::Usage(format!(
                "the names of the files, such as {}, hold no dates like 2024-03-31 or 2024091; \
                 give --dates, or --start and --every",
                stems[0]
            ))
        })?,
    };
    let owners = files.iter().flat_map(|file| file.captions().map(|_| shown(file.path()).display().to_string()));
    let mut sorted = Vec::from_iter(instants.iter().zip(owners));
    sorted.sort_by_key(|(instant, _)| **instant);
    match sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some([(instant, one), (_, other)]) => Err(Error::Usage(format!(
            "two steps, in {one} and {other}, both seem to be of {}; leave one out, or give --dates",
            calendar(**instant)
        ))),
        _ => Ok(Times::Instants(instants)),
    }
}

/// Climate models have twelve months of thirty days, or a 29th of February every year. Each day takes its share of
/// the true year.
fn of_model_calendar(captions: &[&str]) -> Option<Vec<i64>> {
    let read = |caption: &&str| {
        let (day, time) = caption.split_once('T').unwrap_or((caption, "00:00"));
        let numbers: Vec<u16> = day.split('-').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let [year, month @ 1..=12, day @ 1..=31] = numbers[..] else { return None };
        Some((year, month, day, dates::span(&format!("1970-01-01T{time}"))?.start))
    };
    let days: Vec<_> = captions.iter().map(read).collect::<Option<_>>()?;
    let is_even = days.iter().all(|&(_, _, day, _)| day <= 30);
    let instant = |&(year, month, day, seconds): &(u16, u16, u16, i64)| {
        let (before, length) = match is_even {
            true => (u32::from((month - 1) * 30 + day - 1), 360),
            false => (NaiveDate::from_ymd_opt(2000, month.into(), day.into())?.ordinal0(), 366),
        };
        let [start, end] = [0, 1].map(|more| NaiveDate::from_yo_opt(i32::from(year) + more, 1).map(midnight));
        Some(start? + (i64::from(before) * DAY + seconds) * ((end? - start?) / DAY) / length)
    };
    let instants: Vec<_> = days.iter().map(instant).collect::<Option<_>>()?;
    instants.iter().any(|instant| *instant != instants[0]).then_some(instants)
}
