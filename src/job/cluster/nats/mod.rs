//! Work queues in NATS JetStream.
//!
//! | Stream | Subjects | Holds |
//! |---|---|---|
//! | `terrella` | `terrella.order.RUN`, `terrella.status.RUN` | The latest of each |
//! | `terrella-RUN-STAGE` | `terrella.run.RUN.STAGE` | Tickets, until a worker has reported on them |
//! | `terrella-RUN-reports` | `terrella.run.RUN.reports` | Reports, until they are in the ledger |

mod address;
mod courier;
mod serve;

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::LastRawMessageErrorKind;
use async_nats::jetstream::{self, Context};
use futures_util::TryStreamExt;
use serde_json::Value;

use super::worker::Crew;
use super::{Broker, Status, message};
use crate::job::Stop;
use crate::storage::network::wait;
use crate::{Error, Result};

const BOARD: &str = "terrella";
const ORDERS: &str = "terrella.order.";
const STATUSES: &str = "terrella.status.";
/// In place of a stage's name.
const REPORTS: &str = "reports";
/// The one consumer of each work queue.
const CONSUMER: &str = "terrella";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a server may be away, and how long it may go on refusing a request while it answers others.
const LONGEST_ABSENCE: Duration = Duration::from_secs(600);
const LONGEST_REFUSAL: Duration = Duration::from_secs(30);
/// How long a job that failed stays on the board.
const FAILURES_KEPT: Duration = Duration::from_secs(7 * 86_400);

type Answer<T> = Result<T, async_nats::Error>;

pub(super) struct Nats {
    context: Context,
    /// The address without its secrets.
    shown: String,
    stop: Stop,
    /// A submitter's.
    reports: Mutex<Option<pull::Stream>>,
    /// The stage and the sequence of each ticket that is out, by task.
    out: Mutex<HashMap<i64, (usize, u64)>>,
}

/// One of a run's work queues.
struct Line {
    stream: String,
    subject: String,
}

impl Line {
    fn new(run: &str, stage: &str) -> Self {
        let stage = stage.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        Self { stream: format!("terrella-{run}-{stage}"), subject: format!("terrella.run.{run}.{stage}") }
    }
}

impl Nats {
    pub fn connect(queue: &str, stop: &Stop) -> Result<Self> {
        let (client, shown) = address::connect(queue)?;
        let mut context = wait(async { Ok(jetstream::new(client)) })?;
        context.set_timeout(REQUEST_TIMEOUT);
        let nats = Self { context, shown, stop: stop.clone(), reports: Mutex::default(), out: Mutex::default() };
        // The library's own call for this cannot read the answer of a server of version 2.9.
        let account = wait(async { Ok(nats.context.request::<_, _, Value>("INFO", &()).await) })?;
        let account = account.map_err(|cause| cause.to_string());
        if let Some(cause) =
            account.map_or_else(Some, |account| account["error"]["description"].as_str().map(Into::into))
        {
            return Err(nats.fault(format!("JetStream does not answer ({cause}); start nats-server with -js")));
        }
        Ok(nats)
    }

    fn fault(&self, cause: impl Display) -> Error {
        Error::System(format!("{}: {cause}", self.shown))
    }

    fn once<T>(&self, request: impl Future<Output = Answer<T>>) -> Result<T> {
        wait(async { request.await.map_err(|cause| self.fault(cause)) })
    }

    /// Repeats a request about a stream while the server is away. Nothing if the stream is gone.
    fn insist<T>(&self, stream: &str, request: impl AsyncFn() -> Answer<T>) -> Result<Option<T>> {
        let (start, mut answering_since) = (Instant::now(), Instant::now());
        loop {
            let error = match self.once(request()) {
                Ok(answer) => return Ok(Some(answer)),
                Err(error) => error,
            };
            self.stop.check()?;
            match self.once(self.exists(stream)) {
                Ok(false) => return Ok(None),
                Ok(true) => {}
                Err(_) => answering_since = Instant::now(),
            }
            if start.elapsed() > LONGEST_ABSENCE || answering_since.elapsed() > LONGEST_REFUSAL {
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    async fn exists(&self, stream: &str) -> Answer<bool> {
        let answer: Value = self.context.request(format!("STREAM.INFO.{stream}"), &()).await?;
        match &answer["error"] {
            Value::Null => Ok(true),
            error if error["code"] == 404 => Ok(false),
            error => Err(error["description"].to_string().into()),
        }
    }

    async fn consumer(&self, line: &Line) -> Answer<PullConsumer> {
        Ok(self.context.get_consumer_from_stream(CONSUMER, &line.stream).await?)
    }

    /// How many of a queue's messages wait, and how many are held. One that has had all its deliveries is in neither.
    async fn backlog(&self, line: &Line) -> Answer<(u64, u64)> {
        let consumer = self.consumer(line).await?;
        Ok((consumer.cached_info().num_pending, consumer.cached_info().num_ack_pending as u64))
    }

    /// Returns once the server has stored it.
    async fn publish(&self, subject: &str, text: &str) -> Answer<u64> {
        Ok(self.context.publish(subject.to_owned(), text.to_owned().into()).await?.await?.sequence)
    }

    /// The runs that have a message on the board under a prefix.
    async fn runs(&self, prefix: &str) -> Answer<Vec<String>> {
        if !self.exists(BOARD).await? {
            return Ok(Vec::new());
        }
        let subjects = self.context.get_stream_no_info(BOARD).await?.info_with_subjects(format!("{prefix}*")).await?;
        Ok(subjects.map_ok(|(subject, _)| subject.trim_start_matches(prefix).to_owned()).try_collect().await?)
    }

    async fn latest(&self, subject: &str) -> Answer<Option<Vec<u8>>> {
        match self.context.get_stream_no_info(BOARD).await?.get_last_raw_message_by_subject(subject).await {
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
            found => Ok(Some(found?.payload.into())),
        }
    }

    /// Whether there was anything of it.
    async fn remove(&self, run: &str) -> Answer<bool> {
        let names: Vec<String> = self.context.stream_names().try_collect().await?;
        let mut found = 0;
        if names.iter().any(|name| name == BOARD) {
            let board = self.context.get_stream_no_info(BOARD).await?;
            for prefix in [ORDERS, STATUSES] {
                found += board.purge().filter(format!("{prefix}{run}")).await?.purged;
            }
        }
        for name in names.iter().filter(|name| name.starts_with(&Line::new(run, "").stream)) {
            found += u64::from(self.context.delete_stream(name).await?.success);
        }
        Ok(found > 0)
    }
}

impl Broker for Nats {
    fn serve(&self, crew: &Crew) -> Result<()> {
        if !crew.worker.trusts_network && address::is_open(&self.context.client().server_info()) {
            return Err(self.fault(
                "it asks for no login, so anyone who reaches it could read and write this user's files; \
                 start nats-server with --auth TOKEN and set NATS_TOKEN, or add --trust-network",
            ));
        }
        serve::all(self, crew)
    }

    fn statuses(&self) -> Result<Vec<Status>> {
        let mut statuses = Vec::new();
        for run in self.once(self.runs(STATUSES))? {
            let Some(text) = self.once(self.latest(&format!("{STATUSES}{run}")))? else { continue };
            let mut status: Status = message::read(&text)?;
            if status.is_over && status.silence() > FAILURES_KEPT.as_secs() {
                self.once(self.remove(&run))?;
                continue;
            }
            for stage in &mut status.stages {
                // A stage of the submitter's own has no queue.
                (stage.queued, stage.running) = self.once(self.backlog(&Line::new(&run, &stage.stage))).ok().unzip();
            }
            statuses.push(status);
        }
        Ok(statuses)
    }

    fn cancel(&self, job: &str) -> Result<()> {
        // Anything else could be a wildcard.
        let is_name = !job.is_empty() && job.chars().all(|letter| letter.is_ascii_hexdigit());
        match is_name && self.once(self.remove(job))? {
            true => Ok(()),
            false => Err(self.fault(format!("there is no job `{job}`; `terrella status` lists them"))),
        }
    }
}
