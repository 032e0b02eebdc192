//! Numbers and coordinates as people type them: `-12,5`, `12.5 S`, `12°30'S`, `5 400 000`.

use std::borrow::Cow;

use super::{Parsed, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Longitude,
    Latitude,
}

/// The mark between the whole and the fraction of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    /// Respells a number as Rust does, if any marks between its thousands are where they belong.
    pub fn respell(self, cell: &str) -> Option<Cow<'_, str>> {
        let (mark, other_mark) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+');
        if cell.bytes().all(|byte| is_plain(byte) || (byte == b'.' && self == Self::Point)) {
            return Some(cell.into());
        }
        let (sign, digits) = split_sign(cell);
        let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
        let mut groups = whole.split([other_mark, ' ', '\u{A0}', '\u{202F}', '\'', '’']);
        let mut spelt = format!("{}{}", if sign < 0.0 { "-" } else { "" }, groups.next()?);
        let lead = spelt.trim_start_matches('-');
        let may_group = (1..=3).contains(&lead.len()) && !lead.starts_with('0');
        for group in groups {
            spelt += Some(group).filter(|group| may_group && group.len() == 3)?;
        }
        spelt.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        Some(spelt.into())
    }

    pub fn parse(self, cell: &str) -> Option<f64> {
        self.respell(cell)?.parse().ok()
    }
}

/// The sign of a number, which accountants write as brackets, and the rest.
fn split_sign(cell: &str) -> (f64, &str) {
    let negative = cell.strip_prefix(['-', '−', '–']).or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
    negative.map_or((1.0, cell.strip_prefix('+').unwrap_or(cell)), |digits| (-1.0, digits.trim_start()))
}

/// Reads an easting or northing. Degrees never reach a thousand, but in metres `500,000` reads both ways.
pub fn projected(cell: &str) -> Parsed<f64> {
    match (cell.parse().ok(), Decimal::Point.parse(cell), Decimal::Comma.parse(cell)) {
        (None, Some(grouped), Some(fraction)) if grouped != fraction => Err(format!(
            "`{cell}` may be {grouped} or {fraction}; save the numbers with a decimal point and no grouping"
        )),
        (plain, point, comma) => plain.or(point).or(comma).ok_or_else(|| not_a_coordinate(cell)),
    }
}

/// Reads degrees, perhaps with minutes, seconds and a hemisphere.
pub fn degrees(cell: &str, axis: Axis) -> Parsed<f64> {
    if let Ok(plain) = fast_float2::parse(cell) {
        return Ok(plain);
    }
    let is_letter = |letter: char| letter.is_ascii_alphabetic();
    let (before, after) = (cell.trim_start_matches(is_letter), cell.trim_end_matches(is_letter));
    let (word, amount) = if before.len() < cell.len() {
        (&cell[..cell.len() - before.len()], before)
    } else {
        (&cell[after.len()..], after)
    };
    let (sign, amount) = split_sign(amount.trim());
    let amount = sexagesimal(amount).or_else(|| projected(amount).ok()).ok_or_else(|| not_a_coordinate(cell))?;
    let (named_axis, direction) = match word.to_ascii_lowercase().as_str() {
        "" => return Ok(sign * amount),
        "n" | "north" => (Axis::Latitude, 1.0),
        "s" | "south" => (Axis::Latitude, -1.0),
        "e" | "east" => (Axis::Longitude, 1.0),
        "w" | "west" => (Axis::Longitude, -1.0),
        _ => return Err(not_a_coordinate(cell)),
    };
    if named_axis != axis {
        Err(format!("`{cell}` is in the wrong column; if the columns are swapped, name them with --lon and --lat"))
    } else if sign < 0.0 {
        Err(format!("`{cell}` has both a sign and a hemisphere; keep one"))
    } else {
        Ok(direction * amount)
    }
}

fn sexagesimal(amount: &str) -> Option<f64> {
    let marks = [' ', '\u{A0}', '°', 'º', '˚', ':', '\'', '′', '’', '"', '″', '”'];
    let (mut sum, mut has_fraction) = (None, false);
    for (place, piece) in amount.split(marks).filter(|piece| !piece.is_empty()).enumerate() {
        let value: f64 = piece.replace(',', ".").parse().ok()?;
        if place > 2 || has_fraction || value < 0.0 || (place > 0 && value > 60.0) {
            return None;
        }
        has_fraction = piece.contains(['.', ',']);
        *sum.get_or_insert(0.0) += value / 60f64.powi(place as i32);
    }
    sum
}

fn not_a_coordinate(cell: &str) -> String {
    format!("`{}` is not a coordinate", text::excerpt(cell))
}
