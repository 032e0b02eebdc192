//! How far a run has come, and how it ended.

use std::fmt::Write;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ledger::decode;
use super::queue::Count;
use super::{Job, Ledger, Stage};
use crate::error::OnDisk;
use crate::{Error, Result};

const MOST_KEPT: u32 = 1000;
const MOST_NAMED: usize = 20;

/// How far one stage has come, in its own unit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Progress {
    /// The stage's name.
    pub stage: &'static str,
    /// What is counted.
    pub unit: &'static str,
    /// In this run and those before.
    pub done: u64,
    /// Set aside in this run.
    pub failed: u64,
    /// In the whole job.
    pub total: u64,
    /// Over this run.
    pub per_second: f64,
    /// At that rate, unless it is zero.
    pub seconds_left: Option<f64>,
    /// The job is in a queue, and no worker has answered yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_workers: bool,
}

impl Progress {
    pub(super) fn new(stage: &Stage, at_start: Count, Count { done, failed, total }: Count, time: Duration) -> Self {
        let per_second = (done - at_start.done) as f64 / time.as_secs_f64().max(1e-3);
        let seconds_left = (per_second > 0.0).then(|| (total - done - failed) as f64 / per_second);
        Self {
            stage: stage.name,
            unit: stage.unit,
            done,
            failed,
            total,
            per_second,
            seconds_left,
            awaits_workers: false,
        }
    }
}

/// A task that was set aside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// As [`Job::describe`] names it.
    pub task: String,
    /// From its last try.
    pub error: String,
}

impl Failure {
    pub(super) fn among<'a, J: Job>(job: &J, ledger: &Ledger, ids: impl Iterator<Item = &'a i64>) -> Result<Vec<Self>> {
        let failure = |id| {
            let row =
                ledger.database.query_row("SELECT task, outcome FROM tasks WHERE id = ?", [id], |row| row.try_into());
            let (task, error): (String, _) = row.on_disk(&ledger.path)?;
            Ok(Self { task: job.describe(&decode(&task, &ledger.path)?), error })
        };
        ids.map(failure).collect()
    }
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
#[must_use = "tasks may have failed"]
pub enum Ending {
    /// Every task is done.
    Done,
    /// It was told to stop.
    Stopped,
    /// Every task is done that does not wait on one that failed.
    Failed {
        /// How many tasks were set aside.
        failed: u32,
        /// How many wait on those.
        blocked: u32,
        /// The first thousand that were set aside.
        failures: Vec<Failure>,
    },
}

impl Ending {
    pub(super) fn of<J: Job>(job: &J, ledger: &Ledger, is_stopped: bool) -> Result<Self> {
        let Ledger { database, path, .. } = ledger;
        let counts =
            "SELECT count(*) FILTER (WHERE state = 'failed'), count(*) FILTER (WHERE state = 'open') FROM tasks";
        let (failed, blocked) = database.query_row(counts, [], |row| row.try_into()).on_disk(path)?;
        if failed == 0 && blocked == 0 {
            return Ok(Self::Done);
        } else if is_stopped {
            return Ok(Self::Stopped);
        }
        let mut query =
            database.prepare("SELECT id FROM tasks WHERE state = 'failed' ORDER BY id LIMIT ?").on_disk(path)?;
        let ids: rusqlite::Result<Vec<i64>> = query.query_map([MOST_KEPT], |row| row.get(0)).on_disk(path)?.collect();
        Ok(Self::Failed { failed, blocked, failures: Failure::among(job, ledger, ids.on_disk(path)?.iter())? })
    }

    /// An error that says what is not done, unless all is.
    pub fn into_result(self) -> Result<()> {
        let (failed, blocked, failures) = match self {
            Self::Done => return Ok(()),
            Self::Stopped => return Err(stopped()),
            Self::Failed { failed, blocked, failures } => (failed, blocked, failures),
        };
        let mut text = format!(
            "tasks failed: {failed}, with {blocked} waiting on them; the rest are done, and the same command tries these again"
        );
        for Failure { task, error } in failures.iter().take(MOST_NAMED) {
            _ = write!(text, "\n  {task}: {error}");
        }
        if let Some(more @ 1..) = (failed as usize).checked_sub(MOST_NAMED) {
            _ = write!(text, "\n  and {more} more");
        }
        Err(Error::System(text))
    }
}

pub(super) fn stopped() -> Error {
    Error::System("stopped; the same command will resume".into())
}
