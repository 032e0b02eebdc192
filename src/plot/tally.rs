//! Enough of a level's values to choose their colours by. It is the same in whatever order they come.

use glam::UVec2;
use serde::{Deserialize, Serialize};

const SAMPLE: usize = 8192;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    /// The values whose pixels have the least hashes, among some others.
    sample: Vec<(u64, f64)>,
    /// No greater hash can be among those.
    greatest_hash: Option<u64>,
    extremes: Option<[f64; 2]>,
}

impl Tally {
    pub fn add(&mut self, pixel: UVec2, value: f64) {
        self.offer(xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&pixel)), value);
        self.stretch([value; 2]);
    }

    pub fn merge(&mut self, other: &Self) {
        other.sample.iter().for_each(|&(hash, value)| self.offer(hash, value));
        other.extremes.inspect(|&extremes| self.stretch(extremes));
    }

    fn stretch(&mut self, extremes @ [low, high]: [f64; 2]) {
        let [least, most] = self.extremes.unwrap_or(extremes);
        self.extremes = Some([least.min(low), most.max(high)]);
    }

    fn offer(&mut self, hash: u64, value: f64) {
        if self.greatest_hash.is_none_or(|greatest| hash <= greatest) {
            self.sample.push((hash, value));
            if self.sample.len() == 2 * SAMPLE {
                *self = std::mem::take(self).trimmed();
            }
        }
    }

    pub fn trimmed(mut self) -> Self {
        if self.sample.len() > SAMPLE {
            self.greatest_hash = Some(self.sample.select_nth_unstable_by_key(SAMPLE - 1, |(hash, _)| *hash).1.0);
            self.sample.truncate(SAMPLE);
        }
        self
    }

    /// A fair sample, with the least and the greatest value.
    pub fn values(&self) -> Vec<f64> {
        let mut values: Vec<_> = self.clone().trimmed().sample.into_iter().map(|(_, value)| value).collect();
        values.extend(Vec::from_iter(self.extremes.into_iter().flatten().filter(|extreme| !values.contains(extreme))));
        values
    }
}
