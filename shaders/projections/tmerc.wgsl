// Transverse Mercator: Mercator's projection of a transverse chart. Snyder, Map Projections: A Working Manual (1987),
// chapter 8.

fn tmerc_constants(p: Parameters) -> vec4f {
    return vec4f(p.lat_0, 0.0, 0.0, 0.0);
}

fn tmerc(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(-log(half_colatitude_tangent(lat)), -lon - k.x);
}
