//! The first bytes of a pack, and the table of contents that they point to.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::block::{self, Block};
use super::bytes::{Put, Reader};
use super::cell::is_on_earth;
use super::index::{self, Node};
use crate::source::FieldType;
use crate::sphere::fixed::Position;

const MAGIC: [u8; 8] = *b"TERRELLA";
/// The format that is written. Every earlier one must go on being read.
const VERSION: u64 = 1;
pub const BYTES: u64 = 48;

/// What a pack says of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// How many records were packed.
    pub features: u64,
    /// How many points they have.
    pub points: u64,
    /// How many positions they have in all.
    pub vertices: u64,
    /// Of all levels.
    pub cells: u64,
    /// West, south, east and north, in degrees. West is the greater across the dateline.
    pub bounds: [f64; 4],
    /// The attributes, by number.
    pub fields: Vec<Field>,
}

/// An attribute.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// As the first file that has it spells it.
    pub name: String,
    /// The narrowest type that holds it in every file.
    #[serde(rename = "type")]
    pub kind: FieldType,
}

pub struct Contents {
    pub facts: Facts,
    /// A cell of rows to choose colours and sizes by.
    pub sample: Block,
    /// Positions that reach as far as the features do.
    pub extremities: Vec<Position>,
    pub roots: Vec<Node>,
}

pub fn encode(contents: Block) -> Vec<u8> {
    let numbers = [VERSION, contents.offset, contents.length, contents.checksum];
    let mut bytes = [MAGIC.as_slice(), numbers.map(u64::to_le_bytes).as_flattened()].concat();
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// Where the contents are, or why the file cannot be read.
pub fn decode(bytes: &[u8]) -> Result<Block, String> {
    let mut reader = Reader(bytes);
    if reader.array() != Some(MAGIC) {
        return Err("it does not begin as a pack does; make one with `terrella pack`".into());
    }
    match [(); 5].map(|()| reader.array().map(u64::from_le_bytes)) {
        [Some(version), ..] if version > VERSION => {
            Err(format!("this Terrella reads packs of version {VERSION}, not {version}; upgrade it"))
        }
        [Some(VERSION), Some(offset), Some(length @ ..=block::MOST_BYTES), Some(checksum), Some(own)]
            if own == xxh3_64(&bytes[..BYTES as usize - 8]) =>
        {
            Ok(Block { offset, length, checksum })
        }
        _ => Err("its header is damaged; copy or pack it again".into()),
    }
}

impl Contents {
    /// `index` is the first page of its roots.
    pub fn encode(&self, index: &[u8]) -> serde_json::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.put_bytes(&serde_json::to_vec(&self.facts)?);
        self.sample.put(&mut bytes);
        bytes.put(self.extremities.len() as u64);
        self.extremities.iter().fold([0; 2], |last, &next| {
            bytes.put_step(last, next, 0);
            next
        });
        bytes.extend(index);
        Ok(bytes)
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (mut reader, mut last) = (Reader(bytes), [0; 2]);
        let facts: Facts = serde_json::from_slice(reader.bytes()?).ok()?;
        let [west, south, east, north] = facts.bounds;
        let is_sound = west.abs().max(east.abs()) <= 180.0 && -90.0 <= south && south <= north && north <= 90.0;
        let (sample, count): (_, u16) = (Block::read(&mut reader).filter(|_| is_sound)?, reader.number()?);
        let next = |_| reader.step(last, 0).filter(is_on_earth).inspect(|next| last = *next);
        let extremities = (0..count).map(next).collect::<Option<_>>()?;
        Some(Self { facts, sample, extremities, roots: index::read(&mut reader, 0)? })
    }
}
