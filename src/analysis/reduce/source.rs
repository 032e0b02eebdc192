//! Where tiles come from.

use std::path::{Path, PathBuf};

use crate::error::suggestion;
use crate::source::tiles;
use crate::storage::{self, Url};
use crate::{Error, Result};

/// Requests a second.
const RATES: std::ops::RangeInclusive<f64> = 0.001..=1e6;

/// A set of vector tiles, and the name by which a map function knows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// Such as `osm`.
    pub name: String,
    /// A file or an address.
    pub place: Place,
    /// The only layers that are read, unless there are none.
    pub layers: Vec<String>,
    /// A script or command is given the tile undecoded. A closure always is, and decodes what it needs.
    pub is_raw: bool,
    /// The most requests a second to its address, by all workers together.
    pub rate: Option<f64>,
}

/// Where a source is.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// An MBTiles or PMTiles file, which may be in S3. PMTiles may also be on the web.
    Archive(PathBuf),
    /// An address that holds `{z}`, `{x}` and `{y}`.
    Url(Url),
}

impl Source {
    /// All layers of a file or an address.
    pub fn new(name: impl Into<String>, place: impl AsRef<Path>) -> Result<Self> {
        let place = match place.as_ref().to_str() {
            Some(text) if Self::is_url(text) => Place::Url(text.parse()?),
            _ => Place::Archive(place.as_ref().into()),
        };
        Ok(Self { name: name.into(), place, layers: Vec::new(), is_raw: false, rate: None })
    }

    /// Whether text is meant as the address of tiles, and not as an archive, wherever that is.
    pub fn is_url(text: &str) -> bool {
        let archive = Path::new(text.split('#').next().unwrap_or(text));
        text.contains("{z}") || text.contains("://") && !(storage::is_remote(archive) && tiles::reads(archive))
    }

    /// With only some layers.
    pub fn with_layers(self, layers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { layers: layers.into_iter().map(Into::into).collect(), ..self }
    }

    /// Its archive, if it is one.
    pub fn path(&self) -> Option<&Path> {
        if let Place::Archive(path) = &self.place { Some(path) } else { None }
    }

    /// The index of the source of a name.
    pub fn find(sources: &[Self], name: &str) -> Result<usize> {
        sources.iter().position(|source| source.name == name).ok_or_else(|| {
            // An address that is given in place of a name may hold a token.
            let name = if name.contains("://") || Self::is_url(name) { "with a URL for its name" } else { name };
            let names = || sources.iter().map(|source| source.name.as_str());
            let known = Vec::from_iter(names()).join(", ");
            Error::Usage(format!("there is no source `{name}`, only {known}{}", suggestion(name, names())))
        })
    }

    /// An error that blames it.
    pub(super) fn fault(&self, cause: impl std::fmt::Display) -> Error {
        match &self.place {
            Place::Archive(path) => Error::file(path, cause),
            Place::Url(url) => Error::file(url.to_string(), cause),
        }
    }

    pub(super) fn check_all(sources: &[Self]) -> Result<()> {
        if sources.is_empty() {
            return Err(Error::Usage("there is no source; give --source NAME=FILE_OR_URL".into()));
        }
        for (index, Self { name, place, rate, .. }) in sources.iter().enumerate() {
            let cause = match place {
                _ if Self::find(sources, name)? != index => {
                    "another has that name; give each its own, as NAME=FILE".into()
                }
                _ if rate.is_some_and(|rate| !RATES.contains(&rate)) => {
                    "its rate must be from 0.001 to a million requests a second".into()
                }
                Place::Url(url) if !["{z}", "{x}", "{y}"].iter().all(|name| url.reveal().contains(name)) => {
                    "its URL must hold {z}, {x} and {y}, or be of a .pmtiles file".into()
                }
                Place::Url(_) if !cfg!(feature = "http") => "this build lacks the feature `http`".into(),
                Place::Archive(path) if rate.is_some() && storage::url_of(path).is_some() => {
                    "PMTiles are read by range, and not at a --rate; give that as NAME=N to the other sources".into()
                }
                Place::Archive(path) if !tiles::reads(path) => {
                    format!("{} is not a .mbtiles or .pmtiles file, nor a URL", path.display())
                }
                _ => continue,
            };
            return Err(Error::Usage(format!("source `{name}`: {cause}")));
        }
        Ok(())
    }
}
