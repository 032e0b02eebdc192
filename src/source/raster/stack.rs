//! The bands or time steps of one file as rasters with one scale. Only the step last read is held open.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use glam::{DAffine2, DVec2, UVec2};

use super::dataset::{Dataset, Purpose};
use super::opened::Opened;
use super::paint::Style;
use super::{Levels, Options, Ramp, Raster, Window, stretch};
use crate::locked::Locked;
use crate::source::Features;
use crate::storage::shown;
use crate::{Error, Result};

/// The scale of a longer stack comes from this many steps, spread over it.
const MOST_SURVEYED_STEPS: usize = 61;
const MOST_STEPS: usize = 1 << 20;
const CHANGED: &str = "it changed while it was being drawn";

struct Stack {
    path: PathBuf,
    options: Options,
    ramp: Ramp,
    /// It answers for the size and place of every step.
    first: Opened,
    current: Mutex<Option<(Choice, Arc<Opened>)>>,
}

/// What tells a step from the others.
#[derive(Clone, PartialEq)]
struct Choice {
    band: Option<usize>,
    time: Option<String>,
}

struct Step {
    stack: Arc<Stack>,
    choice: Choice,
}

pub(super) fn open(path: &Path, options: &Options) -> Result<Vec<(String, Arc<dyn Raster>)>> {
    let whole = Dataset::open(path, &Options { band: None, ..options.clone() }, Purpose::Describe)?;
    let steps = steps(&whole, options)?;
    let surveyed = steps.len().min(MOST_SURVEYED_STEPS);
    let sample =
        (0..surveyed).map(|index| steps[index * (steps.len() - 1) / (surveyed - 1).max(1)].1.open(path, options));
    let mut sample = sample.collect::<Result<Vec<_>>>()?;
    let scale = stretch::shared_scale(&sample, options)?;

    let (dataset, band) = sample.swap_remove(0);
    let label = dataset.label(band);
    // The description of a band is its caption, and says nothing of the others.
    let ramp = Ramp { scale, title: label.title.filter(|_| dataset.choices.is_some()), units: label.units };
    let first = opened(dataset, band, &ramp, options)?;
    let stack = Arc::new(Stack { path: path.into(), options: options.clone(), ramp, first, current: Mutex::default() });
    let step = |(caption, choice)| (caption, Arc::new(Step { stack: stack.clone(), choice }) as Arc<dyn Raster>);
    Ok(steps.into_iter().map(step).collect())
}

/// The caption and choice of every step.
fn steps(whole: &Dataset, options: &Options) -> Result<Vec<(String, Choice)>> {
    let numbered = |band: usize| {
        let title = whole.label(band).title.filter(|_| whole.choices.is_none());
        let choice = Choice { band: Some(band + 1), time: options.time.clone() };
        (title.unwrap_or_else(|| format!("Band {}", band + 1)), choice)
    };
    let refusal = |cause: &str| Err(Error::Usage(format!("{}: {cause}", shown(&whole.path).display())));
    match &whole.choices {
        Some(choices) if choices.slices > MOST_STEPS => refusal(&format!("it has over {MOST_STEPS} steps; split it")),
        Some(choices) if options.time.is_none() && choices.times.len() > 1 && choices.slices > choices.times.len() => {
            let choice = |time: &String| Choice { band: options.band, time: Some(time.clone()) };
            Ok(captions(&choices.times).into_iter().zip(choices.times.iter().map(choice)).collect())
        }
        _ if options.band.is_some() || options.bands.is_some() => {
            refusal("every band is a step of the animation; drop --band and --bands")
        }
        Some(choices) if options.time.is_none() && choices.slices == choices.times.len() => {
            Ok(captions(&choices.times).into_iter().zip((0..).map(|band| numbered(band).1)).collect())
        }
        Some(choices) => Ok((0..choices.slices / choices.times.len().max(1)).map(numbered).collect()),
        None => Ok((0..whole.bands.count).filter(|band| Some(*band) != whole.bands.alpha).map(numbered).collect()),
    }
}

/// As much of each date as tells it from the next: the month of monthly data, and the hour of hourly data.
fn captions(times: &[String]) -> Vec<String> {
    if times.len() < 2 || times.iter().any(|time| time.as_bytes().get(4) != Some(&b'-')) {
        return times.to_vec();
    }
    let full = |time: &String| if time.contains('T') { time.replace('T', " ") } else { format!("{time} 00:00:00") };
    let cut = |length: usize| times.iter().map(|time| full(time).chars().take(length).collect()).collect();
    let distinct = |captions: &Vec<String>| captions.windows(2).all(|pair| pair[0] != pair[1]);
    [4, 7, 10, 16].into_iter().map(cut).find(distinct).unwrap_or_else(|| cut(usize::MAX))
}

fn opened(dataset: Dataset, band: usize, ramp: &Ramp, options: &Options) -> Result<Opened> {
    let style = Style::Ramp { band, scale: ramp.scale.clone(), packing: dataset.label(band).packing };
    let placement = dataset.required_placement(options, true)?;
    Ok(Opened::new(dataset, placement, style, options))
}

impl Choice {
    /// The dataset that holds the step, and the index of its band.
    fn open(&self, path: &Path, options: &Options) -> Result<(Dataset, usize)> {
        let options = Options { band: self.band, time: self.time.clone(), ..options.clone() };
        let mut dataset = Dataset::open(path, &options, Purpose::Draw)?;
        let band = self.band.filter(|_| dataset.choices.is_none()).map_or(0, |band| band - 1);
        if band >= dataset.bands.count {
            return Err(Error::file(path, CHANGED));
        }
        let [band] = dataset.narrow([band]);
        Ok((dataset, band))
    }
}

impl Step {
    fn opened(&self) -> Result<Arc<Opened>> {
        let Stack { path, options, ramp, current, .. } = &*self.stack;
        let current = || current.locked();
        if let Some((_, opened)) = current().as_ref().filter(|(choice, _)| *choice == self.choice) {
            return Ok(opened.clone());
        }
        // The lock is not held meanwhile, as a decoder may run other readers' tasks on this thread.
        let (dataset, band) = self.choice.open(path, options)?;
        if dataset.size != self.size() {
            return Err(Error::file(path, CHANGED));
        }
        let opened = Arc::new(opened(dataset, band, ramp, options)?);
        if let Some((_, last)) = current().replace((self.choice.clone(), opened.clone())) {
            last.cache.forget();
        }
        Ok(opened)
    }
}

impl Raster for Step {
    fn size(&self) -> UVec2 {
        self.stack.first.size()
    }

    fn place_of(&self, pixel: DVec2) -> Option<DVec2> {
        self.stack.first.place_of(pixel)
    }

    fn pixel_of(&self, place: DVec2) -> Option<DVec2> {
        self.stack.first.pixel_of(place)
    }

    fn tear(&self) -> Option<f64> {
        self.stack.first.tear()
    }

    fn degrees_from_pixels(&self) -> Option<DAffine2> {
        self.stack.first.degrees_from_pixels()
    }

    fn is_categorical(&self) -> bool {
        self.stack.first.is_categorical()
    }

    fn read(&self, window: Window) -> Result<Vec<[u8; 4]>> {
        self.opened()?.read(window)
    }

    fn bounds(&self) -> [f64; 4] {
        self.stack.first.bounds()
    }

    fn ramp(&self) -> Option<&Ramp> {
        Some(&self.stack.ramp)
    }

    fn contours(&self, levels: &Levels) -> Result<Features> {
        self.opened()?.contours(levels)
    }
}
