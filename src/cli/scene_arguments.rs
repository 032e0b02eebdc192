//! The arguments that describe a scene, and getting ready to draw it.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use terrella::scene::{Animation, Framing, Reading, Setting, Style};
use terrella::storage::refuse_to_overwrite;
use terrella::{AdapterChoice, Gpu, Map, Renderer, Result, Scene};

#[derive(clap::Args)]
pub struct SceneArguments {
    /// A file, FILE#LAYER, a scene (.toml), or builtin:earth, builtin:land, builtin:countries or builtin:cities. They are drawn in order
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Also write the scene that these arguments mean
    #[arg(long, value_name = "FILE.toml")]
    save_scene: Option<PathBuf>,
    #[command(flatten)]
    framing: Framing,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    setting: Setting,
    #[command(flatten)]
    reading: Reading,
}

impl SceneArguments {
    /// What the options set, without the inputs.
    pub fn options(&self) -> Scene {
        let Self { framing, style, setting, reading, .. } = self;
        Scene {
            framing: framing.clone(),
            style: style.clone(),
            setting: setting.clone(),
            reading: reading.clone(),
            ..Scene::default()
        }
    }

    /// The scene, once it is sure that writing `output` would harm no input.
    pub fn scene(&self, animation: Animation, output: Option<&Path>) -> Result<Scene> {
        let scene = Scene::of(&self.inputs)?.overlaid(Scene { animation, ..self.options() });
        for output in output.into_iter().chain(self.save_scene.as_deref()) {
            refuse_to_overwrite(output, self.inputs.iter().map(PathBuf::as_path))?;
            scene.refuse_to_overwrite(output)?;
        }
        Ok(scene)
    }

    pub fn save(&self, scene: &Scene) -> Result<()> {
        self.save_scene.as_ref().map_or(Ok(()), |path| scene.save(path))
    }
}

/// Starts the device while the inputs are read. Neither is taken apart afterwards, as exiting is quicker.
pub fn start(scene: &Scene, adapter: &AdapterChoice) -> Result<(ManuallyDrop<Map>, ManuallyDrop<Renderer>)> {
    let (map, gpu) = std::thread::scope(|scope| {
        // Making a first drawing builds what styling by field needs.
        let map = scope.spawn(|| Map::load(scene).inspect(|map| drop(map.drawing())));
        let gpu = Gpu::new(adapter);
        (map.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), gpu)
    });
    let map = map?;
    tell_new_notes(&map, &[]);
    Ok((ManuallyDrop::new(map), ManuallyDrop::new(Renderer::new(&gpu?))))
}

/// A plot meets its damaged records only as it is made.
pub fn tell_new_notes(map: &Map, told: &[String]) {
    map.notes().iter().filter(|note| !told.contains(note)).for_each(|note| eprintln!("note: {note}"));
}
