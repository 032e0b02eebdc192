//! Reads every part of a large table as a sample of it is read, so that `1,250` or `1/2/2024` means one thing in all.

use std::sync::OnceLock;

use super::columns::{has_decimal_commas, number, numbers, text, values};
use super::dates::{self, DayOrder};
use crate::Result;
use crate::source::vector::{Decimal, is_placeholder};
use crate::source::{FieldType, Table, Value};

pub(crate) struct Sampled {
    pub(super) table: Table,
    /// For each column. One of text has none.
    decimals: Vec<OnceLock<Option<Decimal>>>,
    day_orders: Vec<OnceLock<Option<DayOrder>>>,
    are_dates: Vec<OnceLock<bool>>,
}

impl Sampled {
    pub fn new(table: Table) -> Self {
        let (decimals, day_orders, are_dates) =
            table.names().map(|_| (OnceLock::new(), OnceLock::new(), OnceLock::new())).collect();
        Self { table, decimals, day_orders, are_dates }
    }

    /// The number in each row of a part, or NaN.
    pub fn numbers(&self, part: &Table, column: usize) -> Vec<f64> {
        values(part, column).map(|value| self.number(column, value).unwrap_or(f64::NAN)).collect()
    }

    pub fn number(&self, column: usize, value: Value) -> Option<f64> {
        match value {
            Value::Text(text) => number(text, self.decimal(column).unwrap_or(Decimal::Point)),
            value => value.as_number(),
        }
    }

    pub(super) fn decimal(&self, column: usize) -> Option<Decimal> {
        *self.decimals[column].get_or_init(|| {
            let is_declared = matches!(self.table.field(column).kind, FieldType::Integer | FieldType::Number);
            numbers(&self.table, column).filter(|all| is_declared || all.iter().any(|number| !number.is_nan()))?;
            Some(if has_decimal_commas(&self.table, column) == Some(true) { Decimal::Comma } else { Decimal::Point })
        })
    }

    /// The instant in each row of a part, if they are dates. A part of a column of dates may have none at all.
    pub(super) fn instants(&self, part: &Table, column: usize) -> Result<Option<Vec<Option<i64>>>> {
        let read = |table| dates::instants_by(table, column, || self.day_order(column));
        let are_dates = || *self.are_dates[column].get_or_init(|| matches!(read(&self.table), Ok(Some(_))));
        let is_blank = || values(part, column).filter_map(text).all(|text| is_placeholder(&text));
        Ok(read(part)?.or_else(|| (is_blank() && are_dates()).then(|| vec![None; part.len()])))
    }

    pub(super) fn day_order(&self, column: usize) -> Option<DayOrder> {
        *self.day_orders[column].get_or_init(|| dates::day_order(&self.table, column))
    }
}
