//! GIF's clock, which ticks in hundredths of a second.

/// Browsers stretch any shorter delay to ten ticks.
const SHORTEST_DELAY: u64 = 2;

/// Decides how long each frame is shown. Rounding start times rather than delays keeps the total right; where frames
/// come too fast some are left out, but never the first or the last.
pub(super) struct Schedule {
    fps: f64,
    last_frame: u32,
    last_start: u64,
    end: u64,
    /// When the frames so far stop showing.
    now: u64,
}

impl Schedule {
    pub fn new(fps: f64, frames: u32) -> Self {
        let last_frame = frames - 1;
        let end = tick(frames, fps).max(SHORTEST_DELAY * u64::from(frames.min(2)));
        let last_start =
            if frames == 1 { 0 } else { tick(last_frame, fps).clamp(SHORTEST_DELAY, end - SHORTEST_DELAY) };
        Self { fps, last_frame, last_start, end, now: 0 }
    }

    /// The ticks for which frame `index` shows, if it does. Frames must be asked for in order.
    pub fn delay(&mut self, index: u32) -> Option<u16> {
        let until = if index == self.last_frame {
            self.end
        } else {
            let due_to_end = tick(index + 1, self.fps).max(if index == 0 { SHORTEST_DELAY } else { 0 });
            if due_to_end + SHORTEST_DELAY > self.last_start { self.last_start } else { due_to_end }
        };
        let delay = until.checked_sub(self.now).filter(|&delay| delay >= SHORTEST_DELAY)?;
        self.now = until;
        Some(delay as u16)
    }
}

fn tick(frame: u32, fps: f64) -> u64 {
    (f64::from(frame) * 100.0 / fps).round() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rate_keeps_its_length_and_its_ends() {
        for fps in [0.01, 1.0, 12.5, 24.0, 29.97, 30.0, 49.0, 50.0, 51.0, 60.0, 100.0, 144.0, 1000.0] {
            for frames in 1..200 {
                let mut schedule = Schedule::new(fps, frames);
                let delays = Vec::from_iter((0..frames).map(|index| schedule.delay(index)));
                let total: f64 = delays.iter().flatten().map(|&delay| f64::from(delay)).sum();
                let wanted = (100.0 * f64::from(frames) / fps).max(2.0 * f64::from(frames.min(2)));
                assert!((total - wanted).abs() <= 0.5, "{frames} frames at {fps}: {delays:?}");
                assert!(delays[0].is_some() && delays[frames as usize - 1].is_some());
                assert!(delays.iter().flatten().all(|&delay| delay >= 2));
                assert!(fps > 50.0 || delays.iter().all(Option::is_some), "{frames} frames at {fps}: {delays:?}");
            }
        }
    }
}
