//! WebP, whose encoder needs the whole image at once.

use std::io;

use glam::UVec2;
use image_webp::{ColorType, EncoderParams, WebPEncoder};

use super::{Encoder, Output, StillOptions};
use crate::export::pixels::drop_alpha;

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

    pub fn encode(&self, rgba: &[u8], output: impl io::Write) -> Result<(), image_webp::EncodingError> {
        let mut encoder = WebPEncoder::new(output);
        encoder.set_params(self.params.clone());
        if !self.opaque {
            return encoder.encode(rgba, self.size.x, self.size.y, ColorType::Rgba8);
        }
        let mut rgb = vec![0; rgba.len() / 4 * 3];
        drop_alpha(rgba, &mut rgb);
        encoder.encode(&rgb, self.size.x, self.size.y, ColorType::Rgb8)
    }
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
