//! Times a spinning map.

use std::fmt;
use std::time::{Duration, Instant};

use glam::UVec2;

use crate::{Gpu, Result};

/// Frames that are not timed, as they compile shaders and upload data.
const WARM_UP: u32 = 10;

/// How fast the window drew.
#[derive(Clone, Debug)]
pub struct FrameRate {
    /// How many frames were timed.
    pub frames: u32,
    /// How long they took, until the device had finished the last.
    pub time: Duration,
    /// The window's size in pixels, with its panel.
    pub size: UVec2,
    /// The adapter's name.
    pub adapter: String,
}

impl fmt::Display for FrameRate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { frames, time, size, adapter } = self;
        let rate = f64::from(*frames) / time.as_secs_f64();
        write!(formatter, "{rate:.1} frames a second: {frames} frames of {}x{} on {adapter}", size.x, size.y)
    }
}

pub(super) struct Stopwatch {
    frames: u32,
    shown: u64,
    started: Instant,
}

impl Stopwatch {
    pub fn new(frames: u32) -> Self {
        Self { frames: frames.max(1), shown: 0, started: Instant::now() }
    }

    /// Counts a frame, and gives the result after the last.
    pub fn count(&mut self, gpu: &Gpu, size: UVec2) -> Result<Option<FrameRate>> {
        self.shown += 1;
        if self.shown == u64::from(WARM_UP) {
            gpu.wait()?;
            self.started = Instant::now();
        }
        if self.shown < u64::from(WARM_UP) + u64::from(self.frames) {
            return Ok(None);
        }
        gpu.wait()?;
        let adapter = gpu.device().adapter_info().name;
        Ok(Some(FrameRate { frames: self.frames, time: self.started.elapsed(), size, adapter }))
    }
}
