//! Draws a frame: the map, the panel beside it, and what floats over both.

use egui::epaint::Primitive;
use egui::{ClippedPrimitive, Mesh, Rect};
use glam::UVec2;
use wgpu::{LoadOp, Texture, TextureUsages};

use super::kept::Kept;
use super::session::{Session, Severity};
use super::ui::PANEL_FILL;
use crate::{Error, Gpu, Renderer, Result, View};

/// What egui made of one frame.
pub struct Overlay {
    pub primitives: Vec<ClippedPrimitive>,
    pub textures: egui::TexturesDelta,
    pub pixels_per_point: f32,
}

impl Drop for Overlay {
    fn drop(&mut self) {
        self.textures.clear();
    }
}

/// The map is not drawn again for a move of the pointer, nor the panel for a move of the map.
pub struct Painter {
    renderer: Renderer,
    egui: egui_wgpu::Renderer,
    /// Of a view, a revision of the map, a scale and a step.
    map: Kept<(View, u64, f64, usize)>,
    /// Of meshes with their clipping rectangles.
    panel: Kept<Vec<(Rect, Mesh)>>,
}

impl Painter {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let egui = egui_wgpu::Renderer::new(gpu.device(), format, options);
        Self { renderer: Renderer::new(gpu), egui, map: Kept::default(), panel: Kept::default() }
    }

    pub fn gpu(&self) -> &Gpu {
        self.renderer.gpu()
    }

    /// Call this for every overlay, even one that is not drawn, as egui sends each change once.
    pub fn update_textures(&mut self, overlay: &Overlay) {
        let gpu = self.renderer.gpu();
        for (id, changes) in &overlay.textures.set {
            changes.iter().for_each(|change| self.egui.update_texture(gpu.device(), gpu.queue(), *id, change));
            self.panel = Kept::default();
        }
    }

    /// A map that cannot be drawn is reported to the session. An error is the device's.
    pub fn draw(&mut self, session: &mut Session, overlay: &Overlay, target: &Texture) -> Result<()> {
        let gpu = self.gpu().clone();
        let mut paint = |primitives: &[_], texture: &Texture, clears| {
            paint(&gpu, &mut self.egui, primitives, overlay.pixels_per_point, texture, clears);
            gpu.check()
        };
        let can_copy = target.usage().contains(TextureUsages::COPY_DST);
        // Otherwise the map and the panel between them cover the window.
        if !can_copy || session.map().is_none() {
            paint(&[], target, true)?;
        }
        let (map_size, window_size) = (session.navigator.size(), UVec2::new(target.width(), target.height()));

        let outcome = session.drawing().map_or(Ok(()), |drawing| {
            let view = session.navigator.camera().view();
            let mut draw = |texture: &Texture| self.renderer.draw(&drawing, &view, texture);
            if !can_copy || session.navigator.is_moving() || session.navigator.is_dragging() {
                return draw(target);
            }
            let subject = (view.clone(), session.revision(), session.scale(), session.step);
            self.map.show(&gpu, target, [UVec2::ZERO, map_size], subject, draw)
        });
        match outcome {
            Err(error @ Error::Gpu(_)) => return Err(error),
            Err(error) => {
                paint(&[], target, true)?;
                session.tell(Severity::Error, error);
            }
            Ok(()) => {}
        }

        let has_panel = can_copy && map_size.x < window_size.x;
        let edge = if has_panel { map_size.x as f32 / overlay.pixels_per_point } else { f32::INFINITY };
        let meshes = meshes_right_of(edge, &overlay.primitives);
        let (panel, floating) = overlay.primitives.split_at(meshes.len());
        if has_panel {
            let corners = [map_size.with_y(0), window_size];
            self.panel.show(&gpu, target, corners, meshes, |texture| paint(panel, texture, true))?;
        }
        if !floating.is_empty() {
            paint(floating, target, false)?;
        }
        overlay.textures.free.iter().for_each(|id| self.egui.free_texture(id));
        gpu.check()
    }
}

/// The meshes that come first and lie wholly to the right of an edge.
fn meshes_right_of(edge: f32, primitives: &[ClippedPrimitive]) -> Vec<(Rect, Mesh)> {
    let beyond = |clipped: &ClippedPrimitive| match &clipped.primitive {
        Primitive::Mesh(mesh) if edge.is_finite() && mesh.calc_bounds().min.x.max(clipped.clip_rect.min.x) >= edge => {
            Some((clipped.clip_rect, mesh.clone()))
        }
        _ => None,
    };
    primitives.iter().map_while(beyond).collect()
}

/// Draws egui's primitives, over the panel's colour if it `clears`. That is far cheaper on a software driver than
/// having egui fill the panel.
fn paint(
    gpu: &Gpu,
    egui: &mut egui_wgpu::Renderer,
    primitives: &[ClippedPrimitive],
    pixels_per_point: f32,
    target: &Texture,
    clears: bool,
) {
    let is_srgb = target.format().is_srgb();
    let fill = if is_srgb { egui::Rgba::from(PANEL_FILL).to_array() } else { PANEL_FILL.to_normalized_gamma_f32() };
    let [r, g, b, a] = fill.map(f64::from);
    let load = if clears { LoadOp::Clear(wgpu::Color { r, g, b, a }) } else { LoadOp::Load };
    let view = &target.create_view(&Default::default());
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let attachment = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };

    let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: [target.width(), target.height()], pixels_per_point };
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let uploads = egui.update_buffers(gpu.device(), gpu.queue(), &mut encoder, primitives, &screen);
    egui.render(&mut encoder.begin_render_pass(&pass).forget_lifetime(), primitives, &screen);
    gpu.queue().submit(uploads.into_iter().chain([encoder.finish()]));
}
