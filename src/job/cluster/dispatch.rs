//! The submitter's two threads: one sends tickets, and the other records reports.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::message::{self, Made, Order, Report, Ticket, Work};
use super::shuffle::Shuffle;
use super::status::{self, Backlog, Status};
use super::{Courier, Posted};
use crate::job::runner::Run;
use crate::job::sending::Sent;
use crate::job::{Failure, Job};
use crate::locked::Locked;
use crate::{Error, Result};

/// Tickets are read from the ledger until their parcels come to this.
const BATCH_BYTES: usize = 64 << 20;
const TENDING: Duration = Duration::from_secs(1);
/// How long after a refusal a willing worker has to speak up.
const GRACE: Duration = Duration::from_secs(2);
const MOST_LISTED: usize = 100;

/// A run's way to its workers.
pub(in crate::job) struct Link<'a> {
    courier: &'a dyn Courier,
    order: &'a Order,
    is_attended: AtomicBool,
    last_status: Mutex<Option<Status>>,
}

/// What each worker has said of the job.
#[derive(Default)]
struct Roll(BTreeMap<String, Answer>);

struct Answer {
    /// None means all.
    stages: Vec<String>,
    refusal: Option<(String, Instant)>,
}

impl<'a> Link<'a> {
    pub(super) fn new(courier: &'a dyn Courier, order: &'a Order) -> Self {
        Self { courier, order, is_attended: AtomicBool::new(false), last_status: Mutex::new(None) }
    }

    pub fn shuffle(&self) -> &Shuffle {
        &self.order.shuffle
    }

    /// Whether any worker has been heard from.
    pub fn is_attended(&self) -> bool {
        self.is_attended.load(Ordering::Relaxed)
    }

    pub(super) fn last_status(self) -> Option<Status> {
        self.last_status.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends tasks as they become ready, until nothing more can be done.
    pub fn send<J: Job>(&self, run: &Run<J>) -> Result<()> {
        let mut state = run.state();
        while run.goes_on(&state) && !state.queue.is_exhausted()? {
            let (out, mut ready) = (state.queue.out.clone(), Vec::new());
            for offer in self.order.stages.iter().rev() {
                ready.extend(state.queue.send(offer.index, self.courier.room(&out, offer.index), BATCH_BYTES)?);
            }
            if ready.is_empty() {
                state = run.await_change(state);
                continue;
            }
            drop(state);
            let tickets = ready.into_iter().map(|sent| self.posted(sent)).collect::<Result<Vec<_>>>()?;
            self.courier.send(self.order, &tickets)?;
            state = run.state();
        }
        Ok(())
    }

    fn posted(&self, Sent { id, stage, task, parcels }: Sent) -> Result<Posted> {
        // A negative number keeps the file apart from any that a task made.
        let work = self.shuffle().wrap(&Work { task, parcels: self.shuffle().pack(-id, parcels)? })?;
        Ok(Posted { stage, id, text: message::text(&Ticket { id, work })? })
    }

    /// Records reports until the run ends.
    pub fn receive<J: Job>(&self, run: &Run<J>) -> Result<()> {
        let (mut roll, mut tended) = (Roll::default(), None::<Instant>);
        while run.goes_on(&run.state()) {
            if tended.is_none_or(|time| time.elapsed() >= TENDING) {
                let status = self.status(run, &roll)?;
                self.courier.tend(self.order, &status, &mut |reports| self.record(run, &mut roll, reports))?;
                let spent = std::mem::take(&mut run.state().queue.spent);
                // Any that stay are removed with the rest at the end.
                _ = self.shuffle().remove(&spent);
                tended = Some(Instant::now());
            }
            self.courier.receive(self.order, &mut |reports| self.record(run, &mut roll, reports))?;
            let state = run.state();
            if state.queue.is_exhausted()? {
                break;
            }
            self.order
                .stages
                .iter()
                .filter(|offer| state.queue.out[offer.index] > 0)
                .try_for_each(|offer| roll.check(&offer.name))?;
        }
        let last = Status { is_over: true, ..self.status(run, &roll)? };
        *self.last_status.locked() = Some(last);
        Ok(())
    }

    fn record<J: Job>(&self, run: &Run<J>, roll: &mut Roll, reports: Vec<Report>) -> Result<()> {
        self.is_attended.fetch_or(!reports.is_empty(), Ordering::Relaxed);
        for report in reports {
            let made = made(self.order, &report);
            let queue = &mut run.state().queue;
            match (report, made) {
                (_, Ok(Some((id, made)))) => queue.complete_sent(id, made.parcels, made.receipt)?,
                (Report::Done { id, .. }, Err(error)) => queue.fail_sent(id, &error.to_string())?,
                (Report::Failed { id, error }, _) => queue.fail_sent(id, &error)?,
                (Report::Lost { id }, _) => queue.take_back(id)?,
                (Report::Joined { worker, stages }, _) => drop(roll.0.insert(worker, Answer { stages, refusal: None })),
                (Report::Refused { worker, stages, cause }, _) => {
                    roll.0.insert(worker, Answer { stages, refusal: Some((cause, Instant::now())) });
                }
                (Report::Done { .. }, Ok(None)) => {}
            }
        }
        run.changed.notify_all();
        Ok(())
    }

    fn status<J: Job>(&self, run: &Run<J>, roll: &Roll) -> Result<Status> {
        let state = run.state();
        let stages = J::STAGES.iter().zip(&state.queue.counts).filter(|(_, count)| count.total > 0);
        let stages = stages.map(|(stage, count)| Backlog {
            stage: stage.name.into(),
            unit: stage.unit.into(),
            done: count.done,
            failed: count.failed,
            total: count.total,
            queued: None,
            running: None,
        });
        let refusals =
            roll.0.iter().filter_map(|(worker, answer)| Some(format!("{worker}: {}", answer.refusal.as_ref()?.0)));
        Ok(Status {
            job: self.order.run.clone(),
            kind: self.order.kind.clone(),
            written: status::now(),
            is_over: false,
            stages: stages.collect(),
            failures: Failure::among(run.job, state.queue.ledger, state.queue.failed.iter().take(MOST_LISTED))?,
            refusals: refusals.take(MOST_LISTED).collect(),
        })
    }
}

/// What a report says that a task made.
pub(super) fn made(order: &Order, report: &Report) -> Result<Option<(i64, Made)>> {
    let Report::Done { id, made } = report else { return Ok(None) };
    order.shuffle.unwrap(made).map(|made| Some((*id, made)))
}

impl Roll {
    /// An error if every worker for a stage has refused. One stray worker must not end a job that others are doing.
    fn check(&self, stage: &str) -> Result<()> {
        let takes = |answer: &Answer| answer.stages.is_empty() || answer.stages.iter().any(|name| name == stage);
        let mut first = None;
        for (worker, answer) in self.0.iter().filter(|(_, answer)| takes(answer)) {
            match &answer.refusal {
                Some((cause, time)) if time.elapsed() >= GRACE => first = first.or(Some((worker, cause))),
                _ => return Ok(()),
            }
        }
        first.map_or(Ok(()), |(worker, cause)| {
            Err(Error::System(format!("worker {worker} cannot do this job: {cause}")))
        })
    }
}
