//! GeoParquet, in WKB or GeoArrow's nested lists, and plain Parquet with columns of coordinates.

use parquet::basic::{LogicalType, Type as Physical};
use parquet::data_type::{ByteArrayType, DoubleType};
use parquet::file::reader::{FileReader, SerializedFileReader};
use rayon::prelude::*;
use serde_json::Value as Json;

use super::angle::{self, Axis};
use super::columns::{self, Location};
use super::draft::{Draft, Layer};
use super::geometry::Kind;
use super::parquet_column::Column;
use super::parquet_pages::CheckedPages;
use super::{Options, Parsed, limits, text, wkb, wkt};
use crate::source::Shape;
use crate::source::table::{Table, TableBuilder, Value};
use crate::sphere::{Edges, Winding};

pub fn read(bytes: Vec<u8>, options: &Options) -> Parsed<Layer> {
    read_with(bytes, options, read_plain)
}

/// `locate` reads the geometry of a file that has only ordinary columns.
pub fn read_with(
    bytes: Vec<u8>,
    options: &Options,
    locate: fn(&Table, &Options) -> Parsed<(Draft, Edges)>,
) -> Parsed<Layer> {
    let budget = limits::expanded_bytes(bytes.len() as u64);
    let file = SerializedFileReader::new(CheckedPages(bytes.into()));
    let file = file.map_err(|error| format!("it is corrupt or cut short ({error}); copy it again"))?;
    let metadata = file.metadata().file_metadata();
    let leaves: Vec<_> =
        (0..metadata.schema_descr().num_columns()).map(|index| Column { file: &file, index, budget }).collect();
    let rows = u32::try_from(metadata.num_rows()).ok().filter(|rows| u64::from(*rows) * leaves.len() as u64 <= budget);
    let rows = rows.ok_or_else(limits::expands_too_far)?;

    let geo = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "geo");
    let geo = geo.and_then(|entry| entry.value.as_deref()).map(serde_json::from_str::<Json>).transpose();
    let geo = geo.map_err(|error| format!("its `geo` metadata is invalid: {error}"))?.unwrap_or_default();
    let geometry = if options.lon.is_none() && options.lat.is_none() { Geometry::find(&geo, &leaves)? } else { None };

    let is_attribute = |column: &&Column| {
        let top = &column.descriptor().path().parts()[0];
        let is_cover = |geometry: &Geometry| geometry.about["covering"]["bbox"]["xmin"][0] == **top;
        geo["columns"][top].is_null() && !geometry.as_ref().is_some_and(is_cover) && column.field_type().is_some()
    };
    let attributes: Vec<_> = leaves.iter().filter(is_attribute).collect();
    let (draft, cells) = rayon::join(
        || geometry.as_ref().map(Geometry::read).transpose(),
        || attributes.par_iter().map(|column| column.cells()).collect::<Vec<_>>(),
    );
    let mut table = TableBuilder::default();
    for (column, cells) in attributes.iter().zip(cells) {
        let index = table.declare(&column.name(), column.field_type());
        *table.cells(index) = cells?;
    }
    let table = table.finish(rows as usize);

    let place = Box::new(|row| format!("row {}", row + 1));
    let (Some(geometry), Some(draft)) = (geometry, draft?) else {
        let (draft, edges) = locate(&table, options)?;
        return Ok(Layer { place, edges, ..Layer::new("Parquet", draft, table) });
    };
    Ok(Layer {
        place,
        crs: geometry.crs_names(&file),
        edges: geometry.edges(),
        winding: (geometry.about["orientation"] == "counterclockwise").then_some(Winding::Anticlockwise),
        ..Layer::new("GeoParquet", draft, table)
    })
}

/// The column of geometries.
struct Geometry<'a> {
    /// One of WKB, or GeoArrow's x, y and perhaps more.
    leaves: Vec<Column<'a>>,
    /// Its entry in the `geo` metadata, or null.
    about: &'a Json,
}

impl<'a> Geometry<'a> {
    /// The column that the metadata names, or else one of Parquet's own geometry types, or else bytes of the usual name.
    fn find(geo: &'a Json, leaves: &[Column<'a>]) -> Parsed<Option<Self>> {
        if let Some(name) = geo["primary_column"].as_str() {
            let leaves: Vec<_> =
                leaves.iter().filter(|leaf| leaf.descriptor().path().parts()[0] == name).copied().collect();
            if leaves.is_empty() {
                return Err(format!("its metadata names a geometry column `{name}` that it lacks; export it again"));
            }
            return Ok(Some(Self { leaves, about: &geo["columns"][name] }));
        }
        let holds_wkb = |leaf: &&Column| match leaf.descriptor().logical_type_ref() {
            Some(LogicalType::Geometry(_) | LogicalType::Geography(_)) => true,
            _ => {
                leaf.descriptor().physical_type() == Physical::BYTE_ARRAY
                    && leaf.field_type().is_none()
                    && columns::is_geometry_name(&leaf.name())
            }
        };
        Ok(leaves.iter().find(holds_wkb).map(|leaf| Self { leaves: vec![*leaf], about: &Json::Null }))
    }

    fn edges(&self) -> Edges {
        let is_geography = matches!(self.leaves[0].descriptor().logical_type_ref(), Some(LogicalType::Geography(_)));
        let is_curved = self.about["edges"].as_str().is_some_and(|edges| edges != "planar");
        if is_geography || is_curved { Edges::Geodesic } else { Edges::Straight }
    }

    fn crs_names(&self, file: &dyn FileReader) -> Vec<String> {
        let typed = match self.leaves[0].descriptor().logical_type_ref() {
            Some(LogicalType::Geometry(geometry)) => geometry.crs.as_deref(),
            Some(LogicalType::Geography(geography)) => geography.crs.as_deref(),
            _ => None,
        };
        let typed = typed.filter(|crs| !crs.is_empty() && *crs != "srid:0").map(|crs| {
            let mut entries = file.metadata().file_metadata().key_value_metadata().into_iter().flatten();
            let stored = entries.find(|entry| crs.strip_prefix("projjson:") == Some(&entry.key));
            let crs = stored.and_then(|entry| entry.value.as_deref()).unwrap_or(crs);
            serde_json::from_str(crs).unwrap_or_else(|_| Json::from(crs.replace("srid:", "EPSG:")))
        });
        let Some(crs) = self.about.get("crs").or(typed.as_ref()).filter(|crs| !crs.is_null()) else {
            return Vec::new();
        };
        let plain = |json: &Json| json.as_str().map_or_else(|| json.to_string(), str::to_owned);
        let id = crs.get("id").or_else(|| crs["ids"].get(0));
        let by_code = id.map(|id| format!("{}:{}", plain(&id["authority"]), plain(&id["code"])));
        by_code.into_iter().chain([plain(crs)]).collect()
    }

    fn read(&self) -> Parsed<Draft> {
        let mut draft = Draft::default();
        match (&self.leaves[..], self.about["encoding"].as_str().and_then(Kind::from_name)) {
            ([x, y, ..], Some(kind)) => read_lists(&mut draft, kind, *x, *y)?,
            ([column], None) if self.about["encoding"].as_str().is_none_or(|encoding| encoding == "WKB") => {
                let mut budget = column.budget;
                column.for_each::<ByteArrayType>(|bytes, _| {
                    let bytes = bytes.map_or(&[][..], |bytes| bytes.data());
                    budget = budget.checked_sub(bytes.len() as u64).ok_or_else(limits::expands_too_far)?;
                    draft.record(|draft| if bytes.is_empty() { Ok(()) } else { wkb::add(draft, bytes).map(drop) })
                })?;
            }
            _ => {
                return Err(format!("its geometry encoding {} is not known; export it as WKB", self.about["encoding"]));
            }
        }
        self.leaves[0].check_rows(draft.records)?;
        Ok(draft)
    }
}

/// Reads GeoArrow's lists of lists. A value's repetition level says how many of its lists carry on from the last.
fn read_lists(draft: &mut Draft, kind: Kind, x: Column, y: Column) -> Parsed<()> {
    let (mut xs, mut values) = (Vec::new(), Vec::new());
    x.for_each::<DoubleType>(|x, _| {
        xs.push(x.copied());
        Ok(())
    })?;
    y.for_each::<DoubleType>(|y, level| {
        values.push((xs.get(values.len()).and_then(|x| Some([(*x)?, *y?])), level));
        Ok(())
    })?;
    let depth = x.descriptor().max_rep_level();
    for row in values.chunk_by(|_, (_, level)| *level > 0) {
        draft.record(|draft| {
            for member in row.chunk_by(|_, (_, level)| kind != Kind::MultiPolygon || *level > 1) {
                let first = draft.parts.len();
                for run in member.chunk_by(|_, (_, level)| *level == depth) {
                    draft.part(Shape::Line, run.iter().filter_map(|(position, _)| *position));
                }
                if kind == Kind::MultiPolygon { Kind::Polygon } else { kind }.finish(draft, first)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Reads the geometry that ordinary columns hold.
fn read_plain(table: &Table, options: &Options) -> Parsed<(Draft, Edges)> {
    let holds_geometry = |column| {
        let first = (0..table.len()).map(|row| table.value(row, column)).find(|value| *value != Value::Null);
        first.map(|value| matches!(value, Value::Text(cell) if wkt::begins(cell)))
    };
    let location = columns::find(&table.names().collect::<Vec<_>>(), holds_geometry, options)?;
    let ordinate = |value: Value, axis| match value {
        Value::Text(cell) if !text::is_missing(cell.trim()) => angle::degrees(cell.trim(), axis).map(Some),
        _ => Ok(value.as_number()),
    };
    let mut draft = Draft::default();
    for row in 0..table.len() {
        let point = |lon, lat| -> Parsed<_> {
            let lon = ordinate(table.value(row, lon), Axis::Longitude)?;
            Ok(lon.zip(ordinate(table.value(row, lat), Axis::Latitude)?).map(<[f64; 2]>::from))
        };
        draft.record(|draft| match location {
            Location::Nowhere => Ok(()),
            Location::Pair(lon, lat) => point(lon, lat).map(|point| draft.part(Shape::Points, point)),
            Location::Flow([from, to]) => {
                let ends = point(from[0], from[1])?.zip(point(to[0], to[1])?);
                draft.part(Shape::Line, ends.into_iter().flat_map(<[_; 2]>::from));
                Ok(())
            }
            Location::Geometry(column) => match table.value(row, column) {
                Value::Text(cell) if !text::is_missing(cell) => match wkt::add(draft, cell)? {
                    Some(srid) if srid != 4326 && options.crs.is_none() => {
                        Err(format!("it is in EPSG:{srid}; say so with --crs"))
                    }
                    _ => Ok(()),
                },
                _ => Ok(()),
            },
        })?;
    }
    Ok((draft, location.edges()))
}
