//! Turns the projections' WGSL into f64 Rust, so that each formula is written once.

mod rust;

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const SHARED: [&str; 2] = ["shaders/formula.wgsl", "shaders/flatten/shared.wgsl"];
const PROJECTIONS: &str = "shaders/projections";
/// The folder of files that hold no projection.
const HELPERS: &str = "shared/";

/// By their paths within [`PROJECTIONS`], without the extension.
type Sources = BTreeMap<String, String>;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={PROJECTIONS}");
    let mut shared = String::new();
    for path in SHARED {
        println!("cargo::rerun-if-changed={path}");
        shared += &fs::read_to_string(path)?;
    }
    let mut sources = Sources::new();
    for folder in ["", "ellipsoidal/", HELPERS] {
        for entry in fs::read_dir(format!("{PROJECTIONS}/{folder}"))? {
            if let Some(stem) = entry?.file_name().to_string_lossy().strip_suffix(".wgsl") {
                let text = fs::read_to_string(format!("{PROJECTIONS}/{folder}{stem}.wgsl"))?;
                sources.insert(format!("{folder}{stem}"), text);
            }
        }
    }

    let wgsl = in_double_precision(&sources.values().fold(shared, |all, next| all + next));
    let module = naga::front::wgsl::parse_str(&wgsl).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
    let info = naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::FLOAT64)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));

    let mut code = rust::translate(&module, &info);
    for (file, source) in sources.iter().filter(|(file, _)| !file.starts_with(HELPERS)) {
        let name = file.replace('/', "_");
        let constants = format!("{name}_constants");
        let constants = if source.contains(&format!("fn {constants}(")) { &constants } else { "|_| DVec4::ZERO" };
        let files: String = files_needed(file, &sources)
            .iter()
            .map(|file| format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{PROJECTIONS}/{file}.wgsl\")),"))
            .collect();
        writeln!(
            code,
            "pub static {}: Formula =
                Formula {{ name: {name:?}, wgsl: &[{files}], forward: {name}, constants: {constants} }};",
            name.to_uppercase()
        )?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("formulas.rs"), code)?)
}

/// A file, and those whose functions it calls.
fn files_needed<'a>(file: &'a str, sources: &'a Sources) -> Vec<&'a str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let calls: Vec<_> = sources[file].split('(').filter_map(|before| before.rsplit(|c| !is_word(c)).next()).collect();
    let is_called = |source: &str| {
        source.lines().filter_map(|line| line.strip_prefix("fn ")?.split('(').next()).any(|name| calls.contains(&name))
    };
    let called = sources.iter().filter(|(other, source)| *other != file && is_called(source));
    let mut files: Vec<_> = called.flat_map(|(other, _)| files_needed(other, sources)).chain([file]).collect();
    files.sort_unstable();
    files.dedup();
    files
}

/// Rewrites types and literals as f64 before naga sees them, since it would round each literal to f32.
fn in_double_precision(wgsl: &str) -> String {
    // naga cannot fold the root of an f64 constant, and does not try to when a function stands in between.
    let mut rewritten = String::from("fn square_root(x: f64) -> f64 { return sqrt(x); }\n");
    let mut rest = wgsl;
    while let Some(first) = rest.chars().next() {
        let is_number = first.is_ascii_digit();
        let mut previous = first;
        let length = rest.find(|next: char| {
            let in_number = is_number && (next == '.' || (previous == 'e' && next == '-'));
            previous = next;
            !(next.is_ascii_alphanumeric() || next == '_' || in_number)
        });
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()).max(first.len_utf8()));
        rewritten += match token {
            "sqrt" => "square_root",
            "f32" => "f64",
            "vec2f" => "vec2<f64>",
            "vec3f" => "vec3<f64>",
            "vec4f" => "vec4<f64>",
            other => other,
        };
        if is_number && token.contains(['.', 'e']) {
            rewritten += "lf";
        }
        rest = after;
    }
    rewritten
}
