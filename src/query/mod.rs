//! Asks questions of attributes: which rows pass a filter, what a column holds, and which rows of another table
//! belong to which features.

mod calendar;
mod columns;
mod countries;
pub(crate) mod dates;
mod filter;
mod filter_syntax;
mod flows;
mod join;
mod keys;
mod pairing;
mod periods;
mod sampled;
#[cfg(test)]
mod tests;
mod verdict;
mod whole;

pub(crate) use self::calendar::{Calendar, Clock, Spans};
pub use self::columns::{column, numbers};
pub(crate) use self::columns::{number, numbers_in};
pub use self::filter::Filter;
pub use self::flows::flows;
pub use self::join::{join, join_over_time};
pub use self::periods::{Period, Periods, periods};
pub(crate) use self::sampled::Sampled;
pub(crate) use self::verdict::Known;
pub(crate) use self::whole::{Answers, Whole};

/// Some of a list, for a message.
fn some_of<T: std::fmt::Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let named: Vec<_> = items.by_ref().take(most).map(|item| format!("`{:.60}`", item.to_string())).collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
