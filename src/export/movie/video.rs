//! MP4 and WebM, by piping frames to ffmpeg.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use glam::UVec2;

use super::{Encoder, MovieOptions};
use crate::error::{Error, InFile, Result};
use crate::export::pixels::{flatten, pixels};
use crate::storage::{WholeFile, folder_of};

const INSTALL: &str = "`apt install ffmpeg` or `brew install ffmpeg`";

/// How ffmpeg makes one kind of file.
pub(super) struct Codec {
    encoder: &'static str,
    options: &'static str,
    keeps_alpha: bool,
    needs_even_sides: bool,
}

impl Codec {
    pub const H264: Self = Self {
        encoder: "libx264",
        options: "-preset veryfast -crf 18 -movflags +faststart -f mp4",
        keeps_alpha: false,
        needs_even_sides: true,
    };
    pub const VP9: Self = Self {
        encoder: "libvpx-vp9",
        options: "-deadline realtime -cpu-used 6 -row-mt 1 -crf 28 -b:v 0 -f webm",
        keeps_alpha: true,
        needs_even_sides: false,
    };

    /// Checks that ffmpeg runs and has this encoder.
    pub fn check(&self, target: &Path) -> Result<()> {
        let listing = Command::new("ffmpeg").args(["-hide_banner", "-encoders"]).output();
        let listing = listing.map_err(|cause| cannot_run(target, &cause))?;
        let (target, encoder) = (target.display(), self.encoder);
        if !listing.status.success() {
            let complaint = String::from_utf8_lossy(&listing.stderr);
            let cause = format!("ffmpeg does not work ({}); reinstall it ({INSTALL})", complaint.trim());
            return Err(Error::System(format!("{target}: {cause}")));
        }
        if !String::from_utf8_lossy(&listing.stdout).split_whitespace().any(|word| word == encoder) {
            let cause = format!("this ffmpeg has no {encoder} encoder; install one that has ({INSTALL})");
            return Err(Error::System(format!("{target}: {cause}, or write .gif or .apng")));
        }
        Ok(())
    }

    fn command(&self, size: UVec2, fps: f64, has_alpha: bool, output: &Path) -> Command {
        let format = if has_alpha { "yuva420p" } else { "yuv420p" };
        let convert = format!("scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format={format}");
        let tag = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv";
        let input = format!("-f rawvideo -pixel_format rgba -video_size {}x{} -framerate {fps}", size.x, size.y);
        // An encoder's bytes vary with its number of threads, and a container's with the time and random ids.
        let repeatable = "-threads 4 -fflags +bitexact -flags:v +bitexact";
        let Self { encoder, options, .. } = self;
        // Without -xerror, a failure to write the end of the file can still exit with success.
        let words =
            format!("-v error -xerror -y {input} -i pipe:0 -vf {convert},{tag} -c:v {encoder} {repeatable} {options}");
        // The protocol is named so that no path is taken for an option or for another protocol.
        let mut url = OsString::from("file:");
        url.push(output);
        let mut command = Command::new("ffmpeg");
        command.args(words.split(' ')).arg(url);
        command
    }
}

fn cannot_run(target: &Path, cause: &io::Error) -> Error {
    let advice = format!("install it ({INSTALL}), or write .gif or .apng");
    Error::System(format!("{}: video needs ffmpeg, which cannot be run: {cause}; {advice}", target.display()))
}

pub(super) struct Video {
    // Declared before the output, so that ffmpeg has stopped by the time an unfinished file is deleted.
    ffmpeg: Ffmpeg,
    output: WholeFile,
    size: UVec2,
    padded_size: UVec2,
    flattens: bool,
}

impl Video {
    pub fn create(target: &Path, size: UVec2, options: &MovieOptions, codec: &Codec) -> Result<Self> {
        let output = WholeFile::create(target)?;
        let padded_size = if codec.needs_even_sides { size + size % 2 } else { size };
        let complaints = tempfile::tempfile_in(folder_of(target)).in_file(target)?;
        let process = codec
            .command(padded_size, options.fps, codec.keeps_alpha && !options.opaque, output.draft())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(complaints.try_clone().in_file(target)?)
            .spawn()
            .map_err(|cause| cannot_run(target, &cause))?;
        let flattens = !codec.keeps_alpha && !options.opaque;
        Ok(Self { ffmpeg: Ffmpeg { process, complaints }, output, size, padded_size, flattens })
    }

    /// Repeats the last column and row as needed; scaling would blur every line.
    fn pad(&self, rgba: &[u8]) -> Vec<u8> {
        let [width, height] = self.size.to_array().map(|side| side as usize);
        let mut padded = Vec::with_capacity((width + 1) * (height + 1));
        for y in 0..self.padded_size.y as usize {
            let row = &pixels(rgba)[y.min(height - 1) * width..][..width];
            padded.extend_from_slice(row);
            padded.extend(row.last().filter(|_| self.padded_size.x > self.size.x));
        }
        padded.into_flattened()
    }

    fn failure(&self, cause: io::Error) -> Error {
        Error::System(format!("{}: ffmpeg failed: {cause}", self.output.destination().display()))
    }
}

impl Encoder for Video {
    fn write(&mut self, _: u32, rgba: &[u8]) -> Result<()> {
        let mut frame = if self.flattens { Cow::Owned(flatten(rgba)) } else { Cow::Borrowed(rgba) };
        if self.padded_size != self.size {
            frame = Cow::Owned(self.pad(&frame));
        }
        self.ffmpeg.send(&frame).map_err(|cause| self.failure(cause))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.ffmpeg.wait().map_err(|cause| self.failure(cause))?;
        self.output.commit()
    }
}

/// A running ffmpeg, which is stopped on drop.
struct Ffmpeg {
    process: Child,
    /// Its standard error. A pipe could fill and stall it.
    complaints: File,
}

impl Ffmpeg {
    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        let sent =
            self.process.stdin.as_mut().map_or(Err(io::ErrorKind::BrokenPipe.into()), |pipe| pipe.write_all(frame));
        // Its own words explain more than a broken pipe does.
        sent.or_else(|cause| self.wait().and(Err(cause)))
    }

    /// Ends the input and waits for the exit.
    fn wait(&mut self) -> io::Result<()> {
        let status = self.process.wait()?;
        if status.success() {
            return Ok(());
        }
        let mut complaints = Vec::new();
        self.complaints.rewind()?;
        self.complaints.read_to_end(&mut complaints)?;
        Err(io::Error::other(format!("{} ({status})", String::from_utf8_lossy(&complaints).trim())))
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::export::testing::names_in;

    #[test]
    fn a_missing_encoder_is_named_by_the_check_and_by_ffmpeg() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("map.mp4");
        let codec = Codec { encoder: "absent264", ..Codec::H264 };
        assert!(codec.check(&target).unwrap_err().to_string().contains("no absent264 encoder; install"));

        let options = MovieOptions { fps: 30.0, frames: 99, looped: false, opaque: true };
        let mut video = Video::create(&target, UVec2::splat(128), &options, &codec).unwrap();
        let error = (0..99).try_for_each(|index| video.write(index, &[255; 128 * 128 * 4])).unwrap_err();
        assert!(error.to_string().contains("absent264"), "{error}");
        drop(video);
        assert!(names_in(folder.path()).is_empty());
    }
}
