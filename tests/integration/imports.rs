//! Imports point one way: up the table in docs/architecture.md.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| !path.file_stem().unwrap().to_str().unwrap().ends_with("tests"));
    let paths = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The first word of each path from the crate's root, outside comments and tests.
fn imports(source: &str) -> Vec<String> {
    let lines = source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let code = String::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")));
    let word = |path: &str| path.trim().chars().take_while(|letter| letter.is_alphabetic()).collect();
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(word).collect()
}

/// The module of an item that the root exports.
fn home(name: &str) -> &str {
    match name {
        "Center" => "sphere",
        "AdapterChoice" | "Gpu" => "gpu",
        "Color" => "graphic",
        "Mapping" | "Projection" | "View" => "projection",
        "Scene" => "scene",
        "Drawing" | "Renderer" => "render",
        "Map" => "map",
        module => module,
    }
}

#[test]
fn a_module_imports_only_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| `src/`")).skip(2).take_while(|row| !row.is_empty());
    let cells = rows.flat_map(|row| row.split('|').nth(1).unwrap().split(','));
    let order: Vec<_> = cells.map(|name| name.trim_matches([' ', '`', '/'])).collect();

    let folders = fs::read_dir(root.join("src")).unwrap().map(|entry| entry.unwrap().path());
    let mut wrong = Vec::new();
    for folder in folders.filter(|path| path.is_dir()) {
        let place = order.iter().position(|name| folder.ends_with(name));
        let below = &order[place.unwrap_or_else(|| panic!("the table lacks {}", folder.display())) + 1..];
        for file in sources(&folder) {
            let names = imports(&fs::read_to_string(&file).unwrap());
            let names = names.iter().filter(|name| below.contains(&home(name)));
            wrong.extend(names.map(|name| format!("{} imports {name}", file.display())));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
