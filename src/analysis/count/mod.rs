//! Counts points, or sums a raster's values, by region or by tile, and by period.
//!
//! ```
//! use terrella::analysis::count::{Count, Options};
//! use terrella::job::Runner;
//! use terrella::source::Value;
//!
//! let (inputs, by) = (vec!["builtin:cities".into()], Some("builtin:countries".into()));
//! let count = Count::new(&Options { inputs, by, key: Some("name".into()), ..Options::default() })?;
//! let mut in_peru = None;
//! count.run(&Runner::default(), |_| {})?.rows(|row| {
//!     in_peru = in_peru.or(row[1].as_number().filter(|_| row[0] == Value::Text("Peru")));
//!     Ok(())
//! })?;
//! assert!(in_peru >= Some(1.0));
//! # Ok::<(), terrella::Error>(())
//! ```

mod counts;
mod csv;
mod geojson;
mod groups;
mod job;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod pixels;
mod points;
mod runs;
mod squares;
mod vector_tiles;

use std::path::{Path, PathBuf};

pub use self::counts::Counts;
use self::groups::Groups;
pub(crate) use self::job::Recipe;
use self::job::{Counting, Omitted};
pub use self::options::Options;
use self::pixels::Pixels;
use self::points::Points;
pub use super::stack::Dating;
use super::workspace::Workspace;
use crate::error::InFile;
use crate::job::{Progress, Runner};
pub use crate::query::Period;
use crate::scene::Input;
use crate::storage::{self, Destination, WholeFile, absolute};
use crate::tile::Zooms;
use crate::{Error, Result};

const CELLS: u32 = 16;

/// Inputs that are open and ready to be counted.
pub struct Count {
    options: Options,
    inputs: Inputs,
    /// The note on inputs that were named twice.
    repeats: Option<String>,
}

/// One of the two is empty.
struct Inputs {
    points: Vec<Points>,
    rasters: Vec<Pixels>,
}

#[derive(Clone, Copy)]
enum Format {
    Csv,
    #[cfg(feature = "parquet")]
    Parquet,
    GeoJson,
    VectorTiles(Zooms),
}

impl Count {
    /// Checks the options, and reads the inputs' headers.
    pub fn new(options: &Options) -> Result<Self> {
        let mut options = options.clone();
        options.dating.settle()?;
        options.nodata.take_if(|value| !value.is_finite());
        let inputs = options.inputs.iter().map(Input::from_argument).collect::<Result<Vec<_>>>()?;
        let mut named: Vec<_> = std::mem::take(&mut options.inputs).into_iter().zip(inputs).collect();
        let inputs: Vec<_>;
        let repeats = Input::remove_repeats(&mut named, |(_, input)| input.clone());
        (options.inputs, inputs) = named.into_iter().unzip();
        let kinds = inputs.iter().map(Input::is_raster).collect::<Result<Vec<_>>>()?;
        let are_rasters = *kinds.first().ok_or_else(|| Error::Usage("name the points or rasters to count".into()))?;
        if kinds.contains(&!are_rasters) {
            return Err(Error::Usage(
                "the inputs are points and rasters together; a raster of zones goes after --by".into(),
            ));
        }
        options.check(are_rasters)?;
        let (mut points, mut rasters) = (Vec::new(), Vec::new());
        match are_rasters {
            true => rasters = Pixels::open(&options)?,
            false => points = Points::open_all(inputs, &options)?,
        }
        options.inputs.iter_mut().chain(&mut options.by).for_each(|path| *path = absolute(path));
        Ok(Self { options, inputs: Inputs { points, rasters }, repeats })
    }

    /// Counts in a temporary folder. `watch` is called many times a second.
    pub fn run(&self, runner: &Runner, watch: impl FnMut(&[Progress])) -> Result<Counts> {
        self.count(None, Groups::new(&self.options, 0)?, 0, runner, watch)
    }

    /// Counts, or resumes that, and writes the format that the path names. It gives [`Counts::notes`].
    ///
    /// That is `.csv`, `.parquet` or `.geojson`; or by tile, vector tiles as `.pmtiles`, `.mbtiles` or a folder.
    pub fn save(&self, path: impl AsRef<Path>, runner: &Runner, watch: impl FnMut(&[Progress])) -> Result<Vec<String>> {
        let (path, options) = (path.as_ref(), &self.options);
        let (format, mut detail) = (Format::of(path, options.zoom)?, 0);
        let (files, runner) = (options.files(), &runner.writing_to(path));
        storage::refuse_to_overwrite(path, files.iter().map(PathBuf::as_path))?;
        let destination = Destination::new(path, options.force || !matches!(format, Format::VectorTiles(_)))?;
        let path = destination.path();
        if let Format::VectorTiles(zooms) = format {
            vector_tiles::check(path, zooms, &Vec::from_iter(files.iter().map(PathBuf::as_path)), options.force)?;
            detail = options.cells.unwrap_or(CELLS).ilog2() as u8;
        }
        let groups = Groups::new(options, detail)?;
        if matches!(format, Format::GeoJson) && matches!(groups, Groups::All | Groups::Zones(_)) {
            return Err(Error::Usage("only polygons and tiles have shapes for GeoJSON; write a .csv file".into()));
        }
        let counts = self.count(Some(path), groups, detail, runner, watch)?;
        let whole = |write: &dyn Fn(&mut WholeFile) -> Result<()>| {
            let mut output = WholeFile::create(path)?;
            write(&mut output).and_then(|()| output.commit())
        };
        match format {
            Format::Csv => whole(&|output| counts.write_csv(output.file()).in_file(path)),
            #[cfg(feature = "parquet")]
            Format::Parquet => whole(&|output| parquet::write(&counts, output.file(), path)),
            Format::GeoJson => whole(&|output| geojson::write(&counts, output.file(), path)),
            Format::VectorTiles(zooms) => vector_tiles::write(&counts, path, zooms, detail),
        }?;
        counts.workspace.finish();
        destination.publish_over(&|name| crate::tile::store::tile_named(name).is_some()).map(|()| counts.notes)
    }

    fn count(
        &self,
        output: Option<&Path>,
        groups: Groups,
        detail: u8,
        runner: &Runner,
        watch: impl FnMut(&[Progress]),
    ) -> Result<Counts> {
        let options = self.options.clone();
        if options.cells.is_some_and(|cells| cells != 1 << detail) {
            return Err(Error::Usage("--cells divides vector tiles; for a finer table, give a deeper --zoom".into()));
        }
        if runner.cluster.is_some() && !self.inputs.points.iter().all(Points::is_lasting) {
            return Err(Error::Usage("workers cannot read this machine's pipe; save it as a file first".into()));
        }
        let columns = counts::columns(&options, &groups, !self.inputs.rasters.is_empty())?;
        let mut workspace = Workspace::open(output, &options, options.files(), runner)?;
        let recipe = Recipe { options, detail, parts: workspace.parts.clone() };
        let job = Counting { count: self, groups: &groups, parts: &recipe.parts };
        let receipts = workspace.complete(Some(&recipe), &job, runner, watch)?;
        let mut notes = if let Groups::Regions(named) = &groups { named.areas.notes.clone() } else { Vec::new() };
        notes.extend(self.repeats.clone());
        notes.extend(Omitted::notes(&Vec::from_iter(receipts.into_iter().map(|(omitted, _)| omitted))));
        let mut counts =
            Counts { options: recipe.options, groups, workspace, notes, stop: runner.stop.clone(), columns };
        counts.settle_type_of_zones().map(|()| counts)
    }
}

impl Format {
    fn of(path: &Path, zooms: Option<Zooms>) -> Result<Self> {
        let cause = match (storage::extension(path).as_str(), zooms) {
            (_, Some(zooms)) if path.is_dir() => return Ok(Self::VectorTiles(zooms)),
            (_, None) if path.is_dir() => "this is a folder; give the name of a file",
            ("csv", _) => return Ok(Self::Csv),
            #[cfg(feature = "parquet")]
            ("parquet", _) => return Ok(Self::Parquet),
            #[cfg(not(feature = "parquet"))]
            ("parquet", _) => "this build cannot write Parquet; build with the feature `parquet`",
            ("geojson" | "json", _) => return Ok(Self::GeoJson),
            ("pmtiles" | "mbtiles" | "", Some(zooms)) => return Ok(Self::VectorTiles(zooms)),
            _ => "counts go to a .csv, .parquet or .geojson file; or with --zoom, to .pmtiles, .mbtiles or a folder",
        };
        Err(Error::Usage(format!("{}: {cause}", path.display())))
    }
}
