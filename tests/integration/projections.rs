//! Holds every projection to PROJ's values, which `tests/tables/make.py` records, and to its own inverse.

use terrella::glam::{DVec2, DVec3};
use terrella::projection::CATALOGUE;
use terrella::sphere::RADIUS;
use terrella::{Center, Mapping, Projection};

struct Table {
    text: &'static str,
    projection: Projection,
    metres: f64,
    /// A place, and where PROJ puts it unless it is hidden.
    rows: Vec<(DVec2, Option<DVec2>)>,
}

fn tables() -> Vec<Table> {
    let row = |line: &str| {
        let numbers: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        (DVec2::from_slice(&numbers), Some(DVec2::from_slice(&numbers[2..])).filter(|position| position.is_finite()))
    };
    let table = |block: &'static str| {
        let (header, rows) = block.split_once('\n').unwrap();
        let (text, metres) = header.split_once(" | ").unwrap();
        let projection = text.parse().unwrap_or_else(|error| panic!("{text}: {error}"));
        Table { text, projection, metres: metres.parse().unwrap(), rows: rows.lines().map(row).collect() }
    };
    include_str!("../tables/projections.txt").split("\n\n").skip(1).map(table).collect()
}

fn metres_apart(a: DVec2, b: DVec2) -> f64 {
    let direction = |place: DVec2| {
        let (lon, lat) = (place.x.to_radians(), place.y.to_radians());
        DVec3::new(lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin())
    };
    RADIUS * direction(a).distance(direction(b))
}

fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn every_row_has_a_table_bare_and_with_each_parameter() {
    let tables = tables();
    let mut faults = Vec::new();
    for entry in CATALOGUE {
        let own = || tables.iter().filter(|table| table.projection.entry() == entry);
        if !own().any(|table| table.projection.is_bare()) {
            faults.push(format!("{} has no table", entry.name));
        }
        for (name, _) in entry.parameters {
            if !own().any(|table| table.text.contains(&format!("+{name}="))) {
                faults.push(format!("{} has no table with +{name}", entry.name));
            }
        }
    }
    let is_thin = |table: &&Table| table.rows.iter().filter(|row| row.1.is_some()).count() < 5;
    faults.extend(tables.iter().filter(is_thin).map(|table| format!("{} shows too few places", table.text)));
    assert_none(&faults);
}

#[test]
fn positions_are_those_of_proj() {
    let mut faults = Vec::new();
    for table in tables() {
        let mapping = Mapping::in_metres(&table.projection, Center::default());
        for &(place, expected) in &table.rows {
            match (mapping.project(place), expected) {
                (None, None) => {}
                (Some(found), Some(expected)) if found.distance(expected) <= table.metres => {}
                (found, _) => faults.push(format!("{} puts {place} at {found:?}, not {expected:?}", table.text)),
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn the_inverse_finds_each_place_again() {
    let mut faults = Vec::new();
    for table in tables() {
        for center in [Center::default(), Center { lon: -71.0, lat: 38.0, roll: 112.0 }] {
            let mapping = Mapping::in_metres(&table.projection, center);
            // Where a pole is a line, the scale across it may be zero, so that no inverse can be sharp there.
            for &(place, _) in table.rows.iter().filter(|(place, _)| place.y.abs() < 90.0) {
                let Some(position) = mapping.project(place) else { continue };
                let found = mapping.unproject(position);
                if !found.is_some_and(|found| metres_apart(found, place) < 0.05) {
                    faults.push(format!("{} at {center:?} takes {place} back to {found:?}", table.text));
                }
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn a_projection_prints_as_text_that_parses_to_itself() {
    for table in tables() {
        assert_eq!(table.projection.to_string().parse::<Projection>().unwrap(), table.projection, "{}", table.text);
    }
}
