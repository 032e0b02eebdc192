//! Chooses the cells that a view needs, and loads and filters them within a budget of memory.

use std::sync::{Arc, Mutex, MutexGuard};

use lru::LruCache;
use rayon::prelude::*;

use super::Pack;
use super::content::{Content, by_record};
use super::format::index::{Cell, Node};
use super::format::rows;
use super::remake::Ranking;
use super::sight::Sight;
use crate::Result;
use crate::job::Stop;
use crate::locked::Locked;
use crate::query::{Filter, Sampled};
use crate::sphere::fixed::RADIANS_PER_UNIT;

/// The widest that a step of a level's grid may be, in pixels. Positions stray by up to two thirds of it.
const WIDEST_STEP: f64 = 0.6;

/// Something to load.
#[derive(Clone, Copy)]
pub(super) enum Unit<'a> {
    Stored(&'a Cell),
    /// A node's coarse cells, made afresh from all beneath it. The stored ones were thinned with no regard to a filter,
    /// or to a ranking.
    Remade(&'a Node, Option<Ranking>),
}

/// Where its first cell is, and how it is remade if it is.
pub(super) type Key = (u64, Option<Option<Ranking>>);

impl Unit<'_> {
    pub fn key(&self) -> Key {
        match *self {
            Self::Stored(cell) => (cell.block.offset, None),
            Self::Remade(node, ranking) => (node.cells[0].block.offset, Some(ranking)),
        }
    }

    pub fn weight(&self) -> u64 {
        match self {
            Self::Stored(cell) => cell.weight,
            Self::Remade(node, _) => node.cells.iter().map(|cell| cell.weight).sum(),
        }
    }
}

pub(super) struct Loader {
    pub pack: Arc<Pack>,
    pub filter: Option<Filter>,
    pub sample: Sampled,
    cache: Mutex<Cache>,
}

struct Cache {
    cells: LruCache<Key, Arc<Content>>,
    bytes: usize,
    most_bytes: usize,
}

impl Loader {
    pub fn new(pack: Arc<Pack>, filter: Option<Filter>, sample: Sampled, most_bytes: usize) -> Self {
        let cache = Mutex::new(Cache { cells: LruCache::unbounded(), bytes: 0, most_bytes });
        Self { pack, filter, sample, cache }
    }

    /// The coarsest nodes in sight, among and beneath some, that would do if pixels were `coarseness` times as wide.
    pub fn choose<'a>(
        &self,
        nodes: impl IntoIterator<Item = &'a Node>,
        sight: &Sight,
        coarseness: f64,
    ) -> Result<Vec<&'a Node>> {
        let (mut pending, mut chosen) = (Vec::from_iter(nodes), Vec::new());
        while let Some(node) = pending.pop() {
            let Some(stretch) = sight.stretch(node.bounds) else { continue };
            if node.is_leaf() || (!node.cells.is_empty() && step(node) * stretch <= WIDEST_STEP * coarseness) {
                chosen.push(node);
            } else {
                pending.extend(self.pack.children(node)?);
            }
        }
        Ok(chosen)
    }

    /// What shows some nodes as they are stored.
    pub fn stored<'a>(nodes: &[&'a Node], sight: &Sight) -> Vec<Unit<'a>> {
        let cells = nodes.iter().flat_map(|node| &node.cells);
        cells.filter(|cell| sight.stretch(cell.bounds).is_some()).map(Unit::Stored).collect()
    }

    /// What shows them as their source would.
    pub fn exact<'a>(&self, nodes: &[&'a Node], sight: &Sight, ranking: Option<Ranking>) -> Vec<Unit<'a>> {
        let (remade, stored): (Vec<_>, Vec<_>) = nodes.iter().partition(|node| self.remakes(node, ranking));
        remade.into_iter().map(|node| Unit::Remade(node, ranking)).chain(Self::stored(&stored, sight)).collect()
    }

    pub fn remakes(&self, node: &Node, ranking: Option<Ranking>) -> bool {
        node.is_thinned && !node.is_leaf() && !node.cells.is_empty() && (self.filter.is_some() || ranking.is_some())
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.locked()
    }

    pub fn cached(&self, unit: &Unit) -> Option<Arc<Content>> {
        self.cache().cells.get(&unit.key()).cloned()
    }

    /// In the order given. What has been remade when `stop` is set is kept for the next try.
    pub fn load(&self, units: &[Unit], stop: &Stop) -> Result<Vec<Arc<Content>>> {
        let cached: Vec<_> = units.iter().map(|unit| self.cached(unit)).collect();
        let missing = units.iter().zip(&cached).filter_map(|(unit, cached)| match (unit, cached) {
            (Unit::Stored(cell), None) => Some(*cell),
            _ => None,
        });
        let mut read = self.read(missing)?.into_iter();
        let stored = |(unit, cached): (&Unit, Option<_>)| match unit {
            Unit::Stored(_) => cached.or_else(|| Some(self.keep(unit, read.next()?))),
            Unit::Remade(..) => cached,
        };
        let loaded: Vec<_> = units.iter().zip(cached).map(stored).collect();
        let all = units.par_iter().zip(loaded).filter_map(|(unit, loaded)| match (unit, loaded) {
            (&Unit::Remade(node, ranking), None) => {
                Some(self.remake(node, ranking, stop).map(|own| self.keep(unit, own)))
            }
            (_, loaded) => loaded.map(Ok),
        });
        all.collect()
    }

    fn keep(&self, unit: &Unit, content: Content) -> Arc<Content> {
        let (mut cache, content) = (self.cache(), Arc::new(content));
        cache.bytes += content.memory();
        cache.bytes -= cache.cells.put(unit.key(), content.clone()).map_or(0, |old| old.memory());
        while cache.bytes > cache.most_bytes
            && let Some((_, oldest)) = cache.cells.pop_lru()
        {
            cache.bytes -= oldest.memory();
        }
        content
    }

    /// Stored cells as the filter leaves them. They are not kept.
    pub fn read<'a>(&self, cells: impl Iterator<Item = &'a Cell>) -> Result<Vec<Content>> {
        let cells = self.pack.cells(&Vec::from_iter(cells.map(|cell| cell.block)))?;
        let Some(filter) = &self.filter else { return Ok(cells) };
        let filtered = cells.into_par_iter().map(|cell| {
            let pieces = Vec::from_iter(cell.pieces());
            let table = rows::table(&self.pack.facts().fields, by_record(&pieces).map(|own| own[0].row));
            let passing =
                by_record(&pieces).zip(filter.rows_of_part(&table, &self.sample)?).filter(|(_, passes)| *passes);
            Ok(Content::of(cell.level, passing.flat_map(|(own, _)| own).copied()))
        });
        filtered.collect()
    }
}

/// Of a node's grid, in radians.
pub(super) fn step(node: &Node) -> f64 {
    (1_u64 << node.level) as f64 * RADIANS_PER_UNIT
}
