//! A scene with its data loaded: from there to a drawing, a view, a file.

mod context;
mod data;
mod drawing;
mod dress;
mod fields;
mod framing;
mod output;
mod packed;
mod pick;
mod plots;
mod relay;
mod select;
mod shared;
mod styling;
mod theme;
mod timeline;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

pub use data::{Data, VectorData};
pub use drawing::Moment;
#[cfg(feature = "viewer")]
pub(crate) use framing::MARGIN;
pub(crate) use framing::STILL_SIDE;
pub use output::Encoding;
pub use pick::Picked;
pub use timeline::Timeline;

use self::data::Source;
use self::dress::Dress;
pub use crate::figure::{Fade, LabelMemory};
use crate::scene::{Base, Builtin, Input, Layer, Reading, Scene};
use crate::sphere::Region;
use crate::{Error, Result, graphic, plot};

/// A [`Scene`] whose inputs have been read. Clones share the data.
#[derive(Clone)]
pub struct Map {
    scene: Scene,
    /// One for each layer.
    loaded: Vec<Loaded>,
    dresses: Vec<Option<Arc<Dress>>>,
    plots: Vec<Option<Arc<plot::Layer>>>,
    base: Option<Loaded>,
    /// Which of its steps a still shows.
    still_step: usize,
    /// What the user's own inputs span.
    region: Option<Region>,
    guides: Arc<drawing::Guides>,
}

/// What an input holds.
#[derive(Clone)]
struct Read {
    input: Input,
    reading: Reading,
    source: Source,
    /// It is in one mosaic or one plot with the layer before.
    joins_mosaic: bool,
}

#[derive(Clone)]
struct Loaded {
    read: Read,
    data: Data,
    /// Its own, or a raster's contours.
    features: Option<Arc<VectorData>>,
}

impl Loaded {
    fn captions(&self) -> Vec<&str> {
        match (&self.read.source, &self.features) {
            (Source::Raster(_, steps), _) => steps.iter().map(|(caption, _)| caption.as_str()).collect(),
            (Source::Plot(feed), _) => {
                feed.spans().iter().flat_map(|spans| &spans.captions).map(String::as_str).collect()
            }
            (_, features) => features.iter().flat_map(|data| data.time.captions()).collect(),
        }
    }
}

impl Map {
    /// Reads a scene's inputs, on all cores.
    pub fn load(scene: &Scene) -> Result<Self> {
        Self::load_reusing(scene, &[], Arc::default())
    }

    /// The map of another scene. Only inputs that this one has not read in the same way are read.
    pub fn updated(&self, scene: &Scene) -> Result<Self> {
        Self::load_reusing(scene, &self.loaded.iter().chain(&self.base).collect::<Vec<_>>(), self.guides.clone())
    }

    fn load_reusing(scene: &Scene, known: &[&Loaded], guides: Arc<drawing::Guides>) -> Result<Self> {
        scene.check()?;
        scene.framing.check()?;
        let mut scene = scene.clone();
        if scene.layers.is_empty() {
            scene.layers.push(Layer::from(Input::Builtin(Builtin::Countries)));
        }
        let loaded = plots::load(&scene, known, load)?;
        let own = loaded.iter().filter(|loaded| loaded.read.input.path().is_some());
        let region = Region::around(own.filter_map(|loaded| loaded.data.region()).map(|region| region.corners()));
        let (dresses, plots) = Default::default();
        let mut map = Self { scene, loaded, dresses, plots, base: None, still_step: 0, region, guides };
        let base = match map.chosen_base() {
            Base::Land => Some(Builtin::Land),
            Base::Earth => Some(Builtin::Earth),
            Base::None => None,
        };
        if let Some(base) = base {
            map.base = load(&Scene { layers: vec![Input::Builtin(base).into()], ..Scene::default() }, known)?.pop();
        }
        (map.dresses, map.plots) = (map.dress()?, map.dress_plots()?);
        let steps = map.steps();
        let still_step = match map.scene.reading.time.as_deref().filter(|_| !steps.is_empty()) {
            Some(time) => steps.iter().position(|step| step.starts_with(time)).ok_or_else(|| {
                Error::Usage(format!(
                    "there is no time `{time}`; they run from {} to {}",
                    steps[0],
                    steps[steps.len() - 1]
                ))
            })?,
            None => 0,
        };
        let is_astray = |own: Vec<&str>| !own.is_empty() && !own.iter().any(|caption| steps.contains(caption));
        match map.loaded.iter().find(|loaded| is_astray(loaded.captions())) {
            Some(astray) => {
                Err(Error::Usage(format!("{} has none of the times of the layer beneath it", astray.read.input)))
            }
            None => Ok(Self { still_step, ..map }),
        }
    }

    /// The dates, years or bands that `animate-by` steps through: those of the lowest layer that has any.
    pub fn steps(&self) -> Vec<&str> {
        self.loaded.iter().map(Loaded::captions).find(|captions| !captions.is_empty()).unwrap_or_default()
    }

    /// Its scene, with the built-in countries added if it had no layers.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Each layer with its data, bottom first.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = (&Layer, &Data)> + ExactSizeIterator {
        self.scene.layers.iter().zip(self.loaded.iter().map(|loaded| &loaded.data))
    }

    /// What the inputs span, not counting built-in ones.
    pub fn region(&self) -> Option<Region> {
        self.region
    }

    /// What the user should be told about how the inputs were read, a line each.
    pub fn notes(&self) -> Vec<String> {
        let features = self.loaded.iter().filter_map(|loaded| Some((&loaded.read.input, loaded.features.as_ref()?)));
        let notes =
            features.flat_map(|(input, data)| data.notes().into_iter().map(move |note| format!("{input}: {note}")));
        let notes = notes.chain(self.plots.iter().flatten().flat_map(|plot| plot.notes()));
        let words = self.layout().words;
        let written = words.all().flat_map(str::chars).filter(|letter| !letter.is_ascii() && graphic::lacks(*letter));
        let unwritable: BTreeSet<char> =
            self.dresses.iter().flatten().flat_map(|dress| dress.unwritable()).chain(written).collect();
        let some = String::from_iter(unwritable.iter().take(12));
        let fonts = format!(
            "no font has letters such as {some}, so they show as boxes; install one for their script, such as Noto"
        );
        notes.chain((!some.is_empty()).then_some(fonts)).chain(self.idle_options()).collect()
    }

    /// Notes on options that change nothing, as the user will have expected them to.
    fn idle_options(&self) -> impl Iterator<Item = String> {
        let Reading { palette, classify, classes, on, value, partition, .. } = &self.scene.reading;
        let has_ramp =
            self.loaded.iter().any(|loaded| matches!(&loaded.data, Data::Raster(raster) if raster.ramp().is_some()));
        let has_scale = has_ramp
            || self.plots.iter().flatten().any(|plot| plot.kind(1.0).legend.is_some())
            || self.dresses.iter().flatten().any(|dress| dress.coloring.is_some());
        let has_table =
            self.loaded.iter().any(|loaded| loaded.read.reading.join.is_some() || loaded.read.reading.places.is_some());
        let notes = [
            (!has_scale && (palette.is_some() || classify.is_some() || classes.is_some()))
                .then_some("--palette, --classify and --classes need --color-by, or a raster of measurements"),
            (!self.plots.iter().any(Option::is_some) && (value.is_some() || partition.is_some()))
                .then_some("--value and --partition need --plot"),
            (!has_table && on.is_some()).then_some("--on needs --join or --places"),
        ];
        notes.into_iter().flatten().map(String::from)
    }
}

/// Loads a scene's layers. What is known is not read again.
fn load(scene: &Scene, known: &[&Loaded]) -> Result<Vec<Loaded>> {
    let wanted: Vec<_> = scene.layers.iter().map(|layer| (&layer.input, scene.reading_of(layer))).collect();
    let find = |input: &Input, reading: &Reading| {
        known.iter().find(|known| (&known.read.input, &known.read.reading) == (input, reading))
    };
    let unchanged = wanted
        .iter()
        .zip(known)
        .filter(|((input, reading), known)| (*input, reading) == (&known.read.input, &known.read.reading));
    let unchanged: Vec<_> = unchanged.map(|(_, &known)| known.clone()).collect();
    if unchanged.len() == wanted.len() {
        return Ok(unchanged);
    }
    let groups: Vec<_> = wanted.chunk_by(|a, b| a.1 == b.1 && data::are_one_mosaic(a.0, b.0)).collect();
    let read: Vec<Result<_>> = groups.par_iter().map(|group| read(group, known)).collect();
    let read: Vec<Read> = read.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let selected = select::select(scene, &read, |read| Some(find(&read.input, &read.reading)?.data.clone()))?;
    Ok(read.into_iter().zip(selected).map(|(read, (data, features))| Loaded { read, data, features }).collect())
}

/// Reads one input, or the rasters of one mosaic.
fn read(group: &[(&Input, Reading)], known: &[&Loaded]) -> Result<Vec<Read>> {
    let reading = group[0].1.for_the_file();
    let find =
        |input| known.iter().find(|known| (&known.read.input, &known.read.reading.for_the_file()) == (input, &reading));
    let sources = match group.iter().map(|(input, _)| Some(find(*input)?.read.source.clone())).collect() {
        Some(sources) => sources,
        None => data::read(&group.iter().map(|(input, _)| *input).collect::<Vec<_>>(), &reading)?,
    };
    let read = group.iter().zip(sources).enumerate().map(|(index, ((input, reading), source))| Read {
        input: (*input).clone(),
        reading: reading.clone(),
        source,
        joins_mosaic: index > 0,
    });
    Ok(read.collect())
}
