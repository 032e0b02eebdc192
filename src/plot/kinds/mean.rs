//! The mean of the values in each pixel, with gaps filled from the pixels round them.

use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::spread;
use crate::Result;
use crate::plot::{Image, Kind, Look, Plot, Records, Takes};

struct Mean {
    /// How far a gap may be from a value and be filled, in pixels.
    radius: f32,
}

pub(super) fn kind(look: &Look) -> Kind {
    let radius = look.radius_or(2.0);
    Kind { takes: Takes::Values, reach: radius, legend: Some("Mean"), ..Kind::new(Mean { radius }) }
}

/// A count, a sum, and what rounding has taken from the sum. With that, the order of the values does not show.
type Total = [f64; 3];

/// Knuth's two-sum.
fn add([count, sum, lost]: &mut Total, [more, value, also_lost]: Total) {
    let rounded = *sum + value;
    let taken = rounded - *sum;
    *lost += (*sum - (rounded - taken)) + (value - taken) + also_lost;
    (*count, *sum) = (*count + more, rounded);
}

/// Most pixels of most plots are empty, so only the others have totals.
#[derive(Clone, Serialize, Deserialize)]
struct Totals {
    width: usize,
    /// For each pixel, the index of its total. The first stays empty, and is that of all empty pixels.
    slots: Vec<u32>,
    totals: Vec<Total>,
}

impl Totals {
    /// The index of a pixel's total, which is made if it has none.
    #[inline]
    fn slot(&mut self, pixel: usize) -> usize {
        let slot = &mut self.slots[pixel];
        if *slot == 0 {
            *slot = self.totals.len() as u32;
            self.totals.push([0.0; 3]);
        }
        *slot as usize
    }
}

impl Plot for Mean {
    type Canvas = Totals;

    fn create_canvas(&self, size: UVec2) -> Result<Totals> {
        Ok(Totals { width: size.x as usize, slots: vec![0; size.element_product() as usize], totals: vec![[0.0; 3]] })
    }

    fn plot(&self, canvas: &mut Totals, records: &Records) -> Result<()> {
        // Both steps wait on memory. Apart, they wait for many points at once, in a third of the time.
        let slot = |&[x, y]: &[u16; 2]| canvas.slot(usize::from(y) * canvas.width + usize::from(x));
        for (slot, &value) in Vec::from_iter(records.points.iter().map(slot)).into_iter().zip(&records.values) {
            add(&mut canvas.totals[slot], [1.0, value, 0.0]);
        }
        Ok(())
    }

    fn merge(&self, canvas: &mut Totals, Totals { slots, totals, .. }: Totals) -> Result<()> {
        for (pixel, other) in slots.into_iter().enumerate().filter(|(_, slot)| *slot > 0) {
            let own = canvas.slot(pixel);
            add(&mut canvas.totals[own], totals[other as usize]);
        }
        Ok(())
    }

    fn write(&self, Totals { width, slots, totals }: Totals) -> Result<Image> {
        let totals = slots.into_iter().map(|slot| totals[slot as usize]);
        let mut means: Vec<_> = totals.map(|[count, sum, lost]| (sum + lost) / count).collect();
        if self.radius >= 1.0 {
            let known =
                |of: fn(f64) -> f64| Vec::from_iter(means.iter().map(|&at| if at.is_nan() { 0.0 } else { of(at) }));
            let (values, ones) = (known(|mean| mean), known(|_| 1.0));
            let [sums, weights] = [&values, &ones].map(|plane| spread::blurred(plane, width, self.radius));
            for (index, is_near) in spread::is_within(&ones, width, self.radius).enumerate() {
                if is_near && means[index].is_nan() {
                    means[index] = sums[index] / weights[index];
                }
            }
        }
        Ok(Image::Values(means))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_of_a_billion_values_keeps_its_digits() {
        let (plot, mut random) = (Mean { radius: 0.0 }, fastrand::Rng::with_seed(1));
        let tenths: Vec<i64> = (0..100_000).map(|_| random.i64(-10_000_000..10_100_000)).collect();
        let values = tenths.iter().map(|&tenths| tenths as f64 / 10.0).collect();
        let [mut part, mut whole] = [(); 2].map(|()| plot.create_canvas(UVec2::ONE).unwrap());
        plot.plot(&mut part, &Records { points: vec![[0, 0]; tenths.len()], values, ..Records::default() }).unwrap();
        (0..10_000).for_each(|_| plot.merge(&mut whole, part.clone()).unwrap());
        assert_eq!(whole.totals[1][0], 1e9);
        let Image::Values(means) = plot.write(whole).unwrap() else { panic!("a mean is a value") };
        let exact = tenths.iter().sum::<i64>() as f64 / 1e6;
        assert!((means[0] / exact - 1.0).abs() < 1e-12, "{} for {exact}", means[0]);
    }
}
