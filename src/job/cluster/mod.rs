//! Runs a job's tasks in other processes.
//!
//! The submitter keeps the ledger, and so alone decides what is ready and what counts. It posts an *order* that says
//! how to rebuild the job, sends a *ticket* for each task whose parcels have come, and gets a *report* back. Tickets
//! and reports may be late or doubled without harm. Large parcels wait in the *shuffle*.

mod dispatch;
mod inputs;
mod lines;
mod message;
#[cfg(feature = "cluster")]
mod nats;
mod shuffle;
mod status;
mod submission;
mod worker;

use std::path::PathBuf;

pub(super) use dispatch::Link;
pub(crate) use lines::quote_lines;
pub use status::{Backlog, Status};
pub use worker::Worker;

use self::message::{Order, Report};
use super::Stop;
use crate::{Error, Result};

/// The queue that is standard output.
const LINES: &str = "-";

/// Where tasks are sent.
#[derive(Clone, PartialEq)]
pub struct Cluster {
    /// `nats://HOST` or `tls://HOST` for JetStream, or `-` to print them as lines.
    pub queue: String,
    /// A folder or an `s3://` prefix that every worker reaches, where parcels wait between stages. By default it is
    /// beside the ledger.
    pub shuffle: Option<PathBuf>,
}

/// The address may hold a password.
impl std::fmt::Debug for Cluster {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Cluster").field("shuffle", &self.shuffle).finish_non_exhaustive()
    }
}

/// A ticket as it is sent.
struct Posted {
    stage: usize,
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    id: i64,
    text: String,
}

/// Records reports. Once it has returned they need not be kept.
type Take<'a> = &'a mut dyn FnMut(Vec<Report>) -> Result<()>;

/// Carries a submitter's tickets out and the reports back. One thread sends while another receives.
trait Courier: Sync {
    /// Passes on the reports that an earlier run did not live to see.
    fn salvage(&self, earlier: &Order, take: Take) -> Result<()>;

    /// Makes a run known to workers.
    fn announce(&mut self, order: &Order) -> Result<()>;

    /// How many more tickets a stage can take, given how many each has out.
    fn room(&self, out: &[usize], stage: usize) -> usize;

    fn send(&self, order: &Order, tickets: &[Posted]) -> Result<()>;

    /// Waits a moment for reports.
    fn receive(&self, order: &Order, take: Take) -> Result<()>;

    /// Is called about once a second. It may report on tickets that no worker ever will.
    fn tend(&self, order: &Order, status: &Status, take: Take) -> Result<()>;

    /// Removes all of a run but the status that is given.
    fn withdraw(&self, order: &Order, last: Option<&Status>) -> Result<()>;
}

/// What a queue's server offers besides.
trait Broker: Courier {
    fn serve(&self, crew: &worker::Crew) -> Result<()>;
    fn statuses(&self) -> Result<Vec<Status>>;
    fn cancel(&self, job: &str) -> Result<()>;
}

fn courier(queue: &str, stop: &Stop) -> Result<Box<dyn Courier>> {
    Ok(if queue == LINES { Box::new(lines::Printer) } else { broker(queue, stop)? })
}

#[cfg_attr(not(feature = "cluster"), expect(unused_variables))]
fn broker(queue: &str, stop: &Stop) -> Result<Box<dyn Broker>> {
    match queue.split_once("://") {
        #[cfg(feature = "cluster")]
        Some(("nats" | "tls", _)) => Ok(Box::new(nats::Nats::connect(queue, stop)?)),
        #[cfg(not(feature = "cluster"))]
        Some(_) => {
            Err(Error::Usage("this build of Terrella cannot reach NATS; build it with the `cluster` feature".into()))
        }
        _ => Err(Error::Usage("a queue is nats://HOST[:PORT] or tls://HOST[:PORT]".into())),
    }
}

/// A name that no other process will choose.
fn fresh_name() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(std::time::SystemTime::now()))
}
