//! The window's surface and the device that draws on it. After a failure it is replaced whole.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use glam::UVec2;
use wgpu::{Backends, CurrentSurfaceTexture, TextureUsages};
use winit::event_loop::OwnedDisplayHandle;
use winit::window::Window;

use super::session::{Session, Severity};
use super::ui::PANEL_FILL;
use crate::{AdapterChoice, Error, Gpu, Renderer, Result, View};

/// What egui made of one frame.
pub struct Overlay {
    pub primitives: Vec<egui::ClippedPrimitive>,
    pub textures: egui::TexturesDelta,
    pub pixels_per_point: f32,
}

impl Drop for Overlay {
    fn drop(&mut self) {
        self.textures.clear();
    }
}

/// What came of trying to draw a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Shown,
    /// Nobody can see the window.
    Hidden,
    TryAgain,
}

/// The last map that was drawn, so that moving the pointer or using the panel does not draw it again.
struct Picture {
    texture: wgpu::Texture,
    /// The view, the map's revision and the scale.
    of: (View, u64, f64),
}

pub struct Screen {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    adapter: wgpu::Adapter,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    renderer: Renderer,
    painter: egui_wgpu::Renderer,
    picture: Option<Picture>,
}

impl Screen {
    pub fn new(window: Arc<Window>, display: &OwnedDisplayHandle, choice: &AdapterChoice, vsync: bool) -> Result<Self> {
        let (surface, adapter) = find(&window, display, choice)?;
        let gpu = Gpu::on_adapter(&adapter)?;
        let offered = surface.get_capabilities(&adapter);
        let mut config = surface.get_default_config(&adapter, 1, 1).ok_or_else(|| cannot_show(choice))?;
        // Colours are blended as stored, so an sRGB format would only undo and redo the curve.
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        config.format = plain.into_iter().find(|format| offered.formats.contains(format)).unwrap_or(config.format);
        config.usage |= offered.usages & TextureUsages::COPY_DST;
        config.present_mode = if vsync { wgpu::PresentMode::AutoVsync } else { wgpu::PresentMode::AutoNoVsync };
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let painter = egui_wgpu::Renderer::new(gpu.device(), config.format, options);
        let renderer = Renderer::new(&gpu);
        Ok(Self { window, surface, adapter, config, is_configured: false, renderer, painter, picture: None })
    }

    pub fn gpu(&self) -> &Gpu {
        self.renderer.gpu()
    }

    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.adapter
    }

    /// Draws the map with the panel beside it. An error means that the device or the surface is lost.
    pub fn draw(&mut self, size: UVec2, session: &mut Session, overlay: &Overlay) -> Result<Outcome> {
        // A loss is reported only when the device is polled.
        _ = self.gpu().device().poll(wgpu::PollType::Poll);
        self.gpu().check()?;
        // egui's renderer panics if the device goes in the middle of a frame.
        catch_unwind(AssertUnwindSafe(|| self.try_to_draw(size, session, overlay)))
            .unwrap_or_else(|_| Err(Error::Gpu("the device failed in the middle of a frame".into())))
    }

    fn try_to_draw(&mut self, size: UVec2, session: &mut Session, overlay: &Overlay) -> Result<Outcome> {
        let gpu = self.gpu().clone();
        for (id, changes) in &overlay.textures.set {
            changes.iter().for_each(|change| self.painter.update_texture(gpu.device(), gpu.queue(), *id, change));
        }
        if !self.is_configured || size != UVec2::new(self.config.width, self.config.height) {
            (self.config.width, self.config.height, self.is_configured) = (size.x, size.y, true);
            self.surface.configure(gpu.device(), &self.config);
            gpu.check()?;
        }
        let frame = match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) => frame,
            CurrentSurfaceTexture::Suboptimal(frame) => {
                self.is_configured = false;
                frame
            }
            CurrentSurfaceTexture::Occluded => return Ok(Outcome::Hidden),
            CurrentSurfaceTexture::Timeout => return Ok(Outcome::TryAgain),
            CurrentSurfaceTexture::Outdated => {
                self.is_configured = false;
                return Ok(Outcome::TryAgain);
            }
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                return gpu.check().and(Err(Error::Gpu("the window's surface was lost".into())));
            }
        };

        let target = frame.texture.create_view(&Default::default());
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        // Clearing is far cheaper on a software driver than having egui fill the panel.
        let [r, g, b, a] = match self.config.format.is_srgb() {
            true => egui::Rgba::from(PANEL_FILL).to_array(),
            false => PANEL_FILL.to_normalized_gamma_f32(),
        }
        .map(f64::from);
        drop(begin_pass(&mut encoder, &target, wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a })));
        gpu.queue().submit([encoder.finish()]);
        match self.draw_map(session, &frame.texture) {
            Err(error @ Error::Gpu(_)) => return Err(error),
            Err(error) => session.tell(Severity::Error, error),
            Ok(()) => {}
        }
        self.draw_overlay(overlay, &target);
        gpu.check()?;
        self.window.pre_present_notify();
        gpu.queue().present(frame);
        gpu.check().map(|()| Outcome::Shown)
    }

    fn draw_map(&mut self, session: &Session, target: &wgpu::Texture) -> Result<()> {
        let Some(drawing) = session.drawing() else { return Ok(()) };
        let view = session.navigator.camera().view();
        if !target.usage().contains(TextureUsages::COPY_DST) || session.navigator.is_moving() {
            return self.renderer.draw(&drawing, &view, target);
        }
        let gpu = self.gpu().clone();
        let size = wgpu::Extent3d { width: view.size().x, height: view.size().y, depth_or_array_layers: 1 };
        let of = (view, session.revision(), session.scale());
        let texture = match self.picture.take() {
            Some(picture) if picture.of == of => picture.texture,
            stale => {
                let spare = stale.map(|picture| picture.texture).filter(|texture| texture.size() == size);
                let texture = spare.unwrap_or_else(|| self.new_texture(size));
                self.renderer.draw(&drawing, &of.0, &texture)?;
                texture
            }
        };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(texture.as_image_copy(), target.as_image_copy(), size);
        gpu.queue().submit([encoder.finish()]);
        self.picture = Some(Picture { texture, of });
        Ok(())
    }

    fn new_texture(&self, size: wgpu::Extent3d) -> wgpu::Texture {
        self.gpu().device().create_texture(&wgpu::TextureDescriptor {
            label: Some("map"),
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: self.config.format,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
        })
    }

    fn draw_overlay(&mut self, overlay: &Overlay, target: &wgpu::TextureView) {
        let gpu = self.gpu().clone();
        let size_in_pixels = [self.config.width, self.config.height];
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point: overlay.pixels_per_point };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let uploads =
            self.painter.update_buffers(gpu.device(), gpu.queue(), &mut encoder, &overlay.primitives, &screen);
        self.painter.render(&mut begin_pass(&mut encoder, target, wgpu::LoadOp::Load), &overlay.primitives, &screen);
        gpu.queue().submit(uploads.into_iter().chain([encoder.finish()]));
        overlay.textures.free.iter().for_each(|id| self.painter.free_texture(id));
    }
}

fn begin_pass(
    encoder: &mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'static> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() }).forget_lifetime()
}

/// The best adapter that fits the choice and can draw in the window.
fn find(
    window: &Arc<Window>,
    display: &OwnedDisplayHandle,
    choice: &AdapterChoice,
) -> Result<(wgpu::Surface<'static>, wgpu::Adapter)> {
    let among = |backends| {
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(display.clone()));
        let flags = wgpu::InstanceFlags::empty().with_env();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, flags, ..descriptor });
        let surface = instance.create_surface(window.clone()).ok()?;
        let adapters = pollster::block_on(instance.enumerate_adapters(backends));
        let adapter = choice.pick(adapters.into_iter().filter(|adapter| adapter.is_surface_supported(&surface)))?;
        Some((surface, adapter))
    };
    let is_software = |(_, adapter): &(_, wgpu::Adapter)| adapter.get_info().device_type == wgpu::DeviceType::Cpu;
    // GL is slow to start, so it is asked only if it might have something better.
    match among(Backends::PRIMARY) {
        Some(found)
            if is_software(&found) && *choice != AdapterChoice::Software && AdapterChoice::may_have_hardware() =>
        {
            Ok(among(Backends::GL).filter(|other| !is_software(other)).unwrap_or(found))
        }
        found => found.or_else(|| among(Backends::GL)).ok_or_else(|| cannot_show(choice)),
    }
}

fn cannot_show(choice: &AdapterChoice) -> Error {
    Gpu::new(choice).err().unwrap_or_else(|| {
        Error::Gpu("no adapter can draw in a window on this display; `terrella render -o map.png` needs none".into())
    })
}
