//! What every format's reader delivers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::UVec2;

use super::bands::{Bands, Colour, Sample};
use super::chunked::Chunks;
use super::image::{self, Image};
use super::labels::{Label, Labels};
use super::placement::{Georeference, Placement};
use super::{Description, GeoKeys, Options, geotiff, guarded, netcdf, pyramid, sidecar};
use crate::error::InFile;
use crate::projection::crs::Crs;
use crate::storage::{extension, shown};
use crate::{Error, Result};

/// The most columns or rows of a file: the equator in pixels of 10 m.
const LONGEST_SIDE: u64 = 1 << 22;

/// Why a file is opened. A description needs no choice of variable or time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Draw,
    Describe,
}

pub(super) enum Store {
    Chunked(Box<dyn Chunks>),
    Image(Image),
}

pub(super) struct Dataset {
    pub path: PathBuf,
    pub format: &'static str,
    pub size: UVec2,
    pub bands: Bands,
    pub store: Store,
    pub georeference: Georeference,
    /// What a NetCDF file offers to choose from.
    pub choices: Option<Choices>,
    pub labels: Labels,
    /// Of the values of a palette.
    pub class_names: BTreeMap<usize, String>,
    /// A GeoTIFF's own words for its coordinate system, unless a file beside it overrides them.
    pub geokeys: Option<GeoKeys>,
}

/// The variables of a file, and facts about the one whose single slice the dataset is.
pub(super) struct Choices {
    pub variables: Vec<String>,
    pub times: Vec<String>,
    pub slices: usize,
    /// How many slices lie along time, or else along the first other axis.
    pub steps: usize,
    pub stored_type: Sample,
    pub fill_value: Option<f64>,
}

pub(super) fn check_size(width: u64, height: u64) -> Result<UVec2, String> {
    if width.min(height) == 0 || width.max(height) > LONGEST_SIDE {
        return Err(format!("it states {width} x {height} pixels, and a side must be 1 to {LONGEST_SIDE}"));
    }
    Ok(UVec2::new(width as u32, height as u32))
}

impl Dataset {
    pub fn new(path: &Path, format: &'static str, size: UVec2, bands: Bands, store: Store) -> Self {
        let (georeference, choices, labels, class_names, geokeys) = Default::default();
        Self { path: path.to_owned(), format, size, bands, store, georeference, choices, labels, class_names, geokeys }
    }

    pub fn label(&self, band: usize) -> Label {
        self.labels.get(&band).cloned().unwrap_or_default()
    }

    pub fn open(path: &Path, options: &Options, purpose: Purpose) -> Result<Self> {
        let mut dataset = guarded(path, || match extension(path).as_str() {
            "tif" | "tiff" | "gtiff" => geotiff::open(path),
            "nc" | "nc4" | "cdf" => netcdf::open(path, options, purpose),
            "mbtiles" | "pmtiles" => pyramid::open(path),
            _ => image::open(path, None),
        })?;
        if let (Some(layer), None) = (&options.layer, &dataset.choices) {
            let (path, format) = (shown(path).display().to_string(), dataset.format);
            return Err(Error::Usage(format!("{path}: a {format} raster has no variables; drop #{layer}")));
        }
        let sidecar::Auxiliary { georeference: auxiliary, nodata, class_names } = sidecar::auxiliary(path)?;
        dataset.class_names = class_names;
        dataset.bands.nodata = nodata.or(dataset.bands.nodata);
        dataset.geokeys.take_if(|_| auxiliary.crs.is_some() || dataset.georeference.crs.is_none());
        dataset.georeference = sidecar::complete(path, auxiliary.or(dataset.georeference))?;
        Ok(dataset)
    }

    /// Forgets all bands but some and the alpha, if that saves decoding them. Gives their indices from now on.
    pub fn narrow<const N: usize>(&mut self, shown: [usize; N]) -> [usize; N] {
        let kept = Vec::from_iter(shown.into_iter().chain(self.bands.alpha));
        let is_plain = matches!(self.bands.colour, Colour::Unstated | Colour::Rgb);
        let Store::Chunked(chunks) = &mut self.store else { return shown };
        if !(is_plain && chunks.keep_only(&kept)) {
            return shown;
        }
        self.labels = kept.iter().map(|band| self.label(*band)).enumerate().collect();
        let (count, alpha) = (kept.len(), self.bands.alpha.map(|_| N));
        self.bands = Bands { count, stride: count, alpha, ..self.bands.clone() };
        std::array::from_fn(|index| index)
    }

    pub fn is_stored_as_bytes(&self) -> bool {
        self.choices.as_ref().map_or(self.bands.sample, |choices| choices.stored_type) == Sample::U8
    }

    pub fn describe(self, options: &Options) -> Result<Description> {
        let overviews = match &self.store {
            Store::Chunked(chunks) => chunks.grids().len() - 1,
            // Only decoding tells whether an image is whole.
            Store::Image(image) => guarded(&self.path, || image.scan(self.size.y, &mut |_| {})).map(|()| 0)?,
        };
        let placement = self.placement(options)?;
        let description = Description {
            format: self.format,
            width: self.size.x,
            height: self.size.y,
            bands: self.bands.count,
            data_type: self.bands.sample.name(),
            crs: placement.as_ref().map(|placement| placement.crs.name().to_owned()),
            bounds: placement.as_ref().map(Placement::bounds),
            nodata: self.bands.nodata,
            overviews,
            variables: Vec::new(),
            times: Vec::new(),
        };
        Ok(match self.choices {
            Some(Choices { variables, times, slices, stored_type, fill_value, .. }) => Description {
                variables,
                times,
                bands: slices,
                data_type: stored_type.name(),
                nodata: fill_value,
                ..description
            },
            None => description,
        })
    }

    /// Where the file lies, unless that is left unsaid.
    fn placement(&self, options: &Options) -> Result<Option<Placement>> {
        let given = options
            .crs
            .as_deref()
            .map(Crs::parse)
            .transpose()
            .map_err(|cause| Error::Usage(format!("--crs: {cause}")))?;
        let Georeference { transform, crs, edges } = &self.georeference;
        let Some(transform) = transform else {
            let is_world = self.size.x == 2 * self.size.y;
            return is_world.then(|| Placement::world(self.size)).transpose().in_file(&self.path);
        };
        let assumed = || self.georeference.fits_degrees(self.size).then(|| Ok(Crs::wgs84()));
        let crs = given.map(Ok).or_else(|| crs.clone()).or_else(assumed);
        crs.map(|crs| Placement::new(self.size, *transform, edges.clone(), crs?)).transpose().in_file(&self.path)
    }

    pub fn required_placement(&self, options: &Options, is_alone: bool) -> Result<Placement> {
        let UVec2 { x: width, y: height } = self.size;
        let cause = match (self.placement(options)?, self.georeference.transform) {
            (Some(placement), transform) if is_alone || transform.is_some() => return Ok(placement),
            (Some(_), _) => {
                "it has no georeferencing, so it would cover the rest of the mosaic; add a world file".into()
            }
            (None, None) => format!(
                "it has no georeferencing, and at {width} x {height} it is not a 2:1 image of the world; add a world file"
            ),
            (None, Some(_)) => format!(
                "its coordinates are not degrees and it names no coordinate system; add {} or give --crs",
                self.path.with_extension("prj").display()
            ),
        };
        Err(Error::file(&self.path, cause))
    }
}
