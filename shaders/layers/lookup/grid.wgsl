// For a projected raster: texture positions are interpolated between those worked out for a control grid.

// Floats, stored as their bits because not every adapter binds a texture of 32-bit floats.
// The last bit of x says that a cut in the raster's map runs through the cell that the node begins.
@group(0) @binding(4) var control: texture_2d<u32>;

// Where the raster's own projection has no answer, the grid holds a position beyond this.
const NOWHERE: f32 = 1e9;

fn node(at: vec2u) -> vec2f {
    return bitcast<vec2f>(textureLoad(control, at, 0).xy);
}

fn texture_position(position: vec2f) -> vec2f {
    let last = vec2f(textureDimensions(control) - 1u);
    let cell = vec2u(clamp(position, vec2f(0.0), last - 1.0));
    let within = position - vec2f(cell);
    let near = vec4f(node(cell), node(cell + vec2u(0u, 1u)));
    let far = vec4f(node(cell + vec2u(1u, 0u)), node(cell + 1u));
    let shares = select(within, round(within), (bitcast<u32>(near.x) & 1u) == 1u);
    let column = mix(near, far, shares.x);
    let is_known = all(max(near, far) < vec4f(NOWHERE)) && all(abs(within - 0.5) <= vec2f(0.501));
    return select(vec2f(NOWHERE), mix(column.xy, column.zw, shares.y), is_known);
}
