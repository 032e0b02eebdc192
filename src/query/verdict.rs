//! Judges a filter on many rows at once, from a few that show what values their fields take.

use std::cmp::Ordering;

use super::filter::{Subject, Truth, may_be_field};
use super::filter_syntax::Condition;
use super::{Filter, Sampled};
use crate::source::Table;

/// What some examples show of a field's values. If it is ever null, it is in one of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Known {
    Nothing,
    /// They are numbers, and none lies beyond those of the examples.
    Ends,
    Every,
}

impl Filter {
    /// Whether the rows all pass or all fail, if that is sure. `known` has an entry for each of the first columns.
    pub(crate) fn verdict(&self, examples: &Table, known: &[Known], sample: &Sampled) -> Option<bool> {
        match truths(&Subject::of_part(examples, sample), &self.condition, known) {
            [Truth::True, _] => Some(true),
            [_, Truth::True] => None,
            _ => Some(false),
        }
    }
}

/// The least and the most that a condition can be true.
fn truths(subject: &Subject, condition: &Condition, known: &[Known]) -> [Truth; 2] {
    let combine = |conditions: &[Condition], start, merge: fn(Truth, Truth) -> Truth| {
        let each = conditions.iter().map(|inner| truths(subject, inner, known));
        each.fold([start; 2], |all, own| [0, 1].map(|end| merge(all[end], own[end])))
    };
    match condition {
        Condition::Any(conditions) => combine(conditions, Truth::False, Truth::max),
        Condition::All(conditions) => combine(conditions, Truth::True, Truth::min),
        Condition::Not(inner) => {
            let [least, most] = truths(subject, inner, known);
            [most.opposite(), least.opposite()]
        }
        _ => of_one_test(subject, condition, known).unwrap_or([Truth::False, Truth::True]),
    }
}

fn of_one_test(subject: &Subject, test: &Condition, known: &[Known]) -> Option<[Truth; 2]> {
    let fields = test.operands().into_iter().filter(|operand| may_be_field(operand));
    // The examples do not say which values of two fields go together.
    let [column] = Vec::from_iter(fields.filter_map(|field| subject.table.column(&field.text)))[..] else {
        return None;
    };
    let is_shown = match (known.get(column)?, test) {
        (Known::Every, _) | (Known::Ends, Condition::IsNull(_)) => true,
        (Known::Ends, Condition::Compare(left, _, right)) => {
            let orders = subject.compare(left, right).ok().filter(|_| subject.numbers(column).is_some())?;
            ![Ordering::Less, Ordering::Greater].iter().all(|order| orders.contains(&Some(*order)))
        }
        _ => false,
    };
    let truths = subject.test(test).ok().filter(|_| is_shown)?;
    Some([*truths.iter().min()?, *truths.iter().max()?])
}
