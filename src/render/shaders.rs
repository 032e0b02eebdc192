//! Puts each shader together from its files, with only the projections in use.

use super::plan::CHANNELS;
use crate::projection::flattening::{Flattening, Shape};

macro_rules! wgsl {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../../shaders/", $name, ".wgsl"))),+) };
}

pub(super) const STAMP: &str = wgsl!("layers/colour", "layers/stamp");

fn segments(is_styled: bool) -> &'static str {
    if is_styled { wgsl!("cut/segment", "cut/styled") } else { wgsl!("cut/segment", "cut/plain") }
}

pub(super) fn cover(is_styled: bool) -> String {
    [segments(is_styled), wgsl!("layers/planes", "layers/cover")].concat()
}

/// What all shaders that project begin with. It changes only with the projections and the number of lobes.
pub(super) fn projecting(flattening: &Flattening) -> String {
    let lobes = &flattening.domain.lobes;
    let southern = lobes.iter().filter(|lobe| !lobe.is_north).count();
    let mut source = format!("const LOBES: u32 = {}u;\nconst SOUTHERN_LOBES: u32 = {southern}u;\n", lobes.len());
    source += wgsl!("formula", "trigonometry", "flatten/shared", "view");
    let (ends, flatten) = match &flattening.shape {
        Shape::Still(end) => (std::slice::from_ref(end), wgsl!("flatten/still")),
        Shape::Morph(ends, _) => (ends.as_slice(), wgsl!("flatten/morph")),
        Shape::Lens(_) => ([].as_slice(), wgsl!("flatten/lens")),
    };
    for (order, end) in ["first", "second"].into_iter().zip(ends) {
        let (name, has_own_pole) = (end.formula.name, end.tilt_and_squeeze.is_some());
        source +=
            &format!("fn {order}_formula(lon: f32, lat: f32, k: vec4f) -> vec2f {{ return {name}(lon, lat, k); }}\n");
        source += &format!("const {}_HAS_OWN_POLE = {has_own_pole};\n", order.to_uppercase());
        for file in end.formula.wgsl {
            if !source.contains(file) {
                source += file;
            }
        }
    }
    source + flatten
}

/// What a tracing shader follows. Each leaves out the others' code, which a software driver would run all the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Traced {
    Lines,
    Areas,
    Rim,
}

pub(super) fn trace(projecting: &str, traced: Traced, is_styled: bool) -> String {
    let (is_rim, closes_fills) = (traced == Traced::Rim, traced == Traced::Areas);
    let source = [segments(is_styled), wgsl!("cut/rim", "cut/trace")].concat();
    format!("{projecting}const IS_RIM = {is_rim};\nconst CLOSES_FILLS = {closes_fills};\n{source}")
}

pub(super) fn markers(projecting: &str, are_symbols: bool) -> String {
    let entry = if are_symbols { wgsl!("layers/markers/symbols") } else { wgsl!("layers/markers/alike") };
    [projecting, wgsl!("layers/markers"), entry].concat()
}

pub(super) fn marker_mask(projecting: &str) -> String {
    [projecting, segments(false), wgsl!("layers/markers", "layers/markers/mask")].concat()
}

/// What is asked of some points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Finding {
    Pixels,
    Counts,
}

pub(super) fn locate(projecting: &str, is_upright: bool, finding: Finding) -> String {
    let entry = if finding == Finding::Pixels { wgsl!("layers/locate/list") } else { wgsl!("layers/locate/count") };
    format!("{projecting}const IS_UPRIGHT = {is_upright};\n{}{entry}", wgsl!("layers/locate"))
}

/// How a page of a raster finds its texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Lookup {
    WholeWorld,
    Affine,
    Grid,
}

pub(super) fn raster(projecting: &str, lookup: Lookup) -> String {
    let function = if lookup == Lookup::Grid { wgsl!("layers/lookup/grid") } else { wgsl!("layers/lookup/affine") };
    format!(
        "{projecting}const IS_WHOLE_WORLD = {};\n{function}{}",
        lookup == Lookup::WholeWorld,
        wgsl!("layers/raster")
    )
}

pub(super) fn present(is_srgb: bool) -> String {
    format!("const IS_SRGB = {is_srgb};\n{}", wgsl!("layers/present"))
}

/// One step of composing a pixel. The nth step's colour is the nth in the shader's uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Paint {
    /// What an earlier pass left.
    Canvas,
    Fill(u32),
    Stroke(u32),
    /// The first of its planes.
    StyledFill(u32),
    StyledStroke(u32),
    /// A texture, and the fill plane that masks it.
    Picture(u32, Option<u32>),
}

pub(super) fn compose(paints: &[Paint]) -> String {
    let [mut bindings, mut start, mut read, mut paint]: [String; 4] = Default::default();
    // When any picture shows, and when the first one does with nothing over it.
    let (mut any_picture, mut only_picture) = (String::from("false"), String::from("false"));
    for (index, &step) in paints.iter().enumerate() {
        let (plane, texel) = match step {
            Paint::Canvas => (None, Some("decoded(canvas[canvas_index(pixel)], compose.encoding & BLUE_FIRST)".into())),
            Paint::Fill(plane) | Paint::Stroke(plane) | Paint::StyledStroke(plane) => (Some(plane), None),
            Paint::StyledFill(first) => (Some(first + CHANNELS - 1), None),
            Paint::Picture(slot, mask) => {
                bindings += &format!("@group(0) @binding({}) var picture_{slot}: texture_2d<f32>;\n", slot + 4);
                (mask, Some(format!("textureLoad(picture_{slot}, pixel, 0)")))
            }
        };
        let fills = match step {
            Paint::Fill(plane) | Paint::Picture(_, Some(plane)) => plane..plane + 1,
            Paint::StyledFill(first) => first..first + CHANNELS,
            _ => 0..0,
        };
        for plane in fills {
            if !read.contains(&format!("read_fill({plane}u")) {
                start += &format!("start_fill({plane}u, x, strip);");
                read += &format!("read_fill({plane}u, pixel);");
            }
        }
        match step {
            Paint::Stroke(plane) => read += &format!("read_stroke({plane}u, pixel);"),
            Paint::StyledStroke(plane) => read += &format!("read_styled_stroke({plane}u, pixel);"),
            _ => {}
        }
        let coverage = plane.map_or("1.0".into(), |plane| format!("coverage[{plane}]"));
        let colour = match step {
            Paint::StyledFill(first) => format!("styled_fill({first}u)"),
            Paint::StyledStroke(plane) => format!("styled_stroke({plane}u)"),
            _ => format!("compose.colours[{index}] * {coverage}"),
        };
        let is_picture = texel.is_some();
        if let Some(texel) = texel {
            paint += &format!("if with_pictures {{ colour = over(colour, {texel} * {colour}); }}\n");
        } else {
            paint += &format!("colour = over(colour, {colour});\n");
        }
        if is_picture && any_picture == "false" {
            only_picture = format!("{coverage} == 1.0");
        } else {
            only_picture += &format!(" && {coverage} == 0.0");
        }
        if is_picture {
            any_picture += &format!(" || {coverage} > 0.0");
        }
    }
    format!(
        "{}{bindings}const HAS_PICTURES = {};
        fn start_strip(x: u32, strip: u32) {{ _ = &planes; {start} }}
        fn read_row(pixel: vec2u) {{ {read} }}
        fn shows_pictures() -> bool {{ return {any_picture}; }}
        fn shows_only_picture() -> bool {{ return {only_picture}; }}
        fn paint(pixel: vec2u, with_pictures: bool) -> vec4f {{
            var colour = compose.background; {paint} return colour;
        }}",
        wgsl!("layers/colour", "layers/planes", "layers/compose"),
        any_picture != "false"
    )
}
