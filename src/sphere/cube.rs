//! Cells of a cube map. A key is a face and a Morton code, so the keys in any cell are consecutive.

use std::f64::consts::FRAC_2_PI;
use std::ops::Range;

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// Bits along each side of a face.
const BITS: u8 = 30;

/// A face, or a quarter of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CubeCell {
    first_key: u64,
    pub depth: u8,
}

/// The key of a direction. Faces are divided by angle, which keeps their cells much the same size.
pub(crate) fn key(direction: DVec3) -> u64 {
    let axis = direction.abs().max_position();
    let face = axis as u64 + if direction[axis] < 0.0 { 3 } else { 0 };
    let [across, up] = [1, 2].map(|step| {
        let share = 0.5 + (direction[(axis + step) % 3] / direction[axis].abs()).atan() * FRAC_2_PI;
        spread(((share * f64::from(1 << BITS)) as u64).min((1 << BITS) - 1))
    });
    face << (2 * BITS) | up << 1 | across
}

/// Puts a zero before each of the low 32 bits.
fn spread(bits: u64) -> u64 {
    let masks = [0x0000ffff0000ffff, 0x00ff00ff00ff00ff, 0x0f0f0f0f0f0f0f0f, 0x3333333333333333, 0x5555555555555555];
    masks.into_iter().zip([16, 8, 4, 2, 1]).fold(bits, |bits, (mask, shift)| (bits | bits << shift) & mask)
}

impl CubeCell {
    pub fn faces() -> [Self; 6] {
        std::array::from_fn(|face| Self { first_key: (face as u64) << (2 * BITS), depth: 0 })
    }

    /// The cell of a depth that holds a key.
    pub fn holding(key: u64, depth: u8) -> Self {
        let free = 2 * (BITS - depth);
        Self { first_key: key >> free << free, depth }
    }

    pub fn keys(self) -> Range<u64> {
        self.first_key..self.first_key + (1 << (2 * (BITS - self.depth)))
    }

    /// In the order of their keys.
    pub fn quarters(self) -> [Self; 4] {
        let depth = self.depth + 1;
        std::array::from_fn(|nth| Self { first_key: self.first_key + ((nth as u64) << (2 * (BITS - depth))), depth })
    }

    /// Where its own items are among some that are sorted by key.
    pub fn among<T>(self, items: &[T], key: impl Fn(&T) -> u64) -> Range<usize> {
        let Range { start, end } = self.keys();
        items.partition_point(|item| key(item) < start)..items.partition_point(|item| key(item) < end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sphere::arc;

    #[test]
    fn a_cell_holds_only_what_is_near() {
        let mut random = fastrand::Rng::with_seed(9);
        let mut direction = || DVec3::from([(); 3].map(|()| random.f64() - 0.5)).normalize();
        let mut keyed: Vec<_> = (0..20_000).map(|_| direction()).map(|own| (key(own), own)).collect();
        keyed.sort_by_key(|(key, _)| *key);
        let cells =
            (0..3).fold(CubeCell::faces().to_vec(), |cells, _| cells.iter().flat_map(|cell| cell.quarters()).collect());
        let mut seen = 0;
        for cell in cells {
            let own = &keyed[cell.among(&keyed, |(key, _)| *key)];
            assert!(!own.is_empty());
            assert!(own.iter().all(|(_, direction)| arc(*direction, own[0].1).to_degrees() < 1.7 * 90.0 / 8.0));
            seen += own.len();
        }
        assert_eq!(seen, keyed.len());
    }
}
