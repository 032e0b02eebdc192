//! Where a layer's data is.

use std::fmt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Serialize, Serializer};

use crate::error::suggestion;
use crate::source::tiles;
use crate::storage::{Url, file_and_layer, shown};
use crate::{Error, Result};

const BUILTIN: &str = "builtin:";

/// Data that is embedded in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Builtin {
    /// NASA's Blue Marble.
    Earth,
    /// Natural Earth's land at 1:50 million.
    Land,
    /// Natural Earth's countries at 1:50 million.
    Countries,
    /// Natural Earth's larger cities.
    Cities,
}

/// A file, or built-in data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// `builtin:NAME`.
    Builtin(Builtin),
    /// A file, or `-` for standard input.
    File {
        /// Where it is.
        path: PathBuf,
        /// The layer or variable, for a file that has several.
        layer: Option<String>,
    },
}

impl Input {
    /// Reads `FILE`, `FILE#LAYER` or `builtin:NAME`. A `#` in the name of a file that exists is part of that name.
    pub fn from_argument(argument: impl AsRef<Path>) -> Result<Self> {
        Self::in_folder(Path::new(""), argument.as_ref())
    }

    pub(super) fn in_folder(folder: &Path, argument: &Path) -> Result<Self> {
        let text = argument.to_str().unwrap_or_default();
        if let Some(name) = text.strip_prefix(BUILTIN) {
            return Builtin::from_str(name, true).map(Self::Builtin).map_err(|_| {
                let names = ["earth", "land", "countries", "cities"];
                Error::Usage(format!("there is no {text}{} (there are {})", suggestion(name, names), names.join(", ")))
            });
        }
        if Url::is_meant(text) {
            let layered = text.split_once('#').filter(|_| tiles::reads(argument));
            let (path, layer) = layered.map_or((text, None), |(path, layer)| (path, Some(layer.into())));
            return text.parse::<Url>().map(|_| Self::File { path: path.into(), layer });
        }
        let (path, layer) = file_and_layer(folder, argument);
        Ok(Self::File { path, layer })
    }

    /// As it is typed. Unlike what it displays as, this has any secrets of its address.
    pub fn argument(&self) -> String {
        match self {
            Self::Builtin(builtin) => format!("{BUILTIN}{}", format!("{builtin:?}").to_lowercase()),
            Self::File { path, layer: None } => path.display().to_string(),
            Self::File { path, layer: Some(layer) } => format!("{}#{layer}", path.display()),
        }
    }

    /// Its address, if it is on the web.
    pub fn url(&self) -> Option<Url> {
        self.path()?.to_str()?.parse().ok()
    }

    /// Its file, unless it is built in.
    pub fn path(&self) -> Option<&Path> {
        if let Self::File { path, .. } = self { Some(path) } else { None }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let shown = match self {
            Self::File { path, layer } => Self::File { path: shown(path), layer: layer.clone() }.argument(),
            Self::Builtin(_) => self.argument(),
        };
        formatter.write_str(&shown)
    }
}

impl Serialize for Input {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.argument())
    }
}
