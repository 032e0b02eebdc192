//! A deflate block (RFC 1951) of Huffman-coded bytes and runs of zero.
//!
//! This is zlib's run-length strategy, but it looks at sixteen bytes at a time rather than one. The `fdeflate` crate
//! is alike, but its code is fixed and its streams cannot be joined.

use super::block::{Bits, END_OF_BLOCK, LONGEST_MATCH, SYMBOLS, length_symbol};
use super::huffman::{self, Code};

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
    output.begin_block(&codes, &[Code { bits: 0, length: 1 }; 2]);
    for stretch in &stretches {
        output.put_literals(stretch.literals, &codes);
        for (symbol, suffix) in run_symbols(stretch.zeros) {
            output.put(codes[symbol]);
            output.put(suffix);
        }
    }
    output.end_block(&codes)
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
            _ => {
                let (symbol, rest) = length_symbol(length);
                Some((symbol, Code { length: rest.length + 1, ..rest }))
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
