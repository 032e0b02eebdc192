//! The window and its event loop, which draws only when something has changed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::ViewportId;
use glam::UVec2;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Fullscreen, Window, WindowId};

use super::benchmark::{FrameRate, Stopwatch};
use super::painter::Overlay;
use super::screen::{Outcome, Screen};
use super::session::{Session, Severity};
use super::sources::Sources;
use super::ui::{self, Interface, PANEL_WIDTH, Request};
use super::watch::WATCH_PERIOD;
use crate::scene::{Framing, Size};
use crate::{AdapterChoice, Error, Result};

const DEFAULT_SIZE: LogicalSize<f64> = LogicalSize::new(1280.0, 720.0);
/// A software driver does not wait for the screen, and would take every core to draw frames that nobody sees.
const SOFTWARE_FRAME: Duration = Duration::from_micros(16_667);
/// A driver that is being reset needs a while. This many failures in a row, a pause apart, end the viewer.
const MOST_FAILURES: u32 = 8;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);

pub fn run(sources: Sources, choice: AdapterChoice, stopwatch: Option<Stopwatch>) -> Result<Option<FrameRate>> {
    let event_loop = EventLoop::new().map_err(|_| {
        Error::System(
            "there is no display to open a window on (DISPLAY or WAYLAND_DISPLAY must name one); \
             `terrella render -o map.png` draws to a file without one"
                .into(),
        )
    })?;
    let mut app = App {
        framing: sources.scene().map(|scene| scene.framing).unwrap_or_default(),
        session: Session::new(sources, choice),
        interface: Interface::default(),
        stopwatch,
        graphics: None,
        window: None,
        title: String::new(),
        is_occluded: false,
        failures: 0,
        last_frame: Instant::now(),
        next_frame: None,
        next_look: Instant::now(),
        outcome: Ok(None),
    };
    event_loop.run_app(&mut app).map_err(|cause| Error::System(format!("the window failed: {cause}")))?;
    app.session.close().and(app.outcome)
}

/// What goes with a device. egui is among it, as it sends its font's texture only once.
struct Graphics {
    screen: Screen,
    egui: egui_winit::State,
}

struct App {
    /// What the window's first size is taken from.
    framing: Framing,
    session: Session,
    interface: Interface,
    stopwatch: Option<Stopwatch>,
    graphics: Option<Graphics>,
    window: Option<Arc<Window>>,
    title: String,
    is_occluded: bool,
    failures: u32,
    last_frame: Instant,
    next_frame: Option<Instant>,
    /// When to look at the scene files again.
    next_look: Instant,
    outcome: Result<Option<FrameRate>>,
}

impl App {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let attributes = Window::default_attributes()
            .with_title("Terrella")
            .with_inner_size(self.first_size(event_loop))
            .with_min_inner_size(LogicalSize::new(160.0, 120.0));
        let window = event_loop.create_window(attributes).map_err(|cause| {
            Error::System(format!("cannot open a window: {cause}; `terrella render -o map.png` needs none"))
        })?;
        let window = self.window.insert(Arc::new(window)).clone();
        self.graphics = Some(self.start_graphics(event_loop, &window)?);
        self.draw_after(Duration::ZERO);
        Ok(())
    }

    /// A scene's size is that of the map beside the panel, as far as the monitor allows.
    fn first_size(&self, event_loop: &ActiveEventLoop) -> LogicalSize<f64> {
        let Some(Size { width, height }) = self.framing.size else { return DEFAULT_SIZE };
        let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
        let density = monitor.as_ref().map_or(1.0, |monitor| monitor.scale_factor());
        let room = monitor.map(|monitor| monitor.size().to_logical(density)).filter(|room| room.width > 1.0);
        let room = room.unwrap_or(LogicalSize::new(4096.0, 4096.0));
        let points = self.framing.scale.map_or(1.0, |scale| scale / density);
        let height = height.map_or(f64::from(width) * 0.6, f64::from) * points;
        let width = f64::from(width) * points + f64::from(PANEL_WIDTH);
        LogicalSize::new(width.min(room.width).max(160.0), height.min(room.height).max(120.0))
    }

    fn start_graphics(&self, event_loop: &ActiveEventLoop, window: &Arc<Window>) -> Result<Graphics> {
        let display = event_loop.owned_display_handle();
        let screen = Screen::new(window.clone(), &display, &self.session.adapter, self.stopwatch.is_none())?;
        let density = Some(window.scale_factor() as f32);
        let longest = Some(screen.gpu().device().limits().max_texture_dimension_2d as usize);
        let mut egui = egui_winit::State::new(ui::context(), ViewportId::ROOT, window, density, None, longest);
        egui.egui_input_mut().focused = window.has_focus();
        Ok(Graphics { screen, egui })
    }

    fn draw_after(&mut self, delay: Duration) {
        let is_software = self.graphics.as_ref().is_some_and(|graphics| graphics.screen.gpu().is_software());
        let gap = if is_software && self.stopwatch.is_none() { SOFTWARE_FRAME } else { Duration::ZERO };
        let time = Instant::now().checked_add(delay).map(|time| time.max(self.last_frame + gap));
        self.next_frame = self.next_frame.into_iter().chain(time).min();
    }

    fn frame(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let Some(window) = self.window.clone() else { return Ok(()) };
        let size = UVec2::from(<[u32; 2]>::from(window.inner_size()));
        self.next_frame = None;
        if size.min_element() == 0 || self.is_occluded {
            return Ok(());
        }
        let mut graphics = match self.graphics.take().map_or_else(|| self.start_graphics(event_loop, &window), Ok) {
            Ok(graphics) => graphics,
            Err(error) => return self.survive(error),
        };
        let size = size.min(UVec2::splat(graphics.screen.gpu().device().limits().max_texture_dimension_2d));
        let (overlay, delay) = self.update(&window, &mut graphics, size);
        if self.stopwatch.is_some() && self.session.messages.iter().any(|message| message.severity == Severity::Error) {
            return Err(Error::System("nothing was timed, as the scene cannot be drawn in full".into()));
        }
        let outcome = match graphics.screen.draw(size, &mut self.session, &overlay) {
            Ok(outcome) => outcome,
            Err(error) => return self.survive(error),
        };
        let Graphics { screen, .. } = self.graphics.insert(graphics);
        if outcome == Outcome::Shown {
            self.failures = 0;
            if let Some(stopwatch) = self.stopwatch.as_mut().filter(|_| self.session.navigator.is_spinning)
                && let Some(rate) = stopwatch.count(screen.gpu(), size)?
            {
                self.outcome = Ok(Some(rate));
                event_loop.exit();
            }
        }
        for request in self.interface.take_requests() {
            match request {
                Request::Quit => event_loop.exit(),
                Request::Fail(error) => return Err(error),
                Request::ResetDevice => screen.gpu().device().destroy(),
                Request::ToggleFullscreen => {
                    window.set_fullscreen(window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)))
                }
            }
        }
        match outcome {
            Outcome::Shown => self.draw_after(delay),
            Outcome::TryAgain => self.draw_after(SOFTWARE_FRAME),
            Outcome::Hidden => {}
        }
        Ok(())
    }

    /// Takes in the input, and gives the panel's picture with the time until it is next needed.
    fn update(&mut self, window: &Window, graphics: &mut Graphics, size: UVec2) -> (Overlay, Duration) {
        let seconds = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        self.session.density = window.scale_factor();
        self.session.navigator.is_spinning |= self.stopwatch.is_some() && self.session.map().is_some();
        self.session.navigator.advance(seconds);

        let context = graphics.egui.egui_ctx().clone();
        let input = graphics.egui.take_egui_input(window);
        let output = context.run_ui(input, |ui| self.interface.show(ui, &mut self.session, size));
        graphics.egui.handle_platform_output(window, output.platform_output);
        let title = ui::title(&self.session);
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        let delay = output.viewport_output.get(&ViewportId::ROOT).map_or(Duration::MAX, |root| root.repaint_delay);
        let (textures, pixels_per_point) = (output.textures_delta, output.pixels_per_point);
        let primitives = context.tessellate(output.shapes, pixels_per_point);
        let delay = if self.session.navigator.is_moving() { Duration::ZERO } else { delay };
        (Overlay { primitives, textures, pixels_per_point }, delay)
    }

    /// The graphics are gone; the next frame starts them again.
    fn survive(&mut self, error: Error) -> Result<()> {
        self.failures += 1;
        if self.failures >= MOST_FAILURES {
            return Err(error);
        }
        self.session.tell(Severity::Note, format!("the graphics were restarted, as {}", error.to_string().trim_end()));
        self.draw_after(PAUSE_AFTER_FAILURE * (self.failures - 1));
        Ok(())
    }

    fn end_on_error(&mut self, event_loop: &ActiveEventLoop, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.outcome = Err(error);
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none() {
            let outcome = self.open(event_loop);
            self.end_on_error(event_loop, outcome);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            _ if event_loop.exiting() => {}
            WindowEvent::CloseRequested | WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested => {
                let outcome = self.frame(event_loop);
                self.end_on_error(event_loop, outcome);
            }
            event => {
                if let WindowEvent::Occluded(is_occluded) = event {
                    self.is_occluded = is_occluded;
                }
                let needs_frame = match (&self.window, &mut self.graphics) {
                    (Some(window), Some(graphics)) => graphics.egui.on_window_event(window, &event).repaint,
                    _ => self.next_frame.is_none(),
                };
                if needs_frame {
                    self.draw_after(Duration::ZERO);
                }
            }
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let now = Instant::now();
        if self.session.is_watching() && now >= self.next_look {
            self.next_look = now + WATCH_PERIOD;
            if self.session.notice_saves() {
                self.draw_after(Duration::ZERO);
            }
        }
        if let Some(window) = &self.window
            && self.next_frame.take_if(|time| *time <= Instant::now()).is_some()
        {
            window.request_redraw();
        }
        let wake = self.next_frame.into_iter().chain(self.session.is_watching().then_some(self.next_look)).min();
        event_loop.set_control_flow(wake.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    /// The surface and the clipboard must go while the display is still connected.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        (self.graphics, self.window) = (None, None);
    }
}
