//! Turns a map into the coats of a drawing.

use std::sync::{Arc, Mutex};

use super::context::is_world_image;
use super::data::Source;
use super::dress::Shown;
use super::fields::raster_legend;
use super::plots::LateFigure;
use super::theme::INDICATRIX;
use super::{Data, Loaded, Map};
use crate::figure::{CoveredDots, Fade, Figure, Legend, Words};
use crate::locked::Locked;
use crate::mesh::Mesh;
use crate::plot::Showing;
use crate::render::{Brush, Coat, Color, Drawing};
use crate::scene::{Layer, ScaleBar, Style};

/// What varies between drawings of one map.
#[derive(Clone, Default)]
pub struct Moment {
    /// What strokes, markers and text are multiplied by, in place of the scene's own.
    pub scale: Option<f64>,
    /// Which of [`Map::steps`] is showing.
    pub step: usize,
    /// Keeps labels steady while the view moves.
    pub fade: Option<Fade>,
    /// Plots that are large, and have not been made for the view, show a sample of their records.
    /// Packs show the cells that [`Map::fetch`] has brought so far.
    pub is_hurried: bool,
}

/// Kept, so that restyling a map neither rebuilds nor uploads them.
#[derive(Default)]
pub(super) struct Guides {
    graticule: Guide,
    indicatrices: Guide,
}

/// The last one made, with its spacing.
#[derive(Default)]
struct Guide(Mutex<Option<(f64, Arc<Mesh>)>>);

impl Guide {
    fn at(&self, step: f64, make: fn(f64) -> Mesh) -> Arc<Mesh> {
        let mut last = self.0.locked();
        last.take_if(|(spacing, _)| *spacing != step);
        last.get_or_insert_with(|| (step, Arc::new(make(step)))).1.clone()
    }
}

impl Map {
    /// What to hand to the renderer.
    pub fn drawing(&self) -> Drawing {
        self.drawing_at(&self.still())
    }

    pub(crate) fn still(&self) -> Moment {
        Moment { step: self.still_step, ..Moment::default() }
    }

    /// The same for one frame of an animation or a window.
    pub fn drawing_at(&self, moment: &Moment) -> Drawing {
        let (setting, colors, scale) = (&self.scene.setting, self.colors(), self.scale_at(moment));
        let unless_bare = |color| if self.is_bare() { Color::NONE } else { color };
        let graticule =
            |step, brush: Brush| Coat::Edges(self.guides.graticule.at(step, Mesh::graticule), brush.scaled(scale));
        let mut coats =
            vec![Coat::Sphere(Brush { fill: setting.sphere.unwrap_or(unless_bare(self.sea())), ..Brush::default() })];
        let mut beneath = self.shown().map(|(_, (_, loaded))| loaded).chain(&self.base);
        let is_labelled = setting.graticule_labels == Some(true) && !self.is_bare();
        if setting.graticule.is_none() && !is_labelled && !self.is_bare() && !beneath.any(is_world_image) {
            coats.extend(self.default_graticule().map(|step| graticule(step, colors.graticule_beneath)));
        }
        match self.base.as_ref().map(|base| &base.data) {
            Some(Data::Raster(earth)) => coats.push(Coat::Rasters(vec![earth.clone()], 1.0)),
            Some(Data::Vector(land)) => coats.push(Coat::Edges(land.mesh.clone(), colors.quiet_land.scaled(scale))),
            Some(Data::Plot(_)) | None => {}
        }
        let (mut features, showings) = (Vec::new(), self.showings(moment));
        for (index, (layer, loaded)) in self.shown() {
            let (step, style) = (self.step_of(loaded, moment.step), self.scene.style_of(layer));
            let raster = match &loaded.read.source {
                Source::Raster(_, steps) if !steps.is_empty() => {
                    step.filter(|_| !loaded.read.joins_mosaic).map(|step| &steps[step].1)
                }
                Source::Raster(raster, _) => Some(raster),
                Source::Vector(..) | Source::Pack(..) | Source::Plot(_) => None,
            };
            let opacity = style.opacity.unwrap_or(1.0) as f32;
            match (raster.filter(|_| !is_contours_alone(loaded, &style)).cloned(), coats.last_mut()) {
                (Some(raster), Some(Coat::Rasters(mosaic, own))) if loaded.read.joins_mosaic && *own == opacity => {
                    mosaic.push(raster)
                }
                (raster, _) => coats.extend(raster.map(|raster| Coat::Rasters(vec![raster], opacity))),
            }
            coats.extend(showings[index].clone().map(|showing| Coat::Painting(showing, opacity)));
            if let Some(pack) = self.pack_coat(index, moment) {
                features.push(pack.shown());
                coats.push(Coat::Streamed(Arc::new(pack)));
            } else if let Some(dress) = &self.dresses[index] {
                let shown = features.push_mut(dress.shown(step));
                coats.extend(dress.coats(shown, scale));
                if !shown.dots.is_empty() && self.top() != Some(index) {
                    coats.push(Coat::Streamed(Arc::new(CoveredDots { dots: shown.dots.clone(), scale })));
                }
            }
        }
        // A line through a marker would read as part of it.
        let is_points = |coat: &&Coat| matches!(coat, Coat::Markers(..) | Coat::Symbols(..));
        let points = coats.split_off(coats.len() - coats.iter().rev().take_while(is_points).count());
        if let Some(step) = self.graticule().filter(|_| is_labelled || setting.graticule.is_some()) {
            coats.push(graticule(step, colors.graticule_above));
        }
        if setting.tissot == Some(true) {
            let step = 2.0 * self.default_graticule().unwrap_or(2.5);
            coats.push(Coat::Edges(self.guides.indicatrices.at(step, Mesh::indicatrices), INDICATRIX.scaled(scale)));
        }
        let outline = setting.outline.unwrap_or(unless_bare(colors.outline));
        coats.push(Coat::Sphere(Brush { fill: Color::NONE, stroke: outline, stroke_width: scale }));
        coats.extend(points);
        let figure = self.figure(moment, &features, &showings);
        if self.has_plots() && !self.is_bare() {
            coats.push(Coat::Annotation(Arc::new(LateFigure {
                map: self.clone(),
                moment: moment.clone(),
                features,
                showings,
            })));
        } else if !self.is_bare() || !figure.labels.is_empty() || !figure.dots.is_empty() {
            coats.push(Coat::Annotation(Arc::new(figure)));
        }
        Drawing { background: setting.background.unwrap_or(unless_bare(colors.paper)), coats }
    }

    pub(super) fn scale_at(&self, moment: &Moment) -> f32 {
        moment.scale.unwrap_or(self.scene.framing.ink_scale()) as f32
    }

    pub(super) fn shown(&self) -> impl Iterator<Item = (usize, (&Layer, &Loaded))> {
        self.scene.layers.iter().zip(&self.loaded).enumerate().filter(|(_, (layer, _))| !layer.hidden)
    }

    /// The index of the last layer that is shown.
    fn top(&self) -> Option<usize> {
        self.scene.layers.iter().rposition(|layer| !layer.hidden)
    }

    fn sea(&self) -> Color {
        let has_colors = |(index, (_, loaded)): (usize, (_, &Loaded))| {
            matches!(&loaded.data, Data::Raster(raster) if raster.ramp().is_some())
                || matches!(loaded.data, Data::Plot(_))
                || self.dresses[index].as_ref().is_some_and(|dress| dress.coloring.is_some())
        };
        match self.colors() {
            colors if self.is_close_up() && self.base.is_none() => colors.no_context,
            colors if self.shown().any(has_colors) => colors.quiet_sea,
            colors => colors.sea,
        }
    }

    /// A layer's own step at one of the map's, unless it has nothing for that time.
    pub(super) fn step_of(&self, loaded: &Loaded, step: usize) -> Option<usize> {
        let own = loaded.captions();
        let shared = self.steps();
        if own.is_empty() { Some(0) } else { own.iter().position(|caption| Some(caption) == shared.get(step)) }
    }

    /// Its figure without labels, which is enough to lay out the page.
    pub(super) fn layout(&self) -> Figure {
        self.figure(&Moment::default(), &[], &self.showings(&self.still()))
    }

    pub(super) fn figure(&self, moment: &Moment, features: &[Arc<Shown>], showings: &[Option<Arc<Showing>>]) -> Figure {
        let setting = self.scene.setting.clone();
        let mut legends = Vec::new();
        for legend in
            self.shown().flat_map(|(index, (layer, loaded))| self.legends(index, layer, loaded, &showings[index]))
        {
            if !legends.iter().any(|known: &Legend| known.says_the_same_as(&legend)) {
                legends.push(legend);
            }
        }
        let words = Words {
            title: setting.title,
            subtitle: setting.subtitle,
            credit: setting.credit,
            caption: self.steps().get(moment.step).map(|&caption| caption.into()),
            legends,
            labels_graticule: setting.graticule_labels == Some(true),
            graticule: self.graticule(),
            scale_bar: setting.scale_bar,
        };
        // Points have few places to choose from and areas many, so the top layer chooses first.
        let labels = features.iter().rev().filter_map(|shown| shown.labels.clone());
        let top = features.last().filter(|_| self.top().is_some_and(|index| self.dresses[index].is_some()));
        Figure {
            words: if self.is_bare() { Words { scale_bar: Some(ScaleBar::None), ..Words::default() } } else { words },
            labels: labels.collect(),
            dots: top.map(|shown| shown.dots.clone()).unwrap_or_default(),
            inks: self.colors().inks,
            scale: self.scale_at(moment),
            font_size: setting.font_size.map(|size| size as f32),
            fade: moment.fade.clone(),
            placed: Mutex::default(),
        }
    }

    fn legends(&self, index: usize, layer: &Layer, loaded: &Loaded, showing: &Option<Arc<Showing>>) -> Vec<Legend> {
        let style = self.scene.style_of(layer);
        let has_own_colors = !loaded.read.joins_mosaic && !is_contours_alone(loaded, &style);
        let mut title = match style.legend {
            Some(word) if word.eq_ignore_ascii_case("none") => return Vec::new(),
            title => title,
        };
        let opacity = style.opacity.unwrap_or(1.0) as f32;
        if let Some(showing) = showing {
            return Vec::from_iter(self.plot_legend(index, showing, title, opacity));
        }
        let of_raster = match &loaded.data {
            Data::Raster(raster) if has_own_colors => raster_legend(&**raster, &mut title, opacity),
            _ => None,
        };
        of_raster
            .into_iter()
            .chain(
                self.dresses[index].iter().flat_map(|dress| dress.legends([title.clone(), style.size_legend.clone()])),
            )
            .collect()
    }
}

/// With no fill, a raster that has contours shows only those.
fn is_contours_alone(loaded: &Loaded, style: &Style) -> bool {
    loaded.features.is_some() && style.fill == Some(Color::NONE)
}
