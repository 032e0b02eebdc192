// Miller cylindrical. Snyder, Map Projections: A Working Manual (1987), chapter 11.

fn mill(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lon, -1.25 * log(half_colatitude_tangent(0.8 * lat)));
}
