//! Forest-loss alerts from a vegetation index and fires, their counts by country, and an animated map:
//! `cargo run --release --example alerts -- [FIRES.csv STACK...]`. It writes to the folder `alerts`.
//!
//! The fires have FIRMS's columns, and the stack has dates. With no arguments it makes up a small sample.

mod sample;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use terrella::analysis::count::{self, Count, Period};
use terrella::analysis::trend::{self, Series, Step, Trend};
use terrella::job::Runner;
use terrella::{AdapterChoice, Gpu, Map, Renderer, Scene};

/// An alert needs this many observations in a row that are below this share of the mean of those before them.
const CONFIRMATIONS: usize = 3;
const SHARE: f64 = 0.7;
const LEAST_HISTORY: usize = 6;

/// The step at which a pixel's vegetation fell and stayed down, if it did.
fn alert<'a>(series: &Series<'a>) -> Option<&'a Step> {
    let seen = Vec::from_iter(series.observations());
    let mut sum = 0.0;
    seen.windows(CONFIRMATIONS).enumerate().find_map(|(before, next)| {
        let has_fallen = before >= LEAST_HISTORY && next.iter().all(|(_, value)| *value < SHARE * sum / before as f64);
        sum += next[0].1;
        has_fallen.then_some(next[0].0)
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let (folder, mut arguments) = (Path::new("alerts"), std::env::args_os().skip(1).map(PathBuf::from));
    std::fs::create_dir_all(folder)?;
    let (fires, stack) = match arguments.next() {
        Some(fires) => (fires, arguments.collect()),
        None => sample::write(&folder.join("sample"))?,
    };
    let (gpu, runner) = (Gpu::new(&AdapterChoice::from_env())?, Runner::default());

    // The slope and the largest drop of every pixel.
    let trend = Trend::new(&trend::Options { inputs: stack, ..Default::default() })?;
    trend.save(&gpu, folder.join("trend.tif"), &runner, |_| {})?;

    // Our own rule: a raster of the year of each alert, and a dated point for each.
    let points = Mutex::new(Vec::new());
    let rule = |series: Series, results: &mut [f32]| {
        if let Some((step, place)) = alert(&series).zip(series.place()) {
            results[0] = step.stamp.floor() as f32;
            points.lock().unwrap().push(format!(
                "{},{:.5},{:.5}\n",
                step.date.as_deref().unwrap_or(""),
                place.x,
                place.y
            ));
        }
    };
    trend.save_with(&["year"], rule, folder.join("alerts.tif"), &runner, |_| {})?;
    let mut points = points.into_inner()?;
    points.sort();
    points.dedup();
    let alerts = folder.join("alerts.csv");
    std::fs::write(&alerts, format!("date,lon,lat\n{}", points.concat()))?;

    // Alerts and sure fires by country and month, and those fires by the year in which their pixel was cleared.
    let monthly = |input: &Path, field: &str| count::Options {
        inputs: vec![input.into()],
        by: Some("builtin:countries".into()),
        key: Some("name".into()),
        time: Some(field.into()),
        period: Some(Period::Month),
        ..Default::default()
    };
    let sure = count::Options { r#where: Some("confidence >= 80".parse()?), ..monthly(&fires, "acq_date") };
    let (by, key) = (Some(folder.join("alerts.tif")), Some("cleared".into()));
    let on_clearings = count::Options { by, key, time: None, period: None, ..sure.clone() };
    let tables = [
        ("alerts-by-country", monthly(&alerts, "date")),
        ("fires-by-country", sure.clone()),
        ("fires-on-clearings", on_clearings),
    ];
    for (name, options) in tables {
        Count::new(&options)?.save(folder.join(format!("{name}.csv")), &runner, |_| {})?;
    }

    // Month by month: the alerts in each tile, with that month's fires over them.
    let tiles = count::Options { by: None, key: None, zoom: Some("12".parse()?), ..monthly(&alerts, "date") };
    let fire_tiles = count::Options { by: None, key: None, zoom: Some("15".parse()?), ..sure };
    Count::new(&tiles)?.save(folder.join("alert-tiles.geojson"), &runner, |_| {})?;
    Count::new(&fire_tiles)?.save(folder.join("fire-tiles.geojson"), &runner, |_| {})?;
    std::fs::write(folder.join("alerts.toml"), include_str!("alerts.toml"))?;
    let (map, movie) = (Map::load(&Scene::open(folder.join("alerts.toml"))?)?, folder.join("alerts.gif"));
    map.animate(&mut Renderer::new(&gpu), &map.timeline_for(&movie)?, &movie, || {})?;
    println!("{} alerts; see {}", points.len(), movie.display());
    Ok(())
}
