//! Reads files in the background, and shows what they hold.

use std::path::PathBuf;

use super::{Session, Severity};
use crate::viewer::camera::{Navigator, Pose};
use crate::viewer::sources::{self, Opened, Sources, file_name};
use crate::viewer::task::Task;
use crate::viewer::watch::Watch;
use crate::{Map, Scene};

/// Something to read.
pub(super) enum Request {
    /// The sources, again.
    Reload,
    /// A file to add, or a scene to open in place of this one.
    File(PathBuf),
}

pub(super) enum Loaded {
    Scene(Box<(Sources, Opened)>),
    Layer(PathBuf, Box<Map>),
}

impl Session {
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

    pub(super) fn start(&self, request: Request) -> Option<Task<Loaded>> {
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

    pub(super) fn show_scene(&mut self, sources: Sources, Opened { framed, map, errors }: Opened) {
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
    pub(super) fn show_layer(&mut self, path: PathBuf, read: &Map) {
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
}
