//! Runs a job here or on a cluster, whichever the runner says.

use std::path::PathBuf;

use super::{Ending, Job, Ledger, Progress, Recipe, Runner};
use crate::{Error, Result};

/// Where tasks are sent.
#[derive(Clone, PartialEq)]
pub struct Cluster {
    /// `nats://HOST` or `tls://HOST` for JetStream, or `-` to print them as lines.
    pub queue: String,
    /// A folder or an `s3://` prefix that every worker reaches, where parcels wait between stages.
    pub shuffle: Option<PathBuf>,
}

/// The address may hold a password.
impl std::fmt::Debug for Cluster {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Cluster").field("shuffle", &self.shuffle).finish_non_exhaustive()
    }
}

impl Runner {
    /// As [`Runner::run`], but on [`Runner::cluster`] if there is one, whose workers rebuild the job from the recipe.
    pub fn submit<J: Job>(
        &self,
        _recipe: &impl Recipe,
        job: &J,
        ledger: &mut Ledger,
        watch: impl FnMut(&[Progress]),
    ) -> Result<Ending> {
        match self.cluster {
            None => self.run(job, ledger, watch),
            Some(_) => Err(Error::Usage("this build of Terrella cannot use a queue".into())),
        }
    }

    /// Plans and submits a job that has no output for a ledger to sit beside, and passes on its receipts in the order
    /// of the plan. It is an error unless every task is done.
    pub fn complete<J: Job>(
        &self,
        recipe: &impl Recipe,
        job: &J,
        watch: impl FnMut(&[Progress]),
        take: impl FnMut(J::Receipt),
    ) -> Result<()> {
        let mut ledger = Ledger::temporary(job, &self.stop)?;
        self.submit(recipe, job, &mut ledger, watch)?.into_result()?;
        ledger.receipts(take)
    }
}
