//! Asks for the name of a file to open or to write.

use std::path::{Path, PathBuf};

use egui::text::{CCursor, CCursorRange};
use egui::{Align, Button, Context, Id, Key, Layout, Modal, RichText, TextEdit, Ui};

use super::theme;
use crate::viewer::session::{Session, Severity};
use crate::viewer::share;
use crate::{Drawing, Error, Result, Scene};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Open,
    Export,
    Save,
    /// Saves a scene, and copies the command that renders it.
    SaveToCopy,
}

pub struct Dialog {
    purpose: Purpose,
    path: String,
    size: String,
    /// The name is to take the keyboard, with its text selected.
    wants_focus: bool,
    error: Option<String>,
    /// A file that exists, which the user has been asked about.
    doomed: Option<PathBuf>,
}

impl Dialog {
    pub fn new(purpose: Purpose, session: &mut Session) -> Self {
        let path = match purpose {
            Purpose::Open => String::new(),
            Purpose::Export => {
                session.navigator.stop();
                share::unused_name("map", "png")
            }
            Purpose::Save | Purpose::SaveToCopy => {
                session.navigator.settle();
                share::unused_name("scene", "toml")
            }
        };
        let size = (2 * session.navigator.size().x).to_string();
        Self { purpose, path, size, wants_focus: true, error: None, doomed: None }
    }

    /// Shows it, and says whether it stays open.
    pub fn show(&mut self, context: &Context, session: &mut Session) -> bool {
        let (title, hint, verb) = match self.purpose {
            Purpose::Open => ("Add a file", "A file, FILE#LAYER, builtin:cities, or a scene to open", "Add"),
            Purpose::Export => ("Export an image", "A .png, .jpg, .webp, .tif, .svg or .pdf file", "Export"),
            Purpose::Save => ("Save the scene", "A .toml file, for view, render and animate", "Save"),
            Purpose::SaveToCopy => (
                "Copy a command",
                "Options cannot describe these layers, so the command needs a scene file",
                "Save and copy",
            ),
        };
        let (mut is_accepted, mut is_cancelled, mut replaces) = (false, false, false);
        let modal = Modal::new(Id::unique("dialog")).frame(theme::card().inner_margin(18)).show(context, |ui| {
            ui.set_width((context.content_rect().width() - 60.0).clamp(100.0, 400.0));
            ui.heading(title);
            ui.weak(hint);
            is_accepted = self.fields(ui, session);
            if let Some(error) = &self.error {
                ui.colored_label(theme::ERROR, error);
            } else if let Some(path) = &self.doomed {
                ui.colored_label(theme::WARNING, format!("{} exists. Replace it?", path.display()));
            }
            ui.add_space(4.0);
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    let text = RichText::new(if self.doomed.is_some() { "Replace" } else { verb }).strong();
                    let is_clicked = ui.add(Button::new(text).fill(ui.visuals().selection.bg_fill)).clicked();
                    // Enter in a field never replaces a file, as it may be the same press repeated.
                    replaces = is_clicked && self.doomed.is_some();
                    is_accepted |= is_clicked;
                    is_cancelled = ui.button("Cancel").clicked();
                });
            });
        });
        let mut stays_open = !is_cancelled && !modal.should_close();
        if is_accepted && !self.path.trim().is_empty() {
            match self.accept(context, session, replaces) {
                Ok(is_done) => stays_open = !is_done,
                Err(error) => (self.error, self.doomed) = (Some(error.to_string()), None),
            }
            self.wants_focus = true;
        }
        if is_accepted || !stays_open {
            context.request_repaint();
        }
        stays_open
    }

    /// Says whether Enter was pressed in one.
    fn fields(&mut self, ui: &mut Ui, session: &Session) -> bool {
        let field = |text| TextEdit::singleline(text).margin(egui::vec2(6.0, 4.0));
        let mut path = field(&mut self.path).desired_width(f32::INFINITY).show(ui);
        let mut response = path.response.response.clone();
        if !ui.is_sizing_pass() && std::mem::take(&mut self.wants_focus) {
            response.request_focus();
            let all = CCursorRange::two(CCursor::new(0), CCursor::new(path.galley.text().chars().count()));
            path.state.cursor.set_char_range(Some(all));
            path.state.store(ui.ctx(), response.id);
        }
        let mut has_left = response.lost_focus();
        if self.purpose == Purpose::Export {
            let size = share::image_size(&self.size, session.navigator.size());
            ui.horizontal(|ui| {
                ui.label("Width, or WxH");
                let typed = ui.add(field(&mut self.size).desired_width(110.0));
                has_left |= typed.lost_focus();
                response |= typed;
                ui.weak(size.map_or(String::new(), |size| format!("{} × {} pixels", size.x, size.y)));
            });
        }
        if response.changed() {
            (self.error, self.doomed) = (None, None);
        }
        has_left && ui.input(|input| input.key_pressed(Key::Enter))
    }

    /// Says whether it is done, rather than waiting for leave to replace a file.
    fn accept(&mut self, context: &Context, session: &mut Session, replaces: bool) -> Result<bool> {
        let mut path = expanded(self.path.trim());
        if self.purpose == Purpose::Open {
            session.open(path);
            return Ok(true);
        }
        let is_image = self.purpose == Purpose::Export;
        if path.extension().is_none() {
            path.set_extension(if is_image { "png" } else { "toml" });
        }
        session.check_output(&path)?;
        if is_image {
            Drawing::check(&path)?;
        } else if !Scene::is_file(&path) {
            return Err(Error::Usage("a scene file's name must end in .toml".into()));
        }
        if path.exists() && !replaces {
            (self.error, self.doomed) = (None, Some(path));
            return Ok(false);
        }
        if is_image {
            session.export(path, share::image_size(&self.size, session.navigator.size())?)?;
            return Ok(true);
        }
        session.save_scene(&path)?;
        match share::command_for_file(&path).filter(|_| self.purpose == Purpose::SaveToCopy) {
            Some(command) => super::copy(context, session, command),
            None => session.tell(Severity::Success, format!("Saved {}", path.display())),
        }
        Ok(true)
    }
}

/// With a leading `~` taken as a shell would.
fn expanded(text: &str) -> PathBuf {
    let path = Path::new(text);
    path.strip_prefix("~").ok().zip(std::env::home_dir()).map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}
