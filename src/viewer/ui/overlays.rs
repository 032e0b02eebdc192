//! What floats over the map: coordinates, attributes, progress and messages.

use std::time::Duration;

use egui::{
    Align, Align2, Area, Color32, Context, Grid, Id, Label, LayerId, Layout, Margin, Rect, RichText, ScrollArea, Sense,
    Stroke, StrokeKind, TextStyle, Ui, pos2, vec2,
};
use glam::DVec2;

use super::keys::Action;
use super::{layers, theme};
use crate::viewer::session::{Session, Severity};

/// How often progress is drawn. More often would take time from the work itself.
pub const PROGRESS_PERIOD: Duration = Duration::from_millis(80);
/// From the map's edges, in points.
const INSET: f32 = 10.0;
const SECONDS_OF_SUCCESS: f64 = 5.0;
const MOST_MESSAGES: usize = 4;
/// Longer attributes and messages are cut short, as laying out megabytes would stall the window.
const MOST_CHARACTERS: usize = 600;

fn floating(name: &str, corner: Align2, map: Rect) -> Area {
    let position = corner.pos_in_rect(&map.shrink(INSET));
    Area::new(Id::unique(name)).pivot(corner).fixed_pos(position).movable(false).fade_in(false)
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(MOST_CHARACTERS).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// Brings the panel back.
pub fn panel_button(context: &Context, window: Rect) -> Option<Action> {
    let button = |ui: &mut Ui| ui.button("«").on_hover_text("Show the panel (P)").clicked();
    floating("panel button", Align2::RIGHT_TOP, window).show(context, button).inner.then_some(Action::Panel)
}

/// The longitude and latitude under the pointer.
pub fn place_under(context: &Context, session: &Session, pixel: Option<DVec2>, map: Rect) {
    let camera = session.navigator.camera();
    let Some(place) = pixel.filter(|_| session.map().is_some()).and_then(|pixel| camera.place_at(pixel)) else {
        return;
    };
    let painter = context.layer_painter(LayerId::background());
    let style = context.global_style();
    let text = degrees(place, camera.nearer().resolution().to_degrees());
    let text = painter.layout_no_wrap(text, TextStyle::Body.resolve(&style), style.visuals.text_color());
    let padding = vec2(9.0, 5.0);
    // Clear of a map's title and legends, and of the button that brings the panel back.
    let chip =
        Align2::RIGHT_TOP.align_size_within_rect(text.size() + 2.0 * padding, map.shrink2(vec2(INSET + 36.0, INSET)));
    painter.add(theme::card().inner_margin(0).paint(chip));
    painter.galley(chip.min + padding, text, Color32::WHITE);
}

/// With as many decimals as a pixel of `step` degrees deserves.
fn degrees(place: DVec2, step: f64) -> String {
    let decimals = (-step.log10()).ceil().clamp(1.0, 8.0) as usize;
    let (east, north) = (if place.x < 0.0 { 'W' } else { 'E' }, if place.y < 0.0 { 'S' } else { 'N' });
    format!("{:.decimals$}° {east}   {:.decimals$}° {north}", place.x.abs(), place.y.abs())
}

/// The attributes of the feature that was clicked, and a mark where it was.
pub fn selection(context: &Context, session: &mut Session, map: Rect) {
    let Some(selection) = &session.selection else { return };
    if let Some(pixel) = session.navigator.camera().view().mapping().project(selection.place) {
        let position = pos2(pixel.x as f32, pixel.y as f32) / context.pixels_per_point();
        let painter = context.layer_painter(LayerId::background()).with_clip_rect(map);
        painter.circle_filled(position, 6.5, Color32::from_black_alpha(150));
        painter.circle(position, 3.5, theme::ACCENT, Stroke::new(1.5, Color32::WHITE));
    }
    let layer = session.map().and_then(|map| map.scene().layers.get(selection.picked.layer));
    let title = layer.map(|layer| layers::name(&layer.input)).unwrap_or_default();
    let width = (map.width() - 4.0 * INSET).clamp(80.0, 240.0);
    let mut is_closed = false;
    floating("attributes", Align2::LEFT_TOP, map).show(context, |ui| {
        theme::card().show(ui, |ui| {
            ui.set_width(width);
            ui.set_max_height(0.7 * map.height());
            is_closed = closable(ui, RichText::new(title).color(theme::ACCENT));
            ScrollArea::vertical().auto_shrink([false, true]).show(ui, |ui| {
                let grid = Grid::new("attributes").min_row_height(16.0).max_col_width(0.6 * width).num_columns(2);
                grid.spacing([12.0, 3.0]).show(ui, |ui| {
                    for (name, value) in &selection.picked.attributes {
                        ui.weak(shortened(name));
                        ui.add(Label::new(shortened(value)).wrap().selectable(true));
                        ui.end_row();
                    }
                });
                if selection.picked.attributes.is_empty() {
                    ui.weak("This feature has no attributes.");
                }
            });
        });
    });
    if is_closed {
        session.selection = None;
    }
}

/// Text with a cross beside it. Says whether that was clicked.
fn closable(ui: &mut Ui, text: RichText) -> bool {
    let row = ui.horizontal_top(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            let is_closed = ui.add(theme::symbol("×")).on_hover_text("Dismiss (Esc)").clicked();
            ui.with_layout(Layout::top_down(Align::Min), |ui| ui.add(Label::new(text).wrap().selectable(true)));
            is_closed
        })
    });
    row.inner.inner
}

/// Shows that a file held over the window can be dropped.
pub fn drop_hint(context: &Context, map: Rect) {
    if context.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = context.layer_painter(LayerId::background());
        let outline = Stroke::new(2.0, theme::ACCENT);
        painter.rect(map.shrink(INSET), 8, Color32::from_black_alpha(130), outline, StrokeKind::Inside);
        let font = TextStyle::Heading.resolve(&context.global_style());
        painter.text(map.center(), Align2::CENTER_CENTER, "Drop to add to the map", font, Color32::WHITE);
    }
}

/// The stack of progress bars and messages.
#[derive(Default)]
pub struct Messages {
    /// How many were last shown.
    shown: usize,
    /// The news of a success, and when it goes.
    success: Option<(String, f64)>,
}

impl Messages {
    /// Whether some have come or gone since they were shown.
    pub fn are_stale(&self, session: &Session) -> bool {
        self.shown != session.messages.len() + session.progress().count()
    }

    pub fn show(&mut self, context: &Context, session: &mut Session, map: Rect) {
        self.expire(context, session);
        self.shown = session.messages.len() + session.progress().count();
        if self.shown == 0 {
            return;
        }
        let width = (map.width() - 4.0 * INSET).clamp(80.0, 400.0);
        let mut dismissed = None;
        floating("messages", Align2::RIGHT_BOTTOM, map).show(context, |ui| {
            let mut card = |contents: &mut dyn FnMut(&mut Ui)| {
                theme::card().inner_margin(Margin::symmetric(10, 8)).show(ui, |ui| {
                    ui.set_width(width);
                    contents(ui);
                });
            };
            for (index, message) in session.messages.iter().enumerate().take(MOST_MESSAGES) {
                let color = match message.severity {
                    Severity::Success => theme::SUCCESS,
                    Severity::Note => theme::WARNING,
                    Severity::Error => theme::ERROR,
                };
                card(&mut |ui| {
                    if closable(ui, RichText::new(shortened(&message.text)).color(color)) {
                        dismissed = Some(index);
                    }
                });
            }
            if session.messages.len() > MOST_MESSAGES {
                card(&mut |ui| _ = ui.weak(format!("and {} more", session.messages.len() - MOST_MESSAGES)));
            }
            session.progress().for_each(|(title, seconds)| card(&mut |ui| progress(ui, title, seconds)));
        });
        if let Some(index) = dismissed {
            session.messages.remove(index);
        }
    }

    fn expire(&mut self, context: &Context, session: &mut Session) {
        let now = context.input(|input| input.time);
        let Some(index) = session.messages.iter().position(|message| message.severity == Severity::Success) else {
            self.success = None;
            return;
        };
        let text = &session.messages[index].text;
        self.success.take_if(|(known, _)| known != text);
        let (_, end) = self.success.get_or_insert_with(|| (text.clone(), now + SECONDS_OF_SUCCESS));
        if now < *end {
            context.request_repaint_after_secs((*end - now) as f32);
        } else {
            session.messages.remove(index);
        }
    }
}

/// Readers cannot say how far they are, so the bar sweeps and the seconds count up.
fn progress(ui: &mut Ui, title: &str, seconds: f64) {
    ui.label(if seconds < 2.0 { format!("{title}…") } else { format!("{title}… {seconds:.0} s") });
    let (rail, _) = ui.allocate_exact_size(vec2(ui.available_width(), 3.0), Sense::hover());
    let start = (0.6 * seconds).fract() as f32 * 1.3 - 0.3;
    let [left, right] = [start, start + 0.3].map(|share| rail.left() + rail.width() * share.clamp(0.0, 1.0));
    ui.painter().rect_filled(rail, 1, ui.visuals().extreme_bg_color);
    ui.painter().rect_filled(rail.with_min_x(left).with_max_x(right), 1, theme::ACCENT);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coordinates_have_the_digits_that_a_pixel_deserves() {
        let place = DVec2::new(-73.985_66, 40.748_44);
        assert_eq!(degrees(place, 0.2), "74.0° W   40.7° N");
        assert_eq!(degrees(-place, 0.0003), "73.9857° E   40.7484° S");
    }
}
