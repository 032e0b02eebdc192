//! `terrella count`.

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use terrella::Result;
use terrella::analysis::count::{Count, Options};

use super::job_arguments::{JobArguments, watch};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .csv, .parquet or .geojson file; or with --zoom, vector tiles as .pmtiles, .mbtiles or a folder
    /// [default: CSV on standard output]
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print progress each second, as lines of JSON
    #[arg(long, requires = "output")]
    json: bool,
    #[command(flatten)]
    job: JobArguments,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let (count, runner) = (Count::new(&self.options)?, self.job.runner()?);
        let notes = match self.output.filter(|path| path != Path::new("-")) {
            Some(path) => count.save(path, &runner, watch(self.json))?,
            None => {
                let counts = count.run(&runner, watch(false))?;
                super::written(counts.write_csv(BufWriter::new(std::io::stdout().lock())))?;
                counts.notes().to_vec()
            }
        };
        notes.iter().for_each(|note| eprintln!("note: {note}"));
        Ok(())
    }
}
