//! Divides the part of the chart that is in sight into patches that are nearly flat on the screen.
//! They are the mesh for rasters, and tell what is visible and how enlarged. Turning the globe changes none of them.

use glam::{DVec2, UVec2};

use super::Extent;
use super::flattening::{Flattening, Shape};
use crate::sphere::Cap;

/// How far a patch may be from flat, in pixels. It is drawn as 4 by 4 cells, which are a sixteenth as far.
const MOST_WARP: f64 = 5.0;
const LONGEST_SIDE_PIXELS: f64 = 256.0;
const LONGEST_SIDE_RADIANS: f64 = std::f64::consts::PI / 6.0;
/// Where a map is torn or infinitely stretched, halving stops at this share of a nominal pixel.
const SHORTEST_SIDE: f64 = 0.02;

#[derive(Clone, Debug)]
pub(crate) struct Patch {
    /// South-west and north-east, in the chart.
    pub corners: [DVec2; 2],
    pub lobe: usize,
    pub pixels: Extent,
    /// In the chart.
    pub cap: Cap,
    /// No radian on the ground, in any direction, is longer than this many pixels.
    pub stretch: f64,
    /// Pixels to a radian, by area.
    pub scale: f64,
}

impl Patch {
    /// Whether it comes within `margin` of a rectangle of pixels.
    pub fn is_near(&self, low: DVec2, high: DVec2, margin: f64) -> bool {
        (self.pixels.max + margin).cmpge(low).all() && (self.pixels.min - margin).cmple(high).all()
    }
}

/// The patches within `margin` pixels of an image.
pub(crate) fn patches(flattening: &Flattening, size: UVec2, margin: f64) -> Vec<Patch> {
    let domain = &flattening.domain;
    let mut pending: Vec<_> =
        domain.lobes.iter().enumerate().map(|(index, lobe)| (domain.corners(lobe), index)).collect();
    // A patch would cut the corner where interruptions open, and where one end of a morph reaches its limit.
    let mut creases = vec![-domain.slit_latitude, domain.slit_latitude];
    creases.retain(|latitude| *latitude != 0.0);
    if let Shape::Morph(ends, _) = &flattening.shape {
        creases.extend(ends.iter().filter(|end| end.tilt_and_squeeze.is_none()).flat_map(|end| end.limits.to_array()));
    }
    // A small image has few patches, and can afford flatter ones.
    let most_warp = (f64::from(size.max_element()) / 200.0).clamp(0.5, MOST_WARP);
    let mut patches = Vec::new();
    while let Some((corners @ [low, high], lobe)) = pending.pop() {
        if let Some(&crease) = creases.iter().find(|&&crease| low.y < crease && crease < high.y) {
            pending.extend([([low, high.with_y(crease)], lobe), ([low.with_y(crease), high], lobe)]);
            continue;
        }
        let sides = high - low;
        let mut excess = sides / LONGEST_SIDE_RADIANS;
        if excess.max_element() <= 1.0 {
            let samples = Samples::new(flattening, corners, lobe);
            let patch = samples.patch(corners, lobe);
            if !patch.is_near(DVec2::ZERO, size.as_dvec2(), margin) {
                continue;
            }
            let can_halve = (sides * flattening.pixels_per_radian).cmpgt(DVec2::splat(SHORTEST_SIDE))
                & sides.cmpgt(DVec2::splat(1e-12));
            excess = DVec2::select(can_halve, samples.excess(most_warp), DVec2::ZERO);
            if excess.max_element() <= 1.0 {
                patches.push((samples.excess(most_warp).max_element() <= 1.0, patch));
                continue;
            }
        }
        let axis = excess.max_position();
        let (mut first_high, mut second_low) = (high, low);
        first_high[axis] = low.midpoint(high)[axis];
        second_low[axis] = first_high[axis];
        pending.extend([([low, first_high], lobe), ([second_low, high], lobe)]);
    }
    // What one end of a morph hides lies flat against its rim, or is torn across it, and must not cover what shows.
    if matches!(flattening.shape, Shape::Morph(..)) {
        patches.iter_mut().filter(|(is_flat, _)| !is_flat).for_each(|(_, torn)| torn.scale = 0.0);
        patches.sort_by(|(_, a), (_, b)| a.scale.total_cmp(&b.scale));
    }
    patches.into_iter().map(|(_, patch)| patch).collect()
}

/// The pixels of a patch's corners, the middles of its sides and its centre: rows from the south.
struct Samples([[DVec2; 3]; 3]);

impl Samples {
    fn new(flattening: &Flattening, [low, high]: [DVec2; 2], lobe: usize) -> Self {
        let at = |share: DVec2| flattening.pixel(low + (high - low) * share, &flattening.domain.lobes[lobe]);
        Self([0.0, 0.5, 1.0].map(|north| [0.0, 0.5, 1.0].map(|east| at(DVec2::new(east, north)))))
    }

    /// The greatest of some measure over the three parallels, and over the three meridians.
    fn greatest(&self, measure: impl Fn([DVec2; 3]) -> f64) -> DVec2 {
        let lines = |index: usize| DVec2::new(measure(self.0[index]), measure(self.0.map(|row| row[index])));
        lines(0).max(lines(1)).max(lines(2))
    }

    fn sag(&self) -> DVec2 {
        self.greatest(|[start, middle, end]| start.midpoint(end).distance(middle))
    }

    /// Above 1 along an axis that must be halved.
    fn excess(&self, most_warp: f64) -> DVec2 {
        let lengths = self.greatest(length);
        let twist = 0.25 * (self.0[0][0] + self.0[2][2] - self.0[0][2] - self.0[2][0]).length();
        let warp = self.sag() + twist * lengths / lengths.max_element().max(1e-30);
        (warp / most_warp).max(lengths / LONGEST_SIDE_PIXELS)
    }

    fn patch(&self, corners @ [low, high]: [DVec2; 2], lobe: usize) -> Patch {
        let sampled = Extent::around(self.0.into_iter().flatten()).unwrap_or_default();
        let bulge = self.sag().element_sum();
        let sides = high - low;
        let widths = [low.y, low.midpoint(high).y, high.y].map(|lat| sides.x * lat.cos());
        // A pole that is drawn as a point has no width either way.
        let along_parallels =
            (0..3).map(|row| (length(self.0[row]) - 1e-3) / widths[row].max(1e-30)).fold(0.0, f64::max);
        let along_meridians =
            2.0 * self.greatest(|[start, middle, end]| start.distance(middle).max(middle.distance(end))).y / sides.y;
        let area = (self.0[1][2] - self.0[1][0]).perp_dot(self.0[2][1] - self.0[0][1]).abs();
        // The longer axis of Tissot's ellipse follows from these two.
        let (scale, squares) =
            ((area / (widths[1] * sides.y)).sqrt(), along_parallels.powi(2) + along_meridians.powi(2));
        Patch {
            corners,
            lobe,
            pixels: Extent { min: sampled.min - bulge, max: sampled.max + bulge },
            cap: Cap::around_box(low, high),
            stretch: (0.5 * (squares + (squares * squares - 4.0 * scale.powi(4)).max(0.0).sqrt()))
                .sqrt()
                .max(along_parallels)
                .max(along_meridians),
            scale,
        }
    }
}

fn length([start, middle, end]: [DVec2; 3]) -> f64 {
    start.distance(middle) + middle.distance(end)
}
