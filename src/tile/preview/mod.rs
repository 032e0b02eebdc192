//! A page that shows a pyramid in a browser, and needs nothing else.

use serde_json::json;

use super::Description;

const PAGE: &str = include_str!("page.html");
const MAP: &str = include_str!("map.js");
const FOLDER: &str = include_str!("folder.js");
const ARCHIVE: &str = include_str!("archive.js");
const MBTILES: &str = include_str!("mbtiles.js");
const PMTILES: &str = include_str!("pmtiles.js");

/// Where the page finds its tiles. An archive is named as the file beside it.
pub(super) enum Source<'a> {
    Folder,
    /// With the root pages of its tables.
    MbTiles(&'a str, [u32; 2]),
    PmTiles(&'a str),
}

/// Vector tiles have none.
pub(super) fn page(description: &Description, source: Source) -> Option<String> {
    let (scripts, archive, roots) = match source {
        Source::Folder => ([MAP, FOLDER].concat(), None, None),
        Source::MbTiles(name, roots) => ([MAP, MBTILES, ARCHIVE].concat(), Some(name), Some(roots)),
        Source::PmTiles(name) => ([MAP, PMTILES, ARCHIVE].concat(), Some(name), None),
    };
    let (middle, side) = (description.focus.middle(), description.focus.size());
    let mut settings = description.tile_json();
    settings["focus"] = json!([middle.x, middle.y, side.x, side.y]);
    settings["isWebMercator"] = description.grid.is_web_mercator().into();
    settings["archive"] = json!(archive);
    settings["roots"] = json!(roots);
    // A name cannot close the script if it has no `<`.
    let settings = settings.to_string().replace('<', "\\u003c");
    description.layers.is_none().then(|| PAGE.replacen("SCRIPT", &format!("const pyramid = {settings};\n{scripts}"), 1))
}

/// Whether a file is one of these pages.
pub(super) fn is_page(bytes: &[u8]) -> bool {
    bytes.starts_with(b"<!doctype html>\n<meta name=\"generator\" content=\"Terrella\">")
}
