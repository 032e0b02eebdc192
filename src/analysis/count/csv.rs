//! Counts as CSV.

use std::io::{self, Write};

use super::Counts;
use crate::Error;
use crate::error::InFile;
use crate::source::Value;

impl Counts {
    /// Writes a header and the rows, in UTF-8. Text that a spreadsheet would run as a formula gains a leading `'`.
    pub fn write_csv(&self, mut output: impl Write) -> io::Result<()> {
        write_row(&mut output, &Vec::from_iter(self.columns().map(|column| Value::Text(column.name))))?;
        let mut failure = None;
        let encode = |batch: &_| {
            let mut text = Vec::new();
            self.rows_of(batch, |_, row| write_row(&mut text, row).in_file("a row")).map(|()| text)
        };
        let write =
            |text: Vec<u8>| output.write_all(&text).map_err(|cause| Error::System(failure.insert(cause).to_string()));
        let outcome = self.encode(0, encode, write);
        outcome.map_err(|error| failure.unwrap_or_else(|| io::Error::other(error)))?;
        output.flush()
    }
}

fn write_row(output: &mut impl Write, row: &[Value]) -> io::Result<()> {
    for (index, value) in row.iter().enumerate() {
        match value {
            Value::Text(text) => write_text(output, text)?,
            Value::Null => {}
            // JSON's writer is quick, and gives vast and tiny numbers an exponent.
            Value::Integer(integer) => serde_json::to_writer(&mut *output, integer)?,
            _ => serde_json::to_writer(&mut *output, value)?,
        }
        output.write_all(&[if index + 1 < row.len() { b',' } else { b'\n' }])?;
    }
    Ok(())
}

fn write_text(output: &mut impl Write, text: &str) -> io::Result<()> {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_number = || text.starts_with('-') && Value::parse_number(text).is_some();
    let guard = if is_formula && !is_number() { "'" } else { "" };
    // In many countries a spreadsheet also begins a new cell at a semicolon.
    if text.bytes().any(|byte| b",\";\t\r\n".contains(&byte)) {
        return write!(output, "\"{guard}{}\"", text.replace('"', "\"\""));
    }
    output.write_all(guard.as_bytes())?;
    output.write_all(text.as_bytes())
}
