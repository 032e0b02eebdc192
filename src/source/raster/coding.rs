//! Whole numbers of up to 16 bits, passed on as they are stored. That is a quarter of the bytes of measurements, and
//! no arithmetic.

use super::bands::{Bands, Sample};
use super::labels::Packing;

/// What codes mean. A code less `bias` is the stored number, which gives a measurement by `scale` and `offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Coding {
    pub bias: u16,
    /// It is positive.
    pub scale: f64,
    pub offset: f64,
    /// The code for no data.
    pub gap: u16,
    /// A stored code that becomes `gap`.
    other_gap: u16,
}

impl Coding {
    /// There is none for wider numbers, or where no code is free to mark a gap.
    pub(super) fn of(bands: &Bands, Packing { scale, offset }: Packing, nodata: Option<f64>) -> Option<Self> {
        let (bias, spare) = match bands.sample {
            _ if bands.alpha.is_some() || scale <= 0.0 => return None,
            Sample::U8 => (0, Some(256)),
            Sample::U16 => (0, None),
            Sample::I16 => (1 << 15, None),
            _ => return None,
        };
        let marks = [bands.nodata, nodata].into_iter().flatten().map(|mark| mark + f64::from(bias));
        let mut gaps = marks.filter(|code| f64::from(*code as u16) == *code).map(|code| code as u16);
        let gap = gaps.next().or(spare)?;
        Some(Self { bias, scale, offset, gap, other_gap: gaps.next().unwrap_or(gap) })
    }

    /// Fills `codes` from one band of as many pixels.
    pub(super) fn fill(self, bands: &Bands, bytes: &[u8], mask: &[u8], band: usize, codes: &mut [u16]) {
        let Self { bias, gap, other_gap, .. } = self;
        let set =
            |(code, stored): (&mut u16, u16)| *code = if stored ^ bias == other_gap { gap } else { stored ^ bias };
        let wide = |pair: &[u8; 2]| u16::from_ne_bytes(*pair);
        match (bands.sample, bands.stride) {
            (Sample::U8, 1) => codes.iter_mut().zip(bytes.iter().map(|byte| u16::from(*byte))).for_each(set),
            (Sample::U8, stride) => {
                codes.iter_mut().zip(bytes.chunks_exact(stride).map(|all| all[band].into())).for_each(set)
            }
            (_, 1) => codes.iter_mut().zip(bytes.as_chunks().0.iter().map(wide)).for_each(set),
            (_, stride) => {
                codes.iter_mut().zip(bytes.as_chunks().0.chunks_exact(stride).map(|all| wide(&all[band]))).for_each(set)
            }
        }
        codes.iter_mut().zip(mask).filter(|(_, valid)| **valid == 0).for_each(|(code, _)| *code = gap);
    }
}
