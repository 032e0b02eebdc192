//! SVG 1.1. Letters are outlines, so that they look the same with no font installed; the text itself lies unseen over
//! them, to be searched, copied and read aloud.

use std::collections::BTreeMap;
use std::fmt::Write;

use base64::Engine;
use glam::Vec2;
use quick_xml::escape::escape;
use tiny_skia::{PathSegment, Point};

use super::{Encoded, rounded};
use crate::graphic::{Brush, Color, Ends, Mark, Path, Sheet, Text};

/// Glyphs are defined once, with an em of this many units.
const EM: f32 = 100.0;

#[derive(Default)]
struct Writer {
    body: String,
    /// By font and glyph: its number and its outline.
    glyphs: BTreeMap<(&'static str, u16), (usize, Option<Path>)>,
}

pub(super) fn encode(sheet: &Sheet, dpi: Option<f64>) -> Encoded<String> {
    let mut writer = Writer::default();
    let Vec2 { x: width, y: height } = sheet.size;
    let clip = if sheet.overlay.window.is_some() { r#" clip-path="url(#window)""# } else { "" };
    for (number, marks) in (1..).zip(&sheet.layers) {
        writer.group(&format!(r#"id="layer-{number}"{clip}"#), marks)?;
    }
    writer.group(r#"id="annotation""#, &sheet.overlay.marks)?;

    let side = |pixels: f32| dpi.map_or(pixels.to_string(), |dpi| format!("{}mm", rounded(pixels * 25.4 / dpi as f32)));
    let mut svg = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    svg += r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" "#;
    let (across, down) = (side(width), side(height));
    writeln!(svg, r#"width="{across}" height="{down}" viewBox="0 0 {width} {height}" stroke-linejoin="round">"#)?;
    svg += "<defs>\n";
    if let Some([corner, end]) = sheet.overlay.window {
        let (Vec2 { x, y }, Vec2 { x: width, y: height }) = (corner, end - corner);
        writeln!(svg, r#"<clipPath id="window"><rect x="{x}" y="{y}" width="{width}" height="{height}"/></clipPath>"#)?;
    }
    for (number, outline) in writer.glyphs.values() {
        if let Some(outline) = outline {
            writeln!(svg, r#"<path id="g{number}" d="{}"/>"#, data(outline))?;
        }
    }
    svg += "</defs>\n";
    if sheet.background.shows() {
        writeln!(svg, r#"<rect width="{width}" height="{height}"{}/>"#, paint("fill", sheet.background))?;
    }
    Ok(svg + &writer.body + "</svg>\n")
}

impl Writer {
    fn group(&mut self, attributes: &str, marks: &[Mark]) -> Encoded<()> {
        if !marks.is_empty() {
            writeln!(self.body, "<g {attributes}>")?;
            marks.iter().try_for_each(|mark| self.mark(mark))?;
            self.body += "</g>\n";
        }
        Ok(())
    }

    fn mark(&mut self, mark: &Mark) -> Encoded<()> {
        match mark {
            Mark::Shape(path, brush, ends) => {
                let cap = if *ends == Ends::Round { r#" stroke-linecap="round""# } else { "" };
                writeln!(self.body, r#"<path{}{cap} d="{}"/>"#, style(brush), data(path))?;
            }
            Mark::Disc(centre, radius, brush) => {
                let [x, y, radius] = [centre.x, centre.y, *radius].map(rounded);
                writeln!(self.body, r#"<circle cx="{x}" cy="{y}" r="{radius}"{}/>"#, style(brush))?;
            }
            Mark::Text(text) => self.text(text)?,
            Mark::Group(marks, opacity) => self.group(&format!(r#"opacity="{opacity:.3}""#), marks)?,
            Mark::Image(image, Vec2 { x, y }) => {
                let mut png = std::io::Cursor::new(Vec::new());
                image.write_to(&mut png, image::ImageFormat::Png)?;
                let (width, height) = image.dimensions();
                write!(self.body, r#"<image x="{x}" y="{y}" width="{width}" height="{height}" "#)?;
                self.body += r#"xlink:href="data:image/png;base64,"#;
                base64::engine::general_purpose::STANDARD.encode_string(png.into_inner(), &mut self.body);
                self.body += "\"/>\n";
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &Text) -> Encoded<()> {
        let mut uses = String::new();
        for glyph in &text.line.glyphs {
            let next = self.glyphs.len();
            let outline = || (next, glyph.font.outline(glyph.id, Vec2::ZERO, EM));
            if let (number, Some(_)) = self.glyphs.entry((&glyph.font.name, glyph.id)).or_insert_with(outline) {
                let Vec2 { x, y } = (glyph.offset * EM).map(rounded);
                let y = if y == 0.0 { String::new() } else { format!(r#" y="{y}""#) };
                write!(uses, r##"<use xlink:href="#g{number}" x="{x}"{y}/>"##)?;
            }
        }
        let (Vec2 { x, y }, scale) = (text.origin.map(rounded), text.size / EM);
        write!(self.body, r#"<g transform="matrix({scale} 0 0 {scale} {x} {y})">"#)?;
        if text.halo.shows() {
            // As a group, so that the halos of neighbouring letters do not add up.
            let (solid, opacity) = (text.halo.with_alpha(u8::MAX), rounded(text.halo.opacity()));
            let halo = Brush { fill: solid, stroke: solid, stroke_width: 2.0 * text.halo_reach() / scale };
            write!(self.body, r#"<g{} opacity="{opacity}">{uses}</g>"#, style(&halo))?;
        }
        write!(self.body, "<g{}>{uses}</g>", paint("fill", text.color))?;
        let (length, words) = (rounded(text.line.width() * EM), escape(text.line.text()));
        Ok(writeln!(
            self.body,
            r#"<text font-family="sans-serif" font-size="{EM}" textLength="{length}" fill-opacity="0" xml:space="preserve">{words}</text></g>"#
        )?)
    }
}

fn paint(property: &str, color: Color) -> String {
    match color {
        _ if !color.shows() || color.is_opaque() => format!(r#" {property}="{}""#, color.faded(1.0)),
        _ => format!(r#" {property}="{}" {property}-opacity="{:.3}""#, color.with_alpha(u8::MAX), color.opacity()),
    }
}

fn style(brush: &Brush) -> String {
    let stroke = || format!(r#"{} stroke-width="{}""#, paint("stroke", brush.stroke), rounded(brush.stroke_width));
    paint("fill", brush.fill) + &brush.strokes().then(stroke).unwrap_or_default()
}

/// Straight runs are relative, which halves their length.
fn data(path: &Path) -> String {
    let hundredths = |point: Point| (Vec2::new(point.x, point.y) * 100.0).round().as_dvec2();
    let (mut data, mut pen, mut last_verb) = (String::new(), glam::DVec2::ZERO, ' ');
    for segment in path.segments() {
        let (verb, points): (_, &[Point]) = match segment {
            PathSegment::MoveTo(to) => ('M', &[to]),
            PathSegment::LineTo(to) => ('l', &[to]),
            PathSegment::QuadTo(control, to) => ('Q', &[control, to]),
            PathSegment::CubicTo(first, second, to) => ('C', &[first, second, to]),
            PathSegment::Close => ('Z', &[]),
        };
        if verb != last_verb || verb != 'l' {
            data.push(verb);
        }
        for point in points.iter().copied().map(hundredths) {
            for number in (if verb == 'l' { point - pen } else { point }).to_array() {
                let space = if number < 0.0 || data.ends_with(verb) { "" } else { " " };
                _ = write!(data, "{space}{}", number / 100.0 + 0.0);
            }
            pen = point;
        }
        last_verb = verb;
    }
    data
}
