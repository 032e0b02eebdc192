//! `terrella doctor`.

use serde_json::json;
use terrella::export::Movie;
use terrella::scene::Size;
use terrella::{AdapterChoice, Error, Gpu, Map, Renderer, Result, Scene};

use super::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self, choice: &AdapterChoice) -> Result<()> {
        let gpu = Gpu::new(choice)?;
        draws_the_world(&gpu)?;
        let (used, all) = (gpu.device().adapter_info(), terrella::gpu::adapters());
        let has_ffmpeg = Movie::check("test.mp4".as_ref()).is_ok();
        if self.json {
            let facts = |info: &wgpu::AdapterInfo| {
                let driver = format!("{} {}", info.driver, info.driver_info);
                json!({ "name": info.name, "backend": info.backend.to_str(), "software": info.device_type == wgpu::DeviceType::Cpu, "driver": driver.trim() })
            };
            let adapters: Vec<_> = all.iter().map(facts).collect();
            return print(format_args!(
                "{:#}",
                json!({ "version": env!("CARGO_PKG_VERSION"), "adapter": facts(&used), "adapters": adapters, "ffmpeg": has_ffmpeg })
            ));
        }
        let line = |info: &wgpu::AdapterInfo| format!("{} ({}, {})", info.name, info.backend, info.driver_info);
        print(format_args!("terrella  {}", env!("CARGO_PKG_VERSION")))?;
        print(format_args!(
            "adapter   {}: {}, and it draws",
            line(&used),
            if gpu.is_software() { "software" } else { "hardware" }
        ))?;
        all.iter()
            .filter(|info| line(info) != line(&used))
            .try_for_each(|info| print(format_args!("also      {}", line(info))))?;
        print(format_args!("ffmpeg    {}", if has_ffmpeg { "found" } else { "not found; only .mp4 and .webm need it" }))
    }
}

/// Draws the land alone in an equal-area projection, and checks that it takes up its true share of the map.
fn draws_the_world(gpu: &Gpu) -> Result<()> {
    const LAND_SHARE: f64 = 0.287;
    let mut scene = Scene::of(["builtin:land"])?;
    scene.framing.projection = Some("mollweide".parse()?);
    scene.framing.center = Some("150,20".parse()?);
    scene.framing.size = Some(Size { width: 256, height: Some(128) });
    (scene.setting.bare, scene.style.stroke_width) = (Some(true), Some(0.0));
    let map = Map::load(&scene)?;
    let image = Renderer::new(gpu).pixels(&map.drawing(), &map.view()?)?;
    let covered: f64 = image.pixels().map(|pixel| f64::from(pixel[3]) / 255.0).sum();
    let share = covered / (std::f64::consts::FRAC_PI_4 * f64::from(image.width() * image.height()));
    match (share - LAND_SHARE).abs() < 0.01 {
        true => Ok(()),
        false => Err(Error::Gpu(format!(
            "{} drew a test map wrongly; try another with --adapter",
            gpu.device().adapter_info().name
        ))),
    }
}
