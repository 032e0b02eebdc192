//! The panel beside the map. It is on the right, as the renderer draws from the top left.

use egui::{Align, Button, Frame, Layout, Margin, Panel, RichText, ScrollArea, Slider, Ui};

use super::keys::Action;
use super::{layers, projections, theme};
use crate::viewer::camera::Navigator;
use crate::viewer::session::Session;

/// Shows the panel, and gives what its buttons ask for.
pub fn show(
    ui: &mut Ui,
    session: &mut Session,
    projections: &mut projections::List,
    layers: &mut layers::List,
) -> Vec<Action> {
    let mut actions = Vec::new();
    let list_height = (0.3 * ui.available_height()).clamp(90.0, 440.0);
    // The screen has already been cleared to the panel's colour.
    let frame = Frame::new().inner_margin(Margin { left: 14, right: 2, top: 10, bottom: 10 });
    // The rest of the right margin is inside the part that scrolls, for its bar to lie in.
    let inset = Frame::new().inner_margin(Margin { right: 12, ..Margin::ZERO });
    let panel = Panel::right("panel").exact_size(theme::PANEL_WIDTH).resizable(false).show_separator_line(false);
    panel.frame(frame).show(ui, |ui| {
        actions.extend(inset.show(ui, header).inner);
        if session.map().is_none() {
            return;
        }
        let bottom = Panel::bottom("share").resizable(false).show_separator_line(false);
        actions.extend(bottom.frame(inset).show(ui, footer).inner);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            inset.show(ui, |ui| {
                heading(ui, theme::caption("Projection"), |_| ());
                projections.show(ui, &mut session.navigator, list_height);
                morph(ui, &mut session.navigator);
                actions.extend(view(ui, &mut session.navigator));
                heading(ui, theme::caption("Layers"), |ui| {
                    let add = ui.add(theme::symbol("Add…")).on_hover_text("Or drop a file on the window (Ctrl+O)");
                    actions.extend(add.clicked().then_some(Action::Open));
                });
                layers.show(ui, session);
            });
        });
    });
    actions
}

fn header(ui: &mut Ui) -> Option<Action> {
    let mut clicked = None;
    heading(ui, RichText::new("Terrella").heading().strong(), |ui| {
        let buttons = [("»", "Hide the panel (P)", Action::Panel), ("?", "Keys and gestures (H)", Action::Help)];
        for (symbol, hint, action) in buttons {
            clicked = ui.add(theme::symbol(symbol)).on_hover_text(hint).clicked().then_some(action).or(clicked);
        }
    });
    clicked
}

fn footer(ui: &mut Ui) -> Option<Action> {
    ui.add_space(6.0);
    ui.label(theme::caption("Share this view"));
    let buttons = [
        ("Image…", "Export an image of any size (Ctrl+E)", Action::Export),
        ("Scene…", "Save a scene file (Ctrl+S)", Action::Save),
        ("Command", "Copy a render command (Ctrl+C)", Action::Copy),
    ];
    button_row(ui, buttons)
}

/// A title, with buttons at the right.
fn heading(ui: &mut Ui, title: RichText, buttons: impl FnOnce(&mut Ui)) {
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.label(title);
        ui.with_layout(Layout::right_to_left(Align::Center), buttons);
    });
    ui.add_space(-4.0);
}

fn button_row(ui: &mut Ui, buttons: [(&str, &str, Action); 3]) -> Option<Action> {
    let size = [(ui.available_width() - 2.0 * ui.spacing().item_spacing.x) / 3.0, 24.0];
    let row = ui.horizontal(|ui| {
        buttons.map(|(text, hint, action)| {
            ui.add_sized(size, Button::new(text)).on_hover_text(hint).clicked().then_some(action)
        })
    });
    row.inner.into_iter().flatten().next()
}

fn morph(ui: &mut Ui, navigator: &mut Navigator) {
    let mut share = navigator.morph_share();
    heading(ui, theme::caption("Morph"), |_| ());
    ui.spacing_mut().slider_width = ui.available_width();
    if ui.add(Slider::new(&mut share, 0.0..=1.0).show_value(false).smart_aim(false)).changed() {
        navigator.set_morph_share(share);
    }
    ui.add_space(-6.0);
    let ends = [navigator.previous_projection(), navigator.camera().pose.projection()];
    ui.columns(2, |columns| {
        for ((ui, projection), side) in columns.iter_mut().zip(ends).zip([Align::Min, Align::Max]) {
            let title = RichText::new(projections::title(projection)).small().weak();
            ui.with_layout(Layout::top_down(side), |ui| ui.add(egui::Label::new(title).truncate()));
        }
    });
}

fn view(ui: &mut Ui, navigator: &mut Navigator) -> Option<Action> {
    heading(ui, theme::caption("View"), |_| ());
    ui.horizontal(|ui| {
        ui.checkbox(&mut navigator.is_spinning, "Spin").on_hover_text("Space");
        ui.spacing_mut().slider_width = ui.available_width() - 62.0;
        ui.add(Slider::new(&mut navigator.spin_speed, -90.0..=90.0).fixed_decimals(0).suffix("°/s"));
    });
    let buttons = [
        ("Home", "The first view (Home)", Action::Home),
        ("World", "The whole world (W)", Action::World),
        ("North up", "Undo any roll or tilt (N)", Action::NorthUp),
    ];
    button_row(ui, buttons)
}
