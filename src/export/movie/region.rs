//! The part of a frame that must be stored.

use std::ops::Range;

use glam::UVec2;

/// A rectangle of at least one pixel.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Region {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Region {
    pub fn whole(size: UVec2) -> Self {
        Self { columns: 0..size.x as usize, rows: 0..size.y as usize }
    }

    /// The smallest rectangle round the pixels that differ. As no frame may be empty, it is one pixel if none do.
    pub fn changed<T: PartialEq>(before: &[T], after: &[T], width: usize) -> Self {
        let mut bounds: Option<Self> = None;
        let rows = before.chunks_exact(width).zip(after.chunks_exact(width)).enumerate();
        for (y, (old, new)) in rows.filter(|(_, (old, new))| old != new) {
            let Self { columns, rows } = bounds.get_or_insert(Self { columns: width..0, rows: y..y });
            let differs = |&x: &usize| old[x] != new[x];
            columns.start = (0..columns.start).find(differs).unwrap_or(columns.start);
            columns.end = (columns.end..width).rfind(differs).map_or(columns.end, |x| x + 1);
            rows.end = y + 1;
        }
        bounds.unwrap_or(Self::whole(UVec2::ONE))
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.columns.len() as u32, self.rows.len() as u32)
    }

    /// This rectangle's pixels from an image `width` wide.
    pub fn crop<T: Copy>(&self, image: &[T], width: usize) -> Vec<T> {
        Vec::from_iter(self.rows.clone().map(|y| &image[y * width..][self.columns.clone()])).concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_bounded_tightly() {
        let mut after = [0; 30];
        assert_eq!(Region::changed(&[0; 30], &after, 6).size(), UVec2::ONE);
        (after[6 + 4], after[3 * 6 + 2]) = (1, 2);
        let region = Region::changed(&[0; 30], &after, 6);
        assert_eq!(region, Region { columns: 2..5, rows: 1..4 });
        assert_eq!(region.crop(&after, 6), [0, 0, 1, 0, 0, 0, 2, 0, 0]);
    }
}
