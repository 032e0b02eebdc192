//! What is counted, and by what.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Dating;
use crate::analysis::workspace::files_of;
use crate::query::{Filter, Period};
use crate::scene::Reading;
use crate::sphere::Edges;
use crate::tile::Zooms;
use crate::{Error, Result};

const DEEPEST_ZOOM: u8 = 23;
const MOST_CELLS: u32 = 256;

/// What to count. With neither `by` nor `zoom`, all is one group.
#[derive(clap::Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[group(id = "count-options")]
pub struct Options {
    /// Files of points; or rasters, whose pixels are counted and whose values are summed
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Polygons, such as builtin:countries, or a raster whose values are zones
    #[arg(long, value_name = "REGIONS", conflicts_with = "zoom")]
    pub by: Option<PathBuf>,
    /// The field that names a region. Features with the same name are one region [default: each feature, by number]
    #[arg(long, value_name = "FIELD", requires = "by")]
    pub key: Option<String>,
    /// Count by Web Mercator tile, at these zoom levels or this one
    #[arg(long, value_name = "A-B")]
    pub zoom: Option<Zooms>,
    /// Count each period apart. Weeks begin on Monday, and days at midnight UTC
    #[arg(long, ignore_case = true)]
    pub period: Option<Period>,
    /// The field that dates the points, or the time step to take from a NetCDF variable
    #[arg(long, value_name = "FIELD|DATE")]
    pub time: Option<String>,
    /// Count only what passes a condition, such as "confidence >= 80". A pixel's field is `value`
    #[arg(long = "where", id = "where", value_name = "EXPR", allow_hyphen_values = true)]
    pub r#where: Option<Filter>,
    /// The squares along each side of a vector tile: a power of two, up to 256 [default: 16]
    #[arg(long, value_name = "N", requires = "zoom")]
    pub cells: Option<u32>,
    /// Replace tiles that are already there
    #[arg(long)]
    #[serde(skip)]
    pub force: bool,
    /// The inputs' coordinate system, in place of any they name: EPSG:n, a PROJ string or WKT
    #[arg(long, help_heading = "Reading")]
    pub crs: Option<String>,
    /// The column of longitudes or eastings in a table
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    pub lon: Option<String>,
    /// The column of latitudes or northings in a table
    #[arg(long, value_name = "COLUMN", help_heading = "Reading")]
    pub lat: Option<String>,
    /// Set damaged records aside, and say so, rather than stop
    #[arg(long, help_heading = "Reading")]
    pub skip_bad: bool,
    /// The band of a raster to take, from 1
    #[arg(long, value_name = "N", help_heading = "Reading")]
    pub band: Option<usize>,
    /// A value of a raster that means no data, as well as the file's own
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = "Reading")]
    pub nodata: Option<f64>,
    /// The regions' coordinate system, in place of any they name
    #[arg(long, value_name = "CRS", help_heading = "Reading", requires = "by")]
    pub by_crs: Option<String>,
    /// The band that holds the zones, from 1
    #[arg(long, value_name = "N", help_heading = "Reading", requires = "by")]
    pub by_band: Option<usize>,
    /// How the regions' edges run between coordinates, if not as their file says
    #[arg(long, help_heading = "Reading", requires = "by")]
    pub edges: Option<Edges>,
    /// The dates of a stack's steps, for `period`.
    #[command(flatten)]
    pub dating: Dating,
}

impl Options {
    /// An error if they do not suit each other, or inputs of this kind.
    pub(super) fn check(&self, are_rasters: bool) -> Result<()> {
        let is_dated = self.dating != Dating::default();
        let cause = if self.by.is_some() && self.zoom.is_some() {
            "give either --by or --zoom".into()
        } else if let Some(zooms) = self.zoom.filter(|at| at.deepest > DEEPEST_ZOOM || at.shallowest > at.deepest) {
            format!("tiles are counted at zooms 0-{DEEPEST_ZOOM}, not {zooms}")
        } else if let Some(cells) = self.cells.filter(|cells| !cells.is_power_of_two() || *cells > MOST_CELLS) {
            format!("--cells is {cells}; give a power of two from 1 to {MOST_CELLS}")
        } else if !are_rasters && self.time.is_some() != self.period.is_some() {
            "to count points by period give both --time FIELD and --period day, week, month or year".into()
        } else if !are_rasters && (is_dated || self.band.is_some() || self.nodata.is_some()) {
            "--band, --nodata, --dates and --start are for rasters, and the inputs are points".into()
        } else if is_dated && self.period.is_none() {
            "the dates of rasters are used only with --period; add that".into()
        } else {
            return Ok(());
        };
        Err(Error::Usage(cause))
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        files_of(self.inputs.iter().chain(&self.by))
    }

    pub(super) fn reading(&self) -> Reading {
        let Self { crs, lon, lat, time, band, nodata, skip_bad, .. } = self.clone();
        Reading { crs, lon, lat, time, band, nodata, skip_bad: Some(skip_bad), ..Reading::default() }
    }

    pub(super) fn reading_of_regions(&self) -> Reading {
        let Self { by_crs: crs, by_band: band, edges, skip_bad, .. } = self.clone();
        Reading { crs, band, edges, skip_bad: Some(skip_bad), ..Reading::default() }
    }
}
