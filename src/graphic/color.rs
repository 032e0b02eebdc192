//! Colours as CSS writes them, and brushes.

use std::fmt;
use std::str::FromStr;

use glam::Vec4;

use crate::Error;

/// Red, green, blue and straight alpha, in sRGB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Color(pub [u8; 4]);

impl Color {
    /// Nothing is drawn.
    pub const NONE: Self = Self([0; 4]);

    /// From `0xRRGGBBAA`.
    pub const fn hex(rgba: u32) -> Self {
        Self(rgba.to_be_bytes())
    }

    /// Whether anything is drawn.
    pub fn shows(self) -> bool {
        self.0[3] > 0
    }

    /// Whether nothing shows through.
    pub fn is_opaque(self) -> bool {
        self.0[3] == u8::MAX
    }

    /// Its alpha, from 0 to 1.
    pub fn opacity(self) -> f32 {
        f32::from(self.0[3]) / 255.0
    }

    /// With its alpha multiplied by a share.
    pub fn faded(self, share: f32) -> Self {
        Some(self.with_alpha((f32::from(self.0[3]) * share).round() as u8))
            .filter(|color| color.shows())
            .unwrap_or_default()
    }

    /// Near black or white, whichever reads better on it.
    pub(crate) fn contrasting(self) -> Self {
        let [red, green, blue, _] = self.0.map(|channel| (f32::from(channel) / 255.0).powf(2.2));
        Self::hex(if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.28 { 0x14181cff } else { 0xffffffff })
    }

    pub(crate) fn with_alpha(self, alpha: u8) -> Self {
        Self([self.0[0], self.0[1], self.0[2], alpha])
    }

    pub(crate) fn premultiplied(self) -> Vec4 {
        let straight = Vec4::from(self.0.map(f32::from)) / 255.0;
        straight.with_w(1.0) * straight.w
    }
}

impl FromStr for Color {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::NONE);
        }
        csscolorparser::parse(text).map(|color| Self(color.to_rgba8())).map_err(|_| {
            Error::Usage(format!(
                "`{text}` is not a colour; give a CSS colour such as steelblue or '#2060c080', or none"
            ))
        })
    }
}

impl fmt::Display for Color {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match u32::from_be_bytes(self.0) {
            0 => formatter.write_str("none"),
            rgba if self.is_opaque() => write!(formatter, "#{:06x}", rgba >> 8),
            rgba => write!(formatter, "#{rgba:08x}"),
        }
    }
}

/// So many 255ths of a channel.
pub(crate) fn share_of(channel: u8, share: u8) -> u8 {
    ((u32::from(channel) * u32::from(share) + 127) / 255) as u8
}

/// How a shape is filled and outlined.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(from = "PlainBrush", into = "PlainBrush")]
pub struct Brush {
    /// Inside.
    pub fill: Color,
    /// Along lines and outlines.
    pub stroke: Color,
    /// In pixels.
    pub stroke_width: f32,
}

type PlainBrush = ([u8; 4], [u8; 4], f32);

impl From<PlainBrush> for Brush {
    fn from((fill, stroke, stroke_width): PlainBrush) -> Self {
        Self { fill: Color(fill), stroke: Color(stroke), stroke_width }
    }
}

impl From<Brush> for PlainBrush {
    fn from(Brush { fill, stroke, stroke_width }: Brush) -> Self {
        (fill.0, stroke.0, stroke_width)
    }
}

impl Brush {
    /// Whether its stroke shows.
    pub fn strokes(&self) -> bool {
        self.stroke.shows() && self.stroke_width > 0.0
    }

    /// With its stroke's width multiplied.
    pub fn scaled(self, scale: f32) -> Self {
        Self { stroke_width: self.stroke_width * scale, ..self }
    }

    /// With its alphas multiplied by a share.
    pub fn faded(self, share: f32) -> Self {
        Self { fill: self.fill.faded(share), stroke: self.stroke.faded(share), ..self }
    }
}
