//! What a submitter and its workers tell each other, as JSON.

use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::inputs::Sighting;
use super::shuffle::Shuffle;
use crate::job::parcel::Parcel;
use crate::{Error, Result};

/// Another version could plan, draw or pack differently, so only this one's jobs are taken.
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One run of a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Order {
    pub version: String,
    /// Names its queues.
    pub run: String,
    pub kind: String,
    /// Those that go to workers.
    pub stages: Vec<Offer>,
    pub shuffle: Shuffle,
    /// Whether any task hands parcels on.
    pub needs_shuffle: bool,
    pub lease: Duration,
    pub tries: u32,
    pub pause: Duration,
    /// The [`Instructions`].
    pub instructions: Parcel,
}

/// A stage that workers are asked to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Offer {
    pub index: usize,
    pub name: String,
    pub waits: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Instructions {
    pub recipe: Value,
    pub inputs: Vec<(PathBuf, Sighting)>,
}

/// A task that is ready.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub id: i64,
    /// The [`Work`].
    pub work: Parcel,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Work {
    pub task: String,
    pub parcels: Vec<Parcel>,
}

/// A worker of any version must be able to say `Refused`, so its form cannot change.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Report {
    /// With what it has [`Made`].
    Done {
        id: i64,
        made: Parcel,
    },
    /// For the last time.
    Failed {
        id: i64,
        error: String,
    },
    /// The queue has lost the ticket.
    Lost {
        id: i64,
    },
    /// With the names of the stages that it takes, or none for all.
    Joined {
        worker: String,
        stages: Vec<String>,
    },
    Refused {
        worker: String,
        stages: Vec<String>,
        cause: String,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Made {
    pub parcels: Vec<Parcel>,
    pub receipt: Option<String>,
}

impl Order {
    /// Refuses another version before it looks at the rest.
    pub fn read(text: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: String,
        }
        check_version(&read::<Versioned>(text)?.version).and_then(|()| read(text))
    }

    /// The wait after a task's try, counted from 1, has failed.
    pub fn pause_after(&self, tries: u32) -> Duration {
        crate::job::queue::doubled(self.pause, tries)
    }
}

#[cfg(feature = "cluster")]
impl Report {
    /// The task that it settles.
    pub fn id(&self) -> Option<i64> {
        if let Self::Done { id, .. } | Self::Failed { id, .. } | Self::Lost { id } = self { Some(*id) } else { None }
    }
}

pub(super) fn check_version(version: &str) -> Result<()> {
    let cause = || format!("the job is from Terrella {version} and this is {VERSION}; run the same version everywhere");
    if version == VERSION { Ok(()) } else { Err(Error::System(cause())) }
}

pub(super) fn text(message: &impl Serialize) -> Result<String> {
    serde_json::to_string(message).map_err(|cause| Error::Usage(format!("this job cannot be sent to workers: {cause}")))
}

pub(super) fn read<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    serde_json::from_slice(text).map_err(|cause| Error::System(format!("a message of the job is damaged: {cause}")))
}
