//! `terrella projections`.

use serde_json::json;
use terrella::Result;
use terrella::projection::{CATALOGUE, Entry};

use super::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        if self.json {
            return print(format_args!("{:#}", json!(CATALOGUE)));
        }
        let header = ["NAME", "ALSO", "FAMILY", "KEEPS", "PARAMETERS"].map(String::from);
        let rows: Vec<_> = [header].into_iter().chain(CATALOGUE.iter().map(row)).collect();
        let widths = [0, 1, 2, 3, 4].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        for row in &rows {
            print(
                row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>().trim_end(),
            )?;
        }
        print("\nAll take +R, +lon_0, +x_0, +y_0 and +units. `auto` changes with zoom and place.")
    }
}

fn row(entry: &Entry) -> [String; 5] {
    let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let parameters: Vec<_> =
        entry.parameters.iter().map(|(name, value)| format!("+{name}={}", *value as f32)).collect();
    [
        entry.name.into(),
        entry.aliases.join(", "),
        word(json!(entry.family)),
        word(json!(entry.property)),
        parameters.join(" "),
    ]
}
