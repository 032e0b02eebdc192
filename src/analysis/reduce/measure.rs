//! The map function that needs no code: counts, lengths and areas.

use rustc_hash::FxHashMap;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Number;

use super::form::Outcome;
use super::metric::Metric;
use super::reading::Setback;
use super::select::Selection;
use super::{Damaged, Feature, Kind, Layer, TileData};
use crate::Result;

/// What is added up. Features are always counted, once in each tile that stores them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Features, and the points inside their tiles
    Count,
    /// Kilometres of lines inside their tiles
    Length,
    /// Square kilometres of polygons inside their tiles
    Area,
}

/// What to measure, and of which features.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measuring {
    /// All three, if there are none.
    pub measures: Vec<Measure>,
    /// A condition as [`Filter`](crate::query::Filter) reads it.
    pub filter: Option<String>,
    /// A field, for each of whose values there are sums of their own.
    pub group_by: Option<String>,
}

#[derive(Clone, Copy, Default)]
struct Amounts {
    features: u64,
    points: u64,
    length_km: f64,
    area_km2: f64,
}

impl std::ops::AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.features += other.features;
        self.points += other.points;
        self.length_km += other.length_km;
        self.area_km2 += other.area_km2;
    }
}

/// Of one tile or of many.
#[derive(Default)]
pub(super) struct Totals {
    all: Amounts,
    groups: FxHashMap<String, Amounts>,
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.all += other.all;
        for (group, amounts) in other.groups {
            *self.groups.entry(group).or_default() += amounts;
        }
    }
}

pub(super) struct Measurer {
    counts: bool,
    lengths: bool,
    areas: bool,
    pub selection: Selection,
}

impl Measurer {
    pub fn new(Measuring { measures, filter, group_by }: &Measuring) -> Result<Self> {
        let [counts, lengths, areas] = [Measure::Count, Measure::Length, Measure::Area]
            .map(|measure| measures.is_empty() || measures.contains(&measure));
        let selection = Selection::new(filter.as_deref().map(str::parse).transpose()?, group_by.as_deref());
        Ok(Self { counts, lengths, areas, selection })
    }

    /// `found` notes which of the selection's names some feature has.
    pub fn measure(&self, data: &TileData, found: &mut [bool]) -> Result<Totals, Setback> {
        let mut totals = Totals::default();
        for (source, layers) in &data.sources {
            for layer in layers {
                let metric = Metric::new(data.tile, layer.extent());
                self.add_layer(&source.name, layer, &metric, found, &mut totals)
                    .map_err(|cause| data.damaged(source, cause))?;
            }
        }
        Ok(totals)
    }

    fn add_layer(
        &self,
        source: &str,
        layer: &Layer,
        metric: &Metric,
        found: &mut [bool],
        totals: &mut Totals,
    ) -> Result<(), Damaged> {
        if self.selection.takes_all() {
            for feature in layer.features() {
                totals.all += self.amounts(&feature?, metric)?;
            }
            return Ok(());
        }
        let (mut selector, mut sums) = (self.selection.within(source, layer, found), Vec::new());
        for feature in layer.features() {
            let feature = feature?;
            if let Some(group) = selector.group_of(&feature)? {
                sums.resize(selector.groups.len(), Amounts::default());
                sums[group] += self.amounts(&feature, metric)?;
            }
        }
        for (group, amounts) in selector.groups.into_iter().zip(sums) {
            totals.all += amounts;
            if self.selection.is_grouped() {
                *totals.groups.entry(group).or_default() += amounts;
            }
        }
        Ok(())
    }

    #[inline]
    fn amounts(&self, feature: &Feature, metric: &Metric) -> Result<Amounts, Damaged> {
        let one = Amounts { features: 1, ..Amounts::default() };
        Ok(match feature.kind() {
            Kind::Points if self.counts => Amounts { points: metric.points(feature)?, ..one },
            Kind::Lines if self.lengths => Amounts { length_km: metric.length_km(feature)?, ..one },
            Kind::Polygons if self.areas => Amounts { area_km2: metric.area_km2(feature)?, ..one },
            _ => one,
        })
    }

    /// As an object, with only what was asked for.
    pub fn describe<'a>(&'a self, totals: &'a Totals) -> Described<'a> {
        let mut groups =
            Vec::from_iter(totals.groups.iter().map(|(name, amounts)| (name.as_str(), Asked(self, amounts))));
        groups.sort_unstable_by_key(|(name, _)| *name);
        Described { all: Asked(self, &totals.all), groups: self.selection.is_grouped().then_some(Groups(groups)) }
    }
}

/// Serialises as an object.
#[derive(Serialize)]
pub(super) struct Described<'a> {
    #[serde(flatten)]
    all: Asked<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<Groups<'a>>,
}

struct Groups<'a>(Vec<(&'a str, Asked<'a>)>);

/// Those of some amounts that were asked for.
struct Asked<'a>(&'a Measurer, &'a Amounts);

impl Asked<'_> {
    fn fields(&self) -> impl Iterator<Item = (&'static str, Option<Number>)> {
        let Self(asked, amounts) = self;
        let fields = [
            (asked.areas, "area_km2", Number::from_f64(amounts.area_km2)),
            (true, "features", Some(amounts.features.into())),
            (asked.lengths, "length_km", Number::from_f64(amounts.length_km)),
            (asked.counts, "points", Some(amounts.points.into())),
        ];
        fields.into_iter().filter(|(is_asked, ..)| *is_asked).map(|(_, name, number)| (name, number))
    }
}

impl Serialize for Asked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.fields())
    }
}

impl Serialize for Groups<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, amounts)| (name, amounts)))
    }
}

impl Outcome for Described<'_> {
    fn add_fields<M: SerializeMap>(&self, fields: &mut M) -> Result<(), M::Error> {
        self.all.fields().try_for_each(|(name, number)| fields.serialize_entry(name, &number))?;
        let mut key = String::new();
        for (group, amounts) in self.groups.iter().flat_map(|groups| &groups.0) {
            for (name, number) in amounts.fields() {
                key.clear();
                key.extend(["groups.", group, ".", name]);
                fields.serialize_entry(&key, &number)?;
            }
        }
        Ok(())
    }
}
