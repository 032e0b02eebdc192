//! The window's surface and the device that draws on it. After a failure it is replaced whole.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use glam::UVec2;
use wgpu::{Backends, CurrentSurfaceTexture, TextureUsages};
use winit::event_loop::OwnedDisplayHandle;
use winit::window::Window;

use super::painter::{Overlay, Painter};
use super::session::Session;
use crate::{AdapterChoice, Error, Gpu, Result};

/// What came of trying to draw a frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Shown,
    /// Nobody can see the window.
    Hidden,
    TryAgain,
}

pub struct Screen {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    painter: Painter,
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
        let painter = Painter::new(&gpu, config.format);
        Ok(Self { window, surface, config, is_configured: false, painter })
    }

    pub fn gpu(&self) -> &Gpu {
        self.painter.gpu()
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
        self.painter.update_textures(overlay);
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

        self.painter.draw(session, overlay, &frame.texture)?;
        self.window.pre_present_notify();
        gpu.queue().present(frame);
        gpu.check().map(|()| Outcome::Shown)
    }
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
