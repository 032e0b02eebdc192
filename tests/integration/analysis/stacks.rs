//! How the steps of a stack are found and dated, and where its trend lies.

use terrella::analysis::trend::{Dating, Options, Trend};
use terrella::source::raster::describe;

use super::{Tiff, bands};
use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/raster");

fn small() -> Tiff {
    Tiff::new([2, 2], [0.0, 0.0, 1.0])
}

/// The dates of the steps of files with these names, or else their numbers.
fn dates(folder: &Folder, names: &[&str], dating: Dating) -> Result<String, String> {
    names
        .iter()
        .filter(|name| !folder.path(name).exists())
        .for_each(|name| small().write(folder, name, 1, |_, _, _| 0.0));
    let options =
        Options { inputs: names.iter().map(|name| folder.path(name)).collect(), dating, ..Options::default() };
    let trend = Trend::new(&options).map_err(|error| error.to_string())?;
    Ok(Vec::from_iter(trend.steps().iter().map(|step| step.date.clone().unwrap_or(step.stamp.to_string()))).join(" "))
}

#[test]
fn names_are_dated_as_archives_write_them() {
    let folder = Folder::new();
    for (names, expected) in [
        (["ndvi-2021-03-04.tif", "ndvi-2020-12-31.tif"], "2020-12-31 2021-03-04"),
        (
            ["MOD13Q1.A2001017.h08v06.061.2020061234567.tif", "MOD13Q1.A2000353.h08v06.061.2020062234567.tif"],
            "2000-12-18 2001-01-17",
        ),
        (
            ["LC08_L2SP_201012_20130605_20200912_02_T1.tif", "LC08_L2SP_201012_20130621_20200910_02_T1.tif"],
            "2013-06-05 2013-06-21",
        ),
        (["S2A_20230105T103421_B04.tif", "S2B_20230110T103329_B04.tif"], "2023-01-05T10:34:21 2023-01-10T10:33:29"),
        (["chirps-v2.0.1981.01.tif", "chirps-v2.0.1981.02.tif"], "1981-01-01 1981-02-01"),
        (["v20240101_cover_2005.tif", "v20240101_cover_2010.tif"], "2005-01-01 2010-01-01"),
        (["2019-07-01/B04.tif", "2019-07-11/B04.tif"], "2019-07-01 2019-07-11"),
    ] {
        assert_eq!(dates(&folder, &names, Dating::default()).as_deref(), Ok(expected));
    }
    let refusal = |names: &[&str]| dates(&folder, names, Dating::default()).unwrap_err();
    assert!(refusal(&["step1.tif", "step10.tif", "step2.tif"]).contains("give --dates"));
    assert!(
        refusal(&["20200101_B4.tif", "20200101_B8.tif", "20200201_B4.tif"]).contains("both seem to be of 2020-01-01")
    );
}

#[test]
fn bands_are_dated_by_their_descriptions_or_by_the_user() {
    let folder = Folder::new();
    let described = |descriptions: [&str; 3], dating| {
        Tiff { descriptions: descriptions.map(String::from).into(), ..small() }.write(
            &folder,
            "stack.tif",
            3,
            |_, _, _| 0.0,
        );
        dates(&folder, &["stack.tif"], dating)
    };
    let own = |descriptions| described(descriptions, Dating::default()).unwrap();
    assert_eq!(own(["2001_02_02_NDVI", "2001_01_01_NDVI", "2001_01_17_NDVI"]), "2001-01-01 2001-01-17 2001-02-02");
    assert_eq!(own(["Band 1", "Band 2", "Band 3"]), "1 2 3");
    assert_eq!(own(["2001-01-01", "2001-02-30", "2001-07-01"]), "2001-01-01 2001-03-01T19:40:00 2001-07-02T12:00:00");

    let listed = |list: &str| described([""; 3], Dating { dates: Some(list.into()), ..Dating::default() });
    folder.write("dates.csv", "\u{feff}date\r\n\"March 1, 2001\"\r\n\"March 9, 2001\"\r\n\"May 1, 2001\"\r\n\r\n");
    for list in [folder.path("dates.csv").to_str().unwrap(), "20010301,20010309,20010501", "2001060,2001068,2001121"] {
        assert_eq!(listed(list).as_deref(), Ok("2001-03-01 2001-03-09 2001-05-01"));
    }
    assert_eq!(listed("-3,0.5,9").as_deref(), Ok("-3 0.5 9"));
    assert!(listed("36904,36939,36975").unwrap_err().contains("spreadsheet"));
    assert!(listed("2001,2002").unwrap_err().contains("2 dates, and the stack has 3 steps"));
    assert!(listed("1/2/2001,1/3/2001,1/4/2001").unwrap_err().contains("day or the month first"));
    let spaced = |every: &str| {
        described([""; 3], Dating { start: Some("2020-01-31".into()), every: Some(every.into()), dates: None })
    };
    assert_eq!(spaced("1m").as_deref(), Ok("2020-01-31 2020-02-29 2020-03-31"));
    assert!(spaced("16").unwrap_err().contains("16d"));
}

#[test]
fn slopes_are_by_the_year_and_drops_are_dated_as_decimal_years() {
    let folder = Folder::new();
    for (name, value) in [("a-2024-07-02.tif", 10.0), ("b-2020-07-02.tif", 30.0)] {
        small().write(&folder, name, 1, |_, _, _| value);
    }
    folder.ok("trend a-2024-07-02.tif b-2020-07-02.tif -o trend.tif");
    let found = Vec::from_iter(bands(&folder, "trend.tif").iter().map(|band| band[3]));
    assert_eq!(format!("{found:?}"), "[-5.0, 30.0, NaN, 2.0, 20.0, 2024.5]");
}

#[cfg(feature = "netcdf")]
#[test]
fn netcdf_is_unpacked_dated_and_turned_north_up() {
    let folder = Folder::new();
    // Its values are 100 + 2 (12 step + 3 column + row from the south), but for one gap. Its days are 0, 31 and 31.5.
    folder.ok(&format!("trend {FIXTURES}/seasons.nc#rain -o trend.tif"));
    let found = bands(&folder, "trend.tif");
    assert_eq!(found[3], [3.0, 3.0, 3.0, 3.0, 2.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0]);
    assert!((found[0][4] - 48.0 / 31.5 * 365.25).abs() < 1e-3 && (found[1][4] - 102.0).abs() < 1e-4);
    assert!((found[1][3] - found[1][8] - 22.0).abs() < 1e-4);
    folder.fails(&format!("trend {FIXTURES}/seasons.nc -o other.tif"), 2, &["several variables", "FILE#"]);
}

#[test]
fn a_trend_lies_where_its_stack_does() {
    let folder = Folder::new();
    for name in ["conic.tif", "polar.tif", "south-up.tif", "rgb-point.tif", "rgb.png", "disc.tif"] {
        let path = format!("{FIXTURES}/{name}");
        folder.ok(&format!("trend {path} {path} --band 1 --dates 1,2 -o trend.tif"));
        let [input, output] =
            [path.into(), folder.path("trend.tif")].map(|path| describe(&path, &Default::default()).unwrap());
        assert_eq!((input.crs, input.bounds), (output.crs, output.bounds), "{name}");
    }
}

#[test]
fn what_is_no_stack_is_refused() {
    let folder = Folder::new();
    small().write(&folder, "2001.tif", 1, |_, _, _| 0.0);
    Tiff::new([2, 2], [0.5, 0.0, 1.0]).write(&folder, "2002.tif", 1, |_, _, _| 0.0);
    small().write(&folder, "2003.tif", 3, |_, _, _| 0.0);
    folder.fails("trend 2001.tif 2002.tif -o out.tif", 1, &["2002.tif", "do not lie on", "resample"]);
    folder.fails("trend 2001.tif 2003.tif -o out.tif", 2, &["3 bands", "--band"]);
    folder.fails("trend 2001.tif -o out.tif", 2, &["two or more"]);
    folder.fails("trend 2003.tif -o 2003.tif", 2, &["is an input"]);
    folder.fails("trend 2003.tif -o out.png", 2, &[".tif"]);
    folder.fails("trend builtin:cities -o out.tif", 2, &["not a raster"]);
}
