//! Each piece of an input is *counted* into a sorted run, and runs are *merged*, last of all into one for each zoom.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::groups::Groups;
use super::runs::{self, Key, OUTSIDE, Tally, Total};
use super::{Count, Inputs, Options};
use crate::analysis::workspace::Parts;
use crate::error::OnDisk;
use crate::job::{self, Job, Output, Plan, Planned, Stage, Workshop};
use crate::scene::Damage;
use crate::source::vector::Chunk;
use crate::{Error, Result};

/// The runs that one task merges.
const FAN_IN: usize = 32;
/// A last run has the number of its zoom, or else 0. Others are numbered from here.
const FIRST_RUN: u32 = 64;

pub(super) struct Counting<'a> {
    pub count: &'a Count,
    pub groups: &'a Groups,
    pub parts: &'a Parts,
}

/// What to do, and the number of the run that it makes.
pub(super) type Task = (Work, u32);

#[derive(Serialize, Deserialize)]
pub(super) enum Work {
    Points { input: usize, chunk: Option<Chunk> },
    Pixels { input: usize, block: u32 },
    Merge { runs: Vec<u32> },
    Coarsen { run: u32 },
}

/// What is in no row.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Omitted {
    pub unplaced: u64,
    beyond_tiles: u64,
    pub damage: Damage,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(super) options: Options,
    pub(super) detail: u8,
    pub(super) parts: Parts,
}

impl job::Recipe for Recipe {
    const KIND: &str = "count";

    fn paths(&self) -> Vec<PathBuf> {
        [self.options.files(), vec![self.parts.folder.clone()]].concat()
    }

    fn rebuild(self, workshop: Workshop) -> Result<()> {
        let (count, groups) = (Count::new(&self.options)?, Groups::new(&self.options, self.detail)?);
        workshop.serve(&Counting { count: &count, groups: &groups, parts: &self.parts })
    }
}

impl Counting<'_> {
    fn pieces(&self) -> Result<Vec<Work>> {
        let mut pieces = Vec::new();
        let Inputs { points, rasters } = &self.count.inputs;
        for (input, points) in points.iter().enumerate() {
            pieces.extend(points.chunks()?.into_iter().map(|chunk| Work::Points { input, chunk }));
        }
        for (input, raster) in rasters.iter().enumerate() {
            pieces.extend((0..raster.stack.blocks()).map(|block| Work::Pixels { input, block }));
        }
        Ok(pieces)
    }

    fn tally(&self, work: &Work, tally: &mut Tally) -> Result<Omitted> {
        let (Count { inputs, options, .. }, groups) = (self.count, self.groups);
        let (has_tiles, mut beyond_tiles) = (matches!(groups, Groups::Tiles(_)), 0);
        let mut add = |key: Key, total: Total| match key {
            (OUTSIDE, _) if has_tiles => {
                beyond_tiles += total.count;
                Ok(())
            }
            _ => tally.add(key, total).on_disk(&self.parts.folder),
        };
        let omitted = match work {
            Work::Points { input, chunk } => {
                inputs.points[*input].read(chunk.as_ref(), options, groups.batch(), |dated| {
                    groups.assign(&dated.places, |index, group| add((group, dated.periods[index]), Total::POINT))
                })?
            }
            Work::Pixels { input, block } => {
                let raster = &inputs.rasters[*input];
                raster.read(raster.stack.block(*block), groups, options.r#where.as_ref(), add)?;
                Omitted::default()
            }
            Work::Merge { .. } | Work::Coarsen { .. } => Omitted::default(),
        };
        Ok(Omitted { beyond_tiles, ..omitted })
    }
}

impl Job for Counting<'_> {
    type Task = Task;
    /// With the length of the run.
    type Receipt = (Omitted, u64);
    const STAGES: &'static [Stage] = &[Stage::new("count", "pieces"), Stage::new("merge", "runs")];

    fn plan(&self, plan: &mut dyn Plan<Task>) -> Result<()> {
        let (mut numbers, mut runs) = (FIRST_RUN.., Vec::new());
        for (work, run) in self.pieces()?.into_iter().zip(&mut numbers) {
            runs.push((run, plan.add(Planned::new(0, (work, run)))?.parcel(0)));
        }
        // The parcels are empty, and only make a task wait for its runs.
        let mut combine = |runs: &[(u32, _)], work: fn(Vec<u32>) -> Work, run| {
            let (runs, needs) = runs.iter().copied().unzip();
            Ok((run, plan.add(Planned { needs, ..Planned::new(1, (work(runs), run)) })?.parcel(0)))
        };
        let (merge, coarsen) = (|runs| Work::Merge { runs }, |runs: Vec<_>| Work::Coarsen { run: runs[0] });
        while runs.len() > FAN_IN {
            let merged = runs.chunks(FAN_IN).zip(&mut numbers).map(|(runs, run)| combine(runs, merge, run));
            runs = merged.collect::<Result<_>>()?;
        }
        let (deepest, levels) = match (self.groups, self.count.options.zoom) {
            (Groups::Tiles(deepest), Some(zooms)) => (u32::from(*deepest), u32::from(zooms.deepest - zooms.shallowest)),
            _ => (0, 0),
        };
        let first = combine(&runs, merge, deepest)?;
        (1..=levels).try_fold(first, |children, up| combine(&[children], coarsen, deepest - up)).map(drop)
    }

    fn run(&self, (work, run): &Task, _: &[&[u8]]) -> Result<Output<Self::Receipt>> {
        let folder = &crate::storage::scratch_for(&self.parts.folder);
        let combined = |length| Output::receipt((Omitted::default(), length));
        if let Work::Merge { runs } = work {
            let runs = runs.iter().map(|run| self.parts.open(*run)).collect::<Result<_>>()?;
            return self.parts.write(*run, |output| runs::merge(runs, output).on_disk(folder)).map(combined);
        } else if let Work::Coarsen { run: children } = work {
            let children = self.parts.open(*children)?;
            return self.parts.write(*run, |output| runs::coarsen(children, output).on_disk(folder)).map(combined);
        }
        let mut tally = Tally::new(folder);
        let omitted = self.tally(work, &mut tally).map_err(|error| match (work, error) {
            // A second try would find a pipe empty.
            (Work::Points { input, .. }, error @ Error::File { .. })
                if !self.count.inputs.points[*input].is_lasting() =>
            {
                Error::System(error.to_string())
            }
            (_, error) => error,
        })?;
        Ok(Output::receipt((omitted, self.parts.write(*run, |output| tally.finish(output).on_disk(folder))?)))
    }

    fn describe(&self, (work, run): &Task) -> String {
        match work {
            Work::Merge { runs } => format!("merging {} runs", runs.len()),
            Work::Coarsen { .. } => format!("adding up zoom {run}"),
            _ => format!("piece {}", run - FIRST_RUN + 1),
        }
    }

    fn is_intact(&self, (_, run): &Task, (_, length): &Self::Receipt) -> Result<bool> {
        Ok(self.parts.has(*run, *length))
    }
}

impl Omitted {
    /// What a user should know of several together.
    pub fn notes(all: &[Self]) -> Vec<String> {
        let mut notes = Damage::notes(all.iter().map(|own| &own.damage));
        let sum = |of: fn(&Self) -> u64| all.iter().map(of).sum::<u64>();
        let counts = [
            (sum(|own| own.unplaced), "records with no place, and so not counted"),
            (sum(|own| own.beyond_tiles), "beyond 85.05° of latitude, where there are no tiles, and so not counted"),
        ];
        notes.extend(counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{what}: {count}")));
        notes
    }
}
