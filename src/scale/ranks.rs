//! Histogram equalisation: a value's colour is as far along as the share of values that are no greater.

use super::round::roundest;

/// Ranks that differ by less are not all kept.
const FINEST: f64 = 1.0 / 2048.0;
/// Of a legend's length.
const BETWEEN_TICKS: f64 = 0.14;

/// Rising values, each with its share, from 0 to 1. There are at least two.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Ranks(Vec<[f64; 2]>);

impl Ranks {
    /// Of values in order, unless they are all the same. However many are the least, they take only the first colour.
    pub fn of(sorted: &[f64]) -> Option<Self> {
        let mut runs = sorted.chunk_by(|a, b| a == b);
        let least = runs.next()?;
        let (mut ranks, mut count, others) = (vec![[least[0], 0.0]], 0, sorted.len() - least.len());
        for run in runs {
            count += run.len();
            let share = count as f64 / others as f64;
            if share - ranks[ranks.len() - 1][1] >= FINEST || count == others {
                ranks.push([run[0], share]);
            }
        }
        (others > 0).then_some(Self(ranks))
    }

    pub fn range(&self) -> [f64; 2] {
        [self.0[0][0], self.0[self.0.len() - 1][0]]
    }

    pub fn share(&self, value: f64) -> f64 {
        let above = self.0.partition_point(|[known, _]| *known < value).clamp(1, self.0.len() - 1);
        let ([low, start], [high, end]) = (self.0[above - 1], self.0[above]);
        start + (end - start) * (value - low) / (high - low)
    }

    /// The ends, and round values that lie evenly between them.
    pub fn ticks(&self) -> Vec<f64> {
        let [low, high] = self.range();
        let at = |share: f64| self.0[self.0.partition_point(|[_, own]| *own < share)][0];
        let mut ticks = vec![low];
        for share in [0.2, 0.4, 0.6, 0.8] {
            let tick = roundest(at(share - 0.04), at(share + 0.04), at(share));
            if (self.share(ticks[ticks.len() - 1]) + BETWEEN_TICKS..1.0 - BETWEEN_TICKS).contains(&self.share(tick)) {
                ticks.push(tick);
            }
        }
        ticks.push(high);
        ticks
    }
}
