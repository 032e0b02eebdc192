//! Halves an image for the next of its overviews.

use glam::UVec2;
use rayon::prelude::*;

use super::TILE_SIDE;
use crate::export::pixels::{Pixel, pixels};

/// An image with no longer side has no overviews: any viewer can hold it whole.
const LONGEST_PLAIN_SIDE: u32 = 8192;

/// The size of an image and of each of its overviews, of which the last is one tile.
pub(super) fn sizes(image: UVec2) -> impl Iterator<Item = UVec2> {
    let last_side = if image.max_element() > LONGEST_PLAIN_SIDE { TILE_SIDE as u32 } else { LONGEST_PLAIN_SIDE };
    std::iter::successors(Some(image), move |size| (size.max_element() > last_side).then(|| (*size + 1) / 2))
}

/// Appends the mean of each square of four pixels of some RGBA rows. An odd last row or column counts twice.
pub(super) fn append_halved(rgba: &[u8], width: usize, halved: &mut Vec<u8>) {
    let (start, row_bytes) = (halved.len(), 4 * width.div_ceil(2));
    halved.resize(start + (rgba.len() / (4 * width)).div_ceil(2) * row_bytes, 0);
    halved[start..].par_chunks_mut(row_bytes).zip(pixels(rgba).par_chunks(2 * width)).for_each(|(row, pair)| {
        let (row, upper, lower) = (row.as_chunks_mut().0, &pair[..width], &pair[pair.len() - width..]);
        for ((pixel, [a, b]), [c, d]) in row.iter_mut().zip(upper.as_chunks().0).zip(lower.as_chunks().0) {
            *pixel = mean([*a, *b, *c, *d]);
        }
        if width % 2 == 1 {
            row[width / 2] = mean([upper, upper, lower, lower].map(|row| row[width - 1]));
        }
    });
}

/// Colours count by their alpha, so what is transparent does not darken an edge.
#[inline]
fn mean(square: [Pixel; 4]) -> Pixel {
    let [a, b, c, d] = square.map(u32::from_le_bytes);
    if (a ^ b | a ^ c | a ^ d) >> 24 == 0 {
        // With a channel in each quarter of a word, one sum does all four.
        let spread = |pixel: u32| (u64::from(pixel) << 24 | u64::from(pixel)) & 0x00ff_00ff_00ff_00ff;
        let means =
            (spread(a) + spread(b) + spread(c) + spread(d) + 0x0002_0002_0002_0002) >> 2 & 0x00ff_00ff_00ff_00ff;
        return ((means >> 24 | means) as u32).to_le_bytes();
    }
    let alpha: u32 = square.iter().map(|pixel| u32::from(pixel[3])).sum();
    let channel = |at: usize| {
        let sum: u32 = square.iter().map(|pixel| u32::from(pixel[at]) * u32::from(pixel[3])).sum();
        ((sum + alpha / 2) / alpha) as u8
    };
    [channel(0), channel(1), channel(2), ((alpha + 2) / 4) as u8]
}
