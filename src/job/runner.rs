//! Runs a ledger's tasks on threads.

use std::num::{NonZeroU32, NonZeroUsize};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::Scope;
use std::time::{Duration, Instant};

use super::cluster::Link;
use super::parcel::Parcel;
use super::queue::{Lease, Next, Queue};
use super::recipe::performer;
use super::{Cluster, Ending, Job, Ledger, Output, Progress, report};
use crate::locked::Locked;
use crate::{Error, Result};

/// How often progress is reported, and an idle worker looks for a task whose time has come.
const TICK: Duration = Duration::from_millis(50);

/// Tells a run to end once the tasks in hand are done. Clones share the flag, and a signal handler may set it.
#[derive(Clone, Debug, Default)]
pub struct Stop(pub Arc<AtomicBool>);

impl Stop {
    /// Asks for the stop.
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// An error if the stop has been asked for.
    pub fn check(&self) -> Result<()> {
        if self.is_set() { Err(report::stopped()) } else { Ok(()) }
    }
}

/// How tasks are run.
#[derive(Clone, Debug)]
pub struct Runner {
    /// Threads. By default there is one more than there are cores, as tasks also wait for the device and the disk.
    pub workers: NonZeroUsize,
    /// How long a task stays with its worker unless that is renewed, as it is while the task runs.
    pub lease: Duration,
    /// How often a task is tried before it is set aside.
    pub tries: NonZeroU32,
    /// The wait before a task's second try. It doubles for each after that.
    pub pause: Duration,
    /// Ends the run early.
    pub stop: Stop,
    /// Where [`Runner::submit`] sends tasks, if they are not to run here.
    pub cluster: Option<Cluster>,
}

impl Default for Runner {
    fn default() -> Self {
        Self {
            workers: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN).saturating_add(1),
            lease: Duration::from_secs(30),
            tries: const { NonZeroU32::new(3).unwrap() },
            pause: Duration::from_millis(250),
            stop: Stop::default(),
            cluster: None,
        }
    }
}

impl Runner {
    /// Does what is left of the job that a ledger holds, on this machine. `watch` is called on this thread many times a second.
    pub fn run<J: Job>(&self, job: &J, ledger: &mut Ledger, mut watch: impl FnMut(&[Progress])) -> Result<Ending> {
        ledger.leave_cluster()?;
        self.run_linked(job, ledger, &mut watch, None)
    }

    /// With a link, only the job's local stages run here.
    pub(super) fn run_linked<J: Job>(
        &self,
        job: &J,
        ledger: &mut Ledger,
        watch: &mut dyn FnMut(&[Progress]),
        link: Option<&Link>,
    ) -> Result<Ending> {
        ledger.reopen(job)?;
        let (path, mut queue) = (ledger.path.clone(), Queue::new(ledger, self, J::STAGES)?);
        if link.is_some() {
            queue.share(&|stage| job.is_local(stage))?;
        }
        let own = (0..J::STAGES.len()).rev().filter(|&stage| link.is_none() || job.is_local(stage));
        let groups: [Vec<_>; 2] = own.partition::<Vec<_>, _>(|&stage| job.waits(stage)).into();
        let state = State { queue, leases: Vec::new(), end: None };
        let run = Run {
            job,
            runner: self,
            link,
            path: &path,
            start: Instant::now(),
            state: Mutex::new(state),
            changed: Condvar::new(),
            ended: Condvar::new(),
        };
        std::thread::scope(|scope| {
            let run = &run;
            for stages in groups.iter().filter(|stages| !stages.is_empty()) {
                (0..self.workers.get()).for_each(|_| run.spawn(scope, move || run.work(stages)));
            }
            if let Some(link) = link {
                run.spawn(scope, move || link.send(run));
                run.spawn(scope, move || link.receive(run));
            }
            run.end(run.supervise(watch));
        });
        run.state.into_inner().unwrap_or_else(PoisonError::into_inner).end.unwrap_or(Ok(()))?;
        Ending::of(job, ledger, self.stop.is_set())
    }
}

pub(super) struct Run<'a, J> {
    pub job: &'a J,
    link: Option<&'a Link<'a>>,
    runner: &'a Runner,
    path: &'a Path,
    start: Instant,
    state: Mutex<State<'a>>,
    /// Wakes idle workers.
    pub changed: Condvar,
    /// Wakes the supervisor.
    ended: Condvar,
}

pub(super) struct State<'a> {
    pub queue: Queue<'a>,
    /// Of the tasks in hand.
    leases: Vec<Lease>,
    /// Once it is set, no more tasks are taken.
    end: Option<Result<()>>,
}

impl<'a, J: Job> Run<'a, J> {
    pub fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.locked()
    }

    pub fn goes_on(&self, state: &State) -> bool {
        state.end.is_none() && !self.runner.stop.is_set()
    }

    /// Returns when a task may have become ready.
    pub fn await_change<'s>(&self, state: MutexGuard<'s, State<'a>>) -> MutexGuard<'s, State<'a>> {
        self.changed.wait_timeout(state, TICK).unwrap_or_else(PoisonError::into_inner).0
    }

    /// The run ends with the first of its threads.
    fn spawn<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        work: impl FnOnce() -> Result<()> + Send + 'scope,
    ) {
        if let Err(cause) = std::thread::Builder::new().spawn_scoped(scope, || self.end(work())) {
            self.end(Err(Error::System(format!("cannot start a worker: {cause}; ask for fewer"))));
        }
    }

    /// The first error is the one that is kept.
    fn end(&self, outcome: Result<()>) {
        let mut state = self.state();
        state.end = Some(state.end.take().unwrap_or(Ok(())).and(outcome));
        self.changed.notify_all();
        self.ended.notify_all();
    }

    fn supervise(&self, watch: &mut dyn FnMut(&[Progress])) -> Result<()> {
        let mut state = self.state();
        let (at_start, mut renewed) = (state.queue.counts.clone(), Duration::ZERO);
        loop {
            let now = self.start.elapsed();
            if now - renewed >= self.runner.lease / 3 {
                state.leases.clone().into_iter().try_for_each(|lease| state.queue.renew(lease, now))?;
                renewed = now;
            }
            let stages = J::STAGES.iter().zip(&at_start).zip(&state.queue.counts);
            let awaits_workers = self.link.is_some_and(|link| !link.is_attended());
            let progress = stages.map(|((stage, first), count)| Progress::new(stage, *first, *count, now));
            let progress = Vec::from_iter(progress.map(|progress| Progress { awaits_workers, ..progress }));
            let is_over = |state: &State| state.end.is_some() && state.leases.is_empty();
            let was_last = is_over(&state);
            drop(state);
            watch(&progress);
            if was_last {
                return Ok(());
            }
            let waited = self.ended.wait_timeout_while(self.state(), TICK, |state| !is_over(state));
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn work(&self, stages: &[usize]) -> Result<()> {
        let mut state = self.state();
        while self.goes_on(&state) {
            let (lease, task, parcels) = match state.queue.next(stages, self.start.elapsed())? {
                Next::Take(lease, task, parcels) => (lease, task, parcels),
                Next::Wait => {
                    state = self.await_change(state);
                    continue;
                }
                Next::End => break,
            };
            state.leases.push(lease);
            drop(state);
            let outcome = self.attempt(&task, parcels);
            state = self.state();
            state.leases.retain(|held| *held != lease);
            match outcome? {
                Ok(Output { parcels, receipt }) => {
                    state.queue.complete(lease, parcels.into_iter().map(Parcel::from).collect(), receipt)?
                }
                Err(error) => state.queue.fail(lease, &error, self.start.elapsed())?,
            }
            self.changed.notify_all();
        }
        Ok(())
    }

    fn attempt(&self, task: &str, parcels: Vec<Parcel>) -> Result<Result<Output<String>, String>> {
        caught(|| {
            let given = match self.link {
                Some(link) => link.shuffle().unpack(&parcels)?,
                None => parcels.iter().filter_map(Parcel::bytes).cloned().collect(),
            };
            performer(self.job, self.path)(task, &Vec::from_iter(given.iter().map(|bytes| &bytes[..])))
        })
    }
}

/// The inner error is a task's own, and the outer one would meet the other tasks too.
pub(super) fn caught<T>(task: impl FnOnce() -> Result<T>) -> Result<Result<T, String>> {
    match panic::catch_unwind(AssertUnwindSafe(task)) {
        Ok(Err(error @ Error::File { .. })) => Ok(Err(error.to_string())),
        Ok(outcome) => outcome.map(Ok),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
            Ok(Err(format!("it panicked: {}", cause.unwrap_or("no cause"))))
        }
    }
}
