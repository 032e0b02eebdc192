//! Opens an input with the reader that suits it.

use std::path::Path;
use std::sync::Arc;

use super::{Builtin, Input, Reading};
use crate::error::InFile;
use crate::source::raster::{self, Raster};
use crate::source::tiles::{self, Borders};
use crate::source::vector::{self, Vector};
use crate::storage::{self, Url};
use crate::{Error, Result};

pub(crate) const PACK_EXTENSION: &str = "terrella";
const EARTH: &[u8] = include_bytes!("../../assets/earth.jpg");
const COUNTRIES: &[u8] = include_bytes!("../../assets/countries.topojson");
const CITIES: &[u8] = include_bytes!("../../assets/cities.geojson");

/// Whether a path or an address names a pack.
pub(crate) fn is_pack(path: &Path) -> bool {
    let url = path.to_str().and_then(|text| text.parse::<Url>().ok());
    storage::extension(url.as_ref().map_or(path, |url| url.path().as_ref())) == PACK_EXTENSION
}

impl Builtin {
    pub(crate) fn earth() -> Result<Arc<dyn Raster>> {
        raster::world_image(Input::Builtin(Self::Earth).to_string().as_ref(), EARTH)
    }
}

impl Input {
    /// Its path or address, if it is a pack.
    pub fn pack(&self) -> Option<&Path> {
        self.path().filter(|path| is_pack(path))
    }

    /// Whether it is an image or a grid, rather than features.
    pub fn is_raster(&self) -> Result<bool> {
        let Self::File { path, .. } = self else { return Ok(*self == Self::Builtin(Builtin::Earth)) };
        if is_pack(path) {
            return Ok(false);
        } else if self.url().is_some() && !tiles::reads(path) {
            return Err(Error::file(path, storage::bytes::NOT_FROM_THE_WEB));
        }
        if path != Path::new("-") && !storage::is_remote(path) && path.metadata().in_file(path)?.is_dir() {
            return Err(Error::file(path, "it is a folder; name the files in it"));
        }
        if tiles::reads(path) {
            return tiles::holds_vectors(path).map(|holds_vectors| !holds_vectors);
        }
        if !raster::reads(path) && !vector::reads(path) {
            let known = [vector::EXTENSIONS, raster::EXTENSIONS, &[PACK_EXTENSION]].concat().join(", ");
            return Err(Error::file(path, format!("its extension is none of those that can be read: {known}")));
        }
        Ok(raster::reads(path))
    }

    /// Reads its features. An archive of tiles whose deepest zoom is too large to hold is an error.
    pub fn read_vector(&self, reading: &Reading) -> Result<Vector> {
        let vector = self.read_to_draw(reading)?;
        let Some(Borders { zoom, is_coarse: true }) = vector.features.borders else { return Ok(vector) };
        let cause = format!("its tiles beyond zoom {zoom} are too many to hold, and the rest may leave features out");
        Err(Error::file(
            self.to_string(),
            format!("{cause}; use `terrella reduce`, or the files that it was made from"),
        ))
    }

    /// The same, but such an archive gives a shallower zoom.
    pub fn read_to_draw(&self, reading: &Reading) -> Result<Vector> {
        let name = self.to_string();
        let layer = |name: &str| vector::Options { layer: Some(name.into()), ..Default::default() };
        match self {
            Self::Builtin(Builtin::Land) => vector::read_topojson(name.as_ref(), COUNTRIES, &layer("land")),
            Self::Builtin(Builtin::Countries) => vector::read_topojson(name.as_ref(), COUNTRIES, &layer("countries")),
            Self::Builtin(Builtin::Cities) => vector::read_geojson(name.as_ref(), CITIES, &Default::default()),
            Self::Builtin(Builtin::Earth) => Err(Error::file(name, "it is an image, and has no features")),
            Self::File { .. } if self.pack().is_some() => {
                Err(Error::file(name, "a pack can only be drawn; use the files that it was made from"))
            }
            Self::File { path, layer } if tiles::reads(path) => tiles::read_features(path, layer.as_deref()),
            Self::File { path, .. } => vector::read(path, &self.vector_options(reading)),
        }
    }

    pub(crate) fn vector_options(&self, reading: &Reading) -> vector::Options {
        let Reading { crs, lon, lat, skip_bad, .. } = reading.clone();
        let layer = if let Self::File { layer, .. } = self { layer.clone() } else { None };
        vector::Options { layer, crs, lon, lat, skip_bad: skip_bad == Some(true) }
    }

    /// Says what raster it holds.
    pub fn describe_raster(&self, reading: &Reading) -> Result<raster::Description> {
        match self.path() {
            Some(path) => raster::describe(path, &self.raster_options(reading)),
            None => {
                let earth = Builtin::earth()?;
                let (width, height) = earth.size().into();
                let (crs, bounds) = (Some("EPSG:4326".into()), Some(earth.bounds()));
                let (nodata, variables, times) = Default::default();
                Ok(raster::Description {
                    format: "JPEG",
                    width,
                    height,
                    bands: 3,
                    data_type: "uint8",
                    crs,
                    bounds,
                    nodata,
                    overviews: 0,
                    variables,
                    times,
                })
            }
        }
    }

    pub(crate) fn raster_options(&self, reading: &Reading) -> raster::Options {
        let Reading { crs, band, bands, time, nodata, range, palette, classify, classes, resample, .. } =
            reading.clone();
        let layer = if let Self::File { layer, .. } = self { layer.clone() } else { None };
        raster::Options { layer, crs, band, bands, time, nodata, range, palette, classify, classes, resample }
    }
}
