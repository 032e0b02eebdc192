//! Finds features by a key, however a table spells it.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::columns::{text, values};
use super::countries;
use crate::source::Table;

/// The keys of some features. Features with the same key form a group, known by its first row.
#[derive(Default)]
pub(super) struct Keys {
    exact: FxHashMap<String, u32>,
    /// By a spelling that ignores case, accents and leading zeros. One that fits several groups finds none.
    loose: FxHashMap<String, Option<u32>>,
    pub are_countries: bool,
    /// The group of each row that has a key.
    pub groups: Vec<Option<u32>>,
}

impl Keys {
    /// The keys in a column. A column that identifies countries answers to all their codes and names.
    pub fn of(table: &Table, column: usize) -> Self {
        // Provinces have a country's codes too, but share them.
        let count = |column| values(table, column).filter_map(text).collect::<FxHashSet<_>>().len();
        let are_countries =
            |columns: &Vec<_>| columns.contains(&column) && count(columns[0]) * 10 >= count(columns[1]) * 8;
        let country_columns = countries::columns(table).filter(are_countries);
        let mut keys = Self { are_countries: country_columns.is_some(), ..Self::default() };
        for row in 0..table.len() {
            let own = match &country_columns {
                Some(columns) => countries::keys(table, columns, row),
                None => Vec::from_iter(text(table.value(row, column)).map(String::from)),
            };
            let group = own.iter().fold(None, |group, key| group.or(Some(keys.add(key, group.unwrap_or(row as u32)))));
            keys.groups.push(group);
        }
        keys
    }

    /// Gives a key to a group unless another has it, and returns the group that has it.
    fn add(&mut self, key: &str, group: u32) -> u32 {
        if let Some(known) = self.exact.get(key) {
            return *known;
        }
        self.exact.insert(key.to_owned(), group);
        let known = self.loose.entry(self.spelling(key)).or_insert(Some(group));
        *known = known.filter(|known| *known == group);
        group
    }

    fn spelling(&self, key: &str) -> String {
        if self.are_countries { countries::spelling(key) } else { folded(key) }
    }

    /// The group that a key stands for.
    pub fn find(&self, key: &str) -> Option<u32> {
        self.exact.get(key).copied().or_else(|| {
            let spelling = self.spelling(key);
            let short = || self.loose.get(&countries::short_spelling(&spelling).filter(|_| self.are_countries)?);
            *self.loose.get(&spelling).or_else(short)?
        })
    }
}

/// A whole number without leading zeros, or words in lower case without accents and punctuation.
pub(super) fn folded(key: &str) -> String {
    if !key.contains(char::is_alphabetic) {
        let digits = key.trim_start_matches('\'').strip_suffix(".0").unwrap_or(key.trim_start_matches('\''));
        let is_whole = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        return if is_whole { format!("0{}", digits.trim_start_matches('0')) } else { format!("={key}") };
    }
    let is_dropped = |letter: &char| matches!(letter, '\u{300}'..='\u{36F}' | '.' | '\'' | '’');
    let plain: String = key.nfkd().filter(|letter| !is_dropped(letter)).flat_map(char::to_lowercase).collect();
    let is_gap = |letter: char| letter.is_whitespace() || letter.is_ascii_punctuation() || letter == '–';
    plain.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
