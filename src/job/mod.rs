//! Long jobs that survive being killed. Knows nothing of maps.
//!
//! A [`Job`] plans tasks in stages and says how to run one. A [`Ledger`] records them, and a [`Runner`] takes them on
//! threads. A task hands *parcels* of bytes to the tasks that need it, and each of those can start as soon as its own
//! have come, so stages overlap.
//!
//! A job that also has a [`Recipe`], from which another process can rebuild it, runs on a [`Cluster`] unchanged.
//!
//! | The job has | Call |
//! |---|---|
//! | An output, and resumes | [`Ledger::open`], [`Ledger::begin`], then [`Runner::submit`] |
//! | No output for a ledger to sit beside | [`Runner::complete`] |
//! | No recipe, as it holds a closure | [`Ledger::temporary`] or a lasting ledger, then [`Runner::run`], always here |
//!
//! One runner may run several jobs in a row. On a cluster:
//!
//! - The submitter alone plans, keeps the ledger and reads receipts.
//! - A stage that writes to the submitter's own file, stream or memory says so with [`Job::is_local`]. It runs there,
//!   on the submitter's own value of the job, and is brought its parcels.
//! - Workers know a recipe once it is listed in [`job_kinds`](crate::job_kinds). A scene travels in it as a
//!   [`Portable`](crate::scene::Portable), and any other path through [`absolute`](crate::storage::absolute).
//!
//! Commands get their runner and progress bars from `cli/job_arguments.rs`.
//!
//! ```
//! use terrella::Result;
//! use terrella::job::{Job, Output, Plan, Planned, Recipe, Runner, Stage, Workshop};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct SumOfSquares;
//!
//! impl Job for SumOfSquares {
//!     /// A number to square, or nothing for the sum.
//!     type Task = Option<u8>;
//!     type Receipt = u32;
//!     const STAGES: &[Stage] = &[Stage::new("square", "numbers"), Stage::new("add", "sums")];
//!
//!     fn plan(&self, plan: &mut dyn Plan<Self::Task>) -> Result<()> {
//!         let square = |number| Ok(plan.add(Planned::new(0, Some(number)))?.parcel(0));
//!         let needs = (1..=3).map(square).collect::<Result<_>>()?;
//!         plan.add(Planned { needs, ..Planned::new(1, None) }).map(drop)
//!     }
//!
//!     fn run(&self, task: &Self::Task, parcels: &[&[u8]]) -> Result<Output<u32>> {
//!         Ok(match task {
//!             Some(number) => Output::parcels(vec![vec![number * number]]),
//!             None => Output::receipt(parcels.iter().map(|square| u32::from(square[0])).sum()),
//!         })
//!     }
//!
//!     fn describe(&self, task: &Self::Task) -> String {
//!         format!("{task:?}")
//!     }
//! }
//!
//! impl Recipe for SumOfSquares {
//!     const KIND: &str = "squares";
//!
//!     fn paths(&self) -> Vec<std::path::PathBuf> {
//!         Vec::new()
//!     }
//!
//!     fn rebuild(self, workshop: Workshop) -> Result<()> {
//!         // Most recipes open their inputs here, and lend a job that borrows them.
//!         workshop.serve(&self)
//!     }
//! }
//!
//! Runner::default().complete(&SumOfSquares, &SumOfSquares, |_progress| {}, |sum| assert_eq!(sum, 14))?;
//! # Ok::<(), terrella::Error>(())
//! ```

mod cluster;
pub(crate) mod database;
mod identity;
mod ledger;
mod parcel;
mod queue;
mod recipe;
mod report;
mod runner;
mod sending;
mod submit;
#[cfg(test)]
mod tests;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use cluster::quote_lines;
pub use cluster::{Backlog, Cluster, Status, Worker};
pub use identity::Identity;
pub use ledger::{Ledger, Record};
pub use recipe::{Kinds, Recipe, Workshop};
pub use report::{Ending, Failure, Progress};
pub use runner::{Runner, Stop};

use crate::Result;

/// Work that divides into tasks. It does not know where or in what order they run.
pub trait Job: Sync {
    /// A small value that says what to do. Doing it twice, even at once, must come to the same as doing it once.
    type Task: Serialize + DeserializeOwned;
    /// A small result that is kept, and counted once however often its task ran.
    type Receipt: Serialize + DeserializeOwned;
    /// Tasks of later stages are taken first, so that little waits between stages.
    const STAGES: &[Stage];

    /// Adds every task, each after those that it needs.
    fn plan(&self, plan: &mut dyn Plan<Self::Task>) -> Result<()>;

    /// Does a task, given the parcels that it needs in their order.
    ///
    /// After [`Error::File`](crate::Error::File) or a panic the task is tried again, and in the end set aside. Any other
    /// error, such as a full disk or a lost device, would meet the other tasks too, and so ends the run.
    fn run(&self, task: &Self::Task, parcels: &[&[u8]]) -> Result<Output<Self::Receipt>>;

    /// A few words that name a task to a person.
    fn describe(&self, task: &Self::Task) -> String;

    /// Whether a stage runs in the submitter even when the rest go to a cluster, as it writes what only that can reach.
    fn is_local(&self, _stage: usize) -> bool {
        false
    }

    /// Whether a stage mostly waits for the network. It then has threads of its own, and cannot hold up the others.
    fn waits(&self, _stage: usize) -> bool {
        false
    }

    /// Whether what a task wrote in an earlier run is still there. If not, it is done again.
    fn is_intact(&self, _task: &Self::Task, _receipt: &Self::Receipt) -> Result<bool> {
        Ok(true)
    }
}

/// One kind of task in a job.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    /// Such as `draw`.
    pub name: &'static str,
    /// What [`Planned::work`] counts, such as `tiles`.
    pub unit: &'static str,
    /// Its parcels are soon used and cheap to make again, so they may be held in memory and lost with the process.
    pub is_fleeting: bool,
}

impl Stage {
    /// A stage whose parcels are kept until they are used.
    pub const fn new(name: &'static str, unit: &'static str) -> Self {
        Self { name, unit, is_fleeting: false }
    }
}

/// Takes the tasks of a job.
pub trait Plan<Task> {
    /// Adds a task, and returns what later ones call it.
    fn add(&mut self, task: Planned<Task>) -> Result<TaskId>;
}

/// A task and its place in a job.
#[derive(Clone, Debug)]
pub struct Planned<Task> {
    /// An index into [`Job::STAGES`].
    pub stage: usize,
    /// What to do.
    pub task: Task,
    /// Within a stage, the highest go first, and equals in the order of the plan.
    pub priority: i32,
    /// How far it takes its stage, in the stage's unit.
    pub work: u32,
    /// What it waits for and is given.
    pub needs: Vec<ParcelId>,
}

impl<Task> Planned<Task> {
    /// One unit of work that needs nothing.
    pub fn new(stage: usize, task: Task) -> Self {
        Self { stage, task, priority: 0, work: 1, needs: Vec::new() }
    }
}

/// A task of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskId(i64);

impl TaskId {
    /// One of the task's [`Output::parcels`]. One that it does not make arrives empty.
    pub fn parcel(self, index: u32) -> ParcelId {
        ParcelId { task: self, index }
    }
}

/// A parcel that a task will make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParcelId {
    task: TaskId,
    index: u32,
}

/// What a task made.
#[derive(Clone, Debug)]
pub struct Output<Receipt> {
    /// For the tasks that need it.
    pub parcels: Vec<Vec<u8>>,
    /// For [`Ledger::receipts`].
    pub receipt: Option<Receipt>,
}

impl<Receipt> Output<Receipt> {
    /// Parcels alone.
    pub fn parcels(parcels: Vec<Vec<u8>>) -> Self {
        Self { parcels, receipt: None }
    }

    /// A receipt alone.
    pub fn receipt(receipt: Receipt) -> Self {
        Self { parcels: Vec::new(), receipt: Some(receipt) }
    }
}
