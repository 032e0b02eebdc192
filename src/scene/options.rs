//! The options. Each is declared once, for the command line, scene files and the library.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{Graticule, PrintSize, Size, list};
use crate::graphic::{Brush, Color};
use crate::projection::{Extent, Projection};
use crate::query::Filter;
use crate::scale::Classify;
use crate::source::raster::{Levels, Resample};
use crate::sphere::{Center, Edges, Region};

/// Declares a group of options, all optional, with its keys.
macro_rules! group {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $field:ident: $ty:ty,)+ }) => {
        #[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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

impl Framing {
    /// How many of the ways of giving a frame are used.
    pub(crate) fn frames_given(&self) -> usize {
        [self.bbox.is_some(), self.fit.is_some(), self.extent.is_some(), self.zoom.is_some()]
            .into_iter()
            .filter(|&given| given)
            .count()
    }
}

impl Style {
    /// A brush with whatever this sets in place of its own.
    pub(crate) fn brush_over(&self, brush: Brush) -> Brush {
        Brush {
            fill: self.fill.unwrap_or(brush.fill),
            stroke: self.stroke.unwrap_or(brush.stroke),
            stroke_width: self.stroke_width.map_or(brush.stroke_width, |width| width as f32),
        }
    }
}

impl Reading {
    /// The files that it names.
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let paths = [&mut self.join, &mut self.places].into_iter().flatten();
        paths.filter(|path| !matches!(super::Input::from_argument(&**path), Ok(super::Input::Builtin(_))))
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
        /// Of points; of a heat map's kernel; and of the gaps that a plot of means fills
        #[arg(long, value_name = "PX", allow_negative_numbers = true)]
        radius: f64,
        /// From 0 to 1, also for rasters
        #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
        opacity: f64,
        /// Draw lines and outlines in dashes, with these lengths in pixels
        #[arg(long, value_name = "DASH,GAP", value_parser = list::<f64, 2>)]
        dash: [f64; 2],
        /// Colour areas, lines and points by a field
        #[arg(long, value_name = "FIELD")]
        color_by: String,
        /// The colour of features that have no value in that field
        #[arg(long, value_name = "COLOR")]
        missing: Color,
        /// Give points an area in proportion to a field. --radius is that of the greatest
        #[arg(long, value_name = "FIELD")]
        size_by: String,
        /// Give lines a width in proportion to a field. --stroke-width is that of the greatest
        #[arg(long, value_name = "FIELD")]
        width_by: String,
        /// The values that have no size and the full size, in place of zero and the greatest
        #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = list::<f64, 2>)]
        size_range: [f64; 2],
        /// The title of the legend of sizes or widths
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        size_legend: String,
        /// The legend's title, or none for no legend
        #[arg(long, value_name = "TEXT|none", allow_hyphen_values = true)]
        legend: String,
        /// Write a field beside points and on areas and lines, where there is room
        #[arg(long, value_name = "FIELD")]
        label: String,
        /// Label the features with the greatest values of a field first
        #[arg(long, value_name = "FIELD")]
        label_priority: String,
        /// The size of labels
        #[arg(long, value_name = "PX", allow_negative_numbers = true)]
        label_size: f64,
        /// The colour of labels
        #[arg(long, value_name = "COLOR")]
        label_color: Color,
        /// The colour round the letters of labels
        #[arg(long, value_name = "COLOR")]
        halo: Color,
    }
}

group! {
    /// What is drawn round and beneath the inputs.
    #[command(next_help_heading = "Setting")]
    Setting {
        /// The colours that nothing else chooses
        #[arg(long)]
        theme: Theme,
        /// Above the map
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        title: String,
        /// Beneath the title
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        subtitle: String,
        /// Beneath the map and its legends, in small print
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        credit: String,
        /// The size of ordinary lettering. By default it suits the image
        #[arg(long, value_name = "PX", allow_negative_numbers = true)]
        font_size: f64,
        /// By default there is one, in kilometres, if it is true across the map
        #[arg(long, value_name = "UNIT")]
        scale_bar: ScaleBar,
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
        /// Write the degrees of meridians and parallels
        #[arg(long, num_args = 0, default_missing_value = "true")]
        graticule_labels: bool,
        /// Draw Tissot's indicatrices: equal circles whose shapes show the distortion
        #[arg(long, num_args = 0, default_missing_value = "true")]
        tissot: bool,
        /// The context beneath the inputs. By default it is land, unless they cover it
        #[arg(long)]
        base: Base,
        /// Draw the inputs and their labels alone, on a transparent background and with no margin
        #[arg(long, num_args = 0, default_missing_value = "true")]
        bare: bool,
    }
}

/// The colours that nothing else chooses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Theme {
    /// Pale land and sea on white
    #[default]
    Light,
    /// For dark pages and slides
    Dark,
    /// Black and greys on white
    Print,
}

/// The unit of a scale bar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ScaleBar {
    /// Kilometres or metres
    Km,
    /// Miles or feet
    Mi,
    /// No bar
    None,
}

/// The context beneath the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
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
    /// What a file does not say about itself, and what is drawn from it.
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
        /// The memory that a pack's cells may take in a window. With less, dense places are drawn coarser [default: 512]
        #[arg(long, value_name = "MB")]
        pack_memory: f64,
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
        /// The values at the ends of a colour scale
        #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = list::<f64, 2>)]
        range: [f64; 2],
        /// The colours of a scale: a name such as viridis or blues-r, or CSS colours with commas between
        #[arg(long, value_name = "NAME")]
        palette: String,
        /// How values become colours: continuous, log, equalized, diverging, quantile, equal, natural, categories, or breaks such as 10,20,50
        #[arg(long, value_name = "HOW", allow_hyphen_values = true)]
        classify: Classify,
        /// The number of classes
        #[arg(long, value_name = "N")]
        classes: usize,
        /// Draw only the features that pass a condition, such as "mag >= 5"
        #[arg(long = "where", id = "where", value_name = "EXPR", allow_hyphen_values = true)]
        r#where: Filter,
        /// Stream any number of records into one picture: scatter, density, heat, mean, lines or shapes
        #[arg(long, value_name = "KIND", help_heading = "Plot")]
        plot: String,
        /// The field whose mean is plotted
        #[arg(long, value_name = "FIELD", help_heading = "Plot")]
        value: String,
        /// How a plot's work is divided. The picture is the same; by default each part of it goes the cheaper way
        #[arg(long, help_heading = "Plot")]
        partition: Partition,
        /// Give features the columns of a table
        #[arg(long, value_name = "FILE")]
        join: PathBuf,
        /// The key of a join, as KEY or SHAPEKEY=TABLEKEY; or the columns of flows, as FROM,TO
        #[arg(long, value_name = "KEY[=KEY]")]
        on: String,
        /// The points that a table of origins and destinations names
        #[arg(long, value_name = "FILE")]
        places: PathBuf,
        /// Draw a raster's contours: auto, an interval, or levels with commas between. --fill none draws them alone
        #[arg(long, value_name = "LEVELS", allow_hyphen_values = true)]
        contours: Levels,
        /// Step through the dates or years of a field; or through a raster's `band` or `time`, or each `file`
        #[arg(long, value_name = "FIELD")]
        animate_by: String,
        /// Whether a raster's pixels blend. Those with a palette do not
        #[arg(long)]
        resample: Resample,
    }
}

/// How a plot's work is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Partition {
    /// Plot each part of the input, and merge the canvases
    Input,
    /// Sort the records into blocks of the image, and plot each block
    Space,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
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
