//! Bounds the work of queries on an SQLite file, whose tables may be views that never end.

use rusqlite::{Connection, Error, ErrorCode};

/// Reading a whole table takes under one step of SQLite's machine for each of its bytes.
const STEPS_PER_BYTE: u64 = 100;
const FEWEST_STEPS: u64 = 30_000_000;
const STEPS_PER_CHECK: u16 = 10_000;

/// Interrupts the queries that follow once they have done far more than a file of this size calls for.
pub(super) fn limit_work(database: &mut Connection, file_bytes: u64) -> rusqlite::Result<()> {
    let mut checks = file_bytes.saturating_mul(STEPS_PER_BYTE).max(FEWEST_STEPS) / u64::from(STEPS_PER_CHECK);
    let is_spent = move || {
        checks = checks.saturating_sub(1);
        checks == 0
    };
    database.progress_handler(STEPS_PER_CHECK.into(), Some(is_spent))
}

/// SQLite's own words, unless it was [`limit_work`] that stopped it.
pub(super) fn cause(error: &Error) -> String {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => "a view takes far more work than the file's size allows".into(),
        _ => error.to_string(),
    }
}
