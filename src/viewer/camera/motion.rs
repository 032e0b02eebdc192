//! Moves the camera over time: drags, inertia, eased zooms, spins, morphs and flights.

use std::collections::VecDeque;

use glam::{DVec2, DVec3, UVec2};

use super::{Camera, Pose};
use crate::Projection;
use crate::scene::Ease;

const SECONDS_A_MORPH: f64 = 1.4;
const SECONDS_A_FLIGHT: f64 = 1.0;
/// No frame counts for more seconds than this, so that one that compiles shaders does not swallow a morph.
const LONGEST_FRAME: f64 = 0.08;
/// The seconds in which a glide, and what is left of a zoom, fall to 1/e.
const GLIDE_DECAY: f64 = 0.3;
const ZOOM_DECAY: f64 = 0.07;
/// In pixels a second.
const SLOWEST_GLIDE: f64 = 6.0;
const FASTEST_GLIDE: f64 = 5000.0;
/// A throw takes its speed from this many seconds of a drag, unless the pointer had rested for `REST`.
const THROW: f64 = 0.15;
const REST: f64 = 0.08;

struct Drag {
    /// What was grabbed, unless the pointer is off the map.
    place: Option<DVec2>,
    pixel: DVec2,
    /// Recent times and pixels, oldest first.
    trail: VecDeque<(f64, DVec2)>,
}

struct Zoom {
    /// The logarithm of the factor still to come.
    left: f64,
    pixel: DVec2,
    place: Option<DVec2>,
}

/// Each with the share of its time that has passed.
enum Transition {
    Morph(f64),
    Flight(Box<[Pose; 2]>, f64),
}

/// A camera and all that is moving it.
pub struct Navigator {
    camera: Camera,
    /// Where the morph slider leads back to.
    previous: Projection,
    drag: Option<Drag>,
    /// In pixels a second.
    glide: DVec2,
    zoom: Option<Zoom>,
    transition: Option<Transition>,
    pub is_spinning: bool,
    /// Degrees a second, for the whole map. A closer view turns more slowly.
    pub spin_speed: f64,
}

impl Navigator {
    pub fn new(pose: Pose) -> Self {
        let globe = "globe".parse().unwrap_or_default();
        Self {
            previous: if *pose.projection() == globe { Projection::default() } else { globe },
            camera: pose.into(),
            drag: None,
            glide: DVec2::ZERO,
            zoom: None,
            transition: None,
            is_spinning: false,
            spin_speed: 15.0,
        }
    }

    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    pub fn previous_projection(&self) -> &Projection {
        &self.previous
    }

    pub fn size(&self) -> UVec2 {
        self.camera.pose.view().size()
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// Whether the next frame will differ with no further input.
    pub fn is_moving(&self) -> bool {
        let spins = self.is_spinning && self.spin_speed != 0.0 && self.drag.is_none();
        spins || self.glide != DVec2::ZERO || self.zoom.is_some() || self.transition.is_some()
    }

    pub fn resize(&mut self, size: UVec2) {
        if size != self.size() {
            self.camera = self.camera.resized(size);
            if let Some(Transition::Flight(ends, _)) = &mut self.transition {
                **ends = ends.each_ref().map(|end| end.resized(size));
            }
        }
    }

    /// Starts a drag. Times are in seconds.
    pub fn grab(&mut self, pixel: DVec2, time: f64) {
        self.take_over();
        (self.glide, self.zoom) = (DVec2::ZERO, None);
        self.drag = Some(Drag { place: self.camera.place_at(pixel), pixel, trail: [(time, pixel)].into() });
    }

    /// North stays where it is unless the drag `is_free`.
    pub fn drag_to(&mut self, pixel: DVec2, time: f64, is_free: bool) {
        let Some(drag) = self.drag.as_mut().filter(|drag| drag.pixel != pixel) else { return };
        let held = drag.place.filter(|_| self.camera.turns()).and_then(|place| match is_free {
            true => self.camera.tumbled(place, pixel),
            false => self.camera.holding(place, pixel),
        });
        if let Some(held) = held {
            self.camera = held;
        } else {
            self.camera = self.camera.shifted(pixel - drag.pixel);
            drag.place = self.camera.place_at(pixel);
        }
        drag.pixel = pixel;
        drag.trail.push_back((time, pixel));
        while drag.trail.len() > 2 && drag.trail[0].0 < time - THROW {
            drag.trail.pop_front();
        }
    }

    /// Ends a drag. If the pointer was moving, the map glides on.
    pub fn release(&mut self, time: f64) {
        let Some(drag) = self.drag.take() else { return };
        if let Some((first, last)) = drag.trail.front().zip(drag.trail.back())
            && time - last.0 < REST
            && last.0 > first.0
        {
            self.glide = ((last.1 - first.1) / (last.0 - first.0)).clamp_length_max(FASTEST_GLIDE);
        }
    }

    /// Ends a drag with no glide.
    pub fn let_go(&mut self) {
        self.drag = None;
    }

    /// Glides by about so many pixels.
    pub fn push(&mut self, pixels: DVec2) {
        self.take_over();
        self.glide = (self.glide + pixels / GLIDE_DECAY).clamp_length_max(FASTEST_GLIDE);
    }

    /// Turns the map anticlockwise.
    pub fn roll(&mut self, degrees: f64) {
        self.take_over();
        if self.camera.turns() {
            self.camera = self.camera.turned(DVec3::Z * degrees);
        }
    }

    /// Eases closer by a factor, keeping what is at a pixel there.
    pub fn zoom_by(&mut self, factor: f64, pixel: DVec2) {
        self.take_over();
        let left = factor.ln() + self.zoom.as_ref().map_or(0.0, |zoom| zoom.left);
        let held = self.zoom.as_ref().filter(|zoom| zoom.pixel == pixel).and_then(|zoom| zoom.place);
        self.zoom = left.is_finite().then(|| Zoom { left, pixel, place: held.or_else(|| self.camera.place_at(pixel)) });
        self.glide = DVec2::ZERO;
    }

    /// Morphs to another projection.
    pub fn choose(&mut self, projection: Projection) {
        let is_parked = self.camera.morph.is_some() && self.transition.is_none();
        if projection != *self.camera.pose.projection() || is_parked {
            self.go_to(self.camera.nearer().in_projection(projection));
        }
    }

    /// Flies, or morphs, to a pose.
    pub fn go_to(&mut self, pose: Pose) {
        let (start, pose) = (self.camera.nearer().clone(), pose.resized(self.size()));
        (self.glide, self.zoom, self.drag) = (DVec2::ZERO, None, None);
        if start.projection().entry() != pose.projection().entry() {
            self.previous = start.projection().clone();
        }
        (self.camera, self.transition) = if start.view() == pose.view() {
            (pose.into(), None)
        } else if start.towards(&pose, 0.0).is_some() {
            (start.clone().into(), Some(Transition::Flight(Box::new([start, pose]), 0.0)))
        } else {
            (Camera { pose, morph: Some((start, 0.0)) }, Some(Transition::Morph(0.0)))
        };
    }

    /// How far the map is from the previous projection to the chosen one.
    pub fn morph_share(&self) -> f64 {
        self.camera.morph.as_ref().map_or(1.0, |(_, share)| *share)
    }

    /// Stops part way through the morph.
    pub fn set_morph_share(&mut self, share: f64) {
        self.transition = None;
        let start = self.camera.morph.take().map(|(start, _)| start);
        self.camera.morph = (share < 1.0)
            .then(|| (start.unwrap_or_else(|| self.camera.pose.in_projection(self.previous.clone())), share.max(0.0)));
    }

    /// Stops, at the nearer end of any morph, so that a scene can describe what is shown.
    pub fn settle(&mut self) {
        let nearer = self.camera.nearer().clone();
        if nearer.projection() != self.camera.pose.projection() {
            self.previous = self.camera.pose.projection().clone();
        }
        self.camera = nearer.into();
        self.stop();
    }

    /// Stops where it is.
    pub fn stop(&mut self) {
        (self.glide, self.zoom, self.transition, self.is_spinning) = (DVec2::ZERO, None, None, false);
    }

    /// Moves on by the seconds since the last frame.
    pub fn advance(&mut self, seconds: f64) {
        let seconds = seconds.min(LONGEST_FRAME);
        self.advance_transition(seconds);
        if let Some(mut zoom) = self.zoom.take() {
            let is_last = zoom.left.abs() < 0.004;
            let step = if is_last { zoom.left } else { zoom.left * (1.0 - (-seconds / ZOOM_DECAY).exp()) };
            self.camera = self.camera.magnified(step.exp(), zoom.pixel, zoom.place);
            zoom.left -= step;
            self.zoom = (!is_last).then_some(zoom);
        }
        if self.drag.is_some() {
            return;
        }
        if self.glide != DVec2::ZERO {
            let slower = self.glide * (-seconds / GLIDE_DECAY).exp();
            self.camera = self.camera.shifted((self.glide - slower) * GLIDE_DECAY);
            self.glide = if slower.length() < SLOWEST_GLIDE { DVec2::ZERO } else { slower };
        }
        if self.is_spinning && self.zoom.is_none() {
            let degrees = self.spin_speed * seconds / self.camera.nearer().zoom().max(1.0);
            self.camera = self.camera.turned(DVec3::NEG_X * degrees);
        }
    }

    fn advance_transition(&mut self, seconds: f64) {
        match self.transition.take() {
            Some(Transition::Morph(time)) => {
                let time = time + seconds / SECONDS_A_MORPH;
                self.set_morph_share(Ease::InOut.at(time));
                self.transition = (time < 1.0).then_some(Transition::Morph(time));
            }
            Some(Transition::Flight(ends, time)) => {
                let time = time + seconds / SECONDS_A_FLIGHT;
                let between = ends[0].towards(&ends[1], Ease::InOut.at(time)).filter(|_| time < 1.0);
                self.camera = between.unwrap_or_else(|| ends[1].clone()).into();
                self.transition = (time < 1.0).then_some(Transition::Flight(ends, time));
            }
            None => {}
        }
    }

    /// The user's hand ends a flight where it is. A morph plays on under it.
    fn take_over(&mut self) {
        self.transition.take_if(|transition| matches!(transition, Transition::Flight(..)));
    }
}
