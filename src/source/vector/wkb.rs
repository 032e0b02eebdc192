//! Well-known binary, in its ISO and PostGIS dialects.

use super::draft::Draft;
use super::geometry::Kind;
use super::{Parsed, limits};
use crate::source::Shape;

const POSTGIS_Z: u32 = 1 << 31;
const POSTGIS_M: u32 = 1 << 30;
const POSTGIS_SRID: u32 = 1 << 29;
const CUT_SHORT: &str = "the geometry is cut short";

/// Adds one geometry, and returns the EPSG code that PostGIS wrote in it, if any.
pub fn add(draft: &mut Draft, bytes: &[u8]) -> Parsed<Option<u32>> {
    let mut reader = Reader { bytes, is_big_endian: false, srid: None };
    reader.add_geometry(draft, 0)?;
    Ok(reader.srid)
}

struct Reader<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
    srid: Option<u32>,
}

impl Reader<'_> {
    fn add_geometry(&mut self, draft: &mut Draft, depth: usize) -> Parsed<()> {
        if depth > limits::GEOMETRY_NESTING {
            return Err(limits::nested_too_deep());
        }
        self.is_big_endian = match self.bytes.split_off_first().ok_or(CUT_SHORT)? {
            order @ (0 | 1) => *order == 0,
            _ => return Err("the geometry is not well-known binary".into()),
        };
        let word = self.word()?;
        if word & POSTGIS_SRID != 0 {
            self.srid = Some(self.word()?);
        }
        let code = word & !(POSTGIS_Z | POSTGIS_M | POSTGIS_SRID);
        let (kind, extra_ordinates) = match code / 1000 {
            0 => (Kind::from_code(code)?, (word & (POSTGIS_Z | POSTGIS_M)).count_ones()),
            thousands @ 1..=3 => (Kind::from_code(code % 1000)?, thousands.div_ceil(2)),
            _ => return Err(format!("{code} is not a type of geometry")),
        };
        let stride = 8 * (2 + extra_ordinates as usize);

        let first = draft.parts.len();
        let count = if kind == Kind::Point { 1 } else { self.word()? };
        if kind.is_simple() {
            self.add_positions(draft, count, stride)?;
        } else if kind == Kind::Polygon {
            (0..count).try_for_each(|_| self.word().and_then(|count| self.add_positions(draft, count, stride)))?;
        } else {
            (0..count).try_for_each(|_| self.add_geometry(draft, depth + 1))?;
        }
        kind.finish(draft, first)
    }

    fn add_positions(&mut self, draft: &mut Draft, count: u32, stride: usize) -> Parsed<()> {
        let bytes = self.bytes.split_off(..(count as usize).saturating_mul(stride)).ok_or(CUT_SHORT)?;
        let number = |bytes| if self.is_big_endian { f64::from_be_bytes(bytes) } else { f64::from_le_bytes(bytes) };
        let positions = bytes.chunks_exact(stride).map(|position| position.as_chunks().0);
        draft.part(Shape::Line, positions.map(|ordinates| [number(ordinates[0]), number(ordinates[1])]));
        Ok(())
    }

    fn word(&mut self) -> Parsed<u32> {
        let (bytes, rest) = self.bytes.split_first_chunk().ok_or(CUT_SHORT)?;
        self.bytes = rest;
        Ok(if self.is_big_endian { u32::from_be_bytes(*bytes) } else { u32::from_le_bytes(*bytes) })
    }
}
