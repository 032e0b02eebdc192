//! GPX 1.0 and 1.1. Waypoints, routes and tracks are read together unless a layer is chosen.

use std::sync::Arc;

use super::angle::{self, Axis};
use super::draft::{Draft, Layer};
use super::input::Input;
use super::reader::{Chunk, Reader, Scan, Schema, Take};
use super::xml::{self, Document, Element};
use super::xml_pieces::{Piece, Pieces};
use super::{Options, Parsed, choose_layer, text};
use crate::source::Shape;
use crate::source::{TableBuilder, Value};

/// The layers, by GDAL's names, and the element of each one's records.
const LAYERS: [(&str, &str); 5] =
    [("waypoints", "wpt"), ("routes", "rte"), ("tracks", "trk"), ("route_points", "rtept"), ("track_points", "trkpt")];

pub struct Gpx {
    input: Input,
    /// The elements that are records.
    wanted: Vec<&'static str>,
}

impl Gpx {
    pub fn open(input: Input, options: &Options) -> Parsed<Self> {
        let wanted =
            if options.layer.is_some() { &LAYERS[choose_layer(&layers(), options)?..][..1] } else { &LAYERS[..3] };
        Ok(Self { input, wanted: wanted.iter().map(|(_, element)| *element).collect() })
    }
}

impl Reader for Gpx {
    fn schema(&self) -> Schema {
        Schema::Open
    }

    fn scan(&self, _: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let mut pieces = Pieces::new(&self.input, &self.wanted, None, scan);
        loop {
            let piece = pieces.take()?;
            take(read(&piece, &self.wanted)?)?;
            if piece.is_last {
                return Ok(());
            }
        }
    }
}

fn layers() -> Vec<String> {
    LAYERS.map(|(name, _)| name.to_owned()).into()
}

fn read(piece: &Piece, wanted: &[&str]) -> Parsed<Layer> {
    let source = xml::decode(&piece.bytes);
    let document = Document::parse(&source, piece.line)?;
    let root = document.root()?;
    if root.name() != "gpx" {
        return Err(format!("it is not GPX: it begins with <{}>", root.name()));
    }
    let (mut draft, mut table, mut lines) = (Draft::default(), TableBuilder::default(), Vec::new());
    for record in root.outermost(|element| wanted.contains(&element.name())) {
        lines.push(record.line());
        add_attributes(&mut table, draft.records, record);
        draft.record(|draft| match record.name() {
            "rte" => add_line(draft, record, "rtept"),
            "trk" => record.children().try_for_each(|segment| add_line(draft, segment, "trkpt")),
            _ => position(record).map(|point| draft.part(Shape::Points, [point])),
        })?;
    }
    let table = table.finish(lines.len());
    let place = Arc::new(move |row| format!("line {}", lines[row as usize]));
    Ok(Layer { layers: layers(), place, ..Layer::new("GPX", draft, table) })
}

/// A record's simple elements and those of its extensions, such as a heart rate.
fn add_attributes(table: &mut TableBuilder, row: u32, record: Element) {
    let extensions = record.child("extensions").into_iter().flat_map(Element::all);
    for field in record.children().chain(extensions).filter(|field| field.is_leaf() && !field.text().is_empty()) {
        let is_text = matches!(field.name(), "name" | "cmt" | "desc" | "src" | "sym" | "type");
        let number = if is_text { None } else { text::number(field.text()) };
        table.set_default(field.name(), row, number.unwrap_or(Value::Text(field.text())));
    }
}

fn add_line(draft: &mut Draft, parent: Element, point_name: &str) -> Parsed<()> {
    let start = draft.coordinates.len();
    for point in parent.children().filter(|child| child.name() == point_name) {
        draft
            .coordinates
            .push(position(point).map_err(|cause| format!("its point on line {}: {cause}", point.line()))?);
    }
    draft.end_part(Shape::Line, start);
    Ok(())
}

fn position(point: Element) -> Parsed<[f64; 2]> {
    let ordinate = |name, axis| {
        let value = point.attribute(name).ok_or_else(|| format!("<{}> has no `{name}`", point.name()))?;
        angle::degrees(value.trim(), axis)
    };
    Ok([ordinate("lon", Axis::Longitude)?, ordinate("lat", Axis::Latitude)?])
}
