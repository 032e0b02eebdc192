//! Encodes a vector tile whose one layer holds only squares.

use glam::UVec2;
use rustc_hash::FxHashMap;

use crate::source::{Value, varint};

pub(super) const LAYER: &str = "counts";
pub(super) const EXTENT: u32 = 4096;

// The numbers of fields in the specification's messages, each with its wire type in the last three bits.
const TILE_LAYER: u8 = 3 << 3 | 2;
const LAYER_NAME: u8 = 1 << 3 | 2;
const LAYER_FEATURE: u8 = 2 << 3 | 2;
const LAYER_KEY: u8 = 3 << 3 | 2;
const LAYER_VALUE: u8 = 4 << 3 | 2;
const LAYER_EXTENT: u8 = 5 << 3;
const LAYER_VERSION: u8 = 15 << 3;
const FEATURE_TAGS: u8 = 2 << 3 | 2;
const FEATURE_TYPE: u8 = 3 << 3;
const FEATURE_GEOMETRY: u8 = 4 << 3 | 2;
const VALUE_TEXT: u8 = 1 << 3 | 2;
const VALUE_DOUBLE: u8 = 3 << 3 | 1;
const VALUE_UNSIGNED: u8 = 5 << 3;

const POLYGON: u8 = 3;
// Commands, each with its count.
const MOVE_ONCE: u32 = 1 << 3 | 1;
const THREE_LINES: u32 = 3 << 3 | 2;
const CLOSE: u32 = 1 << 3 | 7;

/// One tile after another.
pub(super) struct Squares<'a> {
    names: &'a [&'a str],
    side: u32,
    /// These two are fields of the layer.
    features: Vec<u8>,
    values: Vec<u8>,
    /// Of the values so far, by their kind and bits.
    indices: FxHashMap<(u8, u64), u64>,
}

impl<'a> Squares<'a> {
    pub fn new(names: &'a [&'a str], side: u32) -> Self {
        Self { names, side, features: Vec::new(), values: Vec::new(), indices: FxHashMap::default() }
    }

    /// With a value for each name. Whole numbers are counts, and the only text is a date.
    pub fn add(&mut self, corner: UVec2, row: &[Value]) {
        let Self { features, values, indices, .. } = self;
        // In zigzag form, a step forward is doubled, and one back is one less than that.
        let ([x, y], side) = ((2 * corner).to_array(), 2 * self.side);
        short(features, LAYER_FEATURE, |feature| {
            short(feature, FEATURE_TAGS, |tags| {
                for (key, value) in (0..).zip(row) {
                    let kind_and_bits = match *value {
                        Value::Integer(count) => (VALUE_UNSIGNED, count as u64),
                        Value::Number(number) => (VALUE_DOUBLE, number.to_bits()),
                        Value::Text(date) => (VALUE_TEXT, date.bytes().fold(0, append_digit)),
                        Value::Null | Value::Boolean(_) => continue,
                    };
                    let next = indices.len() as u64;
                    let index = indices.entry(kind_and_bits).or_insert_with(|| {
                        put_value(values, kind_and_bits, value);
                        next
                    });
                    tags.push(key);
                    varint::put(tags, *index);
                }
            });
            feature.extend([FEATURE_TYPE, POLYGON]);
            short(feature, FEATURE_GEOMETRY, |geometry| {
                for command in [MOVE_ONCE, x, y, THREE_LINES, side, 0, 0, side, side - 1, 0, CLOSE] {
                    varint::put(geometry, command.into());
                }
            });
        });
    }

    /// The tile so far. The next square begins another.
    pub fn finish(&mut self) -> Vec<u8> {
        let mut head = vec![LAYER_VERSION, 2, LAYER_EXTENT];
        varint::put(&mut head, EXTENT.into());
        short(&mut head, LAYER_NAME, |name| name.extend(LAYER.as_bytes()));
        self.names.iter().for_each(|name| short(&mut head, LAYER_KEY, |key| key.extend(name.as_bytes())));
        let mut start = vec![TILE_LAYER];
        varint::put(&mut start, (head.len() + self.values.len() + self.features.len()) as u64);
        let tile = [&start[..], &head, &self.values, &self.features].concat();
        self.features.clear();
        self.values.clear();
        self.indices.clear();
        tile
    }
}

/// The last four bits tell apart the digits and the signs of a date, and it has at most 13 of those.
fn append_digit(bits: u64, digit: u8) -> u64 {
    bits << 4 | u64::from(digit & 0xf)
}

fn put_value(layer: &mut Vec<u8>, (kind, bits): (u8, u64), value: &Value) {
    short(layer, LAYER_VALUE, |message| match value {
        Value::Text(text) => short(message, kind, |bytes| bytes.extend(text.as_bytes())),
        Value::Number(_) => message.extend([kind].into_iter().chain(bits.to_le_bytes())),
        _ => {
            message.push(kind);
            varint::put(message, bits);
        }
    });
}

/// A field of under 128 bytes, whose length is therefore one byte.
#[inline]
fn short(bytes: &mut Vec<u8>, field: u8, fill: impl FnOnce(&mut Vec<u8>)) {
    bytes.extend([field, 0]);
    let start = bytes.len();
    fill(bytes);
    debug_assert!(bytes.len() - start < 0x80);
    bytes[start - 1] = (bytes.len() - start) as u8;
}
