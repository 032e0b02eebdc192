//! Chooses the bands, colours and range of values for a raster, once for a whole mosaic.

use glam::UVec2;
use rayon::prelude::*;

use super::bands::{Colour, Sample};
use super::paint::Style;
use super::{Dataset, Options, Store, guarded};
use crate::scale::{self, Classify, ColorScale};
use crate::{Error, Result};

/// A mosaic with more pixels than this is judged by chunks spread over it.
const MOST_SURVEYED_PIXELS: usize = 1 << 23;
/// About how many of those are kept for percentiles.
const KEPT_PIXELS: usize = 1 << 17;

/// The colours of a data raster, as a legend needs them.
#[derive(Clone, Debug, PartialEq)]
pub struct Ramp {
    /// The colour of each value.
    pub scale: ColorScale,
    /// What the file says is measured.
    pub title: Option<String>,
    /// The units that the file names.
    pub units: Option<String>,
}

/// Which bands of a file are shown.
#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Three([usize; 3]),
    One(usize),
}

/// The style of each dataset, which is narrowed to the bands that it shows.
pub(super) fn styles(datasets: &mut [Dataset], options: &Options) -> Result<Vec<Style>> {
    scale_options(options).check()?;
    let shown = datasets.iter_mut().map(|dataset| {
        Ok(match shown(dataset, options)? {
            Shown::Three(bands) => Shown::Three(dataset.narrow(bands)),
            Shown::One(band) => Shown::One(dataset.narrow([band])[0]),
        })
    });
    let (shown, datasets) = (shown.collect::<Result<Vec<_>>>()?, &*datasets);
    let stated: Vec<_> = datasets.iter().zip(&shown).map(|(dataset, shown)| stated(dataset, *shown, options)).collect();
    let survey = |three: bool| {
        let members = datasets.iter().zip(&shown).zip(&stated).filter(|((_, shown), stated)| {
            stated.is_none() && !(three && options.range.is_some()) && matches!(shown, Shown::Three(_)) == three
        });
        Survey::of(&members.map(|((dataset, shown), _)| (dataset, *shown)).collect::<Vec<_>>(), options)
    };
    let (pictures, measurements) = (survey(true)?, survey(false)?);
    // Bytes that reach the upper half are a picture, such as a hillshade. Masks, classes and percentages do not.
    let is_grey_picture =
        datasets.iter().all(Dataset::is_stored_as_bytes) && !wants_ramp(options) && measurements.most > 127.0;

    let mut shared = None;
    let styles = datasets.iter().zip(shown).zip(stated).map(|((dataset, shown), stated)| match (stated, shown) {
        (Some(style), _) => Ok(style),
        (None, Shown::Three(bands)) => {
            Ok(Style::Channels { bands, range: options.range.unwrap_or_else(|| pictures.picture_range(dataset)) })
        }
        (None, Shown::One(band)) if is_grey_picture => Ok(Style::Channels { bands: [band; 3], range: [0.0, 255.0] }),
        (None, Shown::One(band)) => {
            let scale = shared.take().map_or_else(|| measurements.scale(options), Ok)?;
            Ok(Style::Ramp { band, scale: shared.insert(scale).clone(), packing: dataset.label(band).packing })
        }
    });
    styles.collect()
}

/// One scale for a band of each dataset.
pub(super) fn shared_scale(members: &[(Dataset, usize)], options: &Options) -> Result<ColorScale> {
    let members: Vec<_> = members.iter().map(|(dataset, band)| (dataset, Shown::One(*band))).collect();
    Survey::of(&members, options)?.scale(options)
}

/// The values in the first band of a mosaic, in order.
pub(super) fn distinct_values(datasets: &[Dataset], options: &Options) -> Result<Vec<f64>> {
    let members: Vec<_> = datasets.iter().map(|dataset| (dataset, Shown::One(0))).collect();
    let mut values = Survey::of(&members, &Options { classify: Some(Classify::Categories), ..options.clone() })?.kept;
    values.dedup();
    Ok(values)
}

/// Whether a 16-bit alpha band counts only to 255, as in many orthophotos. At its word it would hide the whole image.
pub(super) fn has_byte_alpha(dataset: &Dataset) -> Result<bool> {
    match dataset.bands.alpha.filter(|_| dataset.bands.sample == Sample::U16) {
        Some(alpha) => Ok(Survey::of(&[(dataset, Shown::One(alpha))], &Options::default())?.most == 255.0),
        None => Ok(false),
    }
}

fn wants_ramp(options: &Options) -> bool {
    scale_options(options) != scale::Options::default()
}

fn scale_options(options: &Options) -> scale::Options {
    let Options { classify, classes, palette, range, .. } = options.clone();
    scale::Options { classify, classes, palette, range }
}

fn shown(dataset: &Dataset, options: &Options) -> Result<Shown> {
    let bands = &dataset.bands;
    let index = |number: usize| {
        number.checked_sub(1).filter(|index| *index < bands.count).ok_or_else(|| {
            let (path, count) = (crate::storage::shown(&dataset.path).display().to_string(), bands.count);
            Error::Usage(format!("{path}: there is no band {number}; its bands are 1 to {count}"))
        })
    };
    let colour_bands = bands.count - usize::from(bands.alpha.is_some());
    match (options.bands, options.band.filter(|_| dataset.choices.is_none())) {
        (Some(_), Some(_)) => Err(Error::Usage("give --band for a ramp or --bands for a picture, not both".into())),
        (Some([red, green, blue]), None) => Ok(Shown::Three([index(red)?, index(green)?, index(blue)?])),
        (None, Some(band)) => Ok(Shown::One(index(band)?)),
        _ if matches!(bands.colour, Colour::Rgb | Colour::FullRgb) => Ok(Shown::Three([0, 1, 2])),
        _ if (3..=4).contains(&colour_bands) => Ok(Shown::Three([0, 1, 2])),
        _ => Ok(Shown::One(0)),
    }
}

/// The style of a file that settles its own colours. Options meant for data leave colour pictures alone.
fn stated(dataset: &Dataset, shown: Shown, options: &Options) -> Option<Style> {
    let bands = &dataset.bands;
    let white = bands.full_scale;
    match (shown, &bands.colour) {
        (Shown::Three(_), _) if options.range.is_some() && options.bands.is_some() => None,
        (Shown::Three(three), colour) if bands.sample == Sample::U8 || *colour == Colour::FullRgb => {
            Some(Style::Channels { bands: three, range: [0.0, white] })
        }
        _ if wants_ramp(options) => None,
        (Shown::One(0), Colour::Palette(colours)) => Some(Style::Classes { band: 0, colours: colours.clone() }),
        (Shown::One(0), Colour::Grey) => Some(Style::Channels { bands: [0; 3], range: [0.0, white] }),
        (Shown::One(0), Colour::InvertedGrey) => Some(Style::Channels { bands: [0; 3], range: [white, 0.0] }),
        _ => None,
    }
}

/// The values found in some rasters.
struct Survey {
    least: f64,
    most: f64,
    kept: Vec<f64>,
}

impl Survey {
    const EMPTY: Self = Self { least: f64::INFINITY, most: f64::NEG_INFINITY, kept: Vec::new() };

    fn of(members: &[(&Dataset, Shown)], options: &Options) -> Result<Self> {
        let pixels: f64 = members.iter().map(|(dataset, _)| dataset.size.as_dvec2().element_product()).sum();
        // With a range given, all that is left to learn is whether values lie beyond it.
        let is_settled = options.range.is_some() && options.classify.is_none();
        let share = ((MOST_SURVEYED_PIXELS / if is_settled { 16 } else { 1 }) as f64 / pixels).min(1.0);
        // A rare category must not fall between the kept pixels.
        let keeps_all = options.classify == Some(Classify::Categories);
        let step = if keeps_all { 1 } else { ((pixels * share) as usize / KEPT_PIXELS) | 1 };
        let surveys: Vec<_> = members
            .par_iter()
            .map(|(dataset, shown)| guarded(&dataset.path, || Self::of_one(dataset, *shown, options, share, step)))
            .collect();
        let mut survey = surveys.into_iter().try_fold(Self::EMPTY, |all, one| Ok::<_, Error>(all.merged(one?)))?;
        survey.kept.par_sort_unstable_by(f64::total_cmp);
        Ok(survey)
    }

    fn of_one(dataset: &Dataset, shown: Shown, options: &Options, share: f64, step: usize) -> Result<Self> {
        let chunks = match &dataset.store {
            Store::Chunked(chunks) => chunks,
            Store::Image(image) => {
                let (mut survey, step) = (Self::EMPTY, (step as f64 / share) as usize | 1);
                image.scan(dataset.size.y, &mut |row| survey.add(dataset, shown, options, row, &[], step))?;
                return Ok(survey);
            }
        };
        let grid = chunks.grids()[0];
        let first = grid.corner.as_uvec2() / grid.chunk;
        let counts = (grid.corner.as_uvec2() + dataset.size - 1) / grid.chunk + 1 - first;
        let visit = |visited: UVec2, step: usize| {
            let surveys: Vec<_> = (0..visited.element_product())
                .into_par_iter()
                .map(|number| {
                    let place = UVec2::new(number % visited.x, number / visited.x).as_dvec2() + 0.5;
                    let (origin, size) =
                        grid.rectangle(first + (place * counts.as_dvec2() / visited.as_dvec2()).as_uvec2());
                    let mut survey = Self::EMPTY;
                    if let Some(samples) = chunks.chunk(0, origin, size)? {
                        survey.add(dataset, shown, options, &samples.bytes, &samples.mask, step);
                    }
                    Ok(survey)
                })
                .collect();
            surveys.into_iter().try_fold(Self::EMPTY, |all, one: Result<Self>| Ok::<_, Error>(all.merged(one?)))
        };
        let along = if counts.min_element() == 1 { share } else { share.sqrt() };
        let visited = (counts.as_dvec2() * along).ceil().as_uvec2();
        match visit(visited, step)? {
            // Data on a few islands can fall between the visited chunks.
            survey if survey.kept.is_empty() && visited != counts => visit(counts.min(UVec2::splat(1024)), step),
            survey => Ok(survey),
        }
    }

    fn add(&mut self, dataset: &Dataset, shown: Shown, options: &Options, bytes: &[u8], mask: &[u8], step: usize) {
        let bands = &dataset.bands;
        let is_missing = bands.missing(options.nodata);
        let (indices, packing) = match &shown {
            Shown::Three(three) => (three.as_slice(), None),
            Shown::One(one) => (std::slice::from_ref(one), dataset.labels.get(one).map(|label| label.packing)),
        };
        let (mut values, mut alphas) = (Vec::new(), Vec::new());
        for (batch, bytes) in bytes.chunks(4096 * bands.pixel_size()).enumerate() {
            if let Some(alpha) = bands.alpha {
                bands.values(bytes, alpha, &mut alphas);
            }
            for band in indices {
                bands.values(bytes, *band, &mut values);
                if !mask.is_empty() || !alphas.is_empty() {
                    let mut shown = (0..)
                        .map(|index| mask.get(batch * 4096 + index) != Some(&0) && alphas.get(index) != Some(&0.0));
                    values.retain(|_| shown.next() == Some(true));
                }
                values.retain(|value| !is_missing(*value));
                if let Some(packing) = packing {
                    values.iter_mut().for_each(|value| *value = packing.unpack(*value));
                }
                for &value in &values {
                    if value < self.least || value > self.most {
                        (self.least, self.most) = (self.least.min(value), self.most.max(value));
                    }
                }
                self.kept.extend(values.iter().step_by(step));
            }
        }
    }

    fn merged(mut self, other: Self) -> Self {
        self.kept.extend(other.kept);
        Self { least: self.least.min(other.least), most: self.most.max(other.most), kept: self.kept }
    }

    /// From the 2nd to the 98th percentile, if those differ.
    fn bulk(&self) -> Option<[f64; 2]> {
        let tail = self.kept.len() / 50;
        let (low, high) = (*self.kept.get(tail)?, self.kept[self.kept.len() - 1 - tail]);
        (low < high).then_some([low, high])
    }

    fn extremes(&self) -> [f64; 2] {
        match (self.least, self.most) {
            (least, most) if least < most => [least, most],
            (only, _) if only.is_finite() && only != 0.0 => [only.min(0.0), only.max(0.0)],
            _ => [0.0, 1.0],
        }
    }

    fn scale(&self, options: &Options) -> Result<ColorScale> {
        ColorScale::of_numbers(&[&self.kept[..], &[self.least, self.most]].concat(), &scale_options(options))
    }

    /// A finished picture keeps its colours, whichever type it was saved in. A sensor's counts are stretched.
    fn picture_range(&self, dataset: &Dataset) -> [f64; 2] {
        let reaches = |white: &f64| self.least >= 0.0 && (0.75 * white..=*white).contains(&self.most);
        let white = [1.0, 255.0, 65535.0].into_iter().find(reaches).filter(|_| dataset.bands.colour == Colour::Rgb);
        white.map(|white| [0.0, white]).or_else(|| self.bulk()).unwrap_or_else(|| self.extremes())
    }
}
