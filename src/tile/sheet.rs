//! Squares of tiles that are drawn together.
//!
//! A sheet's tiles are numbered in Morton order, so each four in a row have one parent.

use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::Tile;

/// A bit for each tile of a sheet.
pub(super) type Mask = u64;

/// A sheet has at most 8 by 8 tiles, as a mask has 64 bits.
pub(super) const MOST_DEPTH: u8 = 3;

/// The tiles that lie some zooms beneath one, and what the overlay has on them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Sheet {
    pub root: Tile,
    pub depth: u8,
    /// Those that must be drawn.
    pub marked: Mask,
    /// Those that are one colour.
    pub filled: Mask,
    /// Those that may have ground.
    pub ground: Mask,
}

impl Sheet {
    pub fn zoom(&self) -> u8 {
        self.root.zoom + self.depth
    }

    pub fn len(&self) -> usize {
        1 << (2 * self.depth)
    }

    pub fn tile(&self, index: usize) -> Tile {
        self.root.descendant(self.depth, offset(index))
    }

    /// Those that may not be empty.
    pub fn wanted(&self) -> Mask {
        self.marked | self.filled | self.ground
    }

    /// The up to four tiles that share a side with one, each with the step to it.
    pub fn neighbours(&self, index: usize) -> impl Iterator<Item = (usize, glam::IVec2)> {
        glam::IVec2::AXES.into_iter().flat_map(|axis| [axis, -axis]).filter_map(move |step| {
            let beside =
                offset(index).checked_add_signed(step).filter(|beside| beside.max_element() >> self.depth == 0)?;
            Some((index_at(beside), step))
        })
    }
}

/// The column and row of a tile in its sheet.
pub(super) fn offset(index: usize) -> UVec2 {
    let every_other = |bits: usize| (bits & 1 | bits >> 1 & 2 | bits >> 2 & 4) as u32;
    UVec2::new(every_other(index), every_other(index >> 1))
}

pub(super) fn index_at(offset: UVec2) -> usize {
    let spread = |bits: u32| (bits & 1 | (bits & 2) << 1 | (bits & 4) << 2) as usize;
    spread(offset.x) | spread(offset.y) << 1
}

pub(super) fn has(mask: Mask, index: usize) -> bool {
    mask >> index & 1 == 1
}

pub(super) fn indices(mask: Mask) -> impl Iterator<Item = usize> {
    (0..Mask::BITS as usize).filter(move |&index| has(mask, index))
}

/// A rectangle of tiles: its top left one, and its columns and rows.
pub(super) type Rectangle = [UVec2; 2];

/// Rectangles that hold all of a mask, chosen to be few and yet hold little else. Each costs as much as `overhead` tiles.
pub(super) fn rectangles(mask: Mask, overhead: u32) -> Vec<Rectangle> {
    cover(&Vec::from_iter(indices(mask).map(offset)), overhead)
}

fn cover(offsets: &[UVec2], overhead: u32) -> Vec<Rectangle> {
    let Some(whole @ [corner, size]) = around(offsets.iter()) else { return Vec::new() };
    let area = |[_, size]: &Rectangle| size.element_product();
    if area(&whole) <= offsets.len() as u32 + overhead {
        return vec![whole];
    }
    let cuts = (0..2).flat_map(|axis| (1..size[axis]).map(move |step| (axis, corner[axis] + step)));
    let area_after = |&(axis, cut): &(usize, u32)| {
        let side = |is_before| around(offsets.iter().filter(|offset| (offset[axis] < cut) == is_before));
        side(true).iter().chain(&side(false)).map(area).sum::<u32>()
    };
    let Some((axis, cut)) = cuts.min_by_key(area_after) else { return vec![whole] };
    let (before, after): (Vec<_>, Vec<_>) = offsets.iter().partition(|offset| offset[axis] < cut);
    let parts = [cover(&before, overhead), cover(&after, overhead)].concat();
    if parts.iter().map(|part| area(part) + overhead).sum::<u32>() < area(&whole) + overhead {
        parts
    } else {
        vec![whole]
    }
}

fn around<'a>(offsets: impl Iterator<Item = &'a UVec2>) -> Option<Rectangle> {
    let [low, high] = offsets.map(|&offset| [offset; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    Some([low, high - low + 1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rectangles_hold_each_tile_of_a_mask_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mask = (0..random.u8(1..5)).fold(Mask::MAX, |mask, _| mask & random.u64(..));
            let rectangles = rectangles(mask, random.u32(0..8));
            for index in 0..64 {
                assert_eq!(index_at(offset(index)), index);
                let holds = |[corner, size]: &&Rectangle| offset(index).wrapping_sub(*corner).cmplt(*size).all();
                let count = rectangles.iter().filter(holds).count();
                assert!(count <= 1 && (count == 1 || !has(mask, index)), "{mask:x}");
            }
        }
        assert_eq!(rectangles(1 | 1 << 63, 4), [[UVec2::ZERO, UVec2::ONE], [UVec2::splat(7), UVec2::ONE]]);
    }
}
