//! Where bytes come from: a file, standard input or a member of a zip archive, any of them gzipped.

use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use tempfile::TempPath;
use zip::ZipArchive;

use super::{Parsed, limits, text};
use crate::locked::Locked;
use crate::storage::bytes::{ByteSource, Span};
pub(super) use crate::storage::extension;
use crate::storage::{self, object};

pub type Bytes = Box<dyn Read + Send>;

/// The bytes that show the format of a file with no extension.
const HEAD_BYTES: u64 = 1024;

/// What errors call the file at `path`.
pub fn name(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("standard input") } else { path }
}

/// The bytes of one file, and the way to the files beside it.
#[derive(Clone)]
pub struct Input {
    /// The file's name without any `.gz`.
    path: PathBuf,
    format: String,
    packed: ByteSource,
    is_gzipped: bool,
    is_plain_file: bool,
    mark_bytes: Option<u64>,
    archive: Option<Arc<Archive>>,
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Parsed<Self> {
        let is_file = path != Path::new("-");
        let source = if is_file { ByteSource::open(path) } else { ByteSource::spool(io::stdin()) };
        Self::new(path, source.map_err(|error| error.to_string())?, is_file)
    }

    /// Reads `packed` as if it were the file at `path`.
    pub fn new(path: &Path, packed: ByteSource, is_file: bool) -> Parsed<Self> {
        let mut head = packed.get(0..HEAD_BYTES).map_err(|error| error.to_string())?;
        let is_gzipped = head.starts_with(&[0x1F, 0x8B]);
        if is_gzipped {
            head.clear();
            Gunzip::new(&packed).take(HEAD_BYTES).read_to_end(&mut head).map_err(|error| error.to_string())?;
        }
        if head.is_empty() {
            return Err("it is empty".into());
        }
        let name = if extension(path) == "gz" { path.with_extension("") } else { path.to_owned() };
        let format = Some(extension(&name)).filter(|extension| !extension.is_empty());
        let format = format.unwrap_or_else(|| format_by_content(&head).into());
        let is_plain_file = is_file && !is_gzipped && name == path;
        let mark_bytes = match Encoding::for_bom(&head) {
            Some((encoding, length)) => (encoding == UTF_8).then_some(length as u64),
            None => Some(0),
        };
        Ok(Self { path: name, format, packed, is_gzipped, is_plain_file, mark_bytes, archive: None })
    }

    /// The extension that stands for the file's format.
    pub fn format(&self) -> &str {
        &self.format
    }

    /// Whether these are the bytes of the file at its path, with nothing to unpack.
    pub fn is_plain_file(&self) -> bool {
        self.is_plain_file
    }

    /// The length of any byte order mark, unless the text is UTF-16.
    pub fn mark_bytes(&self) -> Option<u64> {
        self.mark_bytes
    }

    /// The bytes as they are stored.
    pub fn packed(&self) -> &ByteSource {
        &self.packed
    }

    /// The unpacked bytes, to be read in any order.
    pub fn unpacked(&self) -> Parsed<ByteSource> {
        if self.is_gzipped {
            ByteSource::spool(self.reader()).map_err(|error| error.to_string())
        } else {
            Ok(self.packed.clone())
        }
    }

    /// The unpacked bytes from the start.
    pub fn reader(&self) -> Bytes {
        self.reader_to(u64::MAX)
    }

    pub fn reader_to(&self, end: u64) -> Bytes {
        if self.is_gzipped {
            Box::new(Gunzip::new(&self.packed).take(end))
        } else {
            Box::new(self.packed.reader(0..end))
        }
    }

    /// All the unpacked bytes.
    pub fn bytes(&self) -> Parsed<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.packed.len() as usize);
        self.reader().read_to_end(&mut bytes).map_err(|error| format!("after {} bytes: {error}", bytes.len()))?;
        Ok(bytes)
    }

    /// A file of these bytes on this machine, for a library that opens files itself, and what deletes it if it is a copy.
    pub fn local_file(&self) -> Parsed<(PathBuf, Option<TempPath>)> {
        if self.is_plain_file && (self.path.is_file() || storage::is_object(&self.path)) {
            return Ok((object::local_file(&self.path).map_err(|error| error.to_string())?, None));
        }
        let copy =
            tempfile::NamedTempFile::new().and_then(|mut copy| io::copy(&mut self.reader(), &mut copy).map(|_| copy));
        let copy = copy.map_err(|error| format!("unpacking it to a temporary file: {error}"))?.into_temp_path();
        Ok((copy.to_path_buf(), Some(copy)))
    }

    /// The name that the file beside this one with this extension would have.
    pub fn sidecar_name(&self, extension: &str) -> String {
        self.path.with_extension(extension).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The file beside this one with this extension, in any letter case, if there is one.
    pub fn sidecar(&self, extension: &str) -> Parsed<Option<ByteSource>> {
        let wanted = self.path.with_extension(extension);
        let source = match &self.archive {
            Some(archive) => {
                let name = archive.names.iter().find(|name| wanted.as_os_str().eq_ignore_ascii_case(name));
                name.map(|name| archive.unpack(name))
            }
            None if self.is_plain_file => {
                open_in_any_case(&wanted).map(|opened| opened.map_err(|error| error.to_string()))
            }
            None => None,
        };
        source.transpose().map_err(|cause| format!("its .{extension} file: {cause}"))
    }

    /// The text of a small [`Self::sidecar`].
    pub fn sidecar_text(&self, extension: &str) -> Parsed<Option<String>> {
        let bytes = self.sidecar(extension)?.map(|source| source.get(0..source.len())).transpose();
        let bytes = bytes.map_err(|error| format!("its .{extension} file: {error}"))?;
        Ok(bytes.map(|bytes| text::decode(&bytes).trim().to_owned()))
    }

    /// The member of this file's archive that `link` names, if there is one.
    pub fn linked(&self, link: &str) -> Option<Parsed<Self>> {
        let (archive, wanted) = (self.archive.as_ref()?, self.path.with_file_name(link.trim_start_matches("./")));
        archive.names.iter().find(|name| Path::new(name) == wanted).map(|name| archive.member(name))
    }

    /// The coordinate system in the .prj file beside this one, if any.
    pub fn prj(&self) -> Parsed<Vec<String>> {
        Ok(self.sidecar_text("prj")?.into_iter().filter(|prj| !prj.is_empty()).collect())
    }
}

/// Appends `length` bytes, and says whether there were that many. Memory grows only as they arrive.
pub fn append(reader: &mut impl BufRead, mut length: u64, bytes: &mut Vec<u8>) -> Parsed<bool> {
    while length > 0 {
        let ready = reader.fill_buf().map_err(|error| error.to_string())?;
        let taken = length.min(ready.len() as u64) as usize;
        if taken == 0 {
            return Ok(false);
        }
        bytes.extend_from_slice(&ready[..taken]);
        reader.consume(taken);
        length -= taken as u64;
    }
    Ok(true)
}

fn open_in_any_case(path: &Path) -> Option<io::Result<ByteSource>> {
    if storage::is_object(path) {
        let found = storage::beside(path, &extension(path)).map_err(io::Error::other).transpose()?;
        return Some(found.and_then(|path| ByteSource::open(&path)));
    }
    match ByteSource::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let (name, entries) = (path.file_name()?, fs::read_dir(std::path::absolute(path).ok()?.parent()?).ok()?);
            let found = entries.flatten().filter(|entry| entry.file_name().eq_ignore_ascii_case(name));
            found.map(|entry| entry.path()).min().map(|path| ByteSource::open(&path))
        }
        opened => Some(opened),
    }
}

/// The format of input that has no extension.
fn format_by_content(head: &[u8]) -> &'static str {
    let signatures: [(&[u8], _); 5] = [
        (b"PK\x03\x04", "zip"),
        (b"SQLite format", "gpkg"),
        (b"fgb\x03", "fgb"),
        (b"PAR1", "parquet"),
        (b"\0\0\x27\x0A", "shp"),
    ];
    if let Some((_, format)) = signatures.iter().find(|(signature, _)| head.starts_with(signature)) {
        return format;
    }
    let text = text::decode(head);
    match text.trim_start().chars().next() {
        Some('{' | '[' | '\x1E') => "json",
        Some('<') if text.contains("<gpx") => "gpx",
        Some('<') => "kml",
        _ => "csv",
    }
}

/// Unpacks gzip within [`limits::expanded_bytes`].
struct Gunzip {
    /// The limit of the inner reader counts down the packed bytes.
    decoder: MultiGzDecoder<io::Take<BufReader<Span>>>,
    made: u64,
}

impl Gunzip {
    fn new(packed: &ByteSource) -> Self {
        Self { decoder: MultiGzDecoder::new(packed.reader(0..u64::MAX).take(u64::MAX)), made: 0 }
    }
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |error| io::Error::other(format!("its gzip stream is corrupt or cut short ({error})"));
        let length = self.decoder.read(buffer).map_err(damaged)?;
        self.made += length as u64;
        if self.made > limits::expanded_bytes(u64::MAX - self.decoder.get_ref().limit()) {
            return Err(io::Error::other(limits::expands_too_far()));
        }
        Ok(length)
    }
}

/// A zip archive.
pub struct Archive {
    zip: Mutex<ZipArchive<BufReader<Span>>>,
    /// One for each member; empty for the hidden files that macOS adds.
    names: Vec<String>,
}

impl Archive {
    /// Opens an archive whose members stay within [`limits::expanded_bytes`]. The library holds each to its stated size.
    pub fn open(source: &ByteSource) -> Parsed<Arc<Self>> {
        let corrupt = |error| format!("it is not a whole zip archive ({error}); copy it again");
        let mut zip = ZipArchive::new(source.reader(0..u64::MAX)).map_err(corrupt)?;
        let (mut names, mut size) = (Vec::new(), 0u64);
        for index in 0..zip.len() {
            let member = zip.by_index_raw(index).map_err(corrupt)?;
            let name = member.name().map_err(corrupt)?;
            let is_hidden = name.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
            names.push(if is_hidden { String::new() } else { name.into_owned() });
            size = size.saturating_add(member.size());
        }
        if size > limits::expanded_bytes(source.len()) {
            return Err(limits::expands_too_far());
        }
        Ok(Arc::new(Self { zip: zip.into(), names }))
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn member(self: &Arc<Self>, name: &str) -> Parsed<Input> {
        Ok(Input { archive: Some(self.clone()), ..Input::new(Path::new(name), self.unpack(name)?, false)? })
    }

    fn unpack(&self, name: &str) -> Parsed<ByteSource> {
        let index = self.names.iter().position(|known| known == name).ok_or("it is not in the archive")?;
        let mut zip = self.zip.locked();
        let member = zip.by_index(index).map_err(|error| format!("{error}; unpack the archive first"))?;
        ByteSource::spool(member).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput | io::ErrorKind::UnexpectedEof => {
                format!("the archive is corrupt ({error}); copy it again")
            }
            _ => format!("unpacking it: {error}"),
        })
    }
}
