//! Rows of text under a header, as CSV files and spreadsheets hold them.

use std::collections::HashSet;

use super::angle::{self, Axis};
use super::columns::{self, Location};
use super::draft::{Draft, Layer, parse_in_order};
use super::sheet_rows::{Row, Rows};
use super::sheet_table::{Batch, Records};
use super::{Options, Parsed, text, wkt};
use crate::source::Shape;
use crate::source::crs::Crs;

/// The rows in which the header is sought: a title and notes may come first.
pub const HEAD_ROWS: usize = 200;
/// The rows below a header that show what its columns hold.
const SAMPLE_ROWS: usize = 20;
/// What a row of units has beneath a latitude's name.
const UNITS: [&str; 5] = ["degrees_north", "degrees", "deg", "decimal degrees", "°"];

/// Finds the header among the first rows. An error comes with the number of columns in the row it is about.
pub type FindHeader = fn(&Rows, &Options) -> Result<Header, (usize, String)>;

/// The row that names the columns.
pub struct Header {
    names: Vec<String>,
    line: u32,
    location: Location,
    /// Whether coordinates are lengths and not angles.
    is_projected: bool,
    /// Whether the row below it reads well, as it does not below a title that happens to say "latitude, longitude".
    pub is_confirmed: bool,
    /// How many rows are as wide as it, where there are no coordinates to confirm it.
    support: usize,
}

impl Header {
    /// The header that has columns of coordinates.
    pub fn find(head: &Rows, options: &Options) -> Result<Self, (usize, String)> {
        let is_projected =
            options.crs.as_deref().is_some_and(|crs| Crs::parse(crs).is_ok_and(|crs| !crs.is_geographic()));
        let (mut unconfirmed, mut failure) = (None, (0, "it has no rows".to_owned()));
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
                Err(cause) if row.filled() > failure.0 => {
                    failure = (row.filled(), format!("line {}: {cause}", row.line))
                }
                Err(_) => {}
            }
        }
        unconfirmed.ok_or(failure)
    }

    /// The first row that reaches as far as most rows do. Titles and notes above a header are shorter.
    pub fn unplaced(head: &Rows, _: &Options) -> Result<Self, (usize, String)> {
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
    fn is_remark(&self, row: Row) -> bool {
        let column = match self.location {
            Location::Pair(_, column) | Location::Geometry(column) | Location::Flow([[_, column], _]) => Some(column),
            Location::Nowhere => None,
        };
        let is_heading = match column {
            Some(column) => row.get(column).is_some_and(|cell| cell == self.names[column] || UNITS.contains(&cell)),
            None => row.cells().eq(self.names.iter().map(String::as_str)),
        };
        let is_comment = || row.get(0).is_some_and(|cell| cell.starts_with('#')) && row.width() < self.width();
        let is_unit =
            |cell: &str| matches!(cell, "" | "-") || (cell.starts_with(['(', '[']) && !cell.contains(char::is_numeric));
        let is_units = || row.line - 1 == self.line && row.cells().all(is_unit);
        row.line <= self.line || is_heading || is_comment() || is_units()
    }

    /// Adds a row's geometry, and returns the EPSG code that it names, if any.
    fn add_geometry(&self, draft: &mut Draft, row: Row) -> Parsed<Option<u32>> {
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

/// The kind of file that a sheet comes from.
pub struct Origin {
    pub format: &'static str,
    /// The format's word for a row.
    pub line: &'static str,
}

/// Reads batches, which `split` turns into rows, the header's among them.
pub fn read<B: Send>(
    Origin { format, line }: Origin,
    header: Header,
    batches: impl Iterator<Item = Parsed<B>> + Send,
    split: impl Fn(B) -> Parsed<Rows> + Sync,
) -> Parsed<Layer> {
    let parse = |batch| {
        let mut rows = split(batch)?;
        let (mut draft, mut srids, mut records) = (Draft::default(), Vec::new(), Vec::new());
        for (index, row) in (0u32..).zip(rows.iter()).filter(|(_, row)| !header.is_remark(*row)) {
            records.push(index);
            draft.record(|draft| header.add_geometry(draft, row).map(|srid| srids.extend(srid)))?;
        }
        // The text of geometries is most of a file, and is not needed again. A row of totals keeps its label.
        if let Location::Geometry(column) = header.location {
            rows = rows.without(|index, cell| index == column && cell.len() > 16);
        }
        Ok((draft, srids, Batch { rows, records }))
    };
    let (mut draft, mut srids, mut kept) = (Draft::default(), HashSet::new(), Vec::new());
    parse_in_order(batches, parse, |(more, more_srids, batch)| {
        srids.extend(more_srids.into_iter().filter(|srid| *srid != 0));
        kept.push(batch);
        draft.append(more)
    })?;
    if srids.len() > 1 {
        return Err("its geometries name several coordinate systems; export them in one".into());
    }

    let ends_abruptly = kept.last().is_some_and(|batch| batch.rows.ends_abruptly);
    let records = Records(kept);
    let lines: Vec<_> = records.iter().map(|row| row.line).collect();
    let is_short = |row: &Row| row.width() < header.width();
    // A table without coordinates often ends in a line that names its source.
    let is_note = |row: Row| header.location == Location::Nowhere && row.width() == 1;
    if ends_abruptly
        && !records.iter().last().is_some_and(is_note)
        && records.iter().position(|row| is_short(&row)).is_some_and(|first| first > 0 && first + 1 == lines.len())
    {
        draft.damaged.push((draft.records - 1, "the file stops within the row, so it is cut short".into()));
    }
    let total = records.iter().last().filter(|row| is_total(*row, &draft)).map(|_| draft.records - 1);
    draft.damaged.retain(|(row, _)| Some(*row) != total);
    Ok(Layer {
        deleted: Vec::from_iter(total),
        edges: header.location.edges(),
        crs: srids.iter().map(|srid| format!("EPSG:{srid}")).collect(),
        place: Box::new(move |row| format!("{line} {}", lines[row as usize])),
        ..Layer::new(format, draft, records.into_table(&header.names, header.location))
    })
}

/// Whether the last row sums up the others. A place may be called Total too, but then it has a position of its own.
fn is_total(last: Row, draft: &Draft) -> bool {
    let is_label = |cell: &str| {
        ["total", "totals", "grand total", "sum"].contains(&cell.trim_end_matches(':').to_lowercase().as_str())
    };
    let is_sum = || {
        let Some(part) = draft.parts.last().filter(|part| part.feature == draft.records - 1) else { return true };
        let (others, own) = draft.coordinates.split_at(part.range.start);
        [0, 1].into_iter().all(|axis| (others.iter().map(|other| other[axis]).sum::<f64>() - own[0][axis]).abs() < 0.01)
    };
    last.cells().find(|cell| !cell.is_empty()).is_some_and(is_label) && is_sum()
}
