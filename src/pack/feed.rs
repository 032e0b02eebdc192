//! Keeps a layer supplied with what is in sight: at once and in full for a still, or bit by bit for a window.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::Pack;
use super::assemble::{Assembly, assemble};
use super::content::{Content, Kind};
use super::format::index::Node;
use super::loader::{Key, Loader, Unit, step};
use super::sight::Sight;
use crate::job::Stop;
use crate::mesh::edges;
use crate::projection::View;
use crate::query::Filter;
use crate::source::Table;
use crate::sphere::crossing::crossing;
use crate::sphere::fixed::{self, TURN};
use crate::sphere::{Cap, direction_of};
use crate::{Error, Result};

/// Bytes of a budget for each unit of weight that is drawn. Half are for the cache, and half for meshes.
const BYTES_PER_WEIGHT: usize = 256;
/// How many times too coarse the cells may be that stand in for those on their way.
const STAND_INS: [f64; 3] = [2.0, 4.0, 8.0];
/// Pixels round a window whose cells are loaded before they are needed.
const LOOK_AHEAD: f64 = 96.0;
const UNITS_AT_ONCE: usize = 16;
/// How long cells are gathered before those that have come are shown.
const GATHERING: Duration = Duration::from_millis(400);
/// What a thinned piece stands for lies within so many steps of it.
const STRAY_STEPS: f64 = 8.0;

/// What a layer's style needs of its cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Want {
    /// How far from a feature its ink can lie, in pixels.
    pub reach: f64,
    /// The field whose greatest values must not be thinned away.
    pub greatest: Option<usize>,
    /// Whether features have brushes of their own.
    pub is_styled: bool,
}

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

/// `T` is what is drawn, as made of some cells.
pub(crate) struct Feed<T> {
    loader: Loader,
    most_weight: u64,
    make: fn(Assembly, Want) -> T,
    last_still: Mutex<Option<Made<T>>>,
    window: Mutex<Window<T>>,
}

type Made<T> = (Vec<Key>, Arc<T>);

struct Window<T> {
    asked: Option<(View, Want)>,
    /// Set when something else is asked for.
    is_stale: Stop,
    shown: Option<Made<T>>,
    arrivals: Arrivals,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Send + Sync + 'static> Feed<T> {
    pub fn new(
        pack: Arc<Pack>,
        filter: Option<Filter>,
        sample: Table,
        budget: usize,
        make: fn(Assembly, Want) -> T,
    ) -> Self {
        let window = Window { asked: None, is_stale: Stop::default(), shown: None, arrivals: Arrivals::default() };
        Self {
            loader: Loader::new(pack, filter, sample, budget / 2),
            most_weight: (budget / BYTES_PER_WEIGHT) as u64,
            make,
            last_still: Mutex::default(),
            window: Mutex::new(window),
        }
    }

    pub fn pack(&self) -> &Pack {
        &self.loader.pack
    }

    /// All that some rows of a view show, in full detail.
    pub fn wait_for(&self, view: &View, rows: Range<u32>, want: Want) -> Result<Arc<T>> {
        let sight = Sight::new(view, rows, want.reach);
        let units = self.loader.exact(&self.loader.choose(self.pack().roots(), &sight, 1.0)?, &sight, want.greatest);
        let keys = Vec::from_iter(units.iter().map(Unit::key));
        let last = locked(&self.last_still).take().filter(|(known, _)| *known == keys);
        let made = last.map_or_else(|| self.made(&units, want), |(_, made)| Ok(made))?;
        Ok(locked(&self.last_still).insert((keys, made)).1.clone())
    }

    /// As much as the budget allows of what a view would show if enlarged, and how many of its own pixels from that
    /// the rest may lie.
    pub fn outline(&self, view: &View, enlargement: f64, want: Want) -> Result<(Arc<T>, f64)> {
        let sight = Sight::new(view, 0..view.size().y, want.reach);
        let (nodes, _) = self.affordable(&sight, enlargement.recip())?;
        let coarse = nodes.iter().filter(|node| !node.is_leaf());
        let widest = coarse.filter_map(|node| Some(step(node) * sight.stretch(node.bounds)?)).fold(0.0, f64::max);
        Ok((self.made(&self.loader.exact(&nodes, &sight, None), want)?, STRAY_STEPS * widest))
    }

    /// Whether an area holds a place, in degrees, that is well clear of every edge.
    pub fn covers(&self, place: DVec2) -> Result<bool> {
        let (sight, [lon, lat]) = (Sight(vec![(Cap::new(direction_of(place), 0.0), 0.0)]), fixed::from_degrees(place));
        let units = Loader::stored(&self.loader.choose(self.pack().roots(), &sight, 1.0)?, &sight);
        let cells = self.loader.load(&units, &Stop::default())?;
        // Closed by their chords, arcs and their skeleton add up to their ring.
        let pieces = cells.iter().flat_map(|cell| cell.pieces());
        let rings = pieces.filter(|piece| matches!(piece.tag.kind, Kind::Ring | Kind::Skeleton | Kind::Arc));
        let crossings = rings.flat_map(|ring| edges(ring.positions)).flat_map(|(start, end)| {
            [lon - TURN, lon, lon + TURN].map(|lon| crossing([start, end], [lon, -TURN], [lon, lat]))
        });
        Ok(crossings.map(i64::from).sum::<i64>() != 0)
    }

    fn made(&self, units: &[Unit], want: Want) -> Result<Arc<T>> {
        Ok(self.made_of(&self.loader.load(units, &Stop::default())?, want))
    }

    fn made_of(&self, cells: &[Arc<Content>], want: Want) -> Arc<T> {
        let cells = Vec::from_iter(cells.iter().map(Arc::as_ref));
        Arc::new((self.make)(assemble(&cells, &self.pack().facts().fields), want))
    }

    /// The nodes that are nearest to a coarseness within the budget, and the coarseness that they have.
    fn affordable(&self, sight: &Sight, wanted: f64) -> Result<(Vec<&Node>, f64)> {
        let mut coarseness = 64.0;
        let mut nodes = self.loader.choose(self.pack().roots(), sight, coarseness)?;
        while coarseness > wanted {
            let finer = self.loader.choose(self.pack().roots(), sight, coarseness / 2.0)?;
            if Loader::stored(&finer, sight).iter().map(Unit::weight).sum::<u64>() > self.most_weight {
                break;
            }
            (nodes, coarseness) = (finer, coarseness / 2.0);
        }
        Ok((nodes, coarseness))
    }

    /// The best that has come for a window so far.
    pub fn shown(&self) -> Option<Arc<T>> {
        locked(&self.window).shown.as_ref().map(|(_, made)| made.clone())
    }

    /// Has what a window's view needs loaded in the background.
    pub fn ask_for(self: &Arc<Self>, view: &View, want: Want) -> Arrivals {
        let mut window = locked(&self.window);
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
        let mut window = locked(&self.window);
        while window.is_stale.check().is_err()
            && let Some((view, want)) = window.asked.clone()
        {
            let is_stale = Stop::default();
            window.is_stale = is_stale.clone();
            drop(window);
            let outcome = self.refine(&view, want, &is_stale);
            window = locked(&self.window);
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
            let nodes = |times: f64| self.loader.choose(std::slice::from_ref(node), &sight, times * coarseness);
            let best = nodes(1.0)?;
            let mut ways = vec![self.loader.exact(&best, &sight, want.greatest), Loader::stored(&best, &sight)];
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
        if locked(&self.window).shown.as_ref().is_none_or(|(known, _)| *known != keys) {
            let made = self.made_of(&cells, want);
            let mut window = locked(&self.window);
            window.arrivals.revision += 1;
            let _old = window.shown.replace((keys, made));
            drop(window);
        }
    }
}
