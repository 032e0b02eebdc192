//! Inks an overlay on the CPU, where a few hundred labels cost less than their quads would, and runs
//! `layers/stamp.wgsl` on just the pixels that it touches.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2};
use rustc_hash::FxHashMap;
use tiny_skia::{FillRule, LineCap, LineJoin, Mask, Paint, Pixmap, PixmapMut, Stroke, Transform};
use wgpu::{Buffer, BufferUsages};

use super::compose::Encoding;
use super::cover::Layout;
use super::{Brush, Color, shaders};
use crate::gpu::Gpu;
use crate::graphic::{Ends, Glyph, Mark, Overlay, Path, PathBuilder, Text};

/// A glyph is inked at this many places within a pixel, each way, so that moving text does not shake.
const PHASES: i32 = 4;
const MOST_KEPT_BYTES: usize = 32 << 20;
const BATCH_DOTS: usize = 1 << 21;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct StampUniform {
    pub window: [i32; 4],
    pub canvas_stride: u32,
    pub encoding: u32,
    pub dots: u32,
    padding: u32,
}

/// A font's address, a glyph, the bits of its size and of its halo's reach, and its place within a pixel.
type GlyphKey = (usize, u16, u32, u32, IVec2);

/// The coverage of a glyph's halo and of its letter, and their corner from its origin.
struct Sprite {
    corner: IVec2,
    size: IVec2,
    coverage: Vec<[u8; 2]>,
}

#[derive(Default)]
pub(super) struct Stamper {
    pipeline: Option<wgpu::ComputePipeline>,
    sprites: FxHashMap<GlyphKey, Option<Sprite>>,
    sprite_bytes: usize,
    /// The block's pixels, premultiplied. They are all zero between blocks.
    pixels: Vec<[u8; 4]>,
    size: IVec2,
    touched: Vec<[IVec2; 2]>,
    window: [IVec2; 2],
    /// Positions and colours.
    dots: Vec<[u32; 2]>,
}

impl Stamper {
    /// Inks the part of an overlay that lies between two corners.
    pub fn ink(&mut self, overlay: &Overlay, background: Color, [origin, end]: [UVec2; 2]) {
        if overlay.window.is_none() && overlay.marks.is_empty() {
            return;
        }
        self.size = (end - origin).as_ivec2();
        let count = self.size.element_product() as usize;
        if self.pixels.len() < count {
            self.pixels = bytemuck::zeroed_vec(count);
        }
        if self.sprite_bytes > MOST_KEPT_BYTES {
            (self.sprites, self.sprite_bytes) = Default::default();
        }
        let inside = |corner: Vec2| (corner.as_ivec2() - origin.as_ivec2()).clamp(IVec2::ZERO, self.size);
        self.window = overlay.window.map_or([IVec2::ZERO, self.size], |window| window.map(inside));
        let ([low, high], size) = (self.window, self.size);
        let margins = [
            [IVec2::ZERO, size.with_y(low.y)],
            [high.with_x(0), size],
            [low.with_x(0), high.with_x(low.x)],
            [low.with_x(high.x), high.with_x(size.x)],
        ];
        for row in margins.into_iter().flat_map(|margin| rows(margin, size)) {
            self.pixels[row].fill(bytes(background));
        }

        for mark in &overlay.marks {
            match mark {
                Mark::Shape(path, brush, ends) => self.shape(path, brush, *ends, origin),
                Mark::Disc(centre, radius, brush) => {
                    PathBuilder::from_circle(centre.x, centre.y, *radius)
                        .inspect(|disc| self.shape(disc, brush, Ends::Round, origin));
                }
                Mark::Text(text) => self.text(text, origin),
                Mark::Image(..) | Mark::Group(..) => {}
            }
        }
        margins.into_iter().for_each(|margin| self.gather(margin, true));
        std::mem::take(&mut self.touched).into_iter().for_each(|touched| self.gather(touched, false));
    }

    /// Lays what was last inked on the canvas.
    pub fn stamp(&mut self, gpu: &Gpu, canvas: &Buffer, layout: Layout, encoding: Encoding) {
        for dots in self.dots.chunks(BATCH_DOTS) {
            let uniform = gpu.uniform(&StampUniform {
                window: bytemuck::cast(self.window),
                canvas_stride: layout.padded.x,
                encoding: encoding as u32,
                dots: dots.len() as u32,
                padding: 0,
            });
            let pipeline = self.pipeline.get_or_insert_with(|| gpu.compute_pipeline(shaders::STAMP));
            let (groups, dots) =
                (UVec2::new(dots.len().div_ceil(64) as u32, 1), gpu.upload(dots, BufferUsages::STORAGE));
            let buffers = [&uniform, &dots, canvas].map(Buffer::as_entire_binding);
            gpu.submit(|encoder| gpu.dispatch(encoder, pipeline, &buffers, groups));
        }
        self.dots.clear();
    }

    /// Moves the pixels of a rectangle to the dots. In a margin the empty ones count too, as they rub out the map.
    fn gather(&mut self, corners: [IVec2; 2], is_margin: bool) {
        for row in rows(corners, self.size) {
            let first = (((row.start / self.size.x as usize) << 16) + row.start % self.size.x as usize) as u32;
            let dots =
                (first..).zip(&mut self.pixels[row]).map(|(at, pixel)| [at, u32::from_le_bytes(std::mem::take(pixel))]);
            self.dots.extend(dots.filter(|dot| is_margin || dot[1] != 0));
        }
    }

    /// Changes each pixel of a rectangle that is in the block, given its place in that rectangle.
    fn blend(&mut self, corners @ [corner, _]: [IVec2; 2], blended: impl Fn(IVec2, [u8; 4]) -> [u8; 4]) {
        let first = corner.max(IVec2::ZERO) - corner;
        for (y, row) in (first.y..).zip(rows(corners, self.size)) {
            (first.x..).zip(&mut self.pixels[row]).for_each(|(x, pixel)| *pixel = blended(IVec2::new(x, y), *pixel));
        }
        self.touched.push(corners);
    }

    fn shape(&mut self, path: &Path, brush: &Brush, ends: Ends, origin: UVec2) {
        let (bounds, origin, reach) = (path.bounds(), origin.as_vec2(), 0.5 * brush.stroke_width + 2.0);
        let corners =
            [Vec2::new(bounds.left(), bounds.top()) - reach, Vec2::new(bounds.right(), bounds.bottom()) + reach];
        let corners = corners.map(|corner| (corner - origin).as_ivec2());
        let pixels = bytemuck::cast_slice_mut(&mut self.pixels[..self.size.element_product() as usize]);
        let canvas = PixmapMut::from_bytes(pixels, self.size.x as u32, self.size.y as u32);
        let Some(mut canvas) = canvas.filter(|_| rows(corners, self.size).next().is_some()) else { return };
        let paint = |Color([red, green, blue, alpha])| {
            let mut paint = Paint::default();
            paint.set_color_rgba8(red, green, blue, alpha);
            paint
        };
        let shift = Transform::from_translate(-origin.x, -origin.y);
        if brush.fill.shows() {
            canvas.fill_path(path, &paint(brush.fill), FillRule::Winding, shift, None);
        }
        if brush.strokes() {
            canvas.stroke_path(path, &paint(brush.stroke), &pen(brush.stroke_width, ends), shift, None);
        }
        self.touched.push(corners);
    }

    fn text(&mut self, text: &Text, origin: UVec2) {
        let (start, size) = (text.origin - origin.as_vec2(), self.size.as_vec2());
        let (low, high) = (start - 2.0 * text.size, start + text.size * Vec2::new(text.line.width() + 2.0, 2.0));
        if high.min_element() < 0.0 || low.cmpgt(size).any() {
            return;
        }
        let mut placed = Vec::with_capacity(text.line.glyphs.len());
        for glyph in &text.line.glyphs {
            let at = ((text.origin + glyph.offset * text.size) * PHASES as f32).round().as_ivec2();
            let phase = at.rem_euclid(IVec2::splat(PHASES));
            let key = (
                std::ptr::from_ref(glyph.font).addr(),
                glyph.id,
                text.size.to_bits(),
                text.halo_reach().to_bits(),
                phase,
            );
            self.sprites.entry(key).or_insert_with(|| {
                Sprite::new(glyph, text, phase).inspect(|sprite| self.sprite_bytes += 2 * sprite.coverage.len())
            });
            placed.push((key, (at - phase) / PHASES - origin.as_ivec2()));
        }
        let sprites =
            placed.iter().filter_map(|(key, at)| self.sprites[key].as_ref().map(|sprite| (sprite, at + sprite.corner)));
        let bounds = sprites.clone().map(|(sprite, corner)| [corner, corner + sprite.size]);
        let Some([low, high]) = bounds.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) else { return };
        let [low, high] = [low, high].map(|corner| corner.clamp(IVec2::ZERO, self.size));

        // The halos of a line are merged first, so that they neither add up nor cover a letter.
        let size = high - low;
        let mut line = vec![[0_u8; 2]; size.element_product() as usize];
        for (sprite, corner) in sprites {
            let targets = rows([corner - low, corner - low + sprite.size], size);
            for (target, source) in targets.zip(rows([low - corner, high - corner], sprite.size)) {
                for (all, [halo, letter]) in line[target].iter_mut().zip(&sprite.coverage[source]) {
                    *all = [all[0].max(*halo), all[1].saturating_add(*letter)];
                }
            }
        }
        let (halo, color) = (bytes(text.halo), bytes(text.color));
        self.blend([low, high], |at, below| match line[(at.y * size.x + at.x) as usize] {
            [0, 0] => below,
            [round, within] => over(over(below, halo, round), color, within),
        });
    }
}

impl Sprite {
    fn new(glyph: &Glyph, text: &Text, phase: IVec2) -> Option<Self> {
        let outline = glyph.font.outline(glyph.id, phase.as_vec2() / PHASES as f32, text.size)?;
        let bounds = outline.bounds().outset(text.halo_reach(), text.halo_reach())?.round_out()?;
        let shift = Transform::from_translate(-bounds.x() as f32, -bounds.y() as f32);
        let mut letter = Mask::new(bounds.width(), bounds.height())?;
        letter.fill_path(&outline, FillRule::Winding, true, shift);
        let mut halo = Pixmap::new(bounds.width(), bounds.height())?;
        if text.halo.shows() {
            halo.stroke_path(&outline, &Paint::default(), &pen(2.0 * text.halo_reach(), Ends::Round), shift, None);
        }
        Some(Self {
            corner: IVec2::new(bounds.x(), bounds.y()),
            size: UVec2::new(bounds.width(), bounds.height()).as_ivec2(),
            coverage: halo.pixels().iter().zip(letter.data()).map(|(halo, &letter)| [halo.alpha(), letter]).collect(),
        })
    }
}

fn pen(width: f32, ends: Ends) -> Stroke {
    let line_cap = if ends == Ends::Round { LineCap::Round } else { LineCap::Butt };
    Stroke { width, line_cap, line_join: LineJoin::Round, ..Stroke::default() }
}

/// The indices of each row of a rectangle, as far as it lies within an image.
fn rows(corners: [IVec2; 2], size: IVec2) -> impl Iterator<Item = std::ops::Range<usize>> {
    let [low, high] = corners.map(|corner| corner.clamp(IVec2::ZERO, size));
    let row = move |y: i32| (y * size.x + low.x) as usize..(y * size.x + high.x) as usize;
    (low.y..if low.x < high.x { high.y } else { 0 }).map(row)
}

fn bytes(color: Color) -> [u8; 4] {
    (255.0 * color.premultiplied()).round().to_array().map(|channel| channel as u8)
}

fn over(below: [u8; 4], above: [u8; 4], coverage: u8) -> [u8; 4] {
    let share = |value: u8, share: u8| ((u16::from(value) * u16::from(share) + 127) / 255) as u8;
    let kept = u8::MAX - share(above[3], coverage);
    std::array::from_fn(|channel| share(above[channel], coverage).saturating_add(share(below[channel], kept)))
}
