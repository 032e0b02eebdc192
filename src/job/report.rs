//! How far a run has come, and how it ended.

use std::fmt::Write;
use std::time::Duration;

use serde::Serialize;

use super::database::OnDisk;
use super::ledger::decode;
use super::queue::Count;
use super::{Job, Ledger, Stage};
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
}

impl Progress {
    pub(super) fn new(stage: &Stage, at_start: Count, Count { done, failed, total }: Count, time: Duration) -> Self {
        let per_second = (done - at_start.done) as f64 / time.as_secs_f64().max(1e-3);
        let seconds_left = (per_second > 0.0).then(|| (total - done - failed) as f64 / per_second);
        Self { stage: stage.name, unit: stage.unit, done, failed, total, per_second, seconds_left }
    }
}

/// A task that was set aside.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    /// As [`Job::describe`] names it.
    pub task: String,
    /// From its last try.
    pub error: String,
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
    pub(super) fn of<J: Job>(job: &J, Ledger { database, path }: &Ledger, is_stopped: bool) -> Result<Self> {
        let counts =
            "SELECT count(*) FILTER (WHERE state = 'failed'), count(*) FILTER (WHERE state = 'open') FROM tasks";
        let (failed, blocked) = database.query_row(counts, [], |row| row.try_into()).on_disk(path)?;
        if failed == 0 && blocked == 0 {
            return Ok(Self::Done);
        } else if is_stopped {
            return Ok(Self::Stopped);
        }
        let query = "SELECT task, outcome FROM tasks WHERE state = 'failed' ORDER BY id LIMIT ?";
        let mut query = database.prepare(query).on_disk(path)?;
        let failures = query.query_map([MOST_KEPT], |row| row.try_into()).on_disk(path)?.map(|row| {
            let (task, error): (String, _) = row.on_disk(path)?;
            Ok(Failure { task: job.describe(&decode(&task, path)?), error })
        });
        Ok(Self::Failed { failed, blocked, failures: failures.collect::<Result<_>>()? })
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
