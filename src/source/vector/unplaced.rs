//! Tables that need no coordinates, to be joined to features.

use std::path::Path;
use std::sync::Arc;

use super::delimited::Delimited;
use super::draft::{Layer, Place};
use super::input::Input;
use super::reader::Reader;
use super::sheet::Header;
use super::{Options, Refusal, xlsx};
use crate::Result;
use crate::source::Table;
use crate::source::guard::guarded;

/// A table, and where its rows are in its file.
pub struct Sheet {
    pub table: Arc<Table>,
    pub place: Place,
}

/// Reads a CSV or Parquet file, or the named or only sheet of a workbook.
pub fn read_sheet(path: &Path, sheet: Option<String>) -> Result<Sheet> {
    guarded(path, || {
        read(path, &Options { layer: sheet, ..Options::default() }).map_err(|refusal| refusal.in_file(path))
    })
}

fn read(path: &Path, options: &Options) -> Result<Sheet, Refusal> {
    let input = Input::open(path)?;
    let Layer { format, mut table, draft, layers, deleted, place, .. } = match input.format() {
        "csv" | "tsv" | "txt" | "tab" => Box::new(Delimited::open(input, options, Header::unplaced)?).whole()?,
        "xlsx" | "xlsm" => xlsx::read(&input.unpacked()?, options, Header::unplaced)?,
        #[cfg(feature = "parquet")]
        "parquet" | "geoparquet" => {
            Box::new(super::parquet::Parquet::open_unplaced(input.unpacked()?, options)?).whole()?
        }
        other => Err(format!("a table cannot be read from `.{other}`; save it as .csv or .xlsx"))?,
    };
    if let (Some(wanted), []) = (&options.layer, &layers[..]) {
        return Err(format!("{format} has no sheets to choose from; remove `#{wanted}`").into());
    }
    if let Some((row, cause)) = draft.damaged.first() {
        return Err(format!("{}: {cause}", place(*row)).into());
    }
    table.retain(|row| !deleted.contains(&(row as u32)));
    if table.is_empty() {
        return Err("it has no rows below its header".into());
    }
    Ok(Sheet { table: Arc::new(table), place })
}
