//! GeoPackage: each table of features in the SQLite file is a layer.

use std::fmt::Write;
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::draft::{Draft, Layer};
use super::{Options, Parsed, choose_layer, limits, wkb};
use crate::source::sqlite;
use crate::source::table::{FieldType, TableBuilder, Value};

const EMPTY_FLAG: u8 = 1 << 4;

pub fn read(path: &Path, options: &Options) -> Parsed<Layer> {
    let size = std::fs::metadata(path).map_err(|error| error.to_string())?.len();
    let mut database = open(path)?;
    sqlite::limit_work(&mut database, size).map_err(corrupt)?;
    let tables = feature_tables(&database).map_err(|error| match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::Unknown) => "it has no table of features".into(),
        _ => corrupt(error),
    })?;
    let layers: Vec<_> = tables.iter().map(|table| table.name.clone()).collect();
    let chosen = &tables[choose_layer(&layers, options)?];
    let layer = read_table(&database, chosen, size).map_err(|cause| format!("table `{}`: {cause}", chosen.name))?;
    Ok(Layer { layers, crs: crs_names(&database, chosen.srs_id).map_err(corrupt)?, ..layer })
}

fn corrupt(error: rusqlite::Error) -> String {
    format!("it is not a sound GeoPackage ({}); copy or export it again", sqlite::cause(&error))
}

/// Opens the file without leaving SQLite's companion files beside it, unless an editor has changes pending there.
fn open(path: &Path) -> Parsed<Connection> {
    let path = std::path::absolute(path).map_err(|error| error.to_string())?;
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_encoded_bytes() {
        _ = write!(uri, "%{byte:02X}");
    }
    let mut log = path.into_os_string();
    log.push("-wal");
    if !Path::new(&log).exists() {
        uri += "?immutable=1";
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(uri, flags).map_err(corrupt)
}

struct FeatureTable {
    name: String,
    geometry_column: String,
    srs_id: i64,
}

fn feature_tables(database: &Connection) -> rusqlite::Result<Vec<FeatureTable>> {
    let mut query =
        database.prepare("SELECT table_name, column_name, srs_id FROM gpkg_geometry_columns ORDER BY rowid")?;
    query
        .query_map([], |row| Ok(FeatureTable { name: row.get(0)?, geometry_column: row.get(1)?, srs_id: row.get(2)? }))?
        .collect()
}

fn crs_names(database: &Connection, srs_id: i64) -> rusqlite::Result<Vec<String>> {
    let query = "SELECT organization, organization_coordsys_id, definition FROM gpkg_spatial_ref_sys WHERE srs_id = ?";
    let row = database.query_row(query, [srs_id], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?))).optional()?;
    // The specification keeps 0 and -1 for undefined systems, and GDAL 99999.
    let (organization, code, definition): (String, i64, String) = match row {
        _ if matches!(srs_id, -1 | 0) => return Ok(Vec::new()),
        Some(row) => row,
        None => return Ok(vec![format!("srs_id {srs_id}")]),
    };
    if definition.contains("Undefined SRS") {
        return Ok(Vec::new());
    }
    let by_code = (!organization.eq_ignore_ascii_case("NONE")).then(|| format!("{organization}:{code}"));
    Ok(by_code.into_iter().chain([definition]).collect())
}

fn read_table(database: &Connection, source: &FeatureTable, file_bytes: u64) -> Parsed<Layer> {
    let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let mut table = TableBuilder::default();
    let (mut selected, mut kinds) =
        (format!("{}.{}", quoted(&source.name), quoted(&source.geometry_column)), Vec::new());
    for (name, declared) in attribute_columns(database, &source.name).map_err(corrupt)? {
        if !name.eq_ignore_ascii_case(&source.geometry_column) && !declared.starts_with("BLOB") {
            selected = format!("{selected}, {}", quoted(&name));
            kinds.push(field_type(&declared));
            table.declare(&name, field_type(&declared));
        }
    }

    let mut query = database.prepare(&format!("SELECT {selected} FROM {}", quoted(&source.name))).map_err(corrupt)?;
    let mut rows = query.query([]).map_err(corrupt)?;
    let mut draft = Draft::default();
    // A view can yield rows without end.
    let mut budget = limits::expanded_bytes(file_bytes);
    while let Some(row) = rows.next().map_err(|error| format!("after row {}: {}", draft.records, corrupt(error)))? {
        let mut size = 16 * (kinds.len() + 4);
        for (column, kind) in kinds.iter().enumerate() {
            let text;
            let value = match row.get_ref(column + 1).map_err(corrupt)? {
                ValueRef::Integer(integer) if *kind == Some(FieldType::Boolean) => Value::Boolean(integer != 0),
                ValueRef::Integer(integer) => Value::Integer(integer),
                ValueRef::Real(number) => Value::Number(number),
                ValueRef::Text(bytes) => {
                    text = super::text::decode(bytes);
                    size += bytes.len();
                    Value::Text(&text)
                }
                ValueRef::Null | ValueRef::Blob(_) => Value::Null,
            };
            table.cells(column).set(draft.records, value);
        }
        let geometry = row.get_ref(0).map_err(corrupt)?.as_blob_or_null();
        size += geometry.as_ref().map_or(0, |blob| blob.map_or(0, <[u8]>::len));
        budget = budget.checked_sub(size as u64).ok_or_else(limits::expands_too_far)?;
        draft.record(|draft| match geometry.map_err(|_| "the geometry is not binary")? {
            Some(blob) => add_geometry(draft, blob),
            None => Ok(()),
        })?;
    }
    let table = table.finish(draft.records as usize);
    Ok(Layer { place: Box::new(|row| format!("row {}", row + 1)), ..Layer::new("GeoPackage", draft, table) })
}

/// The name and declared type of each column but the key that numbers the features.
fn attribute_columns(database: &Connection, table: &str) -> rusqlite::Result<Vec<(String, String)>> {
    let query = "SELECT name, upper(type) FROM pragma_table_info(?) WHERE NOT (pk AND upper(type) = 'INTEGER')";
    database.prepare(query)?.query_map([table], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
}

fn field_type(declared: &str) -> Option<FieldType> {
    Some(match declared {
        "BOOLEAN" => FieldType::Boolean,
        "TINYINT" | "SMALLINT" | "MEDIUMINT" | "INT" | "INTEGER" => FieldType::Integer,
        "FLOAT" | "DOUBLE" | "REAL" => FieldType::Number,
        "DATE" => FieldType::Date,
        "DATETIME" => FieldType::DateTime,
        _ if declared.starts_with("TEXT") => FieldType::Text,
        _ => return None,
    })
}

/// A geometry is a header of eight bytes, an envelope whose size the flags give, and WKB.
fn add_geometry(draft: &mut Draft, blob: &[u8]) -> Parsed<()> {
    let [b'G', b'P', _, flags, _, _, _, _, rest @ ..] = blob else {
        return Err("the geometry has no GeoPackage header".into());
    };
    if flags & EMPTY_FLAG != 0 {
        return Ok(());
    }
    let envelope = [0, 32, 48, 48, 64].get(usize::from(flags >> 1 & 7));
    wkb::add(draft, envelope.and_then(|bytes| rest.get(*bytes..)).ok_or("the geometry's header is corrupt")?).map(drop)
}
