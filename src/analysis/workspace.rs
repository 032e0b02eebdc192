//! The folder in which a job keeps its ledger and its tasks leave their parts, until the output is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{InFile, OnDisk};
use crate::job::{Identity, Job, Ledger, Progress, Recipe, Runner};
use crate::scene::Input;
use crate::storage::{self, refuse_to_overwrite};
use crate::{Error, Result};

const LEDGER: &str = "ledger";
/// Of every part, and of one that is being written.
const EXTENSION: &str = "part";

/// The numbered files of one job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Parts {
    pub folder: PathBuf,
    /// Tells them from those that a late worker writes for an earlier job.
    job: String,
}

pub(super) struct Workspace {
    /// In the workspace's own folder, unless a cluster has a shuffle.
    pub parts: Parts,
    own: Parts,
    is_shared: bool,
    has_output: bool,
    /// The lock lets threads share the workspace.
    ledger: Option<Mutex<Ledger>>,
    identity: Identity,
    inputs: Vec<PathBuf>,
    /// Whether its parts are worth resuming from.
    is_kept: bool,
    _temporary: Option<TempDir>,
}

impl Parts {
    fn path(&self, part: u32) -> PathBuf {
        self.folder.join(format!("{}-{part}.{EXTENSION}", self.job))
    }

    /// Writes a part whole or not at all, and gives its length.
    pub fn write(&self, part: u32, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<u64> {
        storage::write_with(&self.path(part), fill)
    }

    pub fn open(&self, part: u32) -> Result<File> {
        storage::open(&self.path(part))
    }

    pub fn has(&self, part: u32, length: u64) -> bool {
        storage::entry(&self.path(part)).is_ok_and(|file| file.bytes == length)
    }

    /// Of any job. Nothing else in the folder is touched.
    fn all(&self) -> impl Iterator<Item = PathBuf> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION))
    }
}

impl Workspace {
    /// `OUTPUT.parts`, or a folder of its own if there is no output. The job depends on its options and input files.
    pub fn open(
        output: Option<&Path>,
        options: &impl Serialize,
        inputs: Vec<PathBuf>,
        runner: &Runner,
    ) -> Result<Self> {
        let mut identity = identity_of(&inputs)?;
        identity.add_options(options);
        let job = format!("{:016x}", xxh3_64(serde_json::json!(identity).to_string().as_bytes()));
        let (folder, temporary) = match output {
            None if runner.cluster.is_some() => {
                (folder_beside(&storage::cache_folder()?.join(format!("job-{job}")), &[])?, None)
            }
            Some(output) => (folder_beside(output, &inputs)?, None),
            None => {
                let folder = tempfile::tempdir().on_disk(&std::env::temp_dir())?;
                (folder.path().to_owned(), Some(folder))
            }
        };
        let (ledger, own) = (Some(Ledger::open(folder.join(LEDGER))?.into()), Parts { folder, job });
        let shared = runner.shared_folder(&own.folder, &identity)?;
        let parts = shared.map_or_else(|| own.clone(), |folder| Parts { folder, ..own.clone() });
        Ok(Self {
            is_kept: true,
            is_shared: runner.cluster.is_some(),
            has_output: output.is_some(),
            parts,
            own,
            ledger,
            identity,
            inputs,
            _temporary: temporary,
        })
    }

    /// Keeps an earlier run from being taken for this one.
    pub fn never_resume(&mut self) {
        self.identity.add_stream("the caller's function");
    }

    /// Starts the job, or resumes it, and gives the receipts in the order of its plan.
    pub fn complete<J: Job<Receipt: DeserializeOwned>>(
        &mut self,
        recipe: Option<&impl Recipe>,
        job: &J,
        runner: &Runner,
        watch: impl FnMut(&[Progress]),
    ) -> Result<Vec<J::Receipt>> {
        let Some(Ok(ledger)) = self.ledger.as_mut().map(Mutex::get_mut) else { return Ok(Vec::new()) };
        let earlier = ledger.record::<()>()?.map(|record| record.identity);
        if earlier.as_ref() != Some(&self.identity) {
            earlier.map_or(Ok(()), |job| runner.remove_shared_folder(&self.own.folder, &job))?;
            ledger.clear()?;
            self.own.all().try_for_each(|part| fs::remove_file(&part).in_file(&part))?;
            ledger.begin(job, &self.identity, &(), &runner.stop)?;
        }
        let ending = match recipe {
            Some(recipe) => runner.submit(recipe, job, ledger, watch),
            None => runner.run(job, ledger, watch),
        };
        self.is_kept = !matches!(ending, Err(Error::Usage(_)));
        ending?.into_result()?;
        if let Some(changes) = identity_of(&self.inputs)?.changed_files_since(&self.identity) {
            self.is_kept = false;
            return Err(Error::System(format!("while the job ran, {changes}; run it again")));
        }
        self.is_kept = self.has_output;
        let mut receipts = Vec::new();
        ledger.receipts(|receipt| receipts.push(receipt)).map(|()| receipts)
    }

    /// Removes it, as the output is whole.
    pub fn finish(mut self) {
        self.is_kept = false;
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.ledger.take();
        if !self.is_kept || !self.is_shared && self.own.all().next().is_none() {
            if self.parts.folder != self.own.folder {
                _ = storage::of(&self.parts.folder).and_then(|storage| storage.remove_folder(&self.parts.folder));
            }
            self.own.all().chain([self.own.folder.join(LEDGER)]).for_each(|file| _ = fs::remove_file(file));
            _ = fs::remove_dir(&self.own.folder);
        }
    }
}

fn identity_of(inputs: &[PathBuf]) -> Result<Identity> {
    let mut identity = Identity::default();
    inputs.iter().try_for_each(|input| identity.add_input(input)).map(|()| identity)
}

fn folder_beside(output: &Path, inputs: &[PathBuf]) -> Result<PathBuf> {
    refuse_to_overwrite(output, inputs.iter().map(PathBuf::as_path))?;
    // `tiles/` and `.` have no last part to add to.
    let named = output.file_name().map_or_else(|| output.canonicalize(), |name| Ok(output.with_file_name(name)));
    let folder = crate::storage::absolute(&named.in_file(output)?.with_added_extension("parts"));
    match fs::create_dir(&folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            Err(Error::file(output, "its folder does not exist; create it first"))
        }
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
            let is_empty = || fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none());
            let is_ours = folder.join(LEDGER).exists() || is_empty();
            is_ours
                .then_some(folder.clone())
                .ok_or("it is in the way of this job's own folder; move it")
                .in_file(folder)
        }
        outcome => outcome.on_disk(&folder).map(|()| folder),
    }
}

/// The files that some arguments, such as `rain.nc#pr`, name.
pub(super) fn files_of<'a>(arguments: impl IntoIterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    let inputs = arguments.into_iter().filter_map(|argument| Input::from_argument(argument).ok());
    inputs.filter_map(|input| input.path().map(Path::to_owned)).collect()
}
