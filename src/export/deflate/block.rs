//! Writes a deflate block (RFC 1951) that has its own Huffman codes.

use super::huffman::Code;

/// Of literals, the end of the block, and lengths.
pub(super) const SYMBOLS: usize = 286;
pub(super) const END_OF_BLOCK: usize = 256;
pub(super) const LONGEST_MATCH: usize = 258;

/// The symbol for a match's length, and the bits that follow it.
pub(super) fn length_symbol(length: usize) -> (usize, Code) {
    if length == LONGEST_MATCH {
        return (285, Code::default());
    }
    let (symbol, rest) = ranged(length as u32 - 3, 2);
    (257 + symbol, rest)
}

/// The same for its distance.
pub(super) fn distance_symbol(distance: usize) -> (usize, Code) {
    ranged(distance as u32 - 1, 1)
}

/// A symbol stands for a number's highest bit and the `kept` bits beneath that.
fn ranged(number: u32, kept: u32) -> (usize, Code) {
    let length = (number | 1 << kept).ilog2() - kept;
    (((length << kept) + (number >> length)) as usize, Code { bits: number & ((1 << length) - 1), length })
}

/// Packs bits into a buffer known to be large enough.
pub(super) struct Bits {
    bytes: Vec<u8>,
    cursor: Cursor,
}

#[derive(Clone, Copy, Default)]
struct Cursor {
    whole_bytes: usize,
    waiting: u64,
    waiting_length: u32,
}

impl Cursor {
    /// Appends up to 56 bits. Storing a whole word every time avoids a branch.
    #[inline(always)]
    fn put(&mut self, bytes: &mut [u8], bits: u64, length: u32) {
        self.waiting |= bits << self.waiting_length;
        self.waiting_length += length;
        bytes[self.whole_bytes..][..8].copy_from_slice(&self.waiting.to_le_bytes());
        self.whole_bytes += self.waiting_length as usize / 8;
        self.waiting >>= self.waiting_length & !7;
        self.waiting_length &= 7;
    }
}

impl Bits {
    pub fn with_room(bytes: usize) -> Self {
        Self { bytes: vec![0; bytes + 8], cursor: Cursor::default() }
    }

    pub fn put(&mut self, code: Code) {
        self.cursor.put(&mut self.bytes, code.bits.into(), code.length);
    }

    pub fn put_literals(&mut self, literals: &[u8], codes: &[Code; SYMBOLS]) {
        let (quads, rest) = literals.as_chunks::<4>();
        // A local cursor stays in registers.
        let (mut cursor, bytes) = (self.cursor, &mut self.bytes[..]);
        for quad in quads {
            let (bits, length) = quad.iter().rev().fold((0, 0), |(bits, length), &byte| {
                let code = codes[usize::from(byte)];
                (bits << code.length | u64::from(code.bits), length + code.length)
            });
            cursor.put(bytes, bits, length);
        }
        self.cursor = cursor;
        rest.iter().for_each(|&byte| self.put(codes[usize::from(byte)]));
    }

    pub fn begin_block(&mut self, codes: &[Code; SYMBOLS], distances: &[Code]) {
        // Not final; dynamic codes; then the sizes of the literal, distance and code-length alphabets.
        for (bits, length) in [(0, 1), (2, 2), (SYMBOLS as u32 - 257, 5), (distances.len() as u32 - 1, 5), (19 - 4, 4)]
        {
            self.put(Code { bits, length });
        }
        // The three repeat symbols come first and go unused; each length from 0 to 15 gets a four-bit code.
        for position in 0..19 {
            self.put(Code { bits: if position < 3 { 0 } else { 4 }, length: 3 });
        }
        codes.iter().chain(distances).for_each(|code| self.put(Code::of_value(code.length, 4)));
    }

    /// The block, padded to a byte boundary.
    pub fn end_block(mut self, codes: &[Code; SYMBOLS]) -> Vec<u8> {
        self.put(codes[END_OF_BLOCK]);
        // An empty stored block is deflate's way to reach a byte boundary.
        self.put(Code { bits: 0, length: 3 });
        self.bytes.truncate(self.cursor.whole_bytes + usize::from(self.cursor.waiting_length > 0));
        self.bytes.extend([0x00, 0x00, 0xff, 0xff]);
        self.bytes
    }
}
