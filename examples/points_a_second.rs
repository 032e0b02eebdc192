//! Times a density of resident points on the adapter in use, from a new view to its finished counts:
//! `cargo run --release --example points_a_second -- 1920x1080 points.parquet`.

use std::time::Instant;

use terrella::plot::Plotting;
use terrella::{AdapterChoice, Center, Gpu, Map, Scene, View};

const VIEWS: u32 = 15;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let size: terrella::scene::Size = arguments.next().ok_or("give a size and some files of points")?.parse()?;
    let (width, height) = (size.width, size.height.unwrap_or(size.width / 2));
    let mut scene = Scene::of(arguments)?;
    scene.reading.plot = Some("density".into());
    let (map, gpu) = (Map::load(&scene)?, Gpu::new(&AdapterChoice::from_env())?);
    println!("{}, {width}x{height}, median of {VIEWS} views", gpu.device().adapter_info().name);
    // Equal Earth shows every point. Tilting it costs a rotation.
    for latitude in [0.0, 20.0] {
        let view = View::zoomed(&"equal-earth".parse()?, Center::new(0.0, latitude), 1.0, [width, height].into(), 0.02);
        let (mut times, mut points) = (Vec::new(), 0.0);
        // The first view streams the points, and the second uploads them.
        for nth in 0..VIEWS {
            let start = Instant::now();
            let plotted = map.plotted(&gpu, &view.spun(f64::from(3 * nth)), &Plotting::default(), |_| {})?;
            times.push(start.elapsed());
            points = 0.0;
            plotted.plots().try_for_each(|plot| plot.each_value(0, |_, count| points += count))?;
        }
        times.sort();
        let time = times[times.len() / 2];
        let rate = points / time.as_secs_f64() / 1e6;
        println!("tilted {latitude}°: {points} points in {time:.2?}, {rate:.0} million a second");
    }
    Ok(())
}
