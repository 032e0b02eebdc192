//! An image file for each frame.

use std::path::{Path, PathBuf};

use glam::UVec2;

use super::{Encoder, MovieOptions};
use crate::error::{Error, Result};
use crate::export::{Still, StillOptions};
use crate::storage::folder_of;

/// A file name with `%d` or `%0Nd` in it.
pub(super) struct Pattern {
    target: PathBuf,
    prefix: String,
    digits: usize,
    suffix: String,
}

impl Pattern {
    pub fn parse(target: &Path) -> Option<Self> {
        let name = target.file_name()?.to_str()?;
        name.match_indices('%').find_map(|(percent, _)| {
            let (width, suffix) = name[percent + 1..].split_once('d')?;
            let digits = if width.is_empty() { 0 } else { width.parse::<u8>().ok()?.into() };
            Some(Self { target: target.to_owned(), prefix: name[..percent].into(), digits, suffix: suffix.into() })
        })
    }

    pub fn path(&self, index: u32) -> PathBuf {
        let Self { target, prefix, digits, suffix } = self;
        target.with_file_name(format!("{prefix}{index:0digits$}{suffix}"))
    }
}

pub(super) struct Numbered {
    pattern: Pattern,
    size: UVec2,
    options: StillOptions,
}

impl Numbered {
    pub fn create(target: &Path, size: UVec2, options: &MovieOptions) -> Result<Self> {
        let pattern = Pattern::parse(target)
            .ok_or_else(|| Error::Usage(format!("{}: put %04d in the file name", target.display())))?;
        Still::check(target)?;
        // Whatever reads the frames would take it for the next one, and it is not ours to remove.
        let beyond = pattern.path(options.frames);
        if beyond.exists() {
            let cause = "it would follow the last frame of this animation; remove the older frames or write elsewhere";
            return Err(Error::file(&beyond, cause));
        }
        let folder = folder_of(target);
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::file(folder, format!("cannot create this folder ({cause}); choose another")))?;
        let options = StillOptions { opaque: options.opaque, ..Default::default() };
        // A trial start finds an unwritable folder or too large a size before any frame is drawn.
        Still::create(&pattern.path(0), size, &options)?;
        Ok(Self { pattern, size, options })
    }
}

impl Encoder for Numbered {
    fn write(&mut self, index: u32, rgba: &[u8]) -> Result<()> {
        let mut still = Still::create(&self.pattern.path(index), self.size, &self.options)?;
        still.write_rows(rgba)?;
        still.finish()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_file_name_is_a_pattern() {
        let twelfth = |target: &str| Pattern::parse(Path::new(target)).map(|pattern| pattern.path(12));
        assert_eq!(twelfth("%d/a-%04d.png"), Some("%d/a-0012.png".into()));
        assert_eq!(twelfth("50% land %d.png"), Some("50% land 12.png".into()));
        assert_eq!(twelfth("%04d/map.png"), None);
    }
}
