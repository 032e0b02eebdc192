//! Where bytes are kept: in a folder, at `s3://BUCKET/KEY` or on the web. Knows nothing of formats.

pub(crate) mod bytes;
mod destination;
mod folder;
#[cfg(feature = "http")]
pub mod http;
mod names;
#[cfg(feature = "cluster")]
pub(crate) mod network;
pub(crate) mod object;
#[cfg(feature = "cluster")]
mod s3;
mod sidecars;
mod url;
#[cfg(feature = "http")]
mod web;
mod whole_file;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use self::bytes::ByteSource;
pub use self::destination::Destination;
pub use self::names::{absolute, is_object};
pub(crate) use self::names::{extension, file_and_layer, folder_of, is_remote, shown, url_of, within};
pub(crate) use self::sidecars::sidecars;
pub(crate) use self::url::SECRET_URLS;
pub use self::url::Url;
pub(crate) use self::whole_file::{Output, WholeFile, draft_in};
pub use self::whole_file::{refuse_to_overwrite, remove_drafts, write_whole};
use crate::error::{InFile, OnDisk};
use crate::{Error, Result};

const SCHEME: &str = "s3://";
/// So that a broken connection loses little.
pub(crate) const MOST_REQUESTED_BYTES: usize = 16 << 20;

/// Whole files, each of which appears at once.
pub(crate) trait Storage: Sync {
    /// Nothing if there is no such file.
    fn find(&self, path: &Path) -> Result<Option<Entry>>;

    /// Whether there is such a file, as far as this user can tell.
    fn has(&self, path: &Path) -> Result<bool>;

    /// Those of some files that exist and are not empty. They are in one folder, and their names begin alike.
    fn among(&self, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>>;

    /// Exactly that range.
    fn read(&self, path: &Path, range: Range<u64>) -> Result<Vec<u8>>;

    /// The same, but where the store can tell, it is an error if the file is no longer that [`Entry::version`].
    fn read_version(&self, path: &Path, range: Range<u64>, _version: &str) -> Result<Vec<u8>> {
        self.read(path, range)
    }

    /// Adds or replaces files, in folders that exist.
    fn write(&self, files: &[(PathBuf, &[u8])]) -> Result<()>;

    /// Adds or replaces a file of any size with one of this machine's.
    fn upload(&self, source: &Path, path: &Path) -> Result<()> {
        self.write(&[(path.into(), &std::fs::read(source).in_file(source)?)])
    }

    /// Passes on each file beneath a folder, with its name from there, until `take` returns false.
    fn list(&self, folder: &Path, take: &mut dyn FnMut(&str, u64) -> Result<bool>) -> Result<()>;

    /// What is not there is no error.
    fn remove(&self, paths: &[PathBuf]) -> Result<()>;

    /// With those above it. A bucket needs none.
    fn make_folder(&self, _folder: &Path) -> Result<()> {
        Ok(())
    }

    /// With all that it holds.
    fn remove_folder(&self, folder: &Path) -> Result<()> {
        self.remove_if(folder, &|_| true)
    }

    /// Removes the files beneath a folder whose names pass a test.
    fn remove_if(&self, folder: &Path, is_unwanted: &dyn Fn(&str) -> bool) -> Result<()> {
        let mut unwanted = Vec::new();
        self.list(folder, &mut |name, _| {
            unwanted.extend(is_unwanted(name).then(|| folder.join(name)));
            if unwanted.len() >= 20_000 {
                self.remove(&std::mem::take(&mut unwanted))?;
            }
            Ok(true)
        })?;
        self.remove(&unwanted)
    }
}

/// What is known of a file without reading it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub bytes: u64,
    /// It changes when the file does.
    pub version: String,
}

/// Where a path leads.
pub(crate) fn of(path: &Path) -> Result<&'static dyn Storage> {
    match is_object(path) {
        #[cfg(feature = "http")]
        false if is_remote(path) => Ok(&web::Web),
        #[cfg(not(feature = "http"))]
        false if is_remote(path) => Err(Error::file(path, "this build cannot fetch; build with the feature `http`")),
        false => Ok(&folder::Folders),
        #[cfg(feature = "cluster")]
        true => Ok(&s3::Buckets),
        #[cfg(not(feature = "cluster"))]
        true => Err(Error::file(path, "this build of Terrella cannot reach S3; build it with the `cluster` feature")),
    }
}

/// A file that must exist.
pub(crate) fn entry(path: &Path) -> Result<Entry> {
    of(path)?.find(path)?.ok_or_else(|| Error::file(path, "there is no such file; check its name"))
}

/// Text that changes when a file does.
pub(crate) fn stamp(path: &Path) -> Result<String> {
    if is_remote(path) {
        return entry(path).map(|entry| format!("{} bytes as {}", entry.bytes, entry.version));
    }
    let metadata = path.metadata().in_file(path)?;
    Ok(format!("{} bytes at {}", metadata.len(), seconds(metadata.modified().in_file(path)?)))
}

pub(crate) fn seconds(time: SystemTime) -> String {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_else(|before| before.duration());
    format!("{}.{:09}", since.as_secs(), since.subsec_nanos())
}

/// The first of some files that exists.
pub(crate) fn first_of(paths: impl IntoIterator<Item = PathBuf>) -> Result<Option<PathBuf>> {
    let found =
        |path: PathBuf| of(&path).and_then(|storage| storage.has(&path)).map(|has| has.then_some(path)).transpose();
    paths.into_iter().find_map(found).transpose()
}

/// The file whose name differs from another's in its extension, which may be in lower or upper case.
pub(crate) fn beside(path: &Path, extension: &str) -> Result<Option<PathBuf>> {
    first_of([extension.to_lowercase(), extension.to_uppercase()].map(|extension| path.with_extension(extension)))
}

/// Writes a file whole or not at all, and gives its length. Until then it is hidden, and its name ends alike.
pub(crate) fn write_with(path: &Path, fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<u64> {
    let folder = scratch_for(path.parent().unwrap_or(path));
    let draft = draft_in(&folder, &format!(".{}", extension(path))).on_disk(&folder)?;
    let mut output = BufWriter::with_capacity(1 << 16, draft.as_file());
    fill(&mut output)?;
    let file = output.into_inner().map_err(io::IntoInnerError::into_error);
    let length = file.and_then(File::metadata).on_disk(&folder)?.len();
    match is_object(path) {
        true => of(path)?.upload(draft.path(), path),
        false => draft.persist(path).map(drop).map_err(|failure| failure.error).on_disk(&folder),
    }
    .map(|()| length)
}

/// Copies a file, whole or not at all, wherever either end is.
pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    let (source, mut copy) = (ByteSource::open(from).in_file(from)?, WholeFile::create(to)?);
    io::copy(&mut source.reader(0..source.len()), copy.file()).on_disk(to)?;
    copy.commit()
}

/// Opens a file, or a temporary copy of an object.
pub(crate) fn open(path: &Path) -> Result<File> {
    if !is_object(path) {
        return File::open(path).in_file(path);
    }
    let (bytes, folder) = (entry(path)?.bytes, scratch_for(path));
    let mut copy = tempfile::tempfile().on_disk(&folder)?;
    for start in (0..bytes).step_by(MOST_REQUESTED_BYTES) {
        copy.write_all(&of(path)?.read(path, start..bytes.min(start + MOST_REQUESTED_BYTES as u64))?)
            .on_disk(&folder)?;
    }
    copy.rewind().on_disk(&folder).map(|()| copy)
}

/// A folder, or for one in a bucket, this machine's temporary folder.
pub(crate) fn scratch_for(folder: &Path) -> PathBuf {
    if is_object(folder) { std::env::temp_dir() } else { folder.into() }
}

/// What is not there is no error.
pub(crate) fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// A folder of this user's for what must outlast a run and has no output to sit beside.
pub(crate) fn cache_folder() -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
    let caches = caches.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let folder =
        caches.ok_or_else(|| Error::System("there is no home folder; set XDG_CACHE_HOME".into()))?.join("terrella");
    let mut builder = std::fs::DirBuilder::new();
    // It holds copies of what only this user's keys may read.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&folder).in_file(&folder).map(|()| folder)
}

/// A variable that is set, without the line end that a file of secrets leaves on it.
#[cfg(feature = "cluster")]
pub(crate) fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim_end_matches(['\r', '\n']).to_owned()).filter(|value| !value.is_empty())
}
