//! Which layers are plotted, and plotting them ahead of drawing.

use std::sync::Arc;

use rayon::prelude::*;

use super::data::Source;
use super::dress::Shown;
use super::fields::{color_legend, swatch};
use super::packed::Selecting;
use super::{Data, Loaded, Map, Moment, Read};
use crate::figure::Legend;
use crate::graphic::{Brush, Overlay};
use crate::job::Progress;
use crate::plot::{self, Feed, Look, Need, Occasion, Plotted, Plotting, Scope, Shelved, Showing, Takes};
use crate::render::Annotation;
use crate::scene::{Fit, Layer, Reading, Scene, Style, Theme};
use crate::{Error, Gpu, Result, View, scale};

/// How opaque one point of a scatter plot is, unless the layer gives a fill.
const SPECK_OPACITY: f32 = 0.6;

fn takes(name: &str) -> Result<Takes> {
    Ok(plot::find(name)?(&Look::default()).takes)
}

/// Whether each layer is plotted. The scene's plot goes to the files that hold what it takes, or else to all that have
/// features, and to built-in layers only if there are no files.
fn choose(scene: &Scene, known: &[&Loaded]) -> Result<Vec<bool>> {
    let mut chosen: Vec<_> = scene.layers.iter().map(|layer| layer.reading.plot.is_some()).collect();
    let Some(name) = &scene.reading.plot else { return Ok(chosen) };
    let (takes, mut open) = (takes(name)?, Vec::new());
    for (index, layer) in scene.layers.iter().enumerate().filter(|(index, _)| !chosen[*index]) {
        open.extend((!layer.input.is_raster()?).then_some((index, layer)));
    }
    if open.iter().any(|(_, layer)| layer.input.path().is_some()) {
        open.retain(|(_, layer)| layer.input.path().is_some());
    }
    // A pack is only the context of a plot, unless there is nothing else to make one of.
    if open.iter().any(|(_, layer)| layer.input.pack().is_none()) {
        open.retain(|(_, layer)| layer.input.pack().is_none());
    }
    let suits = |(_, layer): &(usize, &Layer)| match known.iter().find(|known| known.read.input == layer.input) {
        Some(Loaded { data: Data::Vector(data), .. }) => Ok(takes.suits(&data.vector.features)),
        Some(_) => Ok(true),
        None => plot::suits(&layer.input, &scene.reading_of(layer), takes),
    };
    let suited: Vec<_> = if open.len() > 1 { open.par_iter().map(suits).collect::<Result<_>>()? } else { vec![true] };
    let none_suits = !suited.contains(&true);
    open.iter().zip(suited).for_each(|((index, _), suits)| chosen[*index] = suits || none_suits);
    match chosen.contains(&true) {
        true => Ok(chosen),
        false => Err(Error::Usage("a plot is made of points, lines or areas, and no input has any".into())),
    }
}

/// Loads a scene's layers: the plots here, and the others by `load_others`.
pub(super) fn load(
    scene: &Scene,
    known: &[&Loaded],
    load_others: fn(&Scene, &[&Loaded]) -> Result<Vec<Loaded>>,
) -> Result<Vec<Loaded>> {
    let chosen = choose(scene, known)?;
    if !chosen.contains(&true) {
        return load_others(scene, known);
    }
    let layers = || scene.layers.iter().zip(&chosen);
    // These would seldom fit the map round a plot, which can be given its own.
    let reading =
        Reading { plot: None, value: None, partition: None, r#where: None, animate_by: None, ..scene.reading.clone() };
    let others = layers().filter(|(_, is_plot)| !**is_plot).map(|(layer, _)| layer.clone()).collect();
    let drawn: Vec<_> = known.iter().copied().filter(|known| !matches!(known.data, Data::Plot(_))).collect();
    let mut others = load_others(&Scene { layers: others, reading, ..scene.clone() }, &drawn)?.into_iter();

    let are_one = |(a, is_plot): &(&Layer, &bool), (b, is_too): &(&Layer, &bool)| {
        **is_plot && **is_too && (&a.style, &a.reading, a.hidden) == (&b.style, &b.reading, b.hidden)
    };
    let mut loaded = Vec::new();
    for group in Vec::from_iter(layers()).chunk_by(are_one) {
        match group[0] {
            (_, false) => loaded.extend(others.next()),
            _ => loaded.extend(load_plot(scene, &Vec::from_iter(group.iter().map(|(layer, _)| *layer)), known)?),
        }
    }
    Ok(loaded)
}

/// Layers in a row that are plotted alike are one plot.
fn load_plot(scene: &Scene, layers: &[&Layer], known: &[&Loaded]) -> Result<Vec<Loaded>> {
    let reading = scene.reading_of(layers[0]);
    let name = reading.plot.as_deref().unwrap_or_default();
    let (takes, Style { color_by, size_by, width_by, label, dash, .. }) = (takes(name)?, &layers[0].style);
    let own = &layers[0].reading;
    let refusal = match (takes == Takes::Values, &reading.value) {
        (true, None) => Some(format!("--plot {name} needs --value FIELD")),
        (false, Some(_)) if own.value.is_some() || own.plot.is_none() => {
            Some(format!("--plot {name} takes no --value; `mean` does"))
        }
        _ if layers.iter().any(|layer| layer.input.pack().is_some()) => Some(Selecting::refusal("plot").to_string()),
        _ if own.join.is_some()
            || dash.is_some()
            || [color_by, size_by, width_by, label].into_iter().any(Option::is_some) =>
        {
            Some("a plot cannot be joined, dashed, labelled or styled by a field".into())
        }
        _ => None,
    };
    refusal.map_or(Ok(()), |refusal| Err(Error::Usage(refusal)))?;

    let inputs: Vec<_> = layers.iter().map(|layer| layer.input.clone()).collect();
    let value = reading.value.clone().filter(|_| takes == Takes::Values);
    let of_records =
        Reading { palette: None, classify: None, classes: None, range: None, join: None, value, ..reading.clone() };
    let mut feeds = known.iter().filter_map(|known| if let Data::Plot(feed) = &known.data { Some(feed) } else { None });
    let feed = match feeds.find(|feed| feed.is(&inputs, &of_records)) {
        Some(feed) => feed.clone(),
        None => Arc::new(Feed::open(inputs.clone(), &of_records, takes, None)?),
    };
    feed.survey(match &scene.framing {
        framing if framing.fit == Some(Fit::Data) => Need::All,
        framing if framing.frames_given() == 0 && framing.center.is_none() => Need::Frame,
        _ => Need::Nothing,
    })?;
    let loaded = inputs.into_iter().enumerate().map(|(index, input)| Loaded {
        read: Read { input, reading: reading.clone(), source: Source::Plot(feed.clone()), joins_mosaic: index > 0 },
        data: Data::Plot(feed.clone()),
        features: None,
    });
    Ok(loaded.collect())
}

impl Map {
    /// One for the first layer of each plot.
    pub(super) fn dress_plots(&self) -> Result<Vec<Option<Arc<plot::Layer>>>> {
        let dress = |(layer, loaded): (&Layer, &Loaded)| {
            let (Data::Plot(feed), false) = (&loaded.data, loaded.read.joins_mosaic) else { return Ok(None) };
            let (style, colors) = (self.scene.style_of(layer), self.colors());
            let usual = match feed.takes() {
                Takes::Lines => Brush { stroke_width: 0.7, ..colors.lines[0] },
                Takes::Areas => colors.areas[0],
                _ => colors.points[0].faded(SPECK_OPACITY),
            };
            let look =
                Look { brush: style.brush_over(usual), radius: style.radius.map(|radius| radius as f32), scale: 1.0 };
            let Reading { plot, classify, classes, palette, range, .. } = loaded.read.reading.clone();
            let (make, shading) =
                (plot::find(&plot.unwrap_or_default())?, scale::Options { classify, classes, palette, range });
            let is_on_dark = self.scene.setting.theme == Some(Theme::Dark);
            Ok(Some(Arc::new(plot::Layer::new(feed.clone(), make, look, shading, is_on_dark)?)))
        };
        self.scene.layers.iter().zip(&self.loaded).map(dress).collect()
    }

    fn occasion(&self, index: usize, moment: &Moment) -> Occasion {
        Occasion { step: self.step_of(&self.loaded[index], moment.step), scale: self.scale_at(moment) }
    }

    fn shown_plots(&self) -> impl Iterator<Item = (usize, &Arc<plot::Layer>)> {
        self.shown().filter_map(|(index, _)| Some((index, self.plots[index].as_ref()?)))
    }

    /// One for each layer.
    pub(super) fn showings(&self, moment: &Moment) -> Vec<Option<Arc<Showing>>> {
        let showing = |(index, plot): (usize, &Option<Arc<plot::Layer>>)| {
            Some(Arc::new(Showing::new(plot.clone()?, self.occasion(index, moment), moment.is_hurried)))
        };
        self.plots.iter().enumerate().map(showing).collect()
    }

    fn with_plots(&self, mut changed: impl FnMut(usize, &plot::Layer) -> Result<plot::Layer>) -> Result<Self> {
        let mut map = self.clone();
        for (index, plot) in self.shown_plots() {
            map.plots[index] = Some(Arc::new(changed(index, plot)?));
        }
        Ok(map)
    }

    /// The same map with its plots made for the still in a view. Drawing makes them anyway, but only this way do they
    /// report their progress, resume and run on a cluster. Their spills last until the map is dropped.
    pub fn plotted(&self, gpu: &Gpu, view: &View, plotting: &Plotting, watch: impl FnMut(&[Progress])) -> Result<Self> {
        self.plotted_at(gpu, (view, &Scope::default(), &self.still()), plotting, watch)
    }

    /// The same for any moment, and for a pyramid.
    pub(crate) fn plotted_at(
        &self,
        gpu: &Gpu,
        (view, scope, moment): (&View, &Scope, &Moment),
        plotting: &Plotting,
        mut watch: impl FnMut(&[Progress]),
    ) -> Result<Self> {
        self.with_plots(|index, plot| {
            let folder = plotting.folder.as_ref().map(|folder| folder.join(format!("terrella-plot-{index}")));
            let wanted = (view, scope, self.occasion(index, moment));
            plot.ready_for(gpu, wanted, &Plotting { folder, ..plotting.clone() }, &mut watch)
        })
    }

    /// The pixels of each plot that has been [made](Map::plotted), bottom first.
    pub fn plots(&self) -> impl Iterator<Item = &Plotted> {
        self.shown_plots().filter_map(|(_, plot)| plot.plotted())
    }

    pub(crate) fn has_plots(&self) -> bool {
        self.shown_plots().next().is_some()
    }

    /// Where other processes find its plots.
    pub(crate) fn shelved_plots(&self) -> Vec<Shelved> {
        self.shown_plots().filter_map(|(_, plot)| plot.shelved()).collect()
    }

    /// As [`Map::plotted_at`] for the still, from what another process has plotted.
    pub(crate) fn with_shelved_plots(&self, view: &View, scope: &Scope, shelved: Vec<Shelved>) -> Result<Self> {
        let mut shelved = shelved.into_iter();
        self.with_plots(|index, plot| {
            let shelved =
                shelved.next().ok_or_else(|| Error::System("the job does not say where its plots are".into()))?;
            plot.ready_from((view, scope, self.occasion(index, &self.still())), shelved)
        })
    }

    /// The same map with one colour scale for each plot, which suits some views at their steps.
    pub(super) fn with_steady_plots(&self, gpu: &Gpu, frames: &[(View, usize)]) -> Result<Self> {
        self.with_plots(|index, plot| {
            let occasion = |step| self.occasion(index, &Moment { step, ..Moment::default() });
            plot.steadied(gpu, &Vec::from_iter(frames.iter().map(|(view, step)| (view.clone(), occasion(*step)))))
        })
    }

    /// Reads what [hurried](Moment::is_hurried) drawings need, which would otherwise hold up the first of them.
    pub fn sample_plots(&self) -> Result<()> {
        self.plots
            .iter()
            .flatten()
            .try_for_each(|plot| plot.feed().survey(Need::All).and(plot.feed().sample().map(drop)))
    }

    /// Whether a hurried drawing would show only a sample of some plot.
    #[cfg(feature = "viewer")]
    pub(crate) fn would_sample(&self, view: &View, moment: &Moment) -> bool {
        self.shown_plots().any(|(index, plot)| {
            plot.feed().sample().is_ok_and(|sample| sample.is_some())
                && !plot.is_ready_for(view, self.occasion(index, moment))
        })
    }

    pub(super) fn plot_legend(
        &self,
        index: usize,
        showing: &Showing,
        title: Option<String>,
        opacity: f32,
    ) -> Option<Legend> {
        let kind = self.plots[index].as_ref()?.kind(1.0);
        let field = self.loaded[index].read.reading.value.as_ref().filter(|_| kind.takes == Takes::Values);
        let usual = field.map_or(kind.legend?.into(), |field| format!("{} {field}", kind.legend.unwrap_or_default()));
        let (scale, is_known) = showing.scale()?;
        let mut legend = color_legend(&scale, title.unwrap_or(usual), opacity, swatch);
        // It takes its room on the page before its numbers are known.
        if let Some((_, ticks, is_open)) = legend.bar.as_mut().filter(|_| !is_known) {
            (*ticks, *is_open) = (vec![(0.0, " ".into())], [false; 2]);
        }
        Some(legend)
    }
}

/// A figure whose legends wait for its plots.
pub(super) struct LateFigure {
    pub map: Map,
    pub moment: Moment,
    pub features: Vec<Arc<Shown>>,
    pub showings: Vec<Option<Arc<Showing>>>,
}

impl Annotation for LateFigure {
    fn overlay(&self, view: &View) -> Overlay {
        self.map.figure(&self.moment, &self.features, &self.showings).overlay(view)
    }
}
