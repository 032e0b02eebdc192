//! Times frames on the adapter in use, with the data resident and nothing read back:
//! `cargo run --release --example frame_time -- 3840x2160 builtin:earth builtin:countries`.

use std::time::Instant;

use terrella::{AdapterChoice, Center, Gpu, Map, Renderer, Scene, View, wgpu};

const FRAMES: u32 = 120;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let size: terrella::scene::Size = arguments.next().ok_or("give a size and some inputs")?.parse()?;
    let (width, height) = (size.width, size.height.unwrap_or(size.width / 2));
    let drawing = Map::load(&Scene::of(arguments)?)?.drawing();
    let gpu = Gpu::new(&AdapterChoice::from_env())?;
    let texture = gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
    });
    let mut renderer = Renderer::new(&gpu);
    println!("{}, {width}x{height}, median of {FRAMES} frames", gpu.device().adapter_info().name);
    for projection in std::env::var("PROJECTIONS").unwrap_or("globe,equal-earth".into()).split(',') {
        let view = View::zoomed(&projection.parse()?, Center::new(0.0, 20.0), 1.0, [width, height].into(), 0.02);
        let mut times = Vec::new();
        for frame in 0..FRAMES {
            let start = Instant::now();
            renderer.draw(&drawing, &view.spun(f64::from(3 * frame)), &texture)?;
            gpu.wait()?;
            times.push(start.elapsed());
        }
        times.sort();
        println!("{projection}: {:.2?}", times[times.len() / 2]);
    }
    Ok(())
}
