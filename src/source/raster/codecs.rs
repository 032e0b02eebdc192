//! Decodes PNG, JPEG and WebP, a row at a time.

use std::io::{Cursor, Read};

use flate2::read::ZlibDecoder;
use glam::UVec2;
use image::codecs::webp::WebPDecoder;
use image::{ImageDecoder, ImageFormat};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

use super::Failure;
use super::bands::{Bands, Colour, Sample};

/// The most bytes of an image that must be held whole: WebP, interlaced PNG and progressive JPEG.
const MOST_WHOLE_BYTES: usize = 2 << 30;
/// No JPEG spends less than a bit on a block of 64 pixels, and deflate shrinks by no more than 1032 to 1.
const MOST_JPEG_PIXELS_PER_BYTE: usize = 512;
const MOST_DEFLATE_RATIO: usize = 1032;
/// The most rows that a JPEG decoder makes at once.
const JPEG_STRIPE_ROWS: usize = 64;

/// What the first bytes of an image say.
pub(super) struct Header {
    pub format: &'static str,
    pub size: UVec2,
    pub bands: Bands,
}

/// Reads the header, and passes up to `rows` rows of samples to `visit`.
pub(super) fn decode(bytes: &[u8], rows: u32, visit: &mut dyn FnMut(&[u8])) -> Result<Header, String> {
    let mut done = 0;
    let mut visit = |row: &[u8]| {
        visit(row);
        done += 1;
    };
    let header = match image::guess_format(bytes) {
        Ok(ImageFormat::Jpeg) => jpeg(bytes, rows as usize, &mut visit),
        Ok(ImageFormat::Png) => png(bytes, rows as usize, &mut visit),
        Ok(ImageFormat::WebP) => webp(bytes, rows as usize, &mut visit),
        _ => return Err("it does not begin as a PNG, JPEG or WebP image does".into()),
    };
    header.map_err(|cause| {
        let place = if rows == 0 { "its header".into() } else { format!("row {done}") };
        format!("the image cannot be read at {place}: {}; fetch or save it again", cause.to_string().trim())
    })
}

fn jpeg(bytes: &[u8], rows: usize, visit: &mut dyn FnMut(&[u8])) -> Result<Header, Failure> {
    let options = DecoderOptions::default().set_strict_mode(true).set_max_width(1 << 16).set_max_height(1 << 16);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers()?;
    let (width, height) = decoder.output_dimensions().ok_or("it states no size")?;
    check_size(width, height, width * height / MOST_JPEG_PIXELS_PER_BYTE > bytes.len())?;
    if decoder.buffers_all_coefficients() == Some(true) {
        check_whole(width * height * 6)?;
    }
    let mask = appended_mask(bytes);
    let (space, bands) = match decoder.input_colorspace() {
        _ if mask.is_some() => {
            (ColorSpace::RGBA, Bands { alpha: Some(3), ..Bands::new(Sample::U8, 4, Colour::FullRgb) })
        }
        Some(ColorSpace::Luma) => (ColorSpace::Luma, Bands::new(Sample::U8, 1, Colour::Unstated)),
        Some(ColorSpace::YCbCr) => {
            (ColorSpace::RGBA, Bands { stride: 4, ..Bands::new(Sample::U8, 3, Colour::FullRgb) })
        }
        _ => (ColorSpace::RGB, Bands::new(Sample::U8, 3, Colour::FullRgb)),
    };
    let rows = rows.min(height);
    if rows > 0 {
        // Reducing a stripe while it is in cache beats the decoder's scaled transforms, which are scalar.
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.jpeg_set_out_colorspace(space));
        let mut session = decoder.scanline_output();
        let row_size = width * bands.stride;
        let mut stripe = vec![0; row_size * JPEG_STRIPE_ROWS];
        let mut bits = Vec::new();
        if let Some(mask) = mask {
            bits.resize((width * height).div_ceil(8), 0);
            ZlibDecoder::new(mask).read_exact(&mut bits)?;
        }
        let mut alphas = bits.iter().flat_map(|byte| (0..8).map(move |bit| (byte >> bit & 1) * 255));
        while let left @ 1.. = rows.saturating_sub(session.output_scanline()) {
            match session.read_scanlines(&mut stripe, row_size)? {
                ScanlineReadStatus::RowsProcessed { rows: made @ 1.. } => {
                    for (pixel, alpha) in stripe[..made * row_size].chunks_mut(4).zip(&mut alphas) {
                        pixel[3] = alpha;
                    }
                    stripe.chunks(row_size).take(made.min(left)).for_each(&mut *visit);
                }
                _ => return Err("the file ends early".into()),
            }
        }
    }
    Ok(Header { format: "JPEG", size: UVec2::new(width as u32, height as u32), bands })
}

/// GDAL puts a zlib stream of one bit a pixel after a JPEG, and then the JPEG's length.
fn appended_mask(bytes: &[u8]) -> Option<&[u8]> {
    let (rest, length) = bytes.split_last_chunk()?;
    let (jpeg, mask) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    (jpeg.ends_with(&[0xff, 0xd9]) && mask.starts_with(&[0x78])).then_some(mask)
}

fn png(bytes: &[u8], rows: usize, visit: &mut dyn FnMut(&[u8])) -> Result<Header, Failure> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    let is_indexed = decoder.read_header_info()?.color_type == png::ColorType::Indexed;
    decoder.set_transformations(if is_indexed { png::Transformations::IDENTITY } else { png::Transformations::EXPAND });
    let mut reader = decoder.read_info()?;
    let (kind, depth) = reader.output_color_type();
    let info = reader.info();
    let (width, height, depth) = (info.width as usize, info.height as usize, depth as usize);
    check_size(width, height, info.raw_row_length().saturating_mul(height) / MOST_DEFLATE_RATIO > bytes.len())?;
    let colour = match kind {
        png::ColorType::Indexed => {
            let alphas = info.trns.iter().flat_map(|alphas| alphas.iter().copied()).chain(std::iter::repeat(255));
            let colours = info.palette.as_deref().ok_or("it has no palette")?.as_chunks().0.iter().zip(alphas);
            Colour::Palette(colours.map(|([red, green, blue], alpha)| [*red, *green, *blue, alpha]).collect())
        }
        png::ColorType::Rgb | png::ColorType::Rgba => Colour::FullRgb,
        png::ColorType::Grayscale | png::ColorType::GrayscaleAlpha => Colour::Unstated,
    };
    let count = kind.samples();
    let alpha = count.is_multiple_of(2).then(|| count - 1);
    let bands = Bands { alpha, ..Bands::new(if depth == 16 { Sample::U16 } else { Sample::U8 }, count, colour) };

    let mut unpacked = Vec::new();
    let mut visit = |row: &[u8]| {
        unpacked.clear();
        match depth {
            8 => return visit(row),
            16 => unpacked.extend(row.as_chunks().0.iter().flat_map(|pair| u16::from_be_bytes(*pair).to_ne_bytes())),
            _ => unpacked.extend((0..width).map(|x| row[x * depth / 8] << (x * depth % 8) >> (8 - depth))),
        }
        visit(&unpacked);
    };
    if !info.interlaced {
        for _ in 0..rows.min(height) {
            visit(reader.next_row()?.ok_or("the file ends early")?.data());
        }
    } else if rows > 0 {
        let mut whole = vec![0; check_whole(reader.output_buffer_size().unwrap_or(usize::MAX))?];
        let row_size = reader.next_frame(&mut whole)?.line_size;
        whole.chunks(row_size).take(rows).for_each(visit);
    }
    // Only the end of the file holds the last rows' checksum.
    if rows >= height {
        reader.finish()?;
    }
    Ok(Header { format: "PNG", size: UVec2::new(width as u32, height as u32), bands })
}

fn webp(bytes: &[u8], rows: usize, visit: &mut dyn FnMut(&[u8])) -> Result<Header, Failure> {
    let decoder = WebPDecoder::new(Cursor::new(bytes))?;
    let size = UVec2::from(decoder.dimensions());
    check_size(size.x as usize, size.y as usize, false)?;
    let count = usize::from(decoder.color_type().channel_count());
    let whole_size = check_whole(decoder.total_bytes() as usize)?;
    if rows > 0 {
        let mut whole = vec![0; whole_size];
        decoder.read_image(&mut whole)?;
        whole.chunks(size.x as usize * count).take(rows).for_each(visit);
    }
    let bands = Bands { alpha: (count == 4).then_some(3), ..Bands::new(Sample::U8, count, Colour::FullRgb) };
    Ok(Header { format: "WebP", size, bands })
}

fn check_size(width: usize, height: usize, is_cut_short: bool) -> Result<(), Failure> {
    super::check_size(width as u64, height as u64)?;
    if is_cut_short {
        return Err(format!("the file is too short for {width} x {height} pixels").into());
    }
    Ok(())
}

fn check_whole(bytes: usize) -> Result<usize, Failure> {
    if bytes > MOST_WHOLE_BYTES {
        return Err(
            "it needs over 2 GiB, which a GeoTIFF, a baseline JPEG or a PNG without interlacing would not".into()
        );
    }
    Ok(bytes)
}
