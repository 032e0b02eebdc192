//! What the name of a file says.

use std::path::{Path, PathBuf};

use crate::storage::within;

/// In lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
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
