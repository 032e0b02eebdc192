//! The built-in plots.

mod counts;
mod lines;
mod mean;
mod shapes;
mod spread;

pub(super) use self::counts::Counting;
use super::kind::Maker;

pub(super) const BUILT_IN: &[(&str, Maker)] = &[
    ("scatter", counts::scatter),
    ("density", counts::density),
    ("heat", counts::heat),
    ("mean", mean::kind),
    ("lines", lines::kind),
    ("shapes", shapes::kind),
];
