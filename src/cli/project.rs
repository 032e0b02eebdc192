//! `terrella project`.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Write};

use glam::DVec2;
use rayon::prelude::*;
use terrella::{Center, Error, Mapping, Projection, Result};

/// Lines converted at once.
const BATCH: usize = 16384;

#[derive(clap::Args)]
#[command(
    after_help = "Lines come from standard input. A place that is hidden, or a position off the map, gives `nan nan`."
)]
pub struct Arguments {
    /// A name (equal-earth, globe), PROJ's name (eqearth), a PROJ string or EPSG:n
    #[arg(long, short, default_value_t)]
    projection: Projection,
    /// Turn the globe to put this place in the middle
    #[arg(long, value_name = "LON[,LAT[,ROLL]]", allow_hyphen_values = true)]
    center: Option<Center>,
    /// Convert `x y` to `lon lat`
    #[arg(long)]
    inverse: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mapping = Mapping::in_metres(&self.projection, self.center.unwrap_or_default());
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(std::io::stdin());
        let mut input = BufReader::with_capacity(1 << 20, decoded);
        let mut done = 0;
        loop {
            // A batch ends where the input pauses, so that someone typing gets each answer at once.
            let mut lines = Vec::new();
            while lines.is_empty() || (lines.len() < BATCH && !input.buffer().is_empty()) {
                let Some(line) = (&mut input).lines().next() else { break };
                lines.push(line.map_err(|cause| fault(done + lines.len(), cause))?);
            }
            let converted = lines.par_chunks(256).enumerate().map(|(chunk, lines)| {
                lines.iter().enumerate().try_fold(String::new(), |mut text, (index, line)| {
                    self.convert(&mapping, line, &mut text)
                        .map(|()| text)
                        .map_err(|cause| fault(done + 256 * chunk + index, cause))
                })
            });
            let text = converted.collect::<Vec<_>>().into_iter().collect::<Result<String>>()?;
            let outcome = std::io::stdout().write_all(text.as_bytes());
            if lines.is_empty() || outcome.is_err() {
                return super::written(outcome);
            }
            done += lines.len();
        }
    }

    fn convert(&self, mapping: &Mapping, line: &str, text: &mut String) -> Result<(), String> {
        let mut words = line.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        let (result, digits) = match [words.next(), words.next(), words.next()].map(|word| word.map(str::parse::<f64>))
        {
            _ if line.trim().is_empty() || line.trim_start().starts_with('#') => return Ok(()),
            [Some(Ok(x)), Some(Ok(y)), None] if self.inverse => (mapping.unproject(DVec2::new(x, y)), 9),
            [Some(Ok(_)), Some(Ok(lat)), None] if lat.abs() > 90.0 => {
                return Err(format!("a latitude cannot be {lat}; longitude comes first"));
            }
            [Some(Ok(lon)), Some(Ok(lat)), None] => {
                // A tenth of a millimetre, whether the unit is a metre or a degree.
                let digits = 4 + self.projection.metres_per_unit().log10().round().clamp(0.0, 8.0) as usize;
                (mapping.project(DVec2::new(lon, lat)), digits)
            }
            _ => return Err(format!("expected two numbers, not `{}`", line.chars().take(80).collect::<String>())),
        };
        // Adding zero turns a rounded -0 into 0.
        let tidy = |value: f64| (value * 10_f64.powi(digits as i32)).round() / 10_f64.powi(digits as i32) + 0.0;
        match result.map(|result| result.map(tidy)) {
            Some(DVec2 { x, y }) => writeln!(text, "{x:.digits$} {y:.digits$}"),
            None => writeln!(text, "nan nan"),
        }
        .map_err(|cause| cause.to_string())
    }
}

fn fault(line: usize, cause: impl std::fmt::Display) -> Error {
    Error::File { path: "standard input".into(), cause: format!("line {}: {cause}", line + 1) }
}
