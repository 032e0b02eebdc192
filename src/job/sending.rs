//! Hands a ledger's tasks to a cluster, whose own queue then keeps their leases.
//!
//! A task that is out has -1 parcels `missing`, which keeps it from being taken. The next run counts them again.

use rusqlite::OptionalExtension;

use super::Ledger;
use super::parcel::Parcel;
use super::queue::{Lease, Queue};
use crate::Result;
use crate::error::OnDisk;

/// A task for a worker.
pub(super) struct Sent {
    pub id: i64,
    pub stage: usize,
    pub task: String,
    pub parcels: Vec<Parcel>,
}

impl Queue<'_> {
    /// Makes ready for a cluster, given the stages that stay here.
    pub fn share(&mut self, is_local: &dyn Fn(usize) -> bool) -> Result<()> {
        self.is_shared = true;
        // What they did is lost with a temporary ledger's process, so their parcels are kept for the next.
        self.redone = (0..self.out.len()).filter(|&stage| self.ledger.is_temporary() && is_local(stage)).collect();
        self.ledger.places(|_, file| *self.uses.entry(file).or_default() += 1)
    }

    /// Takes up to `most` of a stage's tasks, and no more once their parcels come to `most_bytes`.
    pub fn send(&mut self, stage: usize, most: usize, most_bytes: usize) -> Result<Vec<Sent>> {
        let (mut sent, mut bytes) = (Vec::new(), 0);
        while sent.len() < most && bytes < most_bytes {
            let Some((lease, task)) = self.first_due(stage, std::time::Duration::MAX)? else { break };
            let parcels = self.parcels_for(lease)?;
            self.mark(lease.id, -1)?;
            self.out[stage] += 1;
            bytes += task.len() + parcels.iter().map(|parcel| parcel.len() + size_of::<Parcel>()).sum::<usize>();
            sent.push(Sent { id: lease.id, stage, task, parcels });
        }
        Ok(sent)
    }

    /// The first report on a task counts, and any other is ignored.
    pub fn complete_sent(&mut self, id: i64, parcels: Vec<Parcel>, receipt: Option<String>) -> Result<()> {
        self.recall(id)?.map_or(Ok(()), |lease| self.complete(lease, parcels, receipt))
    }

    pub fn fail_sent(&mut self, id: i64, error: &str) -> Result<()> {
        self.recall(id)?.map_or(Ok(()), |lease| self.set_aside(lease, error))
    }

    /// Lets a task be sent again.
    pub fn take_back(&mut self, id: i64) -> Result<()> {
        self.recall(id).map(drop)
    }

    /// Nothing unless the task is out.
    fn recall(&mut self, id: i64) -> Result<Option<Lease>> {
        let query = "SELECT stage, work FROM tasks WHERE id = ? AND state = 'open' AND missing < 0";
        let found = self
            .ledger
            .database
            .prepare_cached(query)
            .and_then(|mut query| query.query_row([id], |row| row.try_into()));
        let Some((stage, work)): Option<(u32, u32)> = found.optional().on_disk(&self.ledger.path)? else {
            return Ok(None);
        };
        let Some(out) = self.out.get_mut(stage as usize) else { return Ok(None) };
        // One that an earlier run sent was never counted.
        *out = out.saturating_sub(1);
        self.mark(id, 0).map(|()| Some(Lease { id, tries: 0, stage: stage as usize, work }))
    }

    fn mark(&mut self, id: i64, missing: i64) -> Result<()> {
        let statement = self.ledger.database.prepare_cached("UPDATE tasks SET missing = ? WHERE id = ?");
        statement.and_then(|mut statement| statement.execute([missing, id])).map(drop).on_disk(&self.ledger.path)
    }
}

impl Ledger {
    /// Passes on each need that is met by a file of the shuffle, and that file.
    pub(super) fn places(&self, mut take: impl FnMut(i64, u64)) -> Result<()> {
        let mut query = self
            .database
            .prepare("SELECT need, bytes FROM parcels WHERE typeof(bytes) = 'text'")
            .on_disk(&self.path)?;
        query.query_map([], |row| row.try_into()).on_disk(&self.path)?.try_for_each(|row| {
            let (need, parcel): (i64, Parcel) = row.on_disk(&self.path)?;
            parcel.file().into_iter().for_each(|file| take(need, file));
            Ok(())
        })
    }

    /// Drops the parcels in some files of the shuffle, so that they are made again.
    pub(super) fn forget_places(&mut self, is_lost: impl Fn(u64) -> bool) -> Result<()> {
        let mut lost = Vec::new();
        self.places(|need, file| lost.extend(is_lost(file).then_some(need)))?;
        self.change(|database| {
            let mut forget = database.prepare("DELETE FROM parcels WHERE need = ?")?;
            lost.iter().try_for_each(|need| forget.execute([need]).map(drop))
        })
    }
}
