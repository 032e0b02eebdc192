//! Text in a PDF: glyphs of embedded subsets, each mapped back to its characters.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Rect, Ref, Str, TextStr};
use skrifa::MetadataProvider;
use skrifa::instance::{LocationRef, Size};
use skrifa::raw::TableProvider;
use subsetter::GlyphRemapper;

use super::pdf::{Objects, deflated};
use super::{Encoded, rounded};
use crate::graphic::{Font, Glyph, Text};

const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// PDF measures glyphs in thousandths of an em.
const EM: f32 = 1000.0;

#[derive(Default)]
pub(super) struct Fonts(Vec<Subset>);

struct Subset {
    font: &'static Font,
    glyphs: GlyphRemapper,
    /// By number in the subset.
    meanings: BTreeMap<u16, String>,
}

impl Fonts {
    pub fn show(&mut self, content: &mut Content, text: &Text) {
        let line = &text.line;
        let numbered: Vec<_> =
            line.glyphs.iter().map(|glyph| (self.number(glyph, line.text_of(glyph)), glyph)).collect();
        // Where glyphs and characters do not pair off, a reader needs telling what the line says.
        let is_spelled = line.glyphs.is_sorted_by(|a, b| a.cluster != b.cluster)
            && numbered.iter().all(|&((font, id), glyph)| {
                self.0[font].meanings.get(&id).is_some_and(|known| known == line.text_of(glyph))
            });
        if !is_spelled {
            content.begin_marked_content_with_properties(Name(b"Span")).properties().actual_text(TextStr(line.text()));
        }
        content.begin_text();
        for run in numbered.chunk_by(|a, b| a.0.0 == b.0.0 && a.1.offset.y == b.1.offset.y) {
            let ((font, _), first) = run[0];
            let origin = (text.origin + first.offset * text.size).map(rounded);
            content.set_font(Name(format!("F{font}").as_bytes()), text.size);
            content.set_text_matrix([1.0, 0.0, 0.0, -1.0, origin.x, origin.y]);
            let mut shown = content.show_positioned();
            let (mut items, mut pen) = (shown.items(), first.offset.x);
            for ((_, id), glyph) in run {
                let kerning = (EM * (pen - glyph.offset.x)).round();
                if kerning != 0.0 {
                    items.adjust(kerning);
                }
                items.show(Str(&id.to_be_bytes()));
                pen += glyph.font.advance(glyph.id) - kerning / EM;
            }
        }
        content.end_text();
        if !is_spelled {
            content.end_marked_content();
        }
    }

    /// A glyph's font, and its number in the subset of that.
    fn number(&mut self, glyph: &Glyph, meaning: &str) -> (usize, u16) {
        let index = self.0.iter().position(|subset| std::ptr::eq(subset.font, glyph.font)).unwrap_or_else(|| {
            self.0.push(Subset { font: glyph.font, glyphs: GlyphRemapper::new(), meanings: BTreeMap::new() });
            self.0.len() - 1
        });
        let id = self.0[index].glyphs.remap(glyph.id);
        if id != 0 {
            self.0[index].meanings.entry(id).or_insert_with(|| meaning.into());
        }
        (index, id)
    }

    /// Gives the name and the object of each font.
    pub fn embed(&self, objects: &mut Objects) -> Encoded<Vec<(String, Ref)>> {
        self.0.iter().enumerate().map(|(index, subset)| Ok((format!("F{index}"), subset.embed(objects)?))).collect()
    }
}

impl Subset {
    fn embed(&self, Objects { pdf, next }: &mut Objects) -> Encoded<Ref> {
        let font = self.font;
        let program = subsetter::subset(font.data, font.index, &self.glyphs)
            .map_err(|cause| format!("the font {} cannot be embedded ({cause}); write an SVG instead", font.name))?;
        // A subset's name begins with six capitals that tell it from others of the same font.
        let hash = rustc_hash::FxBuildHasher.hash_one(&program).to_le_bytes();
        let name = String::from_iter(hash[..6].iter().map(|byte| char::from(b'A' + byte % 26))) + "+" + &font.name;
        let (name, is_true_type) = (Name(name.as_bytes()), font.face.glyf().is_ok());
        let [id, descendant, descriptor_id, program_id, meanings_id] = [(); 5].map(|()| next.bump());

        pdf.type0_font(id)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(descendant)
            .to_unicode(meanings_id);
        let mut glyphs = pdf.cid_font(descendant);
        glyphs.subtype(if is_true_type { CidFontType::Type2 } else { CidFontType::Type0 });
        glyphs.base_font(name).system_info(IDENTITY).font_descriptor(descriptor_id);
        glyphs.widths().consecutive(0, self.glyphs.remapped_gids().map(|glyph| EM * font.advance(glyph)));
        if is_true_type {
            glyphs.cid_to_gid_map_predefined(Name(b"Identity"));
        }
        glyphs.finish();

        let metrics = font.face.metrics(Size::new(EM), LocationRef::default());
        let bounds = metrics.bounds.unwrap_or_default();
        let mut descriptor = pdf.font_descriptor(descriptor_id);
        descriptor.name(name).flags(FontFlags::SYMBOLIC).italic_angle(0.0).stem_v(80.0);
        descriptor.bbox(Rect::new(bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max));
        descriptor
            .ascent(metrics.ascent)
            .descent(metrics.descent)
            .cap_height(metrics.cap_height.unwrap_or(metrics.ascent));
        if is_true_type {
            descriptor.font_file2(program_id)
        } else {
            descriptor.font_file3(program_id)
        };
        descriptor.finish();

        let packed = deflated(&program)?;
        let mut stream = pdf.stream(program_id, &packed);
        stream.filter(Filter::FlateDecode);
        match is_true_type {
            true => stream.pair(Name(b"Length1"), program.len() as i32),
            false => stream.pair(Name(b"Subtype"), Name(b"OpenType")),
        };
        stream.finish();

        let mut meanings = UnicodeCmap::new(Name(b"Meanings"), IDENTITY);
        self.meanings.iter().for_each(|(&glyph, meaning)| meanings.pair_with_multiple(glyph, meaning.chars()));
        pdf.cmap(meanings_id, &meanings.finish());
        Ok(id)
    }
}
