//! What the name of a file says.

use std::path::{Path, PathBuf};

use super::{SCHEME, Url};

/// Whether a path is `s3://BUCKET/KEY`.
pub fn is_object(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(SCHEME.as_bytes())
}

/// Whether it is that, or a web address.
pub(crate) fn is_remote(path: &Path) -> bool {
    is_object(path) || path.to_str().is_some_and(Url::is_meant)
}

/// The web address that a path stands for, if it does.
pub(crate) fn url_of(path: &Path) -> Option<Url> {
    path.to_str().filter(|text| Url::is_meant(text))?.parse().ok()
}

/// A path as a message may give it: an address is without its secrets.
pub(crate) fn shown(path: &Path) -> PathBuf {
    url_of(path).map_or_else(|| path.into(), |url| url.to_string().into())
}

/// A path as it is meant in a file of a folder. An address is absolute.
pub(crate) fn within(folder: &Path, path: &Path) -> PathBuf {
    if is_object(path) { path.into() } else { folder.join(path) }
}

/// A path that means the same in any working folder. URLs, `builtin:` names and `-` stay as they are.
pub fn absolute(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    match text == "-" || text.contains("://") || text.starts_with("builtin:") {
        true => path.to_owned(),
        false => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// In lower case. An address's is before its query.
pub(crate) fn extension(path: &Path) -> String {
    let url = url_of(path);
    url.as_ref()
        .map_or(path, |url| url.path().as_ref())
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// Reads `FILE` or `FILE#LAYER`, relative to a folder. A `#` in the name of a file that exists is part of that name.
pub(crate) fn file_and_layer(folder: &Path, argument: &Path) -> (PathBuf, Option<String>) {
    let text = argument.to_str().unwrap_or_default();
    let whole = if text == "-" { argument.into() } else { within(folder, argument) };
    match text.rsplit_once('#').filter(|(_, layer)| !whole.exists() && !layer.contains(std::path::is_separator)) {
        Some((path, layer)) => (within(folder, path.as_ref()), Some(layer.into())),
        None => (whole, None),
    }
}
