//! An animation, written as its frames arrive.

mod apng;
mod gif;
mod numbered;
mod raw;
mod region;
#[cfg(test)]
mod tests;
mod video;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use glam::UVec2;

use super::check_size;
use crate::error::{Error, Result, suggestion};
use crate::storage::extension;
use video::Codec;

/// Frames a second that every format can keep time at.
const FRAME_RATES: RangeInclusive<f64> = 0.01..=1000.0;

/// What an animation is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MovieFormat {
    /// `.gif`, with one palette for all frames.
    Gif,
    /// `.apng`, lossless.
    Apng,
    /// An image for each frame, named by a pattern such as `frames/%04d.png`.
    Numbered,
    /// `-`: bare RGBA frames on standard output.
    Raw,
    /// `.mp4`, H.264 through ffmpeg.
    Mp4,
    /// `.webm`, VP9 through ffmpeg.
    WebM,
}

impl MovieFormat {
    const EXTENSIONS: [(&str, Self); 4] =
        [("gif", Self::Gif), ("apng", Self::Apng), ("mp4", Self::Mp4), ("webm", Self::WebM)];

    /// Whether people expect this format to repeat without end.
    pub fn loops_by_default(self) -> bool {
        matches!(self, Self::Gif | Self::Apng)
    }

    /// How many frames, spread over the animation, to show to [`Movie::sample`]. Zero if there is no palette.
    pub fn palette_samples(self) -> u32 {
        if self == Self::Gif { 8 } else { 0 }
    }

    fn of(target: &Path) -> Result<Self> {
        let extension = extension(target);
        if target == Path::new("-") {
            Ok(Self::Raw)
        } else if let Some(&(_, format)) = Self::EXTENSIONS.iter().find(|(known, _)| *known == extension) {
            Ok(format)
        } else if numbered::Pattern::parse(target).is_some() {
            Ok(Self::Numbered)
        } else {
            let hint = suggestion(&extension, Self::EXTENSIONS.map(|(known, _)| known));
            let choices = "a .gif, .apng, .mp4 or .webm file, a pattern such as frames/%04d.png, or - for raw frames";
            Err(Error::Usage(format!("{}: an animation is written to {choices}{hint}", target.display())))
        }
    }

    fn longest_side(self) -> u32 {
        match self {
            Self::Mp4 | Self::WebM => 16_384,
            Self::Gif | Self::Apng | Self::Numbered | Self::Raw => 65_535,
        }
    }
}

/// How to encode a [`Movie`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MovieOptions {
    /// Frames a second, from 0.01 to 1000.
    pub fps: f64,
    /// Exactly how many frames will be written.
    pub frames: u32,
    /// Whether a GIF or APNG repeats without end, or plays once.
    pub looped: bool,
    /// Every alpha will be 255, so the file may leave alpha out.
    pub opaque: bool,
}

/// One format's writer. Frames have been checked for size and number.
trait Encoder: Send {
    fn sample(&mut self, _rgba: &[u8]) {}

    /// `index` counts from zero.
    fn write(&mut self, index: u32, rgba: &[u8]) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<()>;
}

/// An animation being written, in memory that does not grow with its length.
///
/// A single file appears on [`finish`](Self::finish); dropping the movie leaves nothing of it behind. Numbered
/// images appear one by one.
pub struct Movie {
    encoder: Box<dyn Encoder>,
    target: PathBuf,
    frame_bytes: usize,
    frames: u32,
    written: u32,
}

impl Movie {
    /// The format that `target` names, once it is known that this machine can write it.
    pub fn check(target: &Path) -> Result<MovieFormat> {
        let format = MovieFormat::of(target)?;
        match format {
            MovieFormat::Gif | MovieFormat::Apng => {}
            MovieFormat::Numbered => super::Still::check(target)?,
            MovieFormat::Raw => raw::check()?,
            MovieFormat::Mp4 => Codec::H264.check(target)?,
            MovieFormat::WebM => Codec::VP9.check(target)?,
        }
        Ok(format)
    }

    /// The files that an animation of so many frames is written to.
    pub(crate) fn files(target: &Path, frames: u32) -> impl Iterator<Item = PathBuf> {
        let pattern =
            numbered::Pattern::parse(target).filter(|_| MovieFormat::of(target).ok() == Some(MovieFormat::Numbered));
        let count = if pattern.is_some() { frames } else { 1 };
        (0..count).map(move |index| pattern.as_ref().map_or_else(|| target.to_owned(), |pattern| pattern.path(index)))
    }

    /// Starts an animation whose frames are `size` pixels.
    pub fn create(target: &Path, size: UVec2, options: &MovieOptions) -> Result<Self> {
        let format = MovieFormat::of(target)?;
        check_size(target, size, format.longest_side())?;
        if !FRAME_RATES.contains(&options.fps) {
            let (fps, least, most) = (options.fps, FRAME_RATES.start(), FRAME_RATES.end());
            return Err(Error::Usage(format!("the frame rate is {fps}; give a number from {least} to {most}")));
        }
        if options.frames == 0 {
            return Err(Error::Usage("an animation needs at least one frame".into()));
        }
        let encoder: Box<dyn Encoder> = match format {
            MovieFormat::Gif => Box::new(gif::Gif::create(target, size, options)?),
            MovieFormat::Apng => Box::new(apng::Apng::create(target, size, options)?),
            MovieFormat::Numbered => Box::new(numbered::Numbered::create(target, size, options)?),
            MovieFormat::Raw => Box::new(raw::Raw(std::io::stdout())),
            MovieFormat::Mp4 => Box::new(video::Video::create(target, size, options, &Codec::H264)?),
            MovieFormat::WebM => Box::new(video::Video::create(target, size, options, &Codec::VP9)?),
        };
        let frame_bytes = size.x as usize * size.y as usize * 4;
        Ok(Self { encoder, target: target.to_owned(), frame_bytes, frames: options.frames, written: 0 })
    }

    /// Shows a frame to the palette, before any is written. With no sample, the first frame alone decides.
    pub fn sample(&mut self, rgba: &[u8]) -> Result<()> {
        self.check_frame(rgba)?;
        if self.written > 0 {
            return Err(self.misuse("samples must come before the first frame".into()));
        }
        self.encoder.sample(rgba);
        Ok(())
    }

    /// Adds the next frame.
    pub fn write_frame(&mut self, rgba: &[u8]) -> Result<()> {
        self.check_frame(rgba)?;
        if self.written == self.frames {
            return Err(self.misuse(format!("all {} frames are already written", self.frames)));
        }
        self.encoder.write(self.written, rgba)?;
        self.written += 1;
        Ok(())
    }

    /// Completes the file and gives it its name.
    pub fn finish(self) -> Result<()> {
        if self.written < self.frames {
            return Err(self.misuse(format!("only {} of {} frames were written", self.written, self.frames)));
        }
        self.encoder.finish()
    }

    fn check_frame(&self, rgba: &[u8]) -> Result<()> {
        if rgba.len() == self.frame_bytes {
            return Ok(());
        }
        Err(self.misuse(format!("a frame has {} bytes, not {}", self.frame_bytes, rgba.len())))
    }

    fn misuse(&self, cause: String) -> Error {
        Error::Usage(format!("{}: {cause}", self.target.display()))
    }
}
