//! The [`Raster`] that is made of a dataset, once it is placed and styled.

use std::sync::Arc;

use glam::{DAffine2, DVec2, UVec2};

use super::bands::Colour;
use super::cache::Cache;
use super::chunked::Reading;
use super::classes::{self, Classes};
use super::dataset::{Dataset, Store};
use super::image::Scan;
use super::labels::Label;
use super::paint::{Painter, Style};
use super::placement::Placement;
use super::surface::Surface;
use super::{Levels, Options, Ramp, Raster, Resample, Window, contour, guarded, level_size, stretch};
use crate::scale::Classify;
use crate::source::Features;
use crate::storage::shown;
use crate::{Error, Result};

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
    let styles = stretch::styles(&mut datasets, options)?;
    let classes = classes::of_mosaic(&datasets, &styles, options).map(Arc::new);
    let rasters = datasets.into_iter().zip(placements).zip(styles).map(|((dataset, placement), style)| {
        Arc::new(Opened { classes: classes.clone(), ..Opened::new(dataset, placement, style, options) })
            as Arc<dyn Raster>
    });
    Ok(rasters.collect())
}

pub(super) struct Opened {
    dataset: Dataset,
    placement: Placement,
    painter: Painter,
    ramp: Option<Ramp>,
    classes: Option<Arc<Classes>>,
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
            classes: None,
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
            return Err(Error::Usage(format!(
                "{}: {window:?} lies outside the raster",
                shown(&dataset.path).display()
            )));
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

    fn classes(&self) -> Option<&Classes> {
        self.classes.as_deref()
    }

    fn contours(&self, levels: &Levels) -> Result<Features> {
        let path = &self.dataset.path;
        // The tiles of an archive are colours, whichever band is shown.
        let band = self.measured_band.filter(|_| !crate::source::tiles::reads(path)).ok_or_else(|| {
            Error::Usage(format!("{}: contours need measurements, and it is a picture", shown(path).display()))
        })?;
        let surface = guarded(path, || Surface::read(&self.dataset, band, self.nodata, self.uses_overviews))?;
        contour::trace(self, &surface, levels)
            .map_err(|cause| Error::Usage(format!("{}: {cause}", shown(path).display())))
    }
}
