//! `terrella reduce`.

use std::path::{Path, PathBuf};

use super::job_arguments::JobArguments;
use clap::ArgGroup;
use terrella::analysis::reduce::{Analysis, Area, Destination, Measure, Measuring, Outputs, Program, Reduce, Source};
use terrella::scene::Input;
use terrella::sphere::Region;
use terrella::storage::{self, Url};
use terrella::{Error, Result};

const EXAMPLES: &str = "Examples:
  terrella reduce --source osm=osm.mbtiles#roads --measure length --group-by type -o tiles.geojson
  terrella reduce --source osm=osm.mbtiles --source tiger=tiger.pmtiles \\
    --map difference.js -o missing.ndjson
  terrella reduce --source 'streets=https://example.com/{z}/{x}/{y}.pbf' --rate 10 \\
    --zoom 14 --area city.geojson --exec 'python3 map.py'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("place").args(["bbox", "area", "tiles", "cover"])))]
#[command(group(ArgGroup::new("program").args(["exec", "map"]).conflicts_with_all(["measure", "where", "group_by"])))]
pub struct Arguments {
    /// A .mbtiles or .pmtiles file, or a URL of PMTiles or with {z}, {x} and {y}. `#A,B` after it keeps only those layers
    // It is parsed later, as clap would quote a wrong value with its token.
    #[arg(long, required = true, value_name = "NAME=PATH_OR_URL", help_heading = "Sources")]
    source: Vec<String>,
    /// Read only these layers, of one source or of all
    #[arg(long, alias = "layer", value_name = "[NAME=]A,B", help_heading = "Sources")]
    layers: Vec<String>,
    /// The most requests a second to one URL or to each, by all workers together
    #[arg(long, alias = "max-rate", value_name = "[NAME=]N", help_heading = "Sources")]
    rate: Vec<String>,
    /// Give the map function a source's tiles undecoded
    #[arg(long, value_name = "NAME", requires = "program", help_heading = "Sources")]
    raw: Vec<String>,
    /// The zoom of the tiles [default: the deepest that all files have]
    #[arg(long, value_name = "Z", help_heading = "Area")]
    zoom: Option<u8>,
    /// The tiles that a box overlaps, in degrees. W > E crosses the dateline
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true, help_heading = "Area")]
    bbox: Option<Region>,
    /// The tiles that a file's points, lines or polygons lie in
    #[arg(long, value_name = "FILE", help_heading = "Area")]
    area: Option<PathBuf>,
    /// The tiles in a list, as lines of `x y z`. Those of other zooms are converted
    #[arg(long, value_name = "FILE|-", help_heading = "Area")]
    tiles: Option<PathBuf>,
    /// The tiles of a source [default: the first that is a file]
    #[arg(long, value_name = "SOURCE", help_heading = "Area")]
    cover: Option<String>,
    /// What to add up [default: all]
    #[arg(long, value_name = "WHAT", value_delimiter = ',', help_heading = "Measuring")]
    measure: Vec<Measure>,
    /// Measure only the features that pass a condition, such as "type = primary"
    #[arg(long = "where", id = "where", value_name = "EXPR", allow_hyphen_values = true, help_heading = "Measuring")]
    filter: Option<String>,
    /// Also add up for each value of a field, or for each `layer` or `source`
    #[arg(long, value_name = "FIELD", help_heading = "Measuring")]
    group_by: Option<String>,
    /// Run a map script of Mapbox's tile-reduce, with Node.js
    #[arg(long, value_name = "SCRIPT", help_heading = "Map function")]
    map: Option<PathBuf>,
    /// Run a shell command as each worker. It reads tiles and prints results, as lines of JSON
    #[arg(long, value_name = "CMD", help_heading = "Map function")]
    exec: Option<String>,
    /// Values for the map function: a script's global.mapOptions, and a command's TERRELLA_MAP_OPTIONS
    #[arg(long, value_name = "JSON", requires = "program", help_heading = "Map function")]
    #[arg(value_parser = |text: &str| text.parse::<serde_json::Value>())]
    map_options: Option<serde_json::Value>,
    /// How long the map function may take over one tile
    #[arg(long, value_name = "SECONDS", default_value_t = 300, help_heading = "Map function")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Where what the map function writes goes [default: -]. With no map function, the same as --results
    #[arg(long, short, value_name = "FILE|-|none", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Where each tile's result goes: a .geojson file, or else lines of JSON [default: - with a map function, else none]
    #[arg(long, value_name = "FILE|-|none", help_heading = "Output")]
    results: Option<PathBuf>,
    /// Show no progress bar
    #[arg(long, short, help_heading = "Output")]
    quiet: bool,
    /// Set aside tiles that are damaged, or that the map function fails on, and go on
    #[arg(long, help_heading = "Job")]
    skip_bad: bool,
    /// Where the record is kept from which the job resumes [default: beside an output file, as FILE.ledger]
    #[arg(long, value_name = "FILE", help_heading = "Job")]
    ledger: Option<PathBuf>,
    /// Start again although the job could be resumed
    #[arg(long, help_heading = "Job")]
    restart: bool,
    #[command(flatten)]
    job: JobArguments,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let program = self.exec.clone().map(Program::Exec).or(self.map.clone().map(Program::Script));
        let mut outputs = self.outputs(program.is_some())?;
        let usual = Reduce::new(self.sources()?);
        let (area, mut runner) = (self.area()?, self.job.runner()?);
        runner.workers = self.job.workers.unwrap_or(usual.runner.workers);
        let (options, Self { zoom, skip_bad, quiet, .. }) = (self.map_options.clone().unwrap_or(usual.options), &self);
        let mut job =
            Reduce { sources: usual.sources, zoom: *zoom, area, options, skip_bad: *skip_bad, quiet: *quiet, runner };
        let measuring = Measuring { measures: self.measure, filter: self.filter, group_by: self.group_by };
        let timeout_seconds = self.timeout;
        let analysis =
            program.map_or(Analysis::Measure(measuring), |program| Analysis::Program { program, timeout_seconds });

        let mut uploads = Vec::new();
        for destination in [&mut outputs.written, &mut outputs.results] {
            if let Destination::File(path) = destination {
                terrella::storage::refuse_to_overwrite(path, job.sources.iter().filter_map(Source::path))?;
                job.runner = job.runner.writing_to(path);
                *path = uploads.push_mut(storage::Destination::new(path, true)?).path().into();
            }
        }
        let report = match job.save(&analysis, &outputs) {
            // A reader that has seen enough, such as `head`, is no error.
            Err(Error::System(cause)) if cause == Outputs::UNREAD => return Ok(()),
            report => report?,
        };
        uploads.iter().try_for_each(storage::Destination::publish)?;
        report.summary.notes.iter().for_each(|note| eprintln!("note: {note}"));
        super::print(serde_json::to_string(&report).map_err(|cause| Error::System(cause.to_string()))?)
    }

    fn sources(&self) -> Result<Vec<Source>> {
        let mut sources = self.source.iter().map(|text| source(text)).collect::<Result<Vec<_>>>()?;
        for text in &self.layers {
            let (chosen, names) = chosen(&mut sources, text)?;
            chosen.iter_mut().for_each(|source| source.layers.extend(list(names)));
        }
        for text in &self.rate {
            let (chosen, rate) = chosen(&mut sources, text)?;
            let rate = rate.parse().map_err(|_| Error::Usage(format!("--rate: `{rate}` is not a number")))?;
            chosen.iter_mut().for_each(|source| source.rate = Some(rate));
        }
        for name in &self.raw {
            let index = Source::find(&sources, name)?;
            sources[index].is_raw = true;
        }
        Ok(sources)
    }

    fn area(&self) -> Result<Option<Area>> {
        Ok(if let Some(path) = &self.area {
            Some(Area::Shapes(Input::from_argument(path)?.read_vector(&Default::default())?.features.into()))
        } else if let Some(path) = &self.tiles {
            Some(Area::open_tiles(path)?)
        } else {
            self.bbox.map(Area::Bbox).or(self.cover.clone().map(Area::Cover))
        })
    }

    fn outputs(&self, has_program: bool) -> Result<Outputs> {
        let area = self.area.as_ref().map(Input::from_argument).transpose()?;
        let inputs = [area.as_ref().and_then(Input::path), self.tiles.as_deref()];
        let destination = |path: Option<&PathBuf>| match path.map(|path| (path, path.to_str())) {
            None => Ok(if has_program { Destination::Stdout } else { Destination::Nowhere }),
            Some((_, Some("-"))) => Ok(Destination::Stdout),
            Some((_, Some("none"))) => Ok(Destination::Nowhere),
            Some((path, _)) => terrella::storage::refuse_to_overwrite(path, inputs.into_iter().flatten())
                .map(|()| Destination::File(path.clone())),
        };
        let (written, results) = match (self.output.as_ref(), self.results.as_ref()) {
            both if has_program => both,
            (Some(_), Some(_)) => {
                return Err(Error::Usage("with no map function, give -o or --results, not both".into()));
            }
            (output, results) => (None, output.or(results)),
        };
        let (written, results) = (destination(written)?, destination(results)?);
        Ok(Outputs { written, results, ledger: self.ledger.clone(), restart: self.restart })
    }
}

/// Reads `[NAME=]PATH_OR_URL[#LAYERS]`. With no name, a file goes by its stem.
fn source(text: &str) -> Result<Source> {
    let is_name = |(name, _): &(&str, &str)| !name.is_empty() && !name.contains(['/', '\\', '?']);
    let (name, place) = text.split_once('=').filter(is_name).map_or((None, text), |(name, place)| (Some(name), place));
    let is_url = Source::is_url(place);
    let (path, layers) = if is_url {
        // An address that is not valid may end in a secret that only looks like a layer.
        (place.parse::<Url>().map(|_| place.into())?, place.split_once('#').map(|(_, layers)| layers.to_owned()))
    } else if let Input::File { path, layer } = Input::from_argument(place)? {
        (path, layer)
    } else {
        (place.into(), None)
    };
    let url = path.to_str().and_then(|text| text.parse::<Url>().ok());
    let stem = url.as_ref().map_or(&*path, |url| Path::new(url.path())).file_stem().filter(|_| !is_url);
    let name = name.map(String::from).or(stem.map(|stem| stem.to_string_lossy().into()));
    let name = name.ok_or_else(|| Error::Usage("a source needs a name, as in --source streets=URL".into()))?;
    Ok(Source::new(name, path)?.with_layers(list(&layers.unwrap_or_default())))
}

fn list(names: &str) -> impl Iterator<Item = String> {
    names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from)
}

/// The sources that `[NAME=]VALUE` is for, and the value.
fn chosen<'a, 'b>(sources: &'a mut [Source], text: &'b str) -> Result<(&'a mut [Source], &'b str)> {
    let Some((name, value)) = text.split_once('=') else { return Ok((sources, text)) };
    let index = Source::find(sources, name)?;
    Ok((&mut sources[index..=index], value))
}
