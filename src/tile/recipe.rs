//! How a worker rebuilds a pyramid's job.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::store::{self, Store};
use super::tasks::Tiling;
use super::{Options, Pyramid};
use crate::job::{self, Workshop};
use crate::plot::Shelved;
use crate::scene::{Fit, Portable};
use crate::{Map, Renderer, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct Recipe {
    scene: Portable,
    options: Options,
    /// Where the tiles go, if workers can put them there.
    bucket: Option<PathBuf>,
    plots: Vec<Shelved>,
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
        // A worker then reads no more of a plot's records to frame them.
        let mut scene = map.scene().clone();
        if map.has_plots() && scene.framing.bbox.is_none() && scene.framing.extent.is_none() {
            (scene.framing.fit, scene.framing.zoom) = (Some(Fit::World), None);
        }
        let bucket = store.is_in_bucket().then(|| store.path().into());
        Self { scene: Portable(scene), options, bucket, plots: map.shelved_plots() }
    }
}

impl job::Recipe for Recipe {
    const KIND: &str = "tiles";

    fn paths(&self) -> Vec<PathBuf> {
        self.scene.paths()
    }

    fn rebuild(self, workshop: Workshop) -> Result<()> {
        let mut pyramid = Pyramid::new(&Map::load(&self.scene.0)?, &self.options)?;
        if !self.plots.is_empty() {
            let (view, scope) = pyramid.scope();
            pyramid = pyramid.of_plotted(pyramid.map.with_shelved_plots(&view, &scope, self.plots)?)?;
        }
        let mut renderer = Renderer::new(&workshop.gpu()?);
        let store = self.bucket.map(|prefix| store::at(&prefix, &pyramid.description, &[])).transpose()?;
        workshop.serve(&Tiling::new(&pyramid, &mut renderer, store.as_deref()))
    }
}
