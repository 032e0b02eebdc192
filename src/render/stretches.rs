//! How much the map stretches a cell, which sets its level of detail in every block of an image alike.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::projection::survey::Patch;
use crate::sphere::Cap;

/// The greatest stretch of the patches that overlap a cap, if any does.
pub(super) fn greatest<'a>(patches: impl IntoIterator<Item = &'a Patch>, cap: &Cap) -> Option<f64> {
    patches.into_iter().filter(|patch| patch.cap.overlaps(cap)).map(|patch| patch.stretch).reduce(f64::max)
}

/// Remembers [`greatest`] over all of an image's patches. Both patches and blocks grow with its pixels, so looking
/// through them for each block would take time that grows with the square.
#[derive(Default)]
pub(super) struct Stretches {
    patches: Arc<[Patch]>,
    known: FxHashMap<[u64; 4], f64>,
}

impl Stretches {
    /// Each frame of a spin brings new caps.
    const MOST_KNOWN: usize = 1 << 18;

    pub fn of(&mut self, patches: &Arc<[Patch]>, cap: &Cap) -> f64 {
        if !Arc::ptr_eq(&self.patches, patches) || self.known.len() > Self::MOST_KNOWN {
            *self = Self { patches: patches.clone(), ..Self::default() };
        }
        *self.known.entry(cap.bits()).or_insert_with(|| greatest(patches.iter(), cap).unwrap_or(0.0))
    }
}
