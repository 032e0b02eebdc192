//! What values the fields of some records take, with an example of each that is worth knowing.

use rustc_hash::FxHashMap;

use crate::pack::format::digest::Digest;
use crate::pack::format::rows;
use crate::query::{self, Known};
use crate::source::Value;
use crate::source::vector::Decimal;

/// A field with no more values than this may be categories.
const MOST_VALUES: usize = 64;
const LONGEST_VALUE: usize = 256;
/// Nothing is kept of any more.
const MOST_FIELDS: usize = 256;
/// A filter takes a short decimal to equal its nearest float of 32 bits, which may be this share away.
const SINGLE_ERROR: f64 = f32::EPSILON as f64;

/// `T` is an example of a record.
pub struct Variety<T> {
    /// As far as the last that has had a value.
    fields: Vec<Seen<T>>,
    first: Option<T>,
    rows: u64,
}

struct Seen<T> {
    /// By their bytes in a row, unless they are too many or too long.
    values: Option<FxHashMap<Vec<u8>, T>>,
    /// The least, and the greatest with its sign changed.
    extremes: [Option<(f64, T)>; 2],
    is_all_numbers: bool,
    present: Option<T>,
    missing: Option<T>,
    /// The last row that had a value.
    row: u64,
}

impl<T: Clone> Variety<T> {
    pub fn new() -> Self {
        Self { fields: Vec::new(), first: None, rows: 0 }
    }

    pub fn add(&mut self, row: &[u8], example: impl Fn() -> T) {
        self.rows += 1;
        for (field, value, bytes) in rows::entries(row).filter(|(field, ..)| *field < MOST_FIELDS) {
            let number = self.rows;
            let seen = self.field(field);
            seen.add(value, bytes, &example);
            seen.row = number;
        }
        for seen in self.fields.iter_mut().filter(|seen| seen.row != self.rows) {
            seen.missing.get_or_insert_with(&example);
        }
        self.first.get_or_insert_with(example);
    }

    fn field(&mut self, field: usize) -> &mut Seen<T> {
        self.fields.resize_with(self.fields.len().max(field + 1), || Seen {
            values: Some(FxHashMap::default()),
            extremes: [None, None],
            is_all_numbers: true,
            present: None,
            missing: self.first.clone(),
            row: 0,
        });
        &mut self.fields[field]
    }

    /// For each field: of each of its categories, of its least and greatest values, of having one and of having none.
    pub fn into_examples(self) -> impl Iterator<Item = T> {
        self.fields.into_iter().flat_map(|Seen { values, extremes, present, missing, .. }| {
            let extremes = extremes.into_iter().flatten().map(|(_, example)| example);
            values.into_iter().flat_map(FxHashMap::into_values).chain(extremes).chain(present).chain(missing)
        })
    }
}

impl Variety<()> {
    pub fn add_digest(&mut self, Digest { known, examples }: &Digest) {
        for (field, &known) in known.iter().enumerate().filter(|(_, known)| **known != Known::Every) {
            let seen = self.field(field);
            seen.values = None;
            seen.is_all_numbers &= known == Known::Ends;
        }
        examples.iter().for_each(|row| self.add(row, || ()));
    }

    pub fn digest(&self) -> Digest {
        let (mut known, lists): (Vec<_>, Vec<_>) = (0..).zip(&self.fields).map(|(nth, seen)| seen.listed(nth)).unzip();
        // The rest are always null.
        known.resize(MOST_FIELDS, Known::Every);
        let example =
            |nth: usize| lists.iter().flat_map(|list| list.get(nth).or(list.last())).flatten().copied().collect();
        Digest { known, examples: (0..lists.iter().map(Vec::len).fold(1, usize::max)).map(example).collect() }
    }
}

impl<T> Seen<T> {
    fn add(&mut self, value: Value, bytes: &[u8], example: impl Fn() -> T) {
        self.present.get_or_insert_with(&example);
        self.is_all_numbers &= matches!(value, Value::Integer(_) | Value::Number(_));
        let number = match value {
            Value::Text(text) if !text.starts_with(char::is_alphabetic) => query::number(text, Decimal::Point),
            value => value.as_number(),
        };
        for (known, number) in self.extremes.iter_mut().zip(number.into_iter().flat_map(|own| [own, -own])) {
            if known.as_ref().is_none_or(|(least, _)| number < *least) {
                *known = Some((number, example()));
            }
        }
        match &mut self.values {
            Some(values) if values.contains_key(bytes) => {}
            Some(values) if values.len() < MOST_VALUES && bytes.len() <= LONGEST_VALUE => {
                values.insert(bytes.to_vec(), example());
            }
            values => *values = None,
        }
    }

    /// Values for a digest, each as in a row.
    fn listed(&self, field: usize) -> (Known, Vec<Vec<u8>>) {
        let end = |number: f64, sign: f64| {
            let (mut bytes, leeway) = (Vec::new(), if number.fract() == 0.0 { 0.0 } else { SINGLE_ERROR });
            rows::put(&mut bytes, field, Value::Number(sign * (number - leeway * number.abs())));
            bytes
        };
        let (known, mut list) = match (&self.values, &self.extremes) {
            (Some(values), _) => (Known::Every, Vec::from_iter(values.keys().cloned())),
            (_, [Some((least, _)), Some((greatest, _))]) if self.is_all_numbers => {
                (Known::Ends, vec![end(*least, 1.0), end(*greatest, -1.0)])
            }
            _ => (Known::Nothing, Vec::new()),
        };
        list.extend(self.missing.iter().map(|_| Vec::new()));
        list.sort_unstable();
        (known, list)
    }
}
