//! Maps a function over vector tiles on all cores, and reduces what it returns. docs/reduce.md is the manual.
//!
//! ```
//! use terrella::analysis::reduce::{Reduce, Source};
//!
//! let job = Reduce::new([Source::new("world", "tests/fixtures/raster/shapes.pmtiles")?]);
//! let mut features = 0;
//! let summary = job.run(
//!     |tile, _output| Ok(tile.layer("world", "shapes").map_or(0, |layer| layer.len())),
//!     |count, _tile| features += count,
//! )?;
//! assert!(summary.tiles == 4 && features > 4);
//! # Ok::<(), terrella::Error>(())
//! ```
//!
//! [`Reduce::run`] takes closures, and runs on this machine. [`Reduce::save`] takes an [`Analysis`], which can also
//! resume and run on a cluster.

mod analysis;
mod area;
mod closures;
mod cover;
mod form;
mod harvest;
mod measure;
mod metric;
mod outputs;
mod program;
mod protocol;
mod reading;
mod reads;
mod recipe;
#[cfg(feature = "http")]
mod remote;
mod save;
mod select;
mod source;
mod tasks;

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

pub use self::analysis::Analysis;
pub use self::area::Area;
pub use self::closures::{Event, Hooks, MapError};
pub use self::measure::{Measure, Measuring};
pub use self::outputs::{Destination, Outputs};
pub use self::program::Program;
pub use self::reading::TileData;
pub(crate) use self::recipe::Recipe;
pub use self::save::Report;
pub use self::source::{Place, Source};
use crate::job::Runner;
pub use crate::source::tiles::Tile;
pub use crate::source::tiles::mvt::{Damaged, Feature, Kind, Layer};
pub use geo;

/// Requests wait on the network and not on a core.
const FEWEST_WORKERS_FOR_URLS: usize = 8;

/// Which tiles to visit, and how.
#[derive(Clone, Debug)]
pub struct Reduce {
    /// A tile that any of them lacks is skipped.
    pub sources: Vec<Source>,
    /// By default, the deepest that all archives have.
    pub zoom: Option<u8>,
    /// By default, the tiles of the first archive.
    pub area: Option<Area>,
    /// Given to the map function with each tile.
    pub options: serde_json::Value,
    /// Set aside a tile that is damaged, or that the map function fails on, and go on.
    pub skip_bad: bool,
    /// Show no progress bar. There is one only if standard error is a terminal.
    pub quiet: bool,
    /// The number of workers, the retries, and the flag that stops them.
    pub runner: Runner,
}

/// What became of the area's tiles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Those that were mapped.
    pub tiles: u64,
    /// Those that a source lacks.
    pub skipped: u64,
    /// Those that [`Reduce::skip_bad`] set aside.
    pub set_aside: u64,
    /// What a person should be told: the first tiles that were set aside, and names that matched nothing.
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Reduce {
    /// The defaults, with as many workers as suit the sources.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        let (sources, mut runner) = (Vec::from_iter(sources), Runner::default());
        if sources.iter().any(|source| source.path().is_none_or(crate::storage::is_remote)) {
            let wanted = FEWEST_WORKERS_FOR_URLS.max(tasks::lanes_for(&sources).unwrap_or(0) as usize);
            runner.workers = runner.workers.max(NonZeroUsize::new(wanted).unwrap_or(NonZeroUsize::MIN));
        }
        let options = serde_json::json!({});
        Self { sources, zoom: None, area: None, options, skip_bad: false, quiet: false, runner }
    }
}
