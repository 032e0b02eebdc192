//! The colours that a scene does not choose.

use crate::figure::Inks;
use crate::render::{Brush, Color};
use crate::scene::Theme;

pub(super) struct Colors {
    pub paper: Color,
    pub sea: Color,
    /// Beneath data that has colours of its own.
    pub quiet_sea: Color,
    /// Where there is no base map to tell land from sea.
    pub no_context: Color,
    pub outline: Color,
    pub land: Brush,
    pub quiet_land: Brush,
    pub over_picture: Brush,
    pub over_measurements: Brush,
    pub graticule_beneath: Brush,
    pub graticule_above: Brush,
    /// Its fill is that of no data.
    pub choropleth: Brush,
    /// The outline of points that have colours of their own.
    pub round_colors: Color,
    /// The user's layers of each kind take these in turn.
    pub areas: [Brush; 3],
    pub lines: [Brush; 3],
    pub points: [Brush; 3],
    pub inks: Inks,
}

pub(super) const INDICATRIX: Brush = brush(0xe0662c66, 0xa8431aff, 0.8);

const fn brush(fill: u32, stroke: u32, stroke_width: f32) -> Brush {
    Brush { fill: Color::hex(fill), stroke: Color::hex(stroke), stroke_width }
}

const fn inks([text, muted, halo, frame]: [u32; 4]) -> Inks {
    Inks { text: Color::hex(text), muted: Color::hex(muted), halo: Color::hex(halo), frame: Color::hex(frame) }
}

const LIGHT: Colors = Colors {
    paper: Color::hex(0xffffffff),
    sea: Color::hex(0xcfe2eeff),
    quiet_sea: Color::hex(0xe9f0f5ff),
    no_context: Color::hex(0xf6f5f1ff),
    outline: Color::hex(0x4f6472ff),
    land: brush(0xf5f1e6ff, 0x8e9a9cff, 0.7),
    quiet_land: brush(0xf9f8f4ff, 0xb3c2caff, 0.6),
    over_picture: brush(0, 0xffffffb0, 0.7),
    over_measurements: brush(0, 0x161a1ec8, 0.7),
    graticule_beneath: brush(0, 0xffffff99, 0.8),
    graticule_above: brush(0, 0x7d8b9680, 0.7),
    choropleth: brush(0xd4d4d2ff, 0xa9b0b6ff, 0.6),
    round_colors: Color::hex(0x22282e90),
    areas: [brush(0xe6d5a8ff, 0x6f6650ff, 0.7), brush(0x7fb3a3d0, 0x2f6657ff, 0.7), brush(0xc9a0c4d0, 0x74476fff, 0.7)],
    lines: [brush(0, 0x1f63a8ff, 1.3), brush(0, 0xc2452dff, 1.3), brush(0, 0x2f7d4fff, 1.3)],
    points: [
        brush(0xd1432be0, 0xffffffe0, 0.6),
        brush(0x1f63a8e0, 0xffffffe0, 0.6),
        brush(0x2f7d4fe0, 0xffffffe0, 0.6),
    ],
    inks: inks([0x1d2329ff, 0x56616bff, 0xffffffdc, 0x4f6472ff]),
};

const DARK: Colors = Colors {
    paper: Color::hex(0x0e1217ff),
    sea: Color::hex(0x151d27ff),
    quiet_sea: Color::hex(0x151d27ff),
    no_context: Color::hex(0x1b2129ff),
    outline: Color::hex(0x56677aff),
    land: brush(0x2a333eff, 0x566374ff, 0.7),
    quiet_land: brush(0x262e38ff, 0x3a4654ff, 0.6),
    over_measurements: brush(0, 0x0e1217c8, 0.7),
    graticule_beneath: brush(0, 0x8fa6c020, 0.8),
    graticule_above: brush(0, 0x9db0c450, 0.7),
    choropleth: brush(0x3a414aff, 0x0e1217d0, 0.6),
    round_colors: Color::hex(0x0e1217c0),
    areas: [brush(0x5b5340ff, 0xb5a883ff, 0.7), brush(0x3d7566d0, 0x8fd0bdff, 0.7), brush(0x7c5078d0, 0xd9b0d4ff, 0.7)],
    lines: [brush(0, 0x62b6ffff, 1.3), brush(0, 0xff9066ff, 1.3), brush(0, 0x6fd69aff, 1.3)],
    points: [
        brush(0xffa94de0, 0x0e1217c0, 0.6),
        brush(0x62b6ffe0, 0x0e1217c0, 0.6),
        brush(0x6fd69ae0, 0x0e1217c0, 0.6),
    ],
    inks: inks([0xeef2f6ff, 0xa3b0beff, 0x0e1217dc, 0x56677aff]),
    ..LIGHT
};

/// Black on white, with no tint for a press to spoil.
const PRINT: Colors = Colors {
    sea: Color::hex(0xffffffff),
    quiet_sea: Color::hex(0xffffffff),
    no_context: Color::hex(0xffffffff),
    outline: Color::hex(0x000000ff),
    land: brush(0xe8e8e8ff, 0x4d4d4dff, 0.5),
    quiet_land: brush(0xeeeeeeff, 0x8c8c8cff, 0.5),
    over_measurements: brush(0, 0x000000ff, 0.5),
    graticule_beneath: brush(0, 0xbfbfbfff, 0.4),
    graticule_above: brush(0, 0x00000066, 0.4),
    choropleth: brush(0xdcdcdcff, 0x8c8c8cff, 0.5),
    areas: [brush(0xd0d0d0ff, 0x000000ff, 0.5), brush(0x909090d0, 0x000000ff, 0.5), brush(0x505050d0, 0x000000ff, 0.5)],
    lines: [brush(0, 0x000000ff, 1.1), brush(0, 0x707070ff, 1.1), brush(0, 0xa0a0a0ff, 1.1)],
    points: [
        brush(0x000000e0, 0xffffffff, 0.6),
        brush(0xffffffff, 0x000000ff, 0.6),
        brush(0x808080e0, 0x000000ff, 0.6),
    ],
    inks: inks([0x000000ff, 0x333333ff, 0xfffffff0, 0x000000ff]),
    ..LIGHT
};

impl Theme {
    pub(super) fn colors(self) -> &'static Colors {
        match self {
            Self::Light => &LIGHT,
            Self::Dark => &DARK,
            Self::Print => &PRINT,
        }
    }
}
