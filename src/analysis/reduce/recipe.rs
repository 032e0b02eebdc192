//! How a worker on another machine rebuilds the job. No secret of a URL is in it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::analysis::Mapper;
use super::form::Form;
use super::reading::Reading;
use super::reads::scripts_among;
use super::tasks::{Division, Portion, Reducing};
use super::{Analysis, Place, Program, Reduce, Source};
use crate::job::{self, Stop, Workshop};
use crate::storage::{Url, absolute};
use crate::{Error, Result};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(super) sources: Vec<SourceRecipe>,
    pub(super) analysis: Analysis,
    pub(super) options: serde_json::Value,
    pub(super) results: Option<Form>,
    pub(super) skip_bad: bool,
    /// Changes with the files that a command names, so that a cluster takes it for another job.
    code: u64,
    /// The scripts among those, as a worker's own must not differ.
    scripts: Vec<(String, u64)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SourceRecipe {
    name: String,
    place: PlaceRecipe,
    layers: Vec<String>,
    is_raw: bool,
    pub rate: Option<f64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum PlaceRecipe {
    Archive(PathBuf),
    Url(String),
    /// A worker must have a URL that looks the same, so a job cannot lead its token to another host or path.
    Secret {
        shown: String,
        fingerprint: u32,
    },
}

impl PlaceRecipe {
    fn of(place: &Place) -> Self {
        match place {
            Place::Archive(path) => Self::Archive(absolute(path)),
            Place::Url(url) if url.has_secrets() => {
                Self::Secret { shown: url.to_string(), fingerprint: url.fingerprint() }
            }
            Place::Url(url) => Self::Url(url.to_string()),
        }
    }

    fn into_place(self) -> Result<Place> {
        match &self {
            Self::Archive(path) => Ok(Place::Archive(path.clone())),
            Self::Url(url) => url.parse().map(Place::Url),
            Self::Secret { shown, fingerprint } => Url::of_worker(shown, *fingerprint).map(Place::Url),
        }
    }
}

impl Recipe {
    pub(super) fn of(job: &Reduce, analysis: &Analysis, results: Option<Form>) -> Self {
        let source = |source: &Source| {
            let Source { name, place, layers, is_raw, rate } = source.clone();
            SourceRecipe { name, place: PlaceRecipe::of(&place), layers, is_raw, rate }
        };
        let mut analysis = analysis.clone();
        if let Analysis::Program { program: Program::Script(path), .. } = &mut analysis {
            *path = absolute(path);
        }
        let files = analysis.files();
        let stamps = String::from_iter(files.iter().filter_map(|path| crate::storage::stamp(path).ok()));
        let code = xxhash_rust::xxh3::xxh3_64(stamps.as_bytes());
        let (sources, options) = (job.sources.iter().map(source).collect(), job.options.clone());
        Self { sources, analysis, options, results, skip_bad: job.skip_bad, code, scripts: scripts_among(&files) }
    }

    /// A command finds its scripts from the worker's own folder. If one is absent there, it will say so itself.
    fn check_scripts(&self) -> Result<()> {
        let own = scripts_among(&self.analysis.files());
        let differs = |script: &&(String, u64)| own.iter().any(|(name, _)| *name == script.0) && !own.contains(script);
        self.scripts.iter().find(differs).map_or(Ok(()), |(name, _)| {
            Err(Error::file(
                name,
                "the worker's copy is not the same as the submitter's; copy it to the worker's folder",
            ))
        })
    }
}

impl job::Recipe for Recipe {
    const KIND: &'static str = "reduce";

    fn paths(&self) -> Vec<PathBuf> {
        let archives = self.sources.iter().filter_map(|source| match &source.place {
            PlaceRecipe::Archive(path) => Some(path.clone()),
            _ => None,
        });
        match &self.analysis {
            Analysis::Program { program: Program::Script(path), .. } => archives.chain([path.clone()]).collect(),
            _ => archives.collect(),
        }
    }

    fn command(&self) -> Option<String> {
        if let Analysis::Program { program, .. } = &self.analysis { Some(program.to_string()) } else { None }
    }

    fn rebuild(self, workshop: Workshop) -> Result<()> {
        self.check_scripts()?;
        let source = |SourceRecipe { name, place, layers, is_raw, rate }| {
            Ok(Source { name, place: place.into_place()?, layers, is_raw, rate })
        };
        let sources = self.sources.into_iter().map(source).collect::<Result<Vec<_>>>()?;
        Source::check_all(&sources)?;
        let mapper = Mapper::new(&self.analysis, &self.options)?;
        let reading = Reading::new(&sources, &self.options, self.skip_bad, Stop::default());
        let map = |portion: &Portion| mapper.map(&reading, portion, self.results);
        let collect = |_, _: &[u8]| Err(Error::System("only the job's submitter collects results".into()));
        workshop.serve(&Reducing::new(&Division::default(), &map, &collect, mapper.reads()))
    }
}
