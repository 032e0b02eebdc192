//! All that a pyramid's tiles depend on.

use serde_json::json;

use super::Description;
use crate::Result;
use crate::job::Identity;
use crate::pack::Pack;
use crate::scene::{Animation, Framing, Input, Scene};

pub(super) fn of(scene: &Scene, description: &Description, quality: Option<u8>) -> Result<Identity> {
    let mut identity = Identity::default();
    // What frames a still or moves it does nothing to tiles.
    let framing = Framing { size: None, fit: None, zoom: None, ..scene.framing.clone() };
    let mut scene = Scene { framing, animation: Animation::default(), keyframes: Vec::new(), ..scene.clone() };
    for layer in &mut scene.layers {
        if let Some(url) = layer.input.pack().and(layer.input.url()) {
            // The ledger keeps no secrets, and a pack is known by what it holds.
            let checksum = Pack::open(url.reveal())?.checksum();
            let name = url.path().rsplit('/').next().unwrap_or_default();
            layer.input = Input::File { path: format!("{name}, holding {checksum:016x}").into(), layer: None };
        } else if let Input::File { path, .. } = &mut layer.input {
            identity.add_input(path)?;
            // The same file may be named from another folder.
            *path = path.canonicalize().unwrap_or_else(|_| path.clone());
        }
    }
    for reading in scene.layers.iter().map(|layer| &layer.reading).chain([&scene.reading]) {
        for table in [&reading.join, &reading.places].into_iter().flatten() {
            Input::from_argument(table)?.path().map_or(Ok(()), |path| identity.add_input(path))?;
        }
    }
    identity.add_options(&scene);
    identity.add_options(&json!({
        "zoom": description.zooms.to_string(),
        "tile-size": description.grid.tile_size(),
        "format": description.format.extension(),
        "scheme": description.scheme,
        "quality": quality,
    }));
    Ok(identity)
}
