//! What a batch of records cannot tell of a column, and the rest of its file can.

use std::collections::HashMap;
use std::sync::Mutex;

use super::columns::{has_decimal_commas, numbers};
use super::dates::{self, DayOrder};
use crate::Error;
use crate::locked::Locked;
use crate::source::Table;
use crate::source::vector::Stream;

/// What has been found out about one file, by question and field.
#[derive(Default)]
pub(crate) struct Answers(Mutex<HashMap<(&'static str, String), Option<bool>>>);

/// The file that a batch is from. It is read only when asked, and only until it has answered.
#[derive(Clone, Copy)]
pub(crate) struct Whole<'a>(pub &'a Stream, pub &'a Answers);

impl Whole<'_> {
    pub fn day_order(self, field: &str) -> Option<DayOrder> {
        let is_day_first = |table: &Table, column| Some(dates::day_order(table, column)? == DayOrder::DayFirst);
        Some(if self.ask("day first", field, is_day_first)? { DayOrder::DayFirst } else { DayOrder::MonthFirst })
    }

    pub(super) fn has_decimal_commas(self, field: &str) -> bool {
        self.ask("decimal commas", field, has_decimal_commas) == Some(true)
    }

    /// Whether some of a field's values are not numbers.
    pub(super) fn has_text(self, field: &str) -> bool {
        self.ask("text", field, |table, column| numbers(table, column).is_none().then_some(true)).is_some()
    }

    fn ask(self, question: &'static str, field: &str, answer: fn(&Table, usize) -> Option<bool>) -> Option<bool> {
        let Self(stream, Answers(known)) = self;
        *known.locked().entry((question, field.into())).or_insert_with(|| {
            let mut found = None;
            // An error is left for whoever reads that chunk for its records.
            stream.chunks(1 << 40).ok()?.iter().find_map(|chunk| {
                _ = stream.read(chunk, &mut |batch| {
                    let table = batch.records.table();
                    found = table.column(field).and_then(|column| answer(table, column));
                    found.map_or(Ok(()), |_| Err(Error::Usage("it has answered".into())))
                });
                found
            })
        })
    }
}
