//! The list of layers: visibility, order and style.

use egui::{Align, Button, ComboBox, Grid, Layout, Slider, Ui};

use super::theme;
use crate::map::Data;
use crate::scene::{Input, Layer, Style};
use crate::source::Table;
use crate::viewer::session::Session;
use crate::viewer::sources::file_name;
use crate::{Color, Map};

#[derive(Default)]
pub struct List {
    /// The layer whose style is shown.
    open: Option<usize>,
}

enum Change {
    Swap(usize, usize),
    Remove(usize),
    Frame(usize),
}

impl List {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let Some(map) = session.map() else { return };
        let mut scene = map.scene().clone();
        let mut change = None;
        // Top first, as they lie.
        for (index, layer) in scene.layers.iter_mut().enumerate().rev() {
            ui.push_id(index, |ui| {
                change = self.row(ui, index, layer, map.layers().len()).or(change.take());
                if self.open == Some(index) {
                    change = ui.indent("style", |ui| details(ui, map, index, layer)).inner.or(change.take());
                }
            });
        }
        match change {
            Some(Change::Swap(a, b)) => {
                scene.layers.swap(a, b);
                self.open = self.open.map(|open| if open == a || open == b { a + b - open } else { open });
            }
            Some(Change::Remove(index)) => {
                scene.layers.remove(index);
                self.open = None;
            }
            Some(Change::Frame(index)) => {
                let region = map.layers().nth(index).and_then(|(_, data)| data.region());
                if let Some(region) = region {
                    session.navigator.go_to(session.navigator.camera().nearer().showing(&region));
                }
            }
            None => {}
        }
        session.edit(&scene);
        if let Some(last) = session.map().and_then(|map| map.steps().len().checked_sub(1)) {
            ui.label("Time");
            ui.add(Slider::new(&mut session.step, 0..=last).show_value(false));
        }
    }

    fn row(&mut self, ui: &mut Ui, index: usize, layer: &mut Layer, count: usize) -> Option<Change> {
        let mut change = None;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let mut is_shown = !layer.hidden;
            ui.checkbox(&mut is_shown, "").on_hover_text("Show or hide");
            layer.hidden = !is_shown;
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui.add_enabled(index > 0, theme::symbol("↓")).on_hover_text("Lower").clicked() {
                    change = Some(Change::Swap(index, index - 1));
                }
                if ui.add_enabled(index + 1 < count, theme::symbol("↑")).on_hover_text("Raise").clicked() {
                    change = Some(Change::Swap(index, index + 1));
                }
                let is_open = self.open == Some(index);
                let button = Button::selectable(is_open, name(&layer.input)).right_text("").truncate();
                if ui.add_sized([ui.available_width(), 22.0], button).on_hover_text(layer.input.to_string()).clicked() {
                    self.open = (!is_open).then_some(index);
                }
            });
        });
        change
    }
}

pub fn name(input: &Input) -> String {
    match input {
        Input::Builtin(builtin) => format!("{builtin:?}"),
        Input::File { path, layer: None } => file_name(path),
        Input::File { path, layer: Some(layer) } => format!("{}#{layer}", file_name(path)),
    }
}

fn details(ui: &mut Ui, map: &Map, index: usize, layer: &mut Layer) -> Option<Change> {
    // Only what is touched is set, so that the rest keeps following the defaults.
    if let Some(shown) = map.style(index) {
        let own = &mut layer.style;
        ui.spacing_mut().slider_width = 100.0;
        Grid::new("style").num_columns(2).show(ui, |ui| {
            own.fill = color(ui, "Fill", shown.fill).or(own.fill);
            own.stroke = color(ui, "Stroke", shown.stroke).or(own.stroke);
            own.stroke_width = pixels(ui, "Width", shown.stroke_width, 8.0).or(own.stroke_width);
            own.radius = pixels(ui, "Radius", shown.radius, 20.0).or(own.radius);
            own.opacity = pixels(ui, "Opacity", shown.opacity, 1.0).or(own.opacity);
            if let Some((_, Data::Vector(data))) = map.layers().nth(index) {
                let table = &data.vector.features.table;
                field(ui, "Colour by", table, shown.color_by.as_deref(), &mut own.color_by);
                field(ui, "Label", table, shown.label.as_deref(), &mut own.label);
            }
        });
    }
    let buttons = ui.horizontal(|ui| {
        let frames = ui.button("Zoom to").clicked();
        if ui.add_enabled(layer.style != Style::default(), Button::new("Reset")).clicked() {
            layer.style = Style::default();
        }
        let removes = ui.add_enabled(map.layers().len() > 1, Button::new("Remove")).clicked();
        frames.then_some(Change::Frame(index)).or(removes.then_some(Change::Remove(index)))
    });
    buttons.inner
}

/// A row for a colour. Gives the new one if it is changed.
fn color(ui: &mut Ui, label: &str, shown: Option<Color>) -> Option<Color> {
    let shown = shown?;
    ui.label(label);
    let changed = ui.horizontal(|ui| super::color::edit(ui, shown)).inner;
    ui.end_row();
    changed
}

/// A row for choosing a field.
fn field(ui: &mut Ui, label: &str, table: &Table, shown: Option<&str>, own: &mut Option<String>) {
    ui.label(label);
    let shown = shown.filter(|name| table.column(name).is_some());
    ComboBox::from_id_salt(label).selected_text(shown.unwrap_or("None")).show_ui(ui, |ui| {
        ui.selectable_value(own, None, "None");
        table.names().for_each(|name| _ = ui.selectable_value(own, Some(name.into()), name));
    });
    ui.end_row();
}

/// A row for a size. Gives the new one if it is changed.
fn pixels(ui: &mut Ui, label: &str, shown: Option<f64>, most: f64) -> Option<f64> {
    let mut pixels = shown?;
    ui.label(label);
    let slider = Slider::new(&mut pixels, 0.0..=most).clamping(egui::SliderClamping::Edits).max_decimals(1);
    let is_changed = ui.add(slider).changed();
    ui.end_row();
    is_changed.then_some(pixels)
}
