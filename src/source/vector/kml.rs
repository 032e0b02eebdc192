//! KML placemarks. All are read unless a folder is chosen as the layer.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::draft::{Draft, Layer};
use super::input::{self, Input};
use super::xml::{self, Document, Element};
use super::{Options, Parsed, choose_layer, text};
use crate::source::Shape;
use crate::source::table::{TableBuilder, Value};
use crate::sphere::Winding;

pub fn read(input: Input, options: &Options) -> Parsed<Layer> {
    let mut placemarks = Placemarks::default();
    // A KMZ may keep its layers in further files, which its first one links to.
    let mut files = VecDeque::from([(String::new(), input.bytes()?)]);
    let (mut followed, mut elsewhere) = (FxHashSet::default(), None);
    while let Some((file, bytes)) = files.pop_front() {
        let within = |cause| if file.is_empty() { cause } else { format!("{file}: {cause}") };
        let source = xml::decode(&bytes);
        let document = Document::parse(&source).map_err(within)?;
        let root = document.root().map_err(within)?;
        placemarks.add_document(root, &file, options).map_err(within)?;
        for link in root.outermost(|element| matches!(element.name(), "NetworkLink" | "GroundOverlay")) {
            let (line, name) = (link.line(), link.name());
            elsewhere.get_or_insert_with(|| {
                format!("line {line}: it has no placemarks, only a <{name}>; open the file that this points to")
            });
            let href = link.all().find(|element| element.name() == "href").map_or("", Element::text);
            if input::extension(href.as_ref()) == "kml" && followed.insert(href.trim_start_matches("./").to_owned()) {
                files.extend(
                    input.linked(href).map(|file| file?.bytes()).transpose()?.map(|bytes| (href.to_owned(), bytes)),
                );
            }
        }
    }

    let Placemarks { draft, table, lines, files, mut folders } = placemarks;
    let mut seen = FxHashSet::default();
    folders.retain(|name| seen.insert(name.clone()));
    if options.layer.is_some() {
        choose_layer(&folders, options)?;
    }
    if let Some(cause) = elsewhere.filter(|_| lines.is_empty()) {
        return Err(cause);
    }
    let table = table.finish(lines.len());
    let place = Arc::new(move |row| match files[files.partition_point(|(first, _)| *first <= row) - 1].1.as_str() {
        "" => format!("the placemark on line {}", lines[row as usize]),
        file => format!("the placemark on line {} of {file}", lines[row as usize]),
    });
    Ok(Layer { layers: folders, place, winding: Some(Winding::Anticlockwise), ..Layer::new("KML", draft, table) })
}

#[derive(Default)]
struct Placemarks {
    draft: Draft,
    table: TableBuilder,
    lines: Vec<u32>,
    /// The first row and the name of each document.
    files: Vec<(u32, String)>,
    folders: Vec<String>,
}

impl Placemarks {
    fn add_document(&mut self, root: Element, file: &str, options: &Options) -> Parsed<()> {
        if !matches!(root.name(), "kml" | "Document" | "Folder") {
            return Err(format!("it is not KML: it begins with <{}>", root.name()));
        }
        self.files.push((self.draft.records, file.to_owned()));
        self.folders.extend(root.all().filter_map(folder_name).map(str::to_owned));
        let is_chosen = |element: Element| {
            let wanted = options.layer.as_ref();
            wanted.is_none_or(|wanted| folder_name(element).is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
        };
        let scopes = if is_chosen(root) { vec![root] } else { root.outermost(is_chosen).collect() };
        let is_string = |field: &Element| {
            field.name() == "SimpleField" && field.attribute("type").is_some_and(|kind| kind == "string")
        };
        let text_fields =
            root.all().filter(is_string).filter_map(|field| Some(field.attribute("name")?.into_owned())).collect();
        for placemark in scopes.iter().flat_map(|scope| scope.outermost(|element| element.name() == "Placemark")) {
            self.lines.push(placemark.line());
            add_attributes(&mut self.table, self.draft.records, placemark, &text_fields);
            self.draft.record(|draft| add_geometries(draft, placemark))?;
        }
        Ok(())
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
