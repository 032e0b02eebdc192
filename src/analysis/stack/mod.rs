//! Rasters of one grid, as steps in time.

mod dating;
mod names;

use std::ops::Range;
use std::path::{Path, PathBuf};

use chrono::{Datelike, NaiveDate};
use glam::UVec2;
use rayon::prelude::*;

pub use self::dating::Dating;
use self::dating::Times;
use crate::query::dates::{DAY, calendar, midnight};
use crate::scene::{Input, Reading};
use crate::source::raster::{Coding, Measurements, Rectangle, Take};
use crate::storage::shown;
use crate::{Error, Result};

const SECONDS_A_YEAR: f64 = 365.25 * DAY as f64;
/// Less is not worth the opening of each file.
const LEAST_PIECE: usize = 1 << 17;
const MOST_BLOCK: u32 = 1 << 21;
const LEAST_BLOCK: u32 = 1 << 18;
const TILE_SIDE: u32 = 256;

/// When one raster of a stack was measured.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// Since the first step: in years of 365.25 days, or in the steps' own numbers if they have no dates.
    pub time: f64,
    /// Its date as a decimal year, such as 2024.5 for the middle of 2024, or else its number.
    pub stamp: f64,
    /// Its date in ISO 8601, with the time unless that is midnight.
    pub date: Option<String>,
    /// In seconds since 1970.
    pub(super) instant: Option<i64>,
}

pub(super) struct Stack {
    files: Vec<Measurements>,
    /// From the earliest.
    pub steps: Vec<Step>,
    /// The file and the layer of each step.
    layers: Vec<(usize, usize)>,
    /// The largest rectangle that any file decodes whole.
    chunk: UVec2,
}

/// Opens the raster that an argument such as `rain.nc#pr` names.
pub(super) fn open_raster(argument: &Path, reading: &Reading) -> Result<Measurements> {
    let input = Input::from_argument(argument)?;
    match (input.is_raster()?, input.path()) {
        (true, Some(path)) => Measurements::open(path, &input.raster_options(reading)),
        _ => Err(Error::Usage(format!("{input} is not a raster of measurements"))),
    }
}

/// The same for one that must have a single layer. `option` chooses that.
pub(super) fn open_layer(argument: &Path, reading: &Reading, option: &str) -> Result<Measurements> {
    let raster = open_raster(argument, reading)?;
    let count = raster.captions().len();
    match count {
        1 => Ok(raster),
        count => Err(Error::Usage(format!("{} has {count} bands or steps; give {option}", shown(argument).display()))),
    }
}

impl Stack {
    pub fn open(arguments: &[PathBuf], reading: &Reading, dating: &Dating) -> Result<Self> {
        let files = Vec::from_par_iter(arguments.par_iter().map(|argument| open_raster(argument, reading)));
        let files = files.into_iter().collect::<Result<Vec<_>>>()?;
        let first = files.first().ok_or_else(|| Error::Usage("name the rasters of the stack".into()))?;
        if let Some(other) = files[1..].iter().find(|file| !file.shares_grid_with(first)) {
            let [own, wanted] = [other, first].map(|file| format!("{} x {}", file.size().x, file.size().y));
            let cause = format!(
                "its {own} pixels do not lie on the {wanted} of {}; resample it to that grid first",
                shown(first.path()).display()
            );
            return Err(Error::file(other.path(), cause));
        }
        let steps: Vec<_> = match dating.times(&files)? {
            Times::Instants(instants) => instants.into_iter().map(Step::at).collect(),
            Times::Numbers(numbers) => numbers.into_iter().map(Step::numbered).collect(),
        };
        let layers = files.iter().enumerate().flat_map(|(at, file)| (0..file.captions().len()).map(move |to| (at, to)));
        let mut steps = Vec::from_iter(steps.into_iter().zip(layers));
        steps.sort_by(|a, b| a.0.time.total_cmp(&b.0.time));
        let (mut steps, layers): (Vec<_>, _) = steps.into_iter().unzip();
        let start = steps.first().map_or(0.0, |step| step.time);
        steps.iter_mut().for_each(|step| step.time -= start);
        Ok(Self { chunk: files.iter().map(Measurements::chunk).fold(UVec2::ONE, UVec2::max), files, steps, layers })
    }

    /// Of a raster that has one layer.
    pub fn of_one(raster: Measurements) -> Self {
        Self { chunk: raster.chunk(), files: vec![raster], steps: vec![Step::numbered(0.0)], layers: vec![(0, 0)] }
    }

    /// It answers for the size and place of every step.
    pub fn grid(&self) -> &Measurements {
        &self.files[0]
    }

    /// How it can be read as codes, if every step can be read in the same way.
    pub fn coding(&self) -> Option<Coding> {
        self.files.iter().flat_map(Measurements::codings).reduce(|all, own| all.filter(|_| own == all))?
    }

    /// The size of an output's tiles. They are low where the stack is stored in very wide strips.
    pub fn tile(&self) -> UVec2 {
        UVec2::new(TILE_SIDE, 1 << (MOST_BLOCK / self.chunk.x).clamp(16, TILE_SIDE).ilog2())
    }

    /// The size of a task's pixels: whole tiles, and if it can be, whole chunks.
    fn block_size(&self) -> UVec2 {
        let (chunk, tile) = (self.chunk, self.tile());
        let width = chunk.x.min(MOST_BLOCK / tile.y).next_multiple_of(tile.x);
        let height = chunk.y.next_multiple_of(tile.y).min((MOST_BLOCK / width / tile.y).max(1) * tile.y);
        let across = (LEAST_BLOCK / (width * height)).clamp(1, self.grid().size().x.div_ceil(width));
        UVec2::new(width * across, height * (LEAST_BLOCK / (width * across * height)).max(1))
    }

    /// Their columns and rows.
    fn grid_of_blocks(&self) -> Rectangle {
        Rectangle::of((self.grid().size() - 1) / self.block_size() + 1)
    }

    /// How many there are.
    pub fn blocks(&self) -> u32 {
        self.grid_of_blocks().area() as u32
    }

    pub fn block(&self, number: u32) -> Rectangle {
        Rectangle::of(self.grid().size()).part_in(self.grid_of_blocks().pixel_at(number as usize), self.block_size())
    }

    /// Divides a block into the rectangles that are read at once, so that no chunk is decoded twice.
    pub fn pieces(&self, block: Rectangle) -> impl Iterator<Item = Rectangle> {
        let chunk = self.chunk;
        let chunks = (LEAST_PIECE / Rectangle::of(chunk).area()).max(1) as u32;
        let across = chunks.min(block.size.x.div_ceil(chunk.x));
        self.grid().pieces(block, chunk * UVec2::new(across, chunks / across))
    }

    /// Divides the steps into runs of `most`, or of more where fewer would decode the same bands twice.
    pub fn groups(&self, most: usize) -> Vec<Range<usize>> {
        let mut groups: Vec<Range<usize>> = Vec::new();
        for (step, (file, _)) in self.layers.iter().enumerate() {
            let is_tied = || self.layers[step - 1].0 == *file && self.files[*file].is_interleaved();
            match groups.last_mut() {
                Some(group) if group.len() < most || is_tied() => group.end += 1,
                _ => groups.push(step..step + 1),
            }
        }
        groups
    }

    /// Replaces `planes` with the values of each of some steps in a rectangle.
    pub fn read_planes(&self, steps: Range<usize>, pixels: Rectangle, planes: &mut Vec<f64>) -> Result<()> {
        planes.resize(steps.len() * pixels.area(), 0.0);
        self.read(steps.clone(), pixels, &mut |step, pixel, run| {
            planes[(step - steps.start) * pixels.area() + pixel..][..run.length].copy_from_slice(run.values());
        })
    }

    /// Passes on every value of some steps in a rectangle, each with the number of its step.
    pub fn read(&self, steps: Range<usize>, pixels: Rectangle, take: &mut Take) -> Result<()> {
        let mut layers = Vec::from_iter(steps.map(|step| (self.layers[step], step)));
        layers.sort_unstable();
        let follows = |((a, one), _): &((usize, usize), usize), (next, _): &(_, usize)| (*a, one + 1) == *next;
        layers.chunk_by(follows).try_for_each(|run| {
            let (file, first) = run[0].0;
            let layers = first..first + run.len();
            self.files[file].read(layers, pixels, &mut |layer, pixel, values| take(run[layer - first].1, pixel, values))
        })
    }
}

impl Step {
    fn at(instant: i64) -> Self {
        let (date, year) = (calendar(instant), calendar(instant).year());
        let [start, end] = [year, year + 1].map(|year| NaiveDate::from_yo_opt(year, 1).map_or(0, midnight));
        let format = if instant % DAY == 0 { "%Y-%m-%d" } else { "%Y-%m-%dT%H:%M:%S" };
        Self {
            time: instant as f64 / SECONDS_A_YEAR,
            stamp: f64::from(year) + (instant - start) as f64 / (end - start) as f64,
            date: Some(date.format(format).to_string()),
            instant: Some(instant),
        }
    }

    fn numbered(number: f64) -> Self {
        Self { time: number, stamp: number, date: None, instant: None }
    }
}
