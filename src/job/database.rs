//! SQLite files that hold work in progress.

use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;

/// Opens or creates a database that no other process can use until it is closed.
///
/// A commit survives the process at once. If the machine fails, the last few are lost but the file stays sound.
pub(crate) fn open(path: &Path) -> rusqlite::Result<Connection> {
    let database = Connection::open(plain(path))?;
    database.busy_timeout(Duration::ZERO)?;
    database.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL")?;
    Ok(database)
}

/// Makes a commit cost one append. It changes the file, so it waits until that is known to be ours.
pub(crate) fn write_ahead(database: &Connection) -> rusqlite::Result<()> {
    // Each checkpoint waits for the disk, so they are made rare.
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 16384")
}

/// SQLite would take a name that begins `file:` for a URI.
pub(crate) fn plain(path: &Path) -> std::path::PathBuf {
    Path::new(".").join(path)
}
