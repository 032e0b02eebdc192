//! Runs a caller's own map and reduce functions.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use super::harvest::{Harvest, Tally};
use super::reading::{Reading, Setback};
use super::tasks::{Division, Portion, Reducing, progress_bar, without_resuming};
use super::{Reduce, Summary, Tile, TileData, outputs};
use crate::job::Ledger;
use crate::locked::Locked;
use crate::{Error, Result};

const MOST_TILES_PER_PORTION: u64 = 256;

/// Why a map function failed. `?` makes one of any error.
pub type MapError = Box<dyn std::error::Error + Send + Sync>;

/// A moment in a run.
#[derive(Clone, Debug, PartialEq)]
pub enum Event<'a> {
    /// The sources are open, and no tile has been read.
    Start {
        /// The zoom of the job.
        zoom: u8,
        /// How many tiles its area has.
        tiles: u64,
    },
    /// The map function is about to be given a tile. It is sent again if the tile is tried again.
    Map {
        /// Which.
        tile: Tile,
        /// On which worker, from 0.
        worker: usize,
    },
    /// The reduce function is about to be given a tile's result.
    Reduce {
        /// Whose.
        tile: Tile,
    },
    /// Every result is reduced, and all output is written.
    End(&'a Summary),
}

/// Where a run's output and events go.
#[derive(Default)]
pub struct Hooks<'a> {
    /// Takes what the map function writes. By default that is standard output.
    pub output: Option<&'a mut (dyn Write + Send)>,
    /// Is called on any thread.
    pub on_event: Option<&'a (dyn Fn(Event) + Sync)>,
}

impl Reduce {
    /// Calls `map` on many threads with each tile that all sources have, and with a buffer for its output. Each result
    /// goes to `reduce`, and each buffer to standard output, exactly once and in the tiles' order: by column, then row.
    pub fn run<R: Send>(
        &self,
        map: impl Fn(&TileData, &mut Vec<u8>) -> Result<R, MapError> + Sync,
        reduce: impl FnMut(R, Tile) + Send,
    ) -> Result<Summary> {
        self.run_with(Hooks::default(), map, reduce)
    }

    /// The same, with another output or with events.
    pub fn run_with<R: Send>(
        &self,
        hooks: Hooks,
        map: impl Fn(&TileData, &mut Vec<u8>) -> Result<R, MapError> + Sync,
        reduce: impl FnMut(R, Tile) + Send,
    ) -> Result<Summary> {
        if self.runner.cluster.is_some() {
            return Err(Error::Usage("a closure cannot be sent to a cluster; give `Reduce::save` an analysis".into()));
        }
        let division = Division::new(self, MOST_TILES_PER_PORTION)?;
        let reading = Reading::new(&self.sources, &self.options, self.skip_bad, self.runner.stop.clone());
        let (on_event, mut stdout) = (hooks.on_event.unwrap_or(&|_| {}), std::io::stdout());
        let output: &mut (dyn Write + Send) = if let Some(output) = hooks.output { output } else { &mut stdout };
        // Results need not be serialisable, so they wait here and not in parcels.
        let (waiting, total) = (Mutex::new(HashMap::new()), Mutex::new((reduce, output, Tally::default())));
        let waiting = || waiting.locked();

        let map_portion = |portion: &Portion| {
            let (mut results, mut written, mut buffer) = (Vec::new(), Vec::new(), Vec::new());
            let tally = reading.visit(portion, |data| {
                on_event(Event::Map { tile: data.tile, worker: data.worker });
                buffer.clear();
                let bad = |cause| Setback::BadTile(Error::file("the map function", format!("{}: {cause}", data.tile)));
                results.push((map(data, &mut buffer).map_err(bad)?, data.tile));
                written.extend_from_slice(&buffer);
                Ok(())
            })?;
            waiting().insert(portion.index, results);
            Ok(Harvest { tally, streams: [written, Vec::new()] }.into_parcel())
        };
        let collect = |index: u32, parcel: &[u8]| {
            let mut total = total.lock().map_err(|_| Error::System("the reduce function panicked".into()))?;
            let ((reduce, output, total), (tally, [written, _])) = (&mut *total, Harvest::unpack(parcel)?);
            let results = waiting().remove(&index);
            output.write_all(written).map_err(outputs::cannot_write)?;
            for (result, tile) in results.into_iter().flatten() {
                on_event(Event::Reduce { tile });
                reduce(result, tile);
            }
            total.add(&tally);
            Ok(None)
        };

        let job = Reducing::new(&division, &map_portion, &collect, None);
        let mut ledger = Ledger::temporary(&job, &self.runner.stop)?;
        on_event(Event::Start { zoom: division.zoom, tiles: division.area });
        let ending = self.runner.run(&job, &mut ledger, progress_bar(self.quiet));
        without_resuming(ending, self.runner.stop.check().is_err())?;
        let (_, output, tally) = total.into_inner().unwrap_or_else(PoisonError::into_inner);
        output.flush().map_err(outputs::cannot_write)?;
        let summary = tally.summary(&self.sources, division.area);
        on_event(Event::End(&summary));
        Ok(summary)
    }
}
