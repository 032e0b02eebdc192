//! What a queue says of its jobs.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::job::{Failure, Stop};

/// A job in a queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// Its name in the queue.
    pub job: String,
    /// Such as `tiles`.
    pub kind: String,
    /// When its submitter last wrote this, in seconds since 1970.
    pub written: u64,
    /// Whether it has ended, with tasks that failed.
    pub is_over: bool,
    /// Those that have any work.
    pub stages: Vec<Backlog>,
    /// The first hundred tasks that were set aside.
    pub failures: Vec<Failure>,
    /// Why workers will not do it.
    pub refusals: Vec<String>,
}

/// How far a stage has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backlog {
    /// The stage's name.
    pub stage: String,
    /// What `done`, `failed` and `total` count.
    pub unit: String,
    /// As its submitter last knew.
    pub done: u64,
    /// Set aside.
    pub failed: u64,
    /// In the whole job.
    pub total: u64,
    /// Tasks that wait for a worker. There is no count for a stage that its submitter runs.
    pub queued: Option<u64>,
    /// Tasks that workers hold.
    pub running: Option<u64>,
}

impl Status {
    /// Every job in a queue.
    pub fn all(queue: &str) -> Result<Vec<Self>> {
        super::broker(queue, &Stop::default())?.statuses()
    }

    /// Takes a job out of a queue. Its submitter then stops, and can be run again.
    pub fn cancel(queue: &str, job: &str) -> Result<()> {
        super::broker(queue, &Stop::default())?.cancel(job)
    }

    /// How long its submitter has been silent, in seconds.
    pub fn silence(&self) -> u64 {
        now().saturating_sub(self.written)
    }
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
