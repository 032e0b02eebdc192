// Counts the points in each pixel, and lists those that are in doubt.

struct Doubts {
    count: atomic<u32>,
    positions: array<vec2i>,
}

@group(0) @binding(3) var<storage, read_write> doubts: Doubts;
@group(0) @binding(4) var<storage, read_write> counts: array<atomic<u32>>;

fn add(index: u32, position: vec2i, pixel: vec2i) {
    let size = vec2u(job.bounds.zw - job.bounds.xy);
    let within = vec2u(pixel) - vec2u(vec2i(job.bounds.xy));
    if index < job.count && pixel.x == IN_DOUBT {
        doubts.positions[atomicAdd(&doubts.count, 1u)] = position;
    }
    if index < job.count && all(within < size) {
        atomicAdd(&counts[within.y * size.x + within.x], 1u);
    }
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pair = textureLoad(points, id.xy, 0);
    let pixels = vec4i(pixel_of(pair.xy), pixel_of(pair.zw));
    let first = 2u * (id.y * PAIRS_IN_A_ROW + id.x);
    add(first, pair.xy, pixels.xy);
    add(first + 1u, pair.zw, pixels.zw);
}
