//! A map regression test, as your CI would run it: `cargo run --release --example regression`.
//! Set `UPDATE_MAPS=1` to accept a change. `terrella render` and `terrella diff` do the same from a shell.

use std::path::Path;

use terrella::Scene;
use terrella::export::{Tolerance, compare, read_image};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: no other thread has been started.
    unsafe { terrella::gpu::prepare_drivers() };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/scenes");
    let actual = terrella::render(&Scene::open(folder.join("pacific.toml"))?)?;
    if std::env::var_os("UPDATE_MAPS").is_some() {
        actual.save(folder.join("pacific.png"))?;
    }
    let (size, expected) = read_image(folder.join("pacific.png"))?;
    // One adapter always gives the same bytes. This allows for the rounding of another.
    let comparison = compare(&expected, &actual, size, Tolerance { channel: 8, pixels: 20 })?;
    if !comparison.matches {
        comparison.save_picture("pacific.diff.png")?;
        return Err(format!("{comparison}; see pacific.diff.png").into());
    }
    println!("{comparison}");
    Ok(())
}
