//! PDF 1.7, one page.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use glam::Vec2;
use image::RgbaImage;
use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref};
use tiny_skia::{PathSegment, Point};

use super::pdf_fonts::Fonts;
use super::{Encoded, rounded};
use crate::graphic::{Brush, Color, Ends, Mark, Path, PathBuilder, Sheet, Text};

/// Acrobat opens no page with a longer side, in points. A larger one counts in larger units.
const LONGEST_SIDE: f32 = 14_400.0;

/// The file, and the next free number for an object in it.
pub(super) struct Objects {
    pub pdf: Pdf,
    pub next: Ref,
}

struct Page {
    objects: Objects,
    content: Content,
    fonts: Fonts,
    /// Images, groups and discs.
    parts: Vec<Ref>,
    /// A disc is written once, by the bits of its radius and of its stroke's width, and whether it is filled.
    discs: BTreeMap<(u32, u32, bool), Ref>,
    /// The one dictionary of resources that the page and its groups share.
    resources: Ref,
    size: Vec2,
    /// Of fills and of strokes.
    alphas: BTreeSet<[u8; 2]>,
    current: Option<(Brush, Ends)>,
}

pub(super) fn encode(sheet: &Sheet, dpi: f64) -> Encoded<Vec<u8>> {
    let objects = Objects { pdf: Pdf::new(), next: Ref::new(2) };
    let (fonts, parts, discs, alphas, current) = Default::default();
    let mut page = Page {
        objects,
        content: Content::new(),
        fonts,
        parts,
        discs,
        resources: Ref::new(1),
        size: sheet.size,
        alphas,
        current,
    };
    let points = 72.0 / dpi as f32;
    let unit = (sheet.size.max_element() * points / LONGEST_SIDE).ceil();
    let (scale, size) = (points / unit, sheet.size * points / unit);
    page.content.transform([scale, 0.0, 0.0, -scale, 0.0, size.y]).set_line_join(LineJoinStyle::RoundJoin);
    let paper = Mark::rectangle([Vec2::ZERO, sheet.size], Brush { fill: sheet.background, ..Brush::default() });
    paper.iter().try_for_each(|mark| page.mark(mark))?;
    page.content.save_state();
    if let Some([corner, end]) = sheet.overlay.window {
        page.content.rect(corner.x, corner.y, end.x - corner.x, end.y - corner.y).clip_nonzero().end_path();
    }
    sheet.layers.iter().flatten().try_for_each(|mark| page.mark(mark))?;
    page.content.restore_state();
    page.current = None;
    sheet.overlay.marks.iter().try_for_each(|mark| page.mark(mark))?;
    page.finish(size, unit)
}

pub(super) fn deflated(bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(3));
    encoder.write_all(bytes)?;
    encoder.finish()
}

fn alpha_name([fill, stroke]: [u8; 2]) -> String {
    format!("A{fill}-{stroke}")
}

fn part_name(id: Ref) -> String {
    format!("X{}", id.get())
}

impl Page {
    fn mark(&mut self, mark: &Mark) -> Encoded<()> {
        match mark {
            Mark::Shape(path, brush, ends) => self.shape(path, brush, *ends),
            Mark::Disc(centre, radius, brush) => self.disc(centre.map(rounded), rounded(*radius), brush),
            Mark::Text(text) => self.text(text),
            Mark::Group(marks, opacity) => self.group(marks, *opacity)?,
            Mark::Image(image, corner) => self.image(image, *corner)?,
        }
        Ok(())
    }

    fn take_up(&mut self, brush: &Brush, ends: Ends) {
        if self.current.replace((*brush, ends)) == Some((*brush, ends)) {
            return;
        }
        let [fill, stroke] = [brush.fill, brush.stroke].map(|color| color.0.map(|byte| f32::from(byte) / 255.0));
        let alphas = [brush.fill, brush.stroke].map(|color| if color.shows() { color.0[3] } else { u8::MAX });
        self.alphas.insert(alphas);
        self.content.set_parameters(Name(alpha_name(alphas).as_bytes())).set_fill_rgb(fill[0], fill[1], fill[2]);
        if brush.strokes() {
            let cap = if ends == Ends::Round { LineCapStyle::RoundCap } else { LineCapStyle::ButtCap };
            self.content
                .set_stroke_rgb(stroke[0], stroke[1], stroke[2])
                .set_line_width(brush.stroke_width)
                .set_line_cap(cap);
        }
    }

    fn shape(&mut self, path: &Path, brush: &Brush, ends: Ends) {
        self.take_up(brush, ends);
        self.paint(path, brush);
    }

    /// A form takes its colours from whatever shows it.
    fn disc(&mut self, centre: Vec2, radius: f32, brush: &Brush) {
        let Some(path) = PathBuilder::from_circle(0.0, 0.0, radius) else { return };
        self.take_up(brush, Ends::Round);
        let stroke_width = if brush.strokes() { brush.stroke_width } else { 0.0 };
        let key = (radius.to_bits(), stroke_width.to_bits(), brush.fill.shows());
        if !self.discs.contains_key(&key) {
            let page = std::mem::replace(&mut self.content, Content::new());
            self.paint(&path, brush);
            let (content, id) = (std::mem::replace(&mut self.content, page).finish(), self.objects.next.bump());
            let reach = radius + stroke_width + 1.0;
            self.objects.pdf.form_xobject(id, &content).bbox(Rect::new(-reach, -reach, reach, reach)).resources();
            self.discs.insert(key, *self.parts.push_mut(id));
        }
        self.content.save_state().transform([1.0, 0.0, 0.0, 1.0, centre.x, centre.y]);
        self.content.x_object(Name(part_name(self.discs[&key]).as_bytes())).restore_state();
    }

    fn paint(&mut self, path: &Path, brush: &Brush) {
        // Filling and stroking in one operation would knock a translucent fill out from under the stroke.
        if brush.fill.shows() {
            self.trace(path).fill_nonzero();
        }
        if brush.strokes() {
            self.trace(path).stroke();
        }
    }

    fn trace(&mut self, path: &Path) -> &mut Content {
        let at = |point: Point| Vec2::new(point.x, point.y);
        let mut pen = Vec2::ZERO;
        for segment in path.segments() {
            let points = match segment {
                PathSegment::MoveTo(to) | PathSegment::LineTo(to) => [at(to); 3],
                PathSegment::QuadTo(control, to) => {
                    [at(control).lerp(pen, 1.0 / 3.0), at(control).lerp(at(to), 1.0 / 3.0), at(to)]
                }
                PathSegment::CubicTo(first, second, to) => [first, second, to].map(at),
                PathSegment::Close => [pen; 3],
            };
            let [first, second, to] = points.map(|point| point.map(rounded));
            match segment {
                PathSegment::MoveTo(_) => self.content.move_to(to.x, to.y),
                PathSegment::LineTo(_) => self.content.line_to(to.x, to.y),
                PathSegment::Close => self.content.close_path(),
                _ => self.content.cubic_to(first.x, first.y, second.x, second.y, to.x, to.y),
            };
            pen = to;
        }
        &mut self.content
    }

    fn text(&mut self, text: &Text) {
        // A halo is shapes, so that the words are found once.
        let mut halo = PathBuilder::new();
        for glyph in text.line.glyphs.iter().filter(|_| text.halo.shows()) {
            glyph
                .font
                .outline(glyph.id, text.origin + glyph.offset * text.size, text.size)
                .inspect(|path| halo.push_path(path));
        }
        if let Some(halo) = halo.finish() {
            let brush = Brush { fill: Color::NONE, stroke: text.halo, stroke_width: 2.0 * text.halo_reach() };
            self.shape(&halo, &brush, Ends::Round);
        }
        self.take_up(&Brush { fill: text.color, ..Brush::default() }, Ends::Flat);
        self.fonts.show(&mut self.content, text);
    }

    fn image(&mut self, image: &RgbaImage, corner: Vec2) -> Encoded<()> {
        let (width, height) = (image.width() as i32, image.height() as i32);
        let colours: Vec<u8> = image.pixels().flat_map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect();
        let alphas: Vec<u8> = image.pixels().map(|pixel| pixel[3]).collect();
        let (colours, alphas) = rayon::join(|| deflated(&colours), || deflated(&alphas));
        let (id, mask_id) = (self.objects.next.bump(), self.objects.next.bump());
        for (own_id, samples) in [(id, colours?), (mask_id, alphas?)] {
            let mut object = self.objects.pdf.image_xobject(own_id, &samples);
            object.width(width).height(height).bits_per_component(8).filter(Filter::FlateDecode);
            if own_id == id {
                object.s_mask(mask_id).color_space().device_rgb()
            } else {
                object.color_space().device_gray()
            }
        }
        self.take_up(&Brush::default(), Ends::Flat);
        self.content.save_state().transform([
            width as f32,
            0.0,
            0.0,
            -height as f32,
            corner.x,
            corner.y + height as f32,
        ]);
        self.show_part(id);
        self.content.restore_state();
        Ok(())
    }

    fn group(&mut self, marks: &[Mark], opacity: f32) -> Encoded<()> {
        let outer = (std::mem::replace(&mut self.content, Content::new()), self.current.take());
        self.content.set_line_join(LineJoinStyle::RoundJoin);
        marks.iter().try_for_each(|mark| self.mark(mark))?;
        let packed = deflated(&std::mem::replace(&mut self.content, outer.0).finish())?;
        self.current = outer.1;
        let id = self.objects.next.bump();
        let mut form = self.objects.pdf.form_xobject(id, &packed);
        form.bbox(Rect::new(0.0, 0.0, self.size.x, self.size.y))
            .filter(Filter::FlateDecode)
            .pair(Name(b"Resources"), self.resources);
        form.group().transparency().isolated(true);
        form.finish();
        self.take_up(&Brush { fill: Color::hex(0xff).faded(opacity), ..Brush::default() }, Ends::Flat);
        self.show_part(id);
        Ok(())
    }

    fn show_part(&mut self, id: Ref) {
        self.content.x_object(Name(part_name(id).as_bytes()));
        self.parts.push(id);
    }

    fn finish(mut self, size: Vec2, unit: f32) -> Encoded<Vec<u8>> {
        let fonts = self.fonts.embed(&mut self.objects)?;
        let Objects { mut pdf, mut next } = self.objects;
        let [catalog, tree, page_id, content] = [(); 4].map(|()| next.bump());
        pdf.catalog(catalog).pages(tree);
        pdf.pages(tree).kids([page_id]).count(1);
        pdf.stream(content, &deflated(&self.content.finish())?).filter(Filter::FlateDecode);
        let states: Vec<_> = self.alphas.iter().map(|&alphas| (alphas, next.bump())).collect();
        for &([fill, stroke], id) in &states {
            pdf.ext_graphics(id).non_stroking_alpha(f32::from(fill) / 255.0).stroking_alpha(f32::from(stroke) / 255.0);
        }

        let mut page = pdf.page(page_id);
        page.parent(tree).media_box(Rect::new(0.0, 0.0, size.x, size.y)).contents(content);
        if unit > 1.0 {
            page.user_unit(unit);
        }
        page.pair(Name(b"Resources"), self.resources);
        page.finish();
        let mut resources = pdf.indirect(self.resources).start::<pdf_writer::writers::Resources>();
        let list = |mut dictionary: pdf_writer::Dict, entries: Vec<(String, Ref)>| {
            entries.into_iter().for_each(|(name, id)| _ = dictionary.pair(Name(name.as_bytes()), id));
        };
        list(resources.fonts(), fonts);
        list(resources.x_objects(), self.parts.iter().map(|&id| (part_name(id), id)).collect());
        list(resources.ext_g_states(), states.into_iter().map(|(alphas, id)| (alpha_name(alphas), id)).collect());
        resources.finish();
        Ok(pdf.finish())
    }
}
