//! What to draw, as plain values. Command-line options, scene files and the library all describe this one [`Scene`].

mod file;
mod input;
pub(crate) mod limits;
mod opening;
mod options;
mod portable;
mod reader;
mod values;

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

pub use crate::query::Filter;
pub use crate::scale::Classify;
pub use input::{Builtin, Input};
pub(crate) use opening::{PACK_EXTENSION, is_pack};
pub use options::{Animation, Base, Ease, Fit, Framing, Keyframe, Partition, Reading, ScaleBar, Setting, Style, Theme};
pub use portable::Portable;
pub(crate) use reader::{Damage, Reader};
pub use values::{Graticule, PrintSize, Size};

use self::options::Group;
use crate::Result;

/// A map: its inputs, its frame and its style. Whatever is `None` is chosen to suit the data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields, title = "Terrella scene")]
pub struct Scene {
    /// The projection, the part of the world and the size.
    #[serde(flatten)]
    pub framing: Framing,
    /// What is drawn round and beneath the inputs.
    #[serde(flatten)]
    pub setting: Setting,
    /// For layers that do not say otherwise.
    #[serde(flatten)]
    pub style: Style,
    /// For layers that do not say otherwise.
    #[serde(flatten)]
    pub reading: Reading,
    /// How it moves, when it is animated.
    #[serde(flatten)]
    pub animation: Animation,
    /// Bottom first. With none, the built-in countries are drawn.
    #[serde(rename = "layer", default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<Layer>,
    /// The stops of a tour.
    #[serde(rename = "keyframe", default, skip_serializing_if = "Vec::is_empty")]
    pub keyframes: Vec<Keyframe>,
}

/// One input, and how it differs from the rest of its scene.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Layer {
    /// Where the data is.
    #[schemars(with = "String")]
    pub input: Input,
    /// Loaded, but not drawn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    /// Its own style.
    #[serde(flatten)]
    pub style: Style,
    /// Its own way of being read.
    #[serde(flatten)]
    pub reading: Reading,
}

impl From<Input> for Layer {
    fn from(input: Input) -> Self {
        Self { input, hidden: false, style: Style::default(), reading: Reading::default() }
    }
}

impl Scene {
    /// A scene of inputs as the command line takes them: files, `FILE#LAYER`, `builtin:NAME` and scene files.
    pub fn of(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        inputs.into_iter().try_fold(Self::default(), |scene, input| {
            let input = input.as_ref();
            Ok(scene.overlaid(match Self::is_file(input) {
                true => Self::open(input)?,
                false => Self { layers: vec![Input::from_argument(input)?.into()], ..Self::default() },
            }))
        })
    }

    /// Whether a path has a scene file's extension.
    pub fn is_file(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    }

    /// This scene with another's layers on top, and whatever the other sets in place of its own.
    pub fn overlaid(mut self, top: Self) -> Self {
        // The ways of giving a frame, a size or a length exclude each other.
        if top.framing.frames_given() > 0 {
            self.framing = Framing { bbox: None, fit: None, extent: None, zoom: None, ..self.framing };
        }
        if top.framing.size.is_some() || top.framing.print_size.is_some() {
            self.framing = Framing { size: None, print_size: None, ..self.framing };
        }
        if top.animation.frames.is_some() || top.animation.duration.is_some() {
            self.animation = Animation { frames: None, duration: None, ..self.animation };
        }
        self.layers.extend(top.layers);
        Self {
            framing: overlay(&self.framing, &top.framing),
            setting: overlay(&self.setting, &top.setting),
            style: overlay(&self.style, &top.style),
            reading: overlay(&self.reading, &top.reading),
            animation: overlay(&self.animation, &top.animation),
            layers: self.layers,
            keyframes: if top.keyframes.is_empty() { self.keyframes } else { top.keyframes },
        }
    }

    /// A layer's style, with the scene's filled in.
    pub fn style_of(&self, layer: &Layer) -> Style {
        overlay(&self.style, &layer.style)
    }

    /// How a layer is read, with the scene's way filled in.
    pub fn reading_of(&self, layer: &Layer) -> Reading {
        overlay(&self.reading, &layer.reading)
    }
}

fn overlay<T: Group>(base: &T, top: &T) -> T {
    let mut merged = base.clone();
    merged.take(top);
    merged
}
