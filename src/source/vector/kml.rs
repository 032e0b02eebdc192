//! KML placemarks. All are read unless a folder is chosen as the layer.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::draft::{Draft, Layer};
use super::input::{self, Input};
use super::reader::{Chunk, Reader, Scan, Schema, Take};
use super::xml::{self, Document, Element};
use super::xml_pieces::{Piece, Pieces};
use super::{Options, Parsed, choose_layer, text};
use crate::source::Shape;
use crate::source::{TableBuilder, Value};
use crate::sphere::Winding;

pub struct Kml {
    pub input: Input,
    pub options: Options,
}

impl Reader for Kml {
    fn schema(&self) -> Schema {
        Schema::Open
    }

    fn scan(&self, _: &Chunk, scan: Scan, take: &mut Take) -> Parsed<()> {
        let (mut batch, mut seen, mut has_handed_over) = (Placemarks::default(), Seen::default(), false);
        // A KMZ may keep its layers in further files, which its first one links to.
        let (mut links, mut next) = (VecDeque::new(), Some((String::new(), self.input.clone())));
        while let Some((file, input)) = next {
            let within = |cause| if file.is_empty() { cause } else { format!("{file}: {cause}") };
            let mut pieces = Pieces::new(&input, &["Placemark"], self.options.layer.as_ref().map(|_| "Folder"), scan);
            seen.text_fields.clear();
            loop {
                let piece = pieces.take().map_err(within)?;
                links.extend(batch.add_piece(&piece, &file, &mut seen, &self.options).map_err(within)?);
                if batch.draft.records > 0 && scan.is_full(batch.draft.records, batch.bytes) {
                    take(std::mem::take(&mut batch).into_layer(&seen))?;
                    has_handed_over = true;
                }
                if piece.is_last {
                    break;
                }
            }
            let mut linked = std::iter::from_fn(|| links.pop_front());
            next = linked.find_map(|href| Some(self.input.linked(&href)?.map(|input| (href, input)))).transpose()?;
        }
        if self.options.layer.is_some() {
            choose_layer(&seen.folders, &self.options)?;
        }
        match seen.elsewhere.take() {
            Some(cause) if !has_handed_over && batch.draft.records == 0 => Err(cause),
            _ => take(batch.into_layer(&seen)),
        }
    }
}

/// What the documents so far have said beside their placemarks.
#[derive(Default)]
struct Seen {
    folders: Vec<String>,
    folder_set: FxHashSet<String>,
    /// The fields that the present file's schemas declare as text.
    text_fields: FxHashSet<String>,
    followed: FxHashSet<String>,
    /// What to say if there turn out to be only links.
    elsewhere: Option<String>,
}

impl Seen {
    /// Notes a document's folders and schemas, and gives its links to other KML files that are new.
    fn note(&mut self, root: Element) -> Vec<String> {
        let folders = root.all().filter_map(folder_name).filter(|name| self.folder_set.insert((*name).to_owned()));
        self.folders.extend(folders.map(str::to_owned));
        let is_string = |field: &Element| {
            field.name() == "SimpleField" && field.attribute("type").is_some_and(|kind| kind == "string")
        };
        self.text_fields
            .extend(root.all().filter(is_string).filter_map(|field| Some(field.attribute("name")?.into_owned())));
        let mut links = Vec::new();
        for link in root.outermost(|element| matches!(element.name(), "NetworkLink" | "GroundOverlay")) {
            let (line, name) = (link.line(), link.name());
            self.elsewhere.get_or_insert_with(|| {
                format!("line {line}: it has no placemarks, only a <{name}>; open the file that this points to")
            });
            let href = link.all().find(|element| element.name() == "href").map_or("", Element::text);
            if input::extension(href.as_ref()) == "kml"
                && self.followed.insert(href.trim_start_matches("./").to_owned())
            {
                links.push(href.to_owned());
            }
        }
        links
    }
}

#[derive(Default)]
struct Placemarks {
    draft: Draft,
    table: TableBuilder,
    lines: Vec<u32>,
    /// The first row and the name of each document.
    files: Vec<(u32, String)>,
    /// The size of those documents.
    bytes: u64,
}

impl Placemarks {
    /// Adds a document's placemarks, and gives the links to follow.
    fn add_piece(&mut self, piece: &Piece, file: &str, seen: &mut Seen, options: &Options) -> Parsed<Vec<String>> {
        let source = xml::decode(&piece.bytes);
        let document = Document::parse(&source, piece.line)?;
        let root = document.root()?;
        if !matches!(root.name(), "kml" | "Document" | "Folder") {
            return Err(format!("it is not KML: it begins with <{}>", root.name()));
        }
        self.files.push((self.draft.records, file.to_owned()));
        self.bytes += piece.bytes.len() as u64;
        let links = seen.note(root);
        let is_chosen = |element: Element| {
            let wanted = options.layer.as_ref();
            wanted.is_none_or(|wanted| folder_name(element).is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
        };
        let scopes = if is_chosen(root) { vec![root] } else { root.outermost(is_chosen).collect() };
        for placemark in scopes.iter().flat_map(|scope| scope.outermost(|element| element.name() == "Placemark")) {
            self.lines.push(placemark.line());
            add_attributes(&mut self.table, self.draft.records, placemark, &seen.text_fields);
            self.draft.record(|draft| add_geometries(draft, placemark))?;
        }
        Ok(links)
    }

    fn into_layer(self, seen: &Seen) -> Layer {
        let Self { draft, table, lines, files, .. } = self;
        let layer = Layer::new("KML", draft, table.finish(lines.len()));
        let place =
            Arc::new(move |row| match files[files.partition_point(|(first, _)| *first <= row) - 1].1.as_str() {
                "" => format!("the placemark on line {}", lines[row as usize]),
                file => format!("the placemark on line {} of {file}", lines[row as usize]),
            });
        Layer { layers: seen.folders.clone(), place, winding: Some(Winding::Anticlockwise), ..layer }
    }
}

fn folder_name(element: Element<'_>) -> Option<&str> {
    let folder = Some(element).filter(|element| matches!(element.name(), "Folder" | "Document"))?;
    folder.child("name").map(Element::text).filter(|name| !name.is_empty())
}

fn add_attributes(table: &mut TableBuilder, row: u32, placemark: Element, text_fields: &FxHashSet<String>) {
    for child in placemark.children() {
        let mut set_text = |name, field: Element| table.column(name).set(row, attribute(field.text(), true));
        match child.name() {
            name @ ("name" | "description" | "address") => set_text(name, child),
            "TimeStamp" => child.child("when").into_iter().for_each(|when| set_text("timestamp", when)),
            "TimeSpan" => child.children().for_each(|end| set_text(end.name(), end)),
            "ExtendedData" => {
                for field in child.outermost(|element| matches!(element.name(), "Data" | "SimpleData")) {
                    let Some(name) = field.attribute("name") else { continue };
                    let value = field.child("value").unwrap_or(field).text();
                    table.column(&name).set(row, attribute(value, text_fields.contains(name.as_ref())));
                }
            }
            _ => {}
        }
    }
}

fn attribute(value: &str, is_text: bool) -> Value<'_> {
    match value {
        "" => Value::Null,
        _ if is_text => Value::Text(value),
        _ => text::number(value).unwrap_or(Value::Text(value)),
    }
}

fn add_geometries(draft: &mut Draft, placemark: Element) -> Parsed<()> {
    let is_geometry = |element: Element| {
        matches!(element.name(), "Point" | "LineString" | "LinearRing" | "Polygon" | "Track" | "Location")
    };
    for geometry in placemark.outermost(is_geometry) {
        let (first, start) = (draft.parts.len(), draft.coordinates.len());
        match geometry.name() {
            "Point" => add_coordinates(draft, Shape::Points, geometry)?,
            "Polygon" => {
                for side in ["outerBoundaryIs", "innerBoundaryIs"] {
                    let mut rings =
                        geometry.children().filter(|child| child.name() == side).flat_map(Element::children);
                    rings.try_for_each(|ring| add_coordinates(draft, Shape::Line, ring))?;
                }
                draft.end_polygon(first);
            }
            "Track" => {
                // An empty <coord> marks a moment with no fix.
                for coord in geometry.children().filter(|child| child.name() == "coord" && !child.text().is_empty()) {
                    draft.coordinates.push(position(coord.text().split_whitespace(), coord.text())?);
                }
                draft.end_part(Shape::Line, start);
            }
            "Location" => {
                let ordinates =
                    ["longitude", "latitude"].into_iter().filter_map(|name| Some(geometry.child(name)?.text()));
                draft.part(Shape::Points, [position(ordinates, "<Location>")?]);
            }
            _ => add_coordinates(draft, Shape::Line, geometry)?,
        }
    }
    Ok(())
}

/// Tuples are parted by space and their numbers by commas, round which people put spaces too.
fn add_coordinates(draft: &mut Draft, shape: Shape, geometry: Element) -> Parsed<()> {
    let start = draft.coordinates.len();
    let mut rest = geometry.child("coordinates").map_or("", Element::text);
    while !rest.is_empty() {
        let bytes = rest.as_bytes();
        let ends_tuple = |at: &usize| {
            let follows_number = bytes[*at].is_ascii_whitespace() && !matches!(bytes[at - 1], b',' | ..=b' ');
            follows_number && !bytes[*at..].trim_ascii_start().starts_with(b",")
        };
        let (tuple, after) = rest.split_at((1..bytes.len()).find(ends_tuple).unwrap_or(bytes.len()));
        draft.coordinates.push(position(tuple.split(','), tuple)?);
        rest = after.trim_ascii_start();
    }
    draft.end_part(shape, start);
    Ok(())
}

fn position<'a>(mut ordinates: impl Iterator<Item = &'a str>, tuple: &str) -> Parsed<[f64; 2]> {
    let mut number = || ordinates.next()?.trim_ascii().parse().ok();
    let position = number().and_then(|lon| Some([lon, number()?])).filter(|_| ordinates.nth(1).is_none());
    position.ok_or_else(|| format!("`{}` is not a longitude, a latitude and perhaps a height", text::excerpt(tuple)))
}
