//! Finds the records whose keys have been seen before. They are shuffled by key, as a repeat may lie in another cell.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Recipe;
use super::rejects::Rejects;
use super::work::{Draft, Name, Written};
use crate::Result;
use crate::pack::format::bytes::{Put, Reader};

/// The keys of a chunk, in buckets.
pub struct Keys {
    held: Vec<Vec<u8>>,
    pub spilled: Spilled,
}

/// For each bucket, where its keys have been written.
pub type Spilled = Vec<Vec<Range<u64>>>;

/// One chunk's keys of one bucket.
#[derive(Serialize, Deserialize)]
pub struct Share {
    pub source: usize,
    pub ranges: Vec<Range<u64>>,
}

/// For each chunk, its records that are repeats.
pub type Repeats = Vec<Vec<u64>>;

impl Keys {
    pub fn new(buckets: usize) -> Self {
        Self { held: vec![Vec::new(); buckets], spilled: vec![Vec::new(); buckets] }
    }

    pub fn add(&mut self, key: &str, record: u64, place: &str) {
        let bucket = xxh3_64(key.as_bytes()) % self.held.len() as u64;
        let bytes = &mut self.held[bucket as usize];
        bytes.put_bytes(key.as_bytes());
        bytes.put(record);
        bytes.put_bytes(place.as_bytes());
    }

    pub fn spill(&mut self, file: &mut Draft) -> Result<()> {
        let mut buckets = self.held.iter_mut().zip(&mut self.spilled);
        buckets.try_for_each(|(held, spilled)| file.append(&std::mem::take(held)).map(|range| spilled.push(range)))
    }
}

/// Of the records of one bucket that have the same key, all but the first are set aside.
pub fn find(recipe: &Recipe, bucket: usize, shares: &[Share]) -> Result<(Repeats, Written)> {
    let (work, field) = (&recipe.work, recipe.options.merge_by.as_deref().unwrap_or_default());
    let read = |(chunk, share): (usize, &Share)| {
        let parts = share.ranges.iter().map(|range| work.read(Name::Runs(chunk), range.clone()));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    };
    let keys: Vec<Vec<u8>> = shares.iter().enumerate().map(read).collect::<Result<_>>()?;
    let (mut firsts, mut repeats) = (FxHashMap::default(), Repeats::new());
    let mut rejects = Rejects::new(work.draft(Name::Repeats(bucket))?);
    for (share, keys) in shares.iter().zip(&keys) {
        let (source, mut reader, own) = (recipe.source(share.source)?.name, Reader(keys), repeats.push_mut(Vec::new()));
        while !reader.is_empty() {
            let (key, record, place) = next(&mut reader).ok_or_else(|| work.damaged())?;
            match firsts.entry(key) {
                Entry::Vacant(first) => _ = first.insert((source, place)),
                Entry::Occupied(first) => {
                    let (first_source, first_place) = first.get();
                    rejects.add([
                        source,
                        place,
                        &format!("it repeats {field} {key}, of {first_source}, {first_place}"),
                    ])?;
                    own.push(record);
                }
            }
        }
    }
    Ok((repeats, vec![rejects.commit()?]))
}

fn next<'a>(reader: &mut Reader<'a>) -> Option<(&'a str, u64, &'a str)> {
    Some((str::from_utf8(reader.bytes()?).ok()?, reader.number()?, str::from_utf8(reader.bytes()?).ok()?))
}
