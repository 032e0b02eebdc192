//! The EPSG and Esri coordinate systems and datums. `make_registry.py` writes the table.

use std::io::read_to_string;
use std::sync::LazyLock;

use flate2::read::GzDecoder;

static TABLE: LazyLock<String> = LazyLock::new(|| {
    read_to_string(GzDecoder::new(&include_bytes!("registry.tsv.gz")[..])).expect("the embedded registry is valid")
});

const DATUM_PREFIX: &str = "D:";

/// A coordinate system or a datum.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    /// Such as `EPSG:27700`.
    pub code: &'static str,
    names: &'static str,
    /// A PROJ string without the datum's shift. For a datum it is the ellipsoid alone.
    pub definition: &'static str,
    /// Degrees in one unit of a geographic system's coordinates.
    pub degrees_per_unit: f64,
    /// The `+towgs84` value. Empty where coordinates are taken as WGS 84 unchanged.
    pub shift: &'static str,
    /// A system's area of use: west, south, east and north, with commas.
    pub area: &'static str,
    /// For a system with heights, the code of its horizontal part.
    pub horizontal: &'static str,
    /// For a datum with several shifts, their list; for a system on it, the datum's code.
    regional: &'static str,
}

impl Entry {
    /// `AREA:TERMS;AREA:TERMS`, the best first. Empty if one shift serves everywhere.
    pub fn regional_shifts(self) -> &'static str {
        match self.regional.starts_with(DATUM_PREFIX) {
            true => datums().find(|datum| datum.code == self.regional).map_or("", |datum| datum.regional),
            false => self.regional,
        }
    }
}

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    TABLE.lines().map(entry)
}

fn entry(line: &'static str) -> Entry {
    let mut columns = line.split('\t');
    let [code, names, definition, unit, shift, area, horizontal, regional] =
        std::array::from_fn(|_| columns.next().unwrap_or_default());
    Entry { code, names, definition, degrees_per_unit: unit.parse().unwrap_or(1.0), shift, area, horizontal, regional }
}

pub(super) fn system(code: &str) -> Option<Entry> {
    let start = TABLE.find(&format!("\n{code}\t"))?;
    TABLE[start + 1..].lines().next().map(entry)
}

pub(super) fn datum(epsg_code: u32) -> Option<Entry> {
    let code = format!("{DATUM_PREFIX}EPSG:{epsg_code}");
    datums().find(|entry| entry.code == code)
}

pub(super) fn systems_named(name: &str) -> impl Iterator<Item = Entry> {
    named(entries().filter(|entry| !entry.code.starts_with(DATUM_PREFIX)), name)
}

pub(super) fn datum_named(name: &str) -> Option<Entry> {
    named(datums(), name).next()
}

fn datums() -> impl Iterator<Item = Entry> {
    entries().take_while(|entry| entry.code.starts_with(DATUM_PREFIX))
}

fn named<I: Iterator<Item = Entry>>(entries: I, name: &str) -> impl Iterator<Item = Entry> + use<I> {
    let name = plain(name);
    entries.filter(move |entry| entry.names.split('|').any(|known| known == name))
}

/// A name without what EPSG, GDAL and Esri spell differently: case, punctuation and Esri's `D_`.
fn plain(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    name.strip_prefix("d_").unwrap_or(&name).chars().filter(char::is_ascii_alphanumeric).collect()
}
