//! The codes and names by which tables know countries.

use super::columns::text;
use super::keys::folded;
use crate::source::Table;

/// Each line has a country's code or built-in name, and then its other names.
const OTHER_NAMES: &str = include_str!("country_names.txt");
/// The columns of `builtin:countries`, and of Natural Earth's own files, that identify a country.
const COLUMNS: [&str; 4] = ["iso_a3", "name", "iso_a2", "iso_n3"];
/// Words of an official name that a short name leaves out.
const FORMS_OF_STATE: [&str; 23] = [
    "arab",
    "bolivarian",
    "commonwealth",
    "democratic",
    "duchy",
    "federal",
    "federated",
    "federative",
    "grand",
    "hashemite",
    "independent",
    "islamic",
    "kingdom",
    "peoples",
    "plurinational",
    "principality",
    "republic",
    "socialist",
    "state",
    "states",
    "sultanate",
    "union",
    "united",
];

/// The columns that identify a country, if this is a table of countries.
pub(super) fn columns(shapes: &Table) -> Option<Vec<usize>> {
    COLUMNS.into_iter().map(|name| shapes.column(name)).collect()
}

/// Every code and name of the country in a row.
pub(super) fn keys(shapes: &Table, columns: &[usize], row: usize) -> Vec<String> {
    let own = columns.iter().filter_map(|column| text(shapes.value(row, *column)));
    // Natural Earth writes -99 where there is no code.
    let mut keys: Vec<_> = own.filter(|key| key != "-99").map(String::from).collect();
    let is_own = |name: &str| keys.iter().any(|key| key == name);
    let others = OTHER_NAMES.lines().find(|line| line.split('|').any(is_own));
    keys.extend(others.into_iter().flat_map(|line| line.split('|')).map(String::from));
    keys
}

/// One spelling for `Korea, Rep.` and `the Republic of Korea`.
pub(super) fn spelling(name: &str) -> String {
    let name = folded(name);
    if !name.contains(' ') {
        return name;
    }
    let full = |word| match word {
        "the" | "of" | "and" => None,
        "st" => Some("saint"),
        "is" => Some("islands"),
        "rep" => Some("republic"),
        "dem" => Some("democratic"),
        "fed" => Some("federal"),
        word => Some(word),
    };
    let mut words: Vec<_> = name.split(' ').filter_map(full).collect();
    words.sort_unstable();
    words.join(" ")
}

/// A spelling without its form of state. That is all that tells the Congos, or the Koreas, apart.
pub(super) fn short_spelling(spelling: &str) -> Option<String> {
    let words: Vec<_> = spelling.split(' ').filter(|word| !FORMS_OF_STATE.contains(word)).collect();
    Some(words.join(" ")).filter(|short| short.len() > 3 && !["congo", "korea"].contains(&short.as_str()))
}
