//! The library, as another program uses it.

use glam::DVec2;
use terrella::{AdapterChoice, Center, Error, Gpu, Map, Renderer, Scene, wgpu};

use crate::support::*;

fn countries() -> Map {
    Map::load(&Scene::default()).unwrap()
}

#[test]
fn it_draws_into_a_callers_texture_on_a_callers_device() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter =
        AdapterChoice::from_env().pick(pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all())));
    let (device, queue) = pollster::block_on(adapter.unwrap().request_device(&Default::default())).unwrap();
    let mut renderer = Renderer::new(&Gpu::from_device(device.clone(), queue.clone()));
    let mut scene = Scene::of(["builtin:earth", "builtin:countries"]).unwrap();
    (scene.setting.credit, scene.setting.background) = (Some("By us".into()), Some("gold".parse().unwrap()));
    let (drawing, view) = (Map::load(&scene).unwrap().drawing(), whole("globe", Center::new(20.0, 10.0), [64, 48]));
    let expected = renderer.pixels(&drawing, &view).unwrap();

    use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm, Rgba8UnormSrgb};
    let usages = [wgpu::TextureUsages::empty(), wgpu::TextureUsages::COPY_DST];
    for (format, usage) in
        [Rgba8Unorm, Rgba8UnormSrgb, Bgra8Unorm].into_iter().flat_map(|format| usages.map(|usage| (format, usage)))
    {
        let size = wgpu::Extent3d { width: 64, height: 48, depth_or_array_layers: 1 };
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        renderer.draw(&drawing, &view, &texture).unwrap();
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 256 * 48,
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            size,
        );
        queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        renderer.gpu().wait().unwrap();
        let mut drawn = buffer.get_mapped_range(..).unwrap().to_vec();
        drawn.chunks_mut(4).filter(|_| format == Bgra8Unorm).for_each(|pixel| pixel.swap(0, 2));
        assert!(drawn.iter().zip(expected.iter()).all(|(a, b)| a.abs_diff(*b) <= 1), "{format:?}");

        let too_large = whole("globe", Center::default(), [65, 48]);
        assert!(matches!(renderer.draw(&drawing, &too_large, &texture), Err(Error::Usage(_))));
    }
}

#[test]
fn a_lost_device_is_an_error_and_another_takes_over() {
    let (drawing, view) = (countries().drawing(), whole("globe", Center::default(), [64, 64]));
    let gpu = Gpu::new(&AdapterChoice::from_env()).unwrap();
    let mut renderer = Renderer::new(&gpu);
    let before = renderer.pixels(&drawing, &view).unwrap();
    gpu.device().destroy();
    assert!(matches!(renderer.pixels(&drawing, &view), Err(Error::Gpu(_))));
    assert!(pixels(&drawing, &view) == before);
}

#[test]
fn picking_finds_countries_with_their_codes() {
    let (map, view) = (countries(), whole("eqearth", Center::new(150.0, 20.0), [1000, 500]));
    let code_at = |place: [f64; 2]| {
        let picked = map.pick(&view, 0, view.mapping().project(DVec2::from(place)).unwrap(), 3.0)?;
        picked.attributes.into_iter().find(|(name, _)| name == "iso_a3").map(|(_, value)| value)
    };
    let places = [[2.0, 47.0], [9.0, 61.0], [-176.0, 67.0], [0.0, -85.0], [28.2, -29.6]];
    assert_eq!(places.map(|place| code_at(place).unwrap()), ["FRA", "NOR", "RUS", "ATA", "LSO"]);
    assert_eq!(code_at([-30.0, 20.0]), None);
}
