//! What a task hands on, and how those add up.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use super::{Source, Summary};
use crate::error::suggestion;
use crate::{Error, Result};

/// Tiles that are named when they are set aside; the rest are counted.
const MOST_NAMED: usize = 20;
const MOST_LAYERS_NOTED: usize = 1000;

/// The counts and sums of some tiles.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub tiles: u64,
    set_aside: u64,
    causes: Vec<String>,
    /// The names of each source's layers, if only some are wanted.
    pub layers: Vec<BTreeSet<String>>,
    /// The fields of `--where` and `--group-by` that some feature has.
    pub fields: BTreeSet<String>,
    pub sum: Value,
    /// Why no result of the job can be trusted, neither these nor any before.
    pub spoiled: Option<String>,
}

impl Tally {
    pub fn set_aside(&mut self, error: &Error) {
        self.set_aside += 1;
        self.causes.extend((self.causes.len() < MOST_NAMED).then(|| error.to_string()));
    }

    pub fn saw_layer(&mut self, source: usize, name: &str) {
        let names = &mut self.layers[source];
        if !names.contains(name) && names.len() < MOST_LAYERS_NOTED {
            names.insert(name.into());
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.tiles += other.tiles;
        self.set_aside += other.set_aside;
        self.causes.extend(other.causes.iter().take(MOST_NAMED.saturating_sub(self.causes.len())).cloned());
        self.layers.resize_with(self.layers.len().max(other.layers.len()), Default::default);
        for (source, names) in other.layers.iter().enumerate() {
            names.iter().for_each(|name| self.saw_layer(source, name));
        }
        self.fields.extend(other.fields.iter().cloned());
        add(&mut self.sum, &other.sum);
    }

    /// Of a whole job, whose area has `area` tiles.
    pub fn summary(&self, sources: &[Source], area: u64) -> Summary {
        let mut notes: Vec<_> = self.causes.iter().map(|cause| format!("set aside {cause}")).collect();
        if self.set_aside > notes.len() as u64 {
            notes.push(format!("set aside {} tiles in all", self.set_aside));
        }
        if self.tiles + self.set_aside == 0 {
            notes.push(format!("none of the area's {area} tiles is in every source; check the area and the zoom"));
        }
        for (source, seen) in sources.iter().zip(&self.layers).filter(|(_, seen)| !seen.is_empty()) {
            let names = || seen.iter().map(String::as_str);
            for wanted in source.layers.iter().filter(|wanted| !seen.contains(*wanted)) {
                let (known, hint) = (Vec::from_iter(names().take(30)).join(", "), suggestion(wanted, names()));
                notes.push(format!("no tile of `{}` here has a layer `{wanted}`, only {known}{hint}", source.name));
            }
        }
        let skipped = area.saturating_sub(self.tiles + self.set_aside);
        Summary { tiles: self.tiles, skipped, set_aside: self.set_aside, notes }
    }
}

/// Adds a value's numbers to a total, each under its own keys. Whole numbers stay exact. Where one result has a number
/// and another an object, the number goes under the empty key.
pub(super) fn add(total: &mut Value, value: &Value) {
    match (&mut *total, value) {
        (Value::Number(sum), Value::Number(number)) => {
            let whole = sum.as_i128().zip(number.as_i128()).and_then(|(a, b)| Number::from_i128(a + b));
            let real = || Number::from_f64((sum.as_f64()? + number.as_f64()?).clamp(f64::MIN, f64::MAX));
            *total = whole.or_else(real).into();
        }
        (Value::Object(sums), Value::Number(_)) => add(sums.entry("").or_insert(Value::Null), value),
        (_, Value::Number(_)) => *total = value.clone(),
        (Value::Object(sums), Value::Object(fields)) => {
            for (key, value) in fields.iter().filter(|(_, value)| has_numbers(value)) {
                match sums.get_mut(key) {
                    Some(sum) => add(sum, value),
                    None => add(sums.entry(key).or_insert(Value::Null), value),
                }
            }
        }
        (_, Value::Object(_)) if has_numbers(value) => {
            let number = Some(total.take()).filter(Value::is_number);
            *total = Map::from_iter(number.map(|number| (String::new(), number))).into();
            add(total, value);
        }
        _ => {}
    }
}

fn has_numbers(value: &Value) -> bool {
    value.is_number() || value.as_object().is_some_and(|fields| fields.values().any(has_numbers))
}

/// All that a portion's tiles gave.
#[derive(Default)]
pub(super) struct Harvest {
    pub tally: Tally,
    /// What the map function wrote, and its results as text.
    pub streams: [Vec<u8>; 2],
}

impl Harvest {
    /// The tally and the streams' lengths as one line of JSON, and then the streams.
    pub fn into_parcel(self) -> Vec<u8> {
        let head = serde_json::to_vec(&(self.tally, self.streams[0].len())).expect("its keys are text");
        [&head[..], b"\n", &self.streams[0], &self.streams[1]].concat()
    }

    pub fn unpack(parcel: &[u8]) -> Result<(Tally, [&[u8]; 2])> {
        let unpack = || {
            let (head, streams) = parcel.split_at(memchr::memchr(b'\n', parcel)? + 1);
            let (tally, length) = serde_json::from_slice(head).ok()?;
            Some((tally, streams.split_at_checked(length)?.into()))
        };
        let cause = "a task's results are damaged, or are nested over 120 deep; start again with --restart";
        unpack().ok_or_else(|| Error::System(cause.into()))
    }
}
