//! The job: tasks that map portions of the area anywhere and in any order, and tasks that collect those here, in order.

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};

use super::area::Coverer;
use super::cover::{Cover, Run, too_large};
use super::harvest::Tally;
use super::reads::{Audit, Read, Reads};
use super::{Area, Reduce, Source, Tile, reading};
use crate::job::{Ending, Job, Output, Plan, Planned, Progress, Stage, TaskId};
use crate::locked::Locked;
use crate::source::tiles::{Archive, DEEPEST_ZOOM};
use crate::{Error, Result};

const MAP: usize = 0;
const COLLECT: usize = 1;
const MOST_TILES: u64 = 1 << 30;
const MOST_PORTIONS: u64 = 1 << 20;
/// A small job is cut this finely, so that workers end together.
const FEWEST_PORTIONS: u64 = 128;
const STORED_BYTES_PER_PORTION: u64 = 1 << 20;
/// Each lane makes this many requests a second, which allows half a second for each.
const RATE_PER_LANE: f64 = 2.0;
const MOST_LANES: f64 = 64.0;
/// After this many, the fault is not in one tile.
const MOST_FAILURES_IN_A_ROW: u32 = 20;

/// Some tiles of the area.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Portion {
    pub index: u32,
    /// Its own lane is its index modulo this.
    pub lanes: NonZeroU32,
    zoom: u8,
    runs: Vec<Run>,
}

impl Portion {
    pub fn tiles(&self) -> impl Iterator<Item = Tile> {
        self.runs.iter().flat_map(move |&Run(x, start, end)| (start..end).map(move |y| Tile { zoom: self.zoom, x, y }))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Task {
    Map(Portion),
    Collect(u32),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Receipt {
    Collected(Collected),
    Mapped(Read),
}

/// What collecting a portion added, and how long that left each stream.
#[derive(Serialize, Deserialize)]
pub(super) struct Collected {
    pub tally: Tally,
    pub lengths: [u64; 2],
}

/// How many tasks may run at once, if there is a rate to keep.
pub(super) fn lanes_for(sources: &[Source]) -> Option<u32> {
    let rates = sources.iter().filter(|source| source.path().is_none()).filter_map(|source| source.rate);
    rates.reduce(f64::min).map(|rate| (rate / RATE_PER_LANE).ceil().clamp(1.0, MOST_LANES) as u32)
}

/// How a job's area is divided.
#[derive(Default)]
pub(super) struct Division {
    pub zoom: u8,
    /// The tiles that are visited. Of a large area, it leaves out those that an archive is known to lack.
    pub cover: Cover,
    /// How many there are in the whole area.
    pub area: u64,
    tiles_per_portion: u32,
    lanes: Option<NonZeroU32>,
    /// How far mapping may run ahead of collecting. It bounds what waits, and ends a run soon after a task is set aside.
    pub lead: Option<usize>,
}

impl Division {
    /// A portion has up to `most_tiles`, unless the area is huge.
    pub fn new(job: &Reduce, most_tiles: u64) -> Result<Self> {
        Source::check_all(&job.sources)?;
        let opened = job.sources.iter().map(|source| Ok(reading::open(source)?.map(|archive| (source, archive))));
        let archives = opened.filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
        let zoom = zoom_of(job.zoom, &archives)?;
        let listed = |(source, archive): &(&Source, Box<dyn Archive>), is_wanted: &dyn Fn(Tile) -> bool| {
            let (mut cover, mut outcome, mut count) = (Cover::default(), Ok(()), 0);
            let mut take = |tile: Tile| {
                count += 1;
                if count > MOST_TILES {
                    outcome = Err(too_large());
                } else if is_wanted(tile) {
                    outcome = cover.add(tile.x, tile.y..tile.y + 1);
                }
                outcome.is_ok()
            };
            archive.each_tile(zoom, &mut take).map_err(|cause| source.fault(cause))?;
            outcome.map(|()| cover.tidied())
        };

        let mut coverer = Coverer::new(zoom);
        let no_list = |cause: &str| Error::Usage(format!("{cause}; give --bbox, --area or --tiles"));
        match &job.area {
            Some(Area::Bbox(region)) => coverer.add_bbox(*region)?,
            Some(Area::Shapes(features)) => coverer.add_shapes(features)?,
            Some(Area::Tiles(tiles)) => coverer.add_tiles(tiles)?,
            Some(Area::Cover(name)) => {
                Source::find(&job.sources, name)?;
                let archive = archives.iter().find(|(source, _)| source.name == *name);
                coverer.cover = listed(archive.ok_or_else(|| no_list("a URL cannot list its tiles"))?, &|_| true)?;
            }
            None => coverer.cover = listed(archives.first().ok_or_else(|| no_list("there is no area"))?, &|_| true)?,
        }
        let mut cover = coverer.cover.tidied();
        let area = cover.len();
        let size_of = |source: &Source| {
            source.path().and_then(|path| crate::storage::entry(path).ok()).map_or(0, |file| file.bytes)
        };
        for archive in &archives {
            // Listing an archive costs less than asking it for a tile for every hundred of its bytes.
            if cover.len() > (size_of(archive.0) / 100).min(MOST_TILES) {
                cover = listed(archive, &|tile| cover.contains(tile.x, tile.y))?;
            }
        }
        let tiles = cover.len();
        if tiles > MOST_TILES {
            return Err(too_large());
        }

        let is_remote = archives.len() < job.sources.len();
        let by_bytes = STORED_BYTES_PER_PORTION * tiles / job.sources.iter().map(size_of).sum::<u64>().max(1);
        // An area that is a small part of an archive says little of how large its tiles are.
        let size = by_bytes.max(8).min(tiles / FEWEST_PORTIONS).min(if is_remote { 32 } else { most_tiles });
        let most_lanes = if job.runner.cluster.is_some() { usize::MAX } else { job.runner.workers.get() };
        Ok(Self {
            zoom,
            cover,
            area,
            tiles_per_portion: size.max(tiles.div_ceil(MOST_PORTIONS)).max(1) as u32,
            lanes: lanes_for(&job.sources).and_then(|lanes| NonZeroU32::new(most_lanes.min(lanes as usize) as u32)),
            lead: job.runner.cluster.is_none().then(|| job.runner.workers.get().saturating_mul(16)),
        })
    }
}

fn zoom_of(given: Option<u8>, archives: &[(&Source, Box<dyn Archive>)]) -> Result<u8> {
    if given.is_some_and(|zoom| zoom > DEEPEST_ZOOM) || given.is_none() && archives.is_empty() {
        return Err(Error::Usage(format!("give a --zoom from 0 to {DEEPEST_ZOOM}")));
    }
    let mut shared = given.map_or_else(|| Vec::from_iter(0..=DEEPEST_ZOOM), |zoom| vec![zoom]);
    for (source, archive) in archives {
        let own = archive.zooms().map_err(|cause| source.fault(cause))?;
        let wanted = format!("{shared:?}");
        shared.retain(|zoom| own.contains(zoom));
        if shared.is_empty() {
            return Err(
                source.fault(format!("it has tiles at zooms {own:?} and none at {wanted}; choose another --zoom"))
            );
        }
    }
    Ok(shared.pop().unwrap_or_default())
}

/// Maps a portion to a parcel.
pub(super) type MapPortion<'a> = &'a (dyn Fn(&Portion) -> Result<Vec<u8>> + Sync);
/// Takes each portion's parcel, once and in order.
pub(super) type Collect<'a> = &'a (dyn Fn(u32, &[u8]) -> Result<Option<Collected>> + Sync);

pub(super) struct Reducing<'a> {
    division: &'a Division,
    map: MapPortion<'a>,
    collect: Collect<'a>,
    failures_in_a_row: AtomicU32,
    /// Of a map function in another process.
    reads: Option<&'a Reads>,
    pub audit: Mutex<Audit>,
}

impl<'a> Reducing<'a> {
    pub fn new(division: &'a Division, map: MapPortion<'a>, collect: Collect<'a>, reads: Option<&'a Reads>) -> Self {
        Self { division, map, collect, failures_in_a_row: AtomicU32::new(0), reads, audit: Mutex::default() }
    }
}

impl Job for Reducing<'_> {
    type Task = Task;
    type Receipt = Receipt;
    const STAGES: &'static [Stage] = &[Stage::new("map", "tiles"), Stage::new("collect", "portions")];

    fn plan(&self, plan: &mut dyn Plan<Task>) -> Result<()> {
        let &Division { zoom, ref cover, tiles_per_portion, lanes, lead, .. } = self.division;
        let (mut mapping, mut collecting) = (VecDeque::<TaskId>::new(), VecDeque::<TaskId>::new());
        // No task makes a second parcel, so needing it only waits for the task.
        let end_of = |task: TaskId| task.parcel(1);
        for (runs, index) in cover.portions(tiles_per_portion).zip(0..) {
            let portion = Portion { index, lanes: lanes.unwrap_or(NonZeroU32::MIN), zoom, runs };
            let (work, previous) = (portion.tiles().count() as u32, collecting.back().copied());
            let oldest = |tasks: &mut VecDeque<_>, most: Option<usize>| {
                (tasks.len() >= most.unwrap_or(1)).then(|| tasks.pop_front()).flatten().filter(|_| most.is_some())
            };
            let awaited =
                [oldest(&mut mapping, lanes.map(|lanes| lanes.get() as usize)), oldest(&mut collecting, lead)];
            let needs = awaited.into_iter().flatten().map(end_of).collect();
            let mapped = plan.add(Planned { work, needs, ..Planned::new(MAP, Task::Map(portion)) })?;
            let needs = [mapped.parcel(0)].into_iter().chain(previous.map(end_of)).collect();
            mapping.push_back(mapped);
            collecting.push_back(plan.add(Planned { needs, ..Planned::new(COLLECT, Task::Collect(index)) })?);
        }
        Ok(())
    }

    fn run(&self, task: &Task, parcels: &[&[u8]]) -> Result<Output<Receipt>> {
        match task {
            Task::Collect(index) => {
                let receipt = (self.collect)(*index, parcels.first().copied().unwrap_or_default());
                // It cannot be tried again, as some of it may have been written.
                let receipt = receipt.map_err(|error| Error::System(error.to_string()))?;
                Ok(Output { parcels: Vec::new(), receipt: receipt.map(Receipt::Collected) })
            }
            Task::Map(portion) => match (self.map)(portion) {
                Ok(parcel) => {
                    self.failures_in_a_row.store(0, Ordering::Relaxed);
                    Ok(Output {
                        parcels: vec![parcel],
                        receipt: self.reads.map(|reads| Receipt::Mapped(reads.receipt())),
                    })
                }
                Err(error @ Error::File { .. })
                    if self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1 >= MOST_FAILURES_IN_A_ROW =>
                {
                    Err(Error::System(format!("{error}\n{MOST_FAILURES_IN_A_ROW} tries in a row have failed")))
                }
                Err(error) => Err(error),
            },
        }
    }

    fn describe(&self, task: &Task) -> String {
        match task {
            Task::Map(portion) => format!("portion {}", portion.index + 1),
            Task::Collect(index) => format!("collecting portion {}", index + 1),
        }
    }

    /// A cluster may hold results that no output's ledger has seen.
    fn is_intact(&self, _: &Task, receipt: &Receipt) -> Result<bool> {
        let Receipt::Mapped(read) = receipt else { return Ok(true) };
        let mut audit = self.audit.locked();
        audit.add(read);
        Ok(audit.doubt(read).is_none())
    }

    fn is_local(&self, stage: usize) -> bool {
        stage == COLLECT
    }
}

/// The error of a run that cannot be resumed, so whose other tasks count for nothing.
pub(super) fn without_resuming(ending: Result<Ending>, is_stopped: bool) -> Result<()> {
    match ending {
        Ok(Ending::Done) => Ok(()),
        _ if is_stopped => Err(Error::System("stopped".into())),
        Ok(Ending::Failed { failures, .. }) => {
            let errors: Vec<_> = failures.into_iter().take(5).map(|failure| failure.error).collect();
            Err(Error::System(errors.join("\n")))
        }
        other => other?.into_result(),
    }
}

/// Shows the tiles that are mapped, until it is dropped.
pub(super) fn progress_bar(is_quiet: bool) -> impl FnMut(&[Progress]) {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} tiles, {eta} left");
    let bar = if is_quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
    let bar = bar.with_style(style.expect("the template is valid"));
    move |stages| {
        bar.set_length(stages[MAP].total);
        bar.set_position(stages[MAP].done);
    }
}
