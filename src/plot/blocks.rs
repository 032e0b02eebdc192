//! Divides an image, or the levels of a pyramid, into the blocks that are plotted apart.
//!
//! Level 0 is the finest, and each after it is half as wide. Records go only to every third level, a *tier*, whose blocks
//! each draw the two coarser levels too.

use std::borrow::Cow;

use glam::{DVec2, IVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::Records;
use super::plates;
use crate::Result;
use crate::graphic::clipped;
use crate::render::Locator;

/// A block is 1024 pixels wide at the finest level of its tier.
const SIDE_BITS: i32 = 10;
const LEVELS_IN_A_TIER: u32 = 3;
/// The positions of paths are rounded to so many steps in a pixel, which leaves few of a line that is drawn small.
const STEPS: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Block {
    tier: u32,
    y: i32,
    x: i32,
}

/// How much of a view is plotted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scope {
    /// Each halves the one before.
    pub levels: u32,
    /// The first and last pixels of level 0 in the parts whose tiles are wanted, from west to east.
    pub wanted: Vec<[[u32; 2]; 2]>,
    pub tile_size: u32,
}

impl Default for Scope {
    /// One whole image.
    fn default() -> Self {
        Self { levels: 1, wanted: vec![[[0; 2], [u32::MAX; 2]]], tile_size: 1 }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// Of level 0.
    pub size: UVec2,
    pub scope: Scope,
    /// Whether its sides are one meridian, so that what reaches past one is at the other.
    pub wraps: bool,
    /// How far a plot draws from a record, in the pixels of any level.
    pub reach: i32,
}

/// A tier's blocks. Its pixels are those of its finest level.
#[derive(Clone, Copy)]
pub(super) struct Tier {
    index: u32,
    size: IVec2,
    /// How far outside a block its records may lie. They are counted from the corner of that.
    margin: i32,
    /// The first and the last block that is wanted.
    wanted: [IVec2; 2],
    wraps: bool,
}

/// One canvas of a block. Each rectangle is a first pixel of its level, and one past the last.
#[derive(Clone, Copy)]
pub(super) struct Pane {
    pub level: u32,
    pub canvas: [IVec2; 2],
    /// The part that is its own, and not a neighbour's.
    pub inner: [IVec2; 2],
    /// Where its block's records are counted from, and how often they are to be halved.
    origin: IVec2,
    halvings: u32,
}

impl Block {
    pub const TRAYS: usize = 256;

    /// A number below [`Block::TRAYS`] that no block near it has.
    pub fn tray(self) -> usize {
        (self.y as usize % 16) * 16 + self.x as usize % 16
    }
}

impl Layout {
    /// A tier comes twice if two parts of it are wanted that share no block.
    pub fn tiers(&self) -> Vec<Tier> {
        let mut tiers = Vec::<Tier>::new();
        for index in 0..self.scope.levels.div_ceil(LEVELS_IN_A_TIER) {
            // A tile of the tier's coarsest level is wanted whole.
            let (whole, tile) = (self.tier(index), self.scope.tile_size << (self.depth(index) - 1));
            for corners in &self.scope.wanted {
                let [first, last] = corners
                    .map(|pixel| (UVec2::from(pixel).min(self.size - 1) >> (index * LEVELS_IN_A_TIER)) / tile * tile);
                let wanted @ [first, last] =
                    [first, last + (tile - 1)].map(|pixel| pixel.as_ivec2().min(whole.size - 1) >> SIDE_BITS);
                match tiers.last_mut().filter(|before| before.index == index && before.wanted[1].x >= first.x) {
                    Some(Tier { wanted: both, .. }) => *both = [both[0].min(first), both[1].max(last)],
                    None => tiers.push(Tier { wanted, ..whole }),
                }
            }
        }
        tiers
    }

    fn depth(&self, tier: u32) -> u32 {
        LEVELS_IN_A_TIER.min(self.scope.levels - tier * LEVELS_IN_A_TIER)
    }

    fn tier(&self, index: u32) -> Tier {
        let (size, margin) =
            ((self.size >> (index * LEVELS_IN_A_TIER)).as_ivec2(), self.reach << (self.depth(index) - 1));
        Tier { index, size, margin, wanted: [IVec2::ZERO, (size - 1) >> SIDE_BITS], wraps: self.wraps }
    }

    /// How far outside level 0 a record can be and show on some level.
    pub fn margin(&self) -> u32 {
        (self.reach as u32).saturating_mul(1 << (self.scope.levels - 1)).min(1 << 30)
    }

    /// Level 0 in panes of whole rows, which share no plate.
    pub fn bands(&self) -> Vec<Pane> {
        let (size, reach) = (self.size.as_ivec2(), self.reach);
        let height = (4 * reach as u32 + 1).next_multiple_of(plates::SIDE) as i32;
        let band = |top| {
            let inner @ [low, high] = [IVec2::new(0, top), size.with_y(size.y.min(top + height))];
            Pane { level: 0, canvas: [low - reach, high + reach], inner, origin: low - reach, halvings: 0 }
        };
        (0..size.y).step_by(height as usize).map(band).collect()
    }

    pub fn panes(&self, block: Block) -> impl Iterator<Item = Pane> + use<> {
        let (tier, reach) = (self.tier(block.tier), self.reach);
        (0..self.depth(block.tier)).map(move |halvings| {
            let inner @ [low, high] = tier.corners(block).map(|corner| corner >> halvings);
            Pane {
                level: block.tier * LEVELS_IN_A_TIER + halvings,
                canvas: [low - reach, high + reach],
                inner,
                origin: tier.origin(block),
                halvings,
            }
        })
    }
}

impl Tier {
    fn block(&self, at: IVec2) -> Block {
        Block { tier: self.index, y: at.y, x: at.x }
    }

    fn corners(&self, block: Block) -> [IVec2; 2] {
        let low = IVec2::new(block.x, block.y) << SIDE_BITS;
        [low, (low + (1 << SIDE_BITS)).min(self.size)]
    }

    fn origin(&self, block: Block) -> IVec2 {
        (IVec2::new(block.x, block.y) << SIDE_BITS) - self.margin
    }

    /// The first and the last wanted block that some pixels reach, if they reach any.
    fn reached(&self, [low, high]: [IVec2; 2]) -> Option<[IVec2; 2]> {
        let margin = IVec2::splat(self.margin);
        let [first, last] = [low.saturating_sub(margin), high.saturating_add(margin)].map(|pixel| pixel >> SIDE_BITS);
        let blocks @ [first, last] = [first.max(self.wanted[0]), last.min(self.wanted[1])];
        (first.cmple(last) & low.cmplt(self.size + margin)).all().then_some(blocks)
    }

    /// Passes on each block that a pixel of level 0 reaches, and where it is in that. [`Locator::NOWHERE`] reaches none.
    #[inline]
    pub fn route_point(&self, pixel: IVec2, mut take: impl FnMut(Block, [u16; 2])) {
        if pixel.x == Locator::NOWHERE {
            return;
        }
        let pixel = pixel >> (self.index * LEVELS_IN_A_TIER);
        let (own, within) = (pixel >> SIDE_BITS, pixel & ((1 << SIDE_BITS) - 1));
        let is_clear = within.min_element() >= self.margin && within.max_element() < (1 << SIDE_BITS) - self.margin;
        let is_wanted =
            (own.cmpge(self.wanted[0]) & own.cmple(self.wanted[1]) & pixel.cmplt(self.size - self.margin)).all();
        if is_clear && is_wanted {
            return take(self.block(own), (within + self.margin).to_array().map(|along| along as u16));
        }
        let turns = if self.wraps { &[0, -1, 1][..] } else { &[0] };
        for pixel in turns.iter().map(|turn| pixel.saturating_add(IVec2::X * turn * self.size.x)) {
            let Some([first, last]) = self.reached([pixel; 2]) else { continue };
            for at in (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| IVec2::new(x, y))) {
                take(self.block(at), (pixel - self.origin(self.block(at))).to_array().map(|along| along as u16));
            }
        }
    }

    /// The same for a path, of which each block gets its own part.
    pub fn route_path(
        &self,
        path: &[DVec2],
        is_ring: bool,
        take: &mut dyn FnMut(Block, &mut dyn Iterator<Item = glam::Vec2>) -> Result<()>,
    ) -> Result<()> {
        let shrinking = 0.5_f64.powi((self.index * LEVELS_IN_A_TIER) as i32);
        let mut pending =
            vec![(Vec::from_iter(path.iter().map(|&at| at * shrinking)), [IVec2::ZERO, IVec2::MAX], false)];
        while let Some((path, [least, most], is_clipped)) = pending.pop() {
            let bounds = path.iter().fold([DVec2::MAX, DVec2::MIN], |[low, high], &at| [low.min(at), high.max(at)]);
            let Some([first, last]) = self.reached(bounds.map(|corner| corner.floor().as_ivec2())) else { continue };
            let [first, last] = [first.max(least), last.min(most)];
            let around = |[first, last]: [IVec2; 2]| {
                [self.origin(self.block(first)), self.corners(self.block(last))[1] + self.margin]
                    .map(|at| at.as_dvec2())
            };
            let [low, high] = around([first, last]);
            let halves = match (last - first).to_array() {
                [..0, _] | [_, ..0] => continue,
                [0, 0] if (is_clipped && least == most) || (low.cmple(bounds[0]) & high.cmpge(bounds[1])).all() => {
                    let stepped = |at: &DVec2| (((*at - low) * STEPS + 0.5).floor() / STEPS).as_vec2();
                    take(self.block(first), &mut path.iter().map(stepped))?;
                    continue;
                }
                [0, 0] => vec![[first, last]],
                [columns, rows] => {
                    let axis = if columns > rows { IVec2::X } else { IVec2::Y };
                    let half = ((last - first) * axis + axis) / 2;
                    vec![[first, last - half], [first + (last - first - half + 1) * axis, last]]
                }
            };
            for half in halves {
                let parts = clipped(path.clone(), is_ring, around(half));
                pending.extend(parts.into_iter().map(|part| (part, half, true)));
            }
        }
        Ok(())
    }
}

impl Pane {
    pub fn size(&self) -> UVec2 {
        (self.canvas[1] - self.canvas[0]).as_uvec2()
    }

    fn pixel(&self, point: [u16; 2]) -> IVec2 {
        (self.origin + IVec2::from(point.map(i32::from))) >> self.halvings
    }

    /// Only the part that some points reach, if they reach any of its own. Most blocks of a deep pyramid hold few.
    pub fn around(self, points: &[[u16; 2]], reach: i32) -> Option<Self> {
        let pixels = points.iter().map(|&point| [self.pixel(point); 2]);
        let [low, high] = pixels.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        let within = |[first, end]: [IVec2; 2]| [first.max(low - reach), end.min(high + reach + 1)];
        let inner = within(self.inner);
        inner[0].cmplt(inner[1]).all().then(|| Self { canvas: within(self.canvas), inner, ..self })
    }

    /// Its block's records, in its canvas's pixels.
    pub fn records<'a>(&self, of_block: &'a Records) -> Cow<'a, Records> {
        let ([low, high], shrinking) = (self.canvas, 0.5_f32.powi(self.halvings as i32));
        if (self.halvings, self.origin) == (0, low) && self.canvas[1] - self.inner[1] == self.inner[0] - low {
            return Cow::Borrowed(of_block);
        }
        let offset = ((self.origin >> self.halvings) - low).as_vec2();
        let [lines, rings] = [&of_block.lines, &of_block.rings].map(|paths| paths.moved(|at| at * shrinking + offset));
        let mut records =
            Records { lines, rings, points: Vec::with_capacity(of_block.points.len()), values: Vec::new() };
        for (index, &point) in of_block.points.iter().enumerate() {
            let pixel = self.pixel(point);
            if (pixel.cmpge(low) & pixel.cmplt(high)).all() {
                records.points.push((pixel - low).to_array().map(|along| along as u16));
                records.values.extend(of_block.values.get(index));
            }
        }
        Cow::Owned(records)
    }
}
