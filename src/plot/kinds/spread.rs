//! Spreads the values of pixels over their neighbours, first along rows and then down columns.

/// A Gaussian's weight at the radius, which is three standard deviations.
pub(super) const FAINTEST: f64 = 0.011_109;

/// Each pixel's sum of those round it, weighted by a Gaussian whose peak is 1.
pub(super) fn blurred(values: &[f64], width: usize, radius: f32) -> Vec<f64> {
    let weight = |squared: f64| (-4.5 * squared / f64::from(radius).powi(2)).exp();
    spread(values, width, radius, weight, |sum, value, weight| sum + value * weight)
}

/// Whether each pixel is within a radius of one whose value is not zero.
pub(super) fn is_within(values: &[f64], width: usize, radius: f32) -> impl Iterator<Item = bool> + use<> {
    let budgets = values.iter().map(|&value| if value == 0.0 { 0.0 } else { f64::from(radius).powi(2) + 1e-3 });
    let spend = |most: f64, budget: f64, squared: f64| most.max(budget - squared);
    spread(&budgets.collect::<Vec<_>>(), width, radius, |squared| squared, spend).into_iter().map(|left| left > 0.0)
}

/// `weight` is of a squared distance. Zeros must change nothing, as they are skipped.
fn spread(
    values: &[f64],
    width: usize,
    radius: f32,
    weight: impl Fn(f64) -> f64,
    combine: impl Fn(f64, f64, f64) -> f64,
) -> Vec<f64> {
    let (reach, height) = (radius as usize, values.len() / width);
    let weights: Vec<_> = (0..=2 * reach).map(|step| weight((step as f64 - reach as f64).powi(2))).collect();
    let around = |middle: usize, count: usize| {
        let range = middle.saturating_sub(reach)..count.min(middle + reach + 1);
        (&weights[range.start + reach - middle..], range)
    };
    let (mut spread, mut along) = (vec![0.0; values.len()], vec![0.0; width]);
    for (y, row) in values.chunks(width).enumerate() {
        let mut touched: Vec<std::ops::Range<usize>> = Vec::new();
        for (x, &value) in row.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            let (weights, columns) = around(x, width);
            along[columns.clone()]
                .iter_mut()
                .zip(weights)
                .for_each(|(sum, &weight)| *sum = combine(*sum, value, weight));
            match touched.last_mut() {
                Some(last) if last.end >= columns.start => last.end = columns.end,
                _ => touched.push(columns),
            }
        }
        let (weights, rows) = around(y, height);
        for columns in touched {
            for (row, &weight) in rows.clone().zip(weights) {
                let sums = spread[row * width..][columns.clone()].iter_mut();
                sums.zip(&along[columns.clone()]).for_each(|(sum, &value)| *sum = combine(*sum, value, weight));
            }
            along[columns].fill(0.0);
        }
    }
    spread
}
