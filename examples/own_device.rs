//! Draws into a texture of your own, on a device of your own: `cargo run --release --example own_device`.

use terrella::{Center, Gpu, Map, Renderer, Scene, View, wgpu};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("map"),
        size: wgpu::Extent3d { width: 512, height: 512, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Bgra8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });

    let mut renderer = Renderer::new(&Gpu::from_device(device, queue));
    let drawing = Map::load(&Scene::of(["builtin:earth", "builtin:countries"])?)?.drawing();
    let globe = View::zoomed(&"globe".parse()?, Center::new(0.0, 20.0), 1.0, [512, 512].into(), 0.02);
    for frame in 0..60 {
        // The first call uploads the data. After each, the texture is ready for your own passes to sample.
        renderer.draw(&drawing, &globe.spun(f64::from(frame) * 6.0), &texture)?;
    }
    renderer.gpu().wait()?;
    println!("drew 60 frames on {}", adapter.get_info().name);
    Ok(())
}
