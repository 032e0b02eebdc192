//! Says which features of a layer pass `--where`, and which group each is in, without decoding their other attributes.

use rustc_hash::FxHashMap;

use super::{Damaged, Feature, Layer};
use crate::query::Filter;
use crate::source::Value;

/// In place of the index of a value.
const ABSENT: u32 = u32::MAX;

/// A filter and a field to group by, either of which may be missing.
pub(super) struct Selection {
    filter: Option<Filter>,
    /// The words that may name a field, and whether each must.
    pub names: Vec<(String, bool)>,
    /// An index into those.
    group: Option<usize>,
}

impl Selection {
    pub fn new(filter: Option<Filter>, group_by: Option<&str>) -> Self {
        let mut names = filter.as_ref().map_or_else(Vec::new, Filter::names);
        let group = group_by.map(|_| names.len());
        names.extend(group_by.map(|name| (name.to_owned(), true)));
        Self { filter, names, group }
    }

    pub fn takes_all(&self) -> bool {
        self.filter.is_none() && self.group.is_none()
    }

    pub fn is_grouped(&self) -> bool {
        self.group.is_some()
    }

    /// `found` notes which of the names some feature has.
    pub fn within<'s>(&'s self, source: &'s str, layer: &'s Layer, found: &'s mut [bool]) -> Selector<'s> {
        let mut keys = Vec::new();
        for (slot, (name, _)) in self.names.iter().enumerate() {
            let alike = layer.keys().iter().zip(0..).filter(|(key, _)| key.eq_ignore_ascii_case(name.as_bytes()));
            keys.extend(alike.map(|(key, index)| (index, slot, *key == name.as_bytes())));
        }
        let indices = vec![ABSENT; self.names.len()];
        let (groups, verdicts) = Default::default();
        Selector { selection: self, source, layer: layer.name(), keys, found, indices, groups, verdicts }
    }
}

/// A selection within one layer of one tile.
pub(super) struct Selector<'s> {
    selection: &'s Selection,
    source: &'s str,
    layer: &'s str,
    /// The index of a key, the name that it matches, and whether that is in the same letter case.
    keys: Vec<(u32, usize, bool)>,
    found: &'s mut [bool],
    /// Of the present feature's value for each name.
    indices: Vec<u32>,
    /// The names of the groups that were given out.
    pub groups: Vec<String>,
    /// Features with the same values fare the same.
    verdicts: FxHashMap<Vec<u32>, Option<usize>>,
}

impl Selector<'_> {
    /// An index into [`Selector::groups`], unless the feature is left out.
    pub fn group_of(&mut self, feature: &Feature) -> Result<Option<usize>, Damaged> {
        self.indices.fill(ABSENT);
        for (key, value) in feature.tags() {
            for &(_, slot, is_exact) in self.keys.iter().filter(|wanted| wanted.0 == key) {
                if is_exact || self.indices[slot] == ABSENT {
                    self.indices[slot] = value;
                }
            }
        }
        if let Some(verdict) = self.verdicts.get(&self.indices) {
            return Ok(*verdict);
        }
        let mut row = Vec::new();
        for (slot, (name, is_field)) in self.selection.names.iter().enumerate() {
            let value = match (self.indices[slot], name.as_str()) {
                (ABSENT, "layer") if *is_field => Value::Text(self.layer),
                (ABSENT, "source") if *is_field => Value::Text(self.source),
                (ABSENT, _) => Value::Null,
                (index, _) => feature.value(index)?,
            };
            self.found[slot] |= value != Value::Null;
            row.push((name.as_str(), value));
        }
        let Selection { filter, names, group } = self.selection;
        let fields = row.iter().zip(names).filter(|((_, value), (_, is_field))| *is_field || *value != Value::Null);
        let verdict = filter.as_ref().is_none_or(|filter| filter.passes(fields.map(|(field, _)| *field))).then(|| {
            self.groups.push(group.map_or_else(String::new, |slot| row[slot].1.to_string()));
            self.groups.len() - 1
        });
        self.verdicts.insert(self.indices.clone(), verdict);
        Ok(verdict)
    }
}
