//! What the path between two coordinates is.

use serde::{Deserialize, Serialize};

/// How an edge runs from one coordinate to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Edges {
    /// Straight in longitude and latitude, the short way round.
    #[default]
    Straight,
    /// Along great circles.
    Geodesic,
    /// Straight in longitude and latitude, exactly as written: never across the dateline.
    Planar,
}

/// The direction of a ring, with north up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winding {
    /// As in shapefiles.
    Clockwise,
    /// As in GeoJSON.
    Anticlockwise,
}
