//! The count, sum and mean of a raster's values by region.

use super::{NODATA, Tiff, named, points, printed};
use crate::support::*;
use glam::DVec2;
use terrella::projection::crs::Crs;

#[test]
fn pixels_go_by_their_centres_and_nodata_is_left_out() {
    let folder = Folder::new();
    let value = |band, x, y| if (x, y) == (0, 0) { NODATA } else { (10 * y + x + 100 * band) as f64 };
    let grid = Tiff::new([4, 2], [0.0, 2.0, 1.0]);
    grid.write(&folder, "values.tif", 2, value);
    let square = |west, east| polygon(&[&corners([west, -1.0, east, 3.0])]);
    folder
        .write("regions.geojson", named([("a", square(-1.0, 1.6)), ("b", square(1.6, 3.4)), ("c", square(8.0, 9.0))]));
    let by_name = "count values.tif --by regions.geojson --key name";
    let rows =
        ["name,count,sum,mean,min,max", "a,3,22.0,7.333333333333333,1.0,11.0", "b,2,14.0,7.0,2.0,12.0", "c,0,0.0,,,"];
    assert_eq!(printed(&folder, &format!("{by_name} --band 1")), [&rows[..], &[",2,16.0,8.0,3.0,13.0"]].concat());
    assert_eq!(printed(&folder, &format!("{by_name} --band 2 --where value>110"))[1], "a,1,111.0,111.0,111.0,111.0");
    let by_month = printed(&folder, &format!("{by_name} --period month --start 2024-01-20 --every 16d"));
    assert_eq!(by_month[3..5], ["b,2024-01-01,2,14.0,7.0,2.0,12.0", "b,2024-02-01,2,214.0,107.0,102.0,112.0"]);
    folder.fails(by_name, 2, &["2 bands", "--band", "--period"]);

    grid.write(&folder, "same.tif", 1, |_, x, _| if x < 2 { 0.5 } else { 7.0 });
    Tiff::new([2, 1], [0.0, 2.0, 2.0]).write(&folder, "coarse.tif", 1, |_, x, _| if x < 1 { 0.5 } else { 7.0 });
    for zones in ["same.tif", "coarse.tif"] {
        let rows = printed(&folder, &format!("count values.tif --band 1 --by {zones}"));
        assert_eq!(rows[1..], ["0.5,3,22.0,7.333333333333333,1.0,11.0", "7.0,4,30.0,7.5,2.0,13.0", ",0,0.0,,,"]);
    }
}

#[test]
fn a_projected_raster_gives_the_counts_of_its_centres_taken_as_points() {
    let folder = Folder::new();
    // One holds the north pole, and the other lies across the dateline in Siberia.
    for (epsg, place) in [(3413, [-2.4e6, 2.4e6, 3e4]), (32660, [3e5, 7.7e6, 4e3])] {
        Tiff { epsg, tiles: Some(64), ..Tiff::new([160, 150], place) }.write(&folder, "ones.tif", 1, |_, _, _| 1.0);
        let crs = Crs::from_epsg(epsg.into()).unwrap();
        let centre = |at: u32| DVec2::new(f64::from(at % 160) + 0.5, -f64::from(at / 160) - 0.5) * place[2];
        let centres =
            (0..160 * 150).map(|at| crs.to_degrees(centre(at) + DVec2::new(place[0], place[1])).unwrap().into());
        folder.write("centres.csv", points(centres));
        let counts = |input: &str| {
            let rows = printed(&folder, &format!("count {input} --by builtin:countries"));
            Vec::from_iter(rows[1..].iter().map(|row| row.split(',').nth(1).unwrap().parse::<u32>().unwrap()))
        };
        let of_pixels = counts("ones.tif");
        assert!(of_pixels.iter().filter(|count| **count > 1000).count() >= 2);
        assert_eq!(of_pixels, counts("centres.csv"));
    }
}

#[test]
fn a_value_equals_the_decimal_that_it_was_stored_for() {
    let folder = Folder::new();
    let count =
        |arguments: &str| printed(&folder, &format!("count {arguments}"))[1].split(',').next().unwrap().to_owned();
    let values = [0.3_f32.into(), 0.3, 0.300_000_1, 0.5];
    let grid = Tiff::new([4, 1], [0.0, 1.0, 1.0]);
    grid.write(&folder, "floats.tif", 1, |_, x, _| values[x]);
    for (filter, expected) in [("value=0.3", "2"), ("value>0.3", "2"), ("value<0.50000001", "4")] {
        assert_eq!(count(&format!("floats.tif --where {filter}")), expected, "{filter}");
    }
    // Its 24 rows hold the column. Seven times a scale of 0.1 is a little over 0.7.
    let mut stack = include_bytes!("../../fixtures/raster/stack.tif").to_vec();
    for (old, new) in [(">0.5<", ">0.1<"), (">10<", ">00<")] {
        let at = stack.windows(old.len()).position(|bytes| bytes == old.as_bytes()).unwrap();
        stack[at..at + new.len()].copy_from_slice(new.as_bytes());
    }
    folder.write("scaled.tif", stack);
    for (filter, columns) in [("value<0.7", 7), ("value=0.7", 1), ("value>0.7", 36)] {
        assert_eq!(count(&format!("scaled.tif --band 1 --where {filter}")), (24 * columns).to_string(), "{filter}");
    }
}
