//! Turns samples into premultiplied RGBA. Whatever is missing becomes transparent here, before any filter.

use super::bands::{Bands, Sample};
use super::labels::Packing;
use crate::scale::ColorScale;

/// Pixels converted at a time, so that their values stay in the nearest cache.
const BATCH: usize = 1024;

/// How values become colours.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Style {
    /// Three bands, each stretched from `range` to black and white.
    Channels { bands: [usize; 3], range: [f64; 2] },
    /// One band of measurements.
    Ramp { band: usize, scale: ColorScale, packing: Packing },
    /// One band of indices. Those with no colour are transparent.
    Classes { band: usize, colours: Vec<[u8; 4]> },
}

pub(super) struct Painter {
    bands: Bands,
    style: Style,
    nodata: Option<f64>,
    /// The colours of a ramp, premultiplied.
    ramp: Vec<[u8; 4]>,
    /// The colour of every value, where that is one 8-bit band without alpha.
    lookup: Option<Box<[[u8; 4]; 256]>>,
}

impl Painter {
    /// `nodata` is the user's value, which counts as well as the file's.
    pub fn new(bands: &Bands, style: Style, nodata: Option<f64>) -> Self {
        let colours = if let Style::Ramp { scale, .. } = &style { scale.colours() } else { &[] };
        let ramp = colours.iter().copied().map(premultiplied).collect();
        let mut painter = Self { bands: bands.clone(), style, nodata, ramp, lookup: None };
        if bands.pixel_size() == 1 {
            let mut lookup = Box::new([[0; 4]; 256]);
            painter.paint_values(&Vec::from_iter(0..=255), &mut lookup[..]);
            painter.lookup = Some(lookup);
        }
        painter
    }

    /// Whether samples are already the colours.
    pub fn is_identity(&self) -> bool {
        let bands = &self.bands;
        self.byte_channels() == Some([0, 1, 2]) && (bands.count, bands.stride) == (3, 4) && !self.has_nodata()
    }

    pub fn paint(&self, bytes: &[u8], pixels: &mut [[u8; 4]]) {
        if let Some(lookup) = &self.lookup {
            for (pixel, value) in pixels.iter_mut().zip(bytes) {
                *pixel = lookup[usize::from(*value)];
            }
        } else if let Some(channels) = self.byte_channels() {
            self.paint_bytes(channels, bytes, pixels);
        } else {
            self.paint_values(bytes, pixels);
        }
    }

    fn has_nodata(&self) -> bool {
        self.nodata.or(self.bands.nodata).is_some()
    }

    /// The bands of an ordinary 8-bit picture.
    fn byte_channels(&self) -> Option<[usize; 3]> {
        let is_bytes = self.bands.sample == Sample::U8 && self.bands.full_scale == 255.0;
        match self.style {
            Style::Channels { bands, range: [0.0, 255.0] } if is_bytes => Some(bands),
            _ => None,
        }
    }

    fn paint_bytes(&self, channels: [usize; 3], bytes: &[u8], pixels: &mut [[u8; 4]]) {
        let stride = self.bands.stride;
        if channels == [0, 1, 2] && stride == 3 {
            for (pixel, [red, green, blue]) in pixels.iter_mut().zip(bytes.as_chunks().0) {
                *pixel = [*red, *green, *blue, 255];
            }
        } else {
            for (pixel, source) in pixels.iter_mut().zip(bytes.chunks_exact(stride)) {
                *pixel = [source[channels[0]], source[channels[1]], source[channels[2]], 255];
            }
        }
        for mark in
            [self.bands.nodata, self.nodata].into_iter().flatten().filter(|mark| f64::from(*mark as u8) == *mark)
        {
            let blank = [mark as u8, mark as u8, mark as u8, 255];
            for pixel in pixels.iter_mut() {
                *pixel = if *pixel == blank { [0; 4] } else { *pixel };
            }
        }
        if let Some(alpha) = self.bands.alpha {
            for (pixel, source) in pixels.iter_mut().zip(bytes.chunks_exact(stride)) {
                *pixel = self.faded(*pixel, source[alpha]);
            }
        }
    }

    fn paint_values(&self, bytes: &[u8], pixels: &mut [[u8; 4]]) {
        let is_missing = self.bands.missing(self.nodata);
        let mut values: [Vec<f64>; 3] = Default::default();
        for (pixels, bytes) in pixels.chunks_mut(BATCH).zip(bytes.chunks(BATCH * self.bands.pixel_size())) {
            match &self.style {
                Style::Channels { bands, range: [black, white] } => {
                    for (band, values) in bands.iter().zip(&mut values) {
                        self.bands.values(bytes, *band, values);
                    }
                    let gain = 255.0 / (white - black);
                    for (index, pixel) in pixels.iter_mut().enumerate() {
                        let colour = [values[0][index], values[1][index], values[2][index]];
                        let [red, green, blue] = colour.map(|value| ((value - black) * gain + 0.5) as u8);
                        // One channel at nodata is a dark colour, not a hole.
                        *pixel = if colour.into_iter().all(is_missing) { [0; 4] } else { [red, green, blue, 255] };
                    }
                }
                Style::Ramp { band, scale, packing } => {
                    self.bands.values(bytes, *band, &mut values[0]);
                    if let Some([low, high]) = scale.linear_range() {
                        let (low, high) =
                            ((low - packing.offset) / packing.scale, (high - packing.offset) / packing.scale);
                        self.paint_evenly([low, high], &mut values[0], pixels);
                    } else {
                        for (pixel, value) in pixels.iter_mut().zip(&values[0]) {
                            let index = if is_missing(*value) { None } else { scale.index(packing.unpack(*value)) };
                            *pixel = index.map_or([0; 4], |index| self.ramp[index]);
                        }
                    }
                }
                Style::Classes { band, colours } => {
                    self.bands.values(bytes, *band, &mut values[0]);
                    for (pixel, value) in pixels.iter_mut().zip(&values[0]) {
                        let colour = colours.get(*value as usize).filter(|_| !is_missing(*value));
                        *pixel = colour.copied().map_or([0; 4], premultiplied);
                    }
                }
            }
            if let Some(alpha) = self.bands.alpha {
                self.bands.values(bytes, alpha, &mut values[0]);
                let gain = 255.0 / self.bands.opaque.unwrap_or(self.bands.full_scale);
                for (pixel, alpha) in pixels.iter_mut().zip(&values[0]) {
                    *pixel = self.faded(*pixel, (alpha * gain + 0.5) as u8);
                }
            }
        }
    }

    fn paint_evenly(&self, [low, high]: [f64; 2], values: &mut [f64], pixels: &mut [[u8; 4]]) {
        let (is_missing, last) = (self.bands.missing(self.nodata), (self.ramp.len() - 1) as f64);
        let gain = last / (high - low);
        // Adding 2^52 leaves the rounded index in the low bits. Unlike a cast, that uses vector lanes.
        for value in values.iter_mut() {
            let index = if is_missing(*value) { last + 1.0 } else { ((*value - low) * gain).clamp(0.0, last) };
            *value = index + (1u64 << 52) as f64;
        }
        for (pixel, index) in pixels.iter_mut().zip(values) {
            *pixel = self.ramp.get(index.to_bits() as u32 as usize).copied().unwrap_or_default();
        }
    }

    fn faded(&self, pixel: [u8; 4], alpha: u8) -> [u8; 4] {
        match alpha {
            255 => pixel,
            _ if self.bands.is_premultiplied => pixel.map(|value| value.min(alpha)),
            _ => scaled(pixel, alpha),
        }
    }
}

fn premultiplied([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    scaled([red, green, blue, 255], alpha)
}

fn scaled(pixel: [u8; 4], alpha: u8) -> [u8; 4] {
    pixel.map(|value| ((u16::from(value) * u16::from(alpha) + 127) / 255) as u8)
}
