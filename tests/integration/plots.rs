//! Plots: their values through the library, and their pictures through the commands.

mod commands;
mod paths;
mod resident;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::num::NonZeroUsize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{DVec2, UVec2};
use terrella::job::{Runner, Stop};
use terrella::plot::{self, Image, Kind, Plot, Plotting, Records};
use terrella::scene::Partition;
use terrella::{Map, Scene, View};

use crate::support::*;

/// Longitude, latitude and a value: some all over the world, and most round a few places.
fn points(count: usize, seed: u64) -> Vec<[f64; 3]> {
    let mut random = fastrand::Rng::with_seed(seed);
    let towns = [[0.0, 0.0], [179.0, 40.0], [-74.0, 40.7], [30.0, -80.0]];
    let point = |index: usize| {
        let [east, north, value] = [(); 3].map(|()| 2.0 * random.f64() - 1.0);
        let [lon, lat] = towns
            .get(index % 5)
            .map_or([180.0 * east, 90.0 * north], |[lon, lat]| [lon + 4.0 * east.powi(3), lat + 4.0 * north.powi(3)]);
        // Places are kept to a centimetre, so these are written as they will be kept.
        let kept = |degrees: f64| (degrees / 360.0 * 2_f64.powi(32)).round() * 360.0 / 2_f64.powi(32);
        [kept(lon), kept(lat), 1e6 + 1000.0 * value]
    };
    (0..count).map(point).collect()
}

fn write_points(folder: &Folder, name: &str, points: &[[f64; 3]]) {
    let mut text = String::from("lon,lat,value\n");
    points.iter().for_each(|[lon, lat, value]| writeln!(text, "{lon},{lat},{value}").unwrap());
    folder.write(name, text);
}

/// A bare scene of some files, and of options as a scene file has them.
fn scene(folder: &Folder, names: &[&str], options: &str) -> Scene {
    folder.write("options.toml", format!("bare = true\n{}", options.replace("; ", "\n")));
    Scene::of(names.iter().chain(&["options.toml"]).map(|name| folder.path(name))).unwrap()
}

fn plotted(scene: &Scene, plotting: &Plotting) -> (Map, View) {
    let map = Map::load(scene).unwrap();
    let view = map.view().unwrap();
    (map.plotted(&GPU, &view, plotting, |_| {}).unwrap(), view)
}

fn values(map: &Map) -> BTreeMap<[u32; 2], f64> {
    let mut values = BTreeMap::new();
    let plot = map.plots().next().unwrap();
    plot.each_value(0, |pixel, value| assert!(values.insert(pixel.into(), value).is_none())).unwrap();
    values
}

/// The values of the points in each pixel, by a way to project that is not the plot's.
fn binned(points: &[[f64; 3]], size: UVec2, project: impl Fn(DVec2) -> Option<DVec2>) -> BTreeMap<[u32; 2], Vec<f64>> {
    let mut bins = BTreeMap::<_, Vec<_>>::new();
    for &[lon, lat, value] in points {
        let pixel =
            project(DVec2::new(lon, lat)).filter(|at| at.min_element() >= 0.0 && at.cmplt(size.as_dvec2()).all());
        pixel.inspect(|pixel| bins.entry(pixel.as_uvec2().into()).or_default().push(value));
    }
    bins
}

fn counts(bins: &BTreeMap<[u32; 2], Vec<f64>>) -> BTreeMap<[u32; 2], f64> {
    bins.iter().map(|(pixel, values)| (*pixel, values.len() as f64)).collect()
}

fn with_workers(workers: usize, chunk_bytes: u64) -> Plotting {
    let runner = Runner { workers: NonZeroUsize::new(workers).unwrap(), ..Runner::default() };
    Plotting { runner, folder: None, chunk_bytes: Some(chunk_bytes) }
}

#[test]
fn counts_are_those_of_mercators_formula() {
    let (folder, points) = (Folder::new(), points(40_000, 1));
    write_points(&folder, "points.csv", &points);
    let scene = scene(&folder, &["points.csv"], "plot = 'density'; projection = 'merc'; size = '1500x1500'");
    let mercator = |place: DVec2| {
        let north = (place.y.to_radians() / 2.0 + std::f64::consts::FRAC_PI_4).tan().ln();
        Some(DVec2::new((place.x + 180.0).rem_euclid(360.0) / 360.0, 0.5 - north / std::f64::consts::TAU) * 1500.0)
    };
    let expected = counts(&binned(&points, UVec2::splat(1500), |place| {
        // What is on the line between two pixels is in the later one.
        mercator(place).map(|pixel| pixel + 0.75 * 1500.0 / 2_f64.powi(32))
    }));
    assert!(values(&plotted(&scene, &Plotting::default()).0) == expected);
}

#[test]
fn every_point_is_in_the_pixel_that_f64_gives_in_any_view() {
    let (folder, points, mut random) = (Folder::new(), points(30_000, 2), fastrand::Rng::with_seed(2));
    write_points(&folder, "points.csv", &points);
    let frames = ["zoom = 1", "zoom = 1", "bbox = [-76, 39, -72, 42]", "bbox = [-74.05, 40.65, -73.95, 40.75]"];
    for (index, projection) in ["eqearth", "globe", "aeqd", "igh", "robin", "laea", "eqc", "tmerc"].iter().enumerate() {
        let options =
            format!("plot = 'density'; projection = '{projection}'; size = '1300x700'; {}", frames[index % 4]);
        let mut scene = scene(&folder, &["points.csv"], &options);
        scene.framing.center = (index % 4 < 2).then(|| random_center(&mut random));
        let (map, view) = plotted(&scene, &Plotting::default());
        let (found, expected) = (values(&map), counts(&binned(&points, view.size(), |at| view.mapping().project(at))));
        let astray: f64 =
            expected.iter().map(|(pixel, count)| (count - found.get(pixel).unwrap_or(&0.0)).max(0.0)).sum();
        // Only a point within a centimetre of the next pixel may be in that.
        let near =
            |at: DVec2| view.mapping().project(at).filter(|pixel| (1.0 - pixel.fract_gl()).min_element() < 0.002);
        let allowed =
            if index % 4 < 2 { 1 } else { binned(&points, view.size(), near).into_values().flatten().count() };
        assert!(
            expected.len() > 100 && astray <= allowed as f64,
            "{projection}: {astray} astray, of {}",
            expected.len()
        );
    }
}

#[test]
fn no_point_is_lost_at_an_edge_of_the_map_or_of_the_data() {
    let (folder, mut points) = (Folder::new(), points(5000, 3));
    points.extend([[180.0, 0.0, 0.0], [-180.0, 10.0, 0.0], [0.0, 90.0, 0.0], [17.0, -90.0, 0.0], [360.0, 0.0, 0.0]]);
    write_points(&folder, "world.csv", &points);
    points.retain(|[lon, lat, _]| DVec2::new(*lon, *lat).distance(DVec2::new(-74.0, 40.7)) < 6.0);
    write_points(&folder, "town.csv", &points);
    for (name, projection, count) in [("world", "eqc", 5005), ("world", "moll", 5005), ("town", "lcc", points.len())] {
        let scene =
            scene(&folder, &[&format!("{name}.csv")], &format!("plot = 'density'; projection = '{projection}'"));
        let total: f64 = values(&plotted(&scene, &Plotting::default()).0).values().sum();
        assert_eq!(total, count as f64, "{name} in {projection}");
    }
}

#[test]
fn values_do_not_depend_on_the_strategy_the_chunks_the_threads_or_the_files() {
    let (folder, points) = (Folder::new(), points(12_000, 4));
    write_points(&folder, "all.csv", &points);
    write_points(&folder, "first.csv", &points[..5000]);
    write_points(&folder, "rest.csv", &points[5000..]);
    for plot in ["plot = 'density'", "plot = 'heat'; radius = 3", "plot = 'mean'; value = 'value'"] {
        let run = |names: &[&str], partition, plotting: Plotting| {
            let mut scene = scene(&folder, names, &format!("{plot}; size = '1100x300'; center = 160"));
            scene.reading.partition = partition;
            values(&plotted(&scene, &plotting).0)
        };
        let usual = run(&["all.csv"], None, Plotting::default());
        assert!(usual.len() > 2000);
        assert!(usual == run(&["all.csv"], Some(Partition::Input), with_workers(2, 100_000)), "{plot}");
        assert!(usual == run(&["first.csv", "rest.csv"], Some(Partition::Space), with_workers(5, 7000)), "{plot}");
    }
}

const QUARTER_DEGREES: &str = "projection = 'eqc'; size = '1440x720'; fit = 'world'";

#[test]
fn a_mean_is_that_of_its_pixel_and_gaps_are_filled_only_within_the_radius() {
    let (folder, points) = (Folder::new(), points(3000, 5));
    write_points(&folder, "points.csv", &points);
    let scene =
        scene(&folder, &["points.csv"], &format!("plot = 'mean'; value = 'value'; radius = 2.5; {QUARTER_DEGREES}"));
    let (map, view) = plotted(&scene, &Plotting::default());
    let (means, bins) = (
        values(&map),
        binned(&points, view.size(), |at| Some(view.mapping().project(at)? + 0.75 * 1440.0 / 2_f64.powi(32))),
    );
    let mut reached = std::collections::BTreeSet::<[u32; 2]>::new();
    for (pixel, values) in &bins {
        assert!((means[pixel] - values.iter().sum::<f64>() / values.len() as f64).abs() < 1e-6, "{pixel:?}");
        let steps =
            (0..25).map(|step| glam::ivec2(step % 5 - 2, step / 5 - 2)).filter(|step| step.length_squared() <= 6);
        // The sides of this map are one meridian.
        let near = steps.map(|step| UVec2::from(*pixel).as_ivec2() + step).filter(|at| (0..720).contains(&at.y));
        reached.extend(near.map(|at| [at.x.rem_euclid(1440) as u32, at.y as u32]));
    }
    assert!(means.keys().eq(&reached));
    assert!(means.values().all(|mean| (mean - 1e6).abs() <= 1000.0));
}

#[test]
fn heat_runs_on_across_blocks() {
    let folder = Folder::new();
    // The first is in the last column of a block, and the second well within one.
    write_points(&folder, "points.csv", &[[75.9, 0.1, 0.0], [-74.1, 0.1, 0.0]]);
    let scene = scene(&folder, &["points.csv"], &format!("plot = 'heat'; radius = 9; {QUARTER_DEGREES}"));
    let heat = values(&plotted(&scene, &Plotting::default()).0);
    let (east, west): (Vec<_>, Vec<_>) = heat.iter().partition(|([x, _], _)| *x > 720);
    assert!(heat[&[1023, 359]] == 1.0 && heat.contains_key(&[1031, 359]) && !heat.contains_key(&[1033, 359]));
    assert!(
        east.iter().map(|([x, y], heat)| ([x - 600, *y], heat)).eq(west.iter().map(|(pixel, heat)| (**pixel, heat)))
    );
}

/// Counts the points that it is given, and calls a halt part way.
struct Witness;

static WITNESSED: AtomicUsize = AtomicUsize::new(0);
static HALT: LazyLock<Stop> = LazyLock::new(Stop::default);

impl Plot for Witness {
    /// The pixels, and the points.
    type Canvas = (usize, usize);

    fn create_canvas(&self, size: UVec2) -> terrella::Result<Self::Canvas> {
        Ok((size.element_product() as usize, 0))
    }

    fn plot(&self, (_, points): &mut Self::Canvas, records: &Records) -> terrella::Result<()> {
        if WITNESSED.fetch_add(records.points.len(), Ordering::Relaxed) > 3000 {
            HALT.set();
        }
        *points += records.points.len();
        Ok(())
    }

    fn merge(&self, (_, points): &mut Self::Canvas, (_, more): Self::Canvas) -> terrella::Result<()> {
        *points += more;
        Ok(())
    }

    fn write(&self, (pixels, points): Self::Canvas) -> terrella::Result<Image> {
        Ok(Image::Values(vec![points as f64; pixels]))
    }
}

#[test]
fn a_plot_of_ones_own_resumes_and_leaves_no_spill() {
    plot::register("witness", |_| Kind::new(Witness));
    let folder = Folder::new();
    write_points(&folder, "points.csv", &points(8000, 6));
    let scene = scene(&folder, &["points.csv"], "plot = 'witness'; partition = 'input'; size = '20x10'; zoom = 1");
    let map = Map::load(&scene).unwrap();
    let plotting = || Plotting { folder: Some(folder.path("spill")), ..with_workers(1, 2000) };

    let first = Plotting { runner: Runner { stop: HALT.clone(), ..plotting().runner }, ..plotting() };
    let stopped = map.plotted(&GPU, &map.view().unwrap(), &first, |_| {});
    let before = WITNESSED.swap(0, Ordering::Relaxed);
    assert!(stopped.is_err() && before > 0 && folder.path("spill").exists());

    let resumed = map.plotted(&GPU, &map.view().unwrap(), &plotting(), |_| {}).unwrap();
    assert!(WITNESSED.load(Ordering::Relaxed) < 8000);
    assert_eq!(values(&resumed)[&[0, 0]], 8000.0);
    drop(resumed);
    assert_eq!(folder.names(), ["options.toml", "points.csv"]);
}
