//! A submitter's side of the queues.

use std::collections::HashMap;
use std::sync::MutexGuard;
use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, pull};
use async_nats::jetstream::stream::{self, LastRawMessageErrorKind, RetentionPolicy};
use futures_util::{FutureExt, StreamExt, future};

use super::{Answer, BOARD, CONSUMER, Line, Nats, ORDERS, REPORTS, STATUSES};
use crate::job::cluster::message::{self, Order, Report};
use crate::job::cluster::{Courier, Posted, Status, Take};
use crate::job::queue::SILENT_WORKER;
use crate::locked::Locked;
use crate::storage::network::wait;
use crate::{Error, Result};

/// How many of a stage's tasks are in its queue or with workers. The rest wait in the ledger.
const WINDOW: usize = 10_000;
const TICKETS_AT_ONCE: usize = 128;
const REPORTS_AT_ONCE: usize = 64;
const MOMENT: Duration = Duration::from_millis(20);
/// After this, a report that was lost on its way to the submitter is delivered again.
const REPORT_LEASE: Duration = Duration::from_secs(5);

impl Nats {
    fn out(&self) -> MutexGuard<'_, HashMap<i64, (usize, u64)>> {
        self.out.locked()
    }

    fn demand<T>(&self, stream: &str, request: impl AsyncFn() -> Answer<T>) -> Result<T> {
        let cause = "the job was cancelled, or the server has lost it; the same command will resume";
        self.insist(stream, request)?.ok_or_else(|| self.fault(cause))
    }

    async fn open(&self, line: Line, replicas: usize, ack_wait: Duration, max_deliver: i64) -> Answer<()> {
        let stream = stream::Config {
            name: line.stream,
            subjects: vec![line.subject],
            retention: RetentionPolicy::WorkQueue,
            num_replicas: replicas,
            ..Default::default()
        };
        let consumer = pull::Config {
            durable_name: Some(CONSUMER.into()),
            ack_policy: AckPolicy::Explicit,
            ack_wait,
            max_deliver,
            max_ack_pending: -1,
            max_waiting: WINDOW as i64,
            ..Default::default()
        };
        self.context.create_stream(stream).await?.create_consumer(consumer).await?;
        Ok(())
    }

    async fn stored(&self, line: &Line, sequence: u64) -> Answer<Option<Vec<u8>>> {
        match self.context.get_stream_no_info(&line.stream).await?.get_raw_message(sequence).await {
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
            found => Ok(Some(found?.payload.into())),
        }
    }

    /// Reports on the tickets that nobody holds, waits for or has reported on.
    ///
    /// A worker acknowledges a ticket only once its report is stored. So if a stage's queue is seen idle, and then the
    /// reports', whatever was out before has been lost or has had all its deliveries. Idleness never means success.
    fn audit(&self, order: &Order) -> Result<Vec<Report>> {
        let is_idle =
            |line: &Line| Ok::<_, Error>(self.demand(&line.stream, async || self.backlog(line).await)? == (0, 0));
        let (out, mut reports) = (self.out().clone(), Vec::new());
        for offer in &order.stages {
            let (line, tickets) =
                (Line::new(&order.run, &offer.name), out.iter().filter(|(_, (stage, _))| *stage == offer.index));
            if !(is_idle(&line)? && is_idle(&Line::new(&order.run, REPORTS))?) {
                continue;
            }
            for (&id, &(_, sequence)) in tickets {
                reports.push(match self.demand(&line.stream, async || self.stored(&line, sequence).await)? {
                    Some(_) => Report::Failed { id, error: SILENT_WORKER.into() },
                    None => Report::Lost { id },
                });
            }
        }
        Ok(reports)
    }

    fn settle(&self, reports: Vec<Report>, take: Take) -> Result<()> {
        let mut out = self.out();
        reports.iter().filter_map(Report::id).for_each(|id| _ = out.remove(&id));
        drop(out);
        take(reports)
    }
}

impl Courier for Nats {
    fn salvage(&self, earlier: &Order, take: Take) -> Result<()> {
        let line = Line::new(&earlier.run, REPORTS);
        let state = self.insist(&line.stream, async || {
            Ok(self.context.get_stream(&line.stream).await?.cached_info().state.clone())
        })?;
        // They are read in place, as the consumer would hold back those that the last submitter had been sent.
        for sequence in state.into_iter().flat_map(|state| state.first_sequence.max(1)..=state.last_sequence) {
            let text = self.insist(&line.stream, async || self.stored(&line, sequence).await)?.flatten();
            take(text.iter().filter_map(|text| message::read(text).ok()).collect())?;
        }
        Ok(())
    }

    fn announce(&mut self, order: &Order) -> Result<()> {
        let text = message::text(order)?;
        let reports = self.once(async {
            let subjects = [ORDERS, STATUSES].map(|prefix| format!("{prefix}*")).into();
            let board =
                stream::Config { name: BOARD.into(), subjects, max_messages_per_subject: 1, ..Default::default() };
            // Whoever runs the servers chooses how safe all the queues are by editing this one.
            let replicas = self.context.get_or_create_stream(board).await?.cached_info().config.num_replicas;
            for offer in &order.stages {
                self.open(Line::new(&order.run, &offer.name), replicas, order.lease, order.tries.into()).await?;
            }
            self.open(Line::new(&order.run, REPORTS), replicas, REPORT_LEASE, -1).await?;
            self.publish(&format!("{ORDERS}{}", order.run), &text).await?;
            let consumer = self.consumer(&Line::new(&order.run, REPORTS)).await?;
            Ok(consumer.stream().max_messages_per_batch(REPORTS_AT_ONCE).expires(REPORT_LEASE).messages().await?)
        })?;
        self.reports = Some(reports).into();
        Ok(())
    }

    fn room(&self, out: &[usize], stage: usize) -> usize {
        WINDOW.saturating_sub(out[stage]).min(TICKETS_AT_ONCE)
    }

    fn send(&self, order: &Order, tickets: &[Posted]) -> Result<()> {
        for offer in &order.stages {
            let line = Line::new(&order.run, &offer.name);
            let tickets = Vec::from_iter(tickets.iter().filter(|ticket| ticket.stage == offer.index));
            let publish = async || {
                future::try_join_all(tickets.iter().map(|ticket| self.publish(&line.subject, &ticket.text))).await
            };
            let sequences = self.demand(&line.stream, publish)?;
            // One whose report has beaten this is later taken for lost, which does nothing to a task that is done.
            self.out()
                .extend(tickets.iter().zip(sequences).map(|(ticket, sequence)| (ticket.id, (ticket.stage, sequence))));
        }
        Ok(())
    }

    fn receive(&self, _: &Order, take: Take) -> Result<()> {
        let mut stream = self.reports.locked();
        let Some(stream) = stream.as_mut() else { return Ok(()) };
        // The stream mends itself after an error, and `tend` finds out if it cannot.
        let messages = wait(async {
            let Ok(first) = tokio::time::timeout(MOMENT, stream.next()).await else { return Ok(Vec::new()) };
            let Some(Ok(first)) = first else { return Ok(tokio::time::sleep(MOMENT).map(|()| Vec::new()).await) };
            let rest = std::iter::from_fn(|| stream.next().now_or_never()??.ok());
            Ok([first].into_iter().chain(rest).take(REPORTS_AT_ONCE).collect())
        })?;
        self.settle(messages.iter().filter_map(|message| message::read(&message.payload).ok()).collect(), take)?;
        // One that is not acknowledged comes again, and is ignored.
        wait(future::join_all(messages.iter().map(|message| message.ack())).map(|_| Ok(())))
    }

    fn tend(&self, order: &Order, status: &Status, take: Take) -> Result<()> {
        let lost = self.audit(order)?;
        let (subject, text) = (format!("{STATUSES}{}", order.run), message::text(status)?);
        self.demand(BOARD, async || self.publish(&subject, &text).await)?;
        self.settle(lost, take)
    }

    fn withdraw(&self, order: &Order, last: Option<&Status>) -> Result<()> {
        self.once(self.remove(&order.run))?;
        let Some(last) = last.map(message::text).transpose()? else { return Ok(()) };
        self.once(self.publish(&format!("{STATUSES}{}", order.run), &last)).map(drop)
    }
}
