//! The files that a map function depends on, so that no job mixes results from before and after a change to one.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::locked::Locked;

/// Past this many, a job is not resumed.
const MOST_FILES: usize = 100_000;
const NODE_MODULES: [&str; 5] = ["js", "cjs", "mjs", "ts", "node"];
const INTERPRETED: [&str; 12] = ["py", "js", "cjs", "mjs", "ts", "rb", "pl", "r", "jl", "lua", "php", "sh"];

/// The files that one machine's copies of a script have read, as each then was.
pub(super) struct Reads {
    name: u64,
    files: Mutex<Files>,
}

#[derive(Default)]
struct Files {
    known: HashMap<PathBuf, String>,
    /// Those that are in no receipt yet.
    fresh: Vec<(PathBuf, String)>,
}

/// A task's receipt. Its results depend on the first `end` files of a [`Reads`], of which it lists those that no other has.
#[derive(Serialize, Deserialize)]
pub(super) struct Read {
    list: u64,
    end: usize,
    files: Vec<(PathBuf, String)>,
}

/// A file that is absent matters too.
fn stamp(path: &Path) -> String {
    crate::storage::stamp(path).unwrap_or_default()
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    extensions.contains(&crate::storage::extension(path).as_str())
}

impl Reads {
    pub fn new() -> Self {
        Self { name: RandomState::new().hash_one(std::time::SystemTime::now()), files: Mutex::default() }
    }

    /// It is an error if another process loaded another version of a module. Data may be the script's own to change.
    pub fn note(&self, path: PathBuf) -> Result<(), String> {
        let (now, Files { known, fresh }) = (stamp(&path), &mut *self.files.locked());
        match known.get(&path) {
            Some(then) if *then != now && has_extension(&path, &NODE_MODULES) => {
                return Err(format!("{} has changed since the job began; run it again", path.display()));
            }
            None if known.len() <= MOST_FILES => {
                known.insert(path.clone(), now.clone());
                fresh.push((path, now));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn receipt(&self) -> Read {
        let Files { known, fresh } = &mut *self.files.locked();
        Read { list: self.name, end: known.len(), files: std::mem::take(fresh) }
    }
}

/// Compares an earlier run's receipts with the files as they are now.
#[derive(Default)]
pub(super) struct Audit {
    /// For each list, how many of its first files are as they were, and which others.
    unchanged: HashMap<u64, (usize, BTreeSet<usize>)>,
    changed: Option<PathBuf>,
}

impl Audit {
    pub fn add(&mut self, read: &Read) {
        let (first, others) = self.unchanged.entry(read.list).or_default();
        for ((path, then), index) in read.files.iter().zip(read.end.saturating_sub(read.files.len())..) {
            if stamp(path) != *then {
                self.changed.get_or_insert_with(|| path.clone());
            } else if (*first..MOST_FILES).contains(&index) {
                others.insert(index);
            }
        }
        while others.remove(first) {
            *first += 1;
        }
    }

    /// Why a task's results may be out of date, by the receipts that have been added.
    pub fn doubt(&self, read: &Read) -> Option<String> {
        (self.unchanged.get(&read.list).map_or(0, |(first, _)| *first) < read.end).then(|| match &self.changed {
            Some(path) => format!("{} has changed", path.display()),
            None => "not all the files that its script read are known".into(),
        })
    }
}

/// The name of each of some files that is in an interpreted language, and a hash of its text.
pub(super) fn scripts_among(files: &[PathBuf]) -> Vec<(String, u64)> {
    let script =
        |path: &PathBuf| Some((path.file_name()?.to_string_lossy().into(), xxh3_64(&std::fs::read(path).ok()?)));
    files.iter().filter(|path| has_extension(path, &INTERPRETED)).filter_map(script).collect()
}

/// Some files, and the code that those in an interpreted language seem to import: any file of the same kind beside one
/// whose name is a word in it, and all such files in a folder whose name is.
pub(super) fn with_imports(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let mut due = Vec::from_iter(files.iter().filter_map(|path| path.canonicalize().ok()));
    due.retain(|path| has_extension(path, &INTERPRETED));
    let mut seen: HashSet<_> = due.iter().cloned().collect();
    while let Some(script) = due.pop().filter(|_| seen.len() < MOST_FILES) {
        let text = std::fs::read(&script).unwrap_or_default();
        let words: HashSet<_> =
            text.split(|byte| byte.is_ascii_punctuation() && !b"_-".contains(byte) || *byte <= b' ').collect();
        let is_named = |path: &PathBuf| path.file_stem().is_some_and(|stem| words.contains(stem.as_encoded_bytes()));
        let beside = entries(script.parent().unwrap_or(&script)).map(|entry| entry.path());
        let mut found = Vec::from_iter(beside.filter(is_named));
        while let Some(path) = found.pop() {
            if path.is_dir() {
                // A link may lead in a circle.
                let inner = entries(&path).filter(|entry| !(entry.path().is_symlink() && entry.path().is_dir()));
                found
                    .extend(seen.insert(path.clone()).then_some(inner).into_iter().flatten().map(|entry| entry.path()));
            } else if path.extension() == script.extension() && path.is_file() && seen.insert(path.clone()) {
                files.push(path.clone());
                due.push(path);
            }
        }
    }
    files.sort();
    files
}
