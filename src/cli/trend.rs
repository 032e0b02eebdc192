//! `terrella trend`.

use std::path::PathBuf;

use terrella::analysis::trend::{Options, Trend};
use terrella::{AdapterChoice, Gpu, Result};

use super::job_arguments::{JobArguments, watch};

#[derive(clap::Args)]
pub struct Arguments {
    /// A GeoTIFF, whose bands are slope, intercept, t, count, drop and drop_date
    #[arg(long, short, value_name = "FILE.tif")]
    output: PathBuf,
    /// Print progress each second, as lines of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: JobArguments,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn run(self, adapter: &AdapterChoice) -> Result<()> {
        Trend::check(&self.output)?;
        let trend = Trend::new(&self.options)?;
        trend.notes().iter().for_each(|note| eprintln!("note: {note}"));
        trend.save(&Gpu::new(adapter)?, &self.output, &self.job.runner()?, watch(self.json))
    }
}
