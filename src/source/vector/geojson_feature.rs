//! One GeoJSON feature or geometry.

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::draft::Draft;
use super::json::{self, Properties, Text};
use super::{Parsed, limits, text};
use crate::source::Shape;
use crate::source::{TableBuilder, Value};

/// Adds the geometry and properties of a record.
pub fn add(draft: &mut Draft, table: &mut TableBuilder, bytes: &[u8]) -> Parsed<()> {
    let (object, text) = (Object { draft, table: Some(table), depth: 0 }, text::decode(bytes));
    object.deserialize(&mut serde_json::Deserializer::from_str(&text)).map_err(|error| json::cause(&error))
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Member {
    Type,
    Id,
    Properties,
    Geometry,
    Geometries,
    Coordinates,
    #[serde(other)]
    Other,
}

/// Reads a feature or a geometry, with its members in any order.
struct Object<'a> {
    draft: &'a mut Draft,
    /// Where properties go, if this is the record itself.
    table: Option<&'a mut TableBuilder>,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Object<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.depth > limits::GEOMETRY_NESTING {
            return Err(D::Error::custom(limits::nested_too_deep()));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a GeoJSON object")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let Self { draft, mut table, depth } = self;
        let (row, first_part) = (draft.records, draft.parts.len());
        let (mut kind, mut nesting, mut is_blank) = (None, None, true);
        while let Some(member) = members.next_key()? {
            is_blank = false;
            match (member, table.as_deref_mut()) {
                (Member::Type, _) => kind = Some(members.next_value::<Text>()?.0),
                (Member::Properties, Some(table)) => members.next_value_seed(Properties { table, row })?,
                (Member::Id, Some(table)) => json::with_attribute(members.next_value()?, |id| {
                    // As in GDAL, a whole number only numbers the feature, and text is an attribute.
                    if let Value::Text(_) = id {
                        table.set_default("id", row, id);
                    }
                }),
                (Member::Geometry, _) => members.next_value_seed(Object { draft, table: None, depth: depth + 1 })?,
                (Member::Geometries, _) => members.next_value_seed(Geometries { draft, depth })?,
                (Member::Coordinates, _) if nesting.is_none() => {
                    let start = draft.coordinates.len();
                    nesting = Some(members.next_value_seed(Coordinates(draft))?);
                    if nesting == Some(Nesting::Arrays(1)) {
                        draft.end_part(Shape::Points, start);
                    }
                }
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        match kind {
            Some(kind) => label_parts(&kind, nesting, &mut draft.parts[first_part..]).map_err(A::Error::custom),
            None if is_blank && depth > 0 => Ok(()),
            None => Err(A::Error::custom("an object has no `type`, so it is not GeoJSON")),
        }
    }
}

/// Checks that the coordinates suit the type, and says what their parts are.
fn label_parts(kind: &str, nesting: Option<Nesting>, parts: &mut [crate::source::Part]) -> Parsed<()> {
    const TYPES: [(&str, Option<u8>, Option<Shape>); 8] = [
        ("Feature", None, None),
        ("Point", Some(1), None),
        ("MultiPoint", Some(2), Some(Shape::Points)),
        ("LineString", Some(2), None),
        ("MultiLineString", Some(3), Some(Shape::Line)),
        ("Polygon", Some(3), None),
        ("MultiPolygon", Some(4), None),
        ("GeometryCollection", None, None),
    ];
    let known = TYPES.iter().find(|(name, ..)| name.eq_ignore_ascii_case(kind));
    let (_, depth, shape) = known.ok_or_else(|| format!("`{kind}` is not a type of feature or geometry"))?;
    match (*depth, nesting) {
        (None, None) | (_, Some(Nesting::Empty)) => Ok(()),
        (Some(depth), Some(Nesting::Arrays(found))) if found == depth => {
            parts.iter_mut().for_each(|part| part.shape = shape.unwrap_or(part.shape));
            Ok(())
        }
        (Some(_), None) => Err(format!("a {kind} has no `coordinates`")),
        (Some(depth), Some(_)) => Err(format!("the coordinates of a {kind} must be arrays nested {depth} deep")),
        (None, Some(_)) => Err(format!("a {kind} cannot have `coordinates`")),
    }
}

/// Reads the members of a geometry collection.
struct Geometries<'a> {
    draft: &'a mut Draft,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Geometries<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Geometries<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array of geometries")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        while array.next_element_seed(Object { draft: self.draft, table: None, depth: self.depth + 1 })?.is_some() {}
        Ok(())
    }
}

/// What a value in `coordinates` turned out to be.
#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    Empty,
    Number(f64),
    /// Arrays this deep round numbers: 1 is a position.
    Arrays(u8),
}

/// Reads coordinates before their type is known: arrays of positions as lines, and arrays of those as polygons.
struct Coordinates<'a>(&'a mut Draft);

impl<'de> DeserializeSeed<'de> for Coordinates<'_> {
    type Value = Nesting;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Nesting, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Coordinates<'_> {
    type Value = Nesting;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number or an array in `coordinates`")
    }

    fn visit_unit<E>(self) -> Result<Nesting, E> {
        Ok(Nesting::Empty)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Nesting, E> {
        Ok(Nesting::Number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Nesting, E> {
        Ok(Nesting::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Nesting, E> {
        Ok(Nesting::Number(number as f64))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Nesting, A::Error> {
        let Self(draft) = self;
        let (start, first_part) = (draft.coordinates.len(), draft.parts.len());
        let (mut inner, mut has_gap) = (None, false);
        while let Some(element) = array.next_element_seed(Coordinates(draft))? {
            match element {
                Nesting::Number(x) if inner.is_none() && !has_gap => {
                    draft.coordinates.push(json::rest_of_position(x, array)?);
                    return Ok(Nesting::Arrays(1));
                }
                Nesting::Empty => has_gap = true,
                Nesting::Arrays(depth) if *inner.get_or_insert(depth) == depth => {}
                _ => return Err(A::Error::custom("`coordinates` mixes numbers, nulls or arrays of unlike depth")),
            }
        }
        match inner {
            Some(1) if has_gap => return Err(A::Error::custom("a position is null or empty")),
            Some(1) => draft.end_part(Shape::Line, start),
            Some(2) => draft.end_polygon(first_part),
            _ => {}
        }
        Ok(inner.map_or(Nesting::Empty, |depth| Nesting::Arrays(depth + 1)))
    }
}
