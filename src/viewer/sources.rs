//! From what the user named to a map that the window can move about in.

use std::path::{Path, PathBuf};

use crate::render::Coat;
use crate::scene::{Base, Builtin, Framing, Graticule, Input, Layer};
use crate::{Center, Color, Error, Map, Result, Scene};

const SPACE: Color = Color::hex(0x0b0e14ff);

/// Inputs as the command line takes them, and the options laid over them.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub inputs: Vec<PathBuf>,
    pub options: Scene,
    /// Files that were added in the window.
    pub added: Vec<PathBuf>,
}

/// A map that has been read.
pub struct Opened {
    /// With the framing that the scene gave.
    pub framed: Map,
    /// Looks the same under any framing.
    pub map: Map,
    /// Why parts of the scene are missing.
    pub errors: Vec<Error>,
}

impl Sources {
    pub fn scene(&self) -> Result<Scene> {
        let mut scene = if self.inputs.is_empty() { self.earth() } else { Scene::of(&self.inputs)? };
        scene = scene.overlaid(Scene::of(&self.added)?).overlaid(self.options.clone());
        scene.reading.skip_bad.get_or_insert(true);
        Ok(scene)
    }

    /// The built-in Earth, unless the options bring layers of their own.
    fn earth(&self) -> Scene {
        let mut scene = Scene::default();
        if !self.options.layers.is_empty() {
            return scene;
        }
        scene.layers = [Builtin::Earth, Builtin::Countries].map(|name| Input::Builtin(name).into()).into();
        scene.setting.background = (self.options.setting.bare != Some(true)).then_some(SPACE);
        // The default one would lie unseen beneath the image.
        scene.setting.graticule = Some(Graticule::None);
        let Framing { projection, bbox, extent, .. } = &self.options.framing;
        if projection.is_none() && extent.is_none() {
            scene.framing.projection = "globe".parse().ok();
            scene.framing.center = bbox.is_none().then_some(Center::new(15.0, 20.0));
        }
        scene
    }

    pub fn scene_files(&self) -> Vec<PathBuf> {
        self.inputs.iter().filter(|input| Scene::is_file(input)).cloned().collect()
    }

    /// A few words for a title.
    pub fn name(&self) -> String {
        match &self.inputs[..] {
            [] => "Earth".into(),
            [input] => file_name(input),
            [input, rest @ ..] => format!("{} and {} more", file_name(input), rest.len()),
        }
    }

    pub fn open(&self) -> Result<Opened> {
        Opened::new(Map::load(&self.scene()?)?)
    }

    /// As much as can be read, as there is nothing else to show. Only options that make no sense are an error.
    pub fn open_what_reads(&self) -> Result<Opened> {
        let error = match self.open() {
            Err(error) if !matches!(error, Error::Usage(_)) || !self.scene_files().is_empty() => error,
            outcome => return outcome,
        };
        let salvaged = self.scene().and_then(|scene| {
            let (mut layers, mut errors) = (Vec::new(), Vec::new());
            for layer in &scene.layers {
                match Map::load(&Scene { layers: vec![layer.clone()], ..scene.clone() }) {
                    Ok(_) => layers.push(layer.clone()),
                    Err(error) => errors.push(error),
                }
            }
            Ok(Opened { errors, ..Opened::new(Map::load(&Scene { layers, ..scene })?)? })
        });
        salvaged.or_else(|_| Ok(Opened { errors: vec![error], ..Self::default().open()? }))
    }
}

impl Opened {
    /// A close frame changes the default base map and sea. Those are spelled out here, so that the window, and a scene
    /// saved with whatever frame the user reaches, draw the same.
    fn new(framed: Map) -> Result<Self> {
        framed.sample_plots()?;
        let mut scene = framed.scene().clone();
        scene.framing = Framing { zoom: Some(1.0), scale: scene.framing.scale, ..Framing::default() };
        let coats = |scene: &Scene| {
            let mut scene = scene.clone();
            scene.setting.graticule = Some(Graticule::None);
            framed.updated(&scene).map(|map| map.drawing().coats)
        };
        let sea = |coats: &[Coat]| if let Some(Coat::Sphere(brush)) = coats.first() { Some(brush.fill) } else { None };
        if framed.region().is_some() || framed.scene().framing.bbox.is_some() {
            let (close, far) = (coats(framed.scene())?, coats(&scene)?);
            if close.len() < far.len() {
                scene.setting.base = Some(Base::None);
            }
            if sea(&close) != sea(&far) {
                scene.setting.sphere = sea(&close);
            }
        }
        Ok(Self { map: framed.updated(&scene)?, framed, errors: Vec::new() })
    }
}

/// The map with one more input on top.
pub fn with_input(map: &Map, input: &Path) -> Result<Map> {
    let mut scene = map.scene().clone();
    scene.layers.push(Layer::from(Input::from_argument(input)?));
    map.updated(&scene).and_then(|map| map.sample_plots().map(|()| map))
}

pub fn file_name(path: &Path) -> String {
    // What follows the path of an address may be secret.
    let url = path.to_str().and_then(|text| text.parse::<crate::storage::Url>().ok());
    let path = url.as_ref().map_or(path, |url| url.path().as_ref());
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
