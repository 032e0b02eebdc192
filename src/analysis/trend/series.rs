//! Hands each pixel's values to a function of the caller's.

use std::io::{Read, Seek, SeekFrom, Write};

use glam::{DVec2, UVec2};

use super::Step;
use super::job::Kernel;
use crate::Result;
use crate::analysis::stack::Stack;
use crate::error::OnDisk;
use crate::source::raster::Rectangle;

/// Beyond this a piece's steps wait in a temporary file, so that a long stack is still decoded only once.
pub(super) const MOST_VALUES: usize = 1 << 23;

/// One pixel through time.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    /// Its column and row.
    pub pixel: UVec2,
    /// One for each of [`Series::steps`], with NaN where there is no data.
    pub values: &'a [f64],
    stack: &'a Stack,
}

impl<'a> Series<'a> {
    /// From the earliest.
    pub fn steps(&self) -> &'a [Step] {
        &self.stack.steps
    }

    /// The steps at which there is a value, each with it.
    pub fn observations(&self) -> impl Iterator<Item = (&'a Step, f64)> + use<'a> {
        self.steps().iter().zip(self.values.iter().copied()).filter(|(_, value)| !value.is_nan())
    }

    /// The longitude and latitude of its centre, if that is on the Earth.
    pub fn place(&self) -> Option<DVec2> {
        self.stack.grid().centre_of(self.pixel)
    }
}

pub(super) struct Own<'a> {
    pub stack: &'a Stack,
    pub bands: &'a [&'a str],
    pub function: &'a (dyn Fn(Series, &mut [f32]) + Sync),
    pub most_values: usize,
}

impl Kernel for Own<'_> {
    fn bands(&self) -> Vec<(String, Option<String>)> {
        self.bands.iter().map(|name| (name.to_string(), None)).collect()
    }

    fn compute(&self, piece: Rectangle, wanted: &[bool], results: &mut [f32]) -> Result<()> {
        let (stack, area, count) = (self.stack, piece.area(), self.stack.steps.len());
        let (groups, folder) = (stack.groups((self.most_values / area).max(1)), std::env::temp_dir());
        let mut file = (groups.len() > 1).then(tempfile::tempfile).transpose().on_disk(&folder)?;
        let mut planes = Vec::new();
        for steps in groups {
            stack.read_planes(steps, piece, &mut planes)?;
            file.iter_mut().try_for_each(|file| file.write_all(bytemuck::cast_slice(&planes))).on_disk(&folder)?;
        }

        let run = if file.is_some() { (self.most_values / count).max(1) } else { area };
        let (mut values, mut own) = (vec![0.0; count], vec![0.0; self.bands.len()]);
        for first in (0..area).step_by(run) {
            let length = run.min(area - first);
            if let Some(file) = &mut file {
                planes.resize(count * length, 0.0);
                for (step, plane) in planes.chunks_mut(length).enumerate() {
                    file.seek(SeekFrom::Start(((step * area + first) * size_of::<f64>()) as u64)).on_disk(&folder)?;
                    file.read_exact(bytemuck::cast_slice_mut(plane)).on_disk(&folder)?;
                }
            }
            for pixel in (first..first + length).filter(|pixel| wanted[*pixel]) {
                let series = planes[pixel - first..].iter().step_by(length);
                values.iter_mut().zip(series).for_each(|(value, stored)| *value = *stored);
                own.fill(f32::NAN);
                (self.function)(Series { pixel: piece.pixel_at(pixel), values: &values, stack }, &mut own);
                results[pixel..].iter_mut().step_by(area).zip(&own).for_each(|(result, own)| *result = *own);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::trend::Dating;
    use crate::scene::Reading;

    #[test]
    fn series_that_wait_in_a_file_are_the_same() {
        let files =
            ["stack.tif", "data-lerc.tif", "stack.tif"].map(|name| format!("tests/fixtures/raster/{name}").into());
        let dating = Dating { dates: Some("3,1,2".into()), ..Dating::default() };
        let stack = Stack::open(&files, &Reading { band: Some(1), ..Reading::default() }, &dating).unwrap();
        let piece = Rectangle::of(stack.grid().size());
        let [held, spilled] = [MOST_VALUES, 100].map(|most_values| {
            let function =
                &|series: Series, own: &mut [f32]| own.iter_mut().zip(series.values).for_each(|(a, b)| *a = *b as f32);
            let (own, mut results) =
                (Own { stack: &stack, bands: &[""; 3], function, most_values }, vec![0.0; 3 * piece.area()]);
            own.compute(piece, &vec![true; piece.area()], &mut results).unwrap();
            Vec::from_iter(results.iter().map(|result| result.to_bits()))
        });
        assert_eq!(f32::from_bits(held[piece.area() + 4]), 12.0);
        assert_eq!(held, spilled);
    }
}
