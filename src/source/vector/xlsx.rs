//! Excel workbooks. Each sheet that has coordinates is a layer.

use std::fmt::Write;
use std::io::BufReader;

use calamine::{DataRef, Reader, Xlsx};

use super::draft::Layer;
use super::input::Archive;
use super::sheet::{FindHeader, HEAD_ROWS};
use super::sheet_records::Gathered;
use super::sheet_rows::{BATCH_BYTES, Rows};
use super::{Options, Parsed, Refusal, choose_layer, limits};
use crate::storage::bytes::{ByteSource, Span};

/// The most that Excel allows.
const COLUMNS: usize = 16_384;

pub fn read(source: &ByteSource, options: &Options, find: FindHeader) -> Result<Layer, Refusal> {
    Archive::open(source)?;
    let xlsx = Xlsx::new(source.reader(0..u64::MAX)).map_err(corrupt)?;
    let mut book = Book { xlsx, budget: limits::expanded_bytes(source.len()) };
    let (mut layers, mut headers, mut failure) = (Vec::new(), Vec::new(), None);
    let sheets = book.xlsx.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let head = book.rows(&name, |rows| rows.len() > HEAD_ROWS, 1)?.pop().unwrap_or_default();
        match find(&head, options) {
            Ok(header) => {
                layers.push(name);
                headers.push(header);
            }
            Err((_, cause)) if options.layer.as_ref() == Some(&name) => return Err(cause.at(format!("sheet `{name}`"))),
            Err((_, cause)) => _ = failure.get_or_insert(cause.at(format!("sheet `{name}`"))),
        }
    }
    if let (Some(failure), []) = (failure, &layers[..]) {
        return Err(failure);
    }
    let chosen = choose_layer(&layers, options)?;
    let batches = book.rows(&layers[chosen], |rows| rows.bytes() > BATCH_BYTES, usize::MAX)?;
    let all = Gathered::all(&headers[chosen], batches.into_iter().map(Ok), Ok)?;
    let layer = all.into_layer("XLSX", &headers[chosen], None, |row| format!("row {row}"));
    Ok(Layer { layers, ..layer })
}

fn corrupt(error: calamine::XlsxError) -> String {
    format!("it is not a sound workbook ({error}); save it again")
}

struct Book {
    xlsx: Xlsx<BufReader<Span>>,
    /// The bytes of cells that may yet be made: each of a million cells can name one long shared string.
    budget: u64,
}

impl Book {
    /// The first `most` batches of a sheet's rows, as text. Every row is as wide as the widest so far.
    fn rows(&mut self, sheet: &str, is_full: impl Fn(&Rows) -> bool, most: usize) -> Parsed<Vec<Rows>> {
        let mut reader = self.xlsx.worksheet_cells_reader(sheet).map_err(corrupt)?;
        let (mut batches, mut rows) = (Vec::new(), Rows::default());
        let (mut cells, mut current) = (Vec::<String>::new(), 0u32);
        loop {
            let next =
                reader.next_cell().map_err(|error| format!("after row {current} of `{sheet}`: {}", corrupt(error)))?;
            if next.as_ref().is_none_or(|cell| cell.get_position().0 != current) {
                let before = rows.bytes();
                rows.push(cells.iter().map(String::as_str), current.saturating_add(1))?;
                self.budget =
                    self.budget.checked_sub((rows.bytes() - before) as u64).ok_or_else(limits::expands_too_far)?;
                cells.iter_mut().for_each(String::clear);
                if next.is_none() || is_full(&rows) {
                    batches.push(std::mem::take(&mut rows));
                }
            }
            let Some(cell) = next.filter(|_| batches.len() < most) else { return Ok(batches) };
            let column = cell.get_position().1 as usize;
            current = cell.get_position().0;
            if *cell.get_value() != DataRef::Empty && column < COLUMNS {
                cells.resize(cells.len().max(column + 1), String::new());
                write_cell(&mut cells[column], cell.get_value());
            }
        }
    }
}

fn write_cell(text: &mut String, value: &DataRef) {
    _ = match value {
        DataRef::Int(integer) => write!(text, "{integer}"),
        DataRef::Float(number) => write!(text, "{number}"),
        DataRef::Bool(boolean) => write!(text, "{boolean}"),
        DataRef::SharedString(string) => text.write_str(string),
        DataRef::String(string) | DataRef::DateTimeIso(string) | DataRef::DurationIso(string) => text.write_str(string),
        DataRef::DateTime(time) if time.is_duration() => write!(text, "{}", time.as_f64()),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => write!(text, "{year:04}-{month:02}-{day:02}"),
            (.., hour, minute, second, _) if time.as_f64() < 1.0 => write!(text, "{hour:02}:{minute:02}:{second:02}"),
            (year, month, day, hour, minute, second, _) => {
                write!(text, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(_) | DataRef::Empty => Ok(()),
    };
}
