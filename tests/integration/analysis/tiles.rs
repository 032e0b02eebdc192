//! Counts by tile, in each format.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use terrella::source::tiles::read_features;

use super::printed;
use crate::support::*;

type Counts = BTreeMap<(u32, u32, u32, String), u64>;

/// Dated points in `files` files, and their counts by tile and month at zooms 0 to 9.
fn scattered(folder: &Folder, files: usize) -> (String, Counts) {
    let (mut random, mut expected) = (fastrand::Rng::with_seed(11), Counts::new());
    let names = Vec::from_iter((0..files).map(|file| format!("{file}.csv")));
    for name in &names {
        let mut text = String::from("lon,lat,day\n");
        for _ in 0..1200 / files {
            let [lon, lat] = [179.0, 80.0].map(|reach| reach * (2.0 * random.f64() - 1.0).powi(3));
            let month = random.u32(1..4);
            text += &format!("{lon},{lat},2024-0{month}-1{}\n", random.u32(..10));
            let shares = [(lon + 180.0) / 360.0, (1.0 - (PI / 4.0 + lat.to_radians() / 2.0).tan().ln() / PI) / 2.0];
            for zoom in 0..=9 {
                let [x, y] = shares.map(|share| (share * f64::from(1 << zoom)) as u32);
                *expected.entry((zoom, x, y, format!("2024-0{month}-01"))).or_default() += 1;
            }
        }
        folder.write(name, text);
    }
    (format!("count {} --time day --period month", names.join(" ")), expected)
}

fn parsed(rows: &[String]) -> Counts {
    let counts = Counts::from_iter(rows.iter().map(|row| {
        let cells = Vec::from_iter(row.split(','));
        let number = |cell: usize| cells[cell].parse::<u32>().unwrap();
        ((number(0), number(1), number(2), cells[3].into()), number(4).into())
    }));
    assert_eq!(counts.len(), rows.len());
    counts
}

#[test]
fn every_zoom_has_each_tile_and_period_once_however_many_pieces_there_are() {
    let folder = Folder::new();
    let (command, mut expected) = scattered(&folder, 40);
    expected.retain(|key, _| key.0 >= 2);
    let rows = printed(&folder, &format!("{command} --zoom 2-9"));
    assert_eq!((rows[0].as_str(), parsed(&rows[1..])), ("z,x,y,period,count", expected));
    assert_eq!(printed(&folder, &format!("{command} --zoom 2-9 --workers 1")), rows);
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_has_the_same_rows_with_typed_dates() {
    use parquet::file::reader::SerializedFileReader;
    use parquet::record::Field;
    let folder = Folder::new();
    let (command, expected) = scattered(&folder, 1);
    folder.ok(&format!("{command} --zoom 0-9 -o counts.parquet"));
    let file = SerializedFileReader::try_from(folder.path("counts.parquet").as_path()).unwrap();
    let rows = file.into_iter().map(|row| {
        let cells = Vec::from_iter(row.unwrap().into_columns().into_iter().map(|(_, cell)| cell));
        assert!(matches!(cells[3..], [Field::Date(_), Field::Long(_)]));
        Vec::from_iter(cells.iter().map(Field::to_string)).join(",")
    });
    assert_eq!(parsed(&Vec::from_iter(rows)), expected);
}

#[test]
fn vector_tiles_hold_the_squares_of_a_deeper_zoom() {
    let folder = Folder::new();
    let (command, mut expected) = scattered(&folder, 1);
    expected.retain(|key, _| key.0 == 5);
    folder.ok(&format!("{command} --zoom 0-2 --cells 8 -o counts"));
    let mut found = Counts::new();
    for (x, y) in (0..16).map(|tile| (tile % 4, tile / 4)) {
        let bytes = std::fs::read(folder.path(&format!("counts/2/{x}/{y}.pbf"))).unwrap_or_default();
        for layer in fast_mvt::MvtReaderRef::new(&bytes).unwrap().to_tile().unwrap().layers {
            for feature in layer.features {
                let fast_mvt::MvtGeometry::Polygon(square) = feature.geometry else { panic!("it is no square") };
                let corner = square.exterior().0.iter().map(|at| (at.x as u32 / 512, at.y as u32 / 512)).min().unwrap();
                let [(_, fast_mvt::MvtValue::String(period)), (_, fast_mvt::MvtValue::UInt(count))] =
                    &feature.properties[..]
                else {
                    panic!("{:?}", feature.properties)
                };
                found.insert((5, 8 * x + corner.0, 8 * y + corner.1, period.clone()), *count);
            }
        }
    }
    assert_eq!(found, expected);
    assert!(String::from_utf8(folder.read("counts/tiles.json")).unwrap().contains("vector_layers"));

    for archive in ["counts.pmtiles", "counts.mbtiles"] {
        folder.ok(&format!("{command} --zoom 0-2 --cells 8 -o {archive}"));
        let table = read_features(&folder.path(archive), None).unwrap().features.table;
        let counts = (0..table.len()).map(|row| table.value(row, table.column("count").unwrap()).as_number().unwrap());
        assert_eq!(counts.sum::<f64>(), 1200.0);
        folder.fails(&format!("{command} --zoom 0-1 -o {archive}"), 1, &["--force"]);
        folder.ok(&format!("{command} --zoom 0-1 -o {archive} --force"));
    }
    assert_eq!(folder.names(), ["0.csv", "counts", "counts.mbtiles", "counts.pmtiles"]);
}

#[test]
fn no_vector_tile_is_cut_between_batches_and_a_rasters_values_reach_its_squares() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(5);
    let point = |_| format!("{:.2},{:.2}\n", 360.0 * random.f64() - 180.0, 160.0 * random.f64() - 80.0);
    folder.write("many.csv", format!("lon,lat\n{}", String::from_iter((0..20_000).map(point))));
    folder.ok("count many.csv --zoom 2 --cells 256 -o many.pmtiles");
    let sum = |archive: &str, field: &str| {
        let table = read_features(&folder.path(archive), None).unwrap().features.table;
        (0..table.len()).map(|row| table.value(row, table.column(field).unwrap()).as_number().unwrap()).sum::<f64>()
    };
    assert_eq!(sum("many.pmtiles", "count"), 20_000.0);

    folder.write("stack.tif", include_bytes!("../../fixtures/raster/stack.tif"));
    folder.ok("count stack.tif --band 1 --zoom 6 -o values.pmtiles");
    let whole = printed(&folder, "count stack.tif --band 1").remove(1);
    let whole = Vec::from_iter(whole.split(',').map(|cell| cell.parse::<f64>().unwrap()));
    assert_eq!(sum("values.pmtiles", "count"), whole[0]);
    assert!((sum("values.pmtiles", "sum") / whole[1] - 1.0).abs() < 1e-12);
}

#[test]
fn an_archive_too_large_to_hold_is_drawn_but_not_counted() {
    let folder = Folder::new();
    folder.write("a.csv", "lon,lat\n2,47\n");
    folder.ok("count a.csv --zoom 0 -o a.mbtiles");
    let grow = "INSERT INTO images VALUES (99, zeroblob(34000000)); INSERT INTO map VALUES (99, 1, 0, 0, 99)";
    rusqlite::Connection::open(folder.path("a.mbtiles")).unwrap().execute_batch(grow).unwrap();
    folder.fails("count a.csv --by a.mbtiles", 1, &["beyond zoom 0", "terrella reduce"]);
    let drawn = folder.run("render a.mbtiles --size 50 -o a.png");
    assert!(drawn.status.success() && String::from_utf8_lossy(&drawn.stderr).contains("from zoom 0"), "{drawn:?}");
}
