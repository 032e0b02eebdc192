//! Rectangles of pixels.

use glam::UVec2;

/// Some pixels of a raster. It is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rectangle {
    pub origin: UVec2,
    pub size: UVec2,
}

impl Rectangle {
    /// All of a raster.
    pub fn of(size: UVec2) -> Self {
        Self { origin: UVec2::ZERO, size }
    }

    /// Just beyond its last column and row.
    pub fn end(self) -> UVec2 {
        self.origin + self.size
    }

    pub fn area(self) -> usize {
        self.size.x as usize * self.size.y as usize
    }

    /// Where a pixel comes among its own, row by row.
    pub fn index_of(self, pixel: UVec2) -> usize {
        (pixel.y - self.origin.y) as usize * self.size.x as usize + (pixel.x - self.origin.x) as usize
    }

    /// The inverse of [`Rectangle::index_of`].
    pub fn pixel_at(self, index: usize) -> UVec2 {
        self.origin + UVec2::new((index % self.size.x as usize) as u32, (index / self.size.x as usize) as u32)
    }

    /// Where each row of a part of it comes among its own pixels.
    pub fn rows_of(self, part: Self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let starts = (part.origin.y..part.end().y).map(move |row| self.index_of(part.origin.with_y(row)));
        starts.map(move |start| start..start + part.size.x as usize)
    }

    /// Its part of one cell of a grid that starts at the raster's corner.
    pub fn part_in(self, cell: UVec2, size: UVec2) -> Self {
        let origin = (cell * size).max(self.origin);
        Self { origin, size: (cell * size).saturating_add(size).min(self.end()) - origin }
    }

    /// Its part of each cell of such a grid, in reading order.
    pub fn divided(self, size: UVec2) -> impl Iterator<Item = Self> {
        let (first, last) = (self.origin / size, (self.end() - 1) / size);
        let cells = (first.y..last.y + 1).flat_map(move |row| (first.x..last.x + 1).map(move |x| UVec2::new(x, row)));
        cells.map(move |cell| self.part_in(cell, size))
    }

    /// Cut across its longer side.
    pub fn halves(self) -> [Self; 2] {
        let cut = self.size / 2 * if self.size.x >= self.size.y { UVec2::X } else { UVec2::Y };
        [Self { size: self.size - cut, ..self }, {
            let size = UVec2::select(cut.cmpeq(UVec2::ZERO), self.size, cut);
            Self { origin: self.end() - size, size }
        }]
    }
}
