//! The edges of classes. Values come sorted, and there is at least one.

use std::ops::Range;

use super::round::{round_step, roundest, times};

/// Natural breaks are exact for up to this many different values. More are gathered into as many narrow runs.
const MOST_RUNS: usize = 1 << 16;

/// Classes of one round width that hold the range: exactly `count`, or else about six.
pub(super) fn equal([low, high]: [f64; 2], count: Option<usize>) -> Vec<f64> {
    let edges = |step: f64, count: usize| {
        (0..=count).map(|index| times((low / step).floor() + index as f64, step)).collect::<Vec<_>>()
    };
    let Some(count) = count else {
        let step = round_step((high - low) / 6.0);
        return edges(step, ((high / step).ceil() - (low / step).floor()).clamp(1.0, 12.0) as usize);
    };
    let power = 10f64.powf(((high - low) / count as f64).log10().floor());
    let steps = [1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0, 15.0, 20.0].map(|factor| factor * power);
    let mut choices = steps.into_iter().map(|step| edges(step, count));
    choices.find(|edges| edges[count] >= high).unwrap_or_else(|| even([low, high], count))
}

/// The range cut exactly into equal parts.
pub(super) fn even([low, high]: [f64; 2], count: usize) -> Vec<f64> {
    (0..=count).map(|index| times(low + (high - low) * (index as f64 / count as f64), 1.0)).collect()
}

/// Classes that hold about as many values each. Equal values stay together, and the rest share the other classes.
pub(super) fn quantiles(sorted: &[f64], count: usize) -> Vec<f64> {
    let mut cuts = vec![0];
    for remaining in (2..=count).rev() {
        let start = cuts[cuts.len() - 1];
        let aim = start + (sorted.len() - start) / remaining;
        let before = sorted.partition_point(|value| *value < sorted[aim]);
        let after = sorted.partition_point(|value| *value <= sorted[aim]);
        let choices = [before, after].into_iter().filter(|cut| *cut > start && *cut < sorted.len());
        cuts.extend(choices.min_by_key(|cut| cut.abs_diff(aim)));
    }
    cuts.push(sorted.len());
    edges_at(sorted, &cuts, 10)
}

/// The classes with the least sum of squared distances from their means (Fisher, 1958).
pub(super) fn natural(sorted: &[f64], count: usize) -> Vec<f64> {
    let (low, span) = (sorted[0], sorted[sorted.len() - 1] - sorted[0]);
    let mut places: Vec<_> = (1..sorted.len()).filter(|at| sorted[at - 1] < sorted[*at]).collect();
    if places.len() > MOST_RUNS {
        let runs = (MOST_RUNS / 2) as f64;
        let run = |at: usize| [at as f64 / sorted.len() as f64, (sorted[at] - low) / span].map(|x| (x * runs) as u32);
        places.dedup_by_key(|at| run(*at));
    }
    places.insert(0, 0);
    places.push(sorted.len());
    let mut sums = vec![0.0];
    for run in places.windows(2) {
        let sum: f64 = sorted[run[0]..run[1]].iter().map(|value| (value - sorted[sorted.len() / 2]) / span).sum();
        sums.push(sums[sums.len() - 1] + sum);
    }
    // The sum of all squares is fixed, so the least spread within classes is the most between them.
    let gain = |from: usize, to: usize| (sums[to] - sums[from]).powi(2) / (places[to] - places[from]) as f64;
    let mut best: Vec<_> = (0..places.len()).map(|end| (gain(0, end), 0)).collect();
    let mut starts = Vec::new();
    for classes in 2..=count.min(places.len() - 1) {
        let mut next = best.clone();
        let total = |start: usize, end| best[start].0 + gain(start, end);
        extend(&mut next, classes..places.len(), classes - 1..places.len(), &total);
        starts.push(next.iter().map(|(_, start)| *start as u32).collect::<Vec<_>>());
        best = next;
    }
    let mut cuts = vec![places.len() - 1];
    starts.iter().rev().for_each(|starts| cuts.push(starts[cuts[cuts.len() - 1]] as usize));
    edges_at(sorted, &[0].into_iter().chain(cuts.iter().rev().map(|cut| places[*cut])).collect::<Vec<_>>(), 100)
}

/// Finds the best start of a last class for each end. It never falls as the end rises, so each search halves the rest.
fn extend(best: &mut [(f64, usize)], ends: Range<usize>, starts: Range<usize>, total: &impl Fn(usize, usize) -> f64) {
    if ends.is_empty() {
        return;
    }
    let end = ends.start.midpoint(ends.end);
    let choices = (starts.start..starts.end.min(end)).map(|start| (total(start, end), start));
    best[end] = choices.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, starts.start));
    let start = best[end].1;
    extend(best, ends.start..end, starts.start..start + 1, total);
    extend(best, end + 1..ends.end, start..starts.end, total);
}

/// Round edges for the classes between some ranks. To be round, an edge may pass one in `slack` of a class's values.
fn edges_at(sorted: &[f64], cuts: &[usize], slack: usize) -> Vec<f64> {
    let inner = cuts.windows(3).map(|cuts| {
        let (cut, moved) = (cuts[1], (cuts[1] - cuts[0]).min(cuts[2] - cuts[1]) / slack);
        roundest(sorted[cut - 1 - moved].next_up(), sorted[cut + moved], sorted[cut - 1].midpoint(sorted[cut]))
    });
    enclosed(inner.collect(), [sorted[0], sorted[sorted.len() - 1]])
}

/// Inner edges, with round outer edges that hold the range.
pub(super) fn enclosed(inner: Vec<f64>, [low, high]: [f64; 2]) -> Vec<f64> {
    let (below, above) = (inner.first().unwrap_or(&high) - low, high - inner.last().unwrap_or(&low));
    let [first, last] = [roundest(low - below / 5.0, low, low), roundest(high, high + above / 5.0, high)];
    [first].into_iter().chain(inner).chain([last]).collect()
}
