//! Reads points, and keeps those that pass with their periods.

use std::path::Path;
use std::sync::Arc;

use super::Options;
use super::job::Omitted;
use super::runs::UNDATED;
use crate::query::{self, Answers, Period, Whole, dates};
use crate::scene::Input;
use crate::source::vector::{self, Batch, Chunk, Records, Stream};
use crate::source::{Shape, Table, tiles};
use crate::{Error, Result};

const CHUNK_BYTES: u64 = 16 << 20;
/// More inputs than this are not held open.
const MOST_KEPT: usize = 32;

/// One input.
pub(super) struct Points {
    pub input: Input,
    /// Those that are read, if not all.
    fields: Option<Vec<String>>,
    kept: Option<Arc<Stream>>,
    answers: Answers,
}

/// Places, and the period of each.
#[derive(Default)]
pub(super) struct Dated {
    pub places: Vec<[f64; 2]>,
    pub periods: Vec<i32>,
}

impl Points {
    pub fn open(input: Input, options: &Options) -> Result<Self> {
        let mut points = Self { input, fields: None, kept: None, answers: Answers::default() };
        let Some(whole) = points.stream(options)? else { return Ok(points) };
        if !points.is_lasting() {
            return Ok(Self { kept: Some(whole), ..points });
        }
        // A bare word of a filter may be a field or a value.
        let is_field = |name: &str| whole.fields().any(|field| field.name.to_lowercase() == name.to_lowercase());
        let names = options.r#where.iter().flat_map(|filter| filter.names());
        let names = names.filter(|(name, must)| *must || is_field(name)).map(|(name, _)| name);
        let mut fields = Vec::from_iter(names.chain(options.time.clone()));
        fields.sort();
        fields.dedup();
        drop(whole);
        points.fields = Some(fields);
        // The file has just been opened, so only a name can be at fault.
        let stream = points.stream(options).map_err(|error| Error::Usage(error.to_string()))?;
        Ok(Self { kept: stream.filter(|_| options.inputs.len() <= MOST_KEPT), ..points })
    }

    /// Built-in data and archives of tiles have none, and are read whole.
    fn stream(&self, options: &Options) -> Result<Option<Arc<Stream>>> {
        match &self.input {
            Input::File { path, layer } if self.kept.is_none() && !tiles::reads(path) => {
                let Options { crs, lon, lat, skip_bad, .. } = options.clone();
                let options = vector::Options { layer: layer.clone(), crs, lon, lat, skip_bad };
                Stream::open(path, &options, self.fields.as_deref()).map(|stream| Some(stream.into()))
            }
            _ => Ok(self.kept.clone()),
        }
    }

    /// Whether it can be read more than once, as a pipe cannot.
    pub fn is_lasting(&self) -> bool {
        self.input.path().is_none_or(|path| path != Path::new("-") && path.is_file() || crate::storage::is_remote(path))
    }

    pub fn chunks(&self, options: &Options) -> Result<Vec<Option<Chunk>>> {
        let Some(stream) = self.stream(options)? else { return Ok(vec![None]) };
        Ok(stream.chunks(CHUNK_BYTES)?.into_iter().map(Some).collect())
    }

    fn batches(
        &self,
        chunk: Option<&Chunk>,
        options: &Options,
        take: &mut dyn FnMut(Batch, Option<Whole>) -> Result<()>,
    ) -> Result<()> {
        if let Some((stream, chunk)) = self.stream(options)?.zip(chunk) {
            return stream.read(chunk, &mut |batch| take(batch, Some(Whole(&stream, &self.answers))));
        }
        let features = self.input.read_vector(&options.reading())?.features;
        take(Batch { records: Records::Features(features), rejected: Vec::new() }, None)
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
        self.batches(chunk, options, &mut |Batch { records, rejected }, whole| {
            rejected.iter().for_each(|record| omitted.reject(&self.input, record));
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
        let in_input = |error: Error| Error::Usage(format!("{}: {error}", self.input));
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
