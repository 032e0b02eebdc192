//! Reads points, and keeps those that pass with their periods.

use super::Options;
use super::job::Omitted;
use super::runs::UNDATED;
use crate::query::{self, Period, Whole, dates};
use crate::scene::{Input, Reader, Reading};
use crate::source::vector::{Chunk, Records};
use crate::source::{Shape, Table};
use crate::{Error, Result};

/// One input.
pub(super) struct Points(Reader);

/// Places, and the period of each.
#[derive(Default)]
pub(super) struct Dated {
    pub places: Vec<[f64; 2]>,
    pub periods: Vec<i32>,
}

impl Points {
    pub fn open_all(inputs: Vec<Input>, options: &Options) -> Result<Vec<Self>> {
        let reading = Reading { r#where: options.r#where.clone(), ..options.reading() };
        Ok(Reader::open_all(inputs, &reading, options.time.as_slice())?.into_iter().map(Self).collect())
    }

    pub fn is_lasting(&self) -> bool {
        self.0.input.is_lasting()
    }

    pub fn chunks(&self) -> Result<Vec<Option<Chunk>>> {
        self.0.chunks(Reader::CHUNK_BYTES)
    }

    /// Passes on a chunk's points, at least `least` at a time until the last.
    pub fn read(
        &self,
        chunk: Option<&Chunk>,
        options: &Options,
        least: usize,
        mut take: impl FnMut(&Dated) -> Result<()>,
    ) -> Result<Omitted> {
        let (mut held, mut omitted) = (Dated::default(), Omitted::default());
        omitted.damage = self.0.read(chunk, &mut |records, whole| {
            omitted.unplaced += self.select(&records, whole, options, &mut held)?;
            if held.places.len() >= least {
                take(&held)?;
                held.places.clear();
                held.periods.clear();
            }
            Ok(())
        })?;
        take(&held).map(|()| omitted)
    }

    /// Adds the points that pass, and gives the number of records that pass but have no place.
    fn select(&self, records: &Records, whole: Option<Whole>, options: &Options, held: &mut Dated) -> Result<u64> {
        let table = records.table();
        let in_input = |error: Error| Error::Usage(format!("{}: {error}", self.0.input));
        let passing =
            options.r#where.as_ref().map(|filter| filter.rows_in(table, whole)).transpose().map_err(in_input)?;
        let passes = |row: usize| passing.as_ref().is_none_or(|passing| passing[row]);
        let dating = options.time.as_deref().zip(options.period).filter(|_| !table.is_empty());
        let periods = dating.map(|(field, period)| periods(table, whole, field, period)).transpose();
        let periods = periods.map_err(|cause| in_input(Error::Usage(format!("--time: {cause}"))))?;
        let mut add = |row: usize, place: &[f64; 2]| {
            if passes(row) {
                held.places.push(*place);
                held.periods.push(periods.as_ref().map_or(UNDATED, |periods| periods[row]));
            }
        };
        let features = match records {
            Records::Features(features) => features,
            Records::Points { positions, .. } => {
                positions.iter().enumerate().for_each(|(row, place)| add(row, place));
                return Ok(0);
            }
        };
        let mut is_unplaced = Vec::from_iter((0..table.len()).map(passes));
        for part in features.parts.iter().filter(|part| passes(part.feature as usize)) {
            if part.shape != Shape::Points {
                let cause = "it holds lines or polygons, and only points are counted; regions go after --by";
                return Err(in_input(Error::Usage(cause.into())));
            }
            features.coordinates[part.range.clone()].iter().for_each(|place| add(part.feature as usize, place));
            is_unplaced[part.feature as usize] &= part.range.is_empty();
        }
        Ok(is_unplaced.into_iter().map(u64::from).sum())
    }
}

fn periods(table: &Table, whole: Option<Whole>, field: &str, period: Period) -> Result<Vec<i32>> {
    let column = query::column(table, field)?;
    let instants = dates::required_instants(table, column, || whole?.day_order(field))?;
    let mut last = (None, UNDATED);
    let first_day = |instant: Option<i64>| {
        let day = instant.map(|instant| instant.div_euclid(dates::DAY));
        if day != last.0 {
            last = (day, instant.map_or(UNDATED, |instant| period.first_day(instant)));
        }
        last.1
    };
    Ok(instants.into_iter().map(first_day).collect())
}
