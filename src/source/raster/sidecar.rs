//! The files beside a raster that place it: a world file, a `.prj`, and GDAL's `.aux.xml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::{DAffine2, DVec2};

use super::classes;
use super::placement::Georeference;
use crate::error::InFile;
use crate::projection::crs::Crs;
use crate::storage::bytes::ByteSource;
use crate::storage::{self, beside};
use crate::{Error, Result};

/// What `NAME.EXT.aux.xml` says. As in GDAL, it overrides the raster's own.
#[derive(Default)]
pub(super) struct Auxiliary {
    pub georeference: Georeference,
    pub nodata: Option<f64>,
    pub class_names: BTreeMap<usize, String>,
}

pub(super) fn auxiliary(path: &Path) -> Result<Auxiliary> {
    let Some(path) = appended(path, "aux.xml")? else { return Ok(Default::default()) };
    let text = read(&path)?;
    let document = roxmltree::Document::parse(&text).in_file(&path)?;
    let root = document.root_element();
    let element = |name| root.children().find(|node| node.has_tag_name(name)).and_then(|node| node.text());
    let transform = element("GeoTransform").map(|text| six_numbers(&path, text.split(','))).transpose()?;
    let transform = transform.map(|[x, xx, xy, y, yx, yy]| DAffine2::from_cols_array(&[xx, yx, xy, yy, x, y]));
    let nodata = root.descendants().find(|node| node.has_tag_name("NoDataValue"));
    let nodata = nodata.and_then(|node| node.text()?.trim().parse().ok());
    let georeference = Georeference { transform, crs: element("SRS").map(Crs::parse), edges: None };
    Ok(Auxiliary { georeference, nodata, class_names: classes::names(root) })
}

/// Fills the gaps in a raster's position from its world file and `.prj`.
pub(super) fn complete(path: &Path, mut known: Georeference) -> Result<Georeference> {
    let extension: Vec<char> = path.extension().unwrap_or_default().to_string_lossy().chars().collect();
    let short: String = extension.first().into_iter().chain(extension.last()).chain(&['w']).collect();
    let long: String = extension.iter().chain(&['w']).collect();
    if known.transform.is_none()
        && let Some(path) = [short.as_str(), &long, "wld"]
            .into_iter()
            .find_map(|extension| beside(path, extension).transpose())
            .transpose()?
    {
        // A world file gives the centre of the first pixel.
        let centres = DAffine2::from_cols_array(&six_numbers(&path, read(&path)?.split_whitespace())?);
        known.transform = Some(centres * DAffine2::from_translation(DVec2::splat(-0.5)));
    }
    // A .prj beside an image that has no position belongs to a shapefile of the same name.
    if known.crs.is_none()
        && known.transform.is_some()
        && let Some(path) = beside(path, "prj")?
    {
        known.crs = Some(Crs::parse(&read(&path)?).map_err(|cause| format!("in {}, {cause}", path.display())));
    }
    Ok(known)
}

/// The file whose name is the raster's with a further extension, if it exists.
pub(super) fn appended(path: &Path, extension: &str) -> Result<Option<PathBuf>> {
    storage::first_of([path.with_added_extension(extension)])
}

fn read(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&ByteSource::read(path).in_file(path)?).0.into_owned())
}

fn six_numbers<'a>(path: &Path, mut words: impl Iterator<Item = &'a str>) -> Result<[f64; 6]> {
    let mut numbers = [0.0; 6];
    for (index, number) in numbers.iter_mut().enumerate() {
        let word = words.next().unwrap_or_default().trim();
        *number = word.replace(',', ".").parse().map_err(|_| {
            Error::file(path, format!("term {} of the transform is `{word}`; it needs six numbers", index + 1))
        })?;
    }
    Ok(numbers)
}
