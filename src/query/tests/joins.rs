use std::path::Path;

use super::{saved, table, texts};
use crate::query::join::Joined;
use crate::query::{join, join_over_time};
use crate::scene::{Builtin, Input};
use crate::source::Table;

fn countries() -> Table {
    Input::Builtin(Builtin::Countries).read_vector(&Default::default()).unwrap().features.table
}

fn counties() -> Table {
    table("row,fips,name\n1,01001,Autauga\n2,36061,New York\n3,01003,Baldwin\n4,01001,Autauga\n")
}

fn joined(shapes: &Table, text: &str, on: Option<&str>) -> Result<Joined, String> {
    join(shapes, &saved(text).1, on, None).map_err(|error| error.to_string())
}

/// The codes of the countries that have a value, in the order of the values.
fn codes(table: &Table, name: &str) -> String {
    let mut found: Vec<_> =
        texts(table, name).into_iter().zip(texts(table, "iso_a3")).filter(|at| !at.0.is_empty()).collect();
    found.sort();
    found.into_iter().map(|(_, code)| code).collect::<Vec<_>>().join(" ")
}

#[test]
fn keys_match_with_or_without_their_zeros_however_they_are_named() {
    for on in [None, Some("id"), Some("fips"), Some("fips=id"), Some("ID = FIPS")] {
        for text in ["n,id,rate\n1,36061,7\n2,1001,5.5\n", "n;id;rate\r\n1;36061;7,0\r\n2;01001;5,5\r\nSource: us"] {
            assert_eq!(texts(&joined(&counties(), text, on).unwrap().table, "rate"), ["5.5", "7", "", "5.5"], "{on:?}");
        }
    }
}

#[test]
fn misses_are_noted_and_repeats_refused() {
    let Joined { table, notes } = joined(&counties(), "fips,name\n1003,Mine\n99999,Yours\n", Some("fips")).unwrap();
    assert!(notes.len() == 1 && notes[0].ends_with("1 of 2 keys match no shape: `99999`"), "{notes:?}");
    assert_eq!(Vec::from_iter(table.names()), ["row", "fips", "name_shape", "name"]);
    assert_eq!(texts(&table, "name"), ["", "", "Mine", ""]);
    for (text, on, words) in [
        ("fips,v\n1001,1\n1003,2\n\n1001,3\n", Some("fips"), "`1001` is repeated, in 2 rows (line 2, line 5)"),
        ("fips,v\n7,1\n", Some("fips"), "no value of `fips`"),
        ("fips,v\n1001,1\n", Some("fip"), "mean `fips`"),
        ("n,v\n1,a\n2,b\n3,c\n", None, "name the keys with --on"),
        ("fips,v\n1001,1,234\n1003,5\n", None, "line 2"),
    ] {
        let error = joined(&counties(), text, on).unwrap_err();
        assert!(error.contains(words) && error.contains("table.csv"), "{error}");
    }
}

#[test]
fn countries_answer_to_any_code_or_usual_name() {
    let countries = countries();
    for (keys, expected) in [
        ("NA|fr|UK|IS|AND", "NAM FRA GBR ISL AND"),
        ("4|250|032", "AFG FRA ARG"),
        ("Russian Federation|Cote d’Ivoire|Korea, Rep.|U.S.A.|Turkiye|Viet Nam", "RUS CIV KOR USA TUR VNM"),
        ("Congo, Dem. Rep.|Congo, Rep.|Korea, Dem. People's Rep.|Egypt, Arab Rep.|Gambia, The", "COD COG PRK EGY GMB"),
        (
            "Iran (Islamic Republic of)|St. Lucia|Solomon Islands|Guinea|Equatorial Guinea|Niger",
            "IRN LCA SLB GIN GNQ NER",
        ),
    ] {
        let text =
            keys.split('|').zip(1..).fold("key\tv\n".to_owned(), |text, (key, at)| format!("{text}{key}\t{at}.5\n"));
        assert_eq!(codes(&joined(&countries, &text, None).unwrap().table, "v"), expected);
    }
    let error = joined(&countries, "key,v\nUSA,1\nUnited States,2\n", Some("key")).unwrap_err();
    assert!(error.contains("`USA`, also as `United States`, is repeated"), "{error}");
}

#[test]
fn every_other_name_finds_its_country() {
    let countries = countries();
    let keys = crate::query::keys::Keys::of(&countries, countries.column("name").unwrap());
    for line in include_str!("../country_names.txt").lines() {
        let found: Vec<_> = line.split('|').map(|name| keys.find(&name.to_lowercase())).collect();
        assert!(found.iter().all(|row| row.is_some() && *row == found[0]), "{line}: {found:?}");
    }
}

const WORLD_BANK: &str = "\u{FEFF}\"Data Source\",\"World Development Indicators\",\r\n\r\n\"Last Updated Date\",\"2024-06-28\",\r\n\r\n\
\"Country Name\",\"Country Code\",\"2019\",\"2020\",\"2021\",\r\n\"Aruba\",\"ABW\",\"2\",\"..\",\"\",\r\n\
\"Arab World\",\"ARB\",\"3\",\"4\",\"\",\r\n\"Yemen, Rep.\",\"YEM\",\"1\",\"6\",\"\",\r\n";

#[test]
fn a_preamble_is_skipped_and_columns_of_years_are_steps() {
    assert_eq!(codes(&joined(&countries(), WORLD_BANK, None).unwrap().table, "2019"), "YEM ABW");
    let steps = join_over_time(&countries(), &saved(WORLD_BANK).1, None, "year").unwrap().steps;
    let steps: Vec<_> = steps.iter().map(|(caption, table)| format!("{caption} {}", codes(table, "value"))).collect();
    assert_eq!(steps, ["2019 YEM ABW", "2020 YEM"]);
}

#[test]
fn a_long_table_has_a_step_for_each_time() {
    let text = "fips,year,v\n1003,2021,2\n1003,2020,1\n36061,2021,3\n";
    let steps = join_over_time(&counties(), &saved(text).1, None, "year").unwrap().steps;
    let steps: Vec<_> =
        steps.iter().map(|(caption, table)| format!("{caption}: {}", texts(table, "v").join(","))).collect();
    assert_eq!(steps, ["2020: ,,1,", "2021: ,3,2,"]);
    let error = join_over_time(&counties(), &saved(&format!("{text}1003,2021,9\n")).1, None, "year").unwrap_err();
    assert!(error.to_string().contains("(line 2, line 5); keep one row for each in 2021"), "{error}");
}

#[test]
fn workbooks_and_parquet_join_too() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/vector");
    for name in ["towns.xlsx"].into_iter().chain(cfg!(feature = "parquet").then_some("towns.parquet")) {
        let towns = crate::source::vector::read(&folder.join(name), &Default::default()).unwrap();
        let path = folder.join(towns.layers.first().map_or(name.into(), |sheet| format!("{name}#{sheet}")));
        let (shapes, names) = (&towns.features.table, Vec::from_iter(towns.features.table.names()));
        let table = join(shapes, &path, Some(names[0]), None).unwrap().table;
        assert_eq!(texts(&table, names[1]), texts(&table, &format!("{}_shape", names[1])));
    }
}
