//! What the numbers in a raster's pixels are.

use bytemuck::{Pod, pod_read_unaligned};

/// The type of each number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sample {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

/// What the file says that its bands show.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Colour {
    /// Measurements, or a picture that the file does not declare as one.
    Unstated,
    /// One band from black to white, over the whole range of its type.
    Grey,
    /// One band from white to black.
    InvertedGrey,
    /// Red, green and blue, with an unstated value for white unless they are bytes.
    Rgb,
    /// Red, green and blue over the whole range of their type.
    FullRgb,
    /// Indices of colours, whose alpha is straight.
    Palette(Vec<[u8; 4]>),
}

/// The layout and meaning of a pixel.
#[derive(Clone, Debug)]
pub(super) struct Bands {
    pub sample: Sample,
    pub count: usize,
    /// Numbers from one pixel to the next. Any beyond `count` are 255.
    pub stride: usize,
    /// The value of white and of opaque.
    pub full_scale: f64,
    /// The alpha that is opaque, if that is not `full_scale`.
    pub opaque: Option<f64>,
    pub colour: Colour,
    /// The band that holds opacity.
    pub alpha: Option<usize>,
    pub is_premultiplied: bool,
    pub nodata: Option<f64>,
}

/// Interleaved pixels in the machine's byte order.
pub(super) struct Samples {
    pub bytes: Vec<u8>,
    /// Zero for each pixel that is left out. Empty if none is.
    pub mask: Vec<u8>,
}

impl Sample {
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::U8 => "uint8",
            Self::I8 => "int8",
            Self::U16 => "uint16",
            Self::I16 => "int16",
            Self::U32 => "uint32",
            Self::I32 => "int32",
            Self::U64 => "uint64",
            Self::I64 => "int64",
            Self::F32 => "float32",
            Self::F64 => "float64",
        }
    }
}

impl Bands {
    pub fn new(sample: Sample, count: usize, colour: Colour) -> Self {
        let full_scale = if matches!(sample, Sample::U16) { 65535.0 } else { 255.0 };
        Self {
            sample,
            count,
            stride: count,
            full_scale,
            colour,
            alpha: None,
            opaque: None,
            is_premultiplied: false,
            nodata: None,
        }
    }

    pub fn pixel_size(&self) -> usize {
        self.stride * self.sample.size()
    }

    /// Replaces `values` with one band of some pixels.
    pub fn values(&self, bytes: &[u8], band: usize, values: &mut Vec<f64>) {
        values.clear();
        match self.sample {
            Sample::U8 => self.gather::<u8>(bytes, band, values, f64::from),
            Sample::I8 => self.gather::<i8>(bytes, band, values, f64::from),
            Sample::U16 => self.gather::<u16>(bytes, band, values, f64::from),
            Sample::I16 => self.gather::<i16>(bytes, band, values, f64::from),
            Sample::U32 => self.gather::<u32>(bytes, band, values, f64::from),
            Sample::I32 => self.gather::<i32>(bytes, band, values, f64::from),
            Sample::U64 => self.gather::<u64>(bytes, band, values, |value| value as f64),
            Sample::I64 => self.gather::<i64>(bytes, band, values, |value| value as f64),
            Sample::F32 => self.gather::<f32>(bytes, band, values, f64::from),
            Sample::F64 => self.gather::<f64>(bytes, band, values, |value| value),
        }
    }

    /// As [`Bands::values`], with NaN for those that are missing, masked or transparent.
    pub fn measurements(&self, bytes: &[u8], mask: &[u8], band: usize, nodata: Option<f64>, values: &mut Vec<f64>) {
        self.values(bytes, band, values);
        let is_missing = self.missing(nodata);
        values.iter_mut().for_each(|value| *value = if is_missing(*value) { f64::NAN } else { *value });
        values.iter_mut().zip(mask).filter(|(_, valid)| **valid == 0).for_each(|(value, _)| *value = f64::NAN);
        if let Some(alpha) = self.alpha {
            let mut alphas = Vec::new();
            self.values(bytes, alpha, &mut alphas);
            values.iter_mut().zip(alphas).filter(|(_, alpha)| *alpha == 0.0).for_each(|(value, _)| *value = f64::NAN);
        }
    }

    fn gather<T: Pod>(&self, bytes: &[u8], band: usize, values: &mut Vec<f64>, widen: impl Fn(T) -> f64) {
        let read = |bytes: &[u8]| widen(pod_read_unaligned(&bytes[..size_of::<T>()]));
        // A stride that is known when compiling lets the usual single band use vector lanes.
        if self.stride == 1 {
            values.extend(bytes.chunks_exact(size_of::<T>()).map(read));
        } else {
            values.extend(bytes.chunks_exact(self.pixel_size()).map(|pixel| read(&pixel[band * size_of::<T>()..])));
        }
    }

    /// A test for values that are not measurements: infinities, NaN, the file's nodata and the user's.
    pub fn missing(&self, given: Option<f64>) -> impl Fn(f64) -> bool + Copy + use<> {
        let is_single = self.sample == Sample::F32;
        let marks = [self.nodata, given].map(|mark| mark.unwrap_or(f64::NAN));
        let marks = marks.map(|mark| if is_single { f64::from(mark as f32) } else { mark });
        // Writers round float32's limit in the nodata text, so that it no longer equals the pixels.
        let limit = if marks.iter().any(|mark| mark.abs() >= 3.4e38) { 3.39e38 } else { f64::INFINITY };
        move |value| value.is_nan() | (value.abs() >= limit) | (value == marks[0]) | (value == marks[1])
    }
}
