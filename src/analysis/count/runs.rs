//! Totals in sorted files, so that any number of them can be added up in little memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::source::varint;

/// The group of what is in no region. It comes last.
pub(super) const OUTSIDE: u64 = u64::MAX;
/// The period of what has no date. It comes last.
pub(super) const UNDATED: i32 = i32::MAX;

const MOST_HELD: usize = 400_000;
/// A table of more keys misses the processor's caches, and it is then quicker to sort the points.
const MOST_KEYS_OF_POINTS: usize = 3000;
/// The loose points that take the room of one total.
const POINTS_TO_A_TOTAL: usize = 4;
const BUFFER_BYTES: usize = 1 << 16;
const LONGEST_RECORD: usize = 3 * 10 + 3 * 8;

/// A region, a zone or a tile, and the first day of a period, counted from 1970.
pub(super) type Key = (u64, i32);
pub(super) type Record = (Key, Total);

/// Of points, or of pixels and their values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Total {
    pub count: u64,
    pub sum: f64,
    pub least: f64,
    pub most: f64,
}

impl Total {
    pub const NONE: Self = Self { count: 0, sum: 0.0, least: f64::INFINITY, most: f64::NEG_INFINITY };
    pub const POINT: Self = Self { count: 1, ..Self::NONE };

    /// Of those that are not NaN.
    pub fn of(values: &[f64]) -> Self {
        let one = |&value: &f64| match value.is_nan() {
            true => Self::NONE,
            false => Self { count: 1, sum: value, least: value, most: value },
        };
        values.iter().map(one).fold(Self::NONE, Self::plus)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            least: if other.least < self.least { other.least } else { self.least },
            most: if other.most > self.most { other.most } else { self.most },
        }
    }
}

/// Adds totals in any order. What memory should not hold waits in nameless files.
pub(super) struct Tally<'a> {
    folder: &'a Path,
    held: FxHashMap<Key, Total>,
    /// The keys of points that are not in `held`, as numbers that sort alike.
    loose: Vec<u128>,
    most_held: usize,
    spilled: Vec<File>,
}

impl<'a> Tally<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, held: FxHashMap::default(), loose: Vec::new(), most_held: MOST_HELD, spilled: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, key: Key, total: Total) -> io::Result<()> {
        if let Some(sum) = self.held.get_mut(&key) {
            *sum = sum.plus(total);
            return Ok(());
        } else if self.held.len() >= MOST_KEYS_OF_POINTS && total == Total::POINT {
            self.loose.push(ordinal(key));
        } else {
            self.held.insert(key, total);
        }
        if self.held.len() + self.loose.len() / POINTS_TO_A_TOTAL >= self.most_held { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> io::Result<()> {
        const MOST_OPEN: usize = 64;
        let mut file = tempfile::tempfile_in(self.folder)?;
        if self.spilled.len() == MOST_OPEN { self.finish(&mut file) } else { self.write_held(&mut file) }?;
        file.rewind().map(|()| self.spilled.push(file))
    }

    fn write_held(&mut self, output: &mut impl Write) -> io::Result<()> {
        let (mut records, mut writer) = (Vec::from_iter(self.held.drain()), Writer::new(output));
        records.sort_unstable_by_key(|(key, _)| *key);
        self.loose.sort_unstable();
        let mut records = records.into_iter().peekable();
        for point in self.loose.drain(..).map(key_of) {
            while let Some(record) = records.next_if(|(key, _)| *key <= point) {
                writer.add(record)?;
            }
            writer.add((point, Total::POINT))?;
        }
        records.try_for_each(|record| writer.add(record)).and_then(|()| writer.finish())
    }

    /// Writes all as one run.
    pub fn finish(&mut self, output: &mut impl Write) -> io::Result<()> {
        if self.spilled.is_empty() {
            return self.write_held(output);
        }
        let mut last = Vec::new();
        self.write_held(&mut last)?;
        let spilled = self.spilled.drain(..).map(|file| Box::new(file) as Box<dyn Read>);
        merge(spilled.chain([Box::new(&last[..]) as _]).collect(), output)
    }
}

/// Its last 32 bits are free.
fn ordinal((group, period): Key) -> u128 {
    u128::from(group) << 64 | u128::from((period ^ i32::MIN) as u32) << 32
}

fn key_of(ordinal: u128) -> Key {
    ((ordinal >> 64) as u64, (ordinal >> 32) as i32 ^ i32::MIN)
}

/// Adds up runs. Equal keys are added in the order of the runs, so sums come out the same each time.
pub(super) fn merge(runs: Vec<impl Read>, output: &mut impl Write) -> io::Result<()> {
    let (mut runs, mut writer) = (Vec::from_iter(runs.into_iter().map(Run::new)), Writer::new(output));
    let (mut heads, mut totals) = (BinaryHeap::new(), vec![Total::NONE; runs.len()]);
    for (index, run) in runs.iter_mut().enumerate() {
        if let Some((key, total)) = run.record()? {
            totals[index] = total;
            heads.push(Reverse(ordinal(key) | index as u128));
        }
    }
    while let Some(mut head) = heads.peek_mut() {
        let index = head.0 as u32 as usize;
        writer.add((key_of(head.0), totals[index]))?;
        match runs[index].record()? {
            Some((key, total)) => (head.0, totals[index]) = (ordinal(key) | index as u128, total),
            None => _ = PeekMut::pop(head),
        }
    }
    writer.finish()
}

/// Adds up a run of tiles into one of their parents.
pub(super) fn coarsen(children: impl Read, output: &mut impl Write) -> io::Result<()> {
    let (mut children, mut writer, mut family) = (Run::new(children), Writer::new(output), Vec::<Record>::new());
    loop {
        let next = children.record()?.map(|((tile, period), total)| ((tile >> 2, period), total));
        if family.first().map(|((parent, _), _)| *parent) != next.map(|((parent, _), _)| parent) {
            family.sort_by_key(|((_, period), _)| *period);
            family.drain(..).try_for_each(|record| writer.add(record))?;
        }
        let Some(record) = next else { return writer.finish() };
        family.push(record);
    }
}

/// A record is three varints: the step from the last group, one more than the period or 0 for none, and twice the count, plus
/// one if the sum, the least and the most follow.
struct Writer<'a, W> {
    output: &'a mut W,
    bytes: Vec<u8>,
    last: u64,
    /// More may be added to it.
    open: Option<Record>,
}

impl<'a, W: Write> Writer<'a, W> {
    fn new(output: &'a mut W) -> Self {
        Self { output, bytes: Vec::new(), last: 0, open: None }
    }

    /// Keys must come in order.
    #[inline]
    fn add(&mut self, record: Record) -> io::Result<()> {
        match &mut self.open {
            Some((key, sum)) if *key == record.0 => *sum = sum.plus(record.1),
            open => open.replace(record).into_iter().for_each(|whole| self.encode(whole)),
        }
        if self.bytes.len() >= BUFFER_BYTES {
            self.output.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    #[inline]
    fn encode(&mut self, ((group, period), Total { count, sum, least, most }): Record) {
        let has_values = least <= most;
        varint::put(&mut self.bytes, group - std::mem::replace(&mut self.last, group));
        varint::put(&mut self.bytes, if period == UNDATED { 0 } else { u64::from(period as u32) + 1 });
        varint::put(&mut self.bytes, 2 * count + u64::from(has_values));
        if has_values {
            self.bytes.extend([sum, least, most].map(f64::to_le_bytes).as_flattened());
        }
    }

    fn finish(mut self) -> io::Result<()> {
        self.open.take().into_iter().for_each(|last| self.encode(last));
        self.output.write_all(&self.bytes)
    }
}

/// Reads records back, in the order of their keys.
pub(super) struct Run<R> {
    input: R,
    bytes: Vec<u8>,
    /// How many of those have been read.
    used: usize,
    last: u64,
}

impl<R: Read> Run<R> {
    pub fn new(input: R) -> Self {
        Self { input, bytes: Vec::new(), used: 0, last: 0 }
    }

    #[inline]
    pub fn record(&mut self) -> io::Result<Option<Record>> {
        if self.bytes.len() - self.used < LONGEST_RECORD {
            self.refill()?;
        }
        if self.used == self.bytes.len() {
            return Ok(None);
        }
        self.decode().map(Some).ok_or_else(|| io::ErrorKind::InvalidData.into())
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        self.bytes.drain(..std::mem::take(&mut self.used));
        self.input.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut self.bytes).map(drop)
    }

    #[inline]
    fn decode(&mut self) -> Option<Record> {
        let rest = &mut &self.bytes[self.used..];
        let (step, period, count) = (varint::take(rest)?, varint::take(rest)?, varint::take(rest)?);
        let mut total = Total { count: count / 2, ..Total::NONE };
        if count % 2 == 1 {
            let mut value = || Some(f64::from_le_bytes(*rest.split_off(..8)?.first_chunk()?));
            (total.sum, total.least, total.most) = (value()?, value()?, value()?);
        }
        (self.last, self.used) = (self.last.checked_add(step)?, self.bytes.len() - rest.len());
        Some(((self.last, period.checked_sub(1).map_or(UNDATED, |bits| bits as i32)), total))
    }
}

impl<R: Read> Iterator for Run<R> {
    type Item = io::Result<Record>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.record().transpose()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn totals_come_out_the_same_however_often_they_are_spilled() {
        let folder = tempfile::tempdir().unwrap();
        for (most_held, many) in [(1, 1), (7, 1), (MOST_KEYS_OF_POINTS + 100, 20), (MOST_HELD, 20)] {
            let (mut tally, mut expected) = (Tally { most_held, ..Tally::new(folder.path()) }, BTreeMap::new());
            let (mut random, mut run) = (fastrand::Rng::with_seed(1), Vec::new());
            for _ in 0..600 * many {
                let group = random.choice([0, 300, 1 << 40, OUTSIDE - 99]).unwrap() + random.u64(..5 * many);
                let key = (group, random.choice((-9..9).chain([19_000, UNDATED]).collect::<Vec<_>>()).unwrap());
                let total =
                    if random.u8(..4) > 0 { Total::POINT } else { Total::of(&[random.i8(..).into(), f64::NAN]) };
                tally.add(key, total).unwrap();
                expected.entry(key).and_modify(|sum: &mut Total| *sum = sum.plus(total)).or_insert(total);
            }
            tally.finish(&mut run).unwrap();
            assert_eq!(Vec::from_iter(Run::new(&run[..]).map(Result::unwrap)), Vec::from_iter(expected));
        }
    }
}
