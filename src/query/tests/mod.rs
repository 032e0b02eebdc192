mod filters;
mod joins;

use std::path::PathBuf;

use tempfile::TempDir;

use super::{column, flows, numbers, periods};
use crate::source::{Table, vector};
use crate::sphere::Edges;

fn saved(text: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    std::fs::write(&path, text).unwrap();
    (folder, path)
}

fn table(text: &str) -> Table {
    (*vector::read_sheet(&saved(text).1, None).unwrap().table).clone()
}

/// A table whose first column has these cells.
fn cells(cells: &[&str]) -> Table {
    table(&cells.iter().fold("a\tb\n".to_owned(), |text, cell| format!("{text}{cell}\tx\n")))
}

fn texts(table: &Table, name: &str) -> Vec<String> {
    (0..table.len()).map(|row| table.value(row, column(table, name).unwrap()).to_string()).collect()
}

#[test]
fn numbers_are_read_as_people_write_them() {
    let read = |texts: &[&str]| numbers(&cells(texts), 0).map(|numbers| format!("{numbers:?}"));
    let typed = read(&["1,234", "12 %", "$5", "..", "n/a", "-", "($1,000.50)", "−3", "-£2"]);
    assert_eq!(typed.unwrap(), "[1234.0, 12.0, 5.0, NaN, NaN, NaN, -1000.5, -3.0, -2.0]");
    assert_eq!(read(&["1,5 %", "1.234,5 €"]).unwrap(), "[1.5, 1234.5]");
    assert_eq!([read(&["01001", "36061"]), read(&["5", "five"]), read(&["true", "false"])], [None, None, None]);
    assert!(
        column(&table("population,name\n1,a\n"), "populaton").unwrap_err().to_string().contains("mean `population`")
    );
}

#[test]
fn periods_are_even_and_keep_their_gaps() {
    let of = |texts: &[&str]| periods(&cells(texts), 0).map(|periods| (periods.captions.join("|"), periods.of_row));
    let days = of(&["2024-03-02", "", "2024-02-28", "2024-02-29"]).unwrap();
    assert_eq!(days, ("2024-02-28|2024-02-29|2024-03-01|2024-03-02".into(), vec![Some(3), None, Some(0), Some(1)]));
    for (texts, captions) in [
        (&["2020", "1990", "2000"][..], "1990|2000|2010|2020"),
        (&["2023-11-15", "2023-12-15", "2024-02-15"], "2023-11|2023-12|2024-01|2024-02"),
        (&["2024Q1", "2024Q2"], "2024-01|2024-04"),
        (&["13/01/2024", "12/01/2024"], "2024-01-12|2024-01-13"),
        (&["20240131", "20240130"], "2024-01-30|2024-01-31"),
        (&["1517966773840", "1517970373840"], "2018-02-07 01:00|2018-02-07 02:00"),
        (&["2024-01-01T05:30:00+05:30", "2024-01-01 01:00"], "2024-01-01 00:00|2024-01-01 01:00"),
        (&["before", "after", "before"], "before|after"),
    ] {
        assert_eq!(of(texts).unwrap().0, captions);
    }
    assert!(of(&["01/02/2024", "03/04/2024"]).unwrap_err().to_string().contains("day or the month first"));
}

#[test]
fn any_dates_give_few_periods_in_order() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..60 {
        let span = 10i64.pow(random.u32(1..11));
        let mut instants: Vec<_> = (0..500).map(|_| random.i64(-span..span)).collect();
        instants.sort_unstable();
        let dates: Vec<_> = instants.iter().map(|at| super::dates::calendar(*at).to_string()).collect();
        let periods = periods(&cells(&dates.iter().map(String::as_str).collect::<Vec<_>>()), 0).unwrap();
        let last = periods.captions.len() as u32 - 1;
        assert!((10..400).contains(&last) && periods.of_row.is_sorted(), "{:?}", periods.captions);
        assert_eq!((periods.of_row[0], periods.of_row[499]), (Some(0), Some(last)));
    }
}

#[test]
fn rows_with_two_positions_are_arcs() {
    let read =
        |header: &str, options| vector::read(&saved(&format!("{header}\n1,2,3,4\n5,6,,\n")).1, &options).unwrap();
    for header in
        ["lon1,lat1,lon2,lat2", "o_lon,o_lat,d_lon,d_lat", "start_x,start_y,end_x,end_y", "fromLng,fromLat,toLng,toLat"]
    {
        let features = read(header, vector::Options::default()).features;
        assert_eq!((features.coordinates, features.edges), (vec![[1.0, 2.0], [3.0, 4.0]], Edges::Geodesic), "{header}");
    }
    let named = vector::Options { lon: Some("lon1".into()), lat: Some("lat1".into()), ..Default::default() };
    assert_eq!(read("lon1,lat1,lon2,lat2", named).features.coordinates, [[1.0, 2.0], [5.0, 6.0]]);
}

#[test]
fn flows_find_their_places_by_code() {
    let airports = saved("city,iata,lon,lat\nParis,CDG,2,49\nLima,LIM,-77,-12\nParis,PRX,-95,33\nOslo,OSL,11,60\n");
    let places = vector::read(&airports.1, &Default::default()).unwrap().features;
    let routes = saved("count,dest,origin\n5,LIM,CDG\n6,XXX,CDG\n7,prx,LIM\n");
    let (features, notes) = flows(&routes.1, &places, None).unwrap();
    assert_eq!(features.coordinates, [[2.0, 49.0], [-77.0, -12.0], [-77.0, -12.0], [-95.0, 33.0]]);
    assert_eq!(texts(&features.table, "count"), ["5", "7"]);
    assert!(notes[0].ends_with("left out 1 of 3 rows: no place is called `XXX`"), "{notes:?}");

    let (features, notes) = flows(&saved("a,b\nLima,Oslo\nLima,Paris\n").1, &places, Some(["b", "a"])).unwrap();
    assert_eq!(features.coordinates, [[11.0, 60.0], [-77.0, -12.0]]);
    assert!(notes[0].contains("several places are called `Paris`"), "{notes:?}");
}
