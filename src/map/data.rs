//! The data of a map's layers.

use std::sync::{Arc, OnceLock};

use super::packed::{self, Cells, Packed};
use crate::figure::{self, Site};
use crate::mesh::{Mesh, Outlines};
use crate::pack::Pack;
use crate::plot::Feed;
use crate::query::{self, Periods};
use crate::scene::{Builtin, Damage, Input, Reading};
use crate::source::raster::{self, Raster};
use crate::source::vector::Vector;
use crate::source::{Features, Shape, Table};
use crate::sphere::{Edges, Region, rings};
use crate::{Error, Result};

/// What an input holds.
#[derive(Clone)]
pub enum Data {
    /// Points, lines and areas.
    Vector(Arc<VectorData>),
    /// An image or a grid.
    Raster(Arc<dyn Raster>),
    /// Records that stream into a plot. Layers that are one plot share it.
    Plot(Arc<Feed>),
}

/// Features as they were read, and as they are drawn.
pub struct VectorData {
    /// As read, joined and filtered. Of a pack, a sample.
    pub vector: Arc<Vector>,
    /// How its edges were taken to run.
    pub edges: Edges,
    /// As drawn. It may be one of [`Mesh::styled`].
    pub mesh: Arc<Mesh>,
    pub(super) time: Time,
    pub(super) origin: Origin,
    pub(super) region: Option<Region>,
    notes: Vec<String>,
    styled_meshes: OnceLock<Vec<Arc<Mesh>>>,
    sites: OnceLock<Vec<Arc<Site>>>,
}

/// Which features a layer's data has.
pub(super) enum Origin {
    /// All of its input's.
    Whole,
    /// A sample of a pack's.
    Pack(Packed),
    /// Those in some cells of a pack.
    Cells(Cells),
}

/// What a file holds, before anything is selected from it.
#[derive(Clone)]
pub(super) enum Source {
    /// With notes on how it was read.
    Vector(Arc<Vector>, Vec<String>),
    /// With its sample.
    Pack(Arc<Vector>, Arc<Pack>),
    /// With its steps, if it is animated.
    Raster(Arc<dyn Raster>, Vec<(String, Arc<dyn Raster>)>),
    Plot(Arc<Feed>),
}

/// How features change in an animation.
pub(super) enum Time {
    None,
    /// Each shows in one period.
    Rows(Periods),
    /// Each step has a caption, attributes, and perhaps the rows that pass a filter.
    Tables(Vec<(String, Table, Option<Vec<bool>>)>),
}

impl Time {
    pub fn captions(&self) -> Vec<&str> {
        match self {
            Self::None => Vec::new(),
            Self::Rows(periods) => periods.captions.iter().map(String::as_str).collect(),
            Self::Tables(steps) => steps.iter().map(|(caption, ..)| caption.as_str()).collect(),
        }
    }

    pub fn shows(&self, step: Option<usize>, row: u32) -> bool {
        step.is_some_and(|step| match self {
            Self::None => true,
            Self::Rows(periods) => periods.of_row[row as usize] == Some(step as u32),
            Self::Tables(steps) => steps[step].2.as_ref().is_none_or(|passing| passing[row as usize]),
        })
    }
}

impl VectorData {
    /// If it `is_colored` by a field, and one styled mesh holds it all, that is its only mesh.
    pub(super) fn of(
        origin: Origin,
        vector: Arc<Vector>,
        edges: Option<Edges>,
        time: Time,
        notes: Vec<String>,
        is_colored: bool,
    ) -> Self {
        let (features, edges) = (&vector.features, edges.unwrap_or(vector.features.edges));
        let (outlines, is_whole) = (origin.outlines(edges), matches!(origin, Origin::Whole));
        let styled_meshes = if is_colored { OnceLock::from(styled(features, outlines)) } else { OnceLock::new() };
        let has_points = || features.parts.iter().any(|part| part.shape == Shape::Points);
        let mesh = match styled_meshes.get().map(Vec::as_slice) {
            // Cells are only drawn, so nothing asks their plain mesh where they are.
            Some([first, rest @ ..]) if (rest.is_empty() || !is_whole) && !has_points() => first.clone(),
            _ => Arc::new(Mesh::plain_from(features, outlines)),
        };
        let region = is_whole.then(|| mesh.region()).flatten();
        Self { vector, edges, region, mesh, time, origin, notes, styled_meshes, sites: OnceLock::new() }
    }

    pub(super) fn styled_meshes(&self) -> &[Arc<Mesh>] {
        self.styled_meshes.get_or_init(|| styled(&self.vector.features, self.origin.outlines(self.edges)))
    }

    pub(super) fn sites(&self) -> &[Arc<Site>] {
        self.sites.get_or_init(|| figure::sites(&self.vector, self.edges))
    }

    /// The attributes at a step, and which of its tables they are.
    pub(super) fn table_at(&self, step: Option<usize>) -> (usize, &Table) {
        match (&self.time, step) {
            (Time::Tables(steps), Some(step)) => (step, &steps[step].1),
            _ => (0, &self.vector.features.table),
        }
    }

    /// Its tables, each with the rows that are drawn.
    pub(super) fn tables(&self) -> Vec<(&Table, Vec<u32>)> {
        let rows = || self.vector.features.parts.chunk_by(|a, b| a.feature == b.feature).map(|parts| parts[0].feature);
        let Time::Tables(steps) = &self.time else { return vec![(&self.vector.features.table, rows().collect())] };
        let shown = |step| rows().filter(move |&row| self.time.shows(Some(step), row)).collect();
        steps.iter().enumerate().map(|(step, (_, table, _))| (table, shown(step))).collect()
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let mut damage = Damage::default();
        damage.add(&self.vector.rejected, |note| note);
        let mut notes = Damage::notes([&damage].into_iter());
        if let Some(tiles) = self.vector.features.borders.filter(|tiles| tiles.is_coarse) {
            notes.push(format!("drawn from zoom {}, as its deeper tiles are too many to hold", tiles.zoom));
        }
        if self.mesh.ambiguous_boxes > 0 {
            notes.push(rings::ambiguous_box(self.vector.features.winding));
        }
        notes.extend(self.notes.iter().cloned());
        notes
    }
}

impl Data {
    /// What it spans, unless it is empty.
    pub fn region(&self) -> Option<Region> {
        match self {
            Self::Vector(data) => data.region,
            Self::Plot(feed) => feed.region(),
            Self::Raster(raster) => {
                let [west, south, east, north] = raster.bounds();
                Some(Region { west, south, east, north })
            }
        }
    }
}

impl Origin {
    fn outlines(&self, edges: Edges) -> Outlines {
        if matches!(self, Self::Whole) { Outlines::Written(edges) } else { Outlines::Ready }
    }
}

fn styled(features: &Features, outlines: Outlines) -> Vec<Arc<Mesh>> {
    Mesh::styled_from(features, outlines).into_iter().map(Arc::new).collect()
}

pub(super) fn are_one_mosaic(a: &Input, b: &Input) -> bool {
    let is_raster = |input: &Input| input.is_raster().unwrap_or(false);
    matches!((a, b), (Input::File { layer: first, .. }, Input::File { layer: second, .. }) if first == second)
        && is_raster(a)
        && is_raster(b)
}

/// Reads one input, or the rasters of one mosaic.
pub(super) fn read(inputs: &[&Input], reading: &Reading) -> Result<Vec<Source>> {
    let first = inputs[0];
    if let Some(path) = first.pack() {
        return Ok(vec![packed::open(first, path)?]);
    }
    if !first.is_raster()? {
        return Ok(vec![read_features(first, reading)?]);
    }
    let Some(paths) = inputs.iter().map(|input| input.path()).collect::<Option<Vec<_>>>() else {
        return Ok(vec![Source::Raster(Builtin::earth()?, Vec::new())]);
    };
    let options = first.raster_options(reading);
    let rasters = raster::open(&paths, &options);
    let is_picture = rasters.as_ref().is_ok_and(|rasters| rasters[0].ramp().is_none());
    let steps = match (reading.animate_by.as_deref(), &paths[..], &rasters) {
        (Some("band" | "time"), [path], _) if !is_picture => {
            raster::open_stack(path, &raster::Options { time: None, ..options.clone() })?
        }
        (Some("file"), [_, _, ..], Ok(rasters)) => {
            let names = paths.iter().map(|path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
            names.zip(rasters.iter().cloned()).collect()
        }
        _ => return Ok(rasters?.into_iter().map(|raster| Source::Raster(raster, Vec::new())).collect()),
    };
    // The first file of a series shows them all in turn, so the rest have one step each that is never drawn.
    let own = |index: usize| if index == 0 { steps.clone() } else { vec![steps[index].clone()] };
    Ok((0..inputs.len()).map(|index| Source::Raster(steps[index].1.clone(), own(index))).collect())
}

/// With `places`, a table that has no coordinates of its own is one of flows between those.
fn read_features(input: &Input, reading: &Reading) -> Result<Source> {
    match (input.read_to_draw(reading), input.path().zip(reading.places.as_ref())) {
        (Err(Error::NoCoordinates { .. }), Some((path, places))) => {
            let places = Input::from_argument(places)?.read_vector(reading)?.features;
            let columns = reading.on.as_ref().and_then(|on| on.split_once(',')).map(<[&str; 2]>::from);
            let (flows, notes) = query::flows(path, &places, columns)?;
            Ok(Source::Vector(Arc::new(Vector::made(flows, "flows")), notes))
        }
        (vector, _) => Ok(Source::Vector(Arc::new(vector?), Vec::new())),
    }
}
