//! `terrella info`.

use std::path::PathBuf;

use serde_json::{Value, json};
use terrella::Result;
use terrella::pack::Pack;
use terrella::scene::{Input, Reading};
use terrella::source::Shape;
use terrella::source::vector::Vector;

use super::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, FILE#LAYER or builtin:NAME
    input: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let input = Input::from_argument(&self.input)?;
        let facts = match input.is_raster()? {
            _ if let Some(path) = input.pack() => pack_facts(&Pack::open(path)?),
            true => json!(input.describe_raster(&self.reading)?),
            false => vector_facts(&input.read_to_draw(&self.reading)?),
        };
        if self.json {
            return print(format_args!("{facts:#}"));
        }
        let mut facts = facts
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, value)| (name, plain(value)))
            .filter(|(_, text)| !text.is_empty());
        facts.try_for_each(|(name, text)| print(format_args!("{name:10} {text}")))
    }
}

fn pack_facts(pack: &Pack) -> Value {
    let mut facts = json!(pack.facts());
    facts["format"] = "Terrella pack".into();
    facts
}

fn vector_facts(vector: &Vector) -> Value {
    let features = &vector.features;
    let boxes = features.coordinates.iter().map(|&[lon, lat]| [lon, lat, lon, lat]);
    let of_shape = |shape| features.parts.iter().filter(move |part| part.shape == shape);
    json!({
        "format": vector.format,
        "layers": vector.layers,
        "crs": vector.crs,
        "features": features.table.len(),
        "empty": vector.empty,
        "rejected": vector.rejected,
        "points": of_shape(Shape::Points).map(|part| part.range.len()).sum::<usize>(),
        "lines": of_shape(Shape::Line).count(),
        "polygons": of_shape(Shape::Outer).count(),
        "vertices": features.coordinates.len(),
        "bounds": boxes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]),
        "fields": features.table.fields().collect::<Vec<_>>(),
    })
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // A file's own text must not drive the terminal.
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        Value::Object(field) => format!("{} ({})", plain(&field["name"]), plain(&field["type"])),
        other => other.to_string(),
    }
}
