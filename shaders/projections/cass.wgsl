// Cassini: the equirectangular projection of a transverse chart. Snyder, Map Projections: A Working Manual (1987),
// chapter 13.

fn cass_constants(p: Parameters) -> vec4f {
    return vec4f(p.lat_0, 0.0, 0.0, 0.0);
}

fn cass(lon: f32, lat: f32, k: vec4f) -> vec2f {
    return vec2f(lat, -lon - k.x);
}
