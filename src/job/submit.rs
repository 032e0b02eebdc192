//! Runs a job here or on a cluster, whichever the runner says.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::{Cluster, Ending, Identity, Job, Ledger, Progress, Recipe, Runner};
use crate::Result;
use crate::storage;

impl Runner {
    /// As [`Runner::run`], but on [`Runner::cluster`] if there is one, whose workers rebuild the job from the recipe.
    ///
    /// There a [`Ledger::temporary`] gives way to one in the user's cache folder, so that the job can resume.
    pub fn submit<J: Job>(
        &self,
        recipe: &impl Recipe,
        job: &J,
        ledger: &mut Ledger,
        mut watch: impl FnMut(&[Progress]),
    ) -> Result<Ending> {
        match &self.cluster {
            None => self.run(job, ledger, watch),
            Some(cluster) => cluster.run(self, (recipe, job), ledger, &mut watch),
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

    /// A folder in the cluster's shuffle, if it has one, for files that tasks would otherwise share through `home`.
    /// `job` tells it from the folder of another machine's job that has the same home.
    pub(crate) fn shared_folder(&self, home: &Path, job: &Identity) -> Result<Option<PathBuf>> {
        let Some(shuffle) = self.cluster.as_ref().map_or(Ok(None), Cluster::shuffle)? else {
            return Ok(None);
        };
        let name = xxh3_64(format!("{} {}", home.display(), serde_json::json!(job)).as_bytes());
        let folder = shuffle.join(format!("terrella-files-{name:016x}"));
        storage::of(&folder)?.make_folder(&folder).map(|()| Some(folder))
    }

    /// Removes what a job that will not be resumed left there.
    pub(crate) fn remove_shared_folder(&self, home: &Path, job: &Identity) -> Result<()> {
        self.shared_folder(home, job)?.map_or(Ok(()), |folder| storage::of(&folder)?.remove_folder(&folder))
    }

    /// The same runner, but if the output is in a bucket and the cluster has no shuffle, that goes beside the output.
    pub fn writing_to(&self, output: &Path) -> Self {
        let beside =
            storage::is_object(output).then(|| format!("{}.shuffle", output.to_string_lossy().trim_end_matches('/')));
        let cluster = self
            .cluster
            .clone()
            .map(|cluster| Cluster { shuffle: cluster.shuffle.or(beside.map(Into::into)), ..cluster });
        Self { cluster, ..self.clone() }
    }
}
