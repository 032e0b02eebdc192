//! Baseline JPEG. Strips are encoded in parallel as images of their own, with the same tables, and their scans are
//! joined by restart markers.

use std::io::{self, Write};

use glam::UVec2;
use jpeg_encoder::{ColorType, SamplingFactor};
use rayon::prelude::*;

use super::{Encoder, Output, StillOptions};
use crate::export::pixels::flatten;

/// A multiple of every block height, and low enough that the blocks of the widest strip can be counted in 16 bits.
const STRIP_ROWS: usize = 32;
/// From this quality on, colour keeps its full resolution, which thin lines need.
const DEFAULT_QUALITY: u8 = 90;

const START_OF_FRAME: u8 = 0xc0;
const FIRST_RESTART: u8 = 0xd0;
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
const START_OF_SCAN: u8 = 0xda;

pub(super) struct Jpeg {
    size: UVec2,
    quality: u8,
    dpi: Option<u16>,
    strips_written: usize,
}

impl Jpeg {
    pub fn new(size: UVec2, options: &StillOptions) -> Self {
        Self {
            size,
            quality: options.quality.unwrap_or(DEFAULT_QUALITY),
            dpi: options.dpi.map(|dpi| dpi.round() as u16),
            strips_written: 0,
        }
    }

    /// Rows as an image of their own, which restarts every `restart_rows` unless that is 0.
    pub fn encode(&self, rgba: &[u8], restart_rows: usize) -> io::Result<Vec<u8>> {
        let width = self.size.x as usize;
        let (sampling, block_side) =
            if self.quality >= DEFAULT_QUALITY { (SamplingFactor::F_1_1, 8) } else { (SamplingFactor::F_2_2, 16) };
        let mut image = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut image, self.quality);
        if let Some(dpi) = self.dpi {
            encoder.set_density(jpeg_encoder::Density::Inch { x: dpi, y: dpi });
        }
        encoder.set_sampling_factor(sampling);
        encoder.set_restart_interval((width.div_ceil(block_side) * restart_rows / block_side) as u16);
        let rows = rgba.len() / 4 / width;
        encoder.encode(&flatten(rgba), width as u16, rows as u16, ColorType::Rgba).map_err(io::Error::other)?;
        Ok(image)
    }
}

impl Encoder for Jpeg {
    fn strip_rows(&self) -> usize {
        STRIP_ROWS
    }

    fn write(&mut self, strips: &[&[u8]], output: &mut Output) -> io::Result<()> {
        let images: Vec<_> =
            strips.par_iter().map(|strip| self.encode(strip, STRIP_ROWS)).collect::<io::Result<_>>()?;
        for mut image in images {
            let scan_start = find_segment(&image, START_OF_SCAN).end;
            if self.strips_written == 0 {
                // The height follows the marker, the length and the sample precision.
                let height_at = find_segment(&image, START_OF_FRAME).start + 5;
                image[height_at..][..2].copy_from_slice(&(self.size.y as u16).to_be_bytes());
                output.write_all(&image[..scan_start])?;
            } else {
                output.write_all(&[0xff, FIRST_RESTART + ((self.strips_written - 1) % 8) as u8])?;
            }
            output.write_all(&image[scan_start..image.len() - END_OF_IMAGE.len()])?;
            self.strips_written += 1;
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output) -> io::Result<()> {
        output.write_all(&END_OF_IMAGE)
    }
}

/// The bytes of a header segment that every baseline image has.
fn find_segment(image: &[u8], marker: u8) -> std::ops::Range<usize> {
    let mut start = 2;
    loop {
        let end = start + 2 + usize::from(u16::from_be_bytes([image[start + 2], image[start + 3]]));
        if image[start + 1] == marker {
            return start..end;
        }
        start = end;
    }
}
