//! Reads the records of any number of inputs, a chunk at a time and with only the fields that are needed.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Input, Reading};
use crate::query::{Answers, Filter, Whole};
use crate::source::tiles;
use crate::source::vector::{Batch, Chunk, Records, Stream};
use crate::{Error, Result, storage};

/// Any more are opened for each chunk.
const MOST_OPEN_FILES: usize = 32;
/// Damaged records that are named; the rest are counted.
const MOST_NAMED: usize = 5;

/// One input.
pub(crate) struct Reader {
    pub input: Input,
    reading: Reading,
    /// Those that are read, if not all.
    fields: Option<Vec<String>>,
    open: Option<Arc<Stream>>,
    answers: Answers,
}

/// Records that were set aside.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Damage {
    count: usize,
    first: Vec<String>,
}

impl Reader {
    /// A usual size for a chunk.
    pub const CHUNK_BYTES: u64 = 16 << 20;

    /// Checks the inputs' headers. Their records will have `fields`, and those that the reading's filter tests.
    pub fn open_all(inputs: Vec<Input>, reading: &Reading, fields: &[String]) -> Result<Vec<Self>> {
        let open = |(index, input)| {
            let mut reader = Self::open(input, reading, fields)?;
            if index >= MOST_OPEN_FILES && reader.input.is_lasting() {
                reader.open = None;
            }
            Ok(reader)
        };
        // The error is that of the first input, whichever fails soonest.
        inputs.into_par_iter().enumerate().map(open).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn open(input: Input, reading: &Reading, fields: &[String]) -> Result<Self> {
        let mut reader =
            Self { input, reading: reading.clone(), fields: None, open: None, answers: Answers::default() };
        let mut wanted = BTreeSet::from_iter(fields.iter().cloned());
        if let Some(filter) = &reading.r#where {
            reader.open = reader.stream()?;
            match reader.open.as_ref().filter(|_| reader.input.is_lasting()).and_then(|all| tested(filter, all)) {
                Some(tested) => wanted.extend(tested),
                None => return Ok(reader),
            }
        }
        (reader.fields, reader.open) = (Some(Vec::from_iter(wanted)), None);
        reader.open = reader.stream().map_err(|error| {
            let has_wrong_name = reader.input.is_lasting() && reader.stream_of(None).is_ok();
            if has_wrong_name { Error::Usage(error.to_string()) } else { error }
        })?;
        Ok(reader)
    }

    /// Built-in data and archives of tiles are read whole, as the one chunk `None`.
    pub fn chunks(&self, bytes: u64) -> Result<Vec<Option<Chunk>>> {
        let Some(stream) = self.stream()? else { return Ok(vec![None]) };
        Ok(stream.chunks(bytes)?.into_iter().map(Some).collect())
    }

    /// Passes on a chunk's records in batches, each with the file that it is part of.
    pub fn read(
        &self,
        chunk: Option<&Chunk>,
        take: &mut dyn FnMut(Records, Option<Whole>) -> Result<()>,
    ) -> Result<Damage> {
        let mut damage = Damage::default();
        match self.stream()?.zip(chunk) {
            Some((stream, chunk)) => stream.read(chunk, &mut |Batch { records, rejected }| {
                damage.add(&rejected, |note| format!("{}: {note}", self.input));
                take(records, Some(Whole(&stream, &self.answers)))
            }),
            None => take(Records::Features(self.input.read_vector(&self.reading)?.features), None),
        }?;
        Ok(damage)
    }

    fn stream(&self) -> Result<Option<Arc<Stream>>> {
        if self.open.is_some() { Ok(self.open.clone()) } else { self.stream_of(self.fields.as_deref()) }
    }

    fn stream_of(&self, fields: Option<&[String]>) -> Result<Option<Arc<Stream>>> {
        let open = |path| Stream::open(path, &self.input.vector_options(&self.reading), fields).map(Arc::new);
        self.input.path().filter(|path| !tiles::reads(path)).map(open).transpose()
    }
}

/// The fields that a filter tests; its other bare words are values. Nothing if a field is not among the first records:
/// it may yet come, and if not, the filter says which there are.
fn tested(filter: &Filter, stream: &Stream) -> Option<Vec<String>> {
    let is_known = |word: &str| stream.fields().any(|field| field.name.to_lowercase() == word.to_lowercase());
    let (known, unknown): (Vec<_>, Vec<_>) = filter.names().into_iter().partition(|(word, _)| is_known(word));
    unknown.iter().all(|(_, is_field)| !is_field).then(|| known.into_iter().map(|(word, _)| word).collect())
}

impl Input {
    /// Whether it can be opened more than once, as a pipe cannot.
    pub(crate) fn is_lasting(&self) -> bool {
        self.path().is_none_or(|path| path != Path::new("-") && path.is_file() || storage::is_remote(path))
    }

    /// Removes each item whose input an earlier one has too, as overlapping patterns give, and makes a note of any.
    /// A symbolic link is the file that it leads to. A copy or a hard link is another file.
    pub(crate) fn remove_repeats<T>(items: &mut Vec<T>, input: impl Fn(&T) -> Self) -> Option<String> {
        let identity = |input| match input {
            Self::File { path, layer } => (path.canonicalize().unwrap_or(path), layer),
            builtin => (builtin.to_string().into(), None),
        };
        let mut seen = HashSet::new();
        let repeats: Vec<_> = items.extract_if(.., |item| !seen.insert(identity(input(item)))).collect();
        let others =
            if repeats.len() > 1 { format!(", with {} more that do", repeats.len() - 1) } else { String::new() };
        repeats.first().map(|first| format!("{} repeats an earlier input and is left out{others}", input(first)))
    }
}

impl Damage {
    /// `worded` finishes the note on each that is named.
    pub fn add(&mut self, records: &[impl Display], worded: impl Fn(String) -> String) {
        let named = records.iter().take(MOST_NAMED - self.first.len());
        self.first.extend(named.map(|record| worded(format!("set aside {record}"))));
        self.count += records.len();
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// What a user should know of several together.
    pub fn notes<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Vec<String> {
        let count: usize = all.clone().map(|damage| damage.count).sum();
        let named = all.flat_map(|damage| &damage.first).take(MOST_NAMED).cloned();
        named.chain((count > MOST_NAMED).then(|| format!("set aside {count} damaged records in all"))).collect()
    }
}
