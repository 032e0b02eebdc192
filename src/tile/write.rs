//! Starts, resumes or refuses to write a pyramid, according to its ledger and what is at its destination.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::store::{self, Contents, Store, Tally};
use super::tasks::Tiling;
use super::{Pyramid, Recipe, identity};
use crate::job::{Ending, Ledger, Progress, Record, Runner};
use crate::plot::Plotting;
use crate::storage::{Destination, refuse_to_overwrite};
use crate::{Error, Renderer, Result};

/// How a pyramid is written. None of it changes the tiles.
#[derive(Clone, Debug, Default)]
pub struct Writing {
    /// Replace whatever is at the destination, unless it is this job left unfinished, which is resumed.
    pub force: bool,
    /// Where the ledger is kept, if not beside the output as `NAME.ledger`.
    pub ledger: Option<PathBuf>,
    /// The threads, the retries, and the flag that stops them.
    pub runner: Runner,
}

/// How a run ended, and what has been stored in it and those before.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[must_use = "tasks may have failed"]
pub struct Outcome {
    /// Whether the pyramid is whole.
    #[serde(flatten)]
    pub ending: Ending,
    /// Its tiles so far.
    #[serde(flatten)]
    pub stored: Tally,
}

impl Outcome {
    /// What the pyramid holds, or an error that says why it is not whole.
    pub fn into_result(self) -> Result<Tally> {
        self.ending.into_result().map(|()| self.stored)
    }
}

/// What the ledger remembers of the output.
#[derive(Serialize, Deserialize)]
struct Note {
    /// What this job may replace, or once it is finished, what it made.
    contents: Contents,
    stored: Tally,
}

enum Step {
    Begin,
    Resume,
    Keep(Tally),
}

impl Pyramid {
    /// Writes a `.mbtiles` or `.pmtiles` file or else a folder, here or at `s3://`, or resumes that. `watch` is called many times a second.
    pub fn save(
        &self,
        renderer: &mut Renderer,
        path: impl AsRef<Path>,
        writing: &Writing,
        watch: impl FnMut(&[Progress]),
    ) -> Result<Outcome> {
        let inputs: Vec<_> = self.map.scene().layers.iter().filter_map(|layer| layer.input.path()).collect();
        let (path, writing) =
            (path.as_ref(), &Writing { runner: writing.runner.writing_to(path.as_ref()), ..writing.clone() });
        if !store::is_archive(path) {
            return self.write(renderer, &*store::at(path, &self.description, &inputs)?, writing, watch);
        }
        refuse_to_overwrite(path, inputs.iter().copied())?;
        let destination = Destination::new(path, writing.force)?;
        let outcome =
            self.write(renderer, &*store::at(destination.path(), &self.description, &inputs)?, writing, watch)?;
        if outcome.ending == Ending::Done { destination.publish() } else { Ok(()) }.map(|()| outcome)
    }

    /// The same for any store.
    pub fn write(
        &self,
        renderer: &mut Renderer,
        store: &dyn Store,
        writing: &Writing,
        mut watch: impl FnMut(&[Progress]),
    ) -> Result<Outcome> {
        let path = match &writing.ledger {
            Some(path) => path.clone(),
            None if store.is_in_bucket() => Destination::stand_in(store.path())?.with_added_extension("ledger"),
            None => store.path().with_added_extension("ledger"),
        };
        if !path.exists() {
            // A refusal should leave no ledger behind.
            self.step(store, None, writing.force)?;
        }
        let mut ledger = Ledger::open(&path)?;
        let record = ledger.record()?;
        if let Some(Record { note: Note { contents, .. }, is_finished: true, .. }) = &record {
            store.publish(contents)?;
        }
        let step = self.step(store, record, writing.force)?;
        if let Step::Keep(stored) = step {
            return Ok(Outcome { ending: Ending::Done, stored });
        }
        let plotted = self.plotted(renderer, writing, path.with_extension("spill"), &mut watch)?;
        let pyramid = plotted.as_ref().unwrap_or(self);
        let job = Tiling::new(pyramid, renderer, Some(store));
        if let Step::Begin = step {
            ledger.clear()?;
            store.clear()?;
            let note = Note { contents: store.contents()?, stored: Tally::default() };
            ledger.begin(&job, &self.identity, &note, &writing.runner.stop)?;
        }

        store.open()?;
        let (ending, mut stored) =
            (writing.runner.submit(&Recipe::of(pyramid, store), &job, &mut ledger, watch)?, Tally::default());
        ledger.receipts(|receipt| stored = [stored, receipt].into_iter().sum())?;
        if ending == Ending::Done && stored.tiles == 0 {
            store.clear().and_then(|()| ledger.clear())?;
            return Err(Error::file(store.path(), "every tile is empty; check --bbox, the colours and --nodata"));
        } else if ending == Ending::Done {
            self.check_inputs(store)?;
            let contents = store.finish(stored, &writing.runner.stop)?;
            // In this order, a run that is killed in between is finished by the next.
            ledger.finish(&Note { contents: contents.clone(), stored })?;
            store.publish(&contents)?;
        }
        Ok(Outcome { ending, stored })
    }

    /// The same pyramid with every level of its plots made, if it has any.
    fn plotted(
        &self,
        renderer: &Renderer,
        writing: &Writing,
        folder: PathBuf,
        watch: impl FnMut(&[Progress]),
    ) -> Result<Option<Self>> {
        let ((view, scope), map) = (self.scope(), &self.map);
        let plotting = Plotting { runner: writing.runner.clone(), folder: Some(folder), chunk_bytes: None };
        let plotted =
            map.has_plots().then(|| map.plotted_at(renderer.gpu(), (&view, &scope, &map.still()), &plotting, watch));
        plotted.transpose()?.map(|map| self.of_plotted(map)).transpose()
    }

    fn step(&self, store: &dyn Store, record: Option<Record<Note>>, force: bool) -> Result<Step> {
        let found = store.contents()?;
        let refusal = match record {
            _ if found == Contents::Nothing && record.as_ref().is_none_or(|record| record.is_finished) => None,
            None => Some("it exists, and there is no record that this job made it".into()),
            Some(Record { identity, note, is_finished }) => match self.identity.changes_since(&identity) {
                Some(_) if found == Contents::Nothing => None,
                Some(changes) => Some(format!("it was made from other inputs or options ({changes})")),
                None if !is_finished && (found == note.contents || !matches!(found, Contents::Whole(_))) => {
                    return Ok(Step::Resume);
                }
                None if found == note.contents && !force => return Ok(Step::Keep(note.stored)),
                None => Some("it has been changed since this job wrote to it".into()),
            },
        };
        match refusal.filter(|_| !force) {
            Some(cause) => Err(Error::file(store.path(), format!("{cause}; add --force to replace it"))),
            None => Ok(Step::Begin),
        }
    }

    /// Rasters are read as they are needed, so one that changes meanwhile would leave old and new tiles mixed.
    fn check_inputs(&self, store: &dyn Store) -> Result<()> {
        let now = identity::of(self.map.scene(), &self.description, self.quality)?;
        now.changed_files_since(&self.identity).map_or(Ok(()), |changes| {
            Err(Error::file(store.path(), format!("while it was being made, {changes}; add --force to make it again")))
        })
    }
}
