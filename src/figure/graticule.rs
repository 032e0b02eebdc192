//! Writes the degrees of meridians and parallels: where they leave the frame, else at the map's outline, else on them.

use std::collections::BTreeSet;

use glam::{DVec2, Vec2};

use super::{Crowd, Figure, stroked};
use crate::graphic::{Line, Mark, Text, Weight};
use crate::projection::{Mapping, View};
use crate::scale::round_below;
use crate::sphere::{direction_of, wrapped};

const LON: usize = 0;
const LAT: usize = 1;
/// Lines closer than this many degrees are drawn only on maps that fill their frames.
const FINEST_ON_A_WORLD_MAP: f64 = 2.0;

/// A label's line, as its axis and a multiple of the spacing; a pixel on that line; and the way from there to the label.
type Spot = ((usize, i64), DVec2, DVec2);

impl Figure {
    pub(super) fn graticule_labels(&self, view: &View, em: f32, crowd: &mut Crowd) -> Vec<Mark> {
        if !self.words.labels_graticule {
            return Vec::new();
        }
        let step = self.words.graticule.unwrap_or_else(|| suited_step(view));
        let (size, [low, high]) =
            ((0.72 * em).max(10.0 * self.scale).round(), view.inner().map(|corner| corner.as_dvec2()));
        let outwards = if low == DVec2::ZERO { -1.0 } else { 1.0 };
        let mut spots = crossings(view.mapping(), step, LAT, [low, high.with_x(low.x)], -outwards * DVec2::X);
        spots.extend(crossings(view.mapping(), step, LON, [low.with_y(high.y), high], outwards * DVec2::Y));
        // The other sides serve meridians that do not reach the bottom, as round a pole.
        let has_pole = [-90.0, 90.0].iter().any(|&lat| shown(view, DVec2::new(0.0, lat)).is_some());
        if has_pole && !spots.is_empty() {
            let sides = [
                ([low, high.with_y(low.y)], -DVec2::Y),
                ([low, high.with_x(low.x)], -DVec2::X),
                ([low.with_x(high.x), high], DVec2::X),
            ];
            spots.retain(|spot| spot.0.0 == LON);
            spots.extend(
                sides.into_iter().flat_map(|(side, way)| crossings(view.mapping(), step, LON, side, outwards * way)),
            );
        }
        let framed: BTreeSet<_> = spots.iter().map(|spot| spot.0).collect();
        // With no lines to follow, ticks show where they would be.
        let tick = |&(_, pixel, way): &Spot| {
            let ends = [pixel, pixel + way * 0.3 * f64::from(size)].map(|end| end.as_vec2());
            Mark::through(&ends, stroked(self.inks.frame, self.scale))
        };
        let ticks: Vec<_> = spots.iter().filter(|_| self.words.graticule.is_none()).filter_map(tick).collect();
        if step >= FINEST_ON_A_WORLD_MAP {
            let is_whole = framed.is_empty();
            let lines = [(LAT, 89.9), (LON, 180.0)].into_iter().flat_map(|(axis, limit)| {
                let count = (limit / step + 1e-9) as i64;
                (-count..=count).map(move |multiple| (axis, multiple))
            });
            let lines =
                lines.filter(|&line| !framed.contains(&line) && (line.0, line.1 as f64 * step) != (LON, -180.0));
            spots.extend(
                lines.filter(|_| is_whole || has_pole).filter_map(|line| on_the_map(view, step, line, size.into())),
            );
        }

        // Where they crowd, the roundest numbers stay.
        let roundness =
            |degrees: f64| [180.0, 60.0, 30.0, 10.0, 2.0 * step].iter().position(|round| degrees % round == 0.0);
        spots.sort_by_key(|&((axis, multiple), ..)| (axis == LON, roundness(multiple as f64 * step).unwrap_or(9)));
        let written = spots.into_iter().filter_map(|((axis, multiple), pixel, way)| {
            let line = Line::new(&degrees(axis, multiple as f64 * step), Weight::Regular);
            let half = 0.5 * f64::from(size) * DVec2::new(line.width().into(), Line::CAPITALS.into());
            // One that has no room in the margin goes inside the frame.
            let offset = way / way.abs().max_element().max(0.7) * (half + 0.45 * f64::from(size));
            let is_on_page =
                |middle: &DVec2| (middle.cmpge(half) & (middle + half).cmple(view.size().as_dvec2())).all();
            let middle = [pixel + offset, pixel - offset].into_iter().find(is_on_page)?;
            crowd.claim([middle - half, middle + half], 0.4 * f64::from(size)).then(|| {
                let origin = middle.as_vec2() + half.as_vec2() * Vec2::new(-1.0, 1.0);
                Mark::Text(Text { halo: self.inks.halo.faded(0.7), ..self.text(line, origin, size, self.inks.muted) })
            })
        });
        ticks.into_iter().chain(written).collect()
    }
}

/// A round spacing that gives a handful of labels.
fn suited_step(view: &View) -> f64 {
    let pixels_per_radian = view
        .middle_stretch()
        .map_or(view.mapping().flattening.pixels_per_radian, |stretch| stretch.determinant().abs().sqrt());
    let most = (f64::from(view.size().min_element()) / pixels_per_radian).to_degrees() / 3.0;
    round_below(most, &[5.0, 2.0]).clamp(1e-5, 30.0)
}

fn degrees(axis: usize, value: f64) -> String {
    let value = (value * 1e6).round() / 1e6;
    let value = if axis == LON { wrapped(value) } else { value };
    let side = if value == 0.0 || value.abs() == 180.0 {
        ""
    } else {
        [["W", "E"], ["S", "N"]][axis][usize::from(value > 0.0)]
    };
    format!("{}°{side}", (value.abs() * 1e6).round() / 1e6)
}

fn shown(view: &View, place: DVec2) -> Option<DVec2> {
    let [low, high] = view.inner().map(|corner| corner.as_dvec2());
    view.mapping().project(place).filter(|&pixel| pixel == pixel.clamp(low, high))
}

/// Where the lines of one axis cross a side of the frame.
fn crossings(mapping: &Mapping, step: f64, axis: usize, [start, end]: [DVec2; 2], way: DVec2) -> Vec<Spot> {
    const SAMPLES: u32 = 128;
    let pixels = (0..=SAMPLES).map(|sample| start.lerp(end, f64::from(sample) / f64::from(SAMPLES)));
    let samples: Vec<_> = pixels.map(|pixel| Some((pixel, mapping.unproject(pixel)?[axis]))).collect();
    let pairs = samples.windows(2).filter_map(|pair| pair[0].zip(pair[1]));
    let crossings = pairs.filter_map(|((a, from), (b, to))| {
        let to = from + wrapped(to - from);
        let line = (from.max(to) / step).floor() * step;
        let multiple = (if axis == LON && wrapped(line).abs() != 180.0 {
            wrapped(line)
        } else {
            line.abs().copysign(if axis == LON { 1.0 } else { line })
        } / step)
            .round();
        (line > from.min(to) && (to - from).abs() < 20.0)
            .then(|| ((axis, multiple as i64), a.lerp(b, (line - from) / (to - from)), way))
    });
    crossings.collect()
}

/// Beyond the outline where a line ends on that, clear of its neighbours; and else on the line.
fn on_the_map(view: &View, step: f64, line @ (axis, multiple): (usize, i64), size: f64) -> Option<Spot> {
    let meridian = view.frame().central_meridian();
    let place = |across: f64, along: f64| {
        if axis == LON { DVec2::new(across, 0.5 * along) } else { DVec2::new(meridian + along, across) }
    };
    let across = multiple as f64 * step;
    let alongs = (0..=720).map(|sample| (f64::from(sample) / 2.0 - 180.0) * (1.0 - 1e-9));
    let samples: Vec<_> = alongs.filter_map(|along| Some((along, shown(view, place(across, along))?))).collect();
    let (&(along, end), &(_, before)) = (samples.first()?, samples.get(4)?);
    let way = match (axis, (end - before).normalize_or_zero()) {
        (LAT, way) if way.x < -0.7 => -DVec2::X,
        (LON, _) if along < -179.0 => DVec2::Y,
        (_, way) => way,
    };
    let is_outline = view.mapping().unproject(end + way * size).is_none();
    let is_apart = |side: f64| {
        shown(view, place(across + side * step, along)).is_some_and(|other| other.distance(end) > 0.5 * size)
    };
    // On a globe the rim has both kinds of line, and a name there could be that of either, unless a pole is in the middle.
    let is_polar = [-90.0, 90.0].iter().filter_map(|&lat| shown(view, DVec2::new(0.0, lat))).any(|pole| {
        let [low, high] = view.inner().map(|corner| corner.as_dvec2());
        pole.distance(low.midpoint(high)) < 0.1 * (high - low).min_element()
    });
    let ends_clearly =
        if axis == LAT { way == -DVec2::X } else { (along < -179.0 || is_polar) && is_apart(1.0) && is_apart(-1.0) };
    if is_outline && ends_clearly {
        return Some((line, end, way));
    }
    let nearest = |wanted: f64| samples.iter().min_by(|a, b| (a.0 - wanted).abs().total_cmp(&(b.0 - wanted).abs()));
    let spot = nearest(if axis == LAT { 0.5 * step } else { 0.0 })?;
    match (axis, spot) {
        (_, &(along, _)) if !is_polar && view.mapping().is_near_horizon(direction_of(place(across, along))) => None,
        (LON, &(along, pixel)) if along.abs() > 1.0 => {
            // It does not reach the equator, so it is written where it leaves the map.
            Some((line, pixel, (shown(view, place(across, along + along.signum()))? - pixel).normalize_or_zero()))
        }
        (_, &(_, pixel)) => Some((line, pixel, if axis == LON { DVec2::Y } else { DVec2::ZERO })),
    }
}
