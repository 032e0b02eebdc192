//! All that the window shows and is busy with, apart from the window itself.

use std::collections::VecDeque;
use std::io::Write;
use std::path::{Path, PathBuf};

use glam::{DVec2, UVec2};

use super::camera::{Navigator, Pose};
use super::refining::Refining;
use super::share;
use super::sources::{self, Opened, Sources, file_name};
use super::task::Task;
use super::watch::Watch;
use crate::map::{Fade, LabelMemory, MARGIN, Moment, Picked};
use crate::scene::{Framing, Input};
use crate::storage::refuse_to_overwrite;
use crate::{AdapterChoice, Center, Color, Drawing, Error, Gpu, Map, Renderer, Result, Scene};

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

/// Something to read.
enum Request {
    /// The sources, again.
    Reload,
    /// A file to add, or a scene to open in place of this one.
    File(PathBuf),
}

enum Loaded {
    Scene(Box<(Sources, Opened)>),
    Layer(PathBuf, Box<Map>),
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

    /// Adds a file as a layer, or opens a scene file.
    pub fn open(&mut self, path: PathBuf) {
        self.requests.push_back(Request::File(path));
    }

    /// Reads the scene and its data again.
    pub fn reload(&mut self) {
        if !matches!(self.requests.back(), Some(Request::Reload)) {
            self.requests.push_back(Request::Reload);
        }
    }

    pub fn is_watching(&self) -> bool {
        !self.watch.is_empty()
    }

    /// Reloads if a scene file has been saved, and says whether one has.
    pub fn notice_saves(&mut self) -> bool {
        let has_changed = self.watch.has_changed();
        if has_changed {
            self.reload();
        }
        has_changed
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

    fn start(&self, request: Request) -> Option<Task<Loaded>> {
        let sources = match request {
            Request::Reload => self.sources.clone(),
            Request::File(path) if Scene::is_file(&path) => Sources { inputs: vec![path], ..Sources::default() },
            Request::File(path) => {
                let (map, title) = (self.map.clone()?, format!("Reading {}", file_name(&path)));
                let read = move || sources::with_input(&map, &path).map(|map| Loaded::Layer(path, Box::new(map)));
                return Some(Task::start(title, read));
            }
        };
        let title = format!("Reading {}", sources.name());
        Some(Task::start(title, move || sources.open().map(|opened| Loaded::Scene(Box::new((sources, opened))))))
    }

    fn show_scene(&mut self, sources: Sources, Opened { framed, map, errors }: Opened) {
        if sources.inputs != self.sources.inputs {
            self.watch = Watch::new(sources.scene_files());
        }
        self.messages.clear();
        errors.iter().for_each(|error| self.tell(Severity::Error, error));
        map.notes().iter().for_each(|note| self.tell(Severity::Note, note));
        let pose = Pose::of(&framed, self.navigator.size()).unwrap_or_else(|error| {
            self.tell(Severity::Error, error);
            self.navigator.camera().nearer().clone()
        });
        // Saving a new colour must not take the user away from the place that they are looking at.
        let framing = framed.scene().framing.clone();
        match self.home.replace((framing.clone(), pose.clone())) {
            None => self.navigator = Navigator::new(pose),
            Some((before, _)) if before != framing || sources.inputs != self.sources.inputs => {
                self.navigator.go_to(pose)
            }
            Some(_) => {}
        }
        (self.sources, self.selection) = (sources, None);
        self.set_map(map);
    }

    /// `read` has the new layer on top, but not the edits made while it was being read.
    fn show_layer(&mut self, path: PathBuf, read: &Map) {
        let (Some(map), Some((layer, data))) = (&self.map, read.layers().next_back()) else { return };
        let (mut scene, known) = (map.scene().clone(), map.notes());
        scene.layers.push(layer.clone());
        match read.updated(&scene) {
            Ok(map) => {
                let notes = map.notes().into_iter().filter(|note| !known.contains(note));
                notes.for_each(|note| self.tell(Severity::Note, note));
                self.sources.added.push(path);
                self.set_map(map);
                if let Some(region) = data.region().filter(|region| !region.spans_the_world()) {
                    self.navigator.go_to(self.navigator.camera().nearer().showing(&region));
                }
            }
            Err(error) => self.tell(Severity::Error, error),
        }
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

    /// An error if a path is one of the inputs.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        refuse_to_overwrite(path, self.sources.inputs.iter().map(PathBuf::as_path))?;
        self.ready()?.scene().refuse_to_overwrite(path)
    }

    pub fn save_scene(&mut self, path: &Path) -> Result<()> {
        self.check_output(path)?;
        self.navigator.settle();
        share::scene(self.ready()?, &self.navigator.camera().pose, self.scale()).save(path)
    }

    /// The `render` command for what is shown, unless it takes a scene file.
    pub fn command(&mut self) -> Option<String> {
        self.navigator.settle();
        let map = self.map()?;
        share::command(map, &share::scene(map, &self.navigator.camera().pose, self.scale()))
    }

    /// Starts to write what is shown as an image, with strokes that grow with it.
    pub fn export(&mut self, path: PathBuf, size: UVec2) -> Result<()> {
        self.check_output(&path)?;
        let growth = (size.as_dvec2() / self.navigator.size().as_dvec2()).min_element();
        let drawing = self.ready()?.drawing_at(&Moment {
            scale: Some(self.scale() * growth),
            step: self.step,
            ..Moment::default()
        });
        let view = self.navigator.camera().resized(size).view();
        let adapter = self.adapter.clone();
        // A device of its own lets the window go on drawing, and live if the image is too much for the GPU.
        self.exports.push(Task::start(format!("Writing {}", file_name(&path)), move || {
            drawing.save(&mut Renderer::new(&Gpu::new(&adapter)?), &view, &path, Default::default()).map(|()| path)
        }));
        Ok(())
    }

    fn ready(&self) -> Result<&Map> {
        self.map().ok_or_else(|| Error::Usage("the map is still being read".into()))
    }
}
