//! Coats that are too large to hold, and are loaded for each view.

use std::borrow::Cow;
use std::ops::Range;

use super::cover::STRIP;
use super::{Coat, Drawing};
use crate::Result;
use crate::projection::View;

/// A larger image is loaded for in bands of about this many pixels, so that memory does not grow with it.
const BAND_PIXELS: u32 = 9 << 20;

/// Features of which only those in sight are at hand.
pub trait Streamed: Send + Sync {
    /// What draws some rows of a view.
    fn coats(&self, view: &View, rows: Range<u32>) -> Result<Vec<Coat>>;

    /// Coats that show where this one would in a view that is enlarged, to within some pixels of the view as it is.
    fn outline(&self, view: &View, enlargement: f64) -> Result<(Vec<Coat>, f64)>;
}

impl Drawing {
    fn is_streamed(&self) -> bool {
        self.coats.iter().any(|coat| matches!(coat, Coat::Streamed(_)))
    }

    /// The rows of a view that are loaded for together.
    pub(super) fn bands(&self, view: &View) -> impl Iterator<Item = Range<u32>> + use<> {
        let (width, height) = view.size().into();
        let rows = if self.is_streamed() { (BAND_PIXELS / width).next_multiple_of(STRIP) } else { height };
        (0..height).step_by(rows as usize).map(move |top| top..height.min(top + rows))
    }

    /// The same with no streamed coat, as far as some rows of a view show.
    pub(super) fn loaded(&self, view: &View, rows: &Range<u32>) -> Result<Cow<'_, Self>> {
        if !self.is_streamed() {
            return Ok(Cow::Borrowed(self));
        }
        let coats = replaced(&self.coats, |streamed| streamed.coats(view, rows.clone()))?;
        Ok(Cow::Owned(Self { coats, background: self.background }))
    }
}

/// [`Streamed::outline`] for coats of any kind.
pub(crate) fn outlines(coats: &[Coat], view: &View, enlargement: f64) -> Result<(Vec<Coat>, f64)> {
    let mut furthest = 0.0_f64;
    let coats = replaced(coats, |streamed| {
        let (coats, stray) = streamed.outline(view, enlargement)?;
        furthest = furthest.max(stray);
        Ok(coats)
    })?;
    Ok((coats, furthest))
}

fn replaced(coats: &[Coat], mut by: impl FnMut(&dyn Streamed) -> Result<Vec<Coat>>) -> Result<Vec<Coat>> {
    let each =
        coats.iter().map(|coat| if let Coat::Streamed(own) = coat { by(&**own) } else { Ok(vec![coat.clone()]) });
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}
