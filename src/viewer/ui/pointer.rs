//! Drags, clicks, the wheel and pinches on the map.
//!
//! These are read from the events rather than from a widget, so that a whole gesture within one slow frame still counts.

use egui::{Context, CursorIcon, Event, MouseWheelUnit, Order, PointerButton, Pos2, Rect};
use glam::DVec2;

use crate::viewer::session::Session;

/// A press that strays no further than this is a click, in points.
const CLICK_SLACK: f32 = 4.0;
/// Doublings of the zoom for one notch of a wheel, and for one point of a touchpad's scroll.
const ZOOM_A_NOTCH: f64 = 1.0 / 3.0;
const ZOOM_A_POINT: f64 = 1.0 / 150.0;

#[derive(Default)]
pub struct Pointer {
    position: Option<Pos2>,
    /// Where the button went down, for as long as it may still be a click.
    click: Option<Pos2>,
    /// The pixel that it is over, if that is of the map.
    hovered: Option<DVec2>,
    is_shifted: bool,
}

impl Pointer {
    pub fn pixel(&self) -> Option<DVec2> {
        self.hovered
    }

    /// `map` is where the map is, unless something has taken the pointer from it.
    pub fn handle(&mut self, context: &Context, session: &mut Session, map: Option<Rect>) {
        let (events, time, pinch) = context.input(|input| (input.events.clone(), input.time, input.multi_touch()));
        let density = f64::from(context.pixels_per_point());
        let pixel = |position: Pos2| DVec2::new(position.x.into(), position.y.into()) * density;
        let is_on_map = |position: &Pos2| {
            map.is_some_and(|map| map.contains(*position))
                && context.layer_id_at(*position).is_none_or(|layer| layer.order == Order::Background)
        };
        for event in events {
            match event {
                Event::ModifiersChanged(modifiers) => {
                    self.follow(session, pixel, time);
                    self.is_shifted = modifiers.shift;
                }
                Event::PointerMoved(position) => {
                    self.position = Some(position);
                    self.click.take_if(|start| start.distance(position) > CLICK_SLACK);
                }
                Event::PointerGone => self.position = None,
                Event::WindowFocused(false) => session.navigator.let_go(),
                Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, .. } if is_on_map(&pos) => {
                    (self.position, self.click) = (Some(pos), Some(pos));
                    session.navigator.grab(pixel(pos), time);
                }
                Event::PointerButton { pos, button: PointerButton::Primary, pressed: false, .. } => {
                    self.follow(session, pixel, time);
                    session.navigator.release(time);
                    if self.click.take().is_some() {
                        session.pick(pixel(pos));
                    }
                }
                event => {
                    if let Some((factor, position)) = zoom_of(&event).zip(self.position.filter(is_on_map)) {
                        self.follow(session, pixel, time);
                        session.navigator.zoom_by(factor, pixel(position));
                    }
                }
            }
        }
        if let Some(pinch) = pinch.filter(|pinch| is_on_map(&pinch.start_pos)) {
            self.click = None;
            session.navigator.let_go();
            session.navigator.zoom_by(pinch.zoom_delta.into(), pixel(pinch.center_pos));
        }
        self.follow(session, pixel, time);
        self.hovered = self.position.filter(is_on_map).map(pixel);
        if session.navigator.is_dragging() && self.click.is_none() {
            context.set_cursor_icon(CursorIcon::Grabbing);
        }
    }

    /// Brings a drag up to the pointer. Of a frame's many moves, only the last is worth solving for.
    fn follow(&self, session: &mut Session, pixel: impl Fn(Pos2) -> DVec2, time: f64) {
        if let Some(position) = self.position.filter(|_| self.click.is_none()) {
            session.navigator.drag_to(pixel(position), time, self.is_shifted);
        }
    }
}

fn zoom_of(event: &Event) -> Option<f64> {
    match *event {
        Event::Zoom(factor) => Some(factor.into()),
        Event::MouseWheel { unit, delta, .. } if delta.y != 0.0 => {
            let rate = if unit == MouseWheelUnit::Point { ZOOM_A_POINT } else { ZOOM_A_NOTCH };
            Some((rate * f64::from(delta.y)).exp2())
        }
        _ => None,
    }
}
