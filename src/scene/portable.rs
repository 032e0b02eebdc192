//! Scenes as parts of a job's recipe.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Input, Scene, file};
use crate::storage::absolute;

/// A scene that serialises with absolute paths and can be read back, for a [`Recipe`](crate::job::Recipe).
#[derive(Clone, Debug, PartialEq)]
pub struct Portable(pub Scene);

impl Portable {
    /// Every file that it names.
    pub fn paths(&self) -> Vec<PathBuf> {
        let file = |path: &mut PathBuf| Some(absolute(Input::from_argument(path).ok()?.path()?));
        self.0.clone().paths().filter_map(file).collect()
    }
}

impl Serialize for Portable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut scene = self.0.clone();
        scene.paths().for_each(|path| *path = absolute(path));
        toml::Table::try_from(scene).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Portable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = toml::Table::deserialize(deserializer)?.to_string();
        file::parse(&text, Path::new("")).map(Self).map_err(|(_, cause)| de::Error::custom(cause))
    }
}
