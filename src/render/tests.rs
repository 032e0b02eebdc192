//! Checks that need the renderer's insides: its shaders, their layouts, and its blocks.

use std::mem::offset_of;

use glam::UVec2;

use super::compose::ComposeUniform;
use super::cover::{CoverUniform, Layout};
use super::locate::LocateUniform;
use super::looks::Look;
use super::markers::MarkerUniform;
use super::present::PresentUniform;
use super::raster::PageUniform;
use super::shaders::{self, Finding, Lookup, Paint, Traced};
use super::sheet::Segment;
use super::stage::{EndUniform, ViewUniform};
use super::stamp::StampUniform;
use super::trace::{CROSSING_BYTES, Job, SEGMENT_BYTES};
use super::translation_tests::validated;
use crate::analysis::trend::device as trend;
use crate::mesh::Vertex;
use crate::projection::CATALOGUE;
use crate::{AdapterChoice, Center, Gpu, Map, Projection, Renderer, Scene, View};

const SIZE: UVec2 = UVec2::new(400, 300);

fn view(projection: &Projection, zoom: f64) -> View {
    View::zoomed(projection, Center::new(20.0, 10.0), zoom, SIZE, 0.0)
}

fn projecting(view: &View) -> String {
    shaders::projecting(&view.mapping().for_shaders(SIZE, 2.0).0.flattening)
}

fn shaders_of(view: &View) -> Vec<String> {
    let projecting = projecting(view);
    let variants = [false, true].map(|is_styled| {
        let traces =
            [Traced::Lines, Traced::Areas, Traced::Rim].map(|traced| shaders::trace(&projecting, traced, is_styled));
        traces.into_iter().chain([shaders::markers(&projecting, is_styled)])
    });
    let rasters = [Lookup::WholeWorld, Lookup::Affine, Lookup::Grid].map(|lookup| shaders::raster(&projecting, lookup));
    let locating = [(false, Finding::Pixels), (true, Finding::Counts)];
    let points = locating.map(|(is_upright, finding)| shaders::locate(&projecting, is_upright, finding));
    variants.into_iter().flatten().chain(rasters).chain(points).chain([shaders::marker_mask(&projecting)]).collect()
}

/// Every variant of every shader, put together as the renderer does it.
pub(super) fn assembled_shaders() -> Vec<String> {
    let stills: Vec<_> = CATALOGUE.iter().map(|entry| view(&entry.into(), 1.0)).collect();
    let morphs = stills.iter().zip(stills.iter().cycle().skip(7)).map(|(from, to)| from.morphed(to, 0.5));
    let deep = view(&Projection::default(), 1e5);
    assert!(projecting(&deep).contains("A deep zoom"));
    let ellipsoidal = ["aea", "cea", "eqearth", "laea", "lcc", "merc", "stere", "tmerc"].map(|name| {
        let parallels = if matches!(name, "aea" | "lcc") { "+lat_1=30 +lat_2=60" } else { "" };
        view(&format!("+proj={name} {parallels} +ellps=WGS84").parse().unwrap(), 1.0)
    });
    let views = morphs.chain(stills.clone()).chain(ellipsoidal).chain([deep]);
    let mut sources: Vec<_> = views.flat_map(|view| shaders_of(&view)).collect();
    let paints = [Paint::Canvas, Paint::Fill(0), Paint::Picture(0, Some(0)), Paint::Stroke(1), Paint::Picture(1, None)];
    let paints = [&paints[..], &[Paint::StyledFill(2), Paint::StyledStroke(6)]].concat();
    sources.extend((0..=paints.len()).map(|count| shaders::compose(&paints[..count])));
    sources.extend([false, true].into_iter().flat_map(|flag| [shaders::cover(flag), shaders::present(flag)]));
    sources.push(shaders::STAMP.into());
    sources.extend([false, true].into_iter().flat_map(|flag| [trend::shader(flag, false), trend::shader(flag, true)]));
    sources
}

/// The size of a WGSL struct, and the offset of each member.
fn wgsl_layout(wgsl: &str, name: &str) -> (usize, Vec<(String, usize)>) {
    let (module, _) = validated(wgsl).unwrap();
    let (_, ty) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(name)).unwrap();
    let naga::TypeInner::Struct { members, span } = &ty.inner else { panic!("{name} is not a struct") };
    (*span as usize, members.iter().map(|member| (member.name.clone().unwrap(), member.offset as usize)).collect())
}

macro_rules! assert_layout {
    ($wgsl:expr, $name:literal, $rust:ty: $($field:ident),+) => {
        let offsets = vec![$((stringify!($field).to_owned(), offset_of!($rust, $field))),+];
        assert_eq!(wgsl_layout(&$wgsl, $name), (size_of::<$rust>(), offsets));
    };
}

#[test]
fn rust_structs_match_their_shaders() {
    let projecting = projecting(&view(&Projection::default(), 1.0));
    let [plain, trace] = [false, true].map(|is_styled| shaders::trace(&projecting, Traced::Areas, is_styled));
    assert_layout!(trace, "View", ViewUniform: chart_from_local, origin, origin_sin_cos, size, limits, blend,
        pixels_per_radian, finest_arc, slit_latitude, first, second, lenses, lobes);
    assert_layout!(trace, "End", EndUniform: k, pixels_per_radius, origin_pixel, limits, tilt, squeeze);
    assert_layout!(trace, "Job", Job: fills, strokes, is_sphere, reach, segment_capacity, crossing_capacity,
        keeps_rings, dash_period);
    assert_layout!(trace, "Look", Look: weight, ink, colour, width);
    assert_layout!(trace, "Segment", Segment: ends, weight, paint, width, dashes);
    assert_layout!(shaders::STAMP, "Stamp", StampUniform: window, canvas_stride, encoding, dots);
    assert_layout!(shaders::cover(true), "Block", Layout: size, padded);
    assert_layout!(shaders::cover(true), "Cover", CoverUniform: block, fill_plane, stroke_plane, stroke_width, segments, dash);
    assert_layout!(shaders::compose(&[]), "Compose", ComposeUniform: block, encoding, starts_from_picture,
        background, colours);
    assert_layout!(shaders::markers(&projecting, true), "Marker", MarkerUniform: fill, stroke, radius, stroke_width, words);
    assert_layout!(shaders::locate(&projecting, true, Finding::Counts), "Locate", LocateUniform: bounds,
        sure_latitudes, doubt, count, meridian);
    assert_layout!(shaders::present(false), "Present", PresentUniform: origin, canvas_stride);
    assert_layout!(shaders::raster(&projecting, Lookup::Grid), "Page", PageUniform: local_from_chart, origin_sin_cos,
        offset, per_lon, per_lat, low, high, texels_per_radian);
    assert_layout!(trend::shader(true, true), "Steps", trend::StepsUniform: count, first, total, gap, bias, times);
    assert_eq!(wgsl_layout(&trend::shader(true, true), "Fit").0, trend::FIT_BYTES);

    let members = |name| wgsl_layout(&trace, name).1.into_iter().map(|(name, _)| name).collect::<Vec<_>>().join(" ");
    assert_eq!(members("Lobe"), "sides side_inks meridians shifts");
    assert_eq!(members("Lens"), "centre east north east_east east_north north_north reach padding");
    assert_eq!((members("Vertex").as_str(), offset_of!(Vertex, link)), ("lon lat link", 8));
    let sizes = |name| [&plain, &trace].map(|wgsl| wgsl_layout(wgsl, name).0 as u64);
    assert_eq!(
        ["Vertex", "Segment", "Crossing"].map(sizes),
        [[size_of::<Vertex>() as u64; 2], SEGMENT_BYTES, CROSSING_BYTES]
    );
}

#[test]
fn blocks_leave_no_seam() {
    let gpu = Gpu::new(&AdapterChoice::from_env()).unwrap();
    let mut scene = Scene::of(["builtin:earth", "builtin:countries", "builtin:cities"]).unwrap();
    (scene.style.fill, scene.style.stroke_width) = (Some("#ff800080".parse().unwrap()), Some(3.0));
    scene.layers[1].style.color_by = Some("population".into());
    scene.layers[2].style.label = Some("name".into());
    let drawing = Map::load(&scene).unwrap().drawing();
    let view = View::zoomed(&"moll".parse().unwrap(), Center { lon: 150.0, lat: 30.0, roll: 20.0 }, 1.5, SIZE, 0.0);
    let whole = Renderer::new(&gpu).pixels(&drawing, &view).unwrap();
    let mut in_blocks = Renderer { block_pixels: 1, widest_block: 150, ..Renderer::new(&gpu) };
    assert_eq!(in_blocks.block_size(SIZE, 4), UVec2::new(150, 128));
    let blocks = in_blocks.pixels(&drawing, &view).unwrap();
    let worst = whole.iter().zip(blocks.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
    // Each block rounds positions from its own corner, to a 256th of a pixel, and so do triangles.
    assert!(worst <= 6, "a channel differs by {worst}");
}
