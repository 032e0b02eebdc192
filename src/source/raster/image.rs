//! Reads windows of PNG, JPEG and WebP. They decode only from the top, so rows are reduced as they stream past.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use glam::UVec2;

use super::cache::{Cache, MOST_TEXEL_BYTES, Texels};
use super::chunked::Grid;
use super::codecs::{Header, decode};
use super::paint::Painter;
use super::reduce::{Reducer, span};
use super::{Dataset, Store, Window, level_size};
use crate::error::InFile;
use crate::locked::Locked;
use crate::storage::bytes::ByteSource;
use crate::{Error, Result};

/// The side of the blocks in which parts of a level are kept.
const BLOCK: u32 = 256;
/// How many of them one decoding keeps.
const KEPT_BLOCKS: u32 = (MOST_TEXEL_BYTES / 4 * 7 / 8) as u32 / (BLOCK * BLOCK);
/// A level with more blocks than this in a row is kept only to either side of the window that was asked for.
const KEPT_COLUMNS: u32 = 44;

pub(super) struct Image {
    path: PathBuf,
    /// Held only for an image that is no file.
    embedded: Option<Arc<Vec<u8>>>,
    /// Makes readers of neighbouring windows wait for one decoding rather than each do their own.
    decoding: Mutex<()>,
}

/// Everything that one read needs.
pub(super) struct Scan<'a> {
    pub image: &'a Image,
    pub size: UVec2,
    pub painter: &'a Painter,
    pub cache: &'a Cache,
    pub nearest: bool,
}

pub(super) fn open(path: &Path, embedded: Option<&[u8]>) -> Result<Dataset> {
    let embedded = embedded.map(|bytes| Arc::new(bytes.to_vec()));
    let image = Image { path: path.to_owned(), embedded, decoding: Mutex::default() };
    let Header { format, size, bands } = decode(&image.bytes()?, 0, &mut |_| {}).in_file(path)?;
    Ok(Dataset::new(path, format, size, bands, Store::Image(image)))
}

impl Image {
    /// Decodes rows from the top.
    pub fn scan(&self, rows: u32, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        decode(&self.bytes()?, rows, visit).map(drop).in_file(&self.path)
    }

    fn bytes(&self) -> Result<Arc<Vec<u8>>> {
        self.embedded.clone().map_or_else(|| ByteSource::read(&self.path).map(Arc::new).in_file(&self.path), Ok)
    }
}

impl Scan<'_> {
    pub fn read(&self, window: Window) -> Result<Vec<[u8; 4]>> {
        let level = level_size(self.size, window.level);
        if window.size == level {
            let mut whole = Vec::new();
            return self.reduce(window, level.y, &mut |_, texels| whole = texels).map(|()| whole);
        }
        let end = window.origin + window.size;
        let (first, last) = (window.origin / BLOCK, (end - 1) / BLOCK);
        let wanted = (first.y..=last.y).flat_map(|row| (first.x..=last.x).map(move |column| UVec2::new(column, row)));
        let turn = self.image.decoding.locked();
        let kept = wanted.map(|at| Some((at, self.cache.block([window.level, at.x, at.y])?))).collect::<Option<_>>();
        let blocks = kept.map_or_else(|| self.neighbourhood(window.level, first, last), Ok)?;
        drop(turn);

        let mut texels = Vec::with_capacity(window.size.x as usize * window.size.y as usize);
        for (y, column) in (window.origin.y..end.y).flat_map(|y| (first.x..=last.x).map(move |column| (y, column))) {
            let (left, right) = (column * BLOCK, level.x.min((column + 1) * BLOCK));
            let row = &blocks[&UVec2::new(column, y / BLOCK)][(y % BLOCK * (right - left)) as usize..];
            texels.extend_from_slice(
                &row[(window.origin.x.max(left) - left) as usize..(end.x.min(right) - left) as usize],
            );
        }
        Ok(texels)
    }

    /// Decodes and keeps the blocks from `first` to `last`, and those round them, which the next windows will want.
    /// Windows come from the top down, and a map's left edge may meet its right.
    fn neighbourhood(&self, level: u32, first: UVec2, last: UVec2) -> Result<HashMap<UVec2, Texels>> {
        let size = level_size(self.size, level);
        let counts = size.map(|side| side.div_ceil(BLOCK));
        let width = KEPT_COLUMNS.max(last.x - first.x + 1).min(counts.x);
        let leftmost = first.x + counts.x - (width - (last.x - first.x + 1)) / 2;
        let height = (KEPT_BLOCKS / width).max(last.y - first.y + 1).min(counts.y);
        let top = first.y.saturating_sub((height - (last.y - first.y + 1)) / 8).min(counts.y - height);
        let rows = size.y.min((top + height) * BLOCK) - top * BLOCK;

        let mut blocks = HashMap::new();
        let window = Window { level, origin: UVec2::new(0, top * BLOCK), size: size.with_y(rows) };
        self.reduce(window, BLOCK, &mut |band, texels| {
            for at in (leftmost..leftmost + width).map(|column| UVec2::new(column % counts.x, top + band)) {
                let columns = (at.x * BLOCK) as usize..size.x.min((at.x + 1) * BLOCK) as usize;
                let rows: Vec<_> = texels.chunks(size.x as usize).map(|row| &row[columns.clone()]).collect();
                let block = Texels::new(rows.concat());
                self.cache.keep([level, at.x, at.y], &block);
                blocks.insert(at, block);
            }
        })?;
        Ok(blocks)
    }

    /// Passes on a window's texels in numbered bands of `band_rows`.
    fn reduce(&self, window: Window, band_rows: u32, take: &mut dyn FnMut(u32, Vec<[u8; 4]>)) -> Result<()> {
        let Self { image, size, painter, nearest, .. } = *self;
        let grid = Grid::spanning(size, size, size);
        let (columns, rows) = (grid.edges(size, window, 0), grid.edges(size, window, 1));
        let mut bands = (0..window.size.y.div_ceil(band_rows)).map(|band| {
            let edges = &rows[(band * band_rows) as usize..=window.size.y.min((band + 1) * band_rows) as usize];
            (band, span(edges).end, Reducer::new(&columns, edges, nearest))
        });
        let (mut current, mut painted, mut y) = (bands.next(), vec![[0; 4]; size.x as usize], 0);
        image.scan(span(&rows).end, &mut |row| {
            if let Some((_, _, reducer)) = current.as_mut().filter(|_| y >= rows[0]) {
                if painter.is_identity() {
                    reducer.add(0, row.as_chunks().0);
                } else {
                    painter.paint(row, &mut painted);
                    reducer.add(0, &painted);
                }
                reducer.end_row();
            }
            y += 1;
            if let Some((band, _, reducer)) = current.take_if(|(_, end, _)| *end == y) {
                take(band, reducer.finish());
                current = bands.next();
            }
        })?;
        current.map_or(Ok(()), |_| Err(Error::file(&image.path, "it changed while it was being read")))
    }
}
