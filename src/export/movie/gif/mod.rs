//! GIF, with one global palette and frames compressed in parallel.

mod palette;
mod schedule;

use std::io::{self, Write};
use std::path::Path;

use gif::{DisposalMethod, EncodingError, Frame, Repeat};
use glam::UVec2;
use rayon::prelude::*;

use super::region::Region;
use super::{Encoder, MovieOptions};
use crate::error::{InFile, Result};
use crate::storage::WholeFile;
use palette::{Histogram, Palette, TRANSPARENT};
use schedule::Schedule;

/// Frames wait to be compressed together until there are two for each thread or they hold this many pixels.
const MOST_WAITING_PIXELS: usize = 1 << 25;

pub(super) struct Gif {
    output: WholeFile,
    size: UVec2,
    options: MovieOptions,
    schedule: Schedule,
    histogram: Histogram,
    /// Starts with the first frame, when the palette is settled.
    stream: Option<Stream>,
}

impl Gif {
    pub fn create(target: &Path, size: UVec2, options: &MovieOptions) -> Result<Self> {
        let (output, schedule) = (WholeFile::create(target)?, Schedule::new(options.fps, options.frames));
        Ok(Self { output, size, options: *options, schedule, histogram: Histogram::default(), stream: None })
    }

    fn add(&mut self, rgba: &[u8], delay: u16, is_last: bool) -> Result<(), EncodingError> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                self.histogram.add(rgba);
                self.stream.insert(Stream::start(self.size, &self.options, self.histogram.palette())?)
            }
        };
        stream.queue(rgba, delay);
        let waiting = stream.waiting.len();
        if is_last || waiting >= 2 * rayon::current_num_threads() || waiting * rgba.len() / 4 >= MOST_WAITING_PIXELS {
            stream.drain(self.output.file())?;
        }
        Ok(())
    }
}

impl Encoder for Gif {
    fn sample(&mut self, rgba: &[u8]) {
        self.histogram.add(rgba);
    }

    fn write(&mut self, index: u32, rgba: &[u8]) -> Result<()> {
        let Some(delay) = self.schedule.delay(index) else { return Ok(()) };
        self.add(rgba, delay, index + 1 == self.options.frames).in_file(self.output.destination())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if let Some(stream) = self.stream {
            let trailer = stream.encoder.into_inner().in_file(self.output.destination())?;
            self.output.file().write_all(&trailer).in_file(self.output.destination())?;
        }
        self.output.commit()
    }
}

struct Stream {
    encoder: gif::Encoder<Vec<u8>>,
    palette: Palette,
    size: UVec2,
    opaque: bool,
    /// The entries that the next frame is drawn over; `None` before the first.
    canvas: Option<Vec<u8>>,
    waiting: Vec<Frame<'static>>,
}

impl Stream {
    fn start(size: UVec2, options: &MovieOptions, palette: Palette) -> Result<Self, EncodingError> {
        let mut encoder = gif::Encoder::new(Vec::new(), size.x as u16, size.y as u16, &palette.table())?;
        if options.looped {
            encoder.set_repeat(Repeat::Infinite)?;
        }
        Ok(Self { encoder, palette, size, opaque: options.opaque, canvas: None, waiting: Vec::new() })
    }

    /// Opaque frames store what changed. A frame cannot make a pixel transparent again, so the others store all that
    /// shows and are wiped afterwards.
    fn queue(&mut self, rgba: &[u8], delay: u16) {
        let (entries, width) = (self.palette.map(rgba), self.size.x as usize);
        let region = match &self.canvas {
            Some(canvas) => Region::changed(canvas, &entries, width),
            None => Region::whole(self.size),
        };
        let mut stored = region.crop(&entries, width);
        let mut has_holes = !self.opaque;
        if let Some(canvas) = self.canvas.as_ref().filter(|_| self.opaque) {
            let changes = changes_only(&region.crop(canvas, width), &stored);
            has_holes = is_simpler(&changes, &stored);
            stored = if has_holes { changes } else { stored };
        }
        self.waiting.push(Frame {
            delay,
            dispose: if self.opaque { DisposalMethod::Keep } else { DisposalMethod::Background },
            transparent: has_holes.then_some(TRANSPARENT),
            left: region.columns.start as u16,
            top: region.rows.start as u16,
            width: region.columns.len() as u16,
            height: region.rows.len() as u16,
            buffer: stored.into(),
            ..Frame::default()
        });
        self.canvas = Some(if self.opaque { entries } else { vec![TRANSPARENT; entries.len()] });
    }

    fn drain(&mut self, output: &mut impl io::Write) -> Result<(), EncodingError> {
        self.waiting.par_iter_mut().for_each(Frame::make_lzw_pre_encoded);
        for frame in self.waiting.drain(..) {
            self.encoder.write_lzw_pre_encoded_frame(&frame)?;
            output.write_all(&std::mem::take(self.encoder.get_mut()))?;
        }
        Ok(())
    }
}

/// `after`, but transparent wherever `before` already shows the same.
fn changes_only(before: &[u8], after: &[u8]) -> Vec<u8> {
    before.iter().zip(after).map(|(&old, &new)| if old == new { TRANSPARENT } else { new }).collect()
}

/// Whether `a` is likely to compress better than `b`, judged by how often one entry gives way to another. Holes help
/// where much stands still, but where all moves each old edge would have to be painted out.
fn is_simpler(a: &[u8], b: &[u8]) -> bool {
    let edges = |entries: &[u8]| entries.iter().zip(&entries[1..]).map(|(a, b)| u32::from(a != b)).sum::<u32>();
    edges(a) < edges(b)
}
