//! A morph, frame by frame, for when you want to drive it yourself: `cargo run --release --example morph`.

use terrella::export::{Movie, MovieOptions};
use terrella::scene::Ease;
use terrella::{AdapterChoice, Center, Gpu, Map, Renderer, Result, Scene, View};

const FRAMES: u32 = 60;

fn main() -> Result<()> {
    // SAFETY: no other thread has been started.
    unsafe { terrella::gpu::prepare_drivers() };
    let drawing = Map::load(&Scene::of(["builtin:countries"])?)?.drawing();
    let mut renderer = Renderer::new(&Gpu::new(&AdapterChoice::from_env())?);
    let size = [640, 360].into();
    let globe = View::zoomed(&"globe".parse()?, Center::new(20.0, 25.0), 1.0, size, 0.03);
    let goode = View::zoomed(&"igh".parse()?, Center::default(), 1.0, size, 0.03);

    let options = MovieOptions { fps: 30.0, frames: FRAMES, looped: false, opaque: true };
    let mut movie = Movie::create("morph.apng".as_ref(), size, &options)?;
    for frame in 0..FRAMES {
        let share = Ease::InOut.at(f64::from(frame) / f64::from(FRAMES - 1));
        movie.write_frame(&renderer.pixels(&drawing, &globe.morphed(&goode, share))?)?;
    }
    movie.finish()
}
