//! TopoJSON: geometries that share arcs. Each of the topology's objects is a layer.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::value::RawValue;

use super::draft::{Draft, Layer};
use super::json::{self, Position, Properties};
use super::{Options, Parsed, choose_layer, limits, text};
use crate::source::Shape;
use crate::source::TableBuilder;

#[derive(Deserialize)]
struct Topology<'a> {
    #[serde(borrow)]
    objects: BTreeMap<String, &'a RawValue>,
    #[serde(default)]
    arcs: Vec<Vec<Position>>,
    transform: Option<Transform>,
    crs: Option<&'a RawValue>,
}

/// Turns quantised positions into coordinates.
#[derive(Clone, Copy, Deserialize)]
struct Transform {
    scale: Position,
    translate: Position,
}

impl Transform {
    fn apply(self, position: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| position[axis] * self.scale.0[axis] + self.translate.0[axis])
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a geometry object")]
struct Geometry<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(borrow)]
    arcs: Option<&'a RawValue>,
    coordinates: Option<&'a RawValue>,
    #[serde(default)]
    geometries: Vec<&'a RawValue>,
    id: Option<&'a RawValue>,
    properties: Option<&'a RawValue>,
}

/// Whether a file opens as the usual writers open a topology, so that it need not be scanned as GeoJSON first.
pub fn begins(bytes: &[u8]) -> bool {
    const OPENING: &[u8] = br#"{"type":"Topology""#;
    bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).take(OPENING.len()).eq(OPENING)
}

pub fn read(bytes: &[u8], options: &Options) -> Parsed<Layer> {
    let text = text::decode(bytes);
    let mut topology: Topology = serde_json::from_str(&text)
        .map_err(|error| json::describe(&error, text.as_bytes(), &Default::default(), 1, 0))?;
    let layers: Vec<_> = topology.objects.keys().cloned().collect();
    let name = layers[choose_layer(&layers, options)?].clone();
    topology.decode_arcs();

    let object = topology.objects[&name];
    let collection: Geometry = parse(object).map_err(|cause| format!("object `{name}`: {cause}"))?;
    let records =
        if collection.kind.as_deref() == Some("GeometryCollection") { collection.geometries } else { vec![object] };
    let (mut draft, mut table) = (Draft::default(), TableBuilder::default());
    let mut arcs = Arcs { topology: &topology, budget: limits::expanded_bytes(bytes.len() as u64) / 16 };
    for record in records {
        draft.record(|draft| {
            let (geometry, row): (Geometry, _) = (parse(record)?, draft.records);
            if let Some(id) = geometry.id {
                json::with_attribute(id, |id| table.column("id").set(row, id));
            }
            if let Some(properties) = geometry.properties {
                Properties { table: &mut table, row }.deserialize(properties).map_err(|error| json::cause(&error))?;
            }
            arcs.add_geometry(draft, &geometry, 0)
        })?;
        if arcs.budget == 0 {
            return Err(format!("geometry {} of `{name}`: {}", draft.records, limits::expands_too_far()));
        }
    }

    let table = table.finish(draft.records as usize);
    Ok(Layer {
        crs: topology.crs.map_or(Ok(None), |crs| json::crs_name(crs.get().as_bytes()))?.into_iter().collect(),
        layers,
        place: Arc::new(move |row| format!("geometry {} of `{name}`", row + 1)),
        ..Layer::new("TopoJSON", draft, table)
    })
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Parsed<T> {
    serde_json::from_str(json.get()).map_err(|error| json::cause(&error))
}

impl Topology<'_> {
    /// A quantised arc holds the steps between its positions.
    fn decode_arcs(&mut self) {
        let Some(transform) = self.transform else { return };
        for arc in &mut self.arcs {
            let mut sum = [0.0; 2];
            for Position(step) in arc {
                sum = [sum[0] + step[0], sum[1] + step[1]];
                *step = transform.apply(sum);
            }
        }
    }
}

/// Joins arcs into geometries.
struct Arcs<'a> {
    topology: &'a Topology<'a>,
    /// How many more coordinates may be made: a small file can name one long arc millions of times.
    budget: u64,
}

impl Arcs<'_> {
    fn add_geometry(&mut self, draft: &mut Draft, geometry: &Geometry, depth: usize) -> Parsed<()> {
        let Some(kind) = geometry.kind.as_deref() else { return Ok(()) };
        let arcs = || geometry.arcs.ok_or_else(|| format!("a {kind} has no `arcs`"));
        let coordinates = || geometry.coordinates.ok_or_else(|| format!("a {kind} has no `coordinates`"));
        let transform = self.topology.transform;
        let point = |Position(position)| transform.map_or(position, |transform| transform.apply(position));
        match kind {
            "Point" => draft.part(Shape::Points, [point(parse(coordinates()?)?)]),
            "MultiPoint" => draft.part(Shape::Points, parse::<Vec<_>>(coordinates()?)?.into_iter().map(point)),
            "LineString" => self.add_lines(draft, &[parse(arcs()?)?])?,
            "MultiLineString" => self.add_lines(draft, &parse::<Vec<_>>(arcs()?)?)?,
            "Polygon" => self.add_polygons(draft, &[parse(arcs()?)?])?,
            "MultiPolygon" => self.add_polygons(draft, &parse::<Vec<_>>(arcs()?)?)?,
            "GeometryCollection" if depth >= limits::GEOMETRY_NESTING => return Err(limits::nested_too_deep()),
            "GeometryCollection" => {
                for member in &geometry.geometries {
                    self.add_geometry(draft, &parse(member)?, depth + 1)?;
                }
            }
            _ => return Err(format!("`{kind}` is not a type of geometry")),
        }
        Ok(())
    }

    fn add_polygons(&mut self, draft: &mut Draft, polygons: &[Vec<Vec<i64>>]) -> Parsed<()> {
        for rings in polygons {
            let first = draft.parts.len();
            self.add_lines(draft, rings)?;
            draft.end_polygon(first);
        }
        Ok(())
    }

    fn add_lines(&mut self, draft: &mut Draft, lines: &[Vec<i64>]) -> Parsed<()> {
        for line in lines {
            let start = draft.coordinates.len();
            for &index in line {
                // A negative index is the ones' complement of an arc that runs backwards.
                let arc = self.topology.arcs.get(index.max(!index) as usize);
                let arc = arc.ok_or_else(|| format!("arc {index} is not among the {}", self.topology.arcs.len()))?;
                self.budget = self.budget.saturating_sub(arc.len() as u64);
                if self.budget == 0 {
                    return Err(limits::expands_too_far());
                }
                // Each arc begins where the last one ended.
                let shared = usize::from(draft.coordinates.len() > start);
                let positions = arc.iter().map(|position| position.0);
                if index < 0 {
                    draft.coordinates.extend(positions.rev().skip(shared));
                } else {
                    draft.coordinates.extend(positions.skip(shared));
                }
            }
            draft.end_part(Shape::Line, start);
        }
        Ok(())
    }
}
