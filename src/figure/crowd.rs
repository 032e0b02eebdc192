//! The rectangles that are taken.

use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

/// Sparse, as a level of a pyramid can be millions of pixels wide.
pub(super) struct Crowd {
    cell: f64,
    cells: FxHashMap<IVec2, Vec<[DVec2; 2]>>,
    /// Those that would fill many cells.
    large: Vec<[DVec2; 2]>,
}

impl Crowd {
    pub fn new(em: f32) -> Self {
        Self { cell: 4.0 * f64::from(em.max(4.0)), cells: FxHashMap::default(), large: Vec::new() }
    }

    pub fn take(&mut self, corners @ [low, high]: [DVec2; 2]) {
        if (high - low).element_product() > 16.0 * self.cell * self.cell {
            return self.large.push(corners);
        }
        for cell in cells(corners, self.cell) {
            self.cells.entry(cell).or_default().push(corners);
        }
    }

    /// Whether nothing comes within `gap` of a rectangle.
    pub fn has_room(&self, [low, high]: [DVec2; 2], gap: f64) -> bool {
        self.met_by([low - gap, high + gap]).next().is_none()
    }

    /// Those that overlap a rectangle. One that lies in several cells may come once for each.
    pub fn met_by(&self, [low, high]: [DVec2; 2]) -> impl Iterator<Item = &[DVec2; 2]> {
        let near = cells([low, high], self.cell).filter_map(|cell| self.cells.get(&cell)).flatten();
        near.chain(&self.large).filter(move |taken| !(taken[1].cmple(low) | taken[0].cmpge(high)).any())
    }

    /// Takes a rectangle if there is room, and says whether there was.
    pub fn claim(&mut self, corners: [DVec2; 2], gap: f64) -> bool {
        self.has_room(corners, gap).then(|| self.take(corners)).is_some()
    }
}

fn cells(corners: [DVec2; 2], side: f64) -> impl Iterator<Item = IVec2> {
    let [first, last] = corners.map(|corner| (corner / side).as_ivec2());
    (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)))
}
