// Copies a finished block from the canvas into a texture of any colour format.

struct Present {
    origin: vec2u,
    canvas_stride: u32,
}

@group(0) @binding(0) var<uniform> present: Present;
@group(0) @binding(1) var<storage, read> canvas: array<u32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2u(position.xy) - present.origin;
    let colour = unpack4x8unorm(canvas[pixel.y * present.canvas_stride + pixel.x]);
    // Such a texture applies the curve again.
    if IS_SRGB {
        let curved = pow((colour.rgb + 0.055) / 1.055, vec3f(2.4));
        return vec4f(select(curved, colour.rgb / 12.92, colour.rgb <= vec3f(0.04045)), colour.a);
    }
    return colour;
}
