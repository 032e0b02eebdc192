//! Chooses which labels show and where, greedily by priority, and keeps that choice steady from frame to frame.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use glam::{DVec2, DVec3, Vec2};
use rustc_hash::FxHashMap;

use super::labels::{Label, Labels};
use super::{Crowd, Figure};
use crate::graphic::{Color, Line, Mark, Text};
use crate::locked::Locked;
use crate::projection::View;

/// The gap that a label needs to appear, and the lesser one that it needs to stay, in ems. Beside it they are
/// doubled, so that two names do not read as one.
const GAPS: [f64; 2] = [0.3, 0.1];
/// A label waits this long before it fades in, for any that it replaces to fade out.
const WAIT: f32 = 0.6;
/// No map that is labelled stretches the ground by more than this times its nominal scale.
const MOST_STRETCH: f64 = 12.0;
/// Places that hide this many markers are as bad as each other.
const MANY_MARKERS: usize = 8;

/// A layer, and a label in it.
type Key = (usize, usize);

/// What labels showed in the last frame, so that they hold their places in the next and fade rather than blink.
#[derive(Clone, Default)]
pub struct LabelMemory(Arc<Mutex<Option<Opacities>>>);

/// By label and choice of place. One that is below zero is waiting for another to fade out.
type Opacities = BTreeMap<(Key, usize), State>;

struct State {
    feature: u32,
    opacity: f32,
    is_wanted: bool,
}

/// How labels come and go in one frame of many.
#[derive(Clone)]
pub struct Fade {
    /// The same for every frame.
    pub memory: LabelMemory,
    /// The change of opacity in this frame. From 1, there is no fading.
    pub step: f32,
    /// A view in whose still labels are to take their places, in place of holding those that they have.
    pub goal: Option<View>,
}

impl LabelMemory {
    /// Whether no label is coming or going.
    pub(crate) fn is_at_rest(&self) -> bool {
        let opacities = self.0.locked();
        opacities.iter().flatten().all(|(_, state)| state.is_wanted && state.opacity >= 1.0)
    }
}

impl Fade {
    /// The sum of the steps in which any label comes or goes.
    pub const LONGEST: f32 = 1.0 + WAIT;
}

pub(crate) struct Placed {
    corners: [DVec2; 2],
    lines: Vec<Arc<Line>>,
    size: f32,
    inks: [Color; 2],
}

impl Placed {
    pub(super) fn is_near(&self, [low, high]: [DVec2; 2]) -> bool {
        let reach = f64::from(self.size);
        (self.corners[1].cmpgt(low - reach) & self.corners[0].cmplt(high + reach)).all()
    }

    /// With `origin` at the top left of the image.
    pub(super) fn marks(&self, origin: DVec2) -> impl Iterator<Item = Mark> {
        let ([low, high], size, [color, halo]) = (self.corners, self.size, self.inks);
        let top_middle = (low.with_x(0.5 * (low.x + high.x)) - origin).as_vec2();
        (0_u8..).zip(&self.lines).map(move |(row, line)| {
            let offset = Vec2::new(-0.5 * line.width(), 0.45 + 0.5 * Line::CAPITALS + 1.1 * f32::from(row));
            Mark::Text(Text { line: line.clone(), origin: top_middle + size * offset, size, color, halo })
        })
    }
}

#[derive(Clone, Copy)]
struct Marker {
    pixel: DVec2,
    /// The part that no label should hide.
    core: [DVec2; 2],
}

/// One layer's labels in one view.
struct Layer<'a> {
    labels: &'a Labels,
    view: &'a View,
    size: f64,
    scale: f64,
}

impl Layer<'_> {
    fn corners(&self, label: &Label, choice: usize, pixel: DVec2, extent: DVec2) -> [DVec2; 2] {
        label.corners(choice, pixel, self.size * extent, self.scale * f64::from(label.radius))
    }

    /// Judged at its edge, which spares finding its middle. Over a small feature the scale changes little.
    fn is_far_too_small(&self, label: &Label) -> bool {
        let span = label.span(self.view.mapping(), label.site.corner());
        span > 0.0 && label.span_at(1.0) < 0.3 && self.is_wider(label, 1.5 * span)
    }

    fn is_wider(&self, label: &Label, pixels: f64) -> bool {
        pixels < self.size * self.labels.least_extent(label).x || pixels < self.size * self.labels.extent(label).x
    }

    fn pixel_of(&self, anchor: DVec3) -> Option<DVec2> {
        let (mapping, [low, high]) = (self.view.mapping(), self.view.inner().map(|corner| corner.as_dvec2()));
        let pixel = mapping.project_direction(anchor).filter(|&pixel| pixel == pixel.clamp(low, high))?;
        (!mapping.is_near_horizon(anchor)).then_some(pixel)
    }

    /// For each label, its marker if that is in sight.
    fn markers(&self) -> Vec<Option<Marker>> {
        let marker = |label: &Label| {
            let pixel = (label.is_shown && label.has_marker()).then(|| self.pixel_of(label.anchor(0)))??;
            // Large symbols overlap by nature, so only their middles need be clear.
            let reach = (self.scale * f64::from(label.radius)).min(0.3 * self.size);
            Some(Marker { pixel, core: [pixel - reach, pixel + reach] })
        };
        self.labels.items.iter().map(marker).collect()
    }

    /// Takes the `held` place if it is still free, or else the first that is free and hides the fewest of `markers`.
    fn claim(
        &self,
        label: &Label,
        marker: Option<Marker>,
        held: Option<usize>,
        crowd: &mut Crowd,
        markers: &Crowd,
    ) -> Option<usize> {
        let (mapping, [low, high]) = (self.view.mapping(), self.view.inner().map(|corner| corner.as_dvec2()));
        let is_hopeless = if label.has_marker() {
            !crowd.has_room(marker?.core, 0.0)
        } else {
            label.span_at(MOST_STRETCH * mapping.flattening.pixels_per_radian) < self.size
                || self.is_far_too_small(label)
        };
        if is_hopeless {
            return None;
        }
        let if_free = |choice: usize, gap: f64, extent: DVec2| {
            let anchor = label.anchor(choice);
            let pixel = marker.map(|marker| marker.pixel).or_else(|| self.pixel_of(anchor))?;
            let corners @ [start, end] = self.corners(label, choice, pixel, extent);
            let gap = gap * self.size;
            let is_inside = (start.cmpge(low + gap) & end.cmple(high - gap)).all();
            let fits = || marker.is_some() || label.span(mapping, anchor) >= (end - start).max_element() + 4.0 * gap;
            (is_inside && crowd.has_room([start - DVec2::X * gap, end + DVec2::X * gap], gap) && fits())
                .then_some((choice, corners))
        };
        if held.is_none() && marker.is_some() && !label.is_shaped() {
            let least = self.labels.least_extent(label);
            (0..label.choices()).find_map(|choice| if_free(choice, GAPS[0], least))?;
        }
        let extent = self.labels.extent(label);
        let mut free = (0..label.choices()).filter_map(|choice| if_free(choice, GAPS[0], extent));
        let (choice, corners) = held.and_then(|held| if_free(held, GAPS[1], extent)).or_else(|| match marker {
            Some(own) => free.min_by_key(|&(_, corners)| {
                markers.met_by(corners).filter(|&&core| core != own.core).take(MANY_MARKERS).count()
            }),
            None => free.next(),
        })?;
        marker.into_iter().map(|marker| marker.core).chain([corners]).for_each(|taken| crowd.take(taken));
        Some(choice)
    }
}

impl Figure {
    /// `crowd` holds what labels must keep clear of.
    pub(super) fn place(&self, view: &View, default_size: f32, mut crowd: Crowd) -> Vec<Placed> {
        let fade = self.fade.clone().unwrap_or(Fade { memory: LabelMemory::default(), step: 1.0, goal: None });
        let all = Vec::from_iter(self.labels.iter().map(|labels| labels.of_view(view)));
        let layer = |index: usize| {
            let labels = &*all[index];
            let size = labels.size.map_or(default_size, |size| size * self.scale);
            Layer { labels, view: fade.goal.as_ref().unwrap_or(view), size: size.into(), scale: self.scale.into() }
        };
        let markers = Vec::from_iter((0..self.labels.len()).map(|index| layer(index).markers()));
        let mut memory = fade.memory.0.locked();
        let step = if memory.is_some() && fade.step < 1.0 { fade.step } else { Fade::LONGEST + 1.0 };
        let opacities = memory.get_or_insert_default();
        // By feature, as the order of labels can change with time.
        let held = opacities.iter().filter(|(_, state)| state.is_wanted && fade.goal.is_none());
        let held: FxHashMap<_, _> =
            held.map(|(&((index, _), choice), state)| ((index, state.feature), choice)).collect();

        let mut cores = Crowd::new(default_size);
        markers.iter().flatten().flatten().for_each(|marker| cores.take(marker.core));

        opacities.values_mut().for_each(|state| state.is_wanted = false);
        for (index, labels) in all.iter().enumerate() {
            let layer = layer(index);
            for (item, label) in labels.items.iter().enumerate().filter(|(_, label)| label.is_shown) {
                let feature = label.site.feature;
                let held = held.get(&(index, feature)).copied();
                if let Some(choice) = layer.claim(label, markers[index][item], held, &mut crowd, &cores) {
                    let opacity = opacities.get(&((index, item), choice)).map_or(-WAIT, |state| state.opacity);
                    opacities.insert(((index, item), choice), State { feature, opacity, is_wanted: true });
                }
            }
        }
        opacities.retain(|_, State { opacity, is_wanted, .. }| {
            *opacity = (*opacity + if *is_wanted { step } else { -step }).min(1.0);
            *is_wanted || *opacity > 0.0
        });

        let shown = opacities.iter().filter(|(_, state)| state.opacity > 0.0);
        let placed = shown.filter_map(|(&((index, item), choice), &State { opacity, .. })| {
            let (labels, label) = all.get(index).and_then(|labels| Some((labels, labels.items.get(item)?)))?;
            let anchor = (choice < label.choices()).then(|| label.anchor(choice))?;
            let (layer, pixel) = (layer(index), view.mapping().project_direction(anchor)?);
            let inks = label.inks.map(|ink| ink.faded(opacity));
            Some(Placed {
                corners: layer.corners(label, choice, pixel, labels.extent(label)),
                lines: labels.lines(label).into(),
                size: layer.size as f32,
                inks,
            })
        });
        placed.collect()
    }
}
