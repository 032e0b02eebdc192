//! Records as they are kept between views: on the Earth, with no more than a plot takes of them.

use glam::DVec2;

use super::Takes;
use crate::query::{self, Clock, Filter, Whole};
use crate::source::vector::Records;
use crate::source::{Features, Part, Shape, Table};
use crate::sphere::{Edges, wrapped};
use crate::{Error, Result, mesh};

/// What is taken of a layer's records.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Selection {
    pub takes: Takes,
    pub filter: Option<Filter>,
    pub value: Option<String>,
    pub time: Option<String>,
    pub edges: Option<Edges>,
}

/// Either points or shapes.
#[derive(Debug, Default)]
pub(super) struct Places {
    pub points: Vec<[i32; 2]>,
    /// One for each point, or none.
    pub values: Vec<f64>,
    /// It has no table, and its features are numbered afresh.
    pub shapes: Features,
    /// One for each point or feature, or none.
    pub times: Vec<f64>,
    pub clock: Option<Clock>,
}

impl Selection {
    /// The fields that must be read, besides those of the filter.
    pub fn fields(&self) -> Vec<String> {
        self.value.iter().chain(&self.time).cloned().collect()
    }

    pub fn places(&self, records: Records, whole: Option<Whole>) -> Result<Places> {
        let table = records.table();
        if table.is_empty() {
            return Ok(Places::default());
        }
        let values = self.value.as_deref().map(|field| numbers(table, field, whole)).transpose()?;
        let times =
            self.time.as_deref().map(|field| Clock::read(table, query::column(table, field)?, whole)).transpose()?;
        let (clock, times) = times.map_or((None, None), |(clock, times)| (clock, Some(times)));
        let passing = self.filter.as_ref().map(|filter| filter.rows_in(table, whole)).transpose()?;
        let is_kept = |row: usize| {
            passing.as_ref().is_none_or(|passing| passing[row])
                && [&values, &times].into_iter().flatten().all(|numbers| numbers[row].is_finite())
        };

        let mut places = Places { clock, ..Places::default() };
        match records {
            Records::Points { positions, .. } if self.takes.are_points() => {
                let is_all_kept =
                    (passing.is_none() && values.is_none() && times.is_none()) || (0..positions.len()).all(is_kept);
                let kept = (!is_all_kept).then(|| Vec::from_iter((0..positions.len()).map(is_kept)));
                places.points = positions.iter().map(mesh::point).collect();
                (places.values, places.times) = (values.unwrap_or_default(), times.unwrap_or_default());
                if let Some(kept) = kept {
                    places = places.retained(|row| kept[row]);
                }
            }
            records => {
                let features = records.into_features();
                (places.shapes.edges, places.shapes.winding) = (self.edges.unwrap_or(features.edges), features.winding);
                for parts in each_feature(&features).filter(|parts| is_kept(parts[0].feature as usize)) {
                    let row = parts[0].feature as usize;
                    if self.takes.are_points() {
                        points_of(&features, parts).for_each(|position| {
                            places.points.push(mesh::point(&position));
                            places.values.extend(values.as_ref().map(|values| values[row]));
                            places.times.extend(times.as_ref().map(|times| times[row]));
                        });
                    } else {
                        places.add_feature(&features, parts);
                        places.times.extend(times.as_ref().map(|times| times[row]));
                    }
                }
            }
        }
        Ok(places)
    }
}

fn numbers(table: &Table, field: &str, whole: Option<Whole>) -> Result<Vec<f64>> {
    query::numbers_in(table, query::column(table, field)?, whole)
        .ok_or_else(|| Error::Usage(format!("`{field}` holds text, and --value needs numbers")))
}

fn each_feature(features: &Features) -> impl Iterator<Item = &[Part]> {
    features.parts.chunk_by(|a, b| a.feature == b.feature)
}

/// A feature's points, or else the middle of its part with the most positions.
fn points_of<'a>(features: &'a Features, parts: &'a [Part]) -> impl Iterator<Item = [f64; 2]> + 'a {
    let coordinates = |part: &Part| &features.coordinates[part.range.clone()];
    let points = parts.iter().filter(|part| part.shape == Shape::Points).flat_map(coordinates).copied();
    let main = parts.iter().filter(|part| part.shape != Shape::Hole).max_by_key(|part| part.range.len());
    let middle = main.filter(|_| points.clone().next().is_none()).map(|part| {
        let (all, first) = (coordinates(part), DVec2::from(coordinates(part)[0]));
        if part.shape == Shape::Line && all.len() > 2 {
            return all[all.len() / 2];
        }
        let offsets = all.iter().map(|&[lon, lat]| DVec2::new(wrapped(lon - first.x), lat - first.y));
        let [low, high] = offsets.fold([DVec2::ZERO; 2], |[low, high], offset| [low.min(offset), high.max(offset)]);
        (first + low.midpoint(high)).into()
    });
    points.chain(middle)
}

impl Places {
    fn add_feature(&mut self, from: &Features, parts: &[Part]) {
        let Features { coordinates, parts: own, .. } = &mut self.shapes;
        let feature = own.last().map_or(0, |last| last.feature + 1);
        for part in parts {
            let start = coordinates.len();
            coordinates.extend_from_slice(&from.coordinates[part.range.clone()]);
            own.push(Part { shape: part.shape, range: start..coordinates.len(), feature });
        }
    }

    pub fn positions(&self) -> usize {
        self.points.len() + self.shapes.coordinates.len()
    }

    /// The same with no records.
    pub fn emptied(&self) -> Self {
        let shapes = Features { edges: self.shapes.edges, winding: self.shapes.winding, ..Features::default() };
        Self { clock: self.clock, shapes, ..Self::default() }
    }

    /// The points or features that `keeps` says so of, given their indices in order.
    pub fn retained(&self, mut keeps: impl FnMut(usize) -> bool) -> Self {
        let mut kept = self.emptied();
        for index in (0..self.points.len()).filter(|&index| keeps(index)) {
            kept.points.push(self.points[index]);
            kept.values.extend(self.values.get(index));
            kept.times.extend(self.times.get(index));
        }
        for (index, parts) in each_feature(&self.shapes).enumerate().filter(|(index, _)| keeps(*index)) {
            kept.add_feature(&self.shapes, parts);
            kept.times.extend(self.times.get(index));
        }
        kept
    }
}
