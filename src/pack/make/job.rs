//! Packing as tasks.

use serde::{Deserialize, Serialize};

use super::repeats::{self, Share};
use super::summary::Summary;
use super::work::{Name, Written};
use super::{Recipe, build, divide, finish, read};
use crate::error::suggestion;
use crate::job::{Job, Output, Plan, Planned, Stage, TaskId};
use crate::source::vector::Chunk;
use crate::{Error, Result};

/// The least and the most bytes of an input that one task reads. A small job still has enough to share out.
const CHUNK_BYTES: [u64; 2] = [4 << 20, 64 << 20];
const CHUNKS: u64 = 16;
const MOST_BUILDERS: usize = 256;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Task {
    /// Built-in data has no chunks.
    Read {
        nth: usize,
        source: usize,
        chunk: Option<Chunk>,
        buckets: usize,
    },
    Merge {
        bucket: usize,
    },
    Divide {
        chunks: usize,
        builders: usize,
    },
    Build {
        nth: usize,
    },
    Finish {
        chunks: usize,
        buckets: usize,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Receipt {
    written: Written,
    pub summary: Option<Summary>,
}

impl Job for Recipe {
    type Task = Task;
    type Receipt = Receipt;
    const STAGES: &[Stage] = &[
        Stage::new("read", "chunks"),
        Stage::new("merge", "buckets"),
        Stage::new("divide", "tasks"),
        Stage::new("build", "shares"),
        Stage::new("finish", "tasks"),
    ];

    fn plan(&self, plan: &mut dyn Plan<Task>) -> Result<()> {
        let (chunks, bytes) = self.chunks()?;
        let builders = chunks.len().max((bytes / CHUNK_BYTES[1]) as usize).min(MOST_BUILDERS);
        let buckets = if self.options.merge_by.is_some() { builders } else { 0 };
        let mut add = |stage, task, needs| plan.add(Planned { needs, ..Planned::new(stage, task) });
        let parcels = |tasks: &[TaskId], nth: usize| Vec::from_iter(tasks.iter().map(|task| task.parcel(nth as u32)));

        let read = |(nth, (source, chunk))| add(0, Task::Read { nth, source, chunk, buckets }, Vec::new());
        let reads: Vec<_> = chunks.into_iter().enumerate().map(read).collect::<Result<_>>()?;
        let merge = |bucket| add(1, Task::Merge { bucket }, parcels(&reads, 1 + bucket));
        let merges: Vec<_> = (0..buckets).map(merge).collect::<Result<_>>()?;
        let chunks = reads.len();
        let divide = add(2, Task::Divide { chunks, builders }, parcels(&[reads, merges].concat(), 0))?;
        let build = |nth| add(3, Task::Build { nth }, parcels(&[divide], nth));
        let builds: Vec<_> = (0..builders).map(build).collect::<Result<_>>()?;
        add(4, Task::Finish { chunks, buckets }, parcels(&builds, 0)).map(drop)
    }

    fn run(&self, task: &Task, parcels: &[&[u8]]) -> Result<Output<Receipt>> {
        let (work, mut summary) = (&self.work, None);
        let (parcels, written) = match *task {
            Task::Read { nth, source, ref chunk, buckets } => {
                let (survey, keys, written) = read::read(self, nth, (source, chunk.as_ref()), buckets)?;
                let shares = keys.into_iter().map(|ranges| work.encode(&Share { source, ranges }));
                ([work.encode(&survey)].into_iter().chain(shares).collect::<Result<_>>()?, written)
            }
            Task::Merge { bucket } => {
                let (repeats, written) = repeats::find(self, bucket, &self.decode_all(parcels)?)?;
                (vec![work.encode(&repeats)?], written)
            }
            Task::Divide { chunks, builders } => {
                let (surveys, repeats) = parcels.split_at(chunks);
                let (lots, written) =
                    divide::divide(self, &self.decode_all(surveys)?, &self.decode_all(repeats)?, builders)?;
                (lots.iter().map(|own| work.encode(own)).collect::<Result<_>>()?, written)
            }
            Task::Build { nth } => {
                let (built, written) = build::build(work, nth, &work.decode::<Vec<_>>(parcels[0])?)?;
                (vec![work.encode(&built)?], written)
            }
            Task::Finish { chunks, buckets } => {
                let rejects = (0..chunks).map(Name::Rejects).chain((0..buckets).map(Name::Repeats));
                let (own, written) = finish::finish(work, &self.decode_all(parcels)?, rejects)?;
                summary = Some(own);
                (Vec::new(), written)
            }
        };
        Ok(Output { parcels, receipt: Some(Receipt { written, summary }) })
    }

    fn describe(&self, task: &Task) -> String {
        match task {
            Task::Read { nth, .. } => format!("reading chunk {}", nth + 1),
            Task::Merge { bucket } => format!("merging bucket {}", bucket + 1),
            Task::Divide { .. } => "dividing the cube map".into(),
            Task::Build { nth } => format!("building share {}", nth + 1),
            Task::Finish { .. } => "joining the pack".into(),
        }
    }
}

impl Receipt {
    pub(super) fn is_intact(&self, recipe: &Recipe) -> bool {
        self.written.iter().all(|&file| recipe.work.has(file))
    }
}

/// A source, and a chunk of it.
type Chunks = Vec<(usize, Option<Chunk>)>;

impl Recipe {
    /// With the size of all inputs together.
    fn chunks(&self) -> Result<(Chunks, u64)> {
        let paths = self.scene.0.layers.iter().filter_map(|layer| layer.input.path());
        let bytes: u64 = paths.filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum();
        let (mut chunks, mut fields) = (Vec::new(), Vec::new());
        for source in 0..self.names.len() {
            let Some(stream) = self.stream(source)? else {
                let source = self.source(chunks.push_mut((source, None)).0)?;
                fields.extend(source.input.read_vector(&source.reading)?.features.table.names().map(String::from));
                continue;
            };
            fields.extend(stream.fields().map(|field| field.name.to_owned()));
            let own = stream.chunks((bytes / CHUNKS).clamp(CHUNK_BYTES[0], CHUNK_BYTES[1]))?;
            chunks.extend(own.into_iter().map(|chunk| (source, Some(chunk))));
        }
        match &self.options.merge_by {
            Some(key) if !fields.iter().any(|field| field.to_lowercase() == key.to_lowercase()) => {
                let hint = suggestion(key, fields.iter().map(String::as_str));
                Err(Error::Usage(format!("--merge-by: no input has a field `{key}`{hint}")))
            }
            _ => Ok((chunks, bytes)),
        }
    }

    fn decode_all<T: serde::de::DeserializeOwned>(&self, parcels: &[&[u8]]) -> Result<Vec<T>> {
        parcels.iter().map(|parcel| self.work.decode(parcel)).collect()
    }
}
