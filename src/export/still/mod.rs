//! One image, written as its rows arrive.

pub(crate) mod in_memory;
mod jpeg;
mod png;
#[cfg(test)]
mod tests;
pub(super) mod tiff;
mod webp;

use std::io;
use std::path::Path;

use glam::UVec2;

use super::check_size;
use crate::error::{Error, InFile, Result, suggestion};
use crate::storage::{Output, WholeFile, extension};

/// How to encode a [`Still`].
#[derive(Clone, Debug, Default)]
pub struct StillOptions {
    /// Every alpha will be 255, so the file may leave alpha out.
    pub opaque: bool,
    /// From 1 to 100. JPEG defaults to 90; WebP is lossless without it; other formats are always lossless.
    pub quality: Option<u8>,
    /// Pixels to the inch, for formats that can say so.
    pub dpi: Option<f64>,
    /// Where the image lies, for formats that can say so.
    pub georeference: Option<Georeference>,
}

/// The place of an image in a coordinate system.
#[derive(Clone, Debug, PartialEq)]
pub struct Georeference {
    /// A PROJ string, such as `+proj=eqearth +lon_0=150 +R=6371008.8`.
    pub proj: String,
    /// The system's EPSG code, if it has one. It is written in place of `proj`.
    pub epsg: Option<u16>,
    /// The outer edges, `[xmin, ymin, xmax, ymax]`: metres, or degrees for `+proj=longlat` with an EPSG code.
    pub extent: [f64; 4],
}

#[derive(Clone, Copy)]
enum Format {
    Png,
    Jpeg,
    WebP,
    Tiff,
}

impl Format {
    const EXTENSIONS: &[(&str, Self)] = &[
        ("png", Self::Png),
        ("jpg", Self::Jpeg),
        ("jpeg", Self::Jpeg),
        ("webp", Self::WebP),
        ("tif", Self::Tiff),
        ("tiff", Self::Tiff),
    ];

    fn of(path: &Path) -> Result<Self> {
        let extension = extension(path);
        let found = Self::EXTENSIONS.iter().find(|(known, _)| *known == extension);
        found.map(|&(_, format)| format).ok_or_else(|| {
            let known =
                Vec::from_iter(Self::EXTENSIONS.iter().map(|&(known, _)| known).chain(super::sheet::EXTENSIONS));
            let (list, hint) = (known.join(", ."), suggestion(&extension, known));
            Error::Usage(format!("{}: the name of an image must end in one of .{list}{hint}", path.display()))
        })
    }

    fn longest_side(self) -> u32 {
        match self {
            // The formats allow more, but a strip of rows must fit in memory.
            Self::Png | Self::Tiff => 1 << 20,
            // The format allows 65,535, but libjpeg reads no more than this.
            Self::Jpeg => 65_500,
            Self::WebP => webp::LONGEST_SIDE,
        }
    }
}

/// One format's writer. It is handed strips of a height that it chooses, whatever bands the rows arrived in.
trait Encoder: Send {
    /// The height of every strip but the last.
    fn strip_rows(&self) -> usize;

    /// Writes the next strips of RGBA rows.
    fn write(&mut self, strips: &[&[u8]], output: &mut Output) -> io::Result<()>;

    /// Writes what follows the last strip.
    fn finish(&mut self, output: &mut Output) -> io::Result<()>;
}

/// An image file being written. It appears on [`finish`](Self::finish); dropping it leaves nothing behind.
pub struct Still {
    encoder: Box<dyn Encoder>,
    output: WholeFile,
    row_bytes: usize,
    missing_rows: usize,
    /// Rows that do not yet make a strip.
    held: Vec<u8>,
}

impl Still {
    /// Checks that the extension of `path` names an image format.
    pub fn check(path: &Path) -> Result<()> {
        Format::of(path).map(drop)
    }

    /// Starts an image of `size` pixels, in the format that the extension of `path` names.
    pub fn create(path: &Path, size: UVec2, options: &StillOptions) -> Result<Self> {
        let format = Format::of(path)?;
        check_size(path, size, format.longest_side())?;
        if let Some(quality) = options.quality.filter(|quality| !(1..=100).contains(quality)) {
            return Err(Error::Usage(format!("the quality is {quality}; give a number from 1 to 100")));
        }
        let mut output = WholeFile::create(path)?;
        let encoder: Box<dyn Encoder> = match format {
            Format::Png => Box::new(png::Png::start(size, options, output.file()).in_file(path)?),
            Format::Jpeg => Box::new(jpeg::Jpeg::new(size, options)),
            Format::WebP => Box::new(webp::WebP::new(size, options)),
            Format::Tiff => Box::new(tiff::Tiff::start(size, options, output.file()).in_file(path)?),
        };
        Ok(Self { encoder, output, row_bytes: size.x as usize * 4, missing_rows: size.y as usize, held: Vec::new() })
    }

    /// Adds any number of whole rows below those already written.
    pub fn write_rows(&mut self, rgba: &[u8]) -> Result<()> {
        let rows = rgba.len() / self.row_bytes;
        if !rgba.len().is_multiple_of(self.row_bytes) || rows > self.missing_rows {
            let (path, given) = (self.output.destination().display(), rgba.len());
            let room = format!("up to {} whole rows of {} bytes", self.missing_rows, self.row_bytes);
            return Err(Error::Usage(format!("{path}: got {given} bytes of pixels, but there is room for {room}")));
        }
        self.encode(rgba, rows == self.missing_rows).in_file(self.output.destination())?;
        // Counted only now, so that a file with a failed write cannot be finished.
        self.missing_rows -= rows;
        Ok(())
    }

    fn encode(&mut self, rgba: &[u8], is_last: bool) -> io::Result<()> {
        let strip_bytes = self.encoder.strip_rows() * self.row_bytes;

        // Only rows that straddle two calls are copied.
        let shortfall = self.held.len().next_multiple_of(strip_bytes) - self.held.len();
        let (top_up, rest) = rgba.split_at(shortfall.min(rgba.len()));
        self.held.extend_from_slice(top_up);
        if top_up.len() < shortfall && !is_last {
            return Ok(());
        }
        let (ready, left_over) =
            rest.split_at(if is_last { rest.len() } else { rest.len() / strip_bytes * strip_bytes });
        let strips = Vec::from_iter(self.held.chunks(strip_bytes).chain(ready.chunks(strip_bytes)));
        self.encoder.write(&strips, self.output.file())?;
        self.held.clear();
        self.held.extend_from_slice(left_over);
        Ok(())
    }

    /// Completes the file and gives it its name.
    pub fn finish(mut self) -> Result<()> {
        if self.missing_rows > 0 {
            let path = self.output.destination().display();
            return Err(Error::Usage(format!("{path}: the last {} rows were never written", self.missing_rows)));
        }
        self.encoder.finish(self.output.file()).in_file(self.output.destination())?;
        self.output.commit()
    }
}
