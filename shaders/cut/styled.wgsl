// Edges of features that each have a style. A fill's channels are premultiplied red, green, blue and alpha, which are
// summed just as coverage is, so that neighbours of different colours meet without a seam.

const IS_STYLED = true;
const CHANNELS: u32 = 4u;

struct Segment {
    ends: array<i32, 4>,
    weight: vec4i,
    // The colour above the low byte, the ink in it.
    paint: u32,
    width: f32,
    dashes: vec2f,
}

// How the edges of one run are drawn.
struct Look {
    weight: vec4i,
    ink: f32,
    colour: i32,
    width: f32,
}

@group(0) @binding(7) var<storage, read> looks: array<Look>;
// For each vertex, how far along its line it is on the ground.
@group(0) @binding(8) var<storage, read> distances: array<u32>;

fn packed(ends: vec4i, pen: Pen) -> Segment {
    let paint = (u32(pen.colour) << 8u) | u32(255.0 * pen.ink + 0.5);
    return Segment(array(ends.x, ends.y, ends.z, ends.w), pen.weight, paint, pen.width, pen.dashes);
}

fn unpacked(segment: Segment) -> Pen {
    return Pen(segment.weight, f32(segment.paint & 255u) / 255.0, i32(segment.paint >> 8u), segment.width, segment.dashes);
}

fn edge_pen(vertex: u32, link: i32, dash_period: u32) -> Pen {
    let look = looks[link >> 1u];
    let dashes = vec2u(distances[vertex] % dash_period, distances[vertex + 1u] - distances[vertex]);
    return Pen(look.weight, look.ink * f32(link & 1), look.colour, look.width, vec2f(dashes) / f32(dash_period));
}
