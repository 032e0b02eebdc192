//! WebP, whose encoder needs the whole image at once.

use std::io;

use glam::UVec2;
use image_webp::{ColorType, EncoderParams, EncodingError, WebPEncoder};

use super::{Encoder, Output, StillOptions};
use crate::export::pixels::drop_alpha;

/// The format allows one more, but the lossy encoder needs room to make a side even.
pub(super) const LONGEST_SIDE: u32 = 16_382;
const BLOCK: u32 = 16;
/// After the chunk's header, the frame tag and the start code: RFC 6386, section 9.1.
const SIDES_IN_FRAME: usize = 14;

pub(super) struct WebP {
    size: UVec2,
    opaque: bool,
    params: EncoderParams,
}

impl WebP {
    pub fn new(size: UVec2, options: &StillOptions) -> Self {
        let mut params = EncoderParams::default();
        if let Some(quality) = options.quality {
            params.use_lossy = true;
            params.lossy_quality = quality;
        }
        Self { size, opaque: options.opaque, params }
    }

    pub fn encode(&self, rgba: &[u8], mut output: impl io::Write) -> Result<(), EncodingError> {
        let padded = self.size.map(|side| side.next_multiple_of(BLOCK).min(LONGEST_SIDE));
        if !self.params.use_lossy || padded == self.size {
            return self.encode_as(rgba, self.size, self.opaque, output);
        }
        // The lossy encoder fills part blocks, and an odd row or column, with green. So it is given whole blocks, and
        // its frame is then cut to size and put in place of that of a file with the right size and alpha.
        let (pixels, last) = (rgba.as_chunks::<4>().0, self.size - 1);
        let at = |x: u32, y: u32| pixels[(y.min(last.y) * self.size.x + x.min(last.x)) as usize];
        let whole: Vec<u8> = (0..padded.y).flat_map(|y| (0..padded.x).flat_map(move |x| at(x, y))).collect();
        let (mut frame, mut file) = (Vec::new(), Vec::new());
        self.encode_as(&whole, padded, true, &mut frame)?;
        if !self.opaque {
            self.encode_as(rgba, self.size, false, &mut file)?;
        }
        let start = frame_start(&frame);
        let sides = self.size.to_array().map(|side| (side as u16).to_le_bytes());
        frame[start + SIDES_IN_FRAME..][..4].copy_from_slice(sides.as_flattened());
        let before = if self.opaque { &frame[8..start] } else { &file[8..frame_start(&file)] };
        let length = ((before.len() + frame.len() - start) as u32).to_le_bytes();
        Ok(output.write_all(&[&b"RIFF"[..], &length, before, &frame[start..]].concat())?)
    }

    fn encode_as(&self, rgba: &[u8], size: UVec2, opaque: bool, output: impl io::Write) -> Result<(), EncodingError> {
        let mut encoder = WebPEncoder::new(output);
        encoder.set_params(self.params.clone());
        if !opaque {
            return encoder.encode(rgba, size.x, size.y, ColorType::Rgba8);
        }
        let mut rgb = vec![0; rgba.len() / 4 * 3];
        drop_alpha(rgba, &mut rgb);
        encoder.encode(&rgb, size.x, size.y, ColorType::Rgb8)
    }
}

/// Where the chunk of a lossy frame begins. It is the last, as no metadata is written.
fn frame_start(file: &[u8]) -> usize {
    let next = |&at: &usize| {
        let length = u32::from_le_bytes(*file.get(at + 4..)?.first_chunk()?);
        Some(at + 8 + length.next_multiple_of(2) as usize)
    };
    let mut chunks = std::iter::successors(Some(12), next);
    chunks.find(|&at| file[at..].starts_with(b"VP8 ")).expect("a lossy file has a frame")
}

impl Encoder for WebP {
    fn strip_rows(&self) -> usize {
        self.size.y as usize
    }

    fn write(&mut self, strips: &[&[u8]], output: &mut Output) -> io::Result<()> {
        strips.iter().try_for_each(|image| self.encode(image, &mut *output).map_err(io::Error::other))
    }

    fn finish(&mut self, _: &mut Output) -> io::Result<()> {
        Ok(())
    }
}
