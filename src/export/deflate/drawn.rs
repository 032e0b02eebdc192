//! A deflate block of unfiltered pixels in flat colour and line work.
//!
//! Nearly every byte of a drawing repeats the pixel to its left or above. Trying those two first finds what a general
//! compressor does, without hashing each byte of every long run.

use super::block::{Bits, END_OF_BLOCK, LONGEST_MATCH, SYMBOLS, distance_symbol, length_symbol};
use super::huffman;

const DISTANCE_SYMBOLS: usize = 30;
const FURTHEST: usize = 1 << 15;
const HASH_BITS: u32 = 12;
/// A match is looked up by this many bytes, and a shorter one costs more than its literals.
const SHORTEST_MATCH: usize = 4;
/// The bytes by which a match must beat a nearer one, to pay for the bits of its distance.
const LEAD_OF_ABOVE: usize = 3;
const LEAD_OF_ANY: usize = 4;

/// Bytes coded one by one, then a copy of earlier ones.
struct Step<'a> {
    literals: &'a [u8],
    length: usize,
    distance: usize,
}

/// One block that is not the last of its stream, padded to a byte boundary.
pub(super) fn compress(plain: &[u8], pixel: usize, line: usize) -> Vec<u8> {
    let (steps, last_literals) = steps(plain, pixel, line);
    let (mut counts, mut distance_counts) = ([0; SYMBOLS], [0; DISTANCE_SYMBOLS]);
    // A code needs two symbols.
    (counts[0], counts[END_OF_BLOCK], distance_counts[0], distance_counts[1]) = (1, 1, 1, 1);
    for step in &steps {
        counts[length_symbol(step.length).0] += 1;
        distance_counts[distance_symbol(step.distance).0] += 1;
    }
    let literals = steps.iter().flat_map(|step| step.literals).chain(last_literals);
    literals.for_each(|&byte| counts[usize::from(byte)] += 1);
    let (codes, distances) = (huffman::codes(counts), huffman::codes(distance_counts));

    // No symbol takes over two bytes, nor the rest of a match over four.
    let mut output = Bits::with_room(256 + 2 * counts.iter().sum::<u32>() as usize + 4 * steps.len());
    output.begin_block(&codes, &distances);
    for step in &steps {
        output.put_literals(step.literals, &codes);
        let (length, distance) = (length_symbol(step.length), distance_symbol(step.distance));
        [codes[length.0], length.1, distances[distance.0], distance.1].into_iter().for_each(|code| output.put(code));
    }
    output.put_literals(last_literals, &codes);
    output.end_block(&codes)
}

/// With the literals that follow the last one.
fn steps(plain: &[u8], pixel: usize, line: usize) -> (Vec<Step<'_>>, &[u8]) {
    let (mut steps, mut last_seen) = (Vec::new(), [0_u32; 1 << HASH_BITS]);
    let (mut coded, mut at) = (0, 0);
    while let Some(word) = plain[at..].first_chunk() {
        let seen = &mut last_seen[(u32::from_le_bytes(*word).wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)) as usize];
        let earlier = at - std::mem::replace(seen, at as u32) as usize;
        let (mut length, mut distance) = (0, 0);
        for (candidate, lead) in [(pixel, 1), (line, LEAD_OF_ABOVE), (earlier, LEAD_OF_ANY)] {
            if length < LONGEST_MATCH && (1..=at.min(FURTHEST)).contains(&candidate) {
                let found = common_length(&plain[at - candidate..], &plain[at..plain.len().min(at + LONGEST_MATCH)]);
                if found >= SHORTEST_MATCH.max(length + lead) {
                    (length, distance) = (found, candidate);
                }
            }
        }
        if length > 0 {
            steps.push(Step { literals: &plain[coded..at], length, distance });
            coded = at + length;
        }
        at += length.max(1);
    }
    (steps, &plain[coded..])
}

/// `earlier` is the longer.
fn common_length(earlier: &[u8], later: &[u8]) -> usize {
    let (words, rest) = later.as_chunks::<16>();
    for (index, (one, other)) in earlier.as_chunks::<16>().0.iter().zip(words).enumerate() {
        let difference = u128::from_le_bytes(*one) ^ u128::from_le_bytes(*other);
        if difference != 0 {
            return 16 * index + difference.trailing_zeros() as usize / 8;
        }
    }
    let done = 16 * words.len();
    done + earlier[done..].iter().zip(rest).take_while(|(one, other)| one == other).count()
}
