//! From the chart to pixels: the CPU's side of `shaders/flatten/`.

use glam::{DVec2, DVec4};

use super::domain::{Domain, Lobe};
use super::formula::{self, Formula, Lens};

/// One projection, framed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct End {
    pub formula: &'static Formula,
    pub k: DVec4,
    /// In a morph, these two are scaled by the end's weight.
    pub pixels_per_radius: DVec2,
    pub origin_pixel: DVec2,
    pub limits: DVec2,
    /// For an azimuthal projection in another kind's chart: the latitude of its centre, and the factor on longitudes.
    pub tilt_and_squeeze: Option<(f64, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Still(End),
    /// With the second end's weight.
    Morph([End; 2], f64),
    /// South-west, south-east, north-west and north-east.
    Lens(Box<[Lens; 4]>),
}

/// Everything about a view but its rotation.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flattening {
    pub shape: Shape,
    pub domain: Domain,
    /// The nominal scale.
    pub pixels_per_radian: f64,
}

impl End {
    fn pixel(&self, chart: DVec2, meridian: f64, shift: f64) -> DVec2 {
        let own = match self.tilt_and_squeeze {
            Some((tilt, squeeze)) => formula::opened_azimuthal(chart.x, chart.y, squeeze, tilt),
            None => chart - DVec2::X * meridian,
        };
        let radii = (self.formula.forward)(own.x, own.y.clamp(self.limits.x, self.limits.y), self.k);
        (radii + DVec2::X * shift) * self.pixels_per_radius + self.origin_pixel
    }
}

impl Flattening {
    pub fn pixel(&self, chart: DVec2, lobe: &Lobe) -> DVec2 {
        let of_end = |index: usize, end: &End| end.pixel(chart, lobe.meridians[index], lobe.shifts[index]);
        match &self.shape {
            Shape::Still(end) => of_end(0, end),
            Shape::Morph([first, second], _) => of_end(0, first) + of_end(1, second),
            Shape::Lens(lenses) => {
                formula::through_lens(chart, lenses[usize::from(lobe.sides.x == 0.0) + 2 * usize::from(lobe.is_north)])
            }
        }
    }

    /// Chart positions, with their lobes, on a grid over each lobe whose steps are at most `step` radians.
    pub fn lattice(&self, step: DVec2) -> impl Iterator<Item = (DVec2, &Lobe)> {
        self.domain.lobes.iter().flat_map(move |lobe| {
            let [low, high] = self.domain.corners(lobe);
            let counts = ((high - low) / step - 1e-9).ceil().max(DVec2::ONE).as_uvec2();
            let nodes = (0..=counts.y).flat_map(move |row| (0..=counts.x).map(move |column| glam::uvec2(column, row)));
            nodes.map(move |node| (low + (high - low) * node.as_dvec2() / counts.as_dvec2(), lobe))
        })
    }
}
