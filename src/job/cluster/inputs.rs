//! Makes sure that a worker reads what the submitter does, and keeps the secrets of addresses out of the queue.

use std::path::Path;
use std::time::UNIX_EPOCH;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::message::{self, Instructions};
use crate::error::InFile;
use crate::job::Recipe;
use crate::storage::{self, Url, sidecars, url_of};
use crate::{Error, Result};

/// From each end of a file. A script or a sidecar is thus compared whole.
const SAMPLE_BYTES: u64 = 128 << 10;

/// What is at a path. A copy on another machine looks the same if it has kept its time, or is small.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sighting {
    File {
        bytes: u64,
        sample: u64,
        /// In seconds since 1970, if the sample is not all of it.
        modified: Option<u64>,
    },
    Object {
        version: String,
    },
    Folder,
    /// An address with nothing to hide.
    Address,
    /// The path is a disguise.
    Secret,
}

impl Sighting {
    fn of(path: &Path) -> Result<Self> {
        if storage::is_object(path) {
            let found = storage::of(path)?.find(path)?;
            return Ok(found.map_or(Self::Folder, |entry| Self::Object { version: entry.version }));
        } else if let Some(url) = url_of(path) {
            return Ok(if url.has_secrets() { Self::Secret } else { Self::Address });
        }
        let is_private = path == Path::new("-") || path.starts_with("/dev/fd") || path == Path::new("/dev/stdin");
        match (!is_private).then(|| path.metadata()).transpose().in_file(path)? {
            Some(found) if found.is_dir() => Ok(Self::Folder),
            Some(found) if found.is_file() => {
                let (storage, bytes) = (storage::of(path)?, found.len());
                let first = 0..bytes.min(SAMPLE_BYTES);
                let last = bytes.saturating_sub(SAMPLE_BYTES).max(first.end)..bytes;
                let modified = found.modified().ok().filter(|_| first.end < last.start);
                let modified = modified.and_then(|time| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs()));
                let sample = xxh3_64(&[storage.read(path, first)?, storage.read(path, last)?].concat());
                Ok(Self::File { bytes, sample, modified })
            }
            _ => Err(Error::Usage(format!("{}: workers cannot read a pipe; save it as a file", path.display()))),
        }
    }
}

impl Instructions {
    pub fn new(recipe: &impl Recipe) -> Result<Self> {
        let (paths, mut recipe) = (recipe.paths(), message::read(message::text(recipe)?.as_bytes())?);
        // A copy that lacks a world file or a .prj would be read differently.
        let files = paths.iter().filter(|path| path.is_file());
        let sidecars = files.map(|path| sidecars(path)).collect::<Result<Vec<_>>>()?.concat();
        let paths = [paths, sidecars].concat();
        let sighted = paths.into_par_iter().map(|path| Sighting::of(&path).map(|sighting| (path, sighting)));
        let mut inputs = sighted.collect::<Result<Vec<_>>>()?;
        // One address may begin with another.
        inputs.sort_by_key(|(path, _)| std::cmp::Reverse(path.as_os_str().len()));
        for (path, _) in inputs.iter_mut().filter(|(_, sighting)| *sighting == Sighting::Secret) {
            let disguise = url_of(path).map(|url| url.disguise()).unwrap_or_default();
            replace(&mut recipe, &path.to_string_lossy(), &disguise);
            *path = disguise.into();
        }
        Ok(Self { recipe, inputs })
    }

    /// The recipe, once it is sure that this machine has its inputs.
    pub fn checked(self) -> Result<Value> {
        let Self { mut recipe, inputs } = self;
        let (secret, plain): (Vec<_>, Vec<_>) = inputs.iter().partition(|(_, sighting)| *sighting == Sighting::Secret);
        plain.into_par_iter().try_for_each(|(path, expected)| check(path, expected))?;
        for disguise in secret.into_iter().map(|(path, _)| path.to_string_lossy()) {
            let (shown, fingerprint) = disguise.split_once(' ').unwrap_or_default();
            replace(&mut recipe, &disguise, Url::of_worker(shown, fingerprint.parse().unwrap_or_default())?.reveal());
        }
        Ok(recipe)
    }
}

fn check(path: &Path, expected: &Sighting) -> Result<()> {
    let remedy = match expected {
        Sighting::Folder => {
            "write the output on a shared disk, or name a shared folder or an s3:// prefix with --shuffle"
        }
        _ => "put it on a shared disk, at the same path on every machine, or in S3",
    };
    match Sighting::of(path) {
        Ok(found) if found == *expected => Ok(()),
        Ok(Sighting::File { bytes, sample, .. }) if matches!(expected, Sighting::File { bytes: size, sample: hash, .. } if (*size, *hash) == (bytes, sample)) =>
        {
            let cause = "the worker's copy was written at another time than the submitter's, and may differ";
            Err(Error::file(path, format!("{cause}; copy it with `cp -p` or `rsync -t`, or {remedy}")))
        }
        Ok(_) => Err(Error::file(path, format!("the worker sees another file here than the submitter does; {remedy}"))),
        Err(Error::File { cause, .. }) if !storage::is_object(path) => {
            Err(Error::file(path, format!("the worker cannot see it ({cause}); {remedy}")))
        }
        Err(error) => Err(error),
    }
}

fn replace(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::String(text) => *text = text.replace(old, new),
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, old, new)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace(field, old, new)),
        _ => {}
    }
}
