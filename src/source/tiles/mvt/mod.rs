//! Mapbox Vector Tiles, read in place. Attributes and geometry are decoded only when they are asked for.

mod feature;
mod geometry;
mod wire;

use std::sync::OnceLock;

pub use self::feature::{Feature, Kind};
pub(crate) use self::geometry::Step;
#[cfg(test)]
pub(super) use self::geometry::paths;
pub(super) use self::geometry::polygons;
use self::wire::{Wire, field};
use super::Tile;
use crate::source::Value;

const USUAL_EXTENT: u32 = 4096;

/// The place in a tile that cannot be read, and why.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}; fetch or make the tile again")]
pub struct Damaged(Box<str>);

/// One layer of one tile.
pub struct Layer<'a> {
    tile: Tile,
    name: &'a str,
    extent: u32,
    /// With its own field's key and length, so that layers laid end to end are a tile.
    encoded: &'a [u8],
    message: &'a [u8],
    features: Vec<&'a [u8]>,
    dictionary: OnceLock<Dictionary<'a>>,
}

/// What the features' attributes are indices into.
#[derive(Default)]
struct Dictionary<'a> {
    keys: Vec<&'a [u8]>,
    values: Vec<&'a [u8]>,
}

/// The layers of a tile that is not compressed.
pub fn layers(tile: Tile, mut bytes: &[u8]) -> Result<Vec<Layer<'_>>, Damaged> {
    let (mut layers, total) = (Vec::new(), bytes.len());
    while !bytes.is_empty() {
        let rest = bytes;
        let damaged = || Damaged(format!("from byte {} on it is not a vector tile", total - rest.len()).into());
        if let (3, value) = field(&mut bytes).ok_or_else(damaged)? {
            let Wire::Bytes(message) = value else { return Err(damaged()) };
            layers.push(Layer::new(tile, &rest[..rest.len() - bytes.len()], message).ok_or_else(damaged)?);
        }
    }
    match layers.iter().find(|layer| layer.extent == 0) {
        Some(layer) => Err(Damaged(format!("layer `{}`, its extent is 0", layer.name).into())),
        None => Ok(layers),
    }
}

impl<'a> Layer<'a> {
    fn new(tile: Tile, encoded: &'a [u8], message: &'a [u8]) -> Option<Self> {
        let (mut rest, mut name, mut extent, mut features) = (message, None, USUAL_EXTENT, Vec::with_capacity(64));
        while !rest.is_empty() {
            match field(&mut rest)? {
                (2, Wire::Bytes(feature)) => features.push(feature),
                (3 | 4, Wire::Bytes(_)) => {}
                (1, Wire::Bytes(text)) => name = str::from_utf8(text).ok(),
                (5, Wire::Varint(units)) => extent = units.try_into().ok()?,
                (1..=5, _) => return None,
                _ => {}
            }
        }
        Some(Self { tile, name: name?, extent, encoded, message, features, dictionary: OnceLock::new() })
    }

    /// Such as `roads`.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The side of the tile in the units of [`Feature::paths`].
    pub fn extent(&self) -> u32 {
        self.extent
    }

    /// How many features it has.
    pub fn len(&self) -> usize {
        self.features.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.features.is_empty()
    }

    /// Its features, in order.
    pub fn features(&self) -> impl ExactSizeIterator<Item = Result<Feature<'_, 'a>, Damaged>> {
        self.features.iter().enumerate().map(|(index, message)| Feature::new(self, index, message))
    }

    pub(crate) fn encoded(&self) -> &'a [u8] {
        self.encoded
    }

    /// The names of attributes, by the indices that [`Feature::tags`] gives.
    pub(crate) fn keys(&self) -> &[&'a [u8]] {
        &self.dictionary().keys
    }

    fn dictionary(&self) -> &Dictionary<'a> {
        self.dictionary.get_or_init(|| {
            let (mut rest, mut dictionary) = (self.message, Dictionary::default());
            while let Some(found) = field(&mut rest) {
                match found {
                    (3, Wire::Bytes(key)) => dictionary.keys.push(key),
                    (4, Wire::Bytes(value)) => dictionary.values.push(value),
                    _ => {}
                }
            }
            dictionary
        })
    }

    fn value(&self, index: u32) -> Option<Value<'a>> {
        let (mut rest, mut value) = (*self.dictionary().values.get(index as usize)?, Value::Null);
        while !rest.is_empty() {
            value = match field(&mut rest)? {
                (1, Wire::Bytes(text)) => Value::Text(str::from_utf8(text).ok()?),
                (2, Wire::Fixed32(bytes)) => f32::from_le_bytes(bytes).into(),
                (3, Wire::Fixed64(bytes)) => Value::Number(f64::from_le_bytes(bytes)),
                (4, Wire::Varint(integer)) => Value::Integer(integer as i64),
                (5, Wire::Varint(integer)) => integer.into(),
                (6, Wire::Varint(zigzag)) => Value::Integer((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)),
                (7, Wire::Varint(truth)) => Value::Boolean(truth != 0),
                _ => value,
            };
        }
        Some(if value.as_number().is_some_and(|number| !number.is_finite()) { Value::Null } else { value })
    }
}
