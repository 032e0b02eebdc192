//! The records of a plot: files that are read a chunk at a time, and as much of them as is worth keeping.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use glam::DVec2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Takes;
use super::places::{Places, Selection};
use super::survey::Survey;
use crate::query::{Answers, Spans, Whole};
use crate::scene::{Input, Reading};
use crate::source::tiles;
use crate::source::vector::{self, Batch, Chunk, Records, Stream};
use crate::sphere::Region;
use crate::{Error, Result};

pub(super) const CHUNK_BYTES: u64 = 16 << 20;
/// What is kept of a survey, so that a small input is read once.
const KEPT_FOR_ONE_VIEW: usize = 256 << 20;
pub(super) const KEPT_FOR_MANY_VIEWS: usize = 1 << 30;
/// About as many points as a software driver can plot ten times a second.
const SAMPLE_POSITIONS: u64 = 400_000;
/// Any more are opened for each chunk.
const MOST_OPEN_FILES: usize = 64;
/// Damaged records that are named; the rest are counted.
const MOST_NAMED: usize = 5;

/// The inputs of a plot. None of them need fit in memory.
pub struct Feed {
    pub(super) inputs: Vec<Input>,
    pub(super) reading: Reading,
    pub(super) chunk_bytes: u64,
    selection: Selection,
    chunks: Vec<Piece>,
    /// One for each input.
    answers: Vec<Answers>,
    kept_bytes: AtomicUsize,
    /// With the number of chunks that it has seen.
    survey: Mutex<(Survey, usize)>,
    spans: OnceLock<Spans>,
    damage: Mutex<BTreeMap<usize, Damage>>,
    /// Nothing, if there are so few records that they are their own sample.
    sample: OnceLock<Option<Arc<Self>>>,
}

/// A chunk of one of the inputs, which may be open. It has no source if it is always kept.
struct Piece {
    source: Option<(usize, Option<Arc<Stream>>, Chunk)>,
    kept: OnceLock<Vec<Places>>,
}

/// The records of a chunk that were set aside.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Damage {
    count: usize,
    first: Vec<String>,
}

/// How much must be known of where the records are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Nothing,
    /// All, unless they span the world.
    Frame,
    All,
}

/// What streams an input, unless it is built in or in tiles, and so is read whole.
fn stream(input: &Input, reading: &Reading, fields: &[String]) -> Result<Option<Stream>> {
    let Some(path) = input.path().filter(|path| !tiles::reads(path)) else { return Ok(None) };
    let stream = |fields| Stream::open(path, &input.vector_options(reading), fields);
    let Some(filter) = &reading.r#where else { return stream(Some(fields)).map(Some) };
    let all = stream(None)?;
    let words = filter.names();
    let is_known = |word: &str| all.fields().any(|field| field.name.to_lowercase() == word.to_lowercase());
    // A field that is not among the first records may yet come, and if not, the filter says which there are.
    // Standard input opens only once.
    if path == Path::new("-") || words.iter().any(|(word, is_field)| *is_field && !is_known(word)) {
        return Ok(Some(all));
    }
    let tested = words.into_iter().map(|(word, _)| word).filter(|word| is_known(word));
    stream(Some(&Vec::from_iter(BTreeSet::from_iter(tested.chain(fields.iter().cloned()))))).map(Some)
}

/// Whether an input begins with what a plot takes, and so is not a map to show round it.
pub(crate) fn suits(input: &Input, reading: &Reading, takes: Takes) -> Result<bool> {
    let is_taken = |records: &Records| match records {
        Records::Points { .. } => takes != Takes::Lines,
        Records::Features(features) => takes.suits(features),
    };
    if input.path() == Some(Path::new("-")) {
        return Ok(true);
    }
    let Some(stream) = stream(input, &Reading { r#where: None, ..reading.clone() }, &[])? else {
        return Ok(is_taken(&Records::Features(input.read_vector(reading)?.features)));
    };
    let mut answer = None;
    let read = stream.chunks(CHUNK_BYTES)?.first().map_or(Ok(()), |chunk| {
        stream.read(chunk, &mut |batch| {
            answer = Some(is_taken(&batch.records));
            Err(Error::Usage("the first batch is enough".into()))
        })
    });
    answer.map_or(read.map(|()| true), Ok)
}

impl Feed {
    pub(crate) fn open(inputs: Vec<Input>, reading: &Reading, takes: Takes, chunk_bytes: Option<u64>) -> Result<Self> {
        let Reading { r#where, value, animate_by, edges, .. } = reading.clone();
        let selection = Selection { takes, filter: r#where, value, time: animate_by, edges };
        let chunk_bytes = chunk_bytes.unwrap_or(CHUNK_BYTES);
        let open = |(index, input): (usize, &Input)| match stream(input, reading, &selection.fields())?.map(Arc::new) {
            Some(stream) => {
                let open = (index < MOST_OPEN_FILES || input.path() == Some(Path::new("-"))).then(|| stream.clone());
                let piece = |chunk| Piece { source: Some((index, open.clone(), chunk)), kept: OnceLock::new() };
                Ok(stream.chunks(chunk_bytes)?.into_iter().map(piece).collect())
            }
            None => {
                let vector::Vector { features, .. } = input.read_vector(reading)?;
                Ok(vec![Piece::held(vec![selection.places(Records::Features(features), None)?])])
            }
        };
        let chunks: Vec<Result<Vec<_>>> = inputs.par_iter().enumerate().map(open).collect();
        let chunks = chunks.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let answers = inputs.iter().map(|_| Answers::default()).collect();
        Ok(Self { inputs, reading: reading.clone(), chunk_bytes, answers, ..Self::of(selection, chunks) })
    }

    fn of(selection: Selection, chunks: Vec<Piece>) -> Self {
        let (inputs, reading, answers, kept_bytes, survey, spans, damage, sample) = Default::default();
        Self {
            inputs,
            reading,
            chunk_bytes: CHUNK_BYTES,
            selection,
            chunks,
            answers,
            kept_bytes,
            survey,
            spans,
            damage,
            sample,
        }
    }

    /// Whether it is what [`Feed::open`] would make.
    pub(crate) fn is(&self, inputs: &[Input], reading: &Reading) -> bool {
        (&self.inputs[..], &self.reading) == (inputs, reading)
    }

    pub(crate) fn takes(&self) -> Takes {
        self.selection.takes
    }

    pub(super) fn chunks(&self) -> usize {
        self.chunks.len()
    }

    /// Passes on a chunk's records, and keeps them if all that is kept then takes under `room` bytes.
    pub(super) fn read(&self, index: usize, room: usize, take: &mut dyn FnMut(&Places) -> Result<()>) -> Result<()> {
        let piece = &self.chunks[index];
        let (None, Some((input, open, chunk))) = (piece.kept.get(), &piece.source) else {
            return piece.kept.get().into_iter().flatten().try_for_each(take);
        };
        let (mut kept, mut bytes, mut damage) = (Some(Vec::new()), 0, Damage::default());
        let (input, answers) = (&self.inputs[*input], &self.answers[*input]);
        let reopened = || Ok::<_, Error>(stream(input, &self.reading, &self.selection.fields())?.map(Arc::new));
        let stream = open.clone().map_or_else(reopened, |open| Ok(Some(open)))?.expect("it was streamed before");
        stream.read(chunk, &mut |Batch { records, rejected }| {
            let named = rejected.iter().take(MOST_NAMED - damage.first.len());
            damage.first.extend(named.map(|record| format!("{input}: set aside {record}")));
            damage.count += rejected.len();
            let places = self.selection.places(records, Some(Whole(&stream, answers)))?;
            take(&places)?;
            bytes += places.bytes();
            kept.take_if(|_| self.kept_bytes.load(Ordering::Relaxed) + bytes > room);
            if let Some(kept) = &mut kept {
                kept.push(places);
            }
            Ok(())
        })?;
        if kept.is_some_and(|kept| piece.kept.set(kept).is_ok()) {
            self.kept_bytes.fetch_add(bytes, Ordering::Relaxed);
        }
        self.note_damage(index, damage);
        Ok(())
    }

    pub(super) fn damage_in(&self, chunk: usize) -> Option<Damage> {
        lock(&self.damage).get(&chunk).cloned()
    }

    pub(super) fn note_damage(&self, chunk: usize, damage: Damage) {
        if damage.count > 0 {
            lock(&self.damage).insert(chunk, damage);
        }
    }

    /// The damaged records that have been met so far.
    pub(crate) fn notes(&self) -> Vec<String> {
        let damage = lock(&self.damage);
        let count: usize = damage.values().map(|damage| damage.count).sum();
        let named = damage.values().flat_map(|damage| &damage.first).take(MOST_NAMED).cloned();
        named.chain((count > MOST_NAMED).then(|| format!("set aside {count} damaged records in all"))).collect()
    }

    /// Reads on until enough is known. The first chunk is always read, so that a wrong call fails at once.
    pub(crate) fn survey(&self, need: Need) -> Result<()> {
        let (survey, seen) = &mut *lock(&self.survey);
        let is_enough = |survey: &Survey| match need {
            _ if self.selection.time.is_some() => false,
            Need::Nothing => true,
            Need::Frame => survey.region().is_some_and(|region| region.spans_the_world()),
            Need::All => false,
        };
        while *seen < self.chunks() && (*seen == 0 || !is_enough(survey)) {
            let end = self.chunks().min(*seen + (3 * *seen).clamp(1, 8 * rayon::current_num_threads()));
            let parts = (*seen..end).into_par_iter().with_max_len(1).map(|chunk| {
                let mut part = Survey::default();
                self.read(chunk, KEPT_FOR_ONE_VIEW, &mut |places| part.add(places)).map(|()| part)
            });
            parts.collect::<Vec<_>>().into_iter().try_for_each(|part| survey.merge(part?))?;
            *seen = end;
        }
        if let (Some(field), None) = (&self.selection.time, self.spans.get()) {
            _ = self.spans.set(survey.calendar.spans(field)?);
        }
        Ok(())
    }

    /// What the records span, or those that have been read if the scene does not need to know.
    pub fn region(&self) -> Option<Region> {
        lock(&self.survey).0.region()
    }

    /// Places that reach as far as the records do, if all have been read.
    pub(crate) fn extremities(&self) -> Option<Vec<DVec2>> {
        let (survey, seen) = &*lock(&self.survey);
        (*seen == self.chunks()).then(|| survey.extremities())
    }

    /// About how many positions the records have.
    pub fn positions(&self) -> u64 {
        let (survey, seen) = &*lock(&self.survey);
        survey.positions * self.chunks() as u64 / (*seen).max(1) as u64
    }

    /// The periods that it is animated by.
    pub(crate) fn spans(&self) -> Option<&Spans> {
        self.spans.get()
    }

    /// Evenly chosen records that can be plotted at once, unless all can. The first call reads everything.
    pub(crate) fn sample(&self) -> Result<Option<Arc<Self>>> {
        if let Some(sample) = self.sample.get() {
            return Ok(sample.clone());
        }
        // A position of a line takes several times as long as a point.
        let stride = self.positions() * if self.takes().are_points() { 1 } else { 8 } / SAMPLE_POSITIONS + 1;
        let thinned = |chunk| {
            let (mut batches, mut count) = (Vec::new(), 0);
            self.read(chunk, KEPT_FOR_MANY_VIEWS, &mut |places| {
                batches.push(places.retained(|_| {
                    count += 1;
                    count % stride == 0
                }));
                Ok(())
            })?;
            Ok(batches)
        };
        let batches = (stride > 1).then(|| (0..self.chunks()).into_par_iter().map(thinned).collect::<Result<Vec<_>>>());
        let sample = batches.transpose()?.map(|batches| {
            let whole = Piece::held(batches.into_iter().flatten().collect());
            Arc::new(Self::of(self.selection.clone(), vec![whole]))
        });
        Ok(self.sample.get_or_init(|| sample).clone())
    }
}

impl Piece {
    fn held(batches: Vec<Places>) -> Self {
        Self { source: None, kept: batches.into() }
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
