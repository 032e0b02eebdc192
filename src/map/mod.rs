//! A scene with its data loaded: from there to a drawing, a view, a file.

mod data;
mod framing;
mod output;
mod pick;
mod theme;
mod timeline;

use std::sync::Arc;

use rayon::prelude::*;

pub use data::{Data, VectorData};
pub use framing::{MARGIN, STILL_SIDE};
pub use pick::Picked;
pub use timeline::Timeline;

use crate::Result;
use crate::scene::{Base, Builtin, Input, Layer, Reading, Scene};
use crate::sphere::Region;

/// A [`Scene`] whose inputs have been read. Clones share the data.
#[derive(Clone)]
pub struct Map {
    scene: Scene,
    /// One for each layer.
    loaded: Vec<Loaded>,
    base: Option<Loaded>,
    /// What the user's own inputs span.
    region: Option<Region>,
    guides: Arc<theme::Guides>,
}

#[derive(Clone)]
struct Loaded {
    input: Input,
    reading: Reading,
    data: Data,
    /// It is a raster in one mosaic with the layer before.
    joins_mosaic: bool,
}

impl Map {
    /// Reads a scene's inputs, on all cores.
    pub fn load(scene: &Scene) -> Result<Self> {
        Self::load_reusing(scene, &[], Arc::default())
    }

    /// The map of another scene. Only inputs that this one has not read in the same way are read.
    pub fn updated(&self, scene: &Scene) -> Result<Self> {
        Self::load_reusing(scene, &self.loaded.iter().chain(&self.base).collect::<Vec<_>>(), self.guides.clone())
    }

    fn load_reusing(scene: &Scene, known: &[&Loaded], guides: Arc<theme::Guides>) -> Result<Self> {
        theme::check(scene)?;
        let mut scene = scene.clone();
        if scene.layers.is_empty() {
            scene.layers.push(Layer::from(Input::Builtin(Builtin::Countries)));
        }
        let wanted: Vec<_> = scene.layers.iter().map(|layer| (&layer.input, scene.reading_of(layer))).collect();
        let groups: Vec<_> = wanted.chunk_by(|a, b| a.1 == b.1 && data::are_one_mosaic(a.0, b.0)).collect();
        let loaded: Vec<Result<_>> = groups.par_iter().map(|group| load(group, known)).collect();
        let loaded: Vec<Loaded> = loaded.into_iter().collect::<Result<Vec<_>>>()?.concat();

        let own = loaded.iter().filter(|loaded| loaded.input.path().is_some());
        let region = Region::around(own.filter_map(|loaded| loaded.data.region()).map(|region| region.corners()));
        let mut map = Self { scene, loaded, base: None, region, guides };
        let base = match map.chosen_base() {
            Base::Land => Builtin::Land,
            Base::Earth => Builtin::Earth,
            Base::None => return Ok(map),
        };
        map.base = load(&[(&Input::Builtin(base), Reading::default())], known)?.pop();
        Ok(map)
    }

    /// Its scene, with the built-in countries added if it had no layers.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Each layer with its data, bottom first.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = (&Layer, &Data)> + ExactSizeIterator {
        self.scene.layers.iter().zip(self.loaded.iter().map(|loaded| &loaded.data))
    }

    /// What the inputs span, not counting built-in ones.
    pub fn region(&self) -> Option<Region> {
        self.region
    }

    /// What the user should be told about how the inputs were read, a line each.
    pub fn notes(&self) -> Vec<String> {
        self.loaded
            .iter()
            .flat_map(|loaded| loaded.data.notes().into_iter().map(|note| format!("{}: {note}", loaded.input)))
            .collect()
    }
}

/// Loads one input, or the rasters of one mosaic.
fn load(group: &[(&Input, Reading)], known: &[&Loaded]) -> Result<Vec<Loaded>> {
    let find = |(input, reading): &(&Input, Reading)| {
        known.iter().find(|known| (&known.input, &known.reading) == (input, reading))
    };
    let data = match group.iter().map(|wanted| Some(find(wanted)?.data.clone())).collect() {
        Some(data) => data,
        None => data::read(&group.iter().map(|(input, _)| *input).collect::<Vec<_>>(), &group[0].1)?,
    };
    let loaded = group.iter().zip(data).enumerate();
    Ok(loaded
        .map(|(index, ((input, reading), data))| Loaded {
            input: (*input).clone(),
            reading: reading.clone(),
            data,
            joins_mosaic: index > 0,
        })
        .collect())
}
