//! Animated PNG, in which each frame replaces the rectangle that changed.

use std::io;
use std::path::Path;

use glam::UVec2;

use super::region::Region;
use super::{Encoder, MovieOptions};
use crate::error::{InFile, Result};
use crate::export::deflate::ZlibStream;
use crate::export::pixels::{Pixel, pixels};
use crate::export::png::{Layout, write_chunk};
use crate::storage::WholeFile;

pub(super) struct Apng {
    output: WholeFile,
    layout: Layout,
    delay: [u16; 2],
    /// Frame control and frame data chunks are numbered together.
    chunks_written: u32,
    shown: Vec<Pixel>,
}

impl Apng {
    pub fn create(target: &Path, size: UVec2, options: &MovieOptions) -> Result<Self> {
        let mut output = WholeFile::create(target)?;
        let layout = Layout { size, opaque: options.opaque };
        let plays = if options.looped { 0_u32 } else { 1 };
        layout.write_header(output.file()).in_file(target)?;
        write_chunk(output.file(), b"acTL", &[&options.frames.to_be_bytes(), &plays.to_be_bytes()]).in_file(target)?;
        Ok(Self { output, layout, delay: delay(options.fps), chunks_written: 0, shown: Vec::new() })
    }

    fn write_region(&mut self, is_first: bool, region: &Region) -> io::Result<()> {
        const KEEP_THEN_REPLACE: [u8; 2] = [0, 0];
        let layout = Layout { size: region.size(), ..self.layout };
        let rgba = region.crop(&self.shown, self.layout.size.x as usize).into_flattened();
        let strips = Vec::from_iter(rgba.chunks(layout.strip_rows() * layout.size.x as usize * 4));
        let data = ZlibStream::join(&layout.compress(&strips)?);

        let place = [layout.size.x, layout.size.y, region.columns.start as u32, region.rows.start as u32];
        let (place, delay) = (place.map(u32::to_be_bytes), self.delay.map(u16::to_be_bytes));
        self.write_numbered(b"fcTL", &[place.as_flattened(), delay.as_flattened(), &KEEP_THEN_REPLACE].concat())?;
        if is_first { write_chunk(self.output.file(), b"IDAT", &[&data]) } else { self.write_numbered(b"fdAT", &data) }
    }

    fn write_numbered(&mut self, name: &[u8; 4], data: &[u8]) -> io::Result<()> {
        write_chunk(self.output.file(), name, &[&self.chunks_written.to_be_bytes(), data])?;
        self.chunks_written += 1;
        Ok(())
    }
}

impl Encoder for Apng {
    fn write(&mut self, index: u32, rgba: &[u8]) -> Result<()> {
        let (size, frame) = (self.layout.size, pixels(rgba));
        let region =
            if index == 0 { Region::whole(size) } else { Region::changed(&self.shown, frame, size.x as usize) };
        frame.clone_into(&mut self.shown);
        self.write_region(index == 0, &region).in_file(self.output.destination())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        write_chunk(self.output.file(), b"IEND", &[]).in_file(self.output.destination())?;
        self.output.commit()
    }
}

/// The fraction of 16-bit numbers nearest to a frame's seconds, in its lowest terms.
fn delay(fps: f64) -> [u16; 2] {
    let fractions = (1..=u16::MAX).map(|seconds| [seconds, (f64::from(seconds) * fps).round().max(1.0) as u16]);
    let error = |&[seconds, frames]: &[u16; 2]| (f64::from(frames) / f64::from(seconds) - fps).abs();
    fractions.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or([1, 1])
}

#[cfg(test)]
mod tests {
    #[test]
    fn usual_frame_rates_are_exact() {
        let delays = [30.0, 29.97, 30_000.0 / 1001.0, 0.25].map(super::delay);
        assert_eq!(delays, [[1, 30], [100, 2997], [1001, 30_000], [4, 1]]);
    }
}
