//! CSV as people save it.

use super::*;

const CLEAN: &str = "name,lat,lon,people\nSão Paulo,-23.5,-46.625,12325\nZürich café,47.375,8.5,421\n";

#[test]
fn ways_of_saving_give_one_result() {
    let mut variants: Vec<Vec<u8>> = [
        "name;lat;lon;people\r\nSão Paulo;-23,5;-46,625;12.325\r\nZürich café;47,375;8,5;421",
        "\u{FEFF}sep=;\nname;Latitude;Longitude;people;;\nSão Paulo;-23.5;-46.625;12,325;;\n;;;;;\nZürich café;47.375;8.5;421;;\n",
        "Latitude, longitude of towns\n\nname,LAT (°),Lng,people\n,(°N),(°E),\nSão Paulo,23.5 S,W 46.625,12325\nZürich café,47°22'30\"N,8° 30′ E,421\n",
        "people\tX\tY\tname\r12 325\t−46.625\t-23.5\tSão Paulo\r421\t+8.5\t47.375\tZürich café\r",
        "name, stop_lat, stop_lon, people\n\"São Paulo\", \"-23.5\", -46.625, 12325\n# checked\nZürich café, 47.375, 8.5, 421\nTotal,23.875,-38.125,12746\n",
        "name|shape|people\nSão Paulo|POINT Z (-46.625 -23.5 760)|12325\nZürich café|0101000020E610000000000000000021400000000000B04740|421\n",
    ]
    .map(Vec::from)
    .into();
    variants.push(format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(u16::to_be_bytes).collect());
    variants.push(encoding_rs::WINDOWS_1252.encode(CLEAN).0.into());
    for (index, variant) in variants.iter().enumerate() {
        let vector =
            try_read("a.csv", variant, &Options::default()).unwrap_or_else(|cause| panic!("variant {index}: {cause}"));
        assert_eq!(vector.features.coordinates, [[-46.625, -23.5], [8.5, 47.375]], "variant {index}");
        assert_eq!(column(&vector, "name"), r#"["São Paulo","Zürich café"]"#, "variant {index}");
        assert_eq!(column(&vector, "people"), "[12325,421]", "variant {index}");
    }
}

#[test]
fn codes_stay_text_and_gaps_are_null() {
    let vector =
        read("a.csv", "lon,lat,zip,iso,size,open\n1,2,00501,NA,NA,TRUE\n,,10001,US,1.5,false\n3,4,,,#DIV/0!,\n");
    assert_eq!(vector.empty, 1);
    assert_eq!(column(&vector, "zip"), r#"["00501","10001",null]"#);
    assert_eq!(column(&vector, "iso"), r#"["NA","US",null]"#);
    assert_eq!(column(&vector, "size"), "[null,1.5,null]");
    assert_eq!(column(&vector, "open"), "[true,false,null]");
}

#[test]
fn a_place_called_total_is_kept() {
    assert_eq!(read("a.csv", "name,lon,lat\nShell,1,2\nEsso,3,4\nTotal,5,6\n").features.table.len(), 3);
}

#[test]
fn ambiguity_is_named_and_options_settle_it() {
    let trips = "pickup_lon,pickup_lat,drop_lon,drop_lat\n1,2,3,4\n";
    assert_refused("a.csv", trips, &["several columns", "`drop_lat`", "--lon"]);
    let options = Options { lon: Some("DROP_LON".into()), lat: Some("drop_lat".into()), ..Options::default() };
    assert_eq!(try_read("a.csv", trips, &options).unwrap().features.coordinates, [[3.0, 4.0]]);
    assert_refused("a.csv", "a;b\n1;2\n", &["`a`, `b`", "--lon and --lat"]);
    assert_refused("a.csv", "lon,lat\n12 S,3 E\n", &["line 2", "swapped"]);
    assert_refused("a.csv", "lon,lat\n1,-3 S\n", &["sign and a hemisphere"]);
    let metres = try_read("a.csv", "x,y\n\"500,000\",0\n", &in_crs("EPSG:32631")).unwrap_err();
    assert!(metres.contains("500000 or 500"), "{metres}");
}

#[test]
fn damaged_rows_are_placed_by_line() {
    let text = "name,lon,lat\r\n\"two\r\nlines\",1,2\r\n\r\nParis, Texas,3,4\r\nOslo,abc,5\r\nLima,6";
    let vector = try_read("a.csv", text, &skipping()).unwrap();
    assert_eq!(vector.features.coordinates, [[1.0, 2.0]]);
    let places: Vec<_> = vector.rejected.iter().map(|cause| &cause[..6]).collect();
    assert_eq!(places, ["line 5", "line 6", "line 7"]);
    assert_refused("a.csv", "lon,lat,name\n1,2,a\n3,4.", &["line 3", "cut short"]);
    for swallowing in ["lon,lat,name\n1,2,\"a\n3,4,b\n", "lon,lat,name\n1,2,\"a\n3,4,\"b\"\n"] {
        assert_refused("a.csv", swallowing, &["line 2", "quote is not closed"]);
    }
}

#[test]
fn any_text_survives_quoting() {
    let mut random = fastrand::Rng::with_seed(2);
    for separator in *b",;\t|" {
        let mut name = || {
            format!(
                "<{}>",
                (0..20).filter_map(|_| random.choice("a1 ,;|\t\"\né".chars().collect::<Vec<_>>())).collect::<String>()
            )
        };
        let names: Vec<_> = (0..15_000).map(|_| name()).collect();
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["name", "lon", "lat"]).unwrap();
        names.iter().for_each(|name| writer.write_record([name.as_str(), "1", "2"]).unwrap());
        assert_eq!(
            column(&read("a.csv", writer.into_inner().unwrap()), "name"),
            serde_json::to_string(&names).unwrap()
        );
    }
}
