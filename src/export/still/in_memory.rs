//! Images of up to a few thousand pixels a side, each encoded in one piece on the calling thread.

use std::io;

use glam::UVec2;

use super::StillOptions;
use super::jpeg::Jpeg;
use super::webp::WebP;
use crate::export::deflate::{Content, Piece, ZlibStream};
use crate::export::pixels::pixels;
use crate::export::png::{Layout, write_chunk, write_header};

pub fn png(rgba: &[u8], size: UVec2) -> io::Result<Vec<u8>> {
    const ONE_BIT_INDEXED: [u8; 2] = [1, 3];
    let (mut file, mut lines) = (Vec::new(), Vec::new());
    let content = if rgba[4..] == rgba[..rgba.len() - 4] {
        // One colour takes a seventh of the bytes as a palette.
        write_header(&mut file, size, ONE_BIT_INDEXED)?;
        write_chunk(&mut file, b"PLTE", &[&rgba[..3]])?;
        write_chunk(&mut file, b"tRNS", &[&rgba[3..4]])?;
        lines.resize(((1 + size.x.div_ceil(8)) * size.y) as usize, 0);
        Content::Repeats
    } else {
        let layout = Layout { size, opaque: is_opaque(rgba) };
        layout.write_header(&mut file)?;
        match layout.filter(rgba, &mut lines) {
            Content::Repeats => {
                Content::Drawn { pixel: if layout.opaque { 3 } else { 4 }, line: lines.len() / size.y as usize }
            }
            content => content,
        }
    };
    write_chunk(&mut file, b"IDAT", &[&ZlibStream::join(&[Piece::compress(&lines, content)?])])?;
    write_chunk(&mut file, b"IEND", &[]).map(|()| file)
}

pub fn jpeg(rgba: &[u8], size: UVec2, quality: Option<u8>) -> io::Result<Vec<u8>> {
    Jpeg::new(size, &StillOptions { quality, ..Default::default() }).encode(rgba, 0)
}

pub fn webp(rgba: &[u8], size: UVec2, quality: Option<u8>) -> io::Result<Vec<u8>> {
    let (options, mut file) = (StillOptions { quality, opaque: is_opaque(rgba), ..Default::default() }, Vec::new());
    WebP::new(size, &options).encode(rgba, &mut file).map_err(io::Error::other)?;
    Ok(file)
}

fn is_opaque(rgba: &[u8]) -> bool {
    // Stopping at the first pixel that is not would keep the loop from being vectorised.
    let all_bits = |run: &[[u8; 4]]| run.iter().fold(u32::MAX, |all, pixel| all & u32::from_le_bytes(*pixel));
    pixels(rgba).chunks(256).all(|run| all_bits(run) >> 24 == 0xff)
}
