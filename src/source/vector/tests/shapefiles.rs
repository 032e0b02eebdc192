//! Shapefiles and their sidecars.

use super::super::draft::Draft;
use super::super::rings;
use super::*;

/// Writes the members of a zipped fixture, as `edit` leaves their extensions and bytes, and reads them.
fn read_edited(name: &str, edit: impl Fn(&mut String, &mut Vec<u8>)) -> Parsed<Vector> {
    let folder = tempfile::tempdir().unwrap();
    let mut shp = PathBuf::new();
    for (member, mut bytes) in unzipped(&fixture(name)) {
        let mut extension = member.rsplit('.').next().unwrap().to_owned();
        edit(&mut extension, &mut bytes);
        let path = folder.path().join(format!("map.{extension}"));
        std::fs::write(&path, bytes).unwrap();
        if extension.eq_ignore_ascii_case("shp") {
            shp = path;
        }
    }
    super::super::read(&shp, &Options::default()).map_err(|error| error.to_string())
}

#[test]
fn sidecars_may_be_in_any_case_or_missing() {
    let clean = read("a.zip", fixture("parcels.shp.zip"));
    let upper = read_edited("parcels.shp.zip", |extension, _| extension.make_ascii_uppercase()).unwrap();
    assert_eq!(upper.features, clean.features);
    let bare =
        read_edited("parcels.shp.zip", |extension, _| extension.push_str(if extension == "shp" { "" } else { "x" }))
            .unwrap();
    assert_eq!((runs(&bare), bare.features.table.len()), (runs(&clean), 3));
    let lost = read_edited("utm.shp.zip", |extension, _| *extension = extension.replace("prj", "old")).unwrap_err();
    assert!(lost.contains("missing map.prj") && lost.contains("--crs"), "{lost}");
}

#[test]
fn a_deleted_row_takes_its_shape_with_it() {
    let vector = read_edited("parcels.shp.zip", |extension, bytes| {
        if extension == "dbf" {
            let first_row = usize::from(bytes[8]);
            bytes[first_row] = b'*';
        }
    });
    let vector = vector.unwrap();
    assert_eq!(column(&vector, "people"), "[null,-3]");
    assert!(
        runs(&vector).iter().all(|(row, _, ring)| *row == 1 && ring[0][0] < 8.0) && vector.features.parts.len() == 3
    );
}

#[test]
fn the_index_may_put_records_in_another_order() {
    let vector = read_edited("parcels.shp.zip", |extension, bytes| {
        if extension == "shx" {
            bytes[100..].rotate_left(8);
        }
    });
    let rows: Vec<_> = runs(&vector.unwrap()).iter().map(|(row, _, ring)| (*row, ring[0][0] < 8.0)).collect();
    assert_eq!(rows, [(1, true), (1, true), (1, true), (2, false), (2, false)]);
}

#[test]
fn code_pages_come_from_the_cpg_or_the_language_byte() {
    // The fixture's "ü" is byte 0x81.
    for (cpg, language, name) in
        [("ANSI 1251", 0, "ZЃrich"), ("ibm866", 0x57, "ZБrich"), ("", 0xC9, "ZЃrich"), ("", 0x02, "Zürich")]
    {
        let vector = read_edited("parcels.shp.zip", |extension, bytes| match extension.as_str() {
            "cpg" => *bytes = cpg.into(),
            "dbf" => bytes[29] = language,
            _ => {}
        });
        assert_eq!(vector.unwrap().features.table.value(0, 0).to_string(), name);
    }
}

#[test]
fn short_files_and_false_counts_are_refused() {
    for (cut, words) in
        [("shp", "cut short in record 3"), ("shx", ".shx file is cut short"), ("dbf", "cut short in row 3")]
    {
        let cause = read_edited("parcels.shp.zip", |extension, bytes| {
            bytes.truncate(bytes.len() - if extension == cut { 9 } else { 0 })
        });
        assert!(cause.unwrap_err().contains(words), "{cut}");
    }
    let cause = read_edited("parcels.shp.zip", |extension, bytes| {
        if extension == "shp" {
            bytes[148..152].copy_from_slice(&i32::MAX.to_le_bytes());
        }
    });
    assert!(cause.unwrap_err().contains("record 1 at byte 100: the shape claims 2 parts and 2147483647 points"));
}

#[test]
fn each_hole_joins_the_smallest_ring_round_it() {
    // Nests of land, lake, island and pond, all shuffled. A ring is known by its cell and its radius.
    let diamond = |cell: usize, radius: usize| {
        let (x, y, r) = ((cell % 100 * 10) as f64, (cell / 100 * 10) as f64, radius as f64);
        let east = if radius.is_multiple_of(2) { r } else { -r };
        [[x, y + r], [x + east, y], [x, y - r], [x - east, y]]
    };
    let mut rings: Vec<_> = (0..5000).flat_map(|cell| (1..=4).map(move |radius| (cell, radius))).collect();
    rings.push((6000, 1));
    fastrand::Rng::with_seed(3).shuffle(&mut rings);
    let mut draft = Draft::default();
    rings.iter().for_each(|&(cell, radius)| draft.part(Shape::Outer, diamond(cell, radius)));
    rings::group(&mut draft, 0);

    let polygons: Vec<_> = draft.parts.chunk_by(|_, next| next.shape == Shape::Hole).collect();
    assert_eq!(polygons.len(), 10_001);
    for polygon in polygons {
        match polygon.iter().map(|part| rings[part.range.start / 4]).collect::<Vec<_>>()[..] {
            [outer, hole] => assert_eq!(hole, (outer.0, outer.1 - 1)),
            ref alone => assert_eq!(alone, [(6000, 1)]),
        }
    }
}
