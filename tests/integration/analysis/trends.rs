//! The numbers that a trend gives.

use std::sync::atomic::{AtomicUsize, Ordering};

use terrella::analysis::trend::{Options, Series, Trend};
use terrella::job::Runner;

use super::{NODATA, Tiff, bands, named};
use crate::support::*;

/// The six results by the textbook's two passes, in f64. A step's stamp is its time.
fn expected(times: &[f64], values: &[f64]) -> [f64; 6] {
    let pairs =
        Vec::from_iter(times.iter().zip(values).filter(|(_, y)| **y != NODATA).map(|(t, y)| (t - times[0], *y)));
    let sum = |term: &dyn Fn(f64, f64) -> f64| pairs.iter().map(|&(t, y)| term(t, y)).sum::<f64>();
    let count = pairs.len() as f64;
    let (mean_t, mean_y) = (sum(&|t, _| t) / count, sum(&|_, y| y) / count);
    let spread = sum(&|t, _| (t - mean_t).powi(2));
    let slope = sum(&|t, y| (t - mean_t) * (y - mean_y)) / spread;
    let error = sum(&|t, y| (y - mean_y - slope * (t - mean_t)).powi(2));
    let falls = pairs.windows(2).map(|pair| (pair[0].1 - pair[1].1, pair[1].0 + times[0]));
    let (drop, date) = falls.fold((0.0, f64::NAN), |deepest, fall| if fall.0 > deepest.0 { fall } else { deepest });
    let t = if count > 2.0 { slope / (error / (count - 2.0) / spread).sqrt() } else { f64::NAN };
    [slope, mean_y - slope * mean_t, t, count, if count > 1.0 { drop } else { f64::NAN }, date]
}

#[test]
fn lines_equal_the_textbooks_at_any_scale_with_gaps_and_uneven_steps() {
    check_lines([(1.0, 0.0), (1e-25, 0.0), (1e25, 0.0), (1e-3, 1e6), (300.0, -40.0)], false);
}

#[test]
fn so_do_those_of_whole_numbers() {
    check_lines([(20.0, 0.0), (9.0, 32_000.0), (9.0, -32_000.0), (1500.0, 0.0), (300.0, -40.0)], true);
}

/// Each pixel has one of the scales, and its offset.
fn check_lines(scales: [(f64, f64); 5], is_narrow: bool) {
    // More steps than one dispatch takes, in each way of storing them.
    const STEPS: usize = 151;
    let (folder, mut random, size) = (Folder::new(), fastrand::Rng::with_seed(2), [37, 9]);
    let times = Vec::from_iter((0..STEPS).map(|step| 5.0 * step as f64 + f64::from(random.u8(..5))));
    let series = Vec::from_iter((0..size[0] * size[1]).map(|pixel| {
        let ((scale, offset), slope) = (scales[pixel % 5], (random.f64() - 0.5) / 100.0);
        let share = [1.0, 0.7, 0.1, 0.015, 0.0, 0.9, 0.5][pixel % 7];
        let value =
            |time: &f64| if random.f64() < share { offset + scale * (slope * time + random.f64()) } else { NODATA };
        Vec::from_iter(times.iter().map(value).map(|value| if is_narrow { value.round() } else { value }))
    }));
    let list = Vec::from_iter(times.iter().map(|time| format!("{time:.1}"))).join(",");
    let mut outputs = Vec::new();
    for (tiles, is_planar) in [(None, false), (Some(16), true)] {
        let tiff = Tiff { tiles, is_planar, is_narrow, ..Tiff::new(size, [0.0, 0.0, 1.0]) };
        tiff.write(&folder, "stack.tif", STEPS, |step, x, y| series[y * size[0] + x][step]);
        folder.ok(&format!("trend stack.tif --dates {list} -o trend.tif"));
        outputs.push(folder.read("trend.tif"));
    }
    assert!(outputs[0] == outputs[1]);
    let found = bands(&folder, "trend.tif");
    for (pixel, values) in series.iter().enumerate() {
        let scale = scales[pixel % 5].0;
        for (band, wanted) in expected(&times, values).into_iter().enumerate() {
            let (found, least) = (f64::from(found[band][pixel]), [scale / 1000.0, scale, 1.0, 0.0, scale, 0.0][band]);
            let is_near = (found - wanted).abs() <= 1e-4 * wanted.abs().max(least);
            assert!(
                is_near || (found.is_nan() && wanted.is_nan()),
                "band {band} of pixel {pixel}: {found}, not {wanted}"
            );
        }
    }
}

#[test]
fn a_flat_series_has_no_t_and_a_straight_one_an_infinite_t() {
    let folder = Folder::new();
    let series = [[5.0, 5.0, 5.0, 5.0], [8.0, 6.0, 4.0, 2.0], [9.0, NODATA, 1.0, 1.0]];
    Tiff::new([3, 1], [0.0, 0.0, 1.0]).write(&folder, "stack.tif", 4, |step, x, _| series[x][step]);
    folder.ok("trend stack.tif -o trend.tif");
    let found = bands(&folder, "trend.tif");
    let of = |pixel: usize| format!("{:.3?}", Vec::from_iter(found.iter().map(|band| band[pixel])));
    assert_eq!(of(0), "[0.000, 5.000, NaN, 4.000, 0.000, NaN]");
    assert!(of(1).starts_with("[-2.000, 8.000, ") && of(1).ends_with("4.000, 2.000, 2.000]") && found[2][1] < -1e5);
    assert!(of(2).ends_with("3.000, 8.000, 3.000]"), "a drop spans a gap: {}", of(2));
}

#[test]
fn stored_numbers_are_unpacked_and_the_users_nodata_is_a_gap_too() {
    let folder = Folder::new();
    // Its bands hold the column and 43 more than that, in halves of a millimetre from 10.
    folder.write("stack.tif", include_bytes!("../../fixtures/raster/stack.tif"));
    for (nodata, third) in [("", "[21.5, 11.0, 2.0]"), ("--nodata 45", "[NaN, NaN, 1.0]")] {
        folder.ok(&format!("trend stack.tif {nodata} -o trend.tif"));
        let found = bands(&folder, "trend.tif");
        assert_eq!([1, 2].map(|x| format!("{:?}", [0, 1, 3].map(|band| found[band][x]))), ["[21.5, 10.5, 2.0]", third]);
    }
    let series = [[4.0, NODATA, 0.0, 10.0], [-32_768.0, 32_767.0, 0.0, 0.0]];
    let tiff = Tiff { is_narrow: true, ..Tiff::new([2, 1], [0.0, 0.0, 1.0]) };
    tiff.write(&folder, "both.tif", 4, |step, x, _| series[x][step]);
    folder.ok("trend both.tif --nodata 0 -o trend.tif");
    assert_eq!(bands(&folder, "trend.tif")[0], [2.0, 65_535.0]);
}

#[test]
fn a_long_series_keeps_the_pixels_of_each_dispatch_apart() {
    let folder = Folder::new();
    let tiff = Tiff { is_narrow: true, is_planar: true, ..Tiff::new([200, 170], [0.0, 0.0, 0.1]) };
    tiff.write(&folder, "stack.tif", 66, |step, x, y| (step * x + y) as f64);
    folder.ok("trend stack.tif -o trend.tif");
    let found = bands(&folder, "trend.tif");
    let is_near = |found: f32, wanted: usize| (found - wanted as f32).abs() < 0.01;
    assert!((0..200 * 170).all(|pixel| is_near(found[0][pixel], pixel % 200) && is_near(found[1][pixel], pixel / 200)));
}

/// Several blocks of pixels. The slope of each is its column, and the intercept its row.
fn wide_stack() -> (Folder, Options) {
    let folder = Folder::new();
    let tiff = Tiff { tiles: Some(16), ..Tiff::new([2100, 16], [170.0, 0.08, 0.01]) };
    tiff.write(&folder, "stack.tif", 2, |step, x, y| (step * x + y) as f64);
    let options = Options { inputs: vec![folder.path("stack.tif")], ..Options::default() };
    (folder, options)
}

#[test]
fn a_region_leaves_the_rest_without_data() {
    let (folder, _) = wide_stack();
    let square = |west, east| polygon(&[&corners([west, 0.0, east, 1.0])]);
    folder.write("regions.geojson", named([("near", square(170.0, 171.0)), ("far", square(179.0, 190.6))]));
    for (within, output) in [("--within regions.geojson --where name=far", "a.tif"), ("--bbox 179,0,-169.4,1", "b.tif")]
    {
        folder.ok(&format!("trend stack.tif {within} -o {output}"));
    }
    assert!(folder.read("a.tif") == folder.read("b.tif"));
    folder.fails("trend stack.tif --bbox 0,10,1,11 -o c.tif", 2, &["none of its pixels"]);
    let found = bands(&folder, "a.tif");
    for (pixel, (x, y)) in (0..2100 * 16).map(|pixel| (pixel, (pixel % 2100, pixel / 2100))) {
        let results = [0, 1, 3].map(|band| found[band][pixel]);
        match (900..2060).contains(&x) && y < 8 {
            true => assert_eq!(results, [x as f32, y as f32, 2.0]),
            false => assert!(results.iter().all(|result| result.is_nan())),
        }
    }
}

#[test]
fn a_job_resumes_from_what_is_still_there_unless_an_input_has_changed() {
    let (folder, _) = wide_stack();
    folder.ok("trend stack.tif -o unbroken.tif");
    // No file can take a folder's place, so the last step fails once this is in its way.
    let interrupt = || {
        let options = Options { inputs: vec![folder.path("stack.tif")], ..Options::default() };
        let block = |_: &[_]| _ = std::fs::create_dir(folder.path("out.tif"));
        Trend::new(&options).unwrap().save(&GPU, folder.path("out.tif"), &Runner::default(), block).unwrap_err();
        std::fs::remove_dir(folder.path("out.tif")).unwrap();
        let files = std::fs::read_dir(folder.path("out.tif.parts")).unwrap().map(|entry| entry.unwrap().path());
        let mut parts = Vec::from_iter(files.filter(|path| path.extension().is_some_and(|end| end == "part")));
        parts.sort();
        parts
    };
    let stamp = |path: &std::path::Path| path.metadata().unwrap().modified().unwrap();
    let parts = interrupt();
    let first = stamp(&parts[0]);
    std::fs::write(&parts[1], "cut short").unwrap();
    assert_eq!((interrupt().len(), stamp(&parts[0])), (3, first));
    folder.ok("trend stack.tif -o out.tif");
    assert!(folder.read("out.tif") == folder.read("unbroken.tif") && !folder.path("out.tif.parts").exists());

    std::fs::remove_file(folder.path("out.tif")).unwrap();
    interrupt();
    Tiff { tiles: Some(16), ..Tiff::new([2100, 16], [170.0, 0.08, 0.01]) }
        .write(&folder, "stack.tif", 2, |_, _, _| 1.0);
    folder.ok("trend stack.tif -o out.tif");
    assert!(bands(&folder, "out.tif")[0].iter().all(|slope| *slope == 0.0));
}

#[test]
fn a_callers_function_sees_each_series_once_with_its_place() {
    let ((folder, options), calls) = (wide_stack(), AtomicUsize::new(0));
    let own = |series: Series, results: &mut [f32]| {
        calls.fetch_add(1, Ordering::Relaxed);
        assert_eq!(series.values, [series.pixel.y, series.pixel.x + series.pixel.y].map(f64::from));
        results[0] = series.place().unwrap().x as f32;
    };
    let trend = Trend::new(&options).unwrap();
    trend.save_with(&["<lon> & co", "unset"], own, folder.path("own.tif"), &Runner::default(), |_| {}).unwrap();
    let found = bands(&folder, "own.tif");
    assert_eq!((calls.into_inner(), found[0][2100 + 2099]), (2100 * 16, 190.995));
    assert!(found[1].iter().all(|result| result.is_nan()));
    let steps = terrella::source::raster::open_stack(&folder.path("own.tif"), &Default::default());
    assert_eq!(steps.unwrap()[0].0, "<lon> & co");
}
