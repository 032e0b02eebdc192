//! Packs: any number of features in one file, of which a view reads only the cells and levels that it shows.
//!
//! A [`Packing`] bins features by their Morton codes on a cube map, as a [`job`](crate::job). A cell holds the mended,
//! directed edges that a [`Mesh`](crate::mesh::Mesh) is made of, so a pack is drawn by the same code as any file.
//!
//! ```
//! use terrella::pack::{Options, Pack, Packing};
//! use terrella::{Scene, job::Runner};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("cities.terrella");
//! let packing = Packing::new(&Scene::of(["builtin:cities"])?, &Options::default(), &path)?;
//! let summary = packing.run(&Runner::default(), |_| {})?;
//! assert_eq!(Pack::open(&path)?.facts().features, summary.records.packed);
//! let image = terrella::render(&Scene::of([&path])?)?;
//! # Ok::<(), terrella::Error>(())
//! ```

mod assemble;
mod bounds;
mod coarsen;
mod content;
mod extent;
mod feed;
mod format;
mod loader;
mod make;
mod reader;
mod remake;
mod sight;
mod specks;
mod store;
#[cfg(test)]
mod tests;
mod tiling;
mod window;

pub(crate) use assemble::Assembly;
pub(crate) use extent::Extent;
pub(crate) use feed::{Feed, Want};
pub use format::header::{Facts, Field};
pub(crate) use make::Recipe;
pub use make::{Options, Packing, Repairs, SourceSummary, Summary, Tally};
pub use reader::Pack;
pub(crate) use remake::Ranking;
pub use window::Arrivals;
