//! Canonical Huffman codes of limited length (RFC 1951, section 3.2.2).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// One below deflate's limit, so that four codes and seven waiting bits fit a `u64`.
const LONGEST: u32 = 14;

/// Bits in the order they are written, lowest first.
#[derive(Clone, Copy, Default)]
pub(super) struct Code {
    pub bits: u32,
    pub length: u32,
}

impl Code {
    /// The code whose value, read from its first bit to its last, is `value`.
    pub fn of_value(value: u32, length: u32) -> Self {
        Self { bits: value.reverse_bits() >> (32 - length), length }
    }
}

/// A code for each symbol that occurs. At least two must.
pub(super) fn codes<const N: usize>(mut counts: [u32; N]) -> [Code; N] {
    let lengths = loop {
        let lengths = tree_depths(&counts);
        if lengths.iter().all(|&length| length <= LONGEST) {
            break lengths;
        }
        // More even counts make a shallower tree, at a cost only to the rarest symbols.
        counts = counts.map(|count| count.div_ceil(4));
    };
    let mut codes = [Code::default(); N];
    let mut value = 0;
    for length in 1..=LONGEST {
        for symbol in (0..N).filter(|&symbol| lengths[symbol] == length) {
            codes[symbol] = Code::of_value(value, length);
            value += 1;
        }
        value <<= 1;
    }
    codes
}

fn tree_depths<const N: usize>(counts: &[u32; N]) -> [u32; N] {
    let occurring = (0..N).filter(|&symbol| counts[symbol] > 0);
    let mut roots: BinaryHeap<_> = occurring.map(|symbol| Reverse((counts[symbol], symbol))).collect();
    let mut children = Vec::with_capacity(N);
    while let (Some(Reverse(rarest)), Some(Reverse(next))) = (roots.pop(), roots.pop()) {
        roots.push(Reverse((rarest.0 + next.0, N + children.len())));
        children.push([rarest.1, next.1]);
    }
    let mut depths = vec![0; N + children.len()];
    for (branch, pair) in children.iter().enumerate().rev() {
        for &child in pair {
            depths[child] = depths[N + branch] + 1;
        }
    }
    std::array::from_fn(|symbol| depths[symbol])
}
