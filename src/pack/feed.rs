//! Keeps a layer supplied with what is in sight.

use std::f64::consts::PI;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use glam::{DVec2, DVec3};

use super::Pack;
use super::assemble::{Assembly, assemble};
use super::content::{Content, Kind};
use super::extent::Extent;
use super::format::index::Node;
use super::loader::{Key, Loader, Unit, step};
use super::remake::Ranking;
use super::sight::Sight;
use super::window::Window;
use crate::Result;
use crate::job::Stop;
use crate::locked::Locked;
use crate::mesh::edges;
use crate::projection::View;
use crate::query::{Filter, Sampled};
use crate::sphere::crossing::crossing;
use crate::sphere::fixed::{self, TURN};
use crate::sphere::{Cap, direction_of};

/// Bytes of a budget for each unit of weight that is drawn. Half are for the cache, and half for meshes.
const BYTES_PER_WEIGHT: usize = 256;
/// What a thinned piece stands for lies within so many steps of it.
const STRAY_STEPS: f64 = 8.0;
/// What passes a filter is found as it would be drawn on a map this wide.
const FINDING_PIXELS: f64 = 1024.0;

/// What a layer's style needs of its cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Want {
    /// How far from a feature its ink can lie, in pixels.
    pub reach: f64,
    pub ranking: Option<Ranking>,
    /// Whether features have brushes of their own.
    pub is_styled: bool,
}

/// `T` is what is drawn, as made of some cells.
pub(crate) struct Feed<T> {
    pub(super) loader: Loader,
    most_weight: u64,
    make: fn(Assembly, Want) -> T,
    last_still: Mutex<Option<Made<T>>>,
    pub(super) window: Mutex<Window<T>>,
}

pub(super) type Made<T> = (Vec<Key>, Arc<T>);

impl<T: Send + Sync + 'static> Feed<T> {
    pub fn new(
        pack: Arc<Pack>,
        filter: Option<Filter>,
        sample: Sampled,
        budget: usize,
        make: fn(Assembly, Want) -> T,
    ) -> Self {
        Self {
            loader: Loader::new(pack, filter, sample, budget / 2),
            most_weight: (budget / BYTES_PER_WEIGHT) as u64,
            make,
            last_still: Mutex::default(),
            window: Mutex::new(Window::new()),
        }
    }

    pub fn pack(&self) -> &Pack {
        &self.loader.pack
    }

    pub fn sample(&self) -> &Sampled {
        &self.loader.sample
    }

    /// The features that pass its filter, as a map that they fill would show them, unless there are none.
    pub fn passing(&self) -> Result<Option<(Extent, Assembly)>> {
        let radians = |extent: &Extent| extent.region.size().max_element().to_radians();
        let (mut nodes, mut across) = (Vec::from_iter(self.pack().roots()), radians(&self.pack().extent()));
        loop {
            let sight = Sight(vec![(Cap::new(DVec3::Z, PI), FINDING_PIXELS / across)]);
            let each = |node| self.loader.exact(&[node], &sight, None).into_iter().map(move |unit| (node, unit));
            let (owners, units): (Vec<_>, Vec<_>) =
                self.loader.choose(nodes, &sight, 1.0)?.into_iter().flat_map(each).unzip();
            let cells = self.loader.load(&units, &Stop::default())?;
            let Some(extent) = Extent::of(cells.iter().flat_map(|cell| cell.pieces())) else { return Ok(None) };
            nodes =
                owners.into_iter().zip(&cells).filter(|(_, cell)| cell.position_count() > 0).map(|own| own.0).collect();
            nodes.dedup_by_key(|node| std::ptr::from_ref(*node));
            let widest = nodes.iter().filter(|node| !node.is_leaf()).map(|node| step(node)).reduce(f64::max);
            match widest.map(|step| radians(&extent) + 2.0 * STRAY_STEPS * step) {
                Some(closer) if 2.0 * closer < across => across = closer,
                _ => return Ok(Some((extent, self.assembled(&cells)))),
            }
        }
    }

    /// All that some rows of a view show, in full detail.
    pub fn wait_for(&self, view: &View, rows: Range<u32>, want: Want) -> Result<Arc<T>> {
        let sight = Sight::new(view, rows, want.reach);
        let units = self.loader.exact(&self.loader.choose(self.pack().roots(), &sight, 1.0)?, &sight, want.ranking);
        let keys = Vec::from_iter(units.iter().map(Unit::key));
        let last = self.last_still.locked().take().filter(|(known, _)| *known == keys);
        let made = last.map_or_else(|| self.made(&units, want), |(_, made)| Ok(made))?;
        Ok(self.last_still.locked().insert((keys, made)).1.clone())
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

    pub(super) fn made_of(&self, cells: &[Arc<Content>], want: Want) -> Arc<T> {
        Arc::new((self.make)(self.assembled(cells), want))
    }

    fn assembled(&self, cells: &[Arc<Content>]) -> Assembly {
        assemble(&Vec::from_iter(cells.iter().map(Arc::as_ref)), &self.pack().facts().fields)
    }

    /// The nodes that are nearest to a coarseness within the budget, and the coarseness that they have.
    pub(super) fn affordable(&self, sight: &Sight, wanted: f64) -> Result<(Vec<&Node>, f64)> {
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
}
