//! What every format's reader delivers, and the [`Raster`] that is made of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine2, DVec2, UVec2};

use super::bands::{Bands, Colour, Sample};
use super::cache::Cache;
use super::chunked::{Chunks, Reading};
use super::image::{self, Image, Scan};
use super::labels::{Label, Labels};
use super::paint::{Painter, Style};
use super::placement::{Georeference, Placement};
use super::surface::Surface;
use super::{Description, Options, Ramp, Raster, Resample, Window, extension, guarded, level_size, sidecar, stretch};
use super::{GeoKeys, Levels, contour, geotiff, netcdf, pyramid};
use crate::error::InFile;
use crate::scale::Classify;
use crate::source::Features;
use crate::source::crs::Crs;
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
        let (georeference, choices, labels, geokeys) = Default::default();
        Self { path: path.to_owned(), format, size, bands, store, georeference, choices, labels, geokeys }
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
            let (path, format) = (path.display(), dataset.format);
            return Err(Error::Usage(format!("{path}: a {format} raster has no variables; drop #{layer}")));
        }
        let (auxiliary, nodata) = sidecar::auxiliary(path)?;
        dataset.bands.nodata = nodata.or(dataset.bands.nodata);
        dataset.geokeys.take_if(|_| auxiliary.crs.is_some() || dataset.georeference.crs.is_none());
        dataset.georeference = sidecar::complete(path, auxiliary.or(dataset.georeference))?;
        Ok(dataset)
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

/// Places and styles datasets together.
pub(super) fn mosaic(mut datasets: Vec<Dataset>, options: &Options) -> Result<Vec<Arc<dyn Raster>>> {
    let is_alone = datasets.len() == 1;
    let placements = datasets.iter().map(|dataset| dataset.required_placement(options, is_alone));
    let placements = placements.collect::<Result<Vec<_>>>()?;
    for dataset in &mut datasets {
        let is_plain_image = matches!(dataset.store, Store::Image(_)) && dataset.georeference.transform.is_none();
        if is_plain_image && dataset.bands.colour == Colour::Unstated {
            dataset.bands.colour = Colour::Grey;
        }
        if stretch::has_byte_alpha(dataset)? {
            dataset.bands.opaque = Some(255.0);
        }
    }
    let styles = stretch::styles(&datasets, options)?;
    let rasters = datasets.into_iter().zip(placements).zip(styles).map(|((dataset, placement), style)| {
        Arc::new(Opened::new(dataset, placement, style, options)) as Arc<dyn Raster>
    });
    Ok(rasters.collect())
}

pub(super) struct Opened {
    dataset: Dataset,
    placement: Placement,
    painter: Painter,
    ramp: Option<Ramp>,
    /// The one band that is shown, unless its values are colours.
    measured_band: Option<usize>,
    nodata: Option<f64>,
    pub cache: Cache,
    nearest: bool,
    uses_overviews: bool,
}

impl Opened {
    pub fn new(dataset: Dataset, placement: Placement, style: Style, options: &Options) -> Self {
        let (measured_band, ramp) = match &style {
            Style::Ramp { band, scale, .. } => {
                let Label { title, units, .. } = dataset.label(*band);
                (Some(*band), Some(Ramp { scale: scale.clone(), title, units }))
            }
            Style::Channels { bands, .. } => {
                ((dataset.bands.count <= 2 || options.band.is_some()).then_some(bands[0]), None)
            }
            Style::Classes { .. } => (None, None),
        };
        let has_classes =
            matches!(style, Style::Classes { .. }) || ramp.is_some() && options.classify == Some(Classify::Categories);
        Self {
            nearest: options.resample.map_or(has_classes, |resample| resample == Resample::Nearest),
            // Overviews have blended a value that the file does not know as nodata into its neighbours.
            uses_overviews: options.nodata.is_none() || options.nodata == dataset.bands.nodata,
            painter: Painter::new(&dataset.bands, style, options.nodata),
            nodata: options.nodata,
            cache: Cache::new(),
            dataset,
            placement,
            measured_band,
            ramp,
        }
    }
}

impl Raster for Opened {
    fn size(&self) -> UVec2 {
        self.dataset.size
    }

    fn place_of(&self, pixel: DVec2) -> Option<DVec2> {
        self.placement.place_of(pixel)
    }

    fn pixel_of(&self, place: DVec2) -> Option<DVec2> {
        self.placement.pixel_of(place)
    }

    fn tear(&self) -> Option<f64> {
        self.placement.tear()
    }

    fn degrees_from_pixels(&self) -> Option<DAffine2> {
        self.placement.degrees_from_pixels()
    }

    fn is_categorical(&self) -> bool {
        self.nearest
    }

    fn read(&self, window: Window) -> Result<Vec<[u8; 4]>> {
        let Self { dataset, painter, cache, nearest, uses_overviews, .. } = self;
        if window.origin.saturating_add(window.size).cmpgt(level_size(dataset.size, window.level)).any() {
            return Err(Error::Usage(format!("{}: {window:?} lies outside the raster", dataset.path.display())));
        }
        if window.size.min_element() == 0 {
            return Ok(Vec::new());
        }
        guarded(&dataset.path, || match &dataset.store {
            Store::Image(image) => Scan { image, size: dataset.size, painter, cache, nearest: *nearest }.read(window),
            Store::Chunked(chunks) => {
                let (chunks, nearest, uses_overviews) = (chunks.as_ref(), *nearest, *uses_overviews);
                Reading { dataset, chunks, painter, cache, nearest, uses_overviews }.read(window)
            }
        })
    }

    fn bounds(&self) -> [f64; 4] {
        self.placement.bounds()
    }

    fn ramp(&self) -> Option<&Ramp> {
        self.ramp.as_ref()
    }

    fn contours(&self, levels: &Levels) -> Result<Features> {
        let path = &self.dataset.path;
        // The tiles of an archive are colours, whichever band is shown.
        let band = self.measured_band.filter(|_| !crate::source::tiles::reads(path)).ok_or_else(|| {
            Error::Usage(format!("{}: contours need measurements, and it is a picture", path.display()))
        })?;
        let surface = guarded(path, || Surface::read(&self.dataset, band, self.nodata, self.uses_overviews))?;
        contour::trace(self, &surface, levels).map_err(|cause| Error::Usage(format!("{}: {cause}", path.display())))
    }
}
