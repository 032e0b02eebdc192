//! One feature of a layer.

use geo::Geometry;
use glam::DVec2;
use serde::Serialize;

use super::geometry::{self, GeoJson, Step};
use super::wire::{Packed, Wire, field};
use super::{Damaged, Layer};
use crate::source::Value;

const MALFORMED_GEOMETRY: &str = "its geometry is malformed";
const MALFORMED_ATTRIBUTE: &str = "an attribute is malformed, or is not UTF-8";

/// What a feature's geometry is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Kind {
    Unknown,
    Points,
    Lines,
    Polygons,
}

/// A feature as it is stored, so with whatever of it lies in the buffer round its tile.
#[derive(Clone, Copy)]
pub struct Feature<'l, 'a> {
    layer: &'l Layer<'a>,
    index: usize,
    id: Option<u64>,
    kind: Kind,
    tags: Packed<'a>,
    commands: Packed<'a>,
}

impl<'l, 'a> Feature<'l, 'a> {
    #[inline]
    pub(super) fn new(layer: &'l Layer<'a>, index: usize, mut message: &'a [u8]) -> Result<Self, Damaged> {
        let (tags, commands) = Default::default();
        let mut feature = Self { layer, index, id: None, kind: Kind::Unknown, tags, commands };
        let mut read = || {
            while !message.is_empty() {
                match field(&mut message)? {
                    (1, Wire::Varint(id)) => feature.id = Some(id),
                    (2, Wire::Bytes(tags)) => feature.tags = Packed::new(tags)?,
                    (3, Wire::Varint(1)) => feature.kind = Kind::Points,
                    (3, Wire::Varint(2)) => feature.kind = Kind::Lines,
                    (3, Wire::Varint(3)) => feature.kind = Kind::Polygons,
                    (4, Wire::Bytes(commands)) => feature.commands = Packed::new(commands)?,
                    (2 | 4, _) => return None,
                    _ => {}
                }
            }
            Some(())
        };
        read().map(|()| feature).ok_or_else(|| feature.damaged("it is malformed"))
    }

    #[cold]
    fn damaged(&self, cause: &str) -> Damaged {
        Damaged(format!("layer `{}`, feature {}: {cause}", self.layer.name, self.index + 1).into())
    }

    /// The number that it has in every tile, if it was given one.
    pub fn id(&self) -> Option<u64> {
        self.id
    }

    /// Points, lines or polygons.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// One attribute, which is null if the feature lacks it.
    pub fn get(&self, name: &str) -> Result<Value<'a>, Damaged> {
        let is_wanted = |key: u32| self.layer.keys().get(key as usize).is_some_and(|key| *key == name.as_bytes());
        self.tags().find(|(key, _)| is_wanted(*key)).map_or(Ok(Value::Null), |(_, value)| self.value(value))
    }

    /// All its attributes, by name.
    pub fn properties(&self) -> impl Iterator<Item = Result<(&'a str, Value<'a>), Damaged>> {
        self.tags().map(|(key, value)| {
            let key = self.layer.keys().get(key as usize).and_then(|key| str::from_utf8(key).ok());
            Ok((key.ok_or_else(|| self.damaged(MALFORMED_ATTRIBUTE))?, self.value(value)?))
        })
    }

    /// The index of each attribute's name, and of its value.
    pub(crate) fn tags(&self) -> impl Iterator<Item = (u32, u32)> + use<'a> {
        let mut tags = self.tags;
        std::iter::from_fn(move || Some((tags.next()?, tags.next().unwrap_or(u32::MAX))))
    }

    pub(crate) fn value(&self, index: u32) -> Result<Value<'a>, Damaged> {
        self.layer.value(index).ok_or_else(|| self.damaged(MALFORMED_ATTRIBUTE))
    }

    /// Passes on each move of the pen that draws it.
    #[inline]
    pub(crate) fn walk(&self, take: impl FnMut(Step)) -> Result<(), Damaged> {
        geometry::walk(self.commands, take).ok_or_else(|| self.damaged(MALFORMED_GEOMETRY))
    }

    /// Its points, lines or closed rings in the tile's own units, from the north-west corner.
    pub fn paths(&self) -> Result<Vec<Vec<DVec2>>, Damaged> {
        geometry::paths(self.commands).ok_or_else(|| self.damaged(MALFORMED_GEOMETRY))
    }

    /// Its geometry in longitude and latitude, if it has any. Only one of several parts is a `Multi` geometry.
    pub fn geometry(&self) -> Result<Option<Geometry>, Damaged> {
        let (tile, side) = (self.layer.tile, f64::from(self.layer.extent));
        Ok(geometry::located(self.kind, &self.paths()?, |point| tile.place(point / side)))
    }

    /// A value that serialises as a GeoJSON feature.
    pub fn to_geojson(&self) -> Result<impl Serialize + use<'a>, Damaged> {
        let properties = self.properties().collect::<Result<_, _>>()?;
        Ok(GeoJsonFeature { id: self.id, properties, geometry: self.geometry()?.map(GeoJson) })
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "Feature")]
struct GeoJsonFeature<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    #[serde(serialize_with = "as_object")]
    properties: Vec<(&'a str, Value<'a>)>,
    geometry: Option<GeoJson>,
}

fn as_object<S: serde::Serializer>(pairs: &[(&str, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}
