//! TIFF, BigTIFF and COG, with their overviews and masks, inside the file or beside it.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use glam::UVec2;
use tiff_reader::{ColorModel, ExtraSample, Ifd};

use super::bands::{Bands, Colour, Sample, Samples};
use super::chunked::{Apart, Chunks, Grid, TakeLayer};
use super::tiff_blocks::{Blocks, Codec};
use super::tiff_page::{Page, pages_of};
use super::{Dataset, Failure, Store, geokeys, labels, sidecar};
use crate::{Error, Result};

const METADATA_TAG: u16 = 42112;
const NODATA_TAG: u16 = 42113;
const REDUCED: u32 = 1;
const MASK: u32 = 4;

struct GeoTiff {
    grids: Vec<Grid>,
    /// The image and the mask of each grid.
    pages: Vec<(Page, Option<Page>)>,
    /// Whether the stored inks or luma and chroma must be turned into RGB.
    converts_colour: bool,
    has_nodata: bool,
    /// The bands to read, of those that are stored apart.
    kept: Option<Vec<usize>>,
}

pub(super) fn open(path: &Path) -> Result<Dataset> {
    let mut pages = pages_of(path, 0)?;
    let main = pages.first().ok_or_else(|| Error::file(path, "it holds no image"))?.clone();
    // Later full-size pages are other pictures, and the overviews after them are theirs.
    pages.truncate(
        pages.iter().skip(1).position(|page| page.kind & (REDUCED | MASK) == 0).map_or(pages.len(), |at| at + 1),
    );
    for (extension, kind) in [("ovr", REDUCED), ("msk", MASK), ("msk.ovr", MASK | REDUCED)] {
        if let Some(path) = sidecar::appended(path, extension)? {
            pages.extend(pages_of(&path, kind)?);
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
        kept: None,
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

impl Chunks for GeoTiff {
    fn grids(&self) -> &[Grid] {
        &self.grids
    }

    fn chunk(&self, grid: usize, origin: UVec2, size: UVec2) -> Result<Option<Samples>> {
        self.samples(grid, origin, size, self.kept.as_deref())
    }

    fn keep_only(&mut self, bands: &[usize]) -> bool {
        // A block that one band lacks would be read as zeros beside the others.
        let can = |page: &Page| page.is_planar() && (bands.len() == 1 || !page.is_sparse);
        self.kept = self.pages.iter().all(|(image, _)| can(image)).then(|| bands.into());
        self.kept.is_some()
    }

    fn apart(&self) -> Option<&dyn Apart> {
        self.pages[0].0.is_planar().then_some(self)
    }
}

impl Apart for GeoTiff {
    fn layers(&self, mut layers: Range<usize>, origin: UVec2, size: UVec2, take: &mut TakeLayer) -> Result<()> {
        layers.try_for_each(|plane| self.samples(0, origin, size, Some(&[plane])).map(|samples| take(plane, samples)))
    }
}

impl GeoTiff {
    fn samples(&self, grid: usize, origin: UVec2, size: UVec2, planes: Option<&[usize]>) -> Result<Option<Samples>> {
        let (image, mask) = &self.pages[grid];
        let plane_is_stored = |(blocks, planes): (&Arc<Blocks>, &[usize])| blocks.is_stored(planes[0], origin);
        if self.has_nodata && !image.blocks.as_ref().zip(planes).map_or(image.is_stored(origin), plane_is_stored) {
            return Ok(None);
        }
        let mut mask = mask.as_ref().map(|mask| mask.read(origin, size, None, false)).transpose()?.unwrap_or_default();
        // A `.msk` file may hold a mask for each band. A pixel counts if any of them does.
        if let bands @ 2.. = mask.len() / (size.x as usize * size.y as usize) {
            mask = mask.chunks(bands).map(|pixel| pixel.iter().fold(0, |any, band| any | band)).collect();
        }
        Ok(Some(Samples { bytes: image.read(origin, size, planes, self.converts_colour)?, mask }))
    }
}
