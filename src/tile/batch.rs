//! Encodes tiles, each picture once, and packs them into a parcel.
//!
//! A parcel is a run of records: the zoom, column, row and length as little-endian `u32`s, then that many bytes.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use glam::UVec2;
use lru::LruCache;
use xxhash_rust::xxh3::xxh3_128;

use super::picture::Picture;
use super::{Format, Pyramid, Tile};
use crate::export::in_memory;
use crate::locked::Locked;
use crate::{Error, Result};

/// Tiles that recur are simple, so only small files are remembered.
const MOST_REMEMBERED_BYTES: usize = 4096;
const MOST_REMEMBERED: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

pub(super) struct Encoder<'a> {
    pyramid: &'a Pyramid,
    /// By the hash of their pixels.
    remembered: Mutex<LruCache<u128, Arc<Vec<u8>>>>,
}

impl<'a> Encoder<'a> {
    pub fn new(pyramid: &'a Pyramid) -> Self {
        Self { pyramid, remembered: Mutex::new(LruCache::new(MOST_REMEMBERED)) }
    }

    /// Adds a tile to a parcel, unless it is empty.
    pub fn pack(&self, tile: Tile, picture: &Picture, parcel: &mut Vec<u8>) -> Result<()> {
        if !picture.is_empty() {
            let file = self.file(picture).map_err(|cause| Error::file(tile.to_string(), cause))?;
            parcel.extend([tile.zoom.into(), tile.x, tile.y, file.len() as u32].map(u32::to_le_bytes).as_flattened());
            parcel.extend_from_slice(&file);
        }
        Ok(())
    }

    fn file(&self, picture: &Picture) -> std::io::Result<Arc<Vec<u8>>> {
        let remembered = || self.remembered.locked();
        let hash = xxh3_128(picture.bytes());
        if let Some(file) = remembered().get(&hash) {
            return Ok(file.clone());
        }
        let background = self.pyramid.background;
        let on_background = background.shows().then(|| picture.clone().over(&Picture::Flat(background.0)));
        let file = Arc::new(self.encode(on_background.as_ref().unwrap_or(picture))?);
        if file.len() <= MOST_REMEMBERED_BYTES || matches!(picture, Picture::Flat(_)) {
            remembered().put(hash, file.clone());
        }
        Ok(file)
    }

    fn encode(&self, picture: &Picture) -> std::io::Result<Vec<u8>> {
        let Pyramid { description, quality, .. } = self.pyramid;
        let size = UVec2::splat(description.grid.tile_size());
        let rgba = match picture {
            Picture::Flat(pixel) => &pixel.repeat(size.element_product() as usize),
            Picture::Pixels(_) => picture.bytes(),
        };
        match description.format {
            Format::Png => in_memory::png(rgba, size),
            Format::Jpeg => in_memory::jpeg(rgba, size, *quality),
            Format::WebP => in_memory::webp(rgba, size, *quality),
            Format::Mvt => Err(std::io::ErrorKind::Unsupported.into()),
        }
    }
}

/// The tiles of a parcel, unless it is damaged.
pub(super) fn unpack(mut parcel: &[u8]) -> Option<Vec<(Tile, &[u8])>> {
    let mut tiles = Vec::new();
    while !parcel.is_empty() {
        let header = parcel.split_off(..16)?.as_chunks().0;
        let [zoom, x, y, length] = std::array::from_fn(|field| u32::from_le_bytes(header[field]));
        tiles.push((Tile { zoom: zoom.try_into().ok()?, x, y }, parcel.split_off(..length as usize)?));
    }
    Some(tiles)
}
