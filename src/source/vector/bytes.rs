//! Where bytes come from.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use super::Parsed;

/// The extension of `path` in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().map_or_else(String::new, |extension| extension.to_string_lossy().to_lowercase())
}

/// Opens a file, or standard input for `-`.
pub fn open(path: &Path) -> Parsed<Box<dyn Read + Send>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|error| error.to_string())?))
}

/// The encoding of text that does not declare one.
pub fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    // The detector is slow, so it sees only what is not UTF-8, and a sample of that.
    let Err(error) = str::from_utf8(bytes) else { return UTF_8 };
    let sample = &bytes[error.valid_up_to().saturating_sub(256)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample[..sample.len().min(1 << 20)], false);
    detector.guess(None, Utf8Detection::Deny)
}

/// The place that holds a shapefile's several files.
pub enum Folder {
    Disk,
}

impl Folder {
    pub fn read(&mut self, path: &Path) -> Parsed<Vec<u8>> {
        fs::read(path).map_err(|error| error.to_string())
    }

    /// The file beside `path` with this extension, in any letter case, if there is one.
    pub fn sidecar(&mut self, path: &Path, extension: &str) -> Parsed<Option<Vec<u8>>> {
        let wanted = path.with_extension(extension);
        let in_any_case = || {
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            let name = wanted.file_name()?;
            let entries = fs::read_dir(folder).ok()?.flatten();
            entries.filter(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|entry| entry.path()).min()
        };
        let found = if wanted.exists() { Some(wanted.clone()) } else { in_any_case() };
        found.map(|found| self.read(&found).map_err(|cause| format!("its .{extension} file: {cause}"))).transpose()
    }
}
