//! Some pixels of one row of one layer, as they are stored.

use super::bands::Bands;
use super::coding::Coding;
use super::labels::Packing;

pub(crate) struct Run<'a> {
    /// How many pixels it has.
    pub length: usize,
    /// Their bytes and their mask, unless the file stores nothing there.
    pub(super) samples: Option<(&'a [u8], &'a [u8])>,
    pub(super) bands: &'a Bands,
    pub(super) band: usize,
    pub(super) packing: Packing,
    pub(super) nodata: Option<f64>,
    pub(super) scratch: &'a mut Vec<f64>,
}

impl<'a> Run<'a> {
    /// Its measurements, with NaN for those that are missing.
    pub fn values(self) -> &'a [f64] {
        let Self { length, samples, bands, band, packing, nodata, scratch: values } = self;
        match samples {
            Some((bytes, mask)) => bands.measurements(bytes, mask, band, nodata, values),
            None => values.resize(length, f64::NAN),
        }
        if packing != Packing::default() {
            values.iter_mut().for_each(|value| *value = packing.unpack(*value));
        }
        values
    }

    /// Fills the start of `codes`, by the coding that its file has.
    pub fn codes(self, coding: Coding, codes: &mut [u16]) {
        match self.samples {
            Some((bytes, mask)) => coding.fill(self.bands, bytes, mask, self.band, &mut codes[..self.length]),
            None => codes[..self.length].fill(coding.gap),
        }
    }
}
