//! Chooses rows by a condition like SQL's `WHERE`.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::columns::{column, number, numbers_in, text, values};
use super::filter_syntax::{Condition, Operand, Quoting, parse};
use super::{Sampled, Whole, dates};
use crate::error::suggestion;
use crate::source::vector::Decimal;
use crate::source::{FieldType, Table, Value};
use crate::{Error, Result};

/// A condition on attributes, such as `mag >= 5 and place like '%Japan%'`.
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    text: String,
    pub(super) condition: Condition,
}

/// As in SQL, a comparison with a missing value is neither true nor false, and `not` leaves it so.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    False,
    Unknown,
    True,
}

/// A table whose columns are each read at most once in each way.
pub(super) struct Subject<'a> {
    pub table: &'a Table,
    columns: Vec<Readings<'a>>,
    /// Values of different kinds are unequal, where otherwise comparing them is an error.
    is_lenient: bool,
    whole: Option<Whole<'a>>,
    sample: Option<&'a Sampled>,
}

#[derive(Default)]
struct Readings<'a> {
    numbers: OnceCell<Option<Vec<f64>>>,
    instants: OnceCell<Option<Vec<Option<i64>>>>,
    lower_case: OnceCell<Vec<Option<Cow<'a, str>>>>,
}

impl Filter {
    /// Whether each row passes.
    pub fn rows(&self, table: &Table) -> Result<Vec<bool>> {
        self.rows_in(table, None)
    }

    /// The same for a batch of a file.
    pub(crate) fn rows_in(&self, table: &Table, whole: Option<Whole>) -> Result<Vec<bool>> {
        self.rows_of(Subject { whole, ..Subject::new(table, false) })
    }

    /// The same for some rows of a larger table, on whose sample it has been tried.
    pub(crate) fn rows_of_part(&self, table: &Table, sample: &Sampled) -> Result<Vec<bool>> {
        self.rows_of(Subject::of_part(table, sample))
    }

    fn rows_of(&self, subject: Subject) -> Result<Vec<bool>> {
        if subject.table.is_empty() {
            return Ok(Vec::new());
        }
        let truths = subject.test(&self.condition).map_err(|cause| Error::Usage(format!("--where: {cause}")))?;
        Ok(truths.into_iter().map(|truth| truth == Truth::True).collect())
    }

    /// The words that may name a field, and whether each must.
    pub(crate) fn names(&self) -> Vec<(String, bool)> {
        let (mut names, mut conditions) = (BTreeMap::<_, bool>::new(), vec![&self.condition]);
        while let Some(condition) = conditions.pop() {
            match condition {
                Condition::Any(inner) | Condition::All(inner) => conditions.extend(inner),
                Condition::Not(inner) => conditions.push(inner),
                _ => {}
            }
            for (index, operand) in condition.operands().into_iter().filter(|own| may_be_field(own)).enumerate() {
                *names.entry(operand.text.clone()).or_default() |= index == 0;
            }
        }
        names.into_iter().collect()
    }

    /// Whether one row passes, of data whose other rows are unknown. It has a value, if only null, for each of the
    /// [`Filter::names`] that must be a field.
    pub(crate) fn passes<'a>(&self, row: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> bool {
        Subject::new(&Table::of_one_row(row), true).test(&self.condition).is_ok_and(|truths| truths == [Truth::True])
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refusal = |cause| Error::Usage(format!("`{text:.200}` is not a condition like `mag >= 5`: {cause}"));
        Ok(Self { text: text.into(), condition: parse(text).map_err(refusal)? })
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Truth {
    pub fn opposite(self) -> Self {
        (self != Self::Unknown).then_some(self == Self::False).into()
    }
}

impl From<Option<bool>> for Truth {
    fn from(holds: Option<bool>) -> Self {
        holds.map_or(Self::Unknown, |holds| if holds { Self::True } else { Self::False })
    }
}

/// What a short decimal such as 0.3 is once it has been stored in 32 bits. Any other number stays as it is.
fn as_single(number: f64) -> f64 {
    let single = f64::from(number as f32);
    if single.fract() != 0.0 && format!("{single:.5e}").parse() == Ok(number) { single } else { number }
}

pub(super) fn may_be_field(operand: &Operand) -> bool {
    match operand.quoting {
        Quoting::Single => false,
        Quoting::Bare => !operand.text.parse::<f64>().is_ok_and(f64::is_finite),
        Quoting::Double => true,
    }
}

impl<'a> Subject<'a> {
    fn new(table: &'a Table, is_lenient: bool) -> Self {
        Self {
            table,
            columns: table.names().map(|_| Readings::default()).collect(),
            is_lenient,
            whole: None,
            sample: None,
        }
    }

    pub fn of_part(table: &'a Table, sample: &'a Sampled) -> Self {
        Self { sample: Some(sample), ..Self::new(table, false) }
    }

    pub fn test(&self, condition: &Condition) -> Result<Vec<Truth>> {
        let combine = |conditions: &[Condition], start, merge: fn(Truth, Truth) -> Truth| {
            conditions.iter().try_fold(vec![start; self.table.len()], |all, condition| {
                Ok(all.into_iter().zip(self.test(condition)?).map(|(a, b)| merge(a, b)).collect())
            })
        };
        Ok(match condition {
            Condition::Any(conditions) => return combine(conditions, Truth::False, Truth::max),
            Condition::All(conditions) => return combine(conditions, Truth::True, Truth::min),
            Condition::Not(condition) => self.test(condition)?.into_iter().map(Truth::opposite).collect(),
            Condition::Compare(left, wanted, right) => {
                let truth = |order: Option<Ordering>| order.map(|order| wanted.contains(&order)).into();
                match self.compare(left, right) {
                    Err(_) if self.is_lenient => {
                        let [less, greater] = [Ordering::Less, Ordering::Greater].map(|order| wanted.contains(&order));
                        vec![(less == greater).then_some(less).into(); self.table.len()]
                    }
                    orders => orders?.into_iter().map(truth).collect(),
                }
            }
            Condition::Like(field, pattern) => {
                let pattern: Vec<_> = pattern.to_lowercase().chars().collect();
                let truth = |text: &Option<Cow<str>>| text.as_ref().map(|text| is_like(text, &pattern)).into();
                self.lower_case(column(self.table, &field.text)?).iter().map(truth).collect()
            }
            Condition::IsNull(field) => {
                let column = column(self.table, &field.text)?;
                match self.numbers(column) {
                    Some(numbers) => numbers.iter().map(|number| Some(number.is_nan()).into()).collect(),
                    None => values(self.table, column).map(|value| Some(text(value).is_none()).into()).collect(),
                }
            }
        })
    }

    /// The order of two operands in each row. One of them must be a field.
    pub fn compare(&self, left: &Operand, right: &Operand) -> Result<Vec<Option<Ordering>>> {
        let field = |operand: &Operand| self.table.column(&operand.text).filter(|_| may_be_field(operand));
        let reversed = |orders: Vec<Option<Ordering>>| orders.into_iter().map(|at| at.map(Ordering::reverse)).collect();
        match (field(left), field(right)) {
            // In `kind = city`, a field that happens to be called city is not meant if `kind` holds that word.
            (Some(first), Some(_)) if right.quoting == Quoting::Bare && self.holds(first, &right.text) => {
                self.against_value(first, right)
            }
            (Some(first), Some(second)) => self.against_field(first, second),
            (None, Some(second)) => self.against_value(second, left).map(reversed),
            _ => self.against_value(column(self.table, &left.text)?, right),
        }
    }

    fn against_field(&self, first: usize, second: usize) -> Result<Vec<Option<Ordering>>> {
        fn orders<T: Ord>(first: &[Option<T>], second: &[Option<T>]) -> Vec<Option<Ordering>> {
            first.iter().zip(second).map(|(a, b)| Some(a.as_ref()?.cmp(b.as_ref()?))).collect()
        }
        if let (Some(first), Some(second)) = (self.numbers(first), self.numbers(second)) {
            return Ok(first.iter().zip(second).map(|(a, b)| a.partial_cmp(b)).collect());
        }
        Ok(match (self.instants(first)?, self.instants(second)?) {
            (Some(first), Some(second)) => orders(first, second),
            _ => orders(self.lower_case(first), self.lower_case(second)),
        })
    }

    fn against_value(&self, column: usize, value: &Operand) -> Result<Vec<Option<Ordering>>> {
        let (field, wanted) = (self.table.field(column), value.text.trim());
        let (numbers, as_number) = (self.numbers(column), number(wanted, Decimal::Point));
        if let (Some(numbers), Some(wanted)) = (numbers, as_number) {
            let single = as_single(wanted);
            let order =
                |number: &f64| if *number == single { Some(Ordering::Equal) } else { number.partial_cmp(&wanted) };
            return Ok(numbers.iter().map(order).collect());
        }
        // A date is equal to every instant within it.
        if let Some(span) = dates::span(wanted)
            && let Some(instants) = self.instants(column)?
        {
            let order = |instant: i64| instant.cmp(&instant.clamp(span.start, span.end - 1));
            return Ok(instants.iter().map(|instant| instant.map(order)).collect());
        }
        let held = match field.kind {
            FieldType::Date | FieldType::DateTime if dates::span(wanted).is_none() => Some("dates, as in 2024-12-31"),
            _ => (numbers.filter(|numbers| numbers.iter().any(|number| !number.is_nan())))
                .filter(|_| self.sample.is_none() && !self.whole.is_some_and(|whole| whole.has_text(field.name)))
                .map(|_| "numbers"),
        };
        if let Some(held) = held.filter(|_| !self.holds(column, wanted)) {
            let (name, hint) = (field.name, suggestion(wanted, self.table.names()));
            return Err(Error::Usage(format!("`{name}` holds {held}, and `{wanted}` is not one, nor a field{hint}")));
        }
        let wanted = match (field.kind, wanted) {
            (FieldType::Boolean, "1") => "true".into(),
            (FieldType::Boolean, "0") => "false".into(),
            _ => wanted.to_lowercase(),
        };
        let as_number = as_number.filter(|_| value.quoting == Quoting::Bare && field.kind != FieldType::Boolean);
        let order = |text: &str| match as_number {
            Some(wanted) => number(text, Decimal::Point)?.partial_cmp(&wanted),
            None => Some(text.cmp(wanted.as_str())),
        };
        Ok(self.lower_case(column).iter().map(|text| order(text.as_ref()?)).collect())
    }

    fn holds(&self, column: usize, wanted: &str) -> bool {
        let in_sample = |sample: &Sampled| Subject::new(&sample.table, false).holds(column, wanted);
        self.sample.map_or_else(|| self.lower_case(column).contains(&Some(wanted.to_lowercase().into())), in_sample)
    }

    pub fn numbers(&self, column: usize) -> Option<&[f64]> {
        let read = || match self.sample {
            Some(sample) => sample.decimal(column).map(|_| sample.numbers(self.table, column)),
            None => numbers_in(self.table, column, self.whole),
        };
        self.columns[column].numbers.get_or_init(read).as_deref()
    }

    fn instants(&self, column: usize) -> Result<Option<&[Option<i64>]>> {
        let cell = &self.columns[column].instants;
        let read = match (cell.get(), self.sample) {
            (Some(_), _) => None,
            (None, Some(sample)) => sample.instants(self.table, column)?,
            (None, None) => dates::instants_in(self.table, column, self.whole)?,
        };
        Ok(cell.get_or_init(|| read).as_deref())
    }

    fn lower_case(&self, column: usize) -> &[Option<Cow<'a, str>>] {
        let lower =
            |text: Cow<'a, str>| if text.contains(char::is_uppercase) { text.to_lowercase().into() } else { text };
        let read = || values(self.table, column).map(|value| text(value).map(lower)).collect();
        self.columns[column].lower_case.get_or_init(read)
    }
}

/// Whether text fits a pattern in which `%` stands for any letters and `_` for one.
fn is_like(text: &str, pattern: &[char]) -> bool {
    let (mut letters, mut next, mut retry) = (text.chars(), 0, None);
    loop {
        if pattern.get(next) == Some(&'%') {
            next += 1;
            retry = Some((letters.clone(), next));
            continue;
        }
        match (letters.next(), pattern.get(next), &mut retry) {
            (None, wanted, _) => return wanted.is_none(),
            (Some(letter), Some(wanted), _) if *wanted == letter || *wanted == '_' => next += 1,
            // Only the last `%` need take one more letter.
            (_, _, Some((rest, after))) => {
                rest.next();
                (letters, next) = (rest.clone(), *after);
            }
            _ => return false,
        }
    }
}
