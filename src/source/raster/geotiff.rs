//! TIFF, BigTIFF and COG, with their overviews and masks, inside the file or beside it.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::UVec2;
use tiff_reader::{ColorModel, ExtraSample, Ifd, OpenOptions, TiffFile};

use super::bands::{Bands, Colour, Sample, Samples};
use super::cache::Cache;
use super::chunked::{Apart, Chunks, Grid, TakeLayer};
use super::tiff_blocks::{Blocks, Codec};
use super::{Dataset, Failure, Store, check_size, geokeys, labels, sidecar};
use crate::error::InFile;
use crate::storage::bytes::ByteSource;
use crate::{Error, Result};

const SUBFILE_TYPE_TAG: u16 = 254;

const METADATA_TAG: u16 = 42112;
const NODATA_TAG: u16 = 42113;
const REDUCED: u32 = 1;
const MASK: u32 = 4;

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
struct Page {
    file: Arc<File>,
    index: usize,
    kind: u32,
    size: UVec2,
    /// The size of a strip or tile.
    block: UVec2,
    /// Whether each block, of any band, is stored. GDAL leaves out blocks of nodata.
    stored: Vec<bool>,
    is_sparse: bool,
    pixel_size: usize,
    blocks: Option<Arc<Blocks>>,
}

struct GeoTiff {
    grids: Vec<Grid>,
    /// The image and the mask of each grid.
    pages: Vec<(Page, Option<Page>)>,
    /// Whether the stored inks or luma and chroma must be turned into RGB.
    converts_colour: bool,
    has_nodata: bool,
}

pub(super) fn open(path: &Path) -> Result<Dataset> {
    let mut pages = pages_of(path)?;
    let main = pages.first().ok_or_else(|| Error::file(path, "it holds no image"))?.clone();
    // Later full-size pages are other pictures, and the overviews after them are theirs.
    pages.truncate(
        pages.iter().skip(1).position(|page| page.kind & (REDUCED | MASK) == 0).map_or(pages.len(), |at| at + 1),
    );
    for (extension, kind) in [("ovr", REDUCED), ("msk", MASK), ("msk.ovr", MASK | REDUCED)] {
        if let Some(path) = sidecar::appended(path, extension)? {
            pages.extend(pages_of(&path)?.into_iter().map(|page| Page { kind: page.kind | kind, ..page }));
        }
    }
    let (masks, mut images): (Vec<_>, Vec<_>) = pages.into_iter().skip(1).partition(|page| page.kind & MASK != 0);
    let mask_of = |image: &Page| masks.iter().find(|mask| mask.size == image.size).cloned();

    let (bands, converts_colour) = main.inspect(bands)?;
    let pixel_type =
        |page: &Page| page.inspect(self::bands).ok().map(|(bands, converts)| (bands.pixel_size(), converts));
    images.retain(|image| {
        image.size.cmple(main.size).all()
            && image.size != main.size
            && mask_of(image).is_some() == mask_of(&main).is_some()
            && pixel_type(image) == Some((bands.pixel_size(), converts_colour))
    });
    images.sort_by_key(|image| Reverse(image.size.x));
    images.insert(0, main.clone());

    let tiff = GeoTiff {
        grids: images.iter().map(|image| Grid::spanning(main.size, image.size, image.chunk())).collect(),
        pages: images.into_iter().map(|image| (image.clone(), mask_of(&image))).collect(),
        converts_colour,
        has_nodata: bands.nodata.is_some(),
    };
    let (georeference, keys) = main.inspect(|image| Ok(geokeys::georeference(image)?))?;
    let labels =
        main.inspect(|image| Ok(image.tag(METADATA_TAG).and_then(|tag| tag.value.as_str()).map(labels::from_gdal)))?;
    Ok(Dataset {
        georeference,
        geokeys: Some(keys),
        labels: labels.unwrap_or_default(),
        ..Dataset::new(path, "GeoTIFF", main.size, bands, Store::Chunked(Box::new(tiff)))
    })
}

fn pages_of(path: &Path) -> Result<Vec<Page>> {
    let file = Arc::new(File { path: path.to_owned(), cache: Cache::new() });
    let tiff = file.open()?;
    let page = |(index, image)| {
        Page::new(&file, index, image, tiff.source().len())
            .map_err(|cause| Error::file(path, format!("image {}: {cause}", index + 1)))
    };
    tiff.ifds().iter().enumerate().map(page).collect()
}

/// The bands as they will be read, and whether that takes a conversion to RGB.
fn bands(image: &Ifd) -> Result<(Bands, bool), Failure> {
    if Codec::of(image).is_none() {
        return Err(
            format!("its compression, number {}, is not supported; save it with Deflate", image.compression()).into()
        );
    }
    let (colour, extras, converts) = match image.color_model()? {
        ColorModel::Grayscale { white_is_zero: true, extra_samples } => (Colour::InvertedGrey, extra_samples, false),
        ColorModel::Grayscale { extra_samples, .. } => (Colour::Unstated, extra_samples, false),
        ColorModel::Rgb { extra_samples } => (Colour::Rgb, extra_samples, false),
        ColorModel::YCbCr { extra_samples, .. } => {
            (Colour::FullRgb, extra_samples, Codec::of(image) != Some(Codec::Jpeg))
        }
        ColorModel::Cmyk { extra_samples } => (Colour::FullRgb, extra_samples, true),
        ColorModel::Palette { color_map: map, extra_samples } => {
            let entries = (0..map.len()).map(|index| [map.red()[index], map.green()[index], map.blue()[index]]);
            // Some writers put 8-bit colours in these 16-bit entries.
            let shift = if entries.clone().flatten().all(|value| value < 256) { 0 } else { 8 };
            let colours = entries.map(|entry| entry.map(|value| (value >> shift) as u8));
            (Colour::Palette(colours.map(|[red, green, blue]| [red, green, blue, 255]).collect()), extra_samples, false)
        }
        _ => return Err("its colours are not grey, RGB, YCbCr, CMYK or a palette; save it as RGB".into()),
    };
    let layout = if converts { image.decoded_raster_layout()? } else { image.raster_layout()? };
    let sample = match (layout.sample_format, layout.bytes_per_sample) {
        (1 | 4, 1) => Sample::U8,
        (1 | 4, 2) => Sample::U16,
        (1 | 4, 4) => Sample::U32,
        (1 | 4, 8) => Sample::U64,
        (2, 1) => Sample::I8,
        (2, 2) => Sample::I16,
        (2, 4) => Sample::I32,
        (2, 8) => Sample::I64,
        (3, 4) => Sample::F32,
        (3, 8) => Sample::F64,
        (format, _) => {
            let bits = layout.bits_per_sample;
            return Err(
                format!("its {bits}-bit samples of format {format} are not supported; save it as Float32").into()
            );
        }
    };
    let count = layout.samples_per_pixel;
    let alpha =
        extras.iter().position(|extra| matches!(extra, ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha));
    let mut bands = Bands {
        alpha: alpha.map(|alpha| count - extras.len() + alpha),
        is_premultiplied: extras.contains(&ExtraSample::AssociatedAlpha),
        nodata: image.tag(NODATA_TAG).and_then(|tag| tag.value.as_str()?.trim().parse().ok()),
        ..Bands::new(sample, count, colour)
    };
    match sample {
        Sample::U8 | Sample::U16 => bands.full_scale = f64::from(layout.bits_per_sample).exp2() - 1.0,
        Sample::I16 => bands.full_scale = i16::MAX.into(),
        _ if bands.colour == Colour::InvertedGrey => bands.colour = Colour::Unstated,
        _ => {}
    }
    Ok((bands, converts))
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

    fn inspect<T>(&self, look: impl FnOnce(&Ifd) -> Result<T, Failure>) -> Result<T> {
        let tiff = self.file.open()?;
        look(tiff.ifd(self.index).in_file(&self.file.path)?).in_file(&self.file.path)
    }

    fn chunk(&self) -> UVec2 {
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

    fn is_stored(&self, origin: UVec2) -> bool {
        let index = origin / self.block;
        self.stored[index.y as usize * self.size.x.div_ceil(self.block.x) as usize + index.x as usize]
    }

    /// All bands, or one of those that are stored apart.
    fn read(&self, origin: UVec2, size: UVec2, plane: Option<usize>, converts_colour: bool) -> Result<Vec<u8>> {
        let tiff = self.file.open()?;
        let [x, y, width, height] = [origin.x, origin.y, size.x, size.y].map(|value| value as usize);
        let bytes = match self.blocks.as_ref().filter(|blocks| blocks.planes == 1 || plane.is_some()) {
            // A mask may be cut into other blocks than its image.
            Some(blocks) if origin.x.is_multiple_of(self.block.x) && size.x <= self.block.x => {
                blocks.read(&tiff, tiff.ifd(self.index).in_file(&self.file.path)?, plane.unwrap_or(0), origin, size)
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

impl Chunks for GeoTiff {
    fn grids(&self) -> &[Grid] {
        &self.grids
    }

    fn chunk(&self, grid: usize, origin: UVec2, size: UVec2) -> Result<Option<Samples>> {
        self.samples(grid, origin, size, None)
    }

    fn apart(&self) -> Option<&dyn Apart> {
        self.pages[0].0.blocks.as_ref().is_some_and(|blocks| blocks.planes > 1).then_some(self)
    }
}

impl Apart for GeoTiff {
    fn layers(&self, mut layers: Range<usize>, origin: UVec2, size: UVec2, take: &mut TakeLayer) -> Result<()> {
        layers.try_for_each(|plane| self.samples(0, origin, size, Some(plane)).map(|samples| take(plane, samples)))
    }
}

impl GeoTiff {
    fn samples(&self, grid: usize, origin: UVec2, size: UVec2, plane: Option<usize>) -> Result<Option<Samples>> {
        let (image, mask) = &self.pages[grid];
        let plane_is_stored = |(blocks, plane): (&Arc<Blocks>, _)| blocks.is_stored(plane, origin);
        if self.has_nodata && !image.blocks.as_ref().zip(plane).map_or(image.is_stored(origin), plane_is_stored) {
            return Ok(None);
        }
        let mut mask = mask.as_ref().map(|mask| mask.read(origin, size, None, false)).transpose()?.unwrap_or_default();
        // A `.msk` file may hold a mask for each band. A pixel counts if any of them does.
        if let bands @ 2.. = mask.len() / (size.x as usize * size.y as usize) {
            mask = mask.chunks(bands).map(|pixel| pixel.iter().fold(0, |any, band| any | band)).collect();
        }
        Ok(Some(Samples { bytes: image.read(origin, size, plane, self.converts_colour)?, mask }))
    }
}
