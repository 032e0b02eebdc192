//! PMTiles version 3: tiles numbered along a Hilbert curve, found through a tree of directories.

use std::io::Read;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use glam::DVec2;
use lru::LruCache;

use super::{Archive, DEEPEST_ZOOM, MOST_UNPACKED_BYTES, Parsed, Tile, UNFETCHED, extent_of, gunzipped};
use crate::locked::Locked;
use crate::source::varint;
use crate::storage::bytes::ByteSource;

const HEADER_BYTES: usize = 127;
const MOST_DIRECTORY_DEPTH: usize = 4;
const KEPT_DIRECTORIES: NonZeroUsize = NonZeroUsize::new(32).unwrap();
const TILES_PER_SEARCH: usize = 1 << 16;
const GZIP: u8 = 2;
const VECTOR_TILES: u8 = 1;

/// A run of bytes in the file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Span {
    offset: u64,
    length: u64,
}

/// `run` tiles from `id` on that share their bytes or, if `run` is 0, a directory of the tiles from `id` on.
#[derive(Clone, Copy)]
struct Entry {
    id: u64,
    run: u64,
    span: Span,
}

pub(super) struct PmTiles {
    file: ByteSource,
    header: [u8; HEADER_BYTES],
    directories: Mutex<LruCache<Span, Arc<Vec<Entry>>>>,
}

// Byte positions in the header.
const ROOT: usize = 8;
const LEAVES: usize = 40;
const TILES: usize = 56;
const DIRECTORY_COMPRESSION: usize = 97;
const TILE_COMPRESSION: usize = 98;
const TILE_TYPE: usize = 99;
const BOUNDS: usize = 102;

impl PmTiles {
    pub fn open(file: ByteSource) -> Parsed<Self> {
        let mut header = [0; HEADER_BYTES];
        file.span(0..u64::MAX)
            .read_exact(&mut header)
            .map_err(|cause| format!("its PMTiles header cannot be read: {cause}"))?;
        if !header.starts_with(b"PMTiles\x03") {
            return Err("it does not begin as PMTiles version 3 does; `pmtiles convert` updates older files".into());
        }
        if header[DIRECTORY_COMPRESSION].max(header[TILE_COMPRESSION]) > GZIP {
            return Err("it is compressed with Brotli or Zstandard; make it again with gzip".into());
        }
        let archive = Self { file, header, directories: Mutex::new(LruCache::new(KEPT_DIRECTORIES)) };
        [ROOT, LEAVES, TILES].into_iter().try_for_each(|section| archive.check(archive.section(section)))?;
        Ok(archive)
    }

    fn section(&self, at: usize) -> Span {
        let (words, _) = self.header[at..].as_chunks();
        Span { offset: u64::from_le_bytes(words[0]), length: u64::from_le_bytes(words[1]) }
    }

    fn check(&self, Span { offset, length }: Span) -> Parsed<()> {
        match offset.saturating_add(length) {
            end if length > 0 && end > self.file.len() => {
                Err(format!("it ends at byte {}, but its contents reach byte {end}; fetch it again", self.file.len()))
            }
            _ => Ok(()),
        }
    }

    fn bytes(&self, span: Span, compression: usize) -> Parsed<Vec<u8>> {
        self.check(span)?;
        if span.length > MOST_UNPACKED_BYTES {
            return Err("it holds over 128 MiB".into());
        }
        let bytes = self.file.get(span.offset..span.offset.saturating_add(span.length));
        let bytes = bytes.map_err(|cause| format!("{UNFETCHED}: {cause}"))?;
        if self.header[compression] == GZIP { gunzipped(&bytes) } else { Ok(bytes) }
    }

    fn directory(&self, span: Span) -> Parsed<Arc<Vec<Entry>>> {
        let parse = || {
            let entries = self
                .bytes(span, DIRECTORY_COMPRESSION)
                .and_then(|bytes| entries(&bytes).ok_or("it is malformed".into()));
            entries.map(Arc::new).map_err(|cause| format!("the directory at byte {}: {cause}", span.offset))
        };
        self.directories.locked().try_get_or_insert(span, parse).cloned()
    }

    /// Up to `most` tiles whose numbers lie in a range.
    fn find(&self, ids: Range<u64>, most: usize) -> Parsed<Vec<(u64, Span)>> {
        let mut found = Vec::new();
        self.search(self.section(ROOT), MOST_DIRECTORY_DEPTH, ids, most, &mut found)?;
        Ok(found)
    }

    fn search(
        &self,
        directory: Span,
        depth: usize,
        ids: Range<u64>,
        most: usize,
        found: &mut Vec<(u64, Span)>,
    ) -> Parsed<()> {
        let depth = depth
            .checked_sub(1)
            .ok_or_else(|| format!("the directory at byte {} is nested too deeply", directory.offset))?;
        let entries = self.directory(directory)?;
        let first = entries.partition_point(|entry| entry.id <= ids.start).saturating_sub(1);
        for (index, entry) in entries.iter().enumerate().skip(first) {
            if entry.id >= ids.end || found.len() >= most {
                break;
            }
            let base = self.section(if entry.run == 0 { LEAVES } else { TILES }).offset;
            let span = Span { offset: base.saturating_add(entry.span.offset), ..entry.span };
            let own = ids.start.max(entry.id)..entries.get(index + 1).map_or(ids.end, |next| next.id.min(ids.end));
            if entry.run == 0 {
                self.search(span, depth, own, most, found)?;
            } else {
                let run = own.start..own.end.min(entry.id.saturating_add(entry.run));
                found.extend(run.take(most - found.len()).map(|id| (id, span)));
            }
        }
        Ok(())
    }
}

/// A directory holds a count, then each field of all its entries in turn, all as varints.
fn entries(mut bytes: &[u8]) -> Option<Vec<Entry>> {
    let most = bytes.len() as u64 / 4;
    let mut next = || varint::take(&mut bytes);
    let count = next().filter(|count| *count <= most)?;
    let mut column = || (0..count).map(|_| next()).collect::<Option<Vec<_>>>();
    let (steps, runs, lengths, offsets) = (column()?, column()?, column()?, column()?);
    let (mut id, mut end) = (0u64, 0);
    let entry = |index: usize| {
        id = id.checked_add(steps[index]).filter(|_| index == 0 || steps[index] > 0)?;
        // Offsets are stored plus one, and 0 means just after the entry before.
        let span = Span { offset: offsets[index].checked_sub(1).unwrap_or(end), length: lengths[index] };
        end = span.offset.checked_add(span.length)?;
        Some(Entry { id, run: runs[index], span })
    };
    (0..steps.len()).map(entry).collect()
}

/// The number of a zoom's first tile, which follows all tiles of the lower zooms.
fn first_id(zoom: u8) -> u64 {
    ((1 << (2 * zoom)) - 1) / 3
}

/// A tile's number: after all those of shallower zooms, and along a Hilbert curve in its own.
pub(crate) fn id_of(Tile { zoom, x, y }: Tile) -> u64 {
    first_id(zoom) + if zoom == 0 { 0 } else { fast_hilbert::xy2h(x, y, zoom) }
}

fn tile_of(zoom: u8, id: u64) -> Tile {
    let (x, y) = if zoom == 0 { (0, 0) } else { fast_hilbert::h2xy(id - first_id(zoom), zoom) };
    Tile { zoom, x, y }
}

impl Archive for PmTiles {
    fn format(&self) -> &'static str {
        "PMTiles"
    }

    fn holds_vectors(&self) -> bool {
        self.header[TILE_TYPE] == VECTOR_TILES
    }

    fn zooms(&self) -> Parsed<Vec<u8>> {
        let found = |zoom| self.tiles(zoom, 1).map(|tiles| tiles.first().map(|_| zoom)).transpose();
        (0..=DEEPEST_ZOOM).filter_map(found).collect()
    }

    fn extent(&self, _zoom: u8) -> Parsed<[DVec2; 2]> {
        let (words, _) = self.header[BOUNDS..].as_chunks();
        let bounds = std::array::from_fn(|index| f64::from(i32::from_le_bytes(words[index])) / 1e7);
        Ok(extent_of(bounds).unwrap_or([DVec2::ZERO, DVec2::ONE]))
    }

    fn tiles(&self, zoom: u8, most: usize) -> Parsed<Vec<(Tile, u64)>> {
        let found = self.find(first_id(zoom)..first_id(zoom + 1), most)?;
        Ok(found.into_iter().map(|(id, span)| (tile_of(zoom, id), span.length)).collect())
    }

    fn each_tile(&self, zoom: u8, take: &mut dyn FnMut(Tile) -> bool) -> Parsed<()> {
        let mut start = first_id(zoom);
        loop {
            let found = self.find(start..first_id(zoom + 1), TILES_PER_SEARCH)?;
            match found.last() {
                Some((last, _)) if found.iter().all(|(id, _)| take(tile_of(zoom, *id))) => start = last + 1,
                _ => return Ok(()),
            }
        }
    }

    fn read(&self, tile: Tile) -> Parsed<Option<Vec<u8>>> {
        let id = id_of(tile);
        let bytes = self.find(id..id + 1, 1)?.pop().map(|(_, span)| self.bytes(span, TILE_COMPRESSION));
        bytes.transpose().map_err(|cause| format!("{tile}: {cause}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_tiles_as_the_specification_does() {
        for (zoom, x, y, id) in
            [(0, 0, 0, 0), (1, 0, 0, 1), (1, 0, 1, 2), (1, 1, 1, 3), (1, 1, 0, 4), (12, 3423, 1763, 19_078_479)]
        {
            assert_eq!(id_of(Tile { zoom, x, y }), id);
        }
        let mut random = fastrand::Rng::with_seed(2);
        for zoom in (0..=DEEPEST_ZOOM).cycle().take(1000) {
            let tile = Tile { zoom, x: random.u32(0..1 << zoom), y: random.u32(0..1 << zoom) };
            assert_eq!(tile_of(zoom, id_of(tile)), tile);
        }
    }
}
