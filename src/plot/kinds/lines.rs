//! A network of lines, joined where they meet and simplified to the pixels.

use glam::{IVec2, UVec2, Vec2};

use crate::Result;
use crate::graphic::Brush;
use crate::graphic::chains::{self, Edge};
use crate::plot::ink::Ink;
use crate::plot::{Image, Kind, Look, Paths, Plot, Records, Takes};

/// Ends that round to the same one of these steps to a pixel are joined.
const STEPS: f32 = 4.0;
/// In pixels.
const TOLERANCE: f32 = 0.25;

struct Network(Brush);

pub(super) fn kind(look: &Look) -> Kind {
    Kind { takes: Takes::Lines, reach: Ink::reach(&look.brush), ..Kind::new(Network(look.brush)) }
}

/// The pieces of some lines, with their ends at so many steps to a pixel.
pub(super) fn snapped(lines: &Paths, steps: f32) -> impl Iterator<Item = Edge> {
    lines.segments().map(move |ends| ends.map(|end| (end * steps + 0.5).floor().as_ivec2().into()))
}

pub(super) fn unsnapped(points: impl IntoIterator<Item = chains::Point>, steps: f32) -> impl Iterator<Item = Vec2> {
    points.into_iter().map(move |point| IVec2::from(point).as_vec2() / steps)
}

impl Plot for Network {
    type Canvas = Ink;

    fn smooth(&self, records: &Records) -> Option<Records> {
        let mut smoothed = Records::default();
        for line in chains::lines(snapped(&records.lines, STEPS)) {
            smoothed.lines.push(unsnapped(chains::simplified(&line, (TOLERANCE * STEPS).into()), STEPS));
        }
        Some(smoothed)
    }

    fn create_canvas(&self, size: UVec2) -> Result<Ink> {
        Ok(Ink::new(size))
    }

    fn plot(&self, ink: &mut Ink, records: &Records) -> Result<()> {
        ink.stroke(&records.lines, self.0.stroke_width);
        Ok(())
    }

    fn merge(&self, ink: &mut Ink, other: Ink) -> Result<()> {
        ink.merge(&other);
        Ok(())
    }

    fn write(&self, ink: Ink) -> Result<Image> {
        Ok(Image::Pixels(ink.colored(self.0.stroke).map(|color| color.0).collect()))
    }
}
