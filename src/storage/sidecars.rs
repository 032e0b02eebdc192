//! The files that are read with an input.

use std::path::{Path, PathBuf};

use crate::Result;

/// Files that readers find beside an input, in place of its extension.
const REPLACING: &[&str] =
    &["dbf", "shx", "prj", "cpg", "wld", "tfw", "tifw", "tiffw", "pgw", "pngw", "jgw", "jpgw", "jpegw", "wpw", "webpw"];
/// Those that they find by adding to its name.
const ADDED: &[&str] = &["aux.xml", "ovr", "msk", "msk.ovr"];

/// Those that exist.
pub(crate) fn sidecars(path: &Path) -> Result<Vec<PathBuf>> {
    let replaced = REPLACING.iter().flat_map(|extension| [extension.to_string(), extension.to_uppercase()]);
    let sidecars = replaced.map(|extension| path.with_extension(extension));
    let sidecars = sidecars.chain(ADDED.iter().map(|extension| path.with_added_extension(extension)));
    // What has been written to a GeoPackage lately is in its log, which a reader may leave empty.
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    crate::storage::of(path)?.among(sidecars.chain([log.into()]).collect())
}
