//! The options. Each is declared once, for the command line, scene files and the library.

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::values::{Graticule, Size, list};
use crate::projection::{Extent, Projection};
use crate::render::Color;
use crate::source::raster::Resample;
use crate::sphere::{Center, Edges, Region};

/// Declares a group of options, all optional, with its keys.
macro_rules! group {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $field:ident: $ty:ty,)+ }) => {
        #[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, rename_all = "kebab-case")]
        #[command(about = None, long_about = None)]
        $(#[$outer])*
        pub struct $name { $($(#[$inner])* pub $field: Option<$ty>,)+ }

        impl Group for $name {
            const FIELDS: &[&str] = &[$(stringify!($field)),+];

            fn take(&mut self, top: &Self) {
                $(self.$field = top.$field.clone().or(self.$field.take());)+
            }
        }
    };
}

/// A group of options that can be laid over another of its kind.
pub(super) trait Group: Clone + serde::de::DeserializeOwned {
    const FIELDS: &[&str];

    /// Takes what `top` sets.
    fn take(&mut self, top: &Self);

    /// Its keys in a scene file.
    fn keys() -> impl Iterator<Item = String> {
        Self::FIELDS.iter().map(|field| field.trim_start_matches("r#").replace('_', "-"))
    }
}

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
        /// Multiply pixels, strokes and markers, as for a dense screen
        #[arg(long, value_name = "FACTOR", allow_negative_numbers = true)]
        scale: f64,
    }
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

/// What to frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Fit {
    /// The inputs
    Data,
    /// The whole map
    World,
}

group! {
    /// How areas, lines and points are drawn.
    #[command(next_help_heading = "Style")]
    Style {
        /// Of areas and points: a CSS colour, or none
        #[arg(long, value_name = "COLOR")]
        fill: Color,
        /// Of lines and outlines: a CSS colour, or none
        #[arg(long, value_name = "COLOR")]
        stroke: Color,
        /// Of lines and outlines
        #[arg(long, value_name = "PX", allow_negative_numbers = true)]
        stroke_width: f64,
        /// Of points
        #[arg(long, value_name = "PX", allow_negative_numbers = true)]
        radius: f64,
    }
}

group! {
    /// What is drawn round and beneath the inputs.
    #[command(next_help_heading = "Style")]
    Setting {
        /// The colour of the map where nothing else is: the sea
        #[arg(long, value_name = "COLOR")]
        sphere: Color,
        /// The colour of the line round the map
        #[arg(long, value_name = "COLOR")]
        outline: Color,
        /// The colour outside the map
        #[arg(long, value_name = "COLOR")]
        background: Color,
        /// Draw meridians and parallels this far apart, over the data
        #[arg(long, value_name = "DEGREES|none", allow_negative_numbers = true)]
        graticule: Graticule,
        /// The context beneath the inputs. By default it is land, unless they cover it
        #[arg(long)]
        base: Base,
        /// Draw the inputs alone, on a transparent background and with no margin
        #[arg(long, num_args = 0, default_missing_value = "true")]
        bare: bool,
    }
}

/// The context beneath the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Base {
    /// Quiet land
    Land,
    /// Blue Marble
    Earth,
    /// Nothing
    None,
}

group! {
    /// What a file does not say about itself.
    #[command(next_help_heading = "Reading")]
    Reading {
        /// How edges run between coordinates, if not as the file says
        #[arg(long)]
        edges: Edges,
        /// The input's coordinate system, in place of any it names: EPSG:n, a PROJ string or WKT
        #[arg(long)]
        crs: String,
        /// The column of longitudes or eastings in a table
        #[arg(long, value_name = "COLUMN")]
        lon: String,
        /// The column of latitudes or northings in a table
        #[arg(long, value_name = "COLUMN")]
        lat: String,
        /// Set damaged records aside, and say so, rather than stop
        #[arg(long, num_args = 0, default_missing_value = "true")]
        skip_bad: bool,
        /// The band of a raster to show, from 1
        #[arg(long, value_name = "N")]
        band: usize,
        /// The bands of a raster to show as red, green and blue
        #[arg(long, value_name = "R,G,B", value_parser = list::<usize, 3>)]
        bands: [usize; 3],
        /// The time step of a NetCDF variable
        #[arg(long, value_name = "DATE")]
        time: String,
        /// A value of a raster to leave transparent
        #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
        nodata: f64,
        /// The values at the ends of a raster's colour ramp
        #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = list::<f64, 2>)]
        range: [f64; 2],
        /// The colour ramp of a raster of measurements, such as viridis
        #[arg(long, value_name = "NAME")]
        palette: String,
        /// Whether a raster's pixels blend. Those with a palette do not
        #[arg(long)]
        resample: Resample,
    }
}

group! {
    /// How a scene moves.
    #[command(next_help_heading = "Animation")]
    Animation {
        /// Turn the globe this far, the way the Earth turns
        #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
        spin: f64,
        /// Morph through these projections in turn
        #[arg(long, value_name = "A,B,...", value_parser = super::values::projections)]
        morph: std::vec::Vec<Projection>,
        /// The length, in frames
        #[arg(long, value_name = "N")]
        frames: u32,
        /// The length, in seconds
        #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
        duration: f64,
        /// Frames a second: 25 for GIF, otherwise 30
        #[arg(long, allow_negative_numbers = true)]
        fps: f64,
        /// Rest at each projection or keyframe
        #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
        hold: f64,
        /// How morphs and flights start and stop
        #[arg(long)]
        ease: Ease,
        /// Return to the start and repeat. This is the default for GIF and APNG
        #[arg(long = "loop", id = "loop", num_args = 0, default_missing_value = "true")]
        r#loop: bool,
    }
}

/// How a movement starts and stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Ease {
    /// Gently at both ends
    #[default]
    InOut,
    /// Gently at the start
    In,
    /// Gently at the end
    Out,
    /// At one speed
    Linear,
}

impl Ease {
    /// How much of the way is done after a share of the time.
    pub fn at(self, time: f64) -> f64 {
        let time = time.clamp(0.0, 1.0);
        match self {
            Self::InOut => time * time * (3.0 - 2.0 * time),
            Self::In => time * time,
            Self::Out => time * (2.0 - time),
            Self::Linear => time,
        }
    }
}

group! {
    /// A stop on a tour. What it does not set stays as at the stop before.
    Keyframe {
        /// Seconds from the start, not counting holds; by default three after the stop before.
        time: f64,
        /// The place in the middle.
        center: Center,
        /// 1 is the whole map.
        zoom: f64,
        /// The projection.
        projection: Projection,
    }
}
