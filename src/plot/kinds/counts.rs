//! The plots that count the points in each pixel: scatter, density and heat.

use std::collections::BTreeMap;

use glam::{IVec2, UVec2};
use serde::{Deserialize, Serialize};

use super::spread;
use crate::Result;
use crate::graphic::Color;
use crate::plot::{Image, Kind, Look, Plot, Records};
use crate::scale::Classify;

/// Counts points, and then makes an image of the counts.
pub(in crate::plot) struct Counting(Box<Write>);

/// Takes counts in rows, and the width of those.
type Write = dyn Fn(Vec<f64>, usize) -> Image + Send + Sync;

impl Counting {
    fn new(write: impl Fn(Vec<f64>, usize) -> Image + Send + Sync + 'static) -> Self {
        Self(Box::new(write))
    }

    pub fn image(&self, counts: Vec<f64>, width: usize) -> Image {
        self.0(counts, width)
    }
}

#[derive(Serialize, Deserialize)]
pub(in crate::plot) struct Counts {
    width: usize,
    /// Counting waits on memory, so these are kept small, and what overflows is carried.
    counts: Vec<u32>,
    carried: BTreeMap<usize, u64>,
}

impl Counts {
    fn add(&mut self, index: usize, count: u32) {
        let has_overflowed;
        (self.counts[index], has_overflowed) = self.counts[index].overflowing_add(count);
        if has_overflowed {
            self.carry(index, 1 << u32::BITS);
        }
    }

    #[cold]
    fn carry(&mut self, index: usize, count: u64) {
        *self.carried.entry(index).or_default() += count;
    }
}

impl Plot for Counting {
    type Canvas = Counts;

    fn create_canvas(&self, size: UVec2) -> Result<Counts> {
        let counts = vec![0; size.element_product() as usize];
        Ok(Counts { width: size.x as usize, counts, carried: BTreeMap::new() })
    }

    fn plot(&self, canvas: &mut Counts, records: &Records) -> Result<()> {
        records.points.iter().for_each(|&[x, y]| canvas.add(usize::from(y) * canvas.width + usize::from(x), 1));
        Ok(())
    }

    fn merge(&self, canvas: &mut Counts, other: Counts) -> Result<()> {
        other.counts.into_iter().enumerate().for_each(|(index, count)| canvas.add(index, count));
        other.carried.into_iter().for_each(|(index, count)| canvas.carry(index, count));
        Ok(())
    }

    fn write(&self, canvas: Counts) -> Result<Image> {
        let mut counts: Vec<f64> = canvas.counts.into_iter().map(f64::from).collect();
        canvas.carried.into_iter().for_each(|(index, count)| counts[index] += count as f64);
        Ok(self.image(counts, canvas.width))
    }
}

fn at_least(least: f64, values: Vec<f64>) -> Image {
    Image::Values(values.into_iter().map(|value| if value >= least { value } else { f64::NAN }).collect())
}

pub(super) fn density(_: &Look) -> Kind {
    let plot = Counting::new(|counts, _| at_least(1.0, counts));
    Kind { legend: Some("Points in a pixel"), classify: Some(Classify::Equalized), ..Kind::new(plot) }
}

/// A point counts as 1 in its own pixel, and less and less out to the radius.
pub(super) fn heat(look: &Look) -> Kind {
    let radius = look.radius_or(10.0).max(1.0);
    let blurred = move |counts: Vec<f64>, width| at_least(spread::FAINTEST, spread::blurred(&counts, width, radius));
    Kind {
        reach: radius,
        legend: Some("Points nearby"),
        classify: Some(Classify::Log),
        fades_below: Some(1.0),
        ..Kind::new(Counting::new(blurred))
    }
}

/// Translucent discs of one colour, which darken where they overlap.
pub(super) fn scatter(look: &Look) -> Kind {
    let (radius, fill) = (look.radius_or(1.0), look.brush.fill);
    Kind {
        reach: radius,
        ..Kind::new(Counting::new(move |counts: Vec<f64>, width| discs(&counts, width, radius, fill)))
    }
}

fn discs(counts: &[f64], width: usize, radius: f32, fill: Color) -> Image {
    let (size, reach) = (IVec2::new(width as i32, (counts.len() / width) as i32), radius.ceil() as i32);
    // What each disc lets through is multiplied, so their logarithms are added.
    let alpha = f32::from(fill.0[3]) / 255.0 * (2.0 * radius).min(1.0).powi(2);
    let shade = |offset: IVec2| {
        let cover = (radius.max(0.5) + 0.5 - offset.as_vec2().length()).min(1.0);
        (cover > 0.0).then(|| (offset, (1.0 - alpha * cover).max(1e-4).ln()))
    };
    let disc: Vec<_> =
        (-reach..=reach).flat_map(|y| (-reach..=reach).filter_map(move |x| shade(IVec2::new(x, y)))).collect();
    let mut shades = vec![0.0_f32; counts.len()];
    for (index, &count) in (0..).zip(counts).filter(|(_, count)| **count > 0.0) {
        for (offset, shade) in &disc {
            let pixel = IVec2::new(index % size.x, index / size.x) + offset;
            if pixel.as_uvec2().cmplt(size.as_uvec2()).all() {
                shades[(pixel.y * size.x + pixel.x) as usize] += count as f32 * shade;
            }
        }
    }
    let opacity = |shade: f32| if shade == 0.0 { 0 } else { (255.5 - 255.0 * shade.exp()) as u8 };
    Image::Pixels(shades.into_iter().map(|shade| fill.with_alpha(opacity(shade)).0).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_goes_on_beyond_32_bits() {
        let plot = Counting::new(|counts, _| Image::Values(counts));
        let nearly_full = || Counts { width: 1, counts: vec![u32::MAX], carried: BTreeMap::new() };
        let (mut canvas, mut other) = (nearly_full(), nearly_full());
        plot.plot(&mut other, &Records { points: vec![[0, 0]; 3], ..Records::default() }).unwrap();
        plot.merge(&mut canvas, other).unwrap();
        assert_eq!(plot.write(canvas).unwrap(), Image::Values(vec![2.0 * f64::from(u32::MAX) + 3.0]));
    }
}
