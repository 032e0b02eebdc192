//! Bounds that real files stay far below, so that a corrupt one is refused before it fills memory.

/// Records in one layer that is read whole.
const RECORDS: u32 = 2_000_000_000;

/// Damaged records in one layer, beyond which the file as a whole is taken to be wrong.
pub const DAMAGED_RECORDS: usize = 1_000_000;

/// Depth of geometry collections within each other.
pub const GEOMETRY_NESTING: usize = 32;

/// Degrees of longitude either way. An unwrapped satellite track may circle the globe a few hundred times.
pub const LONGITUDE: f64 = 100_000.0;

/// Bytes of a quoted cell with several lines, in a table that is cut into chunks.
pub const QUOTED_LINES_BYTES: u64 = 1 << 20;

/// How many times its own size compressed data may expand to. Deflate reaches about 1,000 on a run of zeros.
const EXPANSION: u64 = 250;

/// Bytes that any data may expand to, however small.
const FREE_EXPANSION: u64 = 64 << 20;

pub fn check_records(records: u64) -> Result<(), String> {
    if records > RECORDS.into() {
        return Err(format!("it has more than the limit of {RECORDS} records; split it"));
    }
    Ok(())
}

/// Bytes that `packed` bytes may expand to.
pub fn expanded_bytes(packed: u64) -> u64 {
    packed.saturating_mul(EXPANSION).max(FREE_EXPANSION)
}

/// The cause given when [`expanded_bytes`] is passed.
pub fn expands_too_far() -> String {
    format!("it expands beyond the limit of {EXPANSION} times its size; if it is sound, unpack or convert it first")
}

/// The cause given when [`GEOMETRY_NESTING`] is passed.
pub fn nested_too_deep() -> String {
    format!("geometries are nested beyond the limit of {GEOMETRY_NESTING} levels")
}
