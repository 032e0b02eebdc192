//! GeoParquet, in WKB or GeoArrow's nested lists, and plain Parquet with columns of coordinates.

use std::ops::Range;
use std::sync::Arc;

use parquet::basic::Type as Physical;
use serde_json::Value as Json;

use super::angle::{self, Axis};
use super::columns::{self, Location};
use super::draft::{Draft, Layer};
use super::parquet_column::{Column, File};
use super::parquet_cursor::Cursor;
use super::parquet_geometry::Geometry;
use super::reader::{Chunk, Cutter, Reader, Scan, Schema, Take};
use super::{Options, Parsed, Refusal, limits, text, wkt};
use crate::source::{FieldType, Shape, Table, TableBuilder, Value};
use crate::storage::bytes::ByteSource;

/// The rows that are looked through at a time for a column's first value.
const PEEK_ROWS: u64 = 256;

pub struct Parquet {
    file: File,
    /// The leaf columns that are attributes.
    attributes: Vec<usize>,
    geometry: Option<Geometry>,
    /// Among the attributes, if there is no geometry.
    location: Location,
    has_named_crs: bool,
}

impl Parquet {
    pub fn open(source: ByteSource, options: &Options) -> Result<Self, Refusal> {
        let mut parquet = Self::open_unplaced(source, options)?;
        if parquet.geometry.is_none() {
            let column = |at: usize| parquet.file.column(parquet.attributes[at]);
            let names: Vec<_> = (0..parquet.attributes.len()).map(|at| column(at).name()).collect();
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            parquet.location = columns::find(&names, |at| holds_geometry(column(at)), options)?;
        }
        Ok(parquet)
    }

    /// Opens a file without looking for columns of coordinates.
    pub fn open_unplaced(source: ByteSource, options: &Options) -> Parsed<Self> {
        let file = File::open(source)?;
        let geo = file.entry("geo").map(serde_json::from_str::<Json>).transpose();
        let geo = geo.map_err(|error| format!("its `geo` metadata is invalid: {error}"))?.unwrap_or_default();
        let geometry = if options.lon.is_none() && options.lat.is_none() { Geometry::find(&geo, &file)? } else { None };
        let is_attribute = |column: &Column| {
            let top = &column.descriptor().path().parts()[0];
            let is_cover = geometry.as_ref().is_some_and(|geometry| geometry.is_covered_by(top));
            geo["columns"][top].is_null() && !is_cover && column.field_type().is_some()
        };
        let attributes = file.columns().filter(is_attribute).map(|column| column.index).collect();
        Ok(Self { file, attributes, geometry, location: Location::Nowhere, has_named_crs: options.crs.is_some() })
    }

    /// The leaves of longitude and latitude, if they can be copied straight into positions and are not fields too.
    fn bare_pair(&self, scan: Scan) -> Option<[usize; 2]> {
        let Location::Pair(lon, lat) = self.location else { return None };
        let is_bare = |column: Column| {
            matches!(column.descriptor().physical_type(), Physical::FLOAT | Physical::DOUBLE)
                && !scan.wants(&column.name())
        };
        Some([lon, lat].map(|at| self.attributes[at]))
            .filter(|pair| pair.iter().all(|at| is_bare(self.file.column(*at))))
    }

    /// The rows of a full batch, by the sizes that the groups claim for these columns.
    fn batch_rows<'a>(&self, groups: Range<usize>, read: impl Iterator<Item = &'a Cursor<'a>>, scan: Scan) -> u64 {
        let leaves: Vec<_> = read.map(|cursor| cursor.column.index).collect();
        let row_bytes = self.file.metadata.row_groups()[groups].iter().map(|group| {
            let sizes = leaves.iter().map(|leaf| group.column(*leaf).uncompressed_size().max(0) as u64);
            sizes.fold(0, u64::saturating_add) / group.num_rows().max(1) as u64
        });
        (scan.bytes / row_bytes.max().unwrap_or(0).max(1)).clamp(1, scan.records.into())
    }

    /// Reads the geometry that ordinary columns hold. `column` finds an attribute in the table.
    fn read_plain(&self, table: &Table, column: impl Fn(usize) -> usize) -> Parsed<Draft> {
        let ordinate = |value: Value, axis| match value {
            Value::Text(cell) if !text::is_missing(cell.trim()) => angle::degrees(cell.trim(), axis).map(Some),
            _ => Ok(value.as_number()),
        };
        let mut draft = Draft::default();
        draft.reserve(table.len());
        for row in 0..table.len() {
            let point = |lon, lat| -> Parsed<_> {
                let lon = ordinate(table.value(row, column(lon)), Axis::Longitude)?;
                Ok(lon.zip(ordinate(table.value(row, column(lat)), Axis::Latitude)?).map(<[f64; 2]>::from))
            };
            draft.record(|draft| match self.location {
                Location::Nowhere => Ok(()),
                Location::Pair(lon, lat) => point(lon, lat).map(|point| draft.part(Shape::Points, point)),
                Location::Flow([from, to]) => {
                    let ends = point(from[0], from[1])?.zip(point(to[0], to[1])?);
                    draft.part(Shape::Line, ends.into_iter().flat_map(<[_; 2]>::from));
                    Ok(())
                }
                Location::Geometry(at) => match table.value(row, column(at)) {
                    Value::Text(cell) if !text::is_missing(cell) => match wkt::add(draft, cell)? {
                        Some(srid) if srid != 4326 && !self.has_named_crs => {
                            Err(format!("it is in EPSG:{srid}; say so with --crs"))
                        }
                        _ => Ok(()),
                    },
                    _ => Ok(()),
                },
            })?;
        }
        Ok(draft)
    }
}

impl Reader for Parquet {
    fn schema(&self) -> Schema {
        Schema::Declared
    }

    fn records(&self) -> Option<u64> {
        Some(self.file.rows(self.file.groups()))
    }

    fn chunks(&self, bytes: u64) -> Parsed<Vec<Chunk>> {
        let mut cutter = Cutter::new(bytes);
        let cuts = (0..).zip(self.file.metadata.row_groups()).filter(|(_, group)| {
            let sizes = group.columns().iter().map(|column| column.compressed_size().max(0) as u64);
            // Rows that compress to nothing are still work.
            cutter.cuts_before(sizes.fold(0, u64::saturating_add).max(group.num_rows() as u64))
        });
        Ok(Chunk::between(cuts.map(|(index, _)| (index, 0))))
    }

    fn scan(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let groups = chunk.within(self.file.groups().end as u64);
        let groups = groups.start as usize..groups.end as usize;
        let cursor = |leaf: &usize| Cursor::new(self.file.column(*leaf), groups.clone());
        let pair = self.bare_pair(scan);
        let shape_leaves = self.geometry.as_ref().map_or(pair.as_slice().as_flattened(), |geometry| &geometry.leaves);
        let mut shapes: Vec<_> = shape_leaves.iter().map(cursor).collect();

        let (mut fields, mut in_table) = (Vec::new(), Vec::new());
        for (at, leaf) in self.attributes.iter().enumerate() {
            in_table.push(fields.len());
            if scan.wants(&self.file.column(*leaf).name()) || pair.is_none() && self.location.uses(at) {
                fields.push(cursor(leaf));
            }
        }
        let most = self.batch_rows(groups.clone(), shapes.iter().chain(&fields), scan);
        let (mut first, end) = (self.file.rows(0..groups.start), self.file.rows(0..groups.end));
        loop {
            let rows = most.min(end - first);
            limits::check_records(rows)?;
            let rows = rows as u32;
            let (draft, cells) = scan.threads.join(
                || match (&self.geometry, &mut shapes[..]) {
                    (Some(geometry), cursors) => geometry.read(cursors, rows).map(Some),
                    (None, [lon, lat]) => read_pair(lon, lat, rows).map(Some),
                    _ => Ok(None),
                },
                || scan.threads.map(fields.iter_mut().collect(), |cursor: &mut Cursor| cursor.cells(rows)),
            );
            let mut table = TableBuilder::default();
            for (Cursor { column, .. }, cells) in fields.iter().zip(cells) {
                let index = table.declare(&column.name(), column.field_type());
                *table.cells(index) = cells?;
            }
            let table = table.finish(rows as usize);
            let draft = draft?.map_or_else(|| self.read_plain(&table, |at| in_table[at]), Ok)?;
            let place = Arc::new(move |row| format!("row {}", first + u64::from(row) + 1));
            let layer = Layer { place, edges: self.location.edges(), ..Layer::new("Parquet", draft, table) };
            take(match &self.geometry {
                Some(geometry) => geometry.describe(layer),
                None => layer,
            })?;
            first += u64::from(rows);
            if first == end {
                return Ok(());
            }
        }
    }
}

fn read_pair(lon: &mut Cursor, lat: &mut Cursor, rows: u32) -> Parsed<Draft> {
    let mut positions = vec![[0.0; 2]; rows as usize];
    lon.ordinates(&mut positions, 0)?;
    lat.ordinates(&mut positions, 1)?;
    Ok(Draft::of_points(positions))
}

/// Whether a column's first value is a geometry in text, if it has a value.
fn holds_geometry(column: Column) -> Option<bool> {
    if column.field_type() != Some(FieldType::Text) {
        return Some(false);
    }
    let (mut cursor, mut left) = (Cursor::new(column, column.file.groups()), column.file.rows(column.file.groups()));
    while left > 0 {
        let rows = left.min(PEEK_ROWS);
        if let Some(Value::Text(cell)) = cursor.cells(rows as u32).ok()?.first() {
            return Some(wkt::begins(cell));
        }
        left -= rows;
    }
    None
}
