//! Where what a map function writes goes, and its results. A file grows as a draft, which a later run can go on with.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::form::Form;
use crate::error::{InFile, OnDisk};
use crate::job::quote_lines;
use crate::storage::unless_absent;
use crate::{Error, Result};

/// Where a stream goes.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Destination {
    /// It is dropped.
    #[default]
    Nowhere,
    /// As it comes or, in a job that has a ledger, at the end.
    Stdout,
    /// It appears whole, in place of any other.
    File(PathBuf),
}

/// What a job keeps besides its totals.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    /// What the map function writes.
    pub written: Destination,
    /// Each tile's result: as GeoJSON in a `.geojson` or `.json` file, and otherwise as lines of JSON.
    pub results: Destination,
    /// The record from which the job resumes. By default it is beside the first file above, and with no file there is none.
    pub ledger: Option<PathBuf>,
    /// Start again although the job could be resumed.
    pub restart: bool,
}

impl Destination {
    pub(super) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl Outputs {
    /// The whole of the error that ends a run once nothing reads its output.
    pub const UNREAD: &str = "the output's reader has closed it";

    pub(super) fn form(&self) -> Option<Form> {
        let extension = self.results.path().and_then(Path::extension).map(|extension| extension.to_ascii_lowercase());
        let is_geojson = extension.is_some_and(|extension| extension == "geojson" || extension == "json");
        (self.results != Destination::Nowhere).then_some(if is_geojson { Form::GeoJson } else { Form::Lines })
    }

    pub(super) fn ledger_path(&self) -> Option<PathBuf> {
        let first = self.written.path().or(self.results.path());
        self.ledger.clone().or_else(|| first.map(|path| path.with_added_extension("ledger")))
    }

    /// Refuses a name that promises another format, and what would destroy an input, another output, or something that is not a file.
    pub(super) fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        let is_json = |path: &&Path| {
            ["geojson", "json", "ndjson", "jsonl", "txt", ""].contains(&&*crate::storage::extension(path))
        };
        if let Some(path) = self.results.path().filter(|path| !is_json(path)) {
            let cause = "results are JSON; end the name in .geojson for a map, or .ndjson for lines";
            return Err(Error::Usage(format!("{}: {cause}", path.display())));
        }
        let (ledger, mut seen) = (self.ledger_path(), Vec::new());
        for path in [self.written.path(), self.results.path(), ledger.as_deref()].into_iter().flatten() {
            crate::storage::refuse_to_overwrite(path, inputs.iter().map(PathBuf::as_path))?;
            if path.exists() && !path.is_file() {
                return Err(Error::Usage(format!(
                    "{} is not a plain file; give a file's name, `-` or `none`",
                    path.display()
                )));
            }
            let folder = std::path::absolute(path).in_file(path)?.with_file_name("").canonicalize();
            let real = folder.map_err(|_| Error::file(path, "its folder does not exist; create it first"))?;
            let real = real.join(path.file_name().unwrap_or_default());
            if seen.contains(&real) {
                return Err(Error::Usage(format!("{} is named for two outputs; give each its own", path.display())));
            }
            seen.push(real);
        }
        Ok(())
    }
}

pub(super) fn cannot_write(cause: io::Error) -> Error {
    let is_unread = cause.kind() == io::ErrorKind::BrokenPipe;
    Error::System(if is_unread { Outputs::UNREAD.into() } else { format!("cannot write the output: {cause}") })
}

/// One of the two streams.
pub(super) struct Stream<'a> {
    destination: &'a Destination,
    is_geojson: bool,
    draft: Option<(PathBuf, File)>,
    /// Of what tasks have given.
    pub length: u64,
}

/// Both streams, and standard output, which they may share.
pub(super) struct Streams<'a> {
    pub both: [Stream<'a>; 2],
    stdout: Lines,
    /// Standard output also carries tasks.
    is_shared: bool,
}

/// Standard output, and whether it is in the middle of a line.
struct Lines(bool);

impl Write for Lines {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = bytes.last().map_or(self.0, |last| *last != b'\n');
        io::stdout().write_all(bytes).map(|()| bytes.len())
    }

    /// Ends the line, so that JSON that follows has its own.
    fn flush(&mut self) -> io::Result<()> {
        if self.0 { self.write_all(b"\n") } else { Ok(()) }
    }
}

/// The first feature's comma is written over with the last letter of this.
const GEOJSON_HEAD: &[u8] = b"{\"type\":\"FeatureCollection\",\"features\":[";

impl<'a> Streams<'a> {
    /// Opens any drafts as they are. Standard output waits in one too if it `is_shared` with tasks.
    pub fn open(outputs: &'a Outputs, is_shared: bool) -> Result<Self> {
        let ledger = outputs.ledger_path();
        let stream = |destination: &'a Destination, suffix: &str, is_geojson| {
            let beside = destination.path().or(ledger.as_deref().filter(|_| *destination == Destination::Stdout));
            let draft = beside.map(|path| {
                let name = OsString::from_iter([".".as_ref(), path.file_name().unwrap_or_default(), suffix.as_ref()]);
                let draft = path.with_file_name(name);
                let file = File::options().read(true).write(true).create(true).truncate(false).open(&draft);
                Ok::<_, Error>((draft, file.on_disk(path)?))
            });
            let draft = match draft.transpose()? {
                None if is_shared && *destination == Destination::Stdout => {
                    let (file, path) = tempfile::NamedTempFile::new().on_disk(&std::env::temp_dir())?.into_parts();
                    // Its name is only for messages, and goes at once.
                    Some((path.to_path_buf(), file))
                }
                draft => draft,
            };
            Ok::<_, Error>(Stream { destination, is_geojson, draft, length: 0 })
        };
        let written = stream(&outputs.written, ".written-draft", false)?;
        let results = stream(&outputs.results, ".results-draft", outputs.form() == Some(Form::GeoJson))?;
        Ok(Self { both: [written, results], stdout: Lines(false), is_shared })
    }

    /// Whether the drafts hold as much as a ledger says.
    pub fn reach(&self, lengths: [u64; 2]) -> bool {
        self.both.iter().zip(lengths).all(|(stream, length)| {
            let size = |(_, file): &(_, File)| file.metadata().map_or(0, |file| file.len());
            length == 0 || stream.draft.as_ref().is_none_or(|draft| size(draft) >= stream.start() + length)
        })
    }

    /// Cuts off what was written after the ledger's last record.
    pub fn rewind(&mut self, lengths: [u64; 2]) -> Result<()> {
        for (stream, length) in self.both.iter_mut().zip(lengths) {
            stream.length = length;
            let end = stream.start() + length;
            if let Some((path, file)) = &mut stream.draft {
                file.set_len(end).and_then(|()| file.seek(SeekFrom::End(0))).on_disk(path)?;
            }
        }
        Ok(())
    }

    pub fn append(&mut self, parts: [&[u8]; 2]) -> Result<()> {
        for (index, (stream, bytes)) in self.both.iter_mut().zip(parts).enumerate() {
            match (&mut stream.draft, stream.destination) {
                (Some((path, file)), _) => file.write_all(bytes).on_disk(path)?,
                (None, Destination::Stdout) if !bytes.is_empty() => {
                    let begun = if index == 0 { Ok(()) } else { self.stdout.flush() };
                    begun.and_then(|()| self.stdout.write_all(bytes)).map_err(cannot_write)?;
                }
                _ => {}
            }
            stream.length += bytes.len() as u64;
        }
        Ok(())
    }

    /// Puts each draft where it belongs.
    pub fn finish(mut self) -> Result<()> {
        for Stream { destination, is_geojson, draft, length } in self.both {
            let Some((path, mut file)) = draft else { continue };
            if is_geojson {
                let end = GEOJSON_HEAD.len() as u64 + length.saturating_sub(1);
                for (at, bytes) in [(0, GEOJSON_HEAD), (end, b"\n]}\n")] {
                    file.seek(SeekFrom::Start(at)).and_then(|_| file.write_all(bytes)).on_disk(&path)?;
                }
            }
            if let Some(destination) = destination.path() {
                drop(file);
                std::fs::rename(&path, destination).in_file(destination)?;
            } else {
                let printed = file.rewind().and_then(|()| match self.is_shared {
                    true => quote_lines(BufReader::new(&file), &mut self.stdout),
                    false => io::copy(&mut file, &mut self.stdout).map(drop),
                });
                printed.and_then(|()| self.stdout.flush()).map_err(cannot_write)?;
                drop(file);
                unless_absent(std::fs::remove_file(&path)).in_file(&path)?;
            }
        }
        self.stdout.flush().map_err(cannot_write)
    }

    pub fn discard(self) {
        for (path, file) in self.both.into_iter().filter_map(|stream| stream.draft) {
            drop(file);
            _ = std::fs::remove_file(path);
        }
    }
}

impl Stream<'_> {
    /// Where in the draft its first byte is.
    fn start(&self) -> u64 {
        if self.is_geojson { GEOJSON_HEAD.len() as u64 - 1 } else { 0 }
    }
}
