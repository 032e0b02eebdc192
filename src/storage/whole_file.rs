//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempPath;

use crate::error::{Error, InFile, Result};
use crate::locked::Locked;
use crate::storage::{self, folder_of};

/// Writes `bytes` to `path`, replacing what is there only once all of them are written.
pub fn write_whole(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut output = WholeFile::create(path.as_ref())?;
    output.file().write_all(bytes.as_ref()).in_file(&path)?;
    output.commit()
}

/// The hidden files that are being written.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes every file that is not yet whole. Call it before exiting on a signal, when nothing will be dropped.
pub fn remove_drafts() {
    DRAFTS.locked().drain(..).for_each(|draft| _ = std::fs::remove_file(draft));
}

/// A place in [`DRAFTS`].
struct Listed(PathBuf);

impl Listed {
    fn new(draft: &Path) -> Self {
        Self(DRAFTS.locked().push_mut(draft.into()).clone())
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        DRAFTS.locked().retain(|draft| *draft != self.0);
    }
}

/// Where encoders write.
pub(crate) type Output = BufWriter<File>;

/// A hidden file beside its destination, which is deleted on drop unless committed. An object's is temporary.
pub(crate) struct WholeFile {
    file: Output,
    draft: TempPath,
    destination: PathBuf,
    _listed: Listed,
}

impl WholeFile {
    pub fn create(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::file(path, "this is a folder; give the name of a file"));
        }
        let folder = storage::scratch_for(folder_of(path));
        let draft = draft_in(&folder, "").map_err(|error| {
            let folder = folder.display();
            match error.kind() {
                ErrorKind::NotFound => {
                    Error::file(path, format!("the folder {folder} does not exist; create it first"))
                }
                kind => Error::file(path, format!("cannot write in {folder} ({kind}); choose another folder")),
            }
        })?;
        let (file, draft) = draft.into_parts();
        let whole =
            Self { file: BufWriter::new(file), _listed: Listed::new(&draft), draft, destination: path.to_owned() };
        #[cfg(unix)]
        if let Ok(old) = path.metadata() {
            // Some file systems have no permissions to set.
            _ = whole.file.get_ref().set_permissions(old.permissions());
        }
        Ok(whole)
    }

    /// Lets only its user read it.
    pub fn keep_private(&self) -> Result<()> {
        #[cfg(unix)]
        self.file
            .get_ref()
            .set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))
            .in_file(&self.destination)?;
        Ok(())
    }

    pub fn file(&mut self) -> &mut Output {
        &mut self.file
    }

    /// Where the file is until it is committed.
    pub fn draft(&self) -> &Path {
        &self.draft
    }

    pub fn destination(&self) -> &Path {
        &self.destination
    }

    pub fn commit(self) -> Result<()> {
        self.file.into_inner().map_err(|failure| Error::file(&self.destination, failure.error()))?;
        if storage::is_object(&self.destination) {
            return storage::of(&self.destination)?.upload(&self.draft, &self.destination);
        }
        self.draft.persist(&self.destination).map_err(|failure| Error::file(&self.destination, failure.error))
    }
}

/// A hidden file whose name ends in `suffix`, which is deleted on drop unless persisted.
pub(crate) fn draft_in(folder: &Path, suffix: &str) -> std::io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    // The umask narrows this mode as for any new file; the default would be private to the user.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.prefix(".terrella-").suffix(suffix).tempfile_in(folder)
}

/// An error if `output` is one of `inputs`, by whatever path.
pub fn refuse_to_overwrite<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let real = |path: &Path| if storage::is_object(path) { Some(path.to_owned()) } else { path.canonicalize().ok() };
    let Some(output_is) = real(output) else { return Ok(()) };
    match inputs.into_iter().filter_map(real).any(|input| input == output_is) {
        true => Err(crate::Error::Usage(format!("{} is an input; write to another file", output.display()))),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_draft_leaves_the_old_file_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("map.txt");
        write_whole(&path, "old").unwrap();
        WholeFile::create(&path).unwrap().file().write_all(b"new").unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    #[cfg(unix)]
    fn a_private_file_stays_so_when_it_is_replaced() {
        use std::os::unix::fs::PermissionsExt;
        let old = tempfile::NamedTempFile::new().unwrap();
        write_whole(old.path(), "new").unwrap();
        assert_eq!(old.path().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    #[test]
    fn permissions_are_those_of_any_new_file() {
        let folder = tempfile::tempdir().unwrap();
        let [ours, plain] = ["ours", "plain"].map(|name| folder.path().join(name));
        write_whole(&ours, "").unwrap();
        std::fs::write(&plain, "").unwrap();
        assert_eq!(ours.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
    }
}
