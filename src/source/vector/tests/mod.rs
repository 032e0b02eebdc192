//! The readers against files that GDAL and others wrote, against small files of known content, and against damage.

mod damage;
mod formats;
mod geometries;
mod json;
mod projected;
mod shapefiles;
mod sheets;
mod streams;
mod xml;

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use super::input::Input;
use super::{Options, Parsed, Vector, read_input};
use crate::source::Shape;

fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/vector").join(name)
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap()
}

/// Reads `bytes` as the file `name`, with no net for panics.
fn try_read(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Parsed<Vector> {
    let input = Input::new(Path::new(name), bytes.as_ref().to_vec().into(), false)?;
    read_input(input, options).map_err(|refusal| refusal.cause)
}

#[track_caller]
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Vector {
    try_read(name, bytes, &Options::default()).unwrap()
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, words: &[&str]) {
    let message = try_read(name, bytes, &Options::default()).unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} are not all in: {message}");
}

fn skipping() -> Options {
    Options { skip_bad: true, ..Options::default() }
}

fn layer(name: &str) -> Options {
    Options { layer: Some(name.into()), ..Options::default() }
}

fn in_crs(name: &str) -> Options {
    Options { crs: Some(name.into()), ..Options::default() }
}

type Run = (u32, Shape, Vec<[f64; 2]>);

fn runs(vector: &Vector) -> Vec<Run> {
    let features = &vector.features;
    features
        .parts
        .iter()
        .map(|part| (part.feature, part.shape, features.coordinates[part.range.clone()].to_vec()))
        .collect()
}

/// A column's values as JSON.
#[track_caller]
fn column(vector: &Vector, name: &str) -> String {
    let table = &vector.features.table;
    let column = table.column(name).unwrap();
    serde_json::to_string(&(0..table.len()).map(|row| table.value(row, column)).collect::<Vec<_>>()).unwrap()
}

fn zipped(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn unzipped(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let archive = super::input::Archive::open(&bytes.to_vec().into()).unwrap();
    let files = archive.names().iter().filter(|name| !name.is_empty() && !name.ends_with('/'));
    files.map(|name| (name.clone(), archive.member(name).unwrap().bytes().unwrap())).collect()
}
