//! Which points are counted, in which periods, and what is said of the rest.

use serde_json::json;

use super::{NODATA, Tiff, named, points, printed};
use crate::support::*;

const FIRES: &str = "latitude,longitude,acq_date,confidence
1,1,2024-02-29,90
1,1,2024-03-03,20
1,11,2024-03-04,85
1,11,2024-03-04T01:00:00+05:00,99
1,11,,99
50,50,2023-12-31,80
";

fn with_fires() -> Folder {
    let folder = Folder::new();
    let square = |west| polygon(&[&corners([west, 0.0, west + 10.0, 10.0])]);
    folder.write("regions.geojson", named([("west", square(0.0)), ("east", square(10.0)), ("calm", square(20.0))]));
    folder.write("fires.csv", FIRES);
    folder
}

#[test]
fn a_filter_chooses_the_points_and_every_region_has_a_row() {
    let folder = with_fires();
    let hot = printed(&folder, "count fires.csv --by regions.geojson --key NAME --where confidence>=80");
    assert_eq!(hot, ["name,count", "west,1", "east,3", "calm,0", ",1"]);
    folder.write("copy.csv", folder.read("fires.csv"));
    assert_eq!(
        printed(&folder, "count fires.csv copy.csv --by regions.geojson"),
        ["feature,count", "1,4", "2,6", "3,0", ",2"]
    );
    folder.write("kinds.csv", "lon,lat,kind,low,high\n1,1,fire,1,2\n1,1,flare,3,2\n1,1,fire,3,2\n");
    let filtered = |filter: &str| folder.command("count kinds.csv --where").arg(filter).output().unwrap().stdout;
    assert_eq!([filtered("kind = fire"), filtered("kind = fire and low > high")], [b"count\n2\n", b"count\n1\n"]);
    let piped =
        folder.command("count - --where low>2").stdin(std::fs::File::open(folder.path("kinds.csv")).unwrap()).output();
    assert_eq!(piped.unwrap().stdout, b"count\n2\n");
    assert_eq!(printed(&folder, "count fires.csv --where confidence>100"), ["count", "0"]);
}

#[test]
fn periods_follow_the_calendar_in_utc() {
    let folder = with_fires();
    let by =
        |period: &str| printed(&folder, &format!("count fires.csv --time acq_date --period {period}"))[1..].join(" ");
    assert_eq!(by("day"), "2023-12-31,1 2024-02-29,1 2024-03-03,2 2024-03-04,1 ,1");
    assert_eq!(by("week"), "2023-12-25,1 2024-02-26,3 2024-03-04,1 ,1");
    assert_eq!(by("month"), "2023-12-01,1 2024-02-01,1 2024-03-01,3 ,1");
    let rows = printed(&folder, "count fires.csv --by regions.geojson --key name --time acq_date --period year");
    assert_eq!(rows, ["name,period,count", "west,2024-01-01,2", "east,2024-01-01,2", "east,,1", ",2023-01-01,1"]);
}

#[test]
fn one_telling_date_settles_the_order_of_day_and_month_for_the_whole_file() {
    let folder = Folder::new();
    let unsure = format!("lon,lat,day\n{}", "1,1,2/3/2024\n".repeat(70_000));
    folder.write("sure.csv", format!("{unsure}1,1,25/3/2024\n"));
    assert_eq!(printed(&folder, "count sure.csv --time day --period month"), ["period,count", "2024-03-01,70001"]);
    folder.write("unsure.csv", "lon,lat,day\n1,1,2/3/2024\n");
    folder.fails("count unsure.csv --time day --period month -o out.csv", 2, &["2/3/2024", "day or the month first"]);
}

#[test]
fn a_raster_of_zones_stands_in_for_polygons() {
    let folder = Folder::new();
    let zone = |_, x: usize, y: usize| if y >= 48 { NODATA } else { (x / 16) as f64 - 1.0 };
    Tiff { tiles: Some(16), ..Tiff::new([48, 64], [170.0, 32.0, 0.5]) }.write(&folder, "zones.tif", 1, zone);
    let inside =
        [[170.0, 32.0], [177.9, 10.0], [178.0, 10.0], [-175.0, 30.0], [-174.0, 20.0], [194.0, 20.0], [190.0, 9.0]];
    folder.write("points.csv", points(inside.into_iter().chain([[175.0, 2.0], [0.0, 0.0]])));
    assert_eq!(printed(&folder, "count points.csv --by zones.tif"), ["zone,count", "-1,2", "0,2", "1,3", ",2"]);
    folder.fails("count points.csv --by zones.tif -o counts.geojson", 2, &["GeoJSON", ".csv"]);
}

#[test]
fn what_is_not_counted_is_told_of() {
    let folder = Folder::new();
    let several = json!({ "type": "MultiPoint", "coordinates": [[0, 0], [1, 1], [0, 89]] });
    folder.write("points.geojson", named([("three", several), ("nowhere", json!(null))]));
    let output = folder.run("count points.geojson --zoom 0");
    let notes = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.stdout, b"z,x,y,count\n0,0,0,2\n");
    assert!(
        notes.contains("no place, and so not counted: 1") && notes.contains("no tiles, and so not counted: 1"),
        "{notes}"
    );

    folder.write("damaged.csv", format!("{}east,2\n", points([[1.0, 2.0]; 40])));
    folder.fails("count damaged.csv --tries 1 -o counts.csv", 1, &["damaged.csv", "line 42"]);
    let output = folder.run("count damaged.csv --skip-bad");
    assert!(output.stdout == b"count\n40\n" && String::from_utf8_lossy(&output.stderr).contains("set aside line 42"));
}

#[test]
fn wrong_calls_say_what_to_do_and_leave_nothing() {
    let folder = with_fires();
    for (arguments, code, words) in [
        ("fires.csv --by regions.geojson --key nmae -o out.csv", 2, &["--key", "did you mean `name`"][..]),
        ("fires.csv --where confidense>5 -o out.csv", 2, &["fires.csv", "did you mean `confidence`"]),
        ("fires.csv --time confidence --period day -o out.csv", 2, &["--time", "`90`", "YYYY-MM-DD"]),
        ("fires.csv --period day", 2, &["--time FIELD"]),
        ("fires.csv --zoom 0-24", 2, &["0-23"]),
        ("fires.csv --zoom 3 --cells 4 -o out.csv", 2, &["vector tiles"]),
        ("fires.csv --by regions.geojson -o out.pmtiles", 2, &["--zoom"]),
        ("fires.csv -o fires.csv", 2, &["is an input"]),
        ("fires.csv -o absent/out.csv", 1, &["does not exist"]),
        ("fires.csv --by fires.csv", 1, &["no polygons"]),
        ("regions.geojson -o out.csv", 2, &["only points", "--by"]),
    ] {
        folder.fails(&format!("count {arguments}"), code, words);
    }
}
