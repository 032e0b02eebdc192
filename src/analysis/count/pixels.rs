//! Sums the values of a raster's pixels by the groups that hold their centres.

use super::Options;
use super::groups::Groups;
use super::runs::{Key, Total, UNDATED};
use crate::analysis::stack::{Stack, open_layer};
use crate::query::Filter;
use crate::source::raster::Rectangle;
use crate::source::{TableBuilder, Value};
use crate::{Error, Result};

const MOST_VALUES: usize = 1 << 23;

/// One raster, or the steps of a stack.
pub(super) struct Pixels {
    pub stack: Stack,
    /// Of each step.
    periods: Vec<i32>,
}

impl Pixels {
    /// By period the inputs are one stack. Otherwise each stands alone, as the sheets of a mosaic do.
    pub fn open(options: &Options) -> Result<Vec<Self>> {
        let reading = options.reading();
        let Some(period) = options.period else {
            let alone = |raster| Self { stack: Stack::of_one(raster), periods: vec![UNDATED] };
            let open = |input| open_layer(input, &reading, "--band or --time for one, or --period for all").map(alone);
            return options.inputs.iter().map(|input| open(input)).collect();
        };
        let stack = Stack::open(&options.inputs, &reading, &options.dating)?;
        let periods = stack.steps.iter().map(|step| Some(period.first_day(step.instant?))).collect::<Option<_>>();
        let undated =
            || Error::Usage("the steps have no dates for --period; give --dates, or --start and --every".into());
        Ok(vec![Self { periods: periods.ok_or_else(undated)?, stack }])
    }

    pub fn read(
        &self,
        block: Rectangle,
        groups: &Groups,
        filter: Option<&Filter>,
        mut take: impl FnMut(Key, Total) -> Result<()>,
    ) -> Result<()> {
        let mut planes = Vec::new();
        for piece in self.stack.pieces(block) {
            let (spans, area) = (groups.spans(self.stack.grid(), piece)?, piece.area());
            for steps in self.stack.groups((MOST_VALUES / area).max(1)) {
                self.stack.read_planes(steps.clone(), piece, &mut planes)?;
                for (values, period) in planes.chunks_mut(area).zip(&self.periods[steps]) {
                    filter.map_or(Ok(()), |filter| keep_passing(filter, values, self.stack.grid().quantum()))?;
                    let totals = spans.iter().map(|(pixels, group)| (*group, Total::of(&values[pixels.clone()])));
                    totals
                        .filter(|(_, total)| total.count > 0)
                        .try_for_each(|(at, total)| take((at, *period), total))?;
                }
            }
        }
        Ok(())
    }
}

/// Replaces the values that fail with NaN.
fn keep_passing(filter: &Filter, values: &mut [f64], quantum: Option<f64>) -> Result<()> {
    // 7000 times a scale of 0.0001 comes to a little over the 0.7 that it stands for.
    let meant = |value: f64| {
        let decimal =
            |quantum: f64| Some((value * 1e9).round() / 1e9).filter(|near| (near - value).abs() < quantum * 1e-7);
        quantum.and_then(decimal).unwrap_or(value)
    };
    let mut table = TableBuilder::default();
    let column = table.column("value");
    // Gaps stay gaps, but a column without any is read far faster.
    let given = |value: f64| Value::Number(if value.is_finite() { meant(value) } else { f64::MAX.copysign(value) });
    (0..).zip(&*values).for_each(|(row, value)| column.set(row, given(*value)));
    let passing = filter.rows(&table.finish(values.len()))?;
    values.iter_mut().zip(passing).filter(|(_, passes)| !passes).for_each(|(value, _)| *value = f64::NAN);
    Ok(())
}
