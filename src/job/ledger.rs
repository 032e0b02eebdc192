//! The record of a job, in an SQLite file. docs/tiles.md specifies it.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempPath;

use super::{Identity, Job, Plan, Planned, Stop, TaskId, database};
use crate::error::{InFile, OnDisk};
use crate::{Error, Result};

const APPLICATION: i32 = i32::from_be_bytes(*b"Trlg");
/// The format that is written. Every earlier one must go on being read.
const VERSION: i32 = 1;
const SCHEMA: &str = "
    CREATE TABLE job (identity TEXT NOT NULL, note TEXT NOT NULL, is_finished INTEGER NOT NULL);
    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY, stage INTEGER NOT NULL, priority INTEGER NOT NULL, work INTEGER NOT NULL,
        task TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'open', missing INTEGER NOT NULL,
        due INTEGER NOT NULL DEFAULT 0, tries INTEGER NOT NULL DEFAULT 0, outcome TEXT);
    CREATE INDEX ready ON tasks (stage DESC, priority DESC) WHERE state = 'open' AND missing = 0;
    CREATE TABLE needs (
        id INTEGER PRIMARY KEY, consumer INTEGER NOT NULL, producer INTEGER NOT NULL, parcel INTEGER NOT NULL);
    CREATE INDEX consumers ON needs (consumer);
    CREATE INDEX producers ON needs (producer);
    CREATE TABLE parcels (need INTEGER PRIMARY KEY, bytes BLOB NOT NULL);";
/// A ledger from before clusters lacks it. It holds the order of the latest run on one, and whether that is this job's.
const SUBMISSION: &str =
    "CREATE TABLE IF NOT EXISTS submission (id INTEGER PRIMARY KEY, run TEXT NOT NULL, is_current INTEGER NOT NULL);";
const DELETE_TASKS: &str =
    "DELETE FROM tasks; DELETE FROM needs; DELETE FROM parcels; UPDATE submission SET is_current = FALSE;";

/// Opens every task that is not done, and those whose parcels they need but no longer have.
const REOPEN: &str = "
    WITH RECURSIVE undone (id) AS (
        SELECT id FROM tasks WHERE state <> 'done'
        UNION SELECT producer FROM undone JOIN needs ON consumer = undone.id
        WHERE needs.id NOT IN (SELECT need FROM parcels))
    UPDATE tasks SET state = 'open', due = 0, tries = 0, outcome = NULL, missing = (
        SELECT count(*) FROM needs WHERE consumer = tasks.id AND needs.id NOT IN (SELECT need FROM parcels))
    WHERE id IN undone";

/// The tasks of one job and how far each has come. While it is open, no other process can open it.
pub struct Ledger {
    pub(super) database: Connection,
    pub(super) path: PathBuf,
    pub(super) life: Life,
}

/// What a ledger lasts as long as.
pub(super) enum Life {
    Output,
    /// It stands in for a temporary one. Once the job is done it has its own path, to remove when it is closed.
    Job(Option<TempPath>),
    /// With whether a cluster may go on from an earlier run of the same job.
    Process {
        resumes: bool,
    },
}

/// The job that a ledger holds.
#[derive(Clone, Debug)]
pub struct Record<Note> {
    /// Its options and inputs.
    pub identity: Identity,
    /// What was given to [`Ledger::begin`], or since then to [`Ledger::finish`].
    pub note: Note,
    /// Whether [`Ledger::finish`] has been called.
    pub is_finished: bool,
}

impl Ledger {
    /// Opens a ledger, or makes an empty one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let database = database::open(path).on_disk(path)?;
        let marks = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                     FROM pragma_application_id, pragma_user_version";
        let marks = database.query_row(marks, [], |row| <(i32, i32, i32)>::try_from(row)).on_disk(path)?;
        let set_up = match marks {
            (0, 0, 0) => format!("PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION}; {SCHEMA}"),
            (APPLICATION, VERSION, _) => String::new(),
            (APPLICATION, version, _) => {
                let cause = format!("this Terrella reads ledgers of version {VERSION}, not {version}; upgrade it");
                return Err(Error::file(path, cause));
            }
            _ => return Err(Error::file(path, "it is not a ledger; move it away, or name another with --ledger")),
        };
        database::write_ahead(&database).on_disk(path)?;
        database.execute_batch(&format!("BEGIN EXCLUSIVE; {set_up} {SUBMISSION} COMMIT")).on_disk(path)?;
        Ok(Self { database, path: path.to_owned(), life: Life::Output })
    }

    /// Plans a job in a ledger that is lost with the process. It is in memory until it grows large, and then in a
    /// nameless file in the temporary folder.
    pub fn temporary(job: &impl Job, stop: &Stop) -> Result<Self> {
        let path = std::env::temp_dir();
        let database = Connection::open("").on_disk(&path)?;
        let set_up = format!(
            "PRAGMA page_size = 16384; PRAGMA cache_size = -32768; PRAGMA journal_mode = MEMORY; {SCHEMA} {SUBMISSION}"
        );
        database.execute_batch(&set_up).on_disk(&path)?;
        let mut ledger = Self { database, path, life: Life::Process { resumes: true } };
        ledger.begin(job, &Identity::default(), &(), stop).map(|()| ledger)
    }

    /// Makes a temporary one start again even on a cluster.
    pub(crate) fn never_resume(&mut self) {
        self.life = Life::Process { resumes: false };
    }

    pub(super) fn is_temporary(&self) -> bool {
        !matches!(self.life, Life::Output)
    }

    pub(super) fn discard_if_temporary(&mut self) {
        if let Life::Job(path @ None) = &mut self.life {
            *path = TempPath::try_from_path(&self.path).ok();
        }
    }

    /// Its job, unless it is empty.
    pub fn record<Note: DeserializeOwned>(&self) -> Result<Option<Record<Note>>> {
        let row = self.database.query_row("SELECT identity, note, is_finished FROM job", [], |row| row.try_into());
        let record = |(identity, note, is_finished): (String, String, bool)| {
            Ok(Record { identity: decode(&identity, &self.path)?, note: decode(&note, &self.path)?, is_finished })
        };
        row.optional().on_disk(&self.path)?.map(record).transpose()
    }

    /// Forgets its job. Do this before removing that job's output.
    pub fn clear(&mut self) -> Result<()> {
        self.change(|database| database.execute_batch(&format!("DELETE FROM job; {DELETE_TASKS}")))
    }

    /// Plans a job in place of any other, wholly or not at all. The note is the caller's, to know its output by.
    pub fn begin<J: Job>(&mut self, job: &J, identity: &Identity, note: &impl Serialize, stop: &Stop) -> Result<()> {
        let path = &self.path;
        let database = self.database.transaction().on_disk(path)?;
        database.execute_batch(&format!("DELETE FROM job; {DELETE_TASKS}")).on_disk(path)?;
        let values = (encode(identity, path)?, encode(note, path)?);
        database.execute("INSERT INTO job VALUES (?, ?, FALSE)", values).on_disk(path)?;
        job.plan(&mut Planner { database: &database, path, stages: J::STAGES.len(), stop })?;
        database.commit().on_disk(path)
    }

    /// Passes on the receipts of the tasks that are done, in the order of the plan.
    pub fn receipts<Receipt: DeserializeOwned>(&self, mut take: impl FnMut(Receipt)) -> Result<()> {
        self.each_receipt(|_, _, receipt| decode(receipt, &self.path).map(&mut take))
    }

    /// Records that the job's output is whole, and drops the tasks, so that the file is small.
    pub fn finish(&mut self, note: &impl Serialize) -> Result<()> {
        let note = encode(note, &self.path)?;
        self.change(|database| {
            database.execute("UPDATE job SET note = ?, is_finished = TRUE", [note])?;
            database.execute_batch(DELETE_TASKS)
        })?;
        self.database.execute_batch("VACUUM").on_disk(&self.path)
    }

    /// Makes ready for a run. No other can hold a lease, and the tasks that were set aside get another chance.
    pub(super) fn reopen<J: Job>(&mut self, job: &J) -> Result<()> {
        let mut lost = Vec::new();
        self.each_receipt(|id, task, receipt| {
            let is_intact = job.is_intact(&decode(task, &self.path)?, &decode(receipt, &self.path)?)?;
            lost.extend((!is_intact).then_some(id));
            Ok(())
        })?;
        self.change(|database| {
            let mut reopen = database.prepare("UPDATE tasks SET state = 'open' WHERE id = ?")?;
            lost.iter().try_for_each(|id| reopen.execute([id]).map(drop))?;
            database.execute_batch(REOPEN)
        })
    }

    fn each_receipt(&self, mut take: impl FnMut(i64, &str, &str) -> Result<()>) -> Result<()> {
        let query = "SELECT id, task, outcome FROM tasks WHERE state = 'done' AND outcome NOT NULL ORDER BY id";
        let mut query = self.database.prepare(query).on_disk(&self.path)?;
        query.query_map([], |row| row.try_into()).on_disk(&self.path)?.try_for_each(|row| {
            let (id, task, receipt): (i64, String, String) = row.on_disk(&self.path)?;
            take(id, &task, &receipt)
        })
    }

    /// Does all of a change or none.
    pub(super) fn change<T>(&mut self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let transaction = self.database.transaction().on_disk(&self.path)?;
        change(&transaction).and_then(|changed| transaction.commit().map(|()| changed)).on_disk(&self.path)
    }
}

struct Planner<'a> {
    database: &'a Connection,
    path: &'a Path,
    stages: usize,
    stop: &'a Stop,
}

impl<Task: Serialize> Plan<Task> for Planner<'_> {
    fn add(&mut self, Planned { stage, task, priority, work, needs }: Planned<Task>) -> Result<TaskId> {
        self.stop.check()?;
        if stage >= self.stages {
            return Err(Error::Usage(format!("a task is planned for stage {stage} of a job that has {}", self.stages)));
        }
        let task = encode(&task, self.path)?;
        let insert = || {
            let statement = "INSERT INTO tasks (stage, priority, work, task, missing) VALUES (?, ?, ?, ?, ?)";
            let values = (stage as i64, priority, work, task, needs.len() as i64);
            let id = self.database.prepare_cached(statement)?.insert(values)?;
            let mut statement = self.database.prepare_cached("INSERT INTO needs VALUES (NULL, ?, ?, ?)")?;
            needs.iter().try_for_each(|need| statement.execute((id, need.task.0, need.index)).map(drop))?;
            Ok::<_, rusqlite::Error>(TaskId(id))
        };
        insert().on_disk(self.path)
    }
}

pub(super) fn encode(value: &impl Serialize, ledger: &Path) -> Result<String> {
    serde_json::to_string(value).in_file(ledger)
}

pub(super) fn decode<T: DeserializeOwned>(text: &str, ledger: &Path) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| {
        Error::file(
            ledger,
            format!("it is damaged, or is another kind of job's ({cause}); move it away and start again"),
        )
    })
}
