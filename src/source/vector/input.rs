//! Where bytes come from: a file, standard input or a member of a zip archive, any of them gzipped.

use std::fs::{self, File};
use std::io::{self, BufRead, Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::{Parsed, limits, text};

type Reader<'a> = Box<dyn Read + Send + 'a>;

/// The extension of `path` in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().map_or_else(String::new, |extension| extension.to_string_lossy().to_lowercase())
}

/// The unpacked bytes of one file, and the way to the files beside it.
pub struct Input<'a> {
    /// The file's name without any `.gz`.
    path: PathBuf,
    format: String,
    reader: Reader<'a>,
    /// Whether the reader gives exactly the bytes of a regular file at `path`.
    is_plain_file: bool,
    archive: Option<&'a Archive<'a>>,
}

impl<'a> Input<'a> {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Parsed<Self> {
        if path == Path::new("-") {
            return Self::new(path, Box::new(io::stdin()), false);
        }
        Self::new(path, Box::new(File::open(path).map_err(|error| error.to_string())?), path.is_file())
    }

    /// Reads `reader` as if it were the file at `path`.
    pub fn new(path: &Path, reader: Reader<'a>, is_file: bool) -> Parsed<Self> {
        let (mut head, mut reader) = peek(reader)?;
        let is_gzipped = head.starts_with(&[0x1F, 0x8B]);
        if is_gzipped {
            (head, reader) = peek(Box::new(Gunzip { decoder: MultiGzDecoder::new(reader.take(u64::MAX)), made: 0 }))?;
        }
        if head.is_empty() {
            return Err("it is empty".into());
        }
        let name = if extension(path) == "gz" { path.with_extension("") } else { path.to_owned() };
        let format = Some(extension(&name)).filter(|extension| !extension.is_empty());
        let format = format.unwrap_or_else(|| format_by_content(&head).into());
        Ok(Self { is_plain_file: is_file && !is_gzipped && name == path, path: name, format, reader, archive: None })
    }

    /// The extension that stands for the file's format.
    pub fn format(&self) -> &str {
        &self.format
    }

    /// All the bytes not yet read.
    pub fn bytes(&mut self) -> Parsed<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader.read_to_end(&mut bytes).map_err(|error| format!("after {} bytes: {error}", bytes.len()))?;
        Ok(bytes)
    }

    /// Calls `read` with a file of these bytes, for a library that opens files itself.
    pub fn with_path<T>(mut self, read: impl FnOnce(&Path) -> Parsed<T>) -> Parsed<T> {
        if self.is_plain_file {
            return read(&self.path);
        }
        let copy =
            tempfile::NamedTempFile::new().and_then(|mut copy| io::copy(&mut self.reader, &mut copy).map(|_| copy));
        read(copy.map_err(|error| format!("unpacking it to a temporary file: {error}"))?.path())
    }

    /// The name that the file beside this one with this extension would have.
    pub fn sidecar_name(&self, extension: &str) -> String {
        self.path.with_extension(extension).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The file beside this one with this extension, in any letter case, if there is one.
    pub fn sidecar(&self, extension: &str) -> Parsed<Option<Vec<u8>>> {
        let wanted = self.path.with_extension(extension);
        let bytes = if let Some(archive) = self.archive {
            let name = archive.names.iter().find(|name| wanted.as_os_str().eq_ignore_ascii_case(name));
            name.map(|name| archive.unpack(name))
        } else {
            let found = if self.is_plain_file { in_any_case(wanted) } else { None };
            found.map(|path| fs::read(path).map_err(|error| error.to_string()))
        };
        bytes.transpose().map_err(|cause| format!("its .{extension} file: {cause}"))
    }

    /// The member of this file's archive that `link` names, if there is one.
    pub fn linked(&self, link: &str) -> Option<Parsed<Vec<u8>>> {
        let (archive, wanted) = (self.archive?, self.path.with_file_name(link.trim_start_matches("./")));
        archive.names.iter().find(|name| Path::new(name) == wanted).map(|name| archive.unpack(name))
    }

    /// The coordinate system in the .prj file beside this one, if any.
    pub fn prj(&self) -> Parsed<Vec<String>> {
        let prj = self.sidecar("prj")?.map(|bytes| text::decode(&bytes).trim().to_owned());
        Ok(prj.into_iter().filter(|prj| !prj.is_empty()).collect())
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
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

fn in_any_case(path: PathBuf) -> Option<PathBuf> {
    if path.exists() {
        return Some(path);
    }
    let (name, entries) = (path.file_name()?, fs::read_dir(std::path::absolute(&path).ok()?.parent()?).ok()?);
    entries.flatten().filter(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|entry| entry.path()).min()
}

/// The first bytes of `reader`, and a reader that still begins with them.
fn peek(mut reader: Reader) -> Parsed<(Vec<u8>, Reader)> {
    let mut head = Vec::new();
    reader.by_ref().take(1024).read_to_end(&mut head).map_err(|error| error.to_string())?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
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
struct Gunzip<'a> {
    /// The limit of the inner reader counts down the packed bytes.
    decoder: MultiGzDecoder<io::Take<Reader<'a>>>,
    made: u64,
}

impl Read for Gunzip<'_> {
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

/// A zip archive in memory.
pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// One for each member; empty for the hidden files that macOS adds.
    names: Vec<String>,
}

impl<'a> Archive<'a> {
    /// Opens an archive whose members stay within [`limits::expanded_bytes`]. The library holds each to its stated size.
    pub fn open(bytes: &'a [u8]) -> Parsed<Self> {
        let corrupt = |error| format!("it is not a whole zip archive ({error}); copy it again");
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(corrupt)?;
        let (mut names, mut size) = (Vec::new(), 0u64);
        for index in 0..zip.len() {
            let member = zip.by_index_raw(index).map_err(corrupt)?;
            let name = member.name().map_err(corrupt)?;
            let is_hidden = name.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
            names.push(if is_hidden { String::new() } else { name.into_owned() });
            size = size.saturating_add(member.size());
        }
        if size > limits::expanded_bytes(bytes.len() as u64) {
            return Err(limits::expands_too_far());
        }
        Ok(Self { zip, names })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn member(&'a self, name: &str) -> Parsed<Input<'a>> {
        let input = Input::new(Path::new(name), Box::new(Cursor::new(self.unpack(name)?)), false)?;
        Ok(Input { archive: Some(self), ..input })
    }

    fn unpack(&self, name: &str) -> Parsed<Vec<u8>> {
        let index = self.names.iter().position(|known| known == name).ok_or("it is not in the archive")?;
        let (mut zip, mut bytes) = (self.zip.clone(), Vec::new());
        let mut member = zip.by_index(index).map_err(|error| format!("{error}; unpack the archive first"))?;
        member.read_to_end(&mut bytes).map_err(|error| format!("the archive is corrupt ({error}); copy it again"))?;
        Ok(bytes)
    }
}
