//! All that the window shows and is busy with, apart from the window itself.

mod loading;
mod saving;

use std::collections::VecDeque;
use std::io::Write;
use std::path::PathBuf;

use glam::{DVec2, UVec2};

use self::loading::{Loaded, Request};
use super::camera::{Navigator, Pose};
use super::refining::Refining;
use super::sources::Sources;
use super::task::Task;
use super::watch::Watch;
use crate::map::{Fade, LabelMemory, MARGIN, Moment, Picked};
use crate::scene::{Framing, Input};
use crate::{AdapterChoice, Center, Color, Drawing, Map, Result, Scene};

/// How near a click must be to a line or a point, in points.
const PICK_REACH: f64 = 6.0;
const FADE_A_FRAME: f32 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Something that was asked for is done.
    Success,
    Note,
    Error,
}

pub struct Message {
    pub severity: Severity,
    pub text: String,
}

/// A feature that was clicked.
pub struct Selection {
    pub picked: Picked,
    pub place: DVec2,
}

pub struct Session {
    pub adapter: AdapterChoice,
    sources: Sources,
    watch: Watch,
    /// `None` until the first scene has been read.
    map: Option<Map>,
    /// Counts changes to the map, so that an unchanged one need not be drawn again.
    revision: u64,
    /// The revision of the cells that packs have brought.
    arrived: u64,
    /// The framing that the scene gave, and its pose.
    home: Option<(Framing, Pose)>,
    requests: VecDeque<Request>,
    loading: Option<Task<Loaded>>,
    exports: Vec<Task<PathBuf>>,
    refining: Refining,
    pub navigator: Navigator,
    pub selection: Option<Selection>,
    pub messages: Vec<Message>,
    /// The screen's pixels for each point.
    pub density: f64,
    /// Which of the map's steps is showing.
    pub step: usize,
    labels: LabelMemory,
}

impl Session {
    /// Starts to read the sources.
    pub fn new(sources: Sources, adapter: AdapterChoice) -> Self {
        let watch = Watch::new(sources.scene_files());
        let first = sources.clone();
        let read = move || first.open_what_reads().map(|opened| Loaded::Scene(Box::new((first, opened))));
        Self {
            loading: Some(Task::start(format!("Reading {}", sources.name()), read)),
            adapter,
            sources,
            watch,
            map: None,
            revision: 0,
            arrived: 0,
            home: None,
            requests: VecDeque::new(),
            exports: Vec::new(),
            refining: Refining::default(),
            navigator: Navigator::new(Pose::zoomed(Default::default(), Center::default(), 1.0, UVec2::ONE, MARGIN)),
            selection: None,
            messages: Vec::new(),
            density: 1.0,
            step: 0,
            labels: LabelMemory::default(),
        }
    }

    pub fn map(&self) -> Option<&Map> {
        self.map.as_ref()
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn name(&self) -> String {
        self.sources.name()
    }

    /// What strokes and markers are multiplied by.
    pub fn scale(&self) -> f64 {
        self.map().and_then(|map| map.scene().framing.scale).unwrap_or(self.density)
    }

    fn is_moving(&self) -> bool {
        self.navigator.is_moving() || self.navigator.is_dragging()
    }

    fn moment(&self) -> Moment {
        let fade =
            Fade { memory: self.labels.clone(), step: if self.is_moving() { FADE_A_FRAME } else { 1.0 }, goal: None };
        Moment { scale: Some(self.scale()), step: self.step, fade: Some(fade), is_hurried: true }
    }

    /// What to draw in the window, which has white behind whatever is transparent.
    pub fn drawing(&self) -> Option<Drawing> {
        let drawing = self.map()?.drawing_at(&self.moment());
        let [red, green, blue, alpha] = drawing.background.0;
        let over_white = |value: u8| 255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8;
        Some(Drawing { background: Color([over_white(red), over_white(green), over_white(blue), 255]), ..drawing })
    }

    /// What is being done in the background, and for how many seconds.
    pub fn progress(&self) -> impl Iterator<Item = (&str, f64)> {
        self.loading
            .iter()
            .map(Task::progress)
            .chain(self.exports.iter().map(Task::progress))
            .chain(self.refining.progress())
    }

    /// Shows a message. Notes and errors also go to standard error, where they outlast the window.
    pub fn tell(&mut self, severity: Severity, text: impl ToString) {
        let text = text.to_string();
        if self.messages.iter().any(|message| message.text == text) {
            return;
        }
        match severity {
            Severity::Success => self.messages.retain(|message| message.severity != Severity::Success),
            Severity::Note => _ = writeln!(std::io::stderr(), "note: {text}"),
            Severity::Error => _ = writeln!(std::io::stderr(), "error: {text}"),
        }
        self.messages.push(Message { severity, text });
    }

    /// Takes in finished work and starts what is waiting. An error means that there will be nothing to show.
    pub fn poll(&mut self) -> Result<()> {
        match self.loading.take_if(|task| task.is_finished()).map(Task::finish) {
            Some(Ok(Loaded::Scene(scene))) => self.show_scene(scene.0, scene.1),
            Some(Ok(Loaded::Layer(path, map))) => self.show_layer(path, &map),
            Some(Err(error)) if self.map.is_none() => return Err(error),
            Some(Err(error)) => self.tell(Severity::Error, error),
            None => {}
        }
        if self.loading.is_none() {
            self.loading = self.requests.pop_front().and_then(|request| self.start(request));
        }
        let resting = self.map.as_ref().filter(|_| !self.is_moving());
        let (view, moment) = (self.navigator.camera().view(), self.moment());
        match self.refining.poll(resting, (view, moment, self.revision), &self.adapter) {
            Some(Ok(map)) => (self.map, self.revision) = (Some(map), self.revision + 1),
            Some(Err(error)) => self.tell(Severity::Error, error),
            None => {}
        }
        for export in self.exports.extract_if(.., |task| task.is_finished()).collect::<Vec<_>>() {
            match export.finish() {
                Ok(path) => self.tell(Severity::Success, format!("Saved {}", path.display())),
                Err(error) => self.tell(Severity::Error, error),
            }
        }
        Ok(())
    }

    /// Asks packs for the cells of the view as it now is, and says whether some are on their way.
    pub fn fetch(&mut self) -> bool {
        let (view, moment) = (self.navigator.camera().view(), self.moment());
        let arrivals = self.map().map(|map| map.fetch(&view, &moment)).unwrap_or_default();
        self.revision += u64::from(std::mem::replace(&mut self.arrived, arrivals.revision) != arrivals.revision);
        arrivals.errors.iter().for_each(|error| self.tell(Severity::Error, error));
        arrivals.is_busy
    }

    /// Waits for the images that are still being written.
    pub fn close(self) -> Result<()> {
        let outcomes: Vec<_> = self.exports.into_iter().map(Task::finish).collect();
        outcomes.into_iter().try_for_each(|outcome| outcome.map(drop))
    }

    /// Restyles, hides, reorders or removes layers.
    pub fn edit(&mut self, scene: &Scene) {
        let Some(map) = self.map.as_ref().filter(|map| map.scene() != scene) else { return };
        let [before, after] = [map.scene(), scene].map(|scene| scene.layers.iter().map(|layer| &layer.input));
        if !before.eq(after) {
            self.selection = None;
        }
        match map.updated(scene) {
            Ok(map) => {
                let is_kept = |path: &PathBuf| {
                    let input = Input::from_argument(path).ok();
                    scene.layers.iter().any(|layer| Some(&layer.input) == input.as_ref())
                };
                self.sources.added.retain(is_kept);
                self.set_map(map);
            }
            Err(error) => self.tell(Severity::Error, error),
        }
    }

    fn set_map(&mut self, map: Map) {
        (self.step, self.labels) = (self.step.min(map.steps().len().saturating_sub(1)), LabelMemory::default());
        self.map = Some(map);
        self.revision += 1;
    }

    /// Returns to the view that the scene gave.
    pub fn go_home(&mut self) {
        if let Some((_, pose)) = &self.home {
            self.navigator.go_to(pose.clone());
        }
    }

    /// Selects the feature at a pixel, or nothing.
    pub fn pick(&mut self, pixel: DVec2) {
        let view = self.navigator.camera().view();
        let picked = self.map().and_then(|map| map.pick(&view, self.step, pixel, PICK_REACH * self.density));
        self.selection = picked.zip(view.mapping().unproject(pixel)).map(|(picked, place)| Selection { picked, place });
    }
}
