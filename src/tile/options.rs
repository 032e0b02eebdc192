//! What can be chosen about a pyramid, beyond its scene.

use std::fmt;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The shape and encoding of a pyramid. Whatever is `None` suits the data.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(about = None, long_about = None, next_help_heading = "Tiles")]
#[group(id = "tile-options")]
pub struct Options {
    /// The zoom levels, or one. By default they run from where the data fills a tile to where all its detail shows
    #[arg(id = "zooms", long = "zoom", value_name = "A-B")]
    pub zoom: Option<Zooms>,
    /// 256 or 512. The default is 256, or 512 with --scale 2
    #[arg(long, value_name = "PX")]
    pub tile_size: Option<u32>,
    /// How tiles are encoded
    #[arg(long, default_value = "png", ignore_case = true)]
    pub format: Format,
    /// From 1 to 100. JPEG's default is 90, and WebP is lossless without it
    #[arg(long)]
    pub quality: Option<u8>,
    /// How a folder's rows are numbered
    #[arg(long, default_value = "xyz", ignore_case = true)]
    pub scheme: Scheme,
}

impl Options {
    /// An error if a value is out of range.
    pub fn check(&self) -> Result<()> {
        let cause = match (self.tile_size, self.quality) {
            (Some(size), _) if size != 256 && size != 512 => format!("tiles are 256 or 512 pixels wide, not {size}"),
            (_, Some(quality @ (0 | 101..))) => format!("the quality is {quality}; give a number from 1 to 100"),
            (_, Some(_)) if self.format == Format::Png => "PNG has no quality; add --format jpg or webp".into(),
            _ if self.format == Format::Mvt => "a pyramid is drawn, so its tiles are images".into(),
            _ => return Ok(()),
        };
        Err(Error::Usage(cause))
    }
}

/// How a tile is encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Lossless
    #[default]
    Png,
    /// Lossy, with empty parts in the background's colour
    #[value(name = "jpg", alias = "jpeg")]
    Jpeg,
    /// Lossless, or lossy with a quality
    #[value(name = "webp")]
    WebP,
    /// Vector tiles, which counts are written as and pyramids are not
    #[value(skip)]
    Mvt,
}

impl Format {
    /// Without the dot. MBTiles and TileJSON name the format by it too.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::WebP => "webp",
            Self::Mvt => "pbf",
        }
    }
}

/// Which way rows are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Scheme {
    /// From the top, as on most web maps
    #[default]
    Xyz,
    /// From the bottom
    Tms,
}

/// A range of zoom levels, with both ends in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Zooms {
    /// The one with the fewest tiles.
    pub shallowest: u8,
    /// The one with the most.
    pub deepest: u8,
}

impl Zooms {
    /// Whether a zoom is one of them.
    pub fn contains(self, zoom: u8) -> bool {
        (self.shallowest..=self.deepest).contains(&zoom)
    }
}

impl FromStr for Zooms {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        match [first, last].map(|zoom| zoom.trim().parse()) {
            [Ok(shallowest), Ok(deepest)] if shallowest <= deepest => Ok(Self { shallowest, deepest }),
            _ => Err(Error::Usage("give a zoom level, or the least and the greatest as in 0-12".into())),
        }
    }
}

impl fmt::Display for Zooms {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.shallowest, self.deepest)
    }
}
