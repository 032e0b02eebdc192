//! One set of parcels in every format.

use super::*;

const COPIES: &[&str] = &[
    "parcels.geojson",
    "parcels.geojsonl",
    "parcels.shp.zip",
    "parcels.gpkg.gz",
    "parcels.fgb",
    "parcels.csv",
    "parcels.kmz",
    #[cfg(feature = "parquet")]
    "parcels.parquet",
    #[cfg(feature = "parquet")]
    "geoarrow.parquet",
];

/// The runs, each starting the same way round, since writers rewind rings.
fn unwound(vector: &Vector) -> Vec<Run> {
    let mut runs = runs(vector);
    runs.iter_mut().filter(|(.., ring)| ring[1] > ring[ring.len() - 2]).for_each(|(.., ring)| ring.reverse());
    runs
}

#[test]
fn every_format_gives_the_same_features() {
    let original = read("a.geojson", fixture("parcels.geojson"));
    let shapes: Vec<_> = runs(&original).into_iter().map(|(row, shape, ring)| (row, shape, ring.len())).collect();
    let (outer, hole) = (Shape::Outer, Shape::Hole);
    assert_eq!(shapes, [(0, outer, 5), (0, hole, 4), (2, outer, 4), (2, outer, 5), (2, hole, 4)]);
    for name in COPIES {
        let copy = super::super::read(&fixture_path(name), &Options::default()).unwrap();
        assert_eq!(unwound(&copy), unwound(&original), "{name}");
        assert_eq!((copy.empty, copy.crs.as_str()), (1, "EPSG:4326"), "{name}");
        assert_eq!(column(&copy, "name"), r#"["Zürich","Nowhere","Genève, \"GE\""]"#, "{name}");
        assert_eq!(column(&copy, "people"), "[421878,null,-3]", "{name}");
        assert_eq!(column(&copy, "area"), "[87.88,0.5,15.93]", "{name}");
        assert!(column(&copy, "founded").replace('/', "-").contains("2024-02-29"), "{name}");
    }
}

#[test]
fn standard_input_is_known_by_its_content_gzipped_or_not() {
    for name in COPIES {
        let (bytes, named) = (fixture(name), read(name, fixture(name)));
        assert_eq!(read("-", &bytes), named, "{name}");
        if !name.ends_with(".gz") {
            assert_eq!(read("-", gzipped(&bytes)), named, "{name}");
        }
    }
}

#[test]
fn fields_have_types() {
    for name in ["parcels.geojson", "parcels.shp.zip", "parcels.gpkg.gz", "parcels.csv"] {
        let vector = read(name, fixture(name));
        let fields: Vec<_> =
            vector.features.table.fields().map(|field| format!("{} {}", field.name, field.kind)).collect();
        assert_eq!(fields, ["name text", "people integer", "area number", "founded date"], "{name}");
    }
}

#[test]
fn tables_with_columns_of_coordinates() {
    for name in ["towns.xlsx"].into_iter().chain(cfg!(feature = "parquet").then_some("towns.parquet")) {
        let towns = read(name, fixture(name));
        assert_eq!(runs(&towns), [(0, Shape::Points, vec![[-77.25, -12.5]]), (2, Shape::Points, vec![[10.75, 59.75]])]);
        assert_eq!(column(&towns, "seen"), r#"["1969-12-31T23:59:58",null,"2021-03-04T05:06:07"]"#);
        assert_eq!(column(&towns, "fee"), "[-1.25,null,3.5]");
    }
}

#[cfg(not(feature = "parquet"))]
#[test]
fn parquet_names_its_missing_feature() {
    assert_refused("a.parquet", fixture("towns.parquet"), &["feature `parquet`"]);
}

#[test]
fn an_archive_of_several_files_needs_a_choice() {
    let parcels = fixture("parcels.geojson");
    let members: [(&str, &[u8]); 4] = [
        ("maps/parcels.geojson", &parcels),
        ("maps/well.geojson", br#"{"type":"Point","coordinates":[1,2]}"#),
        ("__MACOSX/maps/._well.geojson", b"junk"),
        ("notes.csv", b"a,b"),
    ];
    assert_refused("a.zip", zipped(&members), &["several layers (parcels, well)", "#parcels"]);
    assert_eq!(try_read("a.zip", zipped(&members), &layer("well")).unwrap().features.coordinates, [[1.0, 2.0]]);
    assert!(try_read("a.zip", zipped(&members), &layer("wel")).unwrap_err().contains("did you mean `well`"));
}

#[test]
fn a_geopackage_is_read_in_place_whatever_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("50% café #1.GPKG");
    let bytes = Input::open(&fixture_path("parcels.gpkg.gz")).unwrap().bytes().unwrap();
    std::fs::write(&path, bytes).unwrap();
    let editor = rusqlite::Connection::open(&path).unwrap();
    editor.execute_batch("PRAGMA journal_mode = WAL; UPDATE parcels SET people = 7").unwrap();
    let people = || column(&super::super::read(&path, &layer("parcels")).unwrap(), "people");
    assert_eq!(people(), "[7,7,7]", "with changes still in the log");
    drop(editor);
    assert_eq!(people(), "[7,7,7]");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}
