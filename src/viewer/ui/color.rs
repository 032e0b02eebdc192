//! Picks a colour from swatches, or takes it as a scene file would.

use egui::color_picker::show_color_at;
use egui::{Color32, Popup, PopupCloseBehavior, Response, Sense, Slider, StrokeKind, TextEdit, Ui, Vec2, vec2};

use super::theme;
use crate::Color;

/// How far each row of swatches is from its hues: towards white, or below 0 towards black.
const TINTS: [f32; 4] = [0.7, 0.35, 0.0, -0.4];

/// A swatch that opens more of them, and the colour's name. Gives the new colour if it is changed.
pub fn edit(ui: &mut Ui, color: Color) -> Option<Color> {
    let button = swatch(ui, color, vec2(40.0, 18.0));
    let popup = Popup::from_toggle_button_response(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let picked = popup.frame(theme::card()).gap(4.0).show(|ui| palette(ui, color)).and_then(|popup| popup.inner);

    // Half-typed text is no colour, so it is kept for as long as the field has the keyboard.
    let id = button.id.with("name");
    let typed = ui.data(|data| data.get_temp::<String>(id)).filter(|_| ui.memory(|memory| memory.has_focus(id)));
    let mut text = typed.unwrap_or_else(|| color.to_string());
    let field = ui.add(TextEdit::singleline(&mut text).id(id).desired_width(100.0));
    let named = text.parse().ok().filter(|_| field.changed());
    ui.data_mut(|data| data.insert_temp(id, text));
    field.on_hover_text("A CSS colour, or none");
    picked.or(named)
}

fn palette(ui: &mut Ui, color: Color) -> Option<Color> {
    let [red, green, blue, alpha] = color.0;
    let hues = colorous::CATEGORY10.map(|hue| Color32::from_rgb(hue.r, hue.g, hue.b));
    let tinted = |tint: f32| {
        let towards = if tint > 0.0 { Color32::WHITE } else { Color32::BLACK };
        hues.map(|hue| hue.lerp_to_gamma(towards, tint.abs()))
    };
    let greys = std::array::from_fn(|step| Color32::from_gray((255 - 255 * step / (hues.len() - 1)) as u8));
    let mut picked = None;
    ui.spacing_mut().item_spacing = Vec2::splat(3.0);
    for row in TINTS.map(tinted).into_iter().chain([greys]) {
        ui.horizontal(|ui| {
            for [red, green, blue, opaque] in row.map(|hue| hue.to_array()) {
                if swatch(ui, Color([red, green, blue, opaque]), Vec2::splat(22.0)).clicked() {
                    picked = Some(Color([red, green, blue, if color.shows() { alpha } else { opaque }]));
                }
            }
        });
    }
    ui.add_space(6.0);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 8.0;
        ui.spacing_mut().slider_width = 135.0;
        let mut alpha = alpha;
        ui.label("Opacity");
        if ui.add(Slider::new(&mut alpha, 0..=u8::MAX).show_value(false)).changed() {
            picked = Some(Color([red, green, blue, alpha]));
        }
        if ui.button("None").clicked() {
            picked = Some(Color::NONE);
        }
    });
    picked
}

fn swatch(ui: &mut Ui, Color([red, green, blue, alpha]): Color, size: Vec2) -> Response {
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    show_color_at(ui.painter(), Color32::from_rgba_unmultiplied(red, green, blue, alpha), rect);
    if response.hovered() || response.has_focus() {
        ui.painter().rect_stroke(rect, 1, (1.5, Color32::WHITE), StrokeKind::Outside);
    }
    response
}
