//! Colour bars, swatches, and keys to sizes and widths.

use glam::Vec2;

use super::{Block, Figure, filled, stroked};
use crate::graphic::{Brush, Color, Line, Mark, Weight};

/// Of a legend's lettering, in the figure's ems.
const SMALL: f32 = 0.8;
const LONGEST_NAME: usize = 48;

#[derive(PartialEq)]
pub(crate) struct Legend {
    pub title: String,
    pub bar: Option<Bar>,
    /// Beside the bar, if there is one.
    pub entries: Vec<(Entry, String)>,
}

/// Colours from low to high, ticks at shares of its length, and whether values go on beyond each end.
pub(crate) type Bar = (Vec<[u8; 4]>, Vec<(f64, String)>, [bool; 2]);

/// A sample of what is on the map, before scaling.
#[derive(PartialEq)]
pub(crate) enum Entry {
    Area(Brush),
    Line(Brush),
    Disc(Brush, f32),
}

impl Legend {
    /// Layers on one scale need one colour bar, however each shows a missing value.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.title == other.title && self.bar == other.bar && (self.bar.is_some() || self.entries == other.entries)
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        let ticks = self.bar.iter().flat_map(|(_, ticks, _)| ticks).map(|(_, text)| text);
        [&self.title].into_iter().chain(ticks).chain(self.entries.iter().map(|(_, name)| name)).map(String::as_str)
    }
}

impl Figure {
    pub(super) fn legend(&self, legend: &Legend, em: f32, width: f32) -> Block {
        let size = (SMALL * em).round().max(11.0 * self.scale).max(1.0);
        let mut block = self.paragraph(&legend.title, Weight::Bold, size, self.inks.text, width);
        let radii =
            legend.entries.iter().map(|(entry, _)| if let Entry::Disc(_, radius) = entry { *radius } else { 0.0 });
        let height = (2.0 * self.scale * radii.fold(0.0, f32::max)).max(0.85 * size).round();
        let bar = legend.bar.iter().map(|bar| self.bar(bar, size, width));
        let entries = legend.entries.iter().map(|(entry, name)| self.entry(entry, name, size, height));
        block.add_beneath(Block::flowed(bar.chain(entries), width, size * Vec2::new(1.2, 0.45)), 0.45 * size);
        block
    }

    fn bar(&self, (colours, ticks, is_open): &Bar, size: f32, width: f32) -> Block {
        let mut block = Block::default();
        let (height, ticks) = (
            (0.85 * size).round(),
            Vec::from_iter(ticks.iter().map(|(at, text)| (*at as f32, Line::new(text, Weight::Regular)))),
        );
        let tips = is_open.map(|is_open| if is_open { height } else { 0.0 });
        // It is as long as its numbers need, if there is room.
        let needed = ticks
            .windows(2)
            .map(|pair| (0.5 * (pair[0].1.width() + pair[1].1.width()) + 1.0) / (pair[1].0 - pair[0].0));
        let length = (size * needed.fold(28.0, f32::max)).min(width - tips[0] - tips[1]).max(size);
        let x_at = |share: f32| (tips[0] + length * share).round();
        for (index, &colour) in colours.iter().enumerate() {
            let [left, right] = [index, index + 1].map(|edge| x_at(edge as f32 / colours.len() as f32));
            let step = Mark::rectangle([Vec2::X * left, Vec2::new(right, height)], filled(Color(colour)));
            block.add(step.filter(|_| left < right), Vec2::new(right, height));
        }
        for (end, colour) in
            [(0.0, colours.first().filter(|_| is_open[0])), (1.0, colours.last().filter(|_| is_open[1]))]
        {
            let (base, tip) = (x_at(end), Vec2::new(x_at(end) + height * (2.0 * end - 1.0), 0.5 * height));
            let corners = [Vec2::X * base, tip, Vec2::new(base, height)];
            colour.inspect(|&&colour| block.add(Mark::through(&corners, filled(Color(colour))), tip));
        }

        let outline =
            [[0.0, 0.0], [1.0, 0.0], [1.0, 0.5], [1.0, 1.0], [0.0, 1.0], [0.0, 0.5], [0.0, 0.0]].map(|[end, down]| {
                let tip = if down == 0.5 { tips[end as usize] * (2.0 * end - 1.0) } else { 0.0 };
                Vec2::new(x_at(end) + tip, down * height)
            });
        block.add(Mark::through(&outline, stroked(self.inks.muted.faded(0.6), 0.6 * self.scale)), Vec2::ZERO);

        // Where numbers would touch, every second or third is written.
        let left_of = |(share, line): &(f32, std::sync::Arc<Line>)| {
            (x_at(*share) - 0.5 * size * line.width()).min(width - size * line.width()).max(0.0)
        };
        let are_apart = |stride: &usize| {
            let written: Vec<_> = ticks.iter().step_by(*stride).collect();
            written.windows(2).all(|pair| left_of(pair[0]) + size * (pair[0].1.width() + 0.3) <= left_of(pair[1]))
        };
        let (stride, hairline) = ((1..=ticks.len()).find(are_apart).unwrap_or(1), self.scale.round().max(1.0));
        for (index, tick) in ticks.iter().enumerate() {
            let top = Vec2::new(x_at(tick.0).min(x_at(1.0) - hairline), height);
            block.add(
                Mark::rectangle([top, top + Vec2::new(hairline, (0.25 * size).round())], filled(self.inks.muted)),
                top,
            );
            if index % stride == 0 {
                block.add_text(self.text(
                    tick.1.clone(),
                    Vec2::new(left_of(tick), height + 1.25 * size),
                    size,
                    self.inks.text,
                ));
            }
        }
        block
    }

    fn entry(&self, entry: &Entry, name: &str, size: f32, height: f32) -> Block {
        let mut block = Block::default();
        let middle = 0.5 * height;
        match *entry {
            Entry::Area(brush) => {
                let corner = Vec2::new((1.3 * size).round(), height);
                block.add(Mark::rectangle([Vec2::ZERO, corner], brush.scaled(self.scale)), corner);
            }
            Entry::Line(Brush { stroke, stroke_width, .. }) => {
                let ends = [0.0, 2.0 * size].map(|x| Vec2::new(x, middle));
                block.add(Mark::through(&ends, stroked(stroke, stroke_width * self.scale)), ends[1].with_y(height));
            }
            Entry::Disc(brush, radius) => {
                let radius = radius * self.scale;
                block.add(
                    Mark::Disc(Vec2::new(radius, middle), radius, brush.scaled(self.scale)),
                    Vec2::new(2.0 * radius, height),
                );
            }
        }
        let name = name.char_indices().nth(LONGEST_NAME).map_or(name.into(), |(end, _)| format!("{}…", &name[..end]));
        let origin = Vec2::new(block.size.x + 0.45 * size, middle + 0.5 * size * Line::CAPITALS);
        block.add_text(self.text(Line::new(&name, Weight::Regular), origin, size, self.inks.text));
        block
    }
}
