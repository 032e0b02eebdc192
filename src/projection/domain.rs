//! The part of the chart that is on the map, and where it is cut.

use glam::DVec2;

/// The part of one hemisphere between two cuts. Angles are in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lobe {
    pub is_north: bool,
    /// West and east.
    pub sides: DVec2,
    /// How strongly each side is outlined.
    pub side_inks: DVec2,
    /// For each end of a morph: the central meridian, and the x in radii at which that is drawn.
    pub meridians: DVec2,
    pub shifts: DVec2,
}

/// A sphere slit open from the poles towards the equator, between two limiting parallels.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Domain {
    /// South and north.
    pub limits: DVec2,
    /// In their order along the rim: southern ones eastwards, then northern ones westwards.
    pub lobes: Vec<Lobe>,
    pub slit_latitude: f64,
}

/// For each lobe of a hemisphere from the west: its central meridian, its shift, and its eastern side.
pub(crate) type Hemisphere = Vec<[f64; 3]>;

impl Domain {
    /// The cuts of all `ends`, each given as its southern and northern hemisphere and its weight in a morph.
    pub fn new(
        limits: DVec2,
        ends: &[([Hemisphere; 2], f64)],
        slit_latitude: f64,
        has_open_antimeridian: bool,
    ) -> Self {
        use std::f64::consts::PI;
        let mut lobes = Vec::new();
        for half in 0..2 {
            let mut cuts: Vec<f64> =
                ends.iter().flat_map(|(own, _)| &own[half]).map(|lobe| lobe[2]).chain([-PI]).collect();
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
            // A cut that only one end has fades in as it opens.
            let ink = |cut: f64| {
                let weight: f64 =
                    ends.iter().filter(|(own, _)| own[half].iter().any(|lobe| lobe[2] == cut)).map(|end| end.1).sum();
                if cut.abs() == PI { f64::from(has_open_antimeridian) } else { (5.0 * weight).min(1.0) }
            };
            let first = lobes.len();
            lobes.extend(cuts.windows(2).map(|sides| {
                let own = [0, ends.len() - 1].map(|end| ends[end].0[half].iter().find(|lobe| lobe[2] >= sides[1]));
                let each = |field: usize| DVec2::from(own.map(|lobe| lobe.map_or(0.0, |lobe| lobe[field])));
                let sides = DVec2::from_slice(sides);
                Lobe { is_north: half == 1, sides, side_inks: sides.map(ink), meridians: each(0), shifts: each(1) }
            }));
            if half == 1 {
                lobes[first..].reverse();
            }
        }
        Self { limits, lobes, slit_latitude }
    }

    /// The latitude at which southern lobes meet northern ones.
    fn waist(&self) -> f64 {
        0.5 * self.limits.element_sum()
    }

    /// A lobe's south-west and north-east corners.
    pub fn corners(&self, lobe: &Lobe) -> [DVec2; 2] {
        let [south, north] = if lobe.is_north { [self.waist(), self.limits.y] } else { [self.limits.x, self.waist()] };
        [DVec2::new(lobe.sides.x, south), DVec2::new(lobe.sides.y, north)]
    }

    /// The start and end of three sides of each lobe, in their order anticlockwise round the map.
    pub fn rim(&self) -> impl Iterator<Item = ([DVec2; 2], &Lobe)> {
        self.lobes.iter().flat_map(|lobe| {
            let [low, high] = self.corners(lobe);
            let [near, far] = if lobe.is_north { [high, low] } else { [low, high] };
            let corners = [near.with_y(far.y), near, far.with_y(near.y), far];
            [0, 1, 2].map(|side| ([corners[side], corners[side + 1]], lobe))
        })
    }

    /// The lobe that a chart position is in, unless it is hidden.
    pub fn lobe_of(&self, chart: DVec2) -> Option<&Lobe> {
        const ROUNDING: f64 = 1e-12;
        self.lobes.iter().find(|lobe| {
            let [low, high] = self.corners(lobe);
            chart.cmpge(low - ROUNDING).all() && chart.cmple(high + ROUNDING).all()
        })
    }
}
