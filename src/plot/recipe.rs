//! What makes two runs the same plot, and how a worker rebuilds one.

use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::shelf::{Owner, Shelf};
use super::subject::Subject;
use super::tasks::Plotter;
use super::{Feed, Look, Scope, find};
use crate::job::{self, Identity, Stop, Workshop};
use crate::projection::Frame;
use crate::scene::{Framing, Portable, Scene, Size};
use crate::{Error, Renderer, Result, View, storage};

#[derive(Serialize, Deserialize)]
pub(crate) struct Recipe {
    /// The feed's inputs and reading, and the view.
    scene: Portable,
    is_customary: bool,
    scope: Scope,
    look: Look,
    span: Option<[f64; 2]>,
    chunk_bytes: u64,
    /// Of the spills.
    folder: PathBuf,
    /// The submitter's own folder, which is the same unless a cluster has a shuffle.
    #[serde(skip)]
    pub(super) home: PathBuf,
}

impl Recipe {
    pub(super) fn of(
        Subject { feed, view, scope, span, .. }: &Subject,
        look: Look,
        [folder, home]: [PathBuf; 2],
    ) -> Self {
        let Frame { projection, center, extent, is_customary } = view.frame().clone();
        let size = Some(Size { width: view.size().x, height: Some(view.size().y) });
        let scene = Scene {
            framing: Framing {
                projection: Some(projection),
                center: Some(center),
                extent: Some(extent),
                size,
                ..Framing::default()
            },
            reading: feed.reading.clone(),
            layers: feed.inputs.iter().cloned().map(Into::into).collect(),
            ..Scene::default()
        };
        let (scene, folder, chunk_bytes) = (Portable(scene), crate::storage::absolute(&folder), feed.chunk_bytes);
        Self { scene, is_customary, scope: (*scope).clone(), look, span: *span, chunk_bytes, folder, home }
    }

    pub(super) fn identity(&self) -> Result<Identity> {
        let mut identity = Identity::default();
        identity.add_options(self);
        self.scene
            .0
            .layers
            .iter()
            .filter_map(|layer| layer.input.path())
            .try_for_each(|path| identity.add_input(path))?;
        Ok(identity)
    }

    /// The submitter's.
    pub(super) fn shelf(&self, stop: &Stop) -> Result<Shelf> {
        storage::of(&self.folder)?.make_folder(&self.folder)?;
        Ok(Shelf::Folder(self.folder.clone(), Some(Owner { stop: stop.clone(), home: self.home.clone() })))
    }
}

impl job::Recipe for Recipe {
    const KIND: &str = "plot";

    fn paths(&self) -> Vec<PathBuf> {
        self.scene.paths().into_iter().chain(Some(self.folder.clone()).filter(|own| !storage::is_object(own))).collect()
    }

    fn rebuild(self, workshop: Workshop) -> Result<()> {
        let Scene { framing, reading, layers, .. } = self.scene.0.clone();
        let (Some(projection), Some(center), Some(extent), Some(Size { width, height: Some(height) }), Some(name)) =
            (framing.projection, framing.center, framing.extent, framing.size, &reading.plot)
        else {
            return Err(Error::System("the job does not say what to plot".into()));
        };
        let view =
            View::new(Frame { projection, center, extent, is_customary: self.is_customary }, [width, height].into());
        let (kind, inputs) = (find(name)?(&self.look), layers.into_iter().map(|layer| layer.input).collect());
        let feed = Feed::open(inputs, &reading, kind.takes, Some(self.chunk_bytes))?;
        let subject = Subject { feed: &feed, kind, view: &view, scope: &self.scope, span: self.span };
        let renderer = Mutex::new(Renderer::new(&workshop.gpu()?));
        workshop.serve(&Plotter::new(&subject, &renderer, &Shelf::Folder(self.folder, None), false)?)
    }
}
