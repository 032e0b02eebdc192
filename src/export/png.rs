//! The parts of PNG that stills and animations share: chunks, filters and strips compressed in parallel.

use std::io::{self, Write};

use glam::UVec2;
use rayon::prelude::*;

use super::deflate::{Content, Piece};
use super::pixels::{drop_alpha, is_continuous_tone};

const FILTER_NONE: u8 = 0;
const FILTER_SUB: u8 = 1;
const FILTER_PAETH: u8 = 4;

/// The shape of a PNG image.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub size: UVec2,
    /// Whether alpha is left out.
    pub opaque: bool,
}

impl Layout {
    /// The height of the strips that are compressed apart: about what a core's cache holds.
    pub fn strip_rows(self) -> usize {
        ((1 << 16) / self.size.x as usize).max(8)
    }

    /// Writes the signature and the chunks that describe the pixels.
    pub fn write_header(self, output: &mut impl Write) -> io::Result<()> {
        write_header(output, self.size, [8, if self.opaque { 2 } else { 6 }])
    }

    /// Filters and compresses consecutive strips of RGBA rows.
    pub fn compress(self, strips: &[&[u8]]) -> io::Result<Vec<Piece>> {
        strips.par_iter().map_init(Vec::new, |filtered, strip| self.compress_strip(strip, filtered)).collect()
    }

    fn compress_strip(self, strip: &[u8], filtered: &mut Vec<u8>) -> io::Result<Piece> {
        let content = self.filter(strip, filtered);
        Piece::compress(filtered, content)
    }

    /// Turns RGBA rows into the lines that are compressed, and says what those are like.
    pub fn filter(self, strip: &[u8], filtered: &mut Vec<u8>) -> Content {
        let channels = if self.opaque { 3 } else { 4 };
        let row_bytes = self.size.x as usize * channels;
        let rows = strip.chunks_exact(self.size.x as usize * 4);
        filtered.resize(rows.len() * (1 + row_bytes), 0);
        let lines = filtered.chunks_exact_mut(1 + row_bytes);
        let pack =
            |rgba: &[u8], row: &mut [u8]| if self.opaque { drop_alpha(rgba, row) } else { row.copy_from_slice(rgba) };

        if !is_continuous_tone(rows.clone()) {
            // A filter would turn each antialiased edge into two, and hide colours that recur.
            for (rgba, line) in rows.zip(lines) {
                line[0] = FILTER_NONE;
                pack(rgba, &mut line[1..]);
            }
            return Content::Repeats;
        }
        // Each row follows a pixel of zeros, as the filters assume.
        let [mut row, mut above] = [(); 2].map(|()| vec![0; channels + row_bytes]);
        for (index, (rgba, line)) in rows.zip(lines).enumerate() {
            // Under a row of zeros Paeth is Sub, which lets a strip ignore the one above.
            line[0] = if index == 0 { FILTER_SUB } else { FILTER_PAETH };
            pack(rgba, &mut row[channels..]);
            subtract_paeth(&row, &above, &mut line[1..]);
            std::mem::swap(&mut row, &mut above);
        }
        Content::Residuals
    }
}

/// `pixel` is the bit depth and the colour type.
pub(super) fn write_header(output: &mut impl Write, size: UVec2, pixel: [u8; 2]) -> io::Result<()> {
    const PERCEPTUAL_INTENT: u8 = 0;
    output.write_all(b"\x89PNG\r\n\x1a\n")?;
    let [width, height] = size.to_array().map(u32::to_be_bytes);
    write_chunk(output, b"IHDR", &[&width, &height, &pixel, &[0, 0, 0]])?;
    write_chunk(output, b"sRGB", &[&[PERCEPTUAL_INTENT]])
}

/// `row` and `above` are one pixel longer than `residuals`, at the left.
fn subtract_paeth(row: &[u8], above: &[u8], residuals: &mut [u8]) {
    let pixel = row.len() - residuals.len();
    let neighbours = row.iter().zip(&above[pixel..]).zip(above);
    for ((residual, value), ((&left, &up), &corner)) in residuals.iter_mut().zip(&row[pixel..]).zip(neighbours) {
        *residual = value.wrapping_sub(paeth(left, up, corner));
    }
}

/// The neighbour nearest to `left + up - corner`, worked out within eight bits so that it vectorises widely.
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (left_error, up_error) = (up.abs_diff(corner), left.abs_diff(corner));
    // The corner can win only when it lies between the other two.
    let corner_error = if (left < corner) == (up < corner) { u8::MAX } else { left_error.abs_diff(up_error) };
    let (side, side_error) = if left_error <= up_error { (left, left_error) } else { (up, up_error) };
    if side_error <= corner_error { side } else { corner }
}

/// Writes a chunk whose data is `parts`, joined.
pub(super) fn write_chunk(output: &mut impl Write, name: &[u8; 4], parts: &[&[u8]]) -> io::Result<()> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let length = i32::try_from(length).map_err(|_| io::Error::other("too large for PNG; choose a smaller size"))?;
    output.write_all(&length.to_be_bytes())?;
    let mut checksum = 0;
    for part in [&name[..]].iter().chain(parts) {
        checksum = zlib_rs::crc32::crc32(checksum, part);
        output.write_all(part)?;
    }
    output.write_all(&checksum.to_be_bytes())
}

#[cfg(test)]
mod tests {
    #[test]
    fn paeth_agrees_with_its_definition() {
        for [left, up, corner, _] in (0..1_u32 << 24).step_by(7).map(u32::to_le_bytes) {
            let estimate = i32::from(left) + i32::from(up) - i32::from(corner);
            let nearest = [left, up, corner].into_iter().min_by_key(|&value| estimate.abs_diff(value.into()));
            assert_eq!(Some(super::paeth(left, up, corner)), nearest);
        }
    }
}
