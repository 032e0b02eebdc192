//! `terrella diff`.

use std::path::PathBuf;

use terrella::export::{Still, Tolerance, compare_files};
use terrella::storage::refuse_to_overwrite;
use terrella::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// The image that is right
    expected: PathBuf,
    /// The image to check
    actual: PathBuf,
    /// How far a channel may differ, from 0 to 255, in a pixel that still counts as the same
    #[arg(long, default_value_t = 8)]
    tolerance: u8,
    /// How many pixels may differ by more
    #[arg(long, default_value_t = 0, value_name = "N")]
    max_pixels: u64,
    /// Where to put the picture of the difference, if there is one [default: ACTUAL with the extension .diff.png]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let output = self.output.unwrap_or_else(|| self.actual.with_extension("diff.png"));
        Still::check(&output)?;
        refuse_to_overwrite(&output, [&*self.expected, &*self.actual])?;
        let comparison = compare_files(
            &self.expected,
            &self.actual,
            Tolerance { channel: self.tolerance, pixels: self.max_pixels },
        )?;
        if comparison.matches {
            return super::print(comparison);
        }
        comparison.save_picture(&output)?;
        Err(Error::File { path: self.actual, cause: format!("{comparison}; see {}", output.display()) })
    }
}
