//! A deflate block (RFC 1951) of Huffman-coded bytes and runs of zero.
//!
//! This is zlib's run-length strategy, but it looks at sixteen bytes at a time rather than one. The `fdeflate` crate
//! is alike, but its code is fixed and its streams cannot be joined.

use super::huffman::{self, Code};

const SYMBOLS: usize = 286;
const END_OF_BLOCK: usize = 256;
const LONGEST_MATCH: usize = 258;
/// Runs are looked for in aligned groups of this many bytes; shorter ones are about as cheap as literals.
const GROUP: usize = 16;

/// Bytes coded one by one, then a number of zeros coded as a run.
struct Stretch<'a> {
    literals: &'a [u8],
    zeros: usize,
}

/// One block that is not the last of its stream, padded to a byte boundary.
pub(super) fn compress(plain: &[u8]) -> Vec<u8> {
    let stretches = stretches(plain);
    let counts = count_symbols(&stretches);
    let codes = huffman::codes(counts);
    let mut output = Bits::with_room(most_bytes(&counts, &codes));
    write_header(&mut output, &codes);
    for stretch in &stretches {
        output.put_literals(stretch.literals, &codes);
        for (symbol, suffix) in run_symbols(stretch.zeros) {
            output.put(codes[symbol]);
            output.put(suffix);
        }
    }
    output.put(codes[END_OF_BLOCK]);
    // An empty stored block is deflate's way to reach a byte boundary.
    output.put(Code { bits: 0, length: 3 });
    let mut bytes = output.into_bytes();
    bytes.extend([0x00, 0x00, 0xff, 0xff]);
    bytes
}

fn stretches(plain: &[u8]) -> Vec<Stretch<'_>> {
    let is_zero = |group: &&[u8; GROUP]| **group == [0; GROUP];
    let mut stretches = Vec::new();
    let mut rest = plain;
    loop {
        let groups = rest.as_chunks::<GROUP>().0;
        let literal_groups = groups.iter().take_while(|group| !is_zero(group)).count();
        let zero_groups = groups[literal_groups..].iter().take_while(is_zero).count();
        if zero_groups == 0 {
            stretches.push(Stretch { literals: rest, zeros: 0 });
            return stretches;
        }
        // A run repeats the byte before it, so its first zero is a literal.
        stretches.push(Stretch { literals: &rest[..=literal_groups * GROUP], zeros: zero_groups * GROUP - 1 });
        rest = &rest[(literal_groups + zero_groups) * GROUP..];
    }
}

/// The symbols that repeat a zero `zeros` times, each with the bits that follow it: the rest of its length, then the
/// one-bit code for a distance of 1.
fn run_symbols(mut zeros: usize) -> impl Iterator<Item = (usize, Code)> {
    std::iter::from_fn(move || {
        let length = if zeros < 3 { zeros.min(1) } else { zeros.min(LONGEST_MATCH) };
        zeros -= length;
        match length {
            0 => None,
            1 => Some((0, Code::default())),
            LONGEST_MATCH => Some((285, Code { bits: 0, length: 1 })),
            _ => {
                let excess = length as u32 - 3;
                let extra_bits = (excess | 4).ilog2() - 2;
                let symbol = 257 + 4 * extra_bits + (excess >> extra_bits);
                Some((symbol as usize, Code { bits: excess & ((1 << extra_bits) - 1), length: extra_bits + 1 }))
            }
        }
    })
}

fn count_symbols(stretches: &[Stretch]) -> [u32; SYMBOLS] {
    // Several tallies, so that equal neighbours do not wait on one counter.
    let mut tallies = [[0; SYMBOLS]; 8];
    for stretch in stretches {
        let (words, rest) = stretch.literals.as_chunks::<8>();
        for word in words {
            tallies.iter_mut().zip(word).for_each(|(tally, &byte)| tally[usize::from(byte)] += 1);
        }
        let others = rest.iter().map(|&byte| byte.into()).chain(run_symbols(stretch.zeros).map(|(symbol, _)| symbol));
        others.for_each(|symbol: usize| tallies[0][symbol] += 1);
    }
    // Zero is counted once more so that even an empty block has the two symbols a code needs.
    tallies[0][0] += 1;
    tallies[0][END_OF_BLOCK] += 1;
    std::array::from_fn(|symbol| tallies.iter().map(|tally| tally[symbol]).sum())
}

fn most_bytes(counts: &[u32; SYMBOLS], codes: &[Code; SYMBOLS]) -> usize {
    const HEADER_AND_END: usize = 192;
    const LONGEST_SUFFIX: usize = 6;
    let length = |symbol: usize| codes[symbol].length as usize + if symbol > END_OF_BLOCK { LONGEST_SUFFIX } else { 0 };
    HEADER_AND_END + (0..SYMBOLS).map(|symbol| counts[symbol] as usize * length(symbol)).sum::<usize>() / 8
}

fn write_header(output: &mut Bits, codes: &[Code; SYMBOLS]) {
    const DISTANCE_LENGTHS: [u32; 2] = [1, 1];
    // Not final; dynamic codes; then the sizes of the literal, distance and code-length alphabets.
    for (bits, length) in [(0, 1), (2, 2), (SYMBOLS as u32 - 257, 5), (2 - 1, 5), (19 - 4, 4)] {
        output.put(Code { bits, length });
    }
    // The three repeat symbols come first and go unused; each length from 0 to 15 gets a four-bit code.
    for position in 0..19 {
        output.put(Code { bits: if position < 3 { 0 } else { 4 }, length: 3 });
    }
    for length in codes.iter().map(|code| code.length).chain(DISTANCE_LENGTHS) {
        output.put(Code::of_value(length, 4));
    }
}

/// Packs bits into a buffer known to be large enough.
struct Bits {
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
    fn with_room(bytes: usize) -> Self {
        Self { bytes: vec![0; bytes + 8], cursor: Cursor::default() }
    }

    fn put(&mut self, code: Code) {
        self.cursor.put(&mut self.bytes, code.bits.into(), code.length);
    }

    fn put_literals(&mut self, literals: &[u8], codes: &[Code; SYMBOLS]) {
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

    fn into_bytes(mut self) -> Vec<u8> {
        self.bytes.truncate(self.cursor.whole_bytes + usize::from(self.cursor.waiting_length > 0));
        self.bytes
    }
}
