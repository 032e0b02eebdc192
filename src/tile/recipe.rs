//! How a worker rebuilds a pyramid's job.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::store::{self, Store};
use super::tasks::Tiling;
use super::{Options, Pyramid};
use crate::job::{self, Workshop};
use crate::scene::Portable;
use crate::{Map, Renderer, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct Recipe {
    scene: Portable,
    options: Options,
    /// Where the tiles go, if workers can put them there.
    bucket: Option<PathBuf>,
}

impl Recipe {
    pub(super) fn of(Pyramid { map, description, quality, .. }: &Pyramid, store: &dyn Store) -> Self {
        let options = Options {
            zoom: Some(description.zooms),
            tile_size: Some(description.grid.tile_size()),
            format: description.format,
            quality: *quality,
            scheme: description.scheme,
        };
        Self {
            scene: Portable(map.scene().clone()),
            options,
            bucket: store.is_in_bucket().then(|| store.path().into()),
        }
    }
}

impl job::Recipe for Recipe {
    const KIND: &str = "tiles";

    fn paths(&self) -> Vec<PathBuf> {
        self.scene.paths()
    }

    fn rebuild(self, workshop: Workshop) -> Result<()> {
        let pyramid = Pyramid::new(&Map::load(&self.scene.0)?, &self.options)?;
        let mut renderer = Renderer::new(&workshop.gpu()?);
        let store = self.bucket.map(|prefix| store::at(&prefix, &pyramid.description, &[])).transpose()?;
        workshop.serve(&Tiling::new(&pyramid, &mut renderer, store.as_deref()))
    }
}
