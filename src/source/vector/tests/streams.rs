//! A stream gives what reading the whole file does, however it is cut.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;

use super::super::{Batch, Records, Stream};
use super::*;
use crate::source::{Features, FieldType, Value};
use crate::{Error, Result};

/// A record's geometry, and its values that are not null.
type Record = (Vec<(Shape, Vec<[f64; 2]>)>, BTreeMap<String, String>);

fn records(features: &Features) -> Vec<Record> {
    let table = &features.table;
    let values = |row| {
        let values = table.names().enumerate().map(|(column, name)| (name, table.value(row, column)));
        values
            .filter(|(_, value)| *value != Value::Null)
            .map(|(name, value)| (name.into(), format!("{value:?}")))
            .collect()
    };
    let mut records: Vec<Record> = (0..table.len()).map(|row| (Vec::new(), values(row))).collect();
    for part in &features.parts {
        records[part.feature as usize].0.push((part.shape, features.coordinates[part.range.clone()].to_vec()));
    }
    records
}

/// Every batch, from chunks that are read last first by a stream that did not cut them.
fn batches(
    path: &Path,
    options: &Options,
    fields: Option<&[String]>,
    bytes: u64,
    most: u32,
) -> Result<Vec<Vec<Batch>>> {
    let chunks = Stream::open(path, options, fields)?.chunks(bytes)?;
    let mut stream = Stream::open(path, options, fields)?;
    stream.batch_records = most;
    assert_eq!(stream.chunks(bytes)?, chunks);
    let mut read = Vec::new();
    for chunk in chunks.iter().rev() {
        let mut batches = Vec::new();
        stream.read(chunk, &mut |batch| {
            batches.push(batch);
            Ok(())
        })?;
        read.push(batches);
    }
    read.reverse();
    Ok(read)
}

/// Compares streams with the whole file, and gives the most chunks that it was cut into.
#[track_caller]
fn assert_streams(path: &Path, options: &Options, sizes: &[u64]) -> usize {
    let whole = super::super::read(path, options).unwrap();
    let (mut most_chunks, expected) = (0, records(&whole.features));
    for (&bytes, most) in sizes.iter().zip([1 << 16, 2, 7].into_iter().cycle()) {
        let chunks = batches(path, options, None, bytes, most).unwrap();
        most_chunks = most_chunks.max(chunks.len());
        let (mut found, mut rejected) = (Vec::new(), Vec::new());
        for batch in chunks.into_iter().flatten() {
            rejected.extend(batch.rejected.iter().map(ToString::to_string));
            found.extend(records(&batch.records.into_features()));
        }
        assert_eq!(rejected, whole.rejected, "{path:?} by {bytes}");
        let first_unlike = found.iter().zip(&expected).find(|(found, expected)| found != expected);
        assert_eq!((first_unlike, found.len()), (None, expected.len()), "{path:?} by {bytes}");
    }
    assert_eq!(Stream::open(path, options, None).unwrap().crs(), whole.crs);
    most_chunks
}

fn saved(name: &str, bytes: impl AsRef<[u8]>) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

#[test]
fn every_fixture_streams_as_it_reads() {
    let mut streamed = 0;
    for path in fs::read_dir(fixture_path("")).unwrap().map(|entry| entry.unwrap().path()) {
        if super::super::reads(&path) && (cfg!(feature = "parquet") || path.extension().unwrap() != "parquet") {
            let chunks = assert_streams(&path, &skipping(), &[u64::MAX, 1, 300]);
            let is_divisible = ["fgb", "geojsonl"].contains(&path.extension().unwrap().to_str().unwrap());
            assert!(chunks > 1 || !is_divisible, "{path:?}");
            streamed += 1;
        }
    }
    assert!(streamed >= 11);
    for (name, text) in [("a.gpx", super::xml::GPX), ("a.kml", super::xml::KML)] {
        assert_streams(&saved(name, text).1, &skipping(), &[1, 1, 1]);
    }
}

#[test]
fn unpacked_shapefiles_and_geopackages_are_cut_between_records() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in unzipped(&fixture("parcels.shp.zip")) {
        fs::write(folder.path().join("a").with_extension(name.rsplit('.').next().unwrap()), bytes).unwrap();
    }
    let [shp, shx, dbf, gpkg] = ["shp", "shx", "dbf", "gpkg"].map(|end| folder.path().join("a").with_extension(end));
    let edit = |path: &Path, change: fn(&mut [u8])| {
        let mut bytes = fs::read(path).unwrap();
        change(&mut bytes);
        fs::write(path, bytes).unwrap();
    };
    assert_eq!(assert_streams(&shp, &skipping(), &[1, u64::MAX]), 3);
    edit(&dbf, |bytes| bytes[usize::from(bytes[8]) + usize::from(bytes[10])] = b'*');
    edit(&shp, |bytes| bytes[148..152].copy_from_slice(&i32::MAX.to_le_bytes()));
    edit(&shx, |bytes| bytes[100..].rotate_left(8));
    assert_eq!(assert_streams(&shp, &skipping(), &[1, u64::MAX]), 3);
    fs::remove_file(shx).unwrap();
    assert_eq!(assert_streams(&shp, &skipping(), &[1, 1]), 1);

    fs::write(&gpkg, Input::open(&fixture_path("parcels.gpkg.gz")).unwrap().bytes().unwrap()).unwrap();
    let editor = rusqlite::Connection::open(&gpkg).unwrap();
    let changes = "CREATE TABLE more (fid INTEGER PRIMARY KEY, geom BLOB, n INT);
        INSERT INTO more SELECT (a.fid * 3 + b.fid - 7) * 1000000007, a.geom, b.fid FROM parcels a, parcels b;
        UPDATE more SET geom = x'00' WHERE fid = 0;
        CREATE VIEW seen AS SELECT * FROM more;
        INSERT INTO gpkg_geometry_columns VALUES ('more', 'geom', 'GEOMETRY', 4326, 0, 0), ('seen', 'geom', 'GEOMETRY', 4326, 0, 0)";
    editor.pragma_update(None, "foreign_keys", false).and_then(|()| editor.execute_batch(changes)).unwrap();
    for (name, chunks) in [("parcels", 3), ("more", 9), ("seen", 1)] {
        assert_eq!(assert_streams(&gpkg, &Options { skip_bad: true, ..layer(name) }, &[1, u64::MAX, 40_000]), chunks);
    }
}

/// A table with quotes, line ends and separators in its cells, damaged rows, and remarks.
fn awkward_table(random: &mut Rng, rows: usize) -> String {
    let (separator, line_end) = (pick(random, &[",", ";", "\t"]), pick(random, &["\n", "\r\n"]));
    let letters = ["a", "b", "é", "\"", "\n", separator, "1", " "];
    let letters = &letters[..pick(random, &[3, 8, 8])];
    let header = ["name", "lon", "lat", "size"].join(separator);
    let mut lines = vec!["Towns".to_owned(), header.clone(), ["", "(°E)", "(°N)", ""].join(separator)];
    for row in 0..rows {
        let name: String = (0..random.usize(..9)).map(|_| pick(random, letters)).collect();
        let name = if letters.len() > 3 { format!("\"{}\"", name.replace('"', "\"\"")) } else { name };
        let name = if random.u8(..20) == 0 { "5\" tall".into() } else { name };
        let lon = if row == 0 { "1" } else { pick(random, &["1", "-2.5", "3", "170", "12.25", "", "x"]) };
        let size =
            if separator == "," { pick(random, &["1.5", "NA", "7"]) } else { pick(random, &["1,5", "1,250", ""]) };
        lines.push([&name, lon, &random.i8(-90..90).to_string(), size].join(separator));
        lines.extend((random.u8(..20) == 0).then(|| pick(random, &["", "# note", &header]).to_owned()));
    }
    let total = format!("{}{}", ["Total", "", "", "9"].join(separator), line_end.repeat(40));
    let (place, cut) = (["Total", "5", "6", "9"].join(separator), ["cut", "1", "2"].join(separator));
    lines.push(pick(random, &["", &total, &place, &cut]).to_owned());
    lines.join(line_end)
}

#[test]
fn tables_are_cut_between_rows() {
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let text = awkward_table(&mut random, 60);
        let bytes: Vec<u8> = match seed % 4 {
            0 => encoding_rs::WINDOWS_1252.encode(&text).0.into(),
            1 => format!("\u{FEFF}{text}").into(),
            _ => text.into(),
        };
        assert!(assert_streams(&saved("a.csv", bytes).1, &skipping(), &[random.u64(1..30), random.u64(30..300)]) > 10);
    }
    let text = format!("\u{FEFF}{}", awkward_table(&mut Rng::with_seed(1), 60));
    let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(assert_streams(&saved("a.csv", wide).1, &skipping(), &[100]), 1);
    assert_eq!(assert_streams(&saved("a.csv.gz", gzipped(text.as_bytes())).1, &skipping(), &[100]), 1);
    assert!(assert_streams(&saved("a.csv", "n,lon,lat\na,1,2\nb,3,4\nc,1,1\nTotal,5,7\n").1, &skipping(), &[1]) > 1);
}

#[test]
fn a_row_is_found_from_any_window() {
    let dialect = super::super::dialect::Dialect { separator: b',', line_end: b'\n' };
    let (mut random, mut found) = (Rng::with_seed(5), 0);
    for _ in 0..300 {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for _ in 0..30 {
            starts.push(text.len());
            let cell: String = (0..random.usize(..6)).map(|_| pick(&mut random, &["a", "\"\"", "\n", ","])).collect();
            text +=
                &format!("{}\n", pick(&mut random, &[&format!("\"{cell}\",1"), &format!("1,\"{cell}\""), "a\"b,2"]));
        }
        // No cell is as long as a window.
        for start in 0..text.len() - 40 {
            let cut = dialect.last_row_start(&text.as_bytes()[start..start + 40], false);
            assert!(cut.is_none_or(|cut| starts.contains(&(start + cut))), "{:?}", &text[start..start + 40]);
            found += usize::from(cut.is_some());
        }
    }
    assert!(found > 20_000, "{found}");
}

#[test]
fn a_long_table_has_one_encoding_and_bounded_batches() {
    let row = |row: usize| format!("{:<60},{},1,{row}\n", if row == 39_000 { "Zürich café" } else { "x" }, row % 180);
    let text = format!("name,lon,lat,size\n{}y,1,1,0.5\nz,1,1,big\n", (0..40_000).map(row).collect::<String>());
    let (_folder, path) = saved("a.csv", encoding_rs::WINDOWS_1252.encode(&text).0);
    let fields = ["SIZE".to_owned(), "name".to_owned()];
    let chunks = batches(&path, &Options::default(), Some(&fields), 1_200_000, 4000).unwrap();
    assert_eq!(chunks.len(), 3);
    let tables = chunks.iter().flatten().map(|batch| match &batch.records {
        Records::Points { table, .. } if table.len() < 8000 && table.names().eq(["size", "name"]) => table,
        other => panic!("{:?}", other.table()),
    });
    let rows =
        tables.clone().flat_map(|table| (0..table.len()).map(|row| [0, 1].map(|column| table.value(row, column))));
    let rows: Vec<_> = rows.collect();
    assert_eq!(rows[39_000], [Value::Integer(39_000), Value::Text("Zürich café")]);
    assert_eq!([rows[40_000][0], rows[40_001][0]], [Value::Number(0.5), Value::Text("big")]);
    let mut kinds: Vec<_> = tables.map(|table| table.field(0).kind).collect();
    kinds.dedup();
    assert_eq!(kinds, [FieldType::Integer, FieldType::Text]);
}

#[test]
fn a_cell_of_lines_beyond_the_limit_is_refused() {
    let (_folder, path) =
        saved("a.csv", format!("lon,lat,note\n1,2,a\n1,2,b\n3,4,\"{}\"\n", "5,6,c\n".repeat(400_000)));
    let stream = Stream::open(&path, &Options::default(), Some(&[])).unwrap();
    let error = stream.read(&stream.chunks(2_300_000).unwrap()[0], &mut |_| Ok(())).unwrap_err().to_string();
    assert!(error.contains("line 4") && error.contains("limit of 1 MiB"), "{error}");
}

#[test]
fn sequences_are_cut_between_features() {
    for seed in 0..30 {
        let mut random = Rng::with_seed(seed);
        let (start, gap) = (pick(&mut random, &["", "\x1E"]), pick(&mut random, &["", "", "\n"]));
        let mut text = String::from(pick(&mut random, &["", "\u{FEFF}"]));
        for row in 0..40 {
            let (lat, name) = (random.i8(-90..100), pick(&mut random, &["a", "b", "c"]));
            let feature = format!(
                r#"{start}{{"type":"Feature","properties":{gap}{{"{name}":"}}\n{{{row}"}},"geometry":{gap}{{"type":"Point","coordinates":[{row},{lat}]}}{gap}}}"#
            );
            text += if row > 0 && random.u8(..8) == 0 { &feature[..random.usize(..feature.len())] } else { &feature };
            text += pick(&mut random, &["\n", "\r\n", "\n\n"]);
        }
        assert!(assert_streams(&saved("a.geojsonl", text).1, &skipping(), &[1, random.u64(100..900)]) > 10);
    }
}

#[test]
fn markup_is_read_a_few_records_at_a_time() {
    for seed in 0..20 {
        let mut random = Rng::with_seed(seed);
        let declaration = r#"<?xml version="1.0" encoding="windows-1251"?>"#;
        let mut kml =
            format!("{declaration}<k:kml\n a='>'><Document><Schema><SimpleField name='code' type='string'/></Schema>");
        let mut gpx = format!("{declaration}\n<gpx>");
        for folder in ["Реки", "b", "Реки", "c"] {
            let (name, is_late) = (format!("<name>\n<![CDATA[{folder}]]></name>"), random.u8(..4) == 0);
            kml += &format!("<Folder>{}", if is_late { "" } else { &name });
            gpx += &format!("<trk>{name}<trkseg>");
            for _ in 0..random.usize(3..9) {
                let (lat, gap) = (random.i8(-90..110), pick(&mut random, &["", "\n", "<!-- </Placemark> -->\n"]));
                let data = r#"<ExtendedData><SimpleData name="code">7</SimpleData></ExtendedData>"#;
                kml += &format!(
                    "<Placemark><name>Ока &amp; {lat}</name>{data}<Point><coordinates>1,{lat}</coordinates></Point></Placemark>{gap}"
                );
                gpx += &format!(
                    r#"<trkpt lon="1" lat="{lat}"{}{gap}"#,
                    pick(&mut random, &["/>", "><name>Ока</name></trkpt>"])
                );
            }
            kml += &format!("{}</Folder>", if is_late { &name } else { "" });
            gpx += "</trkseg></trk>";
        }
        for (name, text, chosen) in
            [("a.kml", kml + "</Document></k:kml>", "Реки"), ("a.gpx", gpx + "</gpx>", "track_points")]
        {
            let (_folder, path) = saved(name, encoding_rs::WINDOWS_1251.encode(&text).0);
            for options in [skipping(), Options { skip_bad: true, ..layer(chosen) }] {
                assert_streams(&path, &options, &[1, 1, 1]);
                assert!(batches(&path, &options, None, 1, 2).unwrap()[0].len() > 1);
            }
            fs::write(&path, &text.as_bytes()[..text.len() - 9]).unwrap();
            assert!(batches(&path, &skipping(), None, 1, 2).is_err());
        }
    }
}

#[test]
fn a_late_field_is_found_and_a_late_system_refused() {
    let feature = |name: &str| {
        let geometry = r#""geometry":{"type":"Point","coordinates":[1,2]}"#;
        format!(r#"{{"type":"Feature",{geometry},"properties":{{"{name}":1,"pad":"{}"}}}}"#, "x".repeat(2000))
    };
    let features = format!("{},{}", vec![feature("early"); 700].join(","), feature("late"));
    let (_folder, path) = saved("a.json", format!(r#"{{"features":[{features}],"crs":"EPSG:3857"}}"#));
    let late = ["late".to_owned()];
    let error = batches(&path, &Options::default(), Some(&late), 1000, 100).unwrap_err().to_string();
    assert!(error.contains("EPSG:3857") && error.contains("--crs"), "{error}");
    let chunks = batches(&path, &in_crs("EPSG:3857"), Some(&late), 1000, 100).unwrap();
    assert_eq!((chunks.len(), chunks[0].len()), (1, 8));
    assert!(chunks[0].iter().all(|batch| batch.records.table().fields().eq(chunks[0][7].records.table().fields())));
}

#[test]
fn errors_name_their_cause() {
    for name in ["parcels.csv", "parcels.fgb", "parcels.geojson", "parcels.shp.zip", "parcels.gpkg.gz", "parcels.kmz"] {
        let error = Stream::open(&fixture_path(name), &Options::default(), Some(&["peple".into()])).unwrap_err();
        assert!(error.to_string().contains("did you mean `people`"), "{error}");
        let stream = Stream::open(&fixture_path(name), &Options::default(), Some(&["people".into()])).unwrap();
        assert!(stream.fields().map(|field| field.name).eq(["people"]));
        let stopped = stream.read(&stream.chunks(u64::MAX).unwrap()[0], &mut |_| Err(Error::Usage("enough".into())));
        assert!(matches!(stopped, Err(Error::Usage(_))));
    }
    let (_folder, path) = saved("a.csv", "from,to\na,b\n");
    assert!(matches!(Stream::open(&path, &Options::default(), None), Err(Error::NoCoordinates { .. })));
    let bytes = fixture("indexed.fgb");
    let (_folder, path) = saved("a.fgb", &bytes[..bytes.len() - 9]);
    assert!(batches(&path, &skipping(), None, 1, 1).unwrap_err().to_string().contains("cut short"));
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_is_cut_between_row_groups() {
    use parquet::data_type::DoubleType;
    use parquet::file::writer::SerializedFileWriter;

    let schema = "message points { optional double lon; optional double lat; optional double size; }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let mut random = Rng::with_seed(7);
    for (rows, is_sound) in [(9000, true), (0, true), (50, false), (1, true), (300, false)] {
        let mut group = writer.next_row_group().unwrap();
        while let Some(mut column) = group.next_column().unwrap() {
            let levels: Vec<i16> = (0..rows).map(|_| (is_sound || random.u8(..9) > 0).into()).collect();
            let mut value =
                || if is_sound { random.f64() } else { pick(&mut random, &[1.0, 2.0, 90.005, 95.0, f64::NAN]) };
            let values: Vec<_> = levels.iter().filter(|level| **level == 1).map(|_| value()).collect();
            column.typed::<DoubleType>().write_batch(&values, Some(&levels), None).unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    let (_folder, path) = saved("a.parquet", writer.into_inner().unwrap());
    assert!(assert_streams(&path, &skipping(), &[1, 2000]) >= 4);
    assert_eq!(Stream::open(&path, &skipping(), None).unwrap().records(), Some(9351));

    // Without lon and lat as fields, they are copied straight into positions.
    for options in [skipping(), Options { skip_bad: true, ..in_crs("EPSG:3857") }] {
        let whole = super::super::read(&path, &options).unwrap();
        let mut expected = records(&whole.features);
        expected.iter_mut().for_each(|(_, values)| values.retain(|name, _| name == "size"));
        let batches = batches(&path, &options, Some(&["size".into()]), 1, 8500).unwrap().concat();
        assert!(matches!(&batches[0].records, Records::Points { positions, .. } if positions.len() == 8500));
        assert!(batches.iter().flat_map(|batch| &batch.rejected).map(ToString::to_string).eq(whole.rejected));
        assert!(batches.into_iter().flat_map(|batch| records(&batch.records.into_features())).eq(expected));
    }
}
