//! A map in a dozen lines: `cargo run --release --example map`.

use terrella::{Center, Scene};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: no other thread has been started.
    unsafe { terrella::gpu::prepare_drivers() };
    let mut scene = Scene::of(["builtin:earth", "builtin:countries"])?;
    scene.framing.projection = Some("robinson".parse()?);
    scene.framing.center = Some(Center::new(150.0, 0.0));
    scene.style.stroke = Some("gold".parse()?);
    let pixels = terrella::render(&scene)?;
    Ok(pixels.save("map.png")?)
}
