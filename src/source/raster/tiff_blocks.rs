//! Decodes a TIFF's strips and tiles where they lie in the usual way, two to five times as fast as tiff-reader does.

use std::ops::Range;

use glam::UVec2;
use tiff_reader::{ColorModel, Ifd, TiffFile, filters};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Failure, codecs};

const JPEG_TABLES_TAG: u16 = 347;

/// A compression that TIFF files use.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Codec {
    Plain,
    Lzw,
    Jpeg,
    Deflate,
    PackBits,
    Lerc,
    Zstandard,
    WebP,
}

impl Codec {
    pub fn of(image: &Ifd) -> Option<Self> {
        Some(match image.compression() {
            1 => Self::Plain,
            5 => Self::Lzw,
            7 => Self::Jpeg,
            8 | 32946 => Self::Deflate,
            32773 => Self::PackBits,
            34887 => Self::Lerc,
            50000 => Self::Zstandard,
            50001 => Self::WebP,
            _ => return None,
        })
    }
}

/// The strips or tiles of an image whose samples are whole bytes and need no change of colour.
pub(super) struct Blocks {
    pub codec: Codec,
    /// One if the bands are interleaved, and otherwise one for each.
    pub planes: usize,
    /// The offset and length of each block in the file.
    spans: Vec<(u64, u64)>,
    size: UVec2,
    columns: u32,
    pixel_size: usize,
}

impl Blocks {
    /// Blocks of a `size` at `spans`, unless the image is laid out in a way that is left to tiff-reader.
    pub fn of(image: &Ifd, size: UVec2, spans: Vec<(u64, u64)>) -> Option<Self> {
        let (layout, codec) = (image.raster_layout().ok()?, Codec::of(image)?);
        let planes = if layout.planar_configuration == 1 { 1 } else { layout.samples_per_pixel };
        let is_usual = match (codec, image.color_model().ok()?) {
            (Codec::Jpeg, ColorModel::YCbCr { .. }) => layout.samples_per_pixel == 3 && planes == 1,
            (Codec::WebP, _) if planes > 1 => false,
            (Codec::Jpeg | Codec::PackBits | Codec::Lerc, _) => false,
            (_, ColorModel::YCbCr { .. } | ColorModel::Cmyk { .. }) => false,
            _ => true,
        };
        let pixel_size = layout.samples_per_pixel / planes.max(1) * layout.bytes_per_sample;
        let blocks = Self { codec, planes, spans, size, columns: image.width().div_ceil(size.x), pixel_size };
        (is_usual && !layout.is_bit_packed() && image.fill_order() == 1).then_some(blocks)
    }

    pub fn is_stored(&self, plane: usize, pixel: UVec2) -> bool {
        let (offset, length) = self.span(plane, pixel);
        offset > 0 && length > 0
    }

    fn span(&self, plane: usize, pixel: UVec2) -> (u64, u64) {
        let [column, row] = (pixel / self.size).to_array().map(|at| at as usize);
        self.spans[plane * (self.spans.len() / self.planes) + row * self.columns as usize + column]
    }

    /// The samples of some planes, interleaved, of a rectangle that begins at the left of a block and is no wider.
    pub fn read(
        &self,
        tiff: &TiffFile,
        image: &Ifd,
        planes: &[usize],
        origin: UVec2,
        size: UVec2,
    ) -> Result<Vec<u8>, Failure> {
        if let [plane] = *planes {
            return self.plane(tiff, image, plane, origin, size);
        }
        let stride = planes.len() * self.pixel_size;
        let mut all = vec![0; size.x as usize * size.y as usize * stride];
        for (index, &plane) in planes.iter().enumerate() {
            let own = self.plane(tiff, image, plane, origin, size)?;
            for byte in 0..self.pixel_size {
                let places = all[index * self.pixel_size + byte..].iter_mut().step_by(stride);
                places.zip(own[byte..].iter().step_by(self.pixel_size)).for_each(|(place, value)| *place = *value);
            }
        }
        Ok(all)
    }

    fn plane(
        &self,
        tiff: &TiffFile,
        image: &Ifd,
        plane: usize,
        origin: UVec2,
        size: UVec2,
    ) -> Result<Vec<u8>, Failure> {
        let layout = image.raster_layout()?;
        let row_size = self.size.x as usize * self.pixel_size;
        let mut bytes = Vec::new();
        for row in origin.y / self.size.y..(origin.y + size.y).div_ceil(self.size.y) {
            let top = row * self.size.y;
            let wanted = origin.y.saturating_sub(top)..self.size.y.min(origin.y + size.y - top);
            let wanted = wanted.start as usize * row_size..wanted.end as usize * row_size;
            let part = self.decode(tiff, image, self.span(plane, origin.with_y(top)), wanted)?;
            if bytes.is_empty() { bytes = part } else { bytes.extend(part) }
        }
        let predictor =
            if [Codec::Lzw, Codec::Deflate, Codec::Zstandard].contains(&self.codec) { layout.predictor } else { 1 };
        let (bits, samples) = (layout.bits_per_sample, (layout.samples_per_pixel / self.planes) as u16);
        let mut scratch = Vec::new();
        for row in bytes.chunks_mut(row_size) {
            match (predictor, bits, samples) {
                (3, 32, 1) => restore_floats(row, &mut scratch),
                _ => filters::fix_endianness_and_predict(row, bits, samples, tiff.byte_order(), predictor)?,
            }
        }
        if size.x < self.size.x {
            bytes =
                Vec::from_iter(bytes.chunks(row_size).map(|row| &row[..size.x as usize * self.pixel_size])).concat();
        }
        Ok(bytes)
    }

    /// A range of a block's decoded bytes.
    fn decode(
        &self,
        tiff: &TiffFile,
        image: &Ifd,
        (offset, length): (u64, u64),
        wanted: Range<usize>,
    ) -> Result<Vec<u8>, Failure> {
        if offset == 0 || length == 0 {
            return Ok(vec![0; wanted.len()]);
        }
        // Many programs write an image of any size as one plain strip, so only the wanted rows are read.
        if self.codec == Codec::Plain {
            return Ok(tiff.source().read_exact_at(offset + wanted.start as u64, wanted.len())?);
        }
        let mut bytes = vec![0; self.size.x as usize * self.size.y as usize * self.pixel_size];
        let packed = tiff.source().read_exact_at(offset, (length as usize).min(4 * bytes.len() + 4096))?;
        let made = match self.codec {
            Codec::Deflate => libdeflater::Decompressor::new().zlib_decompress(&packed, &mut bytes)?,
            Codec::Zstandard => zstd::bulk::decompress_to_buffer(&packed, &mut bytes)?,
            Codec::Lzw => lzw(&packed, &mut bytes)?,
            Codec::Jpeg => self.jpeg(image, &packed, &mut bytes)?,
            _ => self.webp(&packed, &mut bytes)?,
        };
        if made < wanted.end {
            return Err(format!("the block at byte {offset} holds {made} of {} bytes", wanted.end).into());
        }
        bytes.truncate(wanted.end);
        bytes.drain(..wanted.start);
        Ok(bytes)
    }

    /// The blocks of an image share their tables, which are a JPEG stream of their own.
    fn jpeg(&self, image: &Ifd, packed: &[u8], bytes: &mut [u8]) -> Result<usize, Failure> {
        let tables = image.tag(JPEG_TABLES_TAG).and_then(|tag| tag.value.as_bytes()?.strip_suffix(&[0xff, 0xd9]));
        let stream = [tables.unwrap_or(&[0xff, 0xd8]), packed.get(2..).unwrap_or_default()].concat();
        let options = DecoderOptions::default().set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
        let options = options.set_max_width(self.size.x as usize).set_max_height(self.size.y as usize);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(stream), options);
        decoder.decode_into(bytes)?;
        let size = decoder.output_dimensions().filter(|(width, _)| *width == self.size.x as usize);
        Ok(size.map_or(0, |(width, height)| width * height * 3))
    }

    /// An opaque block has no alpha, whatever the image has.
    fn webp(&self, packed: &[u8], bytes: &mut [u8]) -> Result<usize, Failure> {
        let header = codecs::decode(packed, 0, &mut |_| {})?;
        if header.size.x != self.size.x || header.size.y > self.size.y || !(3..=4).contains(&self.pixel_size) {
            return Err("a WebP block has the wrong size".into());
        }
        let mut pixels = bytes.chunks_mut(self.pixel_size);
        codecs::decode(packed, self.size.y, &mut |row| {
            for (source, pixel) in row.chunks(header.bands.pixel_size()).zip(&mut pixels) {
                pixel.iter_mut().zip(source.iter().chain(&[255])).for_each(|(value, source)| *value = *source);
            }
        })?;
        Ok(header.size.element_product() as usize * self.pixel_size)
    }
}

/// Undoes Adobe's predictor for a row of 32-bit floats: differences of bytes, the most significant of all coming first.
fn restore_floats(row: &mut [u8], sums: &mut Vec<u8>) {
    let (mut sum, count) = (0_u8, row.len() / 4);
    sums.clear();
    sums.extend(row.iter().map(|step| {
        sum = sum.wrapping_add(*step);
        sum
    }));
    let [a, b, c, d] = [0, 1, 2, 3].map(|rank| &sums[rank * count..][..count]);
    for (index, float) in row.as_chunks_mut().0[..count].iter_mut().enumerate() {
        *float = u32::from_be_bytes([a[index], b[index], c[index], d[index]]).to_ne_bytes();
    }
}

fn lzw(mut packed: &[u8], bytes: &mut [u8]) -> Result<usize, Failure> {
    let settings = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let (mut decoder, mut made) = (settings.with_yield_on_full_buffer(true).build(), 0);
    loop {
        let step = decoder.decode_bytes(packed, &mut bytes[made..]);
        (packed, made) = (&packed[step.consumed_in..], made + step.consumed_out);
        if made == bytes.len()
            || !matches!(step.status?, weezl::LzwStatus::Ok)
            || step.consumed_in + step.consumed_out == 0
        {
            return Ok(made);
        }
    }
}
