//! The records of a plot: files that are read a chunk at a time, and as much of them as is worth keeping.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use glam::DVec2;
use rayon::prelude::*;

use super::Takes;
use super::places::{Places, Selection};
use super::resident::Resident;
use super::store::{Kept, Store};
use super::survey::Survey;
use crate::locked::Locked;
use crate::query::Spans;
use crate::scene::{Damage, Input, Reader, Reading};
use crate::source::vector::{Chunk, Records};
use crate::sphere::Region;
use crate::{Error, Gpu, Result};

/// About as many points as a software driver can plot ten times a second.
const SAMPLE_POSITIONS: u64 = 400_000;

/// The inputs of a plot. None of them need fit in memory.
pub struct Feed {
    pub(super) inputs: Vec<Input>,
    pub(super) reading: Reading,
    pub(super) chunk_bytes: u64,
    selection: Selection,
    readers: Vec<Reader>,
    /// The note on inputs that were named twice.
    repeats: Option<String>,
    chunks: Vec<Piece>,
    found: Found,
}

/// A chunk of one of the readers. It has no source if it is always kept.
struct Piece {
    source: Option<(usize, Option<Chunk>)>,
    kept: OnceLock<Vec<Kept>>,
}

/// What reading and plotting leave behind.
#[derive(Default)]
struct Found {
    store: Store,
    /// With the number of chunks that it has seen.
    survey: Mutex<(Survey, usize)>,
    spans: OnceLock<Spans>,
    damage: Mutex<BTreeMap<usize, Damage>>,
    /// Nothing, if there are so few records that they are their own sample.
    sample: OnceLock<Option<Arc<Feed>>>,
    has_had_a_view: AtomicBool,
    resident: Mutex<Option<Arc<Resident>>>,
}

/// How much must be known of where the records are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Nothing,
    /// All, unless they span the world.
    Frame,
    All,
}

/// Whether an input begins with what a plot takes, and so is not a map to show round it.
pub(crate) fn suits(input: &Input, reading: &Reading, takes: Takes) -> Result<bool> {
    if !input.is_lasting() {
        return Ok(true);
    }
    let reader = Reader::open(input.clone(), &Reading { r#where: None, ..reading.clone() }, &[])?;
    let mut answer = None;
    let read = reader.chunks(Reader::CHUNK_BYTES)?.first().map(|chunk| {
        reader.read(chunk.as_ref(), &mut |records, _| {
            answer = Some(match records {
                Records::Points { .. } => takes != Takes::Lines,
                Records::Features(features) => takes.suits(&features),
            });
            Err(Error::Usage("the first batch is enough".into()))
        })
    });
    answer.map_or(read.transpose().map(|_| true), Ok)
}

impl Feed {
    pub(crate) fn open(inputs: Vec<Input>, reading: &Reading, takes: Takes, chunk_bytes: Option<u64>) -> Result<Self> {
        let Reading { r#where, value, animate_by, edges, .. } = reading.clone();
        let selection = Selection { takes, filter: r#where, value, time: animate_by, edges };
        let (mut distinct, chunk_bytes) = (inputs.clone(), chunk_bytes.unwrap_or(Reader::CHUNK_BYTES));
        let repeats = Input::remove_repeats(&mut distinct, Input::clone);
        let readers = Reader::open_all(distinct, reading, &selection.fields())?;
        let mut chunks = Vec::new();
        let divided: Vec<_> = readers.par_iter().map(|reader| reader.chunks(chunk_bytes)).collect();
        for (reader, own) in divided.into_iter().enumerate() {
            chunks.extend(own?.into_iter().map(|chunk| Piece { source: Some((reader, chunk)), kept: OnceLock::new() }));
        }
        let (reading, found) = (reading.clone(), Found::default());
        Ok(Self { inputs, reading, chunk_bytes, selection, readers, repeats, chunks, found })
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

    /// Passes on a chunk's records. If it `keeps` them and there is room, they will not be read from their file again.
    pub(super) fn read(&self, index: usize, keeps: bool, take: &mut dyn FnMut(&Places) -> Result<()>) -> Result<()> {
        let (piece, store) = (&self.chunks[index], &self.found.store);
        let (None, Some((reader, chunk))) = (piece.kept.get(), &piece.source) else {
            return piece.kept.get().into_iter().flatten().try_for_each(|kept| take(&store.get(kept)?));
        };
        let mut kept = keeps.then(Vec::new);
        let damage = self.readers[*reader].read(chunk.as_ref(), &mut |records, whole| {
            let places = self.selection.places(records, whole)?;
            kept = kept.take().and_then(|mut kept: Vec<_>| {
                kept.push(store.put(&places)?);
                Some(kept)
            });
            take(&places)
        })?;
        _ = kept.map(|kept| piece.kept.set(kept));
        self.note_damage(index, damage);
        Ok(())
    }

    /// Whether this is its first view.
    pub(super) fn begin_view(&self) -> bool {
        !self.found.has_had_a_view.swap(true, Ordering::Relaxed)
    }

    /// What it has on a device. That on any other is let go.
    pub(super) fn resident(&self, gpu: &Gpu) -> Arc<Resident> {
        let mut resident = self.found.resident.locked();
        resident.take_if(|resident| !resident.is_on(gpu));
        resident.get_or_insert_with(|| Arc::new(Resident::new(gpu))).clone()
    }

    pub(super) fn damage_in(&self, chunk: usize) -> Option<Damage> {
        self.found.damage.locked().get(&chunk).cloned()
    }

    pub(super) fn note_damage(&self, chunk: usize, damage: Damage) {
        if !damage.is_empty() {
            self.found.damage.locked().insert(chunk, damage);
        }
    }

    /// The inputs that are left out, and the damaged records that have been met so far.
    pub(crate) fn notes(&self) -> Vec<String> {
        self.repeats.iter().cloned().chain(Damage::notes(self.found.damage.locked().values())).collect()
    }

    /// Reads on until enough is known. The first chunk is always read, so that a wrong call fails at once.
    pub(crate) fn survey(&self, need: Need) -> Result<()> {
        let (survey, seen) = &mut *self.found.survey.locked();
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
                self.read(chunk, true, &mut |places| part.add(places)).map(|()| part)
            });
            parts.collect::<Vec<_>>().into_iter().try_for_each(|part| survey.merge(part?))?;
            *seen = end;
        }
        if let (Some(field), None) = (&self.selection.time, self.spans()) {
            _ = self.found.spans.set(survey.calendar.spans(field)?);
        }
        Ok(())
    }

    /// What the records span, or those that have been read if the scene does not need to know.
    pub(crate) fn region(&self) -> Option<Region> {
        self.found.survey.locked().0.region()
    }

    /// Places that reach as far as the records do, if all have been read.
    pub(crate) fn extremities(&self) -> Option<Vec<DVec2>> {
        let (survey, seen) = &*self.found.survey.locked();
        (*seen == self.chunks()).then(|| survey.extremities())
    }

    /// About how many positions the records have.
    pub(crate) fn positions(&self) -> u64 {
        let (survey, seen) = &*self.found.survey.locked();
        survey.positions * self.chunks() as u64 / (*seen).max(1) as u64
    }

    /// The periods that it is animated by.
    pub(crate) fn spans(&self) -> Option<&Spans> {
        self.found.spans.get()
    }

    /// Evenly chosen records that can be plotted at once, unless all can. The first call reads everything.
    pub(crate) fn sample(&self) -> Result<Option<Arc<Self>>> {
        if let Some(sample) = self.found.sample.get() {
            return Ok(sample.clone());
        }
        // A position of a line takes several times as long as a point.
        let stride = self.positions() * if self.takes().are_points() { 1 } else { 8 } / SAMPLE_POSITIONS + 1;
        let sample = (stride > 1).then(|| self.thinned(stride).map(Arc::new)).transpose()?;
        Ok(self.found.sample.get_or_init(|| sample).clone())
    }

    fn thinned(&self, stride: u64) -> Result<Self> {
        let found = Found::default();
        let thinned = |chunk| {
            let (mut kept, mut count) = (Vec::new(), 0);
            self.read(chunk, true, &mut |places| {
                let some = places.retained(|_| {
                    count += 1;
                    count % stride == 0
                });
                kept.extend(found.store.put(&some));
                Ok(())
            })?;
            Ok(Piece { source: None, kept: kept.into() })
        };
        let chunks = (0..self.chunks()).into_par_iter().map(thinned).collect::<Result<_>>()?;
        let (inputs, reading, readers, repeats) = Default::default();
        let (chunk_bytes, selection) = (self.chunk_bytes, self.selection.clone());
        Ok(Self { inputs, reading, chunk_bytes, selection, readers, repeats, chunks, found })
    }
}
