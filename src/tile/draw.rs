//! Draws the tiles of a sheet, and no more of it than it must.

use std::sync::{Arc, Mutex};

use glam::{IVec2, UVec2};

use super::Grid;
use super::picture::{Picture, Pixel};
use super::sheet::{self, Mask, Rectangle, Sheet};
use crate::{Drawing, Renderer, Result, View};

/// Drawing anything at all takes about as long as this many pixels do.
const OVERHEAD_PIXELS: u32 = 3 << 16;

/// One renderer that the workers take turns with. While one draws, the others encode.
pub(super) struct Painter<'a> {
    renderer: Mutex<&'a mut Renderer>,
    tile_size: u32,
    /// By zoom. They last for the run, so that whatever is worked out for a whole view is worked out once.
    levels: Vec<Arc<View>>,
}

impl<'a> Painter<'a> {
    pub fn new(renderer: &'a mut Renderer, grid: &Grid, deepest: u8) -> Self {
        let levels = (0..=deepest).map(|zoom| grid.level(zoom)).collect();
        Self { renderer: Mutex::new(renderer), tile_size: grid.tile_size(), levels }
    }

    /// A picture for each tile of a sheet. Those outside the mask are empty.
    pub fn tiles(&self, drawing: &Drawing, sheet: &Sheet, mask: Mask) -> Result<Vec<Picture>> {
        let mut tiles = vec![Vec::new(); sheet.len()];
        sheet::indices(mask).for_each(|index| tiles[index].reserve_exact(self.tile_size.pow(2) as usize));
        for rectangle in sheet::rectangles(mask, OVERHEAD_PIXELS.div_ceil(self.tile_size.pow(2))) {
            self.rectangle(drawing, (sheet, mask), rectangle, &mut tiles)?;
        }
        Ok(tiles.into_iter().map(Picture::new).collect())
    }

    /// The same for the overlay. Its filled tiles are not drawn, as each has the colour of whatever it borders.
    pub fn overlay(&self, drawing: &Drawing, sheet: &Sheet) -> Result<Vec<Picture>> {
        let mut tiles = self.tiles(drawing, sheet, sheet.marked)?;
        let mut unknown = sheet.filled;
        while let Some(first) = sheet::indices(unknown).next() {
            let (mut pending, mut joined, mut colour) = (vec![first], 1 << first, None);
            while let Some(index) = pending.pop() {
                for (beside, step) in sheet.neighbours(index) {
                    if sheet::has(sheet.marked, beside) {
                        colour = colour.or_else(|| Some(tiles[beside].pixel(self.middle_of_side(-step))));
                    } else if sheet::has(unknown & !joined, beside) {
                        joined |= 1 << beside;
                        pending.push(beside);
                    }
                }
            }
            let colour = colour.map_or_else(|| self.colour(drawing, sheet, first), Ok)?;
            sheet::indices(joined).for_each(|index| tiles[index] = Picture::Flat(colour));
            unknown &= !joined;
        }
        Ok(tiles)
    }

    /// The index of the pixel in the middle of the side that a step leads out by.
    fn middle_of_side(&self, step: IVec2) -> usize {
        let pixel = ((step + 1).as_uvec2() * self.tile_size / 2).min(UVec2::splat(self.tile_size - 1));
        (pixel.y * self.tile_size + pixel.x) as usize
    }

    fn colour(&self, drawing: &Drawing, sheet: &Sheet, index: usize) -> Result<Pixel> {
        const SIDE: u32 = 16;
        let (corner, mut colour) = (sheet.tile(index).position() * self.tile_size + self.tile_size / 2, [0; 4]);
        self.rows(drawing, (sheet.zoom(), corner, UVec2::splat(SIDE)), |row| colour = row[0])?;
        Ok(colour)
    }

    fn rectangle(
        &self,
        drawing: &Drawing,
        (sheet, mask): (&Sheet, Mask),
        [first, counts]: Rectangle,
        tiles: &mut [Vec<Pixel>],
    ) -> Result<()> {
        let (corner, mut y) = ((sheet.tile(0).position() + first) * self.tile_size, 0);
        self.rows(drawing, (sheet.zoom(), corner, counts * self.tile_size), |row| {
            for (column, part) in (0..).zip(row.chunks(self.tile_size as usize)) {
                let index = sheet::index_at(first + UVec2::new(column, y / self.tile_size));
                if sheet::has(mask, index) {
                    tiles[index].extend_from_slice(part);
                }
            }
            y += 1;
        })
    }

    /// Passes on each row of a window, given by its zoom, corner and size.
    fn rows(&self, drawing: &Drawing, window: (u8, UVec2, UVec2), mut take: impl FnMut(&[Pixel])) -> Result<()> {
        let (zoom, corner, size) = window;
        let view = self.levels[usize::from(zoom)].window(corner, size);
        let mut renderer = self.renderer.lock().unwrap_or_else(|poisoned| {
            // A panic may have left half a drawing in it.
            let mut renderer = poisoned.into_inner();
            **renderer = Renderer::new(&renderer.gpu().clone());
            self.renderer.clear_poison();
            renderer
        });
        renderer.rows(drawing, &view, |band| {
            band.as_chunks().0.chunks(size.x as usize).for_each(&mut take);
            Ok(())
        })
    }
}
