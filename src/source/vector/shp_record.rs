//! One record of a .shp file.

use std::io::Cursor;

use shapefile::record::traits::HasXY;
use shapefile::{Patch, PolygonRing, ReadableShape, Shape as Record};

use super::draft::Draft;
use super::{Parsed, rings};
use crate::source::Shape;

/// Refuses counts that the record has no room for, since the library reserves memory by them.
fn check_counts(content: &[u8]) -> Parsed<()> {
    let count_at = |offset: usize| Some(u64::from(u32::from_le_bytes(*content.get(offset..)?.first_chunk()?)));
    let (parts, points) = match count_at(0) {
        Some(8 | 18 | 28) => (0, count_at(36).unwrap_or(0)),
        Some(3 | 5 | 13 | 15 | 23 | 25 | 31) => (count_at(36).unwrap_or(0), count_at(40).unwrap_or(0)),
        _ => return Ok(()),
    };
    if parts * 4 + points * 16 > content.len() as u64 {
        return Err(format!("the shape claims {parts} parts and {points} points but has {} bytes", content.len()));
    }
    if (0..parts as usize).any(|part| count_at(44 + 4 * part).is_none_or(|start| start > points)) {
        return Err("a part of the shape begins beyond its last point".into());
    }
    Ok(())
}

pub fn add_record(draft: &mut Draft, content: &[u8]) -> Parsed<()> {
    check_counts(content)?;
    let size = i32::try_from(content.len()).map_err(|_| "the shape is over 2 GB")?;
    match Record::read_from(&mut Cursor::new(content), size)
        .map_err(|error| format!("the shape is corrupt ({error})"))?
    {
        Record::NullShape => {}
        Record::Point(point) => add_point(draft, &point),
        Record::PointM(point) => add_point(draft, &point),
        Record::PointZ(point) => add_point(draft, &point),
        Record::Multipoint(points) => draft.part(Shape::Points, points.points().iter().map(xy)),
        Record::MultipointM(points) => draft.part(Shape::Points, points.points().iter().map(xy)),
        Record::MultipointZ(points) => draft.part(Shape::Points, points.points().iter().map(xy)),
        Record::Polyline(lines) => add_lines(draft, lines.parts()),
        Record::PolylineM(lines) => add_lines(draft, lines.parts()),
        Record::PolylineZ(lines) => add_lines(draft, lines.parts()),
        Record::Polygon(polygon) => add_rings(draft, polygon.rings()),
        Record::PolygonM(polygon) => add_rings(draft, polygon.rings()),
        Record::PolygonZ(polygon) => add_rings(draft, polygon.rings()),
        Record::Multipatch(patches) => add_patches(draft, patches.patches()),
    }
    Ok(())
}

fn xy(point: &impl HasXY) -> [f64; 2] {
    [point.x(), point.y()]
}

fn add_point(draft: &mut Draft, point: &impl HasXY) {
    // The format's "no data" is any value below -1e38, and ArcGIS writes empty points so.
    draft.part(Shape::Points, Some(xy(point)).filter(|point| !point.iter().all(|ordinate| *ordinate < -1e38)));
}

fn add_lines(draft: &mut Draft, lines: &[Vec<impl HasXY>]) {
    lines.iter().for_each(|line| draft.part(Shape::Line, line.iter().map(xy)));
}

fn add_rings(draft: &mut Draft, rings: &[PolygonRing<impl HasXY>]) {
    let first = draft.parts.len();
    rings.iter().for_each(|ring| draft.part(Shape::Outer, ring.points().iter().map(xy)));
    rings::group(draft, first);
}

fn add_patches(draft: &mut Draft, patches: &[Patch]) {
    let mut in_polygon = false;
    for patch in patches.iter().filter(|patch| !patch.points().is_empty()) {
        let points = patch.points();
        match patch {
            Patch::TriangleStrip(_) => {
                points.windows(3).for_each(|three| draft.part(Shape::Outer, three.iter().map(xy)))
            }
            Patch::TriangleFan(_) => {
                points[1..].windows(2).for_each(|two| draft.part(Shape::Outer, [&points[0], &two[0], &two[1]].map(xy)));
            }
            Patch::InnerRing(_) | Patch::Ring(_) if in_polygon => draft.part(Shape::Hole, points.iter().map(xy)),
            _ => draft.part(Shape::Outer, points.iter().map(xy)),
        }
        in_polygon = match patch {
            Patch::OuterRing(_) | Patch::FirstRing(_) => true,
            Patch::InnerRing(_) | Patch::Ring(_) => in_polygon,
            Patch::TriangleStrip(_) | Patch::TriangleFan(_) => false,
        };
    }
}
