//! Terrella draws maps on the GPU, or quickly without one, and is exact at every rotation.
//!
//! A [`Scene`] says what to draw, a [`Map`] is a scene with its data loaded, and a [`Renderer`] draws the map's
//! [`Drawing`] in a [`View`]. Data is uploaded once, so another view costs only a frame.
//!
//! ```
//! use terrella::{Center, Scene};
//!
//! let mut scene = Scene::of(["builtin:countries"])?;
//! scene.framing.projection = Some("robinson".parse()?);
//! scene.framing.center = Some(Center::new(150.0, 0.0));
//! scene.framing.size = Some("800x420".parse()?);
//! let image = terrella::render(&scene)?;
//! assert_eq!(image.dimensions(), (800, 420));
//! # Ok::<(), terrella::Error>(())
//! ```
//!
//! Most programs need only the items at this level. The modules are for going further:
//!
//! | To | See |
//! |---|---|
//! | Style layers, animate, or pick a feature | [`scene`], [`map`] |
//! | Frame a view, or project positions | [`projection`], [`sphere`] |
//! | Make tiles, packs or counts | [`tile`], [`pack`], [`analysis`] |
//! | Compare or encode images | [`export`] |
//! | Write a plot or a job of your own | [`plot`], [`job`] |
//! | Read files, or draw without a scene | [`source`], [`mesh`], [`mod@render`] |

#![warn(missing_docs)]

pub mod analysis;
mod error;
pub mod export;
mod figure;
pub mod gpu;
pub mod graphic;
pub mod job;
mod kinds;
mod locked;
pub mod map;
pub mod mesh;
pub mod pack;
pub mod plot;
pub mod projection;
mod query;
pub mod render;
mod scale;
pub mod scene;
pub mod source;
pub mod sphere;
pub mod storage;
pub mod tile;
#[cfg(feature = "viewer")]
pub mod viewer;

pub use error::{Error, Result};
pub use gpu::{AdapterChoice, Gpu};
pub use kinds::job_kinds;
pub use map::Map;
pub use projection::{Mapping, Projection, View};
pub use render::{Color, Drawing, Renderer};
pub use scene::Scene;
pub use sphere::Center;
pub use {glam, image, wgpu};

/// Draws a scene on the best adapter, or the one that `TERRELLA_ADAPTER` names. The pixels have straight alpha.
/// To draw more than one image, keep a [`Map`] and a [`Renderer`].
pub fn render(scene: &Scene) -> Result<image::RgbaImage> {
    let (map, gpu) = (Map::load(scene)?, Gpu::new(&AdapterChoice::from_env())?);
    let view = map.view()?;
    Renderer::new(&gpu).pixels(&map.plotted(&gpu, &view, &plot::Plotting::default(), |_| {})?.drawing(), &view)
}
