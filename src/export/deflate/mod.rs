//! Zlib streams (RFC 1950) made of pieces that are compressed apart, and so in parallel.

mod block;
mod drawn;
mod huffman;
mod residuals;

use std::io;

use zlib_rs::adler32::{adler32, adler32_combine};
use zlib_rs::{Deflate, DeflateFlush};

/// What bytes hold, which decides how they compress best.
#[derive(Clone, Copy)]
pub(super) enum Content {
    /// Sequences that recur, as in flat colour and line work: worth searching for matches.
    Repeats,
    /// The same, known to be lines of pixels, each of some bytes. A line is at most 32 KiB.
    Drawn { pixel: usize, line: usize },
    /// What a predictor leaves of a photograph: small values and runs of zero, where a search finds little.
    Residuals,
}

/// Deflate blocks that end on a byte boundary and refer to nothing before them.
pub(super) struct Piece {
    blocks: Vec<u8>,
    checksum: u32,
    plain_length: usize,
}

impl Piece {
    pub fn compress(plain: &[u8], content: Content) -> io::Result<Self> {
        let blocks = match content {
            Content::Repeats => search_for_matches(plain)?,
            Content::Drawn { pixel, line } => drawn::compress(plain, pixel, line),
            Content::Residuals => residuals::compress(plain),
        };
        Ok(Self { blocks, checksum: adler32(1, plain), plain_length: plain.len() })
    }
}

fn search_for_matches(plain: &[u8]) -> io::Result<Vec<u8>> {
    // Level 1 has only the fixed Huffman code; higher levels hash every byte of a long run.
    const LEVEL: i32 = 2;
    const FLUSH_MARKER_ROOM: usize = 16;
    let mut blocks = vec![0; zlib_rs::compress_bound(plain.len()) + FLUSH_MARKER_ROOM];
    let mut deflate = Deflate::new(LEVEL, false, 15);
    deflate.compress(plain, &mut blocks, DeflateFlush::SyncFlush).map_err(|error| io::Error::other(error.as_str()))?;
    Ok(blocks[..deflate.total_out() as usize].to_vec())
}

/// Joins pieces into one stream.
#[derive(Default)]
pub(super) struct ZlibStream {
    /// Of everything so far; `None` until the header is out.
    checksum: Option<u32>,
}

impl ZlibStream {
    /// The stream's next bytes.
    pub fn append(&mut self, piece: &Piece) -> Vec<u8> {
        let header: &[u8] = if self.checksum.is_none() { &[0x78, 0x01] } else { &[] };
        self.checksum = Some(adler32_combine(self.checksum.unwrap_or(1), piece.checksum, piece.plain_length as u64));
        [header, &piece.blocks].concat()
    }

    /// The stream's last bytes, once it has a piece: an empty final block and the checksum.
    pub fn end(&self) -> Vec<u8> {
        [&[0x03, 0x00][..], &self.checksum.unwrap_or(1).to_be_bytes()].concat()
    }

    /// A whole stream of one or more pieces.
    pub fn join(pieces: &[Piece]) -> Vec<u8> {
        let mut stream = Self::default();
        let mut parts: Vec<_> = pieces.iter().map(|piece| stream.append(piece)).collect();
        parts.push(stream.end());
        parts.concat()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    fn assert_round_trip(parts: &[(Vec<u8>, Content)]) {
        let pieces: Vec<_> = parts.iter().map(|(plain, content)| Piece::compress(plain, *content).unwrap()).collect();
        let mut inflated = Vec::new();
        flate2::read::ZlibDecoder::new(&ZlibStream::join(&pieces)[..]).read_to_end(&mut inflated).unwrap();
        assert!(inflated.iter().eq(parts.iter().flat_map(|(plain, _)| plain)));
    }

    #[test]
    fn mixed_pieces_inflate_to_their_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let parts = Vec::from_iter((0..random.usize(1..4)).map(|_| {
                let mut plain = Vec::new();
                for _ in 0..random.usize(0..8) {
                    let largest = random.choice([0, 0, 1, 7, 255]).unwrap();
                    plain.extend((0..random.usize(0..3000)).map(|_| random.u8(..=largest)));
                }
                let drawn = Content::Drawn { pixel: random.usize(1..5), line: random.usize(5..2050) };
                (plain, random.choice([Content::Repeats, Content::Residuals, drawn]).unwrap())
            }));
            assert_round_trip(&parts);
        }
    }

    #[test]
    fn zero_runs_of_every_length_inflate() {
        assert_round_trip(&Vec::from_iter((0..4400).step_by(7).map(|length| (vec![0; length], Content::Residuals))));
    }

    #[test]
    fn noise_and_very_skewed_counts_inflate() {
        let mut noise = vec![0; 300_000];
        fastrand::Rng::with_seed(2).fill(&mut noise);
        let doubling = (1..19).flat_map(|value| std::iter::repeat_n(value, 1 << value)).collect();
        assert_round_trip(&[
            (noise.clone(), Content::Repeats),
            (noise.repeat(2), Content::Drawn { pixel: 4, line: 32_768 }),
            (noise, Content::Residuals),
            (doubling, Content::Residuals),
        ]);
    }
}
