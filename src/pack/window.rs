//! Supplies a window bit by bit, in the background: coarse cells first, and then finer ones as they come.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::content::Content;
use super::feed::{Feed, Made, Want};
use super::loader::{Key, Loader, Unit};
use super::sight::Sight;
use crate::job::Stop;
use crate::locked::Locked;
use crate::projection::View;
use crate::{Error, Result};

/// How many times too coarse the cells may be that stand in for those on their way.
const STAND_INS: [f64; 3] = [2.0, 4.0, 8.0];
/// Pixels round a window whose cells are loaded before they are needed.
const LOOK_AHEAD: f64 = 96.0;
const UNITS_AT_ONCE: usize = 16;
/// How long cells are gathered before those that have come are shown.
const GATHERING: Duration = Duration::from_millis(400);

/// How the loading of packs for a window is going.
#[derive(Debug, Default)]
pub struct Arrivals {
    /// It changes whenever there is something new to draw.
    pub revision: u64,
    /// Whether more is on its way.
    pub is_busy: bool,
    /// What went wrong since this was last asked for.
    pub errors: Vec<Error>,
}

pub(super) struct Window<T> {
    asked: Option<(View, Want)>,
    /// Set when something else is asked for.
    is_stale: Stop,
    shown: Option<Made<T>>,
    arrivals: Arrivals,
}

impl<T> Window<T> {
    pub fn new() -> Self {
        Self { asked: None, is_stale: Stop::default(), shown: None, arrivals: Arrivals::default() }
    }
}

impl<T: Send + Sync + 'static> Feed<T> {
    /// The best that has come for a window so far.
    pub fn shown(&self) -> Option<Arc<T>> {
        self.window.locked().shown.as_ref().map(|(_, made)| made.clone())
    }

    /// Has what a window's view needs loaded in the background.
    pub fn ask_for(self: &Arc<Self>, view: &View, want: Want) -> Arrivals {
        let mut window = self.window.locked();
        if window.asked.as_ref().is_none_or(|(known, wanted)| (known, *wanted) != (view, want)) {
            window.asked = Some((view.clone(), want));
            window.is_stale.set();
            if !std::mem::replace(&mut window.arrivals.is_busy, true) {
                let feed = self.clone();
                std::thread::spawn(move || feed.serve());
            }
        }
        Arrivals { errors: std::mem::take(&mut window.arrivals.errors), ..window.arrivals }
    }

    fn serve(&self) {
        let mut window = self.window.locked();
        while window.is_stale.check().is_err()
            && let Some((view, want)) = window.asked.clone()
        {
            let is_stale = Stop::default();
            window.is_stale = is_stale.clone();
            drop(window);
            let outcome = self.refine(&view, want, &is_stale);
            window = self.window.locked();
            window.arrivals.errors.extend(outcome.err().filter(|_| is_stale.check().is_ok()));
        }
        window.arrivals.is_busy = false;
    }

    /// Shows coarse cells, then finer ones as they come. It shows some progress even if the view has moved on.
    fn refine(&self, view: &View, want: Want, is_stale: &Stop) -> Result<()> {
        let sight = Sight::new(view, 0..view.size().y, want.reach + LOOK_AHEAD);
        let (_, coarseness) = self.affordable(&sight, 1.0)?;
        // For each part of the view, the ways of showing it from the best to the coarsest.
        let ways = |node| {
            let nodes = |times: f64| self.loader.choose([node], &sight, times * coarseness);
            let best = nodes(1.0)?;
            let mut ways = vec![self.loader.exact(&best, &sight, want.ranking), Loader::stored(&best, &sight)];
            STAND_INS
                .into_iter()
                .try_for_each(|times| nodes(times).map(|own| ways.push(Loader::stored(&own, &sight))))?;
            Ok(ways)
        };
        let coarsest = self.loader.choose(self.pack().roots(), &sight, STAND_INS[2] * coarseness)?;
        let parts: Vec<Vec<Vec<Unit>>> = coarsest.into_iter().map(ways).collect::<Result<_>>()?;

        // Held here too, so that the cache cannot drop one cell to make room for the next.
        let cached = parts.iter().flatten().flatten().filter_map(|unit| Some((unit.key(), self.loader.cached(unit)?)));
        let mut held: FxHashMap<Key, Arc<Content>> = cached.collect();
        let has = |held: &FxHashMap<_, _>, way: &[Unit]| way.iter().all(|unit| held.contains_key(&unit.key()));
        for rank in [1 + STAND_INS.len(), 1, 0] {
            let lacking = parts.iter().filter(|ways| !ways[..=rank].iter().any(|way| has(&held, way)));
            let missing = lacking.flat_map(|ways| &ways[rank]).filter(|unit| !held.contains_key(&unit.key()));
            let (missing, mut since) = (Vec::from_iter(missing.copied()), Instant::now());
            for units in missing.chunks(UNITS_AT_ONCE) {
                held.extend(units.iter().map(Unit::key).zip(self.loader.load(units, is_stale)?));
                if rank <= 1 && since.elapsed() > GATHERING {
                    self.show(&parts, &held, want);
                    is_stale.check()?;
                    since = Instant::now();
                }
            }
            if rank == 0 || !missing.is_empty() {
                self.show(&parts, &held, want);
            }
        }
        Ok(())
    }

    /// Shows each part in the best way whose cells are all held.
    fn show(&self, parts: &[Vec<Vec<Unit>>], held: &FxHashMap<Key, Arc<Content>>, want: Want) {
        let cells =
            |way: &Vec<Unit>| way.iter().map(|unit| Some((unit.key(), held.get(&unit.key())?.clone()))).collect();
        let best = parts.iter().filter_map(|ways| ways.iter().find_map::<Vec<_>, _>(cells));
        let (keys, cells): (Vec<_>, Vec<_>) = best.flatten().unzip();
        if self.window.locked().shown.as_ref().is_none_or(|(known, _)| *known != keys) {
            let made = self.made_of(&cells, want);
            let mut window = self.window.locked();
            window.arrivals.revision += 1;
            let _old = window.shown.replace((keys, made));
            drop(window);
        }
    }
}
