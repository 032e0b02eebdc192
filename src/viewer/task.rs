//! Work that is done off the window's thread.

use std::thread::JoinHandle;
use std::time::Instant;

use crate::{Error, Result};

/// A thread at work, and what to tell the user meanwhile.
pub struct Task<T> {
    title: String,
    started: Instant,
    thread: std::io::Result<JoinHandle<Result<T>>>,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(title: String, work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self { title, started: Instant::now(), thread: std::thread::Builder::new().spawn(work) }
    }

    /// What is being done, and the seconds that it has taken.
    pub fn progress(&self) -> (&str, f64) {
        (&self.title, self.started.elapsed().as_secs_f64())
    }

    pub fn is_finished(&self) -> bool {
        self.thread.as_ref().map_or(true, JoinHandle::is_finished)
    }

    /// Waits for it.
    pub fn finish(self) -> Result<T> {
        let thread = self.thread.map_err(|cause| Error::System(format!("{} could not start: {cause}", self.title)))?;
        thread.join().unwrap_or_else(|_| Err(Error::System(format!("{} failed unexpectedly", self.title))))
    }
}
