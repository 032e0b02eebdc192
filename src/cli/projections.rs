//! `terrella projections`.

use std::path::{Path, PathBuf};

use glam::UVec2;
use image::{RgbaImage, imageops};
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};
use serde_json::json;
use terrella::export::{Still, StillOptions};
use terrella::projection::{CATALOGUE, Entry};
use terrella::scene::Graticule;
use terrella::{AdapterChoice, Center, Result, Scene, View};

use super::print;
use super::scene_arguments::start;

const SHEET_COLUMNS: u32 = 8;
const CELL: UVec2 = UVec2::new(256, 160);
/// As a share of a cell's height.
const CELL_MARGIN: f64 = 0.05;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Draw them all on one sheet, eight to a row in the order of the list: .png, .jpg, .webp or .tif
    #[arg(long, short, value_name = "FILE", conflicts_with = "json")]
    output: Option<PathBuf>,
    /// From 1 to 100, for JPEG and WebP
    #[arg(long, requires = "output", value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
}

impl Arguments {
    pub fn run(self, adapter: &AdapterChoice) -> Result<()> {
        match &self.output {
            Some(path) => contact_sheet(path, self.quality, adapter),
            None if self.json => print(format_args!("{:#}", json!(CATALOGUE))),
            None => list(),
        }
    }
}

fn list() -> Result<()> {
    let header = ["NAME", "ALSO", "FAMILY", "KEEPS", "ON", "PARAMETERS"].map(String::from);
    let rows: Vec<_> = [header].into_iter().chain(CATALOGUE.iter().map(row)).collect();
    let widths = [0, 1, 2, 3, 4, 5].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    for row in &rows {
        print(row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>().trim_end())?;
    }
    print("\nAll take +R, +lon_0, +x_0, +y_0 and +units. `auto` changes with zoom and place.")?;
    print("EPSG:n, ESRI:n, +proj=utm and +proj=longlat stand for these with parameters.")
}

fn row(entry: &Entry) -> [String; 6] {
    let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    [
        entry.name.into(),
        entry.aliases.join(", "),
        word(json!(entry.family)),
        word(json!(entry.property)),
        if entry.is_ellipsoidal() { "ellipsoid" } else { "sphere" }.into(),
        entry.defaults(),
    ]
}

fn contact_sheet(path: &Path, quality: Option<u8>, adapter: &AdapterChoice) -> Result<()> {
    Still::check(path)?;
    let mut scene = Scene::of(["builtin:land"])?;
    scene.setting.graticule = Some(Graticule::Every(30.0));
    let (map, mut renderer) = start(&scene, adapter)?;
    let drawing = map.drawing();
    let count = CATALOGUE.len() as u32;
    let size = CELL * UVec2::new(SHEET_COLUMNS, count.div_ceil(SHEET_COLUMNS));
    let mut still = Still::create(path, size, &StillOptions { opaque: true, quality, ..Default::default() })?;
    let mut sheet = None;
    let progress = ProgressBar::new(count.into()).with_finish(ProgressFinish::AndClear);
    for (index, entry) in (0..).zip(CATALOGUE).progress_with(progress) {
        let view = View::zoomed(&entry.into(), Center::default(), 1.0, CELL, CELL_MARGIN);
        let cell = renderer.pixels(&drawing, &view)?;
        // A cell's corner is background, which the spare cells take too.
        let sheet = sheet.get_or_insert_with(|| RgbaImage::from_pixel(size.x, size.y, cell[(0, 0)]));
        let corner = CELL * UVec2::new(index % SHEET_COLUMNS, index / SHEET_COLUMNS);
        imageops::replace(sheet, &cell, corner.x.into(), corner.y.into());
    }
    still.write_rows(&sheet.unwrap_or_default())?;
    still.finish()
}
