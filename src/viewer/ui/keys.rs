//! The keys, and the help that lists them.

use egui::{Context, Event, Grid, Id, Key, Modal, Modifiers, RichText, ScrollArea};

use super::theme;

/// Something that a key or a button does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Moves the map right and down.
    Shift(f64, f64),
    Zoom(i32),
    Roll(i32),
    NorthUp,
    World,
    Home,
    Spin,
    /// Steps along the list.
    Projection(isize),
    /// Moves the slider.
    Morph(f64),
    Search,
    Inspect,
    Dismiss,
    Panel,
    Help,
    Fullscreen,
    Open,
    Reload,
    Export,
    Save,
    Copy,
    ResetDevice,
    Quit,
}

const HELP: [(&str, &[(&str, &str)]); 4] = [
    (
        "Move",
        &[
            ("Drag, arrows", "Turn or pan"),
            ("Shift+drag", "Turn freely"),
            ("Wheel, pinch, + −", "Zoom"),
            ("Q  E", "Roll"),
            ("N", "North up"),
            ("W", "The whole world"),
            ("Home, 0", "The first view"),
            ("Space", "Spin"),
        ],
    ),
    (
        "Look",
        &[
            ("[  ]", "Previous, next projection"),
            ("/", "Search projections"),
            (",  .", "Move the morph slider"),
            ("Click, I", "Show attributes"),
        ],
    ),
    (
        "Files",
        &[
            ("Drop, Ctrl+O", "Add a file, or open a scene"),
            ("F5", "Read the files again"),
            ("Ctrl+E", "Export an image"),
            ("Ctrl+S", "Save a scene"),
            ("Ctrl+C", "Copy a render command"),
        ],
    ),
    (
        "Window",
        &[
            ("P", "Hide or show the panel"),
            ("F11", "Full screen"),
            ("H, ?, F1", "This help"),
            ("Esc", "Dismiss"),
            ("Ctrl+Shift+R", "Restart the graphics"),
            ("Ctrl+Q", "Quit"),
        ],
    ),
];

fn action(key: Key, modifiers: Modifiers) -> Option<Action> {
    if modifiers.command {
        return Some(match key {
            Key::O => Action::Open,
            Key::E => Action::Export,
            Key::S => Action::Save,
            Key::R if modifiers.shift => Action::ResetDevice,
            Key::R => Action::Reload,
            Key::Q | Key::W => Action::Quit,
            _ => return None,
        });
    }
    Some(match key {
        Key::ArrowLeft => Action::Shift(1.0, 0.0),
        Key::ArrowRight => Action::Shift(-1.0, 0.0),
        Key::ArrowUp => Action::Shift(0.0, 1.0),
        Key::ArrowDown => Action::Shift(0.0, -1.0),
        Key::Plus | Key::Equals => Action::Zoom(1),
        Key::Minus => Action::Zoom(-1),
        Key::Q => Action::Roll(1),
        Key::E => Action::Roll(-1),
        Key::N => Action::NorthUp,
        Key::W => Action::World,
        Key::Home | Key::Num0 => Action::Home,
        Key::Space => Action::Spin,
        Key::OpenBracket | Key::PageUp => Action::Projection(-1),
        Key::CloseBracket | Key::PageDown => Action::Projection(1),
        Key::Comma => Action::Morph(-0.0625),
        Key::Period => Action::Morph(0.0625),
        Key::Slash => Action::Search,
        Key::I => Action::Inspect,
        Key::Escape => Action::Dismiss,
        Key::P => Action::Panel,
        Key::H | Key::Questionmark | Key::F1 => Action::Help,
        Key::F5 => Action::Reload,
        Key::F11 => Action::Fullscreen,
        _ => return None,
    })
}

/// What this frame's keys ask for. While a control has the keyboard, only shortcuts with Ctrl count.
pub fn pressed(context: &Context) -> Vec<Action> {
    let is_typing = context.egui_wants_keyboard_input();
    let is_text_selected = context.plugin::<egui::text_selection::LabelSelectionState>().lock().has_selection();
    let repeats =
        |action: &Action| matches!(action, Action::Shift(..) | Action::Zoom(_) | Action::Roll(_) | Action::Morph(_));
    let of_event = |event: &Event| match *event {
        Event::Copy if !is_typing && !is_text_selected => Some(Action::Copy),
        Event::Key { key, pressed: true, repeat, modifiers, .. } if modifiers.command || !is_typing => {
            action(key, modifiers).filter(|action| !repeat || repeats(action))
        }
        _ => None,
    };
    context.input(|input| input.events.iter().filter_map(of_event).collect())
}

/// Shows the help, and says whether it stays open.
pub fn show_help(context: &Context) -> bool {
    let room = context.content_rect().size() - egui::vec2(60.0, 90.0);
    let modal = Modal::new(Id::unique("help")).frame(theme::card().inner_margin(18)).show(context, |ui| {
        ui.set_max_size(room.min(egui::vec2(640.0, 440.0)));
        ui.heading("Keys and gestures");
        ScrollArea::both().show(ui, |ui| {
            ui.horizontal_top(|ui| {
                for column in HELP.chunks(2) {
                    Grid::new(column[0].0).spacing([16.0, 0.0]).show(ui, |ui| {
                        for (title, rows) in column {
                            ui.label(theme::caption(title));
                            ui.end_row();
                            for (keys, meaning) in *rows {
                                let keys = if cfg!(target_os = "macos") {
                                    keys.replace("Ctrl", "Cmd")
                                } else {
                                    (*keys).into()
                                };
                                ui.label(RichText::new(keys).color(theme::ACCENT));
                                ui.label(*meaning);
                                ui.end_row();
                            }
                            ui.end_row();
                        }
                    });
                    ui.add_space(14.0);
                }
            });
        });
    });
    !modal.should_close()
}
