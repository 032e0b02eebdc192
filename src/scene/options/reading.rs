//! The options that say how to read an input, and what to take from it.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Group;
use crate::query::Filter;
use crate::scale::Classify;
use crate::scene::Input;
use crate::scene::values::list;
use crate::source::raster::{Levels, Resample};
use crate::sphere::Edges;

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

impl Reading {
    /// The files that it names.
    pub(in crate::scene) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let paths = [&mut self.join, &mut self.places].into_iter().flatten();
        paths.filter(|path| !matches!(Input::from_argument(&**path), Ok(Input::Builtin(_))))
    }
}
