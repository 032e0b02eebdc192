//! PNG, with one data chunk for each strip.

use std::io;

use glam::UVec2;

use super::{Encoder, Output, StillOptions};
use crate::export::deflate::ZlibStream;
use crate::export::png::{Layout, write_chunk};

pub(super) struct Png {
    layout: Layout,
    stream: ZlibStream,
}

impl Png {
    pub fn start(size: UVec2, options: &StillOptions, output: &mut Output) -> io::Result<Self> {
        let layout = Layout { size, opaque: options.opaque };
        layout.write_header(output)?;
        if let Some(dpi) = options.dpi {
            const METRE: u8 = 1;
            let to_a_metre = ((dpi / 0.0254).round() as u32).to_be_bytes();
            write_chunk(output, b"pHYs", &[&to_a_metre, &to_a_metre, &[METRE]])?;
        }
        Ok(Self { layout, stream: ZlibStream::default() })
    }
}

impl Encoder for Png {
    fn strip_rows(&self) -> usize {
        self.layout.strip_rows()
    }

    fn write(&mut self, strips: &[&[u8]], output: &mut Output) -> io::Result<()> {
        let pieces = self.layout.compress(strips)?;
        pieces.iter().try_for_each(|piece| write_chunk(output, b"IDAT", &[&self.stream.append(piece)]))
    }

    fn finish(&mut self, output: &mut Output) -> io::Result<()> {
        write_chunk(output, b"IDAT", &[&self.stream.end()])?;
        write_chunk(output, b"IEND", &[])
    }
}
