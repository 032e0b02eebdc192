//! How another process rebuilds a job.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ledger::{decode, encode};
use super::{Job, Output};
use crate::{Error, Gpu, Result};

/// Plain values from which a worker rebuilds a job: options, and [`absolute`](crate::storage::absolute) paths or URLs.
///
/// It is serialised only for a cluster. A URL among its [`paths`](Recipe::paths) loses its secrets on the way, and
/// each worker puts back its own.
pub trait Recipe: Serialize + DeserializeOwned {
    /// Its name among the [`Kinds`], such as `tiles`.
    const KIND: &str;

    /// Every file that the job reads and every folder that its tasks share. A worker checks that it sees them.
    fn paths(&self) -> Vec<PathBuf>;

    /// The command that its tasks run, if any. A worker refuses the job unless it was started with this allowed.
    fn command(&self) -> Option<String> {
        None
    }

    /// Makes the job, and ends by lending it to [`Workshop::serve`]. It will not be asked to plan.
    fn rebuild(self, workshop: Workshop) -> Result<()>;
}

/// Does a task that is given as text, and gives its receipt as text.
pub(super) type Perform<'a> = dyn Fn(&str, &[&[u8]]) -> Result<Output<String>> + Sync + 'a;

pub(super) fn performer<J: Job>(job: &J, ledger: &Path) -> impl Fn(&str, &[&[u8]]) -> Result<Output<String>> + Sync {
    move |task, parcels| {
        let task = decode(task, ledger).map_err(|cause| Error::System(cause.to_string()))?;
        let Output { parcels, receipt } = job.run(&task, parcels)?;
        Ok(Output { parcels, receipt: receipt.map(|receipt| encode(&receipt, ledger)).transpose()? })
    }
}

/// What a worker offers a [`Recipe`].
pub struct Workshop<'a> {
    pub(super) gpu: &'a dyn Fn() -> Result<Gpu>,
    pub(super) serve: &'a mut dyn FnMut(&Perform) -> Result<()>,
}

impl Workshop<'_> {
    /// The worker's device, which is started when it is first asked for.
    pub fn gpu(&self) -> Result<Gpu> {
        (self.gpu)()
    }

    /// Runs the job's tasks as they come, on many threads, and returns when no more do.
    pub fn serve(self, job: &impl Job) -> Result<()> {
        (self.serve)(&performer(job, Path::new("the queue")))
    }
}

/// The kinds of job that a worker can rebuild. Terrella's own are [`crate::job_kinds`].
#[derive(Clone, Default)]
pub struct Kinds(pub(super) BTreeMap<&'static str, Reader>);

type Reader = fn(Value) -> serde_json::Result<Opened>;

/// A recipe of any kind.
pub(super) struct Opened {
    pub command: Option<String>,
    pub rebuild: Box<dyn FnOnce(Workshop) -> Result<()>>,
}

impl Kinds {
    /// These and one more.
    pub fn with<R: Recipe + 'static>(mut self) -> Self {
        self.0.insert(R::KIND, |value| {
            let recipe: R = serde_json::from_value(value)?;
            Ok(Opened { command: recipe.command(), rebuild: Box::new(|workshop| recipe.rebuild(workshop)) })
        });
        self
    }
}
