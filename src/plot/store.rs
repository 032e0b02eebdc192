//! Keeps places that have been read, as their own bytes: many times quicker to read again than any format.

use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{cast_slice, cast_slice_mut};

use super::places::Places;
use super::spool::Spool;
use crate::Result;
use crate::source::{Part, Shape};

/// Half a billion points.
const MOST_BYTES: u64 = 4 << 30;
const SHAPES: [Shape; 4] = [Shape::Points, Shape::Line, Shape::Outer, Shape::Hole];

#[derive(Default)]
pub(super) struct Store {
    spool: Spool,
    /// Of all that it has been offered.
    bytes: AtomicU64,
}

/// Where some places are in a store.
pub(super) struct Kept {
    start: u64,
    /// Of the points, values, times, coordinates and parts.
    lengths: [usize; 5],
    /// They have none of those.
    rest: Places,
}

impl Store {
    /// Nothing if it, or the disk, is full.
    pub fn put(&self, places @ Places { points, values, times, shapes, .. }: &Places) -> Option<Kept> {
        let code = |shape| SHAPES.iter().take_while(|other| **other != shape).count();
        let parts = shapes.parts.iter().map(|part| [code(part.shape), part.range.len(), part.feature as usize]);
        let parts: Vec<_> = parts.map(|part| part.map(|number| number as u32)).collect();
        let lengths = [points.len(), values.len(), times.len(), shapes.coordinates.len(), parts.len()];
        let lists: [&[u8]; 5] = [
            cast_slice(points),
            cast_slice(values),
            cast_slice(times),
            cast_slice(&shapes.coordinates),
            cast_slice(&parts),
        ];
        let bytes = lists.iter().map(|list| list.len() as u64).sum();
        if self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes > MOST_BYTES {
            return None;
        }
        let start = self.spool.append(&lists).inspect_err(|_| self.bytes.store(MOST_BYTES, Ordering::Relaxed)).ok()?;
        Some(Kept { start, lengths, rest: places.emptied() })
    }

    pub fn get(&self, Kept { start, lengths, rest }: &Kept) -> Result<Places> {
        let mut places = rest.emptied();
        let (Places { points, values, times, shapes, .. }, mut parts) = (&mut places, vec![[0_u32; 3]; lengths[4]]);
        (*points, *values, *times) = (vec![[0; 2]; lengths[0]], vec![0.0; lengths[1]], vec![0.0; lengths[2]]);
        shapes.coordinates = vec![[0.0; 2]; lengths[3]];
        let mut lists: [&mut [u8]; 5] = [
            cast_slice_mut(points),
            cast_slice_mut(values),
            cast_slice_mut(times),
            cast_slice_mut(&mut shapes.coordinates),
            cast_slice_mut(&mut parts),
        ];
        self.spool.read(*start, &mut lists)?;
        let mut end = 0;
        shapes.parts.extend(parts.into_iter().map(|[code, length, feature]| {
            end += length as usize;
            Part { shape: SHAPES[code as usize], range: end - length as usize..end, feature }
        }));
        Ok(places)
    }
}
