// Edges that are all drawn alike. A fill has one channel: how many areas cover a pixel.

const IS_STYLED = false;
const CHANNELS: u32 = 1u;

struct Segment {
    ends: array<i32, 4>,
    // The fill's weight above the low byte, the stroke's ink in it.
    paint: i32,
}

fn packed(ends: vec4i, pen: Pen) -> Segment {
    return Segment(array(ends.x, ends.y, ends.z, ends.w), pen.weight.x * 256 + i32(255.0 * pen.ink + 0.5));
}

fn unpacked(segment: Segment) -> Pen {
    return Pen(vec4i(segment.paint >> 8u, 0, 0, 0), f32(segment.paint & 255) / 255.0, 0, 0.0, vec2f());
}

// The pen of the edge from a vertex to the next.
fn edge_pen(vertex: u32, link: i32, dash_period: u32) -> Pen {
    return Pen(vec4i(link >> 1u, 0, 0, 0), f32(link & 1), 0, 0.0, vec2f());
}
