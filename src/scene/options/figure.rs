//! The options for what lies beneath and round the layers.

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Group;
use crate::graphic::Color;
use crate::scene::values::Graticule;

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
