//! The options that frame a map.

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Group;
use crate::projection::{Extent, Projection};
use crate::scene::values::{PrintSize, Size};
use crate::sphere::{Center, Region};

group! {
    /// The projection, the part of the world and the size.
    #[command(next_help_heading = "View")]
    Framing {
        /// A name (equal-earth, globe), PROJ's name (eqearth), a PROJ string, EPSG:n, or auto
        #[arg(long, short)]
        projection: Projection,
        /// Turn the globe to put this place in the middle. A latitude tilts the world; `--center 150` is the usual Pacific map
        #[arg(long, value_name = "LON[,LAT[,ROLL]]", allow_hyphen_values = true)]
        center: Center,
        /// Frame a region, in degrees. W > E crosses the dateline
        #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true)]
        bbox: Region,
        /// Frame the data, or with `--fit world` the whole map
        #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "data", value_name = "WHAT")]
        fit: Fit,
        /// The image's outer edges, in projected metres
        #[arg(long, value_name = "XMIN,YMIN,XMAX,YMAX", allow_hyphen_values = true)]
        extent: Extent,
        /// Close in on the centre: 1 is the whole map, 2 half its width
        #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
        zoom: f64,
        /// Pixels. With a width alone, the height suits the frame
        #[arg(long, value_name = "W[xH]")]
        size: Size,
        /// Multiply pixels, strokes and text, as for a dense screen
        #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
        scale: f64,
        /// The size on paper, in place of pixels: 180mm, 18x12cm or 7in
        #[arg(long, value_name = "W[xH]UNIT")]
        print_size: PrintSize,
        /// Pixels to the inch, for print: 300 with --print-size. Strokes and text keep their size on paper
        #[arg(long, allow_negative_numbers = true)]
        dpi: f64,
    }
}

/// What to frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    /// The inputs
    Data,
    /// The whole map
    World,
}

impl Framing {
    /// How many of the ways of giving a frame are used.
    pub(crate) fn frames_given(&self) -> usize {
        [self.bbox.is_some(), self.fit.is_some(), self.extent.is_some(), self.zoom.is_some()]
            .into_iter()
            .filter(|&given| given)
            .count()
    }
}
