//! A finished plot: the pixels that are not empty, in squares on a shelf.

use std::sync::Arc;

use glam::{UVec2, Vec2};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::blocks::Pane;
use super::shelf::{Bundle, Shelf, Stored};
use super::tally::Tally;
use super::{Image, Records, ink};
use crate::graphic::{Brush, Color, Ends, Mark, PathBuilder, add_points, clipped};
use crate::{Error, Result};

/// Of a plate, in pixels. It divides the side of every tile.
pub(super) const SIDE: u32 = 256;

/// Pixels in reading order, each after the number of steps from the one before.
#[derive(Serialize, Deserialize)]
enum Plate {
    Values(Vec<(u16, f64)>),
    Colors(Vec<(u16, [u8; 4])>),
}

#[derive(Serialize, Deserialize)]
enum Entry {
    /// With its level, and the first and last column and row that have anything.
    Plate(u32, [[u32; 2]; 2]),
    /// A block's shapes, in the pixels of the whole image.
    Shapes,
}

/// What one task wrote.
#[derive(Serialize, Deserialize)]
struct Index {
    entries: Vec<(Entry, Stored)>,
    /// One for each level.
    tallies: Vec<Tally>,
}

/// Cuts images into plates.
pub(super) struct Engraver<'a> {
    bundle: Bundle<'a>,
    entries: Vec<Entry>,
    tallies: Vec<Tally>,
    /// Fainter values have no say in the colour scale.
    least_tallied: f64,
}

impl<'a> Engraver<'a> {
    pub fn new(shelf: &'a Shelf, levels: u32, least_tallied: Option<f64>) -> Self {
        let (tallies, least_tallied) = (vec![Tally::default(); levels as usize], least_tallied.unwrap_or(f64::MIN));
        Self { bundle: Bundle::new(shelf), entries: Vec::new(), tallies, least_tallied }
    }

    pub fn shelf(&self) -> &'a Shelf {
        self.bundle.shelf
    }

    pub fn add(&mut self, pane: &Pane, image: Image) -> Result<()> {
        match image {
            Image::Values(values) => self.cut(pane, &values, |value| value.is_finite(), Plate::Values),
            Image::Pixels(pixels) => self.cut(pane, &pixels, |pixel| pixel[3] > 0, Plate::Colors),
            Image::Shapes(shapes, brush) => {
                if self.tallies.len() == 1 {
                    self.entries.push(Entry::Shapes);
                    self.bundle.add(&(own_part(&shapes, pane), brush))?;
                }
                self.add(pane, Image::Pixels(ink::pixels(&shapes, &brush, pane.size())))
            }
        }
    }

    fn cut<T: Copy>(
        &mut self,
        pane: &Pane,
        pixels: &[T],
        shows: impl Fn(&T) -> bool,
        plate: fn(Vec<(u16, T)>) -> Plate,
    ) -> Result<()> {
        let (size, inner) = (pane.size(), pane.inner.map(|corner| corner.as_uvec2()));
        if pixels.len() != size.element_product() as usize {
            return Err(Error::Usage(format!(
                "a plot wrote {} pixels for a canvas of {}x{}",
                pixels.len(),
                size.x,
                size.y
            )));
        }
        for corner in plates_over(inner) {
            let [low, high] = [corner.max(inner[0]), (corner + SIDE).min(inner[1])];
            let (mut shown, mut last, mut bounds) = (Vec::new(), 0, [UVec2::MAX, UVec2::ZERO]);
            for y in low.y..high.y {
                let start = (UVec2::new(low.x, y).as_ivec2() - pane.canvas[0]).as_uvec2();
                let row = (low.x..high.x).zip(&pixels[(start.y * size.x + start.x) as usize..]);
                for (x, pixel) in row.filter(|(_, pixel)| shows(pixel)) {
                    let (at, index) = (UVec2::new(x, y), (y % SIDE * SIDE + x % SIDE) as u16);
                    shown.push((index - last, *pixel));
                    (last, bounds) = (index, [bounds[0].min(at), bounds[1].max(at)]);
                }
            }
            if !shown.is_empty() {
                let plate = plate(shown);
                if let Plate::Values(values) = &plate {
                    let tallied = placed(corner, values).filter(|(_, value)| *value >= self.least_tallied);
                    tallied.for_each(|(pixel, value)| self.tallies[pane.level as usize].add(pixel, value));
                }
                self.entries.push(Entry::Plate(pane.level, bounds.map(Into::into)));
                self.bundle.add(&plate)?;
            }
        }
        Ok(())
    }

    /// Where its index is.
    pub fn finish(self) -> Result<Stored> {
        let shelf = self.shelf();
        let entries = self.entries.into_iter().zip(self.bundle.finish()?).collect();
        shelf.put(&Index { entries, tallies: self.tallies.into_iter().map(Tally::trimmed).collect() })
    }
}

/// The corners of the plates that a rectangle touches.
fn plates_over([low, high]: [UVec2; 2]) -> impl Iterator<Item = UVec2> {
    let along = move |axis: usize| (low[axis] / SIDE * SIDE..high[axis]).step_by(SIDE as usize);
    along(1).flat_map(move |y| along(0).map(move |x| UVec2::new(x, y)))
}

fn placed<T: Copy>(corner: UVec2, pixels: &[(u16, T)]) -> impl Iterator<Item = (UVec2, T)> {
    pixels.iter().scan(0, move |index, &(steps, pixel)| {
        *index += u32::from(steps);
        Some((corner + UVec2::new(*index % SIDE, *index / SIDE), pixel))
    })
}

fn own_part(shapes: &Records, pane: &Pane) -> Records {
    let mut own = Records::default();
    for (paths, are_rings) in [(&shapes.lines, false), (&shapes.rings, true)] {
        for path in paths.iter() {
            let path = path.iter().map(|at| at.as_dvec2() + pane.canvas[0].as_dvec2()).collect();
            for part in clipped(path, are_rings, pane.inner.map(|corner| corner.as_dvec2())) {
                own.paths(are_rings).push(part.iter().map(|at| at.as_vec2()));
            }
        }
    }
    own
}

/// The pixels of a plot, for an image or for each level of a pyramid. Level 0 is the finest.
pub struct Plotted {
    pub(super) shelf: Arc<Shelf>,
    pub(super) indices: Vec<Stored>,
    /// By level and corner, with the first and last pixel.
    plates: FxHashMap<(u32, UVec2), ([UVec2; 2], Stored)>,
    shapes: Vec<Stored>,
    pub(super) tallies: Vec<Tally>,
}

impl Plotted {
    pub(super) fn open(shelf: Arc<Shelf>, indices: Vec<Stored>, levels: u32) -> Result<Self> {
        let (mut plates, mut shapes) = (FxHashMap::default(), Vec::new());
        let mut tallies = vec![Tally::default(); levels as usize];
        for stored in &indices {
            let index: Index = shelf.get(stored)?;
            tallies.iter_mut().zip(&index.tallies).for_each(|(all, own)| all.merge(own));
            for (entry, stored) in index.entries {
                match entry {
                    Entry::Shapes => shapes.push(stored),
                    Entry::Plate(level, bounds) => {
                        let bounds = bounds.map(UVec2::from);
                        plates.insert((level, bounds[0] / SIDE * SIDE), (bounds, stored));
                    }
                }
            }
        }
        Ok(Self { shelf, indices, plates, shapes, tallies })
    }

    /// Passes on each pixel of a level that has a value, such as its count, in no set order.
    pub fn each_value(&self, level: u32, mut take: impl FnMut(UVec2, f64)) -> Result<()> {
        for (&(_, corner), (_, stored)) in self.plates.iter().filter(|((own, _), _)| *own == level) {
            if let Plate::Values(values) = self.shelf.get(stored)? {
                placed(corner, &values).for_each(|(pixel, value)| take(pixel, value));
            }
        }
        Ok(())
    }

    /// The first and last pixels of rectangles that hold all of level 0. Each lies within one tile.
    pub(crate) fn bounds(&self) -> impl Iterator<Item = [UVec2; 2]> {
        self.plates.iter().filter(|((level, _), _)| *level == 0).map(|(_, (bounds, _))| *bounds)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.plates.is_empty()
    }

    /// A rectangle of a level, in rows with straight alpha.
    pub(super) fn pixels(
        &self,
        level: u32,
        corners @ [low, high]: [UVec2; 2],
        color: impl Fn(f64) -> Color + Sync,
    ) -> Result<Vec<[u8; 4]>> {
        let width = (high.x - low.x) as usize;
        let index = |at: UVec2| {
            (at.cmpge(low) & at.cmplt(high)).all().then(|| (at.y - low.y) as usize * width + (at.x - low.x) as usize)
        };
        let plates: Vec<_> =
            plates_over(corners).filter_map(|at| Some((at, &self.plates.get(&(level, at))?.1))).collect();
        let colored = plates.into_par_iter().map(|(corner, stored)| {
            Ok(match self.shelf.get(stored)? {
                Plate::Values(values) => {
                    Vec::from_iter(placed(corner, &values).filter_map(|(at, value)| Some((index(at)?, color(value).0))))
                }
                Plate::Colors(colors) => {
                    Vec::from_iter(placed(corner, &colors).filter_map(|(at, own)| Some((index(at)?, own))))
                }
            })
        });
        let mut pixels = vec![[0; 4]; width * (high.y - low.y) as usize];
        colored.collect::<Result<Vec<_>>>()?.into_iter().flatten().for_each(|(index, pixel)| pixels[index] = pixel);
        Ok(pixels)
    }

    /// One fill and one stroke for all blocks, so that no seam shows between them; or nothing if it has no shapes.
    pub(super) fn marks(&self) -> Result<Option<Vec<Mark>>> {
        let ([mut rings, mut lines], mut brush) = ([PathBuilder::new(), PathBuilder::new()], None);
        for stored in &self.shapes {
            let (shapes, own): (Records, Brush) = self.shelf.get(stored)?;
            shapes.rings.iter().for_each(|ring| add_points(&mut rings, ring.iter().copied(), true));
            let dotted = |line: &[Vec2]| if let [dot] = *line { vec![dot; 2] } else { line.to_vec() };
            shapes.lines.iter().for_each(|line| add_points(&mut lines, dotted(line), false));
            brush = Some(own);
        }
        Ok(brush.map(|brush| {
            let parts =
                [(rings, Brush { stroke: Color::NONE, ..brush }), (lines, Brush { fill: Color::NONE, ..brush })];
            parts
                .into_iter()
                .filter_map(|(path, brush)| Some(Mark::Shape(path.finish()?, brush, Ends::Round)))
                .collect()
        }))
    }
}
