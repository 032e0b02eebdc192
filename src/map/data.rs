//! Reads inputs with the reader that suits them.

use std::path::Path;
use std::sync::Arc;

use crate::error::InFile;
use crate::mesh::Mesh;
use crate::scene::{Builtin, Input, Reading};
use crate::source::raster::{self, Raster};
use crate::source::tiles;
use crate::source::vector::{self, Vector};
use crate::sphere::{Edges, Region};
use crate::{Error, Result};

const EARTH: &[u8] = include_bytes!("../../assets/earth.jpg");
const COUNTRIES: &[u8] = include_bytes!("../../assets/countries.topojson");
const CITIES: &[u8] = include_bytes!("../../assets/cities.geojson");
/// Damaged records that are named; the rest are counted.
const MOST_NAMED: usize = 5;

/// What an input holds.
#[derive(Clone)]
pub enum Data {
    /// Points, lines and areas.
    Vector(Arc<VectorData>),
    /// An image or a grid.
    Raster(Arc<dyn Raster>),
}

/// Features as they were read, and as they are drawn.
pub struct VectorData {
    /// As read.
    pub vector: Vector,
    /// How its edges were taken to run.
    pub edges: Edges,
    /// As drawn.
    pub mesh: Arc<Mesh>,
    region: Option<Region>,
}

impl Data {
    /// What it spans, unless it is empty.
    pub fn region(&self) -> Option<Region> {
        match self {
            Self::Vector(data) => data.region,
            Self::Raster(raster) => {
                let [west, south, east, north] = raster.bounds();
                Some(Region { west, south, east, north })
            }
        }
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let Self::Vector(data) = self else { return Vec::new() };
        let rejected = &data.vector.rejected;
        let mut notes: Vec<_> = rejected.iter().take(MOST_NAMED).map(|record| format!("set aside {record}")).collect();
        if rejected.len() > MOST_NAMED {
            notes.push(format!("set aside {} damaged records in all", rejected.len()));
        }
        if data.mesh.ambiguous_boxes > 0 {
            let reading = if data.vector.features.winding.is_some() { "by its winding" } else { "the short way round" };
            notes.push(format!("a box over 180° wide could run either way round the globe, and was read {reading}; --edges planar takes it as written"));
        }
        notes
    }
}

impl Input {
    /// Whether it is an image or a grid, rather than features.
    pub fn is_raster(&self) -> Result<bool> {
        let Self::File { path, .. } = self else { return Ok(*self == Self::Builtin(Builtin::Earth)) };
        if path != Path::new("-") && path.metadata().in_file(path)?.is_dir() {
            return Err(Error::file(path, "it is a folder; name the files in it"));
        }
        if tiles::reads(path) {
            return tiles::holds_vectors(path).map(|holds_vectors| !holds_vectors);
        }
        if !raster::reads(path) && !vector::reads(path) {
            let known = [vector::EXTENSIONS, raster::EXTENSIONS].concat().join(", ");
            return Err(Error::file(path, format!("its extension is none of those that can be read: {known}")));
        }
        Ok(raster::reads(path))
    }

    /// Reads its features.
    pub fn read_vector(&self, reading: &Reading) -> Result<Vector> {
        let name = self.to_string();
        let layer = |name: &str| vector::Options { layer: Some(name.into()), ..Default::default() };
        match self {
            Self::Builtin(Builtin::Land) => vector::read_topojson(name.as_ref(), COUNTRIES, &layer("land")),
            Self::Builtin(Builtin::Countries) => vector::read_topojson(name.as_ref(), COUNTRIES, &layer("countries")),
            Self::Builtin(Builtin::Cities) => vector::read_geojson(name.as_ref(), CITIES, &Default::default()),
            Self::Builtin(Builtin::Earth) => Err(Error::file(name, "it is an image, and has no features")),
            Self::File { path, layer } if tiles::reads(path) => tiles::read_features(path, layer.as_deref()),
            Self::File { path, layer } => {
                let Reading { crs, lon, lat, skip_bad, .. } = reading.clone();
                vector::read(
                    path,
                    &vector::Options { layer: layer.clone(), crs, lon, lat, skip_bad: skip_bad == Some(true) },
                )
            }
        }
    }

    /// Says what raster it holds.
    pub fn describe_raster(&self, reading: &Reading) -> Result<raster::Description> {
        match self.path() {
            Some(path) => raster::describe(path, &self.raster_options(reading)),
            None => {
                let earth = raster::world_image(self.to_string().as_ref(), EARTH)?;
                let (width, height) = earth.size().into();
                let (crs, bounds) = (Some("EPSG:4326".into()), Some(earth.bounds()));
                let (nodata, variables, times) = Default::default();
                Ok(raster::Description {
                    format: "JPEG",
                    width,
                    height,
                    bands: 3,
                    data_type: "uint8",
                    crs,
                    bounds,
                    nodata,
                    overviews: 0,
                    variables,
                    times,
                })
            }
        }
    }

    fn raster_options(&self, reading: &Reading) -> raster::Options {
        let Reading { crs, band, bands, time, nodata, range, palette, resample, .. } = reading.clone();
        let layer = if let Self::File { layer, .. } = self { layer.clone() } else { None };
        raster::Options {
            layer,
            crs,
            band,
            bands,
            time,
            nodata,
            range,
            palette,
            resample,
            classify: None,
            classes: None,
        }
    }
}

pub(super) fn are_one_mosaic(a: &Input, b: &Input) -> bool {
    let is_raster = |input: &Input| input.is_raster().unwrap_or(false);
    matches!((a, b), (Input::File { layer: first, .. }, Input::File { layer: second, .. }) if first == second)
        && is_raster(a)
        && is_raster(b)
}

/// Reads one input, or the rasters of one mosaic.
pub(super) fn read(inputs: &[&Input], reading: &Reading) -> Result<Vec<Data>> {
    let first = inputs[0];
    if !first.is_raster()? {
        let vector = first.read_vector(reading)?;
        let edges = reading.edges.unwrap_or(vector.features.edges);
        let mesh = Mesh::new(&vector.features, edges);
        return Ok(vec![Data::Vector(Arc::new(VectorData {
            vector,
            edges,
            region: mesh.region(),
            mesh: Arc::new(mesh),
        }))]);
    }
    let rasters = match inputs.iter().map(|input| input.path()).collect::<Option<Vec<_>>>() {
        Some(paths) => raster::open(&paths, &first.raster_options(reading))?,
        None => vec![raster::world_image(first.to_string().as_ref(), EARTH)?],
    };
    Ok(rasters.into_iter().map(Data::Raster).collect())
}
