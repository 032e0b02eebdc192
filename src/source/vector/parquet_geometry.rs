//! GeoParquet's column of geometries, in WKB or GeoArrow's nested lists.

use parquet::basic::{LogicalType, Type as Physical};
use parquet::data_type::{ByteArrayType, DoubleType};
use serde_json::Value as Json;

use super::draft::{Draft, Layer};
use super::geometry::Kind;
use super::parquet_column::{Column, File};
use super::parquet_cursor::Cursor;
use super::{Parsed, columns, limits, wkb};
use crate::source::Shape;
use crate::sphere::{Edges, Winding};

pub struct Geometry {
    /// One of WKB, or GeoArrow's x, y and perhaps more.
    pub leaves: Vec<usize>,
    /// Its entry in the `geo` metadata, or null.
    about: Json,
    is_geography: bool,
    crs: Vec<String>,
}

impl Geometry {
    /// The column that the metadata names, or else one of Parquet's own geometry types, or else bytes of the usual name.
    pub fn find(geo: &Json, file: &File) -> Parsed<Option<Self>> {
        if let Some(name) = geo["primary_column"].as_str() {
            let leaves: Vec<_> = file.columns().filter(|leaf| leaf.descriptor().path().parts()[0] == name).collect();
            if leaves.is_empty() {
                return Err(format!("its metadata names a geometry column `{name}` that it lacks; export it again"));
            }
            return Ok(Some(Self::new(&leaves, geo["columns"][name].clone())));
        }
        let holds_wkb = |leaf: &Column| match leaf.descriptor().logical_type_ref() {
            Some(LogicalType::Geometry(_) | LogicalType::Geography(_)) => true,
            _ => {
                leaf.descriptor().physical_type() == Physical::BYTE_ARRAY
                    && leaf.field_type().is_none()
                    && columns::is_geometry_name(&leaf.name())
            }
        };
        Ok(file.columns().find(holds_wkb).map(|leaf| Self::new(&[leaf], Json::Null)))
    }

    fn new(leaves: &[Column], about: Json) -> Self {
        let is_geography = matches!(leaves[0].descriptor().logical_type_ref(), Some(LogicalType::Geography(_)));
        Self {
            leaves: leaves.iter().map(|leaf| leaf.index).collect(),
            crs: crs_names(leaves[0], &about),
            about,
            is_geography,
        }
    }

    /// Whether this column only holds the geometries' bounds.
    pub fn is_covered_by(&self, column: &str) -> bool {
        self.about["covering"]["bbox"]["xmin"][0] == *column
    }

    /// Adds what the metadata says.
    pub fn describe(&self, layer: Layer) -> Layer {
        let is_curved = self.about["edges"].as_str().is_some_and(|edges| edges != "planar");
        Layer {
            format: "GeoParquet",
            crs: self.crs.clone(),
            edges: if self.is_geography || is_curved { Edges::Geodesic } else { Edges::Straight },
            winding: (self.about["orientation"] == "counterclockwise").then_some(Winding::Anticlockwise),
            ..layer
        }
    }

    /// Reads the next rows, through a cursor on each leaf.
    pub fn read(&self, cursors: &mut [Cursor], rows: u32) -> Parsed<Draft> {
        let mut draft = Draft::default();
        match (cursors, self.about["encoding"].as_str().and_then(Kind::from_name)) {
            ([x, y, ..], Some(kind)) => read_lists(&mut draft, kind, [x, y], rows)?,
            ([cursor], None) if self.about["encoding"].as_str().is_none_or(|encoding| encoding == "WKB") => {
                let mut budget = cursor.column.file.budget;
                cursor.for_each::<ByteArrayType>(rows, |bytes, _| {
                    let bytes = bytes.map_or(&[][..], |bytes| bytes.data());
                    budget = budget.checked_sub(bytes.len() as u64).ok_or_else(limits::expands_too_far)?;
                    draft.record(|draft| if bytes.is_empty() { Ok(()) } else { wkb::add(draft, bytes).map(drop) })
                })?;
            }
            _ => {
                return Err(format!("its geometry encoding {} is not known; export it as WKB", self.about["encoding"]));
            }
        }
        if draft.records != rows {
            return Err(format!(
                "its geometry column has {} values in {rows} rows; export the file again",
                draft.records
            ));
        }
        Ok(draft)
    }
}

fn crs_names(leaf: Column, about: &Json) -> Vec<String> {
    let typed = match leaf.descriptor().logical_type_ref() {
        Some(LogicalType::Geometry(geometry)) => geometry.crs.as_deref(),
        Some(LogicalType::Geography(geography)) => geography.crs.as_deref(),
        _ => None,
    };
    let typed = typed.filter(|crs| !crs.is_empty() && *crs != "srid:0").map(|crs| {
        let crs = crs.strip_prefix("projjson:").and_then(|key| leaf.file.entry(key)).unwrap_or(crs);
        serde_json::from_str(crs).unwrap_or_else(|_| Json::from(crs.replace("srid:", "EPSG:")))
    });
    let Some(crs) = about.get("crs").or(typed.as_ref()).filter(|crs| !crs.is_null()) else {
        return Vec::new();
    };
    let plain = |json: &Json| json.as_str().map_or_else(|| json.to_string(), str::to_owned);
    let id = crs.get("id").or_else(|| crs["ids"].get(0));
    let by_code = id.map(|id| format!("{}:{}", plain(&id["authority"]), plain(&id["code"])));
    by_code.into_iter().chain([plain(crs)]).collect()
}

/// Reads GeoArrow's lists of lists. A value's repetition level says how many of its lists carry on from the last.
fn read_lists(draft: &mut Draft, kind: Kind, [x, y]: [&mut Cursor; 2], rows: u32) -> Parsed<()> {
    let (mut xs, mut values) = (Vec::new(), Vec::new());
    x.for_each::<DoubleType>(rows, |x, _| {
        xs.push(x.copied());
        Ok(())
    })?;
    y.for_each::<DoubleType>(rows, |y, level| {
        values.push((xs.get(values.len()).and_then(|x| Some([(*x)?, *y?])), level));
        Ok(())
    })?;
    let depth = x.column.descriptor().max_rep_level();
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
