//! What makes two runs the same job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;
use crate::error::InFile;
use crate::storage::{self, sidecars};

const MOST_NAMED: usize = 4;

/// The options and input files that a job's result depends on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    options: BTreeMap<String, String>,
    files: BTreeMap<String, String>,
}

impl Identity {
    /// Adds the fields of a struct. Those that are not set are left out, so that a new option spoils no old ledger.
    pub fn add_options(&mut self, options: &impl Serialize) {
        if let Ok(Value::Object(fields)) = serde_json::to_value(options).map(recorded) {
            self.options.extend(fields.into_iter().map(|(name, value)| (name, value.to_string())));
        }
    }

    /// Adds a file, by its real path, its size and the time that it was last written.
    pub(crate) fn add_file(&mut self, path: &Path) -> Result<()> {
        let real = match storage::url_of(path) {
            Some(url) => url.disguise(),
            None if storage::is_object(path) => path.display().to_string(),
            None => path.canonicalize().in_file(path)?.display().to_string(),
        };
        self.files.insert(real, storage::stamp(path)?);
        Ok(())
    }

    /// Adds a file and those beside it that its reader uses, or a pipe.
    pub fn add_input(&mut self, path: &Path) -> Result<()> {
        if path == Path::new("-") || (path.exists() && !path.is_file()) {
            self.add_stream(&path.display().to_string());
            return Ok(());
        }
        self.add_file(path)?;
        sidecars(path)?.iter().try_for_each(|sidecar| self.add_file(sidecar))
    }

    /// Adds an input that can be read only once, such as a pipe. No later run is then the same job.
    pub(crate) fn add_stream(&mut self, name: &str) {
        // It is not among the files, which can be checked again.
        self.options.insert(format!("the time of reading {name}"), storage::seconds(SystemTime::now()));
    }

    /// The same as [`Identity::changes_since`], for files alone.
    pub(crate) fn changed_files_since(&self, earlier: &Self) -> Option<String> {
        Self { options: earlier.options.clone(), files: self.files.clone() }.changes_since(earlier)
    }

    /// How it differs from an earlier one, in words, if it does.
    pub fn changes_since(&self, earlier: &Self) -> Option<String> {
        let files = differences(&earlier.files, &self.files).map(|(name, was, is)| match (was, is) {
            (None, _) => format!("{name} is a new input"),
            (_, None) => format!("{name} is no longer an input"),
            _ => format!("{name} has changed"),
        });
        let options = differences(&earlier.options, &self.options).map(|(name, was, is)| {
            match [was, is].map(|value| value.unwrap_or("not set")) {
                [was, is] if was.len().max(is.len()) > 60 => format!("`{name}` has changed"),
                [was, is] => format!("`{name}` was {was} and is now {is}"),
            }
        });
        let mut changes: Vec<_> = files.chain(options).collect();
        if changes.len() > MOST_NAMED + 1 {
            let more = changes.drain(MOST_NAMED..).count();
            changes.push(format!("and {more} more"));
        }
        (!changes.is_empty()).then(|| changes.join(", "))
    }
}

/// Without what is not set, and without the secrets of addresses.
fn recorded(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(recorded).collect(),
        Value::Object(fields) => {
            let set = fields.into_iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| (name, recorded(value))).collect()
        }
        Value::String(text) if let Some(url) = storage::url_of(text.as_ref()) => {
            let layer = text.find('#').map_or("", |at| &text[at..]);
            (url.disguise() + layer).into()
        }
        plain => plain,
    }
}

fn differences<'a>(
    earlier: &'a BTreeMap<String, String>,
    later: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = (&'a String, Option<&'a str>, Option<&'a str>)> {
    let names: BTreeSet<_> = earlier.keys().chain(later.keys()).collect();
    let values = |name| (name, earlier.get(name).map(String::as_str), later.get(name).map(String::as_str));
    names.into_iter().map(values).filter(|(_, was, is)| was != is)
}
