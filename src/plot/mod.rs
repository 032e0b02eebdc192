//! Pictures of more records than memory holds: the partition, plot and merge model of HadoopViz (Eldawy, Mokbel and
//! Jonathan, 2016).
//!
//! Records stream from their files, are projected, and go to the *blocks* of the image that they reach. A block with many
//! is plotted at once, and its partial canvases are merged later; the records of other blocks are set aside and plotted
//! together. A [`Plot`] says only what happens on one canvas.
//!
//! ```
//! use terrella::glam::UVec2;
//! use terrella::plot::{self, Image, Kind, Plot, Records};
//! use terrella::{Result, Scene};
//!
//! /// The greatest value in each pixel.
//! struct Peak;
//!
//! impl Plot for Peak {
//!     /// The width, and the pixels.
//!     type Canvas = (usize, Vec<f64>);
//!
//!     fn create_canvas(&self, size: UVec2) -> Result<Self::Canvas> {
//!         Ok((size.x as usize, vec![f64::NAN; size.element_product() as usize]))
//!     }
//!
//!     fn plot(&self, (width, peaks): &mut Self::Canvas, records: &Records) -> Result<()> {
//!         for (&[x, y], value) in records.points.iter().zip(&records.values) {
//!             let peak = &mut peaks[usize::from(y) * *width + usize::from(x)];
//!             *peak = peak.max(*value);
//!         }
//!         Ok(())
//!     }
//!
//!     fn merge(&self, (_, peaks): &mut Self::Canvas, (_, others): Self::Canvas) -> Result<()> {
//!         peaks.iter_mut().zip(others).for_each(|(peak, other)| *peak = peak.max(other));
//!         Ok(())
//!     }
//!
//!     fn write(&self, (_, peaks): Self::Canvas) -> Result<Image> {
//!         Ok(Image::Values(peaks))
//!     }
//! }
//!
//! plot::register("peak", |_| Kind { takes: plot::Takes::Values, legend: Some("Greatest"), ..Kind::new(Peak) });
//! let mut scene = Scene::of(["builtin:cities"])?;
//! (scene.reading.plot, scene.reading.value) = (Some("peak".into()), Some("population".into()));
//! scene.framing.size = Some("400x200".parse()?);
//! assert_eq!(terrella::render(&scene)?.width(), 400);
//! # Ok::<(), terrella::Error>(())
//! ```

mod blocks;
mod feed;
mod follow;
mod gather;
mod ink;
mod kind;
mod kinds;
mod layer;
mod partition;
mod places;
mod plates;
mod project;
mod recipe;
mod records;
mod resident;
mod rim;
mod shelf;
mod spool;
mod store;
mod subject;
mod survey;
mod tally;
mod tasks;

use glam::UVec2;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::blocks::Scope;
pub use self::feed::Feed;
pub(crate) use self::feed::{Need, suits};
pub(crate) use self::kind::find;
pub use self::kind::{AnyPlot, Kind, Look, Takes, register};
pub(crate) use self::layer::{Layer, Occasion, Shelved, Showing};
pub use self::plates::Plotted;
pub(crate) use self::recipe::Recipe;
pub use self::records::{Paths, Records};
pub use self::tasks::Plotting;
use crate::Result;
use crate::graphic::Brush;

/// A kind of picture. It draws nothing farther from a record than its [`Kind::reach`].
pub trait Plot: Send + Sync + 'static {
    /// What some records add up to in a rectangle of pixels. It may be stored, or sent to another machine.
    type Canvas: Send + Serialize + DeserializeOwned + 'static;

    /// Changes records that lie together before they are plotted. It is given all of a block's in the order of their
    /// files, a million positions at a time. A plot that smooths returns something even for no records.
    fn smooth(&self, _records: &Records) -> Option<Records> {
        None
    }

    /// An empty canvas of some columns and rows.
    fn create_canvas(&self, size: UVec2) -> Result<Self::Canvas>;

    /// Adds records to a canvas.
    fn plot(&self, canvas: &mut Self::Canvas, records: &Records) -> Result<()>;

    /// Adds a canvas of the same rectangle, as if its records had been plotted on this one.
    fn merge(&self, canvas: &mut Self::Canvas, other: Self::Canvas) -> Result<()>;

    /// Turns a canvas that has all its records into an image of its size.
    fn write(&self, canvas: Self::Canvas) -> Result<Image>;
}

/// What a plot makes of a canvas. Pixels run in rows from the top.
#[derive(Clone, Debug, PartialEq)]
pub enum Image {
    /// A number for each pixel, or NaN. They are coloured on one scale for the whole image or zoom, which has a legend.
    Values(Vec<f64>),
    /// Red, green, blue and straight alpha for each pixel.
    Pixels(Vec<[u8; 4]>),
    /// Rings to fill and lines to stroke, which stay shapes in an SVG or a PDF.
    Shapes(Records, Brush),
}
