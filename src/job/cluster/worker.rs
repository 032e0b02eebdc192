//! Rebuilds the jobs of orders and does their tickets, however those come.

use std::io::{BufRead, Write};
use std::num::NonZeroUsize;
use std::sync::Mutex;

use super::message::{Instructions, Made, Order, Report, Ticket, Work};
use crate::job::parcel::Parcel;
use crate::job::recipe::{Opened, Perform};
use crate::job::{Kinds, Output, Runner, Stop, Workshop, runner};
use crate::locked::Locked;
use crate::{AdapterChoice, Error, Gpu, Result};

/// A longer error is cut, so that its report can be sent.
const MOST_ERROR_BYTES: usize = 2000;

/// Does the tasks of jobs that other processes submit.
#[derive(Clone)]
pub struct Worker {
    /// The jobs that it knows.
    pub kinds: Kinds,
    /// What the submitter's messages call it.
    pub name: String,
    /// How many tasks run at once. As many again may be waiting for uploads.
    pub threads: NonZeroUsize,
    /// The names of the stages that it takes from a queue, or none for all.
    pub stages: Vec<String>,
    /// The commands that a job may run, each exactly as the job gives it.
    pub commands: Vec<String>,
    /// Whether it takes tasks from another machine's server that asks for no login.
    pub trusts_network: bool,
    /// What it draws on.
    pub adapter: AdapterChoice,
    /// Ends it once the tasks in hand are done.
    pub stop: Stop,
}

/// A worker at work.
pub(super) struct Crew<'a> {
    pub worker: &'a Worker,
    pub log: &'a (dyn Fn(&str) + Sync),
    gpu: Mutex<Option<Gpu>>,
}

/// Why a task was not done.
pub(super) enum Setback {
    /// Another try may do better.
    Task(String),
    /// This worker's other tasks would meet it too.
    Worker(Error),
}

impl Worker {
    /// One that takes every stage, on all cores, and runs no command.
    pub fn new(kinds: Kinds) -> Self {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").ok();
        let host = host.or_else(|| ["HOSTNAME", "COMPUTERNAME"].iter().find_map(|name| std::env::var(name).ok()));
        let name = format!("{}:{}", host.unwrap_or_else(super::fresh_name).trim(), std::process::id());
        let Runner { workers: threads, stop, .. } = Runner::default();
        Self {
            kinds,
            name,
            threads,
            stages: Vec::new(),
            commands: Vec::new(),
            trusts_network: false,
            adapter: AdapterChoice::from_env(),
            stop,
        }
    }

    /// Takes tasks from `nats://HOST` until it is stopped. `log` is told of refusals and failures.
    pub fn serve(&self, queue: &str, log: impl Fn(&str) + Sync) -> Result<()> {
        super::broker(queue, &self.stop)?.serve(&Crew { worker: self, log: &log, gpu: Mutex::new(None) })
    }

    /// Runs the tasks that a job printed as lines, and copies any other line to `output`.
    pub fn run_lines(
        &self,
        lines: impl BufRead + Send,
        output: impl Write + Send,
        log: impl Fn(&str) + Sync,
    ) -> Result<()> {
        super::lines::run(&Crew { worker: self, log: &log, gpu: Mutex::new(None) }, lines, output)
    }
}

impl Crew<'_> {
    /// The recipe of an order, unless this worker must refuse it.
    pub fn accept(&self, order: &Order) -> Result<Opened> {
        let Order { kind, shuffle, .. } = order;
        let read = self.worker.kinds.0.get(kind.as_str());
        let read = read.ok_or_else(|| Error::System(format!("the worker knows no job of the kind `{kind}`")))?;
        let recipe = read(shuffle.unwrap::<Instructions>(&order.instructions)?.checked()?);
        let recipe = recipe.map_err(|cause| Error::System(format!("the worker cannot read the job: {cause}")))?;
        if let Some(command) = recipe.command.as_ref().filter(|command| !self.worker.commands.contains(command)) {
            let cause =
                format!("the job runs `{command}`; to let it, start the worker with that after --allow-command");
            return Err(Error::System(cause));
        }
        if order.needs_shuffle { shuffle.check() } else { Ok(()) }.map(|()| recipe)
    }

    /// Makes a job, and lends `serve` the way to do its tasks.
    pub fn rebuild(&self, recipe: Opened, serve: &mut dyn FnMut(&Perform) -> Result<()>) -> Result<()> {
        let known = || self.gpu.locked();
        let gpu = || {
            let mut known = known();
            let gpu = known.take().map_or_else(|| Gpu::new(&self.worker.adapter), Ok)?;
            Ok(known.insert(gpu).clone())
        };
        let rebuilt = runner::caught(|| (recipe.rebuild)(Workshop { gpu: &gpu, serve }));
        // The device may be what failed.
        rebuilt.and_then(|outcome| outcome.map_err(Error::System)).inspect_err(|_| *known() = None)
    }

    /// Fetches a task's parcels, does it, and stores what it makes.
    pub fn attempt(&self, order: &Order, perform: &Perform, Ticket { id, work }: &Ticket) -> Result<Report, Setback> {
        let shuffle = &order.shuffle;
        let attempt = runner::caught(|| {
            let Work { task, parcels } = shuffle.unwrap(work)?;
            let given = shuffle.unpack(&parcels)?;
            let Output { parcels, receipt } = perform(&task, &Vec::from_iter(given.iter().map(|bytes| &bytes[..])))?;
            drop(given);
            shuffle
                .wrap(&Made { parcels: shuffle.pack(*id, parcels.into_iter().map(Parcel::from).collect())?, receipt })
        });
        attempt.map_err(Setback::Worker)?.map(|made| Report::Done { id: *id, made }).map_err(Setback::Task)
    }

    /// Says that a task has failed for the last time.
    pub fn failure(&self, order: &Order, id: i64, error: &str) -> Report {
        (self.log)(&format!("task {id} of job {} failed: {error}", order.run));
        Report::Failed { id, error: shortened(error) }
    }

    #[cfg(feature = "cluster")]
    pub fn refusal(&self, cause: &Error) -> Report {
        let Worker { name, stages, .. } = self.worker;
        Report::Refused { worker: name.clone(), stages: stages.clone(), cause: shortened(&cause.to_string()) }
    }
}

fn shortened(error: &str) -> String {
    error[..error.floor_char_boundary(MOST_ERROR_BYTES)].into()
}
