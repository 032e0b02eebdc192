//! Vector data as every reader delivers it: flat arrays of coordinates and parts, and a table of attributes.

use std::ops::Range;

use super::Table;
use super::tiles::Borders;
use crate::sphere::{Edges, Winding};

/// What a run of coordinates is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Separate points.
    Points,
    /// An open line.
    Line,
    /// The first ring of a polygon. Its last coordinate need not repeat its first.
    Outer,
    /// A further ring of the polygon that the last [`Shape::Outer`] began.
    Hole,
}

/// One run of coordinates and the feature it belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// What the coordinates mean.
    pub shape: Shape,
    /// Where they lie in [`Features::coordinates`].
    pub range: Range<usize>,
    /// The feature's row in [`Features::table`].
    pub feature: u32,
}

/// Points, lines and polygons with their attributes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features {
    /// Longitude and latitude in degrees on WGS 84. All are finite, and latitudes are within ±90.
    pub coordinates: Vec<[f64; 2]>,
    /// The parts of all features, in file order.
    pub parts: Vec<Part>,
    /// One row for each feature, also for those with no geometry.
    pub table: Table,
    /// How the file says that its edges run.
    pub edges: Edges,
    /// The way the format prescribes that outer rings wind, if it does.
    pub winding: Option<Winding>,
    /// The lines along which polygons were cut, if they come from tiles.
    pub borders: Option<Borders>,
}
