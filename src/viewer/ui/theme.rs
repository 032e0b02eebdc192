//! Colours, fonts and spacing.

use std::sync::Arc;

use egui::{Color32, FontData, FontDefinitions, FontFamily, FontId, Frame, RichText, Shadow, Stroke, TextStyle, vec2};

/// In points.
pub const PANEL_WIDTH: f32 = 280.0;
pub const PANEL_FILL: Color32 = Color32::from_rgb(0x17, 0x1b, 0x23);
pub const ACCENT: Color32 = Color32::from_rgb(0x6c, 0xb4, 0xff);
pub const SUCCESS: Color32 = Color32::from_rgb(0x6f, 0xd0, 0x96);
pub const WARNING: Color32 = Color32::from_rgb(0xf0, 0xc0, 0x5a);
pub const ERROR: Color32 = Color32::from_rgb(0xff, 0x7b, 0x72);
pub const QUIET: Color32 = Color32::from_rgb(0x8d, 0x97, 0xa8);
const TEXT: Color32 = Color32::from_rgb(0xd5, 0xdb, 0xe5);
const CARD_FILL: Color32 = Color32::from_rgb(0x1e, 0x23, 0x2d);
const LINE: Color32 = Color32::from_rgb(0x30, 0x37, 0x45);

/// A context in the viewer's style.
pub fn context() -> egui::Context {
    let context = egui::Context::default();
    // DejaVu has the scripts that attributes are likely to be in, and the few symbols that buttons need.
    let mut fonts = FontDefinitions::empty();
    fonts.font_data.insert("sans".into(), Arc::new(FontData::from_static(dejavu::sans::regular())));
    for family in [FontFamily::Proportional, FontFamily::Monospace] {
        fonts.families.insert(family, vec!["sans".into()]);
    }
    context.set_fonts(fonts);
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        let sizes =
            [(TextStyle::Small, 10.5), (TextStyle::Body, 12.5), (TextStyle::Button, 12.5), (TextStyle::Heading, 16.0)];
        style.text_styles.extend(sizes.map(|(name, size)| (name, FontId::proportional(size))));
        style.spacing.item_spacing = vec2(6.0, 6.0);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.spacing.interact_size.y = 22.0;
        style.spacing.slider_rail_height = 4.0;
        // A thin bar that is always there shows that a list goes on.
        style.spacing.scroll.dormant_handle_opacity = 0.35;
        style.interaction.selectable_labels = false;
        paint(&mut style.visuals);
    });
    context
}

fn paint(visuals: &mut egui::Visuals) {
    visuals.panel_fill = PANEL_FILL;
    visuals.window_fill = CARD_FILL;
    visuals.window_stroke = Stroke::new(1.0, LINE);
    visuals.extreme_bg_color = Color32::from_rgb(0x0e, 0x11, 0x17);
    visuals.weak_text_color = Some(QUIET);
    visuals.selection.bg_fill = Color32::from_rgb(0x27, 0x57, 0x8f);
    visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Circle;
    visuals.popup_shadow = Shadow::NONE;
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.fg_stroke.color = TEXT;
    widgets.noninteractive.bg_stroke.color = LINE;
    let states = [
        (&mut widgets.inactive, Color32::from_rgb(0x2a, 0x31, 0x3e), TEXT),
        (&mut widgets.hovered, Color32::from_rgb(0x37, 0x41, 0x53), Color32::WHITE),
        (&mut widgets.active, Color32::from_rgb(0x42, 0x4f, 0x66), Color32::WHITE),
    ];
    for (state, fill, text) in states {
        (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, text);
        (state.bg_stroke, state.corner_radius, state.expansion) = (Stroke::NONE, 4.into(), 0.0);
    }
}

/// The frame of whatever floats over the map.
pub fn card() -> Frame {
    Frame::new().fill(CARD_FILL).stroke(Stroke::new(1.0, LINE)).corner_radius(6).inner_margin(10)
}

/// The title of a group of controls.
pub fn caption(text: &str) -> RichText {
    RichText::new(text.to_uppercase()).small().color(QUIET).extra_letter_spacing(0.8)
}

/// A button that is only a symbol.
pub fn symbol(symbol: &str) -> egui::Button<'_> {
    egui::Button::new(symbol).small().frame_when_inactive(false)
}
