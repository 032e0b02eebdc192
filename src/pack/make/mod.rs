//! Makes a pack.
//!
//! ```text
//! read (each chunk) -> merge (each bucket of keys) -> divide -> build (each share of the cube map) -> finish
//! ```

mod build;
mod clean;
mod divide;
mod finish;
mod job;
mod read;
mod rejects;
mod repeats;
mod runs;
mod sample;
mod summary;
mod tree;
mod variety;
mod work;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

pub use summary::{Repairs, SourceSummary, Summary, Tally};

use self::job::Receipt;
use self::work::{Name, Work};
use crate::job::{Identity, Ledger, Progress, Record, Runner, Workshop};
use crate::scene::{Input, Layer, PACK_EXTENSION, Portable, Reading, is_pack};
use crate::source::vector::{self, Stream};
use crate::storage::{self, Destination, absolute};
use crate::{Error, Result, Scene};

/// What a pack is made with.
#[derive(clap::Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[group(id = "packing")]
pub struct Options {
    /// Keep only the first of the records that have the same value in a field
    #[arg(long, value_name = "FIELD")]
    pub merge_by: Option<String>,
    /// The attributes to keep, with commas between, or none [default: all]
    #[arg(long, value_name = "FIELDS|none", value_delimiter = ',')]
    pub fields: Option<Vec<String>>,
    /// Where records that cannot be packed are listed [default: OUT.rejects.csv]
    #[arg(long, value_name = "FILE.csv")]
    #[serde(skip)]
    pub rejects: Option<PathBuf>,
}

impl Options {
    fn named_fields(&self) -> impl Iterator<Item = &String> {
        self.fields.iter().filter(|fields| **fields != ["none"]).flatten()
    }

    fn keeps(&self, field: &str) -> bool {
        self.fields.is_none() || self.named_fields().any(|name| name.to_lowercase() == field.to_lowercase())
    }
}

/// Inputs that are to become a pack.
pub struct Packing {
    recipe: Recipe,
    output: PathBuf,
    rejects: PathBuf,
    note: Option<String>,
}

/// The job, and all that a worker needs to rebuild it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// Only its inputs, and how each is read.
    scene: Portable,
    /// Of the inputs, as the user gave them.
    names: Vec<String>,
    options: Options,
    work: Work,
}

struct Source<'a> {
    name: &'a str,
    input: &'a Input,
    reading: Reading,
}

impl Packing {
    /// Of a scene's inputs, each read as the scene says. Its styles and frame are no part of a pack.
    pub fn new(scene: &Scene, options: &Options, output: impl AsRef<Path>) -> Result<Self> {
        let output = output.as_ref().to_owned();
        let is_on_web = output.to_string_lossy().contains("://") && !storage::is_object(&output);
        if !is_pack(&output) || is_on_web || output.is_dir() {
            return Err(Error::Usage(format!("the output must be a file whose name ends in .{PACK_EXTENSION}")));
        }
        let rejects = options.rejects.clone().unwrap_or_else(|| output.with_added_extension("rejects.csv"));
        if scene.layers.is_empty() || absolute(&rejects) == absolute(&output) {
            return Err(Error::Usage("a pack needs an input, and its rejects a file of their own".into()));
        }
        scene.refuse_to_overwrite(&rejects)?;
        let work = absolute(&output.with_added_extension("work"));
        check_rejects(&rejects, &work)?;
        let mut distinct = Vec::from_iter(&scene.layers);
        let note = Input::remove_repeats(&mut distinct, |layer| layer.input.clone());
        let layers = distinct.iter().map(|layer| {
            let Reading { edges, crs, lon, lat, r#where, join, .. } = scene.reading_of(layer);
            if r#where.is_some() || join.is_some() {
                return Err(Error::Usage("a pack holds its inputs whole; remove `where` and `join`".into()));
            }
            check(&layer.input)?;
            Ok(Layer { reading: Reading { edges, crs, lon, lat, ..Reading::default() }, ..layer.input.clone().into() })
        });
        let recipe = Recipe {
            scene: Portable(Scene { layers: layers.collect::<Result<_>>()?, ..Scene::default() }),
            names: distinct.iter().map(|layer| layer.input.to_string()).collect(),
            options: options.clone(),
            work: Work(work),
        };
        Ok(Self { recipe, output, rejects, note })
    }

    /// What the user should be told about the inputs.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// Writes the pack, whole or not at all, or resumes that. `watch` is called many times a second.
    ///
    /// Until it is whole, its work is kept beside it in a folder whose name ends in `.work`.
    pub fn run(&self, runner: &Runner, watch: impl FnMut(&[Progress])) -> Result<Summary> {
        let (destination, runner) = (Destination::new(&self.output, true)?, &runner.writing_to(&self.output));
        let (home, identity) = (Work(absolute(&destination.path().with_added_extension("work"))), self.identity()?);
        home.claim()?;
        let work = runner.shared_folder(&home.0, &identity)?.map_or_else(|| home.clone(), Work);
        let (recipe, output) = (Recipe { work, ..self.recipe.clone() }, destination.path().into());
        let summary = Self { recipe, output, rejects: self.rejects.clone(), note: None }
            .run_from(&home, identity, runner, watch)?;
        destination.publish().map(|()| summary)
    }

    /// Its ledger is in `home`, and so is its work unless a cluster has a shuffle for that.
    fn run_from(
        &self,
        home: &Work,
        identity: Identity,
        runner: &Runner,
        watch: impl FnMut(&[Progress]),
    ) -> Result<Summary> {
        let mut ledger = Ledger::open(home.ledger())?;
        // The work is kept only where the same command can carry on from it.
        let outcome =
            match self.begin(&mut ledger, home, &identity, runner).map(|()| self.work(&mut ledger, runner, watch)) {
                Ok(Ok(summary)) => Ok(self.publish(summary, &identity)?),
                Err(error) | Ok(Err(error @ Error::Usage(_))) => Err(error),
                Ok(Err(error)) => return Err(error),
            };
        drop(ledger);
        let summary = self.recipe.work.remove().and(home.remove()).and(outcome)?;
        match summary.sources.iter().find_map(|own| Some((&own.source, own.first_fault.as_ref()?))) {
            _ if summary.records.packed > 0 => Ok(summary),
            Some((source, fault)) => Err(Error::file(
                source,
                format!("{fault}; no record can be packed, and {} says why", self.rejects.display()),
            )),
            None => Err(Error::file(&self.recipe.names[0], "there are no records to pack")),
        }
    }

    /// Plans the job, unless the ledger holds it and all that it has written is still there.
    fn begin(&self, ledger: &mut Ledger, home: &Work, identity: &Identity, runner: &Runner) -> Result<()> {
        let earlier = ledger.record()?.map(|record: Record<()>| record.identity);
        let mut resumes = earlier.as_ref() == Some(identity);
        earlier.filter(|_| !resumes).map_or(Ok(()), |job| runner.remove_shared_folder(&home.0, &job))?;
        if resumes {
            ledger.receipts(|receipt: Receipt| resumes &= receipt.is_intact(&self.recipe))?;
        }
        if !resumes {
            ledger.clear()?;
            self.recipe.work.clear()?;
            ledger.begin(&self.recipe, identity, &(), &runner.stop)?;
        }
        Ok(())
    }

    fn work(&self, ledger: &mut Ledger, runner: &Runner, watch: impl FnMut(&[Progress])) -> Result<Summary> {
        runner.submit(&self.recipe, &self.recipe, ledger, watch)?.into_result()?;
        let mut summary = None;
        ledger.receipts(|receipt: Receipt| summary = receipt.summary.or(summary.take()))?;
        summary.ok_or_else(|| self.recipe.work.damaged())
    }

    fn publish(&self, mut summary: Summary, identity: &Identity) -> Result<Summary> {
        let work = &self.recipe.work;
        if let Some(changes) = self.identity()?.changed_files_since(identity) {
            return Err(Error::file(&self.output, format!("while it was being made, {changes}; pack it again")));
        }
        if summary.records.rejected > 0 {
            // It may be meant for another disk.
            storage::copy(&work.path(Name::AllRejects), &self.rejects)?;
            summary.rejects = Some(self.rejects.clone());
        } else if rejects::is_list(&self.rejects) {
            storage::of(&self.rejects)?.remove(std::slice::from_ref(&self.rejects))?;
        }
        if summary.records.packed > 0 {
            // A shuffle may be on another disk, or in a bucket.
            std::fs::rename(work.path(Name::Pack), &self.output)
                .or_else(|_| storage::copy(&work.path(Name::Pack), &self.output))?;
        }
        Ok(summary)
    }

    fn identity(&self) -> Result<Identity> {
        let (Recipe { scene, names, options, .. }, mut identity) = (&self.recipe, Identity::default());
        scene.0.layers.iter().filter_map(|layer| layer.input.path()).try_for_each(|path| identity.add_input(path))?;
        let readings = Vec::from_iter(scene.0.layers.iter().map(|layer| &layer.reading));
        identity.add_options(&json!({ "version": env!("CARGO_PKG_VERSION"), "inputs": names, "readings": readings }));
        identity.add_options(options);
        Ok(identity)
    }
}

/// Finds out at once what would otherwise lose them at the end.
fn check_rejects(rejects: &Path, work: &Path) -> Result<()> {
    match rejects.parent().filter(|_| !storage::is_object(rejects)) {
        _ if absolute(rejects).starts_with(work) => {
            Err(Error::Usage(format!("{} is removed at the end; put --rejects elsewhere", work.display())))
        }
        Some(folder) if !Path::new(".").join(folder).is_dir() => Err(work::no_folder(folder)),
        _ => Ok(()),
    }
}

fn check(input: &Input) -> Result<()> {
    let cause = match input.path() {
        Some(path) if path == Path::new("-") => {
            "packing reads its inputs more than once; save standard input as a file"
        }
        Some(path) if is_pack(path) => "it is a pack already; pack its sources together with the rest",
        _ if input.is_raster()? => "it is a raster, and a pack holds features; `terrella tiles` makes a pyramid of it",
        Some(path) if !vector::reads(path) => {
            "its features are cut into tiles; pack the files that they were made from"
        }
        _ => return Ok(()),
    };
    Err(Error::Usage(format!("{input}: {cause}")))
}

impl Recipe {
    fn source(&self, nth: usize) -> Result<Source<'_>> {
        let (layer, name) = self.scene.0.layers.get(nth).zip(self.names.get(nth)).ok_or_else(|| self.work.damaged())?;
        Ok(Source { name, input: &layer.input, reading: layer.reading.clone() })
    }

    /// Unless the source is built in.
    fn stream(&self, nth: usize) -> Result<Option<Stream>> {
        let Source { input, reading: Reading { crs, lon, lat, .. }, .. } = self.source(nth)?;
        let Input::File { path, layer } = input else { return Ok(None) };
        Stream::open(path, &vector::Options { layer: layer.clone(), crs, lon, lat, skip_bad: true }, None).map(Some)
    }
}

impl crate::job::Recipe for Recipe {
    const KIND: &str = "pack";

    fn paths(&self) -> Vec<PathBuf> {
        self.scene.paths().into_iter().chain([self.work.0.clone()]).collect()
    }

    fn rebuild(self, workshop: Workshop) -> Result<()> {
        workshop.serve(&self)
    }
}
