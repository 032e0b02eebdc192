//! Notices when scene files are saved.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// How often files are looked at. Looking, unlike a notification, works however an editor saves and on any disk.
pub const WATCH_PERIOD: Duration = Duration::from_millis(200);

type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub struct Watch {
    paths: Vec<PathBuf>,
    /// When they were last read.
    read: Vec<Stamp>,
    /// When they were last looked at.
    seen: Vec<Stamp>,
}

impl Watch {
    /// Call this before reading the files.
    pub fn new(paths: Vec<PathBuf>) -> Self {
        let read = stamps(&paths);
        Self { paths, seen: read.clone(), read }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// True once for each change, when it has stood for one look, so that a file is not read half written.
    pub fn has_changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.seen, stamps(&self.paths));
        let has_changed = self.seen == before && self.seen != self.read;
        if has_changed {
            self.read = before;
        }
        has_changed
    }
}

fn stamps(paths: &[PathBuf]) -> Vec<Stamp> {
    let stamp = |path: &PathBuf| path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
    paths.iter().map(stamp).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_is_reported_once_and_only_when_it_is_complete() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("scene.toml");
        std::fs::write(&path, "zoom = 2").unwrap();
        let mut watch = Watch::new(vec![path.clone()]);
        assert!(!watch.has_changed());
        for text in ["", "zoom = 30"] {
            std::fs::write(&path, text).unwrap();
            assert!(!watch.has_changed());
        }
        assert!(watch.has_changed());
        assert!(!watch.has_changed());
    }
}
