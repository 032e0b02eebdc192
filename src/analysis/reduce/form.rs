//! How each tile's result is written.

use std::io::{self, Write};

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::Tile;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Form {
    Lines,
    /// A feature with a comma and a new line before it.
    GeoJson,
}

/// A tile's result.
pub(super) trait Outcome: Serialize {
    /// Gives each value within it a field of its own, such as `groups.primary.length_km`, to colour a map by.
    fn add_fields<M: SerializeMap>(&self, fields: &mut M) -> Result<(), M::Error>;
}

impl Form {
    pub fn write(self, tile: Tile, result: &impl Outcome, text: &mut Vec<u8>) -> Result<()> {
        let written = if self == Self::Lines { line(tile, result, text) } else { feature(tile, result, text) };
        written.map_err(|cause| Error::System(format!("the result of {tile} cannot be written: {cause}")))
    }
}

fn line(Tile { zoom, x, y }: Tile, result: &impl Outcome, text: &mut Vec<u8>) -> io::Result<()> {
    write!(text, "{{\"tile\":[{x},{y},{zoom}],\"result\":")?;
    serde_json::to_writer(&mut *text, result)?;
    text.write_all(b"}\n")
}

fn feature(tile: Tile, result: &impl Outcome, text: &mut Vec<u8>) -> io::Result<()> {
    text.extend(b",\n{\"type\":\"Feature\",\"properties\":");
    let mut serializer = serde_json::Serializer::new(&mut *text);
    let mut fields = serializer.serialize_map(None)?;
    for (name, number) in [("x", tile.x), ("y", tile.y), ("z", tile.zoom.into())] {
        fields.serialize_entry(name, &number)?;
    }
    result.add_fields(&mut fields).and_then(|()| fields.end())?;
    let [west, south, east, north] = tile.bounds();
    text.extend(b",\"geometry\":{\"type\":\"Polygon\",\"coordinates\":");
    serde_json::to_writer(&mut *text, &[[[west, south], [east, south], [east, north], [west, north], [west, south]]])?;
    text.write_all(b"}}")
}

impl Outcome for Value {
    fn add_fields<M: SerializeMap>(&self, fields: &mut M) -> Result<(), M::Error> {
        let mut own = Map::new();
        flatten(self, None, &mut own);
        own.iter().try_for_each(|(name, value)| fields.serialize_entry(name, value))
    }
}

fn flatten(value: &Value, name: Option<String>, fields: &mut Map<String, Value>) {
    let name = match (value, name) {
        (Value::Object(inner), name) => {
            let within = |key: &String| name.as_ref().map_or(key.clone(), |name| format!("{name}.{key}"));
            return inner.iter().for_each(|(key, value)| flatten(value, Some(within(key)), fields));
        }
        (_, Some(name)) if ["x", "y", "z"].contains(&&*name) => format!("result.{name}"),
        (_, name) => name.unwrap_or_else(|| "result".into()),
    };
    fields.insert(name, value.clone());
}
