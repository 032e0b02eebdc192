//! Totals in sorted files, so that any number of them can be added up in little memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

/// The group of what is in no region. It comes last.
pub(super) const OUTSIDE: u64 = u64::MAX;
/// The period of what has no date. It comes last.
pub(super) const UNDATED: i32 = i32::MAX;

const MOST_HELD: usize = 400_000;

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
        let totals = values.iter().filter(|value| !value.is_nan());
        totals.map(|&value| Self { count: 1, sum: value, least: value, most: value }).fold(Self::NONE, Self::plus)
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
    most_held: usize,
    spilled: Vec<File>,
}

impl<'a> Tally<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, held: FxHashMap::default(), most_held: MOST_HELD, spilled: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, key: Key, total: Total) -> io::Result<()> {
        self.held.entry(key).and_modify(|sum| *sum = sum.plus(total)).or_insert(total);
        if self.held.len() >= self.most_held { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> io::Result<()> {
        const MOST_OPEN: usize = 64;
        let mut output = BufWriter::new(tempfile::tempfile_in(self.folder)?);
        if self.spilled.len() == MOST_OPEN {
            self.finish(&mut output)?
        } else {
            self.write_held(&mut output)?
        }
        let mut file = output.into_inner()?;
        file.rewind().map(|()| self.spilled.push(file))
    }

    fn write_held(&mut self, output: &mut impl Write) -> io::Result<()> {
        let (mut records, mut writer) = (Vec::from_iter(self.held.drain()), Writer { output, last: 0 });
        records.sort_unstable_by_key(|(key, _)| *key);
        records.into_iter().try_for_each(|record| writer.write(record))
    }

    /// Writes all as one run.
    pub fn finish(&mut self, output: &mut impl Write) -> io::Result<()> {
        let mut last = Vec::new();
        self.write_held(&mut last)?;
        let spilled = self.spilled.drain(..).map(|file| Box::new(file) as Box<dyn Read>);
        merge(spilled.chain([Box::new(&last[..]) as _]).collect(), 0, output)
    }
}

/// Adds up runs. The last `shift` bits of each group are dropped: two give a tile's parent.
///
/// Equal keys are added in the order of the runs, so sums come out the same each time.
pub(super) fn merge(runs: Vec<impl Read>, shift: u32, output: &mut impl Write) -> io::Result<()> {
    let (mut runs, mut writer) = (Vec::from_iter(runs.into_iter().map(Run::new)), Writer { output, last: 0 });
    let (mut heads, mut totals) = (BinaryHeap::new(), vec![Total::NONE; runs.len()]);
    let mut group: Vec<Record> = Vec::new();
    let mut due = Vec::from_iter(0..runs.len());
    loop {
        while let Some(run) = due.pop() {
            if let Some((key, total)) = runs[run].next().transpose()? {
                totals[run] = total;
                heads.push(Reverse((key, run)));
            }
        }
        let next = heads.pop().map(|Reverse(((own, period), run))| (((own >> shift, period), totals[run]), run));
        if group.first().map(|((own, _), _)| *own) != next.map(|(((own, _), _), _)| own) {
            group.sort_by_key(|(key, _)| *key);
            for alike in group.chunk_by(|a, b| a.0 == b.0) {
                writer.write((alike[0].0, alike.iter().fold(Total::NONE, |sum, (_, total)| sum.plus(*total))))?;
            }
            group.clear();
        }
        let Some((record, run)) = next else { return Ok(()) };
        group.push(record);
        due.push(run);
    }
}

/// A record is three varints: the step from the last group, the period, and twice the count, plus one if the sum, the
/// least and the most follow.
struct Writer<'a, W> {
    output: &'a mut W,
    last: u64,
}

impl<W: Write> Writer<'_, W> {
    fn write(&mut self, ((group, period), Total { count, sum, least, most }): Record) -> io::Result<()> {
        let (has_values, mut bytes, mut length) = (least <= most, [0; 30], 0);
        for mut number in [group - self.last, (period as u32).into(), 2 * count + u64::from(has_values)] {
            while number >= 0x80 {
                (bytes[length], length, number) = (number as u8 | 0x80, length + 1, number >> 7);
            }
            (bytes[length], length) = (number as u8, length + 1);
        }
        self.last = group;
        self.output.write_all(&bytes[..length])?;
        if has_values { self.output.write_all([sum, least, most].map(f64::to_le_bytes).as_flattened()) } else { Ok(()) }
    }
}

/// Reads records back, in the order of their keys.
pub(super) struct Run<R> {
    input: BufReader<R>,
    last: u64,
}

impl<R: Read> Run<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(1 << 16, input), last: 0 }
    }

    fn varint(&mut self) -> io::Result<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let mut byte = [0];
            self.input.read_exact(&mut byte)?;
            number |= u64::from(byte[0] & 0x7f) << shift;
            if byte[0] < 0x80 {
                return Ok(number);
            }
        }
        Err(io::ErrorKind::InvalidData.into())
    }

    fn record(&mut self) -> io::Result<Option<Record>> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (step, period, count) = (self.varint()?, self.varint()?, self.varint()?);
        self.last = self.last.checked_add(step).ok_or(io::ErrorKind::InvalidData)?;
        let mut total = Total { count: count / 2, ..Total::NONE };
        if count % 2 == 1 {
            let mut bytes = [[0; 8]; 3];
            self.input.read_exact(bytes.as_flattened_mut())?;
            [total.sum, total.least, total.most] = bytes.map(f64::from_le_bytes);
        }
        Ok(Some(((self.last, period as i32), total)))
    }
}

impl<R: Read> Iterator for Run<R> {
    type Item = io::Result<Record>;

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
        for most_held in [1, 7, MOST_HELD] {
            let (mut tally, mut expected) = (Tally { most_held, ..Tally::new(folder.path()) }, BTreeMap::new());
            let (mut random, mut run) = (fastrand::Rng::with_seed(1), Vec::new());
            for _ in 0..600 {
                let key = (
                    random.choice([0, 1, 300, 1 << 40, OUTSIDE]).unwrap(),
                    random.choice([-9, 0, 19_000, UNDATED]).unwrap(),
                );
                let total = if key.0 == 1 { Total::POINT } else { Total::of(&[random.i8(..).into(), f64::NAN]) };
                tally.add(key, total).unwrap();
                expected.entry(key).and_modify(|sum: &mut Total| *sum = sum.plus(total)).or_insert(total);
            }
            tally.finish(&mut run).unwrap();
            assert_eq!(Vec::from_iter(Run::new(&run[..]).map(Result::unwrap)), Vec::from_iter(expected));
        }
    }
}
