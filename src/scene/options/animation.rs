//! The options that make a map move.

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Group;
use crate::projection::Projection;
use crate::sphere::Center;

group! {
    /// How a scene moves.
    #[command(next_help_heading = "Animation")]
    Animation {
        /// Turn the globe this far, the way the Earth turns
        #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
        spin: f64,
        /// Morph through these projections in turn
        #[arg(long, value_name = "A,B,...", value_parser = crate::scene::values::projections)]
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
