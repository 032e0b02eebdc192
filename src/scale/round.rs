//! Round numbers, and how a legend writes them.

/// The significant digits that survive arithmetic on an `f64`.
const SOUND_DIGITS: usize = 15;

/// A number as a legend writes it: `−0.25`, `1,200`, `3.5M`. It keeps three significant digits, and every digit of a
/// whole part below a million.
pub fn number(value: f64) -> String {
    written(value, if value.abs() < 1e6 { (value.abs().log10() as usize + 1).max(3) } else { 3 })
}

/// The numbers of one legend, with the digits that tell them apart. Years have no thousands mark.
pub fn labels(values: &[f64]) -> Vec<String> {
    let finite = || values.iter().filter(|value| value.is_finite());
    if finite().all(|value| value.fract() == 0.0 && (1500.0..=2200.0).contains(value)) {
        return values.iter().map(f64::to_string).collect();
    }
    // Breaks that were typed or rounded are shown in full. Those that came from a division are cut.
    let label = |value: f64, digits| {
        let typed = (1..=9).find(|digits| to_digits(value, *digits) == value);
        written(value, typed.unwrap_or(digits))
    };
    let distinguish = |digits: &usize| {
        values.windows(2).all(|pair| (to_digits(pair[0], *digits) - pair[0]).abs() <= (pair[1] - pair[0]).abs() / 20.0)
            && values.windows(2).all(|pair| pair[0] == pair[1] || label(pair[0], *digits) != label(pair[1], *digits))
    };
    let digits = (3..17).find(distinguish).unwrap_or(17);
    values.iter().map(|value| label(*value, digits)).collect()
}

fn written(value: f64, digits: usize) -> String {
    let size = to_digits(value.abs(), digits);
    let text = match [(1e12, "T"), (1e9, "B"), (1e6, "M")].into_iter().find(|(unit, _)| size >= *unit) {
        _ if size == 0.0 => return "0".into(),
        _ if !(1e-4..1e15).contains(&size) => format!("{size:e}"),
        Some((unit, letter)) => format!("{}{letter}", to_digits(size / unit, digits)),
        None => {
            let mut text = size.to_string();
            if let whole @ 4.. = text.find('.').unwrap_or(text.len()) {
                text.insert(whole - 3, ',');
            }
            text
        }
    };
    format!("{}{text}", if value < 0.0 { "-" } else { "" }).replace('-', "−")
}

/// The nearest number that has so many significant digits in decimal.
fn to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value) + 0.0
}

/// A whole number of steps, without the noise of binary fractions.
pub(super) fn times(count: f64, step: f64) -> f64 {
    to_digits(count * step, SOUND_DIGITS)
}

/// The multiples of a step from `low` to `high`, or nothing if there are more than `most`.
pub(crate) fn multiples(low: f64, high: f64, step: f64, most: usize) -> Option<Vec<f64>> {
    let first = (low / step).floor();
    let count = Some((high / step).ceil() - first).filter(|count| *count <= most as f64 + 1.0)?;
    let mut values: Vec<_> = (0..=count as usize).map(|index| times(first + index as f64, step)).collect();
    values.retain(|value| (low..=high).contains(value));
    values.dedup();
    Some(values)
}

/// The nearest of 1, 2 and 5 times a power of ten.
pub(crate) fn round_step(step: f64) -> f64 {
    let power = 10f64.powf(step.log10().floor());
    let factor = [(1.5, 1.0), (3.2, 2.0), (7.1, 5.0)].into_iter().find(|(limit, _)| step / power < *limit);
    times(factor.map_or(10.0, |(_, factor)| factor), power)
}

/// The greatest of `firsts`, which fall, or else 1, times a power of ten that is no more than a value.
pub(crate) fn round_below(value: f64, firsts: &[f64]) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    firsts.iter().map(|first| first * power).find(|round| *round <= value).unwrap_or(power)
}

/// About so many evenly spaced round values from `low` to `high`, rising.
pub fn round_values(low: f64, high: f64, about: usize) -> Vec<f64> {
    let (low, high, about) = (low.min(high), low.max(high), about.clamp(1, 10_000));
    let values = multiples(low, high, round_step((high - low) / about as f64), 4 * about);
    values.filter(|values| !values.is_empty()).unwrap_or_else(|| {
        let mut ends = vec![low, high];
        ends.dedup();
        ends.retain(|end| end.is_finite());
        ends
    })
}

/// At most `most` round values in about equal ratios, such as 1, 3, 10, 30. Both ends are above zero.
pub(super) fn round_ratios(low: f64, high: f64, most: usize) -> Vec<f64> {
    let series = |factors: &[f64], stride: usize| {
        let powers = (low.log10().floor() as i32..=high.log10().ceil() as i32).filter(|at| at % stride as i32 == 0);
        let values = powers.flat_map(|power| factors.iter().map(move |factor| times(*factor, 10f64.powi(power))));
        values.filter(|value| (low..=high).contains(value)).collect::<Vec<_>>()
    };
    let finest = series(&[1.0, 2.0, 5.0], 1);
    if finest.len() < 3 {
        return round_values(low, high, most.min(5));
    }
    let mut choices = [finest, series(&[1.0, 3.0], 1)].into_iter().chain((1..700).map(|stride| series(&[1.0], stride)));
    choices.find(|values| values.len() <= most).unwrap_or_default()
}

/// The number with the fewest digits from `low` to `high`, and of those the nearest to `aim`.
pub(super) fn roundest(low: f64, high: f64, aim: f64) -> f64 {
    if low <= 0.0 && high >= 0.0 {
        return 0.0;
    }
    let top = low.abs().max(high.abs()).log10().ceil() as i32;
    let steps = (0..SOUND_DIGITS as i32).flat_map(|digit| [1.0, 0.5].map(|half| half * 10f64.powi(top - digit)));
    let around = |step: f64| [0.0, -1.0, 1.0].map(|offset| times((aim / step).round() + offset, step));
    steps.flat_map(around).find(|value| (low..=high).contains(value)).unwrap_or(aim.clamp(low, high))
}
