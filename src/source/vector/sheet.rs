//! Rows of text under a header, as CSV files and spreadsheets hold them.

use super::angle::{self, Axis};
use super::columns::{self, Location};
use super::draft::Draft;
use super::sheet_rows::{Row, Rows};
use super::{Options, Parsed, Refusal, text, wkt};
use crate::projection::crs::Crs;
use crate::source::Shape;

/// The rows in which the header is sought: a title and notes may come first.
pub const HEAD_ROWS: usize = 200;
/// The rows below a header that show what its columns hold.
const SAMPLE_ROWS: usize = 20;
/// What a row of units has beneath a latitude's name.
const UNITS: [&str; 5] = ["degrees_north", "degrees", "deg", "decimal degrees", "°"];

/// Finds the header among the first rows. An error comes with the number of columns in the row it is about.
pub type FindHeader = fn(&Rows, &Options) -> Result<Header, (usize, Refusal)>;

/// The row that names the columns.
pub struct Header {
    pub names: Vec<String>,
    pub line: u32,
    pub location: Location,
    /// Whether coordinates are lengths and not angles.
    is_projected: bool,
    /// Whether the row below it reads well, as it does not below a title that happens to say "latitude, longitude".
    pub is_confirmed: bool,
    /// How many rows are as wide as it, where there are no coordinates to confirm it.
    support: usize,
}

impl Header {
    /// The header that has columns of coordinates.
    pub fn find(head: &Rows, options: &Options) -> Result<Self, (usize, Refusal)> {
        let is_projected =
            options.crs.as_deref().is_some_and(|crs| Crs::parse(crs).is_ok_and(|crs| !crs.is_geographic()));
        let (mut unconfirmed, mut failure) = (None, (0, Refusal::from("it has no rows")));
        for (index, row) in head.iter().enumerate().take(HEAD_ROWS) {
            let names: Vec<_> = row.cells().collect();
            let sample = || head.iter().skip(index + 1).take(SAMPLE_ROWS);
            let holds_geometry = |column| {
                let mut values = sample().filter_map(|row| row.get(column)).filter(|cell| !text::is_missing(cell));
                values.next().map(|first| wkt::begins(first) && !wkt::begins(names[column]))
            };
            match columns::find(&names, holds_geometry, options) {
                Ok(location) => {
                    let names = names.iter().map(|name| (*name).to_owned()).collect();
                    let mut header =
                        Self { names, line: row.line, location, is_projected, is_confirmed: false, support: 0 };
                    let first = sample().find(|row| !header.is_remark(*row));
                    header.is_confirmed =
                        first.is_some_and(|row| header.add_geometry(&mut Draft::default(), row).is_ok());
                    if header.is_confirmed {
                        return Ok(header);
                    }
                    unconfirmed =
                        unconfirmed.filter(|other: &Self| other.names.len() >= header.names.len()).or(Some(header));
                }
                Err(refusal) if row.filled() > failure.0 => {
                    failure = (row.filled(), refusal.at(format!("line {}", row.line)))
                }
                Err(_) => {}
            }
        }
        unconfirmed.ok_or(failure)
    }

    /// The first row that reaches as far as most rows do. Titles and notes above a header are shorter.
    pub fn unplaced(head: &Rows, _: &Options) -> Result<Self, (usize, Refusal)> {
        let reach =
            |row: &Row| (0..row.width()).rfind(|column| row.get(*column) != Some("")).map_or(0, |last| last + 1);
        let mut reaches: Vec<_> = head.iter().map(|row| reach(&row)).filter(|reach| *reach > 1).collect();
        reaches.sort_unstable();
        let usual = reaches.get(reaches.len().saturating_sub(1) / 2).copied().unwrap_or(1);
        let is_header = |row: &Row| {
            reach(row) >= usual && row.filled() * 2 >= usual && !row.get(0).is_some_and(|cell| cell.starts_with("# "))
        };
        let row = head.iter().find(is_header).ok_or((0, "it has no row that names its columns".into()))?;
        let support = head.iter().filter(|other| usual > 1 && other.line >= row.line && other.width() == row.width());
        Ok(Self {
            names: row.cells().map(str::to_owned).collect(),
            line: row.line,
            location: Location::Nowhere,
            is_projected: false,
            is_confirmed: false,
            support: support.count(),
        })
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// Greater for the likelier of the headers that different separators give.
    pub fn rank(&self) -> (usize, usize) {
        (self.support, self.width())
    }

    /// Whether a row is no record: the header or a row above it, the header again, a row of units, or a comment.
    pub fn is_remark(&self, row: Row) -> bool {
        let column = match self.location {
            Location::Pair(_, column) | Location::Geometry(column) | Location::Flow([[_, column], _]) => Some(column),
            Location::Nowhere => None,
        };
        let is_heading = match column {
            Some(column) => row.get(column).is_some_and(|cell| cell == self.names[column] || UNITS.contains(&cell)),
            None => row.cells().eq(self.names.iter().map(String::as_str)),
        };
        let is_comment = || row.width() < self.width() && row.get(0).is_some_and(|cell| cell.starts_with('#'));
        let is_unit =
            |cell: &str| matches!(cell, "" | "-") || (cell.starts_with(['(', '[']) && !cell.contains(char::is_numeric));
        let is_units = || row.line - 1 == self.line && row.cells().all(is_unit);
        row.line <= self.line || is_heading || is_comment() || is_units()
    }

    /// Adds a row's geometry, and returns the EPSG code that it names, if any.
    pub fn add_geometry(&self, draft: &mut Draft, row: Row) -> Parsed<Option<u32>> {
        let miscount = |hint| format!("the row has {} cells and the header {}; {hint}", row.width(), self.width());
        if (self.width()..row.width()).any(|column| row.get(column) != Some("")) {
            return Err(miscount("a value may hold the separator and need quotes"));
        }
        let cell = |column| row.get(column).ok_or_else(|| miscount("it is cut short or is not a record"));
        let point = |[lon, lat]: [usize; 2]| {
            let (first, second) = (cell(lon)?, cell(lat)?);
            if text::is_missing(first) || text::is_missing(second) {
                return Ok(None);
            }
            let read = |cell, column: usize, axis| {
                let number = if self.is_projected { angle::projected(cell) } else { angle::degrees(cell, axis) };
                number.map_err(|cause| format!("column `{}`: {cause}", self.names[column]))
            };
            Parsed::Ok(Some([read(first, lon, Axis::Longitude)?, read(second, lat, Axis::Latitude)?]))
        };
        match self.location {
            Location::Geometry(column) if !text::is_missing(cell(column)?) => return wkt::add(draft, cell(column)?),
            Location::Geometry(_) | Location::Nowhere => {}
            Location::Pair(lon, lat) => draft.part(Shape::Points, point([lon, lat])?),
            Location::Flow([from, to]) => {
                draft.part(Shape::Line, point(from)?.zip(point(to)?).into_iter().flat_map(<[_; 2]>::from));
            }
        }
        Ok(None)
    }
}
