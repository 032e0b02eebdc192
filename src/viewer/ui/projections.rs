//! The searchable list of projections.

use egui::{Button, Key, RichText, ScrollArea, TextEdit, Ui};

use super::theme;
use crate::Projection;
use crate::projection::{CATALOGUE, Property};
use crate::viewer::camera::Navigator;

const ROW_HEIGHT: f32 = 22.0;
/// These come before the rest of the catalogue, so that a few steps show the range of it.
const FAVOURITES: [&str; 12] =
    ["auto", "globe", "eqearth", "robin", "wintri", "moll", "merc", "eqc", "igh", "aeqd", "aea", "spilhaus"];

#[derive(Default)]
pub struct List {
    search: String,
    wants_focus: bool,
    /// The chosen projection, once it has been scrolled into sight.
    revealed: Option<Projection>,
}

impl List {
    /// Gives the keyboard to the search box.
    pub fn focus(&mut self) {
        self.wants_focus = true;
    }

    pub fn show(&mut self, ui: &mut Ui, navigator: &mut Navigator, height: f32) {
        let search = TextEdit::singleline(&mut self.search)
            .hint_text("Search, EPSG:n or a PROJ string")
            .margin(egui::vec2(6.0, 4.0));
        let search = ui.add(search.desired_width(f32::INFINITY));
        if std::mem::take(&mut self.wants_focus) {
            search.request_focus();
        }
        let found = matching(&self.search);
        let current = navigator.camera().pose.projection().clone();
        let is_entered = search.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        let mut chosen = found.first().filter(|_| is_entered);

        let height = (height / ROW_HEIGHT).floor() * ROW_HEIGHT;
        let rows = ScrollArea::vertical().id_salt("projections").max_height(height).min_scrolled_height(height);
        rows.auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for projection in &found {
                let is_current = is_listed_as(&current, projection);
                let row = Button::selectable(is_current, title(projection)).right_text("").truncate();
                let row = ui.add_sized([ui.available_width(), ROW_HEIGHT], row).on_hover_text(keeps(projection));
                if is_current && self.revealed.replace(current.clone()).as_ref() != Some(&current) {
                    row.scroll_to_me(Some(egui::Align::Center));
                }
                if row.clicked() {
                    chosen = Some(projection);
                }
            }
            if let (true, Err(error)) = (found.is_empty(), self.search.parse::<Projection>()) {
                ui.label(RichText::new(error.to_string()).color(theme::QUIET));
            }
        });
        if let Some(projection) = chosen {
            navigator.choose(projection.clone());
            if is_entered {
                self.search.clear();
            }
        }
    }
}

pub fn title(projection: &Projection) -> &'static str {
    if projection.is_adaptive() { "Adaptive (auto)" } else { projection.entry().title }
}

/// The projection some steps further down the list.
pub fn neighbour(projection: &Projection, steps: isize) -> Projection {
    let mut all = all();
    let index = all.iter().position(|listed| is_listed_as(projection, listed)).unwrap_or(0);
    all.swap_remove((index as isize + steps).rem_euclid(all.len() as isize) as usize)
}

fn all() -> Vec<Projection> {
    let first: Vec<Projection> = FAVOURITES.into_iter().filter_map(|name| name.parse().ok()).collect();
    let rest = CATALOGUE.iter().map(Projection::from).filter(|projection| !first.contains(projection));
    first.iter().cloned().chain(rest).collect()
}

fn is_listed_as(projection: &Projection, listed: &Projection) -> bool {
    projection.entry() == listed.entry() && projection.is_adaptive() == listed.is_adaptive()
}

fn keeps(projection: &Projection) -> &'static str {
    match projection.entry().property {
        _ if projection.is_adaptive() => "Changes with zoom and place",
        Property::EqualArea => "Equal-area: keeps sizes",
        Property::Conformal => "Conformal: keeps local shapes",
        Property::Equidistant => "Equidistant: keeps some distances",
        Property::Compromise => "Compromise: spoils nothing badly",
        Property::Perspective => "Perspective: the view from one point",
    }
}

/// What the text names exactly, then those whose names or kind hold all its words.
fn matching(search: &str) -> Vec<Projection> {
    let (named, search) = (search.parse::<Projection>().ok(), search.to_lowercase());
    let is_match = |projection: &Projection| {
        let entry = projection.entry();
        let names = if projection.is_adaptive() { String::new() } else { format!("{:?} {}", entry.family, entry.name) };
        let text = format!("{} {projection} {names} {}", title(projection), keeps(projection)).to_lowercase();
        Some(projection) != named.as_ref() && search.split_whitespace().all(|word| text.contains(word))
    };
    named.iter().cloned().chain(all().into_iter().filter(is_match)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_by_name_by_kind_and_by_proj_string() {
        let found = |search| matching(search).iter().map(Projection::to_string).collect::<Vec<_>>();
        assert_eq!(found("").len(), CATALOGUE.len() + 1);
        assert_eq!(found("MOLL")[0], "mollweide");
        assert!(found("conformal conic").contains(&"lambert-conformal-conic".into()));
        assert!(!found("conformal conic").contains(&"mercator".into()));
        assert_eq!(found("+proj=robin +lon_0=10 +R=1"), ["+proj=robin +R=1 +lon_0=10"]);
        assert!(found("no such thing").is_empty());
    }

    #[test]
    fn stepping_visits_every_projection_and_comes_round() {
        let all = all();
        for (projection, next) in all.iter().zip(all.iter().cycle().skip(1)) {
            assert_eq!(neighbour(projection, 1), *next);
            assert_eq!(neighbour(next, -1), *projection);
        }
    }
}
