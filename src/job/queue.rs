//! Leases a ledger's tasks, and carries parcels between them.
//!
//! An open task can be taken once it has its parcels and its time is due. A lease and a pause after a failure both just
//! put that time off, so the task of a worker that has died comes round again by itself.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

use super::database::OnDisk;
use super::{Ledger, Runner, Stage};
use crate::Result;

/// Beyond this, fleeting parcels go to the ledger like any others.
const MOST_HELD_BYTES: usize = 256 << 20;

pub(super) struct Queue<'a> {
    pub ledger: &'a mut Ledger,
    runner: &'a Runner,
    stages: &'static [Stage],
    /// Fleeting parcels, by the need that they meet.
    held: HashMap<i64, Arc<Vec<u8>>>,
    held_bytes: usize,
    /// One for each stage.
    pub counts: Vec<Count>,
}

/// In units of work.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count {
    pub done: u64,
    pub failed: u64,
    pub total: u64,
}

/// One try at a task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lease {
    id: i64,
    /// From 1. It tells this lease from a later one on the same task.
    tries: u32,
    stage: usize,
    work: u32,
}

#[derive(Debug)]
pub(super) enum Next {
    /// With the task's text and its parcels.
    Take(Lease, String, Vec<Arc<Vec<u8>>>),
    /// Others are at work, or a task is pausing before another try.
    Wait,
    /// Nothing more can be done.
    End,
}

/// Times are since the start of the run.
impl<'a> Queue<'a> {
    pub fn new(ledger: &'a mut Ledger, runner: &'a Runner, stages: &'static [Stage]) -> Result<Self> {
        let query =
            "SELECT coalesce(sum(work * (state = 'done')), 0), coalesce(sum(work), 0) FROM tasks WHERE stage = ?";
        let count = |stage: usize| {
            let (done, total): (i64, i64) = ledger.database.query_row(query, [stage as i64], |row| row.try_into())?;
            Ok(Count { done: done as u64, failed: 0, total: total as u64 })
        };
        let counts = (0..stages.len()).map(count).collect::<rusqlite::Result<_>>().on_disk(&ledger.path)?;
        Ok(Self { ledger, runner, stages, held: HashMap::new(), held_bytes: 0, counts })
    }

    pub fn next(&mut self, now: Duration) -> Result<Next> {
        loop {
            let Some((last, task)) = self.first_due(now)? else {
                return Ok(if self.first_due(Duration::MAX)?.is_some() { Next::Wait } else { Next::End });
            };
            if last.tries >= self.runner.tries.get() {
                self.fail(last, "its worker stopped answering", now)?;
                continue;
            }
            let (lease, end) = (Lease { tries: last.tries + 1, ..last }, milliseconds(now + self.runner.lease));
            let parcels = self.ledger.change(|database| {
                let statement = "UPDATE tasks SET tries = ?, due = ? WHERE id = ?";
                database.prepare_cached(statement)?.execute((lease.tries, end, lease.id))?;
                let mut stored = database.prepare_cached("SELECT bytes FROM parcels WHERE need = ?")?;
                let parcel = |need: i64| match self.held.get(&need) {
                    Some(parcel) => Ok(parcel.clone()),
                    None => stored.query_row([need], |row| row.get(0)).map(Arc::new),
                };
                needs_of(database, lease)?.into_iter().map(parcel).collect()
            })?;
            return Ok(Next::Take(lease, task, parcels));
        }
    }

    fn first_due(&self, now: Duration) -> Result<Option<(Lease, String)>> {
        let query = "SELECT id, tries, stage, work, task FROM tasks WHERE state = 'open' AND missing = 0 AND due <= ?
                     AND +stage BETWEEN 0 AND ? ORDER BY stage DESC, priority DESC, id LIMIT 1";
        let values = (milliseconds(now), self.stages.len() as i64 - 1);
        let first = self.ledger.database.prepare_cached(query).and_then(|mut query| {
            let (id, tries, stage, work, task): (_, _, u32, _, _) = query.query_row(values, |row| row.try_into())?;
            Ok((Lease { id, tries, stage: stage as usize, work }, task))
        });
        first.optional().on_disk(&self.ledger.path)
    }

    pub fn renew(&mut self, lease: Lease, now: Duration) -> Result<()> {
        self.put_off(lease, now + self.runner.lease)
    }

    fn put_off(&mut self, lease: Lease, until: Duration) -> Result<()> {
        let statement = "UPDATE tasks SET due = ? WHERE id = ? AND tries = ?";
        self.ledger
            .change(|database| database.execute(statement, (milliseconds(until), lease.id, lease.tries)).map(drop))
    }

    /// The first try to finish counts, even if its lease has run out. Any other is ignored.
    pub fn complete(&mut self, lease: Lease, parcels: Vec<Vec<u8>>, receipt: Option<String>) -> Result<()> {
        let parcels: Vec<_> = parcels.into_iter().map(Arc::new).collect();
        let mut room = if self.stages[lease.stage].is_fleeting { MOST_HELD_BYTES - self.held_bytes } else { 0 };
        let mut to_hold = Vec::new();
        let used = self.ledger.change(|database| {
            let done = "UPDATE tasks SET state = 'done', outcome = ? WHERE id = ? AND state = 'open'";
            if database.prepare_cached(done)?.execute((receipt, lease.id))? == 0 {
                return Ok(None);
            }
            for (need, consumer, index) in unmet_needs_for(database, lease)? {
                let parcel = parcels.get(index as usize).cloned().unwrap_or_default();
                if parcel.len() < room {
                    room -= parcel.len();
                    to_hold.push((need, parcel));
                } else {
                    database.prepare_cached("INSERT INTO parcels VALUES (?, ?)")?.execute((need, &*parcel))?;
                }
                database.prepare_cached("UPDATE tasks SET missing = missing - 1 WHERE id = ?")?.execute([consumer])?;
            }
            let used = "DELETE FROM parcels WHERE need IN (SELECT id FROM needs WHERE consumer = ?)";
            database.prepare_cached(used)?.execute([lease.id])?;
            needs_of(database, lease).map(Some)
        })?;
        let Some(used) = used else { return Ok(()) };
        self.release(&used);
        self.held_bytes += to_hold.iter().map(|(_, parcel)| parcel.len()).sum::<usize>();
        self.held.extend(to_hold);
        self.counts[lease.stage].done += u64::from(lease.work);
        Ok(())
    }

    /// Pauses a task for twice as long as the last time, or sets it aside.
    pub fn fail(&mut self, lease: Lease, error: &str, now: Duration) -> Result<()> {
        if lease.tries < self.runner.tries.get() {
            return self.put_off(lease, now + self.runner.pause.saturating_mul(1 << (lease.tries - 1).min(10)));
        }
        let unused = self.ledger.change(|database| {
            let statement = "UPDATE tasks SET state = 'failed', outcome = ? WHERE id = ? AND state = 'open'";
            (database.execute(statement, (error, lease.id))? > 0).then(|| needs_of(database, lease)).transpose()
        })?;
        if let Some(unused) = unused {
            self.release(&unused);
            self.counts[lease.stage].failed += u64::from(lease.work);
        }
        Ok(())
    }

    fn release(&mut self, needs: &[i64]) {
        let released = needs.iter().filter_map(|need| self.held.remove(need));
        self.held_bytes -= released.map(|parcel| parcel.len()).sum::<usize>();
    }
}

fn needs_of(database: &Connection, consumer: Lease) -> rusqlite::Result<Vec<i64>> {
    let mut query = database.prepare_cached("SELECT id FROM needs WHERE consumer = ? ORDER BY id")?;
    query.query_map([consumer.id], |row| row.get(0))?.collect()
}

/// A task that is done again may have consumers that were served the first time.
fn unmet_needs_for(database: &Connection, producer: Lease) -> rusqlite::Result<Vec<(i64, i64, u32)>> {
    let query = "SELECT needs.id, consumer, parcel FROM needs JOIN tasks ON tasks.id = consumer
                 WHERE producer = ? AND state = 'open' AND needs.id NOT IN (SELECT need FROM parcels)";
    database.prepare_cached(query)?.query_map([producer.id], |row| row.try_into())?.collect()
}

fn milliseconds(time: Duration) -> i64 {
    time.as_millis().try_into().unwrap_or(i64::MAX)
}
