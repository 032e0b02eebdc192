//! Starts or resumes an analysis, here or on a cluster, and writes what it gives.

use std::hash::{Hash, Hasher};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::analysis::Mapper;
use super::harvest::{Harvest, Tally};
use super::measure::Totals;
use super::outputs::Streams;
use super::reading::Reading;
use super::reads::Audit;
use super::tasks::{Collected, Division, Portion, Receipt, Reducing, progress_bar, without_resuming};
use super::{Analysis, Destination, Outputs, Recipe, Reduce, Source, Summary};
use crate::error::InFile;
use crate::job::{Cluster, Ending, Identity, Ledger, Progress};
use crate::locked::Locked;
use crate::{Error, Result};

/// Tells this job's ledgers from those of other kinds.
const NOTE: &str = "reduce";

/// What an analysis found. It serialises as the object that `terrella reduce` prints.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// What became of the tiles.
    #[serde(flatten)]
    pub summary: Summary,
    /// What was measured, such as `length_km`; or under `sum`, the numbers of a map function's results.
    #[serde(flatten)]
    pub totals: Map<String, Value>,
}

/// What has been collected so far.
struct Collection<'a> {
    streams: Streams<'a>,
    tally: Tally,
    portions: u32,
    is_spoiled: bool,
}

impl Collection<'_> {
    fn collect(&mut self, index: u32, parcel: &[u8]) -> Result<Collected> {
        if index != self.portions {
            return Err(Error::System("the ledger is out of step with the output; start again with --restart".into()));
        }
        let (tally, parts) = Harvest::unpack(parcel)?;
        if let Some(cause) = tally.spoiled {
            self.is_spoiled = true;
            return Err(Error::System(cause));
        }
        self.streams.append(parts)?;
        self.tally.add(&tally);
        self.portions += 1;
        Ok(Collected { tally, lengths: self.streams.both.each_ref().map(|stream| stream.length) })
    }

    /// Takes up where a ledger left off, or says why it cannot.
    fn resume(&mut self, ledger: &Ledger, audit: &mut Audit) -> Result<Option<String>> {
        let (mut tally, mut portions, mut lengths) = (Tally::default(), 0, [0; 2]);
        let mut reads = Vec::new();
        ledger.receipts(|receipt| match receipt {
            Receipt::Collected(collected) => {
                tally.add(&collected.tally);
                (portions, lengths) = (portions + 1, collected.lengths);
            }
            Receipt::Mapped(read) => reads.push(read),
        })?;
        reads.iter().for_each(|read| audit.add(read));
        if let Some(doubt) = reads.iter().find_map(|read| audit.doubt(read)) {
            return Ok(Some(doubt));
        }
        if !self.streams.reach(lengths) {
            return Ok(Some("its draft has been cut short or removed".into()));
        }
        (self.tally, self.portions) = (tally, portions);
        self.streams.rewind(lengths).map(|()| None)
    }
}

impl Reduce {
    /// Runs an analysis. If it has a ledger and does not end, the same call resumes it; if it does, the ledger is removed.
    pub fn save(&self, analysis: &Analysis, outputs: &Outputs) -> Result<Report> {
        let (mapper, form) = (Mapper::new(analysis, &self.options)?, outputs.form());
        let paths = self.sources.iter().filter_map(Source::path).map(PathBuf::from);
        let inputs = Vec::from_iter(paths.chain(analysis.files()));
        outputs.check(&inputs)?;
        Source::check_all(&self.sources)?;
        let archives = self.archives()?;
        // An error if the results cannot be trusted, although every task is done.
        let finish = || {
            mapper.finish()?;
            // An archive that cannot be reached now has been read all the same.
            let changes = self.archives().ok().and_then(|now| now.changed_files_since(&archives));
            changes.map_or(Ok(()), |changes| Err(Error::System(format!("while the job ran, {changes}; run it again"))))
        };
        let (mut division, path) = (Division::new(self, mapper.most_tiles_per_portion())?, outputs.ledger_path());
        // What can be resumed is worth going on with after a task is set aside.
        division.lead = division.lead.filter(|_| path.is_none());
        let recipe = Recipe::of(self, analysis, form);
        let identity = path.as_ref().map(|_| identity(&recipe, &division, outputs, &inputs)).transpose()?;
        // The ledger's lock also guards the drafts.
        let ledger = path.as_deref().map(open_ledger).transpose()?;
        let streams = Streams::open(outputs, self.runner.cluster.as_ref().is_some_and(Cluster::prints_tasks))?;
        let collection = Mutex::new(Collection { streams, tally: Tally::default(), portions: 0, is_spoiled: false });
        let collected = || collection.locked();

        let reading = Reading::new(&self.sources, &self.options, self.skip_bad, self.runner.stop.clone());
        let map = |portion: &Portion| mapper.map(&reading, portion, form);
        let collect = |index, parcel: &[u8]| Ok(Some(collected().collect(index, parcel)?).filter(|_| path.is_some()));
        let job = Reducing::new(&division, &map, &collect, mapper.reads());
        let is_printing = path.is_none() && [&outputs.written, &outputs.results].contains(&&Destination::Stdout);
        let mut bar = progress_bar(self.quiet || is_printing && std::io::stdout().is_terminal());

        let mut notes = Vec::new();
        let Some(((mut ledger, identity), path)) = ledger.zip(identity).zip(path.as_ref()) else {
            let mut ledger = Ledger::temporary(&job, &self.runner.stop)?;
            if outputs.restart {
                ledger.never_resume();
            }
            let ending = self.runner.submit(&recipe, &job, &mut ledger, bar);
            without_resuming(ending, self.runner.stop.check().is_err())?;
            finish()?;
            return self.report(
                collection.into_inner().unwrap_or_else(PoisonError::into_inner),
                &mapper,
                &division,
                notes,
            );
        };
        let earlier = ledger.record::<Value>()?.filter(|_| !outputs.restart).map(|record| record.identity);
        let obstacle = match earlier.as_ref().map(|earlier| identity.changes_since(earlier)) {
            Some(None) => collected().resume(&ledger, &mut job.audit.locked())?,
            changes => changes.flatten(),
        };
        let is_resumed = earlier.is_some() && obstacle.is_none();
        notes.extend(obstacle.map(|cause| format!("an unfinished run was not resumed, as {cause}")));
        notes.extend(is_resumed.then(|| "an unfinished run was resumed; --restart would have begun again".into()));
        let mut has_work_to_keep = is_resumed;
        let mut run = || {
            if !is_resumed {
                ledger.clear()?;
                collected().streams.rewind([0; 2])?;
                ledger.begin(&job, &identity, &NOTE, &self.runner.stop)?;
            }
            let watch = |stages: &[Progress]| {
                has_work_to_keep |= stages.iter().any(|stage| stage.done > 0);
                bar(stages);
            };
            self.runner.submit(&recipe, &job, &mut ledger, watch)
        };
        let mut ending = run();
        // Tiles that lack some of their output are not worth resuming from.
        has_work_to_keep &= !collected().is_spoiled;
        if let Err(error) = finish() {
            (ending, has_work_to_keep) = (Err(error), false);
        }
        drop(bar);
        let collection = collection.into_inner().unwrap_or_else(PoisonError::into_inner);
        let outcome = match ending {
            Ok(Ending::Done) => Ok(self.report(collection, &mapper, &division, notes)?),
            ending if has_work_to_keep => {
                return Err(ending.and_then(Ending::into_result).err().unwrap_or_else(stopped));
            }
            ending => {
                collection.streams.discard();
                Err(without_resuming(ending, self.runner.stop.check().is_err()).err().unwrap_or_else(stopped))
            }
        };
        ledger.leave_cluster()?;
        drop(ledger);
        std::fs::remove_file(path).in_file(path)?;
        outcome
    }

    fn archives(&self) -> Result<Identity> {
        let mut identity = Identity::default();
        self.sources.iter().filter_map(Source::path).try_for_each(|path| identity.add_file(path)).map(|()| identity)
    }

    fn report(
        &self,
        collection: Collection,
        mapper: &Mapper,
        division: &Division,
        notes: Vec<String>,
    ) -> Result<Report> {
        let Collection { streams, tally, .. } = collection;
        streams.finish()?;
        let mut summary = tally.summary(&self.sources, division.area);
        summary.notes.splice(..0, notes);
        let totals = match mapper {
            Mapper::Processes(_) => Map::from_iter([("sum".into(), tally.sum)]),
            Mapper::Measurer(measurer) => {
                let names = measurer.selection.names.iter();
                let lacking =
                    names.filter(|(name, is_field)| *is_field && tally.tiles > 0 && !tally.fields.contains(name));
                summary.notes.extend(lacking.map(|(name, _)| format!("no feature here has a field `{name}`")));
                let mut totals = json!(measurer.describe(&Totals::default()));
                super::harvest::add(&mut totals, &tally.sum);
                totals.as_object_mut().map(std::mem::take).unwrap_or_default()
            }
        };
        Ok(Report { summary, totals })
    }
}

fn stopped() -> Error {
    Error::System("stopped".into())
}

fn open_ledger(path: &Path) -> Result<Ledger> {
    let ledger = Ledger::open(path)?;
    match ledger.record::<Value>()? {
        Some(record) if record.note != NOTE => {
            Err(Error::file(path, "it is another kind of job's ledger; move it away, or name another with --ledger"))
        }
        _ => Ok(ledger),
    }
}

/// All that the output depends on. A run may be resumed with --skip-bad, a longer timeout or a new token.
fn identity(recipe: &Recipe, division: &Division, outputs: &Outputs, inputs: &[PathBuf]) -> Result<Identity> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    division.cover.runs.hash(&mut hasher);
    // A command or its options may hold secrets.
    let digest = |text: String| json!(xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
    let analysis = match &recipe.analysis {
        Analysis::Measure(measuring) => json!(measuring),
        Analysis::Program { program, .. } => digest(program.to_string()),
    };
    let is_limited = Vec::from_iter(recipe.sources.iter().map(|source| source.rate.is_some()));
    let mut sources = recipe.sources.clone();
    sources.iter_mut().for_each(|source| source.rate = None);
    let mut identity = Identity::default();
    identity.add_options(&json!({
        "sources": sources,
        "rates": is_limited,
        "zoom": division.zoom,
        "area": [division.area, hasher.finish()],
        "analysis": analysis,
        "map-options": digest(recipe.options.to_string()),
        "outputs": [outputs.written, outputs.results],
    }));
    inputs.iter().try_for_each(|path| identity.add_file(path)).map(|()| identity)
}
