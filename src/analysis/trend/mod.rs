//! A time series for each pixel of a stack of rasters, and a GeoTIFF of what is made of them.
//!
//! [`Trend::save`] fits a line to each on the GPU. [`Trend::save_with`] calls a function of your own:
//!
//! ```
//! use terrella::analysis::trend::{Options, Series, Trend};
//! use terrella::job::Runner;
//!
//! let folder = tempfile::tempdir().unwrap();
//! let trend = Trend::new(&Options { inputs: vec!["tests/fixtures/raster/stack.tif".into()], ..Options::default() })?;
//! let peak = |series: Series, results: &mut [f32]| {
//!     if let Some((step, value)) = series.observations().max_by(|a, b| a.1.total_cmp(&b.1)) {
//!         results.copy_from_slice(&[value as f32, step.stamp as f32]);
//!     }
//! };
//! trend.save_with(&["peak", "peak_date"], peak, folder.path().join("peaks.tif"), &Runner::default(), |_| {})?;
//! # Ok::<(), terrella::Error>(())
//! ```

pub(crate) mod device;
mod job;
mod line;
mod series;

use std::path::{Path, PathBuf};

use glam::{DAffine2, UVec2};
use serde::{Deserialize, Serialize};

pub(crate) use self::job::Recipe;
use self::job::{Blocks, Kernel};
pub use self::line::BANDS;
use self::line::Line;
pub use self::series::Series;
use super::regions::{Areas, Regions};
use super::stack::Stack;
pub use super::stack::{Dating, Step};
use super::workspace::{Workspace, files_of};
use crate::job::{Progress, Runner};
use crate::query::Filter;
use crate::scene::{Input, Reading};
use crate::sphere::{Edges, Region};
use crate::storage::{self, Destination, absolute, shown};
use crate::{Error, Gpu, Result};

const MOST_BANDS: usize = 256;

/// What to read. Whatever is `None` is as the files say.
#[derive(clap::Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[group(id = "trend-options")]
pub struct Options {
    /// Dated files of one grid, a file whose bands are steps, or NetCDF as FILE#VARIABLE
    #[arg(required = true, value_name = "STACK")]
    pub inputs: Vec<PathBuf>,
    /// Leave out the pixels whose centres are outside these polygons
    #[arg(long, value_name = "REGIONS", conflicts_with = "bbox")]
    pub within: Option<PathBuf>,
    /// Take only the polygons that pass a condition, such as "name = Peru"
    #[arg(long = "where", id = "where", value_name = "EXPR", allow_hyphen_values = true, requires = "within")]
    pub r#where: Option<Filter>,
    /// Leave out the pixels whose centres are outside a box, in degrees. W > E crosses the dateline
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true)]
    pub bbox: Option<Region>,
    /// The band to take from each file, or the level of a NetCDF variable, from 1
    #[arg(long, value_name = "N", help_heading = "Reading")]
    pub band: Option<usize>,
    /// A value that means no data, as well as the files' own
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = "Reading")]
    pub nodata: Option<f64>,
    /// The stack's coordinate system, in place of any it names: EPSG:n, a PROJ string or WKT
    #[arg(long, help_heading = "Reading")]
    pub crs: Option<String>,
    /// The same for the polygons
    #[arg(long, value_name = "CRS", help_heading = "Reading", requires = "within")]
    pub within_crs: Option<String>,
    /// How the polygons' edges run between coordinates, if not as their file says
    #[arg(long, help_heading = "Reading", requires = "within")]
    pub edges: Option<Edges>,
    /// The dates of the steps.
    #[command(flatten)]
    pub dating: Dating,
}

/// A stack, opened and dated.
pub struct Trend {
    options: Options,
    stack: Stack,
    transform: DAffine2,
    within: Option<Regions>,
    notes: Vec<String>,
}

impl Options {
    fn files(&self) -> Vec<PathBuf> {
        files_of(self.inputs.iter().chain(&self.within))
    }

    /// Adds what a user should know of the polygons to `notes`.
    fn regions(&self, notes: &mut Vec<String>) -> Result<Option<Regions>> {
        let path = match (&self.within, self.bbox) {
            (Some(path), None) => path,
            (None, bbox) if self.r#where.is_none() => {
                return Ok(bbox.map(|bbox| Regions::new(&Areas::of_box(bbox), |_| Some(0))));
            }
            _ => return Err(Error::Usage("give either --bbox, or --within and perhaps --where".into())),
        };
        let reading = Reading { crs: self.within_crs.clone(), edges: self.edges, ..Reading::default() };
        let mut areas = Areas::read(&Input::from_argument(path)?, &reading)?;
        let passing = self.r#where.as_ref().map(|filter| filter.rows(&areas.features.table)).transpose()?;
        if passing.as_ref().is_some_and(|passing| !passing.contains(&true)) {
            return Err(Error::Usage(format!("--where: no feature of {} passes", shown(path).display())));
        }
        notes.append(&mut areas.notes);
        Ok(Some(Regions::new(&areas, |row| passing.as_ref().is_none_or(|passing| passing[row]).then_some(0))))
    }
}

impl Trend {
    /// Reads the files' headers and the regions, but no pixels.
    pub fn new(options: &Options) -> Result<Self> {
        let (mut options, mut notes) = (options.clone(), Vec::new());
        options.dating.settle()?;
        options.nodata.take_if(|value| !value.is_finite());
        let Options { band, nodata, .. } = options;
        let reading = Reading { band, nodata, crs: options.crs.clone(), ..Reading::default() };
        let stack = Stack::open(&options.inputs, &reading, &options.dating)?;
        if stack.steps.last().is_none_or(|last| last.time == 0.0) {
            let path = shown(stack.grid().path()).display().to_string();
            return Err(Error::Usage(format!("{path}: a trend needs steps at two or more times, and this has one")));
        }
        let transform = stack.grid().transform().ok_or_else(|| {
            Error::file(
                stack.grid().path(),
                "its rows or columns are too unevenly spaced for a GeoTIFF; regrid it first",
            )
        })?;
        let within = options.regions(&mut notes)?;
        let holds_some = |regions: &Regions, block| {
            let mut holds = false;
            regions.divide(stack.grid(), stack.block(block), &mut |_, zones| holds |= !zones.is_empty());
            holds
        };
        if within.as_ref().is_some_and(|regions| !(0..stack.blocks()).any(|block| holds_some(regions, block))) {
            let path = shown(stack.grid().path()).display().to_string();
            return Err(Error::Usage(format!("{path}: none of its pixels is in the region; check --within or --bbox")));
        }
        options.inputs.iter_mut().chain(&mut options.within).for_each(|path| *path = absolute(path));
        Ok(Self { options, stack, transform, within, notes })
    }

    /// Columns and rows of pixels.
    pub fn size(&self) -> UVec2 {
        self.stack.grid().size()
    }

    /// From the earliest.
    pub fn steps(&self) -> &[Step] {
        &self.stack.steps
    }

    /// What a user should know of how the inputs were read.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// An error if a path is not that of a GeoTIFF.
    pub fn check(path: &Path) -> Result<()> {
        match storage::extension(path).as_str() {
            _ if path.is_dir() => Err(Error::file(path, "this is a folder; give the name of a file")),
            "tif" | "tiff" => Ok(()),
            _ => Err(Error::Usage(format!("{}: trends are written as GeoTIFF; end the name in .tif", path.display()))),
        }
    }

    /// Writes [`BANDS`] as a GeoTIFF, or resumes that. `watch` is called many times a second.
    pub fn save(
        &self,
        gpu: &Gpu,
        path: impl AsRef<Path>,
        runner: &Runner,
        watch: impl FnMut(&[Progress]),
    ) -> Result<()> {
        self.write(&Line::new(&self.stack, gpu), true, path.as_ref(), runner, watch)
    }

    /// Writes what a function makes of each series. It is given a NaN to replace for each of `bands`.
    ///
    /// It is called on many threads of this machine, in no order, and again for the pixels of a task that is retried.
    /// An earlier run is never resumed, as its function may have been another.
    pub fn save_with(
        &self,
        bands: &[&str],
        function: impl Fn(Series, &mut [f32]) + Sync,
        path: impl AsRef<Path>,
        runner: &Runner,
        watch: impl FnMut(&[Progress]),
    ) -> Result<()> {
        if !(1..=MOST_BANDS).contains(&bands.len()) {
            return Err(Error::Usage(format!("name 1 to {MOST_BANDS} bands, not {}", bands.len())));
        }
        let own = series::Own { stack: &self.stack, bands, function: &function, most_values: series::MOST_VALUES };
        self.write(&own, false, path.as_ref(), runner, watch)
    }

    fn write(
        &self,
        kernel: &dyn Kernel,
        has_recipe: bool,
        path: &Path,
        runner: &Runner,
        watch: impl FnMut(&[Progress]),
    ) -> Result<()> {
        Self::check(path)?;
        let (files, runner) = (self.options.files(), &runner.writing_to(path));
        storage::refuse_to_overwrite(path, files.iter().map(PathBuf::as_path))?;
        let destination = Destination::new(path, true)?;
        let path = destination.path();
        let mut workspace = Workspace::open(Some(path), &self.options, files, runner)?;
        let recipe = has_recipe.then(|| Recipe { options: self.options.clone(), parts: workspace.parts.clone() });
        if !has_recipe {
            workspace.never_resume();
        }
        let job = Blocks::new(self, kernel, workspace.parts.clone());
        let lengths = workspace.complete(recipe.as_ref(), &job, runner, watch)?;
        job.write(path, lengths, &runner.stop).map(|()| workspace.finish())?;
        destination.publish()
    }
}
