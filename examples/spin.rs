//! A spinning globe: `cargo run --release --example spin`.

use terrella::{AdapterChoice, Center, Gpu, Map, Renderer, Result, Scene};

fn main() -> Result<()> {
    // SAFETY: no other thread has been started.
    unsafe { terrella::gpu::prepare_drivers() };
    let mut scene = Scene::of(["builtin:earth", "builtin:countries"])?;
    scene.framing.projection = Some("globe".parse()?);
    scene.framing.center = Some(Center::new(0.0, 20.0));
    scene.framing.size = Some("400".parse()?);
    scene.animation.spin = Some(360.0);

    let map = Map::load(&scene)?;
    let mut renderer = Renderer::new(&Gpu::new(&AdapterChoice::from_env())?);
    map.animate(&mut renderer, &map.timeline_for("spin.gif")?, "spin.gif", || {})
}
