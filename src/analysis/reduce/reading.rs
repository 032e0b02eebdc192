//! Reads a portion's tiles from every source, and hands each to a map function.

use std::sync::Mutex;

use serde_json::Value;

use super::harvest::Tally;
use super::tasks::Portion;
use super::{Damaged, Layer, Place, Source, Tile};
use crate::error::InFile;
use crate::job::Stop;
use crate::locked::Locked;
use crate::source::tiles::{self, Archive, mvt};
use crate::{Error, Result};

/// One tile, from every source.
pub struct TileData<'a> {
    /// Which it is.
    pub tile: Tile,
    /// The job's [`options`](super::Reduce::options).
    pub options: &'a Value,
    /// Which worker has it, from 0.
    pub worker: usize,
    pub(super) sources: Vec<(&'a Source, Vec<Layer<'a>>)>,
}

impl<'a> TileData<'a> {
    /// Each source's name and layers, in the job's order.
    pub fn sources(&self) -> impl Iterator<Item = (&'a str, &[Layer<'a>])> {
        self.sources.iter().map(|(source, layers)| (source.name.as_str(), &layers[..]))
    }

    /// The layers that a source has in this tile.
    pub fn layers(&self, source: &str) -> &[Layer<'a>] {
        self.sources().find(|(name, _)| *name == source).map_or(&[], |(_, layers)| layers)
    }

    /// One of them. A tile lacks the layers of which it holds nothing.
    pub fn layer(&self, source: &str, name: &str) -> Option<&Layer<'a>> {
        self.layers(source).iter().find(|layer| layer.name() == name)
    }

    pub(super) fn damaged(&self, source: &Source, cause: Damaged) -> Setback {
        Setback::BadTile(source.fault(format!("{}: {cause}", self.tile)))
    }
}

/// Why a tile has no result.
pub(super) enum Setback {
    /// The tile is to blame, so it may be set aside.
    BadTile(Error),
    Other(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// Things that one thread uses at a time, and of which there are only as many as were ever needed at once.
pub(super) struct Pool<T>(Mutex<(Vec<T>, usize)>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    /// An idle one, or else a new one, which is told how many were made before it.
    pub fn take(&self, make: impl FnOnce(usize) -> Result<T>) -> Result<T> {
        let mut state = self.0.locked();
        if let Some(idle) = state.0.pop() {
            return Ok(idle);
        }
        let before = state.1;
        state.1 += 1;
        drop(state);
        make(before)
    }

    /// Those that are idle.
    pub fn drain(&self) -> Vec<T> {
        std::mem::take(&mut self.0.locked().0)
    }

    pub fn give_back(&self, idle: T) {
        self.0.locked().0.push(idle);
    }
}

/// A worker's own connection to each archive, so that none waits for another.
struct Reader {
    worker: usize,
    archives: Vec<Option<Box<dyn Archive>>>,
}

/// What every task of a job shares.
pub(super) struct Reading<'a> {
    sources: &'a [Source],
    options: &'a Value,
    skip_bad: bool,
    stop: Stop,
    readers: Pool<Reader>,
    /// One for each source, as each server has its own `Retry-After`.
    #[cfg(feature = "http")]
    clients: Vec<std::sync::OnceLock<crate::storage::http::Client>>,
}

/// Opens a source's archive, if it is one.
pub(super) fn open(source: &Source) -> Result<Option<Box<dyn Archive>>> {
    let Some(path) = source.path() else { return Ok(None) };
    let archive = tiles::open(path)?;
    if !archive.holds_vectors() {
        return Err(Error::file(path, "it holds images, not vector tiles"));
    }
    archive.hold().in_file(path)?;
    Ok(Some(archive))
}

impl<'a> Reading<'a> {
    pub fn new(sources: &'a [Source], options: &'a Value, skip_bad: bool, stop: Stop) -> Self {
        Self {
            sources,
            options,
            skip_bad,
            stop,
            readers: Pool::default(),
            #[cfg(feature = "http")]
            clients: sources.iter().map(|_| Default::default()).collect(),
        }
    }

    /// `map` must leave nothing behind of a tile that it fails on.
    pub fn visit(&self, portion: &Portion, mut map: impl FnMut(&TileData) -> Result<(), Setback>) -> Result<Tally> {
        let new = |worker| Ok(Reader { worker, archives: self.sources.iter().map(open).collect::<Result<_>>()? });
        let (reader, mut tally) = (self.readers.take(new)?, Tally::default());
        tally.layers.resize_with(self.sources.len(), Default::default);
        let outcome = portion.tiles().try_for_each(|tile| {
            self.stop.check()?;
            match self.visit_tile(&reader, portion, tile, &mut tally, &mut map) {
                Err(Setback::BadTile(error)) if self.skip_bad => tally.set_aside(&error),
                Err(Setback::BadTile(error) | Setback::Other(error)) => return Err(error),
                Ok(()) => {}
            }
            Ok(())
        });
        self.readers.give_back(reader);
        outcome.map(|()| tally)
    }

    fn visit_tile(
        &self,
        reader: &Reader,
        portion: &Portion,
        tile: Tile,
        tally: &mut Tally,
        map: &mut impl FnMut(&TileData) -> Result<(), Setback>,
    ) -> Result<(), Setback> {
        let mut stored = vec![Vec::new(); self.sources.len()];
        // Archives go first, so that no request is spent on a tile that one of them lacks.
        let indices = |are_local| (0..self.sources.len()).filter(move |&at| reader.archives[at].is_some() == are_local);
        for index in indices(true).chain(indices(false)) {
            let bytes = match &reader.archives[index] {
                Some(archive) => archive.read(tile).map_err(|cause| {
                    let setback = if cause.contains(tiles::UNFETCHED) { Setback::Other } else { Setback::BadTile };
                    setback(self.sources[index].fault(cause))
                })?,
                None => self.fetch(index, portion, tile)?,
            };
            let Some(bytes) = bytes else { return Ok(()) };
            stored[index] = bytes;
        }
        let mut data = TileData { tile, options: self.options, worker: reader.worker, sources: Vec::new() };
        for (index, (source, bytes)) in self.sources.iter().zip(&stored).enumerate() {
            let mut layers = mvt::layers(tile, bytes).map_err(|cause| data.damaged(source, cause))?;
            if !source.layers.is_empty() {
                layers.iter().for_each(|layer| tally.saw_layer(index, layer.name()));
                layers.retain(|layer| source.layers.iter().any(|name| name == layer.name()));
            }
            data.sources.push((source, layers));
        }
        map(&data)?;
        tally.tiles += 1;
        Ok(())
    }

    #[cfg_attr(not(feature = "http"), expect(unused_variables))]
    fn fetch(&self, index: usize, portion: &Portion, tile: Tile) -> Result<Option<Vec<u8>>, Setback> {
        let source = &self.sources[index];
        let bytes = match &source.place {
            #[cfg(feature = "http")]
            Place::Url(url) => {
                // A lane's turns at its sources are spread out, so that it can take them all.
                let lanes = portion.lanes.get();
                let lane = portion.index % lanes + (index * lanes as usize / self.sources.len()) as u32;
                let turns = source.rate.map(|rate| super::remote::Turns { rate, lane, lanes });
                super::remote::fetch(self.clients[index].get_or_init(Default::default), url, tile, turns)?
            }
            #[cfg(not(feature = "http"))]
            Place::Url(_) => None,
            Place::Archive(_) => None,
        };
        bytes
            .map(tiles::unpacked)
            .transpose()
            .map_err(|cause| Setback::BadTile(source.fault(format!("{tile}: {cause}"))))
    }
}
