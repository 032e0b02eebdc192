//! The mean of the values in each pixel, with gaps filled from the pixels round them.

use glam::UVec2;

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

impl Plot for Mean {
    /// The width, and the pixels.
    type Canvas = (usize, Vec<Total>);

    fn create_canvas(&self, size: UVec2) -> Result<Self::Canvas> {
        Ok((size.x as usize, vec![[0.0; 3]; size.element_product() as usize]))
    }

    fn plot(&self, (width, totals): &mut Self::Canvas, records: &Records) -> Result<()> {
        for (&[x, y], &value) in records.points.iter().zip(&records.values) {
            add(&mut totals[usize::from(y) * *width + usize::from(x)], [1.0, value, 0.0]);
        }
        Ok(())
    }

    fn merge(&self, (_, totals): &mut Self::Canvas, (_, others): Self::Canvas) -> Result<()> {
        totals.iter_mut().zip(others).filter(|(_, [count, ..])| *count > 0.0).for_each(|(own, other)| add(own, other));
        Ok(())
    }

    fn write(&self, (width, totals): Self::Canvas) -> Result<Image> {
        let mut means: Vec<_> = totals.into_iter().map(|[count, sum, lost]| (sum + lost) / count).collect();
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
        assert_eq!(whole.1[0][0], 1e9);
        let Image::Values(means) = plot.write(whole).unwrap() else { panic!("a mean is a value") };
        let exact = tenths.iter().sum::<i64>() as f64 / 1e6;
        assert!((means[0] / exact - 1.0).abs() < 1e-12, "{} for {exact}", means[0]);
    }
}
