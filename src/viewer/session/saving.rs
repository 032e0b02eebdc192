//! Writes what is shown as an image, a scene or a command.

use std::path::{Path, PathBuf};

use glam::UVec2;

use super::Session;
use crate::map::Moment;
use crate::storage::refuse_to_overwrite;
use crate::viewer::share;
use crate::viewer::sources::file_name;
use crate::viewer::task::Task;
use crate::{Error, Gpu, Map, Renderer, Result};

impl Session {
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
