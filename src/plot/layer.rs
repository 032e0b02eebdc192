//! A plot as a layer of a map: plotted for whatever view it is drawn in, and coloured.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use glam::{DVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::kind::Maker;
use super::recipe::Recipe;
use super::shelf::{Shelf, Stored};
use super::subject::Subject;
use super::tally::Tally;
use super::{Feed, Kind, Look, Plotted, Plotting, Scope};
use crate::graphic::{Color, Mark};
use crate::job::{Progress, Runner};
use crate::locked::Locked;
use crate::render::{Painting, Reach};
use crate::scale::{self, ColorScale};
use crate::scene::Reading;
use crate::{Gpu, Result, View};

/// Amounts go from what a light or a dark map would hide to what it sets off.
const AMOUNTS: [&str; 2] = ["#fcc17a,#f4764b,#c7336a,#711c84,#1a1040", "#48288a,#a82d7c,#f0603f,#fdbe52,#fdfbc8"];
/// Of the first colour of a plot that fades.
const FAINTEST_OPACITY: f64 = 0.4;
/// A plot of fewer chunks is over too soon to be worth resuming.
const FEWEST_RESUMED_CHUNKS: usize = 16;

#[derive(Clone)]
pub(crate) struct Layer {
    feed: Arc<Feed>,
    make: Maker,
    look: Look,
    shading: scale::Options,
    /// The colours of every view, in place of each view's own.
    steady: Option<ColorScale>,
    /// What has been plotted ahead.
    ready: Option<Arc<Picture>>,
    /// What was last plotted as it was drawn, which the next frame may show too.
    last: Arc<Mutex<Option<Arc<Picture>>>>,
}

/// Which of a layer's pictures is meant.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Occasion {
    /// Nothing at a time that the layer does not have.
    pub step: Option<usize>,
    pub scale: f32,
}

struct Picture {
    /// Of level 0.
    view: View,
    occasion: Occasion,
    is_of_a_sample: bool,
    plotted: Plotted,
    /// One for each level.
    scales: Vec<ColorScale>,
}

/// Where another process finds a plot that is ready.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shelved(PathBuf, Vec<Stored>);

impl Layer {
    pub fn new(
        feed: Arc<Feed>,
        make: Maker,
        look: Look,
        mut shading: scale::Options,
        is_on_dark: bool,
    ) -> Result<Self> {
        if let Some(usual) = make(&look).classify {
            shading.classify.get_or_insert(usual);
            shading.palette.get_or_insert(AMOUNTS[usize::from(is_on_dark)].into());
        }
        let layer = Self { feed, make, look, shading, steady: None, ready: None, last: Arc::default() };
        layer.scale(&Tally::default()).map(|_| layer)
    }

    pub fn feed(&self) -> &Feed {
        &self.feed
    }

    pub fn kind(&self, scale: f32) -> Kind {
        (self.make)(&self.look.scaled(scale))
    }

    pub fn plotted(&self) -> Option<&Plotted> {
        self.ready.as_ref().map(|picture| &picture.plotted)
    }

    /// Its damaged records, and whether there is nothing to see.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let cause = match &self.feed.reading {
            Reading { r#where: Some(_), .. } => "passes --where and is",
            Reading { value: Some(_), .. } => "has a value and is",
            _ => "is",
        };
        let empty = |_| format!("{}: the plot is empty, as no record {cause} in view", self.feed.inputs[0]);
        self.feed.notes().into_iter().chain(self.plotted().filter(|plotted| plotted.is_empty()).map(empty))
    }

    #[cfg(feature = "viewer")]
    pub fn is_ready_for(&self, view: &View, occasion: Occasion) -> bool {
        self.ready.as_ref().is_some_and(|picture| picture.occasion == occasion && picture.level_of(view).is_some())
    }

    /// The same with a view plotted ahead.
    pub fn ready_for(
        &self,
        gpu: &Gpu,
        (view, scope, occasion): (&View, &Scope, Occasion),
        Plotting { runner, folder, chunk_bytes }: &Plotting,
        watch: &mut dyn FnMut(&[Progress]),
    ) -> Result<Self> {
        let Feed { inputs, reading, .. } = &*self.feed;
        let rechunked = chunk_bytes.map(|_| Feed::open(inputs.clone(), reading, self.feed.takes(), *chunk_bytes));
        let rechunked = rechunked.transpose()?;
        let subject = self.subject(rechunked.as_ref().unwrap_or(&self.feed), view, scope, occasion);
        let is_long = runner.cluster.is_some() || subject.feed.chunks() >= FEWEST_RESUMED_CHUNKS;
        let recipe = folder.as_ref().filter(|_| is_long && !view.is_morphing()).map(|folder| {
            let shuffle = runner.cluster.as_ref().and_then(|cluster| cluster.shuffle.as_ref());
            let own_name = format!(
                "plot-{:016x}",
                xxhash_rust::xxh3::xxh3_64(crate::storage::absolute(folder).as_os_str().as_encoded_bytes())
            );
            let spills = shuffle.map_or_else(|| folder.clone(), |shuffle| shuffle.join(own_name));
            Recipe::of(&subject, self.look.scaled(occasion.scale), [spills, folder.clone()])
        });
        let plotted = subject.plot(gpu, (runner, false), recipe.as_ref(), watch)?;
        Ok(Self { ready: Some(self.picture(view, occasion, plotted, false)?), ..self.clone() })
    }

    pub fn shelved(&self) -> Option<Shelved> {
        self.plotted().and_then(|plotted| Some(Shelved(plotted.shelf.folder()?.to_owned(), plotted.indices.clone())))
    }

    /// As [`Layer::ready_for`], from what another process has plotted.
    pub fn ready_from(
        &self,
        (view, scope, occasion): (&View, &Scope, Occasion),
        Shelved(folder, indices): Shelved,
    ) -> Result<Self> {
        let plotted = Plotted::open(Arc::new(Shelf::Folder(folder, None)), indices, scope.levels)?;
        Ok(Self { ready: Some(self.picture(view, occasion, plotted, false)?), ..self.clone() })
    }

    /// The same with one colour scale that suits all of some views.
    pub fn steadied(&self, gpu: &Gpu, views: &[(View, Occasion)]) -> Result<Self> {
        if self.kind(1.0).legend.is_none() {
            return Ok(self.clone());
        }
        let mut all = Tally::default();
        for (view, occasion) in views {
            all.merge(&self.plot_now(gpu, &self.feed, view, *occasion)?.tallies[0]);
        }
        Ok(Self { steady: Some(self.scale(&all)?), ready: None, last: Arc::default(), ..self.clone() })
    }

    fn subject<'a>(
        &self,
        feed: &'a Feed,
        view: &'a View,
        scope: &'a Scope,
        Occasion { step, scale }: Occasion,
    ) -> Subject<'a> {
        let span = self.feed.spans().map(|spans| step.map_or([0.0; 2], |step| spans.span(step)));
        Subject { feed, kind: self.kind(scale), view, scope, span }
    }

    fn plot_now(&self, gpu: &Gpu, feed: &Feed, view: &View, occasion: Occasion) -> Result<Plotted> {
        let scope = Scope::default();
        self.subject(feed, view, &scope, occasion).plot(gpu, (&Runner::default(), true), None, &mut |_| {})
    }

    fn scale(&self, tally: &Tally) -> Result<ColorScale> {
        self.steady.clone().map_or_else(|| ColorScale::of_numbers(&tally.values(), &self.shading), Ok)
    }

    fn picture(&self, view: &View, occasion: Occasion, plotted: Plotted, is_of_a_sample: bool) -> Result<Arc<Picture>> {
        let scales = plotted.tallies.iter().map(|tally| self.scale(tally)).collect::<Result<_>>()?;
        Ok(Arc::new(Picture { view: view.clone(), occasion, is_of_a_sample, plotted, scales }))
    }
}

impl Picture {
    fn level_of(&self, view: &View) -> Option<u32> {
        let is_level = |level: &u32| self.view.size() >> *level == view.size() && self.view.frame() == view.frame();
        match self.view == *view {
            true => Some(0),
            false => (1..self.scales.len() as u32).find(is_level),
        }
    }
}

/// A layer in one drawing.
pub(crate) struct Showing {
    layer: Arc<Layer>,
    occasion: Occasion,
    /// Whether a sample of the records will do.
    is_hurried: bool,
    last: Mutex<Option<Arc<Picture>>>,
}

impl Showing {
    pub fn new(layer: Arc<Layer>, occasion: Occasion, is_hurried: bool) -> Self {
        let last = Mutex::new(layer.ready.clone().filter(|picture| picture.occasion == occasion));
        Self { layer, occasion, is_hurried, last }
    }

    /// The colours of the view that it was last drawn in, and whether the values that they stand for are known.
    /// There are none if that was empty.
    pub fn scale(&self) -> Option<(ColorScale, bool)> {
        match (&self.layer.steady, self.last.locked().as_ref().filter(|picture| !picture.is_of_a_sample)) {
            (Some(steady), _) => Some((steady.clone(), true)),
            (_, Some(picture)) => (!picture.plotted.is_empty()).then(|| (picture.scales[0].clone(), true)),
            _ => Some((self.layer.scale(&Tally::default()).ok()?, false)),
        }
    }

    /// Its picture of a view or of what that is a window on, and the level.
    fn picture(&self, gpu: &Gpu, view: &View) -> Result<(Arc<Picture>, u32)> {
        let (Self { layer, occasion, .. }, (view, _)) = (self, view.whole());
        let known = [self.last.locked().clone(), layer.last.locked().clone()].into_iter().flatten();
        let mut known =
            known.filter(|picture| picture.occasion == *occasion && (self.is_hurried || !picture.is_of_a_sample));
        let (picture, level) = match known.find_map(|picture| Some((picture.clone(), picture.level_of(view)?))) {
            Some(found) => found,
            None => {
                let sample = if self.is_hurried { layer.feed.sample()? } else { None };
                let plotted = layer.plot_now(gpu, sample.as_ref().unwrap_or(&layer.feed), view, *occasion)?;
                let picture = layer.picture(view, *occasion, plotted, sample.is_some())?;
                (layer.last.locked().insert(picture).clone(), 0)
            }
        };
        Ok((self.last.locked().insert(picture).clone(), level))
    }
}

impl Painting for Showing {
    fn prepare(&self, gpu: &Gpu, view: &View) -> Result<()> {
        self.picture(gpu, view).map(drop)
    }

    fn pixels(&self, gpu: &Gpu, view: &View, corners: [UVec2; 2]) -> Result<Vec<[u8; 4]>> {
        let ((picture, level), (_, origin)) = (self.picture(gpu, view)?, view.whole());
        let (scale, fades_below) = (&picture.scales[level as usize], self.layer.kind(self.occasion.scale).fades_below);
        picture.plotted.pixels(level, corners.map(|corner| origin + corner), |value| {
            let Some(step) = scale.index(value) else { return Color::NONE };
            let (color, share) = (Color(scale.colours()[step]), step as f64 / scale.colours().len() as f64);
            let faint = |least: f64| (value / least).min(1.0) * (FAINTEST_OPACITY + 1.5 * share).min(1.0);
            fades_below.map_or(color, |least| color.faded(faint(least) as f32))
        })
    }

    fn marks(&self, gpu: &Gpu, view: &View) -> Result<Option<Vec<Mark>>> {
        let (picture, _) = self.picture(gpu, view)?;
        if picture.view == *view { picture.plotted.marks() } else { Ok(None) }
    }

    fn keeps_to_the_map(&self) -> bool {
        let kind = self.layer.kind(self.occasion.scale);
        kind.reach > 0.0 && kind.legend.is_some()
    }

    fn reach(&self) -> (Reach, f32) {
        let reach = match &*self.last.locked() {
            Some(picture) => {
                // Each stops short of its pixels' outer edges, and so of the next tile.
                let shares = |pixel: UVec2| (pixel.as_dvec2() + DVec2::splat(0.5)) / picture.view.size().as_dvec2();
                Reach::Rectangles(picture.plotted.bounds().map(|corners| corners.map(shares)).collect())
            }
            None => self.layer.feed.extremities().map_or(Reach::Anywhere, Reach::Within),
        };
        (reach, self.layer.kind(self.occasion.scale).reach)
    }
}
