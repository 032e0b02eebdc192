//! A worker's side of the queues. Each job has a thread, each of its stages another, and each task in hand a third.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread::Scope;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures_util::StreamExt;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::{Answer, Line, Nats, ORDERS, REPORTS};
use crate::job::Stop;
use crate::job::cluster::message::{self, Offer, Order, Report, Ticket};
use crate::job::cluster::worker::{Crew, Setback};
use crate::job::recipe::Perform;
use crate::locked::Locked;
use crate::storage::network::wait;
use crate::{Error, Result};

/// How long a request for a ticket stands, and how often the board is read unprompted.
const POLL: Duration = Duration::from_secs(1);
/// After this long without a task, a job's data is let go.
const IDLE: Duration = Duration::from_secs(60);
/// After this, a job that was refused is looked at again.
const SULK: Duration = Duration::from_secs(60);

/// Limits on the tasks in hand, over all jobs: those that compute, and those that wait for the network.
type Seats = [Semaphore; 2];

/// A worker's part in one run.
struct Shift<'a> {
    nats: &'a Nats,
    crew: &'a Crew<'a>,
    seats: &'a Seats,
    run: String,
    /// Set when the run leaves the board.
    end: Stop,
}

/// A job that has been rebuilt.
struct Session<'a> {
    shift: &'a Shift<'a>,
    order: &'a Order,
    perform: &'a Perform<'a>,
    in_hand: AtomicUsize,
    last_busy: Mutex<Instant>,
    fault: Mutex<Option<Error>>,
}

pub(super) fn all(nats: &Nats, crew: &Crew) -> Result<()> {
    let seats = [(); 2].map(|()| Semaphore::new(crew.worker.threads.get().min(Semaphore::MAX_PERMITS)));
    let mut news = nats.once(async { Ok(nats.context.client().subscribe(format!("{ORDERS}*")).await?) })?;
    let (mut shifts, mut is_away) = (HashMap::<String, Stop>::new(), false);
    std::thread::scope(|scope| {
        while !crew.worker.stop.is_set() {
            let runs = nats.once(nats.runs(ORDERS));
            if let (Err(error), false) = (&runs, std::mem::replace(&mut is_away, runs.is_err())) {
                (crew.log)(&format!("{error}; waiting for the server"));
            }
            if let Ok(runs) = runs {
                shifts.extract_if(|run, _| !runs.contains(run)).for_each(|(_, end)| end.set());
                runs.into_iter().for_each(|run| {
                    begin(scope, &mut shifts, Shift { nats, crew, seats: &seats, run, end: Stop::default() })
                });
            }
            if wait(async { Ok(timeout(POLL, news.next()).await.is_ok()) })? {
                // An order is heard of a moment before the board lists it.
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        wait(async move {
            drop(news);
            Ok(())
        })
    })
}

fn begin<'scope>(scope: &'scope Scope<'scope, '_>, shifts: &mut HashMap<String, Stop>, shift: Shift<'scope>) {
    shifts.entry(shift.run.clone()).or_insert_with(|| {
        let end = shift.end.clone();
        scope.spawn(move || shift.keep());
        end
    });
}

impl Shift<'_> {
    fn goes_on(&self) -> bool {
        !self.end.is_set() && !self.crew.worker.stop.is_set()
    }

    fn rest(&self, time: Duration) {
        let start = Instant::now();
        while self.goes_on() && start.elapsed() < time {
            std::thread::sleep(Duration::from_millis(50).min(time));
        }
    }

    /// False if the run is over.
    fn report(&self, report: &Report) -> Result<bool> {
        let (line, text) = (Line::new(&self.run, REPORTS), message::text(report)?);
        let stored = self.nats.insist(&line.stream, async || self.nats.publish(&line.subject, &text).await)?;
        Ok(stored.is_some())
    }

    fn keep(&self) {
        let mut last_refusal = String::new();
        while self.goes_on() {
            let Err(error) = self.work() else { continue };
            if self.goes_on()
                && self.report(&self.crew.refusal(&error)).unwrap_or(true)
                && error.to_string() != last_refusal
            {
                last_refusal = error.to_string();
                (self.crew.log)(&format!("job {} is refused: {error}", self.run));
            }
            self.rest(SULK);
        }
    }

    /// Returns when the run ends, or has had no task for a while.
    fn work(&self) -> Result<()> {
        let (nats, worker, subject) = (self.nats, self.crew.worker, format!("{ORDERS}{}", self.run));
        let Some(text) = nats.insist(super::BOARD, async || nats.latest(&subject).await)?.flatten() else {
            self.rest(POLL);
            return Ok(());
        };
        let order = Order::read(&text)?;
        let offers =
            order.stages.iter().filter(|offer| worker.stages.is_empty() || worker.stages.contains(&offer.name));
        let offers = Vec::from_iter(offers);
        if offers.is_empty() {
            let names = Vec::from_iter(order.stages.iter().map(|offer| &*offer.name)).join(", ");
            (self.crew.log)(&format!("job {} has none of this worker's stages, only {names}", self.run));
            self.rest(Duration::MAX);
            return Ok(());
        }
        let recipe = self.crew.accept(&order)?;
        self.report(&Report::Joined { worker: worker.name.clone(), stages: worker.stages.clone() })?;
        // A job whose submitter has died may stay on the board for days, and is not worth any memory.
        let has_tasks = |offer: &&Offer| {
            nats.once(nats.backlog(&Line::new(&self.run, &offer.name))).is_ok_and(|backlog| backlog != (0, 0))
        };
        let mut pause = Duration::from_millis(2);
        while !offers.iter().any(has_tasks) {
            self.rest(pause);
            pause = POLL.min(pause * 2);
            if !self.goes_on() {
                return Ok(());
            }
        }
        self.crew.rebuild(recipe, &mut |perform| {
            let (in_hand, last_busy, fault) = (AtomicUsize::new(0), Mutex::new(Instant::now()), Mutex::new(None));
            let session = Session { shift: self, order: &order, perform, in_hand, last_busy, fault };
            std::thread::scope(|scope| {
                for offer in &offers {
                    let session = &session;
                    scope.spawn(move || session.note(session.pull(scope, offer)));
                }
            });
            session.fault.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
        })
    }
}

impl Session<'_> {
    fn note(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.fault.locked().get_or_insert(error);
        }
    }

    fn goes_on(&self) -> bool {
        let mut last_busy = self.last_busy.locked();
        if self.in_hand.load(Ordering::Relaxed) > 0 {
            *last_busy = Instant::now();
        }
        self.shift.goes_on() && last_busy.elapsed() < IDLE && self.fault.lock().is_ok_and(|fault| fault.is_none())
    }

    /// Asks for a ticket whenever a seat is free. It holds none while it asks, or an idle stage would keep one empty.
    fn pull<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, offer: &Offer) -> Result<()> {
        let (nats, line) = (self.shift.nats, Line::new(&self.order.run, &offer.name));
        let Some(consumer) = nats.insist(&line.stream, async || nats.consumer(&line).await)? else {
            self.shift.end.set();
            return Ok(());
        };
        let seat = || wait(async { Ok(self.shift.seats[usize::from(offer.waits)].acquire().await.ok()) });
        while seat().map(drop).map(|()| self.goes_on())? {
            let Ok(found) = nats.once(next(&consumer)) else {
                self.shift.rest(POLL / 10);
                continue;
            };
            let Some(message) = found else { continue };
            self.in_hand.fetch_add(1, Ordering::Relaxed);
            let (renewal, seat) =
                (wait(async { Ok(tokio::spawn(renew(message.clone(), self.order.lease))) })?, seat()?);
            scope.spawn(move || {
                self.note(self.settle(&message, || drop(seat), || renewal.abort()));
                renewal.abort();
                *self.last_busy.locked() = Instant::now();
                self.in_hand.fetch_sub(1, Ordering::Relaxed);
            });
        }
        Ok(())
    }

    /// The report is stored before the ticket is acknowledged, so a death in between only doubles it.
    fn settle(&self, message: &Message, leave_seat: impl FnOnce(), stop_renewing: impl FnOnce()) -> Result<()> {
        let (Shift { nats, crew, .. }, order) = (self.shift, self.order);
        let ticket: Ticket = message::read(&message.payload)?;
        let tries = message.info().map_or(1, |info| info.delivered) as u32;
        let (report, fault) = match crew.attempt(order, self.perform, &ticket) {
            Ok(report) => (Ok(report), None),
            Err(Setback::Task(error)) => (Err(error), None),
            Err(Setback::Worker(error)) => (Err(error.to_string()), Some(error)),
        };
        self.note(fault.map_or(Ok(()), Err));
        leave_seat();
        let report = match report {
            Ok(report) => report,
            Err(error) if tries >= order.tries => crew.failure(order, ticket.id, &error),
            Err(_) => {
                stop_renewing();
                return nats.once(message.ack_with(AckKind::Nak(Some(order.pause_after(tries)))));
            }
        };
        if self.shift.report(&report)? {
            // If this is lost, the task is only done again.
            _ = nats.once(message.double_ack());
        } else {
            // The job ended while this worker was frozen.
            _ = order.shuffle.destroy_remains();
        }
        Ok(())
    }
}

async fn next(consumer: &PullConsumer) -> Answer<Option<Message>> {
    let mut batch = consumer.batch().max_messages(1).expires(POLL).messages().await?;
    // A server that has restarted has forgotten the request.
    timeout(POLL * 3, batch.next()).await?.transpose()
}

/// Keeps a ticket's lease for as long as this process runs.
async fn renew(message: Message, lease: Duration) {
    loop {
        tokio::time::sleep(lease / 4).await;
        _ = message.ack_with(AckKind::Progress).await;
    }
}
