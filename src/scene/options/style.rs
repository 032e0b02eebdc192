//! The options that style a layer.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Group;
use crate::graphic::{Brush, Color};
use crate::scene::values::list;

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
