//! Finds dates in the names of files and bands.

use chrono::{NaiveDate, NaiveTime};

/// Ways to write a date, from the most telling: `Y` is a digit of the year, `m` of the month, `d` of its day, `j` of
/// the day of the year, and `H`, `M` and `S` of the time. A dash is any one character that is not a digit.
const PATTERNS: [&str; 15] = [
    "YYYY-mm-dd-HH-MM-SS",
    "YYYY-mm-dd-HH-MM",
    "YYYYmmdd-HHMMSS",
    "YYYYmmddHHMMSS",
    "YYYYmmddHHMM",
    "YYYYmmdd-HHMM",
    "YYYYmmddHH",
    "YYYY-mm-dd",
    "YYYY-mmdd",
    "YYYYmmdd",
    "YYYYjjj",
    "YYYY-jjj",
    "YYYY-mm",
    "YYYYmm",
    "YYYY",
];

/// The instant in each name: the leftmost that is written alike in all of them and is not the same in all.
pub(super) fn instants(names: &[&str]) -> Option<Vec<i64>> {
    let starts: Vec<Vec<_>> = names.iter().map(|name| number_starts(name.as_bytes()).collect()).collect();
    (0..starts.iter().map(Vec::len).min()?).find_map(|number| {
        let read_all = |pattern| {
            let rests = names.iter().zip(&starts).map(|(name, starts)| &name.as_bytes()[starts[number]..]);
            rests.map(|rest| read(rest, pattern)).collect::<Option<Vec<_>>>()
        };
        let found = PATTERNS.into_iter().find_map(read_all)?;
        (found.len() == 1 || found.iter().any(|instant| *instant != found[0])).then_some(found)
    })
}

fn number_starts(name: &[u8]) -> impl Iterator<Item = usize> {
    (0..name.len()).filter(|&at| name[at].is_ascii_digit() && (at == 0 || !name[at - 1].is_ascii_digit()))
}

fn read(text: &[u8], pattern: &str) -> Option<i64> {
    let pairs = || text.iter().zip(pattern.bytes());
    let ends_there = text.len() >= pattern.len() && !text.get(pattern.len()).is_some_and(u8::is_ascii_digit);
    if !ends_there || pairs().any(|(found, wanted)| found.is_ascii_digit() == (wanted == b'-')) {
        return None;
    }
    let field = |letter: u8| {
        let digits = pairs().filter(|(_, wanted)| *wanted == letter).map(|(digit, _)| u32::from(digit - b'0'));
        digits.reduce(|number, digit| number * 10 + digit)
    };
    let year = field(b'Y').filter(|year| (1800..=2300).contains(year))? as i32;
    let day = match field(b'j') {
        Some(day) => NaiveDate::from_yo_opt(year, day),
        None => NaiveDate::from_ymd_opt(year, field(b'm').unwrap_or(1), field(b'd').unwrap_or(1)),
    };
    let [hour, minute, second] = [b'H', b'M', b'S'].map(|letter| field(letter).unwrap_or(0));
    Some(day?.and_time(NaiveTime::from_hms_opt(hour, minute, second)?).and_utc().timestamp())
}
