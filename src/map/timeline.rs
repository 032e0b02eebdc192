//! The view at each frame of an animation.

use std::f64::consts::{PI, SQRT_2};

use super::Map;
use super::framing::{MARGIN, check_zoom};
use crate::projection::{Frame, Margins, Projection, View};
use crate::scene::limits::within;
use crate::scene::{Animation, Ease, Fit, Framing};
use crate::sphere::{Center, arc, direction_of};
use crate::{Error, Result};

/// The longer side of an animation, in pixels, unless the scene gives a size.
const SIDE: u32 = 960;
const SECONDS_A_MORPH: f64 = 2.5;
const SECONDS_A_FLIGHT: f64 = 3.0;
const SECONDS_A_TURN: f64 = 6.0;
/// A step of a series lasts this long, or less if they would take longer than a series should.
const SECONDS_A_STEP: f64 = 0.6;
const SECONDS_A_SERIES: f64 = 20.0;
const MOST_FRAMES: u32 = 1_000_000;

/// An animation's frames.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// How many there are.
    pub frames: u32,
    /// Frames a second.
    pub fps: f64,
    /// Whether the first frame follows the last.
    pub is_looped: bool,
    /// With the share of the whole time at which each is reached, and at which it is left.
    stops: Vec<(Stop, [f64; 2])>,
    ease: Ease,
    spin: f64,
    margin: f64,
    margins: Margins,
    steps: usize,
}

#[derive(Clone, Debug)]
struct Stop {
    view: View,
    /// For a keyframe, what the view was made from.
    camera: Option<(Projection, Center, f64)>,
    /// From the stop before.
    seconds: f64,
}

fn invalid<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Usage(cause.into()))
}

impl Map {
    /// The animation that the scene means. `defaults` supplies what suits the output, if the scene does not say:
    /// whether it loops, and its frame rate. A scene with no movement in it turns once.
    pub fn timeline(&self, (loops, fps): (bool, f64)) -> Result<Timeline> {
        let animation = &self.scene.animation;
        check(animation)?;
        let (is_looped, fps) = (animation.r#loop.unwrap_or(loops), animation.fps.unwrap_or(fps));
        let margin = if self.is_bare() { 0.0 } else { MARGIN };
        let steps = self.steps().len();
        let is_still = animation.morph.is_none() && self.scene.keyframes.is_empty() && steps == 0;
        let spin = animation.spin.unwrap_or(if is_still { 360.0 } else { 0.0 });
        let (mut stops, margins) = match (&animation.morph, self.scene.keyframes.is_empty()) {
            (Some(_), false) => return invalid("give either morph or keyframes; a keyframe can change the projection"),
            (morph, true) => self.morph_stops(morph.as_deref().unwrap_or_default(), spin != 0.0)?,
            (None, false) => self.keyframe_stops(margin)?,
        };
        if is_looped && stops.first().map(|stop| &stop.view) != stops.last().map(|stop| &stop.view) {
            let seconds = if self.scene.keyframes.is_empty() { SECONDS_A_MORPH } else { SECONDS_A_FLIGHT };
            stops.push(Stop { seconds, ..stops[0].clone() });
        }

        // A loop's last stop is its first, and is held once.
        let hold = animation.hold.unwrap_or(0.0);
        let held = hold * (stops.len() - usize::from(is_looped && stops.len() > 1)) as f64;
        let moving: f64 = stops[1..].iter().map(|stop| stop.seconds).sum();
        let natural = held + if stops.len() > 1 { moving } else { SECONDS_A_TURN * (spin.abs() / 360.0).max(0.25) };
        let series = steps as f64 * (SECONDS_A_STEP.min(SECONDS_A_SERIES / steps as f64) * fps).round().max(1.0) / fps;
        let natural = if steps == 0 {
            natural
        } else if stops.len() > 1 || spin != 0.0 {
            natural.max(series)
        } else {
            series
        };
        let frames = animation.frames.map_or((animation.duration.unwrap_or(natural) * fps).round().max(1.0), f64::from);
        if frames > f64::from(MOST_FRAMES) {
            return invalid(format!("that makes {frames} frames, and an animation may have up to {MOST_FRAMES}"));
        }
        let duration = frames / fps;
        if stops.len() > 1 && held >= duration {
            return invalid(format!("the holds take {held} s, which leaves none of the {duration:.2} s for moving"));
        }
        let mut time = 0.0;
        let timed = stops.into_iter().enumerate().map(|(index, stop)| {
            let arrival = time + if index > 0 { stop.seconds * (duration - held) / moving } else { 0.0 };
            time = arrival + hold;
            (stop, [arrival / duration, time / duration])
        });
        Ok(Timeline {
            frames: frames as u32,
            fps,
            is_looped,
            stops: timed.collect(),
            ease: animation.ease.unwrap_or_default(),
            spin,
            margin,
            margins,
            steps,
        })
    }

    /// The still of each projection, all at one size.
    fn morph_stops(&self, morph: &[Projection], spins: bool) -> Result<(Vec<Stop>, Margins)> {
        let mut framing = self.scene.framing.clone();
        if spins && framing.frames_given() == 0 {
            framing.fit = Some(Fit::World);
        }
        let start = framing.projection.clone().filter(|start| morph.first() != Some(start));
        let start = (start.is_some() || morph.len() < 2).then_some(start);
        let projections: Vec<_> = start.into_iter().chain(morph.iter().cloned().map(Some)).collect();
        let views = |framing: &Framing| -> Result<Vec<View>> {
            let view = |projection: &Option<Projection>| {
                self.view_with(&Framing { projection: projection.clone(), ..framing.clone() }, SIDE)
            };
            projections.iter().map(view).collect()
        };
        // The widest shape sets the size, and the others fit into it.
        let size = views(&framing)?.iter().map(View::size).max_by_key(|size| (size.x, u32::MAX - size.y));
        let (inner, margins) = self.page(size.unwrap_or_default());
        let stops = views(&framing.at_pixels(inner))?.into_iter().map(|view| Stop {
            view,
            camera: None,
            seconds: SECONDS_A_MORPH,
        });
        Ok((stops.collect(), margins))
    }

    fn keyframe_stops(&self, margin: f64) -> Result<(Vec<Stop>, Margins)> {
        let framing = &self.scene.framing;
        let mut camera = (
            framing.projection.clone().unwrap_or_default(),
            framing.center.unwrap_or_default(),
            framing.zoom.unwrap_or(1.0),
        );
        let first = self.scene.keyframes[0].projection.as_ref().unwrap_or(&camera.0);
        let shape = Frame::whole(first.clone(), camera.1).extent.size();
        let (size, margins) = self.page(framing.pixels((shape.x / shape.y).max(16.0 / 9.0), margin, SIDE)?);
        let mut last_time = None;
        let stops = self.scene.keyframes.iter().enumerate().map(|(index, keyframe)| {
            let time = keyframe.time.unwrap_or(last_time.map_or(0.0, |last| last + SECONDS_A_FLIGHT));
            let seconds = last_time.replace(time).map_or(1.0, |last| time - last);
            if !(seconds > 0.0 && time.is_finite()) {
                return invalid(format!("keyframe {} must be later than the one before", index + 1));
            }
            camera = (
                keyframe.projection.clone().unwrap_or(camera.0.clone()),
                keyframe.center.unwrap_or(camera.1),
                keyframe.zoom.unwrap_or(camera.2),
            );
            check_zoom(camera.2)?;
            Ok(Stop {
                view: View::zoomed(&camera.0, camera.1, camera.2, size, margin),
                camera: Some(camera.clone()),
                seconds,
            })
        });
        Ok((stops.collect::<Result<_>>()?, margins))
    }
}

fn check(animation: &Animation) -> Result<()> {
    if animation.frames.is_some() && animation.duration.is_some() {
        return invalid("give either frames or duration");
    }
    within([
        ("frames", animation.frames.map(f64::from), 1.0..=f64::from(MOST_FRAMES)),
        ("duration", animation.duration, 0.001..=86_400.0),
        ("fps", animation.fps, 0.01..=1000.0),
        ("hold", animation.hold, 0.0..=86_400.0),
        ("spin", animation.spin, -1e6..=1e6),
    ])
}

impl Timeline {
    /// The view at a frame, counted from 0. A loop stops one frame short of its start; anything else ends on its end.
    pub fn view(&self, frame: u32) -> View {
        let time = f64::from(frame) / f64::from((self.frames - u32::from(!self.is_looped)).max(1));
        let index = self.stops.iter().rposition(|(_, [arrival, _])| *arrival <= time + 1e-12).unwrap_or(0);
        let (stop, [_, departure]) = &self.stops[index];
        let view = match self.stops.get(index + 1) {
            Some((next, [arrival, _])) if time > *departure => {
                self.between(stop, next, self.ease.at((time - departure) / (arrival - departure)))
            }
            _ => stop.view.clone(),
        };
        view.spun(self.spin * time).padded(self.margins)
    }

    /// Which of [`Map::steps`] a frame shows. Each has an equal share of the time.
    pub fn step(&self, frame: u32) -> usize {
        frame as usize * self.steps / self.frames as usize
    }

    fn between(&self, start: &Stop, end: &Stop, share: f64) -> View {
        let (Some(from), Some(to)) = (&start.camera, &end.camera) else { return start.view.morphed(&end.view, share) };
        let distance = arc(direction_of(from.1.place()), direction_of(to.1.place()));
        let (travelled, zoom) = flight(distance, [from.2, to.2], share);
        let view = |projection| {
            View::zoomed(projection, from.1.towards(to.1, travelled), zoom, start.view.size(), self.margin)
        };
        if from.0 == to.0 { view(&from.0) } else { view(&from.0).morphed(&view(&to.0), share) }
    }
}

/// The share of the distance covered, and the zoom, part way along the flight that seems to keep one speed: it draws
/// back to cross a long way. Van Wijk and Nuij, Smooth and efficient zooming and panning (2003).
fn flight(distance: f64, zooms: [f64; 2], share: f64) -> (f64, f64) {
    const RHO: f64 = SQRT_2;
    let [start, end] = zooms.map(|zoom| 2.0 * PI / zoom);
    if distance < 1e-6 * start.min(end) {
        return (share, zooms[0] * (zooms[1] / zooms[0]).powf(share));
    }
    let across = RHO * RHO * distance;
    let phase = |width: f64, sign: f64| {
        -((end * end - start * start + sign * across * across) / (2.0 * width * across)).asinh()
    };
    let (first, last) = (phase(start, 1.0), phase(end, -1.0));
    let now = first + (last - first) * share;
    let travelled = start * (now - first).sinh() / (now.cosh() * across);
    (travelled.clamp(0.0, 1.0), (zooms[0] * now.cosh() / first.cosh()).max(zooms[0].min(zooms[1]).min(1.0)))
}
