//! Draws a [`Drawing`] in a [`View`]. Knows nothing of files or windows.
//!
//! An image is drawn in blocks. In each, edges are *traced* into segments and those *cover* planes, rasters and markers
//! are drawn into pictures, and one pass *composes* them all. Labels and legends are then *stamped* on.

mod batches;
mod compose;
mod cover;
mod drawing;
mod locate;
mod looks;
mod markers;
mod plan;
mod present;
mod raster;
mod shaders;
mod sheet;
mod sight;
mod stage;
mod stamp;
mod streamed;
#[cfg(test)]
mod tests;
mod trace;
#[cfg(test)]
mod translation_tests;
mod uploads;

use glam::UVec2;
use image::RgbaImage;

pub use crate::graphic::{Brush, Color};
pub(crate) use crate::graphic::{LONGEST_SIDE, WIDEST_STROKE};
pub use drawing::{Annotation, Brushes, Coat, Drawing, Painting, Reach, Strokes, Symbols};
pub(crate) use locate::{Locator, Points};
pub use streamed::Streamed;
pub(crate) use streamed::outlines;

use self::compose::Encoding;
use self::plan::Pass;
use self::stage::{Block, Stage};
use crate::gpu::{Gpu, Scratch};
use crate::projection::View;
use crate::{Error, Result, graphic};

const PAINTED_ROWS: u32 = 256;
const WIDEST_BLOCK: u32 = 8192;
/// Pixels in a block. A software driver's blocks are main memory, and slow to touch for the first time.
const SOFTWARE_BLOCK_PIXELS: u64 = 1 << 20;
const HARDWARE_BLOCK_PIXELS: u64 = 1 << 24;

/// Draws maps on one device. Keep it between frames: it holds the compiled shaders and the uploaded data.
pub struct Renderer {
    gpu: Gpu,
    tracer: trace::Tracer,
    planes: cover::Planes,
    rasters: raster::Rasters,
    markers: markers::Markers,
    locating: locate::Locating,
    composer: compose::Composer,
    stamper: stamp::Stamper,
    presenter: present::Presenter,
    staging: Scratch,
    last_stage: Option<Stage>,
    block_pixels: u64,
    widest_block: u32,
}

impl Renderer {
    /// Compiles nothing until it is needed.
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            tracer: trace::Tracer::new(gpu),
            planes: cover::Planes::new(gpu),
            rasters: raster::Rasters::new(gpu),
            markers: markers::Markers::new(gpu),
            locating: locate::Locating::default(),
            composer: compose::Composer::new(gpu),
            stamper: stamp::Stamper::default(),
            presenter: present::Presenter::default(),
            staging: Scratch::new(gpu, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST),
            last_stage: None,
            block_pixels: if gpu.is_software() { SOFTWARE_BLOCK_PIXELS } else { HARDWARE_BLOCK_PIXELS },
            widest_block: WIDEST_BLOCK.min(gpu.device.limits().max_texture_dimension_2d),
        }
    }

    /// Its device.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The whole image, with straight alpha.
    pub fn pixels(&mut self, drawing: &Drawing, view: &View) -> Result<RgbaImage> {
        let mut bytes = Vec::new();
        self.append_pixels(drawing, view, &mut bytes)?;
        Ok(RgbaImage::from_raw(view.size().x, view.size().y, bytes).expect("every row was drawn"))
    }

    pub(crate) fn append_pixels(&mut self, drawing: &Drawing, view: &View, bytes: &mut Vec<u8>) -> Result<()> {
        self.rows(drawing, view, |rows| {
            bytes.extend_from_slice(rows);
            Ok(())
        })
    }

    /// Hands the image to `sink` in bands of whole rows from the top, as RGBA with straight alpha.
    pub fn rows(&mut self, drawing: &Drawing, view: &View, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if let Some(painting) = drawing.lone_painting() {
            return self.rows_of_painting(painting, view, sink);
        }
        let row_bytes = 4 * view.size().x as usize;
        let mut band = Vec::new();
        self.each_block(drawing, view, Encoding::Straight, |renderer, block| {
            let stride = 4 * renderer.planes.layout.padded.x as usize;
            let bytes = stride as u64 * u64::from(block.size.y);
            renderer.gpu.read(&renderer.composer.canvas.buffer, bytes, &mut renderer.staging, |pixels| {
                let (start, width) = (4 * block.origin.x as usize, 4 * block.size.x as usize);
                if stride == row_bytes && width == row_bytes {
                    return sink(pixels);
                }
                band.resize(row_bytes * block.size.y as usize, 0);
                for (row, part) in band.chunks_mut(row_bytes).zip(pixels.chunks(stride)) {
                    row[start..][..width].copy_from_slice(&part[..width]);
                }
                if start + width == row_bytes { sink(&band) } else { Ok(()) }
            })?
        })
    }

    /// Composing a painting with nothing would take longer than making it.
    fn rows_of_painting(
        &self,
        painting: &dyn Painting,
        view: &View,
        mut sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        check(view).and_then(|()| painting.prepare(&self.gpu, view))?;
        (0..view.size().y).step_by(PAINTED_ROWS as usize).try_for_each(|top| {
            let corners = [UVec2::new(0, top), view.size().with_y(view.size().y.min(top + PAINTED_ROWS))];
            sink(painting.pixels(&self.gpu, view, corners)?.as_flattened())
        })
    }

    /// Replaces the top left of a texture with the image, with premultiplied alpha. The texture needs a colour format
    /// and `RENDER_ATTACHMENT` usage; `COPY_DST` too makes it quicker. The work is submitted to the queue before this returns.
    pub fn draw(&mut self, drawing: &Drawing, view: &View, texture: &wgpu::Texture) -> Result<()> {
        let (size, needed) = (UVec2::new(texture.width(), texture.height()), view.size());
        if size.cmplt(needed).any() || !texture.usage().contains(wgpu::TextureUsages::RENDER_ATTACHMENT) {
            let (width, height) = needed.into();
            return Err(Error::Usage(format!("the texture must be a render attachment of at least {width}x{height}")));
        }
        let copied = present::encoding_for_a_copy(texture);
        self.each_block(drawing, view, copied.unwrap_or(Encoding::Premultiplied), |renderer, block| {
            let (gpu, canvas) = (&renderer.gpu, &renderer.composer.canvas.buffer);
            match copied {
                Some(_) => present::copy(gpu, canvas, block, texture),
                None => renderer.presenter.present(gpu, canvas, block, texture),
            }
            renderer.gpu.check()
        })
    }

    /// Composes each block on the canvas, in reading order, and calls `deliver`.
    fn each_block(
        &mut self,
        drawing: &Drawing,
        view: &View,
        encoding: Encoding,
        mut deliver: impl FnMut(&mut Self, &Block) -> Result<()>,
    ) -> Result<()> {
        self.gpu.check()?;
        check(view)?;
        for coat in &drawing.coats {
            if let Coat::Painting(painting, _) = coat {
                painting.prepare(&self.gpu, view)?;
            }
        }
        drawing
            .bands(view)
            .try_for_each(|rows| self.band(&*drawing.loaded(view, &rows)?, view, rows, encoding, &mut deliver))
    }

    /// The same for some rows, of a drawing that has no streamed coats.
    fn band(
        &mut self,
        drawing: &Drawing,
        view: &View,
        rows: std::ops::Range<u32>,
        encoding: Encoding,
        deliver: &mut impl FnMut(&mut Self, &Block) -> Result<()>,
    ) -> Result<()> {
        let stage = Stage::new(view, drawing, self.last_stage.as_ref());
        let passes = plan::passes(drawing);
        let pages = |coat: &&Coat| {
            if let Coat::Rasters(mosaic, _) = coat { raster::pages_in_sight(&stage, mosaic) } else { Vec::new() }
        };
        let pages: Vec<Vec<_>> = passes.iter().map(|pass| pass.pictures.iter().map(pages).collect()).collect();
        let step = self.block_size(stage.size, passes.iter().map(|pass| pass.planes).max().unwrap_or(0));
        let mut overlay = None;
        for y in rows.clone().step_by(step.y as usize) {
            for x in (0..stage.size.x).step_by(step.x as usize) {
                let origin = UVec2::new(x, y);
                let block = stage.block(&self.gpu, origin, step.min(stage.size.with_y(rows.end) - origin));
                // Labels are placed and inked while the device is busy with the map.
                let mut stamper = std::mem::take(&mut self.stamper);
                let composed = rayon::in_place_scope(|scope| {
                    if drawing.coats.iter().any(|coat| matches!(coat, Coat::Annotation(_))) {
                        let (stamper, overlay) = (&mut stamper, &mut overlay);
                        let corners = [block.origin, block.origin + block.size];
                        scope.spawn(move |_| {
                            stamper.ink(
                                overlay.get_or_insert_with(|| drawing.overlay(view)),
                                drawing.background,
                                corners,
                            );
                        });
                    }
                    self.compose(&stage, &block, (&passes, &pages), drawing.background, encoding)
                });
                composed?;
                stamper.stamp(&self.gpu, &self.composer.canvas.buffer, self.planes.layout, encoding);
                self.stamper = stamper;
                deliver(self, &block)?;
            }
        }
        self.last_stage = Some(stage);
        Ok(())
    }

    fn compose(
        &mut self,
        stage: &Stage,
        block: &Block,
        (passes, pages): (&[Pass], &[Vec<Vec<raster::Page>>]),
        background: Color,
        encoding: Encoding,
    ) -> Result<()> {
        for (index, (pass, pages)) in passes.iter().zip(pages).enumerate() {
            // A pass that stops half way would leave coverage behind for the next image.
            let is_opaque = self
                .prepare(stage, block, (pass, pages), encoding)
                .inspect_err(|_| self.planes = cover::Planes::new(&self.gpu))?;
            let (background, is_last) = (if index == 0 { background } else { Color::NONE }, index + 1 == passes.len());
            self.composer.compose(
                &self.planes,
                background,
                &pass.paints,
                is_opaque,
                if is_last { encoding } else { encoding.unfinished() },
            );
        }
        Ok(())
    }

    /// Draws a pass's planes and pictures, and says whether the first of those is opaque and any others are sparse.
    fn prepare(
        &mut self,
        stage: &Stage,
        block: &Block,
        (pass, pages): (&Pass, &[Vec<raster::Page>]),
        encoding: Encoding,
    ) -> Result<bool> {
        self.planes.begin(block.size, pass.planes);
        let missing = self.rasters.missing(stage, block, pages.iter().flatten());
        let mut read = Ok(());
        rayon::in_place_scope(|scope| {
            if !missing.is_empty() {
                scope.spawn(|_| read = self.rasters.read_ahead(&missing));
            }
            pass.shapes.iter().try_for_each(|&(shape, target)| {
                self.tracer.trace(stage, block, shape, target, &mut |segments, count| {
                    self.planes.cover(target, segments, count);
                    Ok(())
                })
            })
        })?;
        read?;
        let mut is_opaque = true;
        for (slot, (coat, pages)) in pass.pictures.iter().zip(pages).enumerate() {
            let picture = self.composer.picture(slot, block.size, encoding.format());
            if let Coat::Rasters(_, opacity) = coat {
                is_opaque &= self.rasters.draw(stage, block, pages, picture)? && *opacity >= 1.0 && slot == 0;
            } else if let Coat::Painting(painting, _) = coat {
                let mut pixels = painting.pixels(&self.gpu, &stage.view, [block.origin, block.origin + block.size])?;
                let order = if encoding == Encoding::BlueFirst { [2, 1, 0] } else { [0, 1, 2] };
                for pixel in pixels.iter_mut().filter(|pixel| pixel[3] > 0) {
                    let [first, second, third] = order.map(|at| graphic::share_of(pixel[at], pixel[3]));
                    *pixel = [first, second, third, pixel[3]];
                }
                self.gpu.write_level(picture.texture(), 0, block.size, &pixels);
                is_opaque = false;
            } else {
                let mask = pass.mask(slot).map(|plane| (&self.planes, plane));
                self.markers.draw(stage, block, coat, picture, mask);
                is_opaque &= slot > 0 && mask.is_some();
            }
        }
        Ok(is_opaque)
    }

    fn block_size(&self, image: UVec2, planes: u32) -> UVec2 {
        let longest = self.widest_block;
        let pixels = self.block_pixels.min(self.gpu.binding_limit() / 4 / u64::from(planes.max(1)));
        let width = image.x.min(longest);
        // Whole strips of whole columns must fit, as the planes are padded to those.
        let strips = (pixels / u64::from(cover::Layout::new(UVec2::new(width, 1)).padded.element_product())).max(1);
        UVec2::new(width, cover::STRIP * (strips as u32).min(longest / cover::STRIP))
    }
}

fn check(view: &View) -> Result<()> {
    let (size, extent) = (view.size(), view.frame().extent.size());
    if size.min_element() == 0 || size.max_element() > LONGEST_SIDE {
        return Err(Error::Usage(format!(
            "an image of {}x{} cannot be drawn; each side is from 1 to {LONGEST_SIDE}",
            size.x, size.y
        )));
    }
    let scale = view.mapping().flattening.pixels_per_radian;
    if !(extent.min_element() > 0.0 && (1e-3..1e11).contains(&scale) && view.mapping().chart_from_earth.is_finite()) {
        return Err(Error::Usage(
            "the view is empty, or its pixels are under a tenth of a millimetre; widen the frame".into(),
        ));
    }
    Ok(())
}
