//! The one error type.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

/// A result whose error is a Terrella [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, worded for the person who has to mend it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call is wrong: an option, a name or a combination of them.
    #[error("{0}")]
    Usage(String),
    /// A file cannot be read, understood or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file at fault.
        path: PathBuf,
        /// The place in the file, the cause, and what to do.
        cause: String,
    },
    /// A table is sound, but has no columns that say where its rows are.
    #[error("{}: {cause}", path.display())]
    NoCoordinates {
        /// The table's file.
        path: PathBuf,
        /// The columns that it has, and what to do.
        cause: String,
    },
    /// There is no usable adapter, or the device failed.
    #[error("{0}")]
    Gpu(String),
    /// Something else that the machine must provide, such as ffmpeg or a display, is missing or failed.
    #[error("{0}")]
    System(String),
}

impl Error {
    pub(crate) fn file(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::File { path: crate::storage::shown(path.as_ref()), cause: cause.to_string() }
    }
}

/// Blames a failure on a file.
pub(crate) trait InFile<T> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::file(path, cause))
    }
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

fn no_room(path: &Path, cause: impl Display) -> Error {
    Error::System(format!(
        "{}: there is no room to write it ({cause}); free some space, and the same command will resume",
        path.display()
    ))
}

/// `"; did you mean NAME?"` for the known name nearest to a mistyped one, or nothing.
pub(crate) fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or_else(String::new, |(_, name)| format!("; did you mean `{name}`?"))
}
