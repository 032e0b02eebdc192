//! Counts as GeoJSON: a feature for each row, with the shape of its region or tile.

use std::io::Write;
use std::path::Path;

use glam::{DVec2, UVec2};
use serde::{Serialize, Serializer};

use super::Counts;
use super::counts::Place;
use super::groups::{Groups, Named, tile_of};
use crate::Result;
use crate::error::InFile;
use crate::source::Value;
use crate::source::tiles::Tile;
use crate::sphere::fixed::{Position, TURN, UNITS_PER_DEGREE};
use crate::sphere::rings::{self, Polygon};

pub(super) fn write(counts: &Counts, mut output: impl Write, path: &Path) -> Result<()> {
    output.write_all(br#"{"type":"FeatureCollection","features":["#).in_file(path)?;
    let (mut comma, mut shape) = ("", (None, Vec::new()));
    counts.placed_rows(|place, row| {
        if shape.0 != Some(place) {
            shape = (Some(place), geometry(&counts.groups, place).in_file(path)?);
        }
        let mut properties = Vec::from_iter(counts.columns().map(|column| column.name).zip(row.iter().copied()));
        if let Groups::Regions(named) = &counts.groups {
            let is_new = |(name, _): &(&str, Value)| counts.columns().all(|own| !own.name.eq_ignore_ascii_case(name));
            properties.extend(shared_attributes(named, place.1).filter(is_new));
        }
        let mut write = || {
            write!(output, "{}\n{{\"type\":\"Feature\",\"properties\":", std::mem::replace(&mut comma, ","))?;
            serde_json::Serializer::new(&mut output).collect_map(properties.iter().copied())?;
            [&b",\"geometry\":"[..], &shape.1, b"}"].iter().try_for_each(|text| output.write_all(text))
        };
        write().in_file(path)
    })?;
    output.write_all(b"\n]}\n").in_file(path)
}

fn rows_of(named: &Named, group: u64) -> &[u32] {
    usize::try_from(group).ok().and_then(|region| named.keys.get(region)).map_or(&[], |(_, rows)| rows)
}

/// Those on which all the features of a region agree.
fn shared_attributes(named: &Named, group: u64) -> impl Iterator<Item = (&str, Value<'_>)> {
    let (table, rows) = (&named.areas.features.table, rows_of(named, group));
    table.names().enumerate().filter_map(move |(column, name)| {
        let mut values = rows.iter().map(|row| table.value(*row as usize, column));
        let first = values.next().filter(|first| *first != Value::Null)?;
        values.all(|value| value == first).then_some((name, first))
    })
}

#[derive(Serialize)]
#[serde(tag = "type", content = "coordinates")]
enum Geometry {
    Polygon([Ring; 1]),
    MultiPolygon(Vec<Vec<Ring>>),
}

type Ring = Vec<[f64; 2]>;

fn geometry(groups: &Groups, (zoom, group): Place) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&match groups {
        Groups::Tiles(_) => {
            let UVec2 { x, y } = tile_of(group);
            let [west, south, east, north] = Tile { zoom, x, y }.bounds();
            let corners = [[west, north], [west, south], [east, south], [east, north]];
            Some(Geometry::Polygon([closed(corners.map(DVec2::from).into())]))
        }
        Groups::Regions(named) if !rows_of(named, group).is_empty() => {
            let all = &named.areas.polygons;
            let polygons = rows_of(named, group).iter().flat_map(|row| {
                all[all.partition_point(|(own, _)| own < row)..].iter().take_while(move |(own, _)| own == row)
            });
            let polygons = polygons.map(|(_, polygon)| rings_of(polygon)).filter(|rings| !rings.is_empty());
            Some(Geometry::MultiPolygon(polygons.collect()))
        }
        _ => None,
    })
}

/// As they were understood, so that they mean the same in the plane: closed over a pole, along great circles, and on
/// past ±180 rather than round the world. Outer rings are anticlockwise, as RFC 7946 asks.
fn rings_of(polygon: &Polygon) -> Vec<Ring> {
    let [west, east] = polygon.rings.first().map_or([0; 2], |outer| rings::lon_range(outer));
    let shift = (west.midpoint(east) + TURN / 2).div_euclid(TURN) * TURN;
    let ring = |(index, ring): (usize, &Vec<Position>)| {
        let degrees = |&[lon, lat]: &Position| DVec2::new((lon - shift) as f64, lat as f64);
        let mut places = Vec::from_iter(ring.iter().map(|position| degrees(position) / UNITS_PER_DEGREE));
        if (rings::area(ring) < 0) == (index == 0) {
            places[1..].reverse();
        }
        closed(places)
    };
    polygon.rings.iter().filter(|ring| ring.len() > 2).enumerate().map(ring).collect()
}

/// An edge of over 180° is divided, or it would be read the short way round. Seven decimals are a centimetre.
fn closed(places: Vec<DVec2>) -> Ring {
    let ends = places.iter().zip(places.iter().cycle().skip(1));
    let divided = ends.flat_map(|(start, end)| {
        let pieces = ((end.x - start.x).abs() / 179.0) as u32 + 1;
        (0..pieces).map(move |piece| start.lerp(*end, f64::from(piece) / f64::from(pieces)))
    });
    divided.chain([places[0]]).map(|place| ((place * 1e7).round() / 1e7 + 0.0).into()).collect()
}
