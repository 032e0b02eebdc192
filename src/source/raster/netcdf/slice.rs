//! Decodes the chunks of a variable.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use glam::UVec2;
use netcdf_reader::{NcFile, NcMetadataMode, NcOpenOptions, NcSliceInfo, NcSliceInfoElem, RangeRequestStorage};

use super::damaged;
use super::packing::Packing;
use crate::Result;
use crate::error::InFile;
use crate::source::raster::bands::{Sample, Samples};
use crate::source::raster::cache::Cache;
use crate::source::raster::chunked::{Apart, Chunks, Grid, TakeLayer};
use crate::storage::bytes::ByteSource;

const MOST_READ_BYTES: usize = 512 << 20;

pub(super) struct File {
    pub path: PathBuf,
    pub cache: Cache,
}

pub(super) struct Slice {
    pub file: File,
    pub name: String,
    pub grids: [Grid; 1],
    /// The index along every dimension. Those of x and y are replaced for each read.
    pub indices: Vec<u64>,
    pub axes: [usize; 2],
    /// The position of time among the dimensions, or else of the first other along which there are several slices.
    pub stepping: Option<usize>,
    pub packing: Packing,
}

impl File {
    pub fn open(&self) -> Result<Arc<NcFile>> {
        let options = NcOpenOptions {
            chunk_cache_bytes: 4 << 20,
            metadata_mode: NcMetadataMode::Lossy,
            max_read_bytes: MOST_READ_BYTES,
            ..NcOpenOptions::default()
        };
        self.cache.file(|| {
            // Read, not mapped: a mapped file counts as the program's memory.
            let source = ByteSource::open(&self.path).in_file(&self.path)?;
            let bytes = source.len();
            let read = move |offset, length| Ok(source.get(offset..offset + length as u64)?);
            let storage = Arc::new(RangeRequestStorage::new(bytes, read));
            NcFile::from_storage_with_options(storage, options)
                .map_err(|cause| damaged(&self.path, "its header", cause))
        })
    }
}

impl Slice {
    /// The measurements in a rectangle, row by row, of this slice or of each of some steps in turn.
    fn read(&self, origin: UVec2, size: UVec2, steps: Option<Range<usize>>) -> Result<Vec<f64>> {
        let mut selections: Vec<_> = self.indices.iter().map(|index| NcSliceInfoElem::Index(*index)).collect();
        let steps = self.stepping.zip(steps).map(|(position, steps)| (position, steps.start as u64..steps.end as u64));
        let spans = [1, 0].map(|axis| (self.axes[axis], origin[axis].into()..(origin + size)[axis].into()));
        let spans = Vec::from_iter(steps.into_iter().chain(spans));
        for (position, span) in &spans {
            selections[*position] = NcSliceInfoElem::Slice { start: span.start, end: span.end, step: 1 };
        }
        let stored =
            self.file.open()?.read_variable_slice_as_f64(&self.name, &NcSliceInfo { selections }).map_err(|cause| {
                damaged(&self.file.path, &format!("`{}` at column {}, row {}", self.name, origin.x, origin.y), cause)
            })?;
        let order = Vec::from_iter(spans.iter().map(|(own, _)| spans.iter().filter(|(other, _)| other < own).count()));
        let mut values = match order.is_sorted() {
            true => stored.into_raw_vec_and_offset().0,
            false => stored.permuted_axes(order).iter().copied().collect(),
        };
        self.packing.unpack(&mut values);
        Ok(values)
    }

    fn samples(&self, values: &[f64]) -> Samples {
        let bytes = match self.packing.sample {
            Sample::F32 => {
                values.iter().map(|value| (*value as f32).to_ne_bytes()).collect::<Vec<_>>().into_flattened()
            }
            _ => values.iter().map(|value| value.to_ne_bytes()).collect::<Vec<_>>().into_flattened(),
        };
        Samples { bytes, mask: Vec::new() }
    }
}

impl Chunks for Slice {
    fn grids(&self) -> &[Grid] {
        &self.grids
    }

    fn chunk(&self, _grid: usize, origin: UVec2, size: UVec2) -> Result<Option<Samples>> {
        Ok(Some(self.samples(&self.read(origin, size, None)?)))
    }

    fn apart(&self) -> Option<&dyn Apart> {
        self.stepping.is_some().then_some(self)
    }
}

impl Apart for Slice {
    /// They are read together, as a stored chunk may span many.
    fn layers(&self, layers: Range<usize>, origin: UVec2, size: UVec2, take: &mut TakeLayer) -> Result<()> {
        let values = self.read(origin, size, Some(layers.clone()))?;
        let slices = values.chunks(size.x as usize * size.y as usize);
        layers.zip(slices).for_each(|(layer, values)| take(layer, Some(self.samples(values))));
        Ok(())
    }
}
