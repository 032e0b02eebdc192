//! Fits the control grid through which a page of a projected raster finds its texels.

use glam::{DAffine2, DMat3, DVec2, UVec2};
use rayon::prelude::*;

use super::pages::{Page, lattice, pixel_corners};
use crate::projection::Extent;
use crate::sphere::{Center, direction_of, place_of, wrapped};

/// How far interpolation in a control grid may stray, in texels.
const GRID_TOLERANCE: f64 = 0.1;
const GRID_CELLS: [u32; 4] = [8, 32, 128, 384];
/// How near a node must be to a tear to count as on it, in degrees of arc. A datum's shift moves the tear by less.
const TEAR_DEGREES: f64 = 0.01;
/// A side of a cell crosses a cut in the raster's map if it is this many times as long as the one before or after it.
const LEAP_RATIO: f64 = 4.0;
const LEAST_LEAP_TEXELS: f64 = 8.0;
pub(super) const NOWHERE: DVec2 = DVec2::splat(1e10);

/// Longitude and latitude measured from a place in the page, so that they are small where the page is.
#[derive(Clone, Copy)]
pub(super) struct Axes {
    pub origin: DVec2,
    /// They are those of a globe turned to put the origin at (0, 0), which takes a pole out of the way.
    pub is_oblique: bool,
}

impl Axes {
    pub fn local_from_earth(self) -> DMat3 {
        Center::new(self.origin.x, self.origin.y).rotation()
    }

    fn offset_of(self, place: DVec2) -> DVec2 {
        match self.is_oblique {
            true => place_of(self.local_from_earth() * direction_of(place)),
            false => DVec2::new(wrapped(place.x - self.origin.x), place.y - self.origin.y),
        }
    }

    fn place_at(self, offset: DVec2) -> DVec2 {
        match self.is_oblique {
            true => place_of(self.local_from_earth().transpose() * direction_of(offset)),
            false => DVec2::new(wrapped(self.origin.x + offset.x), (self.origin.y + offset.y).clamp(-90.0, 90.0)),
        }
    }
}

/// The texel at each node of a square grid over a box of offsets.
pub(super) struct Grid {
    pub axes: Axes,
    pub offsets: Extent,
    pub cells: u32,
    pub nodes: Vec<DVec2>,
    /// For each node, whether a cut runs through the cell that it begins, as on a turned or an interrupted map.
    pub is_torn: Vec<bool>,
    /// In texels.
    worst_error: f64,
    mean_error: f64,
}

impl Grid {
    /// The coarsest that is within tolerance, or else the best on average: at a singular point none is any good.
    pub fn fitted(page: &Page, texels_from_pixels: &DAffine2) -> Self {
        let raster = &*page.raster;
        let (candidates, tear) = (candidates(page), raster.tear());
        let texel_at = |axes: Axes, offset: DVec2| {
            let at =
                |offset| raster.pixel_of(axes.place_at(offset)).map(|pixel| texels_from_pixels.transform_point2(pixel));
            // A node on the tear could land on either side of the world, so it is continued from the page's side.
            let from_middle = tear.map_or(0.0, |tear| offset.x - wrapped(tear + 180.0 - axes.origin.x));
            let reach = TEAR_DEGREES / (axes.origin.y + offset.y).to_radians().cos().max(0.01);
            if !axes.is_oblique && from_middle.abs() > 180.0 - reach {
                let inward = DVec2::X * reach.copysign(-from_middle);
                return Some(2.0 * at(offset + inward)? - at(offset + 2.0 * inward)?);
            }
            at(offset)
        };
        let [low, high] = pixel_corners(raster, page.window);
        let drawn =
            Extent::around([low, high].map(|corner| texels_from_pixels.transform_point2(corner))).unwrap_or_default();
        let mut best = Self::new(candidates[0], GRID_CELLS[0], &texel_at, &drawn);
        for (cells, candidate) in
            GRID_CELLS.into_iter().flat_map(|cells| candidates.map(|candidate| (cells, candidate))).skip(1)
        {
            if best.worst_error > GRID_TOLERANCE {
                let grid = Self::new(candidate, cells, &texel_at, &drawn);
                let is_better = grid.worst_error <= GRID_TOLERANCE || grid.mean_error < best.mean_error;
                best = if is_better { grid } else { best };
            }
        }
        best
    }

    fn new(
        (axes, offsets): (Axes, Extent),
        cells: u32,
        texel_at: &(impl Fn(Axes, DVec2) -> Option<DVec2> + Sync),
        drawn: &Extent,
    ) -> Self {
        let row = cells + 1;
        let at = |index: u32, within: DVec2| {
            let node = UVec2::new(index % row, index / row).as_dvec2() + within;
            texel_at(axes, offsets.min + offsets.size() * node / f64::from(cells))
        };
        let nodes: Vec<_> =
            (0..row * row).into_par_iter().map(|index| at(index, DVec2::ZERO).unwrap_or(NOWHERE)).collect();
        let is_torn = torn_cells(&nodes, row as usize);
        let error = |index: u32| {
            let corners = [0, 1, row, row + 1].map(|step| nodes[(index + step) as usize]);
            // In a conformal projection the errors along the two axes cancel in the middle of a cell.
            let tests = [DVec2::new(0.5, 0.1), DVec2::new(0.1, 0.5)].map(|within| {
                let guess = corners[0].lerp(corners[1], within.x).lerp(corners[2].lerp(corners[3], within.x), within.y);
                let is_drawn = |texel: DVec2| texel.cmpge(drawn.min).all() && texel.cmple(drawn.max).all();
                match at(index, within) {
                    // A cell with a corner off the raster's world is not drawn, and a torn one takes its nearest corner.
                    // Either loses about this much.
                    Some(truth) if corners.contains(&NOWHERE) || is_torn[index as usize] => {
                        f64::from(is_drawn(truth)) * drawn.size().max_element() / f64::from(cells)
                    }
                    Some(truth) if is_drawn(truth) || is_drawn(guess) => truth.distance(guess),
                    _ => 0.0,
                }
            });
            tests[0].max(tests[1])
        };
        let errors: Vec<_> = (0..row * cells).into_par_iter().filter(|index| index % row < cells).map(error).collect();
        let worst_error = errors.iter().copied().fold(0.0, f64::max);
        let mean_error = errors.iter().sum::<f64>() / errors.len() as f64;
        Self { axes, offsets, cells, nodes, is_torn, worst_error, mean_error }
    }
}

fn torn_cells(nodes: &[DVec2], row: usize) -> Vec<bool> {
    let length = |from: usize, stride: usize| {
        let ends = [*nodes.get(from)?, *nodes.get(from + stride)?];
        (!ends.contains(&NOWHERE) && (stride == row || from % row + 1 < row)).then(|| ends[0].distance(ends[1]))
    };
    let leaps = |(from, stride): (usize, usize)| {
        let beside = [from.checked_sub(stride), Some(from + stride)].into_iter().filter_map(|at| length(at?, stride));
        let usual = beside.fold(f64::INFINITY, f64::min);
        length(from, stride).is_some_and(|length| length > LEAST_LEAP_TEXELS.max(LEAP_RATIO * usual))
    };
    let sides = |cell: usize| [(cell, 1), (cell + row, 1), (cell, row), (cell + 1, row)];
    (0..nodes.len()).into_par_iter().map(|cell| sides(cell).into_iter().any(leaps)).collect()
}

/// The box of offsets that holds a page, in plain axes and in oblique ones.
fn candidates(page: &Page) -> [(Axes, Extent); 2] {
    let raster = &*page.raster;
    let samples = lattice(raster, page.window, 64);
    let places: Vec<_> = samples.iter().flatten().copied().collect();
    let origin = samples[samples.len() / 2].or(places.get(places.len() / 2).copied()).unwrap_or_default();
    let around = |axes: Axes| {
        let offsets = Extent::around(places.iter().map(|&place| axes.offset_of(place))).unwrap_or_default();
        let slack = offsets.size() * if places.len() < samples.len() { 0.1 } else { 0.002 } + 1e-9;
        Extent { min: offsets.min - slack, max: offsets.max + slack }
    };
    let (mut plain, oblique) = (Axes { origin, is_oblique: false }, Axes { origin, is_oblique: true });
    let Extent { mut min, mut max } = around(plain);

    let [low, high] = pixel_corners(raster, page.window);
    let holds = |place| raster.pixel_of(place).is_some_and(|pixel| pixel.cmpge(low).all() && pixel.cmple(high).all());
    for pole in [-90.0, 90.0].into_iter().filter(|&lat| holds(origin.with_y(lat))).map(|lat| lat - origin.y) {
        (min, max) = (min.min(DVec2::new(-180.0, pole)), max.max(DVec2::new(180.0, pole)));
    }
    // No cell may reach across the tear.
    let mut middle = raster.tear().map_or(0.0, |tear| wrapped(tear + 180.0 - origin.x));
    if max.x - min.x > 180.0 {
        (plain.origin.x, middle, min.x, max.x) = (wrapped(origin.x + middle), 0.0, -180.0, 180.0);
    }
    let limits = [DVec2::new(middle - 180.0, -90.0 - origin.y), DVec2::new(middle + 180.0, 90.0 - origin.y)];
    [(plain, Extent { min: min.max(limits[0]), max: max.min(limits[1]) }), (oblique, around(oblique))]
}
