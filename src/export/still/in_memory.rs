//! Small images, each encoded in one piece on the calling thread.

use std::io;

use glam::UVec2;

use super::StillOptions;
use super::jpeg::Jpeg;
use super::webp::WebP;
use crate::export::deflate::ZlibStream;
use crate::export::pixels::pixels;
use crate::export::png::{Layout, write_chunk};

pub fn png(rgba: &[u8], size: UVec2) -> io::Result<Vec<u8>> {
    let layout = Layout { size, opaque: is_opaque(rgba) };
    let piece = layout.compress_strip(rgba, &mut Vec::new())?;
    let mut file = Vec::new();
    layout.write_header(&mut file)?;
    write_chunk(&mut file, b"IDAT", &[&ZlibStream::join(&[piece])])?;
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
