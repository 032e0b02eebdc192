//! The desktop viewer.
//!
//! A `Session` holds the map and the camera, `ui` turns egui's input into changes to it, a `Screen` draws it, and
//! `window` ties those to winit.

mod benchmark;
mod camera;
mod kept;
mod painter;
mod refining;
mod screen;
mod session;
mod share;
mod sources;
mod task;
mod ui;
mod watch;
mod window;

use std::path::PathBuf;

pub use benchmark::FrameRate;

use crate::{AdapterChoice, Result, Scene};

/// A window on a map. Most systems allow one for each process, on its main thread.
///
/// ```no_run
/// use terrella::viewer::Viewer;
///
/// Viewer { inputs: vec!["rivers.shp".into()], ..Viewer::default() }.run()?;
/// # Ok::<(), terrella::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Viewer {
    /// As [`Scene::of`] takes them. Scene files among them are read again whenever they are saved.
    pub inputs: Vec<PathBuf>,
    /// Laid over the inputs. With no layers here and no inputs, the built-in Earth is shown.
    pub options: Scene,
    /// What to draw on.
    pub adapter: AdapterChoice,
}

impl Viewer {
    /// The scene that the window opens with.
    pub fn scene(&self) -> Result<Scene> {
        self.sources().scene()
    }

    /// Shows the window until it is closed. An input that cannot be read is reported in it, and is not an error.
    pub fn run(self) -> Result<()> {
        window::run(self.sources(), self.adapter, None).map(drop)
    }

    /// Spins the map for some frames, as fast as it will go. `None` if the window is closed first.
    pub fn benchmark(self, frames: u32) -> Result<Option<FrameRate>> {
        window::run(self.sources(), self.adapter, Some(benchmark::Stopwatch::new(frames)))
    }

    fn sources(&self) -> sources::Sources {
        sources::Sources { inputs: self.inputs.clone(), options: self.options.clone(), added: Vec::new() }
    }
}
