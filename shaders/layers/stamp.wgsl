// Lays finished pixels, of labels and legends, over the canvas.

struct Stamp {
    // The corners of the part of the block in which the map shows.
    window: vec4i,
    canvas_stride: u32,
    encoding: u32,
    dots: u32,
}

struct Dot {
    // The row above the low 16 bits, the column in them.
    pixel: u32,
    colour: u32,
}

@group(0) @binding(0) var<uniform> stamp: Stamp;
@group(0) @binding(1) var<storage, read> dots: array<Dot>;
@group(0) @binding(2) var<storage, read_write> canvas: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= stamp.dots {
        return;
    }
    let dot = dots[id.x];
    let pixel = vec2u(dot.pixel & 65535u, dot.pixel >> 16u);
    let index = pixel.y * stamp.canvas_stride + pixel.x;
    let shows_map = all(vec2i(pixel) >= stamp.window.xy) && all(vec2i(pixel) < stamp.window.zw);
    let below = decoded(canvas[index], stamp.encoding) * f32(shows_map);
    canvas[index] = encoded(over(below, unpack4x8unorm(dot.colour)), stamp.encoding);
}
