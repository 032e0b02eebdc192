//! Shapes a line of text: orders right-to-left runs, finds a font for each script, and joins and places the glyphs.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use glam::Vec2;
use harfrust::{Buffer, Direction, ShapeOptions, ShaperFont};
use unicode_bidi::ParagraphBidiInfo;
use unicode_script::{Script, UnicodeScript};

use super::Font;

/// How heavy letters are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Weight {
    Regular,
    Bold,
}

/// One line of text, shaped. Its lengths are in ems, so it serves at any size.
#[derive(Debug)]
pub struct Line {
    text: String,
    pub(crate) glyphs: Vec<Glyph>,
    width: f32,
}

#[derive(Debug)]
pub(crate) struct Glyph {
    pub font: &'static Font,
    pub id: u16,
    /// From the left end of the baseline, with y downwards.
    pub offset: Vec2,
    /// Where in the text the characters that it helps to show begin.
    pub cluster: usize,
}

impl Line {
    /// The height of capitals, in ems.
    pub const CAPITALS: f32 = 0.714;
    /// From one baseline to the next, in ems.
    pub const LEADING: f32 = 1.2;

    /// Control characters become spaces.
    pub fn new(text: &str, weight: Weight) -> Arc<Self> {
        let is_control =
            |character: char| character.is_control() || "\u{2028}\u{2029}\u{fffe}\u{ffff}".contains(character);
        let text = text.replace(is_control, " ");
        let mut line = Self { text: String::new(), glyphs: Vec::new(), width: 0.0 };
        if !text.is_empty() {
            let (levels, runs) = ParagraphBidiInfo::new(&text, None).visual_runs(0..text.len());
            for run in runs {
                let is_reversed = levels[run.start].is_rtl();
                let mut items = items(&text, run, weight);
                if is_reversed {
                    items.reverse();
                }
                items
                    .into_iter()
                    .for_each(|(font, range)| line.shape(font, &text[range.clone()], range.start, is_reversed));
            }
        }
        Arc::new(Self { text, ..line })
    }

    /// The least and most that a line's width can be, if it is in Latin letters. It takes a hundredth of shaping's time.
    pub(crate) fn width_bounds(text: &str, weight: Weight) -> Option<[f32; 2]> {
        static ADVANCES: LazyLock<[Vec<Option<f32>>; 2]> = LazyLock::new(|| {
            let is_plain = |character: char| character.is_alphanumeric() || " .,:;'-_/()&#%+".contains(character);
            let advances =
                |font: &Font| Vec::from_iter(('\0'..='ž').map(|own| font.advance_of(own).filter(|_| is_plain(own))));
            [Weight::Regular, Weight::Bold].map(Font::main).map(advances)
        });
        let advances = &ADVANCES[usize::from(weight == Weight::Bold)];
        let sum = text.chars().map(|character| *advances.get(character as usize)?).sum::<Option<f32>>()?;
        // Kerning moves letters closer, and seldom apart.
        Some([0.8 * sum - 0.1, 1.1 * sum + 0.1])
    }

    /// Lines no wider than `width` ems, broken at new lines, at spaces, and else between characters.
    pub fn wrapped(text: &str, weight: Weight, width: f32) -> Vec<Arc<Self>> {
        let mut lines = Vec::new();
        for mut rest in text.lines().map(str::trim) {
            loop {
                let line = Self::new(rest, weight);
                let ends: Vec<usize> = rest.char_indices().map(|(at, _)| at).skip(1).collect();
                if line.width <= width || ends.is_empty() {
                    lines.push(line);
                    break;
                }
                let fitting = ends.partition_point(|&end| Self::new(&rest[..end], weight).width <= width);
                let last = ends[fitting.saturating_sub(1)];
                let end = rest[..rest.ceil_char_boundary(last + 1)].rfind(' ').unwrap_or(last);
                lines.push(Self::new(rest[..end].trim_end(), weight));
                rest = rest[end..].trim_start();
            }
        }
        lines
    }

    /// What it says.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// In ems.
    pub fn width(&self) -> f32 {
        self.width
    }

    /// The characters that a glyph helps to show.
    pub(crate) fn text_of(&self, glyph: &Glyph) -> &str {
        let later = self.glyphs.iter().map(|other| other.cluster).filter(|&start| start > glyph.cluster);
        &self.text[glyph.cluster..later.min().unwrap_or(self.text.len())]
    }

    fn shape(&mut self, font: &'static Font, text: &str, start: usize, is_reversed: bool) {
        let mut buffer = Buffer::new();
        buffer.push_str(text);
        buffer.set_direction(if is_reversed { Direction::RightToLeft } else { Direction::LeftToRight });
        buffer.guess_segment_properties();
        let plan = font.plan(buffer.script(), buffer.direction());
        if harfrust::shape(&ShaperFont::new(&font.shaper), &mut buffer, ShapeOptions::new().plan(Some(&plan))).is_err()
        {
            return;
        }
        for (info, position) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
            let shift = Vec2::new(position.x_offset as f32, -position.y_offset as f32) / font.units_per_em;
            let (id, cluster) = (info.glyph_id as u16, start + info.cluster as usize);
            self.glyphs.push(Glyph { font, id, offset: shift + Vec2::X * self.width, cluster });
            self.width += position.x_advance as f32 / font.units_per_em;
        }
    }
}

/// Splits a run where its script or its font changes. Spaces, digits and accents stay with what they follow.
fn items(text: &str, run: Range<usize>, weight: Weight) -> Vec<(&'static Font, Range<usize>)> {
    let mut items: Vec<(&Font, Range<usize>)> = Vec::new();
    let mut current = None;
    for (at, character) in text[run.clone()].char_indices() {
        let range = run.start + at..run.start + at + character.len_utf8();
        let script = Some(character.script()).filter(|script| !matches!(script, Script::Common | Script::Inherited));
        let before = items.last().map(|item| item.0);
        let kept = before.filter(|font| script.is_none() && font.has(character));
        let font = kept.or_else(|| Font::with(character, weight)).or(before).unwrap_or(Font::main(weight));
        let changes_script = script.zip(current).is_some_and(|(new, old)| new != old);
        match items.last_mut() {
            Some(last) if std::ptr::eq(last.0, font) && !changes_script => last.1.end = range.end,
            _ => items.push((font, range)),
        }
        current = script.or(current);
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(text: &str) -> Vec<u16> {
        Line::new(text, Weight::Regular).glyphs.iter().map(|glyph| glyph.id).collect()
    }

    #[test]
    fn an_accent_typed_apart_joins_its_letter() {
        assert_eq!(ids("Co\u{302}te"), ids("Côte"));
    }

    #[test]
    fn a_width_is_within_its_bounds() {
        let mut random = fastrand::Rng::with_seed(2);
        let letters = Vec::from_iter(('A'..='Z').chain('a'..='z').chain('Ø'..='ö').chain("019 .,:;'-_/()&#%+".chars()));
        let words =
            (0..2000).map(|_| (0..random.usize(1..12)).filter_map(|_| random.choice(&letters)).collect::<String>());
        for word in words.chain(["AVAVAVAV", "T.Y.P.", "Łódź", "office"].map(String::from)) {
            for weight in [Weight::Regular, Weight::Bold] {
                let [least, most] = Line::width_bounds(&word, weight).unwrap();
                assert!((least..=most).contains(&Line::new(&word, weight).width()), "{word}");
            }
        }
        assert_eq!(Line::width_bounds("مصر", Weight::Regular), None);
    }

    #[test]
    fn arabic_joins_and_runs_from_the_right() {
        let line = Line::new("مصر 12", Weight::Regular);
        let order: Vec<_> = line.glyphs.iter().map(|glyph| line.text_of(glyph)).collect();
        assert_eq!(order, ["1", "2", " ", "ر", "ص", "م"]);
        assert!(line.glyphs.iter().all(|glyph| glyph.id != 0));
        assert_ne!(line.glyphs[4].id, ids("ص")[0], "a letter in the middle of a word has a form of its own");
    }

    #[test]
    fn wrapping_keeps_every_character_within_the_width() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..40 {
            let text: String = (0..random.usize(..60))
                .filter_map(|_| random.choice(['a', 'W', 'é', ' ', ' ', 'Я', 'م', 'א', '\n', '\t']))
                .collect();
            let lines = Line::wrapped(&text, Weight::Bold, 4.0);
            assert!(lines.iter().all(|line| line.width() <= 4.0), "{text:?}");
            let letters = |text: &str| text.replace(char::is_whitespace, "");
            assert_eq!(lines.iter().map(|line| letters(line.text())).collect::<String>(), letters(&text));
        }
    }
}
