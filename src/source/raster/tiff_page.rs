//! One image in a TIFF file, and reading its pixels.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::UVec2;
use tiff_reader::{Ifd, OpenOptions, TiffFile};

use super::cache::Cache;
use super::tiff_blocks::{Blocks, Codec};
use super::{Failure, check_size};
use crate::error::InFile;
use crate::storage::bytes::ByteSource;
use crate::{Error, Result};

const SUBFILE_TYPE_TAG: u16 = 254;
/// Thin strips are read in groups of about this many pixels, or fewer if that would pass so many bytes.
const STRIP_GROUP_PIXELS: u32 = 1 << 18;
const STRIP_GROUP_BYTES: usize = 8 << 20;
/// The most that one strip or tile may hold, as samples or as colours.
const MOST_CHUNK_BYTES: u64 = 512 << 20;

struct File {
    path: PathBuf,
    cache: Cache,
}

/// One image in a file.
#[derive(Clone)]
pub(super) struct Page {
    file: Arc<File>,
    index: usize,
    pub kind: u32,
    pub size: UVec2,
    /// The size of a strip or tile.
    block: UVec2,
    /// Whether each block, of any band, is stored. GDAL leaves out blocks of nodata.
    stored: Vec<bool>,
    /// Whether some block of some band is not stored.
    pub is_sparse: bool,
    pixel_size: usize,
    pub blocks: Option<Arc<Blocks>>,
}

/// `kind` is added to what each says that it is.
pub(super) fn pages_of(path: &Path, kind: u32) -> Result<Vec<Page>> {
    let file = Arc::new(File { path: path.to_owned(), cache: Cache::new() });
    let tiff = file.open()?;
    let page = |(index, image)| {
        Page::new(&file, index, image, tiff.source().len())
            .map(|page| Page { kind: page.kind | kind, ..page })
            .map_err(|cause| Error::file(path, format!("image {}: {cause}", index + 1)))
    };
    tiff.ifds().iter().enumerate().map(page).collect()
}

impl tiff_reader::source::TiffSource for ByteSource {
    fn len(&self) -> u64 {
        self.len()
    }

    fn read_exact_at(&self, offset: u64, length: usize) -> tiff_reader::error::Result<Vec<u8>> {
        let end = offset.saturating_add(length as u64);
        let bytes =
            if end <= self.len() { self.get(offset..end) } else { Err(std::io::ErrorKind::UnexpectedEof.into()) };
        bytes.map_err(|cause| tiff_reader::error::Error::Io(cause, format!("{length} bytes from byte {offset}")))
    }
}

impl File {
    fn open(&self) -> Result<Arc<TiffFile>> {
        let options = OpenOptions {
            block_cache_bytes: 0,
            decode_output_bytes: MOST_CHUNK_BYTES as usize,
            ..OpenOptions::default()
        };
        self.cache.file(|| {
            let source = ByteSource::open(&self.path).in_file(&self.path)?;
            let damaged = |cause| {
                Error::file(&self.path, format!("its TIFF header cannot be read: {cause}; fetch or save it again"))
            };
            TiffFile::from_source_with_options(Arc::new(source), options).map_err(damaged)
        })
    }
}

impl Page {
    fn new(file: &Arc<File>, index: usize, image: &Ifd, file_size: u64) -> Result<Self, Failure> {
        let layout = image.raster_layout()?;
        let size = check_size(image.width().into(), image.height().into())?;
        let (noun, block, offsets, lengths) = match image.tile_width().zip(image.tile_height()) {
            Some(tile) => ("tile", UVec2::from(tile), image.tile_offsets(), image.tile_byte_counts()),
            None => (
                "strip",
                size.with_y(image.rows_per_strip().min(size.y)),
                image.strip_offsets(),
                image.strip_byte_counts(),
            ),
        };
        let (offsets, lengths) = offsets.zip(lengths).ok_or(format!("it does not say where its {noun}s are"))?;
        check_size(block.x.into(), block.y.into()).map_err(|cause| format!("for a {noun}, {cause}"))?;
        let blocks = size.x.div_ceil(block.x) as usize * size.y.div_ceil(block.y) as usize;
        let planes = if layout.planar_configuration == 1 { 1 } else { layout.samples_per_pixel };
        if [offsets.len(), lengths.len()] != [blocks * planes; 2] {
            return Err(format!("it lists {} {noun}s where its size needs {}", offsets.len(), blocks * planes).into());
        }

        let spans: Vec<_> = offsets.into_iter().zip(lengths).collect();
        let mut stored = vec![false; blocks];
        for (number, &(offset, length)) in spans.iter().enumerate().filter(|(_, span)| span.0 > 0 && span.1 > 0) {
            if offset.saturating_add(length) > file_size {
                let place = format!("{noun} {} of {}, at byte {offset} of {file_size},", number + 1, spans.len());
                return Err(format!("{place} is cut short; fetch or save the file again").into());
            }
            stored[number % blocks] = true;
        }
        let kind = image.tag(SUBFILE_TYPE_TAG).and_then(|tag| tag.value.as_u32()).unwrap_or(0);
        let is_sparse = spans.iter().any(|span| span.0 == 0 || span.1 == 0);
        let blocks = Blocks::of(image, block, spans).map(Arc::new);
        let pixel_size = layout.samples_per_pixel * layout.bytes_per_sample;
        let page = Self { file: file.clone(), index, kind, size, block, stored, is_sparse, pixel_size, blocks };

        let held = page.chunk().as_dvec2().element_product() * pixel_size.max(4) as f64;
        if held > MOST_CHUNK_BYTES as f64 {
            let UVec2 { x: width, y: height } = block;
            return Err(format!(
                "a {noun} of {width} x {height} pixels needs over 512 MiB; save the file with small tiles"
            )
            .into());
        }
        Ok(page)
    }

    pub fn inspect<T>(&self, look: impl FnOnce(&Ifd) -> Result<T, Failure>) -> Result<T> {
        let tiff = self.file.open()?;
        look(tiff.ifd(self.index).in_file(&self.file.path)?).in_file(&self.file.path)
    }

    pub fn chunk(&self) -> UVec2 {
        if self.block.x != self.size.x || self.is_sparse {
            return self.block;
        }
        let pixels = STRIP_GROUP_PIXELS.min((STRIP_GROUP_BYTES / self.pixel_size.max(1)) as u32);
        let rows = (pixels / self.size.x).next_power_of_two();
        self.block.with_y(if self.is_plain() { rows } else { rows.next_multiple_of(self.block.y) })
    }

    /// Whether any rows can be read without the rest of their block.
    fn is_plain(&self) -> bool {
        self.blocks.as_ref().is_some_and(|blocks| blocks.codec == Codec::Plain && blocks.planes == 1)
    }

    pub fn is_planar(&self) -> bool {
        self.blocks.as_ref().is_some_and(|blocks| blocks.planes > 1)
    }

    pub fn is_stored(&self, origin: UVec2) -> bool {
        let index = origin / self.block;
        self.stored[index.y as usize * self.size.x.div_ceil(self.block.x) as usize + index.x as usize]
    }

    /// All bands, or some of those that are stored apart.
    pub fn read(&self, origin: UVec2, size: UVec2, planes: Option<&[usize]>, converts_colour: bool) -> Result<Vec<u8>> {
        let tiff = self.file.open()?;
        let [x, y, width, height] = [origin.x, origin.y, size.x, size.y].map(|value| value as usize);
        let bytes = match self.blocks.as_ref().filter(|blocks| blocks.planes == 1 || planes.is_some()) {
            // A mask may be cut into other blocks than its image.
            Some(blocks) if origin.x.is_multiple_of(self.block.x) && size.x <= self.block.x => {
                blocks.read(&tiff, tiff.ifd(self.index).in_file(&self.file.path)?, planes.unwrap_or(&[0]), origin, size)
            }
            _ if converts_colour => {
                tiff.read_decoded_window_bytes(self.index, y, x, height, width).map_err(Failure::from)
            }
            _ => tiff.read_window_bytes(self.index, y, x, height, width).map_err(Failure::from),
        };
        bytes.map_err(|cause| {
            let place = format!("image {}, column {x}, row {y}", self.index + 1);
            Error::file(
                &self.file.path,
                format!("the pixels at {place} cannot be read: {cause}; fetch or save it again"),
            )
        })
    }
}
