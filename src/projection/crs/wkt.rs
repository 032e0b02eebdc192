//! Coordinate systems written as WKT 1, WKT 2 or Esri's dialect.

use glam::DVec2;
use proj4wkt::builder::Node;
use proj4wkt::parser::{self, Attribute, Processor};
use proj4wkt::{Builder, Formatter};

use super::{Crs, drawn, registry, term, without};

/// Real definitions have under 100 brackets. The parser recurses, so their number bounds its stack.
const MOST_BRACKETS: usize = 256;

pub(super) fn parse(text: &str) -> Result<Crs, String> {
    if text.matches(['[', '(']).count() > MOST_BRACKETS {
        return Err(format!("the WKT has more than {MOST_BRACKETS} nodes"));
    }
    let bound_shift = bound_shift(text);
    let text = horizontal_part(text);
    let invalid =
        |cause| format!("the coordinate system's WKT is not understood ({cause}); name the system with --crs");
    let outline = parser::parse(text, &Outliner).map_err(invalid)?;
    if let Some(known) = outline.code.as_deref().and_then(|code| Crs::from_code(code).ok()) {
        return Ok(known);
    }

    let mut root = Builder::new().parse(text).map_err(invalid)?;
    let drawn = drawn::take_from_wkt(&mut root);
    let (geographic, method, extension) = match &root {
        Node::GEOGCRS(system) => (system, "", None),
        Node::PROJCRS(system) => (&system.geogcs, system.projection.method.name, system.proj4_extension),
        Node::COMPOUNDCRS(_) => return parse(first_member(text)),
        _ => return Err(format!("`{}` is not a geographic or projected system; name one with --crs", outline.name)),
    };
    // GDAL adds a PROJ string where WKT 1 cannot say all, as for Web Mercator's sphere, or has no name for the method.
    let says_more = |extension: &&str| method == "custom_proj4" || term(extension, "nadgrids") == Some("@null");
    if let Some(extension) = extension.filter(says_more) {
        return Crs::from_proj_string(extension);
    }
    let mut definition = Vec::new();
    let unsupported = |_| format!("the projection `{method}` is not supported; reproject the file first");
    Formatter::new(&mut definition).format(&root).map_err(unsupported)?;
    let definition = without(&String::from_utf8_lossy(&definition), &["towgs84"]);
    let definition = drawn.map_or(definition.clone(), |terms| format!("{terms} {}", without(&definition, &["proj"])));
    let degrees_per_unit = geographic.unit.as_ref().map_or(1.0, |unit| unit.factor.to_degrees());
    let name = if ["unknown", "unnamed", ""].contains(&outline.name) { &definition } else { outline.name };
    let build = |shift: &str| Crs::new(name, &definition, shift, degrees_per_unit);

    let datum = &geographic.datum;
    // The commonest .prj of all is answered without unpacking the registry.
    if ["D_WGS_1984", "WGS_1984"].contains(&datum.name) && build("")?.is_wgs84() {
        return Ok(Crs::wgs84());
    }
    if !datum.to_wgs84.is_empty() {
        return build(&datum.to_wgs84.join(","));
    }
    if let Some(shift) = bound_shift {
        return build(&shift);
    }
    let registered = registry::datum_named(datum.name);
    let shift = match registered {
        Some(datum) => datum.shift,
        None if is_earth_centred(&definition) => "",
        None => return Err(unknown_datum(datum.name)),
    };
    // Esri's files carry no code. A registered name counts only if the parameters bear it out.
    for entry in registry::systems_named(outline.name).filter(|entry| entry.shift.is_empty() == shift.is_empty()) {
        // WKT 1 cannot say that a projection takes the sphere of equal area, and may omit its axes. Then the name does.
        let is_unsaid = |word: &&str| *word == "+R_A" || word.starts_with("+axis=") && !text.contains("AXIS[");
        let unsaid = entry.definition.split(' ').filter(is_unsaid).collect::<Vec<_>>().join(" ");
        let written = Crs::new(name, &format!("{definition} {unsaid}"), entry.shift, degrees_per_unit);
        if let (Ok(known), Ok(written)) = (Crs::from_code(entry.code), written)
            && agree(&known, &written.on_datum_of(entry))
        {
            return Ok(known);
        }
    }
    build(shift).map(|crs| registered.map_or(crs.clone(), |datum| crs.on_datum_of(datum)))
}

pub(super) fn unknown_datum(name: &str) -> String {
    format!("the datum `{name}` is unknown; give --crs with an EPSG code, or a PROJ string with +towgs84")
}

/// Whether the ellipsoid is a sphere, WGS 84, GRS 80 or Hughes 1980, on which an unregistered datum needs no shift.
pub(super) fn is_earth_centred(definition: &str) -> bool {
    let number = |key| term(definition, key).and_then(|value| value.parse::<f64>().ok());
    let is_sphere = number("R").is_some() || number("a").is_some() && number("a") == number("b");
    is_sphere || number("a").is_some_and(|a| [6_378_137.0, 6_378_273.0].iter().any(|known| (a - known).abs() < 0.5))
}

fn agree(known: &Crs, written: &Crs) -> bool {
    let (origin, step) = known.origin_and_step();
    [DVec2::new(1.0, 2.0), DVec2::new(-3.0, 1.0)].into_iter().map(|offset| origin + offset * step).all(|point| {
        known.to_degrees(point).zip(written.to_degrees(point)).is_some_and(|(a, b)| a.abs_diff_eq(b, 1e-6))
    })
}

/// The text without what wraps or follows the system itself: WKT 2's `BOUNDCRS`, or Esri's trailing `VERTCS`.
fn horizontal_part(text: &str) -> &str {
    match text.find("SOURCECRS") {
        Some(start) if text.starts_with("BOUNDCRS") => {
            first_node(text[start..].split_once('[').map_or("", |(_, source)| source.trim_start()))
        }
        _ => first_node(text),
    }
}

/// The Helmert shift to WGS 84 of a `BOUNDCRS`, as a `+towgs84` value.
fn bound_shift(text: &str) -> Option<String> {
    let (systems, shift) = text.split_once("ABRIDGEDTRANSFORMATION")?;
    systems.split_once("TARGETCRS")?.1.contains("\"WGS 84\"").then_some(())?;
    let term = |name: &str| {
        let (_, after) = shift.split_once(&format!("\"{name}\","))?;
        after.split([',', ']']).next()?.trim().parse::<f64>().ok()
    };
    let [x, y, z] = ["X", "Y", "Z"].map(|axis| term(&format!("{axis}-axis translation")));
    let sign = if shift.contains("Coordinate Frame") { -1.0 } else { 1.0 };
    let [rx, ry, rz] = ["X", "Y", "Z"].map(|axis| sign * term(&format!("{axis}-axis rotation")).unwrap_or(0.0));
    // Here the scale is a ratio, not parts per million.
    let scale = term("Scale difference").map_or(0.0, |ratio| (ratio - 1.0) * 1e6);
    Some(format!("{},{},{},{rx},{ry},{rz},{scale}", x?, y?, z?))
}

/// The node after a compound system's quoted name.
fn first_member(text: &str) -> &str {
    text.split_once("\",").map_or("", |(_, members)| members.trim_start())
}

fn first_node(text: &str) -> &str {
    let (mut depth, mut quoted) = (0, false);
    for (index, character) in text.char_indices() {
        match character {
            '"' => quoted = !quoted,
            '[' if !quoted => depth += 1,
            ']' if !quoted && depth == 1 => return &text[..=index],
            ']' if !quoted => depth -= 1,
            _ => {}
        }
    }
    text
}

/// A node's name and authority code, which proj4wkt's model drops for projected systems.
#[derive(Default)]
struct Outline<'a> {
    name: &'a str,
    code: Option<String>,
}

struct Outliner;

impl<'a> Processor<'a> for Outliner {
    type Err = std::io::Error;
    type Output = Outline<'a>;

    fn process<I>(&self, _key: &'a str, _depth: usize, attributes: I) -> Result<Outline<'a>, Self::Err>
    where
        I: Iterator<Item = Attribute<'a, Outline<'a>>>,
    {
        let mut outline = Outline::default();
        for (index, attribute) in attributes.enumerate() {
            match (index, attribute) {
                (0, Attribute::Quoted(name)) => outline.name = name,
                (1, Attribute::Quoted(number) | Attribute::Number(number)) => {
                    outline.code = Some(format!("{}:{number}", outline.name.to_ascii_uppercase()));
                }
                (_, Attribute::Keyword("AUTHORITY" | "ID", identifier)) => outline.code = identifier.code,
                _ => {}
            }
        }
        Ok(outline)
    }
}
