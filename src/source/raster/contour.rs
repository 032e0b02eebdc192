//! Contour lines by marching squares.

use std::fmt;
use std::str::FromStr;

use glam::DVec2;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Raster;
use super::surface::Surface;
use crate::projection::crs::nearest_turn;
use crate::scale::{multiples, number_list, round_values};
use crate::source::{Features, FieldType, Part, Shape, TableBuilder, Value};
use crate::{Error, Result};

const MOST_LEVELS: usize = 2000;
const MOST_SEGMENTS: usize = 1 << 24;

/// The values at which contour lines run.
#[derive(Clone, Debug, PartialEq)]
pub enum Levels {
    /// About ten round values, or the breaks between the raster's classes.
    Auto,
    /// Every multiple of an interval.
    Every(f64),
    /// These values.
    At(Vec<f64>),
}

impl FromStr for Levels {
    type Err = Error;

    /// Reads `auto`, an interval, or values with commas between. A lone value ends in a comma.
    fn from_str(text: &str) -> Result<Self> {
        match number_list(text) {
            _ if text.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            Some(values) if text.contains(',') => Ok(Self::At(values)),
            Some(values) if values[0] > 0.0 => Ok(Self::Every(values[0])),
            _ => Err(Error::Usage(format!(
                "`{text}` is not `auto`, an interval above zero, or levels such as `0,500,2000` or `0,`"
            ))),
        }
    }
}

impl fmt::Display for Levels {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => formatter.write_str("auto"),
            Self::Every(interval) => interval.fmt(formatter),
            Self::At(values) if values.len() == 1 => write!(formatter, "{},", values[0]),
            Self::At(values) => formatter.write_str(&values.iter().map(f64::to_string).collect::<Vec<_>>().join(",")),
        }
    }
}

/// The line from one value to the next, known by the index of the first: doubled, and one more if it runs down.
type Side = u32;

struct Squares<'a> {
    surface: &'a Surface,
    /// The raster's width in pixels, if its last column lies beside its first.
    period: Option<f64>,
}

/// One feature for each line, with its level as `value`.
pub(super) fn trace(raster: &dyn Raster, surface: &Surface, levels: &Levels) -> Result<Features, String> {
    let levels = chosen(raster, surface, levels).filter(|levels| levels.len() <= MOST_LEVELS);
    let levels = levels.ok_or(format!("it would have over {MOST_LEVELS} contour levels; give a wider interval"))?;
    let squares = Squares { surface, period: circles_the_globe(raster).then(|| raster.size().x.into()) };
    let place = |pixel| raster.place_of(pixel).map(|place| [nearest_turn(place.x, 0.0, 360.0), place.y]);
    let lines = squares.segments(&levels)?.into_par_iter().zip(&levels).map(|(segments, level)| {
        let mut lines = Vec::new();
        for sides in joined(&segments) {
            let mut places: Vec<_> = sides.iter().map(|side| place(squares.crossing(*side, *level))).collect();
            places.dedup();
            let runs = places.split(Option::is_none).filter(|run| run.len() > 1);
            lines.extend(runs.map(|run| run.iter().flatten().copied().collect::<Vec<_>>()));
        }
        lines
    });

    let (mut features, mut table) = (Features::default(), TableBuilder::default());
    let column = table.declare("value", Some(FieldType::Number));
    for (lines, level) in lines.collect::<Vec<_>>().into_iter().zip(levels) {
        for line in lines {
            let (start, feature) = (features.coordinates.len(), features.parts.len() as u32);
            features.coordinates.extend(line);
            features.parts.push(Part { shape: Shape::Line, range: start..features.coordinates.len(), feature });
            table.cells(column).set(feature, Value::Number(level));
        }
    }
    Ok(Features { table: table.finish(features.parts.len()), ..features })
}

/// The rising levels that the surface crosses, unless an interval gives too many.
fn chosen(raster: &dyn Raster, surface: &Surface, levels: &Levels) -> Option<Vec<f64>> {
    let values = || surface.values.iter().copied();
    let (least, most) = (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max));
    let mut levels = match levels {
        _ if least >= most => Vec::new(),
        Levels::Auto => {
            raster.ramp().and_then(|ramp| ramp.scale.levels()).unwrap_or_else(|| round_values(least, most, 10))
        }
        Levels::Every(interval) => multiples(least, most, interval.abs(), MOST_LEVELS)?,
        Levels::At(values) => values.clone(),
    };
    levels.retain(|level| *level > least && *level <= most);
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    Some(levels)
}

fn circles_the_globe(raster: &dyn Raster) -> bool {
    let size = raster.size().as_dvec2();
    [0.3, 0.6].into_iter().all(|down| {
        let places = [0.0, 0.5, 1.0].map(|across| raster.place_of(size * DVec2::new(across, down)));
        let [Some(left), Some(middle), Some(right)] = places else { return false };
        let apart = |place: DVec2| (nearest_turn(place.x, left.x, 360.0) - left.x).abs();
        apart(right) < 180.0 / size.x && apart(middle) > 90.0
    })
}

impl Squares<'_> {
    fn width(&self) -> usize {
        self.surface.centres[0].len()
    }

    /// For each level, the side by which its line enters a square and the side by which it leaves.
    fn segments(&self, levels: &[f64]) -> Result<Vec<Vec<[Side; 2]>>, String> {
        let (width, values) = (self.width(), &self.surface.values);
        let (mut segments, mut count) = (vec![Vec::new(); levels.len()], 0);
        for row in (0..values.len() - width).step_by(width) {
            for x in 0..width - usize::from(self.period.is_none()) {
                let (left, right) = (row + x, row + (x + 1) % width);
                // Clockwise from the top left. Each side runs from its corner to the next.
                let corners = [left, right, right + width, left + width].map(|index| values[index]);
                let sides = [2 * left, 2 * right + 1, 2 * (left + width), 2 * left + 1].map(|side| side as Side);
                let mean = corners.iter().sum::<f64>() / 4.0;
                if mean.is_nan() {
                    continue;
                }
                let (least, most) =
                    (corners.into_iter().fold(mean, f64::min), corners.into_iter().fold(mean, f64::max));
                let first = levels.partition_point(|level| *level <= least);
                for (level, segments) in
                    levels[first..].iter().take_while(|at| **at <= most).zip(&mut segments[first..])
                {
                    let is_high = |corner: usize| corners[corner % 4] >= *level;
                    // At a saddle, the mean says whether the high or the low corners are joined.
                    let turns = if mean >= *level { [3, 2, 1] } else { [1, 2, 3] };
                    for entry in (0..4).filter(|side| !is_high(*side) && is_high(side + 1)) {
                        let mut others = turns.into_iter().map(|turn| (entry + turn) % 4);
                        let exit = others.find(|side| is_high(*side) && !is_high(side + 1));
                        segments.extend(exit.map(|exit| [sides[entry], sides[exit]]));
                        count += 1;
                    }
                }
            }
            if count > MOST_SEGMENTS {
                return Err(format!("its contours would have over {MOST_SEGMENTS} segments; give fewer levels"));
            }
        }
        Ok(segments)
    }

    /// The pixel position at which a level crosses a side.
    fn crossing(&self, side: Side, level: f64) -> DVec2 {
        let (Surface { values, centres: [columns, rows] }, width) = (self.surface, self.width());
        let (x, y) = (side as usize / 2 % width, side as usize / 2 / width);
        let (next_x, next_y) = if side % 2 == 1 { (x, y + 1) } else { ((x + 1) % width, y) };
        let (from, to) = (values[y * width + x], values[next_y * width + next_x]);
        let period = self.period.unwrap_or(f64::INFINITY);
        let end = DVec2::new(columns[next_x] + if next_x < x { period } else { 0.0 }, rows[next_y]);
        let pixel = DVec2::new(columns[x], rows[y]).lerp(end, (level - from) / (to - from));
        pixel.with_x(pixel.x % period)
    }
}

/// Chains segments into open lines, and then into rings that end where they begin.
fn joined(segments: &[[Side; 2]]) -> Vec<Vec<Side>> {
    let mut next: FxHashMap<_, _> = segments.iter().map(|[from, to]| (*from, *to)).collect();
    let reached: FxHashSet<_> = segments.iter().map(|[_, to]| *to).collect();
    let starts = || segments.iter().map(|[from, _]| *from);
    let starts = starts().filter(|side| !reached.contains(side)).chain(starts());
    let lines = starts.map(|start| std::iter::successors(Some(start), |side| next.remove(side)).collect::<Vec<_>>());
    lines.filter(|line| line.len() > 1).collect()
}
