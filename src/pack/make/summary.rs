//! What became of the records.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// How a packing went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Of all inputs together.
    #[serde(flatten)]
    pub records: Tally,
    /// In the order given.
    pub sources: Vec<SourceSummary>,
    /// Of all levels.
    pub cells: u64,
    /// The size of the pack.
    pub bytes: u64,
    /// The file that lists the rejected records, if there are any.
    pub rejects: Option<PathBuf>,
}

/// What became of one input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceSummary {
    /// As it was named.
    pub source: String,
    /// Its records.
    #[serde(flatten)]
    pub records: Tally,
    /// The place and cause of the first that was rejected for a fault of its own.
    pub first_fault: Option<String>,
    /// What the user should be told about how it was read.
    pub note: Option<String>,
}

/// Numbers of records. Each that is read is either packed or rejected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Sound or not.
    pub read: u64,
    /// Those that are in the pack.
    pub packed: u64,
    /// Those that are in the rejects file.
    pub rejected: u64,
    /// Of the rejected, those that repeat the key of an earlier one.
    pub repeats: u64,
    /// Of the packed, those that have no key to be merged by.
    pub keyless: u64,
    /// Those whose geometry was mended.
    pub repaired: u64,
    /// How they were. One may count under several heads.
    pub repairs: Repairs,
}

/// How many records had each fault that can be mended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repairs {
    /// Rings that cross themselves or each other.
    pub self_intersections: u64,
    /// Vertices that a ring goes out to and comes straight back from.
    pub spikes: u64,
    /// The same position twice running.
    pub duplicate_points: u64,
    /// Rings that do not end where they begin.
    pub open_rings: u64,
    /// Rings with no area or lines with no length, in a feature that has other parts.
    pub empty_parts: u64,
}

impl Tally {
    pub(super) fn add(&mut self, other: Self) {
        self.read += other.read;
        self.packed += other.packed;
        self.rejected += other.rejected;
        self.repeats += other.repeats;
        self.keyless += other.keyless;
        self.repaired += other.repaired;
        self.repairs.self_intersections += other.repairs.self_intersections;
        self.repairs.spikes += other.repairs.spikes;
        self.repairs.duplicate_points += other.repairs.duplicate_points;
        self.repairs.open_rings += other.repairs.open_rings;
        self.repairs.empty_parts += other.repairs.empty_parts;
    }
}
