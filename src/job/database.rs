//! SQLite files that hold work in progress, and the failures of the disk beneath them.

use std::io;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

use crate::{Error, Result};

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

/// Blames a failure to write on a file, or on the disk if that would fail every other task too.
pub(crate) trait OnDisk<T> {
    fn on_disk(self, path: &Path) -> Result<T>;
}

impl<T> OnDisk<T> for io::Result<T> {
    fn on_disk(self, path: &Path) -> Result<T> {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        self.map_err(|cause| match cause.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => no_room(path, cause),
            _ => Error::file(path, cause),
        })
    }
}

impl<T> OnDisk<T> for rusqlite::Result<T> {
    fn on_disk(self, path: &Path) -> Result<T> {
        self.map_err(|cause| match cause.sqlite_error_code() {
            // SQLite reports a spent quota as any other failure of the disk.
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => no_room(path, cause),
            Some(ErrorCode::DatabaseBusy) => Error::file(path, "another run is using it; wait for that or stop it"),
            Some(ErrorCode::CannotOpen) => {
                Error::file(path, "it cannot be opened or made; check that its folder exists and can be written in")
            }
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Error::file(
                path,
                format!("it is damaged, or is not Terrella's ({cause}); move it away and start again"),
            ),
            _ => Error::file(path, cause),
        })
    }
}

fn no_room(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::System(format!(
        "{}: there is no room to write it ({cause}); free some space, and the same command will resume",
        path.display()
    ))
}
