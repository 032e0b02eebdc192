//! The fonts: Noto Sans and DejaVu Sans built in, so that a map is the same on every machine, and the system's for
//! scripts that those lack.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use glam::Vec2;
use harfrust::{Direction, Script, ShapePlan};
use skrifa::charmap::Charmap;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::raw::TableProvider;
use skrifa::{FontRef, GlyphId, MetadataProvider};
use tiny_skia::{Path, PathBuilder};

use super::Weight;
use crate::locked::Locked;

type Plans = HashMap<(Option<Script>, Direction), Arc<ShapePlan>>;

pub(crate) struct Font {
    /// Its PostScript name, which no other font in use has.
    pub name: String,
    pub data: &'static [u8],
    pub index: u32,
    pub face: FontRef<'static>,
    charmap: Charmap<'static>,
    pub(super) shaper: harfrust::Font,
    pub units_per_em: f32,
    plans: Mutex<Plans>,
}

impl std::fmt::Debug for Font {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

static BUILT_IN: LazyLock<[Font; 3]> = LazyLock::new(|| {
    [
        ("NotoSans", notosans::REGULAR_TTF),
        ("NotoSans-Bold", notosans::BOLD_TTF),
        ("DejaVuSans", dejavu::sans::regular()),
    ]
    .map(|(name, data)| Font::new(name, data, 0).expect("the built-in fonts are sound"))
});
static SYSTEM: LazyLock<Mutex<System>> = LazyLock::new(|| Mutex::new(System::new()));

impl Font {
    fn new(name: &str, data: &'static [u8], index: u32) -> Option<Self> {
        let face = FontRef::from_index(data, index).ok()?;
        let (units_per_em, shaper) = (face.head().ok()?.units_per_em().into(), harfrust::Font::new(data, index)?);
        Some(Self {
            name: name.into(),
            data,
            index,
            charmap: face.charmap(),
            face,
            shaper,
            units_per_em,
            plans: Mutex::default(),
        })
    }

    pub(super) fn main(weight: Weight) -> &'static Self {
        &BUILT_IN[usize::from(weight == Weight::Bold)]
    }

    /// The first font that has a character.
    pub(super) fn with(character: char, weight: Weight) -> Option<&'static Self> {
        let built_in = [Self::main(weight), &BUILT_IN[2]].into_iter().find(|font| font.has(character));
        built_in.or_else(|| SYSTEM.locked().font_with(character))
    }

    pub(super) fn has(&self, character: char) -> bool {
        self.charmap.map(character).is_some()
    }

    /// The advance of a character's own glyph, in ems.
    pub(super) fn advance_of(&self, character: char) -> Option<f32> {
        Some(self.advance(self.charmap.map(character)?.to_u32() as u16))
    }

    /// Making a plan takes longer than shaping a name with it.
    pub(super) fn plan(&self, script: Option<Script>, direction: Direction) -> Arc<ShapePlan> {
        let mut plans = self.plans.locked();
        let new = || Arc::new(ShapePlan::new(&self.shaper, direction, script, None, &[]));
        plans.entry((script, direction)).or_insert_with(new).clone()
    }

    /// A glyph's advance, in ems.
    pub fn advance(&self, glyph: u16) -> f32 {
        let metrics = self.face.glyph_metrics(Size::unscaled(), LocationRef::default());
        metrics.advance_width(glyph.into()).unwrap_or(0.0) / self.units_per_em
    }

    /// A glyph at `size` pixels to the em, with y downwards. A space has none.
    pub fn outline(&self, glyph: u16, origin: Vec2, size: f32) -> Option<Path> {
        let mut pen = Pen(PathBuilder::new());
        self.face.outline_glyphs().get(GlyphId::from(glyph))?.draw(Size::unscaled(), &mut pen).ok()?;
        let scale = size / self.units_per_em;
        pen.0.finish()?.transform(tiny_skia::Transform::from_row(scale, 0.0, 0.0, -scale, origin.x, origin.y))
    }
}

/// Whether no font has a character that shows.
pub(crate) fn lacks(character: char) -> bool {
    character.is_alphanumeric() && Font::with(character, Weight::Regular).is_none()
}

struct System {
    database: fontdb::Database,
    /// Plain sans-serif faces first.
    preferred: Vec<fontdb::ID>,
    loaded: Vec<&'static Font>,
    chosen: HashMap<char, Option<&'static Font>>,
}

impl System {
    fn new() -> Self {
        let mut database = fontdb::Database::new();
        database.load_system_fonts();
        let mut faces: Vec<_> = database.faces().collect();
        faces.sort_by_key(|face| {
            let (is_slanted, name) = (face.style != fontdb::Style::Normal, &face.post_script_name);
            (is_slanted, face.weight.0.abs_diff(400), face.monospaced, !name.contains("Sans"), name)
        });
        let preferred = faces.iter().map(|face| face.id).collect();
        Self { database, preferred, loaded: Vec::new(), chosen: HashMap::new() }
    }

    fn font_with(&mut self, character: char) -> Option<&'static Font> {
        if let Some(&font) = self.chosen.get(&character) {
            return font;
        }
        let font = self.loaded.iter().copied().find(|font| font.has(character)).or_else(|| self.load(character));
        *self.chosen.entry(character).or_insert(font)
    }

    fn load(&mut self, character: char) -> Option<&'static Font> {
        let font = self.preferred.iter().find_map(|&id| {
            let name = &self.database.face(id)?.post_script_name;
            self.database.with_face_data(id, |data, index| {
                let face = FontRef::from_index(data, index).ok()?;
                // Colour emoji are pictures, and have no outline to draw.
                (face.glyf().is_ok() || face.cff().is_ok()).then_some(())?;
                face.charmap().map(character)?;
                Font::new(name, data.to_vec().leak(), index)
            })?
        })?;
        Some(self.loaded.push_mut(Box::leak(Box::new(font))))
    }
}

struct Pen(PathBuilder);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
