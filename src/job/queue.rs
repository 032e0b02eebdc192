//! Leases a ledger's tasks, and carries parcels between them.
//!
//! An open task can be taken once it has its parcels and its time is due. A lease and a pause after a failure both just
//! put that time off, so the task of a worker that has died comes round again by itself.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};

use super::parcel::Parcel;
use super::{Ledger, Runner, Stage};
use crate::Result;
use crate::error::OnDisk;

/// Beyond this, fleeting parcels go to the ledger like any others.
const MOST_HELD_BYTES: usize = 256 << 20;
pub(super) const SILENT_WORKER: &str = "its worker stopped answering";

pub(super) struct Queue<'a> {
    pub ledger: &'a mut Ledger,
    runner: &'a Runner,
    stages: &'static [Stage],
    /// Fleeting parcels, by the need that they meet.
    held: HashMap<i64, Parcel>,
    held_bytes: usize,
    /// One for each stage.
    pub counts: Vec<Count>,
    /// The tasks that have been set aside in this run.
    pub failed: Vec<i64>,
    /// With a cluster. Its work is then worth keeping, so no parcel is fleeting.
    pub is_shared: bool,
    /// How many of each stage's tasks the cluster has.
    pub out: Vec<usize>,
    /// The stages that the next run would do again.
    pub redone: Vec<usize>,
    /// How many parcels each file of the shuffle holds.
    pub uses: HashMap<u64, usize>,
    /// Those that hold none any more.
    pub spent: Vec<u64>,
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
    pub id: i64,
    /// From 1. It tells this lease from a later one on the same task.
    pub tries: u32,
    pub stage: usize,
    pub work: u32,
}

#[derive(Debug)]
pub(super) enum Next {
    /// With the task's text and its parcels.
    Take(Lease, String, Vec<Parcel>),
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
        Ok(Self {
            ledger,
            runner,
            stages,
            held: HashMap::new(),
            held_bytes: 0,
            counts,
            failed: Vec::new(),
            is_shared: false,
            out: vec![0; stages.len()],
            redone: Vec::new(),
            uses: HashMap::new(),
            spent: Vec::new(),
        })
    }

    /// A task of the first of some stages that has one.
    pub fn next(&mut self, stages: &[usize], now: Duration) -> Result<Next> {
        for &stage in stages {
            while let Some((last, task)) = self.first_due(stage, now)? {
                if last.tries >= self.runner.tries.get() {
                    self.set_aside(last, SILENT_WORKER)?;
                    continue;
                }
                let (lease, end) = (Lease { tries: last.tries + 1, ..last }, milliseconds(now + self.runner.lease));
                self.ledger.change(|database| {
                    let statement = "UPDATE tasks SET tries = ?, due = ? WHERE id = ?";
                    database.prepare_cached(statement)?.execute((lease.tries, end, lease.id))
                })?;
                return Ok(Next::Take(lease, task, self.parcels_for(lease)?));
            }
        }
        Ok(if self.is_exhausted()? { Next::End } else { Next::Wait })
    }

    /// Whether no task is ready, in hand or with a cluster.
    pub fn is_exhausted(&self) -> Result<bool> {
        for (stage, out) in self.out.iter().enumerate() {
            if *out > 0 || self.first_due(stage, Duration::MAX)?.is_some() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn first_due(&self, stage: usize, now: Duration) -> Result<Option<(Lease, String)>> {
        let query =
            "SELECT id, tries, work, task FROM tasks WHERE state = 'open' AND missing = 0 AND stage = ? AND due <= ?
                     ORDER BY priority DESC, id LIMIT 1";
        let first = self.ledger.database.prepare_cached(query).and_then(|mut query| {
            let (id, tries, work, task) = query.query_row((stage as i64, milliseconds(now)), |row| row.try_into())?;
            Ok((Lease { id, tries, stage, work }, task))
        });
        first.optional().on_disk(&self.ledger.path)
    }

    pub fn parcels_for(&self, lease: Lease) -> Result<Vec<Parcel>> {
        let database = &self.ledger.database;
        let parcel = |need: i64| match self.held.get(&need) {
            Some(parcel) => Ok(parcel.clone()),
            None => {
                database.prepare_cached("SELECT bytes FROM parcels WHERE need = ?")?.query_row([need], |row| row.get(0))
            }
        };
        needs_of(database, lease).and_then(|needs| needs.into_iter().map(parcel).collect()).on_disk(&self.ledger.path)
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
    pub fn complete(&mut self, lease: Lease, parcels: Vec<Parcel>, receipt: Option<String>) -> Result<()> {
        let is_fleeting = self.stages[lease.stage].is_fleeting && !self.is_shared;
        let mut room = if is_fleeting { MOST_HELD_BYTES - self.held_bytes } else { 0 };
        let (mut to_hold, mut files_in_use, mut files_used) = (Vec::new(), Vec::new(), Vec::new());
        let used = self.ledger.change(|database| {
            let done = "UPDATE tasks SET state = 'done', outcome = ? WHERE id = ? AND state = 'open'";
            if database.prepare_cached(done)?.execute((receipt, lease.id))? == 0 {
                return Ok(None);
            }
            for (need, consumer, index) in unmet_needs_for(database, lease)? {
                let parcel = parcels.get(index as usize).cloned().unwrap_or_else(|| Vec::new().into());
                files_in_use.extend(parcel.file());
                if parcel.len() < room {
                    room -= parcel.len();
                    to_hold.push((need, parcel));
                } else {
                    database.prepare_cached("INSERT INTO parcels VALUES (?, ?)")?.execute((need, &parcel))?;
                }
                database.prepare_cached("UPDATE tasks SET missing = missing - 1 WHERE id = ?")?.execute([consumer])?;
            }
            if !self.redone.contains(&lease.stage) {
                files_used = drop_parcels_of(database, lease)?;
            }
            needs_of(database, lease).map(Some)
        })?;
        let Some(used) = used else { return Ok(()) };
        self.release(&used);
        self.held_bytes += to_hold.iter().map(|(_, parcel)| parcel.len()).sum::<usize>();
        self.held.extend(to_hold);
        self.counts[lease.stage].done += u64::from(lease.work);
        files_in_use.into_iter().for_each(|file| *self.uses.entry(file).or_default() += 1);
        for file in files_used {
            if let Entry::Occupied(mut uses) = self.uses.entry(file) {
                *uses.get_mut() -= 1;
                self.spent.extend((*uses.get() == 0).then(|| uses.remove_entry().0));
            }
        }
        Ok(())
    }

    /// Pauses a task for twice as long as the last time, or sets it aside.
    pub fn fail(&mut self, lease: Lease, error: &str, now: Duration) -> Result<()> {
        if lease.tries < self.runner.tries.get() {
            return self.put_off(lease, now + doubled(self.runner.pause, lease.tries));
        }
        self.set_aside(lease, error)
    }

    pub fn set_aside(&mut self, lease: Lease, error: &str) -> Result<()> {
        let unused = self.ledger.change(|database| {
            let statement = "UPDATE tasks SET state = 'failed', outcome = ? WHERE id = ? AND state = 'open'";
            (database.execute(statement, (error, lease.id))? > 0).then(|| needs_of(database, lease)).transpose()
        })?;
        if let Some(unused) = unused {
            self.release(&unused);
            self.failed.push(lease.id);
            self.counts[lease.stage].failed += u64::from(lease.work);
        }
        Ok(())
    }

    fn release(&mut self, needs: &[i64]) {
        let released = needs.iter().filter_map(|need| self.held.remove(need));
        self.held_bytes -= released.map(|parcel| parcel.len()).sum::<usize>();
    }
}

/// The pause after a try, counted from 1.
pub(super) fn doubled(first_pause: Duration, tries: u32) -> Duration {
    first_pause.saturating_mul(1 << tries.saturating_sub(1).min(10))
}

/// Returns the file of each that was in the shuffle.
fn drop_parcels_of(database: &Connection, consumer: Lease) -> rusqlite::Result<Vec<u64>> {
    const OWN: &str = "FROM parcels WHERE need IN (SELECT id FROM needs WHERE consumer = ?)";
    let mut places = database.prepare_cached(&format!("SELECT bytes {OWN} AND typeof(bytes) = 'text'"))?;
    let places: rusqlite::Result<Vec<Parcel>> = places.query_map([consumer.id], |row| row.get(0))?.collect();
    database.prepare_cached(&format!("DELETE {OWN}"))?.execute([consumer.id])?;
    Ok(places?.iter().filter_map(Parcel::file).collect())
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
