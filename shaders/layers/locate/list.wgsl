// Lists the pixel of each point.

@group(0) @binding(3) var<storage, read_write> pixels: array<vec4i>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pair = textureLoad(points, id.xy, 0);
    pixels[id.y * PAIRS_IN_A_ROW + id.x] = vec4i(pixel_of(pair.xy), pixel_of(pair.zw));
}
