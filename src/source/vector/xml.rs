//! An XML document as a flat list of elements. Nothing recurses and no entity is expanded, so depth and
//! self-reference cost nothing; names are compared without their prefixes, which real files often leave undeclared.

use std::borrow::Cow;

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesStart, Event};

use super::{Parsed, text};

/// Decodes a document by its byte order mark, its declaration or its content, in that order.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match Reader::from_reader(bytes).read_event() {
        // Editors save as UTF-8 and leave the declaration as it was, so it counts only for other bytes.
        Ok(Event::Decl(declaration)) if str::from_utf8(bytes).is_err() => {
            let declared = declaration.encoder().filter(|encoding| encoding.output_encoding() != encoding_rs::UTF_8);
            declared.map_or_else(|| text::decode(bytes), |encoding| encoding.decode(bytes).0)
        }
        _ => text::decode(bytes),
    }
}

pub struct Document<'a> {
    nodes: Vec<Node<'a>>,
}

struct Node<'a> {
    name: &'a str,
    attributes: &'a str,
    text: Cow<'a, str>,
    line: u32,
    /// The number of elements within this one.
    descendants: u32,
}

impl<'a> Document<'a> {
    /// Reads a document that begins on `line`.
    pub fn parse(source: &'a str, line: u32) -> Parsed<Self> {
        let source = source.trim_start_matches('\u{FEFF}');
        let mut reader = Reader::from_str(source);
        reader.config_mut().allow_dangling_amp = true;
        let (mut nodes, mut open) = (Vec::<Node>::new(), Vec::new());
        let mut counted = (0, line);
        let mut line_at = |offset: u64| {
            let offset = (offset as usize).clamp(counted.0, source.len());
            let passed = source.as_bytes()[counted.0..offset].iter().filter(|byte| **byte == b'\n').count();
            counted = (offset, counted.1.saturating_add(passed as u32));
            counted.1
        };
        loop {
            let start = reader.buffer_position();
            let event = reader.read_event();
            let event =
                event.map_err(|error| format!("line {}: invalid XML: {error}", line_at(reader.error_position())))?;
            let text = match event {
                Event::Start(ref tag) | Event::Empty(ref tag) => {
                    if matches!(event, Event::Start(_)) {
                        open.push(nodes.len());
                    }
                    let node = Node::new(tag, source, start as usize, line_at(start));
                    nodes.push(node.ok_or_else(|| format!("line {}: invalid XML", line_at(start)))?);
                    continue;
                }
                Event::End(_) => {
                    if let Some(index) = open.pop() {
                        nodes[index].descendants = (nodes.len() - index - 1) as u32;
                    }
                    continue;
                }
                Event::Text(text) => text.into_inner(),
                Event::CData(text) => text.into_inner(),
                Event::GeneralRef(name) => match (name.resolve_char_ref(), resolve_xml_entity(&name)) {
                    (Ok(Some(letter)), _) => letter.to_string().into(),
                    (_, Some(text)) => text.into(),
                    _ => format!("&{};", &*name).into(),
                },
                Event::Eof => break,
                _ => continue,
            };
            // Only the text of elements without children is ever asked for.
            if let Some(node) =
                nodes.len().checked_sub(1).filter(|last| open.last() == Some(last)).map(|last| &mut nodes[last])
            {
                node.text += text;
            }
        }
        match (open.last().map(|index| &nodes[*index]), nodes.is_empty()) {
            (Some(Node { name, line, .. }), _) => {
                Err(format!("line {line}: <{name}> is never closed, so the file is cut short; copy it again"))
            }
            (None, true) => Err("it is not XML".into()),
            (None, false) => Ok(Self { nodes }),
        }
    }

    /// The first element at the top level.
    pub fn root(&self) -> Parsed<Element<'_>> {
        match self.nodes.get(self.nodes[0].descendants as usize + 1) {
            Some(second) => Err(format!("line {}: a second document begins; keep one in each file", second.line)),
            None => Ok(Element(&self.nodes)),
        }
    }
}

impl<'a> Node<'a> {
    /// The element whose `<` is at `start`. Its words are cut from `source`, which outlives the event.
    fn new(tag: &BytesStart, source: &'a str, start: usize, line: u32) -> Option<Self> {
        let (name, attributes) =
            source.get(start + 1..start + 1 + tag.len())?.split_at_checked(tag.name().as_ref().len())?;
        let name = name.rsplit_once(':').map_or(name, |(_, local)| local);
        Some(Self { name, attributes, text: Cow::Borrowed(""), line, descendants: 0 })
    }
}

/// An element, followed by all those within it.
#[derive(Clone, Copy)]
pub struct Element<'a>(&'a [Node<'a>]);

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        self.0[0].name
    }

    pub fn line(self) -> u32 {
        self.0[0].line
    }

    /// The text of an element that has no children.
    pub fn text(self) -> &'a str {
        self.0[0].text.trim()
    }

    pub fn is_leaf(self) -> bool {
        self.0.len() == 1
    }

    pub fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        let mut attributes = Attributes::new(self.0[0].attributes, 0);
        let found =
            attributes.with_checks(false).map_while(Result::ok).find(|attribute| attribute.key.as_ref() == name)?;
        Some(found.normalized_value(quick_xml::XmlVersion::Implicit1_0).unwrap_or(found.value))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.outermost(|_| true)
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.name() == name)
    }

    /// The elements at any depth within this one that are `wanted`, without looking inside those.
    pub fn outermost(self, wanted: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let mut next = 1;
        std::iter::from_fn(move || {
            let found =
                (next..self.0.len()).map(|index| (index, self.at(index))).find(|(_, element)| wanted(*element))?;
            next = found.0 + found.1.0.len();
            Some(found.1)
        })
    }

    /// This element and all those within it.
    pub fn all(self) -> impl Iterator<Item = Self> {
        (0..self.0.len()).map(move |index| self.at(index))
    }

    fn at(self, index: usize) -> Self {
        Self(&self.0[index..=index + self.0[index].descendants as usize])
    }
}
