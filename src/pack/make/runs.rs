//! Pieces on disk, in runs that are sorted by their keys on the cube map.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::work::Draft;
use crate::Result;
use crate::pack::content::{FINEST, Piece};
use crate::pack::format::bytes::{Put, Reader};
use crate::pack::format::cell::{put_tag, read_tag};
use crate::sphere::fixed::{self, Position};
use crate::sphere::{cube, direction};

const BYTES_BETWEEN_MARKS: u64 = 4 << 10;

#[derive(Serialize, Deserialize)]
pub struct Run {
    /// The key and the offset of the first piece, and of one every few kilobytes.
    pub marks: Vec<(u64, u64)>,
    pub end: u64,
}

/// Pieces that are yet to be sorted.
#[derive(Default)]
pub struct Unsorted {
    pub bytes: Vec<u8>,
    keyed: Vec<(u64, Range<usize>)>,
}

impl Unsorted {
    /// `middle` decides its cell.
    pub fn add(&mut self, Piece { tag, positions, row }: Piece, middle: Position) {
        let (bytes, start) = (&mut self.bytes, self.keyed.last().map_or(0, |(_, last)| last.end));
        bytes.put(tag.record);
        put_tag(bytes, tag);
        bytes.put_bytes(row);
        bytes.put_step([0; 2], positions[0], FINEST);
        positions.windows(2).for_each(|edge| bytes.put_step(edge[0], edge[1], FINEST));
        self.keyed.push((cube::key(direction(fixed::to_radians(middle))), start..bytes.len()));
    }

    /// Sorts them onto the end of a file, and is then empty.
    pub fn spill(&mut self, file: &mut Draft) -> Result<Run> {
        self.keyed.sort_unstable_by_key(|(key, range)| (*key, range.start));
        let (mut sorted, mut marks) = (Vec::with_capacity(self.bytes.len() + 9 * self.keyed.len()), Vec::new());
        for (key, range) in self.keyed.drain(..) {
            let offset = file.length + sorted.len() as u64;
            if marks.last().is_none_or(|(_, last)| offset - last >= BYTES_BETWEEN_MARKS) {
                marks.push((key, offset));
            }
            sorted.extend(key.to_le_bytes());
            sorted.put_bytes(&self.bytes[range]);
        }
        self.bytes.clear();
        Ok(Run { marks, end: file.append(&sorted)?.end })
    }
}

impl Run {
    /// Each mark's key, and the bytes from there to the next.
    pub fn weights(&self) -> impl Iterator<Item = (u64, u64)> {
        self.marks.iter().enumerate().map(|(nth, &(key, offset))| (key, self.offset(nth + 1) - offset))
    }

    /// Bytes that hold all its pieces with these keys, and a few more.
    pub fn holding(&self, keys: &Range<u64>) -> Range<u64> {
        let marks_before = |limit: u64| self.marks.partition_point(|(key, _)| *key < limit);
        self.offset(marks_before(keys.start).saturating_sub(1))..self.offset(marks_before(keys.end))
    }

    fn offset(&self, mark: usize) -> u64 {
        self.marks.get(mark).map_or(self.end, |(_, offset)| *offset)
    }
}

/// Passes on the pieces with these keys in some bytes of a run. It is `None` if they are damaged.
pub fn read(bytes: &[u8], keys: &Range<u64>, mut take: impl FnMut(u64, Piece) -> Option<()>) -> Option<()> {
    let (mut all, mut positions) = (Reader(bytes), Vec::new());
    while !all.is_empty() {
        let (key, mut own) = (u64::from_le_bytes(all.array()?), Reader(all.bytes()?));
        if keys.contains(&key) {
            let record = own.number()?;
            let (tag, row) = (read_tag(&mut own, record)?, own.bytes()?);
            positions.clear();
            while positions.is_empty() || !own.is_empty() {
                positions.push(own.step(positions.last().copied().unwrap_or_default(), FINEST)?);
            }
            take(key, Piece { tag, positions: &positions, row })?;
        }
    }
    Some(())
}
