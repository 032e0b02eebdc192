//! A plot as tasks. What is gathered is planned from what was partitioned, so the two are jobs in a row.

use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::blocks::Layout;
use super::gather;
use super::partition::{Page, Partitioner};
use super::plates::Engraver;
use super::project::Projector;
use super::recipe::Recipe;
use super::shelf::{LEDGERS, Shelf, Stored};
use super::subject::Subject;
use crate::error::InFile;
use crate::job::{Job, Ledger, Output, Plan, Planned, Progress, Runner, Stage, Stop};
use crate::scene::{Damage, Partition};
use crate::{Error, Renderer, Result};

const PARTITION: usize = 0;
const GATHER: usize = 1;
/// Each task pays to hand on its canvases, and what a run that is killed loses is the tasks in hand.
const MOST_CHUNKS_IN_A_TASK: usize = 32;

/// How plots are run. None of it changes them.
#[derive(Clone, Debug, Default)]
pub struct Plotting {
    /// The threads or the cluster, and the flag that stops them.
    pub runner: Runner,
    /// Where a large plot spills, so that it resumes if it is stopped. The folder is made, and in the end removed.
    /// Without one, spills go to a nameless temporary file.
    pub folder: Option<PathBuf>,
    /// Reads files in chunks of about this size, in place of 16 MiB.
    pub chunk_bytes: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Task {
    Partition(std::ops::Range<usize>),
    Gather(gather::Range),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Receipt {
    /// Where the pages of its spills are listed, and what was damaged in each chunk.
    Spilled(Stored, Vec<(usize, Damage)>),
    Gathered(Stored),
}

pub(super) struct Plotter<'a> {
    subject: &'a Subject<'a>,
    layout: Layout,
    strategy: Option<Partition>,
    projector: Projector<'a>,
    shelf: &'a Shelf,
    /// Whether the feed keeps its records for the next view.
    keeps: bool,
    /// A worker has none.
    stop: Option<&'a Stop>,
    tasks: Vec<Task>,
}

impl<'a> Plotter<'a> {
    pub fn new(subject: &'a Subject, renderer: &Mutex<Renderer>, shelf: &'a Shelf, keeps: bool) -> Result<Self> {
        let (Subject { feed, kind, view, .. }, layout) = (subject, subject.layout()?);
        let projector = Projector::new(view, layout.margin(), feed.takes(), renderer);
        let strategy = if kind.smooths() { Some(Partition::Space) } else { feed.reading.partition };
        Ok(Self { subject, layout, strategy, projector, shelf, keeps, stop: None, tasks: Vec::new() })
    }

    /// Runs both jobs, and returns where their indices are. With a recipe, they resume and may go to a cluster.
    pub fn run(
        mut self,
        runner: &'a Runner,
        recipe: Option<&Recipe>,
        watch: &mut dyn FnMut(&[Progress]),
    ) -> Result<Vec<Stored>> {
        let (feed, workers) = (self.subject.feed, runner.workers.get());
        let count = feed.chunks().div_ceil(MOST_CHUNKS_IN_A_TASK).next_multiple_of(workers).min(feed.chunks());
        let chunks = |task: usize| task * feed.chunks() / count..(task + 1) * feed.chunks() / count;
        (self.stop, self.tasks) = (Some(&runner.stop), (0..count).map(chunks).map(Task::Partition).collect());
        let mut spills: Vec<Vec<Page>> = Vec::new();
        for receipt in self.submit(PARTITION, runner, recipe, watch)? {
            if let Receipt::Spilled(list, damage) = receipt {
                spills.extend(self.shelf.get::<Vec<_>>(&list)?);
                damage.into_iter().for_each(|(chunk, damage)| feed.note_damage(chunk, damage));
            }
        }
        self.tasks = gather::ranges(&spills, 2 * workers).into_iter().map(Task::Gather).collect();
        let index = |receipt| if let Receipt::Gathered(index) = receipt { Some(index) } else { None };
        Ok(self.submit(GATHER, runner, recipe, watch)?.into_iter().filter_map(index).collect())
    }

    fn submit(
        &self,
        stage: usize,
        runner: &Runner,
        recipe: Option<&Recipe>,
        watch: &mut dyn FnMut(&[Progress]),
    ) -> Result<Vec<Receipt>> {
        let (ending, ledger) = match recipe {
            Some(recipe) => {
                let mut ledger = self.ledger(stage, recipe, &runner.stop)?;
                (runner.submit(recipe, self, &mut ledger, watch)?, ledger)
            }
            None => {
                let mut ledger = Ledger::temporary(self, &runner.stop)?;
                (runner.run(self, &mut ledger, watch)?, ledger)
            }
        };
        let mut receipts = Vec::new();
        ending.into_result().and_then(|()| ledger.receipts(|receipt| receipts.push(receipt))).map(|()| receipts)
    }

    /// What an earlier run left is kept only if it is of this very plot.
    fn ledger(&self, stage: usize, recipe: &Recipe, stop: &Stop) -> Result<Ledger> {
        let folder = recipe.home.join(LEDGERS);
        std::fs::create_dir_all(&folder).in_file(&folder)?;
        let path = |stage: usize| folder.join(Self::STAGES[stage].name).with_extension("ledger");
        let (mut ledger, identity) = (Ledger::open(path(stage))?, recipe.identity()?);
        if ledger.record::<()>()?.is_none_or(|record| record.identity != identity) {
            if stage == PARTITION {
                Ledger::open(path(GATHER))?.clear()?;
                ledger.clear()?;
                self.shelf.clear()?;
            }
            ledger.begin(self, &identity, &(), stop)?;
        }
        Ok(ledger)
    }

    fn partition(&self, chunks: std::ops::Range<usize>) -> Result<Receipt> {
        let Subject { feed, kind, .. } = self.subject;
        let mut partitioner = Partitioner::new(&*kind.plot.0, &self.layout, self.strategy, self.shelf);
        for chunk in chunks.clone() {
            self.subject.read(chunk, self.keeps, &mut |places| {
                self.stop.map_or(Ok(()), Stop::check)?;
                partitioner.add(places, &self.projector)
            })?;
        }
        let damage = chunks.filter_map(|chunk| Some((chunk, feed.damage_in(chunk)?))).collect();
        Ok(Receipt::Spilled(self.shelf.put(&partitioner.finish()?)?, damage))
    }

    fn gather(&self, range: &gather::Range) -> Result<Receipt> {
        let kind = &self.subject.kind;
        let mut engraver = Engraver::new(self.shelf, self.layout.scope.levels, kind.fades_below);
        gather::gather(&*kind.plot.0, &self.layout, range, &mut engraver, self.stop.unwrap_or(&Stop::default()))?;
        engraver.finish().map(Receipt::Gathered)
    }
}

impl Job for Plotter<'_> {
    type Task = Task;
    type Receipt = Receipt;
    const STAGES: &'static [Stage] = &[Stage::new("plot", "chunks"), Stage::new("merge", "ranges")];

    fn plan(&self, plan: &mut dyn Plan<Task>) -> Result<()> {
        self.tasks.iter().try_for_each(|task| {
            let planned = match task {
                Task::Partition(chunks) => {
                    Planned { work: chunks.len() as u32, ..Planned::new(PARTITION, Task::Partition(chunks.clone())) }
                }
                Task::Gather(range) => Planned::new(GATHER, Task::Gather(range.clone())),
            };
            plan.add(planned).map(drop)
        })
    }

    fn run(&self, task: &Task, _: &[&[u8]]) -> Result<Output<Receipt>> {
        let receipt = match task {
            Task::Partition(chunks) => self.partition(chunks.clone()),
            Task::Gather(range) => self.gather(range),
        };
        // No picture can be made without any one task, so on one machine a damaged file ends the run at once.
        let is_fatal = |error: &Error| self.stop.is_some() && matches!(error, Error::File { .. });
        receipt
            .map(Output::receipt)
            .map_err(|error| if is_fatal(&error) { Error::System(error.to_string()) } else { error })
    }

    fn describe(&self, task: &Task) -> String {
        match task {
            Task::Partition(chunks) => format!("plot chunks {} to {}", chunks.start + 1, chunks.end),
            Task::Gather(range) => format!("merge from {:?}", range.first),
        }
    }
}
