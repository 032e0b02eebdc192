//! GeoPackage: each table of features in the SQLite file is a layer.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use tempfile::TempPath;

use super::draft::{Draft, Layer};
use super::input::Input;
use super::reader::{Chunk, Reader, Scan, Schema, Take};
use super::{Options, Parsed, choose_layer, limits, wkb};
use crate::source::sqlite;
use crate::source::{FieldType, TableBuilder, Value};

const EMPTY_FLAG: u8 = 1 << 4;
/// Turns a rowid into an unsigned number of the same order, and back.
const SIGN: u64 = 1 << 63;

pub struct GeoPackage {
    path: PathBuf,
    /// Deletes the file, if it is a copy.
    copy: Option<TempPath>,
    bytes: u64,
    layers: Vec<String>,
    table: FeatureTable,
    fields: Vec<(String, Option<FieldType>)>,
    crs: Vec<String>,
    /// Whether its rows have rowids, as those of a view do not.
    has_rowids: bool,
}

impl GeoPackage {
    pub fn open(input: &Input, options: &Options) -> Parsed<Self> {
        let (path, copy) = input.local_file()?;
        let bytes = std::fs::metadata(&path).map_err(|error| error.to_string())?.len();
        let database = open(&path, bytes)?;
        let mut tables = feature_tables(&database).map_err(|error| match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::Unknown) => "it has no table of features".into(),
            _ => corrupt(error),
        })?;
        let layers: Vec<_> = tables.iter().map(|table| table.name.clone()).collect();
        let table = tables.swap_remove(choose_layer(&layers, options)?);
        let mut columns = attribute_columns(&database, &table.name).map_err(|error| table.blame(corrupt(error)))?;
        columns.retain(|(name, kind)| !name.eq_ignore_ascii_case(&table.geometry_column) && !kind.starts_with("BLOB"));
        let fields = columns.into_iter().map(|(name, declared)| (name, field_type(&declared))).collect();
        let crs = crs_names(&database, table.srs_id).map_err(corrupt)?;
        let query = "SELECT count(*) FROM pragma_table_list(?) WHERE type = 'table' AND NOT wr";
        let has_rowids = database.query_row(query, [&table.name], |row| row.get(0)).map_err(corrupt)?;
        Ok(Self { path, copy, bytes, layers, table, fields, crs, has_rowids })
    }

    /// The first rowid of each chunk but the first, and the rows before it.
    fn cuts(&self, database: &Connection, bytes: u64) -> rusqlite::Result<Vec<(u64, u64)>> {
        let table = quoted(&self.table.name);
        let rows: i64 = database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0))?;
        let step = (rows as u64).div_ceil(self.bytes.div_ceil(bytes)).max(1);
        let query = format!("SELECT _rowid_ FROM {table} WHERE _rowid_ >= ? ORDER BY _rowid_ LIMIT 1 OFFSET {step}");
        let (mut query, mut cuts, mut last) = (database.prepare(&query)?, Vec::new(), i64::MIN);
        while let Some(next) = query.query_row([last], |row| row.get(0)).optional()?.filter(|next| *next > last) {
            last = next;
            cuts.push((last as u64 ^ SIGN, (cuts.len() as u64 + 1) * step));
        }
        Ok(cuts)
    }

    fn query(&self, chunk: &Chunk, fields: &[&(String, Option<FieldType>)]) -> String {
        let table = quoted(&self.table.name);
        let selected: String = fields.iter().map(|(name, _)| format!(", {}", quoted(name))).collect();
        let rows = match (chunk.start, chunk.end) {
            (_, 0) => "LIMIT 0".into(),
            _ if !self.has_rowids => String::new(),
            (0, u64::MAX) => "ORDER BY _rowid_".into(),
            (start, end) => {
                let [first, last] = [start, end - u64::from(end < u64::MAX)].map(|bound| (bound ^ SIGN) as i64);
                format!("WHERE _rowid_ BETWEEN {first} AND {last} ORDER BY _rowid_")
            }
        };
        format!("SELECT {table}.{}{selected} FROM {table} {rows}", quoted(&self.table.geometry_column))
    }

    fn read(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let database = open(&self.path, self.bytes)?;
        let fields: Vec<_> = self.fields.iter().filter(|(name, _)| scan.wants(name)).collect();
        let mut query = database.prepare(&self.query(chunk, &fields)).map_err(corrupt)?;
        let mut rows = query.query([]).map_err(corrupt)?;
        // A view can yield rows without end.
        let (mut budget, mut before, mut has_more) = (limits::expanded_bytes(self.bytes), chunk.before, true);
        while has_more {
            let (mut draft, mut table, mut bytes) = (Draft::default(), TableBuilder::default(), 0);
            fields.iter().for_each(|(name, kind)| _ = table.declare(name, *kind));
            while has_more && !scan.is_full(draft.records, bytes) {
                let after = |error| format!("after row {}: {}", before + u64::from(draft.records), corrupt(error));
                match rows.next().map_err(after)? {
                    Some(row) => bytes += add_row(&mut draft, &mut table, row, &fields)?,
                    None => has_more = false,
                }
                if bytes > budget {
                    return Err(limits::expands_too_far());
                }
            }
            let (records, place) = (draft.records, Arc::new(move |row| format!("row {}", before + u64::from(row) + 1)));
            let layer = Layer::new("GeoPackage", draft, table.finish(records as usize));
            take(Layer { layers: self.layers.clone(), crs: self.crs.clone(), place, ..layer })?;
            (budget, before) = (budget - bytes, before + u64::from(records));
        }
        Ok(())
    }
}

impl Reader for GeoPackage {
    fn schema(&self) -> Schema {
        Schema::Declared
    }

    fn chunks(&self, bytes: u64) -> Parsed<Vec<Chunk>> {
        // Each process that read a chunk of a copy would make its own copy.
        if !self.has_rowids || self.copy.is_some() || bytes >= self.bytes {
            return Ok(vec![Chunk::ALL]);
        }
        let cuts = self.cuts(&open(&self.path, self.bytes)?, bytes);
        cuts.map(Chunk::between).map_err(|error| self.table.blame(corrupt(error)))
    }

    fn scan(&self, chunk: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        self.read(chunk, scan, take).map_err(|cause| self.table.blame(cause))
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn corrupt(error: rusqlite::Error) -> String {
    format!("it is not a sound GeoPackage ({}); copy or export it again", sqlite::cause(&error))
}

/// Opens the file without leaving SQLite's companion files beside it, unless an editor has changes pending there.
fn open(path: &Path, bytes: u64) -> Parsed<Connection> {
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
    let mut database = Connection::open_with_flags(uri, flags).map_err(corrupt)?;
    sqlite::limit_work(&mut database, bytes).map_err(corrupt)?;
    Ok(database)
}

struct FeatureTable {
    name: String,
    geometry_column: String,
    srs_id: i64,
}

impl FeatureTable {
    fn blame(&self, cause: String) -> String {
        format!("table `{}`: {cause}", self.name)
    }
}

fn feature_tables(database: &Connection) -> rusqlite::Result<Vec<FeatureTable>> {
    let mut query =
        database.prepare("SELECT table_name, column_name, srs_id FROM gpkg_geometry_columns ORDER BY rowid")?;
    query
        .query_map([], |row| Ok(FeatureTable { name: row.get(0)?, geometry_column: row.get(1)?, srs_id: row.get(2)? }))?
        .collect()
}

fn crs_names(database: &Connection, srs_id: i64) -> rusqlite::Result<Vec<String>> {
    // The specification keeps 0 and -1 for undefined systems, and GDAL 99999.
    if matches!(srs_id, -1 | 0) {
        return Ok(Vec::new());
    }
    let query = "SELECT organization, organization_coordsys_id, definition FROM gpkg_spatial_ref_sys WHERE srs_id = ?";
    let row = database.query_row(query, [srs_id], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?))).optional()?;
    let (organization, code, definition): (String, i64, String) = match row {
        Some(row) => row,
        None => return Ok(vec![format!("srs_id {srs_id}")]),
    };
    if definition.contains("Undefined SRS") {
        return Ok(Vec::new());
    }
    let by_code = (!organization.eq_ignore_ascii_case("NONE")).then(|| format!("{organization}:{code}"));
    Ok(by_code.into_iter().chain([definition]).collect())
}

/// Adds a row of a geometry and these fields, and gives its size.
fn add_row(
    draft: &mut Draft,
    table: &mut TableBuilder,
    row: &rusqlite::Row,
    fields: &[&(String, Option<FieldType>)],
) -> Parsed<u64> {
    let mut size = 16 * (fields.len() + 4);
    for (column, (_, kind)) in fields.iter().enumerate() {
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
    draft.record(|draft| match geometry.map_err(|_| "the geometry is not binary")? {
        Some(blob) => add_geometry(draft, blob),
        None => Ok(()),
    })?;
    Ok(size as u64)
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
