//! Tables that need no coordinates, to be joined to features.

use std::path::Path;
use std::sync::Arc;

use super::draft::Layer;
use super::input::Input;
use super::sheet::Header;
use super::{Options, Parsed, delimited, xlsx};
use crate::Result;
use crate::error::InFile;
use crate::source::Table;
use crate::source::guard::guarded;

/// A table, and where its rows are in its file.
pub struct Sheet {
    pub table: Arc<Table>,
    /// Words the position of a row.
    pub place: Box<dyn Fn(u32) -> String + Send + Sync>,
}

/// Reads a CSV or Parquet file, or the named or only sheet of a workbook.
pub fn read_sheet(path: &Path, sheet: Option<String>) -> Result<Sheet> {
    guarded(path, || read(path, &Options { layer: sheet, ..Options::default() }).in_file(path))
}

fn read(path: &Path, options: &Options) -> Parsed<Sheet> {
    let mut input = Input::open(path)?;
    let Layer { format, mut table, draft, layers, deleted, place, .. } = match input.format() {
        "csv" | "tsv" | "txt" | "tab" => delimited::read_with(input, options, Header::unplaced),
        "xlsx" | "xlsm" => xlsx::read_with(&input.bytes()?, options, Header::unplaced),
        #[cfg(feature = "parquet")]
        "parquet" | "geoparquet" => super::parquet::read_with(input.bytes()?, options, |_, _| Ok(Default::default())),
        other => Err(format!("a table cannot be read from `.{other}`; save it as .csv or .xlsx")),
    }?;
    if let (Some(wanted), []) = (&options.layer, &layers[..]) {
        return Err(format!("{format} has no sheets to choose from; remove `#{wanted}`"));
    }
    if let Some((row, cause)) = draft.damaged.first() {
        return Err(format!("{}: {cause}", place(*row)));
    }
    table.retain(|row| !deleted.contains(&(row as u32)));
    if table.is_empty() {
        return Err("it has no rows below its header".into());
    }
    Ok(Sheet { table: Arc::new(table), place })
}
