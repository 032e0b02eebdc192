//! The panel, the overlays and the meaning of each key and gesture, in egui. Knows nothing of winit.

mod color;
mod dialog;
mod keys;
mod layers;
mod overlays;
mod panel;
mod pointer;
mod projections;
mod theme;

use egui::{Rect, Ui};
use glam::{DVec2, UVec2};

pub use theme::{PANEL_FILL, PANEL_WIDTH, context};

use self::dialog::{Dialog, Purpose};
use self::keys::Action;
use super::session::{Session, Severity};
use crate::Error;

/// A narrower window has no room for the panel, in points.
const NARROWEST_WITH_PANEL: f32 = PANEL_WIDTH + 120.0;
/// How far an arrow key moves the map, as a share of its shorter side.
const KEY_SHIFT: f64 = 0.12;
const KEY_ZOOM: f64 = std::f64::consts::SQRT_2;
const KEY_ROLL: f64 = 5.0;

/// What only the window can do.
pub enum Request {
    Quit,
    Fail(Error),
    ResetDevice,
    ToggleFullscreen,
}

/// The state of the controls.
#[derive(Default)]
pub struct Interface {
    hides_panel: bool,
    shows_help: bool,
    dialog: Option<Dialog>,
    projections: projections::List,
    layers: layers::List,
    pointer: pointer::Pointer,
    messages: overlays::Messages,
    requests: Vec<Request>,
}

impl Interface {
    /// Handles one frame's input and lays out the controls, in a window of `size` pixels.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, size: UVec2) {
        let context = ui.ctx().clone();
        let window = ui.max_rect();
        let has_panel = !self.hides_panel && window.width() >= NARROWEST_WITH_PANEL;
        let map = window.with_max_x(window.max.x - if has_panel { PANEL_WIDTH } else { 0.0 });
        let width = (map.width() * context.pixels_per_point()).round() as u32;
        session.navigator.resize(UVec2::new(width.min(size.x).max(1), size.y));

        context.input(|input| input.raw.dropped_files.iter().for_each(|file| session.open(file.path().into())));
        let is_modal = self.dialog.is_some() || self.shows_help;
        self.pointer.handle(&context, session, (!is_modal).then_some(map));
        let mut actions = if self.dialog.is_none() { keys::pressed(&context) } else { Vec::new() };
        if has_panel {
            actions.extend(panel::show(ui, session, &mut self.projections, &mut self.layers));
        } else {
            actions.extend(overlays::panel_button(&context, window));
        }
        self.show_overlays(&context, session, map);
        for action in actions {
            self.act(&context, session, action);
            context.request_repaint();
        }
        let revision = session.revision();
        if let Err(error) = session.poll() {
            self.requests.push(Request::Fail(error));
        }
        if session.fetch() {
            context.request_repaint_after(overlays::PROGRESS_PERIOD);
        }
        if revision != session.revision() || !self.requests.is_empty() || self.messages.are_stale(session) {
            context.request_repaint();
        }
        if session.progress().next().is_some() {
            context.request_repaint_after(overlays::PROGRESS_PERIOD);
        }
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    fn show_overlays(&mut self, context: &egui::Context, session: &mut Session, map: Rect) {
        overlays::place_under(context, session, self.pointer.pixel(), map);
        overlays::selection(context, session, map);
        overlays::drop_hint(context, map);
        self.messages.show(context, session, map);
        if self.shows_help {
            self.shows_help = keys::show_help(context);
        }
        if let Some(mut dialog) = self.dialog.take()
            && dialog.show(context, session)
        {
            self.dialog = Some(dialog);
        }
    }

    fn act(&mut self, context: &egui::Context, session: &mut Session, action: Action) {
        let navigator = &mut session.navigator;
        let size = navigator.size().as_dvec2();
        match action {
            Action::Shift(x, y) => navigator.push(DVec2::new(x, y) * KEY_SHIFT * size.min_element()),
            Action::Zoom(steps) => navigator.zoom_by(KEY_ZOOM.powi(steps), 0.5 * size),
            Action::Roll(steps) => navigator.roll(KEY_ROLL * f64::from(steps)),
            Action::NorthUp => navigator.go_to(navigator.camera().nearer().upright()),
            Action::World => navigator.go_to(navigator.camera().nearer().world()),
            Action::Home => session.go_home(),
            Action::Spin => navigator.is_spinning ^= true,
            Action::Projection(steps) => {
                navigator.choose(projections::neighbour(navigator.camera().pose.projection(), steps))
            }
            Action::Morph(share) => navigator.set_morph_share(navigator.morph_share() + share),
            Action::Search => {
                self.hides_panel = false;
                self.projections.focus();
            }
            Action::Inspect => session.pick(0.5 * size),
            Action::Dismiss => {
                session.selection = None;
                session.messages.clear();
            }
            Action::Panel => self.hides_panel ^= true,
            Action::Help => self.shows_help ^= true,
            Action::Open => self.dialog = Some(Dialog::new(Purpose::Open, session)),
            Action::Reload => session.reload(),
            Action::Export => self.dialog = Some(Dialog::new(Purpose::Export, session)),
            Action::Save => self.dialog = Some(Dialog::new(Purpose::Save, session)),
            Action::Copy => match session.command() {
                Some(command) => copy(context, session, command),
                None => self.dialog = Some(Dialog::new(Purpose::SaveToCopy, session)),
            },
            Action::Fullscreen => self.requests.push(Request::ToggleFullscreen),
            Action::ResetDevice => self.requests.push(Request::ResetDevice),
            Action::Quit => self.requests.push(Request::Quit),
        }
    }
}

/// The window's title.
pub fn title(session: &Session) -> String {
    match session.map() {
        Some(_) => {
            let projection = projections::title(session.navigator.camera().pose.projection());
            format!("{} - {projection} - Terrella", session.name())
        }
        None => "Terrella".into(),
    }
}

fn copy(context: &egui::Context, session: &mut Session, command: String) {
    session.tell(Severity::Success, format!("Copied {command}"));
    context.copy_text(command);
}
