//! ESRI shapefiles: the shapes of the .shp, paired by index with the rows of the .dbf.

use std::io::{BufReader, Cursor, Read};

use shapefile::header::Header;
use shapefile::record::traits::HasXY;
use shapefile::{Patch, PolygonRing, ReadableShape, Shape as Record};

use super::dbf::Dbf;
use super::draft::{Draft, Layer};
use super::input::{self, Input};
use super::{Parsed, rings};
use crate::source::Shape;
use crate::source::table::TableBuilder;
use crate::sphere::Winding;

const HEADER_BYTES: u64 = 100;
const RECORD_HEADER_BYTES: u64 = 8;

pub fn read(mut input: Input) -> Parsed<Layer> {
    let offsets = input.sidecar("shx")?.map(|shx| indexed_offsets(&shx)).transpose()?;
    let code_page = input.sidecar("cpg")?;
    let dbf = input.sidecar("dbf")?.map(|dbf| Dbf::new(dbf, code_page.as_deref())).transpose();
    let dbf = dbf.map_err(|cause| format!("its .dbf file {cause}"))?;
    let (mut draft, offsets) = Shapes::open(&mut input)?.read_all(offsets)?;
    if let Some(dbf) = dbf.as_ref().filter(|dbf| dbf.len() != offsets.len()) {
        let (shapes, rows) = (offsets.len(), dbf.len());
        return Err(format!(
            "it has {shapes} shapes but its .dbf file has {rows} rows; export the files again together"
        ));
    }

    let deleted: Vec<_> = dbf.iter().flat_map(Dbf::deleted_rows).collect();
    draft.damaged.retain(|(row, _)| deleted.binary_search(row).is_err());
    draft.parts.retain(|part| deleted.binary_search(&part.feature).is_err());
    let table = dbf.map_or_else(|| TableBuilder::default().finish(offsets.len()), Dbf::into_table);
    Ok(Layer {
        crs: input.prj()?,
        crs_remedy: format!("supply the missing {} or name their system with --crs", input.sidecar_name("prj")),
        winding: Some(Winding::Clockwise),
        deleted,
        place: Box::new(move |row| format!("record {} at byte {}", row + 1, offsets[row as usize])),
        ..Layer::new("Shapefile", draft, table)
    })
}

/// A count of 16-bit words, as a number of bytes.
fn words_at(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from(u32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?)) * 2)
}

/// Where the records begin, by the .shx. Editors move changed records to the end and leave the stale ones behind.
fn indexed_offsets(shx: &[u8]) -> Parsed<Vec<u64>> {
    let entries = words_at(shx, 24).and_then(|length| shx.get(HEADER_BYTES as usize..length as usize));
    let entries = entries.ok_or("its .shx file is cut short; copy it again or delete it")?;
    Ok(entries.chunks_exact(8).filter_map(|entry| words_at(entry, 0)).collect())
}

/// The .shp file, read once from start to end.
struct Shapes<R> {
    reader: BufReader<R>,
    position: u64,
    /// The length that the header states.
    length: u64,
    buffer: Vec<u8>,
    draft: Draft,
}

impl<R: Read> Shapes<R> {
    fn open(input: R) -> Parsed<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, input);
        let header = Header::read_from(&mut reader);
        let header =
            header.map_err(|_| "it does not begin with a shapefile's header; it is corrupt or in another format")?;
        let length = header.file_length as u64 * 2;
        Ok(Self { reader, position: HEADER_BYTES, length, buffer: Vec::new(), draft: Draft::default() })
    }

    /// Reads the records at `offsets`, or else one after another, and returns them with their offsets.
    fn read_all(mut self, offsets: Option<Vec<u64>>) -> Parsed<(Draft, Vec<u64>)> {
        let Some(offsets) = offsets else {
            let mut offsets = Vec::new();
            while self.position < self.length {
                offsets.push(self.position);
                if !self.read_record(self.position)? {
                    return Err(format!(
                        "record {} overruns the file, and there is no .shx to find the next",
                        offsets.len()
                    ));
                }
            }
            return Ok((self.draft, offsets));
        };
        let mut rows: Vec<_> = (0..offsets.len() as u32).collect();
        rows.sort_by_key(|row| offsets[*row as usize]);
        for row in rows {
            self.draft.records = row;
            if !self.read_record(offsets[row as usize])? {
                self.draft.record(|_| Err("the shape overlaps another or overruns the file".into()))?;
            }
        }
        self.draft.records = offsets.len() as u32;
        if !offsets.is_sorted() {
            self.draft.parts.sort_by_key(|part| part.feature);
        }
        Ok((self.draft, offsets))
    }

    /// Adds the record at `offset`, if it lies in what is left of the file.
    fn read_record(&mut self, offset: u64) -> Parsed<bool> {
        if offset < self.position || offset + RECORD_HEADER_BYTES > self.length {
            return Ok(false);
        }
        self.fill(offset - self.position + RECORD_HEADER_BYTES)?;
        let size = words_at(&self.buffer, self.buffer.len() - 4).filter(|size| self.position + size <= self.length);
        let Some(size) = size else { return Ok(false) };
        self.fill(size)?;
        self.draft.record(|draft| add_record(draft, &self.buffer)).map(|()| true)
    }

    fn fill(&mut self, length: u64) -> Parsed<()> {
        self.buffer.clear();
        let is_whole = input::append(&mut self.reader, length, &mut self.buffer)?;
        self.position += self.buffer.len() as u64;
        let Self { position, length, draft, .. } = self;
        let cut = || {
            format!("it is cut short in record {}, at {position} of {length} bytes; copy it again", draft.records + 1)
        };
        is_whole.then_some(()).ok_or_else(cut)
    }
}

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

fn add_record(draft: &mut Draft, content: &[u8]) -> Parsed<()> {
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
