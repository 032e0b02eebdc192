//! Holds every projection to PROJ's values, which `tests/tables/make.py` records, and to its own inverse.

use std::collections::BTreeSet;

use terrella::glam::{DMat2, DVec2, DVec3};
use terrella::projection::{CATALOGUE, Entry, Extent, Frame, Property};
use terrella::sphere::RADIUS;
use terrella::{Center, Mapping, Projection, View};

struct Table {
    text: &'static str,
    projection: Projection,
    metres: f64,
    /// A place, and where PROJ puts it unless it is hidden.
    rows: Vec<(DVec2, Option<DVec2>)>,
}

fn tables() -> Vec<Table> {
    read(include_str!("../tables/projections.txt"))
}

fn read(file: &'static str) -> Vec<Table> {
    let row = |line: &str| {
        let numbers: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        (DVec2::from_slice(&numbers), Some(DVec2::from_slice(&numbers[2..])).filter(|position| position.is_finite()))
    };
    let table = |block: &'static str| {
        let (header, rows) = block.split_once('\n').unwrap();
        let (text, metres) = header.rsplit_once(" | ").unwrap();
        let projection = text.split('@').next().unwrap().parse().unwrap_or_else(|error| panic!("{text}: {error}"));
        Table { text, projection, metres: metres.parse().unwrap(), rows: rows.lines().map(row).collect() }
    };
    file.split("\n\n").skip(1).map(table).collect()
}

impl Table {
    fn faults(&self, center: Center) -> Vec<String> {
        let (mapping, unit) = (Mapping::in_metres(&self.projection, center), self.projection.metres_per_unit());
        let fault = |&(place, expected): &(DVec2, Option<DVec2>)| match (mapping.project(place), expected) {
            (None, None) => None,
            (Some(found), Some(expected)) if found.distance(expected) * unit <= self.metres => None,
            (found, _) => Some(format!("{} puts {place} at {found:?}, not {expected:?}", self.text)),
        };
        self.rows.iter().filter_map(fault).collect()
    }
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
        if entry.is_ellipsoidal() && !own().any(|table| !table.projection.is_bare() && !table.text.contains("+R=")) {
            faults.push(format!("{} has no table on an ellipsoid", entry.name));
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
    assert_none(&tables().iter().flat_map(|table| table.faults(Center::default())).collect::<Vec<_>>());
}

#[test]
fn a_turned_frame_gives_the_proj_string_of_its_positions() {
    let terms = |text: &str| {
        let rounded = |value: &str| value.parse::<f64>().map_or(value.into(), |number| format!("{number:.7}"));
        let terms = text.split(' ').map(|term| term.split_once('=').unwrap());
        terms.map(|(name, value)| format!("{name}={}", rounded(value))).collect::<BTreeSet<_>>()
    };
    let tables = read(include_str!("../tables/turned.txt"));
    assert!(!tables.is_empty());
    for table in tables {
        let (center, expected) = table.text.split_once(" @ ").unwrap().1.split_once(" | ").unwrap();
        let center = center.parse().unwrap();
        assert_none(&table.faults(center));
        assert_eq!(terms(&Frame::whole(table.projection, center).proj_string()), terms(expected));
    }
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

/// Radii of the map for each radian east and north on the ground.
fn slopes(mapping: &Mapping, place: DVec2) -> Option<DMat2> {
    const STEP: f64 = 1e-4;
    let slope = |step: DVec2| Some((mapping.project(place + step)? - mapping.project(place - step)?) / 2.0);
    let [east, north] = [slope(DVec2::X * STEP / place.y.to_radians().cos())?, slope(DVec2::Y * STEP)?];
    Some(DMat2::from_cols(east, north) / (RADIUS * STEP.to_radians()))
}

#[test]
fn each_row_keeps_what_the_catalogue_says() {
    let places = [[12.0, 7.0], [-63.0, -24.0], [33.0, 61.0], [151.0, -52.0], [-112.0, 44.0]].map(DVec2::from);
    for entry in CATALOGUE {
        let mapping = Mapping::in_metres(&entry.into(), Center::default());
        let slopes: Vec<_> = places.iter().filter_map(|&place| slopes(&mapping, place)).collect();
        let keeps_areas = slopes.iter().all(|each| (each.determinant() / slopes[0].determinant() - 1.0).abs() < 1e-4);
        let keeps_shapes = slopes.iter().all(|each| each.x_axis.perp().distance(each.y_axis) < 1e-4);
        let claimed = [Property::EqualArea, Property::Conformal].map(|property| entry.property == property);
        assert_eq!([keeps_areas, keeps_shapes], claimed, "{}", entry.name);
    }
}

#[test]
fn no_two_rows_share_a_name() {
    for entry in CATALOGUE {
        for name in entry.names() {
            assert_eq!(name.parse::<Projection>().unwrap().entry(), entry, "{name}");
        }
    }
}

#[test]
fn what_is_unsupported_is_refused_by_name() {
    for (text, named) in [
        ("eckert-44", "did you mean `eckert-4`"),
        ("EPSG:2056", "somerc"),
        ("EPSG:1", "not a known code"),
        ("EPSG:4807", "not in degrees"),
        ("EPSG:2046", "+axis"),
        ("+proj=sinu +ellps=WGS84", "sinu is drawn only on a sphere"),
        ("+proj=merc +ellps=flat", "+ellps=flat"),
        ("+proj=merc +a=7e7 +rf=15", "flattening"),
        ("+proj=tmerc +ellps=airy +nadgrids=OSTN15.gsb", "OSTN15.gsb"),
        ("+proj=utm +zone=61", "+zone"),
        ("+proj=peirce_q +shape=horizontal", "diamond or square"),
        ("+proj=lagrng +W=1", "+W"),
    ] {
        let message = text.parse::<Projection>().expect_err(text).to_string();
        assert!(message.replacen(&format!("`{text}`"), "", 1).contains(named), "{message}");
    }
}

#[test]
fn a_frame_has_a_code_until_it_is_turned() {
    let code = |text: &str, center| Frame::whole(text.parse().unwrap(), center).epsg();
    assert_eq!(code("epsg:27700", Center::default()), Some(27700));
    assert_eq!(code("EPSG:7405", Center::default()), Some(27700), "heights are dropped");
    assert_eq!(code("EPSG:3857", Center::new(150.0, 0.0)), None);
    assert_eq!(code("ESRI:54030", Center::default()), None);
    assert_eq!("epsg:3035".parse::<Projection>().unwrap().to_string(), "EPSG:3035");
}

#[test]
fn grids_know_where_they_are_used() {
    let area = |text: &str| text.parse::<Projection>().unwrap().area_of_use();
    assert_eq!(
        area("EPSG:32756").map(|area| [area.west, area.south, area.east, area.north]),
        Some([150.0, -80.0, 156.0, 0.0])
    );
    assert_eq!(area("+proj=utm +zone=56 +south"), area("EPSG:32756"));
    assert_eq!([area("EPSG:3857"), area("tmerc")], [None; 2]);
}

#[test]
fn a_view_on_another_datum_agrees_with_its_grid() {
    let table = tables().into_iter().find(|table| table.text == "EPSG:27700").unwrap();
    let extent = Extent { min: DVec2::ZERO, max: DVec2::new(7e5, 13e5) };
    let frame = Frame { projection: table.projection, center: Center::default(), extent, is_customary: false };
    let view = View::new(frame, [700, 1300].into());
    for (place, metres) in table.rows {
        let pixel = DVec2::new(metres.unwrap().x, 13e5 - metres.unwrap().y) / 1000.0;
        assert!(view.mapping().project(place).unwrap().distance(pixel) < 1e-5, "{place}");
        assert!(metres_apart(view.mapping().unproject(pixel).unwrap(), place) < 0.05, "{place}");
    }
}

fn gallery_row((index, entry): (usize, &Entry)) -> String {
    let names: Vec<_> = entry.names().map(|name| format!("`{name}`")).collect();
    let [family, property] = [serde_json::json!(entry.family), serde_json::json!(entry.property)];
    let cells = [
        format!("{}{}", char::from(b'A' + (index / 8) as u8), index % 8 + 1),
        entry.title.into(),
        names.join(", "),
        family.as_str().unwrap().into(),
        property.as_str().unwrap().into(),
        if entry.is_ellipsoidal() { "yes" } else { "" }.into(),
        if entry.parameters.is_empty() { String::new() } else { format!("`{}`", entry.defaults()) },
    ];
    format!("| {} |\n", cells.join(" | "))
}

#[test]
fn the_gallery_lists_the_catalogue() {
    let table: String = CATALOGUE.iter().enumerate().map(gallery_row).collect();
    let page = include_str!("../../docs/projections.md").replace('\r', "");
    assert!(page.contains(&format!("---|\n{table}\n")), "docs/projections.md should have these rows:\n{table}");
}
