//! A raster's numbers, at full resolution, for those who analyse rather than draw.

use std::ops::Range;
use std::path::Path;

use glam::{DAffine2, DVec2, UVec2};

use super::bands::{Bands, Samples};
use super::dataset::{Dataset, Purpose, Store};
use super::labels::Packing;
use super::placement::Placement;
use super::run::Run;
use super::{Coding, GeoKeys, Options, Rectangle, guarded};
use crate::projection::crs::Crs;
use crate::storage::shown;
use crate::{Error, Result};

/// Values that are passed on at once, few enough for all the bands of their pixels to stay in the cache.
const RUN: u32 = 512;
/// The most values that are decoded at once, where that can be chosen.
const MOST_DECODED: usize = 1 << 23;

/// Is given a layer, the index of a pixel in the rectangle that is read, and a run of pixels from there on.
pub(crate) type Take<'a> = dyn FnMut(usize, usize, Run) + 'a;

/// The bands or time steps of one file, which are its *layers*.
pub(crate) struct Measurements {
    dataset: Dataset,
    placement: Placement,
    nodata: Option<f64>,
    /// The number of each layer in the file, and its date or description.
    layers: Vec<(usize, Option<String>)>,
    /// Whether a layer can be decoded without the others.
    is_apart: bool,
    /// NetCDF's rows often run northwards, and are turned over as other programs turn them.
    is_flipped: bool,
}

impl Measurements {
    /// Opens every layer, or those that the options' band and time choose.
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let whole = Dataset::open(path, &Options { band: None, time: None, ..options.clone() }, Purpose::Describe)?;
        let refusal = |cause: String| Err(Error::Usage(format!("{}: {cause}", shown(path).display())));
        let open = |options: &Options| Dataset::open(path, options, Purpose::Draw);
        let (dataset, layers): (_, Vec<_>) = match (&whole.choices, options.band) {
            (Some(choices), band) => {
                let (times, slices) = (&choices.times, choices.slices);
                if options.time.is_some() || (band.is_some() && (times.is_empty() || slices == times.len())) {
                    let time = options.time.as_ref().or_else(|| times.get(band?.checked_sub(1)?));
                    (open(options)?, vec![(0, time.cloned())])
                } else if let Some(first) = times.first() {
                    let dataset = open(&Options { time: Some(first.clone()), ..options.clone() })?;
                    (dataset, times.iter().cloned().map(Some).enumerate().collect())
                } else if slices == choices.steps {
                    (open(&Options { band: Some(1), ..options.clone() })?, (0..slices).map(|at| (at, None)).collect())
                } else {
                    return refusal(format!("it has {slices} slices along several axes, and no dates; give --band"));
                }
            }
            _ if options.time.is_some() => return refusal("only NetCDF has times to choose from; give --band".into()),
            (None, Some(band)) if !(1..=whole.bands.count).contains(&band) => {
                return refusal(format!("it has no band {band}; its bands are 1 to {}", whole.bands.count));
            }
            (None, chosen) => {
                let is_wanted = |band: &usize| chosen.map_or(Some(*band) != whole.bands.alpha, |at| at == band + 1);
                let layers = (0..whole.bands.count).filter(is_wanted).map(|band| (band, whole.label(band).title));
                let layers = layers.collect();
                (whole, layers)
            }
        };
        let placement = dataset.required_placement(options, true)?;
        let is_netcdf = dataset.choices.is_some();
        let is_apart = matches!(&dataset.store, Store::Chunked(chunks) if chunks.apart().is_some())
            && if is_netcdf { layers.len() > 1 } else { dataset.bands.alpha.is_none() };
        let is_flipped = is_netcdf && placement.transform().matrix2.y_axis.y > 0.0;
        Ok(Self { dataset, placement, nodata: options.nodata, layers, is_apart, is_flipped })
    }

    pub fn path(&self) -> &Path {
        &self.dataset.path
    }

    pub fn size(&self) -> UVec2 {
        self.dataset.size
    }

    /// The date or description of each layer, if it has one.
    pub fn captions(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.layers.iter().map(|(_, caption)| caption.as_deref())
    }

    pub fn units(&self) -> Option<String> {
        self.dataset.label(self.layers.first()?.0).units
    }

    /// Whether decoding one layer decodes them all.
    pub fn is_interleaved(&self) -> bool {
        !self.is_apart && self.layers.len() > 1
    }

    /// The size of the rectangles that are decoded whole.
    pub fn chunk(&self) -> UVec2 {
        match &self.dataset.store {
            Store::Chunked(chunks) => chunks.grids()[0].chunk,
            Store::Image(_) => self.size().with_y((MOST_DECODED as u32 / self.size().x).clamp(1, self.size().y)),
        }
    }

    /// Divides pixels along a grid of `size` that starts where the file's chunks do.
    pub fn pieces(&self, pixels: Rectangle, size: UVec2) -> impl Iterator<Item = Rectangle> {
        self.flipped(pixels).divided(size).map(|piece| self.flipped(piece))
    }

    /// Passes on every pixel of some layers in a rectangle.
    pub fn read(&self, layers: Range<usize>, pixels: Rectangle, take: &mut Take) -> Result<()> {
        let (wanted, whole) = (self.flipped(pixels), Rectangle::of(self.size()));
        guarded(self.path(), || {
            for part in wanted.divided(self.chunk()) {
                let origin = part.origin / self.chunk() * self.chunk();
                let chunk = Rectangle { origin, size: self.chunk().min(whole.size - origin) };
                self.decode(layers.clone(), chunk, &mut |layers, samples| {
                    self.pass_on(layers, samples, [chunk, part, wanted], take);
                })?;
            }
            Ok(())
        })
    }

    /// Passes on the samples of a chunk, with the layers that they hold.
    fn decode(
        &self,
        layers: Range<usize>,
        chunk: Rectangle,
        take: &mut dyn FnMut(Range<usize>, Option<&Samples>),
    ) -> Result<()> {
        let chunks = match &self.dataset.store {
            Store::Chunked(chunks) => chunks,
            Store::Image(image) => {
                let (mut bytes, mut rows) = (Vec::new(), 0..);
                image.scan(chunk.end().y, &mut |row| {
                    if rows.next() >= Some(chunk.origin.y) {
                        bytes.extend_from_slice(&row[..chunk.size.x as usize * self.dataset.bands.pixel_size()]);
                    }
                })?;
                take(layers, Some(&Samples { bytes, mask: Vec::new() }));
                return Ok(());
            }
        };
        let Some(apart) = chunks.apart().filter(|_| self.is_apart) else {
            return chunks.chunk(0, chunk.origin, chunk.size).map(|samples| take(layers, samples.as_ref()));
        };
        let most = (MOST_DECODED / chunk.area()).max(1);
        for first in layers.clone().step_by(most) {
            let (start, count) = (self.layers[first].0, most.min(layers.end - first));
            apart.layers(start..start + count, chunk.origin, chunk.size, &mut |stored, samples| {
                take(first + stored - start..first + stored - start + 1, samples.as_ref());
            })?;
        }
        Ok(())
    }

    /// `part` is where the chunk meets what is wanted.
    fn pass_on(&self, layers: Range<usize>, samples: Option<&Samples>, rectangles: [Rectangle; 3], take: &mut Take) {
        let ([chunk, part, wanted], all) = (rectangles, &self.dataset.bands);
        let bands = if self.is_apart { &Bands { count: 1, stride: 1, ..all.clone() } } else { all };
        let (layers, mut scratch) = (Vec::from_iter(layers.map(|layer| (layer, self.packing(layer)))), Vec::new());
        for run in part.divided(UVec2::new(RUN, 1)) {
            let (first, length) = (chunk.index_of(run.origin), run.size.x as usize);
            let row = if self.is_flipped { wanted.origin.y + wanted.end().y - 1 - run.origin.y } else { run.origin.y };
            let samples = samples.map(|Samples { bytes, mask }| {
                (
                    &bytes[first * bands.pixel_size()..][..length * bands.pixel_size()],
                    mask.get(first..).unwrap_or_default(),
                )
            });
            for &(layer, packing) in &layers {
                let (band, scratch) = (if self.is_apart { 0 } else { self.layers[layer].0 }, &mut scratch);
                let pixels = Run { length, samples, bands, band, packing, nodata: self.nodata, scratch };
                take(layer, wanted.index_of(run.origin.with_y(row)), pixels);
            }
        }
    }

    fn packing(&self, layer: usize) -> Packing {
        self.dataset.labels.get(&self.layers[layer].0).map(|label| label.packing).unwrap_or_default()
    }

    /// How each layer can be read as codes, if it can.
    pub fn codings(&self) -> impl Iterator<Item = Option<Coding>> {
        (0..self.layers.len()).map(|layer| Coding::of(&self.dataset.bands, self.packing(layer), self.nodata))
    }

    fn flipped(&self, pixels: Rectangle) -> Rectangle {
        let top = if self.is_flipped { self.size().y - pixels.end().y } else { pixels.origin.y };
        Rectangle { origin: pixels.origin.with_y(top), ..pixels }
    }

    /// Between these pixels and the file's, either way.
    fn flip(&self) -> DAffine2 {
        let turned_over = DAffine2::from_cols_array(&[1.0, 0.0, 0.0, -1.0, 0.0, self.size().y.into()]);
        if self.is_flipped { turned_over } else { DAffine2::IDENTITY }
    }

    /// The step between values, if they are whole numbers that a scale or an offset unpacks.
    pub fn quantum(&self) -> Option<f64> {
        use super::bands::Sample::{F32, F64};
        let Packing { scale, offset } = self.layers.first().map(|_| self.packing(0))?;
        (!matches!(self.dataset.bands.sample, F32 | F64) && (scale, offset) != (1.0, 0.0)).then_some(scale.abs())
    }

    /// The longitude and latitude of a pixel's centre, if it is on the Earth.
    pub fn centre_of(&self, pixel: UVec2) -> Option<DVec2> {
        self.placement.place_of(self.flip().transform_point2(pixel.as_dvec2() + 0.5))
    }

    /// The pixel that holds a longitude and latitude. The raster's own rim is in it.
    pub fn pixel_of(&self, place: DVec2) -> Option<UVec2> {
        // A place on the line between two pixels is in the later, however the division rounds.
        const SLACK: f64 = 1e-7;
        let pixel = self.flip().transform_point2(self.placement.pixel_of(place)?) + SLACK;
        let is_inside = pixel.cmpge(DVec2::ZERO).all() && pixel.cmple(self.size().as_dvec2() + 2.0 * SLACK).all();
        is_inside.then(|| pixel.as_uvec2().min(self.size() - 1))
    }

    /// From pixels to the units of its system, unless its rows or columns are too unevenly spaced for that.
    pub fn transform(&self) -> Option<DAffine2> {
        self.placement.is_even().then(|| self.placement.transform() * self.flip())
    }

    /// Its coordinate system, and the file's own keys for that if it has them.
    pub fn system(&self) -> (&Crs, Option<&GeoKeys>) {
        let own = self.dataset.georeference.crs.as_ref().and_then(|crs| crs.as_ref().ok());
        let is_own = own.is_some_and(|own| own.name() == self.placement.crs.name());
        (&self.placement.crs, self.dataset.geokeys.as_ref().filter(|_| is_own))
    }

    /// Whether each pixel lies where another raster's does, to a hundredth of its size.
    pub fn shares_grid_with(&self, other: &Self) -> bool {
        let last = self.size() - 1;
        let is_alike = |pixel: UVec2| match (self.centre_of(pixel), other.centre_of(pixel)) {
            (Some(place), Some(_)) => other
                .placement
                .pixel_of(place)
                .is_some_and(|found| other.flip().transform_point2(found).distance(pixel.as_dvec2() + 0.5) < 0.01),
            (own, others) => own == others,
        };
        let samples = (0..25).map(|sample| last * UVec2::new(sample % 5, sample / 5) / 4);
        self.size() == other.size() && samples.into_iter().all(is_alike)
    }
}
