//! What values the records beneath a node have, by which a filter may be judged without reading them.

use super::bytes::{Put, Reader};
use crate::query::Known;

/// In the order of their numbers in the format.
const KNOWN: [Known; 3] = [Known::Nothing, Known::Ends, Known::Every];

#[derive(Debug, PartialEq)]
pub struct Digest {
    /// Of the first fields, what the examples show.
    pub known: Vec<Known>,
    /// Rows that are made up of those values.
    pub examples: Vec<Vec<u8>>,
}

impl Digest {
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes.put_bytes(&Vec::from_iter(self.known.iter().map(|known| *known as u8)));
        bytes.put(self.examples.len() as u64);
        self.examples.iter().for_each(|row| bytes.put_bytes(row));
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let known = reader.bytes()?.iter().map(|&nth| KNOWN.get(usize::from(nth)).copied()).collect::<Option<_>>()?;
        let examples = (0..reader.number::<u8>()?).map(|_| reader.bytes().map(Vec::from)).collect::<Option<_>>()?;
        Some(Self { known, examples })
    }
}
