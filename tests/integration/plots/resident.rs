//! Points that stay on the device, held to the same points streamed.

use terrella::job::Progress;
use terrella::map::Moment;
use terrella::plot::Plotting;
use terrella::{AdapterChoice, Center, Gpu, Map, Scene, View, wgpu};

use super::{points, scene, values, write_points};
use crate::support::*;

/// The map with its plot made, and whether that took tasks.
fn made(map: &Map, gpu: &Gpu, view: &View) -> (Map, bool) {
    let mut has_streamed = false;
    let map = map.plotted(gpu, view, &Plotting::default(), |_: &[Progress]| has_streamed = true).unwrap();
    (map, has_streamed)
}

/// Each view of one map is that of a map that has had no other.
fn assert_alike(scene: &Scene, gpu: &Gpu, views: &[View]) {
    let map = Map::load(scene).unwrap();
    made(&map, gpu, &views[0]);
    for (nth, view) in views.iter().enumerate() {
        let [resident, streamed] = [&map, &Map::load(scene).unwrap()].map(|map| made(map, gpu, view));
        assert_eq!((resident.1, streamed.1), (false, true), "view {nth}");
        assert!(values(&resident.0) == values(&streamed.0), "view {nth}");
        if values(&resident.0).is_empty() {
            let [resident, streamed] = [resident.0, streamed.0].map(|map| pixels(&map.drawing(), view));
            assert!(ink(&resident) > 50.0 && resident == streamed, "view {nth}");
        }
    }
}

#[test]
fn resident_points_give_the_streamed_values_in_any_view() {
    let (folder, mut points, mut random) = (Folder::new(), points(5001, 7), fastrand::Rng::with_seed(7));
    // These are all in doubt: on the lines between pixels, on the dateline and at a pole.
    points.extend((0..=360).map(|step| [f64::from(step - 180), f64::from(step / 2 - 90), 0.0]));
    write_points(&folder, "points.csv", &points);
    let round_the_world = View::zoomed(&"eqc".parse().unwrap(), Center::new(30.0, 0.0), 1.0, [360, 180].into(), 0.0);
    let [globe, goode] = ["globe", "igh"].map(|name| whole(name, random_center(&mut random), [200, 270]));
    let close = View::zoomed(&"merc".parse().unwrap(), Center::new(-74.0, 40.7), 3000.0, [90, 90].into(), 0.0);
    let views = [round_the_world, globe.clone(), globe.morphed(&goode, 0.4), goode, close];
    assert_alike(&scene(&folder, &["points.csv"], "plot = 'density'"), &GPU, &views);
    for plot in ["plot = 'heat'; radius = 3", "plot = 'scatter'"] {
        assert_alike(&scene(&folder, &["points.csv"], plot), &GPU, &views[..2]);
    }
}

#[test]
fn points_and_pixels_beyond_the_devices_limits_are_divided_or_streamed() {
    let folder = Folder::new();
    write_points(&folder, "points.csv", &points(10_000, 8));
    let instance = wgpu::Instance::default();
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let required_limits = wgpu::Limits { max_storage_buffer_binding_size: 48 << 10, ..Default::default() };
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let device = AdapterChoice::from_env().pick(adapters).unwrap().request_device(&descriptor);
    let (device, queue) = pollster::block_on(device).unwrap();
    let (gpu, scene) = (Gpu::from_device(device, queue), scene(&folder, &["points.csv"], "plot = 'density'"));
    assert_alike(&scene, &gpu, &[whole("moll", Center::default(), [140, 70])]);

    let (map, large) = (Map::load(&scene).unwrap(), whole("moll", Center::default(), [300, 150]));
    // The same map goes on to another device, which has room.
    for (gpu, streams) in [(&gpu, true), (&gpu, true), (&GPU, false)] {
        let (map, has_streamed) = made(&map, gpu, &large);
        assert_eq!((values(&map).values().sum::<f64>(), has_streamed), (10_000.0, streams));
    }
}

#[test]
fn later_views_do_not_read_the_files_and_each_step_has_its_own_points() {
    let folder = Folder::new();
    folder.write("points.csv", "lon,lat,year\n10,10,2001\n20,20,2002\n30,30,2002\n");
    let map = Map::load(&scene(&folder, &["points.csv"], "plot = 'density'; animate-by = 'year'")).unwrap();
    folder.write("points.csv", "");
    for step in [0, 1, 0, 1] {
        let view = whole("eqc", Center::new(step as f64, 0.0), [100, 50]);
        assert_eq!(ink(&pixels(&map.drawing_at(&Moment { step, ..Moment::default() }), &view)), 1.0 + step as f64);
    }
}
