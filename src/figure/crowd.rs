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
        let (low, high) = (low - gap, high + gap);
        let is_clear = |taken: &[DVec2; 2]| (taken[1].cmple(low) | taken[0].cmpge(high)).any();
        let mut near = cells([low, high], self.cell).filter_map(|cell| self.cells.get(&cell));
        near.all(|taken| taken.iter().all(is_clear)) && self.large.iter().all(is_clear)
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
