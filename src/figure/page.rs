//! The title above a map and the legends beneath it, in margins of their own or else on plates over it.

use glam::{DVec2, UVec2, Vec2};

use super::{Block, Crowd, Figure, filled, real, stroked};
use crate::graphic::{Color, Line, Mark, Overlay, Weight};
use crate::projection::{Margins, View};

/// Sizes in ems.
const TITLE: f32 = 1.7;
const CREDIT: f32 = 0.72;
/// Room for degrees at the sides, and beneath.
const DEGREES_ROOM: Vec2 = Vec2::new(2.0, 1.2);
const DECIMALS_ROOM: f32 = 1.6;
const WIDEST_PLATE: f32 = 26.0;

impl Figure {
    /// What an image of some size must leave free round the map.
    pub(crate) fn margins(&self, size: UVec2) -> Margins {
        let em = self.em(size.as_vec2());
        let has_decimals = self.words.graticule.is_none_or(|step| step.fract() != 0.0);
        let degrees = DEGREES_ROOM + Vec2::X * if has_decimals { DECIMALS_ROOM } else { 0.0 };
        let degrees = if self.words.labels_graticule { em * degrees } else { Vec2::ZERO };
        let bands = self.bands(em, size.x as f32 - 2.0 * (em + degrees.x).ceil());
        if bands.iter().all(|band| band.marks.is_empty()) && !self.words.labels_graticule {
            return Margins::default();
        }
        let [top, bottom] = bands.map(|band| if band.marks.is_empty() { em } else { band.size.y + 1.7 * em });
        [Vec2::new(em + degrees.x, top + 0.5 * degrees.y), Vec2::new(em + degrees.x, bottom + degrees.y)]
            .map(|sides| sides.ceil().as_uvec2())
    }

    pub(super) fn page(&self, view: &View, em: f32, crowd: &mut Crowd) -> Overlay {
        let (size, inner) = (view.size().as_vec2(), view.inner().map(|corner| corner.as_vec2()));
        let has_margins = inner != [Vec2::ZERO, size];
        let (left, width) = if has_margins {
            (inner[0].x, inner[1].x - inner[0].x)
        } else {
            (em, (size.x - 2.0 * em).min(WIDEST_PLATE * em))
        };
        let [header, footer] = self.bands(em, width);
        let window = (has_margins && fills_an_edge(view)).then_some(inner);
        let mut page = Block::default();
        if let Some([low, high]) = window {
            let line = self.scale.round().max(1.0);
            page.add(Mark::rectangle([low - 0.5 * line, high + 0.5 * line], stroked(self.inks.frame, line)), high);
        }
        for (top, band) in [(em, header), (size.y - em - footer.size.y, footer)] {
            let corner = Vec2::new(left, top);
            if !has_margins && !band.marks.is_empty() {
                let plate = [corner - 0.5 * em, corner + band.size + 0.5 * em].map(Vec2::round);
                page.add(Mark::rectangle(plate, filled(self.inks.halo)), corner);
                crowd.take(real(plate));
            }
            page.add_block(band, corner);
        }
        Overlay { window, marks: page.marks }
    }

    /// The header and the footer.
    fn bands(&self, em: f32, width: f32) -> [Block; 2] {
        let (words, inks) = (&self.words, &self.inks);
        let paragraph = |text: &Option<String>, weight, size: f32, color, width| {
            self.paragraph(text.as_deref().unwrap_or_default(), weight, size.round().max(1.0), color, width)
        };
        // The date has a line to itself, so that the map keeps its place as the date changes.
        let mut header = paragraph(&words.title, Weight::Bold, TITLE * em, inks.text, width);
        header.add_beneath(paragraph(&words.subtitle, Weight::Regular, em, inks.muted, width), 0.35 * em);
        header.add_beneath(paragraph(&words.caption, Weight::Bold, 1.2 * em, inks.text, f32::INFINITY), 0.45 * em);

        let legends = words.legends.iter().map(|legend| self.legend(legend, em, width));
        let mut footer = Block::flowed(legends, width, em * Vec2::new(2.5, 0.8));
        let credit_size = (CREDIT * em).max(10.0 * self.scale);
        footer.add_beneath(paragraph(&words.credit, Weight::Regular, credit_size, inks.muted, width), 0.8 * em);
        [header, footer]
    }

    pub(super) fn paragraph(&self, text: &str, weight: Weight, size: f32, color: Color, width: f32) -> Block {
        let mut block = Block::default();
        for (row, line) in Line::wrapped(text, weight, width / size).into_iter().enumerate() {
            block.add_text(self.text(line, Vec2::Y * size * (0.8 + Line::LEADING * row as f32), size, color));
        }
        block
    }
}

/// Whether the map runs on into the margins.
fn fills_an_edge(view: &View) -> bool {
    let ([low, high], flattening) = (view.inner().map(|corner| corner.as_dvec2()), &view.mapping().flattening);
    let mut pixels = flattening.lattice(DVec2::splat(0.1)).map(|(chart, lobe)| flattening.pixel(chart, lobe));
    pixels.any(|pixel| pixel != pixel.clamp(low - 1.0, high + 1.0))
}
