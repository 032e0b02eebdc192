//! Begins, resumes and ends a job's run on a cluster.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rusqlite::OptionalExtension;
use xxhash_rust::xxh3::Xxh3;

use super::dispatch::{self, Link};
use super::message::{self, Instructions, Offer, Order, VERSION};
use super::shuffle::Shuffle;
use super::{Cluster, Courier, LINES, courier, fresh_name};
use crate::error::OnDisk;
use crate::job::ledger::Life;
use crate::job::queue::Queue;
use crate::job::{Ending, Identity, Job, Ledger, Progress, Recipe, Runner};
use crate::storage::{self, absolute};
use crate::{Error, Result};

/// In place of the ledger's extension.
const SHUFFLE: &str = "shuffle";

impl Cluster {
    /// Whether standard output carries the tasks.
    pub(crate) fn prints_tasks(&self) -> bool {
        self.queue == LINES
    }

    pub(in crate::job) fn shuffle(&self) -> Result<Option<PathBuf>> {
        match self.shuffle.as_deref() {
            Some(path) if path.to_string_lossy().contains("://") && !storage::is_object(path) => {
                Err(Error::Usage("--shuffle is a folder or an s3:// prefix".into()))
            }
            path => Ok(path.map(absolute)),
        }
    }

    pub(in crate::job) fn run<J: Job, R: Recipe>(
        &self,
        runner: &Runner,
        (recipe, job): (&R, &J),
        ledger: &mut Ledger,
        watch: &mut dyn FnMut(&[Progress]),
    ) -> Result<Ending> {
        let instructions = Instructions::new(recipe)?;
        let mut courier = courier(&self.queue, &runner.stop)?;
        if matches!(ledger.life, Life::Process { .. }) {
            *ledger = lasting(ledger, (recipe, job), &instructions, runner)?;
        }
        let beside_ledger = absolute(&ledger.path.with_extension(SHUFFLE));
        let parent = self.shuffle()?.unwrap_or(beside_ledger.clone());
        let shuffle = take_over(&*courier, ledger, runner, job, &parent)?;
        shuffle.create()?;
        let is_offered = |index: &usize| !job.is_local(*index);
        let offer = |index: usize| Offer { index, name: J::STAGES[index].name.into(), waits: job.waits(index) };
        let order = Order {
            version: VERSION.into(),
            run: fresh_name(),
            kind: R::KIND.into(),
            stages: (0..J::STAGES.len()).filter(is_offered).map(offer).collect(),
            needs_shuffle: ledger
                .change(|database| database.query_row("SELECT EXISTS (SELECT * FROM needs)", [], |row| row.get(0)))?,
            lease: runner.lease,
            tries: runner.tries.get(),
            pause: runner.pause,
            instructions: shuffle.wrap(&instructions)?,
            shuffle,
        };
        // It is recorded first, so that the next run can tidy up whatever this one leaves.
        let text = message::text(&order)?;
        ledger.change(|database| database.execute("REPLACE INTO submission VALUES (1, ?, TRUE)", [text]))?;
        courier.announce(&order)?;

        let link = Link::new(&*courier, &order);
        let ending = runner.run_linked(job, ledger, watch, Some(&link));
        let last = link.last_status().filter(|_| matches!(ending, Ok(Ending::Failed { .. })));
        // Whatever cannot be tidied up now is no reason to lose a finished job.
        _ = courier.withdraw(&order, last.as_ref());
        let (is_done, mut holds_parcels) = (matches!(ending, Ok(Ending::Done)), false);
        ledger.places(|_, _| holds_parcels = true)?;
        if is_done || !holds_parcels {
            _ = order.shuffle.destroy();
            _ = std::fs::remove_dir(beside_ledger);
        }
        let has_begun = "SELECT EXISTS (SELECT * FROM tasks WHERE state <> 'open')";
        if is_done || !ledger.change(|database| database.query_row(has_begun, [], |row| row.get::<_, bool>(0)))? {
            ledger.discard_if_temporary();
        }
        ending
    }
}

/// Takes what the last run's workers did after it ended, and keeps its shuffle if that is still of use.
fn take_over<J: Job>(
    courier: &dyn Courier,
    ledger: &mut Ledger,
    runner: &Runner,
    job: &J,
    parent: &Path,
) -> Result<Shuffle> {
    let mut kept = None;
    if let Some((earlier, is_current)) = last_order(ledger)? {
        if is_current && earlier.shuffle.0.parent() == Some(parent) {
            let mut queue = Queue::new(ledger, runner, J::STAGES)?;
            queue.share(&|stage| job.is_local(stage))?;
            courier.salvage(&earlier, &mut |reports| {
                // One that cannot be read is simply done again.
                let mut made =
                    reports.into_iter().filter_map(|report| dispatch::made(&earlier, &report).ok().flatten());
                made.try_for_each(|(id, made)| queue.complete_sent(id, made.parcels, made.receipt))
            })?;
            kept = Some(earlier.shuffle.clone());
        }
        courier.withdraw(&earlier, None)?;
        if kept.is_none() {
            _ = earlier.shuffle.destroy();
        }
    }
    let files = kept.as_ref().map_or(Ok(HashSet::new()), Shuffle::files)?;
    ledger.forget_places(|file| !files.contains(&file))?;
    Ok(kept.unwrap_or_else(|| Shuffle::fresh(parent)))
}

/// With whether it is of the job that the ledger now holds.
fn last_order(ledger: &Ledger) -> Result<Option<(Order, bool)>> {
    let row = ledger.database.query_row("SELECT run, is_current FROM submission", [], |row| row.try_into());
    let row: Option<(String, bool)> = row.optional().on_disk(&ledger.path)?;
    Ok(row.and_then(|(text, is_current)| Some((Order::read(text.as_bytes()).ok()?, is_current))))
}

impl Ledger {
    /// Makes ready to go on without a cluster. What one left in its shuffle is made again.
    pub(crate) fn leave_cluster(&mut self) -> Result<()> {
        if let Some((earlier, _)) = last_order(self)? {
            _ = earlier.shuffle.destroy();
            _ = std::fs::remove_dir(self.path.with_extension(SHUFFLE));
            self.change(|database| database.execute("DELETE FROM submission", []))?;
        }
        self.forget_places(|_| true)
    }
}

/// A ledger for the same plan and inputs as a temporary one, which the same command finds again.
fn lasting<J: Job>(
    temporary: &Ledger,
    (recipe, job): (&impl Recipe, &J),
    instructions: &Instructions,
    runner: &Runner,
) -> Result<Ledger> {
    let mut hash = Xxh3::new();
    let files = recipe.paths().into_iter().filter(|path| path.is_file() || storage::url_of(path).is_some());
    let stamps = Vec::from_iter(files.filter_map(|path| storage::stamp(&path).ok()));
    hash.update(message::text(&(VERSION, instructions, stamps))?.as_bytes());
    let query = "SELECT concat_ws(' ', stage, task) FROM tasks UNION ALL SELECT concat_ws(' ', consumer, producer, parcel) FROM needs";
    let mut query = temporary.database.prepare(query).on_disk(&temporary.path)?;
    for row in query.query_map([], |row| row.get::<_, String>(0)).on_disk(&temporary.path)? {
        hash.update(row.on_disk(&temporary.path)?.as_bytes());
        hash.update(b"\n");
    }
    let mut ledger = Ledger::open(storage::cache_folder()?.join(format!("job-{:032x}.ledger", hash.digest128())))?;
    if ledger.record::<()>()?.is_none() || matches!(temporary.life, Life::Process { resumes: false }) {
        ledger.begin(job, &Identity::default(), &(), &runner.stop)?;
    }
    ledger.life = Life::Job(None);
    // What the submitter's own stages did was lost with it. Their parcels go too, or their tasks would not keep their order.
    let forget = "DELETE FROM parcels WHERE need IN (
        SELECT needs.id FROM needs JOIN tasks ON tasks.id = producer WHERE stage = ?)";
    for stage in (0..J::STAGES.len()).filter(|stage| job.is_local(*stage)) {
        for statement in [forget, "UPDATE tasks SET state = 'open' WHERE stage = ?"] {
            ledger.change(|database| database.execute(statement, [stage as i64]))?;
        }
    }
    Ok(ledger)
}
